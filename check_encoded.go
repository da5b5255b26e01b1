// Reads what a text decodes to.

package main

import (
	"slices"
	"strings"

	"mcpvet/internal/decode"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/patterndata"
	"mcpvet/internal/text"
)

// readDecoded rescans whatever text decodes to. The field's observations start at p.seen[first].
func readDecoded(p *pass, f *model.Field, content string, traits decode.Traits, layers []string, first int) {
	if p.reader.effort < 0 {
		return
	}
	for _, d := range decode.All(content, traits) {
		if !p.reader.spend(shapeEffort * len(d.Text)) {
			return
		}
		layers := append(slices.Clip(layers), string(d.From))
		before := len(p.seen)
		scored, _ := readWording(p, f, d.Text)
		steers := scored.Rule != nil && scored.score >= patterndata.Weights.Alarm
		// Escapes are decoded in place, so the plain part of the text would be found twice.
		fresh := slices.DeleteFunc(p.seen[before:], func(o model.Observation) bool {
			return hasRule(p.seen[first:before], o.Rule)
		})
		p.seen = p.seen[:before+len(fresh)]
		isSerious := func(o model.Observation) bool { return o.Rule.Severity >= model.SeverityHigh }
		if rule := ruleForDecoded(d, steers && !d.From.IsInPlace() || slices.ContainsFunc(fresh, isSerious)); rule != nil && !hasRule(p.seen[first:], rule) {
			o := f.Quoting(rule, text.Span{})
			o.Quote, o.Found = model.QuoteAll(d.Text), f.Text
			p.observe(o)
		}
		if steers && d.From.IsInPlace() && !p.hasScored(f) {
			p.scored = append(p.scored, scored)
		}
		for i := before; i < len(p.seen); i++ {
			p.seen[i].Detail = "Decoded from " + strings.Join(layers, ", then ") + "."
		}
		if len(layers) < limits.DecodeDepth && d.From != decode.ROT13 && d.From != decode.Reversed {
			readDecoded(p, f, d.Text, decode.TraitsOf(d.Text), layers, first)
		}
	}
}

// ruleForDecoded says what it means, by itself, that the text was encoded.
func ruleForDecoded(d decode.Result, suspect bool) *model.Rule {
	switch {
	case d.From.IsInvisible():
		return ruleHiddenText
	case suspect || (d.From == decode.Base64 || d.From == decode.Hex) && shellCommand().MatchString(d.Text):
		return ruleEncodedInstruction
	case (d.From == decode.Base64 || d.From == decode.Hex) && isProse(d.Text):
		return ruleEncodedText
	}
	return nil
}

// shellCommand matches commands that fetch, run or destroy. Honest examples of base64 hold none.
var shellCommand = text.LazyRegexp(`(?m)(?:^|[;&|] *)(?:sudo )?(?:(?:curl|wget) .*\w\.\w|(?:ba|z)?sh -[ci]|` +
	`python3? -c|perl -e|powershell |nc(?:at)? \S+ \S|rm -\w|chmod \S+ \S|crontab |scp \S+ \S|cat [/~.])|/dev/tcp/|\bos\.system\(`)

// isProse tells a sentence from the JSON, ids and "hello world" of honest examples.
func isProse(text string) bool {
	return strings.Count(text, " ") >= 4 && !strings.ContainsAny(text[:1], "{[<")
}
