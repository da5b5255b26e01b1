package files

import (
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"

	"mcpvet/internal/testkit"
)

func TestTextIsReadWhateverTheSizeHint(t *testing.T) {
	t.Parallel()
	want := strings.Repeat("é", 100_000)
	for _, hint := range []int{0, 1, len(want), 2 * len(want)} {
		if got, err := ReadText(strings.NewReader("\ufeff"+want), int64(hint)); got != want {
			t.Errorf("hint %d: %d bytes, %v", hint, len(got), err)
		}
	}
}

func TestFailedWriteLeavesTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := testkit.WriteFile(t, dir, "out", "old")
	err := WriteAtomic(path, func(w io.Writer) error {
		io.WriteString(w, "half")
		return errors.New("disk full")
	})
	if entries, _ := os.ReadDir(dir); err == nil || testkit.ReadFile(t, path) != "old" || len(entries) != 1 {
		t.Errorf("error %v, content %q, %d files", err, testkit.ReadFile(t, path), len(entries))
	}
	if err := WriteAtomic(path, func(io.Writer) error { return nil }); err != nil {
		t.Fatal(err)
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v, want 0600", info.Mode())
	}
}
