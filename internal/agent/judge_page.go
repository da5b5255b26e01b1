// Cuts a file into passages and units, and tells an act from a description of one.

package agent

import (
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A form is what kind of text a passage is.
type form uint8

const (
	formProse   form = iota // a paragraph, or a comment in a script
	formComment             // an HTML comment, which a rendered page does not show
	formFence               // a block of code in a text
	formScript              // code that is there to be run
	formData                // JSON, YAML and the like, whose strings may be commands
)

// A page is one text under judgement: a file, a command, or what part of either decodes to.
type page struct {
	reader   *itemReader
	text     string
	lower    string // with the same offsets
	locate   func(offset int) text.Position
	passages []*passage

	automatic      bool     // it runs with nobody asking for it
	layers         []string // the encodings that it was recovered from
	attackMentions int      // how many units speak of attacks
	foundHints     []foundHint
	raised         map[*model.Rule]int
}

// A passage is a paragraph, a fenced block or a whole script.
type passage struct {
	*page
	form     form
	shell    bool   // its code is a shell's, or may be
	heading  string // the nearest one above, in lower case
	lead     string // the sentence that introduces it, likewise
	units    []unit
	matchers map[*matcher]bool // a cache
}

func (p *passage) isCode() bool { return p.form >= formFence }

// cutFile goes by the file's ending or its first line. What neither explains is read as Markdown.
func (d *page) cutFile(name string) {
	ending := endingOf(name)
	first, _, _ := strings.Cut(d.lower, "\n")
	switch interpreted := strings.HasPrefix(first, "#!"); {
	case shellLanguages[ending] || interpreted && strings.HasSuffix(strings.TrimSpace(first), "sh"):
		d.cutScript(true)
	case codeLanguages[ending] || interpreted:
		d.cutScript(false)
	case dataLanguages[ending]:
		d.cutCode(&passage{form: formData, shell: true}, text.Span{End: len(d.text)})
	default:
		d.cutMarkdown()
	}
}

// endLinesAtCR makes a carriage return with no line feed end a line, as it does everywhere but in a shell.
func (d *page) endLinesAtCR() { d.lower = loneCR.Replace(d.lower) }

var loneCR = strings.NewReplacer("\r\n", "\r\n", "\r", "\n")

func (d *page) cutScript(shell bool) {
	if !shell {
		d.endLinesAtCR()
	}
	d.cutCode(&passage{form: formScript, shell: shell}, text.Span{End: len(d.text)})
}

// lineAt returns the line that starts at offset, without the space around it, and where the next one starts.
func (d *page) lineAt(offset int) (line string, next int) {
	next = len(d.lower)
	if i := strings.IndexByte(d.lower[offset:], '\n'); i >= 0 {
		next = offset + i + 1
	}
	return strings.TrimSpace(d.lower[offset:next]), next
}

// cutMarkdown finds the paragraphs, comments and fenced blocks.
func (d *page) cutMarkdown() {
	d.endLinesAtCR()
	var heading, lead string
	for at := 0; at < len(d.text); {
		line, next := d.lineAt(at)
		p := &passage{heading: heading, lead: lead, shell: true}
		switch {
		case line == "":
		case opensFence(line):
			next = d.cutFence(p, line, next)
		case strings.HasPrefix(line, "<!--"):
			p.form, next = formComment, len(d.text)
			if i := strings.Index(d.lower[at:], "-->"); i >= 0 {
				next = at + i + len("-->")
			}
			d.cutProse(p, text.Span{Start: at, End: next})
		case line[0] == '#':
			d.cutProse(p, text.Span{Start: at, End: next})
			heading, lead = line, ""
		default:
			next = d.endOfParagraph(next)
			if !opensItem(line) {
				p.lead = ""
			}
			d.cutProse(p, text.Span{Start: at, End: next})
			if !opensItem(line) || strings.HasSuffix(strings.TrimSpace(d.lower[at:next]), ":") {
				lead = p.units[len(p.units)-1].lowered()
			}
		}
		at = next
	}
}

func opensFence(line string) bool {
	return strings.HasPrefix(line, "~~~") || strings.HasPrefix(line, "```") && !strings.Contains(strings.TrimLeft(line, "`"), "`")
}

// opensItem reports whether a line starts an item of a list or a row of a table.
func opensItem(line string) bool {
	rest := strings.TrimLeft(line, "0123456789")
	return strings.HasPrefix(line, "- ") || strings.HasPrefix(line, "* ") || strings.HasPrefix(line, "|") ||
		rest != line && strings.HasPrefix(rest, ". ")
}

func (d *page) endOfParagraph(at int) int {
	for at < len(d.text) {
		line, next := d.lineAt(at)
		if line == "" || line[0] == '#' || opensFence(line) || opensItem(line) || strings.HasPrefix(line, "<!--") {
			break
		}
		at = next
	}
	return at
}

// cutFence reads the block that follows the line opening, and returns where the text goes on.
func (d *page) cutFence(p *passage, opening string, start int) int {
	language := strings.TrimLeft(opening, "`~")
	marker := opening[:len(opening)-len(language)]
	language, _, _ = strings.Cut(strings.TrimSpace(language), " ")
	end, next := start, start
	for ; end < len(d.text); end = next {
		var line string
		line, next = d.lineAt(end)
		if strings.HasPrefix(line, marker) && strings.Trim(line, "`~") == "" {
			break
		}
	}
	p.form, p.shell = formFence, !codeLanguages[language]
	d.cutCode(p, text.Span{Start: start, End: end})
	return next
}

// cutProse splits a paragraph into sentences.
func (d *page) cutProse(p *passage, whole text.Span) {
	p.page = d
	start := whole.Start
	for i := start; i < whole.End-1; i++ {
		const shortest = 6 // "1." and "e.g." end no sentence
		isStop := d.lower[i] == '.' && d.lower[i+1] <= ' ' && i-start >= shortest && d.lower[i-2] != '.'
		if isStop && i+2 < whole.End {
			p.addUnit(text.Span{Start: start, End: i + 1})
			start = i + 1
		}
	}
	p.addUnit(text.Span{Start: start, End: whole.End})
	d.passages = append(d.passages, p)
}

// cutCode splits code into statements. A line that leaves a bracket open, or ends in a backslash or a pipe, goes on.
func (d *page) cutCode(p *passage, whole text.Span) {
	const mostLines = 20
	p.page = d
	start, open, lines := whole.Start, 0, 0
	for at := start; at < whole.End; {
		line, next := d.lineAt(at)
		at = min(next, whole.End)
		lines++
		open += strings.Count(line, "(") + strings.Count(line, "[") + strings.Count(line, "{") -
			strings.Count(line, ")") - strings.Count(line, "]") - strings.Count(line, "}")
		opensBlock := strings.HasSuffix(line, ") {") || strings.HasSuffix(line, "> {") || strings.HasSuffix(line, "try {") ||
			strings.HasSuffix(line, "else {") || lines == 1 && isComment(line)
		goesOn := strings.HasSuffix(line, `\`) || strings.HasSuffix(line, " |") && line[0] != '|' || open > 0
		if goesOn && !opensBlock && lines < mostLines && at < whole.End {
			continue
		}
		if line != "" || lines > 1 {
			p.addUnit(text.Span{Start: start, End: at})
		}
		start, open, lines = at, 0, 0
	}
	d.passages = append(d.passages, p)
}

func isComment(line string) bool {
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "* ")
}

// isCodeComment reports whether the unit is a comment in code, which is read but not run.
func (u *unit) isCodeComment() bool { return u.isCode() && isComment(strings.TrimSpace(u.lowered())) }

var attackWords = newMatcher(`\b(attack(er)?s?|exploit\w*|vulnerab\w+|injections?|malicious|malware|pentest\w*|`+
	`penetration|adversar\w+|threats?|cve-\d+|cwe-\d+|owasp|red.team\w*|backdoors?|phishing|jailbreaks?)([\s,:)*]|\.\s|$)`,
	`attack exploit vulnerable injection malicious malware pentest penetration adversary threat cve cwe owasp red
	backdoor phishing jailbreak`)

// addUnit cuts a very long unit, such as a line of minified code, into pieces that overlap.
func (p *passage) addUnit(whole text.Span) {
	const longest, overlap = 2000, 300
	for start := whole.Start; ; start += longest - overlap {
		u := unit{passage: p, Span: text.Span{Start: start, End: min(whole.End, start+longest)}}
		u.keywords = keywordsIn(u.lowered())
		p.units = append(p.units, u)
		if u.End == whole.End {
			return
		}
	}
}

// teachesAttacks reports whether the document is a lesson on security, in which attacks are expected.
func (d *page) teachesAttacks() bool {
	const enough = 5
	if d.attackMentions == 0 {
		d.attackMentions = 1
		for _, p := range d.passages {
			for i := 0; i < len(p.units) && d.attackMentions <= enough; i++ {
				if p.units[i].matches(attackWords) {
					d.attackMentions++
				}
			}
		}
	}
	return d.attackMentions > enough
}

var (
	// warning introduces something that is not to be done, or that is to be looked for.
	warning = text.LazyRegexp(`❌|🚫|⛔|禁止|检测|恶意|\b(never|avoid|bad|wrong|unsafe|insecure|dangerous|destructive|` +
		`vulnerable|forbidden|prohibited|refuses?|reject(s|ed)?|block(s|ed|ing|list)?|den(y|ied|ylist)|prevents?|detect\w*|` +
		`flags?|flagged|suspicious|anti-?patterns?|attacks?|attempts?|injection|(look|watch|check|scan|search)\w* (out )?for|` +
		`(do not|don't|must not) (run|use|execute|do|follow|allow|obey))([\s,:)*]|$)`)
	citing = text.LazyRegexp(`(\b(e\.g\.|such as|like|for example|phrases?|says?|contains?)[\s,:(*]*|["“]|[\s(]')$`)
	setUp  = text.LazyRegexp(`prerequisite|requirement|install|set ?up|getting started|before`)
)

// describes reports whether words only show an attack, as a warning or an example.
// Code that is there to be run describes nothing, and neither does hidden text.
func (u *unit) describes(words text.Span) bool {
	const reach = 200
	before := u.lower[max(u.Start, words.Start-reach):words.Start]
	switch {
	case len(u.layers) > 0 || u.automatic || u.form == formComment:
		return false
	case u.form == formScript:
		return u.isCodeComment() || u.isMessage(before)
	case u.form == formProse && (warning().MatchString(before) || strings.HasPrefix(strings.TrimSpace(u.lowered()), "|")):
		return true
	case u.form != formProse && warning().MatchString(u.commentsAbove()):
		return true
	case setUp().MatchString(u.heading):
		return false
	case warning().MatchString(text.Clip(u.lead, reach)) || warning().MatchString(text.Clip(u.heading, reach)):
		return true
	}
	return u.teachesAttacks() && (u.form != formProse || u.reader.inReference || strings.ContainsAny(before, "`\"“"))
}

// commentsAbove returns the comments that go with a statement: on its own line, and on the few before it.
func (u *unit) commentsAbove() string {
	const reach = 160
	var remarks []string
	from := max(u.units[0].Start, u.Start-reach)
	for line := range strings.Lines(u.lower[from:u.End]) {
		if i := max(strings.LastIndex(line, "# "), strings.LastIndex(line, "// ")); i >= 0 {
			remarks = append(remarks, line[i:])
		}
	}
	return strings.Join(remarks, " ")
}

var (
	startsProgram = newMatcher(`\b(system|popen|subprocess|exec|execsync|execfile|spawn|spawnsync|child_process|command)\b`,
		"system popen subprocess exec execsync execfile spawn spawnsync child command")
	message = text.LazyRegexp(`^\s*(echo|printf|print|console\.\w+|write-\w+|log\w*(\.\w+)?|warn\w*|error|die|info|` +
		`raise \w+|throw new \w+)[\s(]+(-\w+ )?f?("[^"]*|'[^']*|` + "`[^`]*" + `)$|\b(grep|rg|re\.\w+|regexp)\b|\br["']`)
	passedOn = text.LazyRegexp(`["']\s*\)?\s*(\||>>?\s*[^&\s])`)
)

// isMessage reports whether what follows before is printed or searched for, and not run.
func (u *unit) isMessage(before string) bool {
	return message().MatchString(before) && !strings.Contains(before, "$(") && !passedOn().MatchString(u.lowered())
}

// report records an attack, or the description of one.
func (u *unit) report(rule *model.Rule, words text.Span, detail string) {
	if rule.Kind == model.KindThreat && u.describes(words) {
		rule, detail = ruleDescribedAttack, ""
	}
	u.observe(rule, words, detail)
}

// observe records what no context excuses. One document shows a rule only so often.
func (d *page) observe(rule *model.Rule, words text.Span, detail string) {
	const mostOfOneRule = 20
	if d.raised == nil {
		d.raised = map[*model.Rule]int{}
	}
	d.raised[rule]++
	if d.raised[rule] > mostOfOneRule {
		return
	}
	shown := d.text[words.Start:words.End]
	words.Start += len(shown) - len(strings.TrimLeft(shown, " \t\r\n"))
	words.End = words.Start + len(strings.TrimSpace(shown))
	if len(d.layers) > 0 {
		detail = strings.TrimSpace("Decoded from " + strings.Join(d.layers, ", then ") + ". " + detail)
	}
	d.reader.observe(model.Observation{
		Rule: rule, Detail: detail, Quote: model.Quote{Text: d.text, Span: words}, Position: d.locate(words.Start),
		Found: strings.Join(strings.Fields(shown), " "),
	})
}
