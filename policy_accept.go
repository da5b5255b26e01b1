package main

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
)

// An acceptance sets findings aside. Every part that it has must match.
type acceptance struct {
	fingerprint     string
	rule            ruleID
	server, subject namePattern
	reason          string
	expires         string    // as written
	end             time.Time // the first moment at which it no longer holds
	at              position
}

var fingerprintShape = lazyRegexp(`^[0-9a-f]{32}(-\d+)?$`)

func (r *policyReader) readAcceptance(entry jsonValue) {
	if !r.checkKeys(entry, `an entry of "accept"`, "fingerprint", "rule", "server", "subject", "reason", "expires") {
		return
	}
	a := acceptance{
		fingerprint: r.text(entry, "fingerprint"), rule: ruleID(r.text(entry, "rule")),
		server: r.namePattern(entry, "server"), subject: r.namePattern(entry, "subject"),
		reason: r.text(entry, "reason"), expires: r.text(entry, "expires"), at: entry.position(),
	}
	switch {
	case a.fingerprint == "" && a.rule == "":
		r.fail(entry, `an entry of "accept" needs a "fingerprint" or a "rule"`)
	case entry.get("reason").kind() == jsonAbsent:
		r.fail(entry, `an entry of "accept" needs a "reason"`)
	case a.fingerprint == "":
		if r.byRule++; r.byRule == maxPatternEntries+1 {
			r.fail(entry, "more than the limit of %d entries that accept by rule", maxPatternEntries)
		}
	case !fingerprintShape().MatchString(a.fingerprint):
		r.fail(entry.get("fingerprint"), "not a fingerprint: copy all 32 digits from a report in -format json")
	}
	if a.rule != "" {
		r.checkRule(a.rule, entry.get("rule"))
	}
	if day, err := time.Parse(time.DateOnly, a.expires); err == nil {
		a.end = day.AddDate(0, 0, 1)
	} else if a.end, err = time.Parse(time.RFC3339, strings.Replace(a.expires, " ", "T", 1)); err != nil && a.expires != "" {
		r.fail(entry.get("expires"), `"expires" must be a date written as year-month-day, such as 2031-03-25, or a time such as 2031-03-25T12:00:00Z`)
	}
	r.accept = append(r.accept, a)
}

// A namePattern has the syntax of path.Match, but its * also passes over slashes. The empty one matches anything.
type namePattern string

func (r *policyReader) namePattern(object jsonValue, key string) namePattern {
	pattern := r.text(object, key)
	if _, err := path.Match(pattern, ""); err != nil || len(pattern) > maxPatternLength {
		r.fail(object.get(key), `%q is not a valid pattern: use *, ? and [a-z], with \ before one that stands for itself, in at most %d bytes`, key, maxPatternLength)
	}
	return namePattern(pattern)
}

func (p namePattern) matchesAnything() bool { return p == "" || p == "*" }

func (p namePattern) matchesAll(names []string) bool {
	hideSlashes := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
	return p.matchesAnything() || len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
		matched, _ := path.Match(hideSlashes(string(p)), hideSlashes(name))
		return !matched
	})
}

// covers takes the server's name, or "" for a finding across servers. A finding
// that has several subjects or servers is covered only if all of them are.
func (a *acceptance) covers(f finding, server string) bool {
	if a.rule != "" && !slices.Contains(idsOf(f), a.rule) {
		return false
	}
	if a.server.matchesAnything() && a.subject.matchesAnything() {
		return true
	}
	servers, subjects := []string{server}, []string{f.Subject}
	if server == "" {
		servers = nil
	}
	for _, other := range f.Related {
		if other.Server != "" {
			servers = append(servers, other.Server)
		} else if f.Kind == kindHygiene {
			subjects = append(subjects, other.Subject)
		}
	}
	unlisted := f.Places > 1+len(f.Related) && (server == "" || !a.subject.matchesAnything())
	return !unlisted && a.server.matchesAll(servers) && a.subject.matchesAll(subjects)
}

// idsOf gives a finding's rule, and for an advisory its other ids too.
func idsOf(f finding) []ruleID {
	ids := []ruleID{f.Rule}
	if source, _, outside := strings.Cut(string(f.Rule), "/"); outside {
		for _, alias := range f.Aliases {
			ids = append(ids, ruleID(source+"/"+alias))
		}
	}
	return ids
}

// severityOf is the finding's own severity, unless the policy gives its rule another.
func (p *policy) severityOf(f finding) severity {
	for _, id := range idsOf(f) {
		if level, set := p.severities[id]; set {
			return level
		}
	}
	return f.Severity
}

// An acceptor applies a policy's entries during one scan, and remembers which were of use.
type acceptor struct {
	entries       []acceptance
	now           time.Time
	byFingerprint map[string][]int
	byRule        map[ruleID][]int
	matched       []bool
}

func (p *policy) newAcceptor(now time.Time) *acceptor {
	c := &acceptor{p.accept, now, map[string][]int{}, map[ruleID][]int{}, make([]bool, len(p.accept))}
	for i, a := range p.accept {
		if a.fingerprint != "" {
			c.byFingerprint[a.fingerprint] = append(c.byFingerprint[a.fingerprint], i)
		} else {
			c.byRule[a.rule] = append(c.byRule[a.rule], i)
		}
	}
	return c
}

func (c *acceptor) hasExpired(a *acceptance) bool { return a.expires != "" && !c.now.Before(a.end) }

// reasonFor returns the reason of the most exact entry in force that covers a finding.
func (c *acceptor) reasonFor(f finding, server string) (reason string, ok bool) {
	candidates := slices.Clone(c.byFingerprint[f.Fingerprint])
	for _, id := range idsOf(f) {
		candidates = append(candidates, c.byRule[id]...)
	}
	for _, i := range candidates {
		a := &c.entries[i]
		if c.hasExpired(a) || reason != "" && c.matched[i] || !a.covers(f, server) {
			continue
		}
		if c.matched[i] = true; reason == "" {
			if reason = a.reason; a.expires != "" {
				reason += " (until " + a.expires + ")"
			}
		}
	}
	return reason, reason != ""
}

// idleEntries reports those that have expired and, if the scan left nothing out, those that matched no finding.
func (c *acceptor) idleEntries(complete bool) []observation {
	var seen []observation
	for i := range c.entries {
		a := &c.entries[i]
		o := observation{
			subject: cmp.Or(string(a.rule), a.fingerprint), location: fmt.Sprintf("accept[%d]", i), position: a.at,
			found: string(appendFields(nil, a.fingerprint, string(a.server), string(a.subject))),
		}
		switch {
		case c.hasExpired(a):
			o.rule, o.detail = ruleExpiredAcceptance, fmt.Sprintf("Expired after %s. Its reason was: %s", a.expires, a.reason)
		case complete && !c.matched[i]:
			o.rule, o.detail = ruleUnusedAcceptance, "Unused in this scan. Its reason is: "+a.reason
		default:
			continue
		}
		seen = append(seen, o)
	}
	return seen
}
