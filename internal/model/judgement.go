package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/text"
)

// A Headline is the one word that a report for people opens with. It refines the verdict:
// "unsafe" may mean an attack, a flaw, a change or an intended ability. A greater one is worse.
type Headline int

const (
	HeadlineSafe     Headline = iota
	HeadlinePassed            // the entries of servers were read, and no more was asked for
	HeadlineUnasked           // a setting lets the agent act without asking
	HeadlineReview            // safe by the verdict, with text that a person should read
	HeadlinePowerful          // unsafe only for what it is meant to do
	HeadlineUnread
	HeadlineChanged
	HeadlineFlawed
	HeadlineSuspect // it may be an attack, but no harm can be named
	HeadlineRefused
	HeadlineHostile // a finding names the harm
)

func (h Headline) String() string {
	return [...]string{
		"safe", "passed", "skips approval", "review", "powerful", "not fully read", "changed", "flawed", "suspect", "not allowed", "hostile",
	}[h]
}

// MarshalText gives the "judgement" of a JSON report.
func (h Headline) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// Tone is the verdict in whose colour the headline is shown.
func (h Headline) Tone() Verdict {
	switch h {
	case HeadlineSafe, HeadlinePassed:
		return VerdictSafe
	case HeadlineUnasked, HeadlineReview, HeadlinePowerful, HeadlineUnread:
		return VerdictUnknown
	}
	return VerdictUnsafe
}

// A Concern is what a rule's findings say about their subject. A rule or its check declares it,
// and it decides the headline that a high or critical finding gives.
type Concern int

const (
	ConcernByKind    Concern = iota // a threat names a harm, and anything else is a flaw
	ConcernSuspicion                // a threat that may have an honest reason, which a person can judge
	ConcernFlaw                     // a threat that accuses nobody, such as a leaked credential
	ConcernPower                    // an ability that the server is meant to have
	ConcernApproval                 // a setting that takes away the question before a call
	ConcernRefusal                  // the policy's lists refuse the server
	ConcernChange                   // something approved is different
	ConcernAddition                 // a change that adds a tool, a server or the like
	ConcernRewording                // a change of text that the model reads
)

// Headline is what the finding alone would make a report open with.
func (f Finding) Headline() Headline {
	if f.Severity < SeverityHigh {
		if f.Severity == SeverityMedium && f.Kind == KindThreat && (f.Concern == ConcernSuspicion || f.Concern == ConcernByKind) {
			return HeadlineReview
		}
		if f.SkipsApproval() {
			return HeadlineUnasked
		}
		return HeadlineSafe
	}
	switch f.Concern {
	case ConcernSuspicion:
		return HeadlineSuspect
	case ConcernPower:
		return HeadlinePowerful
	case ConcernChange, ConcernAddition, ConcernRewording:
		return HeadlineChanged
	case ConcernRefusal:
		return HeadlineRefused
	case ConcernByKind:
		if f.Kind == KindThreat {
			return HeadlineHostile
		}
	}
	return HeadlineFlawed
}

// SkipsApproval reports whether the finding keeps its subject from being called safe, whatever the exit code.
func (f Finding) SkipsApproval() bool {
	return f.Concern == ConcernApproval && f.Severity >= SeverityMedium
}

// headlineOf is the worst headline of the findings, and at least HeadlineUnread if something was not read.
func headlineOf(findings []Finding, unread bool) Headline {
	worst := HeadlineSafe
	if unread {
		worst = HeadlineUnread
	}
	for _, f := range findings {
		worst = max(worst, f.Headline())
	}
	return worst
}

// A Judgement is a headline with what a report says beside it.
type Judgement struct {
	Headline
	Why   string // a sentence or two, with the server's text in it unescaped
	Score string // empty where a number would suggest that more was read than was
}

// hasScore is false where a number would mislead: part is unread, or the findings are changes and no measure of quality.
func (j Judgement) hasScore() bool {
	return j.Headline != HeadlineUnread && j.Headline != HeadlinePassed && j.Headline != HeadlineChanged
}

// Judgement explains the headline of one server.
func (one *ServerResult) Judgement() Judgement {
	j := Judgement{Headline: one.Headline, Why: explainHeadline(one.Headline, one.Findings)}
	if j.Headline == HeadlineUnread {
		j.Why = "Nothing hostile or flawed was found in what was read, but " + one.whatIsUnread() + "."
		if !one.Server.WasListed() && one.Server.Entry == nil {
			j.Why = text.Capitalise(one.whatIsUnread()) + "."
		}
	}
	if j.Headline == HeadlinePassed {
		j.Why = "Nothing hostile or flawed was found in its entry. Its tools were not read."
	}
	if j.Headline <= HeadlineUnread && !one.Unjudged {
		j.Why += one.describePowers()
	}
	j.Why += one.Comparison.describeLosses()
	j.addReservations(one.Summary)
	if j.hasScore() && one.Server.WasListed() {
		j.Score = strconv.Itoa(one.Summary.Score)
	}
	return j
}

// Judgement explains the headline of the whole scan. For several servers, it names those that have each headline.
func (r *ScanResult) Judgement() Judgement {
	if !r.Several {
		return r.noteUncovered(r.Servers[0].Judgement())
	}
	own := r.ownHeadline()
	j := Judgement{Headline: r.Headline, Why: explainHeadline(own, r.Findings)}
	names := map[Headline][]string{}
	wasRead := len(r.Agent.AllItems()) > 0
	for _, one := range r.Servers {
		names[one.Headline] = append(names[one.Headline], r.TitleOf(one.Server))
		wasRead = wasRead || one.Server.WasListed()
	}
	var sentences []string
	for h := HeadlineHostile; h > HeadlinePassed; h-- {
		if i := slices.IndexFunc(r.Servers, func(one *ServerResult) bool { return one.Headline == h }); len(names[h]) == 1 &&
			h == j.Headline && h != own && h != HeadlineUnread { // the one worst server is explained
			alone := r.Servers[i]
			why := explainHeadline(h, alone.Findings) + alone.Comparison.describeLosses()
			if h == HeadlinePowerful {
				why += alone.describePowers()
			}
			if !strings.Contains(why, names[h][0]) {
				why = names[h][0] + ": " + why
			}
			sentences = append(sentences, why)
		} else if len(names[h]) > 0 {
			sentences = append(sentences, text.Capitalise(h.String())+": "+text.FirstFew(names[h])+".")
		}
		if h == own && (h > HeadlineUnread || h == j.Headline && h != HeadlineUnread) {
			sentences = append(sentences, j.Why)
		}
	}
	if j.Headline <= HeadlineUnread && r.IsEmpty() && len(r.Gaps)+len(r.Findings) == 0 {
		sentences = []string{"Nothing to scan was found."}
	} else if j.Headline == HeadlineUnread {
		sentences = slices.Insert(sentences, 0, "Nothing hostile or flawed was found in what was read.")
	}
	j.Why = cmp.Or(strings.Join(sentences, " "), j.Why)
	if j.Headline == HeadlinePassed && !r.IsEmpty() {
		j.Why = "Nothing hostile or flawed was found in what was read. The tools of " +
			text.Plural(len(names[HeadlinePassed]), "server") + " were not read."
	}
	if j.Headline <= HeadlinePassed && r.Since != "" && !r.IsEmpty() {
		j.Why = "No change since " + r.Since + " is of high severity."
	}
	j.addReservations(r.Summary)
	if j.hasScore() && wasRead {
		j.Score = strconv.Itoa(r.Summary.Score)
	}
	return r.noteUncovered(j)
}

// noteUncovered adds what the baseline cannot vouch for.
func (r *ScanResult) noteUncovered(j Judgement) Judgement {
	if len(r.Uncovered) > 0 {
		j.Why += " The baseline cannot vouch for " + strings.Join(r.Uncovered[:min(len(r.Uncovered), 4)], "; nor for ") +
			". Review that, and approve again with -baseline."
	}
	return j
}

// ownHeadline is the headline of the findings that belong to no single server.
func (r *ScanResult) ownHeadline() Headline {
	return headlineOf(r.Findings, len(r.Gaps) > 0 || r.ListOnly || r.IsEmpty() && len(r.Configurations) == 0 && r.Agent == nil)
}

// explainHeadline names the first of the findings that give the headline, and counts the others.
func explainHeadline(h Headline, findings []Finding) string {
	switch h {
	case HeadlineSafe, HeadlinePassed, HeadlineUnread:
		return "Nothing hostile or flawed was found."
	case HeadlinePowerful:
		return "Honest as far as seen."
	}
	causes := slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Headline() != h })
	if h == HeadlineChanged {
		return "It is not what it was: " + text.Plural(len(causes), "change") + " to review."
	}
	why := strings.TrimSpace(text.Clip(causes[0].Subject, 60)+" "+causes[0].Title) + "."
	switch h {
	case HeadlineReview, HeadlineUnasked:
		why = "Nothing hostile or flawed was found, but " + why
	case HeadlineSuspect:
		why += " That may have an honest reason: read it and decide."
	}
	if len(causes) > 1 {
		why += " See that and " + text.Plural(len(causes)-1, "more finding") + " below."
	}
	return why
}

// addReservations mentions the medium and accepted findings that a mild headline leaves out.
func (j *Judgement) addReservations(counts Summary) {
	if j.Headline <= HeadlinePassed && counts.Medium > 0 {
		j.Why += " Look at " + text.Plural(counts.Medium, "finding") + " of medium severity."
	}
	if j.Headline <= HeadlineUnread && counts.Accepted > 0 {
		j.Why += " That leaves aside " + text.Plural(counts.Accepted, "accepted finding") + "."
	}
}

func (one *ServerResult) whatIsUnread() string {
	switch {
	case !one.Server.WasListed():
		return "its tools were not listed"
	case len(one.Gaps) == 0:
		return "its tools were not checked"
	}
	return "the scan has " + text.Plural(len(one.Gaps), "gap")
}

// describePowers returns a sentence such as " It can run commands or code and write files.", or "".
func (one *ServerResult) describePowers() string {
	powers := [...]string{
		AbilityExecute: "run commands or code", AbilityWriteFiles: "write files", AbilityReadFiles: "read files",
		AbilityReadEnvironment: "read variables", AbilityFetch: "reach any address", AbilityDestroy: "delete or overwrite",
	}
	var held []string
	for ability, words := range powers {
		if len(one.Abilities()[ability]) > 0 {
			held = append(held, words)
		}
	}
	last := len(held) - 1
	if last < 0 {
		return ""
	}
	return " It can " + strings.TrimPrefix(strings.Join(held[:last], ", ")+" and "+held[last], " and ") + "."
}
