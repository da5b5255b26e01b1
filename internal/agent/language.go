// Tells the language of a file from its name or first line.

package agent

import (
	"path"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/text"
)

func lowerASCII(content string) string {
	if !strings.ContainsFunc(content, func(r rune) bool { return 'A' <= r && r <= 'Z' }) {
		return content
	}
	lower := []byte(content)
	for i, c := range lower {
		if text.IsUpper(c) {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}

const dataLanguages text.WordList = "json jsonc json5 jsonl yaml yml toml xml svg csv tsv lock ini cfg css ipynb plist xsd yar"

func endingOf(name string) string { return strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")) }

func isScriptName(name string) bool {
	return command.LanguageNamed(endingOf(name)) != command.NoLanguage
}

// isProseName reports whether a file is for people and models to read, and for no program.
func isProseName(name string) bool {
	const (
		endings text.WordList = "md mdc mdx markdown rst adoc"
		notices text.WordList = "license licence notice readme authors changelog copying"
	)
	base := strings.ToLower(path.Base(name))
	isList := strings.Contains(base, "requirements") || strings.Contains(base, "constraints") || base == "cmakelists.txt" ||
		path.Base(path.Dir(name)) == "requirements"
	return endings.Has(endingOf(name)) || notices.Has(base) || endingOf(name) == "txt" && !isList
}

func isShellName(name string) bool {
	_, isShell := command.LanguageNamed(endingOf(name)).Dialect()
	return isShell
}
