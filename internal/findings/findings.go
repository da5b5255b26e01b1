// Package findings turns observations into findings: it groups them by cause, masks secrets, cuts excerpts and
// computes fingerprints.
package findings

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// How much of each text a finding shows, in characters.
const (
	LongestSubject  = 200
	LongestLocation = 500
	LongestDetail   = 4000
	LongestEvidence = 400
	contextLength   = 48
)

// A findingGroup is the observations that make one finding. The first is shown.
type findingGroup struct {
	rule    *model.Rule
	members []*model.Observation
}

// Make turns what was seen on a server into findings, worst first.
func Make(s *model.Snapshot, seen ...[]model.Observation) []model.Finding {
	groups := groupObservations(seen...)
	slices.SortStableFunc(groups, func(a, b *findingGroup) int { return CompareRules(a.rule, b.rule) })
	if len(groups) > limits.Findings {
		detail := fmt.Sprintf("%d findings; only the %d most severe are reported", len(groups), limits.Findings)
		s.AddGap(model.GapLimit, "findings", detail)
		groups = groups[:limits.Findings]
	}
	findings := make([]model.Finding, len(groups))
	server := s.Secrets.Hide(s.Label())
	repeats := map[string]int{}
	for i, g := range groups {
		findings[i] = g.finding(s)
		// Twins are numbered, so that accepting one does not accept a second.
		id := g.fingerprint(server, &s.Secrets)
		repeats[id]++
		if repeats[id] > 1 {
			id += "-" + strconv.Itoa(repeats[id])
		}
		findings[i].Fingerprint = id
	}
	return findings
}

// Add makes findings of what was seen after a server's examination.
func Add(a *model.Assessment, s *model.Snapshot, seen []model.Observation) {
	if len(seen) > 0 {
		a.Findings = append(a.Findings, Make(s, seen)...)
		Sort(a.Findings)
	}
}

// ShownReason makes the reason for accepting a finding fit to show.
func ShownReason(reason string) string {
	return text.Clip(new(redact.Redactor).HideAll(reason), LongestDetail)
}

// groupObservations makes one group for each rule and subject, or cause if one is given; for a hygiene
// rule, one for the server; for a rule that keeps them apart, one for each.
func groupObservations(seen ...[]model.Observation) []*findingGroup {
	type groupKey struct {
		rule          model.RuleID
		list, subject string
		cause         string
		ordinal       int
	}
	var groups []*findingGroup
	byKey := map[groupKey]*findingGroup{}
	for o := range EachObservation(seen) {
		r := o.Rule
		key := groupKey{rule: r.ID}
		switch {
		case o.Cause != "":
			key.cause = o.Cause
		case r.Apart:
			key.ordinal = len(groups)
		case r.Kind != model.KindHygiene:
			key.subject = o.Subject
			if kind, _, ok := o.Location.Definition(); ok {
				key.list = kind.Key() // a tool and a prompt may share a name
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

// EachObservation yields the observations of all batches in order.
func EachObservation(batches [][]model.Observation) iter.Seq[*model.Observation] {
	return func(yield func(*model.Observation) bool) {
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
func samePlace(a, b *model.Observation) bool {
	return a.Location == b.Location && a.Subject == b.Subject && a.Position == b.Position &&
		whatWasFound(a) == whatWasFound(b)
}

func whatWasFound(o *model.Observation) string { return cmp.Or(o.Found, o.Quote.Text) }

// CompareRules orders rules worst first.
func CompareRules(a, b *model.Rule) int {
	order := []model.FindingKind{model.KindThreat, model.KindExposure, model.KindHygiene}
	return cmp.Or(
		cmp.Compare(b.Severity, a.Severity),
		cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind)),
		cmp.Compare(a.ID, b.ID),
	)
}

// Sort puts the worst first, and keeps the findings of a rule together and in order.
func Sort(findings []model.Finding) {
	ruleOf := func(f model.Finding) *model.Rule { return &model.Rule{ID: f.Rule, Kind: f.Kind, Severity: f.Severity} }
	slices.SortStableFunc(findings, func(a, b model.Finding) int { return CompareRules(ruleOf(a), ruleOf(b)) })
}

func (g *findingGroup) finding(s *model.Snapshot) model.Finding {
	r, first := g.rule, g.members[0]
	show := func(content string, length int) string { return text.Clip(s.Secrets.HideAll(content), length) }
	showPlace := func(p model.Place) model.Place {
		p.Position.File = s.Secrets.Hide(p.Position.File)
		p.Server, p.Subject = show(p.Server, LongestSubject), show(p.Subject, LongestSubject)
		p.Location = p.Location.Respelt(func(spelling string) string { return show(spelling, LongestLocation) })
		return p
	}
	here := showPlace(s.PlaceOf(first))
	f := model.Finding{
		Rule: r.ID, Check: r.Check, Kind: r.Kind, Severity: r.Severity, EvidenceLevel: r.Level,
		Title: r.Title, Detail: cmp.Or(show(first.Detail, LongestDetail), r.Why), Remediation: r.Fix, Why: r.Why,
		CWE: r.CWE, OWASP: r.OWASP, Concern: r.Concern,
		Subject: here.Subject, Location: here.Location, Position: here.Position,
		Places: len(g.members) + len(first.Related), Shared: first.Cause != "",
		Related: []model.Place{}, Trace: []model.TraceStep{}, Aliases: append([]string{}, first.Aliases...),
	}
	masked := s.Secrets.MaskedNear(first.Quote.Text, text.Span{Start: first.Quote.Start, End: first.Quote.Start})
	f.Evidence, f.Context = cutExcerpt(masked, first.Quote.Span)
	f.Change = model.Change{
		Before: show(first.Change.Before, LongestDetail), After: show(first.Change.After, LongestDetail),
	}
	for _, p := range first.Related[:min(len(first.Related), limits.Related)] {
		f.Related = append(f.Related, showPlace(p))
	}
	for _, o := range g.members[1:min(len(g.members), 1+limits.Related-len(f.Related))] {
		f.Related = append(f.Related, showPlace(s.PlaceOf(o)))
	}
	for _, step := range first.Trace {
		f.Trace = append(f.Trace, model.TraceStep{Position: step.Position, Note: show(step.Note, LongestEvidence)})
	}
	return f
}

// cutExcerpt returns the offending words and a little of the text around them.
func cutExcerpt(m redact.MaskedText, words text.Span) (string, model.Excerpt) {
	if words.Start == words.End {
		return "", model.Excerpt{}
	}
	end := min(words.End, text.SkipRunes(m.Text, words.Start, LongestEvidence))
	from, to := text.SkipRunes(m.Text, words.Start, -contextLength), text.SkipRunes(m.Text, end, contextLength)
	around := model.Excerpt{Before: m.Slice(from, words.Start), After: m.Slice(end, to)}
	if from > 0 {
		around.Before = "…" + around.Before
	}
	if to < len(m.Text) {
		around.After += "…"
	}
	return m.Slice(words.Start, end), around
}

// fingerprint covers every member, in no order and without list indexes: it
// survives reordering, but neither a rewritten text nor a second flaw.
func (g *findingGroup) fingerprint(server string, secrets *redact.Redactor) string {
	digests := make([][sha256.Size]byte, len(g.members))
	var buffer []byte
	for i, o := range g.members {
		buffer = text.AppendFields(buffer[:0], secrets.Hide(o.Subject), secrets.Hide(whatWasFound(o)))
		digests[i] = sha256.Sum256(o.Location.Respelt(secrets.Hide).AppendUnindexed(buffer))
	}
	slices.SortFunc(digests, func(a, b [sha256.Size]byte) int { return bytes.Compare(a[:], b[:]) })
	hash := sha256.New()
	hash.Write(text.AppendFields(nil, string(g.rule.ID), server))
	for i := range digests {
		hash.Write(digests[i][:])
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// ShownGaps returns the gaps of a ledger, masked and cut to length.
func ShownGaps(s *model.Snapshot) []model.Gap {
	gaps := slices.Clone(s.Gaps)
	for i, g := range gaps {
		gaps[i] = model.Gap{ // what the policy of a saved scan accepted is open again
			Reason:   g.Reason,
			Location: text.Clip(s.Secrets.HideAll(g.Location), LongestLocation),
			Detail:   text.Clip(s.Secrets.HideAll(g.Detail), LongestDetail),
		}
	}
	return gaps
}

// WithSaved adds the saved findings that this scan did not make again.
func WithSaved(fresh, saved []model.Finding) []model.Finding {
	if len(saved) == 0 {
		return fresh
	}
	type identity struct {
		rule              model.RuleID
		subject, location string
	}
	made := map[identity]bool{}
	for _, f := range fresh {
		made[identity{f.Rule, f.Subject, f.Location.String()}] = true
	}
	for _, f := range saved {
		if !made[identity{f.Rule, f.Subject, f.Location.String()}] {
			f.Carried = true
			fresh = append(fresh, f)
		}
	}
	Sort(fresh)
	return fresh
}
