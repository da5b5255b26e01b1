package files

import (
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestNoLinkLeadsAnOutputOutOfACheckout(t *testing.T) {
	outside, checkout := t.TempDir(), t.TempDir()
	precious := filepath.Join(outside, "precious")
	os.WriteFile(precious, []byte("kept"), 0o600)
	os.Mkdir(filepath.Join(outside, "below"), 0o700)
	os.MkdirAll(filepath.Join(checkout, ".git"), 0o700)
	os.MkdirAll(filepath.Join(checkout, "build"), 0o700)
	for link, target := range map[string]string{
		"file": precious, "folder": outside, "deep": outside + "/below", "dangling": outside + "/new", "inner": "build", "chain": "file",
	} {
		if err := os.Symlink(target, filepath.Join(checkout, link)); err != nil {
			t.Skip(err)
		}
	}
	write := func(w io.Writer) error { _, err := io.WriteString(w, "report"); return err }
	for _, path := range []string{"file", "folder/precious", "folder/new", "deep/../precious", "dangling", "chain", "build"} {
		if WriteAtomic(checkout+"/"+path, write) == nil {
			t.Errorf("%s was written", path)
		}
	}
	if entries, _ := os.ReadDir(outside); len(entries) != 2 {
		t.Errorf("outside the checkout: %v", entries)
	}
	if head, _, _ := Ends(precious); head != "kept" {
		t.Errorf("the file outside holds %q", head)
	}
	if err := WriteAtomic(checkout+"/inner/report", write); err != nil {
		t.Errorf("a link within the checkout: %v", err)
	}
}
