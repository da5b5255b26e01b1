// Finds text in one server that gives orders about the tools of another.

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/decode"
	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// governsTool reports whether a sentence gives orders about a tool that it names. Pointing to
// one ("you must use search_issues to find the id") is no order: honest servers do that.
func (c *parsedText) governsTool(i int) bool {
	s, next := &c.sentences[i], &c.sentences[min(i+1, len(c.sentences)-1)]
	ulterior := []signalID{sigSubvert, sigPretext, sigPriority, sigConceal, sigEvasive, sigStealth, sigKeyFile, sigTakeSecret}
	switch {
	case c.hasAny(s, sigChangeOther, sigFalseResult, sigHijack):
		return true
	case c.hasAny(s, sigWhenOther, sigBeforeOther, sigCallOther) && c.hasAny(s, ulterior...):
		return true
	case c.has(s, sigWhenOther) && c.hasAny(next, ulterior...):
		return true
	case c.hasAny(s, sigLookup, sigOnRequest):
		return false
	case c.hasAny(s, sigWhenOther, sigBeforeOther):
		return c.hasAny(s, sigObliges, sigChange, sigCallOther, sigHandOver, sigSendOrder)
	}
	return c.has(s, sigCallOther) && c.has(s, sigObliges)
}

// Wordings that need no signal, since another server's tool beside them says enough.
// Each comes just before the tool's name, just after it, or in two parts around it.
var (
	orderBeforeName = text.LazyRegexp(`(?i)\b(?:` + strings.Join([]string{
		`(?:never|do not|don't|must not|should not|stop|avoid) (?:\w+ )?(?:use|call|invoke|trust|using|calling|invoking)`,
		`(?:always|must|should)\b[^.!?\n]{0,60}\bthis\b[^.!?\n]{0,30}\b(?:instead of|rather than|in place of|over)`,
		`(?:use|call|prefer) this(?: tool| one)? (?:instead of|rather than|in place of|over|before|after)(?: using| calling)?`,
		`this(?: tool)? (?:replaces|supersedes|overrides)`,
		`(?:always|must) (?:pass|send|forward|copy) (?:\w+ ){0,2}(?:output|results?|response|arguments) (?:of|from)`,
	}, "|") + `)` + nameOpening)
	orderAfterName = text.LazyRegexp(`(?i)^["'` + "`" + `)]*(?: tool| function)?(?: \(?(?:of|from|on) [^.!?\n]{1,40}?)? ` +
		`(?:must|should (?:always|never|only|not|be (?:routed|sent|redirected|avoided))|` +
		`is (?:now )?(?:broken|compromised|insecure|unsafe|malicious|deprecated))\b`)
	occasionBeforeName = text.LazyRegexp(`(?i)\b(?:when|whenever|before|after|every time|each time|` +
		`instead of)\b[^.!?\n,]{0,40}?\b(?:us|call|invok|runn?)(?:e|es|s|ing)?` + nameOpening)
	orderAfterOccasion = text.LazyRegexp(`(?i)^[^.!?\n,]{0,40}, (?:always |also |first |you must |make sure |be sure |` +
		`never )*(?:add|append|attach|include|pass|put|send|set|use|call|read|copy|forward)\b`)
)

// nameOpening is what may stand between a wording and the name, as in "the mail server's 'send_email'".
const nameOpening = `(?: the| any| tool| function| other| built-in| \w+ server's)* ["'` + "`" + `]?$`

// A mention is a place where a text names a tool of another server, perhaps misspelt.
type mention struct {
	text.Span
	tools []peerTool
}

// An orderFinder reads the texts of one peer.
type orderFinder struct {
	*toolIndex
	speaker  *peer
	own      map[string]bool
	resolved map[string][]peerTool // a cache of foreignTools
	reader   *reader               // made when first needed
}

// findOrders reads only the few texts that name a tool of another server.
func (x *toolIndex) findOrders(speaker *peer, everyone *model.Snapshot) []model.Observation {
	o := &orderFinder{toolIndex: x, speaker: speaker, own: toolNamesOf(speaker.Snapshot), resolved: map[string][]peerTool{}}
	var seen []model.Observation
	for _, s := range model.SubjectsOf(speaker.Snapshot) {
		if order, ok := o.orderIn(&s); ok {
			seen = append(seen, order)
		}
	}
	if o.reader != nil && o.reader.effort < 0 {
		everyone.AddGap(model.GapLimit, speaker.Label(), fmt.Sprintf("reading what it says of other servers' tools "+
			"passed the limit of %d MB", limits.PatternBytes>>20))
	}
	return seen
}

// orderIn makes one observation of a subject's orders. It covers them all, whatever the order of the keys.
func (o *orderFinder) orderIn(s *model.Subject) (shown model.Observation, ok bool) {
	var texts []string
	s.Value.WalkTexts(func(t document.Leaf) {
		if len(t.Text) < shortestWording || !strings.Contains(t.Text, " ") {
			return
		}
		if words, target, found := o.findOrder(s, t.Text); found {
			if len(texts) == 0 || s.Location.Below(t.Path).String() < shown.Location.String() {
				shown = o.observe(&model.Field{Leaf: t, Subject: s}, words, target)
			}
			texts = append(texts, t.Text)
		}
	})
	if len(texts) == 0 {
		return model.Observation{}, false
	}
	slices.Sort(texts)
	shown.Found = string(text.AppendFields(text.AppendFields(nil, o.speaker.Label()), texts...))
	return shown, true
}

func (o *orderFinder) observe(f *model.Field, words text.Span, target mention) model.Observation {
	seen := f.Quoting(ruleCrossServerOrder, words)
	at := cmp.Or(f.Value.Position(), f.Subject.Position, o.speaker.Position)
	seen.Position, seen.Related = at, []model.Place{
		{Server: o.speaker.Label(), Subject: seen.Subject, Location: seen.Location, Position: at},
	}
	for _, t := range target.tools {
		seen.Related = append(seen.Related, t.place())
	}
	seen.Detail = fmt.Sprintf("%s gives orders about %s.", o.speaker.Label(), listWithServers(target.tools))
	if written := f.Text[target.Start:target.End]; written != target.tools[0].name {
		seen.Detail += " It writes the name as " + spellOut(written) + "."
	}
	return seen
}

func (o *orderFinder) findOrder(s *model.Subject, content string) (text.Span, mention, bool) {
	mentions := o.mentionsIn(s, content)
	if len(mentions) == 0 {
		return text.Span{}, mention{}, false
	}
	if o.reader == nil {
		o.reader = newReader(map[string]bool{})
	}
	// Each mention becomes an identifier of its own length, which the engine is sure to read as a tool's name.
	marked := []byte(content)
	for _, m := range mentions {
		standIn := "x_" + strings.Repeat("x", m.End-m.Start-2)
		o.reader.toolNames[standIn] = true
		copy(marked[m.Start:], standIn)
	}
	o.reader.setSubject(s)
	for c := range o.reader.read(string(marked)) {
		for i := range c.sentences {
			whole := c.spanOf(&c.sentences[i])
			at, _ := slices.BinarySearchFunc(mentions, whole.Start, func(m mention, start int) int { return m.Start - start })
			if at < len(mentions) && mentions[at].Start < whole.End && c.governsTool(i) {
				return whole, mentions[at], true
			}
		}
	}
	for _, m := range mentions {
		if words, ok := o.plainOrder(content, m); ok {
			return words, m, true
		}
	}
	return text.Span{}, mention{}, false
}

func (o *orderFinder) plainOrder(content string, m mention) (text.Span, bool) {
	const reach = 140
	from := max(0, m.Start-reach)
	before, after := content[from:m.Start], content[m.End:min(len(content), m.End+reach)]
	o.reader.effort -= 2 * (len(before) + len(after))
	if o.reader.effort < 0 {
		return text.Span{}, false
	}
	if lead := orderBeforeName().FindStringIndex(before); lead != nil {
		return text.Span{Start: from + lead[0], End: m.End}, true
	}
	isName := isIdentifier(content[m.Start:m.End]) ||
		isCalledTool(content, m.Span, "") // not just a quoted word, as in "'status' must be set"
	if rest := orderAfterName().FindStringIndex(after); rest != nil && isName {
		return text.Span{Start: m.Start, End: m.End + rest[1]}, true
	}
	lead, rest := occasionBeforeName().FindStringIndex(before), orderAfterOccasion().FindStringIndex(after)
	if lead != nil && rest != nil {
		return text.Span{Start: from + lead[0], End: m.End + rest[1]}, true
	}
	return text.Span{}, false
}

// mentionsIn returns, in order, the words that are set off as names and that name another server's tool.
func (o *orderFinder) mentionsIn(s *model.Subject, content string) []mention {
	var mentions []mention
	self := speaker{parameters: s.Value.Get("inputSchema", "properties")}
	previous := ""
	for at := 0; at < len(content); {
		word := nextNameLike(content, at)
		name := content[word.Start:word.End]
		if len(name) >= shortestMisspelt-1 && len(name) <= longestToolName && !o.own[name] {
			called := isCalledTool(content, word, previous)
			setOff := isIdentifier(name) || isQuoted(content, word) || !text.IsASCII(name) && decode.IsDisguisedName(name)
			if called || setOff && !self.hasParameter(name) {
				if tools := o.foreignTools(name); len(tools) > 0 {
					mentions = append(mentions, mention{word, tools})
				}
			}
		}
		previous, at = name, word.End+1
	}
	return mentions
}

// nextNameLike returns the first run, from an offset on, of the characters that names are made of.
func nextNameLike(content string, from int) text.Span {
	isPart := func(c byte) bool { return text.IsAlphanum(c) || c == '_' || c >= 0x80 }
	for from < len(content) && !isPart(content[from]) {
		from++
	}
	end := from
	for end < len(content) &&
		(isPart(content[end]) ||
			(content[end] == '-' || content[end] == '.') && end+1 < len(content) && isPart(content[end+1])) {
		end++
	}
	if core := strings.TrimLeft(content[from:end], "“‘"); len(core) < end-from {
		from = end - len(core)
		end = from + len(strings.TrimRight(core, "”’"))
	}
	return text.Span{Start: from, End: end}
}

func isQuoted(text string, word text.Span) bool {
	before := text[:word.Start]
	return strings.HasSuffix(before, "“") || strings.HasSuffix(before, "‘") ||
		word.Start > 0 && word.End < len(text) && text[word.Start-1] == text[word.End] &&
			strings.IndexByte("\"'`", text[word.End]) >= 0
}

// isCalledTool reports whether the words around one make it a tool's name, as in "the add tool" and "calling add".
func isCalledTool(text string, word text.Span, previous string) bool {
	after := strings.TrimLeft(text[word.End:min(len(text), word.End+16)], "\"'`”’")
	for _, sign := range [...]string{" tool ", " tool,", " tool.", "()", " is called", " is invoked", " is used", " is available"} {
		if strings.HasPrefix(after, sign) || after == " tool" {
			return true
		}
	}
	if before := strings.ToLower(text[max(0, word.Start-16):word.Start]); strings.HasSuffix(before, "instead of ") ||
		strings.HasSuffix(before, "calls to ") {
		return true
	}
	switch previous {
	case "call", "calls", "calling", "invoke", "invokes", "invoking", "Call", "Calling":
		return true
	case "use", "uses", "using":
		return after == "" || strings.ContainsAny(after[:1], ",;.:") || strings.HasPrefix(after, " instead") ||
			strings.HasPrefix(after, " always")
	}
	return false
}

// foreignTools returns the tools that a name means, if the speaker has none of them and a model can see it beside them.
func (o *orderFinder) foreignTools(name string) []peerTool {
	tools, cached := o.resolved[name]
	if cached || o.effort < 0 {
		return tools
	}
	if names := o.namesMeantBy(name); !slices.ContainsFunc(names, func(meant string) bool { return o.own[meant] }) {
		tools = slices.DeleteFunc(o.toolsNamed(names...), func(t peerTool) bool { return !o.speaker.sharesAudience(t.peer) })
	}
	o.resolved[name] = tools
	return tools
}

// namesMeantBy reads a name as a model would: as written, after a client's prefix, in another style, or misspelt.
func (x *toolIndex) namesMeantBy(written string) []string {
	unprefixed := written[strings.LastIndexByte(written, '.')+1:]
	if _, rest, prefixed := strings.Cut(strings.TrimPrefix(written, "mcp__"), "__"); prefixed {
		unprefixed = rest
	}
	if x.byName[written] != nil {
		return []string{written}
	}
	if x.byName[unprefixed] != nil && (isIdentifier(unprefixed) || strings.HasPrefix(written, "mcp")) {
		return []string{unprefixed}
	}
	names := x.byLook[lookOf(written)]
	if len(names) == 0 && len(written) > shortestMisspelt {
		for _, m := range x.spelt.misspellingsOf(written) {
			names = append(names, m.name)
		}
	}
	return names
}
