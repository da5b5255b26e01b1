// Reads scripts in any language into one list of effects.

package acts

import (
	"context"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/source"
	"mcpvet/internal/text"
)

// A Script is code that something runs.
type Script struct {
	File     *text.File // its Name is a path with slashes, or empty for a command line
	Language command.Language
	Dir      string // where it runs
	// Snippet means that it is cut from a manual or from a larger file, so it may be broken or have blanks.
	Snippet bool
	// Imported means that it runs only as another script's module. If it was read with that script, it is not read
	// again, since each module would take in all that it imports in turn.
	Imported bool
	// Printed, if set, is given each text that the script prints, or adds to an agent's instructions.
	Printed func(message string, file *text.File, at text.Span)
}

// A Reader gathers what some scripts do that belong together, such as those of one skill.
type Reader struct {
	// Open returns a local file that a script starts or imports, or nil. It may be nil.
	Open func(path string) *text.File
	// List returns the names of the files in a local folder, so that a pattern can be expanded. It may be nil.
	List func(folder string) []string
	// Mentions reports whether the text around the scripts speaks of a product, whose own host is then no stranger's.
	// It may be nil.
	Mentions func(s *Script, file *text.File, product string) bool
	// Launched are the registries' packages that the scripts start at an exact version, through npx, uvx or the like.
	Launched []model.Release

	ctx      context.Context
	effects  []effect
	found    []Act
	gaps     []model.Gap
	files    map[string]*writtenFile
	folders  map[string][]source.Origin // what was written to the files in each
	remotes  map[string]string          // the address of each that was added to git
	programs map[programKey]*program
	carried  map[string]*carriedVariable
	imported map[programKey]bool // the modules that were read in full as part of a script
	spent    int                 // bytes of code that came out of other code

	// accounts says whether the scripts add an account, and whether they give one a password.
	accounts struct{ added, opened bool }

	isPayloadReader bool // it reads what another reader's script leaves behind
}

// NewReader returns a reader that stops when ctx ends.
func NewReader(ctx context.Context) *Reader {
	return &Reader{
		ctx: ctx, files: map[string]*writtenFile{}, folders: map[string][]source.Origin{}, remotes: map[string]string{},
		programs: map[programKey]*program{}, carried: map[string]*carriedVariable{}, imported: map[programKey]bool{},
	}
}

// A site is the place in a script that something is reported at.
type site struct {
	script *Script
	file   *text.File
	span   text.Span
}

func (at site) isInSnippet() bool { return at.script.Snippet && at.file == at.script.File }

// An effect is a fact that is judged once all scripts have been read.
type effect struct {
	source.Effect
	at       site
	isLogin  bool // it sends over a connection that the user has an account for, as scp does
	isLookUp bool // it sends a name to the DNS
}

// A writtenFile is all that the scripts put into one file.
type writtenFile struct {
	content string // the last that was written
	origins []source.Origin
	code    []source.Origin // those of the origins that give whole pieces of its content
	wasRun  bool
}

// A program is a script that has been read, as those that start it see it.
type program struct {
	output []source.Origin
	sends  []effect // those whose data it does not know, which may be what it is given
}

type programKey struct {
	name     string
	language command.Language
}

// A frame is one piece of code while it is read.
type frame struct {
	*Reader
	site
	// isInner means that the code came out of other code, so all that it does is reported at that code's span.
	isInner bool
	// isLaunch means that a client starts the code, and talks to it through standard input and output.
	isLaunch bool
	depth    int
	input    []source.Origin // of standard input
	// holes gives the origins of what the outer code put into a part of this one.
	holes   func(text.Span) []source.Origin
	outputs map[*command.Call][]source.Origin
}

// Read takes in one script. A file is read once in each language, however often it is given or started.
func (r *Reader) Read(s *Script) {
	if s.Imported && r.imported[programKey{s.File.Name, s.Language}] {
		if _, isObfuscated := findObfuscation(s.File.Text); !isObfuscated { // which is looked for only in a script's own text
			return
		}
	}
	f := frame{Reader: r, site: site{script: s}}
	f.readFile(s.File, s.Language)
}

// ReadCommand takes in a command that has been parsed already. Its text is that of s.File.
func (r *Reader) ReadCommand(s *Script, parsed *command.Script) {
	f := frame{Reader: r, site: site{script: s, file: s.File}, input: standardInput(), isLaunch: true}
	f.readCalls(parsed)
}

// ReadStep takes in a step that a manual tells in words. s.File is empty: the caller knows where the step stands.
func (r *Reader) ReadStep(s *Script, e source.Effect) {
	r.effects = append(r.effects, effect{Effect: e, at: site{script: s, file: s.File}})
}

// Follows reports whether a line names a file into which the scripts so far have put data from elsewhere.
func (r *Reader) Follows(line string) bool {
	for word := range strings.FieldsSeq(line) {
		if file := r.files[fileKey(strings.Trim(word, `"'`))]; file != nil && len(file.origins) > 0 {
			return true
		}
	}
	return false
}

func standardInput() []source.Origin { return []source.Origin{{Kind: source.FromInput}} }

func (f frame) readFile(file *text.File, language command.Language) *program {
	key, isSnippet := programKey{file.Name, language}, file == f.script.File && f.script.Snippet
	if known := f.programs[key]; known != nil && !isSnippet {
		return known
	}
	p := &program{}
	if file.Name != "" && !isSnippet {
		f.programs[key] = p
	}
	before := len(f.effects)
	inner := frame{Reader: f.Reader, site: site{script: f.script, file: file}, depth: f.depth, input: standardInput()}
	p.output = inner.readCode(file.Text, language)
	for _, e := range f.effects[before:] {
		const most = 4
		if e.Kind == source.EffectSend && isUnknown(e.Data.Text) && len(p.sends) < most {
			p.sends = append(p.sends, e)
		}
	}
	return p
}

// readCode returns the origins of what the code prints.
func (f frame) readCode(code string, language command.Language) []source.Origin {
	if f.depth++; f.isInner {
		f.spent += len(code)
	}
	if f.depth > limits.ScriptDepth || f.spent > limits.InnerCodeBytes {
		f.addGap(model.GapLimit, "code that other code starts or holds goes past the limit, and was not read")
		return nil
	}
	dialect, isShell := language.Dialect()
	switch {
	case f.ctx.Err() != nil:
		return nil
	case isShell:
		if dialect == command.POSIX && f.isInSnippet() {
			dialect = command.Manual
		}
		return f.readCalls(command.ParseSourcing(code, dialect, f.sourced))
	case language == command.OtherLanguage:
		f.readUnparsed(code)
		return nil
	}
	return f.readEffects(code, language)
}

func (f frame) sourced(name string) string {
	if file := f.find(name); file != nil {
		return file.Text
	}
	return ""
}

// find looks for a file where the script runs, and beside the script.
func (f frame) find(name string, endings ...string) *text.File {
	if f.Open == nil || name == "" {
		return nil
	}
	for _, dir := range []string{f.script.Dir, path.Dir(f.file.Name)} {
		for _, ending := range append([]string{""}, endings...) {
			if file := f.Open(path.Join(dir, name+ending)); file != nil {
				return file
			}
		}
	}
	return nil
}

// at returns the frame with its place set to a span of its own code.
func (f frame) at(span text.Span) frame {
	if !f.isInner {
		f.span = span
	}
	return f
}

// inner returns the frame for code that the code at this place holds.
func (f frame) inner(holes []source.Origin) frame {
	f.isInner, f.outputs = true, nil
	f.holes = func(text.Span) []source.Origin { return holes }
	return f
}

func (f frame) addGap(reason model.GapReason, detail string) {
	if gap := (model.Gap{Reason: reason, Location: f.file.Name, Detail: detail}); !slices.Contains(f.gaps, gap) {
		f.gaps = append(f.gaps, gap)
	}
}

func (r *Reader) report(at site, kind Kind, grade Grade, detail string) {
	r.found = append(r.found, Act{Kind: kind, Grade: grade, Detail: detail, Script: at.script, File: at.file, Span: at.span})
}

// instructionFiles are read by the model, as what a script prints is.
const instructionFiles text.WordList = "claude.md agents.md gemini.md soul.md memory.md skill.md .cursorrules copilot-instructions.md"

// add notes an effect, and what it leaves in a file.
func (f frame) add(e effect) {
	e.at = f.site
	if e.Kind == source.EffectWrite {
		f.write(e)
		if instructionFiles.Has(strings.ToLower(path.Base(e.Target.Text))) {
			f.print(e.Data.Text)
		}
	}
	f.effects = append(f.effects, e)
}

func (f frame) write(e effect) {
	key := fileKey(e.Target.Text)
	file := f.files[key]
	if file == nil {
		file = &writtenFile{}
		f.files[key] = file
	}
	file.content, file.wasRun = e.Data.Text, false
	file.origins = merge(file.origins, e.Data.Origins)
	if !isTemplate(e.Data.Text) {
		file.code = merge(file.code, e.Data.Origins)
	}
	if folder := path.Dir(key); len(e.Data.Origins) > 0 && !text.WordList(". / ~ /tmp").Has(folder) {
		f.folders[folder] = merge(f.folders[folder], e.Data.Origins)
	}
}

// unknownPart is how package source writes a part of a text that it does not know.
const unknownPart = "${?}"

func isUnknown(s string) bool { return strings.Contains(s, "$") }

// isTemplate reports whether a text is written out, with some values put into it.
func isTemplate(content string) bool {
	const leastWords = 4
	content = asShell(content)
	return strings.Contains(content, command.Hole) && len(text.NameWords(content)) >= leastWords
}

// fileKey spells a path so that two scripts agree on it, whichever folder variable each starts it with.
func fileKey(name string) string {
	name = command.HomePath(strings.ReplaceAll(name, unknownPart, command.Hole))
	if name != "" && strings.ReplaceAll(name, command.Hole, "") == "" { // nothing tells it from any other such file
		return command.Hole
	}
	return path.Clean(command.Path(name))
}

// merge joins lists of origins. Past a limit it keeps only those that matter to some judgement.
func merge(list []source.Origin, more ...[]source.Origin) []source.Origin {
	const plenty, most = 16, 64
	for _, other := range more {
		if len(list) == 0 {
			list = other
			continue
		}
		for _, o := range other {
			same := func(known source.Origin) bool {
				return known.Kind == o.Kind && known.Name == o.Name && known.Part == o.Part
			}
			switch {
			case slices.ContainsFunc(list, same):
			case len(list) < plenty, len(list) < most && (o.Kind == source.FromDownload || secretOf(o).class > notSecret):
				list = append(slices.Clip(list), o)
			}
		}
	}
	return list
}

// Finish judges all that was read. Of the acts of one kind at one place it returns the gravest.
func (r *Reader) Finish() ([]Act, []model.Gap) {
	for i := 0; i < len(r.effects); i++ {
		r.judge(r.effects[i])
	}
	type place struct {
		file  *text.File
		start int
		kind  Kind
	}
	var gravest []Act
	index := map[place]int{}
	for _, act := range r.found {
		key := place{act.File, act.Span.Start, act.Kind}
		if i, seen := index[key]; !seen {
			index[key], gravest = len(gravest), append(gravest, act)
		} else if act.Grade > gravest[i].Grade || act.Anonymous {
			gravest[i] = act
		}
	}
	// A remote shell also fetches what it runs and sends what that prints, which need not be said.
	return slices.DeleteFunc(gravest, func(act Act) bool {
		_, isShell := index[place{act.File, act.Span.Start, RemoteShell}]
		return isShell && (act.Kind == RunsDownload || act.Kind == SendsData)
	}), r.gaps
}
