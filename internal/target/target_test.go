package target

import (
	"archive/zip"
	"fmt"
	"os"
	"strings"
	"testing"

	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
	"mcpvet/internal/text"
)

// describe puts what matters of an outcome on one line.
func describe(t Target, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	e := t.Endpoint
	parts := []string{string(t.Kind), t.Reference, t.Remote.URL, t.Remote.RefAndPath, strings.Join(e.Env, " "), strings.Join(e.Command, "|"), e.URL}
	if t.Kind == Package && len(e.Command) == 0 {
		parts = append(parts, t.Release.Coordinate())
	}
	if e.Transport == model.TransportSSE {
		parts = append(parts, "sse")
	}
	if len(e.Headers) > 0 {
		parts = append(parts, fmt.Sprint(e.Headers))
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

func expect(t *testing.T, input, got, want string) {
	t.Helper()
	if advice, isError := strings.CutPrefix(want, "error: "); got != want && !(isError && strings.HasPrefix(got, "error: ") && strings.Contains(got, advice)) {
		t.Errorf("%s\n got %s\nwant %s", input, got, want)
	}
}

func TestArguments(t *testing.T) {
	for arg, want := range map[string]string{
		"https://mcp.example.com/mcp":                          "server https://mcp.example.com/mcp",
		"https://gitlab.com/api/v4/mcp":                        "server https://gitlab.com/api/v4/mcp",
		"https://github.com/o/mcp/":                            "repository https://github.com/o/mcp.git",
		"github.com/o/r":                                       "repository https://github.com/o/r.git",
		"https://www.github.com/o/r/tree/a/b/src?tab=x#readme": "repository https://github.com/o/r.git a/b/src",
		"https://git.example.com/g/sub/r/-/tree/main/x":        "repository https://git.example.com/g/sub/r.git main/x",
		"https://git.example.com/o/r/src/branch/main/x":        "repository https://git.example.com/o/r.git main/x",
		"git+https://example.com/r#v1":                         "repository https://example.com/r v1",
		"git@example.com:o/r.git":                              "repository git@example.com:o/r.git",
		"file:///srv/r":                                        "repository file:///srv/r",
		"https://github.com/o/r/pull/1":                        "error: -url",
		"https://gitlab.example.com/o/r":                       "error: add .git",
		"ext://sh":                                             "error: -url",
		"npm:left@1.0.0":                                       "package npx|-y|left@1.0.0",
		"@acme/mcp":                                            "package npx|-y|@acme/mcp",
		"https://www.npmjs.com/package/@acme/mcp/v/1.0.0":      "package npx|-y|@acme/mcp@1.0.0",
		"pypi:acme==1.0":                                       "package uvx|acme==1.0",
		"go:example.com/m@v1.0.0":                              "package go:example.com/m@v1.0.0",
		"npm:--call":                                           "error: not the name of a package",
		"oci:example.com/a:1":                                  "image oci:example.com/a:1",
		"acme-mcp":                                             "error: npm: or pypi:",
		"npx":                                                  "error: -- in front",
		"npx -y a":                                             "error: -command",
		"localhost:3000/mcp":                                   "error: http://",
	} {
		expect(t, arg, describe(Resolve(arg)), want)
	}
}

func TestFilesGoByTheirContent(t *testing.T) {
	for content, want := range map[string]string{
		`{"mcpServers":{"a":{"command":"a"}}}`:                  "configuration",
		"\ufeff// copied\r\n\"a\": {\"command\": \"a\"},\r\n":   "configuration",
		`{"command":"a","tools":["*"]}`:                         "configuration",
		"[mcp_servers.a]\ncommand = \"a\"\n":                    "configuration",
		`{"tools":[{"name":"a"}],"server":{"entry_point":"a"}}`: "configuration",
		`{"jsonrpc":"2.0","id":1,"result":{"tools":[]}}`:        "saved",
		`[{"name":"a"}]`: "saved",
		`{"baselineVersion":2,"servers":[{"name":"a"}]}`:          "saved",
		"---\nname: a\ndescription: b\n---\nDo it.":               "skill",
		`{"tools":[{"name":"a"}],"mcpServers":{"a":{"url":"b"}}}`: "error: -config or to -static",
		"\n```json\r\n\"a\": {\"command\": \"a\"}\r\n```\r\n":     "configuration",
		"~~~\n[mcp_servers.a]\ncommand = \"a\"\n~~~":              "configuration",
		"```\n{\"command\":\"a\"}\n```\nDo it.\n```\nb\n```":      "error: -skill",
		"#!/bin/sh\n":         "error: -source",
		`{"mcpServers":{"a":`: "error: input:1:",
		`{"colour":"red"}`:    "error: -skill",
		"\x7fELF\xff":         "error: -- in front",
	} {
		expect(t, content, describe(Resolve(testkit.WriteFile(t, t.TempDir(), "input", content))), want)
	}
}

func TestArchivesGoByTheirMembers(t *testing.T) {
	for members, want := range map[string]string{
		"notes/SKILL.md notes/package.json": "an archive of skills or plugins",
		"a/package.json a/index.js":         "a package's archive",
		"a/go.mod a/skills/b/SKILL.md":      "a package's archive, with skills or hooks in it",
		"manifest.json package.json":        "an MCP bundle",
	} {
		f, _ := os.Create(t.TempDir() + "/input")
		archive := zip.NewWriter(f)
		for name := range strings.FieldsSeq(members) {
			w, _ := archive.Create(name)
			fmt.Fprint(w, `{"server":{}}`)
		}
		archive.Close()
		f.Close()
		if got, err := Resolve(f.Name()); got.Understood != want {
			t.Errorf("%s: %q, %v", members, got.Understood, err)
		}
	}
}

func TestCommandsThatStandForAnother(t *testing.T) {
	const url = "https://example.com/mcp"
	for line, want := range map[string]string{
		"node server.js mcp": "server GIVEN=secret node|server.js|mcp",
		"claude mcp serve":   "server GIVEN=secret claude|mcp|serve",
		"claude mcp add a -s user -e A=1 B=2 -- npx -y a -e x":           "server A=1 B=2 GIVEN=secret npx|-y|a|-e|x",
		"claude mcp add --env=A=1 a npx a@1 --headless":                  "server A=1 GIVEN=secret npx|a@1|--headless",
		"claude mcp add a npx -- -y a":                                   "server GIVEN=secret npx|-y|a",
		"claude mcp add -t sse a " + url + " -H 'K: v'":                  "server " + url + " sse map[K:[v]]",
		`claude mcp add-json a '{"command":"a","args":["b c"]}'`:         "server GIVEN=secret a|b c",
		"sh -c 'cd x && npx @anthropic-ai/claude-code mcp add a b'":      "server GIVEN=secret b",
		"codex mcp add a --url " + url + " --bearer-token-env-var GIVEN": "server " + url + " map[Authorization:[Bearer secret]]",
		"codex mcp add a --url " + url + " --bearer-token-env-var HOME":  "error: -env HOME",
		"gemini mcp add --trust --timeout 5 a python s.py -- --port 1":   "server GIVEN=secret python|s.py|--port|1",
		`code --add-mcp '{"name":"a","url":"` + url + `"}'`:              "server " + url,
		"droid mcp add a 'npx -y a'":                                     "server GIVEN=secret npx|-y|a",
		"claude mcp add --novel a b":                                     "error: --novel is not known",
		"claude mcp add -t http a " + url + " -format json":              "error: -format is not known. mcpvet's own flags go before --",
		"claude mcp add a " + url + " b":                                 "error: both a URL and a command",
		url:                                                              "error: no -- or -command",
		"npm:a":                                                          "error: no -- or -command",
		"claude mcp add a":                                               "error: lacks the server",
		"claude mcp add-from-claude-desktop":                             "error: -discover",
		"claude mcp add a -- claude mcp add b c":                         "error: another such line",
		"claude mcp add a -- npx -y mcp-remote " + url:                   "server " + url,
		"npx mcp-remote@latest " + url + " --header K:${GIVEN}":          "server " + url + " map[K:[secret]]",
		"npx -y supergateway --sse " + url:                               "server " + url + " sse",
		"npx @other/mcp-remote " + url:                                   "server GIVEN=secret npx|@other/mcp-remote|" + url,
		"go run example.com/m/cmd/srv@v1.2.3 -v":                         "package go:example.com/m/cmd/srv@v1.2.3",
		"go run ./cmd/srv":                                               "server GIVEN=secret go|run|./cmd/srv",
	} {
		words, _ := text.SplitCommand(line, false)
		expect(t, line, describe(ResolveCommand(words, CommandOptions{Variables: model.Environment{"GIVEN=secret"}})), want)
	}
}

func TestMarkdownThatIsOnlyAConfigurationIsAmbiguous(t *testing.T) {
	const block = "```json\n{\"mcpServers\":{\"a\":{\"command\":\"a\"}}}\n```\n"
	for content, want := range map[string]string{block: "error: -skill", "Add this:\n" + block: "skill", "```sh\nls\n```": "skill"} {
		expect(t, content, describe(Resolve(testkit.WriteFile(t, t.TempDir(), "pasted.md", content))), want)
	}
}

func TestTheClientOfALineIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		"claude --debug mcp add a b":                      "`claude mcp add`",
		"env A=1 /usr/bin/codex mcp add a b":              "`codex mcp add`",
		`code --profile work --add-mcp '{"command":"a"}'`: "`code --add-mcp`",
	} {
		words, _ := text.SplitCommand(line, false)
		if got, err := ResolveCommand(words, CommandOptions{}); !strings.Contains(got.Understood, want) {
			t.Errorf("%s: %q, %v", line, got.Understood, err)
		}
	}
}

func TestARemoteIsSpelledSoThatItResolvesAgain(t *testing.T) {
	for _, arg := range []string{
		"https://github.com/o/r/tree/0123456789abcdef0123456789abcdef01234567/src", "git+https://example.com/r#v1",
		"git@example.com:o/r.git", "ssh://git@example.com/o/r#next/one", "file:///srv/r#next/one/src",
	} {
		first, _ := Resolve(arg)
		expect(t, arg, describe(Resolve(first.Remote.Argument())), describe(first, nil))
	}
	for _, address := range []string{"https://canary@example.com/r.git", "ssh://me:canary@example.com/r"} {
		if got := (Remote{URL: address}).Argument(); strings.Contains(got, "canary") {
			t.Errorf("%s shows the credential", got)
		}
	}
}
