// Follows a command to the project's files that it starts, and pins them: each becomes part of the item's record.

package agent

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/config"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

var ruleNotFollowed = Check.Declare(&model.Rule{
	ID: "not-followed", Severity: model.SeverityLow, Kind: model.KindExposure, Level: model.EvidenceStatic,
	CWE: "CWE-427", OWASP: "MCP09",
	Title: "starts code that mcpvet could not pin",
	Why:   "A change to that code fails neither -diff nor -since.",
	Fix:   "Start a script by its path, or have changes to that code reviewed in another way.",
})

// A startingPoint is where a command stands.
type startingPoint struct {
	folders  []string // from which its paths may start, the likeliest first
	position text.Position
	env      model.Environment // that a file of settings gives it
	// nested means that it is in a script or a recipe. There, a word counts only if it names code, since
	// scripts mention many files that they merely test for or read.
	nested bool
	inline bool // its output becomes part of a text that the model reads
	shown  bool // the word at hand names a file that is only printed
	// given means that it is in code that a command is only given, as a linter is. What that leads to is pinned, not judged.
	given  bool
	viaNPM bool // node_modules/.bin is on its PATH
}

func (r *itemReader) startingPoint(folders ...string) startingPoint {
	from := startingPoint{folders: config.WithoutRepeats(append(folders, r.projectRoot())), position: r.Position}
	for _, v := range r.inherited {
		from.env = append(from.env, v.name+"="+v.value)
	}
	return from
}

// projectRoot is the folder in which the client of the item works, or else the root of the item's plugin.
func (item *Item) projectRoot() string {
	for folder := path.Dir(item.file); isBelow(item.from.root, folder) && folder != "/"; folder = path.Dir(folder) {
		if _, ok := clientOfFolder(folder); ok {
			return strings.TrimSuffix(path.Dir(folder), "/.github")
		} else if item.search.plugins[folder] {
			return folder
		}
	}
	if item.Kind == model.AgentSkill {
		return item.from.root
	}
	return item.root
}

func (p startingPoint) at(position text.Position) startingPoint {
	p.position = position
	return p
}

// in returns the point after a change of folder.
func (p startingPoint) in(dir string) startingPoint {
	if !path.IsAbs(dir) {
		dir = path.Join(p.folders[0], dir)
	}
	p.folders = config.WithoutRepeats(slices.Concat([]string{path.Clean(dir)}, p.folders))
	return p
}

// readCommand judges a command that a client runs unasked, and follows it.
func (r *itemReader) readCommand(line string, from startingPoint) {
	at := from.position
	if len(line) > limits.EntryBytes {
		r.result.AddGap(model.GapLimit, at.File, fmt.Sprintf("line %d: a command longer than the limit of %d KB",
			at.Line, limits.EntryBytes>>10))
		line = strings.ToValidUTF8(line[:limits.EntryBytes], "")
	}
	r.judgeCommand(line, at)
	r.followText(line, command.POSIX, from)
	if strings.ContainsAny(line, `\%`) && windowsPath().MatchString(line) {
		r.follow(command.Parse(line, command.Cmd), from.quietly())
	}
}

// windowsPath matches a line that may be meant for Windows, where a backslash escapes nothing.
var windowsPath = text.LazyRegexp(`[\w.}]\\[\w.]|%\w+%|%~dp0`)

// quietly returns the point for a second reading of a command, which pins what it finds and reports nothing.
func (p startingPoint) quietly() startingPoint { return p.at(text.Position{}) }

func (r *itemReader) followText(script string, dialect command.Dialect, from startingPoint) {
	parsed := command.Parse(script, dialect)
	r.follow(parsed, from)
	if r.search.Denies != nil && !r.holdToList(r.search.Denies, config.IdentifyScript(script), from.position) {
		for _, c := range parsed.Calls {
			runner, isRunner := c.Runner()
			if _, isContainer := c.Container(); isContainer || isRunner && len(runner.Packages) > 0 && !runner.Local {
				r.holdLaunchToLists(command.Texts(c.Words), c.Env, from)
			}
		}
	}
}

// holdLaunchToLists holds a command that starts a package or an image to both lists, as a server's is. The other
// programs of a hook are ordinary ones, and are held only to "deny".
func (r *itemReader) holdLaunchToLists(words []string, assigned []command.Assignment, from startingPoint) {
	if r.search.Refuses == nil {
		return
	}
	env, project := slices.Clone(from.env), ""
	for _, a := range assigned {
		env = append(env, a.Name+"="+a.Value.Text)
	}
	if r.Scope == model.ScopeProject {
		project = r.from.root
	}
	words[0] = strings.TrimSuffix(path.Base(words[0]), ".cmd") // a script of that name would have been followed
	r.holdToList(r.search.Refuses, r.search.host.IdentifyInProject(words, env, from.folders[0], project), from.position)
}

// holdToList reports whether a list, which may be nil, refuses some runs.
func (r *itemReader) holdToList(refuses Refuser, runs model.Footprint, at text.Position) bool {
	if refuses == nil {
		return false
	}
	o, refused := refuses(runs)
	if refused {
		o.Position = at
		r.observe(o)
	}
	return refused
}

// readEntry follows a server's entry. Its command has been judged with the server.
func (r *itemReader) readEntry(e *config.Entry) {
	written := e.AsWritten()
	from := r.startingPoint(r.root, path.Dir(r.file))
	if helper := e.HeaderCommand(); helper != "" {
		r.follow(command.Parse(helper, command.POSIX), from)
	}
	if written.Dir != "" {
		from = from.in(command.Path(written.Dir + "/"))
	}
	for _, pair := range written.Env {
		name, value, _ := strings.Cut(pair, "=")
		r.followVariable(name, value, from)
	}
	if len(written.Command) > 0 {
		r.follow(command.ParseArgs(written.Command), from)
	}
	var paths []string
	for _, f := range r.Files {
		paths = append(paths, f.Path)
	}
	r.Summary = text.FirstFew(paths)
}

// follow pins the files and recipes that a parsed script names, and the files that steer its launchers.
func (r *itemReader) follow(script *command.Script, from startingPoint) {
	runsNoOutput := runsNoOutput(script)
	found, missing := map[*command.Call]bool{}, map[*command.Call]command.File{}
	for _, f := range script.Files() {
		here := from
		here.shown = runsNoOutput && printers.Has(f.Call.Program) && !f.Run
		if r.followFile(f, here) {
			found[f.Call] = found[f.Call] || f.Run
		} else if _, noted := missing[f.Call]; f.Run && !noted {
			missing[f.Call] = f
		}
	}
	for _, a := range script.Assignments {
		if loaderVariables.Has(a.Name) {
			r.followVariable(a.Name, a.Value.Text, from)
		}
	}
	for _, c := range script.Calls {
		if f, isMissing := missing[c]; isMissing && !found[c] {
			r.reportMissing(f, from)
		}
		if c.Program == "" && len(c.Words) > 0 && !from.nested {
			r.reportNotFollowed(c.Words[0].Text, "The program is chosen when the command runs.", from)
		}
		r.followLauncher(c, from)
		if recipe, ok := c.Recipe(); ok {
			r.followRecipe(recipe, c, from)
		}
		if code, ok := c.Code(); ok && code.Given == command.CodeInline {
			r.followInline(code, from)
		}
		if (c.Program == "cd" || c.Program == "pushd") && len(c.Words) > 1 {
			from = from.in(command.Path(c.Words[len(c.Words)-1].Text + "/"))
			from.folders = from.folders[:min(len(from.folders), mostFolders)]
		}
	}
	for _, unread := range script.Unread {
		if !from.nested || unread.PastLimit {
			r.reportNotFollowed(script.Text[unread.Start:unread.End], text.Capitalise(unread.Why)+".", from)
		}
	}
}

// printers only print parts of the files that they are given.
const printers text.WordList = "cat head tail wc ls grep cut nl echo printf true test [ stat basename dirname"

// runsNoOutput reports whether what a script's printers print can only be read: it is not piped into anything else,
// substituted into another command, or written to a file.
func runsNoOutput(script *command.Script) bool {
	const filters text.WordList = "jq sort uniq tr"
	return len(script.Unread) == 0 && !slices.ContainsFunc(script.Calls, func(c *command.Call) bool {
		writes := func(to command.Redirect) bool { return to.TakesOutput() && to.Target.Text != "/dev/null" }
		isFed := c.Piped || slices.ContainsFunc(c.Words, func(w command.Word) bool { return len(w.From) > 0 })
		onlyPrints := (printers.Has(c.Program) || filters.Has(c.Program)) && !strings.Contains(c.Words[0].Text, "/")
		return isFed && !onlyPrints || slices.ContainsFunc(c.Redirects, writes)
	})
}

// mostFolders bounds the folders in which one path is looked for.
const mostFolders = 12

func (r *itemReader) reportMissing(f command.File, from startingPoint) {
	code, _ := f.Call.Code()
	switch {
	case !from.position.Known() || code.Given == command.CodeInModule || strings.Contains(f.Path, "node_modules/"):
	case f.Path == "$@" || f.Path == "$*": // a wrapper's arguments have been followed where it is called
	case strings.ContainsAny(f.Path, "$*"):
		r.reportNotFollowed(f.Path, "The file's name is made when the command runs.", from)
	case isScriptName(f.Path) && (r.Kind == model.AgentHook || r.Kind == model.AgentScript && !path.IsAbs(f.Path)):
		r.observe(model.Observation{Rule: ruleScriptNotRead, Quote: model.QuoteAll(f.Path), Position: from.position})
	}
}

func (r *itemReader) reportNotFollowed(what, why string, from startingPoint) {
	if from.position.Known() {
		quote := model.QuoteAll(r.result.Secrets.HideInScript(text.Clip(what, 200)))
		r.observe(model.Observation{Rule: ruleNotFollowed, Quote: quote, Detail: why, Position: from.position})
	}
}

// candidates returns the absolute paths that a name in a command can stand for.
func (r *itemReader) candidates(name string, from startingPoint) (paths []string) {
	switch rest, inHome := strings.CutPrefix(name, "~/"); {
	case strings.HasPrefix(name, "//"): // Windows would log in to that host
		return nil
	case inHome:
		return []string{path.Join(r.home, rest)}
	case path.IsAbs(name) || strings.Contains(name, ":/"):
		return []string{path.Clean(name)}
	}
	for _, folder := range from.folders {
		paths = append(paths, path.Join(folder, name))
	}
	return config.WithoutRepeats(paths)
}

// followFile pins every file that a word can name, and reports whether there is one.
func (r *itemReader) followFile(f command.File, from startingPoint) (found bool) {
	isCode := f.Run || isScriptName(f.Path) || f.Call.Program == "run-parts"
	if isCode = isCode && !from.shown; !isCode && from.nested {
		return false
	}
	for _, file := range r.candidates(f.Path, from) {
		switch isOwn := r.isOwn(file); {
		case f.Run && strings.Contains(f.Path, "*") && isBelow(r.from.root, file):
			for _, match := range r.from.glob(r.from.root, nameBelow(r.from.root, file)) {
				found = r.followScript(match, f.Language, from) || found
			}
		case from.shown && from.inline: // that is an import by another name
			if isOwn && r.mayRead(file) {
				r.readImported(file, deepestImport)
			}
		case !isOwn && !isScriptName(file):
			found = found || f.Run && path.IsAbs(f.Path) // a program of the system's
		case !isCode:
			found = r.pinData(file) || found
		case r.followScriptWord(file, f, from):
			found = true
		case f.Run || f.Call.Program == "run-parts":
			found = r.followModule(file, f, from) || found
		}
	}
	return found
}

// followScriptWord follows a script that a word names. One that is only an argument may still be run by the program
// that is given it, so it is judged too; what it imports is only pinned.
func (r *itemReader) followScriptWord(file string, f command.File, from startingPoint) bool {
	const mostArguments = 8 // a command that is given more files treats them as data
	_, isToInterpreter := f.Call.Code()
	if !f.Run && !isToInterpreter && !isShellName(file) && !from.given && r.mayRead(file) {
		if from.given = true; r.Kind != model.AgentScript && !r.started[file] && r.arguments < mostArguments {
			r.arguments++
			r.judgeFile(r.pin(file))
		}
	}
	return r.followScript(file, f.Language, from)
}

// isOwn reports whether a path is in the item's project, or the user's own if the machine is the target.
func (r *itemReader) isOwn(file string) bool {
	return isBelow(r.from.root, file) || isBelow(r.root, file) || r.from.trusted && isBelow(r.home, file)
}

// pinData pins a file that a command is given. A text may be passed on to the model, and is judged.
func (r *itemReader) pinData(file string) bool {
	switch {
	case !r.mayPin(file) || !isBelow(r.root, file) && r.Scope != model.ScopeProject:
		return false
	case isProseName(file) && r.Kind != model.AgentScript:
		r.judgeFile(r.load(r.from, file))
		r.markAsCode(file)
	default:
		r.pin(file)
	}
	return true
}

// followScript reads a file that is run, and what that starts in turn. It reports whether the file is there.
func (r *itemReader) followScript(file string, language command.Language, from startingPoint) bool {
	if folder, ok := installedPackageOf(file); ok && isBelow(r.from.root, folder) && !isBelow(folder, r.file) {
		return r.pinInstalled(folder)
	}
	if !r.mayPin(file) {
		return r.pinLink(file)
	} else if redact.IsKeyFile(nameBelow(r.from.root, file)) {
		r.pin(file)
		return true
	}
	script := r.loadStarted(file, false, from)
	if script == nil {
		return true
	}
	inner := from.in(path.Dir(file))
	inner.folders, inner.nested = inner.folders[:min(len(inner.folders), mostFolders)], true
	if !slices.Contains(inner.folders, r.root) {
		inner.folders = append(inner.folders, r.root)
	}
	inner.position = script.Position(0)
	language = cmp.Or(command.LanguageOf(script), language, command.Shell)
	if dialect, ok := language.Dialect(); ok {
		r.followText(script.Text, dialect, inner)
	} else {
		r.followImports(file, script, language, inner)
	}
	return true
}

var errTooManyScripts = errors.New("not read: one command starts more scripts than the limit")

// loadStarted records and judges a file as code, once. It returns nil if there is nothing more to follow in it.
// Of a server, only a short script that starts it is judged here: -source is what reads a server's code.
func (r *itemReader) loadStarted(file string, isImported bool, from startingPoint) (script *text.File) {
	const longestLauncher = 32 << 10
	seen := file
	if from.given { // it is still to be judged if something runs it
		seen += partMark
	}
	if r.started[file] || r.started[seen] {
		return nil
	}
	if r.started[seen] = true; len(r.started) > limits.PinnedScripts {
		r.addGap(r.from, file, errTooManyScripts)
		return nil
	}
	switch {
	case from.given:
		return r.pin(file)
	case r.Kind == model.AgentScript:
		if script = r.pin(file); script != nil && !isImported && len(script.Text) <= longestLauncher {
			r.judgeScript(script, isImported)
		}
		return script
	}
	if r.judged++; r.judged > limits.HookScripts {
		if r.judged == limits.HookScripts+1 {
			r.addGap(r.from, file, errTooManyScripts)
		}
		return r.pin(file)
	}
	delete(r.visited, r.from.show(file)) // it may have been read in another role
	script = r.load(r.from, file)
	if r.markAsCode(file); script != nil {
		r.judgeScript(script, isImported)
	}
	return script
}

// loaderVariables make a program load other code, or look for programs elsewhere.
const loaderVariables text.WordList = `PATH PYTHONPATH NODE_PATH RUBYLIB PERL5LIB LD_LIBRARY_PATH ZDOTDIR BASH_ENV ENV
	NODE_OPTIONS BUN_OPTIONS PYTHONSTARTUP LD_PRELOAD DYLD_INSERT_LIBRARIES RUBYOPT`

// followVariable pins the project's files that a variable names, and the programs in its folders on a PATH.
func (r *itemReader) followVariable(name, value string, from startingPoint) {
	if !strings.EqualFold(name, "PATH") {
		from.nested = from.nested || r.Kind == model.AgentScript && !loaderVariables.Has(name) // a server's data changes as it runs
		r.followValue(value, from)
		return
	}
	for _, dir := range strings.FieldsFunc(value, func(c rune) bool { return c == ':' || c == ';' }) {
		if dir = command.Path(dir); strings.Contains(dir, "$") || strings.Contains(dir, "node_modules") {
			continue
		}
		folder := r.candidates(dir, from)
		if len(folder) == 0 || !isBelow(r.root, folder[0]) || r.Scope != model.ScopeProject {
			continue
		}
		for _, program := range r.from.glob(folder[0], "*") {
			if endingOf(program) == "" || isScriptName(program) {
				r.followScript(program, command.NoLanguage, from)
			}
		}
	}
}

// followValue pins the project's files that a setting's value names.
func (r *itemReader) followValue(value string, from startingPoint) {
	const longestValue = 1024
	if len(value) > longestValue || !strings.ContainsAny(value, "./") {
		return
	}
	value = strings.NewReplacer("{file:", " ", "file://", " ").Replace(value)
	for _, word := range strings.FieldsFunc(value, func(c rune) bool { return strings.ContainsRune(" \t\n=,\"'", c) }) {
		if !strings.Contains(word, "${") {
			word = strings.TrimSuffix(word, "}")
		}
		if !strings.Contains(word, "://") && !strings.HasPrefix(command.Path(word), "~") && strings.Trim(word, "./") != "" {
			r.followFile(command.File{Path: command.Path(word), Call: &command.Call{}}, from)
		}
	}
}
