package main

import (
	"path/filepath"
	"strings"
	"testing"
)

// readmeBlock returns the lines of the first code block after some text.
func readmeBlock(t *testing.T, after string) []string {
	_, rest, _ := strings.Cut(readTestFile(t, "README.md"), after)
	parts := strings.Split(rest, "```")
	if len(parts) < 3 {
		t.Fatalf("the README has no code block after %q", after)
	}
	return strings.Split(strings.TrimSuffix(parts[1], "\n"), "\n")[1:]
}

func TestReadmeCommands(t *testing.T) {
	first, _, _ := strings.Cut(strings.TrimPrefix(readmeBlock(t, "no network")[0], "go run ."), "#")
	shown := runCLI(t, strings.Fields(first)...).expect(t, exitFindings).stdout
	for _, line := range readmeBlock(t, "## A report") {
		if line != "…" && !strings.Contains(shown, line+"\n") {
			t.Errorf("the real report has no line %q", line)
		}
	}

	scratch := t.TempDir()
	for _, line := range readmeBlock(t, "These work offline") {
		command, _, _ := strings.Cut(line, "#")
		args := strings.Fields(command)[1:]
		for i, arg := range args {
			if filepath.Ext(arg) == ".json" && filepath.Dir(arg) == "." {
				args[i] = filepath.Join(scratch, arg)
			}
		}
		want := exitClean
		if args[0] == "-source" {
			want = exitFindings // the example has a flaw
		}
		runCLIWith(t, "", environment{"MCPVET_SYSTEM_ROOT=" + scratch}, args...).expect(t, want)
	}
}
