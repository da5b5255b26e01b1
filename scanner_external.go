package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"mcpvet/internal/document"
	"mcpvet/internal/external"
	"mcpvet/internal/findings"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

const (
	yaraAnalyzer  = "yara"
	modelAnalyzer = "llm"
)

// An externalAnalyzer returns what it saw, how it ended, and why.
type externalAnalyzer func(context.Context, *scanRequest, *model.Snapshot, []model.Subject) (
	[]model.Observation, model.AnalyzerStatus, string)

// analyzeExternally runs the optional analyzers that were asked for, and lists the others as skipped.
// They only add observations, so they cannot remove or lower a finding.
func analyzeExternally(ctx context.Context, req *scanRequest, s *model.Snapshot) []model.Observation {
	var seen []model.Observation
	for _, analyzer := range []struct {
		name  string
		asked bool
		run   externalAnalyzer
	}{
		{yaraAnalyzer, len(req.external.YARAFiles) > 0, matchSignatures},
		{modelAnalyzer, req.external.Model.Provider != nil, reviewWithModel},
	} {
		if !analyzer.asked {
			s.SkipUnasked(analyzer.name, "-"+analyzer.name)
			continue
		}
		if s.Failure != nil || s.EntryOnly() {
			s.AddAnalyzer(analyzer.name, model.AnalyzerSkipped, "none of the server's definitions was read")
			continue
		}
		req.progress("waiting for " + analyzer.name)
		found, status, reason := analyzer.run(ctx, req, s, model.SubjectsOf(s))
		s.AddAnalyzer(analyzer.name, status, text.Clip(s.Secrets.HideAll(reason), findings.LongestDetail))
		seen = append(seen, found...)
	}
	// A finding takes its severity from its first observation.
	slices.SortStableFunc(seen, func(a, b model.Observation) int { return cmp.Compare(b.Rule.Severity, a.Rule.Severity) })
	return seen
}

func matchSignatures(ctx context.Context, req *scanRequest, s *model.Snapshot, subjects []model.Subject) (
	[]model.Observation, model.AnalyzerStatus, string,
) {
	texts, indexOf, leftOut := distinctTexts(subjects)
	timeout := req.external.Timeout
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("yara did not finish within %v (see -timeout)", timeout))
	defer cancel()
	outcome, err := external.RunYARA(ctx, req.external.YARAFiles, texts, req.env)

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
	case errors.Is(err, external.ErrNoYARA):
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
			s.AddGap(model.GapLimit, yaraAnalyzer, doubt)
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

func quotingOutside(r *model.Rule, in *model.Subject, t document.Leaf, words text.Span) model.Observation {
	return (&model.Field{Leaf: t, Subject: in}).Quoting(r, words)
}

func reviewWithModel(ctx context.Context, req *scanRequest, s *model.Snapshot, subjects []model.Subject) (
	[]model.Observation, model.AnalyzerStatus, string,
) {
	config, err := web.TLSFiles{CACert: req.tls.CACert}.Load() // a client certificate is for the target alone
	if err != nil {
		return nil, model.AnalyzerError, err.Error()
	}
	client, err := external.NewModelClient(req.external, req.env, config, &s.Secrets)
	if err != nil {
		return nil, model.AnalyzerError, err.Error()
	}
	defer client.Close()

	var plan external.ReviewPlan
	status, reason := model.AnalyzerCompleted, ""
	for _, one := range subjects {
		item := external.ReviewItem{
			Location: s.Secrets.HideAll(one.Location.String()),
			Value:    maskedForReview(one.Value, &s.Secrets),
		}
		if !plan.Add(item) {
			status = model.AnalyzerPartial
			reason = fmt.Sprintf("more than the limit of %d requests to the model; "+
				"it did not review the definitions from here on", limits.ModelBatches)
			s.AddGap(model.GapLimit, one.Location.String(), reason)
			break
		}
	}
	outcome, err := plan.Review(ctx, client)
	var seen []model.Observation
	for _, claim := range outcome.Claims {
		o := quotingOutside(claim.Rule, &subjects[claim.Item], claim.Field, claim.Words)
		if claim.Reason != "" {
			o.Detail = "The model says: " + claim.Reason
		}
		seen = append(seen, o)
	}
	switch {
	case err != nil:
		return seen, model.AnalyzerError, err.Error()
	case status == model.AnalyzerCompleted && outcome.Unfounded > 0:
		reason = "dropped " + text.Plural(outcome.Unfounded, "finding") + " whose quote is not in the definition"
	}
	return seen, status, reason
}

// maskedForReview hides secrets known by their shape, and those known only by the key that they stand under.
func maskedForReview(value document.Value, secrets *redact.Redactor) document.Value {
	labelled := map[string]bool{}
	value.WalkTexts(func(t document.Leaf) {
		f := model.Field{Leaf: t}
		name := f.Key()
		if name == "default" || name == "const" || name == "example" {
			name = f.KeyAbove(1)
		}
		if !t.IsKey && redact.IsCredentialName(name) && redact.IsLiteralSecret(t.Text) {
			labelled[t.Text] = true
		}
	})
	return value.MapTexts(func(content string) string {
		if labelled[content] {
			return redact.Redacted
		}
		return secrets.HideAll(content)
	})
}
