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

func TestAliasIsRefusedWithTheRealName(t *testing.T) {
	in := &installer{}
	in.Command.Specs = []string{"notes@npm:@acme/notes@1"}
	if _, _, err := in.writeNPMProject(); err == nil || !strings.Contains(err.Error(), "the package @acme/notes@1;") {
		t.Errorf("got %v", err)
	}
}

func TestTracebackIsCutToItsCause(t *testing.T) {
	in := &installer{Request: Request{Secrets: &redact.Redactor{}}}
	if got := in.summarizeStderr("\n\n\nTraceback (most recent call last):\n  File a.py\nValueError: no index\n"); got != "ValueError: no index" {
		t.Errorf("got %q", got)
	}
}
