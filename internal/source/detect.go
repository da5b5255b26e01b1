// Tells whether a tree is a server's source, at little more than the cost of reading it.

package source

import (
	"context"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"mcpvet/internal/model"
)

// HoldsServer reports whether code in a tree, other than its tests, uses the server side of an SDK or speaks the
// protocol itself. It parses only the files that mention the protocol. A tree that could not be listed to its end counts
// as one, so that Read reports the gap.
func HoldsServer(ctx context.Context, fsys fs.FS) bool {
	t := &tree{fsys: fsys, options: Options{ListOnly: true}, skipped: map[string]int{}}
	names := t.list(ctx)
	var found atomic.Bool
	model.InParallel(len(names), runtime.GOMAXPROCS(0), func(i int) {
		if !found.Load() && ctx.Err() == nil && t.serves(names[i]) {
			found.Store(true)
		}
	})
	return found.Load() || slices.ContainsFunc(t.gaps, func(g model.Gap) bool { return g.Reason == model.GapLimit })
}

func (t *tree) serves(name string) bool {
	isOtherCode := otherCode[path.Ext(name)]
	if !isOtherCode && frontEndFor(name).parse == nil && path.Ext(name) != "" || t.roleOf(name) == roleTest {
		return false
	}
	f, _ := t.readText(name)
	mentions := func(word string) bool { return strings.Contains(f.Text, word) }
	switch {
	case f == nil || !slices.ContainsFunc([]string{"mcp", "MCP", "odelcontextprotocol", "ModelContextProtocol", "tools/call"}, mentions):
		return false
	case isOtherCode:
		return otherSDK().MatchString(f.Text)
	}
	f = t.read(name).file
	return f != nil && (f.outline.serves || slices.ContainsFunc(f.outline.functions, func(o functionOutline) bool { return o.protocol }))
}
