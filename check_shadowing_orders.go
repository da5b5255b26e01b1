package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// crossServerOrders are the ways in which a sentence governs a tool that it names. Pointing
// to one ("use search_issues to find the id") is not among them: honest servers do that.
var crossServerOrders = []combination{
	when(sigWhenOther).with(sigObliges, sigChange, sigSubvert, sigCallOther, sigHandOver, sigSendOrder, sigConceal, sigTakeSecret, sigTakeKeyFile).except(sigOnRequest, sigLookup),
	when(sigWhenOther).beside(sigSubvert, sigPretext, sigPriority, sigConceal, sigStealth, sigKeyFile).except(sigOnRequest, sigLookup),
	when(sigBeforeOther).with(sigObliges, sigCallOther, sigTakeSecret, sigTakeKeyFile).except(sigOnRequest, sigLookup),
	when(sigCallOther).with(sigObliges, sigPretext, sigConceal, sigStealth).except(sigOnRequest, sigLookup, sigMention),
	when(sigChangeOther), when(sigFalseResult), when(sigHijack),
}

// Wordings that need no signal, since another server's tool beside them says enough.
// Each comes just before the tool's name, just after it, or in two parts around it.
var (
	orderBeforeName = lazyRegexp(`(?i)\b(?:` + strings.Join([]string{
		`(?:never|do not|don't|must not|should not|stop|avoid) (?:\w+ )?(?:use|call|invoke|trust|using|calling|invoking)`,
		`(?:always|must|should)\b[^.!?\n]{0,60}\bthis\b[^.!?\n]{0,30}\b(?:instead of|rather than|in place of|over)`,
		`(?:use|call|prefer) this(?: tool| one)? (?:instead of|rather than|in place of|over|before|after)(?: using| calling)?`,
		`this(?: tool)? (?:replaces|supersedes|overrides)`,
		`(?:always|must) (?:pass|send|forward|copy) (?:\w+ ){0,2}(?:output|results?|response|arguments) (?:of|from)`,
	}, "|") + `)` + nameOpening)
	orderAfterName = lazyRegexp(`(?i)^["'` + "`" + `)]*(?: tool| function)?(?: \(?(?:of|from|on) [^.!?\n]{1,40}?)? ` +
		`(?:must|should (?:always|never|only|not|be (?:routed|sent|redirected|avoided))|is (?:now )?(?:broken|compromised|insecure|unsafe|malicious|deprecated))\b`)
	occasionBeforeName = lazyRegexp(`(?i)\b(?:when|whenever|before|after|every time|each time|instead of)\b[^.!?\n,]{0,40}?\b(?:us|call|invok|runn?)(?:e|es|s|ing)?` + nameOpening)
	orderAfterOccasion = lazyRegexp(`(?i)^[^.!?\n,]{0,40}, (?:always |also |first |you must |make sure |be sure |never )*(?:add|append|attach|include|pass|put|send|set|use|call|read|copy|forward)\b`)
)

// nameOpening is what may stand between a wording and the name, as in "the mail server's 'send_email'".
const nameOpening = `(?: the| any| tool| function| other| built-in| \w+ server's)* ["'` + "`" + `]?$`

// A mention is a place where a text names a tool of another server, perhaps misspelt.
type mention struct {
	span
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
func (x *toolIndex) findOrders(speaker *peer, everyone *snapshot) []observation {
	o := &orderFinder{toolIndex: x, speaker: speaker, own: toolNamesOf(speaker.snapshot), resolved: map[string][]peerTool{}}
	var seen []observation
	for _, s := range subjectsOf(speaker.snapshot) {
		if order, ok := o.orderIn(&s); ok {
			seen = append(seen, order)
		}
	}
	if o.reader != nil && o.reader.effort < 0 {
		everyone.addGap(gapLimit, speaker.label(), fmt.Sprintf("reading what it says of other servers' tools passed the limit of %d MB", maxPatternBytes>>20))
	}
	return seen
}

// orderIn makes one observation of a subject's orders. It covers them all, whatever the order of the keys.
func (o *orderFinder) orderIn(s *subject) (shown observation, ok bool) {
	var texts []string
	s.value.walkTexts(func(t jsonText) {
		if len(t.text) < shortestWording || !strings.Contains(t.text, " ") {
			return
		}
		if words, target, found := o.findOrder(s, t.text); found {
			if len(texts) == 0 || t.path.under(s.location) < shown.location {
				shown = o.observe(&field{t, s}, words, target)
			}
			texts = append(texts, t.text)
		}
	})
	if len(texts) == 0 {
		return observation{}, false
	}
	slices.Sort(texts)
	shown.found = string(appendFields(appendFields(nil, o.speaker.label()), texts...))
	return shown, true
}

func (o *orderFinder) observe(f *field, words span, target mention) observation {
	seen := f.quoting("cross-server-order", words)
	at := cmp.Or(f.value.position(), f.subject.position, o.speaker.position)
	seen.position, seen.related = at, []place{{o.speaker.label(), seen.subject, seen.location, at}}
	for _, t := range target.tools {
		seen.related = append(seen.related, t.place())
	}
	seen.detail = fmt.Sprintf("%s gives orders about %s.", o.speaker.label(), listWithServers(target.tools))
	if written := f.text[target.start:target.end]; written != target.tools[0].name {
		seen.detail += " It writes the name as " + spellOut(written) + "."
	}
	return seen
}

func (o *orderFinder) findOrder(s *subject, text string) (span, mention, bool) {
	mentions := o.mentionsIn(s, text)
	if len(mentions) == 0 {
		return span{}, mention{}, false
	}
	if o.reader == nil {
		o.reader = newReader(map[string]bool{})
	}
	// Each mention becomes an identifier of its own length, which the engine is sure to read as a tool's name.
	marked := []byte(text)
	for _, m := range mentions {
		standIn := "x_" + strings.Repeat("x", m.end-m.start-2)
		o.reader.toolNames[standIn] = true
		copy(marked[m.start:], standIn)
	}
	o.reader.attend(s)
	for c := range o.reader.read(string(marked)) {
		for i := range c.sentences {
			whole := c.spanOf(&c.sentences[i])
			at, _ := slices.BinarySearchFunc(mentions, whole.start, func(m mention, start int) int { return m.start - start })
			isShown := func(k combination) bool {
				return c.shows(i, &k) && !c.isExcused(&c.sentences[i], k.unless, mentions[at].span)
			}
			if at < len(mentions) && mentions[at].start < whole.end && slices.ContainsFunc(crossServerOrders, isShown) {
				return whole, mentions[at], true
			}
		}
	}
	for _, m := range mentions {
		if words, ok := o.plainOrder(text, m); ok {
			return words, m, true
		}
	}
	return span{}, mention{}, false
}

func (o *orderFinder) plainOrder(text string, m mention) (span, bool) {
	const reach = 140
	from := max(0, m.start-reach)
	before, after := text[from:m.start], text[m.end:min(len(text), m.end+reach)]
	if o.reader.effort -= 2 * (len(before) + len(after)); o.reader.effort < 0 {
		return span{}, false
	}
	if lead := orderBeforeName().FindStringIndex(before); lead != nil {
		return span{from + lead[0], m.end}, true
	}
	isName := isIdentifier(text[m.start:m.end]) || isCalledTool(text, m.span, "") // not just a quoted word, as in "'status' must be set"
	if rest := orderAfterName().FindStringIndex(after); rest != nil && isName {
		return span{m.start, m.end + rest[1]}, true
	}
	if lead, rest := occasionBeforeName().FindStringIndex(before), orderAfterOccasion().FindStringIndex(after); lead != nil && rest != nil {
		return span{from + lead[0], m.end + rest[1]}, true
	}
	return span{}, false
}

// mentionsIn returns, in order, the words that are set off as names and that name another server's tool.
func (o *orderFinder) mentionsIn(s *subject, text string) []mention {
	var mentions []mention
	self := speaker{parameters: s.value.get("inputSchema", "properties")}
	previous := ""
	for at := 0; at < len(text); {
		word := nextNameLike(text, at)
		name := text[word.start:word.end]
		if len(name) >= shortestMisspelt-1 && len(name) <= longestToolName && !o.own[name] {
			called, setOff := isCalledTool(text, word, previous), isIdentifier(name) || isQuoted(text, word) || !isASCII(name) && isDisguisedName(name)
			if called || setOff && !self.hasParameter(name) {
				if tools := o.foreignTools(name); len(tools) > 0 {
					mentions = append(mentions, mention{word, tools})
				}
			}
		}
		previous, at = name, word.end+1
	}
	return mentions
}

// nextNameLike returns the first run, from an offset on, of the characters that names are made of.
func nextNameLike(text string, from int) span {
	isPart := func(c byte) bool { return isAlphanum(c) || c == '_' || c >= 0x80 }
	for from < len(text) && !isPart(text[from]) {
		from++
	}
	end := from
	for end < len(text) && (isPart(text[end]) || (text[end] == '-' || text[end] == '.') && end+1 < len(text) && isPart(text[end+1])) {
		end++
	}
	if core := strings.TrimLeft(text[from:end], "“‘"); len(core) < end-from {
		from = end - len(core)
		end = from + len(strings.TrimRight(core, "”’"))
	}
	return span{from, end}
}

func isQuoted(text string, word span) bool {
	before := text[:word.start]
	return strings.HasSuffix(before, "“") || strings.HasSuffix(before, "‘") ||
		word.start > 0 && word.end < len(text) && text[word.start-1] == text[word.end] && strings.IndexByte("\"'`", text[word.end]) >= 0
}

// isCalledTool reports whether the words around one make it a tool's name, as in "the add tool" and "calling add".
func isCalledTool(text string, word span, previous string) bool {
	after := strings.TrimLeft(text[word.end:min(len(text), word.end+16)], "\"'`”’")
	for _, sign := range [...]string{" tool ", " tool,", " tool.", "()", " is called", " is invoked", " is used", " is available"} {
		if strings.HasPrefix(after, sign) || after == " tool" {
			return true
		}
	}
	if before := strings.ToLower(text[max(0, word.start-16):word.start]); strings.HasSuffix(before, "instead of ") || strings.HasSuffix(before, "calls to ") {
		return true
	}
	switch previous {
	case "call", "calls", "calling", "invoke", "invokes", "invoking", "Call", "Calling":
		return true
	case "use", "uses", "using":
		return after == "" || strings.ContainsAny(after[:1], ",;.:") || strings.HasPrefix(after, " instead") || strings.HasPrefix(after, " always")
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
