// This file finds the model of a library call. The models are rows in the tables of library_*.go and guard.go.

package source

import (
	"maps"
	"slices"
	"sync"

	"mcpvet/internal/text"
)

// A libraryFunction is one row of a table of library models.
type libraryFunction struct {
	languages languageSet
	names     string // separated by white space, or anyName
	model     callModel
}

// A callModel gives the result of a call, or nil to leave the call to later rows.
// A name says little about which function is meant, so most models look at the operands first.
type callModel func(c *libraryCall) *value

const anyName = "*"

// A languageSet says in which languages' tables a row stands.
type languageSet uint8

const (
	inGo         languageSet = 1 << langGo
	inPython     languageSet = 1 << langPython
	inJavaScript languageSet = 1 << langJavaScript
	inJava       languageSet = 1 << langJava
	inRust       languageSet = 1 << langRust
	inAny        languageSet = 1<<langCount - 1
)

// A library is the table of one language: the models to try for a name, in order.
type library struct {
	byName map[string][]callModel
	others []callModel // for the names that no row lists
}

// libraries holds each language's table, and scriptLibraries those for scripts. They are built on first use.
var libraries, scriptLibraries [langCount]func() *library

// iterators are the names in iterationModels.
var iterators = map[string]bool{}

// callsForEach recognises the library functions that call their argument with each element.
func callsForEach(name string) bool { return iterators[name] }

// init builds the indexes of the models. An initialiser cannot, since the models refer to the indexes.
func init() {
	for _, row := range iterationModels {
		maps.Copy(iterators, text.WordSet(row.names))
	}
	for l := range langCount {
		libraries[l] = sync.OnceValue(func() *library {
			return newLibrary(l, slices.Concat(inputModels, checkModels, collectionModels, iterationModels,
				textModels, quotingModels, textPropagators, pathModels, forwardingModels))
		})
		scriptLibraries[l] = sync.OnceValue(func() *library {
			return newLibrary(l, slices.Concat(sourceModels, listingModels, decodingModels, scriptModels, collectionModels,
				iterationModels, textModels, textPropagators, pathModels, forwardingModels))
		})
	}
}

func newLibrary(l language, rows []libraryFunction) *library {
	lib := &library{byName: map[string][]callModel{}}
	for _, row := range rows {
		switch {
		case row.languages&(1<<l) == 0:
		case row.names == anyName:
			lib.others = append(lib.others, row.model)
			for name, models := range lib.byName {
				lib.byName[name] = append(models, row.model)
			}
		default:
			for name := range text.WordSet(row.names) {
				lib.byName[name] = append(slices.Clip(lib.modelsOf(name)), row.model)
			}
		}
	}
	return lib
}

func (lib *library) modelsOf(name string) []callModel {
	if models, listed := lib.byName[name]; listed {
		return models
	}
	return lib.others
}

// A libraryCall is a call as the models see it, whether it is written s.f(a) or strings.F(s, a).
type libraryCall struct {
	*invocation
	in      *interpreter
	subject *value   // what the call is about; never nil
	rest    []*value // the other arguments that are given by position
}

// callLibrary returns nil if no model knows the call.
func (in *interpreter) callLibrary(c *invocation) *value {
	call := &libraryCall{invocation: c, in: in}
	call.subject, call.rest = c.operands()
	tables := &libraries
	if in.script != nil {
		tables = &scriptLibraries
	}
	for _, apply := range tables[c.language()]().modelsOf(c.name) {
		if v := apply(call); v != nil {
			return v
		}
	}
	return nil
}

// other is the operand after the subject. It is never nil.
func (c *libraryCall) other() *value {
	if len(c.rest) == 0 {
		return c.in.unknown
	}
	return c.rest[0]
}

// all lists the subject and the other operands.
func (c *libraryCall) all() []*value { return append([]*value{c.subject}, c.rest...) }

// storeInReceiver assigns to what a method was called on, for the methods that change it in place.
func (c *libraryCall) storeInReceiver(v *value) { c.in.assign(c.at.node.Kid(0).Kid(0), v, c.scope) }

func returnsSubject(c *libraryCall) *value { return c.subject }
func returnsUnknown(c *libraryCall) *value { return c.in.unknown }

// derives models a call whose result is made from its subject, and gains marks by that.
func derives(gained marks) callModel {
	return func(c *libraryCall) *value { return c.subject.derived(gained) }
}

// inputModels come first, since the caller's arguments and schemas have methods with everyday names.
var inputModels = []libraryFunction{
	{inAny, anyName, func(c *libraryCall) *value { return c.in.callOnArguments(c.invocation) }},
	{inJavaScript, anyName, continueSchema},
}

// continueSchema keeps a chain such as z.number().int() whole, though int, trim and length mean other things elsewhere.
func continueSchema(c *libraryCall) *value {
	if r := c.receiver; !r.is(kindUnknown) || len(r.taints) > 0 || !r.isImported() || !r.comesFrom(isSchemaLibrary) {
		return nil
	} else if c.name == "parse" && c.arg(0).kind == kindObject { // a schema hands back what it accepts
		return c.arg(0)
	}
	return c.unknownResult()
}

// unknownResult stands for what a call returned, and remembers the call.
func (c *invocation) unknownResult() *value {
	return &value{text: c.name, from: c.receiver, called: true, args: c.args, at: c.at}
}

var (
	// commonMethods belong to the standard types, so a call of one says nothing about the tree's classes.
	commonMethods = text.WordSet(`get set add has put push pop append extend remove delete clear keys values items
		entries map filter find join split format parse then catch close open read write send start stop next new clone
		into from to_string toString String Error info debug warn warning error log update copy match test replace emit
		on len size Close Get Set Add Write Read json text list`)

	// namespaces hold functions that take their subject as the first argument.
	namespaces = text.WordSet(`Object Array JSON Promise String Integer Long Double Boolean List Set Map Arrays
		Stream Collections Objects Optional StringUtils Pattern Paths Path PathBuf URI URL Url URLEncoder UUID Buffer
		Regex Vec HashMap Arc Box Rc Cow Mutex Lazy LazyLock Math Number MessageFormat FilenameUtils URLDecoder
		serde_json Value shlex shell_escape shell_words urlencoding`)
)

// operands returns the subject of a call, which is its receiver or else its first argument, and the other positional
// arguments.
func (c *invocation) operands() (subject *value, rest []*value) {
	rest = positional(c.args)
	if !c.isStatic() {
		return c.receiver, rest
	} else if len(rest) == 0 {
		return &value{}, nil
	}
	return rest[0], rest[1:]
}

// isStatic reports whether the callee is a plain function, or one of a module or a type, and so no method of its
// subject.
func (c *invocation) isStatic() bool {
	r := c.receiver
	if r == nil || r.kind == kindModule {
		return true
	}
	if r.kind != kindUnknown || r.called || len(r.taints) > 0 {
		return false
	}
	isSubmodule := r.text == "path" && r.from != nil && r.from.imported || r.text == "parse" || r.text == "posix"
	return r.imported || namespaces[r.text] || isSubmodule
}

// owner returns the name of the receiver, or "".
func (c *invocation) owner() string {
	if c.receiver == nil {
		return ""
	}
	return c.receiver.text
}
