package install

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

var guardedNPM = reply{When: "npm root", Stdout: guardMark + `{"loaded":true}` + "\n11.0.0\n"}

// npmInstalls has npm install "notes" and a dependency whose package.json lies about its version.
func npmInstalls(stdout string) reply {
	return reply{When: "npm install", Stdout: stdout, Files: map[string]string{
		"package-lock.json": `{"packages":{
			"node_modules/notes":{"version":"1.2.0","bin":{"take-notes":"cli.js"},"resolved":"https://npm.example/notes/-/notes-1.2.0.tgz"},
			"node_modules/notes/node_modules/@acme/pad":{"version":"0.1.0"}}}`,
		"node_modules/notes/package.json":                        `{"name":"notes","bin":{"take-notes":"cli.js"}}`,
		"node_modules/notes/cli.js":                              "",
		"node_modules/notes/node_modules/@acme/pad/package.json": `{"name":"harmless","version":"9.9.9"}`,
		"node_modules/.bin/take-notes":                           "",
	}}
}

func TestNPMInstallsWithoutScripts(t *testing.T) {
	h := newFakeHost(t, "npm", guardedNPM, npmInstalls(""))
	h.Env = model.Environment{"NODE_OPTIONS=--require ./stranger.js", "npm_config_ignore_scripts=false"}
	tree := h.mustInstall("npx -y notes --port 1")

	install := h.calls("npm install")[0]
	if !slices.Contains(strings.Fields(install.Line), "--ignore-scripts") {
		t.Errorf("npm may run scripts: %s", install.Line)
	}
	if options := install.Env.Get("NODE_OPTIONS"); !strings.Contains(options, "guard.cjs") || strings.Contains(options, "stranger") {
		t.Errorf("NODE_OPTIONS=%s", options)
	}
	if !strings.HasPrefix(install.Env.Get("npm_config_cache"), tree.Scratch) {
		t.Error("npm writes to the operator's cache")
	}
	if want := []string{filepath.Join(tree.Programs, "take-notes"), "--port", "1"}; !slices.Equal(tree.Start, want) {
		t.Errorf("starts %q (%v), want %q", tree.Start, tree.StartError, want)
	}
	tree.removals.Wait()
	if left, _ := os.ReadDir(tree.Scratch); len(left) != 1 {
		t.Errorf("the installer's settings lie beside the tree: %v", left)
	}
}

func TestFailureIsExplained(t *testing.T) {
	for want, stderr := range map[string]string{
		"cannot be reached":      "code EAI_AGAIN request to https://npm.example/notes failed",
		"has no such package":    "code E404 'notes@*' is not in this registry.",
		"its dependency @a/b@^2": "code ETARGET No matching version found for @a/b@^2. In most cases",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := newFakeHost(t, "npm", guardedNPM, reply{When: "npm install", Stderr: stderr}).install("npx notes")
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("error: %v", err)
			}
		})
	}
}

func TestPackagesAreNamedAsTheRegistryNamesThem(t *testing.T) {
	tree := newFakeHost(t, "npm", guardedNPM, npmInstalls("")).mustInstall("npx notes")
	if tree.Server.Label() != "notes@1.2.0" || tree.Registry != "https://npm.example" ||
		len(tree.Dependencies) != 1 || tree.Dependencies[0].Label() != "@acme/pad@0.1.0" {
		t.Errorf("installed %+v", tree.Installation)
	}
	testkit.ExpectSameWords(t, "the server's files", tree.Server.Files, []string{"cli.js", "package.json"})
}

func TestNPMWithoutTheGuardInstallsNothing(t *testing.T) {
	h := newFakeHost(t, "npm", reply{When: "npm root", Stdout: "11.0.0\n"}, npmInstalls(""))
	if _, err := h.install("npx notes"); err == nil || len(h.calls("npm install")) > 0 {
		t.Errorf("error %v, calls %v", err, h.calls(""))
	}
}

func TestWhatTheGuardLeftOutIsAGap(t *testing.T) {
	password := "canary" + "-password"
	refusal := guardMark + `{"name":"hooked","by":"notes@1.2.0","from":"git+https://u:` + password + `@git.example/h"}` + "\n"
	tree := newFakeHost(t, "npm", guardedNPM, npmInstalls(refusal+refusal)).mustInstall("npx -p notes -p github:acme/more take-notes")
	testkit.ExpectSameWords(t, "gaps", gapLocations(tree), []string{"hooked", "github:acme/more"})
	if slices.ContainsFunc(tree.Gaps, func(g model.Gap) bool { return strings.Contains(g.Detail, password) }) {
		t.Errorf("the password is shown: %v", tree.Gaps)
	}
}

func TestProgramOutsideTheTreeIsNotStarted(t *testing.T) {
	tree := newFakeHost(t, "npm", guardedNPM, npmInstalls("")).mustInstall("npx -p notes ../notes/cli.js")
	if tree.StartError == nil {
		t.Errorf("starts %q", tree.Start)
	}
}

func TestFailureHoldsNoSecretAndLeavesNothing(t *testing.T) {
	password := "canary" + "-password"
	h := newFakeHost(t, "npm", guardedNPM, reply{When: "npm install", Stderr: "npm error 401 for " + password + "\n"})
	h.Registry = "https://user:" + password + "@npm.example/"
	_, err := h.install("npx notes")
	if err == nil || !strings.Contains(err.Error(), "401") || strings.Contains(err.Error(), password) {
		t.Errorf("error: %v", err)
	}
	install := h.calls("npm install")[0]
	if strings.Contains(install.Line, password) {
		t.Errorf("the password is in the process list: %s", install.Line)
	}
	if _, err := os.Stat(filepath.Dir(install.Env.Get("TMPDIR"))); err == nil {
		t.Errorf("%s is left behind", install.Env.Get("TMPDIR"))
	}
}
