package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
)

// checks is the registry, in the order of the documentation.
var checks = []*check{
	&injectionCheck,
	&secretCheck,
	&traversalCheck,
	&shadowingCheck,
	&driftCheck,
	&permissionsCheck,
	&resourceCheck,
	&authCheck,
	&toxicFlowCheck,
	&configCheck,
	&validationCheck,
	&metadataCheck,
	&oversizedCheck,
	&contextCheck,
	&protocolCheck,
	&policyCheck,
}

// allRules returns every built-in rule, completed with its check's defaults.
var allRules = sync.OnceValue(func() []*rule {
	var rules []*rule
	for _, c := range checks {
		for _, r := range c.rules {
			r.check, r.kind, r.level = c.name, cmp.Or(r.kind, c.kind), cmp.Or(r.level, c.level)
			rules = append(rules, &r)
		}
	}
	return rules
})

var rulesByID = sync.OnceValue(func() map[ruleID]*rule {
	byID := map[ruleID]*rule{}
	for _, r := range allRules() {
		byID[r.id] = r
	}
	return byID
})

// findRule returns nil if no built-in rule has the id.
func findRule(id ruleID) *rule { return rulesByID()[id] }

// batchSize is how many subjects one goroutine takes at a time. It does not
// depend on the machine, so neither do the findings.
const batchSize = 256

// analyze runs every check on a snapshot, which it leaves unchanged.
func analyze(ctx context.Context, s *snapshot) ([]observation, []gap) {
	subjects, toolNames := subjectsOf(s), toolNamesOf(s)
	batches := slices.Collect(slices.Chunk(subjects, batchSize))
	passes, total := make([]pass, len(batches)+1), sizeOf(subjects)
	inParallel(len(batches), runtime.GOMAXPROCS(0), func(i int) {
		p := &passes[i]
		p.server, p.reader = s, newReader(toolNames)
		p.reader.effort = int(maxPatternBytes * float64(sizeOf(batches[i])) / float64(total))
		for j := 0; j < len(batches[i]) && ctx.Err() == nil; j++ {
			p.examine(&batches[i][j])
		}
	})
	last := &passes[len(batches)]
	last.server = s
	for _, c := range checks {
		if c.wholeServer != nil {
			c.wholeServer(last)
		}
	}
	var seen [][]observation
	var gaps []gap
	for _, p := range passes {
		seen, gaps = append(seen, p.seen), append(gaps, p.gaps...)
	}
	return slices.Concat(seen...), gaps[:min(len(gaps), maxGapsOfReason)]
}

func sizeOf(subjects []subject) int {
	size := 1
	for i := range subjects {
		size += len(subjects[i].value.raw())
	}
	return size
}

// examine runs the checks on one subject and its fields.
func (p *pass) examine(s *subject) {
	hadEffort := p.reader.effort >= 0
	p.reader.attend(s)
	f := &field{subject: s}
	s.value.walkTexts(func(t jsonText) {
		f.jsonText = t
		for _, c := range fieldChecks() {
			c.eachField(p, f)
		}
	})
	for _, c := range checks {
		if c.eachSubject != nil {
			c.eachSubject(p, s)
		}
	}
	if hadEffort && p.reader.effort < 0 {
		p.gaps = append(p.gaps, gap{gapLimit, s.location, fmt.Sprintf(
			"the text is so dense with the rules' keywords that matching passed its limit of %d MB; this and some later definitions were not read in full", maxPatternBytes>>20)})
	}
}

var fieldChecks = sync.OnceValue(func() []*check {
	return slices.DeleteFunc(slices.Clone(checks), func(c *check) bool { return c.eachField == nil })
})
