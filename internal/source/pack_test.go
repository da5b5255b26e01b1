package source

import (
	"runtime"
	"slices"
	"testing"

	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// parsedFixtures parses the code of every fixture afresh.
func parsedFixtures(t testing.TB) (files []*file) {
	for _, path := range sourceFixturePaths(t) {
		for name, content := range readSourceFixture(t, path).files {
			if front := frontEndFor(name); front.parse != nil {
				f := &file{File: &text.File{Name: name, Text: content}, language: front.language}
				f.root, _ = front.parse(&syntax.Workspace{}, name, content)
				f.outline = outlineOf(f, nil)
				files = append(files, f)
			}
		}
	}
	return files
}

func TestPackedBodiesUnpackToTheSameTree(t *testing.T) {
	t.Parallel()
	var cache bodyCache
	for _, f := range parsedFixtures(t) {
		var same func(want, got *syntax.Node) bool
		same = func(want, got *syntax.Node) bool {
			if got.Is(syntax.Packed) {
				got = cache.unpacked(got, f)
			}
			if want == nil || got == nil {
				return want == got
			}
			return want.Kind == got.Kind && want.Text == got.Text && want.Start == got.Start &&
				slices.EqualFunc(want.Kids, got.Kids, same)
		}
		parsed := f.root
		packBodies(f)
		if !same(parsed, f.root) {
			t.Errorf("%s changed when it was packed", f.Name)
		}
	}
	if cache.bytes == 0 {
		t.Error("nothing was packed")
	}
}

// BenchmarkPackedBodies shows what packing is for: the memory that trees hold for each byte of code.
// The workspace is used again for the next file, so nothing may point into it.
func TestOutlinePointsIntoThePackedTree(t *testing.T) {
	f := &file{File: &text.File{Text: `class Server { handle(message) { if (message.method === "tools/call") run() } }`}, language: langJavaScript}
	if failure := new(tree).parse(f, frontEndFor(".js")); failure != nil {
		t.Fatal(failure)
	}
	isInTree := false
	f.root.Walk(func(n *syntax.Node) bool {
		isInTree = isInTree || n == f.outline.functions[0].class
		return true
	})
	if !isInTree {
		t.Error("the class of a method is not the packed one")
	}
}

func BenchmarkPackedBodies(b *testing.B) {
	var plain func(*syntax.Builder, *syntax.Node) *syntax.Node
	plain = func(builder *syntax.Builder, n *syntax.Node) *syntax.Node {
		if n == nil {
			return nil
		}
		clone := builder.Build(n.Kind, n.Text, n.Start, n.End, n.Kids...)
		for i, kid := range n.Kids {
			clone.Kids[i] = plain(builder, kid)
		}
		return clone
	}
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	files, size := parsedFixtures(b), 0
	for _, f := range files {
		size += len(f.Text)
	}
	measure := func(name string, keep func(*file)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				kept, before := make([]file, len(files)), heap()
				for i, f := range files {
					kept[i] = file{File: f.File, root: f.root}
					keep(&kept[i])
				}
				b.ReportMetric((heap()-before)/float64(size), "held-B/byte")
				runtime.KeepAlive(kept)
			}
		})
	}
	measure("plain", func(f *file) { f.root = plain(&syntax.Builder{}, f.root) })
	measure("packed", packBodies)
}
