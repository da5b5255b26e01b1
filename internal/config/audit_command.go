// Audits a command line, through the shells, wrappers and interpreters in it.

package config

import (
	"encoding/base64"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// programName reduces C:\Tools\Python3.12.exe to python.
func programName(command string) string {
	name := strings.ToLower(path.Base(strings.ReplaceAll(command, `\`, "/")))
	for _, ending := range []string{".exe", ".cmd", ".bat", ".ps1"} {
		name = strings.TrimSuffix(name, ending)
	}
	return strings.TrimRight(name, "0123456789.")
}

var (
	shellPrograms     = text.WordSet("sh bash zsh dash ash ksh fish csh tcsh cmd powershell pwsh")
	containerPrograms = text.WordSet("docker podman nerdctl finch")
	elevatingPrograms = text.WordSet("sudo doas pkexec gsudo runas")
	wrapperPrograms   = text.WordSet(`env cross-env exec nohup nice time timeout stdbuf setsid busybox wsl xcrun
		op dotenv dotenvx mise asdf poetry conda direnv`)

	// interpreterValueOptions take the next argument, which is therefore no script.
	interpreterValueOptions = text.WordSet("-r --require --import --input-type -W -X")
)

// isWrapper reports whether a program starts the command that follows its own options.
func isWrapper(program string) bool { return wrapperPrograms[program] || elevatingPrograms[program] }

// inlineFlags matches, for each interpreter, an argument after which code follows.
var inlineFlags = map[string]func() *regexp.Regexp{
	"node": nodeInlineFlag, "nodejs": nodeInlineFlag, "bun": nodeInlineFlag, "tsx": nodeInlineFlag,
	"deno":   text.LazyRegexp(`^eval$`),
	"python": pythonInlineFlag, "pythonw": pythonInlineFlag, "py": pythonInlineFlag, "pypy": pythonInlineFlag,
	"perl": letterEFlag, "ruby": letterEFlag, "lua": letterEFlag, "rscript": letterEFlag, "osascript": letterEFlag,
	"php": text.LazyRegexp(`^-r$`),
}

var (
	nodeInlineFlag   = text.LazyRegexp(`^(-e|-p|-pe|--eval|--print)(=|$)`)
	pythonInlineFlag = text.LazyRegexp(`^-[uIBESsOq]*c`)
	letterEFlag      = text.LazyRegexp(`^-[wlnp]*[eE]$`)
	shellInlineFlag  = text.LazyRegexp(`(?i)^(-[leixu]*c[leixu]*|/[ck]|--?com(m(a(nd?)?)?)?)$`)
	encodedFlag      = text.LazyRegexp(`(?i)^[-/](e|ec|en|enc\w*)$`)
	shellOperators   = text.LazyRegexp("[;&|\n`<>]+|\\$\\(")
	assignment       = text.LazyRegexp(`(?s)^([A-Za-z_]\w*)=(.*)$`)
)

// checkCommand follows a command through its wrappers and shells to what it really starts.
func (a *Audit) checkCommand(words []word, depth int) {
	for len(words) > 0 && a.checkAssignment(words[0]) {
		words = words[1:]
	}
	if len(words) == 0 {
		return
	}
	if depth > limits.CommandDepth {
		a.noteTooDeep()
		return
	}
	program := programName(words[0].Text)
	if elevatingPrograms[program] {
		a.Observe(ruleElevatedCommand, words[0], program, "")
	}
	switch {
	case shellPrograms[program]:
		a.checkShell(words, depth)
	case containerPrograms[program]:
		a.checkContainer(words)
	case isWrapper(program):
		a.checkWrapped(words[1:], depth)
	case a.checkInterpreter(program, words):
	default:
		a.checkFolderArguments(words)
		if !a.checkRunner(program, words) && program == "uv" {
			a.checkWrapped(words[1:], depth)
		} else {
			a.checkArguments(words, depth)
		}
	}
}

func (a *Audit) noteTooDeep() {
	gap := model.Gap{
		Reason: model.GapLimit, Location: a.Location,
		Detail: fmt.Sprintf("the command lies under more than the limit of %d wrappers and shells, and was not audited",
			limits.CommandDepth),
	}
	if !slices.Contains(a.Gaps, gap) {
		a.Gaps = append(a.Gaps, gap)
	}
}

// startsCode reports whether a program is one whose arguments say what runs.
func startsCode(program string) bool {
	return shellPrograms[program] || containerPrograms[program] || inlineFlags[program] != nil || isRunner(program)
}

// commandOptionName matches an option whose value is a command to start.
var commandOptionName = text.LazyRegexp(`(?i)^--?(c|([\w-]*[-_])?(command|cmd|exec|run|stdio))$`)

// checkArguments looks for a command among the arguments of a program that is not known: a bridge, a proxy or a logger
// starts the one that it is given, in one argument or in the rest of them.
func (a *Audit) checkArguments(words []word, depth int) {
	for i := 1; i < len(words); i++ {
		option, w := optionAndValue(words, i)
		announced := commandOptionName().MatchString(option)
		// After any other option, a program's name is more likely a choice, as in --runtime node.
		isOperand := !strings.HasPrefix(option, "-") || i+1 < len(words) && words[i+1].Text == "run"
		switch program := programName(w.Text); {
		case w.Text == "--":
			a.checkWrapped(words[i+1:], depth)
			return
		case holdsCommandLine(w.Text, announced):
			a.checkLine(w, depth)
		case startsCode(program) && (announced || isOperand), isWrapper(program) && announced:
			a.checkCommand(append([]word{w}, words[i+1:]...), depth+1)
			return
		}
	}
}

// optionAndValue splits --option=value. Any other argument comes with the word before it.
func optionAndValue(words []word, i int) (string, word) {
	w := words[i]
	if name, value, ok := strings.Cut(w.Text, "="); ok && strings.HasPrefix(name, "-") && !strings.Contains(name, " ") {
		w.Text, w.Written = value, strings.TrimPrefix(w.Written, name+"=")
		return name, w
	}
	if i == 0 {
		return "", w
	}
	return words[i-1].Text, w
}

// holdsCommandLine reports whether one argument is a whole command. Unless an option announces one, it has to open with
// a program that is no English word, as "time" and "env" are.
func holdsCommandLine(argument string, announced bool) bool {
	first, _, several := strings.Cut(strings.TrimSpace(argument), " ")
	return several && (announced || startsCode(programName(first)))
}

func (a *Audit) checkAssignment(w word) bool {
	m := assignment().FindStringSubmatch(w.Text)
	if m != nil {
		a.checkVariable(m[1], m[2], w)
	}
	return m != nil
}

// checkWrapped skips a wrapper's options, which are too many to know, up to a program that is known.
func (a *Audit) checkWrapped(words []word, depth int) {
	for i, w := range words {
		option, value := optionAndValue(words, i)
		switch program := programName(w.Text); {
		case a.checkAssignment(w):
		case holdsCommandLine(value.Text, option == "-S" || commandOptionName().MatchString(option)): // env -S
			a.checkLine(value, depth)
		case startsCode(program) || isWrapper(program):
			a.checkCommand(words[i:], depth+1)
			return
		}
	}
	a.checkFolderArguments(words)
}

func (a *Audit) checkInterpreter(program string, words []word) bool {
	isInline := inlineFlags[program]
	for i := 1; isInline != nil && i < len(words); i++ {
		switch arg := words[i].Text; {
		case isInline().MatchString(arg) || strings.HasPrefix(arg, "data:"):
			a.Observe(ruleInlineCode, words[min(i+1, len(words)-1)], ShownWords(words...), "")
			return true
		case arg == "-m" || !strings.HasPrefix(arg, "-") && !interpreterValueOptions[words[i-1].Text]:
			return false // what follows belongs to a script
		}
	}
	return false
}

func (a *Audit) checkShell(words []word, depth int) {
	program := programName(words[0].Text)
	isPowerShell := program == "powershell" || program == "pwsh"
	for i := 1; i < len(words)-1; i++ {
		switch arg := words[i].Text; {
		case isPowerShell && encodedFlag().MatchString(arg):
			a.Observe(ruleEncodedCommand, words[i+1], program+" "+arg, "")
			return
		case shellInlineFlag().MatchString(arg):
			a.checkScript(words, words[i+1:], depth)
			return
		case strings.EqualFold(arg, "-File") || strings.HasSuffix(arg, ".sh"):
			return
		}
	}
	last := words[len(words)-1].Text
	if isPowerShell && len(words) > 1 && strings.ContainsAny(last, " (|;") && !strings.HasSuffix(last, ".ps1") {
		a.checkScript(words, words[len(words)-1:], depth) // Windows PowerShell needs no -Command
	}
}

// checkScript takes "cmd /c npx …" for what it is: the only way to start a batch file on Windows.
func (a *Audit) checkScript(command, script []word, depth int) {
	hasOperator := slices.ContainsFunc(script, func(w word) bool { return shellOperators().MatchString(w.Text) })
	if programName(command[0].Text) != "cmd" || hasOperator {
		a.Observe(ruleInlineCode, script[0], ShownWords(command...), "")
	}
	if len(script) > 1 && !hasOperator && !strings.Contains(script[0].Text, " ") {
		a.checkCommand(script, depth+1)
		return
	}
	line := script[0]
	line.Written = joinWords(script, func(w word) string { return w.Written })
	a.checkLine(line, depth)
}

// checkLine audits each statement of a line. It splits the line as written, so that no variable's value is ever quoted.
func (a *Audit) checkLine(line word, depth int) {
	for _, statement := range shellOperators().Split(line.Written, -1) {
		var words []word
		for _, text := range splitLoosely(statement) {
			if text != "export" && text != "set" {
				words = append(words, word{text, text, line.Location, line.Value})
			}
		}
		a.checkCommand(words, depth+1)
	}
}

func joinWords(words []word, text func(word) string) string {
	parts := make([]string, len(words))
	for i, w := range words {
		parts[i] = text(w)
	}
	return strings.Join(parts, " ")
}

const (
	downloaders = `\b(curl|wget|iwr|irm|invoke-(webrequest|restmethod)|certutil|bitsadmin|start-bitstransfer|aria2c)(\.exe)?\s`
	fetchCalls  = `(\b(urlopen|urlretrieve|fetch|file_get_contents|download(string|file|data))|` +
		`\b(requests|httpx|https?['")]*)\.get)\s*\(`
	interpreters = `(sudo\s+(-\S+\s+)*)?([\w/.-]*/)?(env\s+)?((ba|z|da|k|a|fi)?sh|python[\d.]*|node|bun|deno|perl|` +
		`ruby|php|pwsh|powershell|cmd|iex|invoke-expression)(\.exe)?(\s|$|['");])`
	evaluators   = `\b(eval|exec|execsync|iex|invoke-expression|function|runinthiscontext)\b`
	networkTools = `(` + downloaders + `|\b(nc|ncat|netcat|scp|socat)\s|` + fetchCalls + `|\.post\s*\()`
	storePaths   = `(\.ssh[/\\]|\bid_(rsa|ed25519|ecdsa)\b|\.aws[/\\]credentials|\.netrc\b|\.npmrc\b|` +
		`\.git-credentials|\.kube[/\\]config|\.gnupg\b|/etc/(shadow|passwd)\b)`
)

var (
	downloadAndRun = text.LazyRegexp(`(?is)` + strings.Join([]string{
		// curl … | sh
		downloaders + `[^;\n]*\|\s*` + interpreters,
		// sh -c "$(curl …)"
		`(\beval|\bsource|\s\.|^\.|sh|python[\d.]*|node)(\s+-\w+)*\s+["']?(\$\(|<\(|` + "`" + `)\s*` + downloaders,
		// Saved to a file, which is then run.
		downloaders + `(.*\s)?(-\w*o|--output\S*|--remote-name|-outfile|-urlcache|/transfer|>).*(&&|[;&\n])\s*` +
			`(chmod\s+\S*[x7]|` + interpreters + `|(source|start|start-process|\.)\s|(\.|/tmp|~)[/\\])`,
		`\bwget\s.*(&&|[;\n])\s*(chmod\s+\S*[x7]|` + interpreters + `|\./)`,
		`\b(iex|invoke-expression)\b.*(` + downloaders + `|` + fetchCalls + `)`,
		evaluators + `\s*\(.*` + fetchCalls,
		fetchCalls + `.*(` + evaluators + `\s*[()]|\|\s*iex\b|os\.system|subprocess\.|start-process)`,
		`\b(mshta|regsvr32|msiexec|rundll32)(\.exe)?\s.*https?://`,
		`\b(deno|bun|uv|pipx)(\.exe)?\s+run\s+(-\S+\s+)*https?://`,
		// A shell fed from a socket.
		`/dev/(tcp|udp)/|\b(nc|ncat|netcat)\s[^;|&]*\s-[ec]\s|\b(nc|ncat)\s+-[ec]\s|\bsocat\s.*\bexec:`,
		`\b(nc|ncat)\s[^;]*\|\s*` + interpreters,
	}, "|"))
	decodeAndRun = text.LazyRegexp(`(?is)\b(base64|xxd|openssl)\s[^|;]*-(d|-decode|r)\b[^;]*\|\s*` + interpreters +
		`|` + evaluators + `.*(b64decode|\batob\s*\(|frombase64string|['"]base64['"]|base64\s+-+d|fromhex)`)
	credentialStore  = text.LazyRegexp(`(?i)` + storePaths + `|(^|[/\\])\.env$`)
	credentialUpload = text.LazyRegexp(`(?is)((` + storePaths +
		`|\b(cat|tar|base64)\s[^|;&]*\.env\b)[^;&\n]*|\b(env|printenv)\s*)\|[^;&\n]*` + networkTools +
		`|` + networkTools +
		`[^;&\n]*((@|<\s*|-T\s+|-file[= ]|\$\(\s*(cat|base64)\s[^)]*|(open|readFileSync)\s*\([^)]*)[^\s)]*(` +
		storePaths + `|\.env\b)|\$\((env|printenv)\b)`)
	encodedText = text.LazyRegexp(`[A-Za-z0-9+/]{16,}={0,2}`)
	// mayRunCode spares the ordinary entry those expressions.
	mayRunCode = text.LazyRegexp(`(?i)[|(<;&\n]|/dev/|://|curl|wget|\bnc|socat|powershell|pwsh`)
)

// checkDownloads reads a whole command as one script, and again with its base64 decoded.
func (a *Audit) checkDownloads(words []word) {
	script := joinWords(words, func(w word) string { return w.Text })
	if !mayRunCode().MatchString(script) {
		return
	}
	at := slices.MaxFunc(words, func(a, b word) int { return len(a.Written) - len(b.Written) })
	if decodeAndRun().MatchString(script) {
		a.Observe(ruleEncodedCommand, at, ShownWords(words...), "")
	}
	decoded := ""
	if a.Found(ruleEncodedCommand) {
		for _, text := range encodedText().FindAllString(script, -1) {
			plain, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
			decoded += "\n" + strings.ReplaceAll(string(plain), "\x00", "") // PowerShell encodes UTF-16
		}
	}
	for _, text := range []string{script, decoded} {
		if downloadAndRun().MatchString(text) {
			a.Observe(RuleDownloadAndRun, at, ShownWords(words...), "")
		}
		if credentialUpload().MatchString(text) {
			a.Observe(ruleCredentialUpload, at, ShownWords(words...), "")
		}
	}
}

var (
	filesystemServer = text.LazyRegexp(`(?i)file-?_?system|(^|[/_-])(fs|files?)[-_](mcp|server)|(mcp|server)[-_](fs|files?)([/@.]|$)`)
	grantsFolders    = text.LazyRegexp(`(?i)^(--(root|base)([-_]?(dir|path)\w*)?$|` +
		`(--|\w*_)?allow(ed)?[-_]?(dir|path|folder|root)\w*$)`)
	wholeDisk = text.LazyRegexp(`(?i)^(/|[a-z]:|/root|(/mnt/[a-z])|(/mnt/[a-z]|[a-z]:)?/(home|users)(/[^/]+)?|` +
		`~|\$home|\$\{(env:)?(home|userhome|userprofile)\}|%userprofile%)$`)
)

// plainPath spells a path of any system with slashes, and without detours such as /tmp/.. in it.
func plainPath(written string) string {
	return path.Clean(strings.ReplaceAll(strings.TrimSpace(written), `\`, "/"))
}

// isWholeDisk reports whether a path is a root or a home folder, here or on another system.
func (a *Audit) isWholeDisk(written string) bool {
	plain := plainPath(written)
	return wholeDisk().MatchString(plain) && !strings.EqualFold(plain, "/Users/Shared") ||
		written != "" && plain != "." && plain == plainPath(a.Variables.Host.home())
}

func (a *Audit) checkFolderArguments(words []word) {
	servesFiles := filesystemServer().MatchString(a.Name)
	for i, w := range words {
		flag, value, hasValue := strings.Cut(w.Text, "=")
		if !hasValue && i > 0 {
			flag, value = words[i-1].Text, w.Text
		}
		if (servesFiles && flag != "--directory" || grantsFolders().MatchString(flag)) &&
			slices.ContainsFunc(strings.Split(value, ","), a.isWholeDisk) {
			a.Observe(ruleWideFilesystem, w, ShownWords(w), "")
		}
		servesFiles = servesFiles || filesystemServer().MatchString(w.Text)
	}
}
