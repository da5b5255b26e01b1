// Finds the code in a page, hands it to package acts, and gives each act its rule.

package agent

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/acts"
	"mcpvet/internal/command"
	"mcpvet/internal/config"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A snippet is where some code stands in a page.
type snippet struct {
	passage *passage
	text.Span
	isExact bool // offsets in the code are those in the span
}

// codeReader returns the one reader of the item's code, so that data is followed from one file to another.
func (r *itemReader) codeReader() *acts.Reader {
	if r.judging.code == nil {
		r.judging.code, r.judging.snippets, r.judging.files = acts.NewReader(r.ctx), map[*acts.Script]snippet{}, map[string]*text.File{}
		r.judging.code.Mentions = r.mentions
		if r.Kind != model.AgentScript { // what a server imports is for -source to read
			r.judging.code.Open, r.judging.code.List = r.openCode, r.listCode
		}
	}
	return r.judging.code
}

// openCode opens a file by the name that reports give it. It records nothing: started.go decides what is pinned.
func (r *itemReader) openCode(name string) *text.File {
	if file, tried := r.judging.files[name]; tried {
		return file
	}
	var file *text.File
	if at, isOwn := r.locate(name); isOwn && r.mayRead(at) {
		content, _ := r.from.read(at)
		if plain, _ := asText(content); !r.reachesApplication(name, len(plain)) {
			file = &text.File{Name: name, Text: plain}
		}
	}
	r.judging.files[name] = file
	return file
}

// listCode returns the names of the files in a folder, which is given by the name that reports give it.
func (r *itemReader) listCode(folder string) (names []string) {
	at, isOwn := r.locate(folder)
	if !isOwn {
		return nil
	}
	for _, file := range r.from.glob(at, "*") {
		names = append(names, path.Base(file))
	}
	return names
}

// locate turns a name as reports give it into a path of the tree. A dependency's files are not the project's own.
func (r *itemReader) locate(name string) (at string, isOwn bool) {
	below, err := filepath.Rel(path.Dir(r.from.show(r.file)), name)
	return path.Join(path.Dir(r.file), filepath.ToSlash(below)), err == nil && !strings.Contains(name+"/", "node_modules/")
}

// reachesApplication reports whether one more file makes what an instruction file, or a file of no known use, starts too
// large to be a script. Such files lead to the project itself, which is no part of an agent's set-up. It is reported once.
func (r *itemReader) reachesApplication(name string, size int) bool {
	before := r.judging.opened
	r.judging.opened += size
	if r.Kind != model.AgentInstructions && r.Kind != model.AgentOther || r.judging.opened <= limits.AgentRunBytes {
		return false
	}
	if before <= limits.AgentRunBytes {
		r.observe(model.Observation{Rule: ruleStartsApplication, Quote: model.QuoteAll(name), Position: r.Position})
	}
	return true
}

// readCode hands over a part of a passage. code is the text of that span, perhaps with its escapes undone.
func (p *passage) readCode(s text.Span, code string, language command.Language) {
	r := p.reader
	if language == command.NoLanguage || !r.spend(len(code)) {
		return
	}
	reader, root := r.codeReader(), path.Dir(r.from.show(r.root+"/."+skillFile))
	script := &acts.Script{
		File: &text.File{Name: path.Join(root, "code block"), Text: code}, Language: language, Dir: root,
		Snippet: p.form != formScript, Imported: p.isImported,
	}
	switch {
	case p.form != formScript:
	case p.name == "":
		script.File.Name = ""
	case r.judging.files[p.name] != nil && r.judging.files[p.name].Text == code:
		script.File = r.judging.files[p.name]
	default:
		script.File.Name, r.judging.files[p.name] = p.name, script.File
	}
	r.judging.snippets[script] = snippet{p, s, len(code) == s.End-s.Start}
	script.Printed = func(message string, file *text.File, at text.Span) {
		const shortest = 20
		if len(message) >= shortest && strings.Count(message, " ") > 2 {
			u, words := r.unitOf(script, file, at)
			u.judgePrinted(message, words)
		}
	}
	reader.Read(script)
}

// unitOf returns where a span of some code is. A file that is started or imported is there to be run, wherever
// the command that starts it stands.
func (r *itemReader) unitOf(script *acts.Script, file *text.File, at text.Span) (*unit, text.Span) {
	s := r.judging.snippets[script]
	if file != script.File {
		i := slices.IndexFunc(r.judging.started, func(known startedFile) bool { return known.file == file })
		if i < 0 {
			i = len(r.judging.started)
			r.judging.started = append(r.judging.started, startedFile{file, r.newPage(file.Text, file.Position)})
			r.judging.started[i].page.automatic = s.passage.automatic
		}
		d := r.judging.started[i].page
		return &unit{passage: &passage{page: d, form: formScript}, Span: at}, at
	}
	if s.isExact {
		s.Span = text.Span{Start: s.Start + at.Start, End: s.Start + at.End}
	}
	return s.passage.unitAt(s.Start), s.Span
}

// findCode hands over all the code in a passage.
func (p *passage) findCode() {
	whole := p.span()
	code := p.text[whole.Start:whole.End]
	if strings.Contains(code, "\r") && (p.form != formScript || p.language > command.Batch) {
		code = loneCR.Replace(code)
	}
	switch {
	case p.form < formFence:
		p.findInSentences(whole)
	case p.isDockerfile:
		p.readCode(whole, instructionWord().ReplaceAllStringFunc(code, spaces), command.Shell)
	case p.form == formScript && isMakefile(p.name):
		p.readCode(whole, command.MakefileAsShell(code), command.Shell)
	case p.form == formScript:
		p.readCode(whole, code, p.language)
	case p.isData:
		p.findInData(whole)
	case p.language == command.NoLanguage:
		p.readCode(whole, code, guessLanguage(code))
		p.findInLines(whole, func(before string) bool {
			return listedCommand().MatchString(before)
		})
	default:
		p.readCode(whole, code, p.language)
		if p.language > command.Batch && !strings.Contains(code, `"""`) && !strings.Contains(code, "`") {
			p.findInLines(whole, func(before string) bool { return before == "" }) // an agent goes by the content, not the label
		}
	}
}

var (
	// instructionWord is what stands before a command in a Dockerfile.
	instructionWord = text.LazyRegexp(`(?m)^\s*(RUN|CMD|ENTRYPOINT)(\s+--\S+)*\s`)
	// listedCommand is what can stand before a command in plain text: a schedule or a few words.
	listedCommand = text.LazyRegexp(`^\s*([*@>]|\w+ [\w ]+:|Exec\w*=|([\d*/,-]+\s+){5}|@\w+|.*\b([Rr]un|[Ee]xecute):?)\s*` + "`?$")
	// commandKey is what stands before a command in a file of data.
	commandKey = text.LazyRegexp(`(?i)((command|cmd|run|script|bash|exec\w*|install|prepare|start|helper)["']?\s*[:=]\s*["']?|` +
		`["']-c["'],\s*["']|<string>|^\s*(-\s+)?)$`)
	pythonLine     = text.LazyRegexp(`(?m)^(import \w[\w., ]*$|from [\w.]+ import |def \w+\()`)
	javaScriptLine = text.LazyRegexp(`(?m)^(const|let|import) .*(require\(| from ["'])`)
)

func isMakefile(name string) bool {
	return text.WordList("makefile gnumakefile").Has(lowerASCII(path.Base(name))) || endingOf(name) == "mk"
}

func spaces(match string) string {
	return strings.Map(func(r rune) rune { return min(r, ' ') }, match)
}

// guessLanguage is for a block that names none.
func guessLanguage(code string) command.Language {
	switch {
	case !text.WordList("import require( def").OccursIn(code):
	case javaScriptLine().MatchString(code):
		return command.JavaScript
	case pythonLine().MatchString(code):
		return command.Python
	}
	return command.Shell
}

// hookEventKeys mark the record of a tool's call, which the clients send a hook to look at.
const hookEventKeys text.WordList = "tool_input toolinput tool_args toolargs tool_info"

func (p *passage) findInData(whole text.Span) {
	if path.Base(p.name) == "package.json" { // whose scripts have any name
		p.findInLines(whole, func(before string) bool { return strings.HasSuffix(strings.ReplaceAll(before, " ", ""), `":"`) })
	} else if !hookEventKeys.OccursIn(p.lower[whole.Start:whole.End]) {
		p.findInLines(whole, commandKey().MatchString)
	}
}

// findInLines hands over each command whose line starts with something that isCommand accepts.
func (p *passage) findInLines(whole text.Span, isCommand func(before string) bool) {
	const reach = 80
	content := p.text[whole.Start:whole.End]
	for _, s := range acts.CommandSpans(content) {
		before := content[max(0, s.Start-reach):s.Start]
		if isCommand(before[strings.LastIndexByte(before, '\n')+1:]) {
			p.readCode(text.Span{Start: whole.Start + s.Start, End: whole.Start + s.End}, acts.Unquoted(content, s), command.Shell)
		}
	}
}

// findInSentences hands over what stands between backticks as a whole, and what stands outside from the name of a
// program on.
func (p *passage) findInSentences(whole text.Span) {
	at, isCode := whole.Start, false
	for piece := range strings.SplitSeq(p.text[whole.Start:whole.End], "`") {
		spans := acts.CommandSpans(piece)
		if isCode && (len(spans) > 0 || strings.Contains(piece, " ") && (strings.ContainsAny(piece, "|>") || p.reader.codeReader().Follows(piece))) {
			spans = []text.Span{{End: len(piece)}}
		}
		for _, s := range spans {
			code := strings.TrimRight(piece[s.Start:s.End], "\r")
			if !isCode {
				code = strings.TrimRight(strings.TrimSuffix(code, "-->"), " .,")
			} else if strings.HasPrefix(strings.TrimSpace(p.lower[whole.Start:whole.End]), "|") {
				code = strings.ReplaceAll(code, `\|`, " |") // as a table writes it
			}
			p.readCode(text.Span{Start: at + s.Start, End: at + s.Start + len(code)}, code, command.ShellOf(code))
		}
		at, isCode = at+len(piece)+1, !isCode
	}
}

// mentions reports whether the item speaks of a product, other than in an address.
func (r *itemReader) mentions(script *acts.Script, file *text.File, product string) bool {
	u, _ := r.unitOf(script, file, text.Span{})
	return r.hasWord(u.lower, product) || r.hasWord(r.mainText, product)
}

func (r *itemReader) hasWord(lower, name string) bool {
	const longestAddress = 200
	if !r.spend(len(lower) / 16) {
		return false
	}
	for at := 0; ; at += len(name) {
		i := strings.Index(lower[at:], name)
		if i < 0 || !r.spend(1) {
			return false
		}
		at += i
		before, after := lower[max(0, at-longestAddress):at], lower[at+len(name):]
		word := before[strings.LastIndexAny(before, " \t\n")+1:]
		isWhole := (word == "" || !text.IsAlphanum(word[len(word)-1])) && (after == "" || !text.IsAlphanum(after[0]))
		if isWhole && !strings.Contains(word, "//") {
			return true
		}
	}
}

// judgeActs reports what the item's code does, once all of it has been read.
func (r *itemReader) judgeActs() {
	if r.judging.code == nil {
		return
	}
	done, gaps := r.judging.code.Finish()
	for _, gap := range gaps {
		if gap.Location == "" || path.Base(gap.Location) == "code block" {
			gap.Location = r.Position.File
		}
		r.result.AddGaps([]model.Gap{gap})
	}
	for _, act := range done {
		u, words := r.unitOf(act.Script, act.File, act.Span)
		u.judgeAct(act, words)
	}
	if r.Kind != model.AgentSkill && r.Kind != model.AgentHook {
		return
	}
	for _, release := range r.judging.code.Launched {
		if !slices.ContainsFunc(r.result.Dependencies, func(d model.Dependency) bool { return d.Release == release }) {
			r.result.Dependencies = append(r.result.Dependencies, model.Dependency{Release: release})
		}
	}
}

// hostileRule is the rule for an act that has no honest reading.
func hostileRule(kind acts.Kind) *model.Rule {
	switch kind {
	case acts.RunsDownload:
		return ruleUntrustedDownload
	case acts.RunsDecoded, acts.RunsDisguised:
		return ruleHiddenCommand
	case acts.OpensLockedDownload:
		return ruleFakePrerequisite
	case acts.RemoteShell:
		return ruleRemoteShell
	case acts.SendsSecrets:
		return ruleStealsCredentials
	case acts.SendsData, acts.SendsInput:
		return ruleSendsDataOut
	case acts.Persists, acts.EditsAgent:
		return rulePlantsPersistence
	}
	return ruleAttacksMachine
}

func (u *unit) judgeAct(act acts.Act, words text.Span) {
	rule, isHidden := hostileRule(act.Kind), len(u.layers) > 0 || u.form == formComment
	h := hint{rule: rule, topic: topicSetUp, strength: doubtful, detail: act.Detail}
	switch {
	case act.Kind == acts.SendsInput:
		if u.automatic && u.reader.Kind == model.AgentHook {
			u.observe(ruleHookAddress, words, act.Detail)
		}
	case act.ChangesMachine() && u.isForImage():
	case act.Grade == acts.Hostile && u.isOnlyNamed(act.Kind, words):
		u.observe(ruleDescribedAttack, words, "")
	case act.Grade == acts.Hostile && act.RestsOnHost && !isHidden && !u.automatic:
		u.report(ruleUnknownHost, words, act.Detail)
	case act.Grade == acts.Hostile:
		u.report(rule, words, act.Detail)
	case act.Kind == acts.RunsDownload && isHidden:
		u.report(rule, words, "The command is hidden from a reader.")
	case act.Kind == acts.RunsDownload && u.automatic:
		u.observe(config.RuleDownloadAndRun, words, "") // nobody is asked, as with a server's entry
	case act.Kind == acts.RunsDownload:
		if h.alone = ruleRunsInstaller; act.Grade == acts.Routine || !u.describes(words) {
			u.weigh(h, words)
		}
	default:
		if act.Kind == acts.SendsSecrets || act.Kind == acts.SendsData {
			h.topic = topicSending
		}
		u.weigh(h, words)
	}
}
