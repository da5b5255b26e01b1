package main

import (
	"cmp"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
)

func isShellFile(file *textFile) bool {
	first, _, _ := strings.Cut(file.text[:min(len(file.text), 80)], "\n")
	return slices.Contains([]string{".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd"}, path.Ext(file.name)) ||
		strings.HasPrefix(first, "#!") && strings.HasSuffix(strings.TrimSpace(first), "sh")
}

func isCodeFile(file *textFile) bool {
	return slices.Contains([]string{".js", ".cjs", ".mjs", ".ts", ".mts", ".py", ".rs"}, path.Ext(file.name)) ||
		isShellFile(file) || strings.HasPrefix(file.text, "#!")
}

// A codeShape is a pattern that is tried only near one of its keywords, which keeps large bundles cheap.
type codeShape struct {
	keywords string
	pattern  func() *regexp.Regexp
}

// codeShapeReach is how far from a keyword a match may start or end.
const codeShapeReach = 400

// find returns the first match that is no declaration, and not in a comment line.
func (c codeShape) find(text string) (span, bool) {
	return c.findWhere(text, func(before string) bool { return !strings.HasSuffix(before, "function ") })
}

// findWhere is find among the matches that accept takes, given the text just before each.
func (c codeShape) findWhere(text string, accept func(before string) bool) (span, bool) {
	for words := range c.matches(text) {
		if accept(text[max(0, words.start-codeShapeReach):words.start]) {
			return words, true
		}
	}
	return span{}, false
}

// matches yields each match outside a comment line, with the text of the pattern's group if it has one.
func (c codeShape) matches(text string) iter.Seq2[span, string] {
	return func(yield func(span, string) bool) {
		for _, window := range c.windows(text) {
			near := text[window.start:window.end]
			for _, match := range c.pattern().FindAllStringSubmatchIndex(near, -1) {
				words, group := span{window.start + match[0], window.start + match[1]}, ""
				if len(match) > 2 {
					group = near[match[2]:match[3]]
				}
				if !isInCommentLine(text, words.start) && !yield(words, group) {
					return
				}
			}
		}
	}
}

// windows returns the stretches around the keywords.
func (c codeShape) windows(text string) []span {
	var windows []span
	for keyword := range strings.FieldsSeq(c.keywords) {
		for at := 0; ; {
			i := strings.Index(text[at:], keyword)
			if i < 0 {
				break
			}
			// The window is wide enough for the keywords that the next step passes over.
			windows = append(windows, span{max(0, at+i-codeShapeReach), min(len(text), at+i+2*codeShapeReach)})
			at = min(len(text), at+i+codeShapeReach)
		}
	}
	return mergeSpans(windows)
}

func isInCommentLine(text string, offset int) bool {
	from := max(0, offset-codeShapeReach)
	i := strings.LastIndexByte(text[from:offset], '\n')
	line := strings.TrimSpace(text[from+i+1 : offset])
	isComment := strings.HasPrefix(line, "//") || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "* ") && !strings.Contains(line, "*/")
	return isComment && (i >= 0 || from == 0)
}

// A codeFinder returns the words in some code that show what it looks for.
type codeFinder func(text string) (span, bool)

func anyOfShapes(finders ...codeFinder) codeFinder {
	return func(text string) (span, bool) {
		for _, find := range finders {
			if words, ok := find(text); ok {
				return words, true
			}
		}
		return span{}, false
	}
}

const (
	shellFetch       = `\b(?:curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)\b`
	shellFetchWords  = "curl wget iwr irm Invoke-"
	shellInterpreter = `(?:sudo\s+(?:-\w+\s+)*)?(?:/[\w/]+/)?(?:(?:ba|z|da|k)?sh\b|iex\b|Invoke-Expression|(?:node|python[\d.]*|perl|ruby)\s*(?:-\s|-?$|[;&)'"]))`
	shellDecode      = `(?:\bbase(?:64|32)\s+(?:-[dD]\w*|--decode)|\bxxd\s+-r|\bopenssl\s+(?:enc|base64)\b[^|\n]*\s-d)`
	// evaluates opens a call that runs its argument as code. A method such as RegExp's exec is none.
	evaluates = `(?:(?:^|[^.\w$])(?:eval|exec|Function|execSync)|\.(?:execSync|runIn\w*Context|_compile|system|popen)|\b(?:child_process\W{0,3}|cp\.)exec|\bsubprocess\.\w+)\s*\(\s*`
	// wrappers are the calls and receivers that may stand between that and what makes the text.
	wrappers    = `(?:await\s+|new\s+|\(\s*|[\w$.]+\(\s*|\w+\(['"][\w:.]+['"]\)\.|[\w$]+\.){0,6}`
	decoders    = `(?:atob\s*\(|Buffer\.from\s*\([^;\n]*?['"](?:base64|base64url|hex)['"]|b(?:64|32|85|16)decode\b|a85decode\b|decodebytes\b|unhexlify\b|fromhex\b|decompress\b|marshal\.loads\b|codecs\.decode\b|(?:inflate|gunzip|brotliDecompress)\w*Sync\b|fromCharCode\s*\(\s*(?:\d|\.\.\.))`
	decodeWords = "atob Buffer.from b64decode b32decode 85decode b16decode decodebytes unhexlify fromhex decompress marshal.loads codecs.decode inflate gunzip brotliDecompress fromCharCode"
	fetchers    = `(?:fetch\s*\(|urlopen\s*\(|(?:requests|httpx|axios)\.(?:get|post)\s*\()`
)

// Shapes that are a whole act in one expression.
var (
	shellRunsDownload = codeShape{shellFetchWords + " DownloadString /dev/tcp/", lazyRegexp(`(?m)` + shellFetch + `[^\n;|]*\|\s*` + shellInterpreter +
		`|\b(?:(?:ba|z)?sh|eval|source|node|python[\d.]*|iex)\s+(?:-[ce]\s+)?\\?["']?(?:\$\(|<\(|\()\s*` + shellFetch + `[^\n)]*` +
		`|(?i:\biex\b[^\n]*DownloadString)|\b(?:ba)?sh\s+-i\b[^\n]*/dev/tcp/[\w./]+`)}
	shellRunsSavedDownload = codeShape{shellFetchWords, lazyRegexp(shellFetch + `[^\n]*(?:&&|;|\n)\s*(?:chmod\s+(?:\w*\+x|7\d\d)|(?:ba|z)?sh\s|\./|/tmp/|node\s|python[\d.]*\s)[^\n;&]*`)}
	shellRunsDecoded       = codeShape{"base64 base32 xxd openssl powershell pwsh PowerShell", lazyRegexp(`(?m)` + shellDecode + `[^\n;|]*\|\s*` + shellInterpreter +
		`|\b(?:eval|sh\s+-c|bash\s+-c)\s+\\?["']?\$\([^\n)]*` + shellDecode + `|(?i:\b(?:powershell|pwsh)\b[^\n]*\s-e(?:nc\w*|c)?\s+[a-z0-9+/]{20,})`)}
	codeRunsDecoded  = codeShape{decodeWords, lazyRegexp(evaluates + wrappers + decoders)}
	codeRunsDownload = codeShape{"fetch( urlopen requests. httpx. axios.", lazyRegexp(evaluates + wrappers + fetchers +
		`[^\n;]{0,200}|\bfetch\s*\([^;]*?\.then\(\s*(?:eval\s*\)|\(?\w+\)?\s*=>\s*(?:eval|(?:new\s+)?Function)\s*\()`)}
	obfuscatedNames = codeShape{"_0x", lazyRegexp(`(?:\b_0x[0-9a-f]{4,6}\b[^_]{0,60}){8}`)}
)

// Shapes that are steps. In code that runs on installation, a few of them together are enough.
var (
	stepNetwork = codeShape{shellFetchWords + " http fetch axios url request Request socket net. dns. reqwest ureq TcpStream", lazyRegexp(shellFetch + `[^\n]{0,120}|` + fetchers +
		`|\bhttps?\b['"]?\)?\.(?:get|request)\s*\(|\baxios\s*\(|\burlretrieve\s*\(|\bHTTPS?Connection\s*\(|\bsocket\.(?:socket|create_connection)\s*\(` +
		`|\bnet\.(?:connect|createConnection|Socket)\s*\(|\bdns\.(?:lookup|resolve\w*)\s*\(|\b(?:reqwest|ureq)::|\bTcpStream::connect`)}
	stepSave = codeShape{"write Write chmod urlretrieve wb File::create curl wget", lazyRegexp(
		`\b(?:createWriteStream|writeFile(?:Sync)?|chmod(?:Sync)?|urlretrieve|write_bytes|fs::write|File::create)\s*\(|['"]wb['"]|` + shellFetch + `[^\n]*\s-\w*[oO]\b`)}
	// stepRun passes over a fixed command such as "git --version", which cannot be the download.
	stepRun = codeShape{"exec spawn fork system popen subprocess startfile Command::", lazyRegexp(`(?:` + evaluates +
		`|\b(?:(?:spawn|execFile)(?:Sync)?|fork|os\.(?:exec\w+|startfile)|Command::new)\s*\(\s*)\[?` +
		"(?:[\\w$&]|['\"`](?:[./~$]|(?:(?:ba)?sh|node|python3?|powershell|cmd)['\"]?,?\\s*\\[?['\"]?[^-\\s'\"\\[,]))")}
	stepEvaluate = codeShape{"eval exec Function runIn _compile", lazyRegexp(`(?:(?:^|[^.\w$])(?:eval|exec|Function)|\.(?:runIn\w*Context|_compile))\s*\(\s*[\w$]|\(eval\)`)}
	stepSecrets  = codeShape{"env .ssh id_ .aws .npmrc .pypirc .netrc .kube .git-credentials /etc/ TOKEN SECRET KEY", lazyRegexp(
		`(?:stringify|entries|dumps|dict|str|urlencode)\(\s*(?:\{[^{}]*?)?(?:process\.env|os\.environ)\s*[,)}]|\b(?:data|json)\s*=\s*os\.environ\s*[,)]|\benv::vars\(\)` +
			`|\$\(\s*(?:print)?env\b|\b(?:print)?env\s*\|\s*(?:curl|base64|nc)\b|\.ssh\b['"/]|\bid_(?:rsa|ed25519)\b|\.aws\b['"/]|\.(?:pypirc|git-credentials)\b|\.kube/config|/etc/(?:passwd|shadow)` +
			`|(?:~|HOME\}?|homedir\(\))\W{1,5}\.(?:npmrc|netrc)\b|(?:env\.|environ\W+(?:get\W+)?|\$\{?)(?:NPM_TOKEN|AWS_SECRET_ACCESS_KEY|(?:OPENAI|ANTHROPIC)_API_KEY)\b`)}
)

// judgeInstallCode looks at all that one hook runs.
func judgeInstallCode(hook string, code []installCode) []observation {
	var seen []observation
	// observe reports the first of the steps, if the code takes them all.
	observe := func(id ruleID, detail string, steps ...codeFinder) bool {
		var o observation
		for _, find := range slices.Backward(steps) {
			var words span
			i := slices.IndexFunc(code, func(piece installCode) (found bool) {
				words, found = find(piece.text)
				return found
			})
			if i < 0 {
				return false
			}
			later := o
			if o = code[i].observation(id, hook, words); later.rule != "" {
				o.detail = cmp.Or(later.detail, detail+" at "+later.position.String())
			}
		}
		seen = append(seen, o)
		return true
	}
	if !observe(ruleInstallDownload, "", anyOfShapes(shellRunsDownload.find, shellRunsSavedDownload.find, codeRunsDownload.find)) &&
		!observe(ruleInstallDownload, "it uses the network, and evaluates text", stepNetwork.find, stepEvaluate.find) {
		observe(ruleInstallDownload, "it uses the network, writes a file and starts a program", stepNetwork.find, stepSave.find, stepRun.find)
	}
	observe(ruleInstallDecoded, "", anyOfShapes(shellRunsDecoded.find, codeRunsDecoded.find, obfuscatedNames.find, findDecodedVariableRun))
	observe(ruleInstallTheft, "it reads credentials or the whole environment, and uses the network", stepSecrets.find, stepNetwork.find)
	return seen
}

var (
	decodedVariable = codeShape{decodeWords, lazyRegexp(`([\w$]+)\s*=\s*` + wrappers + decoders)}
	runVariable     = codeShape{"eval( exec( execSync( Function( runIn _compile( system( popen( subprocess.", lazyRegexp(evaluates + `(?:compile\(\s*)?([\w$]+)(?:\.\w+\([^()]*\))?\s*[,)]`)}
)

// findDecodedVariableRun finds text that is decoded into a variable, and run from there.
func findDecodedVariableRun(text string) (span, bool) {
	decodedAt := map[string][]int{}
	for words, name := range decodedVariable.matches(text) {
		decodedAt[name] = append(decodedAt[name], words.end)
	}
	if len(decodedAt) == 0 {
		return span{}, false
	}
	for words, name := range runVariable.matches(text) {
		// A bundle uses one name for many things, so the two have to be near each other.
		if i, _ := slices.BinarySearch(decodedAt[name], words.start); i > 0 && words.start-decodedAt[name][i-1] < codeShapeReach {
			return words, true
		}
	}
	return span{}, false
}

var (
	// commandStart is what stands before a command that is run, and not one that a message recommends.
	commandStart = lazyRegexp(`(?:\b(?:exec\w*|spawn\w*|system|popen|run|call|check_\w+|Popen|args?)\s*\([^()]*["'` + "`" + `])[^'"]*$`)
	testFolder   = lazyRegexp(`(?:^|/)(?:tests?|__tests__|testdata|fixtures|examples?|docs?|\.github|\.devcontainer)/|[._]test\.\w+$|(?:^|/)test_`)
)

// shippedCodeEffort is how many bytes judgeShippedCode gives to patterns, at most.
func shippedCodeEffort(text string) int {
	effort := 0
	for _, shape := range []codeShape{codeRunsDownload, shellRunsDownload, codeRunsDecoded, shellRunsDecoded, decodedVariable, runVariable} {
		for _, window := range shape.windows(text) {
			effort += window.end - window.start
		}
	}
	return effort
}

// judgeShippedCode looks at a file that no installer runs. Only a whole act counts there.
func judgeShippedCode(code installCode) []observation {
	find := func(inCode codeFinder, inShell codeShape) (span, bool) {
		if words, ok := inCode(code.text); ok {
			return words, true
		}
		if isShellFile(code.textFile) {
			return inShell.findWhere(code.text, isShellCommand)
		}
		return inShell.findWhere(code.text, commandStart().MatchString)
	}
	var seen []observation
	if words, ok := find(codeRunsDownload.find, shellRunsDownload); ok && !testFolder().MatchString(code.name) {
		seen = append(seen, code.observation(ruleRunsDownload, code.name, words))
	}
	if words, ok := find(anyOfShapes(codeRunsDecoded.find, findDecodedVariableRun), shellRunsDecoded); ok {
		seen = append(seen, code.observation(ruleRunsDecoded, code.name, words))
	}
	return seen
}

// isShellCommand reports whether what follows is run, and is not part of a quoted message.
func isShellCommand(before string) bool {
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return strings.Count(line, `"`)%2+strings.Count(line, "'")%2 == 0 || strings.Contains(line, " -c ")
}
