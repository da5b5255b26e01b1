// The pass that runs the checks over everything that a server said.

package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/weights"
)

// checks are those that read a snapshot, in the order in which they run.
var checks = []*check{
	{Check: injectionCheck, eachField: findInjection, eachSubject: findDeceptiveDefinition, wholeServer: findInjectionInServer},
	{Check: model.SecretCheck, eachField: findPublishedSecret},
	{Check: traversalCheck, eachField: findTraversal},
	{Check: shadowingCheck, wholeServer: findConfusableTools},
	{Check: permissionsCheck, eachSubject: findPermissions},
	{Check: resourceCheck, eachSubject: findExposedFiles, eachField: findExposedDefault},
	{Check: validationCheck, eachSubject: findLooseSchema},
	{Check: metadataCheck, eachSubject: findMissingMetadata},
	{Check: oversizedCheck, eachField: findOversized},
	{Check: contextCheck, wholeServer: findContextCost},
}

// Subjects are read in batches, one to a goroutine, and the batches in rounds. Neither
// size depends on the machine, so the findings do not, even where the effort runs out.
// A short round has small batches, so that a server of ordinary size uses every core too.
const (
	smallestBatch  = 4
	largestBatch   = 256
	batchesInRound = 32
	roundSize      = batchesInRound * largestBatch
)

// analyze runs every check on a snapshot, which it leaves unchanged. What was
// seen stays in its batches: on a huge server, joining them would double the memory.
func analyze(ctx context.Context, s *model.Snapshot) ([][]model.Observation, []model.Gap) {
	subjects, toolNames := model.SubjectsOf(s), toolNamesOf(s)
	effort, terse := limits.PatternBytes, sizeOf(subjects) > limits.ItemisedBytes
	var passes []pass
	last := pass{server: s}
	for round := range slices.Chunk(subjects, roundSize) {
		batches := slices.Collect(slices.Chunk(round, max(smallestBatch, (len(round)+batchesInRound-1)/batchesInRound)))
		done, effortPerByte := make([]pass, len(batches)), float64(effort)/float64(sizeOf(round))
		model.InParallel(len(batches), runtime.GOMAXPROCS(0), func(i int) {
			p := &done[i]
			p.server, p.terse, p.reader = s, terse, newReader(toolNames)
			if last.size.total >= weights.MostSentences {
				p.size.total = last.size.total // nothing more to count
			}
			p.reader.effort = int(effortPerByte * float64(sizeOf(batches[i])))
			for j := 0; j < len(batches[i]) && p.reader.effort >= 0 && ctx.Err() == nil; j++ {
				p.examine(&batches[i][j])
			}
		})
		effort = 0
		for i := range done {
			effort += max(0, done[i].reader.effort)
			last.size.addAll(done[i].size)
			last.scored = append(last.scored, done[i].scored...)
			done[i].size, done[i].scored = sentenceCount{}, nil
			done[i].reader, done[i].seen = nil, slices.Clone(done[i].seen) // without spare room
		}
		passes = append(passes, done...)
	}
	for _, c := range checks {
		if c.wholeServer != nil {
			c.wholeServer(&last)
		}
	}
	var seen [][]model.Observation
	var gaps []model.Gap
	for _, p := range append(passes, last) {
		seen, gaps = append(seen, p.seen), append(gaps, p.gaps...)
	}
	return seen, gaps[:min(len(gaps), limits.GapsOfReason)]
}

func sizeOf(subjects []model.Subject) int {
	size := 1
	for i := range subjects {
		size += len(subjects[i].Value.Raw())
	}
	return size
}

// observationEffort is about the memory that an observation takes, so that the effort bounds that too.
const observationEffort = 400

// examine runs the checks on one subject and its fields.
func (p *pass) examine(s *model.Subject) {
	p.reader.setSubject(s)
	p.counted = 0
	if s.Location.OnlyInCode() {
		defer p.demoteUnlisted(s, len(p.seen), len(p.scored))
	}
	f := &model.Field{Subject: s}
	s.Value.WalkTexts(func(t document.Leaf) {
		f.Leaf = t
		if p.reader.effort < 0 {
			return
		}
		if len(f.Text) > limits.TextBytes {
			p.gaps = append(p.gaps, model.Gap{
				Reason: model.GapLimit, Location: s.Location.Below(f.Path).String(),
				Detail: fmt.Sprintf("longer than the limit of %d MB; the rest was not read", limits.TextBytes>>20),
			})
			f.Text = strings.ToValidUTF8(f.Text[:limits.TextBytes], "")
		}
		before := len(p.seen) + len(p.scored)
		for _, c := range fieldChecks() {
			c.eachField(p, f)
		}
		p.reader.spend((len(p.seen) + len(p.scored) - before) * observationEffort)
	})
	for _, c := range checks {
		if c.eachSubject != nil {
			c.eachSubject(p, s)
		}
	}
	if p.reader.effort < 0 {
		detail := fmt.Sprintf("the text is so dense with the rules' keywords that matching passed its limit of %d MB; "+
			"this and some later definitions were not read in full", limits.PatternBytes>>20)
		p.gaps = append(p.gaps, model.Gap{Reason: model.GapLimit, Location: s.Location.String(), Detail: detail})
	}
}

var fieldChecks = sync.OnceValue(func() []*check {
	return slices.DeleteFunc(slices.Clone(checks), func(c *check) bool { return c.eachField == nil })
})

// A check pairs a family of rules with the code that analyze runs for it.
type check struct {
	*model.Check

	eachField   func(*pass, *model.Field)   // on every key and string
	eachSubject func(*pass, *model.Subject) // on every definition and passage
	wholeServer func(*pass)                 // once
}

// A pass gathers what the checks see in a run of subjects. It belongs to one goroutine.
type pass struct {
	server  *model.Snapshot
	reader  *reader
	terse   bool // the server is too large to name every parameter
	seen    []model.Observation
	scored  []scoredSentence
	size    sentenceCount
	counted int // sentences of the current subject that size has
	gaps    []model.Gap
}

func (p *pass) observe(o model.Observation) { p.seen = append(p.seen, o) }
