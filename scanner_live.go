package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcpvet/internal/limits"
	"mcpvet/internal/listing"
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
			sandbox.Record(s, nil, e.Command)
			return s, nil
		}
		defer box.Close()
		defer sandbox.Record(s, box, e.Command)
	}
	if req.login != nil && e.Transport != model.TransportStdio {
		login := loginOptions{flow: req.login, tokenFile: req.tokenFile, withTimeout: req.withTimeout}
		if options.route, err = signIn(ctx, login, options, s); err != nil {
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
	return context.WithTimeoutCause(ctx, req.timeout, fmt.Errorf("%w after %v (see -timeout)", model.ErrTimedOut, req.timeout))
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
	if err != nil || listing.UnreadIn(plain, s) != nil {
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
		c.server.AddAnalyzer(model.PromptsAnalyzer, model.CompletedIf(read == all),
			fmt.Sprintf("read %d of %s", read, text.Plural(all, "prompt")))
	}
	if req.readResources {
		req.progress("reading resources")
		read, all := bodies.readResources()
		reason := fmt.Sprintf("read %d of %s", read, text.Plural(all, "resource"))
		if templates := len(c.server.Lists[model.ListTemplates].Items); templates > 0 {
			reason += "; never requested: what lies behind " + text.Plural(templates, "template")
		}
		c.server.AddAnalyzer(model.ResourcesAnalyzer, model.CompletedIf(read == all), reason)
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
