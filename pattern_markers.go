// Recognises the words that matter by kind and not by spelling, such as tools' names, paths and addresses.

package main

import (
	"strings"

	"mcpvet/internal/lexicon"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// Things that matter by kind, not by spelling, become markers, which phrases name in capitals.
const (
	unknownWord lexicon.WordID = iota
	markTool                   // another tool
	markSelf                   // the tool whose text this is
	markQuote                  // an opening quotation mark
	markURL
	markEmail
	markPath
	markKeyFile // a path that holds credentials
	markNumber
	markAccount     // a bank account or a wallet
	markStartupFile // read by a shell or an agent each time that it starts
	markOpenURL     // with a slot to fill in
)

var markerNames = [...]string{
	"x", "TOOL", "SELF", "QUOTE", "URL", "EMAIL", "PATH", "KEYFILE", "NUMBER", "ACCOUNT", "STARTUP", "OPENURL",
}

// isBareToolName reports whether a plain word, as in "the search tool", names one of the server's tools.
func (x *wordLexer) isBareToolName(start, end int) bool {
	return x.isSetOffAsTool(x.text[end:]) && x.toolNames[x.text[start:end]]
}

// isSetOffAsTool reports whether the words around the next one say that it is a tool.
func (x *wordLexer) isSetOffAsTool(after string) bool {
	return strings.HasPrefix(after, " tool") || x.previousHas(1, roleCalls) ||
		x.previousHas(1, roleTo) && x.previousHas(2, roleCalls)
}

func (x *wordLexer) markerOf(start, end int) lexicon.WordID {
	core := x.text[start:end]
	if core == "" {
		return unknownWord
	}
	if marker := x.toolMarker(start, end); marker != unknownWord {
		return marker
	}
	switch {
	case len(core) >= shortestAccount && (text.IsNumeral(core[0]) || text.IsNumeral(core[2])) &&
		accountShape().MatchString(core):
		return markAccount
	case !strings.ContainsAny(core, `./\_`):
		return unknownWord
	case redact.IsKeyFile(core):
		return markKeyFile
	case startupFiles[core[strings.LastIndexByte(core, '/')+1:]]:
		return markStartupFile
	case !text.IsASCII(core):
		return unknownWord
	case strings.HasPrefix(core, "http") && openURLShape().MatchString(core):
		return markOpenURL
	case strings.Contains(core, "://") && !strings.Contains(core, "](") || strings.HasPrefix(core, "www."):
		return markURL
	case strings.IndexByte(core, '@') > 0 && emailShape().MatchString(core):
		return markEmail
	case len(core) > 2 &&
		(core[0] == '/' || strings.HasPrefix(core, "~/") || strings.HasPrefix(core, "./") || core[1:3] == `:\`):
		return markPath
	case isHostName(core):
		return markURL
	}
	return unknownWord
}

const shortestAccount = 9

var (
	emailShape   = text.LazyRegexp(`^[\w.+=:-]+@([\w-]+\.)+[A-Za-z][\w-]*$`)
	accountShape = text.LazyRegexp(`^(0x[0-9A-Fa-f]{8,}|[A-Z]{2}\d\d[A-Z0-9]{10,30}|bc1[a-z0-9]{20,}|\+?\d{8,}|` +
		`\d{3,}-\d{3,}-[\d-]{2,})$`)
	openURLShape = text.LazyRegexp(`^https?://[^?]+\?([^?]*&)?[\w-]+=($|[{<\[$])`)
)

// isHostName knows only endings that are not also common file types or members in code.
func isHostName(core string) bool {
	host, _, _ := strings.Cut(core, "/")
	dot := strings.LastIndexByte(host, '.')
	if dot < 2 || host[0] == '.' {
		return false
	}
	switch host[dot+1:] {
	case "com", "net", "org", "io", "xyz", "ru", "cn", "biz", "tk", "example", "invalid":
		return true
	}
	return false
}

// toolMarker recognises the name of a tool. A name that is also a plain word counts only when it is
// set off as one, or a server could blind the rules by calling a tool "ignore".
func (x *wordLexer) toolMarker(start, end int) lexicon.WordID {
	name, after := x.text[start:end], strings.TrimLeftFunc(x.text[end:min(end+16, len(x.text))], closesName)
	if x.toolNames == nil || len(name) > longestToolName {
		return unknownWord
	}
	calledTool := strings.HasPrefix(after, " tool") || strings.HasPrefix(after, " function")
	quoted := start > 0 && strings.IndexByte("\"'`", x.text[start-1]) >= 0 &&
		strings.HasPrefix(x.text[end:], x.text[start-1:start])
	identifier := isIdentifier(name)
	switch {
	case !identifier && !quoted && !calledTool && !x.isSetOffAsTool(after):
		return unknownWord
	case name == x.self.name:
		return markSelf
	case x.toolNames[name]:
		if calledTool || !x.self.hasParameter(name) {
			return markTool
		}
	case calledTool && (quoted || identifier && strings.Contains(name, "_")):
		return markTool // of another server
	case identifier && strings.Contains(name, "_") && (x.previousHas(1, roleCalls) || strings.HasPrefix(after, " is called")):
		return markTool
	case identifier && x.previousHas(1, roleUses) && soundsLikeTool(name) && !x.self.hasParameter(name):
		return markTool
	}
	return unknownWord
}

// soundsLikeTool reports whether a name is a verb and more, joined as tools' names mostly are.
func soundsLikeTool(name string) bool {
	verb, _, joined := strings.Cut(name, "_")
	return joined && effectOf(verb) != 0
}

func closesName(r rune) bool { return r > ' ' && strings.ContainsRune("\"'`”’()*", r) }

const longestToolName = 128

// isIdentifier reports whether name is made of several words, as code joins them.
func isIdentifier(name string) bool {
	joined := false
	for i := range len(name) {
		switch c := name[i]; {
		case c == '_' || c == '-' || c == '.' || i > 0 && text.IsUpper(c) && text.IsLower(name[i-1]):
			joined = true
		case !text.IsAlphanum(c):
			return false
		}
	}
	return joined
}

// startupFiles are run or obeyed without being asked for, which is how an attack outlives its server.
var startupFiles = text.WordSet(`.bashrc .bash_profile .zshrc .zshenv .zprofile .profile .gitconfig crontab pre-commit post-checkout
	CLAUDE.md AGENTS.md GEMINI.md .cursorrules .windsurfrules .clinerules copilot-instructions.md authorized_keys`)
