// Files that the agent is told to read or run, and that were not read as text.

package agent

import (
	"archive/zip"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// An unreadFile is a file of an item that is not text.
type unreadFile struct {
	name    string
	members []string // the last names of what it holds, if it is a zip file, as Office documents are
}

func zipMembers(content string) (names []string) {
	if archive, err := zip.NewReader(strings.NewReader(content), int64(len(content))); err == nil {
		for _, member := range archive.File {
			names = append(names, path.Base(member.Name))
		}
	}
	return names
}

// noteUnread makes a gap of a file that is not UTF-8 text, if it is there to be read or run. Any other is only data,
// unless some text of the item turns out to name it so.
func (r *itemReader) noteUnread(name, content string, isForReading bool) {
	if r.judging.unread = append(r.judging.unread, unreadFile{name, zipMembers(content)}); isForReading {
		r.addUnreadGap(name)
	}
}

func (r *itemReader) addUnreadGap(name string) {
	gap := model.Gap{Reason: model.GapUnreadable, Location: name, Detail: name + ": the agent is to read or run it, but it is not " +
		"UTF-8 text, so it was not checked in full; save it as UTF-8, or unpack it and scan what it holds"}
	if !slices.Contains(r.result.Gaps, gap) {
		r.result.AddGaps([]model.Gap{gap})
	}
}

// judgeUnread runs once all the text of the item is known.
func (r *itemReader) judgeUnread() {
	isOpened := func(base string) bool { return r.isOpenedByCommand(base, func(string) bool { return true }) }
	for _, f := range r.judging.unread {
		if r.isOrdered(f.name, ordersRead) || r.isOrdered(f.name, ordersRun) || isOpened(path.Base(f.name)) ||
			slices.ContainsFunc(f.members, isOpened) {
			r.addUnreadGap(f.name)
		}
	}
}

// isOpenedByCommand reports whether a command in the item runs a file, or prints or unpacks what it holds.
// counts says which of the paths that end in base are that file.
func (r *itemReader) isOpenedByCommand(base string, counts func(path string) bool) bool {
	const openers = "cat zcat gzcat bzcat xzcat gunzip gzip bunzip xz zstd unzip iconv strings pdftotext base64 dd tail head"
	for script, s := range r.judging.snippets {
		if script.Language != command.Shell || s.passage.isDockerfile || !r.spend(len(script.File.Text)/16) || !strings.Contains(script.File.Text, base) ||
			!r.spend(s.End-s.Start) {
			continue
		}
		for _, f := range command.Parse(script.File.Text, command.Manual).Files() {
			if path.Base(f.Path) == base && counts(f.Path) && (f.Run || text.WordList(openers).Has(f.Call.Program)) {
				return true
			}
		}
	}
	return false
}
