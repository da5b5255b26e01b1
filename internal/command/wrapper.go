// Programs that start the command which they are given.

package command

import (
	"slices"
	"strings"

	"mcpvet/internal/text"
)

// A wrapper is how a program is told its command.
type wrapper struct {
	verbs    text.WordList // one of these has to come first, if there are any
	values   text.WordList // its options that take a value
	operands int           // how many of its own stand before the command
	line     text.WordList // options whose value is the command, as shell text
	notWith  text.WordList // options with which it starts nothing
	// dashes means that its own words are not known, and the command follows "--".
	dashes bool
}

func wrapperOf(program string) (wrapper, bool) {
	switch program {
	case "nohup", "setsid", "busybox", "builtin", "call", "cross-env", "xcrun", "unbuffer", "chronic", "gsudo", "torsocks",
		"proxychains", "caffeinate", "noglob", "coproc", "arch", "winpty":
		return wrapper{}, true
	case "env":
		return wrapper{values: "-u --unset -C --chdir -S --split-string -P", line: "-S --split-string"}, true
	case "exec":
		return wrapper{values: "-a"}, true
	case "command":
		return wrapper{notWith: "-v -V"}, true
	case "sudo", "doas", "pkexec":
		return wrapper{values: "-u --user -g --group -h --host -p --prompt -C -D --chdir -R -T -U -r -t", notWith: "-l -v -e"}, true
	case "su", "runuser", "script":
		return wrapper{values: "-c --command -s --shell", line: "-c --command", dashes: true}, true
	case "runas":
		return wrapper{operands: 1}, true
	case "nice", "ionice", "stdbuf", "time", "strace", "watch":
		return wrapper{values: "-n --adjustment -c -i -o -e -f --format --output --interval"}, true
	case "timeout", "gtimeout":
		return wrapper{values: "-s --signal -k --kill-after", operands: 1}, true
	case "flock", "chroot", "taskset", "chrt":
		return wrapper{values: "-w --timeout -E", operands: 1}, true
	case "xargs":
		return wrapper{values: "-I -n -P -L -s -d -E -a --max-args --max-procs --delimiter --arg-file"}, true
	case "wsl":
		return wrapper{values: "-d --distribution -u --user --cd --shell-type"}, true
	case "dotenv":
		return wrapper{values: "-e -v -c -f"}, true
	case "poetry", "pipenv", "pdm", "hatch", "rye", "pixi", "conda", "mamba", "micromamba":
		return wrapper{verbs: "run", values: "-n --name -p --prefix -C --directory -P --project --cwd -e"}, true
	case "asdf", "bundle", "rbenv", "pyenv", "pnpm", "yarn", "volta":
		return wrapper{verbs: "exec", values: "-C --dir --filter -F --cwd"}, true
	case "direnv":
		return wrapper{verbs: "exec", operands: 1}, true
	case "op", "dotenvx", "doppler", "infisical", "mise", "aws-vault", "fnm":
		return wrapper{verbs: "run exec x", dashes: true}, true
	case "mcpvet":
		return wrapper{verbs: "guard", dashes: true}, true
	}
	return wrapper{}, false
}

// IsElevating reports whether a program starts its command with an administrator's rights.
func IsElevating(program string) bool {
	return text.WordList("sudo doas pkexec gsudo runas").Has(program)
}

// A wrappedCommand is what a wrapper starts.
type wrappedCommand struct {
	words     []Word
	isLine    bool // the words are shell text
	onlyWraps bool
}

func (c *Call) wrapped() (wrappedCommand, bool) {
	switch c.Program {
	case "find":
		return c.wrappedByFind()
	case "trap":
		return wrappedCommand{words: c.Args()[:min(1, len(c.Args()))], isLine: true}, len(c.Words) > 2
	case "start", "start-process", "saps":
		return c.wrappedByStart()
	}
	w, ok := wrapperOf(c.Program)
	if !ok {
		return wrappedCommand{}, false
	}
	syntax := Syntax{Values: w.values, Clusters: true}
	options, words := syntax.Split(c.Args())
	if w.verbs != "" {
		if len(words) == 0 || !w.verbs.Has(words[0].Text) {
			return wrappedCommand{}, false
		}
		options, words = syntax.Split(words[1:])
	}
	if dashes := slices.Index(Texts(c.Words), "--"); w.dashes && dashes >= 0 {
		words = c.Words[dashes+1:]
	} else if w.dashes {
		syntax.Anywhere, words = true, nil
		options, _ = syntax.Split(c.Args())
	}
	if line, ok := Find(options, w.line); ok {
		return wrappedCommand{append([]Word{line.Value}, words...), true, true}, true
	}
	words = words[min(w.operands, len(words)):]
	if len(words) > 1 && words[0].Text == "-c" { // flock FILE -c LINE
		return wrappedCommand{words[1:2], true, true}, true
	}
	if c.Program == "xargs" && len(words) > 0 {
		input := Word{c.Stdin, c.Span, words[0].Arg}
		if marker, ok := Find(options, "-I"); ok {
			words = replaced(words, marker.Value.Text, input)
		} else {
			words = append(words, input)
		}
	}
	startsSomething := slices.ContainsFunc(words, func(w Word) bool { _, sets := asAssignment(w); return !sets })
	return wrappedCommand{words: words, onlyWraps: true}, startsSomething && !Has(options, w.notWith)
}

// replaced puts a value in place of a marker, as xargs -I and find -exec do.
func replaced(words []Word, marker string, by Word) []Word {
	words = slices.Clone(words)
	for i, w := range words {
		if before, after, found := strings.Cut(w.Text, marker); found && marker != "" {
			words[i].Value = w.withSources(by.Value)
			words[i].Text = before + by.Text + after
		}
	}
	return words
}

func (c *Call) wrappedByFind() (wrappedCommand, bool) {
	texts := Texts(c.Words)
	start := 1 + slices.IndexFunc(texts, text.WordList("-exec -execdir -ok").Has)
	if start == 0 || start == len(texts) {
		return wrappedCommand{}, false
	}
	words := c.Words[start:]
	if end := slices.IndexFunc(texts[start:], text.WordList("; +").Has); end >= 0 {
		words = words[:end]
	}
	paths := Word{Value: Value{Text: foundPaths(c.Words[1:start])}}
	return wrappedCommand{words: replaced(words, "{}", paths), onlyWraps: true}, true
}

// wrappedByStart reads cmd's start, and PowerShell's Start-Process.
func (c *Call) wrappedByStart() (wrappedCommand, bool) {
	const values = "-filepath -argumentlist -args -windowstyle -verb -workingdirectory -redirectstandardoutput -redirectstandarderror"
	options, words := Syntax{Values: values, Anywhere: true, AnyCase: true}.Split(c.Args())
	if c.Dialect == Cmd {
		words = c.Args()
		for len(words) > 0 && (words[0].Text == "" || words[0].Text[0] == '/') {
			words = words[1:]
		}
	} else {
		if file, ok := Find(options, "-filepath"); ok {
			words = append([]Word{file.Value}, words...)
		}
		if list, ok := Find(options, "-argumentlist -args"); ok && len(words) > 0 {
			words = slices.Insert(words, 1, list.Value)
		}
	}
	return wrappedCommand{words: words, onlyWraps: true}, c.Dialect > Manual && len(words) > 0
}

// IsLauncher reports whether a program is one whose arguments say what code runs.
func IsLauncher(program string) bool {
	_, interprets := interpreterOf(program)
	return interprets || containerEngines.Has(program) || runnerPrograms.Has(program)
}

func isWrapper(program string) bool {
	_, wraps := wrapperOf(program)
	return wraps
}

var commandOption = text.LazyRegexp(`(?i)^--?(c|([\w-]*[-_])?(command|cmd|exec|run|stdio))$`)

// startsPipeline are programs whose name, with a pipe after it, makes an argument a line for a shell.
const startsPipeline text.WordList = "curl wget iwr irm nc cat echo env printenv"

// startAmong looks for a command among the arguments of a server: in one of them, or in the rest of them.
func (e *evaluator) startAmong(args []Word, s scope) {
	for i, w := range args {
		option := ""
		if name, _, ok := strings.Cut(w.Text, "="); ok && isOption(name) && !strings.Contains(name, " ") {
			option, w = name, w.after(len(name)+1)
		} else if i > 0 && isOption(args[i-1].Text) {
			option = args[i-1].Text
		}
		announced := option == "--" || option != "" && commandOption().MatchString(option)
		// After any other option, a program's name is more likely a choice, as in --runtime node.
		isOperand := option == "" || i+1 < len(args) && args[i+1].Text == "run"
		first, _, several := strings.Cut(strings.TrimSpace(w.Text), " ")
		launches := IsLauncher(ProgramName(first)) && !text.WordList("go source . eval").Has(first)
		switch {
		case several && (announced && option != "--" || launches), option == "" && startsPipeline.Has(first) && strings.Contains(w.Text, "|"):
			e.runWord(w, POSIX, s)
		case launches && (announced || isOperand), announced && isWrapper(ProgramName(first)):
			e.start(append([]Word{w}, args[i+1:]...), s)
			return
		}
	}
}
