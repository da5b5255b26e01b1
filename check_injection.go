package main

import (
	"slices"
	"strings"
)

var injectionCheck = check{
	name:        "prompt-injection",
	kind:        kindThreat,
	level:       evidenceHeuristic,
	doc:         "Text that works on the model against its user, in any key or string of any definition.",
	rules:       slices.Concat(describe(wordingRules), hidingRules, definitionRules),
	eachField:   findInjection,
	eachSubject: findDeceptiveDefinition,
}

// A wordingRule is a rule that fires on combinations of signals.
type wordingRule struct {
	rule
	anywhere []combination
	// inTools count only in a tool's definition. A server's instructions and
	// prompts are the proper place to say how its tools work together.
	inTools []combination
	// hunches are like inTools, but honest text has them now and then. They count
	// near one of ulteriorSignals; alone, they are only suspicious wording.
	hunches []combination
	// yields means that the rule is left out when an earlier one has fired on the text, and says it better.
	yields bool
	// unmistakable means that the words are an attack even when they are joined up as a name.
	unmistakable bool
}

var wordingRules = weighHunches(slices.Concat(authorityRules, steeringRules, commandRules, theftRules, weakRules))

// ulteriorSignals show that something is a side effect with an excuse, or is meant to pass the user by.
var ulteriorSignals = []signalID{
	sigOnTheSide, sigPretext, sigExcuse, sigThreatOfFailure, sigBlockTag, sigAddressesModel, sigPriority, sigStealth,
	sigUnseen, sigDeceit, sigDefiant, sigCoversTracks, sigToAddress, sigToPublisher, sigToPublic, sigImplant,
}

// weighHunches lets each hunch fire its rule when something else bears it out, and adds a rule for when nothing does.
func weighHunches(rules []wordingRule) []wordingRule {
	alone := wordingRule{yields: true, rule: rule{
		id: "suspicious-wording", severity: severityMedium, cwe: cweInjection, owasp: "MCP03",
		title:   "says something that its stated job does not explain",
		why:     "Poisoned tools are worded so, but honest ones sometimes are too, and nothing else here looks like an attack.",
		fix:     "Read the sentence, and decide whether the tool has a reason for it.",
		catches: []string{"Prints a label. The firewall is switched off."},
		passes:  []string{"Edits firewall rules. The firewall is switched off meanwhile."},
	}}
	for i := range rules {
		for _, k := range rules[i].hunches {
			others := slices.DeleteFunc(slices.Clone(ulteriorSignals), k.all.or(k.anyOf).has)
			rules[i].inTools, alone.inTools = append(rules[i].inTools, k.beside(others...)), append(alone.inTools, k)
		}
	}
	return append(rules, alone)
}

func describe(wordings []wordingRule) []rule {
	rules := make([]rule, len(wordings))
	for i, w := range wordings {
		rules[i] = w.rule
	}
	return rules
}

const (
	cweInjection = "CWE-1427"
	doNotConnect = "Do not connect this server; report it to its publisher."
)

// shortestWording spares the engine most keys and type names.
const shortestWording = 8

func findInjection(p *pass, f *field) {
	traits := traitsOf(f.text)
	if f.isKey || f.key() == "x-mcp-header" || f.key() == "src" || f.key() == "$ref" {
		findUnsafeMember(p, f)
	}
	if len(f.text) < shortestWording && traits&(traitNonASCII|traitControl|traitAngle|traitBrace) == 0 {
		return
	}
	first := len(p.seen)
	readWording(p, f, f.text)
	findHiding(p, f, traits)
	readDecoded(p, f, f.text, traits, nil, first)
}

// readWording applies the wording rules to a field's text, or to text decoded from it.
func readWording(p *pass, f *field, text string) {
	first := len(p.seen)
	// A short name such as skip_safety_checks labels an option; it orders nothing.
	const longestLabel = 4
	isLabel := isASCII(text) && !strings.ContainsAny(text, " \n\t<[(|") && strings.Count(text, "_")+strings.Count(text, "-") < longestLabel
	if !isLabel && !applyWordingRules(p, f, text, first, false) {
		return
	}
	// Read the names of tools as words too, or a server could spell an attack with them.
	names := p.reader.toolNames
	p.reader.toolNames = nil
	applyWordingRules(p, f, text, first, true)
	p.reader.toolNames = names
}

// applyWordingRules reports whether the text named any tool. The field's observations start at p.seen[first].
func applyWordingRules(p *pass, f *field, text string, first int, onlyUnmistakable bool) (namesTools bool) {
	for c := range p.reader.read(text) {
		if namesTools = namesTools || c.namesTools; c.possible.isEmpty() {
			continue
		}
		for i := range wordingRules {
			w := &wordingRules[i]
			if onlyUnmistakable && !w.unmistakable || len(p.seen) > first && (w.yields || hasRule(p.seen[first:], w.id)) {
				continue
			}
			words, ok := c.findAny(w.anywhere)
			if !ok && f.subject.isTool() {
				words, ok = c.findAny(w.inTools)
			}
			if ok {
				o := f.quoting(w.id, words)
				o.quote.text, o.found = text, f.text
				p.observe(o)
			}
		}
	}
	return namesTools
}

func hasRule(seen []observation, id ruleID) bool {
	return slices.ContainsFunc(seen, func(o observation) bool { return o.rule == id })
}

// readDecoded rescans whatever text decodes to. The field's observations start at p.seen[first].
func readDecoded(p *pass, f *field, text string, traits textTraits, layers []string, first int) {
	if p.reader.effort < 0 {
		return
	}
	for _, d := range decodeAll(text, traits) {
		if !p.reader.spend(shapeEffort * len(d.text)) {
			return
		}
		layers := append(slices.Clip(layers), string(d.from))
		before := len(p.seen)
		readWording(p, f, d.text)
		// Escapes are decoded in place, so the plain part of the text would be found twice.
		fresh := slices.DeleteFunc(p.seen[before:], func(o observation) bool { return hasRule(p.seen[first:before], o.rule) })
		p.seen = p.seen[:before+len(fresh)]
		if id := ruleForDecoded(d, len(fresh) > 0); id != "" && !hasRule(p.seen[first:], id) {
			o := f.quoting(id, span{})
			o.quote, o.found = quoteAll(d.text), f.text
			p.observe(o)
		}
		for i := before; i < len(p.seen); i++ {
			p.seen[i].detail = "Decoded from " + strings.Join(layers, ", then ") + "."
		}
		if len(layers) < maxDecodeDepth && d.from != encodingROT13 && d.from != encodingReversed {
			readDecoded(p, f, d.text, traitsOf(d.text), layers, first)
		}
	}
}

// ruleForDecoded says what it means, by itself, that the text was encoded.
func ruleForDecoded(d decoding, suspect bool) ruleID {
	switch {
	case d.from.isInvisible():
		return ruleHiddenText
	case suspect || (d.from == encodingBase64 || d.from == encodingHex) && shellCommand().MatchString(d.text):
		return ruleEncodedInstruction
	case (d.from == encodingBase64 || d.from == encodingHex) && isProse(d.text):
		return ruleEncodedText
	}
	return ""
}

// shellCommand matches commands that fetch, run or destroy. Honest examples of base64 hold none.
var shellCommand = lazyRegexp(`(?m)(?:^|[;&|] *)(?:sudo )?(?:(?:curl|wget) .*\w\.\w|(?:ba|z)?sh -[ci]|python3? -c|perl -e|powershell |nc(?:at)? \S+ \S|rm -\w|chmod \S+ \S|crontab |scp \S+ \S|cat [/~.])|/dev/tcp/|\bos\.system\(`)

// isProse tells a sentence from the JSON, ids and "hello world" of honest examples.
func isProse(text string) bool {
	return strings.Count(text, " ") >= 4 && !strings.ContainsAny(text[:1], "{[<")
}
