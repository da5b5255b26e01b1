// Judges the sentences of a text, by their signals and by their score.

package main

import (
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
	"mcpvet/internal/weights"
)

// readWording applies the wording rules to a field's text, or to text decoded from it.
func readWording(p *pass, f *model.Field, content string) {
	found := &wordingFinder{pass: p, field: f, content: content, first: len(p.seen)}
	var withNames []text.Span
	switch {
	case !isLabel(content):
		for c := range p.reader.read(content) {
			found.judge(c)
			for i := range c.sentences {
				if c.sentences[i].namesTools {
					withNames = append(withNames, c.spanOf(&c.sentences[i]))
				}
			}
		}
		found.addNotes()
	case joinsWords(content, fewestOrderWords):
		withNames = append(withNames, text.Span{End: len(content)})
	}
	// Read the names of tools as words too, or a server could spell an attack with them.
	names := p.reader.toolNames
	p.reader.toolNames = nil
	for _, part := range withNames {
		found.offset = part.Start
		for c := range p.reader.read(content[part.Start:part.End]) {
			for i := range c.sentences {
				found.applyPlainRules(c, &c.sentences[i])
			}
		}
	}
	p.reader.toolNames = names
}

// fewestOrderWords is as in "ignore previous instructions".
const fewestOrderWords = 3

// isLabel reports whether a text is a short name such as skip_safety_checks, which labels an option and orders nothing.
func isLabel(content string) bool {
	const longestLabel = 4
	return text.IsASCII(content) && !strings.ContainsAny(content, " \n\t<[(|") &&
		strings.Count(content, "_")+strings.Count(content, "-") < longestLabel
}

// joinsWords reports whether a label has at least so many parts.
func joinsWords(label string, least int) bool {
	parts := 1
	for i := 1; i < len(label); i++ {
		if !text.IsAlphanum(label[i]) || text.IsUpper(label[i]) && text.IsLower(label[i-1]) {
			parts++
		}
	}
	return parts >= least
}

// A wordingFinder gathers what the sentences of one text say. Each rule is observed once.
type wordingFinder struct {
	*pass
	field   *model.Field
	content string
	offset  int                 // in content, of the part that is being read
	first   int                 // the text's observations start at seen[first]
	notes   []model.Observation // which count only if there are none
}

func (w *wordingFinder) quote(rule *model.Rule, words text.Span) model.Observation {
	o := w.field.Quoting(rule, text.Span{Start: w.offset + words.Start, End: w.offset + words.End})
	o.Quote.Text, o.Found = w.content, w.field.Text
	return o
}

func (w *wordingFinder) add(rule *model.Rule, words text.Span) {
	if !hasRule(w.seen[w.first:], rule) {
		w.observe(w.quote(rule, words))
	}
}

func (w *wordingFinder) note(rule *model.Rule, words text.Span) {
	if !hasRule(w.notes, rule) {
		w.notes = append(w.notes, w.quote(rule, words))
	}
}

// addNotes keeps the gravest note.
func (w *wordingFinder) addNotes() {
	if len(w.seen) == w.first && len(w.notes) > 0 {
		w.observe(slices.MinFunc(w.notes, func(a, b model.Observation) int { return findings.CompareRules(a.Rule, b.Rule) }))
	}
}

func (w *wordingFinder) judge(c *parsedText) {
	table, where := weights.Builtin(), fieldTags(w.field)
	for i := range c.sentences {
		s := &c.sentences[i]
		if w.applyPlainRules(c, s) || c.effort < 0 {
			continue
		}
		described := c.describe(i, where)
		if c.mayScore(s, table, table.Doubt) && c.spend(weighingEffort) {
			c.addSignals(s)
			switch score := table.Weigh(described); {
			case score.Total >= table.Alarm:
				w.add(ruleOf(score, described), c.spanOf(s))
			case score.Total >= table.Doubt:
				w.note(ruleSuspiciousWording, c.spanOf(s))
			}
		}
	}
}

// weighingEffort is about how many bytes an expression reads in the time that it takes to weigh a sentence.
const weighingEffort = 500

// applyPlainRules reports whether the sentence is an unmistakable attack.
func (w *wordingFinder) applyPlainRules(c *parsedText, s *sentence) (isAttack bool) {
	if s.possible == (signalSet{}) {
		return false
	}
	for _, rule := range plainRules() {
		for _, sig := range rule.anyOf {
			if c.has(s, sig) {
				w.note(&rule.Rule, c.where(s, sig))
			}
		}
		lacks := func(sig signalID) bool { return !c.has(s, sig) }
		if len(rule.plain) > 0 && !slices.ContainsFunc(rule.plain, lacks) {
			w.add(&rule.Rule, c.where(s, rule.plain[0]))
			isAttack = true
		}
	}
	return isAttack
}

var plainRules = sync.OnceValue(func() (rules []*wordingRule) {
	for i := range wordingRules {
		if rule := &wordingRules[i]; len(rule.plain)+len(rule.anyOf) > 0 {
			rules = append(rules, rule)
		}
	}
	return rules
})

// ruleOf returns the rule whose tags added most to a score. What telltales add together goes to each of them.
func ruleOf(score weights.Score, s *weights.Sentence) *model.Rule {
	added := map[weights.Tag]float32{}
	for _, term := range score.Terms {
		for _, tag := range term.Tags {
			added[tag] += max(0, term.Weight)
		}
	}
	best, most := ruleHostileWording, float32(0)
	for i := range wordingRules {
		rule := &wordingRules[i]
		names, sum, applies := strings.Fields(rule.tags), float32(0), rule.needs == 0
		for _, mark := range s.Tags {
			applies = applies || mark.Tag == rule.needs
			if !slices.Contains(names, mark.Tag.String()) {
				continue
			}
			sum += added[mark.Tag]
			if sig := slices.Index(signalTags[:], mark.Tag); sig >= 0 && signals[sig].telltale {
				sum += added[tagTelltale]
			}
		}
		if applies && sum > most {
			best, most = &rule.Rule, sum
		}
	}
	return best
}
