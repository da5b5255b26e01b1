package packages

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

// dependenciesIn lists what a tree yields, a line each, and then its gaps.
func dependenciesIn(t testing.TB, files map[string]string, published bool) []string {
	s := model.NewSnapshot(model.TransportPackage, "")
	(&DependencyTree{Files: newPackageFiles(files, s), Published: published, Into: s}).ReadDependencies(t.Context())
	var lines []string
	for _, d := range s.Dependencies {
		line := fmt.Sprintf("%s:%d %s", d.Position.File, d.Position.Line, d.Coordinate())
		if d.Development {
			line += " development"
		}
		if WhyUnchecked(d) != "" {
			line += " unchecked"
		}
		lines = append(lines, line)
	}
	for _, g := range s.DependencyGaps {
		lines = append(lines, fmt.Sprintf("gap %s %s", g.Reason, g.Location))
	}
	return lines
}

// readLockScenario splits a scenario into its files, each of which follows a line "-- NAME --".
func readLockScenario(t testing.TB, path string) map[string]string {
	files := map[string]string{}
	for _, part := range strings.Split("\n"+testkit.ReadFile(t, path), "\n-- ")[1:] {
		name, content, _ := strings.Cut(part, " --\n")
		files[name] = content + "\n"
	}
	return files
}

func lockScenarios(t testing.TB) []string {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal(os.ErrNotExist)
	}
	return paths
}

func TestAFolderIsAVirtualEnvironmentOnlyWithItsMarker(t *testing.T) {
	t.Parallel()
	got := dependenciesIn(t, map[string]string{
		"venv/requirements.txt": "requests==2.19.0\n",
		"env/requirements.txt":  "flask==0.12\n",
		"env/pyvenv.cfg":        "home = /usr/bin\n",
	}, false)
	if want := []string{"venv/requirements.txt:1 pypi:requests@2.19.0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLockFiles(t *testing.T) {
	t.Parallel()
	for _, path := range lockScenarios(t) {
		files, published := readLockScenario(t, path), strings.Contains(path, "published")
		got := dependenciesIn(t, files, published)
		testkit.CheckGolden(t, strings.TrimSuffix(path, "txt")+"golden", strings.Join(got, "\n")+"\n")
		for name, content := range files {
			files[name] = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
		}
		if again := dependenciesIn(t, files, published); !slices.Equal(got, again) {
			t.Errorf("%s as Windows saves it: %q", path, again)
		}
	}
}

func TestDamagedLockFileIsAGap(t *testing.T) {
	t.Parallel()
	for name := range strings.FieldsSeq(`package-lock.json yarn.lock pnpm-lock.yaml bun.lock package.json requirements.txt uv.lock poetry.lock
		Pipfile.lock pyproject.toml go.mod Cargo.lock Cargo.toml pom.xml gradle.lockfile Gemfile.lock a.csproj`) {
		for _, content := range []string{"<<<<<<< HEAD\n", "\xff\xfea\x00"} {
			if got := dependenciesIn(t, map[string]string{name: content}, false); len(got) == 0 ||
				!strings.HasPrefix(got[0], "gap ") {
				t.Errorf("%s with %q: %q", name, content, got)
			}
		}
	}
}

func TestPythonFilesOfEveryName(t *testing.T) {
	files := map[string]string{
		"pylock.prod.toml": "lock-version = '1.0'\n[[packages]]\nname = 'left'\nversion = '1.0'\n",
		"server.py":        "#!/usr/bin/env python\r\n# /// script\r\n# dependencies = [\r\n#\r\n#   'left==1.0',\r\n# ]\r\n# ///\r\nimport left\r\n",
	}
	for name := range strings.FieldsSeq("requirements.in Requirements.txt requirements.lock constraints.txt requirements/base.txt") {
		files[name] = "left==1.0\n"
	}
	for name, content := range files {
		if got := dependenciesIn(t, map[string]string{name: content}, false); len(got) != 1 || !strings.HasSuffix(got[0], "pypi:left@1.0") {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestCarriageReturnHidesNoRequirement(t *testing.T) {
	if got := dependenciesIn(t, map[string]string{"requirements.txt": "# note\rhidden==1.0"}, false); len(got) != 1 ||
		!strings.HasSuffix(got[0], "pypi:hidden@1.0") {
		t.Errorf("got %q", got)
	}
}

func FuzzLockFiles(f *testing.F) {
	for _, path := range lockScenarios(f) {
		for name, content := range readLockScenario(f, path) {
			f.Add(name, content)
		}
	}
	f.Fuzz(func(t *testing.T, name, content string) {
		if name, inside := layoutFlat.place(name); inside && name != "." {
			dependenciesIn(t, map[string]string{name: content}, len(content)%2 == 0)
		}
	})
}
