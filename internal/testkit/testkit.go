package testkit

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
)

var updateGolden = flag.Bool("update", false, "rewrite golden files and generated docs")

// WriteFile writes a file below dir, making its folders, and returns its path.
func WriteFile(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func ReadFile(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// CheckGolden compares got with a committed file, which -update rewrites.
func CheckGolden(t testing.TB, path, got string) {
	t.Helper()
	if *updateGolden {
		WriteFile(t, ".", path, got)
	}
	if want := ReadFile(t, path); got != want {
		t.Errorf("%s is out of date; check the change, then run go test -run %s -update\ngot:\n%.4000s", path, t.Name(), got)
	}
}

// Every advisory in these tests is invented.

// VersionRange spells a range from events such as "introduced:0 fixed:1.2".
func VersionRange(kind, events string) string {
	var list []string
	for event := range strings.FieldsSeq(events) {
		name, version, _ := strings.Cut(event, ":")
		list = append(list, fmt.Sprintf(`{%q:%q}`, name, version))
	}
	return fmt.Sprintf(`{"type":%q,"events":[%s]}`, kind, strings.Join(list, ","))
}

func VersionRanges(events string) string {
	return `"ranges":[` + VersionRange("ECOSYSTEM", events) + `]`
}

// Advisory makes a record with one affected entry. more are further members of the record.
func Advisory[Ecosystem ~string](id string, e Ecosystem, name, affected string, more ...string) string {
	return fmt.Sprintf(`{"id":%q,"modified":"2026-01-02T03:04:05Z","summary":"Flaw in %s","affected":[{"package":{"ecosystem":%q,"name":%[2]q},%[4]s}]%s}`,
		id, name, e, affected, strings.Join(append([]string{""}, more...), ","))
}

// AdvisoryDatabase writes the records as one of OSV's zips.
func AdvisoryDatabase(t testing.TB, records ...string) string {
	var members []string
	for i, record := range records {
		members = append(members, fmt.Sprintf("%d.json", i), record)
	}
	return WriteFile(t, t.TempDir(), "all.zip", ZipArchive(t, members...))
}

// ZipArchive packs pairs of name and content.
func ZipArchive(t testing.TB, pairs ...string) string {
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

// TarArchive packs pairs of name and content. A content of "-> target" makes a symbolic link, and "=> target" a hard one.
func TarArchive(t testing.TB, pairs ...string) string {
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

func Gzipped(plain string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	io.WriteString(w, plain)
	w.Close()
	return b.String()
}

func Tgz(t testing.TB, pairs ...string) string { return Gzipped(TarArchive(t, pairs...)) }

const Manifest = `{"name":"widget","version":"1.2.3"}`

func ExpectSameWords(t *testing.T, what string, got, want []string) {
	t.Helper()
	slices.Sort(got)
	if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		without := func(list, other []string) []string {
			return slices.DeleteFunc(slices.Clone(list), func(word string) bool { return slices.Contains(other, word) })
		}
		t.Errorf("%s: %d, want %d; missing %q, extra %q", what, len(got), len(want), without(want, got), without(got, want))
	}
}

// AssertInert fails if output could act on a terminal or a workflow log.
func AssertInert(t testing.TB, output string) {
	t.Helper()
	for line := range strings.Lines(output) {
		line = strings.TrimSuffix(line, "\n")
		if strings.ContainsFunc(line, isUnseen) || strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") {
			t.Errorf("this line is not plain text: %q", line)
		}
	}
}

// isUnseen goes by Unicode's own tables, so that it does not share a mistake with the code under test.
func isUnseen(r rune) bool {
	return !unicode.IsGraphic(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
