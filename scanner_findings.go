package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// How much of each text a finding shows, in characters.
const (
	longestSubject  = 200
	longestLocation = 500
	longestDetail   = 4000
	longestEvidence = 400
	contextLength   = 48
)

// A findingGroup is the observations that make one finding. The first is shown.
type findingGroup struct {
	rule    *rule
	members []*observation
}

// makeFindings turns what was seen on a server into findings, worst first.
func makeFindings(s *snapshot, seen ...[]observation) []finding {
	groups := groupObservations(seen...)
	slices.SortStableFunc(groups, func(a, b *findingGroup) int { return compareRules(a.rule, b.rule) })
	if len(groups) > maxFindings {
		s.addGap(gapLimit, "findings", fmt.Sprintf("%d findings; only the %d most severe are reported", len(groups), maxFindings))
		groups = groups[:maxFindings]
	}
	findings := make([]finding, len(groups))
	server := s.secrets.hide(s.label())
	repeats := map[string]int{}
	for i, g := range groups {
		findings[i] = g.finding(s)
		// Twins are numbered, so that accepting one does not accept a second.
		id := g.fingerprint(server, &s.secrets)
		if repeats[id]++; repeats[id] > 1 {
			id += "-" + strconv.Itoa(repeats[id])
		}
		findings[i].Fingerprint = id
	}
	return findings
}

// groupObservations makes one group for each rule and subject; for a hygiene
// rule, one for the server; for a rule that keeps them apart, one for each.
func groupObservations(seen ...[]observation) []*findingGroup {
	type groupKey struct {
		rule          ruleID
		list, subject string
		ordinal       int
	}
	var groups []*findingGroup
	byKey := map[groupKey]*findingGroup{}
	for o := range eachObservation(seen) {
		r := o.outside
		if r == nil {
			if r = findRule(o.rule); r == nil {
				panic("rule " + o.rule + " is not registered")
			}
		}
		key := groupKey{rule: r.id}
		if r.apart {
			key.ordinal = len(groups)
		} else if r.kind != kindHygiene {
			key.subject = o.subject
			if kind, ok := listOfLocation(o.location); ok {
				key.list = kind.key() // a tool and a prompt may share a name
			}
		}
		g := byKey[key]
		if g == nil {
			g = &findingGroup{rule: r}
			byKey[key], groups = g, append(groups, g)
		}
		if n := len(g.members); n == 0 || !samePlace(g.members[n-1], o) {
			g.members = append(g.members, o)
		}
	}
	return groups
}

func eachObservation(batches [][]observation) iter.Seq[*observation] {
	return func(yield func(*observation) bool) {
		for _, batch := range batches {
			for i := range batch {
				if !yield(&batch[i]) {
					return
				}
			}
		}
	}
}

// samePlace reports whether two observations are about the same text in the same field.
func samePlace(a, b *observation) bool {
	return a.location == b.location && a.subject == b.subject && a.position == b.position && a.whatWasFound() == b.whatWasFound()
}

func (o *observation) whatWasFound() string { return cmp.Or(o.found, o.quote.text) }

// listOfLocation returns the list that a location such as "tools[2].name" lies in.
func listOfLocation(location string) (listKind, bool) {
	for _, kind := range listKinds {
		if rest, ok := strings.CutPrefix(location, kind.key()); ok && strings.HasPrefix(rest, "[") {
			return kind, true
		}
	}
	return 0, false
}

// definitionAt returns the definition that a location lies in, and the rest of the location.
func (s *snapshot) definitionAt(location string) (d definition, rest string, ok bool) {
	kind, listed := listOfLocation(location)
	if !listed {
		return definition{}, "", false
	}
	digits, rest, _ := strings.Cut(location[len(kind.key())+1:], "]")
	i, err := strconv.Atoi(digits)
	if err != nil || i < 0 || i >= len(s.lists[kind].items) {
		return definition{}, "", false
	}
	return s.lists[kind].items[i], rest, true
}

func compareRules(a, b *rule) int {
	order := []findingKind{kindThreat, kindExposure, kindHygiene}
	return cmp.Or(
		cmp.Compare(b.severity, a.severity),
		cmp.Compare(slices.Index(order, a.kind), slices.Index(order, b.kind)),
		cmp.Compare(a.id, b.id),
	)
}

// sortFindings puts the worst first, and keeps the findings of a rule together and in order.
func sortFindings(findings []finding) {
	slices.SortStableFunc(findings, func(a, b finding) int {
		return compareRules(&rule{id: a.Rule, kind: a.Kind, severity: a.Severity}, &rule{id: b.Rule, kind: b.Kind, severity: b.Severity})
	})
}

func (g *findingGroup) finding(s *snapshot) finding {
	r, first := g.rule, g.members[0]
	show := func(text string, length int) string { return clip(s.secrets.hideAll(text), length) }
	showPlace := func(p place) place {
		p.Position.File = s.secrets.hide(p.Position.File)
		return place{show(p.Server, longestSubject), show(p.Subject, longestSubject), show(p.Location, longestLocation), p.Position}
	}
	here := showPlace(first.place(s))
	f := finding{
		Rule: r.id, Check: r.check, Kind: r.kind, Severity: r.severity, EvidenceLevel: r.level,
		Title: r.title, Detail: cmp.Or(show(first.detail, longestDetail), r.why), Remediation: r.fix, why: r.why,
		CWE: r.cwe, OWASP: r.owasp,
		Subject: here.Subject, Location: here.Location, Position: here.Position,
		Places:  len(g.members) + len(first.related),
		Related: []place{}, Trace: []traceStep{}, Aliases: append([]string{}, first.aliases...),
	}
	f.Evidence, f.Context = cutExcerpt(s.secrets.maskedNear(first.quote.text, span{first.quote.start, first.quote.start}), first.quote.span)
	f.Change = change{show(first.change.Before, longestDetail), show(first.change.After, longestDetail)}
	for _, p := range first.related[:min(len(first.related), maxRelated)] {
		f.Related = append(f.Related, showPlace(p))
	}
	for _, o := range g.members[1:min(len(g.members), 1+maxRelated-len(f.Related))] {
		f.Related = append(f.Related, showPlace(o.place(s)))
	}
	for _, step := range first.trace {
		f.Trace = append(f.Trace, traceStep{step.position, show(step.Note, longestEvidence)})
	}
	return f
}

// place takes the most exact position there is: the value's, the observation's, its definition's, the server's.
func (o *observation) place(s *snapshot) place {
	at := cmp.Or(o.value.position(), o.position)
	if d, _, ok := s.definitionAt(o.location); ok && !at.known() {
		at = cmp.Or(d.position, d.value.position())
	}
	return place{Subject: o.subject, Location: o.location, Position: cmp.Or(at, s.position)}
}

// cutExcerpt returns the offending words and a little of the text around them.
func cutExcerpt(m maskedText, words span) (string, excerpt) {
	if words.start == words.end {
		return "", excerpt{}
	}
	end := min(words.end, skipRunes(m.text, words.start, longestEvidence))
	from, to := skipRunes(m.text, words.start, -contextLength), skipRunes(m.text, end, contextLength)
	around := excerpt{Before: m.slice(from, words.start), After: m.slice(end, to)}
	if from > 0 {
		around.Before = "…" + around.Before
	}
	if to < len(m.text) {
		around.After += "…"
	}
	return m.slice(words.start, end), around
}

// fingerprint covers every member, in no order and without list indexes: it
// survives reordering, but neither a rewritten text nor a second flaw.
func (g *findingGroup) fingerprint(server string, secrets *redactor) string {
	digests := make([][sha256.Size]byte, len(g.members))
	var buffer []byte
	for i, o := range g.members {
		buffer = appendFields(buffer[:0], secrets.hide(o.subject), secrets.hide(o.whatWasFound()))
		digests[i] = sha256.Sum256(appendWithoutIndexes(buffer, secrets.hide(o.location)))
	}
	slices.SortFunc(digests, func(a, b [sha256.Size]byte) int { return bytes.Compare(a[:], b[:]) })
	hash := sha256.New()
	hash.Write(appendFields(nil, string(g.rule.id), server))
	for i := range digests {
		hash.Write(digests[i][:])
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// appendWithoutIndexes appends "tools[].enum[]" for "tools[2].enum[0]".
func appendWithoutIndexes(b []byte, location string) []byte {
	for part := range strings.SplitAfterSeq(location, "[") {
		if rest := strings.TrimLeft(part, "0123456789"); strings.HasPrefix(rest, "]") {
			part = rest
		}
		b = append(b, part...)
	}
	return b
}
