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
