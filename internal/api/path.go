package api

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mcpvet/internal/files"
)

var errOutsideRoot error = &codedError{codeOutsideRoot, "the path leads out of the service's source root"}

// pathInRoot resolves a caller's path, links included, and refuses one that leaves the source root.
func (s *Settings) pathInRoot(given string) (string, error) {
	if s.SourceRoot == "" {
		return "", errorf(codeNotEnabled,
			"paths are off; only the operator can turn them on, by starting the service with -source-root")
	}
	root, err := filepath.EvalSymlinks(s.SourceRoot)
	if err != nil {
		return "", errorf(codeInternal, "the service's source root cannot be read")
	}
	// Judged as text first, so that a caller cannot learn what exists elsewhere.
	name := given
	for _, spelling := range []string{s.SourceRoot, root} {
		if inside, err := filepath.Rel(spelling, given); err == nil && filepath.IsLocal(inside) {
			name = inside
		}
	}
	if !filepath.IsLocal(name) {
		return "", errOutsideRoot
	}
	path := root
	for part := range strings.SplitSeq(filepath.Clean(name), string(filepath.Separator)) {
		path, err = filepath.EvalSymlinks(filepath.Join(path, part))
		if err != nil {
			return "", files.Error(given, err)
		}
		if inside, err := filepath.Rel(root, path); err != nil || !filepath.IsLocal(inside) {
			return "", errOutsideRoot
		}
	}
	// A pipe would hold a worker for ever.
	if info, err := os.Stat(path); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s: neither a folder nor a regular file", given)
	}
	return path, nil
}

// checkPathUnmoved fails if a link was put into a path from pathInRoot, as could happen while its scan waits.
func checkPathUnmoved(req *Request) error {
	if !filepath.IsAbs(req.Path) {
		return nil // no path, or a package's coordinate
	}
	if now, err := filepath.EvalSymlinks(req.Path); err == nil && now != req.Path {
		return errOutsideRoot
	}
	return nil
}
