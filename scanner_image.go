// A container image is vetted as -fetch vets a package: it is fetched, listed in the sandbox, and its code is read.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"mcpvet/internal/allowlist"
	"mcpvet/internal/files"
	"mcpvet/internal/image"
	"mcpvet/internal/model"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/source"
	"mcpvet/internal/text"
)

// collectImage vets the image of -image, as the request's docker run line would start it, if there is one.
func collectImage(ctx context.Context, req *scanRequest) (collection, error) {
	e, run := req.endpoint, &image.Run{}
	s := e.NewSnapshot()
	if len(e.Command) > 0 {
		run = image.ParseRun(e, req.env, &s.Secrets)
	}
	// The address of an image is no launch: a baseline pins the digest, wherever the image is kept.
	s.Address, s.Endpoints = files.DisplayPath(req.image.Saved), nil
	if req.image.Saved == "" {
		s.Address = req.image.Name.String()
		s.Footprint = model.PublicFootprint(model.ImageRun(s.Address))
		if req.policy.ServerLists().Refuses(s.Footprint) {
			s.AddGaps([]model.Gap{allowlist.Refusal("")})
			return collection{servers: []*model.Snapshot{s}}, nil
		}
	}
	return collection{servers: []*model.Snapshot{s}}, vetImage(ctx, req, e, run, req.image, s)
}

// collectContainer vets the image that an endpoint's docker run line would pull.
func collectContainer(ctx context.Context, req *scanRequest, e model.Endpoint) (*model.Snapshot, error) {
	// "-e NAME" takes one of the operator's own variables only on a line that the operator typed.
	var inherited model.Environment
	if req.kind == targetLive {
		inherited = req.env
	}
	s := e.NewSnapshot()
	run := image.ParseRun(e, inherited, &s.Secrets)
	name, err := run.Reference()
	if err != nil {
		s.Failure = err
		return s, nil
	}
	return s, vetImage(ctx, req, e, run, image.Target{Name: name}, s)
}

// vetImage fills in s. An image that cannot be had is its failure; an error is a fault in the request.
func vetImage(ctx context.Context, req *scanRequest, e model.Endpoint, run *image.Run, target image.Target, s *model.Snapshot) error {
	fetchSlots <- struct{}{}
	defer func() { <-fetchSlots }()

	hideProxyPasswords(s, req.env)
	img, err := obtainImage(ctx, req, run, target, s)
	if err != nil {
		s.Failure = err
		return ctx.Err()
	}
	defer img.Remove()
	run.Env = slices.Concat(run.Env, req.endpoint.Env) // -env reaches the server with no -e
	process, cannotStart := img.Process(run)
	if target.Saved != "" {
		s.Footprint = img.ClaimedFootprint()
		if req.policy.ServerLists().Refuses(s.Footprint) {
			cannotStart = errors.New(allowlist.Refusal("").Detail)
		}
	}
	if s.Failure = cannotStart; cannotStart == nil {
		confined := *req
		confined.sandbox = true
		options, err := clientOptionsFor(req, e)
		if options.route.process = process; err == nil {
			err = inspectLive(ctx, &confined, e, options, s)
		}
		if err != nil {
			return err
		}
	}
	// A server that cannot be listed is a gap, since there is still its code to judge.
	if s.Failure != nil && !errors.Is(s.Failure, sandbox.ErrUnavailable) { // which is a gap already
		s.AddGap(model.GapUnreachable, "listing", "the server was not listed: "+s.Failure.Error())
	}
	s.Failure = nil
	s.AddGaps(run.Gaps)

	req.progress("looking for the server's code")
	found := img.Code(ctx, process, s)
	img.Record(s)
	req.progress("reading " + text.Plural(1+len(found.Dependencies), "package"))
	code := found.ServerCode(namesOf(s.Lists[model.ListTools].Items), source.IsSDK)
	found.Inspect(ctx, code, s)
	switch {
	case req.listOnly && s.WasListed():
	case found.Compiled != "":
		s.AddGap(model.GapNotFollowed, "tools", "the server is a compiled program, "+found.Compiled+", whose code mcpvet cannot read")
	case len(found.Server.Files) > 0:
		joinSource(s, readServerCode(ctx, req, code, s))
	}
	return ctx.Err()
}

func obtainImage(ctx context.Context, req *scanRequest, run *image.Run, target image.Target, s *model.Snapshot) (*image.Image, error) {
	config, err := req.tls.Load()
	if err != nil {
		return nil, err
	}
	options := image.Options{
		Platform: run.Platform, Engine: run.Engine, Operator: req.env, TLS: config, Secrets: &s.Secrets, Progress: req.progress,
		Timeout: cmp.Or(req.packages.fetchTimeout, defaultFetchTimeout), RequestTimeout: req.timeout,
	}
	if target.Saved != "" {
		img, err := image.Load(ctx, target.Saved, options)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Address, err)
		}
		return img, nil
	}
	img, err := image.Pull(ctx, target.Name, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", target.Name, err)
	}
	return img, nil
}
