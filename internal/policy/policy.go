// Package policy reads the file that -policy names, and applies it to a scan.
package policy

import (
	"slices"
	"strings"

	"mcpvet/internal/allowlist"
	"mcpvet/internal/files"
	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A Policy is a team's standing decisions: servers that it allows or denies, findings that it accepts,
// severities that it sees differently, rules of its own, and defaults for a few options.
// A pull request can edit the file, so nothing in it starts a program or makes a connection.
type Policy struct {
	lists      allowlist.Lists
	accept     []acceptance
	severities map[model.RuleID]model.Severity
	custom     []customRule
	sieve      text.Sieve // of their patterns
	exclude    []string
	Defaults   []Default
}

// A Default is a value for a flag, which the command line checks as it checks its own.
type Default struct {
	Flag, Value string
	At          text.Position
}

// Exclusion returns, for one scan, the files of projects that are left out. It is nil if there are none.
func (p *Policy) Exclusion() *files.Exclusion {
	if p == nil {
		return nil
	}
	return files.Exclude(p.exclude)
}

// ServerLists allows everything if there is no policy.
func (p *Policy) ServerLists() allowlist.Lists {
	if p == nil {
		return allowlist.Lists{}
	}
	return p.lists
}

// HoldToLists reports a server that the lists refuse. Its collector has asked them too, before starting anything.
func (p *Policy) HoldToLists(s *model.Snapshot) []model.Observation {
	lists := p.ServerLists()
	isSourceTree := s.SchemasUnknown && s.Origin == nil && len(s.Footprint.Real) == 0 // not yet a thing to install
	if !lists.Exist() || isSourceTree {
		return nil
	}
	// These lists replace those of a saved scan, which may however have known what its variables stood for.
	knewMore := slices.ContainsFunc(s.Footprint.Real, func(r model.Run) bool { return r.Kind == model.RunUnknown })
	s.Saved = slices.DeleteFunc(s.Saved, func(f model.Finding) bool { return f.Check == allowlist.Check.Name && !knewMore })

	o, refused := lists.Judge(s.Footprint)
	if !refused {
		return nil
	}
	o.Subject, o.Location = s.Label(), model.At("launch")
	return []model.Observation{o}
}

// idsOf gives a finding's rule, and for an advisory its other ids too.
func idsOf(f model.Finding) []model.RuleID {
	ids := []model.RuleID{f.Rule}
	if source, _, outside := strings.Cut(string(f.Rule), "/"); outside {
		for _, alias := range f.Aliases {
			ids = append(ids, model.RuleID(source+"/"+alias))
		}
	}
	return ids
}

// severityOf is the finding's own severity, unless the policy gives its rule another.
func (p *Policy) severityOf(f model.Finding) model.Severity {
	for _, id := range idsOf(f) {
		if level, set := p.severities[id]; set {
			return level
		}
	}
	return f.Severity
}

// Apply gives findings the policy's severities, and sets aside those that it accepts.
// It takes the server's name, or "" for the findings across servers.
func (p *Policy) Apply(a *model.Assessment, c *Acceptor, server string) {
	for i := range a.Accepted {
		f := &a.Accepted[i].Finding
		f.Severity = p.severityOf(*f)
		c.reasonFor(*f, server) // an entry is not unused because the baseline came first
	}
	p.Regrade(a)
	a.SetAside(model.AcceptedByPolicy, func(f model.Finding) (string, bool) {
		reason, ok := c.reasonFor(f, server)
		return findings.ShownReason(reason), ok
	})
}

func (p *Policy) Regrade(a *model.Assessment) {
	if len(p.severities) == 0 {
		return
	}
	for i, f := range a.Findings {
		a.Findings[i].Severity = p.severityOf(f)
	}
	findings.Sort(a.Findings)
}
