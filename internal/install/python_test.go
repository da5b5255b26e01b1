package install

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/testkit"
)

const fakeSite = "lib/python3.12/site-packages/"

// pythonInstalls has uv or pip install "notes", a dependency, and a file that neither claims.
func pythonInstalls(first ...reply) []reply {
	return append(first,
		reply{When: "uv python find", Stdout: "python3\n"},
		reply{When: "-m venv", Files: map[string]string{fakeSite + ".lock": ""}},
		reply{When: "--dry-run", Stderr: "No solution found"},
		reply{When: " install ", Files: map[string]string{
			fakeSite + "notes-1.0.dist-info/RECORD":           "notes.py,,\n",
			fakeSite + "notes-1.0.dist-info/entry_points.txt": "[console_scripts]\nnotes = notes:main\n",
			fakeSite + "notes.py":                             "",
			fakeSite + "bin/notes":                            "#!/usr/bin/python3\n",
			fakeSite + "Pad_Lib-2.0.dist-info/RECORD":         "pad.py,,\n",
			fakeSite + "pad.py":                               "",
			fakeSite + "stray.pth":                            "import os\n",
		}})
}

func TestPythonInstallsOnlyWheels(t *testing.T) {
	for command, installer := range map[string]string{"uvx notes@1.0": "uv pip install", "pipx run notes==1.0": "guard.py install"} {
		t.Run(command, func(t *testing.T) {
			h := newFakeHost(t, "uv python3", pythonInstalls()...)
			tree := h.mustInstall(command)
			if calls := h.calls(installer); len(calls) == 0 || !strings.Contains(calls[0].Line, " --only-binary=:all: ") {
				t.Errorf("a package may be built: %v", h.calls(""))
			}
			if len(tree.Start) != 2 || filepath.Base(tree.Start[1]) != "notes" || !strings.HasPrefix(tree.Start[0], tree.Scratch) {
				t.Errorf("starts %q (%v)", tree.Start, tree.StartError)
			}
		})
	}
}

func TestFileThatNoPackageClaimsIsRead(t *testing.T) {
	tree := newFakeHost(t, "uv python3", pythonInstalls()...).mustInstall("uvx notes")
	if !slices.Contains(tree.Server.Files, "stray.pth") || len(tree.Dependencies) != 1 ||
		tree.Dependencies[0].Label() != "pad-lib@2.0" || !slices.Equal(tree.Dependencies[0].Files, []string{"pad.py"}) {
		t.Errorf("installed %+v", tree.Installation)
	}
}

func TestCommandCannotChooseTheInstallersPython(t *testing.T) {
	h := newFakeHost(t, "uv python3", pythonInstalls()...)
	tree := h.mustInstall("uvx --python ./stranger notes@1.0")
	if calls := h.calls("stranger"); len(calls) > 0 {
		t.Errorf("the command's program reached the installer: %s", calls[0].Line)
	}
	testkit.ExpectSameWords(t, "gaps", gapLocations(tree), []string{"--python"})
}

func TestDependencyThatNeedsABuildIsAGap(t *testing.T) {
	noWheel := reply{When: "uv pip install", Once: true, Stderr: "hint: Wheels are required for `Native_Part` because building is disabled"}
	tree := newFakeHost(t, "uv python3", pythonInstalls(noWheel)...).mustInstall("uvx notes@1.0")
	testkit.ExpectSameWords(t, "gaps", gapLocations(tree), []string{"native-part"})
}
