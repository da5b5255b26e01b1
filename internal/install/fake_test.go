package install

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/command"
	"mcpvet/internal/files"
	"mcpvet/internal/launcher"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/testkit"
)

// The test binary stands in for npm, uv and Python: a link gives it their name, and a script says how to answer.

// scriptVariable names the folder that holds the script, and receives the log of calls.
const scriptVariable = "MCPVET_FAKE_INSTALLER"

// A reply is how a fake program answers the first command line that contains When.
type reply struct {
	When           string
	Once           bool
	Stdout, Stderr string            // the program fails if it has something for Stderr
	Files          map[string]string // to write below the tree
}

// A call is one start of a fake program.
type call struct {
	Line, Dir string
	Env       model.Environment
}

func TestMain(m *testing.M) {
	if folder := os.Getenv(scriptVariable); folder != "" {
		os.Exit(playInstaller(folder))
	}
	os.Exit(m.Run())
}

func playInstaller(folder string) int {
	line := filepath.Base(os.Args[0]) + " " + strings.Join(os.Args[1:], " ")
	dir, _ := os.Getwd()
	var script []reply
	var calls []call
	load(folder, "script", &script)
	load(folder, "calls", &calls)
	store(folder, "calls", append(calls, call{line, dir, os.Environ()}))
	i := slices.IndexFunc(script, func(r reply) bool { return strings.Contains(line, r.When) })
	if i < 0 {
		return 0
	}
	answer := script[i]
	if answer.Once {
		store(folder, "script", slices.Delete(script, i, i+1))
	}
	for name, content := range answer.Files {
		name = filepath.Join(os.TempDir(), "..", "tree", name) // Install points TMPDIR at a folder beside it
		os.MkdirAll(filepath.Dir(name), 0o755)
		os.WriteFile(name, []byte(content), 0o755)
	}
	fmt.Print(answer.Stdout)
	fmt.Fprint(os.Stderr, answer.Stderr)
	return min(1, len(answer.Stderr))
}

func load(folder, name string, into any) {
	content, _ := os.ReadFile(filepath.Join(folder, name))
	json.Unmarshal(content, into)
}

func store(folder, name string, value any) {
	content, _ := json.Marshal(value)
	os.WriteFile(filepath.Join(folder, name), content, 0o600)
}

// A fakeHost is a machine whose PATH has only fake programs.
type fakeHost struct {
	t      *testing.T
	folder string
	Request
}

func newFakeHost(t *testing.T, programs string, script ...reply) *fakeHost {
	if runtime.GOOS == "windows" {
		t.Skip("the fake programs are symbolic links")
	}
	t.Parallel()
	h := &fakeHost{t: t, folder: t.TempDir()}
	for name := range strings.FieldsSeq(programs) {
		if err := os.Symlink(testkit.RoleCommand("")[0], filepath.Join(h.folder, name)); err != nil {
			t.Fatal(err)
		}
	}
	store(h.folder, "script", script)
	h.Request = Request{
		Secrets: &redact.Redactor{}, Progress: func(string) {},
		Launch: launcher.Launch{Dir: t.TempDir(), Files: new(files.Disk), Untrusted: true, Operator: model.Environment{"PATH=" + h.folder, scriptVariable + "=" + h.folder, "GORACE=atexit_sleep_ms=0"}},
	}
	return h
}

func (h *fakeHost) install(line string) (*Tree, error) {
	h.Command, _ = command.PackageCommand(strings.Fields(line))
	tree, err := Install(h.t.Context(), h.Request)
	if err == nil {
		h.t.Cleanup(tree.Remove)
	}
	return tree, err
}

func (h *fakeHost) mustInstall(command string) *Tree {
	h.t.Helper()
	tree, err := h.install(command)
	if err != nil {
		h.t.Fatal(err)
	}
	return tree
}

// calls returns the calls whose command line contains the words.
func (h *fakeHost) calls(words string) (calls []call) {
	load(h.folder, "calls", &calls)
	return slices.DeleteFunc(calls, func(c call) bool { return !strings.Contains(c.Line, words) })
}

func gapLocations(tree *Tree) (locations []string) {
	for _, gap := range tree.Gaps {
		locations = append(locations, gap.Location)
	}
	return locations
}
