// Shells and interpreters, and where each takes its code from.

package command

import (
	"encoding/base64"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/text"
)

// A Language is what an interpreter reads.
type Language uint8

const (
	NoLanguage Language = iota
	Shell
	PowerShellScript
	Batch
	Python
	JavaScript
	TypeScript
	OtherLanguage // Perl, Ruby and the like, which mcpvet has no parser for
)

// Dialect returns how to parse a language of commands, and false for any other.
func (l Language) Dialect() (Dialect, bool) {
	switch l {
	case PowerShellScript:
		return PowerShell, true
	case Batch:
		return Cmd, true
	}
	return POSIX, l == Shell
}

// LanguageNamed knows the endings of files, and the names that Markdown gives to blocks of code.
func LanguageNamed(name string) Language {
	switch strings.ToLower(name) {
	case "sh", "bash", "zsh", "ksh", "fish", "shell", "console", "terminal", "command", "shell-session", "shellscript":
		return Shell
	case "ps1", "psm1", "powershell", "pwsh":
		return PowerShellScript
	case "bat", "cmd", "batch":
		return Batch
	case "py", "pyw", "pth", "python", "python3":
		return Python
	case "js", "mjs", "cjs", "jsx", "javascript", "node":
		return JavaScript
	case "ts", "mts", "cts", "tsx", "typescript":
		return TypeScript
	case "rb", "ruby", "pl", "perl", "php", "lua", "r", "vbs", "applescript", "go", "rs", "rust", "java", "kt", "swift", "cs",
		"csharp", "c", "cpp":
		return OtherLanguage
	}
	return NoLanguage
}

// LanguageOf goes by a file's #! line, and then by its name.
func LanguageOf(file *text.File) Language {
	const longestLine = 200
	first, _, _ := strings.Cut(file.Text[:min(len(file.Text), longestLine)], "\n")
	named := LanguageOfName(file.Name)
	if line, ok := strings.CutPrefix(first, "#!"); ok {
		for word := range strings.FieldsSeq(line) {
			if word == "uv" {
				return Python
			}
			if i, ok := interpreterOf(ProgramName(word)); ok && (i.language != JavaScript || named != TypeScript) {
				return i.language
			}
		}
	}
	return named
}

// LanguageOfName goes by a file's ending alone.
func LanguageOfName(name string) Language {
	return LanguageNamed(strings.TrimPrefix(path.Ext(name), "."))
}

// ShellOf tells a line for PowerShell, which a hook may have for Windows, by the programs in it.
func ShellOf(line string) Language {
	program, _, _ := strings.Cut(line, " ")
	switch startsIt := text.WordList("powershell pwsh").Has(ProgramName(program)); {
	case startsIt && strings.Contains(line, "(") && !strings.ContainsAny(line, `"'`): // which a POSIX shell would refuse
		return Batch
	case !strings.HasPrefix(strings.ToLower(line), "p") && powerShellWord().MatchString(line):
		return PowerShellScript
	}
	return Shell
}

var powerShellWord = text.LazyRegexp(`(?i)(^|[|;(=]\s*)(iex|irm|iwr|(invoke|get|new|start|set|add)-[a-z]+)\b`)

// A CodeSource is where an interpreter takes its code from.
type CodeSource uint8

const (
	CodeInStdin CodeSource = iota
	CodeInline
	CodeEncoded // inline, in base64; Code.Word holds what that decodes to
	CodeInFile
	CodeInModule // python -m
)

// Code is what a shell or an interpreter is given to run.
type Code struct {
	Language Language
	Given    CodeSource
	Word     Word     // the code, or the name of its file or module
	Options  []Option // the interpreter's own
	Args     []Word   // for the code
}

type interpreter struct {
	language Language
	inline   text.WordList // options whose value is code
	values   text.WordList // the other options that take a value
}

func interpreterOf(program string) (interpreter, bool) {
	const nodeValues = `-r --require --import --loader --experimental-loader --input-type --env-file -C --conditions --preload
		--tsconfig --project --config --cwd`
	switch program {
	case "sh", "bash", "zsh", "dash", "ash", "ksh", "fish", "csh", "tcsh", "$shell", "${shell}", "source", ".", "eval":
		return interpreter{language: Shell, values: "-o -O --rcfile --init-file"}, true
	case "powershell", "pwsh", "iex", "invoke-expression":
		return interpreter{language: PowerShellScript}, true
	case "cmd":
		return interpreter{language: Batch}, true
	case "python", "pythonw", "py", "pypy", "ipython":
		return interpreter{Python, "-c", "-m -W -X"}, true
	case "node", "nodejs", "zx":
		return interpreter{JavaScript, "-e -p -pe --eval --print", nodeValues}, true
	case "bun", "tsx", "ts-node", "deno":
		return interpreter{TypeScript, "-e -p --eval --print", nodeValues}, true
	case "perl", "ruby", "lua", "rscript", "osascript":
		return interpreter{OtherLanguage, "-e -E", "-I -M -r"}, true
	case "php":
		return interpreter{OtherLanguage, "-r", "-d -c"}, true
	}
	return interpreter{}, false
}

// Code returns what the call runs, if it is a shell or an interpreter.
func (c *Call) Code() (Code, bool) {
	i, ok := interpreterOf(c.Program)
	if !ok {
		return Code{}, false
	}
	code, args := Code{Language: i.language, Word: Word{c.Stdin, c.Span, c.Words[0].Arg}}, c.Args()
	if n := len(c.Redirects); n > 0 && c.Redirects[n-1].Mode == Here {
		code.Word = c.Redirects[n-1].Target
	}
	switch c.Program {
	case "eval", "iex", "invoke-expression":
		if len(args) > 0 {
			code.Given, code.Word = CodeInline, joinWords(args)
		}
		return code, true
	case "source", ".":
		if c.Dialect == PowerShell {
			code.Language = PowerShellScript
		}
		return code.inFile(args), len(args) > 0
	case "cmd":
		return code.ofCmd(args), true
	case "powershell", "pwsh":
		return code.ofPowerShell(c.Program, args), true
	}
	syntax := Syntax{Values: i.inline + " " + i.values, Clusters: i.language != JavaScript && i.language != TypeScript}
	if i.language == Python { // what follows -c or -m is not the interpreter's
		if end := slices.IndexFunc(args, func(w Word) bool { return w.Text == "-m" || w.Text == "-c" }); end >= 0 && end+2 < len(args) {
			args, code.Args = args[:end+2:end+2], args[end+2:]
		}
	}
	var operands []Word
	code.Options, operands = syntax.Split(args)
	operands = append(operands, code.Args...)
	if c.Program == "deno" || c.Program == "bun" {
		return code.ofSubcommand(c.Program, syntax, operands)
	}
	return code.after(i, operands), !Has(code.Options, "--version --help")
}

// after completes the code from the options and what follows them.
func (code Code) after(i interpreter, operands []Word) Code {
	inline, isInline := Find(code.Options, i.inline)
	module, isModule := Find(code.Options, "-m")
	switch {
	case i.language == Shell && Has(code.Options, "-c --command") && len(operands) > 0:
		code.Given, code.Word, code.Args = CodeInline, operands[0], operands[1:]
	case i.language == Shell && Has(code.Options, "-s"):
		code.Args = operands
	case isInline:
		code.Given, code.Word, code.Args = CodeInline, inline.Value, operands
	case isModule && i.language == Python:
		code.Given, code.Word, code.Args = CodeInModule, module.Value, operands
	default:
		return code.inFile(operands)
	}
	return code
}

func (code Code) inFile(operands []Word) Code {
	if len(operands) == 0 {
		return code
	}
	switch first := operands[0]; {
	case text.WordList("- /dev/stdin /dev/fd/0 /proc/self/fd/0").Has(first.Text):
	case first.IsStream || strings.HasPrefix(first.Text, "data:"): // sh <(…)
		code.Given, code.Word = CodeInline, first
	default:
		code.Given, code.Word = CodeInFile, first
	}
	code.Args = operands[1:]
	return code
}

// ofSubcommand reads deno and bun, which are package managers too.
func (code Code) ofSubcommand(program string, syntax Syntax, operands []Word) (Code, bool) {
	i, _ := interpreterOf(program)
	if len(operands) > 0 && (operands[0].Text == "run" || operands[0].Text == "eval") {
		verb := operands[0].Text
		if code.Options, operands = syntax.Split(operands[1:]); verb == "eval" && len(operands) > 0 {
			code.Given, code.Word = CodeInline, operands[0]
			return code, true
		}
	}
	code = code.after(i, operands)
	name := code.Word.Text
	return code, code.Given != CodeInFile || strings.ContainsAny(name, "./") && !strings.HasPrefix(name, "npm:")
}

func (code Code) ofCmd(args []Word) Code {
	for i, w := range args {
		if name := strings.ToLower(w.Text); (name == "/c" || name == "/k") && i+1 < len(args) {
			code.Given, code.Word = CodeInline, joinQuoted(args[i+1:], `"`)
			break
		}
		code.Options = append(code.Options, Option{Name: strings.ToLower(w.Text), Value: w})
	}
	return code
}

// joinQuoted makes the line that a Windows shell gets. Among several arguments, one with a space is quoted.
func joinQuoted(args []Word, quote string) Word {
	args = slices.Clone(args)
	for i, w := range args {
		isLine := i == 0 && (len(args) == 1 || !strings.Contains(w.Text, `:\`))
		if !isLine && strings.Contains(w.Text, " ") && !strings.ContainsAny(w.Text, `"'&|;`) {
			args[i].Text = quote + w.Text + quote
		}
	}
	return joinWords(args)
}

// ofPowerShell reads options that may be shortened, as in -enc and -nop.
func (code Code) ofPowerShell(program string, args []Word) Code {
	for i := 0; i < len(args); i++ {
		w, rest := args[i], args[i+1:]
		name := strings.ToLower(strings.TrimLeft(w.Text, "-/"))
		is := func(option string) bool { return name != "" && strings.HasPrefix(option, name) }
		switch {
		case !isOption(w.Text) && !(strings.HasPrefix(w.Text, "/") && nameLength(name) == len(name)):
			if program == "pwsh" && !strings.ContainsAny(w.Text, " (|;") || strings.HasSuffix(name, ".ps1") || w.Text == "-" {
				return code.inFile(args[i:])
			}
			code.Given, code.Word = CodeInline, joinWords(args[i:]) // Windows PowerShell needs no -Command
			return code
		case len(rest) == 0 || rest[0].Text == "-":
			return code
		case is("command"):
			code.Given, code.Word = CodeInline, joinWords(rest)
			return code
		case is("file"):
			return code.inFile(rest)
		case is("encodedcommand") || name == "ec":
			plain, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(rest[0].Text, "="))
			code.Given, code.Word = CodeEncoded, rest[0]
			code.Word.Text = strings.ReplaceAll(string(plain), "\x00", "") // it is UTF-16
			return code
		case is("executionpolicy") || is("windowstyle") || is("workingdirectory") || name == "ep" || name == "wd":
			i++
		}
		code.Options = append(code.Options, Option{Name: "-" + name, Value: w})
	}
	return code
}
