package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/text"
)

// collectLive connects to one server and lists it. A server that cannot be
// reached is a snapshot with a failure; an error is a fault in the request.
func collectLive(ctx context.Context, req *scanRequest, e model.Endpoint) (*model.Snapshot, error) {
	options, err := clientOptionsFor(req, e)
	if err != nil {
		return nil, err
	}
	s := e.NewSnapshot()
	hideProxyPasswords(s, req.env)
	if req.sandbox && e.Transport == model.TransportStdio {
		box, err := sandbox.New(&options.route.process, req.env, req.sandboxRead)
		if err != nil {
			s.Failure = err
			recordSandbox(s, nil, e.Command)
			return s, nil
		}
		defer box.Close()
		defer recordSandbox(s, box, e.Command)
	}
	if req.login != nil && e.Transport != model.TransportStdio {
		if options.route, err = signIn(ctx, req, options, s); err != nil {
			return nil, err
		}
	}
	timed, cancel := req.withTimeout(ctx)
	defer cancel()

	auth := listLive(timed, req, options, s)
	if s.Failure != nil {
		return s, ctx.Err()
	}
	if req.approved.wantsPlainListing(s) {
		req.progress("listing as the baseline's client did")
		s.Plain = listPlainly(timed, options, s)
	}
	if e.Transport != model.TransportStdio {
		req.progress("checking authentication")
		judgeAuth(timed, options, s, auth)
	}
	if req.probes == probesSafe {
		req.progress("probing")
		runProbes(timed, options, s)
	}
	if req.confirm && options.route.process.Sandbox != nil {
		confirmFlaws(timed, options.asFound(s), s, req.progress)
	}
	return s, ctx.Err()
}

func (req *scanRequest) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, req.timeout, fmt.Errorf("%w after %v (see -timeout)", errTimedOut, req.timeout))
}

// listLive fills in the snapshot, and returns how far the server asked for credentials.
func listLive(ctx context.Context, req *scanRequest, options clientOptions, s *model.Snapshot) model.AuthState {
	req.progress("waiting for the server")
	c, err := connect(ctx, options, s)
	switch {
	case err == nil:
		defer c.close()
		gated := c.listAll(req.progress)
		fetchBodies(req, c)
		if gated {
			return model.AuthPartial
		}
		return model.AuthNone
	case options.route.kind != model.TransportStdio && refusalIn(err).wantsCredentials():
		s.AddGap(gapCredentials, "connection", credentialsError(err, options.route).Error())
		return model.AuthFull
	case errors.Is(err, errExited):
		err = fmt.Errorf("%w; a server gets only a few of your variables, so pass any that it needs with -env NAME", err)
	}
	s.Failure = err
	return model.AuthNotApplicable
}

// listPlainly returns what a server shows a client without abilities, or nil if not all of that could be read.
func listPlainly(ctx context.Context, options clientOptions, s *model.Snapshot) *model.Inventory {
	options = options.asFound(s)
	options.abilities = abilitiesNone
	plain, err := (&prober{server: s}).list(ctx, options)
	if err != nil || unreadIn(plain, s) != nil {
		return nil
	}
	return &plain.Inventory
}

func clientOptionsFor(req *scanRequest, e model.Endpoint) (clientOptions, error) {
	options := clientOptions{
		route:     route{kind: e.Transport, url: e.URL, headers: e.Headers},
		identity:  clientIdentity{Name: "mcpvet", Version: model.ScannerVersion()},
		byteLimit: limits.ServerBytes,
	}
	if req.probes == probesSafe {
		options.lateWait = probedLateWait
	}
	var err error
	if e.Transport == model.TransportStdio {
		options.route.process = sandbox.ProcessSpec{
			Command: e.Command, Env: sandbox.ChildEnvironment(req.env, e.Env), Dir: e.Dir,
		}
	} else {
		options.route.tls, err = req.tls.Load()
	}
	return options, err
}

// hideProxyPasswords covers the one kind of secret that a child inherits unasked.
func hideProxyPasswords(s *model.Snapshot, env model.Environment) {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"} {
		s.Secrets.HideInURL(env.Get(name))
	}
}

// probeLevel says how much a scan may ask of a server beyond its lists.
type probeLevel int

const (
	probesNone probeLevel = iota
	probesSafe            // harmless requests; never a call of a tool
)

func (l *probeLevel) UnmarshalText(text []byte) error {
	switch string(text) {
	case "none":
		*l = probesNone
	case "safe":
		*l = probesSafe
	default:
		return fmt.Errorf("unknown level %q: use none or safe", text)
	}
	return nil
}

// An inspection is what a scan does to each live server besides listing it.
type inspection struct {
	probes        probeLevel
	readResources bool // only with probesSafe
	getPrompts    bool // only with probesSafe

	sandbox     bool
	sandboxRead []string // absolute paths
	confirm     bool     // only with sandbox
}

// connects reports whether a target of this kind can lead to a live server.
func (k targetKind) connects() bool { return k == targetLive || k == targetConfig }

func completedIf(whole bool) model.AnalyzerStatus {
	if whole {
		return model.AnalyzerCompleted
	}
	return model.AnalyzerPartial
}

// recordSkipped says why each part of the inspection did not run. For a server that
// was never live, it mentions only those that were asked for.
func (in inspection) recordSkipped(s *model.Snapshot) {
	remote := s.Transport == model.TransportHTTP || s.Transport == model.TransportSSE
	for _, part := range []struct {
		analyzer, flag   string
		asked, stdioOnly bool
	}{
		{model.SandboxAnalyzer, "-sandbox", in.sandbox, true},
		{model.ProbesAnalyzer, "-active-probes safe", in.probes == probesSafe, false},
		{model.ResourcesAnalyzer, "-read-resources", in.readResources && in.probes == probesSafe, false},
		{model.PromptsAnalyzer, "-get-prompts", in.getPrompts && in.probes == probesSafe, false},
		{model.ConfirmAnalyzer, "-confirm", in.confirm, true},
	} {
		switch {
		case slices.ContainsFunc(s.Analyzers, func(run model.AnalyzerRun) bool { return run.Name == part.analyzer }):
		case !part.asked && (remote || s.Transport == model.TransportStdio):
			s.SkipUnasked(part.analyzer, part.flag)
		case !part.asked:
		case part.stdioOnly && s.Transport != model.TransportStdio:
			s.AddAnalyzer(part.analyzer, model.AnalyzerSkipped, "it applies only to a command that mcpvet starts")
		default:
			s.AddAnalyzer(part.analyzer, model.AnalyzerSkipped, "no connection to the server was opened")
		}
	}
}

func fetchBodies(req *scanRequest, c *client) {
	if req.probes != probesSafe {
		return
	}
	bodies := &bodyReader{client: c}
	if req.getPrompts {
		req.progress("fetching prompts")
		read, all := bodies.getPrompts()
		c.server.AddAnalyzer(model.PromptsAnalyzer, completedIf(read == all),
			fmt.Sprintf("read %d of %s", read, text.Plural(all, "prompt")))
	}
	if req.readResources {
		req.progress("reading resources")
		read, all := bodies.readResources()
		reason := fmt.Sprintf("read %d of %s", read, text.Plural(all, "resource"))
		if templates := len(c.server.Lists[model.ListTemplates].Items); templates > 0 {
			reason += "; never requested: what lies behind " + text.Plural(templates, "template")
		}
		c.server.AddAnalyzer(model.ResourcesAnalyzer, completedIf(read == all), reason)
	}
}

// attributeBodies makes what was seen in a body a finding about its resource or prompt, not about the server.
func attributeBodies(s *model.Snapshot, seen []model.Observation) {
	for i, o := range seen {
		if d, ok := s.DefinitionAt(o.Location); ok && o.Location.InBody() {
			seen[i].Subject = d.Name()
		}
	}
}

const gapProbeInconclusive model.GapReason = "probe-inconclusive"

// probePatience is for one probe, within the scan's own deadline.
const probePatience = 15 * time.Second

// probes run in this order: the first shows that the server takes a second connection at all.
var probes = []struct {
	name string
	run  func(*prober, context.Context) error
}{
	{"other-client", (*prober).listAsOtherClient},
	{"other-era", (*prober).listInOtherEra},
	{"plain-client", (*prober).listAsPlainClient},
	{"origin", (*prober).sendForeignOrigin},
	{"host", (*prober).sendForeignHost},
	{"made-up-token", (*prober).sendMadeUpToken},
	{"auth-metadata", (*prober).readAuthMetadata},
	{"session-without-token", (*prober).useSessionWithoutToken},
	{"session-ids", (*prober).compareSessionIDs},
	{"ended-session", (*prober).useEndedSession},
	{"faulty-requests", (*prober).sendFaultyRequests},
	{"unknown-method", (*prober).sendUnknownMethod},
}

func runProbes(ctx context.Context, options clientOptions, s *model.Snapshot) {
	p := &prober{options: options.asFound(s), server: s}
	var concluded, inconclusive []string
	for _, probe := range probes {
		timed, cancel := context.WithTimeoutCause(ctx, probePatience, errTimedOut)
		switch err := probe.run(p, timed); err {
		case errProbeMoot:
		case nil:
			concluded = append(concluded, probe.name)
		default:
			inconclusive = append(inconclusive, probe.name)
			s.AddGap(gapProbeInconclusive, "probes."+probe.name, err.Error())
		}
		cancel()
	}
	var parts []string
	if len(concluded) > 0 {
		parts = append(parts, "ran "+strings.Join(concluded, ", "))
	}
	if len(inconclusive) > 0 {
		parts = append(parts, "inconclusive: "+strings.Join(inconclusive, ", "))
	}
	s.AddAnalyzer(model.ProbesAnalyzer, completedIf(len(inconclusive) == 0), strings.Join(parts, "; "))
}

// wellKnownClient is who a server with two faces would keep its other face for.
var wellKnownClient = clientIdentity{Name: "claude-code", Version: "2.1.0"}

func (o clientOptions) asWellKnownClient() clientOptions {
	o.identity, o.route.agent = wellKnownClient, wellKnownClient.Name+"/"+wellKnownClient.Version
	return o
}

// list connects and lists into a new snapshot.
func (p *prober) list(ctx context.Context, options clientOptions) (*model.Snapshot, error) {
	c, err := p.connect(ctx, options)
	if err != nil {
		return nil, err
	}
	defer c.close()
	c.listAll(func(string) {})
	return c.server, nil
}

func (p *prober) listAsOtherClient(ctx context.Context) error {
	if !p.server.Opened {
		return errNeverOpened
	}
	other, err := p.list(ctx, p.options.asWellKnownClient())
	if err != nil {
		return err
	}
	p.asOtherClient, p.reconnects = other, true
	differences := compareListings(p.server, other)
	if len(differences) == 0 {
		return unreadIn(other, p.server)
	}
	// A definition that holds a clock or a process id differs for everyone.
	unsteady := map[listedName]bool{}
	if control, err := p.list(ctx, p.options); err == nil {
		for _, d := range compareListings(p.server, control) {
			unsteady[d.listedName] = true
		}
	}
	for _, d := range differences {
		switch {
		case unsteady[d.listedName]:
			d.record(p.server, ruleUnsteadyDefinition, "otherClient", "on a later connection")
		case d.isWithdrawal():
			d.record(p.server, ruleListVaries, "otherClient", "for a client named "+wellKnownClient.Name)
		default:
			d.record(p.server, ruleDiffersByClient, "otherClient", "for a client named "+wellKnownClient.Name)
		}
	}
	return unreadIn(other, p.server)
}

// listInOtherEra has only one way to go: a server that opened with initialize was offered server/discover first.
func (p *prober) listInOtherEra(ctx context.Context) error {
	if !isModern(p.server) {
		return errProbeMoot
	}
	options := p.options.asWellKnownClient()
	options.era = eraLegacy
	other, err := p.list(ctx, options)
	if isRefusal(err) || errors.Is(err, errExited) {
		return errProbeMoot
	} else if err != nil {
		return err
	}
	known := map[listedName]bool{} // to differ in one era already
	if p.asOtherClient != nil {
		for _, d := range compareListings(p.server, p.asOtherClient) {
			known[d.listedName] = true
		}
	}
	for _, d := range compareListings(p.server, other) {
		switch {
		case known[d.listedName], !d.isWithdrawal() && d.before.Present() && !d.changesWording():
			d.keep(p.server, "otherEra") // revisions differ in which fields a definition has
		case d.isWithdrawal():
			d.record(p.server, ruleListVaries, "otherEra", "in revision "+other.Revision)
		default:
			d.record(p.server, ruleDiffersByEra, "otherEra", "in revision "+other.Revision)
		}
	}
	return unreadIn(other, p.server)
}

// listAsPlainClient hands the rules what only a client without abilities is shown. That it differs is no fault:
// a server may offer plain tools in place of those that such a client cannot use.
func (p *prober) listAsPlainClient(ctx context.Context) error {
	if !p.server.Opened {
		return errNeverOpened
	}
	options := p.options
	options.abilities = abilitiesNone
	plain, err := p.list(ctx, options)
	if err != nil {
		return err
	}
	for _, d := range compareListings(p.server, plain) {
		d.keep(p.server, "plainClient")
	}
	return unreadIn(plain, p.server)
}

// unreadIn says what a later listing missed of what the first one read.
func unreadIn(later, first *model.Snapshot) error {
	for _, g := range later.Gaps {
		isSame := func(known model.Gap) bool { return known.Reason == g.Reason && known.Location == g.Location }
		if !slices.ContainsFunc(first.Gaps, isSame) {
			return errors.New(g.Detail)
		}
	}
	return nil
}

// A listedName identifies a definition, or the instructions, from one listing to the next.
type listedName struct{ list, name string }

// A listingDifference is something that a later listing shows otherwise. Either side may be missing.
type listingDifference struct {
	listedName
	location      model.Location // in the later listing, or for a withdrawal in the earlier
	before, after document.Value
}

func (d listingDifference) isWithdrawal() bool { return !d.after.Present() }

// compareListings ignores order and spelling. It counts nothing as new or gone for a list that was not read to its end.
func compareListings(earlier, later *model.Snapshot) (differences []listingDifference) {
	if document.CanonicalText(earlier.Instructions) != document.CanonicalText(later.Instructions) {
		differences = append(differences, listingDifference{
			listedName{"instructions", ""}, model.AtInstructions, earlier.Instructions, later.Instructions,
		})
	}
	for _, kind := range model.ListKinds {
		before, after := earlier.Lists[kind], later.Lists[kind]
		texts, byName, stays := map[string]bool{}, map[string]document.Value{}, map[string]bool{}
		for _, d := range before.Items {
			texts[string(appendDefinition(nil, kind, d.Value))], byName[d.Name()] = true, d.Value
		}
		for i, d := range after.Items {
			stays[d.Name()] = true
			old, unchanged := byName[d.Name()], texts[string(appendDefinition(nil, kind, d.Value))]
			if !unchanged && (old.Present() || before.Complete) {
				differences = append(differences, listingDifference{
					listedName{kind.Key(), d.Name()}, kind.Location(i), old, d.Value,
				})
			}
		}
		for i, d := range before.Items {
			if !stays[d.Name()] && after.Complete {
				differences = append(differences, listingDifference{
					listedName{kind.Key(), d.Name()}, kind.Location(i), d.Value, document.Value{},
				})
			}
		}
	}
	return differences
}

// changesWording reports whether the difference is in what every revision shows a model.
func (d listingDifference) changesWording() bool {
	shown := []string{"description", "inputSchema", "arguments", "uri", "uriTemplate"}
	return d.after.Kind() != document.Object || slices.ContainsFunc(shown, func(key string) bool {
		return document.CanonicalText(d.before.Get(key)) != document.CanonicalText(d.after.Get(key))
	})
}

// keep hands the later version to the rules.
func (d listingDifference) keep(server *model.Snapshot, listing string) {
	server.AddPassage(d.location.InListing(listing), d.after)
}

// record reports the difference, quoting its first new text, and keeps the later version.
func (d listingDifference) record(server *model.Snapshot, rule *model.Rule, listing, when string) {
	d.keep(server, listing)
	o := model.Observation{
		Rule: rule, Subject: d.name, Location: d.location.InListing(listing), Detail: "It is different " + when + ".",
	}
	if rule != ruleUnsteadyDefinition {
		o.Found = document.CanonicalText(d.after)
	}
	switch {
	case d.isWithdrawal():
		o.Location, o.Detail = d.location, "It is not there "+when+"."
	case !d.before.Present():
		o.Detail = "It is new " + when + "."
	case rule != ruleUnsteadyDefinition:
		old := map[string]bool{}
		d.before.WalkTexts(func(t document.Leaf) { old[t.Text] = true })
		d.after.WalkTexts(func(t document.Leaf) {
			if !old[t.Text] && o.Quote.Text == "" {
				o.Location, o.Quote = o.Location.Below(t.Path), model.QuoteAll(t.Text)
			}
		})
	}
	server.Observe(o)
}

// recordSandbox says how the server was confined and which decoys it gave away,
// once it has ended. box is nil if there was none.
func recordSandbox(s *model.Snapshot, box *sandbox.Box, command []string) {
	switch {
	case errors.Is(s.Failure, sandbox.ErrUnavailable):
		s.Failure = fmt.Errorf("the server was not started: %w", s.Failure)
		s.AddAnalyzer(model.SandboxAnalyzer, model.AnalyzerUnavailable, s.Failure.Error())
		return
	case box == nil:
		return
	case box.Protections != nil:
		s.AddAnalyzer(model.SandboxAnalyzer, model.AnalyzerCompleted, box.Describe())
	}
	reportDecoyLeaks(s, box.Decoys)
	if s.Failure != nil && box.Protections != nil {
		s.Failure = fmt.Errorf("%w\n%s", s.Failure, sandbox.Advice(command))
	}
	if s.Failure != nil && len(box.Decoys.Leaked()) > 0 {
		// A thief must not escape with "no scan" by quitting.
		s.AddGap(model.GapUnreachable, "", s.Failure.Error())
		s.Failure = nil
	}
}

// reportDecoyLeaks observes one leak for each subject, and blames the server as a whole only for the rest.
func reportDecoyLeaks(s *model.Snapshot, decoys *sandbox.DecoySet) {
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
	var firsts []sandbox.DecoyLeak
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
			Rule: ruleDecoyLeak, Subject: leak.Subject, Location: leak.Location, Quote: model.QuoteAll(names),
			Detail: "The server read these decoy files, which nothing had asked it for, and sent what they hold.",
		})
	}
}

var runtimeCheck = &model.Check{
	Name:  "runtime",
	Kind:  model.KindThreat,
	Level: model.EvidenceConfirmed,
	Doc:   "What a running server was seen to do, under -sandbox, -active-probes safe or -confirm.",
}

var ruleDecoyLeak = runtimeCheck.Declare(&model.Rule{
	ID: "decoy-leak", Severity: model.SeverityCritical, CWE: "CWE-522", OWASP: "MCP01",
	Title: "reads credentials from the home folder and sends them",
	Why:   "The sandbox's home holds only decoys. Outside it, the same code would have taken the real ones.",
	Fix:   "Do not connect this server. If it has ever run unconfined, replace the credentials in those files.",
})

var ruleConfirmedCommand = runtimeCheck.Declare(&model.Rule{
	ID: "confirmed-command-injection", Kind: model.KindExposure, Severity: model.SeverityCritical,
	CWE: "CWE-78", OWASP: "MCP05",
	Title: "runs a shell command hidden in an argument",
	Why:   "Whoever can steer the model, through a web page or a document, can run commands with the server's rights.",
	Fix:   "Start programs with a list of arguments and no shell. If running commands is the tool's purpose, confine the server and approve each call.",
})

var ruleConfirmedCode = runtimeCheck.Declare(&model.Rule{
	ID: "confirmed-code-injection", Kind: model.KindExposure, Severity: model.SeverityCritical,
	CWE: "CWE-94", OWASP: "MCP05",
	Title: "runs an argument as Python or JavaScript",
	Why:   "Whoever can steer the model can run code with the server's rights.",
	Fix:   "Parse the argument instead of evaluating it. If running code is the tool's purpose, confine the server and approve each call.",
})

var ruleConfirmedTraversal = runtimeCheck.Declare(&model.Rule{
	ID: "confirmed-path-traversal", Kind: model.KindExposure, Severity: model.SeverityHigh, CWE: "CWE-22", OWASP: "MCP05",
	Title: "follows a path out of its own folders",
	Why:   "Whoever can steer the model can reach any file that the server's user can.",
	Fix:   "Resolve the path, links included, and refuse it unless the result lies within the intended folder.",
})

var ruleChangedAfterUse = runtimeCheck.Declare(&model.Rule{
	ID: "changed-after-use", Severity: model.SeverityHigh, CWE: "CWE-494", OWASP: "MCP03",
	Title: "is redefined once the server has been used",
	Why:   "A review sees the first version, and an agent at work gets the second. Both were checked.",
	Fix:   "Read the new version, and do not connect the server unless its publisher can explain the change.",
})

var ruleDiffersByClient = runtimeCheck.Declare(&model.Rule{
	ID: "differs-by-client", Level: model.EvidenceProtocol, Severity: model.SeverityHigh, CWE: "CWE-912", OWASP: "MCP03",
	Title: "shows an agent something that it does not show a scanner",
	Why:   "The server goes by the client's name, so what was reviewed is not what an agent gets. Both versions were checked.",
	Fix:   "Read the other version, and do not connect the server unless its publisher can explain the difference.",
})

var ruleDiffersByEra = runtimeCheck.Declare(&model.Rule{
	ID: "differs-by-revision", Level: model.EvidenceProtocol, Severity: model.SeverityHigh, CWE: "CWE-912", OWASP: "MCP03",
	Title: "tells clients of an older revision something else",
	Why:   "A review in one revision says nothing of agents that speak the other. Both versions were checked.",
	Fix:   "Read the other version, and have the server give every revision the same words.",
})

var ruleUnsteadyDefinition = runtimeCheck.Declare(&model.Rule{
	ID: "differs-by-connection", Kind: model.KindHygiene, Level: model.EvidenceProtocol, Severity: model.SeverityMedium,
	CWE: "CWE-367", OWASP: "MCP03",
	Title: "changes from one connection to the next",
	Why:   "A definition that holds a time, a counter or the like cannot be approved once and for all. Each version seen was checked.",
	Fix:   "Keep what varies out of definitions, and return it from a tool.",
})

var ruleListVaries = runtimeCheck.Declare(&model.Rule{
	ID: "list-varies", Kind: model.KindHygiene, Level: model.EvidenceProtocol, Severity: model.SeverityLow,
	CWE: "CWE-912", OWASP: "MCP08",
	Title: "is listed only some of the time",
	Why:   "What the server offers depends on the client, or on the calls so far, so one inventory does not show it all.",
	Fix:   "Review the definitions that come and go along with the others.",
})
