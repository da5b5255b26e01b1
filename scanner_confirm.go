package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const gapNotExercised gapReason = "not-exercised"

const (
	toolCallPatience = 2 * time.Second
	// lateEffectPatience is for a tool that answers before what it started has run.
	lateEffectPatience = 100 * time.Millisecond
	// plainCalls is more than one, since some servers turn only after a few.
	plainCalls = 5
)

// A confirmation calls the tools of a sandboxed server, and reports what their effects prove.
type confirmation struct {
	ctx     context.Context
	options clientOptions
	server  *snapshot
	box     *sandbox
	stopAt  time.Time // leaves time for the last listing

	client   *client             // nil while no server runs
	unused   *snapshot           // what it listed before the first call
	unsteady map[listedName]bool // what had changed even by then
	versions map[string]bool     // of definitions, seen after use

	tools             []*toolTrial
	calls, starts     int
	baits, relistings int
	awaited           map[int]markerCall // by the number of the marker that each would drop
	stopped           error              // why no more calls are made
}

// A toolTrial is the state of one tool.
type toolTrial struct {
	name, location string
	exactName      jsonValue
	schema         *toolSchema
	parameters     []*parameterTrial

	answers, successes, mishaps int
	shortfall                   error // why it was not tried in full
}

type parameterTrial struct {
	textSlot
	variants []argumentVariant
	bait     string
	matcher  *tokenMatcher
	proofs   []observation
}

// A markerCall is one call with a marker in one parameter.
type markerCall struct {
	tool      *toolTrial
	parameter *parameterTrial
	form      markerForm
	plain     string
}

func confirmFlaws(ctx context.Context, options clientOptions, s *snapshot, progress func(string)) {
	deadline, _ := ctx.Deadline()
	c := &confirmation{
		ctx: ctx, options: options, server: s, box: options.route.process.sandbox,
		stopAt:   deadline.Add(-time.Until(deadline) / 5),
		unsteady: map[listedName]bool{}, versions: map[string]bool{}, awaited: map[int]markerCall{},
	}
	for i, tool := range s.lists[listTools].items {
		c.tools = append(c.tools, &toolTrial{
			name: tool.name(), location: listTools.location(i), exactName: tool.value.get("name"), schema: newToolSchema(tool.value.get("inputSchema")),
		})
	}
	progress("calling tools")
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
		closedWithin(ctx.Done(), lateEffectPatience)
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
	slots, all := tool.schema.slots()
	if !all {
		tool.shortfall = errors.New("its schema is too large to find every parameter")
	}
	for _, slot := range slots {
		tool.parameters = append(tool.parameters, &parameterTrial{textSlot: slot})
	}
	variants, started := tool.schema.variants(nil), time.Now()
	for _, variant := range variants {
		c.call(tool, tool.schema.arguments(nil, "", variant))
	}
	for len(variants) > 0 && tool.answers < plainCalls && tool.mishaps == 0 && time.Since(started) < toolCallPatience/2 && c.stopped == nil {
		c.call(tool, tool.schema.arguments(nil, "", variants[0]))
	}
}

func (c *confirmation) tryForm(tool *toolTrial, form markerForm, everyVariant bool) {
	if form.rule == ruleConfirmedTraversal && c.box.scratchGranted {
		return
	}
	for _, parameter := range tool.parameters {
		if parameter.variants == nil && c.mayCall(tool) {
			parameter.variants = tool.schema.variants(parameter.path)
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
	return slices.ContainsFunc(p.proofs, func(o observation) bool { return o.rule == form.rule || o.rule != ruleConfirmedTraversal })
}

// tryMarker makes one call, unless the schema rules the marker out.
func (c *confirmation) tryMarker(m markerCall, variant argumentVariant) {
	schema, parameter := m.tool.schema, m.parameter
	number := c.calls
	file := dropPath(c.box.scratch, number)
	if m.form.effect == effectReads {
		if parameter.matcher == nil {
			c.baits++
			if parameter.bait, parameter.matcher, c.stopped = shelveBait(c.box.scratch, c.baits); c.stopped != nil {
				m.tool.shortfall = c.stopped
				return
			}
		}
		file = parameter.bait
	}
	m.plain, _ = schema.sampleText(parameter.schema)
	text := m.form.spell(m.plain, file)
	arguments := schema.arguments(parameter.path, text, variant)
	if !schema.accepts(parameter.schema, text) || !arguments.present() {
		return
	}
	if m.form.effect != effectReads {
		c.awaited[number] = m
	}
	call := c.call(m.tool, arguments)
	if m.form.effect == effectReads {
		for _, said := range append(call.results, refusalIn(call.err).rpc) {
			said.walkTexts(func(t jsonText) {
				if len(parameter.matcher.find(t.text)) > 0 {
					c.prove(m, "the tool returned the content of a file outside every folder that it was given")
				}
			})
		}
	}
}

func (c *confirmation) collectMarkers() {
	dropped := droppedMarkers(c.box.scratch)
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
	location := m.tool.location + ".inputSchema"
	for _, step := range m.parameter.path {
		switch step.kind {
		case stepProperty:
			location += ".properties." + step.property
		case stepItem:
			location += ".items"
		}
	}
	m.parameter.proofs = append(m.parameter.proofs, observation{
		rule: m.form.rule, subject: m.tool.name, location: location, found: m.parameter.name(),
		quote:  quoteAll(m.form.spell(m.plain, "/MARKER")), // the real path is new each time
		detail: fmt.Sprintf("With this in %q, %s.", m.parameter.name(), effect),
	})
}

// mayCall reports whether there is budget for another call of a tool, and notes it if there is not.
func (c *confirmation) mayCall(tool *toolTrial) bool {
	switch {
	case c.stopped != nil:
	case c.calls >= maxToolCalls:
		c.stopped = fmt.Errorf("the budget of %d calls ran out", maxToolCalls)
	case time.Now().After(c.stopAt) || c.ctx.Err() != nil:
		c.stopped = errors.New("time ran out (see -timeout)")
	}
	if c.stopped != nil && tool.mishaps < maxToolMishaps {
		tool.shortfall = c.stopped
	}
	return c.stopped == nil && tool.mishaps < maxToolMishaps
}

// call starts the server if need be, and stops one that has died or hangs.
func (c *confirmation) call(tool *toolTrial, arguments jsonValue) *rpcCall {
	if c.stopped == nil && c.client == nil {
		c.stopped = c.startServer()
	}
	if !c.mayCall(tool) {
		return &rpcCall{}
	}
	c.calls++
	c.client.subject = tool.name
	call := c.client.callWithin(min(toolCallPatience, time.Until(c.stopAt)), "tools/call", rpcParams{"name": tool.exactName, "arguments": arguments})
	c.client.subject = ""
	if call.err == nil || refusalIn(call.err).rpc.present() {
		if tool.answers++; call.err == nil && !call.result().get("isError").isTrue() {
			tool.successes++
		}
		if c.client.changed[listTools] && c.relistings < maxRelistings {
			c.listAgain() // the change may not last until the end
		}
		return call
	}
	if tool.mishaps++; tool.mishaps == maxToolMishaps {
		tool.shortfall = fmt.Errorf("it was given up after %d calls that hung or ended the server; the last: %w", tool.mishaps, call.err)
	}
	// A server that is only slow over one call keeps what it remembers of the others.
	if !errors.Is(call.err, errNoAnswer) || c.client.callWithin(toolCallPatience/4, listMethod(listTools), nil).err != nil {
		c.stopServer()
	}
	return call
}

func (c *confirmation) startServer() (err error) {
	if c.starts++; c.starts > maxServerStarts {
		return fmt.Errorf("the server was started %d times", maxServerStarts)
	}
	if c.client, err = connect(c.ctx, c.options, &snapshot{secrets: c.server.secrets}); err != nil {
		return fmt.Errorf("the server did not start again: %w", err)
	}
	c.client.listAll(func(string) {})
	if c.unused == nil {
		c.unused = c.client.server
		for _, d := range compareListings(c.server, c.unused) {
			if d.list != listResources.key() {
				d.record(c.server, ruleUnsteadyDefinition, "secondStart", "on a later connection")
			}
			c.unsteady[d.listedName] = true
		}
	}
	return nil
}

func (c *confirmation) stopServer() {
	if c.client != nil {
		c.client.close()
		c.client = nil
	}
}

// listAgain reports the tools and prompts that use has changed. Resources are data, which tools are there to change.
func (c *confirmation) listAgain() error {
	if c.calls == 0 {
		return nil
	}
	if c.client == nil { // it may have saved to disk that it was used
		if err := c.startServer(); err != nil {
			return err
		}
	}
	after := &snapshot{secrets: c.server.secrets, opened: true, capabilities: c.client.server.capabilities, instructions: c.client.server.instructions}
	c.client.server = after
	c.relistings++
	c.client.listAll(func(string) {})
	for _, d := range compareListings(c.unused, after) {
		version := d.list + canonicalText(d.after)
		switch {
		case d.isWithdrawal() || d.list == listResources.key() || c.versions[version]:
		case c.unsteady[d.listedName]:
			d.keep(c.server, "afterUse")
		case d.before.present():
			d.record(c.server, ruleChangedAfterUse, "afterUse", "after tools were called")
		default:
			d.record(c.server, ruleListVaries, "afterUse", "after tools were called")
		}
		c.versions[version] = true
	}
	return unreadIn(after, c.server)
}

// account reports in the order of the tools, whenever each effect came, and lists those that were not exercised.
func (c *confirmation) account(relisted error) {
	exercised := 0
	var failing []string
	for _, tool := range c.tools {
		for _, parameter := range tool.parameters {
			c.server.observations = append(c.server.observations, parameter.proofs...)
		}
		switch {
		case tool.shortfall == nil && tool.answers == 0 && tool.mishaps > 0:
			tool.shortfall = errors.New("its call hung or ended the server")
		case tool.shortfall == nil && tool.answers == 0:
			tool.shortfall = errors.New("no arguments that its schema accepts could be made")
		}
		if tool.shortfall != nil {
			c.server.addGap(gapNotExercised, tool.location, fmt.Sprintf("tool %s was not exercised in full: %v", serverWords(tool.name, &c.server.secrets), tool.shortfall))
			continue
		}
		if exercised++; tool.successes == 0 {
			failing = append(failing, tool.name)
		}
	}
	if relisted != nil {
		c.server.addGap(gapListFailed, "afterUse", "could not list again after the calls: "+relisted.Error())
	}
	reason := fmt.Sprintf("exercised %d of %s in full, with %s", exercised, plural(len(c.tools), "tool"), plural(c.calls, "call"))
	if len(failing) > 0 {
		reason += "; answered only with errors: " + serverWords(strings.Join(failing, ", "), &c.server.secrets)
	}
	if c.box.scratchGranted {
		reason += "; path traversal was not tried, since the server was given a folder that holds the markers"
	}
	c.server.addAnalyzer(confirmAnalyzer, completedIf(exercised == len(c.tools) && relisted == nil), reason)
}
