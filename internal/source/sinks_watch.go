// This file judges a call of a sink: what it does, and which of its arguments can do harm.

package source

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// watchSinks looks at a library call for what it does, and for whose text it is given.
func (in *interpreter) watchSinks(c *invocation) {
	in.watchRecipients(c)
	if c.language() == langPython && c.owner() == "git" && c.receiver.from != nil { // GitPython's repo.git.diff(…)
		in.watchGit(c)
		return
	}
	// This is execa's $({shell: true})`…`.
	if tag := c.arg(0); c.name == syntax.Tagged && tag.called && in.attribute(argAt(tag.args, 0), "shell").isTrue() {
		c = &invocation{name: tag.text, args: c.args, at: c.at, scope: c.scope}
		in.watchCommandLine(c, c.arg(1))
		return
	}
	for _, s := range sinksByName()[key{c.language(), c.name}] {
		if s.matches(c) {
			in.watchSink(s, c)
			return
		}
	}
}

func (in *interpreter) watchSink(s *sink, c *invocation) {
	target := s.target(c)
	switch s.kind {
	case sinkShell:
		in.watchCommandLine(c, target)
	case sinkProgram:
		in.watchProgram(s, c)
	case sinkGit:
		in.watchGit(c)
	case sinkCode:
		in.reach(c, dangerCode, target)
	case sinkRead:
		in.watchFile(c, target, false)
	case sinkWrite:
		in.watchFile(c, target, true)
	case sinkOpen:
		mode := c.arg(s.position+1, "mode")
		writes := strings.ContainsAny(mode.wording(), "wax+") || c.language() == langGo && mode.text != "O_RDONLY"
		in.watchFile(c, target, writes)
	case sinkCapture:
		in.watchFile(c, cmp.Or(in.attribute(target, "path"), target), true)
	case sinkInput:
		if process := c.receiver.from; shells[path.Base(argAt(process.args, 0).wording())] {
			in.watchCommandLine(c, target)
		}
	case sinkCopy, sinkMove:
		in.watchFile(c, target, s.kind == sinkMove)
		if s.position == onPath {
			in.watchFile(c, c.arg(0, "target"), true)
		} else {
			in.watchFile(c, c.arg(1, "dst"), true)
		}
	case sinkRequest:
		in.watchRequest(s, c, target)
	case sinkQuery:
		in.watchQuery(c, target)
	case sinkDecode:
		loader := c.arg(1, "Loader").text
		if !strings.Contains(loader, "Safe") && !strings.Contains(loader, "Base") && loader != "FullLoader" {
			in.reach(c, dangerDecode, target)
		}
	}
}

// watchGit judges a library whose methods are the subcommands of git.
func (in *interpreter) watchGit(c *invocation) {
	command := []*value{textValue("git"), textValue(c.name)}
	in.watchArguments(c, append(command, in.flattened(positional(c.args), false).box.items...), 0)
}

func (in *interpreter) watchFile(c *invocation, target *value, writes bool) {
	in.reach(c, dangerPath, target)
	if writes && !strings.Contains(strings.ToLower(c.name), "mkdir") && c.name != "makedirs" {
		in.noteEffect(c, effectWrite, target.wording())
	} else if !writes {
		in.noteEffect(c, effectRead, target.wording())
	}
}

func (in *interpreter) watchRequest(s *sink, c *invocation, target *value) {
	method := c.name
	if s.position > 0 {
		method = c.arg(s.position-1, "method").wording() + c.arg(s.position-1, "method").text
	}
	for _, a := range c.args {
		if options := a.value.option(isObject); options != nil && c.language() == langJavaScript {
			method += in.attribute(options, "method").wording()
			if address := in.attribute(options, "url", "hostname", "host"); options == target {
				target = either(address, in.unknown)
			}
		}
	}
	if target.kind == isObject && c.language() == langGo { // url.URL{…}
		target = either(in.attribute(target, "host"), in.unknown)
	}
	base := in.baseAddress(c)
	hasBase := base != nil || c.receiver.comesFrom(func(name string) bool { return name == "create" })
	if hasBase && !strings.Contains(target.wording(), "://") {
		target = target.marked(dangerHost.doubted()) // an absolute address may replace the base
	}
	in.reach(c, dangerHost, base)
	in.reach(c, dangerHost, target)
	in.noteEffect(c, effectSend, target.wording())
	method = strings.ToLower(method)
	if strings.Contains(method, "delete") || strings.Contains(method, "put") || strings.Contains(method, "patch") {
		in.noteEffect(c, effectChange, "")
	}
}

// baseAddress finds what a request, or the client that makes it, puts before a relative address. It may return nil.
func (in *interpreter) baseAddress(c *invocation) *value {
	settings := positional(c.args)
	if c.receiver != nil {
		settings = append(append(settings, c.receiver), positional(c.receiver.args)...)
	}
	for _, v := range settings {
		if base := in.attribute(v, "baseurl", "prefixurl"); base != nil {
			return base
		}
	}
	return nil
}

var (
	queryText = text.LazyRegexp(`(?is)^([\s(\x{fffd}]|--[^\n]*\n|/\*.*?\*/)*` +
		`(select\s|(insert|replace|merge)\s+(into|or|ignore)\s|update\s.*\sset\s|delete\s+from\s|` +
		`(create|drop|alter|truncate)\s+\w|with\s.*\bselect\s|` +
		`(use|describe|desc|show|explain|pragma|grant|call|analyze|switch)\s)`)
	changingSQL   = text.LazyRegexp(`(?i)^\s*(insert|update|delete|drop|alter|truncate)\s`)
	databaseWords = text.WordSet(`db database cursor cur conn connection pool sql sqlite sqlite3 sqlx rusqlite
		pg pgx postgres psycopg psycopg2 asyncpg mysql mysql2 pymysql mssql duckdb knex sequelize prisma jdbc
		statement stmt tx sqlalchemy gorm`)
)

func looksLikeQuery(v *value) bool {
	const longestStart = 2_000
	return slices.ContainsFunc(v.options(), func(option *value) bool {
		return option.kind == isText && queryText().MatchString(option.text[:min(len(option.text), longestStart)])
	})
}

// valueTakers are the methods that a prepared statement has too, where they take its values.
var valueTakers = text.WordSet("get Get all run each update")

// watchQuery needs more than a method's name, since anything may have a run or a query.
func (in *interpreter) watchQuery(c *invocation, query *value) {
	if query.kind == isObject {
		query = either(in.attribute(query, "text", "sql", "query"), in.unknown)
	}
	taints := query.allTaints()
	if query.kind == isText && changingSQL().MatchString(query.text) {
		in.noteEffect(c, effectChange, "")
	}
	if len(taints) == 0 || query.kind == isList {
		return
	}
	takesValues := valueTakers[c.name] ||
		c.receiver.comesFrom(func(name string) bool { return strings.HasPrefix(strings.ToLower(name), "prepare") })
	namesDatabase := func(name string) bool { return text.AnyIn(text.NameWords(name), databaseWords) }
	isSQL := c.receiver.comesFrom(namesDatabase) || slices.Contains(text.NameWords(taints[0].origin.name), "sql")
	if looksLikeQuery(query) || !takesValues && isSQL {
		in.reachQuery(c, query)
	}
}

// reachQuery reports a query once, however many layers it is handed down through.
func (in *interpreter) reachQuery(c *invocation, query *value) {
	in.reach(c, dangerSQL, query)
	if i := slices.IndexFunc(c.args, func(a arg) bool { return a.value == query }); i >= 0 {
		c.args = slices.Clone(c.args)
		c.args[i].value = query.marked(dangerSQL.harmless())
	}
}

var queryVerbs = text.WordSet("query execute exec sql")

// watchOwnQuery reports SQL where it was built and handed to the server's own
// database layer. That is where it has to be mended, not in the driver's call.
func (in *interpreter) watchOwnQuery(c *invocation) {
	if in.flow == nil {
		return
	}
	in.doubtByName(c)
	for _, a := range c.args {
		isBuilt := c.receiver != nil && a.value.option(isText) != nil && len(a.value.allTaints()) > 0
		if isBuilt && text.AnyIn(text.NameWords(c.name), queryVerbs) && looksLikeQuery(a.value) {
			in.reachQuery(c, a.value)
		}
	}
}

func (in *interpreter) watchCommandLine(c *invocation, line *value) {
	in.reach(c, dangerShell, line)
	in.noteEffect(c, effectExecute, line.wording())
}

func (in *interpreter) watchProgram(s *sink, c *invocation) {
	words, fresh := positional(c.args), 0
	shell := argAt(c.args, -1, "shell")
	words = words[min(s.position, len(words)):]
	switch {
	case c.language() == langRust:
		words, fresh = in.commandSoFar(c)
	case c.language() == langJavaScript:
		words = slices.DeleteFunc(words, func(word *value) bool {
			if options := word.option(isObject); options != nil {
				shell = in.attribute(options, "shell")
			}
			return word.option(isObject) != nil || word.kind == isFunction
		})
	case c.language() == langPython && c.name != "create_subprocess_exec" || c.name == "exec":
		words = []*value{s.target(c)}
	}
	isLine := len(words) == 1 && words[0].option(isList) == nil
	asksShell := shell.option(isText) != nil || slices.ContainsFunc(shell.options(), (*value).isTrue)
	switch {
	case asksShell || isLine && c.name == "run_process":
		in.watchCommandLine(c, in.joinText(in.flattened(words, false), textValue(" "), c.at))
	case isLine && c.language() == langPython && shell.is(isUnknown) && words[0].option(isText) != nil:
		in.watchCommandLine(c, words[0]) // without a shell, a line would not start
	case isLine && (c.name == "exec" || strings.HasPrefix(c.name, "execaCommand")): // the library splits it at spaces
		in.reach(c, dangerOption, &value{taints: remark(words[0].allTaints(), markSplit, markPrefixed)})
		in.noteEffect(c, effectExecute, words[0].wording())
	default:
		in.watchArguments(c, in.flattened(words, false).box.items, fresh)
	}
}

// commandSoFar lists the words of a Rust Command, and says from which on they are new.
func (in *interpreter) commandSoFar(c *invocation) (words []*value, fresh int) {
	root := c.receiver
	for i := 0; i < longestChain && root.from != nil && root.text != "new"; i++ {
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
	fresh, words = len(words), append(slices.Clip(words), in.flattened(positional(c.args), false).box.items...)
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
	for _, word := range words[:min(len(words), longestChain)] {
		line.WriteString(word.wording() + " ")
	}
	in.noteEffect(c, effectExecute, line.String())
	reader := newWordReader(words[0])
	for i, word := range words {
		if i >= fresh && len(word.allTaints()) > 0 {
			if d, ok := reader.dangerOf(word); ok {
				in.reach(c, d, word)
			}
		}
		reader.pass(word)
	}
}

// A wordReader follows the words of a command as the program would, to know what it takes the next one for.
type wordReader struct {
	program      string
	position     int
	previous     string // the last word, if it is known
	runsLine     bool   // the next word is a command line
	runsCode     bool   // the next word is code
	optionsEnded bool
}

func newWordReader(first *value) wordReader {
	name := strings.TrimSuffix(strings.ToLower(path.Base(first.wording())), ".exe")
	if first.text == "executable" && first.isImported() { // sys.executable
		name = "python"
	}
	return wordReader{program: name, optionsEnded: plainPrograms[name]}
}

// dangerOf says what a caller can do through the next word, which holds that caller's text.
func (r *wordReader) dangerOf(word *value) (danger, bool) {
	isRemoteLine := r.program == "ssh" && r.position > 1 && strings.Contains(word.wording(), " ")
	switch {
	case r.runsLine || isRemoteLine:
		return dangerShell, true
	case r.runsCode:
		return dangerCode, true
	case r.position == 0 && word.kind == isArgument && !word.allTaints()[0].marks.has(markSplit|markPrefixed):
		return dangerShell, true // the caller names the program
	}
	return dangerOption, !r.optionsEnded && !r.awaitsValue()
}

// awaitsValue reports whether the last word was an option that takes the next one as its value.
func (r *wordReader) awaitsValue() bool {
	isSwitch := switches[r.previous] || strings.HasPrefix(r.previous, "--no-") ||
		searchPrograms[r.program] && searchSwitch().MatchString(r.previous)
	return strings.HasPrefix(r.previous, "-") && !strings.Contains(r.previous, "=") && !isSwitch
}

func (r *wordReader) pass(word *value) {
	known, _ := word.exact()
	flag := strings.ToLower(word.wording())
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
