package files

import (
	"path"
	"path/filepath"
	"strings"
	"sync"

	"mcpvet/internal/text"
)

// An Exclusion leaves out the files that a policy names, and counts them. A nil one leaves out nothing.
type Exclusion struct {
	patterns []string
	covered  sync.Map // the paths that were left out
}

// Exclude takes patterns for paths below the scanned folder, in which * also matches slashes and "**/" may match
// nothing. A pattern that matches a folder covers all that is in it.
func Exclude(patterns []string) *Exclusion {
	if len(patterns) == 0 {
		return nil
	}
	e := &Exclusion{}
	for _, pattern := range patterns {
		pattern = strings.Trim(path.Clean(pattern), "/")
		for _, spelling := range []string{pattern, strings.ReplaceAll(pattern, "**/", ""), strings.TrimPrefix(pattern, "**/")} {
			e.patterns = append(e.patterns, spelling, spelling+"/*")
		}
	}
	return e
}

// Covers reports whether to leave out a file below root. Ask only about files that would otherwise be read.
func (e *Exclusion) Covers(root, file string) bool {
	if e == nil {
		return false
	}
	file = filepath.ToSlash(file)
	name, isBelow := strings.CutPrefix(file, strings.TrimSuffix(filepath.ToSlash(root), "/")+"/")
	for _, pattern := range e.patterns {
		if isBelow && text.MatchName(pattern, name) {
			e.covered.Store(file, true)
			return true
		}
	}
	return false
}

// Count returns how many files have been left out.
func (e *Exclusion) Count() (n int) {
	if e != nil {
		for range e.covered.Range {
			n++
		}
	}
	return n
}
