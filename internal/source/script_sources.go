// This file models where a script's data comes from: the environment, files, standard input and the machine.

package source

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/text"
)

// sourceModels come before the general models when a script is run.
var sourceModels = []libraryFunction{
	{inAny, "getenv getenvb get pop setdefault", readVariable},
	{inAny, "copy toObject dict", func(c *libraryCall) *value {
		if c.subject.form != formEnvironment {
			return nil
		}
		return c.subject
	}},
	{inAny, "homedir home", func(c *libraryCall) *value { return knownFolder(c, "~") }},
	{inAny, "tmpdir gettempdir", func(c *libraryCall) *value { return knownFolder(c, "/tmp") }},
	{inAny, "cwd getcwd", func(c *libraryCall) *value { return knownFolder(c, ".") }},
	{inAny, "mkdtemp mkdtempSync mktemp TemporaryDirectory", func(c *libraryCall) *value { return temporaryPath(c.invocation) }},
	{inPython, "mkstemp", func(c *libraryCall) *value {
		return listOf(temporaryPath(c.invocation), temporaryPath(c.invocation)) // the descriptor stands for the path
	}},
	{inPython, "expandvars", expandVariables},
	{inAny, "dirname", func(c *libraryCall) *value { return parentFolder(c.subject) }},

	{inPython, "input raw_input", builtin(func(c *libraryCall) *value { return c.in.dataFrom(FromInput, "", c.at) })},
	{inAny, "gethostname getfqdn hostname node uname", readsMachine("hostname", "os socket platform")},
	{inAny, "getuser getlogin userInfo", readsMachine("user", "os getpass")},
	{inAny, "networkInterfaces getnode", readsMachine("network", "os uuid")},
	{inAny, "paste read readSync", readsMachine("clipboard", "pyperclip clipboardy clipboard")},
	{inAny, "grab screenshot", readsMachine("screen", "ImageGrab pyautogui mss")},
	{inAny, "get_password get_credential getPassword findCredentials", readsMachine("keyring", "keyring keytar")},
	{inPython, "get_credentials", func(c *libraryCall) *value {
		if !c.isFrom("boto3 botocore") {
			return nil
		}
		return c.in.dataFrom(FromVariable, "AWS_SECRET_ACCESS_KEY", c.at)
	}},

	{inAny, "dotenv_values config", readsFile("dotenv", ".env")},
	{inPython, "netrc", readsFile("netrc", "~/.netrc")},
	{inAny, "connect Database DatabaseSync", readsFile("sqlite3 sqlite better-sqlite3", "")},
	{inPython, "read", func(c *libraryCall) *value {
		if c.receiver.comesFrom(func(name string) bool { return name == "configparser" }) {
			c.in.absorb(c.receiver, "", c.in.fileContent(c.invocation, c.arg(0)))
		}
		return nil
	}},
}

// scriptGlobals are the modules that a snippet may use without importing them, and JavaScript's global objects.
var scriptGlobals = text.WordSet(`os sys subprocess shutil socket base64 json glob pathlib urllib requests httpx fs path
	child_process http https net dns axios process console Deno Bun`)

// scriptMember reads a member of a text or an unknown value while a script is run. It returns nil to leave that to
// the general rules.
func (in *interpreter) scriptMember(v *value, name string, at place) *value {
	isModule := v.kind == kindUnknown && !v.called
	switch {
	case v.form == formEnvironment:
		return in.environmentVariable(name, at)
	case v.form == formStream:
		return v.streamMember(name)
	case isModule && (v.text == "os" && strings.HasPrefix(name, "environ") || name == "env" && hasEnvironment[v.text]):
		return &value{form: formEnvironment, taints: in.taintFrom(FromEnvironment, "", at)}
	case isModule && name == "stdin" && (v.text == "sys" || v.text == "process" || v.text == "Bun"):
		return in.dataFrom(FromInput, "", at)
	case isModule && v.text == "sys" && name == "executable":
		return textValue("python")
	case isModule && v.text == "process" && name == "execPath":
		return textValue("node")
	case isModule && v.text == "meta" && (name == "url" || name == "filename"):
		return textValue(at.file.path)
	case isModule && v.text == "meta" && name == "dirname":
		return textValue(path.Dir(at.file.path))
	case v.kind == kindText:
		return in.pathMember(v, name)
	case name == "length" || name == "size" || name == "status" || name == "status_code" || name == "returncode":
		return in.unknown
	case len(v.taints) > 0:
		return cmp.Or(argAt(v.args, -1, storedPrefix+name), &value{text: name, from: v, taints: withMarks(v.taints, markPart, 0)})
	}
	return nil
}

var hasEnvironment = text.WordSet("process Deno Bun meta")

// pathMember reads a member of a text that stands for a path object, a URL or an entry of a folder.
func (in *interpreter) pathMember(v *value, name string) *value {
	switch name {
	case "parent":
		return parentFolder(v)
	case "parents":
		return listOf(parentFolder(v), parentFolder(parentFolder(v)), parentFolder(parentFolder(parentFolder(v))))
	case "name":
		return v.withText(path.Base(v.text))
	case "path", "href", "suffix":
		return v
	case "hostname", "host":
		if _, rest, isURL := strings.Cut(v.text, "://"); isURL {
			host, _, _ := strings.Cut(rest, "/")
			return v.withText(host)
		}
	case "searchParams":
		return &value{text: name, from: v, taints: v.taints}
	case "length":
		return in.unknown
	}
	return &value{text: name, taints: v.taints}
}

func (v *value) withText(content string) *value {
	v = v.copy()
	v.text = content
	return v
}

func parentFolder(v *value) *value {
	if v.kind != kindText {
		return nil
	} else if v.text == "." || strings.HasSuffix(v.text, "..") {
		return v.withText(path.Join(v.text, ".."))
	} else if hasHole(v.text) && !strings.Contains(v.text, "/") {
		return v.withText(hole)
	}
	return v.withText(path.Dir(v.text))
}

// scriptIndex models the look-ups that differ while a script is run, or returns nil.
func (in *interpreter) scriptIndex(v, key *value, at place) *value {
	name, known := key.spelled()
	switch {
	case v.kind == kindUnion:
		return nil
	case v.form == formEnvironment && !known:
		return in.variableNamedBy(v, key, at)
	case known && len(key.taints) > 0: // a name that was decoded
		return in.index(v, textValue(name), at)
	case key.form == formRange && v.kind == kindText && strings.HasSuffix(at.code(), "[::-1]"):
		return reversedText(v)
	case key.kind == kindScalar && v.kind == kindUnknown && slices.ContainsFunc(v.taints, func(t taint) bool { return t.marks.has(markSplit) }):
		return v.derived(markPart)
	}
	return nil
}

// unknownKeyMember looks a name up among the fields of an object whose keys are not known. It may return nil.
func (in *interpreter) unknownKeyMember(object *value, name string, at place) (found *value) {
	for _, cell := range object.heap.slots {
		if v := in.read(cell); v != nil && cell.name == restKey {
			found = union(found, in.findMember(v, name, at))
		} else if hasHole(cell.name) && len(v.allTaints()) > 0 {
			found = union(found, v.derived(markPart))
		}
	}
	in.steps += len(object.heap.slots) / 8
	return found
}

// folderVariables are the environment variables that stand for a well-known folder.
var folderVariables = map[string]string{
	"HOME": "~", "USERPROFILE": "~", "APPDATA": "~/AppData/Roaming", "LOCALAPPDATA": "~/AppData/Local",
	"XDG_CONFIG_HOME": "~/.config", "TMPDIR": "/tmp", "TEMP": "/tmp", "TMP": "/tmp",
}

func (in *interpreter) environmentVariable(name string, at place) *value {
	if folder, isFolder := folderVariables[name]; isFolder {
		return textValue(folder).asUncertain()
	}
	return &value{kind: kindText, text: hole + variableEdge + name + variableEdge, taints: in.taintFrom(FromVariable, name, at)}
}

// variableNamedBy reads the variable that a key names. A key that came from the environment means a loop over it.
func (in *interpreter) variableNamedBy(environment, key *value, at place) (found *value) {
	for _, alt := range key.alternatives() {
		if name, known := alt.spelled(); known {
			found = union(found, in.environmentVariable(name, at))
		} else if slices.ContainsFunc(alt.taints, func(t taint) bool { return t.origin.outside.Kind == FromEnvironment }) {
			found = union(found, environment.derived(0))
		} else {
			found = union(found, in.dataFrom(FromVariable, showHoles(alt.bestText()), at))
		}
	}
	return found
}

// readVariable models os.getenv, and get on the environment or on other outside data.
func readVariable(c *libraryCall) *value {
	var found *value
	switch name, known := c.arg(0).spelled(); {
	case strings.HasPrefix(c.name, "getenv") || c.receiver != nil && c.receiver.form == formEnvironment:
		environment := &value{taints: c.in.taintFrom(FromEnvironment, "", c.at)}
		found = c.in.variableNamedBy(environment, c.arg(0, "key"), c.at)
	case known && c.receiver.is(kindUnknown) && len(c.receiver.taints) > 0:
		found = c.in.member(c.receiver, name, c.at)
	default:
		return nil
	}
	if fallback, _ := argAt(c.args, 1, "default").spelled(); fallback != "" {
		return union(found, textValue(fallback))
	}
	return found
}

var variableReference = text.LazyRegexp(`\$\{?(\w+)\}?|%(\w+)%`)

func expandVariables(c *libraryCall) *value {
	content, known := c.subject.spelled()
	if !known {
		return nil
	}
	var parts []*value
	from := 0
	for _, m := range variableReference().FindAllStringSubmatchIndex(content, maxTaints) {
		name := content[max(m[2], m[4]):max(m[3], m[5])]
		parts, from = append(parts, textValue(content[from:m[0]]), c.in.environmentVariable(name, c.at)), m[1]
	}
	return c.in.concat(c.at, append(parts, textValue(content[from:]))...)
}

func knownFolder(c *libraryCall, folder string) *value {
	if len(c.args) > 0 || c.receiver != nil && c.receiver.called {
		return nil
	}
	return textValue(folder).asUncertain()
}

// temporaryPath makes up a path for the call, so that a write to it and a later use of it can be paired.
func temporaryPath(c *invocation) *value {
	return textValue("/tmp/tmp" + strconv.Itoa(int(c.at.node.Start))).asUncertain()
}

// isFrom reports whether the callee comes from one of the modules or types, which are separated by spaces.
func (c *invocation) isFrom(owners string) bool {
	return c.receiver.comesFrom(func(name string) bool { return hasWord(owners, name) }) ||
		c.receiver == nil && hasWord(owners, c.name)
}

func readsMachine(what, owners string) callModel {
	return func(c *libraryCall) *value {
		if !c.isFrom(owners) {
			return nil
		}
		return c.in.dataFrom(FromMachine, what, c.at)
	}
}

// readsFile models a library that reads the file that it is given, or else its usual one.
func readsFile(owners, usual string) callModel {
	return func(c *libraryCall) *value {
		if !c.isFrom(owners) {
			return nil
		}
		name := cmp.Or(c.in.attribute(c.arg(0), "path"), argAt(c.args, 0, "dotenv_path"), textValue(usual))
		return c.in.fileContent(c.invocation, name)
	}
}

// fileContent returns what the file at a path holds.
func (in *interpreter) fileContent(c *invocation, name *value) *value {
	content := &value{called: true}
	for _, spelling := range in.spellings(name) {
		if spelling == "0" || spelling == "/dev/stdin" {
			content.taints = joinTaints(content.taints, in.taintFrom(FromInput, "", c.at))
		} else if strings.HasPrefix(spelling, "/proc/") && strings.HasSuffix(spelling, "/environ") {
			content.taints = joinTaints(content.taints, in.taintFrom(FromEnvironment, "", c.at))
		} else {
			content.taints = joinTaints(content.taints, in.taintFrom(FromFile, spelling, c.at))
		}
	}
	return content
}
