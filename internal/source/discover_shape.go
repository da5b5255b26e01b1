// This file finds tools by their shape, when their registration could not be followed.

package source

import (
	"cmp"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// findByShape is the fallback when registrations could not be followed: it takes each object or class with the shape
// of a tool for one.
func (in *interpreter) findByShape(files []*file) {
	r := in.registry
	var wanted, found [langCount]bool
	for _, d := range r.definitions {
		if language := d.at.file.language; d.kind == model.ListTools {
			wanted[language] = wanted[language] || !d.isResolved()
			found[language] = found[language] || !d.byShape
		}
	}
	for _, f := range files {
		wanted[f.language] = wanted[f.language] || f.outline.serves && !found[f.language]
	}
	for _, f := range files {
		for _, n := range f.outline.candidates {
			if wanted[f.language] {
				in.runEntryPoint(place{f, n}, func() { in.addByShape(place{f, n}) })
			}
		}
	}
}

func (in *interpreter) addByShape(at place) {
	d := &definition{kind: model.ListTools, at: at, byShape: true}
	if at.node.Kind != syntax.Class {
		record := in.eval(at.node, in.load(at.file))
		in.describe(d, record)
		if len(d.handlers) == 0 && record.kind == kindObject { // under a name of the server's own
			for _, field := range in.entries(record) {
				if field.value.kind == kindFunction && len(field.value.function.params()) > 0 {
					d.handlers, d.viaDispatcher = append(d.handlers, field.value), true
				}
			}
		}
	} else {
		class := cmp.Or(in.program.classes[at.node], in.classAt(at))
		if name := class.node.Text; !strings.Contains(name, "Prompt") && !strings.Contains(name, "Resource") {
			in.describe(d, in.representative(class))
		}
	}
	d.viaDispatcher = d.viaDispatcher || len(d.handlers) == 0
	isSubcommand := slices.ContainsFunc(at.node.All(), func(field *syntax.Node) bool { return commandFields[field.Label()] })
	if d.isResolved() && !strings.Contains(d.name, " ") && !isSubcommand {
		in.addDefinition(d)
	}
}

// commandFields belong to the subcommand of a command line, which has a name and a description too.
var commandFields = text.WordSet("flags aliases usage subcommands")
