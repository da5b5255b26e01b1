package advice

import (
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

const nodeTrace = "\n    at main (file:///srv/index.js:3:9)\n    at async run (node:internal/run:1:1)\n\nNode.js v22.1.0\n"

func TestEachCauseHasItsRemedy(t *testing.T) {
	home := t.TempDir()
	data, key := testkit.WriteFile(t, home, "work/data.csv", ""), testkit.WriteFile(t, home, ".ssh/id_rsa", "")
	script := testkit.WriteFile(t, home, "srv/index.js", "connect(process.env.DB_URL, process.env.LOG_DIR)")
	testkit.WriteFile(t, home, "srv/lib/client.js", "sign(process.env['DB_SECRET'])")
	testkit.WriteFile(t, home, "srv/package.json", "{}")
	testkit.WriteFile(t, home, "srv/README.md", `"args": ["--team-id=7"], "env": {"ACME_REGION": "north", "MADE_UP": "your_key"}, MADE_UP=ac.me.Secret`)
	for stderr, want := range map[string]string{
		"Error: environment variables not set":                                           "-env DB_SECRET=placeholder",
		"Set ACME_TOKEN and ACME_BASE_URL first":                                         "-env ACME_TOKEN=placeholder -env ACME_BASE_URL=https://example.com",
		"Missing environment variables:\n  ACME_HOST\n  GIVEN_KEY":                       "-env ACME_HOST=example.com",
		"Traceback (most recent call last):\nKeyError: 'ACME_KEY'":                       "-env ACME_KEY=placeholder",
		"Error: getaddrinfo EAI_AGAIN api.example.com" + nodeTrace:                       "-sandbox-network",
		"Error: fetch failed. Please check GIVEN_KEY":                                    "-sandbox-network",
		"Failed to free port 8123":                                                       "-sandbox-network",
		"Error: listen EPERM: operation not permitted":                                   "-sandbox-network",
		"error: required option '--api-key <key>' not specified":                         "--api-key=placeholder",
		"Please provide a base URL with the --apiUrl option":                             "--apiUrl=https://example.com",
		"Error: no key. Set the Acme_Key or Acme_Key_Path environment variable":          "-env Acme_Key=placeholder",
		"Error: connect ECONNREFUSED 127.0.0.1:5432":                                     "-sandbox-network",
		"Error: a region is required":                                                    "-env ACME_REGION=placeholder",
		"Error: Cannot find package 'a' imported from " + script:                         "",
		"MADE_UP: {\n  \"Invalid value. Expected 'reader' | 'editor'\"":                  "-env MADE_UP=reader",
		"Error: MADE_UP must start with 'ak_'":                                           "-env MADE_UP=ak_placeholder",
		"Keys start with 'ak_'\nPlease check MADE_UP":                                    "-env MADE_UP=ak_placeholder",
		"The token appears invalid. Run 'srv login'":                                     "-env MADE_UP=ac.me.placeholder",
		"Error: GIVEN_KEY must start with 'ak_'":                                         "",
		"Please provide a team id":                                                       "--team-id=placeholder",
		"Cannot find config file acme.config.ts":                                         "",
		"Error: the URL cannot be empty":                                                 "-env DB_URL=https://example.com",
		"usage: srv [--verbose] --access-token=TOKEN":                                    "--access-token=placeholder",
		"Usage: srv [options] <directory>":                                               ".",
		"Usage: srv <command>\n\nCommands:\n  http     Listen\n  stdio    Use the pipes": "stdio",
		"Error: Could not locate the bindings file.":                                     "-unconfined",
		"Error: EROFS: read-only file system, mkdir 'logs'":                              "-env LOG_DIR=~/data",
		"Error: ENOENT: no such file or directory, open '" + data + "'":                  "-sandbox-read " + data,
		"Error: ENOENT: no such file or directory, open '" + key + "'":                   "",
		"Error: ENOENT: no such file or directory, open '" + home + "'":                  "",
		"": "-sandbox-network",
	} {
		r := For(Failure{
			Stderr: stderr, Command: []string{"srv"}, Env: model.Environment{"GIVEN_KEY=a", "MADE_UP=placeholder"}, Home: home, Confined: true,
			Code: SettingsNear(script),
		})
		if got := strings.Join(slices.Concat(r.AllFlags(), r.Args), " "); got != want || r.Why == "" {
			t.Errorf("%q: %+v, want %q", stderr, r, want)
		}
	}
}

func TestRefusedCredentialIsNotTakenForALogin(t *testing.T) {
	for value, want := range map[string]string{"ac.placeholder": "refused the made-up ACME_TOKEN", "the user's": "a login of its own"} {
		r := For(Failure{
			Stderr: "The token is no longer valid. Run 'srv login'", Command: []string{"srv"}, Confined: true,
			Env: model.Environment{"ACME_TOKEN=" + value},
		})
		if !strings.Contains(r.Why, want) {
			t.Errorf("%s: %+v", value, r)
		}
	}
}

func TestGistKeepsTheCause(t *testing.T) {
	const cause = "Error: no token was given"
	for _, stderr := range []string{
		"file:///srv/index.js:3\n  throw new Error(message);\n  ^\n\n" + cause + nodeTrace,
		cause + "\nUsage: srv [options]\n\nOptions:\n" + strings.Repeat("  --flag   must not be empty\n", 200),
		strings.Repeat(`a=e=>e.error("not found"),`, 50) + "\n\n" + cause + nodeTrace,
		"(node:1) Warning: an error is deprecated\nstarting\n\x1b[31m" + cause + "\x1b[0m\n",
		"Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n    raise Error(x)\n" + cause,
	} {
		if got := Gist(stderr); got != cause {
			t.Errorf("%.80q: %q", stderr, got)
		}
	}
}
