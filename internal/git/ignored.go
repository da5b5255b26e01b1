package git

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/model"
)

// A Standing is what git makes of a path.
type Standing struct {
	InRepository bool
	// IgnoredBy is the file whose pattern makes git ignore the path. It is empty for a path that git tracks or would add.
	IgnoredBy string
}

// An Index answers for the paths of any repositories. It starts git only when asked, and is safe for concurrent use.
type Index struct {
	ctx context.Context
	env model.Environment

	mutex   sync.Mutex
	roots   map[string]string   // of each folder's repository, or ""
	tracked map[string][]string // sorted, by root; nil if git refused the repository
}

func NewIndex(ctx context.Context, env model.Environment) *Index {
	return &Index{ctx: ctx, env: env, roots: map[string]string{}, tracked: map[string][]string{}}
}

// Standings returns the standing of each absolute path with slashes. A folder is ignored only if nothing in it is
// tracked. A nil Index knows no repository.
func (x *Index) Standings(paths []string) map[string]Standing {
	standings := make(map[string]Standing, len(paths))
	if x == nil {
		return standings
	}
	x.mutex.Lock()
	defer x.mutex.Unlock()
	untracked := map[string][]string{}
	for _, name := range paths {
		root := x.rootOf(path.Dir(name))
		if _, done := standings[name]; done || root == "" || x.trackedIn(root) == nil {
			continue
		}
		standings[name] = Standing{InRepository: true}
		if inner := strings.TrimPrefix(name, root+"/"); !isTracked(x.tracked[root], inner) {
			untracked[root] = append(untracked[root], inner)
		}
	}
	for root, names := range untracked {
		for name, source := range x.checkIgnore(root, names) {
			standings[root+"/"+name] = Standing{true, source}
		}
	}
	return standings
}

func (x *Index) rootOf(folder string) string {
	root, known := x.roots[folder]
	if !known {
		if _, err := os.Lstat(folder + "/.git"); err == nil {
			root = folder
		} else if parent := path.Dir(folder); parent != folder && parent != "." {
			root = x.rootOf(parent)
		}
		x.roots[folder] = root
	}
	return root
}

func (x *Index) trackedIn(root string) []string {
	if _, asked := x.tracked[root]; !asked {
		x.tracked[root] = nil
		if out, err := Output(Command(x.ctx, x.env, root, "ls-files", "-z")); err == nil {
			x.tracked[root] = strings.Split(out, "\x00")
			slices.Sort(x.tracked[root])
		}
	}
	return x.tracked[root]
}

// isTracked reports whether the index has a path, something below it, or a link above it.
func isTracked(sorted []string, name string) bool {
	if i, _ := slices.BinarySearch(sorted, name+"/"); i < len(sorted) && strings.HasPrefix(sorted[i], name+"/") {
		return true
	}
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if _, found := slices.BinarySearch(sorted, name); found {
			return true
		}
	}
	return false
}

// checkIgnore returns the names that a pattern ignores, each with the file that holds the pattern.
func (x *Index) checkIgnore(root string, names []string) map[string]string {
	const mostRuns = 20
	ignored := map[string]string{}
	for run := 0; len(names) > 0 && run < mostRuns; run++ {
		cmd := Command(x.ctx, x.env, root, "check-ignore", "--no-index", "--stdin", "-z", "--verbose", "--non-matching")
		cmd.Stdin = strings.NewReader("./" + strings.Join(names, "\x00./") + "\x00") // a leading colon would be an option
		out, _ := Output(cmd)                                                        // git fails when nothing is ignored
		fields := strings.Split(out, "\x00")
		answered := min(len(fields)/4, len(names))
		for i, name := range names[:answered] {
			if source, pattern := fields[4*i], fields[4*i+2]; pattern != "" && pattern[0] != '!' {
				if !filepath.IsAbs(source) {
					source = root + "/" + source
				}
				ignored[name] = source
			}
		}
		// It stops at a path behind a link. The paths beside that one would stop it too.
		if names = names[answered:]; len(names) > 0 {
			behind := path.Dir(names[0]) + "/"
			names = slices.DeleteFunc(names[1:], func(name string) bool { return strings.HasPrefix(name, behind) })
		}
	}
	return ignored
}
