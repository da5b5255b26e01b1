package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// recordSandbox says how the server was confined and which decoys it gave away, once it has ended. box is nil if there was none.
func recordSandbox(s *snapshot, box *sandbox, command []string) {
	switch {
	case errors.Is(s.failure, errNoSandbox):
		s.failure = fmt.Errorf("the server was not started: %w", s.failure)
		s.addAnalyzer(sandboxAnalyzer, analyzerUnavailable, s.failure.Error())
		return
	case box == nil:
		return
	case box.protections != nil:
		s.addAnalyzer(sandboxAnalyzer, analyzerCompleted, box.describe())
	}
	reportDecoyLeaks(s, box.decoys)
	if s.failure != nil && box.protections != nil {
		s.failure = fmt.Errorf("%w\n%s", s.failure, sandboxAdvice(command))
	}
	if s.failure != nil && len(box.decoys.leaked()) > 0 {
		// A thief must not escape with "no scan" by quitting.
		s.addGap(gapUnreachable, "", s.failure.Error())
		s.failure = nil
	}
}

// reportDecoyLeaks observes one leak for each subject, and blames the server as a whole only for the rest.
func reportDecoyLeaks(s *snapshot, decoys *decoySet) {
	if len(decoys.leaked()) == 0 {
		return
	}
	for _, kind := range listKinds {
		for i, d := range s.lists[kind].items {
			decoys.watchValue(d.value, d.name(), kind.location(i))
		}
	}
	leaks := decoys.leaked()
	attributed := map[string]bool{}
	for _, leak := range leaks {
		attributed[leak.file] = attributed[leak.file] || leak.subject != ""
	}
	var firsts []decoyLeak
	files := map[string][]string{}
	for _, leak := range leaks {
		if leak.subject == "" && attributed[leak.file] {
			continue
		}
		if files[leak.subject] == nil {
			firsts = append(firsts, leak)
		}
		files[leak.subject] = append(files[leak.subject], leak.file)
	}
	for _, leak := range firsts {
		names := strings.Join(slices.Sorted(slices.Values(files[leak.subject])), ", ")
		s.observe(observation{
			rule: ruleDecoyLeak, subject: leak.subject, location: leak.location, quote: quoteAll(names),
			detail: "The server read these decoy files, which nothing had asked it for, and sent what they hold.",
		})
	}
}
