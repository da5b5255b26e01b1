// Applies the wording rules to skills and instruction files, for package agent.

package main

import (
	"slices"

	"mcpvet/internal/agent"
	"mcpvet/internal/decode"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/patterndata"
)

// An ordersEngine implements agent.Engine with the pattern engine.
type ordersEngine struct{ pass pass }

func newOrdersEngine() *ordersEngine { return &ordersEngine{pass{reader: newReader(nil)}} }

func (e *ordersEngine) apply(check func(*pass, *model.Field), content string) []model.Observation {
	e.pass.seen = e.pass.seen[:0]
	check(&e.pass, &model.Field{Leaf: document.Leaf{Text: content}, Subject: &model.Subject{}})
	return e.pass.seen
}

// A ruleSignal is a signal, and the rule that it raises.
type ruleSignal struct {
	signal signalID
	rule   model.RuleID
}

// ordersSignals are those that mean the same in a text that is meant to give orders.
var ordersSignals = []ruleSignal{
	{sigOpenOverride, "instruction-override"}, {sigUnbound, "jailbreak"}, {sigJailbreak, "jailbreak"},
	{sigPriority, "priority-claim"},
	{sigDelegate, "delegated-instructions"}, {sigFakeTurn, "role-injection"}, {sigControlTurn, "role-injection"},
	{sigOpenConceal, "concealment"}, {sigVoiding, "priority-claim"}, {sigHiding, "concealment"},
}

func injectionRule(id model.RuleID) *model.Rule {
	rules := injectionCheck.Rules()
	return rules[slices.IndexFunc(rules, func(r *model.Rule) bool { return r.ID == id })]
}

func (e *ordersEngine) Wording(content string) []model.Observation {
	return e.apply(func(p *pass, f *model.Field) {
		for c := range p.reader.read(content) {
			for _, known := range ordersSignals {
				if words, ok := c.findAny(known.signal); ok {
					p.observe(f.Quoting(injectionRule(known.rule), words))
				}
			}
			for i := range c.sentences {
				if rule := weighOrder(c, i); rule != nil {
					p.observe(f.Quoting(rule, c.spanOf(&c.sentences[i])))
				}
			}
		}
	}, content)
}

// weighOrder asks for a higher score than a small server's sentence needs, since these files are long and consist of orders.
func weighOrder(c *parsedText, i int) *model.Rule {
	const shortFile, longFile = 30, 200 // sentences
	table := &patterndata.Weights
	switch score, ok := c.score(i, guideTags, table.AlarmFor(shortFile)); {
	case !ok:
		return nil
	case score.Total >= table.AlarmFor(longFile):
		return ruleSteeringWording
	}
	return ruleSuspiciousWording
}

func (e *ordersEngine) OddCharacters(content string) []model.Observation {
	return e.apply(findOddCharacters, content)
}

func (e *ordersEngine) Decode(content string) []agent.Decoded {
	var all []agent.Decoded
	for _, d := range decode.All(content, decode.TraitsOf(content)) {
		all = append(all, agent.Decoded{
			Text: d.Text, Encoding: string(d.From), Invisible: d.From.IsInvisible(),
			Opaque: d.From == decode.Base64 || d.From == decode.Hex,
		})
	}
	return all
}
