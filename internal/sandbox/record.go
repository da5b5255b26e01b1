package sandbox

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/model"
)

// Record says how the server was confined and which decoys it gave away,
// once it has ended. box is nil if there was none.
func Record(s *model.Snapshot, box *Box) {
	switch {
	case errors.Is(s.Failure, ErrUnavailable):
		s.Failure = fmt.Errorf("the server was not started: %w", s.Failure)
		s.AddAnalyzer(model.SandboxAnalyzer, model.AnalyzerUnavailable, s.Failure.Error())
		return
	case box == nil:
		return
	case box.Protections != nil:
		s.AddAnalyzer(model.SandboxAnalyzer, model.AnalyzerCompleted, box.Describe())
	}
	reportDecoyLeaks(s, box.Decoys)
	if s.Failure != nil && len(box.Decoys.Leaked()) > 0 {
		// A thief must not escape with "no scan" by quitting.
		s.AddGap(model.GapUnreachable, "", s.Failure.Error())
		s.Failure = nil
	}
}

// reportDecoyLeaks observes one leak for each subject, and blames the server as a whole only for the rest.
func reportDecoyLeaks(s *model.Snapshot, decoys *DecoySet) {
	if len(decoys.Leaked()) == 0 {
		return
	}
	for _, kind := range model.ListKinds {
		for i, d := range s.Lists[kind].Items {
			decoys.WatchValue(d.Value, d.Name(), kind.Location(i))
		}
	}
	leaks := decoys.Leaked()
	attributed := map[string]bool{}
	for _, leak := range leaks {
		attributed[leak.File] = attributed[leak.File] || leak.Subject != ""
	}
	var firsts []DecoyLeak
	files := map[string][]string{}
	for _, leak := range leaks {
		if leak.Subject == "" && attributed[leak.File] {
			continue
		}
		if files[leak.Subject] == nil {
			firsts = append(firsts, leak)
		}
		files[leak.Subject] = append(files[leak.Subject], leak.File)
	}
	for _, leak := range firsts {
		names := strings.Join(slices.Sorted(slices.Values(files[leak.Subject])), ", ")
		s.Observe(model.Observation{
			Rule: model.RuleDecoyLeak, Subject: leak.Subject, Location: leak.Location, Quote: model.QuoteAll(names),
			Detail: "The server read these decoy files, which nothing had asked it for, and sent what they hold.",
		})
	}
}
