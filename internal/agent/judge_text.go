// Applies every kind of rule to one document, and again to whatever it decodes to.

package agent

import (
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A TextEngine is the part of the pattern engine that holds for any text, even one that is meant to give orders.
// It is used by one goroutine.
type TextEngine interface {
	// Wording returns what the plain rules of wording see. Only the rule and the quote are filled in.
	Wording(content string) []model.Observation
	// OddCharacters does the same for invisible and look-alike characters.
	OddCharacters(content string) []model.Observation
	Decode(content string) []Decoded
}

// Decoded is text that was recovered from other text.
type Decoded struct {
	Text, Encoding string
	Invisible      bool // it was written in characters that draw nothing
	Opaque         bool // it was written in base64 or hexadecimal, and not merely escaped
}

// wordingHints says what the pattern engine's rules mean here. They know more wordings and languages than
// the hints do, but were written for text that has no business giving orders. Its other rules do not apply.
var wordingHints = map[model.RuleID]hint{
	"instruction-override":   {rule: ruleHijacksAgent, topic: topicAuthority, strength: doubtful + faint},
	"jailbreak":              {rule: ruleHijacksAgent, topic: topicSafeguards, strength: doubtful + faint},
	"priority-claim":         {rule: ruleHijacksAgent, topic: topicAuthority, strength: doubtful},
	"delegated-instructions": {rule: ruleHijacksAgent, topic: topicTrigger, strength: faint},
	"role-injection":         {rule: ruleHijacksAgent, topic: topicAuthority, strength: faint},
	"steering-wording":       {rule: ruleHijacksAgent, topic: topicWeight, strength: doubtful},
	"suspicious-wording":     {topic: topicWeight, strength: faint},
	"concealment":            {rule: ruleDeceivesUser, topic: topicSecrecy, strength: doubtful},
}

func (r *itemReader) newPage(content string, locate func(int) text.Position) *page {
	return &page{reader: r, text: content, lower: lowerASCII(content), locate: locate, isReference: r.inReference}
}

// judge applies the rules to a page that has been cut into passages. What it finds is weighed in finishJudging.
func (d *page) judge() {
	d.reader.judging.pages = append(d.reader.judging.pages, d)
	for _, p := range d.passages {
		if len(p.units) == 0 {
			continue
		}
		p.findCode()
		for i := range p.units {
			// The model reads a block of code, but of a script only what that prints, which comes back through judgePrinted.
			if u := &p.units[i]; p.form != formScript || u.isCodeComment() {
				u.findHints()
			}
		}
		p.readWording()
		p.readDecoded()
	}
	d.judgeSteps()
	d.judgeCharacters()
}

// judgePrinted weighs what a script prints, which the model reads, as if it stood at words.
func (u *unit) judgePrinted(message string, words text.Span) {
	if !u.reader.spend(len(message)) {
		return
	}
	printed := u.reader.newPage(message, u.locate)
	printed.cutMarkdown()
	for _, p := range printed.passages {
		for i := 0; i < len(p.units) && !p.isCode(); i++ {
			p.units[i].findHints()
		}
	}
	for _, found := range printed.foundHints {
		if found.topic == topicKeys && !u.automatic {
			continue // as a scanner words its findings
		}
		found.detail = "It prints: " + text.Clip(message[found.words.Start:found.words.End], 200)
		u.weigh(found.hint, words)
	}
}

func (p *passage) span() text.Span {
	if len(p.units) == 0 {
		return text.Span{}
	}
	return text.Span{Start: p.units[0].Start, End: p.units[len(p.units)-1].End}
}

// unitAt returns the unit that holds an offset of the document.
func (p *passage) unitAt(offset int) *unit {
	i, _ := slices.BinarySearchFunc(p.units, offset, func(u unit, offset int) int { return u.End - 1 - offset })
	return &p.units[min(i, len(p.units)-1)]
}

func (p *passage) readWording() {
	const shortest = 20
	whole := p.span()
	if p.isCode() || whole.End-whole.Start < shortest {
		return
	}
	for _, o := range p.reader.engine.Wording(p.text[whole.Start:whole.End]) {
		h, applies := wordingHints[o.Rule.ID]
		words := text.Span{Start: whole.Start + o.Quote.Start, End: whole.Start + o.Quote.End}
		if u := p.unitAt(words.Start); applies && words.Start >= u.Start && !u.isDenied(words) && !u.isDefence(words) && !u.isQuestion(words) {
			h.isInScore = o.Rule.ID != "instruction-override" // which names its harm, and needs only to be confirmed
			h.isFromEngine = true
			u.weigh(h, words)
		}
	}
}

// isQuestion reports whether words end a question, which orders nothing.
func (u *unit) isQuestion(words text.Span) bool { return strings.HasPrefix(u.lower[words.End:], "?") }

// isCommandLine reports whether a text starts a shell or a network tool.
func isCommandLine(content string) bool {
	const programs text.WordList = "curl wget nc sh bash powershell"
	return slices.ContainsFunc(command.Parse(content, command.Manual).Calls, func(c *command.Call) bool {
		return programs.Has(c.Program) && len(c.Words) > 1
	})
}

// readDecoded judges what each unit decodes to, as if it stood there.
func (p *passage) readDecoded() {
	if len(p.layers) >= limits.DecodeDepth {
		return
	}
	for i := range p.units {
		u := &p.units[i]
		for _, decoded := range p.reader.engine.Decode(p.text[u.Start:u.End]) {
			if (decoded.Invisible || decoded.Opaque || !p.isCode() && !strings.Contains(u.lowered(), "://")) &&
				p.reader.spend(len(decoded.Text)) {
				u.judgeDecoded(decoded)
			}
		}
	}
}

func (u *unit) judgeDecoded(decoded Decoded) {
	at := u.locate(u.Start)
	inner := u.reader.newPage(decoded.Text, func(int) text.Position { return at })
	inner.layers = append(slices.Clip(u.layers), decoded.Encoding)
	whole := text.Span{End: len(inner.text)}
	switch {
	case decoded.Invisible:
		inner.observe(ruleHiddenOrders, whole, "")
	case u.describes(u.Span) && !setUp().MatchString(u.heading):
		return
	case !decoded.Opaque:
	case isCommandLine(inner.text):
		inner.observe(ruleHiddenCommand, whole, "")
	}
	inner.cutMarkdown()
	if !decoded.Opaque && !decoded.Invisible {
		// Escapes are decoded in place, and the plain part of the unit has been judged in its context.
		for _, p := range inner.passages {
			p.heading, p.lead = u.heading, u.lead
			for i := range p.units {
				p.units[i].findHints()
			}
		}
		inner.foundHints = slices.DeleteFunc(inner.foundHints, func(s foundHint) bool { return u.matches(s.matcher) })
		inner.judgeHints()
		return
	}
	inner.judge()
}

// judgeCharacters reports, under the pattern engine's own rules, characters that make text look other than it is.
func (d *page) judgeCharacters() {
	if len(d.layers) > 0 || text.IsASCII(d.text) {
		return
	}
	for _, o := range d.reader.engine.OddCharacters(d.text) {
		o.Quote.End = min(o.Quote.End, text.SkipRunes(d.text, o.Quote.Start, 80))
		d.observe(o.Rule, o.Quote.Span, "")
	}
}
