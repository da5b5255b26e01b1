package policy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/text"
)

// An Entry accepts one finding. Expires is its last day, or empty if it has none.
type Entry struct{ Fingerprint, Reason, Expires string }

// Validate refuses an entry that could accept nothing.
func (e Entry) Validate(now time.Time) error {
	if !fingerprintShape().MatchString(e.Fingerprint) {
		return errors.New(notAFingerprint)
	}
	if end, err := endOfValidity(e.Expires); e.Expires != "" && (err != nil || end.Before(now)) {
		return errors.New("-expires needs a day that has not passed, written as year-month-day")
	}
	return nil
}

// Add puts an entry into a policy's file, which it creates if need be.
// It edits only a valid policy, and keeps its comments, byte order mark and permissions.
func Add(ctx context.Context, path string, a Entry, findRule RuleFinder) error {
	unlock, err := files.Lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	before, mode := []byte("{}\n"), fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		known, err := ReadFile(path, findRule)
		if err != nil {
			return err
		}
		for _, old := range known.accept {
			if old.fingerprint == a.Fingerprint && !old.hasExpired(time.Now()) {
				return fmt.Errorf("%s: this finding is accepted already; to change the reason or the date, edit that entry", old.at)
			}
		}
		if before, err = os.ReadFile(path); err != nil {
			return files.Error(path, err)
		}
		mode = info.Mode().Perm()
	}
	content := strings.TrimPrefix(string(before), "\ufeff")
	root, err := document.ParseJSONFile(&text.File{Name: path, Text: content}, document.ParseJSON)
	if err != nil {
		return err
	}
	entry := fmt.Sprintf(`{"fingerprint": "%s", "reason": %s`, a.Fingerprint, document.AppendQuoted(nil, a.Reason))
	if a.Expires != "" {
		entry += fmt.Sprintf(`, "expires": %s`, document.AppendQuoted(nil, a.Expires))
	}
	after := root.Prepend("\"accept\": [\n  " + entry + "}\n]")
	if list := root.Get("accept"); list.Present() {
		after = list.Prepend(entry + "}")
	}
	if _, err := Read(&text.File{Name: path, Text: after}, findRule); err != nil {
		return fmt.Errorf("the policy is left as it was, since the entry would break it: %w", err)
	}
	err = files.WriteAtomic(path, func(w io.Writer) error {
		_, err := io.WriteString(w, strings.TrimSuffix(string(before), content)+after)
		return err
	})
	if err != nil {
		return err
	}
	return os.Chmod(path, mode)
}
