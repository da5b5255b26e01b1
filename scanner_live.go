package main

import (
	"context"
	"errors"
	"fmt"
)

// collectLive connects to one server and lists it. A server that cannot be
// reached is a snapshot with a failure; an error is a fault in the request.
func collectLive(ctx context.Context, req *scanRequest, e endpoint) (*snapshot, error) {
	options, err := clientOptionsFor(req, e)
	if err != nil {
		return nil, err
	}
	s := e.newSnapshot()
	hideProxyPasswords(s, req.env)
	if req.sandbox && e.transport == transportStdio {
		box, err := newSandbox(&options.route.process, req.env, req.sandboxRead)
		if err != nil {
			s.failure = err
			recordSandbox(s, nil, e.command)
			return s, nil
		}
		defer box.close()
		defer recordSandbox(s, box, e.command)
	}
	timed, cancel := context.WithTimeoutCause(ctx, req.timeout, fmt.Errorf("%w after %v (see -timeout)", errTimedOut, req.timeout))
	defer cancel()

	auth := listLive(timed, req, options, s)
	if s.failure != nil {
		return s, ctx.Err()
	}
	if e.transport != transportStdio {
		req.progress("checking authentication")
		judgeAuth(timed, options, s, auth)
	}
	if req.probes == probesSafe {
		req.progress("probing")
		runProbes(timed, options, s)
	}
	if req.confirm && options.route.process.sandbox != nil {
		confirmFlaws(timed, options.asFound(s), s, req.progress)
	}
	return s, ctx.Err()
}

// listLive fills in the snapshot, and returns how far the server asked for credentials.
func listLive(ctx context.Context, req *scanRequest, options clientOptions, s *snapshot) authState {
	req.progress("waiting for the server")
	c, err := connect(ctx, options, s)
	switch {
	case err == nil:
		defer c.close()
		gated := c.listAll(req.progress)
		if fetchBodies(req, c); gated {
			return authPartial
		}
		return authNone
	case options.route.kind != transportStdio && refusalIn(err).wantsCredentials():
		s.addGap(gapCredentials, "connection", credentialsError(err, options.route).Error())
		return authFull
	case errors.Is(err, errExited):
		err = fmt.Errorf("%w; a server gets only a few of your variables, so pass any that it needs with -env NAME", err)
	}
	s.failure = err
	return authNotApplicable
}

func clientOptionsFor(req *scanRequest, e endpoint) (clientOptions, error) {
	options := clientOptions{
		route:     route{kind: e.transport, url: e.url, headers: e.headers},
		identity:  clientIdentity{Name: "mcpvet", Version: scannerVersion()},
		byteLimit: maxServerBytes,
	}
	var err error
	if e.transport == transportStdio {
		options.route.process = processSpec{command: e.command, env: childEnvironment(req.env, e.env), dir: e.dir}
	} else {
		options.route.tls, err = req.tls.load()
	}
	return options, err
}

// hideProxyPasswords covers the one kind of secret that a child inherits unasked.
func hideProxyPasswords(s *snapshot, env environment) {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"} {
		s.secrets.hideInURL(env.get(name))
	}
}
