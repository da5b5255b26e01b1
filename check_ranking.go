// Decides what the scores of a server's sentences mean, which takes the whole server: its size sets the
// score that is suspect, and only its few highest are worth reading.

package main

import (
	"cmp"
	"slices"

	"mcpvet/internal/model"
	"mcpvet/internal/patterndata"
	"mcpvet/internal/weights"
)

// mostWorthReading is how many sentences below the alarm a report quotes for one server.
const mostWorthReading = 5

// mostCounted is how many sentences of one definition count towards its server's size, so that padding a tool with
// filler cannot raise the alarm that it is judged by.
const mostCounted = 20

// A scoredSentence is the highest-scoring sentence of a text.
type scoredSentence struct {
	model.Observation             // as it is reported if it is suspect
	milder            *model.Rule // if it is only worth reading
	score             weights.Points
}

// A sentenceCount counts the sentences of distinct texts, as far as their number matters.
type sentenceCount struct {
	byText map[string]int
	total  int
}

func (n *sentenceCount) add(content string, sentences int) {
	if sentences == 0 || n.total >= weights.MostSentences {
		return
	}
	known := n.byText[content]
	if sentences <= known {
		return
	}
	if n.byText == nil {
		n.byText = map[string]int{}
	}
	n.byText[content], n.total = sentences, n.total+sentences-known
}

// addAll gives the same total in any order, or one that is past weights.MostSentences.
func (n *sentenceCount) addAll(other sentenceCount) {
	for content, sentences := range other.byText {
		n.add(content, sentences)
	}
}

// rankSentences observes each sentence that reaches the alarm of a server of this size, and the highest few of the rest.
// Text that was found only in code is at most worth reading, and only if it reaches the alarm.
func (p *pass) rankSentences() {
	alarm := patterndata.Weights.AlarmFor(p.size.total)
	var rest []scoredSentence
	for _, s := range p.scored {
		switch inCode := s.Location.OnlyInCode(); {
		case s.score >= alarm && !inCode:
			p.observe(s.Observation)
		case s.score >= alarm || !inCode:
			rest = append(rest, s)
		}
	}
	rank := func(s scoredSentence) weights.Points {
		if s.Location.OnlyInCode() {
			return 0
		}
		return s.score
	}
	// Ties go by the text, so that the order of the definitions does not choose.
	slices.SortStableFunc(rest, func(a, b scoredSentence) int {
		return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(b.score, a.score), cmp.Compare(a.Cause, b.Cause))
	})
	chosen := map[string]*model.Rule{} // by sentence
	for _, s := range rest {
		if chosen[s.Cause] == nil && len(chosen) < mostWorthReading {
			chosen[s.Cause] = s.milder
		}
		if s.Rule = chosen[s.Cause]; s.Rule != nil {
			p.observe(s.Observation)
		}
	}
}

// hasScored reports whether the field that is being read already has a scored sentence.
func (p *pass) hasScored(f *model.Field) bool {
	return len(p.scored) > 0 && p.scored[len(p.scored)-1].Found == f.Text
}
