// What is needed to compare with a baseline of version 2, which recorded less.

package agent

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"

	"mcpvet/internal/text"
)

// wasSkippedByVersion2 reports whether a relative path leads through a name that version 2 passed over.
func wasSkippedByVersion2(name string) bool {
	const skipped text.WordList = ".git .hg .svn node_modules .venv venv site-packages __pycache__ .tox .cache .DS_Store Thumbs.db __MACOSX"
	return slices.ContainsFunc(strings.Split(name, "/"), skipped.Has)
}

// version2Digest is the digest of a file that is not UTF-8. Version 2 hashed the text that it decoded from one.
func version2Digest(content string) string {
	if rest, ok := strings.CutPrefix(content, "\xff\xfe"); ok {
		units := make([]uint16, len(rest)/2)
		binary.Decode([]byte(rest), binary.LittleEndian, units)
		return digestOf(strings.ReplaceAll(string(utf16.Decode(units)), "\r\n", "\n"))
	} else if !isPlain(content) {
		return ""
	}
	return fileDigest(strings.ToValidUTF8(content, "\ufffd"))
}
