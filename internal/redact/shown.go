package redact

import (
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/text"
)

// Shown masks what a server published, for text that comes from a snapshot and not from a finding.
// Shown masks the credentials in a text, and cuts it to a length in characters.
func Shown(content string, length int) string {
	return text.Clip(new(Redactor).HideAll(content), length)
}

// Excerpt returns the start of something that a server said, masked and on one line, to quote in a message.
func (r *Redactor) Excerpt(content string) string {
	const shown = 300
	content = content[:min(len(content), limits.ErrorBytes)]
	end := text.SkipRunes(content, 0, shown)
	words := strings.Join(strings.Fields(r.Masked(content).Slice(0, end)), " ")
	if end < len(content) {
		words += "…"
	}
	return words
}
