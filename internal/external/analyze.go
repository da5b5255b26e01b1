package external

import (
	"cmp"
	"context"
	"slices"

	"mcpvet/internal/document"
	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// The names of the analyzers in a report.
const (
	YARAAnalyzer  = "yara"
	ModelAnalyzer = "llm"
)

// A Request is all that the analyzers may use.
type Request struct {
	Options
	Env      model.Environment // the operator's
	CACert   string            // a further authority to trust; a client certificate is for the target alone
	Progress func(doing string)
}

// An analyzerFunc returns what it saw, how it ended, and why.
type analyzerFunc func(context.Context, Request, *model.Snapshot, []model.Subject) (
	[]model.Observation, model.AnalyzerStatus, string)

// Analyze runs the optional analyzers that were asked for, and lists the others as skipped.
// They only add observations, so they cannot remove or lower a finding.
func Analyze(ctx context.Context, req Request, s *model.Snapshot) []model.Observation {
	var seen []model.Observation
	for _, analyzer := range []struct {
		name  string
		asked bool
		run   analyzerFunc
	}{
		{YARAAnalyzer, len(req.YARAFiles) > 0, matchSignatures},
		{ModelAnalyzer, req.Model.Provider != nil, reviewWithModel},
	} {
		if !analyzer.asked {
			s.SkipUnasked(analyzer.name, "-"+analyzer.name)
			continue
		}
		if s.Failure != nil || s.EntryOnly() {
			s.AddAnalyzer(analyzer.name, model.AnalyzerSkipped, "none of the server's definitions was read")
			continue
		}
		req.Progress("waiting for " + analyzer.name)
		found, status, reason := analyzer.run(ctx, req, s, model.SubjectsOf(s))
		s.AddAnalyzer(analyzer.name, status, text.Clip(s.Secrets.HideAll(reason), findings.LongestDetail))
		seen = append(seen, found...)
	}
	// A finding takes its severity from its first observation.
	slices.SortStableFunc(seen, func(a, b model.Observation) int { return cmp.Compare(b.Rule.Severity, a.Rule.Severity) })
	return seen
}

func quotingOutside(r *model.Rule, in *model.Subject, t document.Leaf, words text.Span) model.Observation {
	return (&model.Field{Leaf: t, Subject: in}).Quoting(r, words)
}
