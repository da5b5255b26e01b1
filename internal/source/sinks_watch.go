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
		in.recordFlow(c, dangerCode, target)
	case sinkRead:
		in.watchFile(c, target, false)
	case sinkWrite:
		in.watchFile(c, target, true)
	case sinkOpen:
		mode := c.arg(s.position+1, "mode")
		writes := strings.ContainsAny(mode.bestText(), "wax+") || c.language() == langGo && mode.text != "O_RDONLY"
		in.watchFile(c, target, writes)
	case sinkCapture:
		in.watchFile(c, cmp.Or(in.attribute(target, "path"), target), true)
	case sinkInput:
		if process := c.receiver.from; shells[path.Base(argAt(process.args, 0).bestText())] {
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
			in.recordFlow(c, dangerDecode, target)
		}
	}
}

// watchGit judges a library whose methods are the subcommands of git.
func (in *interpreter) watchGit(c *invocation) {
	command := []*value{textValue("git"), textValue(c.name)}
	in.watchArguments(c, append(command, in.flattened(positional(c.args), false).heap.items...), 0)
}

func (in *interpreter) watchFile(c *invocation, target *value, writes bool) {
	in.recordFlow(c, dangerPath, target)
	if writes && !strings.Contains(strings.ToLower(c.name), "mkdir") && c.name != "makedirs" {
		in.noteEffect(c, effectWrite, target.bestText())
	} else if !writes {
		in.noteEffect(c, effectRead, target.bestText())
	}
}

func (in *interpreter) watchRequest(s *sink, c *invocation, target *value) {
	method := c.name
	if s.position > 0 {
		method = c.arg(s.position-1, "method").bestText() + c.arg(s.position-1, "method").text
	}
	for _, a := range c.args {
		if options := a.value.alternative(kindObject); options != nil && c.language() == langJavaScript {
			method += in.attribute(options, "method").bestText()
			if address := in.attribute(options, "url", "hostname", "host"); options == target {
				target = union(address, in.unknown)
			}
		}
	}
	if target.kind == kindObject && c.language() == langGo { // url.URL{…}
		target = union(in.attribute(target, "host"), in.unknown)
	}
	base := in.baseAddress(c)
	hasBase := base != nil || c.receiver.comesFrom(func(name string) bool { return name == "create" })
	if hasBase && !strings.Contains(target.bestText(), "://") {
		target = target.marked(dangerHost.weakCheck()) // an absolute address may replace the base
	}
	in.recordFlow(c, dangerHost, base)
	in.recordFlow(c, dangerHost, target)
	in.noteEffect(c, effectSend, target.bestText())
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
	const maxStartLength = 2_000
	return slices.ContainsFunc(v.alternatives(), func(alt *value) bool {
		return alt.kind == kindText && queryText().MatchString(alt.text[:min(len(alt.text), maxStartLength)])
	})
}

// statementMethods are the methods that a prepared statement has too, where they take its values.
var statementMethods = text.WordSet("get Get all run each update")

// watchQuery needs more than a method's name, since anything may have a run or a query.
func (in *interpreter) watchQuery(c *invocation, query *value) {
	if query.kind == kindObject {
		query = union(in.attribute(query, "text", "sql", "query"), in.unknown)
	}
	taints := query.allTaints()
	if query.kind == kindText && changingSQL().MatchString(query.text) {
		in.noteEffect(c, effectChange, "")
	}
	if len(taints) == 0 || query.kind == kindList {
		return
	}
	takesValues := statementMethods[c.name] ||
		c.receiver.comesFrom(func(name string) bool { return strings.HasPrefix(strings.ToLower(name), "prepare") })
	namesDatabase := func(name string) bool { return text.AnyIn(text.NameWords(name), databaseWords) }
	isSQL := c.receiver.comesFrom(namesDatabase) || slices.Contains(text.NameWords(taints[0].origin.name), "sql")
	if looksLikeQuery(query) || !takesValues && isSQL {
		in.recordQueryFlow(c, query)
	}
}

// recordQueryFlow reports a query once, however many layers it is handed down through.
func (in *interpreter) recordQueryFlow(c *invocation, query *value) {
	in.recordFlow(c, dangerSQL, query)
	if i := slices.IndexFunc(c.args, func(a arg) bool { return a.value == query }); i >= 0 {
		c.args = slices.Clone(c.args)
		c.args[i].value = query.marked(dangerSQL.sanitized())
	}
}

var queryVerbs = text.WordSet("query execute exec sql")

// watchLocalCall reports SQL where it was built and handed to the server's own
// database layer. That is where it has to be mended, not in the driver's call.
func (in *interpreter) watchLocalCall(c *invocation) {
	if in.flow == nil {
		return
	}
	in.assumeCheckByName(c)
	for _, a := range c.args {
		isBuilt := c.receiver != nil && a.value.alternative(kindText) != nil && len(a.value.allTaints()) > 0
		if isBuilt && text.AnyIn(text.NameWords(c.name), queryVerbs) && looksLikeQuery(a.value) {
			in.recordQueryFlow(c, a.value)
		}
	}
}

func (in *interpreter) watchCommandLine(c *invocation, line *value) {
	in.recordFlow(c, dangerShell, line)
	in.noteEffect(c, effectExecute, line.bestText())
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
			if options := word.alternative(kindObject); options != nil {
				shell = in.attribute(options, "shell")
			}
			return word.alternative(kindObject) != nil || word.kind == kindFunction
		})
	case c.language() == langPython && c.name != "create_subprocess_exec" || c.name == "exec":
		words = []*value{s.target(c)}
	}
	isLine := len(words) == 1 && words[0].alternative(kindList) == nil
	asksShell := shell.alternative(kindText) != nil || slices.ContainsFunc(shell.alternatives(), (*value).isTrue)
	switch {
	case asksShell || isLine && c.name == "run_process":
		in.watchCommandLine(c, in.joinText(in.flattened(words, false), textValue(" "), c.at))
	case isLine && c.language() == langPython && shell.is(kindUnknown) && words[0].alternative(kindText) != nil:
		in.watchCommandLine(c, words[0]) // without a shell, a line would not start
	case isLine && (c.name == "exec" || strings.HasPrefix(c.name, "execaCommand")): // the library splits it at spaces
		in.recordFlow(c, dangerOption, &value{taints: withMarks(words[0].allTaints(), markSplit, markPrefixed)})
		in.noteEffect(c, effectExecute, words[0].bestText())
	default:
		in.watchArguments(c, in.flattened(words, false).heap.items, fresh)
	}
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
	in.noteEffect(c, effectExecute, line.String())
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

// A argvReader follows the words of a command as the program would, to know what it takes the next one for.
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
