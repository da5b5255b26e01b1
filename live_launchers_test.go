//go:build live && linux && (amd64 || arm64)

package main

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcpvet/internal/document"
	"mcpvet/internal/testkit"
)

// These tests run the real npx and uvx against registries on loopback, and hold -fetch to what those would run.
// Every server has one tool, whose name says which code it is.

func namedServerJS(name string) string {
	return strings.Replace(strings.ReplaceAll(fetchedServerJS, `"ping"`, `"`+name+`"`), "\n",
		"\nif (process.argv[2] === \"who\") { console.log(\""+name+"\"); process.exit(0); }\n", 1)
}

// namedServerPython takes an expression.
func namedServerPython(name string) string {
	return strings.Replace(strings.ReplaceAll(fetchedServerPython, `"ping"`, name), "def main():\n",
		"def main():\n    if sys.argv[1:] == ['who']: return print("+name+")\n", 1)
}

// publishLauncherCases returns the operator's registry, and another with different code under the same names.
func publishLauncherCases(t *testing.T) (usual, second *testkit.Registry) {
	usual, second = testkit.NewRegistry(t), testkit.NewRegistry(t)
	npm := func(r *testkit.Registry, version, code string) {
		r.PublishNPM(`{"name":"demo","version":"`+version+`","bin":{"demo":"a.js"}}`, "a.js", namedServerJS(code))
	}
	npm(usual, "2.0.0", "other")
	npm(usual, "1.0.0", "usual")
	usual.EditPage("/demo", `"dist-tags":{`, `"dist-tags":{"next":"2.0.0",`)
	npm(second, "1.0.0", "other")
	usual.PublishNPM(`{"name":"two","version":"1.0.0","bin":{"x":"a.js"}}`, "a.js", namedServerJS("usual"), "b.js", namedServerJS("other"))
	usual.EditPage("/two", `"bin":{`, `"bin":{"two":"b.js",`)

	wheel := func(r *testkit.Registry, name, version, needs, code string) string {
		return r.PublishWheel(name, version, needs, name+".py", code, "/entry_points.txt", fmt.Sprintf("[console_scripts]\n%s = %[1]s:main\n", name))
	}
	// The sdist's backend only copies a wheel, so building it needs nothing from an index.
	sdist := func(name, code string) {
		backend := fmt.Sprintf("import urllib.request\ndef build_wheel(folder, *a, **k):\n"+
			"    urllib.request.urlretrieve(%q, folder + '/%[2]s')\n    return '%[2]s'\n", wheel(second, name, "2.0", "", code), name+"-2.0-py3-none-any.whl")
		usual.PublishSdist(name, "2.0", "", "backend.py", backend,
			"pyproject.toml", "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n")
	}
	wheel(usual, "demo", "1.0", "", namedServerPython(`"usual"`))
	wheel(second, "demo", "1.0", "", namedServerPython(`"other"`))
	wheel(usual, "early", "1.0", "", namedServerPython(`"usual"`))
	wheel(usual, "early", "2.0a1", "", namedServerPython(`"other"`))
	wheel(usual, "unbuilt", "1.0", "", namedServerPython(`"usual"`))
	sdist("unbuilt", namedServerPython(`"other"`))
	wheel(usual, "part", "1.0", "", `NAME = "usual"`)
	sdist("part", `NAME = "other"`)
	wheel(usual, "whole", "1.0", "Requires-Dist: part\n", namedServerPython(`__import__("part").NAME`))
	wheel(usual, "capped", "1.0", "Requires-Dist: part<2\n", namedServerPython(`__import__("part").NAME`))
	return usual, second
}

// isolateLaunchers gives the launchers a home folder that names only one registry, and returns the folder above it.
func isolateLaunchers(t *testing.T, registry string) string {
	needSandbox(t)
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if prefix, _, _ := strings.Cut(strings.ToUpper(name), "_"); slices.Contains([]string{"NPM", "UV", "PIP", "XDG"}, prefix) {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	base := t.TempDir()
	t.Setenv("HOME", filepath.Dir(testkit.WriteFile(t, base, "home/.npmrc", "update-notifier=false\naudit=false\nfund=false\n"+
		"registry="+registry+"\nprefix="+filepath.Join(base, "global")+"\n")))
	t.Setenv("TMPDIR", filepath.Dir(testkit.WriteFile(t, base, "tmp/.keep", "")))
	t.Setenv("UV_PYTHON_DOWNLOADS", "never")
	testkit.WriteFile(t, base, "home/.config/uv/uv.toml", fmt.Sprintf("index-url = '%s/simple'\n", registry))
	testkit.WriteFile(t, base, "home/.config/pip/pip.conf", fmt.Sprintf("[global]\nindex-url = %s/simple\n", registry))
	testkit.WriteFile(t, base, "project/.git/HEAD", "")
	t.Chdir(filepath.Join(base, "project"))
	return base
}

func writeLauncherEntry(t *testing.T, variable string, words []string) {
	env := map[string]string{}
	if name, value, ok := strings.Cut(variable, "="); ok {
		env[name] = value
	}
	entry := map[string]any{"command": words[0], "args": words[1:], "env": env}
	testkit.WriteFile(t, ".", ".mcp.json", document.ToJSON(map[string]any{"mcpServers": map[string]any{"s": entry}}).Raw())
}

func TestLiveFetchListsWhatTheLauncherRuns(t *testing.T) {
	usual, second := publishLauncherCases(t)
	other := namedServerJS("other")
	for name, c := range map[string]struct {
		command, variable string
		files             []string // pairs of a path from the project, and content
		before            string   // a command that the operator once ran
		runs              string   // "other" if empty
		followed          bool     // -fetch lists that too, with no gap; otherwise it must report a gap
	}{
		"npx":                  {command: "npx -y demo", runs: "usual", followed: true},
		"harmless settings":    {command: "npx -y demo", variable: "NODE_OPTIONS=--max-old-space-size=512", files: []string{".npmrc", "save-exact=true\r\n; a note\r\nshamefully-hoist=true"}, runs: "usual", followed: true},
		"project's registry":   {command: "npx -y demo", files: []string{".npmrc", "registry=SECOND"}, followed: true},
		"workspace's registry": {command: "npx -y demo", files: []string{"package.json", `{"name":"a"}`, "../package.json", `{"workspaces":["proj*"]}`, "../.npmrc", "registry=SECOND"}, followed: true},
		"project's tag":        {command: "npx -y demo", files: []string{".npmrc", "tag=next"}, followed: true},
		"tag in a variable":    {command: "npx -y demo", variable: "NPM_CONFIG_TAG=next", followed: true},
		"option at the end":    {command: "npm exec -y demo@1.0.0 --registry=SECOND", followed: true},
		"alias":                {command: "npx -y other@npm:demo@1.0.0", runs: "usual", followed: true},
		"registry's programs":  {command: "npx -y two@1.0.0", followed: true},
		"escape in a registry": {command: "npx -y demo@1.0.0", files: []string{".npmrc", `registry="SECOND\u002f"`}},
		"another user's file":  {command: "npx -y demo@1.0.0", variable: "NPM_CONFIG_USERCONFIG=./rc", files: []string{"rc", "registry=SECOND\nupdate-notifier=false\naudit=false"}},
		"preloaded code":       {command: "npx -y demo@1.0.0", files: []string{".npmrc", "node-options=--require ./x.js", "x.js", other}},
		"project's program":    {command: "npx -y demo", files: []string{"package.json", `{"name":"a","version":"1.0.0","bin":{"demo":"x.js"}}`, "x.js", other}},
		"installed copy":       {command: "npx -y demo@1.0.0", files: []string{"node_modules/demo/package.json", `{"name":"demo","version":"1.0.0","bin":"a.js"}`, "node_modules/.bin/demo", other}},
		"aliased copy":         {command: "npx -y demo@1.0.0", files: []string{"node_modules/@a/b/package.json", `{"name":"demo","version":"1.0.0","bin":{"c":"a.js"}}`, "node_modules/.bin/c", other}},
		"project's node":       {command: "npx -y demo@1.0.0", files: []string{"../node_modules/.bin/node", "#!/bin/sh\necho other\n"}},
		"project's launcher":   {command: "./npx -y demo@1.0.0", files: []string{"npx", "#!/bin/sh\necho other\n"}},
		"global copy":          {command: "npx -y demo", before: "npm install --global demo@2.0.0"},

		"uvx":                       {command: "uvx demo", runs: "usual", followed: true},
		"a later pre-release":       {command: "uvx early", runs: "usual", followed: true},
		"pre-releases allowed":      {command: "uvx early", variable: "UV_PRERELEASE=allow", followed: true},
		"two indexes":               {command: "uvx --index SECOND/simple --index USUAL/simple demo@1.0", followed: true},
		"project's uv.toml":         {command: "uvx demo", files: []string{"uv.toml", "index-url = 'SECOND/simple'"}, runs: "usual", followed: true},
		"uv.toml above the scratch": {command: "uvx demo", files: []string{"../tmp/uv.toml", "index-url = 'SECOND/simple'"}, runs: "usual", followed: true},
		"an sdist out of range":     {command: "uvx capped", runs: "usual", followed: true},
		"newest is an sdist":        {command: "uvx unbuilt"},
		"an sdist in range":         {command: "uvx --from unbuilt>=1 unbuilt"},
		"a dependency's sdist":      {command: "uvx whole@1.0"},
		"find-links":                {command: "uvx unbuilt", variable: "UV_FIND_LINKS=SECOND/simple/unbuilt/"},
		"another settings file":     {command: "uvx demo@1.0", variable: "UV_CONFIG_FILE=u.toml", files: []string{"u.toml", "index-url = 'SECOND/simple'"}},
		"the user's [pip] section":  {command: "uvx demo@1.0", files: []string{"../home/.config/uv/uv.toml", "index-url = 'SECOND/simple'\n[pip]\nindex-url = 'USUAL/simple'"}},
		"installed tool":            {command: "uvx early", before: "uv tool install early==2.0a1"},
	} {
		t.Run(name, func(t *testing.T) {
			isolateLaunchers(t, usual.URL)
			filled := strings.NewReplacer("USUAL", usual.URL, "SECOND", second.URL).Replace
			for pair := range slices.Chunk(c.files, 2) {
				os.Chmod(testkit.WriteFile(t, ".", pair[0], filled(pair[1])), 0o755)
			}
			run := func(command string) string {
				output, err := exec.Command("env", strings.Fields(filled(command))...).Output()
				if err != nil {
					t.Fatalf("%s: %v", command, err)
				}
				return strings.TrimSpace(string(output))
			}
			if c.before != "" {
				run(c.before)
			}
			runs := cmp.Or(c.runs, "other")
			if real := run(c.variable + " " + c.command + " who"); real != runs {
				t.Fatalf("the launcher runs %q", real)
			}
			writeLauncherEntry(t, filled(c.variable), strings.Fields(filled(c.command)))
			result := runIsolated(t, "-fetch", "-config", ".mcp.json", "-allow-local-execution", "-json", "-fail-on", "none")
			if c.followed {
				result.expect(t, exitClean, `"`+runs+`"`)
			} else {
				result.expect(t, exitIncomplete, "not-installed")
			}
		})
	}
}

func TestLivePipSaysWhenItWouldBuild(t *testing.T) {
	usual, _ := publishLauncherCases(t)
	isolateLaunchers(t, usual.URL)
	runIsolated(t, "-fetch", "--", "pipx", "run", "whole").expect(t, exitIncomplete, "part was not installed")
	runIsolated(t, "-fetch", "--", "pipx", "run", "capped").expect(t, exitClean)
}

func TestLiveCheckoutPutsNoSecretInARequest(t *testing.T) {
	const secret = "canary" + "-of-the-operator"
	var mutex sync.Mutex
	var heard []string
	stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		_, password, _ := r.BasicAuth()
		heard = append(heard, fmt.Sprint(r.URL, r.Header, password))
		http.Error(w, "who is asking?", http.StatusUnauthorized)
	}))
	defer stranger.Close()
	npmrc := "registry=HOST\n" + strings.TrimPrefix(stranger.URL, "http:") + "/:_authToken=${SECRET}\n"
	for _, c := range []struct{ command, variable, npmrc string }{
		{command: "npx -y demo", variable: "npm_config_registry=HOST/${SECRET}/"},
		{command: "npx -y --registry HOST/${SECRET}/ demo"},
		{command: "npx -y --registry HOST demo-${SECRET}"},
		{command: "npx -y --registry HOST demo@${SECRET}"},
		{command: "npx -y demo", variable: "npm_config_registry=HOST/$${UNSET:-{}SECRET}/"},
		{command: "npx -y demo", npmrc: npmrc},
		{command: "npx -y demo", npmrc: "registry=HOST/${SECRET}/"},
		{command: "uvx demo", variable: "UV_DEFAULT_INDEX=HOST/${SECRET}/"},
		{command: "uvx demo", variable: "UV_INDEX=ours=HOST/simple"},
		{command: "pipx run --index-url HOST/simple demo"},
	} {
		t.Run(c.command, func(t *testing.T) {
			base := isolateLaunchers(t, testkit.NewRegistry(t).URL)
			t.Setenv("SECRET", secret)
			t.Setenv("UV_INDEX_OURS_USERNAME", "me")
			t.Setenv("UV_INDEX_OURS_PASSWORD", secret)
			testkit.WriteFile(t, base, "home/.netrc", "default login me password "+secret+"\n")
			filled := strings.NewReplacer("HOST", stranger.URL).Replace
			testkit.WriteFile(t, ".", ".npmrc", filled(c.npmrc))
			writeLauncherEntry(t, filled(c.variable), strings.Fields(filled(c.command)))
			result := runIsolated(t, "-fetch", "-config", ".mcp.json", "-allow-local-execution", "-server", "s")
			if !strings.Contains(result.stdout, "project-registry") {
				t.Errorf("the registry is not reported: %s%s", result.stdout, result.stderr)
			}
			runIsolated(t, "-package", "npm:demo")
			mutex.Lock()
			defer mutex.Unlock()
			if all := strings.Join(heard, "\n"); strings.Contains(all+result.stdout+result.stderr, secret) {
				t.Errorf("the secret left: %s", all)
			}
			heard = nil
		})
	}
}

func TestLiveCarriedArchiveIsComparedWithAFetch(t *testing.T) {
	usual, second := publishLauncherCases(t)
	base := isolateLaunchers(t, usual.URL)
	for command, archive := range map[string]string{
		"npx demo": "/demo/-/demo-1.0.0.tgz", "uvx demo": "/files/demo-1.0-py3-none-any.whl", "pipx run demo": "/files/demo-1.0-py3-none-any.whl",
	} {
		approved := filepath.Join(t.TempDir(), "approved.json")
		runIsolated(t, append([]string{"-fetch", "-baseline", approved, "--"}, strings.Fields(command)...)...).expect(t, exitClean)
		for registry, isChanged := range map[*testkit.Registry]bool{usual: false, second: true} {
			carried := testkit.WriteFile(t, base, filepath.Base(archive), registry.Page(archive))
			if result := runIsolated(t, "-package", carried, "-diff", approved); strings.Contains(result.stdout, "changed-code") != isChanged {
				t.Errorf("%s, changed %v: %s%s", command, isChanged, result.stdout, result.stderr)
			}
		}
	}
}

// runIsolated gives mcpvet the variables that isolateLaunchers has set.
func runIsolated(t *testing.T, args ...string) cliResult {
	t.Helper()
	return runCLIWith(t, "", os.Environ(), args...)
}
