package image

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/testkit"
)

func testOptions(operator ...string) Options {
	return Options{
		Operator: operator, Timeout: time.Minute, RequestTimeout: 20 * time.Second,
		Secrets: new(redact.Redactor), Progress: func(string) {},
	}
}

// imageOf makes one layer of each list of pairs.
func imageOf(t testing.TB, layers ...[]string) (img testkit.Image) {
	for _, pairs := range layers {
		img.Layers = append(img.Layers, testkit.TarArchive(t, pairs...))
	}
	return img
}

func loadArchive(t testing.TB, archive, suffix string) (*Image, error) {
	img, err := Load(t.Context(), testkit.WriteFile(t, t.TempDir(), "image.tar", archive)+suffix, testOptions())
	if err == nil {
		t.Cleanup(img.Remove)
	}
	return img, err
}

func mustLoad(t testing.TB, described testkit.Image) *Image {
	t.Helper()
	img, err := loadArchive(t, described.DockerArchive(t, "team/server:1"), "")
	if err != nil {
		t.Fatal(err)
	}
	return img
}

// contentOf spells a tree on one line: "a/", "a/file=content", "link->target".
func contentOf(t testing.TB, dir string) string {
	var entries []string
	filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch name := filepath.ToSlash(strings.TrimPrefix(path, dir+string(filepath.Separator))); {
		case err != nil:
			t.Error(err)
		case path == dir:
		case entry.IsDir():
			entries = append(entries, name+"/")
		case entry.Type().IsRegular():
			entries = append(entries, name+"="+testkit.ReadFile(t, path))
		default:
			target, _ := os.Readlink(path)
			entries = append(entries, name+"->"+target)
		}
		return nil
	})
	return strings.Join(entries, " ")
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want one with %q", err, want)
	}
}

func recordOf(img *Image) *model.Snapshot {
	s := model.NewSnapshot(model.TransportStdio, "")
	img.Record(s)
	return s
}

func TestParseReference(t *testing.T) {
	digest := testkit.Digest("")
	for written, want := range map[string]string{
		"node":                                 "docker.io/library/node:latest",
		"mcp/fetch:1.2":                        "docker.io/mcp/fetch:1.2",
		"index.docker.io/node":                 "docker.io/library/node:latest",
		"localhost/a":                          "localhost/a:latest",
		"[::1]:5000/a__b/c--d.e:V_1":           "[::1]:5000/a__b/c--d.e:V_1",
		"registry.example:5000/a@" + digest:    "registry.example:5000/a@" + digest,
		"registry.example/a/b:1@" + digest:     "registry.example/a/b:1@" + digest,
		"registry.example/Team/a":              "",
		"registry.example/../a":                "",
		"registry.example/a?x=1":               "",
		"registry.example/a:":                  "",
		"registry.example/a@":                  "",
		"registry.example/a@sha256:abc":        "",
		"user:hunter2@registry.example/a":      "",
		"https://registry.example/team/server": "",
		"":                                     "",
	} {
		got, err := ParseReference(written)
		if want == "" && (err == nil || strings.Contains(err.Error(), "hunter2")) || want != "" && (err != nil || got.String() != want) {
			t.Errorf("%q is %v (%v), want %q", written, got, err, want)
		}
	}
}

func TestCompareSaysWhatMoved(t *testing.T) {
	described := imageOf(t, []string{"a", "1"}, []string{"b", "1"})
	described.Config = map[string]any{"Cmd": []string{"node", "a.js"}, "Env": []string{"MODE=read"}}
	before := recordOf(mustLoad(t, described)).Image
	described.Layers[1] = testkit.TarArchive(t, "b", "2")
	described.Config = map[string]any{"Cmd": []string{"node", "b.js"}, "Env": []string{"MODE=write", "NODE_OPTIONS=-r /b"}}
	after := recordOf(mustLoad(t, described)).Image
	for _, want := range []string{before.ID, after.ID, "New layers: 1 of 2", "node a.js → node b.js", "MODE: read → write", "NODE_OPTIONS: (none) → -r /b"} {
		if got := Compare(before, after); !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
	pulled := *before
	pulled.Pulled, pulled.Digest = true, testkit.Digest("index")
	if got := Compare(&pulled, before); got != "" {
		t.Errorf("saving an image changed it: %s", got)
	}
	moved := pulled
	moved.Digest = testkit.Digest("another index")
	if got := Compare(&pulled, &moved); !strings.Contains(got, "The tag has moved") || !strings.Contains(got, "another platform") {
		t.Errorf("a new index gives %q", got)
	}
}
