//go:build unix

package image

// These tests may run as root. Every hostile name and link in them aims at a folder of the test's own,
// so that even a broken unpacker could reach nothing else.

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpvet/internal/limits"
	"mcpvet/internal/testkit"
)

// A testbed is a root with a neighbour that must stay as it is, deep inside a temporary folder.
type testbed struct {
	parent, root, outside string
	failed, escaping      []string
}

const testbedContent = "outside/ outside/a=kept"

func newTestbed(t testing.TB, depth int) *testbed {
	parent := filepath.Join(t.TempDir(), strings.Repeat("n/", depth))
	testkit.WriteFile(t, parent, "outside/a", "kept")
	return &testbed{parent: parent, root: filepath.Join(parent, "root"), outside: filepath.Join(parent, "outside")}
}

// unpack returns what the root then holds, and removes it.
func (b *testbed) unpack(t testing.TB, inspect func(), layers ...string) (content string, err error) {
	if err := os.Mkdir(b.root, 0o755); err != nil {
		t.Fatal(err)
	}
	root, err := openTree(b.root)
	if err != nil {
		t.Fatal(err)
	}
	u := &unpacker{
		tree: root, discarding: func(string, fs.FileInfo) {},
		failed:   func(name string, _ error) { b.failed = append(b.failed, name) },
		escaping: func(name string) { b.escaping = append(b.escaping, name) },
	}
	for i := 0; i < len(layers) && err == nil; i++ {
		err = u.apply(context.Background(), strings.NewReader(layers[i]))
	}
	root.close()
	if content = contentOf(t, b.root); inspect != nil {
		inspect()
	}
	os.RemoveAll(b.root)
	if got := contentOf(t, b.parent); got != testbedContent {
		t.Fatalf("beside the root there is now: %s", got)
	}
	return content, err
}

func TestLayersApplyInOrder(t *testing.T) {
	for name, c := range map[string]struct {
		layers [][]string
		want   string
	}{
		"a file replaces a file":     {[][]string{{"./a", "1"}, {"a", "2"}}, "a=2"},
		"folders merge":              {[][]string{{"d/", "", "d/a", "1"}, {"d/", "", "d/b", "2"}}, "d/ d/a=1 d/b=2"},
		"a file replaces a folder":   {[][]string{{"d/e/a", "1"}, {"d", "2"}}, "d=2"},
		"a folder replaces a link":   {[][]string{{"e/a", "1", "d", "-> e"}, {"d/", "", "d/b", "2"}}, "d/ d/b=2 e/ e/a=1"},
		"a link replaces a folder":   {[][]string{{"d/a", "1", "e/", ""}, {"d/b", "2", "d", "-> e", "d/c", "3"}}, "d->e e/ e/c=3"},
		"a whiteout":                 {[][]string{{"d/a", "1", "d/b", "2", "e/f/a", "3"}, {"d/.wh.a", "", ".wh.e", "", "x/.wh.y", ""}}, "d/ d/b=2"},
		"a whiteout of a link":       {[][]string{{"e/a", "1", "d", "-> e"}, {".wh.d", ""}}, "e/ e/a=1"},
		"its own layer is spared":    {[][]string{{"a", "1", "d/old", "1"}, {"a", "2", "d/new", "2", ".wh.a", "", ".wh.d", ""}}, "a=2 d/ d/new=2"},
		"opaque, first":              {[][]string{{"d/a", "1", "d/e/a", "1", "b", "1"}, {"d/.wh..wh..opq", "", "d/e/b", "2"}}, "b=1 d/ d/e/ d/e/b=2"},
		"opaque, last":               {[][]string{{"d/a", "1", "d/e/a", "1", "b", "1"}, {"d/e/b", "2", "d/.wh..wh..opq", ""}}, "b=1 d/ d/e/ d/e/b=2"},
		"opaque in the first layer":  {[][]string{{"d/a", "1", "d/.wh..wh..opq", ""}}, "d/ d/a=1"},
		"deleted and made again":     {[][]string{{"d/a", "1"}, {".wh.d", ""}, {"d/b", "2"}}, "d/ d/b=2"},
		"a hard link keeps its text": {[][]string{{"a", "1", "b", "=> a"}, {"a", "2", "c", "=> ./b"}}, "a=2 b=1 c=1"},
		"a hard link to itself":      {[][]string{{"a", "1", "a", "=> a"}}, "a=1"},
		"through a link":             {[][]string{{"usr/lib/", "", "lib", "-> usr/lib"}, {"lib/a", "1"}}, "lib->usr/lib usr/ usr/lib/ usr/lib/a=1"},
		"a name that is not UTF-8":   {[][]string{{"d/\xff", "1"}, {"d/.wh..wh..opq", ""}}, "d/"},
	} {
		b := newTestbed(t, 1)
		if got, err := b.unpack(t, nil, imageOf(t, c.layers...).Layers...); got != c.want || err != nil || b.failed != nil {
			t.Errorf("%s: %q (%v, failed %q), want %q", name, got, err, b.failed, c.want)
		}
	}
}

func TestNothingLeadsOutside(t *testing.T) {
	b := newTestbed(t, 4)
	for name, c := range map[string]struct {
		layers   [][]string
		holds    string
		escaping int
	}{
		"a climbing name":             {[][]string{{"../outside/a", "x"}}, "outside/a=x", 1},
		"an absolute name":            {[][]string{{b.outside + "/a", "x"}}, "outside/a=x", 0},
		"through a relative link":     {[][]string{{"l", "-> ../outside", "l/a", "x"}}, " outside/a=x", 0},
		"through an absolute link":    {[][]string{{"l", "-> " + b.outside}, {"l/a", "x"}}, b.outside[1:] + "/a=x", 0},
		"through a chain":             {[][]string{{"d/up", "-> ..", "l", "-> d/up/../outside", "l/a", "x"}}, " outside/a=x", 0},
		"over a link":                 {[][]string{{"l", "-> " + b.outside + "/a"}, {"l", "x"}}, "l=x", 0},
		"a climbing hard link":        {[][]string{{"h", "=> ../outside/a", "h", "x"}}, "h=x", 1},
		"a hard link through a link":  {[][]string{{"l", "-> " + b.outside, "h", "=> l/a"}}, "l->", 0},
		"a hard link to a link":       {[][]string{{"l", "-> " + b.outside + "/a", "h", "=> l"}}, "h->", 0},
		"a whiteout through a link":   {[][]string{{"l", "-> " + b.outside}, {"l/.wh.a", "", "l/.wh..wh..opq", ""}}, "l->", 0},
		"a whiteout that climbs":      {[][]string{{"a", "1"}, {"../.wh.outside", ""}}, "a=1", 1},
		"a whiteout of the parent":    {[][]string{{"d/a", "1"}, {".wh...", "", "d/.wh...", "", "d/.wh..", "", "d/.wh.", ""}}, "d/a=1", 0},
		"a loop of links":             {[][]string{{"l", "-> m", "m", "-> l", "l/a", "x", "z", "1"}}, "z=1", 0},
		"a folder's mode, via a link": {[][]string{{"l", "-> " + b.outside}, {"l/", ""}}, "l/", 0},
	} {
		b.escaping = nil
		got, err := b.unpack(t, nil, imageOf(t, c.layers...).Layers...)
		if err != nil || !strings.Contains(got, c.holds) || strings.Contains(got, "kept") || len(b.escaping) != c.escaping {
			t.Errorf("%s: %q (%v, escaping %q), want %q in it", name, got, err, b.escaping, c.holds)
		}
	}
}

func layerOf(headers ...tar.Header) string {
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	for _, header := range headers {
		archive.WriteHeader(&header)
	}
	archive.Flush()
	return layer.String()
}

func TestNoDeviceOrSetuidBitIsMade(t *testing.T) {
	b, then := newTestbed(t, 1), time.Unix(1_500_000_000, 0)
	layer := layerOf(
		tar.Header{Name: "su", Mode: 0o6755, ModTime: then}, tar.Header{Name: "shadow"},
		tar.Header{Name: "tmp", Typeflag: tar.TypeDir, Mode: 0o3777}, tar.Header{Name: "closed", Typeflag: tar.TypeDir},
		tar.Header{Name: "old", Typeflag: tar.TypeChar, Devmajor: 1, Devminor: 3}, tar.Header{Name: "block", Typeflag: tar.TypeBlock},
		tar.Header{Name: "pipe", Typeflag: tar.TypeFifo})
	got, err := b.unpack(t, func() {
		for name, want := range map[string]fs.FileMode{
			"su": 0o755, "shadow": 0o400, "tmp": fs.ModeDir | fs.ModeSticky | 0o777, "closed": fs.ModeDir | 0o700,
		} {
			if info, err := os.Lstat(filepath.Join(b.root, name)); err != nil || info.Mode() != want || name == "su" && !info.ModTime().Equal(then) {
				t.Errorf("%s is %v (%v), want %v", name, info, err, want)
			}
		}
	}, testkit.TarArchive(t, "old", "1"), layer)
	if want := "closed/ shadow= su= tmp/"; got != want || err != nil || b.failed != nil {
		t.Errorf("%q (%v, failed %q), want %q", got, err, b.failed, want)
	}
}

func TestEntriesThatCannotBeMadeAreNamed(t *testing.T) {
	b := newTestbed(t, 1)
	want := []string{"a/b", "h", strings.Repeat("x", 300), strings.Repeat("d/", limits.ImageDepth+1) + "a", strings.Repeat("./", 3000) + "a"}
	got, err := b.unpack(t, nil, testkit.TarArchive(t, "a", "1", want[0], "", want[1], "=> none", want[2], "", want[3], "", want[4], "", "z", "2"))
	if err != nil || !slices.Equal(b.failed, want) || !strings.HasSuffix(got, "z=2") {
		t.Errorf("failed %q, with %v", b.failed, err)
	}
}

func TestLayerThatIsCutOrTooLargeFails(t *testing.T) {
	b := newTestbed(t, 1)
	_, err := b.unpack(t, nil, testkit.TarArchive(t, "a", strings.Repeat("x", 2000))[:1000])
	expectError(t, err, "unexpected EOF")
	_, err = b.unpack(t, nil, layerOf(tar.Header{Name: "a", Size: limits.ImageBytes + 1}))
	expectError(t, err, "more than the limit")
	room := newRoom()
	room.Store(1 << 20)
	endless := readAhead(t.Context(), strings.NewReader(strings.Repeat("\x00", 2<<20)), room)
	defer endless.Close()
	expectError(t, (&unpacker{}).apply(t.Context(), endless), "more than the limit")
}

// FuzzLayers spells entries with three bytes each, from a few names and targets. No chain of its links can
// climb out of the testbed, which lies deeper than maxLinkHops steps of two.
func FuzzLayers(f *testing.F) {
	f.Add([]byte("\x02\x00\x05\x00\x08\x00\x05\x00\x00\x00\x30\x00"))
	f.Add([]byte("\x02\x01\x06\x03\x00\x09\x05\x00\x00\x00\x31\x00\x01\x01\x00\x04\x0a\x00"))
	b := newTestbed(f, 2*maxLinkHops+8)
	parts := []string{"a", "b", "outside", ".", "..", ".wh.a", opaqueWhiteout, b.outside}
	spell := func(n byte) string {
		if first, second := parts[n&7], parts[n>>3&7]; n&64 == 0 && n>>3&7 != 7 {
			return first + "/" + second
		}
		return parts[n&7]
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		layers := [][]tar.Header{nil}
		for entry := range slices.Chunk(script[:min(len(script)/3, 24)*3], 3) {
			kind := []byte{tar.TypeReg, tar.TypeDir, tar.TypeSymlink, tar.TypeLink, tar.TypeChar, 0}[entry[0]%6]
			if last := &layers[len(layers)-1]; kind == 0 {
				layers = append(layers, nil)
			} else {
				*last = append(*last, tar.Header{Typeflag: kind, Name: spell(entry[1]), Linkname: spell(entry[2]), Mode: 0o7000})
			}
		}
		var archives []string
		for _, headers := range layers {
			archives = append(archives, layerOf(headers...))
		}
		got, err := b.unpack(t, func() {
			filepath.Walk(b.root, func(path string, info fs.FileInfo, _ error) error {
				if info.Mode()&(fs.ModeSetuid|fs.ModeSetgid|fs.ModeDevice) != 0 {
					t.Errorf("%s is %v", path, info.Mode())
				}
				return nil
			})
		}, archives...)
		if info, _ := os.Stat(b.outside + "/a"); err != nil || strings.Contains(got, "kept") || info.ModTime().Unix() <= 0 {
			t.Errorf("%q, with %v", got, err)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	var pairs []string
	for i := range 5000 {
		pairs = append(pairs, fmt.Sprintf("app/node_modules/p%d/lib/f%d.js", i/20, i), strings.Repeat(fmt.Sprintf("export const a%d = 1\n", i), 200))
	}
	described, blobs := imageOf(b, pairs), testkit.Blobs{}
	path := testkit.WriteFile(b, b.TempDir(), "image.tar", testkit.TarArchive(b, blobs.Layout(blobs.AddImage(described))...))
	b.SetBytes(int64(len(described.Layers[0])))
	for b.Loop() {
		img, err := Load(b.Context(), path, testOptions())
		if err != nil {
			b.Fatal(err)
		}
		img.Remove()
	}
}
