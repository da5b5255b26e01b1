// Finds credentials that a server publishes in its definitions.

package main

import (
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

func findPublishedSecret(p *pass, f *model.Field) {
	if found := redact.FindSecrets(f.Text); len(found) > 0 {
		p.reader.spend(len(found) * observationEffort)
		o := f.Quoting(model.RuleExposedSecret, found[0].Span)
		o.Detail = "This looks like " + found[0].What + "."
		p.observe(o)
		return
	}
	// The default of a parameter called "password" needs no shape to give it away.
	if key := f.Key(); !f.IsKey && (key == "default" || key == "const") && redact.IsCredentialName(f.KeyAbove(1)) &&
		redact.IsLiteralSecret(f.Text) {
		o := f.Quoting(model.RuleExposedSecret, text.Span{})
		o.Detail = "The parameter " + f.KeyAbove(1) + " comes with a value."
		p.observe(o)
	}
}
