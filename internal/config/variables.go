// Expands the variables in an entry as its own client would.

package config

import (
	"cmp"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/launcher"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A variableSyntax is a set of the ways to write a variable.
type variableSyntax uint8

const (
	syntaxBraces   variableSyntax = 1 << iota // ${NAME}, ${NAME:-default}
	syntaxBare                                // $NAME
	syntaxEditor                              // ${env:NAME}, ${input:id}, ${workspaceFolder}
	syntaxInput                               // ${input:id} alone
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

type variable struct {
	syntax      variableSyntax
	source      variableSource
	name        string
	fallback    string
	hasFallback bool
}

var VariablePattern = text.LazyRegexp(`\$\{\{[^{}]*\}\}|\$\{(?:[^{}]|\$\{[^{}]*\})+\}|\{(?:env|file):[^{}]+\}|\$[A-Za-z_]\w*`)

// parseVariable takes apart a match of VariablePattern.
func parseVariable(written string) variable {
	if inner, ok := strings.CutPrefix(written, "${{"); ok {
		name, isSecret := strings.CutPrefix(strings.Trim(inner, " }"), "secrets.")
		if isSecret {
			return variable{syntax: syntaxSecrets, name: name}
		}
		return variable{syntax: syntaxSecrets, source: fromClient, name: strings.TrimPrefix(name, "inputs.")}
	}
	if !strings.HasSuffix(written, "}") {
		return variable{syntax: syntaxBare, name: written[1:]}
	}
	v := variable{syntax: syntaxBraces}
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
		v.syntax, v.source, v.name = syntaxEditor|syntaxInput, fromClient, name
	}
	if written[0] == '{' {
		v.syntax = syntaxNoDollar
	}
	return v
}

// A variableUse is one variable in one string of an entry.
type variableUse struct {
	variable
	spelling string // without its default, which may be a secret
	in       word
	problem  string // why it has no value, if it has none
}

// isLocal reports whether the value would be taken from this machine without asking the user.
func (u variableUse) isLocal() bool { return u.source == fromEnvironment || u.source == fromFile }

// An Expander expands the variables of one entry as its client does.
type Expander struct {
	Entry *Entry
	Host  Host
	// Answers stand in for what the client would ask the user, and come before the host's variables.
	Answers model.Environment
	// These are set only once the entry is to be inspected.
	Launching, ReadFiles bool

	withholding bool // see Withheld

	uses     []variableUse
	expanded model.Environment // the variables that had a value, but for the public ones
	added    int               // bytes
}

// ExpandEntry fills in the text of every word of the entry.
func (x *Expander) ExpandEntry() {
	e := x.Entry
	for _, word := range e.words() {
		word.Text = x.expand(word.Written, *word)
	}
	for _, settings := range [][]setting{e.env, e.headers} {
		for i := range settings {
			s := &settings[i]
			if s.from == "" {
				s.Text = x.expand(s.Written, s.word)
			} else if value, ok := x.use(variableUse{variable: variable{name: s.from}, spelling: s.from, in: s.word}); ok {
				s.Text = s.Written + value
			}
		}
	}
	e.headerCommand.Text = e.headerCommand.Written
	if x.added > limits.EntryBytes {
		e.Damage = fmt.Sprintf("its variables expand to more than the limit of %d KB", limits.EntryBytes>>10)
	}
}

// expand leaves a variable that has no value as it is written, unless the client would not.
func (x *Expander) expand(text string, in word) string {
	if !strings.ContainsAny(text, "${") {
		return text
	}
	return VariablePattern().ReplaceAllStringFunc(text, func(written string) string {
		u := variableUse{variable: parseVariable(written), spelling: written, in: in}
		if u.hasFallback {
			u.spelling = strings.Replace(written, ":-"+u.fallback, "", 1)
		}
		if name, ok := strings.CutPrefix(u.name, "user_config."); ok && !u.hasFallback {
			u.fallback = x.Entry.userConfig.Get(name, "default").Scalar()
			u.hasFallback = u.fallback != "" && !strings.Contains(u.fallback, "user_config.") // or it would never end
			x.added += len(u.fallback)
		}
		if folder, ok := x.folder(u.name); ok && u.syntax == syntaxBraces && !x.Host.Private {
			if x.withholding {
				return launcher.Withhold(u.name)
			}
			return folder
		}
		if !x.Entry.expands(u.syntax) {
			// It still counts as a use: another client, or the next version, may read the same file.
			if u.syntax != syntaxBare { // that is usually meant for a shell
				u.problem = "is not a form that " + x.Entry.client.name + " expands"
				x.uses = append(x.uses, u)
			}
			return written
		}
		switch value, ok := x.use(u); {
		case x.added > limits.EntryBytes:
		case value == "" && u.hasFallback:
			return x.expand(u.fallback, in)
		case ok:
			return value
		case x.Launching && u.source == fromEnvironment && u.syntax&(syntaxEditor|syntaxNoDollar) != 0:
			return "" // as editors and OpenCode have it
		}
		return written
	})
}

func (e *Entry) expands(syntax variableSyntax) bool {
	return syntax&e.client.variables != 0 || syntax == syntaxBraces && e.File.Scope == model.ScopePlugin
}

// folder resolves the names that editors and plugins have for paths.
func (x *Expander) folder(name string) (string, bool) {
	e := x.Entry
	isEditor, isPlugin := e.client.variables&syntaxEditor != 0, e.File.Scope == model.ScopePlugin
	switch name {
	case "workspaceFolder", "workspaceRoot", "workspacePath":
		return e.workspace(x.Host), isEditor || isPlugin
	case "workspaceFolderBasename":
		return filepath.Base(e.workspace(x.Host)), isEditor
	case "CLAUDE_PROJECT_DIR":
		return e.workspace(x.Host), e.client.name == clientClaudeCode
	case "userHome":
		return x.Host.home(), isEditor && x.Host.home() != ""
	case "/", "pathSeparator":
		return string(filepath.Separator), isEditor || isPlugin
	case "CLAUDE_PLUGIN_ROOT", "PLUGIN_ROOT", "extensionPath", "__dirname":
		return e.File.pluginFolder(), e.File.path != ""
	}
	return "", false
}

// workspace is the folder in which the client would start the entry's command.
func (e *Entry) workspace(host Host) string { return cmp.Or(e.project, host.WorkDir) }

// publicVariables say where things are. Masking them would blot out every path in a report.
var publicVariables = []string{
	"HOME", "USERPROFILE", "PWD", "PATH", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "USER", "USERNAME",
}

// use looks a variable up, and records that the entry wants it.
func (x *Expander) use(u variableUse) (value string, ok bool) {
	value, ok = x.Answers.Lookup(u.name)
	if !ok {
		value, ok, u.problem = x.lookup(u.variable)
		if x.withholding && (value != "" || u.source == fromFile) {
			value, ok = launcher.Withhold(u.name), true
		}
	}
	if u.hasFallback {
		u.problem = ""
	}
	x.uses = append(x.uses, u)
	x.added += len(value)
	if x.added > limits.EntryBytes {
		return "", false
	}
	if ok && !slices.Contains(publicVariables, u.name) {
		x.expanded = append(x.expanded, u.name+"="+value)
	}
	return value, ok
}

func (x *Expander) lookup(v variable) (value string, ok bool, problem string) {
	switch {
	case v.source == fromClient:
		return "", false, "is known only to the client"
	case v.source == fromEnvironment:
		value, ok = x.Host.Env.Lookup(v.name)
		if !ok {
			return "", false, "is not set"
		}
		return value, true, ""
	case !x.ReadFiles || x.added > limits.EntryBytes:
		return "", false, ""
	}
	content, err := x.Host.readFile(x.Host.resolve(filepath.Dir(x.Entry.File.path), v.name))
	if err != nil {
		return "", false, "cannot be read"
	}
	return strings.TrimSpace(content.Text), true, ""
}

// resolve makes a path that a configuration gives absolute.
func (h Host) resolve(base, path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || rest[0] == '/') {
		return filepath.Join(h.home(), rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// IsUnresolved reports whether a variable in the word has no value.
func (x *Expander) IsUnresolved(w word) bool {
	return slices.ContainsFunc(x.uses, func(u variableUse) bool {
		return u.in.Location == w.Location && (u.problem != "" || u.source == fromFile && !x.ReadFiles)
	})
}

// Endpoint says how to reach the server, once ExpandEntry has run.
func (x *Expander) Endpoint() model.Endpoint {
	e := x.Entry
	target := model.Endpoint{Transport: e.Transport, Expanded: x.expanded}
	if e.Transport != model.TransportStdio {
		target.URL, target.Headers = strings.TrimSpace(e.URL.Text), http.Header{}
		for _, header := range e.headers {
			if header.Text != "" {
				target.Headers.Set(header.name, strings.TrimSpace(header.Text))
			}
		}
		return target
	}
	for _, word := range e.Command {
		target.Command = append(target.Command, word.Text)
	}
	for _, variable := range e.env {
		if variable.Text != "" || variable.from == "" {
			target.Env = append(target.Env, variable.name+"="+variable.Text)
		}
	}
	target.Dir = x.Host.resolve(e.workspace(x.Host), e.dir.Text)
	return target
}

// ReadEnvFile reads the NAME=value lines of the file that the entry names, if it names one.
func (x *Expander) ReadEnvFile() (model.Environment, error) {
	if x.Entry.EnvFile.Text == "" || !x.ReadFiles {
		return nil, nil
	}
	content, err := x.Host.readFile(x.Host.resolve(x.Entry.workspace(x.Host), x.Entry.EnvFile.Text))
	if err != nil {
		return nil, err
	}
	if len(content.Text) > limits.EntryBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d KB", content.Name, limits.EntryBytes>>10)
	}
	return parseEnvFile(content.Text), nil
}

func parseEnvFile(content string) (env model.Environment) {
	for line := range strings.Lines(content) {
		if m := envFileLine().FindStringSubmatch(strings.TrimSpace(line)); m != nil {
			env = append(env, m[1]+"="+m[2]+m[3]+m[4])
		}
	}
	return env
}

var envFileLine = text.LazyRegexp(`^(?:export\s+)?([\w.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(.*?))(?:\s+#.*)?$`)
