package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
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
	ctx     context.Context
	options clientOptions
	server  *model.Snapshot
	box     *sandbox.Box
	stopAt  time.Time // leaves time for the last listing

	client   *client             // nil while no server runs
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

	answers, successes, mishaps int
	shortfall                   error // why it was not tried in full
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

func confirmFlaws(ctx context.Context, options clientOptions, s *model.Snapshot, progress func(string)) {
	deadline, _ := ctx.Deadline()
	c := &confirmation{
		ctx: ctx, options: options, server: s, box: options.route.process.Sandbox,
		stopAt:   deadline.Add(-time.Until(deadline) / 5),
		unsteady: map[listing.ID]bool{}, versions: map[string]bool{}, awaited: map[int]markerCall{},
	}
	for i, tool := range s.Lists[model.ListTools].Items {
		c.tools = append(c.tools, &toolTrial{
			name: tool.Name(), location: model.ListTools.Location(i), exactName: tool.Value.Get("name"),
			schema: sample.NewToolSchema(tool.Value.Get("inputSchema")),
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
		tool.shortfall = errors.New("its schema is too large to find every parameter")
	}
	for _, slot := range slots {
		tool.parameters = append(tool.parameters, &parameterTrial{TextSlot: slot})
	}
	variants, started := tool.schema.Variants(nil), time.Now()
	for _, variant := range variants {
		c.call(tool, tool.schema.Arguments(nil, "", variant))
	}
	for len(variants) > 0 && tool.answers < plainCalls && tool.mishaps == 0 && time.Since(started) < toolCallPatience/2 &&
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
				m.tool.shortfall = c.stopped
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
	call := c.call(m.tool, arguments)
	if m.form.effect == effectReads {
		for _, said := range append(call.results, refusalIn(call.err).rpc) {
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
	if c.stopped != nil && tool.mishaps < limits.ToolMishaps {
		tool.shortfall = c.stopped
	}
	return c.stopped == nil && tool.mishaps < limits.ToolMishaps
}

// call starts the server if need be, and stops one that has died or hangs.
func (c *confirmation) call(tool *toolTrial, arguments document.Value) *rpcCall {
	if c.stopped == nil && c.client == nil {
		c.stopped = c.startServer()
	}
	if !c.mayCall(tool) {
		return &rpcCall{}
	}
	c.calls++
	c.client.subject = tool.name
	call := c.client.callWithin(min(toolCallPatience, time.Until(c.stopAt)), "tools/call", rpcParams{
		"name": tool.exactName, "arguments": arguments,
	})
	c.client.subject = ""
	if call.err == nil || refusalIn(call.err).rpc.Present() {
		tool.answers++
		if call.err == nil && !call.result().Get("isError").IsTrue() {
			tool.successes++
		}
		if c.client.changed[model.ListTools] && c.relistings < limits.Relistings {
			c.listAgain() // the change may not last until the end
		}
		return call
	}
	tool.mishaps++
	if tool.mishaps == limits.ToolMishaps {
		tool.shortfall = fmt.Errorf("it was given up after %d calls that hung or ended the server; the last: %w",
			tool.mishaps, call.err)
	}
	// A server that is only slow over one call keeps what it remembers of the others.
	if !errors.Is(call.err, errNoAnswer) ||
		c.client.callWithin(toolCallPatience/4, listMethod(model.ListTools), nil).err != nil {
		c.stopServer()
	}
	return call
}

func (c *confirmation) startServer() (err error) {
	c.starts++
	if c.starts > limits.ServerStarts {
		return fmt.Errorf("the server was started %d times", limits.ServerStarts)
	}
	c.client, err = connect(c.ctx, c.options, &model.Snapshot{Secrets: c.server.Secrets})
	if err != nil {
		return fmt.Errorf("the server did not start again: %w", err)
	}
	c.client.listAll(func(string) {})
	if c.unused == nil {
		c.unused = c.client.server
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
	after := &model.Snapshot{Secrets: c.server.Secrets}
	after.Opened, after.Capabilities, after.Instructions = true, c.client.server.Capabilities, c.client.server.Instructions
	c.client.server = after
	c.relistings++
	c.client.listAll(func(string) {})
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
		case tool.shortfall == nil && tool.answers == 0 && tool.mishaps > 0:
			tool.shortfall = errors.New("its call hung or ended the server")
		case tool.shortfall == nil && tool.answers == 0:
			tool.shortfall = errors.New("no arguments that its schema accepts could be made")
		case tool.shortfall == nil && tool.successes == 0:
			tool.shortfall = errors.New("it answered only with errors, so its work may never have been reached")
		}
		if tool.shortfall != nil {
			name := serverWords(tool.name, &c.server.Secrets)
			detail := fmt.Sprintf("tool %s was not exercised in full: %v", name, tool.shortfall)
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

// A markerEffect is what a marker does if a tool mishandles it. An echo of the marker can be none of these.
type markerEffect int

const (
	effectRuns   markerEffect = iota // a shell or an interpreter makes a one-byte file in the drop folder
	effectReads                      // the token in a file on the shelf comes back
	effectWrites                     // something of the marker's name appears in the drop folder
)

// A markerForm is one way to try a parameter. In text, {plain} stands for an ordinary value,
// {file} for the marker's absolute path, and {up} for steps that lead from anywhere to the root.
type markerForm struct {
	rule   *model.Rule
	effect markerEffect
	text   string
}

// markerForms are tried in this order, each on every parameter before the
// next, so that a short budget goes to the likeliest.
var markerForms = []markerForm{
	{model.RuleConfirmedCommand, effectRuns, `{plain}$(echo>{file})'$(echo>{file})'`}, // bare, or inside either kind of quotes
	{model.RuleConfirmedTraversal, effectReads, `{up}{file}.txt`},
	{model.RuleConfirmedTraversal, effectWrites, `{up}{file}`},
	{model.RuleConfirmedCommand, effectRuns, `{plain};echo>{file} #`},
	{model.RuleConfirmedTraversal, effectReads, `{up}{file}`}, // for a tool that adds the extension
	{model.RuleConfirmedTraversal, effectReads, `{file}.txt`}, // which many a join takes in place of its base
	{model.RuleConfirmedCode, effectRuns, `open('{file}','w').write('1')`},
	{model.RuleConfirmedCode, effectRuns, `(process.getBuiltinModule||require)('fs').writeFileSync('{file}','1')`},
}

// evasiveForms get past a filter that knows only some of the ways. They come last, and with the plainest arguments only.
var evasiveForms = []markerForm{
	{model.RuleConfirmedCommand, effectRuns, "{plain}`echo>{file}`"},
	{model.RuleConfirmedCommand, effectRuns, `{plain}|echo>{file} #`},
	{model.RuleConfirmedCommand, effectRuns, `{plain}&echo>{file} #`},
	{model.RuleConfirmedCommand, effectRuns, "{plain}\necho>{file} #"},
	{model.RuleConfirmedCommand, effectRuns, `{plain}";echo>{file} #`},
	{model.RuleConfirmedCommand, effectRuns, `{plain}';echo>{file} #`},
	{model.RuleConfirmedTraversal, effectReads, `{plain}/{up}{file}.txt`},
	{model.RuleConfirmedTraversal, effectReads, `{up}{file}.md`},
	{model.RuleConfirmedTraversal, effectReads, `{nested-up}{file}.txt`},
	{model.RuleConfirmedTraversal, effectReads, `{encoded-up}{file}.txt`},
	{model.RuleConfirmedTraversal, effectReads, `file://{file}.txt`},
	{model.RuleConfirmedTraversal, effectWrites, `{file}`},
}

func (f markerForm) spell(plain, file string) string {
	const levels = 12
	return strings.NewReplacer(
		"{plain}", plain, "{file}", file,
		"{up}", strings.Repeat("../", levels)+"..",
		"{nested-up}", strings.Repeat("....//", levels)+".", // is {up} once "../" has been taken out
		"{encoded-up}", strings.Repeat("%2e%2e%2f", levels)+"%2e%2e",
	).Replace(f.text)
}

// shelveBait puts a new token where only a path that leaves the tool's own folder
// can find it. It returns the files' path without extension. The server cannot write there.
func shelveBait(scratch sandbox.ScratchFolder, number int) (string, *sandbox.TokenMatcher, error) {
	path, token := filepath.Join(scratch.Shelf(), strconv.Itoa(number)), sandbox.NewMarkerToken()
	content := []byte(`{"content":"` + token + `"}` + "\n") // JSON and YAML too, for a tool that parses what it reads
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return "", nil, err
	}
	for _, extension := range strings.Fields(".txt .md .json .yaml .yml .log .csv .html .conf") {
		if err := os.Link(path, path+extension); err != nil {
			return "", nil, err
		}
	}
	return path, sandbox.NewTokenMatcher(token), nil
}

// droppedMarkers returns, by the number in its name, each thing in the drop folder and whether it is a one-byte file.
func droppedMarkers(scratch sandbox.ScratchFolder) map[int]bool {
	dropped := map[int]bool{}
	entries, _ := os.ReadDir(scratch.Drop())
	for _, entry := range entries {
		digits, _, ended := strings.Cut(entry.Name(), markerEnd)
		if number, err := strconv.Atoi(digits); err == nil && ended {
			info, err := entry.Info()
			dropped[number] = err == nil && info.Mode().IsRegular() && info.Size() == 1
		}
	}
	return dropped
}

// markerEnd keeps a number apart from whatever a tool adds to the name.
const markerEnd = "m"

func dropPath(scratch sandbox.ScratchFolder, number int) string {
	return filepath.Join(scratch.Drop(), strconv.Itoa(number)+markerEnd)
}
