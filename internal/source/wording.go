// This file builds texts that have several possibilities. A name or a description may depend on something that is
// not known, such as a setting. Discovery keeps each possibility: the one left out could be the poisoned one.

package source

import (
	"slices"
	"strings"

	"mcpvet/internal/limits"
)

// isCut reports whether v has possibilities that were not kept.
func (v *value) isCut() bool {
	return slices.ContainsFunc(v.options(), func(option *value) bool { return option.form == formMore })
}

// wordings lists the texts that v may be.
func (v *value) wordings() (texts []string) {
	for _, option := range v.options() {
		if option.kind == isText {
			texts = append(texts, option.text)
		}
	}
	return texts
}

// fullWordings leaves out the texts that another only adds to.
func (v *value) fullWordings() []string {
	texts := v.wordings()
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
	joined, hasChoice := &value{kind: isText, at: at}, false
	for _, part := range parts {
		wording := part.wording()
		in.steps += len(wording) / bytesPerStep
		if whole.Len()+len(wording) > limits.SourceTextBytes {
			wording = hole
		}
		if wording != "" && len(joined.taints) > 0 {
			joined.taints = remark(joined.taints, markSuffixed, 0)
		}
		joined.taints = joinTaints(joined.taints, in.taintsAfter(whole.String(), part, at))
		hasChoice = hasChoice || part.kind == isEither
		joined.unsure = joined.unsure || part.unsure || hasChoice
		joined.selector = joined.selector || part.selector // as in getattr(self, "tool_" + name)
		whole.WriteString(wording)
	}
	joined.text = whole.String()
	joined.selector = joined.selector && len(joined.taints) == 0
	if hasChoice && in.flow == nil {
		return joined.withWordings(in.combinations(parts))
	}
	return joined
}

// likeliest drops all but the first possibility, for a result that is of use only as one text, such as a path.
func (v *value) likeliest() *value { return v.options()[0] }

// combinations spells each choice among the parts' possibilities, and says whether a limit left some out.
func (in *interpreter) combinations(parts []*value) (texts []string, cut bool) {
	texts = []string{""}
	for _, part := range parts {
		ends := part.wordings()
		if len(ends) == 0 {
			ends = []string{part.wording()}
		}
		var longer []string
		for _, start := range texts {
			for _, end := range ends {
				size := len(start) + len(end)
				if len(longer) >= limits.SourceOptions || size > limits.SourceTextBytes || in.exhausted() {
					cut = true
					continue
				}
				in.steps += 1 + size/bytesPerStep
				longer = append(longer, start+end)
			}
		}
		texts, cut = longer, cut || part.isCut()
	}
	return texts, cut
}

// withWordings is a value that may be v, one of the texts or, if they were cut, something more.
func (v *value) withWordings(texts []string, cut bool) *value {
	at := v.at
	for _, wording := range texts {
		v = either(v, &value{kind: isText, text: wording, unsure: true, at: at})
	}
	if cut {
		return either(v, &value{form: formMore})
	}
	return v
}

// fullest is what an appending assignment builds on in discovery. Each append under
// a condition would otherwise double the possibilities, and add no words to them.
func (in *interpreter) fullest(v *value) (kept *value) {
	if in.flow != nil || v.kind != isEither {
		return v
	}
	full := v.fullWordings()
	for _, option := range v.box.items {
		if option.kind != isText || slices.Contains(full, option.text) {
			kept = either(kept, option)
		}
	}
	return kept.blurred()
}

// take sets one of a definition's texts, and remembers what else its key or description may be.
func (d *definition) take(field *string, v *value) {
	*field = v.wording()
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
func sameChoice[T any](options []T, i, n int) (option T, ok bool) {
	if len(options) != n {
		return option, false
	}
	return options[i], true
}

// variants gives a definition for each key that d may have, with the description and handler of the same choice.
func (d *definition) variants() (variants []*definition) {
	keys, descriptions := d.keys.wordings(), d.descriptions.wordings()
	for i, name := range keys {
		if len(keys) == 1 || name == "" || hasHole(name) {
			continue
		}
		variant := *d
		*variant.keyText() = name
		if description, ok := sameChoice(descriptions, i, len(keys)); ok {
			variant.take(&variant.description, textValue(description))
		}
		if handler, ok := sameChoice(d.handlers, i, len(keys)); ok {
			variant.handlers = []*value{handler}
		}
		variants = append(variants, &variant)
	}
	if variants == nil {
		variants = append(variants, d)
	}
	if d.keys.isCut() {
		variants = append(variants, &definition{kind: d.kind, at: d.at})
	}
	return variants
}

// choices splits the arguments of a registration whose first may be one of several
// definitions or functions. It returns nil if there is no such choice.
func choices(values []*value) (choices [][]*value) {
	if len(values) == 0 || values[0].kind != isEither {
		return nil
	}
	options := values[0].box.items
	for i, option := range options {
		if option.kind != isObject && option.kind != isFunction && !option.called && !option.isCut() {
			continue
		}
		choice := slices.Clone(values)
		for j, v := range values {
			if paired, ok := sameChoice(v.options(), i, len(options)); ok {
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
