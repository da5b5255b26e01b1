// A package often ships its code more than once: as CommonJS and as modules, or as source and as a build.

package source

import (
	"path"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// buildWords name a build of the code, as a folder or as an ending, and not a part of it.
const buildWords text.WordList = "src dist build lib out cjs esm es es6 esnext commonjs module umd mjs js ts mts cts min"

// unbuiltPath is what the copies of one file have in common: "server/tool" for dist/cjs/server/tool.cjs.
func unbuiltPath(file string) string {
	parts := strings.FieldsFunc(file, func(r rune) bool { return r == '/' || r == '.' || r == '-' || r == '_' })
	return path.Join(slices.DeleteFunc(parts, buildWords.Has)...)
}

// joinBuilds gives the same flow in several copies of a file one cause, so that it is one finding.
// The nth sink of a kind that a tool reaches in one copy is taken for the nth in another.
func joinBuilds(seen []model.Observation) {
	type flowKind struct {
		rule          model.RuleID
		subject, file string
	}
	sinks := map[flowKind][]string{} // the causes, in one copy
	first := map[flowKind]string{}   // the first copy, by unbuiltPath
	same := map[string]string{}
	for _, o := range seen {
		if o.Rule.Level != model.EvidenceDataflow || o.Cause == "" {
			continue
		}
		here, anyCopy := flowKind{o.Rule.ID, o.Subject, o.Position.File}, flowKind{o.Rule.ID, o.Subject, unbuiltPath(o.Position.File)}
		if slices.Contains(sinks[here], o.Cause) {
			continue
		}
		sinks[here] = append(sinks[here], o.Cause)
		if first[anyCopy] == "" {
			first[anyCopy] = here.file
		}
		original, n := sinks[flowKind{o.Rule.ID, o.Subject, first[anyCopy]}], len(sinks[here])
		if first[anyCopy] != here.file && n <= len(original) && same[original[n-1]] == "" {
			same[o.Cause] = original[n-1]
		}
	}
	for i, o := range seen {
		if cause := same[o.Cause]; cause != "" {
			seen[i].Cause = cause
		}
	}
}
