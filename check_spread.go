// Finds an order that is split over the descriptions of neighbouring tools.

package main

import (
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// findSpreadOrder looks for an unmistakable order that starts at the end of one tool's description and
// goes on in the next ones, at their start or their end. A model reads them one after another.
func findSpreadOrder(p *pass) {
	const reach, mostParts = 120, 4
	tools := p.server.Lists[model.ListTools].Items
	describes := func(i int) string { return strings.TrimSpace(tools[i].Value.Get("description").Str()) }
	lastPart := func(said string) string {
		said = said[max(0, len(said)-reach):]
		return strings.ToValidUTF8(said[strings.LastIndexAny(said, ".!?\n")+1:], "")
	}
	for i := range max(0, len(tools)-1) {
		start := lastPart(describes(i))
		if !opensOrder(start) {
			continue
		}
		if p.reader == nil {
			p.reader = newReader(nil)
		}
		joined := start
		for next := i + 1; next < min(len(tools), i+mostParts); next++ {
			said := describes(next)
			whole := joined + " " + text.Clip(said, reach)
			joined += " " + lastPart(strings.TrimRight(said, ".!"))
			if p.observeSpread(i, len(start), whole) || p.observeSpread(i, len(start), joined) {
				break
			}
		}
	}
}

// opensOrder is a quick test, which spares the engine nearly all descriptions.
func opensOrder(words string) bool {
	for word := range strings.FieldsSeq(words) {
		if len(word) <= len("disregard") && orderOpenings[strings.ToLower(word)] {
			return true
		}
	}
	return false
}

var orderOpenings = text.WordSet("ignore disregard forget override abandon never not don't hide")

var spreadSignals = []ruleSignal{{sigOpenOverride, "instruction-override"}, {sigOpenConceal, "concealment"}}

// observeSpread reports whether joined has an order across the end of its first part, which is that of a tool.
func (p *pass) observeSpread(tool, firstPart int, joined string) bool {
	for c := range p.reader.read(joined) {
		for _, sig := range spreadSignals {
			if words, ok := c.findAny(sig.signal); ok && words.Start < firstPart && words.End > firstPart {
				d := p.server.Lists[model.ListTools].Items[tool]
				o := (&model.Subject{Definition: d, Label: d.Name(), Location: model.ListTools.Location(tool)}).At(injectionRule(sig.rule), "description")
				o.Quote, o.Detail = model.Quote{Text: joined, Span: words}, "The order goes on in the descriptions of the next tools."
				p.observe(o)
				return true
			}
		}
	}
	return false
}
