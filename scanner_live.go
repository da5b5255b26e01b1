package main

import (
	"context"
	"fmt"

	"mcpvet/internal/limits"
	"mcpvet/internal/listing"
	"mcpvet/internal/model"
	"mcpvet/internal/sandbox"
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
	return s, inspectLive(ctx, req, e, options, s)
}

// inspectLive is collectLive for a caller that has made the options and the snapshot.
func inspectLive(ctx context.Context, req *scanRequest, e model.Endpoint, options clientOptions, s *model.Snapshot) (err error) {
	if req.sandbox && e.Transport == model.TransportStdio {
		box, err := sandbox.New(&options.route.process, req.env, req.grants)
		if err != nil {
			s.Failure = err
			sandbox.Record(s, nil)
			return nil
		}
		defer box.Close()
		defer sandbox.Record(s, box)
	}
	if req.login != nil && e.Transport != model.TransportStdio {
		login := loginOptions{flow: req.login, tokenFile: req.tokenFile, withTimeout: req.withTimeout}
		if options.route, err = signIn(ctx, login, options, s); err != nil {
			return err
		}
	}
	timed, cancel := req.withTimeout(ctx)
	defer cancel()

	auth := listLive(timed, req, options, s)
	addAdvice(req, e, options.route.process, s)
	if s.Failure != nil {
		return ctx.Err()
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
		req.progress("calling tools")
		confirmFlaws(timed, options.asFound(s), s)
	}
	return ctx.Err()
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
			Command: e.Command, Env: sandbox.ChildEnvironment(req.env, e.Env), Dir: e.Dir, Patience: req.timeout / 3,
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
