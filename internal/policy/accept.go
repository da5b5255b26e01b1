package policy

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// An acceptance sets findings aside, or lets a scan pass with a gap. Every part that it has must match.
type acceptance struct {
	fingerprint     string
	rule            model.RuleID
	gap             model.GapReason
	server, subject namePattern
	reason          string
	expires         string    // as written
	end             time.Time // the first moment at which it no longer holds
	at              text.Position
}

// A namePattern has the syntax of path.Match, but its * also passes over slashes. The empty one matches anything.
type namePattern string

func (p namePattern) matchesAnything() bool { return p == "" || p == "*" }

func (p namePattern) matchesAll(names []string) bool {
	return p.matchesAnything() || len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
		return !text.MatchName(string(p), name)
	})
}

// covers takes the server's name, or "" for a finding across servers. A finding
// that has several subjects or servers is covered only if all of them are.
func (a *acceptance) covers(f model.Finding, server string) bool {
	if a.rule != "" && !slices.Contains(idsOf(f), a.rule) {
		return false
	}
	if a.server.matchesAnything() && a.subject.matchesAnything() {
		return true
	}
	servers := []string{server}
	if server == "" {
		servers = nil
	}
	for _, other := range f.Related {
		if other.Server != "" {
			servers = append(servers, other.Server)
		}
	}
	unlisted := f.Places > 1+len(f.Related) && (server == "" || !a.subject.matchesAnything())
	return !unlisted && a.server.matchesAll(servers) && a.subject.matchesAll(f.Subjects())
}

// An Acceptor applies a policy's entries during one scan, and remembers which were of use.
type Acceptor struct {
	entries       []acceptance
	now           time.Time
	byFingerprint map[string][]int
	byRule        map[model.RuleID][]int
	matched       []bool
}

func (p *Policy) NewAcceptor(now time.Time) *Acceptor {
	c := &Acceptor{p.accept, now, map[string][]int{}, map[model.RuleID][]int{}, make([]bool, len(p.accept))}
	for i, a := range p.accept {
		if a.fingerprint != "" {
			c.byFingerprint[a.fingerprint] = append(c.byFingerprint[a.fingerprint], i)
		} else {
			c.byRule[a.rule] = append(c.byRule[a.rule], i)
		}
	}
	return c
}

func (a *acceptance) hasExpired(now time.Time) bool { return a.expires != "" && !now.Before(a.end) }

func (a *acceptance) fullReason() string {
	if a.expires != "" {
		return a.reason + " (until " + a.expires + ")"
	}
	return a.reason
}

// reasonFor returns the reason of the most exact entry in force that covers a finding.
func (c *Acceptor) reasonFor(f model.Finding, server string) (reason string, ok bool) {
	candidates := slices.Concat(c.byFingerprint[f.Fingerprint], c.byFingerprint[f.ShortFingerprint()])
	for _, id := range idsOf(f) {
		candidates = append(candidates, c.byRule[id]...)
	}
	for _, i := range candidates {
		a := &c.entries[i]
		if a.hasExpired(c.now) || reason != "" && c.matched[i] || !a.covers(f, server) {
			continue
		}
		c.matched[i] = true
		reason = cmp.Or(reason, a.fullReason())
	}
	return reason, reason != ""
}

// AcceptGaps marks the gaps of a judged result that an entry in force names. For a gap, the subject is its location.
func (p *Policy) AcceptGaps(result *model.ScanResult) {
	if p == nil {
		return
	}
	entries := slices.DeleteFunc(slices.Clone(p.accept), func(a acceptance) bool { return a.gap == "" || a.hasExpired(result.Started) })
	mark := func(gaps []model.Gap, servers ...string) {
		for i, g := range gaps {
			for _, a := range entries {
				if a.gap == g.Reason && a.server.matchesAll(servers) && a.subject.matchesAll([]string{g.Location}) {
					gaps[i].Accepted = findings.ShownReason(a.fullReason())
					break
				}
			}
		}
	}
	mark(result.Gaps)
	for _, one := range result.Servers {
		mark(one.Gaps, ServerName(one.Server))
	}
}

func ServerName(s *model.Snapshot) string { return cmp.Or(s.Label(), s.Address) }

// IdleEntries reports those that have expired and, if the scan left nothing out, those that matched no finding.
func (c *Acceptor) IdleEntries(complete bool) []model.Observation {
	var seen []model.Observation
	for i := range c.entries {
		a := &c.entries[i]
		o := model.Observation{
			Subject: cmp.Or(string(a.rule), a.fingerprint, string(a.gap)), Location: model.At(fmt.Sprintf("accept[%d]", i)),
			Position: a.at,
			Found:    string(text.AppendFields(nil, a.fingerprint, string(a.server), string(a.subject))),
		}
		switch {
		case a.hasExpired(c.now):
			o.Rule = ruleExpiredAcceptance
			o.Detail = fmt.Sprintf("Expired after %s. Its reason was: %s", a.expires, a.reason)
		case complete && !c.matched[i]:
			o.Rule, o.Detail = ruleUnusedAcceptance, "Unused in this scan. Its reason is: "+a.reason
		default:
			continue
		}
		seen = append(seen, o)
	}
	return seen
}

var ruleExpiredAcceptance = model.PolicyCheck.Declare(&model.Rule{
	ID: "expired-acceptance", Severity: model.SeverityInfo, CWE: "CWE-672", OWASP: "MCP08", Apart: true,
	Title: "is a policy entry that has expired",
	Why:   "It accepts nothing any more, so the findings that it covered count again.",
	Fix:   "Fix what it covered and delete it, or review it and set a later date.",
})

var ruleUnusedAcceptance = model.PolicyCheck.Declare(&model.Rule{
	ID: "unused-acceptance", Severity: model.SeverityInfo, CWE: "CWE-1164", OWASP: "MCP08", Apart: true,
	Title: "is a policy entry that matches no finding",
	Why:   "It is mistyped or no longer needed, and could hide a finding that appears later.",
	Fix:   "Correct it or delete it.",
})
