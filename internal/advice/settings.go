// The variables, options and operands that a server asks for, and the made-up values that get it started.

package advice

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A shape is the form of value that a server may insist on. Its text is the placeholder.
type shape string

const (
	shapeWord  shape = "placeholder"
	shapeURL   shape = "https://example.com"
	shapeHost  shape = "example.com"
	shapeEmail shape = "user@example.com"
	shapePort  shape = "8080"
	shapePath  shape = "."
)

// IsPlaceholder reports whether a value is one that a remedy gives. It is no secret.
func IsPlaceholder(value string) bool {
	return slices.Contains([]shape{shapeWord, shapeURL, shapeHost, shapeEmail, shapePort, shapePath, "~/data"}, shape(value)) ||
		prefixedPlaceholder().MatchString(value)
}

var prefixedPlaceholder = text.LazyRegexp(`^[\w.-]{1,40}` + string(shapeWord) + `$`)

var shapesByWord = map[string]shape{
	"url": shapeURL, "uri": shapeURL, "endpoint": shapeURL, "addr": shapeURL, "address": shapeURL, "dsn": shapeURL,
	"host": shapeHost, "hostname": shapeHost, "domain": shapeHost, "email": shapeEmail, "port": shapePort,
	"dir": shapePath, "directory": shapePath, "folder": shapePath, "path": shapePath, "root": shapePath, "file": shapePath,
	"location": shapePath, "workspace": shapePath,
}

// shapeOf goes by the last word of a name.
func shapeOf(name string) shape {
	if words := text.NameWords(name); len(words) > 0 && shapesByWord[words[len(words)-1]] != "" {
		return shapesByWord[words[len(words)-1]]
	}
	return shapeWord
}

var (
	variableName       = text.LazyRegexp(`\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b`)
	mixedCaseName      = text.LazyRegexp(`\b[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)+\b`)
	errorCode          = text.LazyRegexp(`^(ERR|EAI|UND|UV)_|_(NOT_FOUND|ERROR|FAILED|INVALID|MISSING|REQUIRED)$|^(NODE|YOUR)_`)
	optionName         = text.LazyRegexp(`(?:^|[\s'"(\x60/])(--[a-z][\w-]{1,40})|(?i:required (?:arguments?|options?): )([a-z][\w-]{1,40})`)
	variableRead       = text.LazyRegexp(`(?:\benv\??\.|\benv(?:iron)?(?:\.get\(|\[)["']|[gG]etenv\(["'])([A-Z][A-Z0-9_]{2,60})`)
	variableDocumented = text.LazyRegexp(`"([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)"`)
	mentionsVariables  = text.LazyRegexp(`(?i)\benv(ironment)?\b`)
	lackWords          = text.LazyRegexp(`(?i)requir|missing|not (?:set|found|defined|provided|configured|specified)|must|please|KeyError|` +
		`without|empty|undefined|invalid|not enough|\b(?:no|set|pass|provide|specify|export|needs?|expected)\b`)
	operandWords  = text.LazyRegexp(`(?i)\bargument|\boperand|\bsubcommand|\b(?:specify|provide|need) (?:a |at least one )|^usage`)
	unknownOption = text.LazyRegexp(`(?i)\b(?:unknown|unrecognized|unexpected) (?:option|argument|flag)`)
	usageLine     = text.LazyRegexp(`(?im)^\s*usage:.*$`)
	operandName   = text.LazyRegexp(`\s<([\w -]{1,40})>`)
	optionalPart  = text.LazyRegexp(`\[[^\]]*\]`)
	stdioCommand  = text.LazyRegexp(`(?m)^\s+(?:\S+ )?(stdio|--stdio|start|serve|run|mcp)(?:\s{2,}| [\[<])`)
)

const madeUpValue = "; a made-up value is often enough to list its tools"

// namedVariables finds the variables that a complaint names, or that are listed below it.
func namedVariables(f Failure, said string) Remedy {
	if !complaint().MatchString(said) {
		return Remedy{}
	}
	names := variableName().FindAllString(said, 50)
	if len(names) == 0 && mentionsVariables().MatchString(said) {
		names = mixedCaseName().FindAllString(said, 1) // any further ones are alternatives, such as a key's file
	}
	if len(names) == 0 && mentionsVariables().MatchString(said) {
		names = variableName().FindAllString(f.Stderr, 50)
	}
	return supplyVariables(f, slices.DeleteFunc(names, errorCode().MatchString))
}

// wantedValue finds the first of the values that a complaint allows, or the start that it insists on.
var wantedValue = text.LazyRegexp(`(?i)(?:expected(?: one of)?|one of|(starts? with)):? \[?\\?['"\x60]([\w.-]{1,40})\\?['"\x60]`)

var refusalWords = text.LazyRegexp(`(?i)invalid|not (?:a )?valid|format|malformed|prefix`)

// refusedPlaceholder gives a made-up variable a better value: the one that a complaint spells, or else one that starts
// like the README's example. A complaint is about the variable that is named last before it, or else first after it.
func refusedPlaceholder(f Failure, said string) Remedy {
	better := func(name, value string) Remedy {
		return Remedy{Why: "it needs another kind of value in " + name, Env: model.Environment{name + "=" + value}}
	}
	isMadeUp := func(name string) bool { return f.Env.Get(name) == string(shapeWord) }
	for _, m := range wantedValue().FindAllStringSubmatchIndex(f.Stderr, 10) {
		name, value := variableName().FindString(f.Stderr[m[1]:]), f.Stderr[m[4]:m[5]]
		if before := variableName().FindAllString(f.Stderr[:m[0]], -1); len(before) > 0 {
			name = before[len(before)-1]
		}
		if isPrefix := m[2] >= 0; isPrefix {
			value += string(shapeWord)
		}
		if isMadeUp(name) {
			return better(name, value)
		}
	}
	for _, name := range f.Code.Variables {
		if prefix := f.Code.Prefixes[name]; prefix != "" && isMadeUp(name) && refusalWords().MatchString(said) {
			return better(name, prefix+string(shapeWord))
		}
	}
	return Remedy{}
}

// impliedVariables is for a complaint such as "the URL cannot be empty". Of the variables that the code reads, it takes
// those whose names end in a word of the complaint. If that speaks only of variables, it takes the credentials.
func impliedVariables(f Failure, said string) Remedy {
	if !lackWords().MatchString(said) {
		return Remedy{}
	}
	names := f.Code.endingIn(slices.DeleteFunc(text.NameWords(said), func(word string) bool { return word == "env" || word == "file" }))
	if len(names) == 0 && mentionsVariables().MatchString(said) {
		names = f.Code.endingIn(strings.Fields("token key secret password id"))
	}
	return supplyVariables(f, names)
}

// ForNoTools is for a server that declares tools and lists none, as many do until they have a key.
func ForNoTools(f Failure) Remedy {
	return supplyVariables(f, f.Code.endingIn([]string{"token", "key"}))
}

// impliedOption takes the first documented option whose words all stand in a complaint such as "provide a project id".
func impliedOption(f Failure, said string) Remedy {
	complained := text.NameWords(said)
	for _, name := range f.Code.Options {
		isUnnamed := slices.ContainsFunc(text.NameWords(name), func(word string) bool { return !slices.Contains(complained, word) })
		if !isUnnamed && lackWords().MatchString(said) && !strings.Contains(strings.Join(f.Command, " "), name) {
			return Remedy{Why: "it needs an option" + madeUpValue, Args: []string{name + "=" + string(shapeOf(name))}}
		}
	}
	return Remedy{}
}

// Settings are what a server's code shows of how it is configured.
type Settings struct {
	Variables   []string // that it reads, or that its package documents
	Options     []string // that its README gives a value in a client's configuration
	StdioOption []string // the arguments that select that transport, if it spells any
	// Prefixes has how a variable's value starts in the README's first example, such as "sk_live_". The rest is never
	// taken, since it could be someone's key.
	Prefixes map[string]string
}

// endingIn returns the variables whose names end in one of the words.
func (s Settings) endingIn(words []string) []string {
	return slices.DeleteFunc(slices.Clone(s.Variables), func(name string) bool {
		return !slices.Contains(words, strings.ToLower(name[strings.LastIndexByte(name, '_')+1:])) || errorCode().MatchString(name)
	})
}

var optionDocumented = text.LazyRegexp(`"(--[a-z][\w-]{1,40})=`)

var prefixDocumented = text.LazyRegexp(`\b([A-Z][A-Z0-9_]{2,60})"?\s*[:=]\s*["']?((?:[a-zA-Z]{2,8}[._-]){1,2})`)

// prefixesIn passes over examples such as "your_key".
func prefixesIn(readme string, mostNames int) map[string]string {
	const prose text.WordList = "your my the insert enter paste replace"
	prefixes := map[string]string{}
	for _, m := range prefixDocumented().FindAllStringSubmatch(readme, mostNames) {
		if first := m[2][:strings.IndexAny(m[2], "._-")]; prefixes[m[1]] == "" && !prose.Has(strings.ToLower(first)) {
			prefixes[m[1]] = m[2]
		}
	}
	return prefixes
}

var stdioOption = text.LazyRegexp(`--stdio\b|--(?:transport|mode)[ =]stdio\b|--transport <`)

// SettingsNear reads a script, the code beside and below it, and its package's README and server.json.
func SettingsNear(script string) (found Settings) {
	const mostFolders, mostNames, mostLevels = 200, 200, 4
	room, folders := 16<<20, 0
	read := func(path string, variables *regexp.Regexp) {
		if room <= 0 || !files.IsRegular(path) {
			return
		}
		if file, err := files.Read(path); err == nil {
			room -= len(file.Text) + 4096
			for _, m := range variables.FindAllStringSubmatch(file.Text, mostNames) {
				if !slices.Contains(found.Variables, m[1]) && len(found.Variables) < mostNames {
					found.Variables = append(found.Variables, m[1])
				}
			}
			if filepath.Base(path) == "README.md" {
				found.Prefixes = prefixesIn(file.Text, mostNames)
				for _, m := range optionDocumented().FindAllStringSubmatch(file.Text, mostNames) {
					found.Options = append(found.Options, m[1])
				}
			}
			if len(found.StdioOption) == 0 {
				found.StdioOption = strings.Fields(strings.Replace(stdioOption().FindString(file.Text), "<", "stdio", 1))
			}
		}
	}
	if script == "" {
		return found
	}
	script = files.RealPath(script)
	read(script, variableRead())
	for folder, up := filepath.Dir(script), 0; up < mostLevels; folder, up = filepath.Dir(folder), up+1 {
		if files.IsRegular(filepath.Join(folder, "package.json")) {
			read(filepath.Join(folder, "server.json"), variableDocumented())
			read(filepath.Join(folder, "README.md"), variableDocumented())
			break
		}
	}
	for folder := range (files.Walker{List: os.ReadDir, Skip: files.Generated, Enter: files.UnlessHidden}).Walk(filepath.Dir(script)) {
		if folders++; folders > mostFolders {
			break
		}
		for _, entry := range folder.Entries {
			if entry.Type().IsRegular() && filepath.Ext(entry.Name()) == filepath.Ext(script) && filepath.Ext(script) != "" {
				read(folder.PathOf(entry), variableRead())
			}
		}
	}
	return found
}

func supplyVariables(f Failure, names []string) (r Remedy) {
	const mostVariables = 6
	var lacking []string
	for _, name := range names {
		if _, given := f.Env.Lookup(name); !given && !slices.Contains(lacking, name) && len(lacking) < mostVariables {
			lacking = append(lacking, name)
			r.Env = append(r.Env, name+"="+string(shapeOf(name)))
		}
	}
	if len(lacking) > 0 {
		r.Why = "it needs " + text.FirstFew(lacking) + madeUpValue
	}
	return r
}

func namedOptions(f Failure, said string) (r Remedy) {
	if !lackWords().MatchString(said) { // what a usage line shows outside brackets is required
		said = optionalPart().ReplaceAllString(usageLine().FindString(f.Stderr), "")
	}
	for _, m := range optionName().FindAllStringSubmatch(said, 4) {
		name := "--" + strings.TrimPrefix(m[1]+m[2], "--")
		isGiven := func(word string) bool { return word == name || strings.HasPrefix(word, name+"=") }
		if name != "--help" && !unknownOption().MatchString(said) && !slices.ContainsFunc(slices.Concat(f.Command, r.Args), isGiven) {
			r.Why, r.Args = "it needs an option"+madeUpValue, append(r.Args, name+"="+string(shapeOf(name)))
		}
	}
	return r
}

// missingOperand goes by the usage text if there is one, and otherwise by the words of the complaint.
func missingOperand(f Failure, said string) (r Remedy) {
	if m := stdioCommand().FindStringSubmatch(f.Stderr); m != nil && !slices.Contains(f.Command, m[1]) &&
		strings.Contains(strings.ToLower(f.Stderr), "commands") {
		return Remedy{Why: "it printed its usage, and seems to need a subcommand", Args: m[1:2]}
	}
	if !operandWords().MatchString(said) {
		return r
	}
	usage := optionalPart().ReplaceAllString(usageLine().FindString(f.Stderr), "")
	for _, m := range operandName().FindAllStringSubmatch(usage, 3) {
		r.Args = append(r.Args, string(shapeOf(m[1])))
	}
	if len(r.Args) == 0 {
		r.Args = []string{string(shapeWord)}
		if i := slices.IndexFunc(text.NameWords(said), func(word string) bool { return shapesByWord[word] != "" }); i >= 0 {
			r.Args[0] = string(shapesByWord[text.NameWords(said)[i]])
		}
	}
	if slices.Contains(f.Command, r.Args[0]) {
		return Remedy{}
	}
	r.Why = "it needs an argument" + madeUpValue
	return r
}
