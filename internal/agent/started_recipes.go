// Follows "npm run NAME", "make NAME" and "just NAME" to the recipe. Other recipes in the same file are not pinned.

package agent

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// recipeFiles are the names that each tool looks for.
var recipeFiles = map[string]string{
	"make":     "GNUmakefile makefile Makefile",
	"just":     "justfile Justfile .justfile",
	"task":     "Taskfile.yml Taskfile.yaml taskfile.yml taskfile.yaml Taskfile.dist.yml",
	"npm":      "package.json",
	"composer": "composer.json",
}

func (r *itemReader) followRecipe(recipe command.Recipe, c *command.Call, from startingPoint) {
	if recipe.Dir != "" {
		from = from.in(command.Path(recipe.Dir + "/"))
		from.folders = from.folders[:1]
	}
	from.nested = true
	folders := from.folders
	if recipe.Tool != "make" && r.Scope == model.ScopeProject { // the others also look in the folders above
		folders = slices.Concat(folders, r.foldersUpFrom(folders[0]))
	}
	if len(recipe.Members) > 0 && r.followWorkspace(recipe, c, folders, from) {
		return
	}
	for _, folder := range folders {
		found := false
		for name := range strings.FieldsSeq(cmp.Or(recipe.File, recipeFiles[recipe.Tool])) {
			file := path.Join(folder, name)
			if !r.mayRead(file) || recipe.File == "" && !r.from.hasExactName(file) {
				continue
			}
			switch recipe.Tool {
			case "npm":
				found = r.followPackageScript(file, recipe.Names[0], c, from.in(folder))
			case "composer":
				found = r.followComposerScript(file, recipe.Names[0], from.in(folder))
			case "task":
				found = true
				r.followTasks(file, from.in(folder))
			default:
				found = true
				r.followRules(file, recipe, from.in(folder))
			}
		}
		if found {
			return
		}
	}
}

// followPackageScript pins a script of package.json, with those that run before and after it. It reports whether there is one.
func (r *itemReader) followPackageScript(file, name string, c *command.Call, from startingPoint) (found bool) {
	names := []string{"pre" + name, name, "post" + name}
	if name == "install" {
		names = append(names, "prepare")
	}
	from.viaNPM = true
	for _, key := range names {
		script := r.manifest(file).Get("scripts", key)
		if found = found || script.Present(); script.Present() && r.pinText(file, key, script.Str()) {
			r.readCommand(script.Str(), from.at(script.Position()))
			r.followScriptLists(file, script.Str(), from)
		}
	}
	if !found && name == "start" { // npm's default
		found = r.followScript(path.Dir(file)+"/server.js", command.JavaScript, from)
	}
	if !found && c != nil && c.Program != "npm" { // the others then start a program of that name
		r.pinCopies(".bin/"+name, path.Dir(file))
	}
	return found
}

// followWorkspace follows a script in the selected packages of the nearest workspace. It reports whether it found one.
func (r *itemReader) followWorkspace(recipe command.Recipe, c *command.Call, folders []string, from startingPoint) (found bool) {
	for _, root := range folders {
		declared := r.manifest(root + "/package.json").Get("workspaces")
		patterns := slices.Concat(declared.Strings(), declared.Get("packages").Strings(),
			r.manifest(root+"/pnpm-workspace.yaml").Get("packages").Strings(), r.manifest(root+"/lerna.json").Get("packages").Strings())
		if len(patterns) == 0 {
			continue
		}
		for _, pattern := range append(patterns, ".") {
			for _, file := range cached(&r.search.workspaceMembers, root+"\x00"+pattern, func() []string {
				return r.from.glob(root, pattern+"/package.json")
			}) {
				folder, name := path.Dir(file), r.manifest(file).Get("name").Str()
				if slices.ContainsFunc(recipe.Members, func(selector string) bool { return selects(selector, name, nameBelow(root, folder)) }) {
					for _, script := range recipe.Names {
						found = r.followPackageScript(file, script, c, from.in(folder)) || found
					}
				}
			}
		}
		break
	}
	if !found {
		r.reportNotFollowed(strings.Join(command.Texts(c.Words), " "), "No package of a workspace was found to have that script.", from)
	}
	return found
}

// selects reports whether a filter can pick a package. One that goes by dependencies, history or a variable can pick any.
func selects(selector, name, folder string) bool {
	if strings.Contains(selector, "...") || strings.ContainsAny(selector, "![{$") {
		return true
	}
	selector = path.Clean(selector)
	return text.MatchName(selector, name) || text.MatchName(selector, path.Base(name)) ||
		text.MatchName(selector, folder) || text.MatchName(selector+"/*", folder)
}

// followComposerScript pins a script of composer.json: a command or a list of them, in which @NAME is another script.
func (r *itemReader) followComposerScript(file, name string, from startingPoint) bool {
	script := r.manifest(file).Get("scripts", name)
	if script.Present() && r.pinText(file, name, document.CanonicalText(script)) {
		script.WalkTexts(func(step document.Leaf) {
			line, isReference := strings.CutPrefix(step.Text, "@")
			if other, _, _ := strings.Cut(line, " "); !isReference || !r.followComposerScript(file, other, from) {
				r.readCommand(line, from.at(script.Position()))
			}
		})
	}
	return script.Present()
}

// followScriptLists follows the programs that run several scripts of the same file, named by patterns.
func (r *itemReader) followScriptLists(file, script string, from startingPoint) {
	for _, c := range command.Parse(script, command.POSIX).Calls {
		if !text.WordList("npm-run-all run-s run-p concurrently").Has(c.Program) {
			continue
		}
		for name := range r.manifest(file).Get("scripts").Members() {
			if slices.ContainsFunc(c.Args(), func(w command.Word) bool { return text.MatchName(strings.TrimPrefix(w.Text, "npm:"), name) }) {
				r.followPackageScript(file, name, nil, from)
			}
		}
	}
}

// followTasks pins all of a Taskfile, and the scripts that it names.
func (r *itemReader) followTasks(file string, from startingPoint) {
	if !r.started[file] {
		r.started[file] = true
		r.pin(file)
		r.manifest(file).WalkTexts(func(t document.Leaf) { r.followValue(t.Text, from) })
	}
}

// A makeRule is one recipe of a Makefile or a justfile.
type makeRule struct {
	targets, needs []string
	lines          []ruleLine // the first is its heading
	// always means that it can apply to any run, as a pattern rule does.
	always bool
}

type ruleLine struct {
	text string
	at   text.Position
}

var (
	ruleHeading    = text.LazyRegexp(`^@?([^\s:=#][^:=#]*?)\s*::?(?:$|([^=].*))`)
	justHeading    = text.LazyRegexp(`^@?([\w-]+)(?:\s[^:]*)?:(?:$|([^=].*))`)
	includeLine    = text.LazyRegexp(`^(?:-?include|sinclude|import\??|mod\??)\s+(.*)`)
	ruleAssignment = text.LazyRegexp(`^(?:export\s+)?([\w-]+)\s*[:?]*=\s*(.*)`)
	ruleVariable   = text.LazyRegexp(`\$[({]([\w-]+)[)}]|\{\{\s*([\w()-]+)\s*\}\}`)
)

// splitRules parts a file into its rules and the lines outside them. Comments are dropped.
func splitRules(file *text.File, tool string) (rules []*makeRule, outside []ruleLine) {
	heading := ruleHeading
	if tool == "just" {
		heading = justHeading
	}
	var current *makeRule
	offset, inDefine, pending := 0, false, ruleLine{}
	for raw := range strings.Lines(file.Text) {
		line := ruleLine{pending.text + strings.TrimRight(raw, "\r\n"), cmp.Or(pending.at, file.Position(offset))}
		offset += len(raw)
		if rest, continues := strings.CutSuffix(line.text, `\`); continues && offset < len(file.Text) {
			pending = ruleLine{rest + " ", line.at}
			continue
		}
		pending = ruleLine{}
		trimmed := strings.TrimSpace(line.text)
		first, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(trimmed, "export "), "override "), " ")
		inDefine = (inDefine || first == "define") && first != "endef"
		switch m := heading().FindStringSubmatch(line.text); {
		case current != nil && trimmed != "" && (line.text[0] == '\t' || tool == "just" && line.text[0] == ' '):
			current.lines = append(current.lines, line)
		case !inDefine && (trimmed == "" || trimmed[0] == '#'):
		case m != nil && !inDefine:
			needs, _, _ := strings.Cut(m[2], "#")
			current = &makeRule{targets: strings.Fields(m[1]), lines: []ruleLine{line}}
			current.needs = strings.FieldsFunc(needs, func(c rune) bool { return strings.ContainsRune(" \t|&();", c) })
			current.always = m[1] != ".PHONY" && (strings.ContainsAny(m[1], "%$") || m[1][0] == '.' ||
				strings.HasSuffix(strings.ToLower(m[1]), "makefile") || strings.HasSuffix(m[1], ".mk")) ||
				strings.Contains(line.text, "$(shell") || strings.Contains(line.text, "${shell") || strings.Contains(line.text, "(eval")
			rules = append(rules, current)
		default:
			outside = append(outside, line)
			if !text.WordList("ifeq ifneq ifdef ifndef else endif").Has(first) { // a recipe goes on after those
				current = nil
			}
		}
	}
	return rules, outside
}

// longestNeeds bounds what make's variables for a rule's prerequisites expand to.
const longestNeeds = 1024

// followRules pins what "make NAME" or "just NAME" can run: the rules that the names lead to, and all that is outside rules.
func (r *itemReader) followRules(file string, recipe command.Recipe, from startingPoint) {
	part := cmp.Or(strings.Join(recipe.Names, " "), "(default)")
	if r.started[file+partMark+part] {
		return
	}
	r.started[file+partMark+part] = true
	rules, outside := r.readRules(file, recipe.Tool, from)
	var pinned strings.Builder
	variables := map[string]string{"MAKE": "make", "CURDIR": ".", "justfile_directory()": ".", "just_executable()": "just"}
	for _, line := range outside {
		pinned.WriteString(line.text + "\n")
		if m := ruleAssignment().FindStringSubmatch(line.text); m != nil && variables[m[1]] == "" {
			variables[m[1]] = strings.Trim(m[2], `"'`)
		}
	}
	expand := func(line string) string {
		return ruleVariable().ReplaceAllStringFunc(line, func(written string) string {
			return cmp.Or(variables[strings.Trim(written, "$(){} ")], variables[strings.Trim(written, "{} ")], "$UNKNOWN")
		})
	}
	for _, reached := range reachableRules(rules, recipe) {
		needs := expand(strings.Join(reached.needs, " "))
		first, _, _ := strings.Cut(needs, " ")
		needs = text.Clip(needs, longestNeeds)
		automatic := strings.NewReplacer("$$", "$", "$<", text.Clip(first, longestNeeds), "$^", needs, "$+", needs, "$?", needs)
		for i, line := range reached.lines {
			pinned.WriteString(line.text + "\n")
			if i > 0 {
				script := automatic.Replace(expand(strings.TrimLeft(line.text, " \t@-+")))
				r.readCommand(script, from.at(line.at))
			}
		}
	}
	r.pinText(file, part, pinned.String())
}

// readRules reads a file of rules, with the files that it includes.
func (r *itemReader) readRules(file, tool string, from startingPoint) (rules []*makeRule, outside []ruleLine) {
	queue := []string{file}
	for i := 0; i < min(len(queue), limits.HookScripts); i++ {
		content, err := r.from.read(queue[i])
		if err != nil {
			r.addGap(r.from, queue[i], err)
		}
		plain, _ := asText(content)
		inner, lines := splitRules(&text.File{Name: r.from.show(queue[i]), Text: plain}, tool)
		rules, outside = append(rules, inner...), append(outside, lines...)
		for _, line := range lines {
			m := includeLine().FindStringSubmatch(strings.TrimSpace(line.text))
			if m == nil {
				continue
			}
			for name := range strings.FieldsSeq(m[1]) {
				if name = strings.Trim(name, `"'`); strings.Contains(name, "$") {
					r.reportNotFollowed(name, "The included file's name is made when the command runs.", from.at(line.at))
				}
				places := r.from.glob(path.Dir(file), name)
				if tool == "just" { // where an import or a module may be
					for _, ending := range []string{"", ".just", "/mod.just", "/justfile", "/Justfile", "/.justfile"} {
						places = append(places, r.from.glob(path.Dir(queue[i]), name+ending)...)
					}
				}
				for _, included := range places {
					if r.mayRead(included) && !slices.Contains(queue, included) {
						queue = append(queue, included)
					}
				}
			}
		}
	}
	return rules, outside
}

// reachableRules returns the rules that some names lead to, in the file's order. Where that cannot be told, it returns all.
func reachableRules(rules []*makeRule, recipe command.Recipe) []*makeRule {
	byTarget, reached := map[string][]*makeRule{}, map[*makeRule]bool{}
	var pending []*makeRule
	for _, one := range rules {
		for _, target := range one.targets {
			byTarget[target] = append(byTarget[target], one)
		}
		if one.always {
			pending = append(pending, one)
		}
	}
	if len(recipe.Names) == 0 || byTarget[recipe.Names[0]] == nil {
		return rules
	}
	for _, name := range recipe.Names {
		pending = append(pending, byTarget[name]...)
	}
	for i := 0; i < len(pending); i++ {
		if one := pending[i]; !reached[one] {
			reached[one] = true
			for _, name := range one.needs {
				if strings.HasPrefix(name, "$") && !one.always {
					return rules
				}
				pending = append(pending, byTarget[name]...)
				delete(byTarget, name)
			}
		}
	}
	return slices.DeleteFunc(rules, func(one *makeRule) bool { return !reached[one] })
}
