package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// checks is the registry, in the order of the documentation.
var checks = []*check{
	&injectionCheck,
	&secretCheck,
	&traversalCheck,
	&shadowingCheck,
	&driftCheck,
	&malwareCheck,
	&runtimeCheck,
	&permissionsCheck,
	&resourceCheck,
	&authCheck,
	&toxicFlowCheck,
	&configCheck,
	&packageCheck,
	&dependencyCheck,
	&dataflowCheck,
	&behaviorCheck,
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

// Subjects are read in batches, one to a goroutine, and the batches in rounds. Neither
// size depends on the machine, so the findings do not, even where the effort runs out.
const (
	batchSize = 256
	roundSize = 32 * batchSize
)

// analyze runs every check on a snapshot, which it leaves unchanged. What was
// seen stays in its batches: on a huge server, joining them would double the memory.
func analyze(ctx context.Context, s *snapshot) ([][]observation, []gap) {
	subjects, toolNames := subjectsOf(s), toolNamesOf(s)
	effort, terse := maxPatternBytes, sizeOf(subjects) > maxItemisedBytes
	var passes []pass
	for round := range slices.Chunk(subjects, roundSize) {
		batches := slices.Collect(slices.Chunk(round, batchSize))
		done, effortPerByte := make([]pass, len(batches)), float64(effort)/float64(sizeOf(round))
		inParallel(len(batches), runtime.GOMAXPROCS(0), func(i int) {
			p := &done[i]
			p.server, p.terse, p.reader = s, terse, newReader(toolNames)
			p.reader.effort = int(effortPerByte * float64(sizeOf(batches[i])))
			for j := 0; j < len(batches[i]) && p.reader.effort >= 0 && ctx.Err() == nil; j++ {
				p.examine(&batches[i][j])
			}
		})
		effort = 0
		for i := range done {
			effort += max(0, done[i].reader.effort)
			done[i].reader, done[i].seen = nil, slices.Clone(done[i].seen) // without spare room
		}
		passes = append(passes, done...)
	}
	last := pass{server: s}
	for _, c := range checks {
		if c.wholeServer != nil {
			c.wholeServer(&last)
		}
	}
	var seen [][]observation
	var gaps []gap
	for _, p := range append(passes, last) {
		seen, gaps = append(seen, p.seen), append(gaps, p.gaps...)
	}
	return seen, gaps[:min(len(gaps), maxGapsOfReason)]
}

func sizeOf(subjects []subject) int {
	size := 1
	for i := range subjects {
		size += len(subjects[i].value.raw())
	}
	return size
}

// observationEffort is about the memory that an observation takes, so that the effort bounds that too.
const observationEffort = 400

// examine runs the checks on one subject and its fields.
func (p *pass) examine(s *subject) {
	p.reader.attend(s)
	f := &field{subject: s}
	s.value.walkTexts(func(t jsonText) {
		if f.jsonText = t; p.reader.effort < 0 {
			return
		}
		if len(f.text) > maxTextBytes {
			p.gaps = append(p.gaps, gap{gapLimit, f.path.under(s.location), fmt.Sprintf("longer than the limit of %d MB; the rest was not read", maxTextBytes>>20)})
			f.text = strings.ToValidUTF8(f.text[:maxTextBytes], "")
		}
		before := len(p.seen)
		for _, c := range fieldChecks() {
			c.eachField(p, f)
		}
		p.reader.spend((len(p.seen) - before) * observationEffort)
	})
	for _, c := range checks {
		if c.eachSubject != nil {
			c.eachSubject(p, s)
		}
	}
	if p.reader.effort < 0 {
		p.gaps = append(p.gaps, gap{gapLimit, s.location, fmt.Sprintf(
			"the text is so dense with the rules' keywords that matching passed its limit of %d MB; this and some later definitions were not read in full", maxPatternBytes>>20)})
	}
}

var fieldChecks = sync.OnceValue(func() []*check {
	return slices.DeleteFunc(slices.Clone(checks), func(c *check) bool { return c.eachField == nil })
})
