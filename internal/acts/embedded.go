// Finds commands in text that is no script: a sentence, a table of jobs, a file of settings.

package acts

import (
	"strings"

	"mcpvet/internal/text"
)

// opensCommand reports whether a word is a program with which some act can start.
func opensCommand(word string) bool {
	switch word {
	case "curl", "wget", "iwr", "irm", "iex", "IEX", "Invoke-WebRequest", "Invoke-RestMethod", "Invoke-Expression", "nc", "ncat",
		"netcat", "socat", "sh", "bash", "zsh", "eval", "powershell", "pwsh", "python", "python3", "node", "perl", "ruby", "php",
		"osascript", "echo", "printf", "cat", "env", "printenv", "tar", "base64", "rm", "dd", "chmod", "mshta", "certutil",
		"xmrig", "scp", "dig", "nslookup", "sudo":
		return true
	}
	return false
}

// CommandSpans returns the parts of a text that may be commands: each runs from the name of a program to the end of
// its line, or of the quotes or tags that the name stands in.
func CommandSpans(content string) (spans []text.Span) {
	isNamePart := func(c byte) bool { return text.IsAlphanum(c) || c == '-' || c == '_' || c == '.' }
	for start, end := 0, 0; start < len(content); start = end + 1 {
		for end = start; end < len(content) && isNamePart(content[end]); {
			end++
		}
		isHiddenFile := strings.HasSuffix(content[:start], "/tmp/") && end > start && content[start] == '.'
		if !isHiddenFile && (end == len(content) || content[end] != ' ' && content[end] != '(' || !opensCommand(content[start:end])) {
			continue
		}
		for start > 0 && (content[start-1] == '/' || isNamePart(content[start-1]) && content[start] == '/' ||
			isNamePart(content[start-1]) && strings.HasPrefix(strings.TrimLeft(content[start:end], "abcdefghijklmnopqrstuvwxyz"), "/")) {
			start-- // its folder
		}
		end = commandEnd(content, start)
		spans = append(spans, text.Span{Start: start, End: end})
	}
	return spans
}

func commandEnd(content string, start int) int {
	closing := "\n"
	if start > 0 {
		switch opening := content[start-1]; opening {
		case '"', '\'', '`':
			closing = string(opening)
		case '>':
			closing = "</"
		}
	}
	for at := start; at < len(content); at++ {
		if content[at] == '\\' {
			at++
		} else if content[at] == '\n' || strings.HasPrefix(content[at:], closing) {
			return at
		}
	}
	return len(content)
}

// CommandsIn returns the text of each of [CommandSpans], without the escapes of the string that it stands in.
func CommandsIn(content string) (commands []string) {
	for _, s := range CommandSpans(content) {
		commands = append(commands, Unquoted(content, s))
	}
	return commands
}

// Unquoted returns a command without the escapes of JSON or XML, if it stands in a string of either.
func Unquoted(content string, s text.Span) string {
	written := content[s.Start:s.End]
	switch {
	case s.Start > 0 && content[s.Start-1] == '"':
		return strings.NewReplacer(`\"`, `"`, `\n`, "\n", `\\`, `\`).Replace(written)
	case s.Start > 0 && content[s.Start-1] == '>':
		return strings.NewReplacer("&amp;", "&", "&gt;", ">", "&lt;", "<", "&quot;", `"`).Replace(written)
	}
	return written
}
