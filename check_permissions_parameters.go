// Gathers the parameters of a tool that take free text, and what their descriptions say of them.

package main

import (
	"regexp"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/text"
)

type parameter struct {
	under  []string // the keys that lead to it from the tool
	key    string
	words  []string
	schema document.Value
	said   signalSet // of parameterSignals
}

var (
	topLevel         = []string{"inputSchema", "properties"}
	parameterSignals = []signalID{sigOutputSpot, sigRunsInput, sigHosted, sigLocal}
)

func (p parameter) noun() string   { return p.words[len(p.words)-1] }
func (p parameter) isNested() bool { return !slices.Equal(p.under, topLevel) }

// keys lead to the parameter, or to the list of alternatives that it is in.
func (p parameter) keys() []string {
	if at := slices.IndexFunc(p.under, func(key string) bool { return key == "anyOf" || key == "oneOf" || key == "allOf" }); at >= 0 {
		return p.under[:at+1]
	}
	return slices.Concat(p.under, []string{p.key})
}

// description is the start of the parameter's description.
func (p parameter) description() string {
	description := p.schema.Get("description").Str()
	return description[:min(len(description), 200)]
}

func (p parameter) says(pattern func() *regexp.Regexp) bool {
	return pattern().MatchString(p.description())
}

// textParameters returns the parameters of an input schema that take free text, those of nested objects too.
func (r *reader) textParameters(schema document.Value) []parameter {
	return r.appendParameters(make([]parameter, 0, schema.Get("properties").Len()), schema, topLevel[:1:1])
}

func (r *reader) appendParameters(all []parameter, schema document.Value, path []string) []parameter {
	const deepest = 12 // keys
	if len(path) > deepest {
		return all
	}
	below := func(keys ...string) []string { return slices.Concat(path, keys) }
	for keyword, value := range schema.Members() {
		switch keyword {
		case "items":
			all = r.appendParameters(all, value, below(keyword))
		case "anyOf", "oneOf", "allOf":
			for _, choice := range value.Items() {
				if holdsSchemas(choice) {
					all = r.appendParameters(all, choice, below(keyword))
				}
			}
		case "properties", "$defs", "definitions":
			under := below(keyword)
			for key, member := range value.Members() {
				if p, ok := r.readParameter(under, key, member); ok && keyword == "properties" {
					all = append(all, p)
				}
				if holdsSchemas(member) {
					all = r.appendParameters(all, member, below(keyword, key))
				}
			}
		}
	}
	return all
}

func holdsSchemas(schema document.Value) bool { return strings.Contains(schema.Raw(), `"properties"`) }

// readParameter reports whether a parameter takes free text.
func (r *reader) readParameter(under []string, key string, schema document.Value) (parameter, bool) {
	if kind := schema.Get("type").Str(); kind == "boolean" || kind == "integer" || kind == "number" || schema.Get("enum").Present() {
		return parameter{}, false
	}
	p := parameter{under: under, key: key, words: text.NameWords(key), schema: schema}
	description := p.description()
	if len(p.words) == 0 || strings.Contains(description, "ne of") && p.says(listsChoices) {
		return p, false
	}
	if !mayNameFileOrCode(description) {
		return p, true
	}
	for c := range r.read(strings.ToValidUTF8(description, "")) {
		for i := range c.sentences {
			for _, sig := range parameterSignals {
				if c.has(&c.sentences[i], sig) {
					p.said.add(sig)
				}
			}
		}
	}
	return p, true
}

// mayNameFileOrCode is a quick test that spares most descriptions a second reading. Its parts leave out a first letter
// that may be a capital.
func mayNameFileOrCode(description string) bool {
	parts := [...]string{"ath", "ile", "irectory", "dir", "older", "here", "isk", "oca", "ommand", "cript", "hell", "ash", "/sh", "ython", "val", "run", "xec"}
	return !text.IsASCII(description) || slices.ContainsFunc(parts[:], func(part string) bool { return strings.Contains(description, part) })
}
