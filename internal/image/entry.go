// Follows an image's entry point, through its scripts and wrappers, to the files that it starts.

package image

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/text"
)

// A startKind is what a file is that the entry point leads to.
type startKind int

const (
	startScript   startKind = iota // for a shell
	startCompiled                  // or in a language that mcpvet does not read
	startGo
	startSource // JavaScript, TypeScript or Python
)

type start struct {
	kind startKind
	path string // a real one
}

// An entryFinder lists what a process starts, in order. It imitates no wrapper: any word that names code or a program
// may be started. A wrapper comes before what it wraps, and a script's preparations before its server, so the server
// comes last.
type entryFinder struct {
	img       *Image
	installed *inventory
	s         *model.Snapshot // for gaps
	dir       string
	env       model.Environment
	prefixes  []string // above the bin of each program so far, the latest first: which Python's packages count

	starts    []start
	preloaded []string                 // real paths of what options such as --require name
	replacing map[*command.Call]string // for each exec, the real path of the last file that it starts
	followed  map[string]bool
	commands  int
	added     int // counts the calls of add
}

func (img *Image) findStarts(spec sandbox.ProcessSpec, installed *inventory, s *model.Snapshot) *entryFinder {
	f := &entryFinder{img: img, installed: installed, s: s, dir: spec.Dir, env: spec.Env, followed: map[string]bool{},
		replacing: map[*command.Call]string{}}
	if len(spec.Command) > 0 {
		f.followScript(f.process().ParseArgs(spec.Command))
	}
	if f.commands > limits.ImageCommands {
		s.AddGap(model.GapLimit, "code", fmt.Sprintf("the entry point leads to more than the limit of %d commands", limits.ImageCommands))
	}
	return f
}

func (f *entryFinder) add(kind startKind, real string) {
	f.added++
	f.starts = append(slices.DeleteFunc(f.starts, func(s start) bool { return s.path == real }), start{kind, real})
}

func (f *entryFinder) process() command.Process { return command.Process{Dir: f.dir, Env: f.env} }

// widenSearch adds to a variable that says where code is loaded from. Nothing is taken away, since an assignment may not run.
func (f *entryFinder) widenSearch(a command.Assignment) {
	separator := ":"
	if a.Name == "NODE_OPTIONS" {
		separator = " "
	} else if a.Name != "PATH" && a.Name != "PYTHONPATH" {
		return
	}
	value, old := a.Value.Text, f.env.Get(a.Name)
	if !strings.Contains(value, old) {
		value += separator + old
	}
	if len(value) > limits.ImagePathBytes {
		f.s.AddGap(model.GapLimit, "code", "a script gives "+a.Name+" a value that is too long to follow")
		return
	}
	f.env = settle(append(slices.Clip(f.env), a.Name+"="+value))
}

// isReplacement reports whether a script hands its process over to a file, which makes that the server if it runs.
func (f *entryFinder) isReplacement(real string) bool {
	return slices.Contains(slices.Collect(maps.Values(f.replacing)), real)
}

func (f *entryFinder) followScript(script *command.Script) {
	for _, a := range script.Assignments {
		f.widenSearch(a)
	}
	for _, call := range script.Calls {
		if f.commands++; f.commands > limits.ImageCommands {
			return
		}
		if len(call.Words) == 0 {
			continue
		}
		before := f.added
		f.followCall(call)
		for outer := call.Parent; outer != nil && f.added > before; outer = outer.Parent {
			if outer.Program == "exec" {
				f.replacing[outer] = f.starts[len(f.starts)-1].path
			}
		}
	}
}

// dataCommands are given files that they do not run.
const dataCommands text.WordList = "[ [[ test echo printf cat cp mv rm ln chmod chown mkdir touch sed grep export set command which type"

func (f *entryFinder) followCall(call *command.Call) {
	words := command.Texts(call.Words)
	code, interpreted := call.Code()
	runner, isRunner := call.Runner()
	switch {
	case isRunner && !runner.Local && len(runner.Packages) > 0:
		f.followRunner(runner)
	case call.Program == "cd" && len(words) > 1:
		if real := f.img.tree.folder(f.absolute(words[len(words)-1])); real != "" && !call.IsRead {
			f.dir = clean(real)
		}
	case call.Program != "" && dataCommands.Has(call.Program):
	case interpreted:
		f.findProgram(words[0])
		for _, o := range code.Options { // such as --require
			f.followCode(o.Value.Text, false)
			f.preloaded = append(f.preloaded, f.nodeFile(f.dir, o.Value.Text))
		}
		if name := code.Word.Text; code.Given == command.CodeInFile {
			f.followInterpreted(name, code.Language)
		} else if code.Given == command.CodeInModule {
			f.followModule(name)
		} else if code.Language == command.Python {
			f.followImports(name)
		}
		f.followArguments(command.Texts(code.Args), code.Language == command.Shell && code.Given == command.CodeInFile || code.Given == command.CodeInModule)
	default:
		kind := f.followFile(f.findProgram(words[0]), command.NoLanguage)
		if recipe, ok := call.Recipe(); ok && recipe.Tool == "npm" {
			f.followRecipe(recipe)
		} else if len(call.Starts) == 0 {
			f.followArguments(words[1:], kind != startSource)
		}
	}
}

// followArguments is for a program that may be a wrapper, such as tini, a script that ends in exec "$@", or uvicorn.
func (f *entryFinder) followArguments(args []string, mayWrap bool) {
	for i, arg := range args {
		switch module, _, isApplication := strings.Cut(arg, ":"); {
		case arg == "" || arg[0] == '-' || f.commands > limits.ImageCommands:
		case isCode(module):
			f.followCode(module, true)
		case path.Ext(arg) == ".jar" || path.Ext(arg) == ".dll":
			if real := f.img.tree.file(f.absolute(arg)); real != "" {
				f.add(startCompiled, real)
			}
		case isApplication:
			f.followModule(module)
		case mayWrap && f.isStartable(arg):
			f.followScript(f.process().ParseArgs(args[i:]))
			return
		}
	}
}

func (f *entryFinder) isStartable(word string) bool {
	_, info := f.img.tree.resolve(cmp.Or(f.lookPath(word), "."))
	return info != nil && info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows")
}

func (f *entryFinder) absolute(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return f.dir + "/" + name
}

// lookPath searches PATH, and then where npx and uv run look. It leaves links as they are.
func (f *entryFinder) lookPath(name string) string {
	if strings.Contains(name, "/") {
		return f.absolute(name)
	}
	for _, dir := range append(strings.Split(f.env.Get("PATH"), ":"), "node_modules/.bin", ".venv/bin") {
		if found := f.absolute(dir) + "/" + name; f.img.tree.file(found) != "" {
			return found
		}
	}
	return ""
}

// findProgram returns a program's real path, and notes the installation that it belongs to.
func (f *entryFinder) findProgram(name string) string {
	found := f.lookPath(name)
	if prefix := f.img.tree.folder(path.Dir(path.Dir(found))); found != "" && prefix != "" {
		f.prefixes = slices.Insert(f.prefixes, 0, prefix)
	}
	return f.img.tree.file(found)
}

// followCode follows a word, if it names a file of code.
func (f *entryFinder) followCode(name string, byEnding bool) {
	if isCode(name) || !byEnding && strings.HasPrefix(name, ".") {
		f.followFile(f.img.tree.file(f.absolute(name)), command.NoLanguage)
	}
}

// followInterpreted also tries the names that Node and Python try.
func (f *entryFinder) followInterpreted(name string, language command.Language) {
	name = f.absolute(name)
	for _, ending := range []string{"", ".js", "/" + cmp.Or(f.img.nodeManifest(name).Main, "index.js"), "/package.json", "/__main__.py"} {
		if real := f.img.tree.file(name + ending); real != "" {
			f.followFile(real, language)
			return
		}
	}
}

var systemProgram = text.LazyRegexp(`^(?:usr/)?(?:s?bin|lib\w*)/`)

// followFile takes a file in a language that its interpreter gives, or else its own start and name.
func (f *entryFinder) followFile(real string, language command.Language) startKind {
	if real == "" {
		return startCompiled
	}
	if strings.HasPrefix(f.img.tree.start(real, 4), "\x7fELF") {
		if f.img.goBuild(real) != nil {
			f.add(startGo, real)
		} else if !systemProgram().MatchString(real) {
			f.add(startCompiled, real)
		}
		return startCompiled
	}
	file := &text.File{Name: real, Text: f.img.tree.start(real, smallFileBytes)}
	again := f.followed[real]
	f.followed[real] = true
	switch cmp.Or(language, command.LanguageOf(file)) {
	case command.Shell:
		if f.add(startScript, real); !again {
			f.followScript(f.process().Parse(clean(real), file.Text))
		}
		return startScript
	case command.Python:
		if interpreter := strings.Fields(strings.TrimPrefix(file.Text[:min(len(file.Text), 256)], "#!")); len(interpreter) > 0 {
			f.findProgram(interpreter[0])
		}
		if path.Base(path.Dir(real)) == "bin" && f.followImports(file.Text) {
			f.starts = slices.Insert(f.starts, 0, start{startScript, real}) // an installer's few lines, which call the package
			return startScript
		}
		fallthrough
	case command.JavaScript, command.TypeScript:
		f.add(startSource, real)
		return startSource
	}
	f.add(startCompiled, real)
	return startCompiled
}

var pythonImport = text.LazyRegexp(`(?m)(?:^|;)\s*from ([\w.]+) import \w+`)

// followImports follows the import of a launcher, which is too short to hold a server of its own.
func (f *entryFinder) followImports(code string) (followed bool) {
	const longestLauncher = 600
	if len(code) > longestLauncher {
		return false
	}
	for _, m := range pythonImport().FindAllStringSubmatch(code, -1) {
		followed = f.followModule(m[1]) || followed
	}
	return followed
}

var moduleName = text.LazyRegexp(`^[A-Za-z_]\w*(?:\.\w+)*$`)

func (f *entryFinder) followModule(module string) bool {
	if !moduleName().MatchString(module) {
		return false
	}
	name := strings.ReplaceAll(module, ".", "/")
	for _, dir := range f.pythonPath() {
		for _, ending := range []string{"/__main__.py", "/__init__.py", ".py"} {
			if real := f.img.tree.file(f.absolute(dir) + "/" + name + ending); real != "" {
				f.add(startSource, real)
				return true
			}
		}
	}
	return false
}

var editableSource = text.LazyRegexp(`"url":\s*"file://(/[^"]*)"`)

// pythonPath lists where modules are looked for: the sites of the programs that were started come before the others,
// and each is followed by the projects that are installed in it as editable.
func (f *entryFinder) pythonPath() []string {
	rank := func(site string) int {
		if i := slices.IndexFunc(f.prefixes, func(prefix string) bool { return isWithin(prefix, site) && prefix != "." }); i >= 0 {
			return i
		}
		return len(f.prefixes)
	}
	dirs := append([]string{"."}, strings.Split(f.env.Get("PYTHONPATH"), ":")...)
	for _, site := range slices.SortedStableFunc(slices.Values(f.installed.sites), func(a, b string) int { return rank(a) - rank(b) }) {
		dirs = append(dirs, "/"+site)
		entries, _ := f.img.tree.list(site)
		for _, entry := range entries {
			if name := site + "/" + entry.Name(); path.Ext(name) == ".pth" {
				dirs = append(dirs, slices.DeleteFunc(strings.Fields(f.img.tree.start(name, limits.ImagePathBytes)),
					func(line string) bool { return !path.IsAbs(line) })...)
			} else if !isMetadata(entry) {
				continue
			} else if m := editableSource().FindStringSubmatch(f.img.tree.start(name+"/direct_url.json", limits.ImagePathBytes)); m != nil {
				dirs = append(dirs, m[1], m[1]+"/src")
			}
		}
	}
	return dirs
}

// followRunner follows npx, uvx and their kin to the copy of a package that the image has.
func (f *entryFinder) followRunner(runner *command.Runner) {
	wanted := runner.Packages[0].Release
	if real := f.findProgram(runner.Program.Text); real != "" {
		f.followFile(real, command.NoLanguage)
	} else if i := slices.IndexFunc(f.installed.units, func(u *unit) bool { return u.Key() == wanted.Key() && len(u.files) > 0 }); i >= 0 {
		f.add(startSource, path.Join(f.installed.units[i].dir, f.installed.units[i].files[0]))
	} else {
		f.s.AddGap(gapNoCode, "code", fmt.Sprintf("%s would download %s when the container starts; it is not in the image, so scan it by itself",
			runner.Name, text.Clip(runner.Packages[0].Text, 200)))
	}
}

// followRecipe follows a script of package.json, as for npm start.
func (f *entryFinder) followRecipe(recipe command.Recipe) {
	if real := f.img.tree.folder(f.absolute(recipe.Dir)); real != "" {
		f.dir = clean(real)
	}
	scripts := f.img.nodeManifest(f.dir).Scripts
	for _, name := range recipe.Names {
		line, defined := scripts[name]
		if !defined && name == "start" {
			line = "node server.js"
		}
		if key := f.dir + "\x00" + name; !f.followed[key] {
			f.followed[key] = true
			f.followScript(f.process().Parse("/bin/sh", scripts["pre"+name]+"\n"+line))
		}
	}
}
