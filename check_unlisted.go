// Weighs down what is found in definitions that a server's code holds and its listing does not.

package main

import (
	"math"
	"slices"

	"mcpvet/internal/model"
)

// demoteUnlisted lowers what the checks saw in such a definition by one level, and gives it the definition's place in
// the code. A harm becomes suspect, what is suspect becomes worth reading, and the rest is dropped.
// Its observations start at p.seen[seen] and p.scored[scored].
func (p *pass) demoteUnlisted(s *model.Subject, seen, scored int) {
	observed := slices.Clone(p.seen[seen:])
	p.seen = p.seen[:seen]
	for _, o := range observed {
		switch {
		case o.Rule.Check != injectionCheck.Name || o.Rule.Severity < model.SeverityHigh:
		case o.Rule.Concern == model.ConcernSuspicion:
			p.scored = append(p.scored, scoredSentence{o, ruleSuspiciousWording, math.MaxInt32})
		default:
			o.Rule, o.Detail, o.Position = ruleUnlistedWording, "It "+o.Rule.Title+".", s.Position
			p.observe(o)
		}
	}
	for i := scored; i < len(p.scored); i++ {
		p.scored[i].Position = s.Position
		p.scored[i].Detail += " The server did not list this text."
	}
}
