package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

const (
	yaraAnalyzer  = "yara"
	modelAnalyzer = "llm"
)

// analyzeExternally runs the optional analyzers that were asked for, and lists the others as skipped.
// They only add observations, so they cannot remove or lower a finding.
func analyzeExternally(ctx context.Context, req *scanRequest, s *snapshot) []observation {
	var seen []observation
	for _, analyzer := range []struct {
		name  string
		asked bool
		run   func(context.Context, *scanRequest, *snapshot, []subject) ([]observation, analyzerStatus, string)
	}{
		{yaraAnalyzer, len(req.external.yaraFiles) > 0, matchSignatures},
		{modelAnalyzer, req.external.model.provider != nil, reviewWithModel},
	} {
		if !analyzer.asked {
			s.skipUnasked(analyzer.name, "-"+analyzer.name)
			continue
		}
		if s.failure != nil || s.uninspected() {
			s.addAnalyzer(analyzer.name, analyzerSkipped, "none of the server's definitions was read")
			continue
		}
		req.progress("waiting for " + analyzer.name)
		found, status, reason := analyzer.run(ctx, req, s, subjectsOf(s))
		s.addAnalyzer(analyzer.name, status, clip(s.secrets.hideAll(reason), longestDetail))
		seen = append(seen, found...)
	}
	// A finding takes its severity from its first observation.
	slices.SortStableFunc(seen, func(a, b observation) int { return cmp.Compare(b.outside.severity, a.outside.severity) })
	return seen
}

func matchSignatures(ctx context.Context, req *scanRequest, s *snapshot, subjects []subject) ([]observation, analyzerStatus, string) {
	texts, indexOf, leftOut := distinctTexts(subjects)
	timeout := req.external.timeout
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("yara did not finish within %v (see -timeout)", timeout))
	defer cancel()
	outcome, err := runYARA(ctx, req.external.yaraFiles, texts, req.env)

	var seen []observation
	for i := 0; i < len(subjects) && len(outcome.matches) > 0; i++ {
		subjects[i].value.walkTexts(func(t jsonText) {
			index, matched := indexOf[t.text]
			for _, m := range outcome.matches[index] {
				if matched && len(seen) < maxYARAMatches {
					seen = append(seen, quotingOutside(m.rule, &subjects[i], t, m.words))
				}
			}
		})
	}
	switch {
	case errors.Is(err, errNoYARA):
		return nil, analyzerUnavailable, err.Error()
	case err != nil:
		return seen, analyzerError, err.Error()
	case leftOut:
		outcome.doubts = append(outcome.doubts, fmt.Sprintf("more than the limit of %d different texts; the rest were not given to yara", maxYARATexts))
	case len(seen) == maxYARAMatches:
		outcome.doubts = append(outcome.doubts, fmt.Sprintf("the limit of %d matches was reached; a rule is too broad", maxYARAMatches))
	}
	if len(outcome.doubts) > 0 {
		slices.Sort(outcome.doubts) // yara's threads finish in any order
		for _, doubt := range slices.Compact(outcome.doubts) {
			s.addGap(gapLimit, yaraAnalyzer, doubt)
		}
		return seen, analyzerPartial, "some texts were not matched in full"
	}
	return seen, analyzerCompleted, ""
}

// distinctTexts returns each key and string once, and where each stands in that list.
func distinctTexts(subjects []subject) (texts []string, indexOf map[string]int, leftOut bool) {
	indexOf = map[string]int{}
	for i := range subjects {
		subjects[i].value.walkTexts(func(t jsonText) {
			switch _, known := indexOf[t.text]; {
			case known || t.text == "":
			case len(texts) == maxYARATexts:
				leftOut = true
			default:
				indexOf[t.text], texts = len(texts), append(texts, t.text)
			}
		})
	}
	return texts, indexOf, leftOut
}

func quotingOutside(r *rule, in *subject, t jsonText, words span) observation {
	o := (&field{jsonText: t, subject: in}).quoting(r.id, words)
	o.outside = r
	return o
}

func reviewWithModel(ctx context.Context, req *scanRequest, s *snapshot, subjects []subject) ([]observation, analyzerStatus, string) {
	config, err := tlsFiles{caCert: req.tls.caCert}.load() // a client certificate is for the target alone
	if err != nil {
		return nil, analyzerError, err.Error()
	}
	client, err := newModelClient(req.external, req.env, config, &s.secrets)
	if err != nil {
		return nil, analyzerError, err.Error()
	}
	defer client.close()

	var plan reviewPlan
	status, reason := analyzerCompleted, ""
	for _, one := range subjects {
		if !plan.add(reviewItem{s.secrets.hideAll(one.location), maskedForReview(one.value, &s.secrets)}) {
			status, reason = analyzerPartial, fmt.Sprintf("more than the limit of %d requests to the model; it did not review the definitions from here on", maxModelBatches)
			s.addGap(gapLimit, one.location, reason)
			break
		}
	}
	outcome, err := plan.review(ctx, client)
	var seen []observation
	for _, claim := range outcome.claims {
		o := quotingOutside(claim.rule, &subjects[claim.item], claim.field, claim.words)
		if claim.reason != "" {
			o.detail = "The model says: " + claim.reason
		}
		seen = append(seen, o)
	}
	switch {
	case err != nil:
		return seen, analyzerError, err.Error()
	case status == analyzerCompleted && outcome.unfounded > 0:
		reason = "dropped " + plural(outcome.unfounded, "finding") + " whose quote is not in the definition"
	}
	return seen, status, reason
}

// maskedForReview hides secrets known by their shape, and those known only by the key that they stand under.
func maskedForReview(value jsonValue, secrets *redactor) jsonValue {
	labelled := map[string]bool{}
	value.walkTexts(func(t jsonText) {
		f := field{jsonText: t}
		name := f.key()
		if name == "default" || name == "const" || name == "example" {
			name = f.keyAbove(1)
		}
		if !t.isKey && isCredentialName(name) && isLiteralSecret(t.text) {
			labelled[t.text] = true
		}
	})
	return value.mapTexts(func(text string) string {
		if labelled[text] {
			return redacted
		}
		return secrets.hideAll(text)
	})
}
