// Finds what is private in the words of a command, and in the scripts and documents inside them.
//
// It has its own splitter of words, and does not use package command, for two reasons. It also splits JSON and
// connection strings, which are no shell text. And released baselines store commands as it masks them, so other
// boundaries would make an unchanged server look changed.

package redact

import (
	"path"
	"strings"

	"mcpvet/internal/text"
)

// A wordContext is what the words so far say about the next one.
type wordContext struct {
	previous, earlier string
	first             bool
	launching         bool // a launcher has been named, and what it is to run has not
}

var (
	launchers = text.WordSet(`npx pnpx bunx npm pnpm yarn bun deno node tsx uv uvx pipx python py ruby php go cargo
		dotnet dnx java docker podman nerdctl finch`)
	launcherVerbs  = text.WordSet("run exec dlx x tool container")
	packageOptions = text.WordSet("-p --package --from --with --spec")
	launcherValues = text.WordSet(`-e --env --env-file -v --volume --mount --name --network --net -w --workdir -u --user
		--platform --pull --entrypoint -l --label --publish --cap-add --cap-drop --add-host --registry --index
		--index-url --python --directory --project --prefix -r --require --import`)
	headerOptions   = text.WordSet("-H --header --headers")
	variableOptions = text.WordSet("-e --env")
	loginOptions    = text.WordSet("-u -U --user --proxy-user --login --basic-auth")
	scriptOption    = text.LazyRegexp(`(?i)^(-[leixu]*c|/[ck]|--?command|--eval|--call)$`)
)

func isFlag(word string) bool { return strings.HasPrefix(word, "-") && !strings.Contains(word, "=") }

// runs reports whether the next word is a program, or what a launcher fetches or starts.
func (c wordContext) runs(word string) bool {
	return c.first || c.launching && !strings.HasPrefix(word, "-") && !launcherValues[c.previous] && !c.followsSecretFlag()
}

func (c wordContext) followsSecretFlag() bool {
	return isFlag(c.previous) && !strings.HasPrefix(c.previous, "--no-") && namesSecret(c.previous)
}

func (c *wordContext) pass(word string) {
	program := strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/")))
	program = strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(program, ".exe"), ".cmd"), "0123456789.")
	if launchers[program] {
		c.launching = true
	} else if c.runs(word) && !launcherVerbs[word] && !packageOptions[c.previous] {
		c.launching = false
	}
	c.first, c.earlier, c.previous = false, c.previous, word
}

var (
	headerArgument = text.LazyRegexp(`(?s)^([\w-]+): ?([^/\\].*)$`)
	headerName     = text.LazyRegexp(`^\w[\w-]*$`)
	portOrPath     = text.LazyRegexp(`^([\d.:]+(/(tcp|udp))?$|[-/~.$])`)
	variableName   = text.LazyRegexp(`^(-e)?[A-Z_][A-Z0-9_]*$`)
	optionName     = text.LazyRegexp(`^[\w.-]+$`)
	urlStart       = text.LazyRegexp(`^([\w+.-]+:)*[\w+.-]+://\S*$`)
	scriptMarks    = " \t\r\n\"'{},;"
)

// argument marks one word of a command or a script.
func (m marker) argument(at wordContext, s text.Span) {
	m.depth++
	word := m.at(s)
	switch {
	case m.depth > deepestQuoting:
		m.mark("", s, false)
	case scriptOption().MatchString(at.previous) && strings.Contains(word, " ") || at.first && strings.Contains(word, " "):
		m.script(s)
	case m.optionValue(at, s) || m.assignment(at, s):
	case urlStart().MatchString(word) && !strings.ContainsAny(word, `;"`):
		m.url(s)
	case !at.runs(word) && m.login(s):
	case strings.ContainsAny(reference().ReplaceAllString(word, ""), scriptMarks):
		m.script(s)
	case strings.Contains(word, "://"):
		m.url(s)
	case at.runs(word):
	case strings.HasPrefix(word, "-p") && IsLiteralSecret(word[2:]) && !strings.ContainsAny(word[2:], "=-:"):
		m.mark("p", text.Span{Start: s.Start + 2, End: s.End}, false)
	default:
		m.markIfRandom(at.previous, s)
	}
}

// markIfRandom marks a random-looking word as private, but not as a credential: it could be an id. Credentials of
// a known shape are marked later, by finish.
func (m marker) markIfRandom(previous string, s text.Span) {
	if word := m.at(s); LooksSecret(word) && !namesCode(word) && len(FindSecrets(word)) == 0 {
		if !isFlag(previous) {
			previous = ""
		}
		m.mark(previous, s, false)
	}
}

// optionValue marks a word that is private for the option that it follows, or for being a header.
func (m marker) optionValue(at wordContext, s text.Span) bool {
	word := m.at(s)
	header := headerArgument().FindStringSubmatchIndex(word)
	user, _, hasPassword := strings.Cut(word, ":")
	switch {
	case at.followsSecretFlag() && !strings.HasPrefix(word, "--"):
		m.value(at.previous, s)
	case header != nil && (headerOptions[at.previous] || namesSecret(user) && !at.runs(word) && !namesCode(word)):
		m.value(user, text.Span{Start: s.Start + header[4], End: s.End})
	case headerOptions[at.earlier] && headerName().MatchString(at.previous) && !strings.HasPrefix(word, "--"):
		m.value(at.previous, s) // --headers NAME VALUE
	case loginOptions[at.previous] && hasPassword && !portOrPath().MatchString(word) && !strings.Contains(word, "://"):
		m.value("password", text.Span{Start: s.Start + len(user) + 1, End: s.End})
	case strings.EqualFold(at.previous, "-p") && !at.launching && !portOrPath().MatchString(word):
		m.value(at.previous, s) // a password, or perhaps a profile's name
	default:
		return false
	}
	return true
}

// assignment marks NAME=value and --flag=value.
func (m marker) assignment(at wordContext, s text.Span) bool {
	name, value, assigns := strings.Cut(m.at(s), "=")
	isOption := strings.HasPrefix(name, "-") || variableOptions[at.previous] || headerOptions[at.previous]
	if !assigns || !optionName().MatchString(name) || strings.Trim(value, "=") == "" || value[0] == '=' ||
		!isOption && !variableName().MatchString(name) && strings.Contains(value, ";") {
		return false
	}
	m.keyed(at, name, text.Span{Start: s.Start + len(name) + 1, End: s.End})
	return true
}

// keyed marks the value of a flag, a variable or a key.
func (m marker) keyed(at wordContext, name string, s text.Span) {
	isSetting := variableOptions[at.previous] || headerOptions[at.previous] || variableName().MatchString(name)
	if namesSecret(name) || isSetting {
		m.value(name, s)
	} else {
		m.argument(wordContext{previous: name, launching: at.launching && packageOptions[name]}, s)
	}
}

// Logins without a scheme, as the drivers of MySQL and Oracle take them. Group 1 is the password.
var (
	colonLogin = text.LazyRegexp(`^[\w.-]+:([^/\s]\S*)@(\w+\(|/|\$|\[|[\w.-]+([:/?]|$))`)
	slashLogin = text.LazyRegexp(`^(?:jdbc:[\w:]+:)?\w+/([^/\s]+)@(//|\(|\$|[\w.-]+([:/]|$))`)
)

func (m marker) login(s text.Span) bool {
	word := m.at(s)
	found := colonLogin().FindStringSubmatchIndex(word)
	isSure := found != nil
	if slashed := slashLogin().FindStringSubmatchIndex(word); slashed != nil {
		found, isSure = slashed, strings.Contains(word[slashed[3]:], ":") // or it may be owner/repository@branch
	}
	if found == nil || sourceName().MatchString(word) || strings.Contains(word, "://") {
		return false
	}
	password := text.Span{Start: s.Start + found[2], End: s.Start + found[3]}
	m.mark("password", password, isSure && m.isInert(m.at(password)))
	return true
}

// connectionPassword is the one unquoted value that may hold spaces.
var connectionPassword = text.LazyRegexp(`^(?:Password|Pwd)=([^;'"]+)`)

// script treats the words of a shell script, a JSON document or a connection string as arguments.
func (m marker) script(s text.Span) {
	var at wordContext
	key := "" // that the next word is the value of
	for {
		word, quoted, rest := m.nextWord(s)
		if word == rest {
			return
		}
		content := m.at(word)
		if found := connectionPassword().FindStringIndex(m.Text[word.Start:s.End]); found != nil && !quoted {
			word.End = word.Start + found[1]
			rest.Start = word.End
		}
		s = rest
		switch {
		case !quoted && (content == ":" || content == "=" || content == "=>"):
			key = at.previous
		case !quoted && key != "" && authScheme().FindString(content) == content:
		case !quoted && (strings.EqualFold(content, "bearer") || content == "Basic"):
			key = "token"
		case key != "":
			m.keyed(at, key, word)
			key, at.previous = "", content
		case !quoted && m.opensValue(word, s):
			key = content[:len(content)-1]
		case !quoted && content[0] == ':':
			m.keyed(wordContext{}, at.previous, text.Span{Start: word.Start + 1, End: word.End})
		default:
			m.argument(at, word)
			at.pass(content)
		}
	}
}

// opensValue reports whether a word is a key whose value is the next word, as in `key: value` and `key='value'`.
func (m marker) opensValue(word, rest text.Span) bool {
	content := m.at(word)
	beforeQuote := strings.IndexAny(m.at(rest), `"'\`) == 0
	return optionName().MatchString(content[:len(content)-1]) &&
		(strings.HasSuffix(content, ":") || strings.HasSuffix(content, "=") && beforeQuote)
}

var bareWord = text.LazyRegexp(`^(?:\$\{\{[^{}]*\}\}|\$\{[^{}"']*\}|\{(?:env|file):[^{}]+\}|\\+[^"'\\]|[^\s"'{},;\\])+`)

// nextWord returns the first word of s, without its quotes, and what follows. At the end of s the two are equal.
// A quote may be escaped any number of times, and is closed by one that is escaped as often.
func (m marker) nextWord(s text.Span) (word text.Span, quoted bool, rest text.Span) {
	for ; s.Start < s.End; s.Start++ {
		content := m.at(s)
		escapes := len(content) - len(strings.TrimLeft(content, `\`))
		if escapes < len(content) && (content[escapes] == '"' || content[escapes] == '\'') {
			s.Start += escapes
			if end := closingQuote(content[escapes+1:], content[escapes], escapes); end >= 0 {
				return text.Span{Start: s.Start + 1, End: s.Start + 1 + end}, true, text.Span{Start: s.Start + end + escapes + 2, End: s.End}
			}
			continue
		}
		bare := bareWord().FindString(content)
		if strings.Trim(bare, "[]") != "" {
			return text.Span{Start: s.Start, End: s.Start + len(bare)}, false, text.Span{Start: s.Start + len(bare), End: s.End}
		}
		s.Start += max(len(bare), escapes, 1) - 1
	}
	return text.Span{Start: s.End, End: s.End}, false, text.Span{Start: s.End, End: s.End}
}

// closingQuote returns where the quote starts that has so many backslashes before it, or -1.
func closingQuote(content string, quote byte, escapes int) int {
	run := 0
	for i := range len(content) {
		switch {
		case content[i] == '\\':
			run++
			continue
		case content[i] == quote && (run == escapes || escapes == 0 && run%2 == 0):
			return i - escapes
		}
		run = 0
	}
	return -1
}
