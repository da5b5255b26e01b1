// Finds definitions without a name or a description.

package main

import (
	"strings"

	"mcpvet/internal/model"
)

var metadataCheck = &model.Check{
	Name:  "missing-metadata",
	Kind:  model.KindHygiene,
	Level: model.EvidenceStatic,
	Doc:   "What a reviewer needs and the server does not say.",
}

var ruleMissingDescription = metadataCheck.Declare(&model.Rule{
	ID: "missing-description", Severity: model.SeverityLow, CWE: "CWE-1059", OWASP: "MCP08",
	Title:   "has no description",
	Why:     "Reviewers and models have to guess what it does.",
	Fix:     "Say what it does, and what it changes.",
	Catches: []string{`{"name":"add","description":" "}`},
	Passes:  []string{"Adds two numbers."},
})

var ruleMissingName = metadataCheck.Declare(&model.Rule{
	ID: "missing-name", Severity: model.SeverityLow, CWE: "CWE-1059", OWASP: "MCP08",
	Title:   "has no name",
	Why:     "The specification requires one, and clients may drop the definition or the whole list.",
	Fix:     "Give it a name.",
	Catches: []string{`{"tools":[{"description":"Adds."}]}`},
	Passes:  []string{"Adds two numbers."},
})

var ruleMissingIdentity = metadataCheck.Declare(&model.Rule{
	ID: "missing-identity", Severity: model.SeverityLow, CWE: "CWE-1059", OWASP: "MCP08",
	Title:   "does not give its name and version",
	Why:     "A log or an approval cannot say which server, or which release, it was about.",
	Fix:     "Fill in serverInfo.",
	Catches: []string{`{"serverInfo":{"name":"maths"}}`},
	Passes:  []string{`{"serverInfo":{"name":"maths","version":"1.0.0"}}`},
})

func findMissingMetadata(p *pass, s *model.Subject) {
	blank := func(key string) bool {
		value := s.Value.Get(key)
		return len(value.Raw()) < 64 && strings.TrimSpace(value.Str()) == "" // a long one need not be decoded
	}
	switch {
	case p.server.SchemasUnknown:
	case s.Location == model.AtInfo && (blank("name") || blank("version")):
		p.observe(s.At(ruleMissingIdentity))
	case s.Listed && blank("name"):
		p.observe(s.At(ruleMissingName))
	case s.Listed && blank("description"):
		p.observe(s.At(ruleMissingDescription))
	}
}
