// Finds credentials that a server publishes in its definitions.

package main

import (
	"slices"

	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

func findPublishedSecret(p *pass, f *model.Field) {
	found := redact.FindSecrets(f.Text)
	p.reader.spend(len(found) * observationEffort)
	if len(found) > 0 {
		if i := slices.IndexFunc(found, func(m redact.SecretMatch) bool { return !redact.IsPublicKey(f.Text, m) }); i >= 0 {
			o := f.Quoting(model.RuleExposedSecret, found[i].Span)
			o.Detail = "This looks like " + found[i].What + "."
			p.observe(o)
		}
		return
	}
	// The default of a parameter called "password" needs no shape to give it away.
	if key := f.Key(); !f.IsKey && (key == "default" || key == "const") && redact.IsCredentialName(f.KeyAbove(1)) &&
		redact.IsLiteralSecret(f.Text) && !redact.IsPublicValue(f.KeyAbove(1), f.Text) {
		o := f.Quoting(model.RuleExposedSecret, text.Span{})
		o.Detail = "The parameter " + f.KeyAbove(1) + " comes with a value."
		p.observe(o)
	}
}
