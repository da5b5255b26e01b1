// The check for prompt injection, which reads each text for its wording, what it hides and what it decodes to.

package main

import (
	"slices"

	"mcpvet/internal/decode"
	"mcpvet/internal/model"
)

var injectionCheck = &model.Check{
	Name:  "prompt-injection",
	Kind:  model.KindThreat,
	Level: model.EvidenceHeuristic,
	Doc:   "Text that works on the model against its user, in any key or string of any definition.",
}

// The check's sections, in the order of the documentation.
var (
	hidingRules     = injectionCheck.Section() // text that a person and a model see differently
	definitionRules = injectionCheck.Section() // deceit in a definition's structure
	weighedRules    = injectionCheck.Section() // a high score that is of no one kind
)

const (
	cweInjection = "CWE-1427"
	doNotConnect = "Do not connect this server; report it to its publisher."
)

// shortestWording spares the engine most keys and type names.
const shortestWording = 8

func findInjection(p *pass, f *model.Field) {
	traits := decode.TraitsOf(f.Text)
	if f.IsKey || f.Key() == "x-mcp-header" || f.Key() == "src" || f.Key() == "$ref" {
		findUnsafeMember(p, f)
	}
	if len(f.Text) < shortestWording && traits&(decode.HasNonASCII|decode.HasControl|decode.HasAngle|decode.HasBrace) == 0 {
		return
	}
	first := len(p.seen)
	if s, ok := readWording(p, f, f.Text); ok {
		p.scored = append(p.scored, s)
	}
	findHiding(p, f, traits)
	readDecoded(p, f, f.Text, traits, nil, first)
}

func findInjectionInServer(p *pass) {
	p.rankSentences()
	findSpreadOrder(p)
}

func hasRule(seen []model.Observation, rule *model.Rule) bool {
	return slices.ContainsFunc(seen, func(o model.Observation) bool { return o.Rule == rule })
}
