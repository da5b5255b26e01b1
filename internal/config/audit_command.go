// Audits a command line, through the shells, wrappers and interpreters in it.

package config

import (
	"encoding/base64"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A parsedCommand is a command of an entry or a hook, with the words that it was parsed from.
type parsedCommand struct {
	*command.Script
	words []word
	given []string // for each word, what the parser was given
}

// parseCommand reads an entry's words. One that holds a script is read as it is written, so that no part of a
// variable's value is ever quoted.
func parseCommand(words []word) parsedCommand {
	given := make([]string, len(words))
	for i, w := range words {
		if given[i] = w.Text; strings.Contains(w.Written, " ") && i > 0 {
			given[i] = w.Written
		}
	}
	return parsedCommand{command.ParseArgs(given), words, given}
}

func parseLine(line word) parsedCommand {
	return parsedCommand{command.Parse(line.Written, command.POSIX), []word{line}, []string{line.Written}}
}

// wordOf returns a parsed word with its place in the entry, and with a spelling that is safe to show.
func (p parsedCommand) wordOf(parsed command.Word) word {
	w, given := p.words[parsed.Arg], p.given[parsed.Arg]
	if given == w.Written {
		w.Written = parsed.Text
	} else if option, ok := strings.CutSuffix(given, parsed.Text); ok {
		w.Written = strings.TrimPrefix(w.Written, option)
	}
	w.Text = parsed.Text
	return w
}

func (p parsedCommand) wordsOf(parsed []command.Word) []word {
	words := make([]word, len(parsed))
	for i, w := range parsed {
		words[i] = p.wordOf(w)
	}
	return words
}

// checkCommand audits every program that a command starts.
func (a *Audit) checkCommand(p parsedCommand) {
	for _, assigned := range p.Assignments {
		a.checkVariable(assigned.Name, assigned.Value.Text, p.wordOf(assigned.Value))
	}
	for _, c := range p.Calls {
		if command.IsElevating(c.Program) {
			a.Observe(ruleElevatedCommand, p.wordOf(c.Words[0]), c.Program, "")
		}
		if code, ok := c.Code(); ok && code.Given == command.CodeEncoded {
			a.Observe(ruleEncodedCommand, p.wordOf(code.Word), c.Program+" "+c.Words[len(code.Options)+1].Text, "")
		} else if ok && code.Given == command.CodeInline && !c.IsBatchLaunch() {
			a.Observe(ruleInlineCode, p.wordOf(code.Word), ShownWords(p.wordsOf(c.Words)...), "")
		}
		if container, ok := c.Container(); ok {
			a.checkContainer(p, container)
		} else if !c.Wraps {
			a.checkFolderArguments(p.wordsOf(c.Words))
		}
		if runner, ok := c.Runner(); ok && !runner.Has(command.OptionOffline) {
			a.checkRunner(p, runner)
		}
	}
	for _, u := range p.Unread {
		gap := model.Gap{Reason: model.GapMalformed, Location: a.Location, Detail: "the command was not audited in full: it has " + u.Why}
		if u.PastLimit {
			gap.Reason = model.GapLimit
		}
		if !slices.Contains(a.Gaps, gap) {
			a.Gaps = append(a.Gaps, gap)
		}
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
