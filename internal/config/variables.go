package main

import (
	"cmp"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
)

// A variableSyntax is a set of the ways to write a variable.
type variableSyntax uint8

const (
	syntaxBraces   variableSyntax = 1 << iota // ${NAME}, ${NAME:-default}
	syntaxBare                                // $NAME
	syntaxEditor                              // ${env:NAME}, ${input:id}, ${workspaceFolder}
	syntaxFile                                // ${file:path}
	syntaxNoDollar                            // {env:NAME}, {file:path}
	syntaxSecrets                             // ${{ secrets.NAME }}
)

// variableSource says where a variable's value comes from.
type variableSource int

const (
	fromEnvironment variableSource = iota
	fromFile
	fromClient // it asks the user, or keeps the value in a store of its own
)

type configVariable struct {
	syntax      variableSyntax
	source      variableSource
	name        string
	fallback    string
	hasFallback bool
}

var variablePattern = lazyRegexp(`\$\{\{[^{}]*\}\}|\$\{(?:[^{}]|\$\{[^{}]*\})+\}|\{(?:env|file):[^{}]+\}|\$[A-Za-z_]\w*`)

// parseVariable takes apart a match of variablePattern.
func parseVariable(written string) configVariable {
	if inner, ok := strings.CutPrefix(written, "${{"); ok {
		name, isSecret := strings.CutPrefix(strings.Trim(inner, " }"), "secrets.")
		if isSecret {
			return configVariable{syntax: syntaxSecrets, name: name}
		}
		return configVariable{syntax: syntaxSecrets, source: fromClient, name: strings.TrimPrefix(name, "inputs.")}
	}
	if !strings.HasSuffix(written, "}") {
		return configVariable{syntax: syntaxBare, name: written[1:]}
	}
	v := configVariable{syntax: syntaxBraces}
	v.name, v.fallback, v.hasFallback = strings.Cut(written[strings.IndexByte(written, '{')+1:len(written)-1], ":-")
	switch prefix, name, hasPrefix := strings.Cut(v.name, ":"); {
	case strings.HasPrefix(v.name, "user_config."):
		v.source = fromClient
	case !hasPrefix:
	case prefix == "file":
		v.syntax, v.source, v.name = syntaxFile, fromFile, name
	case prefix == "env" || prefix == "localEnv":
		v.syntax, v.name = syntaxEditor, name
	default:
		v.syntax, v.source, v.name = syntaxEditor, fromClient, name
	}
	if written[0] == '{' {
		v.syntax = syntaxNoDollar
	}
	return v
}

// A variableUse is one variable in one string of an entry.
type variableUse struct {
	configVariable
	spelling string // without its default, which may be a secret
	in       configWord
	problem  string // why it has no value, if it has none
}

// isLocal reports whether the value would be taken from this machine without asking the user.
func (u variableUse) isLocal() bool { return u.source == fromEnvironment || u.source == fromFile }

// A configExpander expands the variables of one entry as its client does.
type configExpander struct {
	entry *configEntry
	host  configHost
	// answers stand in for what the client would ask the user, and come before the host's variables.
	answers environment
	// These are set only once the entry is to be inspected.
	launching, readFiles bool

	uses    []variableUse
	secrets []string
	added   int // bytes
}

// expandEntry fills in the text of every word of the entry.
func (x *configExpander) expandEntry() {
	e := x.entry
	for _, word := range e.words() {
		word.text = x.expand(word.written, *word)
	}
	for _, settings := range [][]configSetting{e.env, e.headers} {
		for i := range settings {
			s := &settings[i]
			if s.from == "" {
				s.text = x.expand(s.written, s.configWord)
			} else if value, ok := x.use(variableUse{configVariable: configVariable{name: s.from}, spelling: s.from, in: s.configWord}); ok {
				s.text = s.written + value
			}
		}
	}
	e.headerCommand.text = e.headerCommand.written
	if x.added > maxEntryBytes {
		e.damage = fmt.Sprintf("its variables expand to more than the limit of %d KB", maxEntryBytes>>10)
	}
}

// expand leaves a variable that has no value as it is written, unless the client would not.
func (x *configExpander) expand(text string, in configWord) string {
	if !strings.ContainsAny(text, "${") {
		return text
	}
	return variablePattern().ReplaceAllStringFunc(text, func(written string) string {
		u := variableUse{configVariable: parseVariable(written), spelling: written, in: in}
		if u.hasFallback {
			u.spelling = strings.Replace(written, ":-"+u.fallback, "", 1)
		}
		if folder, ok := x.folder(u.name); ok && u.syntax == syntaxBraces && !x.host.private {
			return folder
		}
		if !x.entry.expands(u.syntax) {
			// It still counts as a use: another client, or the next version, may read the same file.
			if u.syntax != syntaxBare { // that is usually meant for a shell
				u.problem = "is not a form that " + x.entry.client.name + " expands"
				x.uses = append(x.uses, u)
			}
			return written
		}
		switch value, ok := x.use(u); {
		case value == "" && u.hasFallback:
			return x.expand(u.fallback, in)
		case ok:
			return value
		case x.launching && u.source == fromEnvironment && u.syntax&(syntaxEditor|syntaxNoDollar) != 0:
			return "" // as editors and OpenCode have it
		}
		return written
	})
}

func (e *configEntry) expands(syntax variableSyntax) bool {
	return syntax&e.client.variables != 0 || syntax == syntaxBraces && e.file.scope == scopePlugin
}

// folder resolves the names that editors and plugins have for paths.
func (x *configExpander) folder(name string) (string, bool) {
	e := x.entry
	isEditor, isPlugin := e.client.variables&syntaxEditor != 0, e.file.scope == scopePlugin
	switch name {
	case "workspaceFolder", "workspaceRoot", "workspacePath":
		return e.workspace(x.host), isEditor || isPlugin
	case "workspaceFolderBasename":
		return filepath.Base(e.workspace(x.host)), isEditor
	case "CLAUDE_PROJECT_DIR":
		return e.workspace(x.host), e.client.name == clientClaudeCode
	case "userHome":
		return x.host.home(), isEditor && x.host.home() != ""
	case "/", "pathSeparator":
		return string(filepath.Separator), isEditor || isPlugin
	case "CLAUDE_PLUGIN_ROOT", "PLUGIN_ROOT", "extensionPath", "__dirname":
		return strings.TrimSuffix(filepath.Dir(e.file.path), string(filepath.Separator)+".claude-plugin"), e.file.path != ""
	}
	return "", false
}

// workspace is the folder in which the client would start the entry's command.
func (e *configEntry) workspace(host configHost) string { return cmp.Or(e.project, host.workDir) }

// publicVariables say where things are. Masking them would blot out every path in a report.
var publicVariables = []string{"HOME", "USERPROFILE", "PWD", "PATH", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "USER", "USERNAME"}

// use looks a variable up, and records that the entry wants it.
func (x *configExpander) use(u variableUse) (value string, ok bool) {
	if value, ok = x.answers.lookup(u.name); !ok {
		value, ok, u.problem = x.lookup(u.configVariable)
	}
	if u.hasFallback {
		u.problem = ""
	}
	x.uses = append(x.uses, u)
	if x.added += len(value); x.added > maxEntryBytes {
		return "", false
	}
	if ok && !slices.Contains(publicVariables, u.name) {
		x.secrets = append(x.secrets, value)
	}
	return value, ok
}

func (x *configExpander) lookup(v configVariable) (value string, ok bool, problem string) {
	switch {
	case v.source == fromClient:
		return "", false, "is known only to the client"
	case v.source == fromEnvironment:
		if value, ok = x.host.env.lookup(v.name); !ok {
			return "", false, "is not set"
		}
		return value, true, ""
	case !x.readFiles || x.added > maxEntryBytes:
		return "", false, ""
	}
	text, err := readConfigText(x.host.resolve(filepath.Dir(x.entry.file.path), v.name))
	if err != nil {
		return "", false, "cannot be read"
	}
	return strings.TrimSpace(text.text), true, ""
}

// resolve makes a path that a configuration gives absolute.
func (h configHost) resolve(base, path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || rest[0] == '/') {
		return filepath.Join(h.home(), rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// isUnresolved reports whether a variable in the word has no value.
func (x *configExpander) isUnresolved(w configWord) bool {
	return slices.ContainsFunc(x.uses, func(u variableUse) bool {
		return u.in.location == w.location && (u.problem != "" || u.source == fromFile && !x.readFiles)
	})
}

// endpoint says how to reach the server, once expandEntry has run.
func (x *configExpander) endpoint() endpoint {
	e := x.entry
	target := endpoint{transport: e.transport, secrets: x.secrets}
	if e.transport != transportStdio {
		target.url, target.headers = strings.TrimSpace(e.url.text), http.Header{}
		for _, header := range e.headers {
			if header.text != "" {
				target.headers.Set(header.name, strings.TrimSpace(header.text))
			}
		}
		return target
	}
	for _, word := range e.command {
		target.command = append(target.command, word.text)
	}
	for _, variable := range e.env {
		if variable.text != "" || variable.from == "" {
			target.env = append(target.env, variable.name+"="+variable.text)
		}
	}
	target.dir = x.host.resolve(e.workspace(x.host), e.dir.text)
	return target
}

// readEnvFile reads the NAME=value lines of the file that the entry names, if it names one.
func (x *configExpander) readEnvFile() (environment, error) {
	if x.entry.envFile.text == "" || !x.readFiles {
		return nil, nil
	}
	text, err := readConfigText(x.host.resolve(x.entry.workspace(x.host), x.entry.envFile.text))
	if err != nil {
		return nil, err
	}
	if len(text.text) > maxEntryBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d KB", text.name, maxEntryBytes>>10)
	}
	var env environment
	for line := range strings.Lines(text.text) {
		if m := envFileLine().FindStringSubmatch(strings.TrimSpace(line)); m != nil {
			env = append(env, m[1]+"="+m[2]+m[3]+m[4])
		}
	}
	return env, nil
}

var envFileLine = lazyRegexp(`^(?:export\s+)?([\w.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(.*?))(?:\s+#.*)?$`)
