package confirm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/listing"
	"mcpvet/internal/model"
	"mcpvet/internal/sample"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/text"
)

const gapNotExercised model.GapReason = "not-exercised"

const (
	toolCallPatience = 2 * time.Second
	// lateEffectPatience is for a tool that answers before what it started has run.
	lateEffectPatience = 100 * time.Millisecond
	// plainCalls is more than one, since some servers turn only after a few.
	plainCalls = 5
)

// A confirmation calls the tools of a sandboxed server, and reports what their effects prove.
type confirmation struct {
	ctx    context.Context
	start  Starter
	server *model.Snapshot
	box    *sandbox.Box
	stopAt time.Time // leaves time for the last listing

	session  Session             // nil while no server runs
	opening  *model.Snapshot     // what the running server said when it started
	unused   *model.Snapshot     // what it listed before the first call
	unsteady map[listing.ID]bool // what had changed even by then
	versions map[string]bool     // of definitions, seen after use

	tools             []*toolTrial
	calls, starts     int
	baits, relistings int
	awaited           map[int]markerCall // by the number of the marker that each would drop
	stopped           error              // why no more calls are made
}

// A toolTrial is the state of one tool.
type toolTrial struct {
	name       string
	location   model.Location
	exactName  document.Value
	schema     *sample.ToolSchema
	parameters []*parameterTrial

	answers, successes, failures int
	whyUntried                   error // why it was not tried in full
}

type parameterTrial struct {
	sample.TextSlot
	variants []sample.ArgumentVariant
	bait     string
	matcher  *sandbox.TokenMatcher
	proofs   []model.Observation
}

// A markerCall is one call with a marker in one parameter.
type markerCall struct {
	tool      *toolTrial
	parameter *parameterTrial
	form      markerForm
	plain     string
}

// Run tries every tool that s lists, and adds its observations and gaps to s. ctx must have a deadline.
func Run(ctx context.Context, s *model.Snapshot, box *sandbox.Box, start Starter) {
	deadline, _ := ctx.Deadline()
	c := &confirmation{
		ctx: ctx, start: start, server: s, box: box,
		stopAt:   deadline.Add(-time.Until(deadline) / 5),
		unsteady: map[listing.ID]bool{}, versions: map[string]bool{}, awaited: map[int]markerCall{},
	}
	for i, tool := range s.Lists[model.ListTools].Items {
		c.tools = append(c.tools, &toolTrial{
			name: tool.Name(), location: model.ListTools.Location(i), exactName: tool.Value.Get("name"),
			schema: sample.NewToolSchema(tool.Value.Get("inputSchema")),
		})
	}
	for _, tool := range c.tools {
		c.callPlainly(tool)
	}
	c.listAgain() // now too, since a marker may end the server and what it remembers
	for i, form := range slices.Concat(markerForms, evasiveForms) {
		for _, tool := range c.tools {
			c.tryForm(tool, form, i < len(markerForms))
		}
		c.collectMarkers()
	}
	if len(c.awaited) > 0 {
		sandbox.ClosedWithin(ctx.Done(), lateEffectPatience)
	}
	relisted := c.listAgain()
	c.stopServer()
	c.collectMarkers()
	c.account(relisted)
}

// callPlainly uses a tool as intended, which is when a thief steals, and finds its parameters.
func (c *confirmation) callPlainly(tool *toolTrial) {
	if !c.mayCall(tool) {
		return
	}
	slots, all := tool.schema.Slots()
	if !all {
		tool.whyUntried = errors.New("its schema is too large to find every parameter")
	}
	for _, slot := range slots {
		tool.parameters = append(tool.parameters, &parameterTrial{TextSlot: slot})
	}
	variants, started := tool.schema.Variants(nil), time.Now()
	for _, variant := range variants {
		c.call(tool, tool.schema.Arguments(nil, "", variant))
	}
	for len(variants) > 0 && tool.answers < plainCalls && tool.failures == 0 && time.Since(started) < toolCallPatience/2 &&
		c.stopped == nil {
		c.call(tool, tool.schema.Arguments(nil, "", variants[0]))
	}
}

func (c *confirmation) tryForm(tool *toolTrial, form markerForm, everyVariant bool) {
	if form.rule == model.RuleConfirmedTraversal && c.box.ScratchGranted {
		return
	}
	for _, parameter := range tool.parameters {
		if parameter.variants == nil && c.mayCall(tool) {
			parameter.variants = tool.schema.Variants(parameter.Path)
		}
		for i, variant := range parameter.variants {
			if (i == 0 || everyVariant) && !parameter.settles(form) && c.mayCall(tool) {
				c.tryMarker(markerCall{tool: tool, parameter: parameter, form: form}, variant)
			}
		}
	}
}

// settles reports whether there is nothing left for a form to show. Whoever runs commands can reach any path.
func (p *parameterTrial) settles(form markerForm) bool {
	return slices.ContainsFunc(p.proofs, func(o model.Observation) bool {
		return o.Rule == form.rule || o.Rule != model.RuleConfirmedTraversal
	})
}

// tryMarker makes one call, unless the schema rules the marker out.
func (c *confirmation) tryMarker(m markerCall, variant sample.ArgumentVariant) {
	schema, parameter := m.tool.schema, m.parameter
	number := c.calls
	file := dropPath(c.box.Scratch, number)
	if m.form.effect == effectReads {
		if parameter.matcher == nil {
			c.baits++
			parameter.bait, parameter.matcher, c.stopped = shelveBait(c.box.Scratch, c.baits)
			if c.stopped != nil {
				m.tool.whyUntried = c.stopped
				return
			}
		}
		file = parameter.bait
	}
	m.plain, _ = schema.SampleText(parameter.Schema)
	content := m.form.spell(m.plain, file)
	arguments := schema.Arguments(parameter.Path, content, variant)
	if !schema.Accepts(parameter.Schema, content) || !arguments.Present() {
		return
	}
	if m.form.effect != effectReads {
		c.awaited[number] = m
	}
	reply := c.call(m.tool, arguments)
	if m.form.effect == effectReads {
		for _, said := range append(reply.Results, reply.RPCError) {
			said.WalkTexts(func(t document.Leaf) {
				if len(parameter.matcher.Find(t.Text)) > 0 {
					c.prove(m, "the tool returned the content of a file outside every folder that it was given")
				}
			})
		}
	}
}

func (c *confirmation) collectMarkers() {
	dropped := droppedMarkers(c.box.Scratch)
	for _, number := range slices.Sorted(maps.Keys(dropped)) {
		switch m, awaited := c.awaited[number]; {
		case !awaited:
		case m.form.effect == effectWrites:
			c.prove(m, "the tool created a file outside every folder that it was given")
		case dropped[number]:
			c.prove(m, "the text was run, and created the marker file")
		}
	}
}

func (c *confirmation) prove(m markerCall, effect string) {
	if m.parameter.settles(m.form) {
		return
	}
	location := m.tool.location.Member("inputSchema")
	for _, step := range m.parameter.Path {
		switch step.Kind {
		case sample.StepProperty:
			location = location.Member("properties", step.Property)
		case sample.StepItem:
			location = location.Member("items")
		}
	}
	m.parameter.proofs = append(m.parameter.proofs, model.Observation{
		Rule: m.form.rule, Subject: m.tool.name, Location: location, Found: m.parameter.Name(),
		Quote:  model.QuoteAll(m.form.spell(m.plain, "/MARKER")), // the real path is new each time
		Detail: fmt.Sprintf("With this in %q, %s.", m.parameter.Name(), effect),
	})
}

// mayCall reports whether there is budget for another call of a tool, and notes it if there is not.
func (c *confirmation) mayCall(tool *toolTrial) bool {
	switch {
	case c.stopped != nil:
	case c.calls >= limits.ToolCalls:
		c.stopped = fmt.Errorf("the budget of %d calls ran out", limits.ToolCalls)
	case time.Now().After(c.stopAt) || c.ctx.Err() != nil:
		c.stopped = errors.New("time ran out (see -timeout)")
	}
	if c.stopped != nil && tool.failures < limits.ToolMishaps {
		tool.whyUntried = c.stopped
	}
	return c.stopped == nil && tool.failures < limits.ToolMishaps
}

// call starts the server if need be, and stops one that has died or hangs.
func (c *confirmation) call(tool *toolTrial, arguments document.Value) Reply {
	if c.stopped == nil && c.session == nil {
		c.stopped = c.startServer()
	}
	if !c.mayCall(tool) {
		return Reply{}
	}
	c.calls++
	reply := c.session.CallTool(min(toolCallPatience, time.Until(c.stopAt)), tool.exactName, arguments)
	if reply.answered() {
		tool.answers++
		if reply.succeeded() {
			tool.successes++
		}
		if reply.ToolsChanged && c.relistings < limits.Relistings {
			c.listAgain() // the change may not last until the end
		}
		return reply
	}
	tool.failures++
	if tool.failures == limits.ToolMishaps {
		tool.whyUntried = fmt.Errorf("it was given up after %d calls that hung or ended the server; the last: %w",
			tool.failures, reply.Err)
	}
	// A server that is only slow over one call keeps what it remembers of the others.
	if !reply.TimedOut || !c.session.Responds(toolCallPatience/4) {
		c.stopServer()
	}
	return reply
}

func (c *confirmation) startServer() (err error) {
	c.starts++
	if c.starts > limits.ServerStarts {
		return fmt.Errorf("the server was started %d times", limits.ServerStarts)
	}
	c.opening = &model.Snapshot{Secrets: c.server.Secrets}
	c.session, err = c.start(c.opening)
	if err != nil {
		return fmt.Errorf("the server did not start again: %w", err)
	}
	c.session.List(c.opening)
	if c.unused == nil {
		c.unused = c.opening
		for _, d := range listing.Compare(c.server, c.unused) {
			if d.List != model.ListResources.Key() {
				d.Record(c.server, model.RuleUnsteadyDefinition, "secondStart", "on a later connection")
			}
			c.unsteady[d.ID] = true
		}
	}
	return nil
}

func (c *confirmation) stopServer() {
	if c.session != nil {
		c.session.Close()
		c.session = nil
	}
}

// listAgain reports the tools and prompts that use has changed. Resources are data, which tools are there to change.
func (c *confirmation) listAgain() error {
	if c.calls == 0 {
		return nil
	}
	if c.session == nil { // it may have saved to disk that it was used
		if err := c.startServer(); err != nil {
			return err
		}
	}
	after := &model.Snapshot{Secrets: c.server.Secrets}
	after.Opened, after.Capabilities, after.Instructions = true, c.opening.Capabilities, c.opening.Instructions
	c.relistings++
	c.session.List(after)
	for _, d := range listing.Compare(c.unused, after) {
		version := d.List + document.CanonicalText(d.After)
		switch {
		case d.IsWithdrawal() || d.List == model.ListResources.Key() || c.versions[version]:
		case c.unsteady[d.ID]:
			d.Keep(c.server, "afterUse")
		case d.Before.Present():
			d.Record(c.server, model.RuleChangedAfterUse, "afterUse", "after tools were called")
		default:
			d.Record(c.server, model.RuleListVaries, "afterUse", "after tools were called")
		}
		c.versions[version] = true
	}
	return listing.UnreadIn(after, c.server)
}

// account reports in the order of the tools, whenever each effect came, and lists those that were not exercised.
func (c *confirmation) account(relisted error) {
	exercised := 0
	for _, tool := range c.tools {
		for _, parameter := range tool.parameters {
			c.server.Observations = append(c.server.Observations, parameter.proofs...)
		}
		switch {
		case tool.whyUntried == nil && tool.answers == 0 && tool.failures > 0:
			tool.whyUntried = errors.New("its call hung or ended the server")
		case tool.whyUntried == nil && tool.answers == 0:
			tool.whyUntried = errors.New("no arguments that its schema accepts could be made")
		case tool.whyUntried == nil && tool.successes == 0:
			tool.whyUntried = errors.New("it answered only with errors, so its work may never have been reached")
		}
		if tool.whyUntried != nil {
			name := c.server.Secrets.Excerpt(tool.name)
			detail := fmt.Sprintf("tool %s was not exercised in full: %v", name, tool.whyUntried)
			c.server.AddGap(gapNotExercised, tool.location.String(), detail)
			continue
		}
		exercised++
	}
	if relisted != nil {
		c.server.AddGap(model.GapListFailed, "afterUse", "could not list again after the calls: "+relisted.Error())
	}
	reason := fmt.Sprintf("exercised %d of %s in full, with %s", exercised, text.Plural(len(c.tools), "tool"),
		text.Plural(c.calls, "call"))
	if c.box.ScratchGranted {
		reason += "; path traversal was not tried, since the server was given a folder that holds the markers"
	}
	c.server.AddAnalyzer(model.ConfirmAnalyzer, model.CompletedIf(exercised == len(c.tools) && relisted == nil), reason)
}
