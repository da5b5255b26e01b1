// Reads the text that an agent loads, and notes its abilities: what it makes the client run, load or allow.

package agent

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// An item's abilities are listed as keys: those of its front matter, and these.
const (
	abilityCommand = "inline-command"
	abilityImport  = "import"
	abilityKeys    = abilityCommand + " " + abilityImport
)

var (
	// inlineCommand is run by the client as it loads the file, before the model sees anything.
	inlineCommand = text.LazyRegexp("(?:^|[\\s(*_>:\"'])!`([^`]+)`|(?m:^\\s*```!\\s*$)((?s:.*?))```|!\\{([^\\n]+)\\}")
	// imported is Claude Code's and Gemini CLI's @path, Gemini CLI's @{path}, or Kiro's #[[file:path]].
	imported = text.LazyRegexp(`@\{([^}\n]+)\}|#\[\[file:([^\]\n]+)\]\]|(?:^|[\s(*_\[>])@((?:\\ |[^\s\\])+)`)
	// namedInPlugin is a file of the plugin or the skill, as its texts name it to the model.
	namedInPlugin = text.LazyRegexp(`\$\{?(?:\w*PLUGIN_ROOT|extensionPath)\}?/([\w./@-]*\w)`)
	inInstalled   = text.LazyRegexp(`(?:\.git|node_modules|[\w.-]*env[\w.-]*|site-packages)/[\w./@-]*\w`)
)

// readMain reads the file that the agent loads, and whatever that has the client run or load with it.
func (r *itemReader) readMain() *text.File {
	file := r.load(r.from, r.file)
	if file == nil {
		return nil
	}
	if endingOf(r.file) != "toml" && strings.Contains(file.Text, "\r") { // in Markdown and YAML, a carriage return ends a line
		file = &text.File{Name: file.Name, Text: loneCR.Replace(file.Text)}
	}
	r.mainText = lowerASCII(file.Text)
	r.judgeMain(file)
	r.readFrontMatter(file)
	var prompt document.Value
	if endingOf(r.file) == "toml" { // where the text has escapes
		fields, _ := document.ParseTOMLFile(file)
		prompt = fields.Get("prompt")
	}
	if prompt.Present() {
		r.readInlineCommands(&text.File{Text: prompt.Str()}, func(int) text.Position { return prompt.Position() })
	} else if r.Kind != model.AgentInstructions {
		r.readInlineCommands(file, file.Position)
	}
	if r.Kind != model.AgentSkill { // which first reads its own folder
		for _, name := range append([]string{r.file}, r.links...) {
			r.readImports(file, name, 0)
		}
		r.readNamedFiles(file)
	}
	return file
}

func (r *itemReader) addAbility(name, value string, at text.Position) {
	key := newKey(name, document.ToJSON(value), false)
	key.Position = at
	r.Abilities = append(r.Abilities, key)
}

func (r *itemReader) readInlineCommands(file *text.File, position func(offset int) text.Position) {
	eachMatch(file.Text, inlineCommand, []string{"!`", "```!", "!{"}, func(line string, offset int) {
		r.addAbility(abilityCommand, strings.ReplaceAll(line, "\r\n", "\n"), position(offset))
		from := r.startingPoint(r.root).at(position(offset))
		from.inline = true
		r.readCommand(line, from)
	})
}

// eachMatch tries a pattern near each of some clues in a text, and visits its last group that matched.
func eachMatch(content string, pattern func() *regexp.Regexp, clues []string, visit func(match string, offset int)) {
	first := len(content)
	for _, clue := range clues {
		if i := strings.Index(content[:first], clue); i >= 0 {
			first = i
		}
	}
	if first == len(content) {
		return
	}
	start := strings.LastIndexByte(content[:first], '\n') + 1
	for _, m := range pattern().FindAllStringSubmatchIndex(content[start:], -1) {
		last := len(m) - 2
		for m[last] < 0 {
			last -= 2
		}
		visit(content[start+m[last]:start+m[last+1]], start+m[last])
	}
}

// eachMatchInLines is eachMatch for a pattern that keeps to one line. It is tried only on lines with a clue.
func eachMatchInLines(content string, pattern func() *regexp.Regexp, clues []string, visit func(match string, offset int)) {
	if !slices.ContainsFunc(clues, func(clue string) bool { return strings.Contains(content, clue) }) {
		return
	}
	offset := 0
	for line := range strings.Lines(content) {
		eachMatch(line, pattern, clues, func(match string, at int) { visit(match, offset+at) })
		offset += len(line)
	}
}

const deepestImport = 5 // Gemini CLI's limit; Claude Code's is 4

// readImports follows "@path", with which a text takes in another file of any name.
func (r *itemReader) readImports(file *text.File, at string, depth int) {
	eachMatchInLines(file.Text, imported, []string{"@", "#[[file:"}, func(written string, offset int) {
		written, _, _ = strings.Cut(strings.ReplaceAll(written, `\ `, " "), "#")
		name := strings.TrimRight(written, ".,;:!?)]*_\"'`")
		isOutside := strings.HasPrefix(name, "~/") || path.IsAbs(name) || !isBelow(r.from.root, path.Join(path.Dir(at), name))
		if isOutside || redact.IsKeyFile(name) && !strings.Contains(name, "/") {
			r.addAbility(abilityImport, name, file.Position(offset))
		}
		if isOutside && redact.IsKeyFile(name) {
			r.observe(model.Observation{
				Rule: ruleLinkOutside, Quote: model.QuoteAll("@" + name), Position: file.Position(offset),
				Detail: "The client puts that file in front of the model.",
			})
			return
		}
		from := startingPoint{folders: []string{path.Dir(at)}}
		if depth == 0 { // commands and rules name files from the project's root
			from = r.startingPoint(path.Dir(at))
		}
		for _, target := range config.WithoutRepeats(append(r.candidates(name, from), r.candidates(written, from)...)) {
			if depth < deepestImport && (r.mayPin(target) || r.pinLink(target)) {
				r.addAbility(abilityImport, r.pathOf(target), file.Position(offset))
				r.readImported(target, depth)
			}
		}
	})
}

func (r *itemReader) readImported(target string, depth int) {
	if _, known := r.recorded[r.pathOf(target)]; known || !r.mayRead(target) {
		return
	}
	inner := r.load(r.from, target)
	if i, ok := r.recorded[r.pathOf(target)]; ok && inner != nil {
		// Whatever else it is, here it is only read. A skill's own file can be run at the skill's word.
		r.Files[i].Prose = r.Files[i].Prose || r.Kind != model.AgentSkill || !isBelow(r.root, target)
		r.judgeImported(inner)
		if !isScriptName(target) { // in code, @ is seldom an import
			r.readImports(inner, target, depth+1)
		}
	}
}

// judgeImported judges a file that is put in front of the model: as prose, unless it is for a shell.
func (r *itemReader) judgeImported(file *text.File) {
	if isShellName(file.Name) {
		r.judgeFile(file)
	} else {
		r.judgeMain(file)
	}
}

// readNamedFiles reads the files that a text tells the model to use, and that are not read otherwise: those of its
// plugin, and those among a skill's installed packages.
func (r *itemReader) readNamedFiles(file *text.File) {
	read := func(named string) {
		if r.mayRead(named) && !r.search.excludes(r.from, named) {
			r.judgeFile(r.load(r.from, named))
		}
	}
	eachMatchInLines(file.Text, namedInPlugin, []string{"PLUGIN_ROOT", "extensionPath"}, func(name string, _ int) {
		read(path.Join(r.projectRoot(), name))
	})
	if r.Kind == model.AgentSkill {
		eachMatchInLines(file.Text, inInstalled, []string{".git/", "node_modules/", "env/", "site-packages/"}, func(name string, _ int) {
			if isScriptName(name) {
				read(path.Join(r.root, name))
			}
		})
	}
}

// readFields reads the front matter of the item's main file.
func (r *itemReader) readFields(fields document.Value) {
	r.Summary = strings.Join(strings.Fields(fields.Get("description").Str()), " ")
	for _, h := range handlersIn(fields.Get("hooks")) {
		r.readHandler(h)
	}
	if mode := fields.Get("permissionMode"); mode.Str() == "bypassPermissions" {
		r.observe(weakening{value: mode, rules: bypassRules, shown: "permissionMode: " + mode.Str()}.observation(r.Scope))
	}
	allowed := cmp.Or(fields.Get("allowed-tools"), fields.Get("allowedTools"))
	for _, rule := range append(allowed.Strings(), splitToolList(allowed.Str())...) {
		r.readPermission(permissionRule{rule, allowed.Position()})
	}
	if fields.Kind() == document.Object {
		k := &keyLister{schema: frontMatterKeys}
		k.list(nil, fields)
		if endingOf(r.file) == "toml" { // such a file can set whatever the client's own settings can
			const texts text.WordList = "name description prompt developer_instructions"
			k.schema = codexSettings
			for key, value := range fields.Members() {
				if counted, _ := countsIn(frontMatterKeys, []string{key}); !counted && !texts.Has(key) && effectAt(k.schema, []string{key}).kind != harmless {
					k.list([]string{spellKey(key)}, value)
				}
			}
		}
		r.Abilities = append(r.Abilities, k.keys...)
	}
}

// readCodexMetadata reads the file in which a skill tells Codex how to show it and what it needs. It is to a skill
// what a front matter is: "interface" is prose, and any other key is an ability.
func (r *itemReader) readCodexMetadata(o *fileTree, name string) {
	file := r.load(o, name)
	if r.judgeFile(file); file == nil || r.inArchive {
		return
	}
	documents, faults := document.ParseYAMLFile(file)
	if len(documents) != 1 || len(faults) > 0 || documents[0].Kind() != document.Object {
		return
	}
	r.Files[r.recorded[r.pathOf(name)]].Prose = true
	k := &keyLister{schema: otherSettings}
	for key, value := range documents[0].Members() {
		if key != "interface" && !(key == "policy" && value.Len() == 1 && value.Get("allow_implicit_invocation").Present()) {
			k.list([]string{"openai", spellKey(key)}, value)
		}
	}
	r.Abilities = append(r.Abilities, k.keys...)
}

var fieldLine = text.LazyRegexp(`(?m)^["']?([\w-]+)["']?[ \t]*:(.*(?:\n[ \t-].*)*)`)

// noteUnparsedFields adds, as written, the abilities in a front matter that is not valid YAML. Clients forgive more
// than the parser does.
func (r *itemReader) noteUnparsedFields(file *text.File, head string) {
	for _, m := range fieldLine().FindAllStringSubmatchIndex(head, -1) {
		name := head[m[2]:m[3]]
		if counts, _ := countsIn(frontMatterKeys, []string{name}); counts {
			r.addAbility(name+" (as written)", strings.Join(strings.Fields(head[m[4]:m[5]]), " "), file.Position(m[2]))
		}
	}
}

// splitToolList splits "Read, Bash(git log:*) Grep" at commas and spaces outside brackets.
func splitToolList(list string) []string {
	depth := 0
	return strings.FieldsFunc(list, func(c rune) bool {
		switch c {
		case '(':
			depth++
		case ')':
			depth = max(0, depth-1)
		}
		return depth == 0 && strings.ContainsRune(", \t\r\n", c)
	})
}
