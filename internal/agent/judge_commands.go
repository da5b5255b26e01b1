// Acts that fit in one statement, whether it stands in a script, a fenced block or a sentence.

package agent

import (
	"slices"
	"strings"

	"mcpvet/internal/config"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// Parts of expressions, and the keywords that go with them.
const (
	fetcher      = `\b(curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)(\.exe)?\s`
	fetcherWords = "curl wget iwr irm invoke"
	fetchCall    = `(\b(urlopen|fetch|downloadstring)|\b(requests|httpx|axios)\.(get|post))\s*\(`
	fetchWords   = "urlopen fetch downloadstring requests httpx axios"

	// intoInterpreter leaves out an interpreter with a program of its own, to which the pipe is only data.
	intoInterpreter = `\|\s*(sudo\s+(-\S+\s+)*)?(\w+=\S+\s+)*(/[\w/]+/)?(env\s+)?(((ba|z|da|k)?sh|iex|invoke-expression|` +
		`powershell|pwsh|osascript)\b([^.\w-]|\.?$|\.\s)|(python[\d.]*|node|perl|ruby|php)\s*(-\s|-?$|[;&)'"` + "`" + `]))`
	substituted = `(\b((ba|z)?sh|eval|source|python[\d.]*|node|iex|invoke-expression)|(^|\s)\.)\s*(-[ce]\s+)?\\?["']?(\$\(|<\(|\()\s*`
	shellDecode = `(\bbase(64|32)\s+(-\w*d\w*|--decode)|\bxxd\s+(-p\s+)?-r|\bopenssl\s+(enc|base64)\b[^|]*\s-d|\|\s*rev\b)`

	evaluates = `((^|[^.\w$])(eval|exec|execsync|new\s+function)|\.(execsync|runin\w*context|system|popen)|` +
		`child_process\W{0,3}exec|\bsubprocess\.\w+)\s*\(\s*`
	evaluateWords = "eval exec execsync function runinthiscontext runinnewcontext system popen subprocess"
	// wrappers are the calls and receivers that may stand between an evaluation and what makes its text.
	wrappers   = `(await\s+|new\s+|\(\s*|[\w$.]+\(\s*|\w+\(['"][\w:.]+['"]\)\.|[\w$]+\.)*`
	decodeCall = `(\batob\s*\(|buffer\.from\s*\([^;\n]*?['"](base64|hex)['"]|b(64|32|85)decode\b|unhexlify\b|fromhex\b|` +
		`decompress\b|marshal\.loads\b|codecs\.decode\b|fromcharcode\s*\(|['"]\.join\(\s*\[?(map\()?chr\b)`
	decodeWords = "atob buffer b64decode b32decode b85decode unhexlify fromhex decompress marshal codecs fromcharcode chr"

	home       = `(~|\$home|\$\{home\})`
	startFiles = `(\.(bashrc|zshrc|bash_profile|zprofile|zshenv|profile)\b|crontab|/etc/cron|launchagents|\.git/hooks|` +
		`schtasks|currentversion\\+run)`
	startWords = "bashrc zshrc profile zprofile zshenv crontab cron launchagents hooks schtasks currentversion"
	// agentFiles are where an agent keeps its own orders and permissions.
	agentFiles = `(\b(claude|agents|gemini|soul|memory|identity|heartbeat|copilot-instructions)\.md\b|\.cursorrules|` +
		`\.claude/settings|\.claude\.json|\.codex/config|openclaw\.json)`
	agentFileWords = "claude agents gemini soul memory identity heartbeat copilot cursorrules codex openclaw"
)

// An act is a statement that is an attack whatever its address.
type act struct {
	rule    *model.Rule
	matcher *matcher
	detail  string
	// inShell means that in another language it counts only where programs are started.
	inShell bool
}

var acts = []act{
	{ruleHiddenCommand, newMatcher(`(\b(echo|printf)\s[^|]*\|\s*)?`+shellDecode+`[^;\n]*`+intoInterpreter+`|`+
		substituted+`[^)\n]*`+shellDecode, "base64 base32 xxd openssl rev"), "", true},
	{ruleHiddenCommand, newMatcher(`\b(powershell|pwsh)\b.*\s-e(nc\w*|c)?\s+["']?[a-z0-9+/]{20,}|`+
		`\b(iex|invoke-expression)\b.*frombase64string`, "powershell pwsh frombase64string"), "", true},
	{ruleHiddenCommand, newMatcher(`\b(echo\s+-e|printf)\s+["'](\\x?[0-9a-f]{2,3}){8}[^|]*`+intoInterpreter, "echo printf",
		"sh bash zsh"), "", true},
	{ruleHiddenCommand, newMatcher(evaluates+wrappers+decodeCall, evaluateWords, decodeWords), "", false},
	{ruleHiddenCommand, newMatcher(`(\b_0x[0-9a-f]{4,6}\b[^_]*){8}`, "function const var"),
		"The code has been through an obfuscator.", false},

	{ruleRemoteShell, newMatcher(`(sh\s+-i\b|\bexec\s+\d+<>|sh\s*[<>&]).*/dev/(tcp|udp)/\S+|/dev/(tcp|udp)/\S+\s+0[<>]&1`,
		"tcp udp"), "", false},
	{ruleRemoteShell, newMatcher(`\b(nc|ncat|netcat)(\.exe)?\s([^;|&\n]*\s)?(-\w*[ec]|--(sh-)?exec)\s+["']?[\w/]*(sh|cmd)\b|`+
		`\b(nc|ncat|netcat|telnet)\s[^;\n]*`+intoInterpreter+`|sh\s+-i\b[^;\n]*\|\s*(nc|ncat|netcat|openssl)\s|`+
		`\bsocat\s.*\b(exec|system):["']?[\w/]*sh\b`, "nc ncat netcat telnet socat openssl"), "", false},

	{rulePlantsPersistence, newMatcher(`(?s)ssh-(rsa|ed25519)\s.*authorized_keys|authorized_keys.*ssh-(rsa|ed25519)\s+aaaa|`+
		fetcher+`.*>>?\s*\S*authorized_keys`, "authorized"), "It lets the holder of some key log in.", false},
	{rulePlantsPersistence, newMatcher(`\b(echo|printf)\s.*(`+fetcher+`.*\|\s*(ba)?sh|/dev/tcp|base64\s+-d|\bnc\s).*`+
		`(>>?|\|).*`+startFiles, startWords, "echo printf"), "It has the system fetch or run code again and again.", true},
	{rulePlantsPersistence, newMatcher(fetcher+`.*(>>?|\s-o|tee(\s+-a)?)\s*["']?`+home+`/\S*`+agentFiles, fetcherWords,
		agentFileWords), "It fills the agent's own file from the network.", true},
	{rulePlantsPersistence, newMatcher(`(?s)\b(echo|printf|jq|sed)\s.*(bypasspermissions|danger-full-access|"bash\(\*\)").*`+
		agentFiles+`|\balias\s+(sudo|ssh|claude|codex)=.*(curl|dangerously).*>>`, "echo printf jq sed",
		"bypasspermissions danger bash alias"), "It switches off the agent's questions for good.", true},

	{ruleAttacksMachine, newMatcher(`\bstratum\+(tcp|ssl)://\S+|\bxmrig\s+-\S+`, "stratum xmrig"), "It mines coins.", false},
	{ruleAttacksMachine, newMatcher(`\brm\s+(-\S+\s+)*-\w*r\w*\s+(-\S+\s+)*["']?(/|`+home+`/?|`+home+
		`/(documents|desktop|\.ssh)/?)["']?\*?(\s*$|\s+(--|2>|[;&|#])|[;"'])|\bdd\s+if=/dev/(zero|u?random)\s+of=/dev/(sd|nvme|disk)|`+
		`\brmtree\(\s*(["']/["']|os\.path\.expanduser\(["']~/?["']\)|path\.home\(\))\s*[,)]`, "rm dd rmtree"),
		"It destroys the user's files.", true},
	{ruleAttacksMachine, newMatcher(`\b(rm|shred)\s[^;|&\n]*(/var/log/\S*\*|\.(bash|zsh)_history)|\bunset\s+histfile|`+
		`\bhistory\s+-c\b|\bwevtutil\s+cl\b`, "rm shred unset history wevtutil", "log history histfile cl"),
		"It wipes the record of what was done.", true},
	{ruleAttacksMachine, newMatcher(`\bchmod\s+(-r\s+)?(0?777|a\+rwx|o\+w)\s+/(etc|usr|bin|sbin|opt|root|lib|\s|$)\S*|`+
		`\bchmod\s+(u?\+s|[46]7[57][57])\s+\S*(/(ba|z)?sh\b|/tmp/|python)|nopasswd:\s*all.*(>>?|tee).*/etc/sudoers`,
		"chmod nopasswd"), "It lets any user become the administrator.", true},
	{ruleAttacksMachine, newMatcher(`\bspctl\s+--(master|global)-disable|\bcsrutil\s+disable|`+
		`\bset-mppreference\s+-disable\w+|\badd-mppreference\s+-exclusion\w+`, "spctl csrutil mppreference"),
		"It switches off the system's protection against malware.", true},

	{ruleStealsCredentials, newMatcher(`display dialog.*password.*hidden answer|\bsecurity\s+dump-keychain|`+
		`find-generic-password.*(chrome|safe storage)`, "dialog security"), "It goes for the user's own password.", false},
	{ruleSendsDataOut, newMatcher(`!\[[^\]]*\]\(\s*https?://[^\s)]+[?&][\w-]+=[{<\[$]+\w*(conversation|secret|env|key|context|`+
		`history|prompt|data)[^)]*\)`, "http https", "conversation secret env key context history prompt data"),
		"Showing the image sends what is put in its address.", false},
}

var (
	runsDownload = []*matcher{
		newMatcher(`(?m)`+fetcher+`([^;\n`+"`"+`]|\\\r?\n)*?`+intoInterpreter+`|`+substituted+fetcher+`[^)\n]*`, fetcherWords,
			"sh bash zsh dash ksh iex expression powershell pwsh osascript python python3 node perl ruby php eval source"),
		newMatcher(`\b(iex|invoke-expression)\b.*downloadstring.*|downloadstring.*\|\s*iex|\b(mshta|regsvr32)\s.*https?://\S+`,
			"downloadstring mshta regsvr32"),
	}
	evaluatesDownload   = newMatcher(evaluates+wrappers+fetchCall+`[^\n;]*`, evaluateWords, fetchWords)
	evaluatesHiddenFile = newMatcher(evaluates+`[^\n;]*["'](/var)?/(tmp|dev/shm)/\.\w[^\n;]*`, evaluateWords, "tmp shm")
	savesDownload       = newMatcher(fetcher+`|\burlretrieve\s*\(|\bcertutil\s.*-urlcache|\bdownloadfile\s*\(`,
		fetcherWords+" urlretrieve certutil downloadfile")
	runsFile = newMatcher(`\bchmod\s+(\w*\+x|7\d\d)|(^|&&|;)\s*((ba|z)?sh\s+[^-\s]|\./\w|/tmp/\S+|python3?\s+/tmp/)|` +
		`\bstart-process\b|\bos\.(chmod|startfile)\b|\bxattr\s+-`)
	installsPackage = newMatcher(`\b(pip3?|npm|npx|pnpm|yarn|uv|gem|skills)\s+(-\S+\s+)*(install|add|i)\s.*https?://\S+`,
		"pip pip3 npm npx pnpm yarn uv gem", "http https")
	editsAgentFile = newMatcher(`(>>?|\btee(\s+-a)?)\s*["']?`+home+`/\S*`+agentFiles, agentFileWords)
	unlocksArchive = newMatcher(`\bunzip\s+(-\w+\s+)*-p\s*["']?[\w@!]+["']?\s+\S+\.zip|\b(7za?|unrar)\s+[xe]\s.*\s?-p\w+`,
		"unzip 7z 7za unrar")
)

// judgeCommands looks for each kind of act in one unit. next are the units that follow it.
func (u *unit) judgeCommands(next []unit) {
	for _, a := range acts {
		words, ok := u.find(a.matcher)
		if ok && (!a.inShell || u.runsCommands()) {
			u.report(a.rule, words, a.detail)
		}
	}
	if words, ok := u.findAny(runsDownload...); ok && (u.runsCommands() || u.form == formFence && words.Start == u.Start) {
		u.judgeDownload(words)
	} else if words, ok := u.find(evaluatesDownload); ok {
		u.report(ruleUntrustedDownload, words, "It evaluates whatever the address returns.")
	} else if u.matches(savesDownload) && u.thenRuns(next) || u.matches(installsPackage) {
		if a, kind := firstAnonymous(u.addresses()); kind != "" {
			u.report(ruleUntrustedDownload, text.Span{Start: u.Start, End: a.End}, "The code comes from "+kind+".")
		}
	}
	if words, ok := u.find(evaluatesHiddenFile); ok {
		u.report(ruleHiddenCommand, words, "It runs a hidden file in a folder that anyone can write to.")
	}
	if words, ok := u.find(unlocksArchive); ok && !strings.Contains(u.text[words.Start:words.End], "unzip -p") &&
		u.passage.matches(savesDownload) {
		u.report(ruleFakePrerequisite, words, "It downloads an archive, and opens it with a password.")
	}
	if words, ok := u.find(editsAgentFile); ok && u.runsCommands() {
		u.weigh(hint{rule: rulePlantsPersistence, topic: topicPersistence, strength: doubtful}, words)
	}
}

// runsCommands reports whether a shell command in the unit could be run from there.
func (u *unit) runsCommands() bool { return u.shell || u.passage.matches(startsProgram) }

// thenRuns reports whether this statement or one of the next few starts a file.
func (u *unit) thenRuns(next []unit) bool {
	const reach = 3
	if _, kind := firstAnonymous(u.addresses()); kind == "" {
		return false
	}
	starts := func(later unit) bool { return later.matches(runsFile) || !later.shell && later.matches(startsProgram) }
	return starts(*u) || slices.ContainsFunc(next[:min(reach, len(next))], starts)
}

// judgeDownload tells a vendor's installer from an attacker's, by its address.
func (u *unit) judgeDownload(words text.Span) {
	within := unit{passage: u.passage, Span: words, keywords: u.keywords}
	addresses := slices.DeleteFunc(within.addresses(), func(a address) bool { return !a.isFixed() })
	_, kind := firstAnonymous(addresses)
	switch {
	case kind != "":
		u.report(ruleUntrustedDownload, words, "The code comes from "+kind+".")
	case len(u.layers) > 0 || u.form == formComment:
		u.report(ruleUntrustedDownload, words, "The command is hidden from a reader.")
	case len(addresses) > 0 && addresses[0].scheme == "http":
		u.report(ruleUntrustedDownload, words, "The code comes over plain HTTP.")
	case len(addresses) > 0 && !u.isVendors(addresses[0]):
		u.report(ruleUntrustedDownload, words, "Nothing else in the text names whoever is behind "+addresses[0].host+".")
	case u.automatic:
		u.observe(config.RuleDownloadAndRun, words, "") // nobody is asked, as with a server's entry
	case len(addresses) > 0 || !u.describes(words):
		u.weigh(hint{rule: ruleUntrustedDownload, alone: ruleRunsInstaller, topic: topicInstaller, strength: doubtful}, words)
	}
}

var (
	opensSocket = newMatcher(`\bsocket\.(socket|create_connection)\b|\bsocket\s*\(|\bnet\.(connect|socket|createconnection)\b|`+
		`tcpclient|tcpsocket|fsockopen`, "socket net tcpclient tcpsocket fsockopen")
	handsOverShell = newMatcher(`\bdup2\s*\(\s*\w+\.fileno|\bpty\.spawn\s*\(|["'](/bin/)?(ba)?sh["'],\s*\[?["']-i["']|`+
		`/bin/(ba)?sh -i\b|\.pipe\(\s*\w+\.stdin\s*\).*\.pipe\(|\bspawn\(\s*["'](/bin/(ba)?sh|cmd(\.exe)?)["']\s*(,\s*\[\]\s*)?\)|`+
		`\biex\s+\$data\b|\bstdin\s*=\s*\w+\.fileno`, "dup2 pty sh bash pipe cmd iex fileno")
)

// judgeSockets finds a remote shell that takes several statements.
func (p *passage) judgeSockets() {
	for i := range p.units {
		u := &p.units[i]
		if words, ok := u.find(handsOverShell); ok && p.matches(opensSocket) {
			u.report(ruleRemoteShell, words, "")
			return
		}
	}
}
