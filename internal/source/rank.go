// This file tells a flaw from a capability that a tool declares.

package source

import (
	"slices"
	"strings"

	"mcpvet/internal/text"
)

// A rank classifies a flow: a plain flaw, a flaw behind a weak check, or the tool's declared purpose.
type rank uint8

const (
	rankAccident  rank = iota
	rankWeakCheck      // it passes a check that does not prove it harmless
	rankByDesign       // running the caller's text is the tool's job
	rankCount
)

var (
	runWords      = text.WordSet("run runs exec execute executes eval evaluate evaluates shell terminal repl")
	confinedWords = text.WordSet("within inside under sandbox sandboxed confined restricted allowed relative")
	folderWords   = text.WordSet("directory directories folder folders workspace root sandbox vault project")
	urlWords      = text.WordSet("url urls http https")
	queryNames    = text.WordSet("sql query statement clause")
	fetchWords    = text.WordSet(`fetch fetches request requests download downloads scrape crawl navigate browse
		http url urls page webpage website`)
)

// rank ranks a flow. It is by design if the argument arrives whole, and its name or the tool's description announces
// that use.
func (d *definition) rank(risk danger, o *origin, m marks) rank {
	named := text.AnyIn(text.NameWords(o.name), dangerTopics[risk])
	whole, weakCheck := !m.has(markPrefixed|markSuffixed), m.has(risk.weakCheck())
	leads, quoted := !m.has(markPrefixed), m.has(markQuoted)
	var declared bool
	switch risk {
	case dangerShell:
		declared = whole && (named || d.mentions(runWords)) || named && !quoted && leads && d.mentions(runWords)
	case dangerOption:
		declared = named
	case dangerCode:
		declared = named && (whole || d.mentions(runWords))
	case dangerPath:
		declared = !weakCheck && leads && d.takesAnyPath(named, whole)
	case dangerHost:
		declared = leads && named || d.mentions(fetchWords) && (whole || named) || whole && d.saysItMayBeURL(o.name)
	case dangerSQL:
		declared = leads || !quoted && text.AnyIn(text.NameWords(o.name), queryNames)
	}
	switch {
	case declared:
		return rankByDesign
	case weakCheck:
		return rankWeakCheck
	}
	return rankAccident
}

// saysItMayBeURL reports whether a parameter's description, or a flag beside it such as isUrl, says that it takes a URL.
func (d *definition) saysItMayBeURL(name string) bool {
	own := d.schema.field(name)
	if own == nil {
		return false
	}
	saysURL := func(words string) bool { return text.AnyIn(text.NameWords(displayText(words)), urlWords) }
	return saysURL(own.description.bestText()) ||
		slices.ContainsFunc(d.schema.fields, func(f schemaField) bool { return f.schema != nil && f.schema.kind == "boolean" && saysURL(f.name) })
}

// takesAnyPath reports whether the tool means to accept any path. It is asked only when the argument starts the path,
// so that there is no base folder to escape.
func (d *definition) takesAnyPath(named, whole bool) bool {
	if !whole {
		return named
	}
	return !d.mentions(confinedWords) || !d.mentions(folderWords)
}

// mentions reports whether the tool's name, or the start of its description, holds one of the words.
func (d *definition) mentions(words map[string]bool) bool {
	const opening = 400
	if d.words == nil {
		start := d.name + " " + d.description[:min(len(d.description), opening)]
		d.words = text.NameWords(strings.ToValidUTF8(start, " "))
	}
	return text.AnyIn(d.words, words)
}

// dangerTopics are the words by which a name says that it is about a danger.
var dangerTopics = [dangerCount]map[string]bool{
	dangerShell:  text.WordSet("command commands cmd cmdline shell bash script code program executable"),
	dangerOption: text.WordSet("command commands cmd args arguments argv options flags arg"),
	dangerCode:   text.WordSet("code script source program javascript js python snippet function"),
	dangerPath: text.WordSet(`path paths file files filename filepath dir directory folder destination dest
		source src target output location root cwd`),
	dangerHost:   text.WordSet("url urls uri endpoint link href host hostname domain address webhook"),
	dangerSQL:    text.WordSet("sql query queries statement statements identifier table"),
	dangerDecode: text.WordSet("pickle yaml"),
}
