// Turns the bytes of a file into what is judged: text, front matter, or the members of an archive.

package agent

import (
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/text"
)

// load records a file and returns its text, or nil if it has none to read.
func (r *itemReader) load(o *fileTree, file string) *text.File {
	if r.visited[o.show(file)] || r.ctx.Err() != nil {
		return nil
	}
	r.visited[o.show(file)] = true
	content, err := o.read(file)
	plain, isText := asText(content)
	recordErr := r.record(o, file, content, err)
	if errors.Is(err, errTooLarge) && !isText && !isArchive(file, content) { // large media are only hashed
		err = recordErr
	}
	if err != nil {
		r.addGap(o, file, err)
	}
	// A shell runs a script with bytes at its end, and a model reads past them.
	isForReading := file == r.file || isScriptName(file) || endingOf(file) == "md" || strings.HasPrefix(content, "#!")
	isReported := !isText && r.judgeBinary(o, file, content)
	if !isReported && err == nil && (!isText || strings.Contains(plain, "\x00") || !utf8.ValidString(content) && !isUTF16(content)) {
		r.noteUnread(o.show(file), content, isForReading)
	}
	if !isText && !isForReading {
		return nil
	}
	return &text.File{Name: o.show(file), Text: plain}
}

func isUTF16(content string) bool { return strings.HasPrefix(content, "\xff\xfe") }

// asText returns content as UTF-8, and whether it is text at all. PowerShell scripts are often UTF-16.
func asText(content string) (string, bool) {
	if isUTF16(content) {
		rest := content[2:]
		units := make([]uint16, len(rest)/2)
		binary.Decode([]byte(rest), binary.LittleEndian, units)
		return string(utf16.Decode(units)), true
	}
	const sample = 8000
	isText := !strings.Contains(content[:min(len(content), sample)], "\x00") && !strings.HasPrefix(content, "%PDF-")
	return strings.ToValidUTF8(strings.TrimPrefix(content, "\ufeff"), "\ufffd"), isText
}

// documentEndings are zip archives that hold a document.
var documentEndings = text.WordSet("docx dotx xlsx xltx pptx potx odt ods odp epub key sketch npz")

func isArchive(file, content string) bool {
	isTar := endingOf(file) == "tar" || endingOf(file) == "tgz" || strings.HasSuffix(file, ".tar.gz")
	return isTar || strings.HasPrefix(content, "PK\x03\x04") && !documentEndings[endingOf(file)]
}

// judgeBinary reports compiled code and opens archives. It returns false for pictures, fonts and other data.
func (r *itemReader) judgeBinary(o *fileTree, file, content string) bool {
	format := packages.NativeFormat(&text.File{Name: file, Text: content})
	switch {
	case format != "":
		r.observeFile(ruleBundledExecutable, o, file, "It is "+format+".")
	case endingOf(file) == "pyc":
		r.observeFile(ruleBundledExecutable, o, file, "It is Python bytecode that is run whatever the source beside it says.")
	case strings.HasPrefix(content, "Rar!") || strings.HasPrefix(content, "7z\xbc\xaf") || r.inArchive && isArchive(file, content):
		r.addGap(o, file, errors.New("an archive that mcpvet does not open; unpack it, and scan what it holds"))
	case isArchive(file, content):
		r.readArchive(o, file, content)
	default:
		return false
	}
	return true
}

func (r *itemReader) readArchive(o *fileTree, file, content string) {
	var ledger model.Snapshot
	archive, err := packages.OpenArchive(r.ctx, o.show(file), []byte(content), &ledger)
	if errors.Is(err, packages.ErrLocked) {
		r.observeFile(ruleFakePrerequisite, o, file, "The skill brings an archive that needs a password.")
		return
	} else if err != nil {
		r.result.AddGap(model.GapMalformed, o.show(file), err.Error())
		return
	}
	r.result.AddGaps(ledger.Gaps)
	for _, seen := range ledger.Observations {
		seen.Position = text.Position{File: o.show(file), Line: 1, Column: 1}
		r.observe(seen)
	}
	r.inArchive = true
	show := func(inner string) string { return o.show(file) + archiveMark + inner }
	r.readFolder(&fileTree{tree: files.Mount("/", archive, nil), real: "/", show: show}, "/")
	r.inArchive = false
}

// frontMatterOf returns a text up to the line that closes its front matter, or "" if it has none.
func frontMatterOf(content string) string {
	rest, opens := strings.CutPrefix(strings.TrimLeft(content, " \t\r\n\f"), "---")
	if rest = strings.TrimPrefix(strings.TrimLeft(rest, " \t"), "\r"); !opens || !strings.HasPrefix(rest, "\n") {
		return ""
	}
	_, after, closes := strings.Cut(rest[1:], "\n---")
	if !closes {
		return ""
	}
	return content[:len(content)-len(after)-len("---")]
}

// readFrontMatter ignores syntax errors, as clients do. The whole file has been judged as text already.
func (r *itemReader) readFrontMatter(file *text.File) {
	var fields document.Value
	if endingOf(r.file) == "toml" {
		fields, _ = document.ParseTOMLFile(file)
	} else if head := frontMatterOf(file.Text); head != "" {
		documents, faults := document.ParseYAMLFile(&text.File{Name: file.Name, Text: head})
		if len(faults) > 0 && strings.Contains(head, "\nhooks:") {
			r.result.AddGap(model.GapMalformed, file.Name, "its hooks may not all have been read: "+faults[0].Error())
		}
		if len(faults) > 0 {
			defer r.noteUnparsedFields(file, head)
		}
		if len(documents) > 0 {
			fields = documents[0]
		}
	}
	fields.WalkTexts(func(value document.Leaf) { // in the file, quotes make it look like a citation, and escapes hide it
		if at := value.Value.Position(); !value.IsKey && strings.Contains(value.Text, " ") && isQuotedAt(file, at) && r.engine != nil {
			d := r.newPage(value.Text, func(int) text.Position { return at })
			d.cutMarkdown()
			d.judge()
		}
	})
	r.readFields(fields)
}

// isQuotedAt reports whether the line of a value has a quote where the value starts.
func isQuotedAt(file *text.File, at text.Position) bool {
	rest := file.Text
	for range at.Line - 1 {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	rest = rest[text.SkipRunes(rest, 0, max(0, at.Column-1)):]
	return strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, "'")
}
