package install

// Real installers are tried by the tests of the root package that are tagged live.

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpvet/internal/command"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/testkit"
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
			Command:  model.PackageCommand{Ecosystem: spec.ecosystem, Specs: []string{spec.spec}},
			Operator: model.Environment{"PATH=" + programs}, Secrets: &redact.Redactor{}, Progress: func(string) {},
		})
		if err == nil || !strings.Contains(err.Error(), "not a package of a registry") || strings.Contains(err.Error(), password) {
			t.Errorf("%s: %v", spec.spec, err)
		}
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestProjectSettingsGiveOnlyRegistries(t *testing.T) {
	dir := t.TempDir()
	testkit.WriteFile(t, dir, "package.json", "{}")
	testkit.WriteFile(t, dir, ".npmrc", "\ufeffregistry = https://npm.example/\r\ngit=./run-me\r\n@acme:registry=https://acme.example/\r\n"+
		"//npm.example/:_authToken=${HOME}\r\n//npm.example/:_auth=\"\\u0024{HOME}\"\r\nignore-scripts=false\r\n")
	if got := projectRegistries(filepath.Join(dir, "below")); got != "registry = https://npm.example/\n@acme:registry=https://acme.example/\n" {
		t.Errorf("kept %q", got)
	}
}

func TestOptionThatIsNotFollowedIsAGap(t *testing.T) {
	launch, _ := command.PackageCommand(strings.Fields("npx -y --registry=https://npm.example/ --before=2020-01-01 notes"))
	in := &installer{Request: Request{Command: launch, Secrets: &redact.Redactor{}}, tree: &Tree{}}
	in.chooseNPMRegistry("notes")
	if gaps := in.tree.Gaps; len(gaps) != 1 || gaps[0].Location != "--before" || in.env.Get("npm_config_registry") != "https://npm.example/" {
		t.Errorf("gaps %v, variables %q", gaps, in.env)
	}
}

func TestTracebackIsCutToItsCause(t *testing.T) {
	in := &installer{Request: Request{Secrets: &redact.Redactor{}}}
	if got := in.summarizeStderr("\n\n\nTraceback (most recent call last):\n  File a.py\nValueError: no index\n"); got != "ValueError: no index" {
		t.Errorf("got %q", got)
	}
}
