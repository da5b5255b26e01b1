package source

import (
	"slices"
	"strings"

	"mcpvet/internal/limits"
)

// A name or a description may depend on something that is not known, such as a
// setting. Discovery keeps each possibility: the one left out could be the poisoned one.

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
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
		return slices.ContainsFunc(texts, func(other string) bool { return len(other) > len(text) && strings.HasPrefix(other, text) })
	})
}

// chargeForReading makes the steps bound the work on long texts that many registrations share.
func (in *interpreter) chargeForReading(texts []string) {
	const bytesPerStep = 8 * bytesPerStep // they are compared, not copied
	for _, text := range texts {
		in.steps += len(text) / bytesPerStep
	}
}

// concatEach is concat, but in discovery it gives a text for each choice among the parts' possibilities.
func (in *interpreter) concatEach(at place, parts ...*value) *value {
	joined := in.concat(at, parts...)
	if in.flow != nil || !slices.ContainsFunc(parts, func(part *value) bool { return part.kind == isEither }) {
		return joined
	}
	texts, cut := []string{""}, false
	for _, part := range parts {
		ends := part.wordings()
		if len(ends) == 0 {
			ends = []string{part.wording()}
		}
		var longer []string
		for _, text := range texts {
			for _, end := range ends {
				if size := len(text) + len(end); len(longer) < limits.SourceOptions && size <= limits.SourceTextBytes && !in.exhausted() {
					in.steps, longer = in.steps+1+size/bytesPerStep, append(longer, text+end)
				} else {
					cut = true
				}
			}
		}
		texts, cut = longer, cut || part.isCut()
	}
	for _, text := range texts {
		joined = either(joined, &value{kind: isText, text: text, unsure: true, at: at})
	}
	if cut {
		return either(joined, &value{form: formMore})
	}
	return joined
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
func (d *definition) take(text *string, v *value) {
	switch *text = v.wording(); text {
	case d.keyText():
		d.keys = v
	case &d.description:
		d.descriptions = v
	}
}

// variants gives a definition for each key that d may have. Descriptions and handlers
// that have as many possibilities came from the same choice, and go with them in order.
func (d *definition) variants() (variants []*definition) {
	keys, descriptions := d.keys.wordings(), d.descriptions.wordings()
	for i, key := range keys {
		if len(keys) == 1 || key == "" || hasHole(key) {
			continue
		}
		variant := *d
		if *variant.keyText() = key; len(descriptions) == len(keys) {
			variant.take(&variant.description, textValue(descriptions[i]))
		}
		if len(d.handlers) == len(keys) {
			variant.handlers = d.handlers[i : i+1 : i+1]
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
			if len(v.options()) == len(options) {
				choice[j] = v.box.items[i]
			}
		}
		choices = append(choices, choice)
	}
	if len(choices) < 2 {
		return nil
	}
	return choices
}
