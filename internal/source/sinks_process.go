// This file judges the start of a process: its command line, or each of its arguments.

package source

import (
	"path"
	"slices"
	"strings"

	"mcpvet/internal/text"
)

// watchGit judges a library whose methods are the subcommands of git.
func (in *interpreter) watchGit(c *invocation) {
	command := []*value{textValue("git"), textValue(c.name)}
	in.watchArguments(c, append(command, in.flattened(positional(c.args), false).heap.items...), 0)
}

func (in *interpreter) watchCommandLine(c *invocation, line *value) {
	in.recordFlow(c, dangerShell, line)
	in.noteAction(c, actionExecute, line.bestText())
}

func (in *interpreter) watchProgram(s *sink, c *invocation) {
	switch line, words, fresh := in.commandOf(s, c); {
	case line != nil:
		in.watchCommandLine(c, line)
	case len(words) == 1 && (c.name == "exec" || strings.HasPrefix(c.name, "execaCommand")): // the library splits it at spaces
		in.recordFlow(c, dangerOption, &value{taints: withMarks(words[0].allTaints(), markSplit, markPrefixed)})
		in.noteAction(c, actionExecute, words[0].bestText())
	default:
		in.watchArguments(c, words, fresh)
	}
}

// commandOf returns the line that a call gives to a shell, or else the words of the program that it starts, and the
// index of the first word that this call adds.
func (in *interpreter) commandOf(s *sink, c *invocation) (line *value, words []*value, fresh int) {
	words = positional(c.args)
	shell := argAt(c.args, -1, "shell")
	words = words[min(s.position, len(words)):]
	switch {
	case c.language() == langRust:
		words, fresh = in.commandSoFar(c)
	case c.language() == langJavaScript:
		words = slices.DeleteFunc(words, func(word *value) bool {
			if options := word.alternative(kindObject); options != nil {
				shell = in.attribute(options, "shell")
			}
			return word.alternative(kindObject) != nil || word.kind == kindFunction
		})
	case c.language() == langPython && c.name != "create_subprocess_exec" && !strings.HasPrefix(c.name, "execl") || c.name == "exec":
		words = []*value{s.target(c)}
	}
	isLine := len(words) == 1 && words[0].alternative(kindList) == nil
	asksShell := shell.alternative(kindText) != nil || slices.ContainsFunc(shell.alternatives(), (*value).isTrue)
	switch {
	case asksShell || isLine && c.name == "run_process":
		return in.joinText(in.flattened(words, false), textValue(" "), c.at), nil, 0
	case isLine && c.language() == langPython && shell.is(kindUnknown) && words[0].alternative(kindText) != nil:
		return words[0], nil, 0 // without a shell, a line would not start
	}
	return nil, in.flattened(words, false).heap.items, fresh
}

// commandSoFar lists the words of a Rust Command, and says from which on they are new.
func (in *interpreter) commandSoFar(c *invocation) (words []*value, fresh int) {
	root := c.receiver
	for i := 0; i < maxChainLength && root.from != nil && root.text != "new"; i++ {
		root = root.from
	}
	if c.name != "new" && root.text == "new" {
		if in.flow.commands[root] == nil {
			in.flow.commands[root] = positional(root.args)
		}
		words = in.flow.commands[root]
	} else if c.name != "new" {
		words = []*value{in.unknown}
	}
	fresh, words = len(words), append(slices.Clip(words), in.flattened(positional(c.args), false).heap.items...)
	in.flow.commands[root] = words
	return words, fresh
}

var (
	shells       = text.WordSet("sh bash zsh dash ash ksh fish cmd powershell pwsh")
	interpreters = text.WordSet("python python3 node perl ruby php osascript rscript deno bun")
	// shellCommandFlag is -c, alone or among other one-letter options.
	shellCommandFlag = text.LazyRegexp(`^-[eilux]*c[eilux]*$`)
	// switches take no value, so the word after one may be an option of its own.
	switches = text.WordSet(`--cached --staged --oneline --force --hard --soft --all --quiet --verbose --stat
		--name-only --recursive --json -la -al -rf -r -R -v -q -a -l`)
	// More options are switches to the programs that search text.
	searchPrograms = text.WordSet("grep egrep rg ag")
	searchSwitch   = text.LazyRegexp(`^(-[nicwxoFHhISsuUP]+|` +
		`--(line-number|ignore-case|smart-case|fixed-strings|count|hidden|with-filename))$`)
	// plainPrograms have no option that runs or overwrites anything.
	plainPrograms = text.WordSet("echo printf which where whereis true sleep")
)

// watchArguments judges the words that a program is started with, from the first fresh one on.
func (in *interpreter) watchArguments(c *invocation, words []*value, fresh int) {
	if len(words) == 0 {
		return
	}
	var line strings.Builder
	for _, word := range words[:min(len(words), maxChainLength)] {
		line.WriteString(word.bestText() + " ")
	}
	in.noteAction(c, actionExecute, line.String())
	reader := newArgvReader(words[0])
	for i, word := range words {
		if i >= fresh && len(word.allTaints()) > 0 {
			if d, ok := reader.dangerOf(word); ok {
				in.recordFlow(c, d, word)
			}
		}
		reader.advance(word)
	}
}

// An argvReader reads a command's arguments in order, and tracks how the program will interpret the next one.
type argvReader struct {
	program      string
	position     int
	previous     string // the last word, if it is known
	runsLine     bool   // the next word is a command line
	runsCode     bool   // the next word is code
	optionsEnded bool
}

func newArgvReader(first *value) argvReader {
	name := strings.TrimSuffix(strings.ToLower(path.Base(first.bestText())), ".exe")
	if first.text == "executable" && first.isImported() { // sys.executable
		name = "python"
	}
	return argvReader{program: name, optionsEnded: plainPrograms[name]}
}

// dangerOf says what a caller can do through the next word, which holds that caller's text.
func (r *argvReader) dangerOf(word *value) (danger, bool) {
	isRemoteLine := r.program == "ssh" && r.position > 1 && strings.Contains(word.bestText(), " ")
	switch {
	case r.runsLine || isRemoteLine:
		return dangerShell, true
	case r.runsCode:
		return dangerCode, true
	case r.position == 0 && word.kind == kindArgument && !word.allTaints()[0].marks.has(markSplit|markPrefixed):
		return dangerShell, true // the caller names the program
	}
	return dangerOption, !r.optionsEnded && !r.awaitsValue()
}

// awaitsValue reports whether the last word was an option that takes the next one as its value.
func (r *argvReader) awaitsValue() bool {
	isSwitch := switches[r.previous] || strings.HasPrefix(r.previous, "--no-") ||
		searchPrograms[r.program] && searchSwitch().MatchString(r.previous)
	return strings.HasPrefix(r.previous, "-") && !strings.Contains(r.previous, "=") && !isSwitch
}

func (r *argvReader) advance(word *value) {
	known, _ := word.exact()
	flag := strings.ToLower(word.bestText())
	isShell := shells[r.program] || r.program == hole && r.position == 1
	startsLine := isShell && (shellCommandFlag().MatchString(flag) || flag == "/c" || flag == "-command")
	takesAllWords := r.program == "cmd" || strings.HasPrefix(r.program, "p") // the shells of Windows
	r.runsLine = startsLine || r.runsLine && takesAllWords
	r.runsCode = interpreters[r.program] && (flag == "-c" || flag == "-e" || flag == "--eval")
	r.optionsEnded = r.optionsEnded || known == "--" || known == "--end-of-options"
	if shells[path.Base(known)] {
		r.program = path.Base(known) // docker exec … sh -c
	}
	r.previous = known
	r.position++
}
