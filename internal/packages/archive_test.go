package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// testZip packs pairs of name and content.
func testZip(t testing.TB, pairs ...string) string {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for pair := range slices.Chunk(pairs, 2) {
		w, err := archive.Create(pair[0])
		if err != nil {
			t.Fatal(err)
		}
		io.WriteString(w, pair[1])
	}
	archive.Close()
	return b.String()
}

// testTar packs pairs of name and content. A content of "-> target" makes a symbolic link, and "=> target" a hard one.
func testTar(t testing.TB, pairs ...string) string {
	var b bytes.Buffer
	archive := tar.NewWriter(&b)
	for pair := range slices.Chunk(pairs, 2) {
		header := &tar.Header{Name: pair[0], Mode: 0o644, Size: int64(len(pair[1]))}
		if kind := map[string]byte{"-> ": tar.TypeSymlink, "=> ": tar.TypeLink}[pair[1][:min(3, len(pair[1]))]]; kind != 0 {
			header.Typeflag, header.Linkname, header.Size = kind, pair[1][3:], 0
		}
		if strings.HasSuffix(header.Name, "/") {
			header.Typeflag = tar.TypeDir
		}
		if err := archive.WriteHeader(header); err != nil {
			t.Fatal(err)
		}
		io.WriteString(archive, pair[1][:header.Size])
	}
	archive.Close()
	return b.String()
}

func testGzip(plain string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	io.WriteString(w, plain)
	w.Close()
	return b.String()
}

func testTgz(t testing.TB, pairs ...string) string { return testGzip(testTar(t, pairs...)) }

// unpackTestArchive reads an archive as a local package.
func unpackTestArchive(t testing.TB, archive string) (*unpackedPackage, *snapshot, error) {
	s := newSnapshot(transportPackage, "")
	d := download{fetched: []packageArchive{{archiveRecord: archiveRecord{File: "a"}, data: []byte(archive)}}}
	p, err := d.unpack(t.Context(), s)
	if err == nil {
		p.inspect(t.Context(), s)
	}
	return p, s, err
}

func mustUnpack(t testing.TB, archive string) (*unpackedPackage, *snapshot) {
	t.Helper()
	p, s, err := unpackTestArchive(t, archive)
	if err != nil {
		t.Fatal(err)
	}
	return p, s
}

// observedRules lists the ids, sorted and separated by spaces.
func observedRules(seen []observation) string {
	var ids []string
	for _, o := range seen {
		ids = append(ids, string(o.rule))
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

const testManifest = `{"name":"widget","version":"1.2.3"}`

func TestLocalArchivesAreIdentified(t *testing.T) {
	t.Parallel()
	metadata := "Metadata-Version: 2.1\r\nName: widget\r\nVersion: 1.2.3\r\n\r\nName: prose"
	for _, c := range []struct{ archive, coordinate, file, digest string }{
		{testTgz(t, "package/package.json", testManifest, "package/", "", "other//lib/a.js", ""), "npm:widget@1.2.3", "lib/a.js", "sha512-"},
		{testTar(t, "./package.json", testManifest, "./a.js", ""), "npm:widget@1.2.3", "a.js", "sha512-"},
		{testZip(t, "widget/a.py", "", "widget-1.2.3.dist-info/METADATA", metadata), "pypi:widget@1.2.3", "widget/a.py", "sha256:"},
		{testTgz(t, "widget-1.2.3/PKG-INFO", metadata, "widget-1.2.3/package.json", "{}"), "pypi:widget@1.2.3", "package.json", "sha256:"},
		{testTgz(t, "widget-1.2.3/Cargo.toml", "[package]\nname = 'widget'\nversion = '1.2.3'"), "cargo:widget@1.2.3", "Cargo.toml", "sha256:"},
		{testZip(t, "example.com/a/widget@v1.2.3/cmd/a.go", ""), "go:example.com/a/widget@v1.2.3", "cmd/a.go", "h1:"},
		{testZip(t, "manifest.json", testManifest, `server\a.js`, ""), ":widget@1.2.3", "server/a.js", "sha256:"},
	} {
		p, s := mustUnpack(t, c.archive)
		if digest := s.origin.Archives[0].Digest; p.self.coordinate() != c.coordinate || !strings.HasPrefix(digest, c.digest) || len(s.gaps)+len(s.observations) > 0 {
			t.Errorf("%s: got %s, %s, gaps %v", c.coordinate, p.self.coordinate(), digest, s.gaps)
		}
		if err := fstest.TestFS(p.files, c.file); err != nil {
			t.Errorf("%s: %v", c.coordinate, err)
		}
	}
}

func TestEntriesThatLeaveTheRoot(t *testing.T) {
	t.Parallel()
	for _, entry := range [][2]string{
		{"../out", "x"}, {"package/../out", "x"}, {"package/a/../../../out", "x"}, {"/out", "x"}, {`package\..\..\out`, "x"}, {"C:/out", "x"},
		{"package/out", "-> /elsewhere"}, {"package/a/out", "-> ../../elsewhere"}, {"package/out", "=> ../elsewhere"},
	} {
		p, s := mustUnpack(t, testTgz(t, "package/package.json", testManifest, entry[0], entry[1]))
		if got := observedRules(s.observations); got != "archive-escape" || len(p.files.names()) != 1 {
			t.Errorf("%q: rules %q, files %q", entry, got, p.files.names())
		}
	}
	if _, s := mustUnpack(t, testZip(t, "a.py", "", "../out", "x")); observedRules(s.observations) != "archive-escape" {
		t.Errorf("zip: %v", s.observations)
	}
}

func TestNothingHidesInAnArchive(t *testing.T) {
	t.Parallel()
	first := testTar(t, "p/a.js", "shown", "p/..b", "", "p/lib/soft.js", "-> ../a.js", "p/hard.js", "=> p/a.js")
	p, s := mustUnpack(t, testGzip(first+testTar(t, "p/a.js", "installed", "p/a.js/below", "")))
	for _, name := range []string{"a.js", "lib/soft.js", "hard.js"} {
		if file := p.files.text(name); file == nil || file.text != "installed" {
			t.Errorf("%s: %v", name, file)
		}
	}
	if got := observedRules(s.observations); got != "archive-duplicate" || len(s.gaps) != 1 {
		t.Errorf("rules %q, gaps %v", got, s.gaps)
	}
}

func TestArchiveLimitsAndDamage(t *testing.T) {
	t.Parallel()
	var bomb bytes.Buffer
	bomb.WriteString(strings.TrimSuffix(testTar(t, "p/a.js", "x"), strings.Repeat("\x00", 1024)))
	tar.NewWriter(&bomb).WriteHeader(&tar.Header{Name: "p/huge", Size: maxUnpackedBytes})
	whole := testTgz(t, "p/a.js", "x", "p/b.js", "y")
	for archive, want := range map[string]gapReason{
		testGzip(bomb.String()): gapLimit,
		testTgz(t, "p/a.js", "x", "p/"+strings.Repeat("n", maxEntryNameBytes), ""): gapLimit,
		whole[:len(whole)-6]: gapMalformed,
	} {
		if p, s := mustUnpack(t, archive); len(s.gaps) != 1 || s.gaps[0].Reason != want || p.files.text("a.js") == nil {
			t.Errorf("want %s, got %v", want, s.gaps)
		}
	}
	full := unpacker{entries: maxArchiveEntries - 1}
	if entries, err := full.unpack(t.Context(), []byte(testZip(t, "a", "", "b", ""))); len(entries) != 1 || !errors.Is(err, errArchiveLimit) {
		t.Errorf("%d entries, %v", len(entries), err)
	}
	for _, archive := range []string{"", "<html>", "PK", testGzip(strings.Repeat("text ", 200))} {
		if _, _, err := unpackTestArchive(t, archive); err == nil {
			t.Errorf("%q was taken for an archive", archive)
		}
	}
}

func FuzzArchive(f *testing.F) {
	f.Add(testTar(f, "package/package.json", `{"scripts":{"install":"node a"}}`, "package/a.js", "eval(atob(x))", "package/l", "-> a.js"))
	f.Add(testZip(f, "example.com/m@v1.0.0/go.mod", "module m"))
	f.Fuzz(func(t *testing.T, archive string) {
		p, _, err := unpackTestArchive(t, archive)
		if err == nil && slices.ContainsFunc(p.files.names(), func(name string) bool { return !fs.ValidPath(name) }) {
			t.Errorf("names %q", p.files.names())
		}
	})
}
