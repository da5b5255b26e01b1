package redact

import (
	"mcpvet/internal/text"
)

// Shown masks what a server published, for text that comes from a snapshot and not from a finding.
// Shown masks the credentials in a text, and cuts it to a length in characters.
func Shown(content string, length int) string {
	return text.Clip(new(Redactor).HideAll(content), length)
}
