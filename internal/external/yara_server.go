package external

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

func matchSignatures(ctx context.Context, req Request, s *model.Snapshot, subjects []model.Subject) (
	[]model.Observation, model.AnalyzerStatus, string,
) {
	texts, indexOf, leftOut := distinctTexts(subjects)
	timeout := req.Timeout
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("yara did not finish within %v (see -timeout)", timeout))
	defer cancel()
	outcome, err := runYARA(ctx, req.YARAFiles, texts, req.Env)

	var seen []model.Observation
	for i := 0; i < len(subjects) && len(outcome.Matches) > 0; i++ {
		subjects[i].Value.WalkTexts(func(t document.Leaf) {
			index, matched := indexOf[t.Text]
			for _, m := range outcome.Matches[index] {
				if matched && len(seen) < limits.YARAMatches {
					seen = append(seen, quotingOutside(m.Rule, &subjects[i], t, m.Words))
				}
			}
		})
	}
	switch {
	case errors.Is(err, errNoYARA):
		return nil, model.AnalyzerUnavailable, err.Error()
	case err != nil:
		return seen, model.AnalyzerError, err.Error()
	case leftOut:
		outcome.Doubts = append(outcome.Doubts,
			fmt.Sprintf("more than the limit of %d different texts; the rest were not given to yara", limits.YARATexts))
	case len(seen) == limits.YARAMatches:
		outcome.Doubts = append(outcome.Doubts,
			fmt.Sprintf("the limit of %d matches was reached; a rule is too broad", limits.YARAMatches))
	}
	if len(outcome.Doubts) > 0 {
		slices.Sort(outcome.Doubts) // yara's threads finish in any order
		for _, doubt := range slices.Compact(outcome.Doubts) {
			s.AddGap(model.GapLimit, YARAAnalyzer, doubt)
		}
		return seen, model.AnalyzerPartial, "some texts were not matched in full"
	}
	return seen, model.AnalyzerCompleted, ""
}

// distinctTexts returns each key and string once, and where each stands in that list.
func distinctTexts(subjects []model.Subject) (texts []string, indexOf map[string]int, leftOut bool) {
	indexOf = map[string]int{}
	for i := range subjects {
		subjects[i].Value.WalkTexts(func(t document.Leaf) {
			switch _, known := indexOf[t.Text]; {
			case known || t.Text == "":
			case len(texts) == limits.YARATexts:
				leftOut = true
			default:
				indexOf[t.Text], texts = len(texts), append(texts, t.Text)
			}
		})
	}
	return texts, indexOf, leftOut
}
