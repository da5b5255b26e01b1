// Package allowlist checks what a server runs against a policy's "allow" and "deny" lists.
//
// It takes runs, as package config identifies them, and does no I/O. Doubt always counts against the server:
// a pattern allows only what is certain to match it, and denies whatever might.
package allowlist

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

// Lists are the two lists of a policy. A nil Allow allows everything, and an empty one nothing.
type Lists struct{ Allow, Deny *List }

// A List is patterns for each kind of run.
type List struct{ patterns []pattern }

// Keys are those of a list in a policy.
var Keys = []string{"packages", "images", "hosts", "commands"}

// Add reads a pattern that stands under one of Keys. Its error says how to write it.
func (l *List) Add(key, written string) error {
	switch {
	case strings.TrimSpace(written) == "":
		return errors.New("a pattern is a string that is not empty")
	case strings.ContainsRune(written, '\u00a0'):
		return errors.New("it has a no-break space, as text from a web page may; write a plain space")
	case len(written) > limits.PatternLength:
		return fmt.Errorf("it is longer than the limit of %d bytes", limits.PatternLength)
	case len(l.patterns) == limits.PatternEntries:
		return fmt.Errorf("the list has more than the limit of %d patterns", limits.PatternEntries)
	}
	p, err := parsePattern(model.RunKind(strings.TrimSuffix(key, "s")), strings.TrimSpace(written))
	if err == nil {
		l.patterns = append(l.patterns, p)
	}
	return err
}

// Exist reports whether the policy has either list.
func (l Lists) Exist() bool { return l.Allow != nil || l.Deny != nil }

// Judge returns why a server may not be used, or false if it may. The caller gives the observation its place.
func (l Lists) Judge(runs model.Footprint) (model.Observation, bool) {
	for i, r := range runs.Real {
		p, denied := l.Deny.denies(r)
		if denied {
			return denial(runs.ShownAt(i), r, p), true
		}
	}
	if l.Allow == nil {
		return model.Observation{}, false
	}
	if len(runs.Real) == 0 {
		return disapproval([]model.Run{{Kind: model.RunUnknown, Name: "a server of which only the definitions were saved"}}), true
	}
	verbatim := l.Allow.spellsOut(runs.Real[0]) || l.Allow.spellsOut(runs.ShownAt(0))
	var unapproved []model.Run
	for i, r := range runs.Real {
		if (!verbatim || r.Aside) && !l.Allow.allows(r, runs.ShownAt(i)) {
			unapproved = append(unapproved, runs.ShownAt(i))
		}
	}
	if len(unapproved) == 0 {
		return model.Observation{}, false
	}
	return disapproval(unapproved), true
}

func (l *List) denies(r model.Run) (pattern, bool) {
	if l != nil {
		for _, p := range l.patterns {
			if p.kind == r.Kind && p.mightMatch(r) {
				return p, true
			}
		}
	}
	return pattern{}, false
}

// allows reports whether a pattern matches the run. written is the run with its variables unexpanded,
// which a command's pattern may name.
func (l *List) allows(r, written model.Run) bool {
	hasPattern := func(fits func(pattern) bool) bool {
		return slices.ContainsFunc(l.patterns, func(p pattern) bool { return p.kind == r.Kind && fits(p) })
	}
	switch {
	case r.Role == model.RoleIncidental:
		return true
	case r.Role == model.RoleBridge && !hasPattern(func(p pattern) bool { return p.name == r.Name }):
		return true // a means of launching, like npx, unless the list says which versions
	}
	return hasPattern(func(p pattern) bool {
		return p.matches(r) || written.Kind == model.RunCommand && strings.Contains(p.written, "$") && p.matches(written)
	})
}

// spellsOut reports whether the list holds a whole command word for word. That approves all that the words say,
// understood or not, which is the one way to allow a script or a package from a repository.
func (l *List) spellsOut(whole model.Run) bool {
	return whole.Kind == model.RunCommand && whole.Role == model.RoleIncidental &&
		slices.ContainsFunc(l.patterns, func(p pattern) bool { return slices.Equal(p.words, wordsOf(whole)) })
}

func denial(shown, real model.Run, p pattern) model.Observation {
	detail := "It matches " + p.written + ` under "deny".`
	if p.version != "" && !p.matches(real) {
		detail = "It is not pinned to another version, so it may be " + p.written + `, which is under "deny".`
	}
	return model.Observation{Rule: RuleDenied, Detail: detail, Quote: model.QuoteAll(shown.String())}
}

func disapproval(runs []model.Run) model.Observation {
	var names, sentences []string
	for _, r := range runs {
		names = append(names, r.String())
		switch {
		case r.Role == model.RoleRegistry:
			sentences = append(sentences, "Its packages come from "+r.Name+`, which is not under "hosts".`)
		case r.Kind == model.RunUnknown:
			sentences = append(sentences, "What cannot be identified is not allowed: "+r.Name+".")
		case r.Kind == model.RunPackage && !r.IsPinned():
			sentences = append(sentences, r.Name+` is not under "packages", or only with a version, and none is pinned here.`)
		default:
			sentences = append(sentences, "The "+string(r.Kind)+" "+r.String()+` is not under "`+string(r.Kind)+`s".`)
		}
	}
	return model.Observation{
		Rule: RuleUnapproved, Detail: strings.Join(slices.Compact(sentences), " "),
		Quote: model.QuoteAll(names[0]), Found: strings.Join(names, "\n"),
	}
}

// Refuses reports whether a server must not be started or contacted.
func (l Lists) Refuses(runs model.Footprint) bool {
	_, refused := l.Judge(runs)
	return refused
}

// Denies is Refuses for the "deny" list alone.
func (l Lists) Denies(runs model.Footprint) bool { return Lists{Deny: l.Deny}.Refuses(runs) }

// Refusal is the gap of a server that was left unread because the lists refuse it.
func Refusal(location string) model.Gap {
	return model.Gap{
		Reason: "refused-by-policy", Location: location,
		Detail: "not inspected: the policy's lists refuse it; to review it, scan it without them",
	}
}

var Check = &model.Check{
	Name:    "allowlist",
	Concern: model.ConcernRefusal,
	Kind:    model.KindThreat,
	Level:   model.EvidenceStatic,
	Doc:     "Servers that the `allow` and `deny` lists of the policy refuse. They are not started or contacted.",
}

var RuleDenied = Check.Declare(&model.Rule{
	ID: "denied-server", Severity: model.SeverityCritical, CWE: "CWE-829", OWASP: "MCP09",
	Title: "is a server that the policy denies",
	Why:   "The team has decided that this package, image, host or command must not be used.",
	Fix:   "Remove the server.",
})

var RuleUnapproved = Check.Declare(&model.Rule{
	ID: "unapproved-server", Severity: model.SeverityHigh, CWE: "CWE-829", OWASP: "MCP09",
	Title: "is not a server that the policy allows",
	Why:   "Nobody has approved what it runs, yet it gets the access of the agent that holds it.",
	Fix:   `Remove the server, or have it reviewed and added to "allow" in the policy.`,
})
