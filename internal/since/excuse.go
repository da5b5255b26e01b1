// Tells the findings and gaps that the revision had too from those that the change brings.

package since

import (
	"fmt"
	"maps"
	"mcpvet/internal/agent"
	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
	"runtime"
	"slices"
	"strings"
)

type ruleSubject struct {
	rule    model.RuleID
	subject string
}

func findingKey(server string, f model.Finding) string {
	return strings.Join([]string{server, string(f.Rule), string(f.Location.AppendUnindexed(nil)), f.Evidence, f.Detail}, "\x00")
}

// NoteFindings takes in what the revision had on one server, or with "" on none.
func (r *Review) NoteFindings(server string, found []model.Finding) {
	if r.serverFindings == nil {
		r.serverFindings = map[string]int{}
	}
	for _, f := range found {
		r.serverFindings[findingKey(server, f)] += f.Places
	}
}

// FindFresh works out which findings on items the revision did not have. It compares single observations, and not by
// file, so that an edit elsewhere in a text, or a move, does not bring an old finding back.
func (r *Review) FindFresh(result *model.ScanResult, judge func(*agent.Item) []model.Observation) {
	type content struct{ name, digest string }
	key := func(item *agent.Item) content {
		if item.Schema != "" { // its digest does not cover its keys
			return content{item.Name, fmt.Sprint(item.Digest, item.Keys)}
		}
		return content{strings.TrimRight(item.Name, "#0123456789 "), item.Digest}
	}
	onlyIn := func(side, other Side) (items []*agent.Item) {
		held := map[content]bool{}
		for _, item := range other.Items {
			held[key(item)] = true
		}
		for _, name := range slices.Sorted(maps.Keys(side.Items)) {
			if item := side.Items[name]; !held[key(item)] {
				items = append(items, item)
			}
		}
		return items
	}
	hasFinding := map[string]bool{}
	for _, f := range result.Findings {
		hasFinding[f.Subject] = true
	}
	now := slices.DeleteFunc(onlyIn(r.After, r.Before), func(item *agent.Item) bool { return !hasFinding[item.Name] })
	if r.fresh = map[ruleSubject]bool{}; len(now) == 0 {
		return
	}
	both := slices.Concat(onlyIn(r.Before, r.After), now)
	seen := make([][]model.Observation, len(both))
	model.InParallel(len(both), runtime.GOMAXPROCS(0), func(i int) {
		again := *both[i]
		seen[i] = judge(&again)
	})
	had := map[string]int{}
	for i, observations := range seen {
		for _, o := range observations {
			key := string(o.Rule.ID) + "\x00" + o.Detail + "\x00" + quotedLines(o.Quote)
			if i < len(both)-len(now) {
				had[key]++
			} else if had[key]--; had[key] < 0 {
				r.fresh[ruleSubject{o.Rule.ID, both[i].Name}] = true
			}
		}
	}
}

// quotedLines returns the whole lines that a quote touches, without regard to white space.
func quotedLines(q model.Quote) string {
	start := strings.LastIndexByte(q.Text[:q.Start], '\n') + 1
	rest, _, _ := strings.Cut(q.Text[q.End:], "\n")
	return strings.Join(strings.Fields(q.Text[start:q.End]+rest), " ")
}

// ExcuseFindings sets aside the findings that the revision had too, and words the changes for a review.
func (r *Review) ExcuseFindings(result *model.ScanResult) {
	excuse := func(a *model.Assessment, server string) {
		a.SetAside(model.AcceptedByRevision, func(f model.Finding) (string, bool) {
			isOld := r.serverFindings[findingKey(server, f)] >= f.Places
			if server == "" && f.Location.InAgentFiles() {
				isOld = !r.fresh[ruleSubject{f.Rule, f.Subject}]
			}
			return findings.ShownReason(r.Ref + " has it too"), isOld && !model.IsDrift(f) && f.Check != model.PolicyCheck.Name
		})
		for i := range a.Findings {
			if f := &a.Findings[i]; model.IsDrift(*f) {
				f.Title = strings.NewReplacer("is not as it was approved", "has changed", "was approved, and is", "is",
					"is a server that was not approved", "is a new server", "was not approved", "is new", "an approved server", "a server").Replace(f.Title)
				f.Remediation = "Review the change. Once it is merged, later changes are compared with it."
				f.Subject = strings.TrimSuffix(f.Subject, " ")
			}
		}
	}
	for _, one := range result.Servers {
		excuse(&one.Assessment, one.Server.Label())
	}
	excuse(&result.Assessment, "")
	result.Since = findings.ShownReason(r.Ref)
}

// ExcuseGaps accepts the gaps in files that have not changed.
func (r *Review) ExcuseGaps(result *model.ScanResult) {
	excuse := func(gaps []model.Gap, file func(model.Gap) string) {
		for i, g := range gaps {
			if g.Accepted == "" && g.Reason != model.GapNotCompared && g.Reason != model.GapAnalyzer && r.IsUnchanged(file(g)) {
				gaps[i].Accepted = findings.ShownReason("the file is as " + r.Ref + " has it")
			}
		}
	}
	excuse(result.Gaps, func(g model.Gap) string { return placeInFile().ReplaceAllString(g.Location, "") })
	for _, one := range result.Servers {
		if !slices.ContainsFunc(one.Findings, model.IsDrift) {
			excuse(one.Gaps, func(model.Gap) string { return one.Server.Position.File })
		}
	}
}

// placeInFile is what follows a file's name in the location of a gap: a line, or a member of an archive.
var placeInFile = text.LazyRegexp(`(:\d+)+$|!/.*`)
