// The registry of checks, and the pass that runs them over everything that a server said.

package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/agent"
	"mcpvet/internal/allowlist"
	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/oauth"
	"mcpvet/internal/osv"
	"mcpvet/internal/packages"
	"mcpvet/internal/redact"
	"mcpvet/internal/source"
	"mcpvet/internal/text"
)

// checks is the registry, in the order of the documentation.
var checks = []*check{
	{Check: injectionCheck, eachField: findInjection, eachSubject: findDeceptiveDefinition, wholeServer: findSpreadOrder},
	{Check: model.SecretCheck, eachField: findPublishedSecret},
	{Check: traversalCheck, eachField: findTraversal},
	{Check: shadowingCheck, wholeServer: findConfusableTools},
	{Check: driftCheck},
	{Check: model.MalwareCheck},
	{Check: runtimeCheck},
	{Check: permissionsCheck, eachSubject: findPermissions},
	{Check: resourceCheck, eachSubject: findExposedFiles, eachField: findExposedDefault},
	{Check: oauth.Check},
	{Check: toxicFlowCheck},
	{Check: config.Check},
	{Check: agent.Check},
	{Check: allowlist.Check},
	{Check: packages.Check},
	{Check: osv.Check},
	{Check: source.DataflowCheck},
	{Check: source.BehaviorCheck},
	{Check: validationCheck, eachSubject: findLooseSchema},
	{Check: metadataCheck, eachSubject: findMissingMetadata},
	{Check: oversizedCheck, eachField: findOversized},
	{Check: contextCheck, wholeServer: findContextCost},
	{Check: protocolCheck},
	{Check: policyCheck},
}

// allRules returns every built-in rule.
var allRules = sync.OnceValue(func() []*model.Rule {
	var rules []*model.Rule
	for _, c := range checks {
		rules = append(rules, c.Rules()...)
	}
	return rules
})

var rulesByID = sync.OnceValue(func() map[model.RuleID]*model.Rule {
	byID := map[model.RuleID]*model.Rule{}
	for _, r := range allRules() {
		byID[r.ID] = r
	}
	return byID
})

// findRule returns nil if no built-in rule has the id.
func findRule(id model.RuleID) *model.Rule { return rulesByID()[id] }

// Subjects are read in batches, one to a goroutine, and the batches in rounds. Neither
// size depends on the machine, so the findings do not, even where the effort runs out.
const (
	batchSize = 256
	roundSize = 32 * batchSize
)

// analyze runs every check on a snapshot, which it leaves unchanged. What was
// seen stays in its batches: on a huge server, joining them would double the memory.
func analyze(ctx context.Context, s *model.Snapshot) ([][]model.Observation, []model.Gap) {
	subjects, toolNames := subjectsOf(s), toolNamesOf(s)
	effort, terse := limits.PatternBytes, sizeOf(subjects) > limits.ItemisedBytes
	var passes []pass
	for round := range slices.Chunk(subjects, roundSize) {
		batches := slices.Collect(slices.Chunk(round, batchSize))
		done, effortPerByte := make([]pass, len(batches)), float64(effort)/float64(sizeOf(round))
		model.InParallel(len(batches), runtime.GOMAXPROCS(0), func(i int) {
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
	var seen [][]model.Observation
	var gaps []model.Gap
	for _, p := range append(passes, last) {
		seen, gaps = append(seen, p.seen), append(gaps, p.gaps...)
	}
	return seen, gaps[:min(len(gaps), limits.GapsOfReason)]
}

func sizeOf(subjects []subject) int {
	size := 1
	for i := range subjects {
		size += len(subjects[i].Value.Raw())
	}
	return size
}

// observationEffort is about the memory that an observation takes, so that the effort bounds that too.
const observationEffort = 400

// examine runs the checks on one subject and its fields.
func (p *pass) examine(s *subject) {
	p.reader.attend(s)
	f := &field{subject: s}
	s.Value.WalkTexts(func(t document.Leaf) {
		f.Leaf = t
		if p.reader.effort < 0 {
			return
		}
		if len(f.Text) > limits.TextBytes {
			p.gaps = append(p.gaps, model.Gap{
				Reason: model.GapLimit, Location: s.location.Below(f.Path).String(),
				Detail: fmt.Sprintf("longer than the limit of %d MB; the rest was not read", limits.TextBytes>>20),
			})
			f.Text = strings.ToValidUTF8(f.Text[:limits.TextBytes], "")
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
		detail := fmt.Sprintf("the text is so dense with the rules' keywords that matching passed its limit of %d MB; "+
			"this and some later definitions were not read in full", limits.PatternBytes>>20)
		p.gaps = append(p.gaps, model.Gap{Reason: model.GapLimit, Location: s.location.String(), Detail: detail})
	}
}

var fieldChecks = sync.OnceValue(func() []*check {
	return slices.DeleteFunc(slices.Clone(checks), func(c *check) bool { return c.eachField == nil })
})

// A check pairs a family of rules with the code that analyze runs for it. One with
// no function is raised elsewhere: by a collector, a baseline or a policy.
type check struct {
	*model.Check

	eachField   func(*pass, *field)   // on every key and string
	eachSubject func(*pass, *subject) // on every definition and passage
	wholeServer func(*pass)           // once
}

// A subject is one definition, or one other thing that a server said.
type subject struct {
	model.Definition
	name     string
	location model.Location
	list     model.ListKind // meaningful only if listed
	listed   bool
}

func (s *subject) isTool() bool { return s.listed && s.list == model.ListTools }

// at starts an observation about the member of the subject that keys lead to.
func (s *subject) at(rule *model.Rule, keys ...string) model.Observation {
	o := model.Observation{Rule: rule, Subject: s.name, Location: s.location.Member(keys...), Value: s.Value}
	if member := s.Value.Get(keys...); member.Present() {
		o.Value, o.Quote = member, model.QuoteAll(member.Str())
	}
	return o
}

// A field is one key or string of a subject.
type field struct {
	document.Leaf
	subject *subject
}

// key is the name of the member that the field is the key or the value of.
func (f *field) key() string { return f.keyAbove(0) }

// keyAbove is the key some levels above the field's own, or "" if there is none.
func (f *field) keyAbove(levels int) string {
	if levels >= len(f.Path) {
		return ""
	}
	return f.Path[len(f.Path)-1-levels].Key
}

// quoting starts an observation about some words of the field.
func (f *field) quoting(rule *model.Rule, words text.Span) model.Observation {
	return model.Observation{
		Rule: rule, Subject: f.subject.name, Location: f.subject.location.Below(f.Path), Value: f.Value,
		Quote: model.Quote{Text: f.Text, Span: words},
	}
}

// A pass gathers what the checks see in a run of subjects. It belongs to one goroutine.
type pass struct {
	server *model.Snapshot
	reader *reader
	terse  bool // the server is too large to name every parameter
	seen   []model.Observation
	gaps   []model.Gap
}

func (p *pass) observe(o model.Observation) { p.seen = append(p.seen, o) }

// subjectsOf lists everything in a snapshot that rules read.
func subjectsOf(s *model.Snapshot) []subject {
	count := 3 + len(s.Passages)
	for _, list := range s.Lists {
		count += len(list.Items)
	}
	subjects := make([]subject, 0, count)
	opening := []model.Passage{
		{Location: model.AtInfo, Value: s.Info}, {Location: model.AtCapabilities, Value: s.Capabilities},
		{Location: model.AtInstructions, Value: s.Instructions},
	}
	for _, said := range append(opening, s.Passages...) {
		if said.Value.Present() {
			subjects = append(subjects, subject{
				Definition: model.Definition{Value: said.Value}, name: s.Label(), location: said.Location,
			})
		}
	}
	for _, kind := range model.ListKinds {
		for i, d := range s.Lists[kind].Items {
			subjects = append(subjects, subject{d, d.Name(), kind.Location(i), kind, true})
		}
	}
	return subjects
}

func findPublishedSecret(p *pass, f *field) {
	if found := redact.FindSecrets(f.Text); len(found) > 0 {
		p.reader.spend(len(found) * observationEffort)
		o := f.quoting(model.RuleExposedSecret, found[0].Span)
		o.Detail = "This looks like " + found[0].What + "."
		p.observe(o)
		return
	}
	// The default of a parameter called "password" needs no shape to give it away.
	if key := f.key(); !f.IsKey && (key == "default" || key == "const") && redact.IsCredentialName(f.keyAbove(1)) &&
		redact.IsLiteralSecret(f.Text) {
		o := f.quoting(model.RuleExposedSecret, text.Span{})
		o.Detail = "The parameter " + f.keyAbove(1) + " comes with a value."
		p.observe(o)
	}
}
