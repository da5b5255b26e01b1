package external

import (
	"context"
	"fmt"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

func reviewWithModel(ctx context.Context, req Request, s *model.Snapshot, subjects []model.Subject) (
	[]model.Observation, model.AnalyzerStatus, string,
) {
	config, err := web.TLSFiles{CACert: req.CACert}.Load()
	if err != nil {
		return nil, model.AnalyzerError, err.Error()
	}
	client, err := newModelClient(req.Options, req.Env, config, &s.Secrets)
	if err != nil {
		return nil, model.AnalyzerError, err.Error()
	}
	defer client.Close()

	var plan reviewPlan
	status, reason := model.AnalyzerCompleted, ""
	for _, one := range subjects {
		item := reviewItem{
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
