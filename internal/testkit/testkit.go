// Package testkit holds what the tests of several packages share: files and golden files, invented archives and
// advisories, child processes, and the check that output is inert. Only tests import it.
package testkit

import (
	"flag"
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

// ReadFile returns the content of a file, or ends the test.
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

// ExpectSameWords fails unless got and want hold the same words, in any order.
func ExpectSameWords(t *testing.T, what string, got, want []string) {
	t.Helper()
	slices.Sort(got)
	want = slices.Sorted(slices.Values(want))
	if !slices.Equal(got, want) {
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
		if strings.ContainsFunc(line, isUnseen) || strings.HasPrefix(strings.TrimSpace(line), "::") ||
			strings.Contains(line, "##[") {
			t.Errorf("this line is not plain text: %q", line)
		}
	}
}

// isUnseen goes by Unicode's own tables, so that it does not share a mistake with the code under test.
func isUnseen(r rune) bool {
	return !unicode.IsGraphic(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
