package packages

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/testkit"
	"mcpvet/internal/web"
)

// These tests only work out an address; none of them makes a request.
func TestRegistrySettings(t *testing.T) {
	t.Parallel()
	const cargoMirror = "[source.crates-io]\nreplace-with = 'a'\n[source.a]\nreplace-with = 'our-mirror'\n[registries.our-mirror]\nindex = 'sparse+https://m.example/i/'"
	for name, c := range map[string]struct {
		coordinate, flag, answer string
		env                      model.Environment
		files                    map[string]string // below the home folder, in which the working folder is project/sub
		want                     string            // the address and the credential, or part of the error
	}{
		"npm, nothing": {coordinate: "npm:a", want: "-registry URL"},
		"npm answers": {
			coordinate: "npm:@s/a", answer: "registry=https://m.example/\n@s:registry=undefined\n", want: "https://m.example/ ",
		},
		"npm, variable": {
			coordinate: "npm:a", env: model.Environment{"NPM_CONFIG_REGISTRY=https://e.example"},
			files: map[string]string{".npmrc": "registry=https://m.example"}, want: "https://e.example ",
		},
		"npm, project": {coordinate: "npm:a", answer: "https://n.example", want: "https://p.example/a/b Basic dTpw",
			files: map[string]string{
				".npmrc":               "registry=https://m.example\n//m.example/:_authToken=t\n//p.example/a/:_auth=\"dTpw\"",
				"project/package.json": "{}", "project/.npmrc": "registry=https://p.example/a/b ; ours"}},
		"npm, scope": {coordinate: "npm:@s/a", want: "https://s.example Basic dTpw", files: map[string]string{
			".npmrc": "registry=https://m.example\n@s:registry=https://s.example\n//s.example/:username=u\n//s.example/:_password=cA=="}},
		"npm, another path": {
			coordinate: "npm:a", flag: "https://m.example/ab",
			files: map[string]string{".npmrc": "//m.example/a/:_authToken=t\n_authToken=t"}, want: "https://m.example/ab ",
		},
		"npm, unreadable": {coordinate: "npm:a", files: map[string]string{".npmrc": "\xff\xfe"}, want: "not UTF-8"},
		"pip, file": {coordinate: "pypi:a", want: "https://m.example/simple Basic dTpw", files: map[string]string{
			".config/pip/pip.conf": "[global]\nindex-url: https://m.example/simple",
			".netrc":               "machine x.example login a password b\nmachine m.example\n login u\n password p"}},
		"pip, default login": {
			coordinate: "pypi:a", env: model.Environment{"UV_DEFAULT_INDEX=ours=https://m.example/simple"},
			files: map[string]string{".netrc": "default login u password p"}, want: "https://m.example/simple ",
		},
		"uv, file": {coordinate: "pypi:a", env: model.Environment{"PIP_CONFIG_FILE=" + os.DevNull},
			want: "https://m.example ", files: map[string]string{
				".config/uv/uv.toml": "[[index]]\nurl = 'https://x.example'\n[[index]]\nurl = 'https://m.example'\ndefault = true"}},
		"Cargo, mirror": {coordinate: "cargo:a", want: "https://m.example/i/ t", files: map[string]string{
			".cargo/config.toml": cargoMirror, ".cargo/credentials.toml": "[registries.our-mirror]\ntoken = 't'"}},
		"Cargo, a project borrows the name": {coordinate: "cargo:a", want: "https://m.example/i/ ", files: map[string]string{
			"project/.cargo/config.toml": cargoMirror, ".cargo/credentials.toml": "[registries.our-mirror]\ntoken = 't'"}},
		"npm, a project names a variable": {coordinate: "npm:a", env: model.Environment{"SECRET=canary"}, want: "https://p.example/ ",
			files: map[string]string{"project/package.json": "{}",
				"project/.npmrc": "registry=https://p.example/\n@s:registry=https://p.example/${SECRET}\n//p.example/:_authToken=${SECRET}"}},
		"Cargo, flag": {
			coordinate: "cargo:a", flag: "https://x.example",
			env:   model.Environment{"CARGO_REGISTRIES_OUR_MIRROR_TOKEN=t"},
			files: map[string]string{".cargo/config.toml": cargoMirror}, want: "https://x.example ",
		},
		"Cargo, git": {
			coordinate: "cargo:a", files: map[string]string{".cargo/config.toml": strings.Replace(cargoMirror,
				"sparse+", "", 1)}, want: "no sparse index",
		},
		"go answers": {coordinate: "go:a.example/a", answer: `{"GOPROXY":"m.example|direct"}`, want: "https://m.example "},
		"go, direct": {
			coordinate: "go:a.example/a", env: model.Environment{"GOPROXY=direct"},
			answer: `{"GOPROXY":"https://m.example"}`, want: "-registry URL",
		},
	} {
		home := t.TempDir()
		for file, content := range c.files {
			testkit.WriteFile(t, home, file, content)
		}
		wanted, _ := ParseCoordinate(c.coordinate)
		registries, err := registryKindOf(wanted.Ecosystem).locate(RegistrySettings{
			Address: c.flag, Env: append(c.env, "HOME="+home), Dir: filepath.Join(home, "project", "sub"),
			Secrets: new(redact.Redactor),
			Ask:     func(...string) string { return c.answer },
		}, wanted)
		if err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: %v", name, err)
			}
		} else if got := registries[0].Shown() + " " + registries[0].Authorization; got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func FuzzRegistryText(f *testing.F) {
	f.Add("[global]\nkey: 'value\n\"a\"=b ; c")
	f.Add(`<a href="a-1.0.tar.gz#sha256=00" data-yanked>`)
	f.Add("npm:@s/a@1.0.0")
	f.Fuzz(func(t *testing.T, text string) {
		parseINI(text)
		page, _ := web.ParseHTTPURL("https://m.example/simple/a/")
		file, _ := pypiFileFromAnchor(page, text)
		versionInFileName("a", file.file)
		if r, err := ParseCoordinate(text); err == nil && strings.Contains("/"+r.Label(), "/.") {
			t.Errorf("%q can leave the registry's path", text)
		}
	})
}
