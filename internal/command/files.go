// The files and recipes that a script names.

package command

import (
	"path"
	"strings"

	"mcpvet/internal/text"
)

// A File is a word that may name a file.
type File struct {
	Path string // see [Path]
	Word Word
	Call *Call
	// Run means that it is started, sourced or loaded as code.
	Run bool
	// Language is that of the interpreter that is given it, if one is.
	Language Language
}

var (
	homeFolder = text.LazyRegexp(`(?i)^(\$\{?(env:)?(home|userhome|userprofile)\}?|%userprofile%|/root|/home/[^/]+|([a-z]:)?/users/[^/]+)(/|$)`)
	// leadingFolder is how a command names its project, its plugin or its own folder.
	leadingFolder = text.LazyRegexp(`^(\$\(…\)|\$\{[^{}]*\}|\$(env:)?\w+|%\w+%)/|^%~dp0`)
)

// Path spells a word as a path with slashes. The variables for the home folder become "~". Any other variable or
// substitution at its start is taken for the folder of the project or the script, and becomes ".".
func Path(word string) string {
	word = strings.ReplaceAll(strings.ReplaceAll(word, `\`, "/"), "${/}", "/")
	if word == "" || word[0] != '$' && word[0] != '%' {
		return word
	}
	if home := homeFolder().FindString(word); home != "" {
		return strings.TrimSuffix("~/"+word[len(home):], "/")
	}
	return leadingFolder().ReplaceAllLiteralString(word, "./")
}

// HomePath is a clean path in lower case, in which any user's home folder is "~". Other variables stay.
func HomePath(word string) string {
	word = strings.ToLower(strings.ReplaceAll(word, `\`, "/"))
	if strings.HasPrefix(word, "$") || strings.HasPrefix(word, "%") || strings.HasPrefix(word, "/") || strings.Contains(word, ":/") {
		if home := homeFolder().FindString(word); home != "" {
			word = "~/" + word[len(home):]
		}
	}
	if word == "" || strings.Contains(word, "://") {
		return word
	}
	return path.Clean(word)
}

// preloadOptions of an interpreter name code that it runs first.
const preloadOptions text.WordList = "-r --require --import --loader --experimental-loader --preload --rcfile --init-file"

// Files lists each word that may name a file, once for each call that it is given to. The caller knows which exist.
// A path is relative to the folder where the script starts, and is listed again below each folder that cd has entered.
func (s *Script) Files() []File {
	var files []File
	folder := ""
	for _, c := range s.Calls {
		for _, f := range c.Files() {
			files = append(files, f)
			if folder != "" && !path.IsAbs(f.Path) && f.Path[0] != '~' {
				f.Path = path.Join(folder, f.Path)
				files = append(files, f)
			}
		}
		if entered := c.entersFolder(); entered != "" && !strings.Contains(entered, "$") {
			folder = entered
		}
	}
	return files
}

func (c *Call) entersFolder() string {
	if (c.Program == "cd" || c.Program == "pushd") && len(c.Words) > 1 {
		return Path(c.Words[len(c.Words)-1].Text)
	}
	if r, ok := c.Runner(); ok {
		o, _ := Find(r.Options, "--directory")
		return Path(o.Value.Text)
	}
	return ""
}

// Files lists the words of one call that may name a file.
func (c *Call) Files() []File {
	var files []File
	seen := map[string]bool{}
	add := func(w Word, run bool, language Language) {
		const longestPath = 1024
		name := Path(w.Text)
		if name != "" && len(name) < longestPath && !seen[name] && !strings.Contains(name, "\n") && !strings.Contains(name, "://") {
			seen[name], files = true, append(files, File{name, w, c, run, language})
		}
	}
	if len(c.Words) > 0 && strings.ContainsAny(c.Words[0].Text, `./\`) && c.Program != "." {
		add(c.Words[0], true, NoLanguage)
	}
	if code, ok := c.Code(); ok {
		for _, o := range code.Options {
			if preloadOptions.Has(o.Name) && o.HasValue {
				add(o.Value, true, code.Language)
			}
		}
		switch w := code.Word; code.Given {
		case CodeInFile:
			add(w, true, code.Language)
		case CodeInModule:
			module := strings.ReplaceAll(w.Text, ".", "/")
			for _, name := range []string{module + ".py", module + "/__main__.py", module + "/__init__.py"} {
				w.Text = name
				add(w, true, Python)
			}
		case CodeInStdin:
			for _, name := range w.Files {
				add(Word{Value{Text: name}, c.Span, w.Arg}, true, code.Language)
			}
		default:
			seen[Path(w.Text)] = true
		}
	} else if r, ok := c.Runner(); ok && r.Name == "go run" && r.Local {
		add(r.Program, true, OtherLanguage)
	}
	for _, w := range c.Args() {
		if name, _, hasValue := strings.Cut(w.Text, "="); hasValue && isOption(name) {
			add(w.after(len(name)+1), false, NoLanguage)
		} else if !isOption(w.Text) && !c.Wraps {
			add(w, false, NoLanguage)
		}
	}
	for _, r := range c.Redirects {
		if r.Mode == Read {
			add(r.Target, false, NoLanguage)
		}
	}
	return files
}

// A Recipe is a command that a project keeps in a file, under a name.
type Recipe struct {
	Tool  string   // make, just, task, or npm for all that read package.json
	Names []string // empty for the default one
	File  string   // if an option names it
	Dir   string   // likewise
}

// Recipe returns what the call asks of make, just, task or a package manager. With pnpm, yarn and bun, any
// subcommand may be the name of a script.
func (c *Call) Recipe() (Recipe, bool) {
	var fileOptions, dirOptions, otherValues text.WordList
	r := Recipe{Tool: c.Program}
	switch c.Program {
	case "make", "gmake":
		r.Tool, fileOptions, dirOptions, otherValues = "make", "-f --file --makefile", "-C --directory", "-I -o -W"
	case "just":
		fileOptions, dirOptions = "-f --justfile", "-d --working-directory"
	case "task":
		fileOptions, dirOptions = "-t --taskfile", "-d --dir"
	case "npm", "pnpm", "yarn", "bun":
		r.Tool, dirOptions, otherValues = "npm", "--prefix -C --dir --cwd", "--filter -F -w --workspace --loglevel"
	default:
		return r, false
	}
	syntax := Syntax{Values: fileOptions + " " + dirOptions + " " + otherValues, Clusters: r.Tool == "make", Anywhere: true}
	options, operands := syntax.Split(c.Args())
	file, _ := Find(options, fileOptions)
	dir, _ := Find(options, dirOptions)
	r.File, r.Dir = Path(file.Value.Text), Path(dir.Value.Text)
	for _, name := range Texts(operands) {
		if !strings.Contains(name, "=") {
			r.Names = append(r.Names, name)
		}
	}
	if r.Tool != "npm" {
		return r, true
	}
	const npmShortcuts text.WordList = "test start stop restart install"
	switch _, isRunner := c.Runner(); {
	case len(r.Names) == 0 || isRunner || c.Wraps:
		return r, false
	case text.WordList("run run-script").Has(r.Names[0]):
		r.Names = r.Names[1:min(2, len(r.Names))]
	case c.Program == "npm" && text.WordList("i ci").Has(r.Names[0]):
		r.Names = []string{"install"}
	case c.Program == "npm" && !npmShortcuts.Has(r.Names[0]):
		return r, false
	default:
		r.Names = r.Names[:1]
	}
	return r, len(r.Names) > 0
}
