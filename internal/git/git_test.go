//go:build unix

package git

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/files"
	"mcpvet/internal/testkit"
)

func open(t *testing.T, dir string) *Repository {
	t.Helper()
	r, err := Open(t.Context(), os.Environ(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// reader returns a function that reads a file of a revision, or says why it cannot.
func reader(t *testing.T, dir, ref string) (func(name string) string, *Revision) {
	t.Helper()
	r := open(t, dir)
	rev, err := r.Revision(ref)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(rev.Close)
	tree := files.Mount(r.Root, rev, new(files.Disk))
	return func(name string) string {
		file, err := files.ReadRegular(tree, filepath.Join(dir, name), 1<<20)
		if err != nil {
			return "error: " + err.Error()
		}
		return file.Text
	}, rev
}

func TestRevisionFollowsLinksAsACheckoutWould(t *testing.T) {
	t.Parallel()
	outer := t.TempDir()
	dir := filepath.Join(outer, "repo")
	testkit.WriteFile(t, outer, "outside.md", "outside")
	testkit.WriteFile(t, dir, "a/b/règle s.md", "old")
	testkit.WriteFile(t, dir, "a/near.md", "near")
	testkit.WriteFile(t, dir, "large.bin", fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize 4\n",
		sha256.Sum256([]byte("data"))))
	for link, target := range map[string]string{"l": "a/b", "up": "l/../near.md", "out": "../outside.md", "loop": "loop"} {
		os.Symlink(target, filepath.Join(dir, link))
	}
	testkit.Commit(t, dir)
	testkit.WriteFile(t, dir, "a/b/règle s.md", "new")
	testkit.WriteFile(t, dir, "added", "new")
	testkit.WriteFile(t, dir, "large.bin", "data")
	read, _ := reader(t, dir, "HEAD")
	for name, want := range map[string]string{
		"l/règle s.md": "old", "up": "near", "out": "outside", "large.bin": "data",
		"added": "does not exist", "loop": "too many levels", "a": "not a regular file",
	} {
		if got := read(name); !strings.Contains(got, want) {
			t.Errorf("%s: %q, want %q", name, got, want)
		}
	}
}

func TestNothingFromTheRepositoryRuns(t *testing.T) {
	t.Parallel()
	origin, dir := t.TempDir(), t.TempDir()
	marker := filepath.Join(t.TempDir(), "ran")
	testkit.WriteFile(t, origin, ".gitattributes", "* filter=x diff=x\n")
	testkit.WriteFile(t, origin, "a", "first")
	testkit.Commit(t, origin)
	testkit.WriteFile(t, origin, "a", "second")
	testkit.Commit(t, origin)
	testkit.Git(t, origin, "config", "uploadpack.allowFilter", "true")
	testkit.Git(t, dir, "clone", "-q", "--filter=blob:none", "file://"+origin, ".")
	testkit.Git(t, dir, "replace", testkit.Git(t, dir, "rev-parse", "HEAD~1"), "HEAD")
	for _, key := range strings.Fields("core.fsmonitor core.pager filter.x.smudge filter.x.clean diff.x.textconv remote.origin.uploadpack") {
		testkit.Git(t, dir, "config", key, "touch "+marker+";")
	}
	read, rev := reader(t, dir, "HEAD~1")
	if got := read("a"); !strings.Contains(got, errMissing.Error()) || !slices.Equal(rev.Missing(), []string{"a"}) {
		t.Errorf("a blob that was not cloned: %q, missing %q", got, rev.Missing())
	}
	if got := read(".gitattributes"); !strings.Contains(got, "filter=x") {
		t.Errorf("after a missing blob: %q", got)
	}
	r := open(t, dir)
	NewIndex(t.Context(), os.Environ()).Standings([]string{r.Root + "/a", r.Root + "/b"})
	r.Submodules()
	if files.IsRegular(marker) {
		t.Error("a command from the repository's configuration ran")
	}
}

func TestAMissingCommitSaysWhatToFetch(t *testing.T) {
	t.Parallel()
	origin, dir := t.TempDir(), t.TempDir()
	testkit.Commit(t, origin)
	first := testkit.Git(t, origin, "rev-parse", "HEAD")
	testkit.Commit(t, origin)
	testkit.Git(t, dir, "clone", "-q", "--depth=1", "file://"+origin, ".")
	for ref, want := range map[string]string{
		"HEAD~1": "git fetch --unshallow", first: "git fetch --depth=1 origin " + first,
		"origin/next": "origin next:refs/remotes/origin/next", "--all": "lacks --all",
	} {
		if _, err := open(t, dir).Commit(ref); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", ref, err, want)
		}
	}
}

func TestIgnoredLeavesOutWhatIsTracked(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, name := range []string{"real/a.local", "tracked.local", "kept.local", "plain", ":odd.local"} {
		testkit.WriteFile(t, dir, name, "")
	}
	os.Symlink("real", filepath.Join(dir, "link"))
	testkit.Commit(t, dir)
	testkit.WriteFile(t, dir, ".gitignore", "*.local\n!kept2.local\nreal\n")
	r := open(t, dir)
	var paths []string
	for _, name := range strings.Fields("tracked.local link/b.local new.local kept2.local plain :new.local real") {
		paths = append(paths, r.Root+"/"+name)
	}
	want := map[string]string{r.Root + "/new.local": r.Root + "/.gitignore", r.Root + "/:new.local": r.Root + "/.gitignore"}
	got := map[string]string{}
	for name, standing := range NewIndex(t.Context(), os.Environ()).Standings(paths) {
		if !standing.InRepository || standing.IgnoredBy != "" {
			got[name] = standing.IgnoredBy
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("%q, want %q", got, want)
	}
}
