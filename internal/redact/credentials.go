package redact

import (
	"strings"

	"mcpvet/internal/text"
)

// MarkScript marks a text in any language by its words, quotes and keys alone.
func MarkScript(script string) *PrivateText {
	m := newMarker(script)
	m.script(text.Span{End: len(script)})
	return m.finish()
}

// Credentials returns the parts of the text that are credentials, or that are private and look random.
// Unlike [PrivateText.Shown] it leaves out ordinary settings, so it suits a script that a reader has to follow.
func (p *PrivateText) Credentials() (values []string) {
	for _, s := range p.credentials {
		values = append(values, p.Text[s.Start:s.End])
	}
	for _, s := range p.inner {
		for _, literal := range p.literals(s) {
			if value := p.Text[literal.Start:literal.End]; LooksSecret(value) && !namesCode(value) && !strings.Contains(value, "://") &&
				!strings.ContainsAny(value, "(`") {
				values = append(values, value)
			}
		}
	}
	return values
}
