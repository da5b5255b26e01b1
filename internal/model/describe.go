// The phrases that several report formats share. They hold no secret, but a server's text in them is not escaped.

package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// Title names the server for people.
func (s *Snapshot) Title() string {
	return redact.Shown(cmp.Or(s.Label(), "unnamed server"), 100)
}

// TitleOf names one of the scan's servers, with its machine if another machine could have a server of that name.
func (r *ScanResult) TitleOf(s *Snapshot) string {
	if r.SeveralMachines && s.Machine != "" {
		return s.Title() + " on " + redact.Shown(s.Machine, 100)
	}
	return s.Title()
}

// Facts lists the server's name and version, its transport, its protocol revision and the sizes of its lists.
func (s *Snapshot) Facts() []string {
	facts := []string{strings.TrimSpace(s.Title() + " " + redact.Shown(s.Info.Get("version").Str(), 40)), string(s.Transport)}
	if s.Revision != "" {
		facts = append(facts, "MCP "+redact.Shown(s.Revision, 40))
	}
	var counts []string
	for _, kind := range ListKinds {
		if list := s.Lists[kind]; len(list.Items) > 0 || kind == ListTools && list.Complete {
			counts = append(counts, text.Plural(len(list.Items), kind.Noun()))
		}
	}
	if len(counts) > 0 {
		facts = append(facts, strings.Join(counts, ", "))
	}
	return facts
}

// DescribeSupplyChain says, a line each, which archives were read and which advisories they were compared with.
func (s *Snapshot) DescribeSupplyChain() []string {
	var lines []string
	if s.Origin != nil {
		for _, archive := range s.Origin.Archives {
			state := "not verified"
			if archive.Verified {
				state = "verified with " + s.Origin.Registry
			}
			lines = append(lines, "archive: "+redact.Shown(archive.File, 120)+", "+state, "digest: "+archive.Digest)
		}
	}
	if s.Image != nil {
		lines = append(lines, s.Image.describe()...)
	}
	if s.Code != nil {
		lines = append(lines, s.Code.describe()...)
	}
	if s.Advisories == nil && (s.Transport.IsCode() || s.Code != nil) {
		lines = append(lines, "advisories: none looked up, since no dependency is known")
	} else if s.Advisories != nil && !(s.Advisories.Partial && s.Entry != nil) { // see DescribeBuiltinAdvisories
		lines = append(lines, "advisories: "+s.Advisories.String())
	}
	if len(s.DependencyGaps) > 0 && s.Transport.IsCode() && (s.Advisories == nil || s.Advisories.Partial) { // or else they are gaps
		var names []string
		for _, gap := range s.DependencyGaps {
			names = append(names, redact.Shown(gap.Location, 120))
		}
		lines = append(lines, "dependencies not read in full: "+text.FirstFew(slices.Compact(names)))
	}
	return lines
}

// DescribeBuiltinAdvisories says once, for all entries, that they were compared only with the built-in table.
// It is empty if none was.
func (r *ScanResult) DescribeBuiltinAdvisories() string {
	var all AdvisoryRecord
	for _, one := range r.Servers {
		if a := one.Server.Advisories; a != nil && a.Partial && one.Server.Entry != nil {
			checked, unchecked := all.Checked+a.Checked, all.Unchecked+a.Unchecked
			all = *a
			all.Checked, all.Unchecked = checked, unchecked
		}
	}
	if !all.Partial {
		return ""
	}
	return "advisories: " + all.String()
}

// describe says which packages hold the server, and which hosts their code names.
func (r *CodeRecord) describe() (lines []string) {
	var followed []string
	for _, unit := range r.Dependencies {
		if unit.HoldsServer {
			followed = append(followed, redact.Shown(unit.Label(), 120))
		}
	}
	if len(followed) > 0 {
		lines = append(lines, "followed into: "+text.FirstFew(followed))
	}
	const mostHosts = 6
	if hosts := r.ServerHosts(); len(hosts) > mostHosts {
		lines = append(lines, fmt.Sprintf("hosts in the code: %s and %d more (all in -json)",
			redact.Shown(strings.Join(hosts[:mostHosts], ", "), 1000), len(hosts)-mostHosts))
	} else if len(hosts) > 0 {
		lines = append(lines, "hosts in the code: "+redact.Shown(strings.Join(hosts, ", "), 1000))
	}
	return lines
}

// FirstWords is the start of a server's text, masked and on one line.
func FirstWords(content string) string {
	return text.Clip(strings.Join(strings.Fields(redact.Shown(content, 1000)), " "), 100)
}

// Coverage says how much of the whole target was read.
func (r *ScanResult) Coverage() string {
	if r.IsEmpty() && len(r.Gaps) == 0 {
		return "nothing was read"
	}
	return describeCoverage(len(r.AllGaps()), r.Servers...)
}

// Coverage says how much of the server was read.
func (one *ServerResult) Coverage() string { return describeCoverage(len(one.Gaps), one) }

func describeCoverage(gaps int, servers ...*ServerResult) string {
	unjudged := slices.DeleteFunc(slices.Clone(servers), func(one *ServerResult) bool { return !one.Unjudged })
	isPartlyCompared := func(one *ServerResult) bool { return len(one.NotCompared) > 0 }
	switch {
	case gaps > 0:
		return "incomplete: " + text.Plural(gaps, "gap")
	case len(unjudged) == 0 && slices.ContainsFunc(servers, isPartlyCompared):
		return "only partly compared with the baseline"
	case len(unjudged) == 0:
		return "nothing left unread"
	case len(unjudged) < len(servers):
		return "definitions of " + text.Plural(len(unjudged), "server") + " not checked"
	case len(servers) == 1 && servers[0].Server.Entry != nil && servers[0].Server.Entry.Disabled:
		return "disabled, so its definitions were not checked"
	}
	return "definitions not checked"
}

// DescribeUncompared has one sentence for each thing that could not be compared with the baseline,
// with the servers concerned.
func (r *ScanResult) DescribeUncompared() []string {
	var sentences []string
	servers := map[string][]string{}
	for _, one := range r.Servers {
		for _, what := range one.NotCompared {
			if servers[what] == nil {
				sentences = append(sentences, what)
			}
			servers[what] = append(servers[what], one.Server.Title())
		}
	}
	for i, what := range sentences {
		sentences[i] = "not compared: " + what
		if r.Several {
			sentences[i] = "not compared for " + text.FirstFew(servers[what]) + ": " + what
		}
	}
	return sentences
}

// DescribeCounts returns a phrase such as "1 critical, 2 low".
func (s Summary) DescribeCounts() string {
	var counts []string
	for level := SeverityCritical; level >= SeverityInfo; level-- {
		if n := *s.Count(level); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, level))
		}
	}
	phrase := cmp.Or(strings.Join(counts, ", "), "no findings")
	if s.Accepted > 0 {
		phrase += fmt.Sprintf(", %d accepted", s.Accepted)
	}
	return phrase
}
