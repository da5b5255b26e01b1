package packages

import (
	"archive/tar"
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

// unpackTestArchive reads an archive as a local package.
func unpackTestArchive(t testing.TB, archive string) (*Unpacked, *model.Snapshot, error) {
	s := model.NewSnapshot(model.TransportPackage, "")
	d := Download{fetched: []packageArchive{{ArchiveRecord: model.ArchiveRecord{File: "a"}, data: []byte(archive)}}}
	p, err := d.Unpack(t.Context(), s)
	if err == nil {
		p.Inspect(t.Context(), s)
	}
	return p, s, err
}

func mustUnpack(t testing.TB, archive string) (*Unpacked, *model.Snapshot) {
	t.Helper()
	p, s, err := unpackTestArchive(t, archive)
	if err != nil {
		t.Fatal(err)
	}
	return p, s
}

// observedRules lists the ids, sorted and separated by spaces.
func observedRules(seen []model.Observation) string {
	var ids []string
	for _, o := range seen {
		ids = append(ids, string(o.Rule.ID))
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

func TestLocalArchivesAreIdentified(t *testing.T) {
	t.Parallel()
	metadata := "Metadata-Version: 2.1\r\nName: widget\r\nVersion: 1.2.3\r\n\r\nName: prose"
	for _, c := range []struct{ archive, coordinate, file, digest string }{
		{
			testkit.Tgz(t, "package/package.json", testkit.Manifest, "package/", "", "other//lib/a.js", ""),
			"npm:widget@1.2.3", "lib/a.js", "sha512-",
		},
		{testkit.TarArchive(t, "./package.json", testkit.Manifest, "./a.js", ""), "npm:widget@1.2.3", "a.js", "sha512-"},
		{
			testkit.ZipArchive(t, "widget/a.py", "", "widget-1.2.3.dist-info/METADATA", metadata), "pypi:widget@1.2.3",
			"widget/a.py", "sha256:",
		},
		{
			testkit.Tgz(t, "widget-1.2.3/PKG-INFO", metadata, "widget-1.2.3/package.json", "{}"), "pypi:widget@1.2.3",
			"package.json", "sha256:",
		},
		{
			testkit.Tgz(t, "widget-1.2.3/Cargo.toml", "[package]\nname = 'widget'\nversion = '1.2.3'"),
			"cargo:widget@1.2.3", "Cargo.toml", "sha256:",
		},
		{
			testkit.ZipArchive(t, "example.com/a/widget@v1.2.3/cmd/a.go", ""), "go:example.com/a/widget@v1.2.3",
			"cmd/a.go", "h1:",
		},
		{
			testkit.ZipArchive(t, "manifest.json", testkit.Manifest, `server\a.js`, ""), ":widget@1.2.3",
			"server/a.js", "sha256:",
		},
	} {
		p, s := mustUnpack(t, c.archive)
		if digest := s.Origin.Archives[0].Digest; p.Self.Coordinate() != c.coordinate ||
			!strings.HasPrefix(digest, c.digest) || len(s.Gaps)+len(s.Observations) > 0 {
			t.Errorf("%s: got %s, %s, gaps %v", c.coordinate, p.Self.Coordinate(), digest, s.Gaps)
		}
		if err := fstest.TestFS(p.Files, c.file); err != nil {
			t.Errorf("%s: %v", c.coordinate, err)
		}
	}
}

func TestEntriesThatLeaveTheRoot(t *testing.T) {
	t.Parallel()
	for _, entry := range [][2]string{
		{"../out", "x"}, {"package/../out", "x"}, {"package/a/../../../out", "x"}, {"/out", "x"},
		{`package\..\..\out`, "x"}, {"C:/out", "x"},
		{"package/out", "-> /elsewhere"}, {"package/a/out", "-> ../../elsewhere"}, {"package/out", "=> ../elsewhere"},
	} {
		p, s := mustUnpack(t, testkit.Tgz(t, "package/package.json", testkit.Manifest, entry[0], entry[1]))
		if got := observedRules(s.Observations); got != "archive-escape" || len(p.Files.names()) != 1 {
			t.Errorf("%q: rules %q, files %q", entry, got, p.Files.names())
		}
	}
	if _, s := mustUnpack(t, testkit.ZipArchive(t, "a.py", "", "../out",
		"x")); observedRules(s.Observations) != "archive-escape" {
		t.Errorf("zip: %v", s.Observations)
	}
}

func TestNothingHidesInAnArchive(t *testing.T) {
	t.Parallel()
	first := testkit.TarArchive(t, "p/a.js", "shown", "p/..b", "", "p/lib/soft.js", "-> ../a.js", "p/hard.js", "=> p/a.js")
	p, s := mustUnpack(t, testkit.Gzipped(first+testkit.TarArchive(t, "p/a.js", "installed", "p/a.js/below", "")))
	for _, name := range []string{"a.js", "lib/soft.js", "hard.js"} {
		if file := p.Files.text(name); file == nil || file.Text != "installed" {
			t.Errorf("%s: %v", name, file)
		}
	}
	if got := observedRules(s.Observations); got != "archive-duplicate" || len(s.Gaps) != 1 {
		t.Errorf("rules %q, gaps %v", got, s.Gaps)
	}
}

func TestArchiveLimitsAndDamage(t *testing.T) {
	t.Parallel()
	var bomb bytes.Buffer
	bomb.WriteString(strings.TrimSuffix(testkit.TarArchive(t, "p/a.js", "x"), strings.Repeat("\x00", 1024)))
	tar.NewWriter(&bomb).WriteHeader(&tar.Header{Name: "p/huge", Size: limits.UnpackedBytes})
	whole := testkit.Tgz(t, "p/a.js", "x", "p/b.js", "y")
	for archive, want := range map[string]model.GapReason{
		testkit.Gzipped(bomb.String()): model.GapLimit,
		testkit.Tgz(t, "p/a.js", "x", "p/"+strings.Repeat("n", limits.EntryNameBytes), ""): model.GapLimit,
		whole[:len(whole)-6]: model.GapMalformed,
	} {
		if p, s := mustUnpack(t, archive); len(s.Gaps) != 1 || s.Gaps[0].Reason != want || p.Files.text("a.js") == nil {
			t.Errorf("want %s, got %v", want, s.Gaps)
		}
	}
	full := unpacker{entries: limits.ArchiveEntries - 1}
	if entries, err := full.unpack(t.Context(), []byte(testkit.ZipArchive(t, "a", "", "b", ""))); len(entries) != 1 ||
		!errors.Is(err, errArchiveLimit) {
		t.Errorf("%d entries, %v", len(entries), err)
	}
	for _, archive := range []string{"", "<html>", "PK", testkit.Gzipped(strings.Repeat("text ", 200))} {
		if _, _, err := unpackTestArchive(t, archive); err == nil {
			t.Errorf("%q was taken for an archive", archive)
		}
	}
}

func FuzzArchive(f *testing.F) {
	f.Add(testkit.TarArchive(f, "package/package.json", `{"scripts":{"install":"node a"}}`, "package/a.js",
		"eval(atob(x))", "package/l", "-> a.js"))
	f.Add(testkit.ZipArchive(f, "example.com/m@v1.0.0/go.mod", "module m"))
	f.Fuzz(func(t *testing.T, archive string) {
		p, _, err := unpackTestArchive(t, archive)
		if err == nil && slices.ContainsFunc(p.Files.names(), func(name string) bool { return !fs.ValidPath(name) }) {
			t.Errorf("names %q", p.Files.names())
		}
	})
}
