package model

import (
	"fmt"

	"mcpvet/internal/text"
)

// A Comparison is what a changed server has gained and lost against its baseline, beside the changes themselves.
// It counts findings of medium severity or worse.
type Comparison struct {
	Gained       []RuleSubjects `json:"gained"`
	Lost         []RuleSubjects `json:"lost"`
	NewAbilities []AbilityTools `json:"newAbilities"`
}

// RuleSubjects are the subjects on which one rule fired.
type RuleSubjects struct {
	Rule     RuleID   `json:"rule"`
	Severity Severity `json:"severity"`
	Findings int      `json:"findings"`
	Subjects []string `json:"subjects"`
}

// AbilityTools are the tools that have one ability.
type AbilityTools struct {
	Ability string   `json:"ability"`
	Tools   []string `json:"tools"`
}

// A ComparisonLine is one line of a comparison, for people.
type ComparisonLine struct {
	Label string
	Tone  Verdict
	Text  string // with the server's names in it unescaped
}

// Lines says what got worse, what is new and what got better. A nil comparison has none.
func (c *Comparison) Lines() (lines []ComparisonLine) {
	if c == nil {
		return nil
	}
	describe := func(r RuleSubjects) string {
		return fmt.Sprintf("%d %s[%s] in %s", r.Findings, r.Severity, r.Rule, text.FirstFew(r.Subjects))
	}
	for _, r := range c.Gained {
		lines = append(lines, ComparisonLine{"gained", VerdictUnsafe, describe(r)})
	}
	if len(c.Gained) == 0 {
		lines = append(lines, ComparisonLine{"gained", VerdictSafe, "no finding, other than the changes themselves"})
	}
	for _, a := range c.NewAbilities {
		lines = append(lines, ComparisonLine{"new ability", VerdictUnknown, a.Ability + ": " + text.FirstFew(a.Tools)})
	}
	for _, r := range c.Lost {
		lines = append(lines, ComparisonLine{"lost", VerdictSafe, describe(r)})
	}
	return lines
}

// describeLosses returns a sentence such as " It has lost 3 findings.", or "".
func (c *Comparison) describeLosses() string {
	lost := 0
	for i := 0; c != nil && i < len(c.Lost); i++ {
		lost += c.Lost[i].Findings
	}
	if lost == 0 {
		return ""
	}
	return " It has lost " + text.Plural(lost, "finding") + "."
}
