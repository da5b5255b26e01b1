// Cuts a file into passages and units.

package agent

import (
	"path"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A passageForm is what kind of text a passage is.
type passageForm uint8

const (
	formProse   passageForm = iota // a paragraph, or a comment in a script
	formComment                    // an HTML comment, which a rendered page does not show
	formFence                      // a block of code in a text
	formScript                     // code that is there to be run
	formData                       // JSON, YAML and the like, whose strings may be commands
)

// A page is one text under judgement: a file, a command, or what part of either decodes to.
type page struct {
	reader   *itemReader
	name     string // of the file, if it is one
	text     string
	lower    string // with the same offsets
	locate   func(offset int) text.Position
	passages []*passage

	automatic      bool     // it runs with nobody asking for it
	isImported     bool     // it runs only as a module of other code
	layers         []string // the encodings that it was recovered from
	isReference    bool     // it is not the file that an agent loads first
	isRun          *bool    // a cache for isRunAsWhole
	attackMentions int      // a cache for mentionsOfAttacks, plus one
	foundHints     []foundHint
	raised         map[*model.Rule]int
}

// A passage is a paragraph, a fenced block or a whole script.
type passage struct {
	*page
	form         passageForm
	language     command.Language // of its code, if that is named
	isData       bool             // its code is JSON, YAML or the like
	isDockerfile bool
	heading      string // the nearest one above, in lower case
	lead         string // the sentence that introduces it, likewise
	units        []unit
}

func (p *passage) isCode() bool { return p.form >= formFence }

// cutFile goes by the file's ending or its first line. What neither explains is read as Markdown.
func (d *page) cutFile(file *text.File) {
	switch language, base := command.LanguageOf(file), lowerASCII(path.Base(file.Name)); {
	case strings.Contains(base, "dockerfile") && endingOf(base) != "md":
		d.cutCode(&passage{form: formScript, isDockerfile: true}, text.Span{End: len(d.text)})
	case language != command.NoLanguage || isMakefile(base) || base == "justfile":
		d.cutScript(max(language, command.Shell))
	case dataLanguages.Has(endingOf(base)):
		d.cutCode(&passage{form: formData, isData: true}, text.Span{End: len(d.text)})
	default:
		d.cutMarkdown()
	}
}

// endLinesAtCR makes a carriage return with no line feed end a line, as it does everywhere but in a shell.
func (d *page) endLinesAtCR() {
	if strings.Contains(d.lower, "\r") {
		d.lower = loneCR.Replace(d.lower)
	}
}

var loneCR = strings.NewReplacer("\r\n", "\r\n", "\r", "\n")

func (d *page) cutScript(language command.Language) {
	if language != command.Shell {
		d.endLinesAtCR()
	}
	d.cutCode(&passage{form: formScript, language: language}, text.Span{End: len(d.text)})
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
		p := &passage{heading: heading, lead: lead}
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
			p.heading = line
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
	p.form, p.language = formFence, command.LanguageNamed(language)
	p.isData, p.isDockerfile = dataLanguages.Has(language), language == "dockerfile"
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

// hideSecretsNear has the credentials masked that stand in the lines which a finding can quote.
func (d *page) hideSecretsNear(words text.Span) {
	const context, longestLine = 200, 2000
	start, end := max(0, words.Start-context), min(len(d.text), min(words.End, words.Start+longestLine)+context)
	before, after := d.text[max(0, start-longestLine):start], d.text[end:min(len(d.text), end+longestLine)]
	after, _, _ = strings.Cut(after, "\n")
	for _, secret := range command.SecretsIn(before[strings.LastIndexByte(before, '\n')+1:] + d.text[start:end] + after) {
		d.reader.result.Secrets.Add(secret)
	}
}

// observe records what no context excuses. One document shows a rule only so often.
func (d *page) observe(rule *model.Rule, words text.Span, detail string) {
	const mostOfOneRule = 20
	if d.raised == nil {
		d.raised = map[*model.Rule]int{}
	}
	d.raised[rule]++
	if d.raised[rule] > mostOfOneRule || words.Start >= words.End {
		return
	}
	shown := d.text[words.Start:words.End]
	words.Start += len(shown) - len(strings.TrimLeft(shown, " \t\r\n"))
	words.End = words.Start + len(strings.TrimSpace(shown))
	if len(d.layers) > 0 {
		detail = strings.TrimSpace("Decoded from " + strings.Join(d.layers, ", then ") + ". " + detail)
	}
	d.hideSecretsNear(words)
	d.reader.observe(model.Observation{
		Rule: rule, Detail: detail, Quote: model.Quote{Text: d.text, Span: words}, Position: d.locate(words.Start),
		Found: strings.Join(strings.Fields(shown), " "),
	})
}
