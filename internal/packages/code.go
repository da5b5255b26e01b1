package packages

import (
	"cmp"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

func isShellFile(file *text.File) bool {
	first, _, _ := strings.Cut(file.Text[:min(len(file.Text), 80)], "\n")
	return slices.Contains([]string{".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd"}, path.Ext(file.Name)) ||
		strings.HasPrefix(first, "#!") && strings.HasSuffix(strings.TrimSpace(first), "sh")
}

func isCodeFile(file *text.File) bool {
	return slices.Contains([]string{".js", ".cjs", ".mjs", ".ts", ".mts", ".py", ".rs"}, path.Ext(file.Name)) ||
		isShellFile(file) || strings.HasPrefix(file.Text, "#!")
}

// A codeShape is a pattern that is tried only near one of its keywords, which keeps large bundles cheap.
type codeShape struct {
	keywords string
	pattern  func() *regexp.Regexp
}

// codeShapeReach is how far from a keyword a match may start or end.
const codeShapeReach = 400

// find returns the first match that is no declaration, and not in a comment line.
func (c codeShape) find(text string) (text.Span, bool) {
	return c.findWhere(text, func(before string) bool { return !strings.HasSuffix(before, "function ") })
}

// findWhere is find among the matches that accept takes, given the text just before each.
func (c codeShape) findWhere(content string, accept func(before string) bool) (text.Span, bool) {
	for words := range c.matches(content) {
		if accept(content[max(0, words.Start-codeShapeReach):words.Start]) {
			return words, true
		}
	}
	return text.Span{}, false
}

// matches yields each match outside a comment line, with the text of the pattern's group if it has one.
func (c codeShape) matches(content string) iter.Seq2[text.Span, string] {
	return func(yield func(text.Span, string) bool) {
		for _, window := range c.windows(content) {
			near := content[window.Start:window.End]
			for _, match := range c.pattern().FindAllStringSubmatchIndex(near, -1) {
				words, group := text.Span{Start: window.Start + match[0], End: window.Start + match[1]}, ""
				if len(match) > 2 {
					group = near[match[2]:match[3]]
				}
				if !isInCommentLine(content, words.Start) && !yield(words, group) {
					return
				}
			}
		}
	}
}

// windows returns the stretches around the keywords.
func (c codeShape) windows(content string) []text.Span {
	var windows []text.Span
	for keyword := range strings.FieldsSeq(c.keywords) {
		for at := 0; ; {
			i := strings.Index(content[at:], keyword)
			if i < 0 {
				break
			}
			// The window is wide enough for the keywords that the next step passes over.
			windows = append(windows, text.Span{
				Start: max(0, at+i-codeShapeReach), End: min(len(content), at+i+2*codeShapeReach),
			})
			at = min(len(content), at+i+codeShapeReach)
		}
	}
	return redact.MergeSpans(windows)
}

func isInCommentLine(text string, offset int) bool {
	from := max(0, offset-codeShapeReach)
	i := strings.LastIndexByte(text[from:offset], '\n')
	line := strings.TrimSpace(text[from+i+1 : offset])
	isComment := strings.HasPrefix(line, "//") || strings.HasPrefix(line, "#") ||
		strings.HasPrefix(line, "* ") && !strings.Contains(line, "*/")
	return isComment && (i >= 0 || from == 0)
}

// A codeFinder returns the words in some code that show what it looks for.
type codeFinder func(text string) (text.Span, bool)

func anyOfShapes(finders ...codeFinder) codeFinder {
	return func(content string) (text.Span, bool) {
		for _, find := range finders {
			if words, ok := find(content); ok {
				return words, true
			}
		}
		return text.Span{}, false
	}
}

const (
	shellFetch       = `\b(?:curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)\b`
	shellFetchWords  = "curl wget iwr irm Invoke-"
	shellInterpreter = `(?:sudo\s+(?:-\w+\s+)*)?(?:/[\w/]+/)?(?:(?:ba|z|da|k)?sh\b|iex\b|Invoke-Expression` +
		`|(?:node|python[\d.]*|perl|ruby)\s*(?:-\s|-?$|[;&)'"]))`
	shellDecode = `(?:\bbase(?:64|32)\s+(?:-[dD]\w*|--decode)|\bxxd\s+-r|\bopenssl\s+(?:enc|base64)\b[^|\n]*\s-d)`
	// evaluates opens a call that runs its argument as code. A method such as RegExp's exec is none.
	evaluates = `(?:(?:^|[^.\w$])(?:eval|exec|Function|execSync)` +
		`|\.(?:execSync|runIn\w*Context|_compile|system|popen)|\b(?:child_process\W{0,3}|cp\.)exec|\bsubprocess\.\w+)\s*\(\s*`
	// wrappers are the calls and receivers that may stand between that and what makes the text.
	wrappers = `(?:await\s+|new\s+|\(\s*|[\w$.]+\(\s*|\w+\(['"][\w:.]+['"]\)\.|[\w$]+\.){0,6}`
	decoders = `(?:atob\s*\(|Buffer\.from\s*\([^;\n]*?['"](?:base64|base64url|hex)['"]` +
		`|b(?:64|32|85|16)decode\b|a85decode\b|decodebytes\b|unhexlify\b|fromhex\b|decompress\b|marshal\.loads\b` +
		`|codecs\.decode\b|(?:inflate|gunzip|brotliDecompress)\w*Sync\b|fromCharCode\s*\(\s*(?:\d|\.\.\.))`
	decodeWords = "atob Buffer.from b64decode b32decode 85decode b16decode decodebytes unhexlify fromhex decompress marshal.loads codecs.decode inflate gunzip brotliDecompress fromCharCode"
	fetchers    = `(?:fetch\s*\(|urlopen\s*\(|(?:requests|httpx|axios)\.(?:get|post)\s*\()`
)

// Shapes that are a whole act in one expression.
var (
	shellRunsDownload = codeShape{shellFetchWords + " DownloadString /dev/tcp/",
		text.LazyRegexp(`(?m)` + shellFetch + `[^\n;|]*\|\s*` + shellInterpreter +
			`|\b(?:(?:ba|z)?sh|eval|source|node|python[\d.]*|iex)\s+(?:-[ce]\s+)?\\?["']?(?:\$\(|<\(|\()\s*` +
			shellFetch + `[^\n)]*` +
			`|(?i:\biex\b[^\n]*DownloadString)|\b(?:ba)?sh\s+-i\b[^\n]*/dev/tcp/[\w./]+`)}
	shellRunsSavedDownload = codeShape{
		shellFetchWords, text.LazyRegexp(shellFetch +
			`[^\n]*(?:&&|;|\n)\s*(?:chmod\s+(?:\w*\+x|7\d\d)|(?:ba|z)?sh\s|\./|/tmp/|node\s|python[\d.]*\s)[^\n;&]*`),
	}
	shellRunsDecoded = codeShape{"base64 base32 xxd openssl powershell pwsh PowerShell",
		text.LazyRegexp(`(?m)` + shellDecode + `[^\n;|]*\|\s*` + shellInterpreter +
			`|\b(?:eval|sh\s+-c|bash\s+-c)\s+\\?["']?\$\([^\n)]*` + shellDecode +
			`|(?i:\b(?:powershell|pwsh)\b[^\n]*\s-e(?:nc\w*|c)?\s+[a-z0-9+/]{20,})`)}
	codeRunsDecoded  = codeShape{decodeWords, text.LazyRegexp(evaluates + wrappers + decoders)}
	codeRunsDownload = codeShape{"fetch( urlopen requests. httpx. axios.", text.LazyRegexp(evaluates + wrappers + fetchers +
		`[^\n;]{0,200}|\bfetch\s*\([^;]*?\.then\(\s*(?:eval\s*\)|\(?\w+\)?\s*=>\s*(?:eval|(?:new\s+)?Function)\s*\()`)}
	obfuscatedNames = codeShape{"_0x", text.LazyRegexp(`(?:\b_0x[0-9a-f]{4,6}\b[^_]{0,60}){8}`)}
)

// Shapes that are steps. In code that runs on installation, a few of them together are enough.
var (
	stepNetwork = codeShape{shellFetchWords +
		" http fetch axios url request Request socket net. dns. reqwest ureq TcpStream",
		text.LazyRegexp(shellFetch + `[^\n]{0,120}|` + fetchers +
			`|\bhttps?\b['"]?\)?\.(?:get|request)\s*\(|\baxios\s*\(|\burlretrieve\s*\(|\bHTTPS?Connection\s*\(` +
			`|\bsocket\.(?:socket|create_connection)\s*\(` +
			`|\bnet\.(?:connect|createConnection|Socket)\s*\(|\bdns\.(?:lookup|resolve\w*)\s*\(|\b(?:reqwest|ureq)::` +
			`|\bTcpStream::connect`)}
	stepSave = codeShape{"write Write urlretrieve wb File::create curl wget", text.LazyRegexp(
		`\b(?:createWriteStream|writeFile(?:Sync)?|urlretrieve|write_bytes|fs::write` +
			`|File::create)\s*\(|['"]wb['"]|` + shellFetch + `[^\n]*\s-\w*[oO]\b`)}
	// stepRun passes over a fixed command such as "git --version", which cannot be the download.
	stepRun = codeShape{"exec spawn fork system popen subprocess startfile Command::", text.LazyRegexp(`(?:` + evaluates +
		`|\b(?:(?:spawn|execFile)(?:Sync)?|fork|os\.(?:exec\w+|startfile)|Command::new)\s*\(\s*)\[?` +
		"(?:[\\w$&]|['\"`](?:[./~$]|(?:(?:ba)?sh|node|python3?|powershell|cmd)['\"]?,?\\s*\\[?['\"]?[^-\\s'\"\\[,]))")}
	stepEvaluate = codeShape{
		"eval exec Function runIn _compile",
		text.LazyRegexp(`(?:(?:^|[^.\w$])(?:eval|exec|Function)|\.(?:runIn\w*Context|_compile))\s*\(\s*[\w$]|\(eval\)`),
	}
	stepSecrets = codeShape{"env .ssh id_ .aws .npmrc .pypirc .netrc .kube .git-credentials /etc/ TOKEN SECRET KEY",
		text.LazyRegexp(
			`(?:stringify|entries|dumps|dict|str|urlencode)\(\s*(?:\{[^{}]*?)?(?:process\.env|os\.environ)\s*[,)}]` +
				`|\b(?:data|json)\s*=\s*os\.environ\s*[,)]|\benv::vars\(\)` +
				`|\$\(\s*(?:print)?env\b|\b(?:print)?env\s*\|\s*(?:curl|base64|nc)\b|\.ssh\b['"/]` +
				`|\bid_(?:rsa|ed25519)\b|\.aws\b['"/]|\.(?:pypirc|git-credentials)\b|\.kube/config|/etc/(?:passwd|shadow)` +
				`|(?:~|HOME\}?|homedir\(\))\W{1,5}\.(?:npmrc|netrc)\b` +
				`|(?:env\.|environ\W+(?:get\W+)?|\$\{?)(?:NPM_TOKEN|AWS_SECRET_ACCESS_KEY|(?:OPENAI|ANTHROPIC)_API_KEY)\b`)}
)

// judgeInstallCode looks at all that one hook runs.
func judgeInstallCode(hook string, code []installCode) []model.Observation {
	var seen []model.Observation
	// observe reports the first of the steps, if the code takes them all.
	observe := func(rule *model.Rule, detail string, steps ...codeFinder) bool {
		var o model.Observation
		for _, find := range slices.Backward(steps) {
			var words text.Span
			i := slices.IndexFunc(code, func(piece installCode) (found bool) {
				words, found = find(piece.Text)
				return found
			})
			if i < 0 {
				return false
			}
			later := o
			o = code[i].observation(rule, hook, words)
			if later.Rule != nil {
				o.Detail = cmp.Or(later.Detail, detail+" at "+later.Position.String())
			}
		}
		seen = append(seen, o)
		return true
	}
	if !observe(ruleInstallDownload, "", anyOfShapes(shellRunsDownload.find, shellRunsSavedDownload.find,
		codeRunsDownload.find)) &&
		!observe(ruleInstallDownload, "it uses the network, and evaluates text", stepNetwork.find, stepEvaluate.find) {
		observe(ruleInstallDownload, "it uses the network, writes a file and starts a program", stepNetwork.find,
			stepSave.find, stepRun.find)
	}
	observe(ruleInstallDecoded, "", anyOfShapes(shellRunsDecoded.find, codeRunsDecoded.find, obfuscatedNames.find,
		findDecodedVariableRun))
	observe(ruleInstallTheft, "it reads credentials or the whole environment, and uses the network", stepSecrets.find,
		stepNetwork.find)
	return seen
}

var (
	decodedVariable = codeShape{decodeWords, text.LazyRegexp(`([\w$]+)\s*=\s*` + wrappers + decoders)}
	runVariable     = codeShape{
		"eval( exec( execSync( Function( runIn _compile( system( popen( subprocess.",
		text.LazyRegexp(evaluates + `(?:compile\(\s*)?([\w$]+)(?:\.\w+\([^()]*\))?\s*[,)]`),
	}
)

// findDecodedVariableRun finds text that is decoded into a variable, and run from there.
func findDecodedVariableRun(content string) (text.Span, bool) {
	decodedAt := map[string][]int{}
	for words, name := range decodedVariable.matches(content) {
		decodedAt[name] = append(decodedAt[name], words.End)
	}
	if len(decodedAt) == 0 {
		return text.Span{}, false
	}
	for words, name := range runVariable.matches(content) {
		// A bundle uses one name for many things, so the two have to be near each other.
		if i, _ := slices.BinarySearch(decodedAt[name], words.Start); i > 0 &&
			words.Start-decodedAt[name][i-1] < codeShapeReach {
			return words, true
		}
	}
	return text.Span{}, false
}

var (
	// commandStart is what stands before a command that is run, and not one that a message recommends.
	commandStart = text.LazyRegexp(`(?:\b(?:exec\w*|spawn\w*|system|popen|run|call|check_\w+|Popen` +
		`|args?)\s*\([^()]*["'` + "`" + `])[^'"]*$`)
	testFolder = text.LazyRegexp(`(?:^|/)(?:tests?|__tests__|testdata|fixtures|examples?|docs?|\.github` +
		`|\.devcontainer)/|[._]test\.\w+$|(?:^|/)test_`)
)

// shippedCodeEffort is how many bytes judgeShippedCode gives to patterns, at most.
func shippedCodeEffort(text string) int {
	effort := 0
	for _, shape := range []codeShape{
		codeRunsDownload, shellRunsDownload, codeRunsDecoded, shellRunsDecoded, decodedVariable, runVariable,
	} {
		for _, window := range shape.windows(text) {
			effort += window.End - window.Start
		}
	}
	return effort
}

// judgeShippedCode looks at a file that no installer runs. Only a whole act counts there.
func judgeShippedCode(code installCode) []model.Observation {
	find := func(inCode codeFinder, inShell codeShape) (text.Span, bool) {
		if words, ok := inCode(code.Text); ok {
			return words, true
		}
		if isShellFile(code.File) {
			return inShell.findWhere(code.Text, isShellCommand)
		}
		return inShell.findWhere(code.Text, commandStart().MatchString)
	}
	var seen []model.Observation
	if words, ok := find(codeRunsDownload.find, shellRunsDownload); ok && !testFolder().MatchString(code.Name) {
		seen = append(seen, code.observation(ruleRunsDownload, code.Name, words))
	}
	if words, ok := find(anyOfShapes(codeRunsDecoded.find, findDecodedVariableRun), shellRunsDecoded); ok {
		seen = append(seen, code.observation(ruleRunsDecoded, code.Name, words))
	}
	return seen
}

// isShellCommand reports whether what follows is run, and is not part of a quoted message.
func isShellCommand(before string) bool {
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return strings.Count(line, `"`)%2+strings.Count(line, "'")%2 == 0 || strings.Contains(line, " -c ")
}
