package main

import (
	"os"
	"path/filepath"
	"regexp"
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

func TestManualLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md")
	link, code := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile("(?s)```.*?```|``.*?``")
	for _, page := range append(pages, "README.md", "SECURITY.md") {
		if filepath.Dir(page) == "docs" && !strings.Contains(readTestFile(t, "README.md"), filepath.ToSlash(page)) {
			t.Errorf("the README does not list %s", page)
		}
		for _, m := range link.FindAllStringSubmatch(code.ReplaceAllString(readTestFile(t, page), ""), -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if m[2] != "" && !hasHeading(readTestFile(t, target), m[2]) {
				t.Errorf("%s: %s has no heading #%s", page, target, m[2])
			}
		}
	}
}

func hasHeading(page, anchor string) bool {
	slug := strings.NewReplacer(" ", "-", "`", "", ",", "", ":", "", ".", "", "'", "")
	for line := range strings.Lines(page) {
		if strings.HasPrefix(line, "#") && slug.Replace(strings.ToLower(strings.TrimSpace(strings.TrimLeft(line, "#")))) == anchor {
			return true
		}
	}
	return false
}
