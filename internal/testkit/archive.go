package testkit

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"slices"
	"strings"
	"testing"
)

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
// A script or a program is executable.
func TarArchive(t testing.TB, pairs ...string) string {
	var b bytes.Buffer
	archive := tar.NewWriter(&b)
	for pair := range slices.Chunk(pairs, 2) {
		header := &tar.Header{Name: pair[0], Mode: 0o644, Size: int64(len(pair[1]))}
		if kind := map[string]byte{"-> ": tar.TypeSymlink, "=> ": tar.TypeLink}[pair[1][:min(3, len(pair[1]))]]; kind != 0 {
			header.Typeflag, header.Linkname, header.Size = kind, pair[1][3:], 0
		}
		if strings.HasPrefix(pair[1], "#!") || strings.HasPrefix(pair[1], "\x7fELF") {
			header.Mode = 0o755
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

// Gzipped compresses plain.
func Gzipped(plain string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	io.WriteString(w, plain)
	w.Close()
	return b.String()
}

// Tgz is a TarArchive, compressed.
func Tgz(t testing.TB, pairs ...string) string { return Gzipped(TarArchive(t, pairs...)) }

// Manifest is the package.json of an invented package.
const Manifest = `{"name":"widget","version":"1.2.3"}`
