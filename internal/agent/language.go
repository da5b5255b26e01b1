// Tells the language of a file from its name or first line.

package agent

import (
	"path"
	"strings"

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

var (
	shellLanguages = text.WordSet("sh bash zsh shell console terminal command ps1 psm1 powershell pwsh bat cmd fish")
	codeLanguages  = text.WordSet(`py python python3 js javascript node mjs cjs jsx ts typescript mts tsx rb ruby pl perl
		php go rs rust lua java kt swift cs csharp c cpp r vbs applescript pth`)
	dataLanguages = text.WordSet("json jsonc jsonl yaml yml toml xml svg csv tsv lock ini cfg css ipynb plist xsd yar")
)

func endingOf(name string) string { return strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")) }

func isScriptName(name string) bool {
	return shellLanguages[endingOf(name)] || codeLanguages[endingOf(name)]
}

// isShellScript reports whether a file that is run is for a shell: neither its name nor its first line says otherwise.
func isShellScript(script *text.File) bool {
	first, _, _ := strings.Cut(script.Text, "\n")
	return !codeLanguages[endingOf(script.Name)] && !strings.Contains(first, "python") && !strings.Contains(first, "node")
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
