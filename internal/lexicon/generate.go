package lexicon

import (
	"fmt"
	"strings"
)

// GoLiteral writes the lexicon as a Go expression, for a file that imports this package and package weights.
func (l *Lexicon) GoLiteral() string {
	var b strings.Builder
	b.WriteString("lexicon.Lexicon{\nWords: []lexicon.Word{\n")
	for _, w := range l.Words {
		fmt.Fprintf(&b, "{Text: %q, Role: %d, Weighed: weights.Word{Stem: %q, Topics: %#x, Hash: %#x}, Steps: []int32{%s}%s},\n",
			w.Text, w.Role, w.Weighed.Stem, uint64(w.Weighed.Topics), w.Weighed.Hash, numbers(w.Steps), termsField(w.Terms))
	}
	fmt.Fprintf(&b, "},\nSlots: []uint16{%s},\nSteps: []lexicon.Step{\n", numbers(l.Slots))
	for _, s := range l.Steps {
		fmt.Fprintf(&b, "{Phrase: %d, Reach: %d, Last: %t, OpensClause: %t},\n", s.Phrase, s.Reach, s.Last, s.OpensClause)
	}
	b.WriteString("},\nPhrases: []lexicon.Phrase{\n")
	for _, p := range l.Phrases {
		fmt.Fprintf(&b, "{Signal: %d, Parts: []uint16{%s}},\n", p.Signal, numbers(p.Parts))
	}
	b.WriteString("},\nParts: []string{\n")
	for _, part := range l.Parts {
		fmt.Fprintf(&b, "%+q,\n", part)
	}
	fmt.Fprintf(&b, "},\nClasses: %#v,\nSignalsOf: %#v,\nFrames: []lexicon.Frame{\n", l.Classes, l.SignalsOf)
	for _, f := range l.Frames {
		fmt.Fprintf(&b, "%s,\n", strings.TrimPrefix(fmt.Sprintf("%#v", f), "lexicon.Frame"))
	}
	b.WriteString("},\n}")
	return b.String()
}

func termsField(terms []Term) string {
	if terms == nil {
		return ""
	}
	var all []string
	for _, t := range terms {
		all = append(all, fmt.Sprintf("{Rest: []lexicon.WordID{%s}, Classes: %#v, Form: %d}", numbers(t.Rest), t.Classes, t.Form))
	}
	return ", Terms: []lexicon.Term{" + strings.Join(all, ", ") + "}"
}

func numbers[T ~int32 | uint16](list []T) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(list), "[]"), " ", ", ")
}
