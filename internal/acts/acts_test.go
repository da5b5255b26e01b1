package acts

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/command"
	"mcpvet/internal/testkit"
	"mcpvet/internal/text"
)

var (
	gradeNames = strings.Fields("routine doubtful hostile")
	kindNames  = strings.Fields(`RunsDownload RunsDecoded RunsDisguised OpensLockedDownload RemoteShell SendsSecrets SendsData
		SendsInput Persists EditsAgent Mines Destroys Weakens`)
)

// actsOf reads a script, which may be followed by the files that it starts.
func actsOf(t testing.TB, script string) (found []string) {
	script, rest, _ := strings.Cut(script, "\n-- ")
	files := map[string]*text.File{}
	for file := range strings.SplitSeq(rest, "\n-- ") {
		name, content, _ := strings.Cut(file, "\n")
		files[name] = &text.File{Name: name, Text: content}
	}
	first, _, _ := strings.Cut(script, "\n")
	reader := NewReader(t.Context())
	reader.Open = func(name string) *text.File { return files[name] }
	reader.List = func(folder string) (names []string) {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if path.Dir(name) == path.Clean(folder) {
				names = append(names, path.Base(name))
			}
		}
		return names
	}
	language := max(command.Shell, command.LanguageNamed(strings.TrimPrefix(first, "#")))
	reader.Read(&Script{File: &text.File{Name: "main", Text: strings.TrimPrefix(script, "#js")}, Language: language})
	done, _ := reader.Finish()
	for _, act := range done {
		_ = act.File.Text[act.Span.Start:act.Span.End]
		found = append(found, fmt.Sprint(gradeNames[act.Grade], " ", kindNames[act.Kind]))
	}
	return found
}

func TestScripts(t *testing.T) {
	for _, group := range strings.Split(testkit.ReadFile(t, "testdata/scripts.txt"), "\n== ")[1:] {
		want, scripts, _ := strings.Cut(group, "\n")
		for script := range strings.SplitSeq(scripts, "\n--\n") {
			got := actsOf(t, script)
			isAccused := slices.ContainsFunc(got, func(act string) bool { return strings.HasPrefix(act, "hostile") })
			if want == "nothing" && got != nil || want != "nothing" && (!slices.Contains(got, want) || isAccused != strings.HasPrefix(want, "hostile")) {
				t.Errorf("%s\n got %q, want %s", script, got, want)
			}
		}
	}
}

func TestCodeInCodeEnds(t *testing.T) {
	reader := NewReader(t.Context())
	reader.Read(&Script{File: &text.File{Text: "echo 'echo \"sh a\" > a; sh a' > a; cp a b; sh a"}, Language: command.Shell})
	if done, _ := reader.Finish(); done != nil {
		t.Errorf("%+v", done)
	}
}

func FuzzScripts(f *testing.F) {
	for _, script := range strings.Split(testkit.ReadFile(f, "testdata/scripts.txt"), "\n--\n")[1:] {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		actsOf(t, script)
		CommandsIn(script)
		Excerpts(script)
	})
}
