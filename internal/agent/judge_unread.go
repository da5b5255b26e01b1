// Files that the agent is told to read or run, and that were not read as text.

package agent

import (
	"path"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// noteUnread makes a gap of a file that is not UTF-8 text, if it is there to be read or run. Any other is only data,
// unless some text of the item turns out to name it so.
func (r *itemReader) noteUnread(name string, isForReading bool) {
	if r.judging.unread = append(r.judging.unread, name); isForReading {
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
	for _, name := range r.judging.unread {
		if r.isOrdered(name, ordersRead) || r.isOrdered(name, ordersRun) || r.isOpenedByCommand(path.Base(name), func(string) bool { return true }) {
			r.addUnreadGap(name)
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
