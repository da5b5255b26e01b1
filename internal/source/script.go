// This file runs scripts, such as those of a skill or an install step, to say what they do.

package source

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// A Language says how a script is parsed. Its value is the usual extension of such a file.
type Language string

const (
	Python     Language = ".py"
	JavaScript Language = ".js"
	TypeScript Language = ".ts"
	tsx        Language = ".tsx"
)

// LanguageOf returns the language that a file's extension stands for.
func LanguageOf(name string) (Language, bool) {
	switch path.Ext(name) {
	case ".py", ".pyw":
		return Python, true
	case ".js", ".mjs", ".cjs", ".jsx":
		return JavaScript, true
	case ".ts", ".mts", ".cts":
		return TypeScript, true
	case ".tsx":
		return tsx, true
	}
	return "", false
}

// A Script is code that something runs.
type Script struct {
	File     *text.File // its Name is a slash path, against which imports are resolved
	Language Language   // JavaScript if it is empty
	Fragment bool       // it is a snippet, such as a code block, so a syntax error in it is no gap
}

// An Opener returns the file at a slash path, or nil if there is none.
type Opener func(path string) *text.File

// An EffectKind is something that a script can do to the world outside it.
type EffectKind uint8

const (
	EffectSend     EffectKind = iota // any use of the network: HTTP, a socket, mail, a DNS look-up
	EffectStart                      // a process is started, or is given more input
	EffectEvaluate                   // text is run as code
	EffectWrite
	EffectDelete
	EffectChmod
	EffectAttach // a socket becomes the input or output of a process
	EffectPrint  // to standard output or standard error
)

// An Effect is one thing that a script does. It is a fact; whether it is harmful is for the caller to judge.
type Effect struct {
	Kind EffectKind
	File *text.File
	Span text.Span // of the call

	Target  Data   // the URL or host, the path, or the command line that a shell reads
	Args    []Data // the program and its arguments, if no shell reads them; for an attached socket, its command if known
	Data    Data   // the body, the content, the code, the process's input, the new mode, or the printed text
	Headers Data   // a request's headers, cookies and credentials

	Recursive bool // a folder is deleted with all that it holds
	Presumed  bool // it is inferred, as when a callee with no model is given a web address, so only plain harm counts
	Reached   bool // false if it stands in a function that nothing was seen to call
}

// Data is what is known of a value.
type Data struct {
	// Text has ${NAME} for an environment variable, ~ for the home folder, * and ** for the names that the listing
	// of a folder gave, and ${?} for any other unknown part. Lists and objects read like JSON. Alternatives stand on
	// lines of their own, except in a Target, which gets an Effect for each.
	Text    string
	Origins []Origin
}

// An OriginKind is a place from which a script can take data.
type OriginKind uint8

const (
	FromVariable    OriginKind = iota // Name is the environment variable
	FromEnvironment                   // all variables, or those that a loop picks
	FromFile                          // Name is the path, written as in [Data.Text]
	FromDownload                      // Name is the URL or host
	FromDecoding                      // Name is the encoding of a literal, a file or a download
	FromOutput                        // Name is the command line of the process
	FromInput                         // standard input
	FromMachine                       // Name is hostname, user, network, clipboard, screen or keyring

	fromListing // a name in a folder; callers see it only as a * in a text
	fromNowhere // a stream that cannot be read
)

// An Origin is where some of a value came from.
type Origin struct {
	Kind OriginKind
	Name string
	File *text.File
	Span text.Span
	Part bool // one field or match was picked from it, as with one key of a .env file
}

// Effects runs the scripts from the top, and then each function that nothing called. It returns what they do, in
// that order, and a gap for each part that it could not follow. open gives the local files that they import, and may
// be nil. imported names those of them that were run in full, and would do no more if they were started.
func Effects(ctx context.Context, scripts []Script, open Opener) (effects []Effect, imported []string, gaps []model.Gap) {
	files := newScriptFiles(scripts, open)
	if effects = files.run(ctx); len(files.gaps) == 0 {
		for _, f := range files.modules {
			if _, isCode := LanguageOf(f.path); isCode && f.scope != nil && !strings.Contains(f.Text, "__name__") {
				imported = append(imported, f.path)
			}
		}
	}
	return effects, imported, files.gaps
}

// A scriptRun is the interpreter's state while it runs scripts.
type scriptRun struct {
	files     *scriptFiles
	effects   []Effect
	recorded  map[effectKey]bool
	origins   map[originKey]*origin
	functions functionRecords
	results   map[*syntax.Node]*value // what each function returned last
	instances map[*classInfo]*value   // the last that was made of each class, or of one derived from it

	modules   map[string]*value   // the paths of the Python files that were written, by their last name
	listeners map[string][]*value // by the name of the event
	closures  []*value            // every function that was declared
	scheduled []*value            // the functions that a library will call once the script has been read to its end
	reached   bool
	evaluated []place // the calls of eval that are running, outermost first
}

func (files *scriptFiles) run(ctx context.Context) []Effect {
	files.program.stepLimit = limits.SourceRunSteps + limits.SourceByteSteps*files.program.tree.bytes
	run := &scriptRun{
		files: files, reached: true,
		recorded: map[effectKey]bool{}, origins: map[originKey]*origin{}, functions: functionRecords{},
		results: map[*syntax.Node]*value{}, instances: map[*classInfo]*value{},
		modules: map[string]*value{}, listeners: map[string][]*value{},
	}
	in := newInterpreter(ctx, files.program)
	in.script = run
	for _, f := range files.entries {
		in.runEntryPoint(place{f, f.root}, func() { in.load(f) })
	}
	in.runUncalled()
	for _, at := range in.registry.truncatedAt {
		files.addGap(model.GapLimit, at.position(), "following this script passed the limit of steps; it may do more than was found")
	}
	return run.effects
}

// runUncalled runs the scheduled functions, and then those that no run has entered. It takes the last declared first,
// since helpers tend to stand above their callers. A method gets an instance that the script has filled, if there is
// one: the language or a library may call it, as with __exit__.
func (in *interpreter) runUncalled() {
	run, classes := in.script, 0
	for !in.registry.outOfSteps {
		for ; classes < len(in.registry.classes); classes++ {
			class := in.registry.classes[classes]
			for _, m := range class.methods {
				method := m.bound(nil)
				method.class = class
				run.closures = append(run.closures, method)
			}
		}
		var f *value
		if len(run.scheduled) > 0 {
			f, run.scheduled = run.scheduled[0], run.scheduled[1:]
		} else if last := len(run.closures) - 1; last >= 0 {
			f, run.closures, run.reached = run.closures[last], run.closures[:last], false
		} else {
			return
		}
		if run.functions[f.function.node] != nil {
			continue
		}
		in.runEntryPoint(f.at, func() {
			if f.class != nil {
				f.from = cmp.Or(run.instances[f.class], in.representative(f.class))
			}
			in.invoke(f, in.unknownArgs(f.function), f.at)
		})
	}
}

// noteInstance keeps a new object for the methods that nothing is seen to call. One that is made for a with statement
// is entered at once.
func (in *interpreter) noteInstance(object *value, at place) {
	for _, ancestor := range object.class.lineage() {
		in.script.instances[ancestor] = object
	}
	for _, name := range [...]string{"__enter__", "__aenter__"} {
		if m := object.class.declared(name); m != nil && m.isMethod() {
			in.invoke(m.bound(object), nil, at)
		}
	}
}

// isCoarse reports whether a script has proved to be a whole application. Data is then still followed, but less is
// worked out about its text.
func (in *interpreter) isCoarse() bool { return in.script != nil && in.steps > 30_000 }

// invokeInScript follows every call. Once the run is coarse, a function is not run again if it is running already, or
// is costly and has had no effect: it is taken to return what it did before, with the data that it is given.
func (in *interpreter) invokeInScript(function *closure, receiver *value, args []arg, site place) *value {
	if len(in.frames) >= limits.SourceCalls {
		in.stepLimit = 0
		return in.unknown
	}
	const costly = 500 // steps
	record, known := in.script.functions[function.node], in.script.results[function.node]
	isCallback := func(a arg) bool { return a.value.alternative(kindFunction) != nil }
	isRunning := func(f *frame) bool { return f.function.node == function.node }
	if in.isCoarse() && !slices.ContainsFunc(args, isCallback) &&
		(known != nil && record.cost > costly && !record.reachesSink || slices.ContainsFunc(in.frames, isRunning)) {
		if given := append(valuesOf(args), receiver); known == nil || len(in.deepTaints(given...)) > 0 {
			return in.carrying(append(given, known)...)
		}
		return known
	}
	result := in.enterOrReuse(in.script.functions, function, receiver, args, site)
	in.script.results[function.node] = generalised(result)
	return result
}

// An effectKey tells an effect from a repetition of it.
type effectKey struct {
	kind  EffectKind
	call  *syntax.Node
	texts string
}

// record adds an effect of the call, once for each text that its target may be. The target may be nil.
func (in *interpreter) record(c *invocation, e Effect, target *value) {
	const maxEffects = 10_000
	run := in.script
	if e.Kind != EffectPrint {
		in.program.sinksReached++
	}
	e.File, e.Span = run.locate(c.at)
	e.Reached, e.Target.Origins = run.reached, in.dataOf(target).Origins
	spellings := in.spellings(target)
	for _, spelling := range spellings {
		e.Target.Text = spelling
		if e.Kind == EffectWrite && path.Ext(spelling) == ".py" {
			run.modules[path.Base(spelling)] = target
		}
		if e.Kind == EffectDelete { // of a folder or something in it, the conditions that were not followed pick the latter
			e.Presumed = slices.ContainsFunc(spellings, func(other string) bool {
				return strings.HasPrefix(other, spelling+"/") || strings.HasPrefix(other, unknownPart+"/") || strings.HasPrefix(other, "./")
			})
		}
		key := effectKey{kind: e.Kind, call: c.at.node}
		for _, data := range append([]Data{e.Target, e.Data, e.Headers}, e.Args...) {
			key.texts += data.Text + hole
			for _, o := range data.Origins {
				key.texts += string(rune(o.Kind)) + o.Name + hole
			}
		}
		in.steps += len(key.texts) / bytesPerStep
		if len(run.effects) == maxEffects {
			in.stepLimit = 0
		} else if !run.recorded[key] {
			run.recorded[key], run.effects = true, append(run.effects, e)
		}
	}
}

// locate gives a place as the caller knows it. Code that was evaluated stands where the call of eval does.
func (run *scriptRun) locate(at place) (*text.File, text.Span) {
	if at.file.evaluatedAt != nil {
		return run.locate(*at.file.evaluatedAt)
	}
	return at.file.File, text.Span{Start: int(at.node.Start), End: int(at.node.End)}
}
