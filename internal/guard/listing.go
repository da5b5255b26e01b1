// Lists and instructions, held to their approval.

package guard

import (
	"errors"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
)

// listMethods has, for each list that is guarded, the request for it and the notice that it has changed.
// Resources are not guarded: they are the server's data, which comes and goes.
var listMethods = [len(model.ListKinds)]struct{ list, changed string }{
	model.ListTools:     {"tools/list", "notifications/tools/list_changed"},
	model.ListPrompts:   {"prompts/list", "notifications/prompts/list_changed"},
	model.ListTemplates: {"resources/templates/list", "notifications/resources/list_changed"},
}

// A guardedList is what was approved of one list, and what the server has shown of it in this session.
type guardedList struct {
	approved map[string]*approvedName
	// complete means that every page has been seen since the server last announced a change.
	complete bool
	// fromStart means that the first page has been seen since then.
	fromStart bool
	withheld  withheldTemplates
}

// An approvedName is the state of one key of a list.
type approvedName struct {
	definitions []document.Value // more than one only if the approved server repeated the key
	seen        bool             // since the server last announced a change
	changes     []model.RuleID   // why it was withheld when it was last seen; empty if it was not

	passed, passedIn string // the text that last passed, and the revision, which spares a second comparison
}

func newGuardedList(kind model.ListKind, definitions []model.Definition) guardedList {
	list := guardedList{approved: make(map[string]*approvedName, len(definitions))}
	for _, d := range definitions {
		key := model.DefinitionKey(kind, d)
		if list.approved[key] == nil {
			list.approved[key] = &approvedName{}
		}
		list.approved[key].definitions = append(list.approved[key].definitions, d.Value)
	}
	return list
}

// forget is for a list that the server says has changed.
func (l *guardedList) forget() {
	l.complete, l.fromStart = false, false
	for _, name := range l.approved {
		name.seen = false
	}
}

// filterResult returns the result of an opening or of a list without what was not approved.
func (s *Session) filterResult(r *request, raw string) (string, error) {
	result, err := document.ParseServerJSON(strings.Clone(raw))
	switch {
	case raw == "" || raw == "null": // the reply is an error
		r.tellOwner(listedPage{})
		return raw, nil
	case err != nil || result.WasCut() || result.Kind() != document.Object:
		return "", errors.New("not an object within the limits")
	}
	if r.method == "initialize" {
		s.revision = result.Get("protocolVersion").Str()
	}
	if r.kind == requestList && r.isFirst {
		s.lists[r.list].fromStart, s.lists[r.list].withheld = true, withheldTemplates{}
	}
	changed := result.Raw() != raw // it was not valid UTF-8
	filtered := rewriteObject(result, func(key string, value document.Value) string {
		spelt := s.filterMember(r, result, key, value)
		changed = changed || spelt != value.Raw()
		return spelt
	})
	cursor := result.Get("nextCursor")
	if list := &s.lists[r.list]; r.kind == requestList && !cursor.Present() && list.fromStart {
		list.complete = true
	}
	r.tellOwner(listedPage{cursor: cursor})
	if changed {
		return filtered, nil
	}
	return raw, nil
}

// filterMember keeps a list or the instructions only under the exact key, and of repeats only the last.
func (s *Session) filterMember(r *request, result document.Value, key string, value document.Value) string {
	guarded, kind := "", model.ListTools
	if isSpellingOf(key, "instructions") {
		guarded = "instructions"
	}
	for _, k := range model.ListKinds {
		if listMethods[k].list != "" && isSpellingOf(key, k.Key()) {
			guarded, kind = k.Key(), k
		}
	}
	switch {
	case guarded == "":
		return value.Raw()
	case value != result.Get(guarded):
		s.report(refusal{Action: actionDropped, Reason: reasonAmbiguous, Method: r.method})
		return ""
	case value.Kind() == document.Null || value.Raw() == `""`:
		return value.Raw()
	case guarded == "instructions":
		changes := s.Approval.CompareInstructions(value)
		if len(changes) == 0 {
			return value.Raw()
		}
		s.report(refusal{Action: actionWithheld, Reason: reasonChanged, Method: r.method, Kind: guarded, Rules: changes})
		return ""
	case value.Kind() != document.Array:
		s.report(refusal{Action: actionDropped, Reason: reasonUnreadable, Method: r.method})
		return "[]"
	}
	return s.filterDefinitions(r, kind, value)
}

func (s *Session) filterDefinitions(r *request, kind model.ListKind, array document.Value) string {
	list, revision := &s.lists[kind], r.revision
	if revision == "" {
		revision = s.revision
	}
	type offer struct {
		key   string
		value document.Value
	}
	var offers []offer
	inPage := map[string]bool{}
	for _, item := range array.Items() {
		key := model.DefinitionKey(kind, model.Definition{Value: item})
		if name := list.approved[key]; name != nil && (!inPage[key] || len(name.changes) == 0) {
			// Of two definitions with one key, a changed one decides for both.
			name.seen, name.changes = true, s.compare(kind, name, item, revision)
		}
		offers, inPage[key] = append(offers, offer{key, item}), true
	}
	var kept []string
	for _, o := range offers {
		why, withheld := list.whyWithheld(kind, o.key)
		if !withheld {
			kept = append(kept, o.value.Raw())
			continue
		}
		if kind == model.ListTemplates {
			list.withheld.add(o.key)
		}
		if r.own == nil {
			why.Action, why.Method = actionWithheld, r.method
			s.report(why)
		}
	}
	if len(kept) == len(offers) {
		return array.Raw()
	}
	return "[" + strings.Join(kept, ",") + "]"
}

// whyWithheld reports whether a key was never approved, or was changed when it was last seen.
func (l *guardedList) whyWithheld(kind model.ListKind, key string) (why refusal, withheld bool) {
	why = refusal{Kind: kind.Noun(), Name: key, Reason: reasonNotApproved}
	name := l.approved[key]
	if name == nil {
		return why, true
	}
	why.Reason, why.Rules = reasonChanged, name.changes
	return why, len(name.changes) > 0
}

// compare returns why an offered definition is none of those approved under its key, or nothing if it is one.
func (s *Session) compare(kind model.ListKind, name *approvedName, offered document.Value, revision string) (changes []model.RuleID) {
	if offered.Raw() == name.passed && revision == name.passedIn {
		return nil
	}
	for _, approved := range name.definitions {
		before, after := asInRevision(approved, offered, revision)
		if changes = s.Approval.CompareDefinition(kind, before, after); len(changes) == 0 {
			name.passed, name.passedIn = strings.Clone(offered.Raw()), revision
			return nil
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(changes)))
}
