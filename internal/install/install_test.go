package install

// Real installers are tried by the tests of the root package that are tagged live.

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpvet/internal/files"
	"mcpvet/internal/launcher"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
)

func TestOnlyARegistrysPackageIsInstalled(t *testing.T) {
	scratch, programs := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	for _, name := range []string{"npm", "npm.exe"} { // only looked for
		if err := os.WriteFile(filepath.Join(programs, name), nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	password := "canary" + "-password"
	for _, spec := range []struct {
		ecosystem model.Ecosystem
		spec      string
	}{
		{model.EcosystemNPM, "github:acme/notes"},
		{model.EcosystemNPM, "acme/notes"},
		{model.EcosystemNPM, "notes@git+https://user:" + password + "@git.example/notes"},
		{model.EcosystemNPM, "notes.tgz"},
		{model.EcosystemNPM, "--prefix=/"},
		{model.EcosystemPyPI, "git+https://user:" + password + "@git.example/notes"},
		{model.EcosystemPyPI, "notes @ https://files.example/notes.whl"},
		{model.EcosystemPyPI, "./notes"},
	} {
		_, err := Install(t.Context(), Request{
			Launch: launcher.Launch{
				Command:  model.PackageCommand{Ecosystem: spec.ecosystem, Specs: []string{spec.spec}},
				Operator: model.Environment{"PATH=" + programs}, Dir: programs, Files: new(files.Disk),
			},
			Secrets: &redact.Redactor{}, Progress: func(string) {},
		})
		if err == nil || !strings.Contains(err.Error(), "not a package of a registry") || strings.Contains(err.Error(), password) {
			t.Errorf("%s: %v", spec.spec, err)
		}
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAliasStandsOnlyForAPackageOfTheRegistry(t *testing.T) {
	in := &installer{tree: &Tree{Scratch: t.TempDir()}, plan: &launcher.Plan{}}
	if err := os.Mkdir(in.path("tree"), 0o700); err != nil {
		t.Fatal(err)
	}
	for spec, want := range map[string]string{
		"notes@npm:@acme/notes@1": "@acme/notes", "@a/b@npm:c": "c",
		"notes@npm:acme/notes": "", "notes@npm:a@github:b/c": "", "notes@npm:a.tgz": "", "notes@1@npm:a": "", "notes@npm:npm:a": "",
	} {
		in.Command.Specs = []string{spec}
		server, wanted, err := in.writeNPMProject()
		if name, _ := packageUnder(server, wanted[server]); name != want || (err == nil) != (want != "") {
			t.Errorf("%s: %q, %v", spec, name, err)
		}
	}
}

func TestTracebackIsCutToItsCause(t *testing.T) {
	in := &installer{Request: Request{Secrets: &redact.Redactor{}}}
	if got := in.summarizeStderr("\n\n\nTraceback (most recent call last):\n  File a.py\nValueError: no index\n"); got != "ValueError: no index" {
		t.Errorf("got %q", got)
	}
}
