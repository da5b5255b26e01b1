// Tells a configuration from other files by its content, also if it is only a fragment.

package config

import (
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// Recognises reports whether a file has a place for servers, and whether it has a client's hooks or permissions.
func Recognises(content *text.File) (servers, settings bool) {
	f, err := parseFile(fileSource{Scope: model.ScopeFile}, content)
	return err == nil && f.recognised, err == nil && holdsSettings(f.root)
}

// holdsSettings reports whether a document has hooks or permissions, as Claude Code and its like write them.
func holdsSettings(root document.Value) bool {
	return root.Get("hooks").Kind() == document.Object || root.Get("permissions").Kind() == document.Object
}

// SyntaxFault returns why a file cannot be parsed as a configuration, or nil.
func SyntaxFault(content *text.File) error {
	_, _, err := parseSyntax(content)
	return err
}

var opensLikeMember = text.LazyRegexp(`^\s*"[^"\n]*"\s*:`)

// asObject puts braces around members that were copied out of an object, as READMEs show them: "name": {…}.
// Lines keep their numbers.
func asObject(content *text.File) *text.File {
	if start := content.Text[:min(len(content.Text), 4096)]; !opensLikeMember().MatchString(document.BlankComments(start)) {
		return content
	}
	members, _ := strings.CutPrefix(content.Text, " ") // and columns theirs, where there is room for the brace
	return &text.File{Name: content.Name, Text: "{" + members + "\n}"}
}

// fence is the line that opens or closes a block of code in Markdown.
var fence = text.LazyRegexp("^(?:`{3,}|~{3,})\\w*\\s*$")

// IsFenced reports whether a text is nothing but a block of code, as it is copied from the source of a README.
func IsFenced(content *text.File) bool { return withoutFence(content) != content }

// withoutFence blanks the first and last line of such a text, so that all else keeps its place.
func withoutFence(content *text.File) *text.File {
	block := strings.TrimSpace(content.Text)
	first, last := strings.IndexByte(block, '\n'), strings.LastIndexByte(block, '\n')
	if first == last || !fence().MatchString(block[:first]) || !fence().MatchString(strings.TrimSpace(block[last:])) {
		return content
	}
	before := content.Text[:strings.Index(content.Text, block[:first])]
	return &text.File{Name: content.Name, Text: before + strings.Repeat(" ", first) + block[first:last+1]}
}
