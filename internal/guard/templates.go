package guard

import (
	"slices"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

// withheldTemplates are the resource templates that were left out of the latest listing.
type withheldTemplates struct {
	templates []string
	tooMany   bool
}

func (w *withheldTemplates) add(template string) {
	switch {
	case len(w.templates) == limits.WithheldTemplates || len(template) > limits.EchoBytes:
		w.tooMany = true
	case !slices.Contains(w.templates, template):
		w.templates = append(w.templates, strings.Clone(template))
	}
}

// judgeRead refuses a URI that a withheld template covers, unless an approved resource or template covers it too.
// Any other URI passes: resources are data, and a tool may return a link to one that no list has.
func (s *Session) judgeRead(uri string) (why refusal, refused bool) {
	list := &s.lists[model.ListTemplates]
	if s.lists[model.ListResources].approved[uri] != nil {
		return refusal{}, false
	}
	// The template that spells out the most of the URI is the one that it belongs to.
	best, covered := -1, false
	for template, name := range list.approved {
		if literal, fits := fitTemplate(template, uri); fits && len(name.changes) == 0 {
			best, covered = max(best, literal), true
		}
	}
	for _, template := range list.withheld.templates {
		if literal, fits := fitTemplate(template, uri); fits && literal > best {
			best = literal
			why, refused = list.whyWithheld(model.ListTemplates, template)
		}
	}
	if !refused && !covered && (list.withheld.tooMany || s.queue.unreadable[model.ListTemplates]) {
		return refusal{Kind: model.ListResources.Noun(), Reason: reasonNotListed}, true
	}
	return why, refused
}

// fitTemplate reports whether a URI could be an expansion of a template (RFC 6570), taking each expression to
// stand for any text, as servers differ on what it may hold. It also returns the length of the template's literal text.
func fitTemplate(template, uri string) (literal int, fits bool) {
	head, rest, hasExpression := strings.Cut(template, "{")
	uri, fits = strings.CutPrefix(uri, head)
	if !hasExpression {
		return len(head), fits && uri == ""
	}
	for literal = len(head); fits; {
		_, rest, _ = strings.Cut(rest, "}")
		var part string
		part, rest, hasExpression = strings.Cut(rest, "{")
		literal += len(part)
		if !hasExpression {
			return literal, strings.HasSuffix(uri, part)
		}
		_, uri, fits = strings.Cut(uri, part)
	}
	return 0, false
}
