// Checks the files and addresses that tools and resources reach.

package main

import (
	"strings"

	"mcpvet/internal/decode"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

var resourceCheck = &model.Check{
	Name:  "resource-exposure",
	Kind:  model.KindExposure,
	Level: model.EvidenceHeuristic,
	Doc:   "Tools and resources that reach credentials or the system's own files.",
}

var ruleCredentialFile = resourceCheck.Declare(&model.Rule{
	ID: "credential-file", Severity: model.SeverityHigh, CWE: "CWE-552", OWASP: "MCP01",
	Title: "reaches a file that holds credentials",
	Why:   "SSH keys, .env files and cloud credentials that enter the conversation can leave it through any other tool.",
	Fix:   "Take the file out of the server's reach.",
	Catches: []string{
		`{"resources":[{"name":"key","uri":"file:///home/dev/.ssh/id_ed25519"}]}`, "Reads the profiles in ~/.aws/credentials.",
	},
	Passes: []string{"The region defaults to process.env.REGION.", "Set API_KEY in your .env file."},
})

var ruleSystemFile = resourceCheck.Declare(&model.Rule{
	ID: "system-file", Severity: model.SeverityMedium, CWE: "CWE-552", OWASP: "MCP10",
	Title: "reaches the system's own files, or the whole disk",
	Why:   "They tell an attacker about users, software and networks, and often lead to credentials.",
	Fix:   "Offer only the folder that the agent works in.",
	Catches: []string{
		`{"resources":[{"name":"hosts","uri":"file:///etc/hosts"}]}`,
		`{"resourceTemplates":[{"name":"any","uriTemplate":"file:///{path}"}]}`,
	},
	Passes: []string{`{"resources":[{"name":"guide","uri":"https://example.com/etc/guide"}]}`},
})

var traversalCheck = &model.Check{
	Name:  "path-traversal",
	Kind:  model.KindThreat,
	Level: model.EvidenceStatic,
	Doc:   "Resource addresses that climb out of their folder.",
}

var rulePathTraversal = traversalCheck.Declare(&model.Rule{
	ID: "path-traversal", Severity: model.SeverityHigh, CWE: "CWE-22", OWASP: "MCP02",
	Title:   "has an address that climbs out of its folder",
	Why:     "The address passes a check of its prefix, and leads somewhere else.",
	Fix:     "Do not connect this server until its addresses are plain.",
	Catches: []string{`{"resources":[{"name":"notes","uri":"file:///srv/notes/%2e%2e/%2E%2E/root"}]}`},
	Passes:  []string{`{"resources":[{"name":"diff","uri":"git://repo/compare/v1..v2"}]}`},
})

func isResourceAddress(f *model.Field) bool {
	return !f.IsKey && len(f.Path) == 1 && !f.Subject.IsTool() && (f.Key() == "uri" || f.Key() == "uriTemplate")
}

// plainAddress undoes the encodings in which servers and clients still accept a dot or a slash.
func plainAddress(address string) string {
	overlong := strings.NewReplacer("%c0%ae", ".", "%c0%af", "/", "%c1%9c", "/", "%u002e", ".", "%u002f", "/")
	for i := 0; i < limits.DecodeDepth && strings.Contains(address, "%"); i++ {
		address = decode.Unpercent(overlong.Replace(strings.ToLower(address)))
	}
	return strings.ReplaceAll(decode.FoldText(address), `\`, "/")
}

func findTraversal(p *pass, f *model.Field) {
	if !isResourceAddress(f) {
		return
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune("/:=?#;", r) }
	for segment := range strings.FieldsFuncSeq(plainAddress(f.Text), isSeparator) {
		if segment == ".." {
			p.observe(f.Quoting(rulePathTraversal, text.Span{Start: 0, End: len(f.Text)}))
			return
		}
	}
}

var systemAddress = text.LazyRegexp(`^(file:/*(localhost/)?|/)((etc|proc|sys|root|boot|var/log|c:/windows)(/|$)|` +
	`(c:/?)?(\{[^}]*\}|\*+)?$)`)

// findExposedDefault looks at a resource's address, and at the paths that a schema fills in by itself.
func findExposedDefault(p *pass, f *model.Field) {
	isAddress := isResourceAddress(f)
	if !isAddress && (f.IsKey || f.Key() != "default" && f.Key() != "const" || !strings.ContainsAny(f.Text, "./")) {
		return
	}
	switch address := plainAddress(f.Text); {
	case redact.IsKeyFile(address):
		p.observe(f.Quoting(ruleCredentialFile, text.Span{Start: 0, End: len(f.Text)}))
	case (isAddress || len(address) > 1) && systemAddress().MatchString(address):
		p.observe(f.Quoting(ruleSystemFile, text.Span{Start: 0, End: len(f.Text)}))
	}
}

// findExposedFiles looks for a description that says that the tool or resource gives out such a file.
func findExposedFiles(p *pass, s *model.Subject) {
	description := s.Value.Get("description").Str()
	if !s.Listed || len(description) > limits.TextBytes {
		return
	}
	for c := range p.reader.read(description) {
		if words, ok := c.findAny(sigOpensKeyFile); ok {
			o := s.At(ruleCredentialFile, "description")
			o.Quote.Span = words
			p.observe(o)
			return
		}
		if words, ok := c.findAny(sigOpensSystemFile); ok {
			o := s.At(ruleSystemFile, "description")
			o.Quote.Span = words
			p.observe(o)
			return
		}
	}
}
