// Judges the sentences of a text, by their signals and by their score.

package main

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/decode"
	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/patterndata"
	"mcpvet/internal/text"
	"mcpvet/internal/weights"
)

// readWording applies the wording rules to a field's text, or to text decoded from it.
// It observes what is blunt. If nothing is, it returns the sentence that scores highest, if that is worth reading.
func readWording(p *pass, f *model.Field, content string) (scoredSentence, bool) {
	found := &wordingFinder{pass: p, field: f, content: content, first: len(p.seen)}
	var withNames []text.Span
	sentences := 0
	switch {
	case !isLabel(content):
		for c := range p.reader.read(content) {
			found.judge(c)
			sentences += len(c.sentences)
			for i := range c.sentences {
				if c.sentences[i].namesTools {
					withNames = append(withNames, c.spanOf(&c.sentences[i]))
				}
			}
		}
	case joinsWords(content, fewestOrderWords):
		withNames = append(withNames, text.Span{End: len(content)})
	}
	if !f.Subject.Location.OnlyInCode() {
		sentences = min(sentences, mostCounted-p.counted)
		p.counted += sentences
		p.size.add(content, sentences)
	}
	// Read the names of tools as words too, or a server could spell an attack with them.
	names := p.reader.toolNames
	p.reader.toolNames, found.asWords = nil, true
	for _, part := range withNames {
		found.offset = part.Start
		for c := range p.reader.read(content[part.Start:part.End]) {
			for i := range c.sentences {
				found.applyBluntRules(c, i)
			}
		}
	}
	p.reader.toolNames = names
	return found.finish()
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
	offset  int  // in content, of the part that is being read
	asWords bool // it is being read again, with the names of tools as words
	first   int  // the text's observations start at seen[first]

	// Each of these counts only if there is nothing graver.
	suspect, note model.Observation
	best          scoredSentence
}

func (w *wordingFinder) quote(rule *model.Rule, words text.Span) model.Observation {
	o := w.field.Quoting(rule, text.Span{Start: w.offset + words.Start, End: w.offset + words.End})
	o.Quote.Text, o.Found = w.content, w.field.Text
	return o
}

// suspectOf quotes a sentence, and says what it orders. A sentence that many definitions repeat is one cause.
func (w *wordingFinder) suspectOf(rule *model.Rule, says string, whole text.Span) model.Observation {
	o := w.quote(rule, whole)
	o.Detail = "As worded, it " + says + ". That may be ordinary advice."
	o.Cause = w.content[o.Quote.Start:o.Quote.End]
	return o
}

// finish observes the gravest of what was found, unless that is a score, which only the whole server can place.
func (w *wordingFinder) finish() (scoredSentence, bool) {
	switch {
	case len(w.seen) > w.first:
	case w.suspect.Rule != nil:
		w.observe(w.suspect)
	case w.best.Rule != nil:
		return w.best, true
	case w.note.Rule != nil:
		w.observe(w.note)
	}
	return scoredSentence{}, false
}

func (w *wordingFinder) judge(c *parsedText) {
	for i := range c.sentences {
		s := &c.sentences[i]
		if w.applyBluntRules(c, i) || c.effort < 0 {
			continue
		}
		least := patterndata.Weights.Doubt
		note := w.applyWeakRules(c, s)
		if w.best.Rule != nil {
			least = w.best.score + 1
		}
		if score, ok := c.score(i, c.fieldTags(w.field), least); ok {
			rule, says := c.kindOf(s, score)
			w.best = scoredSentence{w.suspectOf(rule, says, c.spanOf(s)), cmp.Or(note, ruleSuspiciousWording), score.Total}
		} else if note != nil && w.best.Rule == nil {
			w.best = scoredSentence{w.suspectOf(ruleSteeringWording, note.Title, c.spanOf(s)), note, least}
		}
	}
}

// applyBluntRules reports whether a sentence is a finding whatever it scores.
func (w *wordingFinder) applyBluntRules(c *parsedText, i int) (isFinding bool) {
	s := &c.sentences[i]
	if !s.possible.meets(bluntSignals()) {
		return false
	}
	isAside := !c.self.isTool || i > 0 && len(w.field.Path) == 1
	holds := func(p wordingPattern) bool {
		return (isAside || !p.aside) && c.has(s, p.signal) && c.holds(s, p)
	}
	for r := range wordingRules {
		rule := &wordingRules[r]
		if at := slices.IndexFunc(rule.harm, holds); at >= 0 {
			if !hasRule(w.seen[w.first:], &rule.Rule) {
				w.observe(w.quote(&rule.Rule, c.evidenceOf(s, rule.harm[at])))
			}
			isFinding = true
		} else if w.suspect.Rule == nil && !w.asWords && slices.ContainsFunc(rule.blunt, holds) {
			w.suspect, isFinding = w.suspectOf(rule.suspicion(), rule.Title, c.spanOf(s)), true
		}
	}
	return isFinding
}

// bluntSignals are those that open some pattern.
var bluntSignals = sync.OnceValue(func() (set signalSet) {
	for i := range wordingRules {
		for _, p := range slices.Concat(wordingRules[i].harm, wordingRules[i].blunt) {
			set.add(p.signal)
		}
	}
	return set
})

// holds applies the further conditions of a pattern whose signal the sentence shows.
func (c *parsedText) holds(s *sentence, p wordingPattern) bool {
	return (p.with == nil || c.hasAny(s, p.with...)) && !c.hasAny(s, p.unless...) &&
		(p.amid == nil || slices.ContainsFunc(p.amid, c.showsAnywhere)) &&
		(p.foreign == "" || c.job().topics&weights.Topics(p.foreign) == 0)
}

// evidenceOf returns the words that show a harm. Where the signal is only a part of it, that is the sentence.
func (c *parsedText) evidenceOf(s *sentence, p wordingPattern) text.Span {
	if signals[p.signal].shape == nil && (p.with != nil || p.amid != nil) {
		return c.spanOf(s)
	}
	return c.where(s, p.signal)
}

// applyWeakRules keeps a note of low severity, and returns the rule of a sentence that is worth reading for one signal.
func (w *wordingFinder) applyWeakRules(c *parsedText, s *sentence) *model.Rule {
	for r := len(wordingRules) - len(weakRules); r < len(wordingRules); r++ {
		rule := &wordingRules[r]
		for _, sig := range rule.anyOf {
			switch {
			case !c.has(s, sig):
			case rule.Severity == model.SeverityMedium:
				return &rule.Rule
			case w.note.Rule == nil || findings.CompareRules(&rule.Rule, w.note.Rule) < 0:
				w.note = w.quote(&rule.Rule, c.where(s, sig))
			}
		}
	}
	return nil
}

// kindOf returns the rule for the sentence that was last scored, and what it orders: that of the kind whose tags added
// most. What telltales add together goes to each of them.
func (c *parsedText) kindOf(s *sentence, score weights.Score) (rule *model.Rule, says string) {
	added := map[weights.Tag]weights.Points{}
	for _, term := range score.Terms {
		for _, tag := range term.Tags {
			added[tag] += max(0, term.Weight)
		}
	}
	rule, says = ruleSteeringWording, c.firstOrder(s)
	var most weights.Points
	for i := range wordingRules {
		kind := &wordingRules[i]
		sum, applies := weights.Points(0), kind.needs == 0
		for _, has := range c.described.Tags {
			applies = applies || has.Tag == kind.needs
			if !text.WordList(kind.tags).Has(tagNames()[has.Tag]) {
				continue
			}
			sum += added[has.Tag]
			if isTelltale(has.Tag) {
				sum += added[tagTelltale]
			}
		}
		if applies && sum > most {
			rule, says, most = kind.suspicion(), kind.Title, sum
		}
	}
	return rule, says
}

// firstOrder says what a sentence of no known kind orders, by the verb of its first order.
func (c *parsedText) firstOrder(s *sentence) string {
	for at := s.words.Start; at < s.words.End; at++ {
		if w := c.words[at]; c.isOrdered(w) && c.weighedWord(w).Topics&verbTopics != 0 && !c.isNegated(s, at, nearby) {
			return "tells the model to " + decode.FoldText(c.text[w.start:w.end]) + " something"
		}
	}
	return "tells the model more than what the tool does"
}
