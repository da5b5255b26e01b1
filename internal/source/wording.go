// This file builds texts that have several possibilities. A name or a description may depend on something that is
// not known, such as a setting. Discovery keeps each possibility: the one left out could be the poisoned one.

package source

import (
	"slices"
	"strings"

	"mcpvet/internal/limits"
)

// isTruncated reports whether v has possibilities that were not kept.
func (v *value) isTruncated() bool {
	return slices.ContainsFunc(v.alternatives(), func(alt *value) bool { return alt.form == formOverflow })
}

// possibleTexts lists the texts that v may be.
func (v *value) possibleTexts() (texts []string) {
	for _, alt := range v.alternatives() {
		if alt.kind == kindText {
			texts = append(texts, alt.text)
		}
	}
	return texts
}

// maximalTexts leaves out the texts that another only adds to.
func (v *value) maximalTexts() []string {
	texts := v.possibleTexts()
	return slices.DeleteFunc(slices.Clone(texts), func(content string) bool {
		return slices.ContainsFunc(texts, func(other string) bool {
			return len(other) > len(content) && strings.HasPrefix(other, content)
		})
	})
}

// chargeForReading makes the steps bound the work on long texts that many registrations share.
func (in *interpreter) chargeForReading(texts []string) {
	const bytesPerStep = 8 * bytesPerStep // they are compared, not copied
	for _, content := range texts {
		in.steps += len(content) / bytesPerStep
	}
}

// concat joins values as text, and notes where each caller's part ends up.
// In discovery, the result also has a text for each choice among the parts' possibilities.
func (in *interpreter) concat(at place, parts ...*value) *value {
	var whole strings.Builder
	joined, hasChoice := &value{kind: kindText, at: at}, false
	for _, part := range parts {
		piece := part.bestText()
		in.steps += len(piece) / bytesPerStep
		if whole.Len()+len(piece) > limits.SourceTextBytes {
			piece = hole
		}
		if piece != "" && len(joined.taints) > 0 {
			joined.taints = withMarks(joined.taints, markSuffixed, 0)
		}
		joined.taints = joinTaints(joined.taints, in.taintsAfter(whole.String(), part, at))
		hasChoice = hasChoice || part.kind == kindUnion
		joined.uncertain = joined.uncertain || part.uncertain || hasChoice
		joined.selector = joined.selector || part.selector // as in getattr(self, "tool_" + name)
		whole.WriteString(piece)
	}
	joined.text = whole.String()
	joined.selector = joined.selector && len(joined.taints) == 0
	if hasChoice && in.flow == nil {
		return joined.withTexts(in.combinations(parts))
	}
	return joined
}

// firstAlternative drops all but the first possibility, for a result that is of use only as one text, such as a path.
func (v *value) firstAlternative() *value { return v.alternatives()[0] }

// combinations spells each choice among the parts' possibilities, and says whether a limit left some out.
func (in *interpreter) combinations(parts []*value) (texts []string, truncated bool) {
	texts = []string{""}
	for _, part := range parts {
		ends := part.possibleTexts()
		if len(ends) == 0 {
			ends = []string{part.bestText()}
		}
		var longer []string
		for _, start := range texts {
			for _, end := range ends {
				size := len(start) + len(end)
				if len(longer) >= limits.SourceOptions || size > limits.SourceTextBytes || in.exhausted() {
					truncated = true
					continue
				}
				in.steps += 1 + size/bytesPerStep
				longer = append(longer, start+end)
			}
		}
		texts, truncated = longer, truncated || part.isTruncated()
	}
	return texts, truncated
}

// withTexts is a value that may be v, one of the texts or, if they were cut, something more.
func (v *value) withTexts(texts []string, truncated bool) *value {
	at := v.at
	for _, piece := range texts {
		v = union(v, &value{kind: kindText, text: piece, uncertain: true, at: at})
	}
	if truncated {
		return union(v, &value{form: formOverflow})
	}
	return v
}

// withoutPrefixes is what an appending assignment builds on in discovery. Each append under
// a condition would otherwise double the possibilities, and add no words to them.
func (in *interpreter) withoutPrefixes(v *value) (kept *value) {
	if in.flow != nil || v.kind != kindUnion {
		return v
	}
	full := v.maximalTexts()
	for _, alt := range v.heap.items {
		if alt.kind != kindText || slices.Contains(full, alt.text) {
			kept = union(kept, alt)
		}
	}
	return kept.asUncertain()
}

// setText sets one of a definition's texts, and remembers what else its key or description may be.
func (d *definition) setText(field *string, v *value) {
	*field = v.bestText()
	switch field {
	case d.keyText():
		d.keys = v
	case &d.description:
		d.descriptions = v
	}
}

// sameChoice is the one rule by which a registration is split, before and after its arguments are read: things that
// have as many possibilities came from the same choice, and go together in order. It gives the option that goes
// with the i-th of n possibilities, if there is one.
func sameChoice[T any](options []T, i, n int) (alt T, ok bool) {
	if len(options) != n {
		return alt, false
	}
	return options[i], true
}

// variants gives a definition for each key that d may have, with the description and handler of the same choice.
func (d *definition) variants() (variants []*definition) {
	keys, descriptions := d.keys.possibleTexts(), d.descriptions.possibleTexts()
	for i, name := range keys {
		if len(keys) == 1 || name == "" || hasHole(name) {
			continue
		}
		variant := *d
		*variant.keyText() = name
		if description, ok := sameChoice(descriptions, i, len(keys)); ok {
			variant.setText(&variant.description, textValue(description))
		}
		if handler, ok := sameChoice(d.handlers, i, len(keys)); ok {
			variant.handlers = []*value{handler}
		}
		variants = append(variants, &variant)
	}
	if variants == nil {
		variants = append(variants, d)
	}
	if d.keys.isTruncated() {
		variants = append(variants, &definition{kind: d.kind, at: d.at})
	}
	return variants
}

// choices splits the arguments of a registration whose first may be one of several
// definitions or functions. It returns nil if there is no such choice.
func choices(values []*value) (choices [][]*value) {
	if len(values) == 0 || values[0].kind != kindUnion {
		return nil
	}
	options := values[0].heap.items
	for i, alt := range options {
		if alt.kind != kindObject && alt.kind != kindFunction && !alt.called && !alt.isTruncated() {
			continue
		}
		choice := slices.Clone(values)
		for j, v := range values {
			if paired, ok := sameChoice(v.alternatives(), i, len(options)); ok {
				choice[j] = paired
			}
		}
		choices = append(choices, choice)
	}
	if len(choices) < 2 {
		return nil
	}
	return choices
}
