package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"mcpvet/internal/allowlist"
	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/redact"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/source"
	"mcpvet/internal/web"
)

// packageOptions say which package to read, and where from.
type packageOptions struct {
	wanted   model.Release // zero for a local archive, which is the request's path
	registry string

	fetch        bool // install what a command such as npx would; see collectFetched
	fetchTimeout time.Duration
}

// collectPackage downloads or opens a package and reads it, without running any of it.
func collectPackage(ctx context.Context, req *scanRequest) (collection, error) {
	s := model.NewSnapshot(model.TransportPackage, files.DisplayPath(req.path))
	hideProxyPasswords(s, req.env)
	// A package that is merely not allowed yet is read all the same: that is how it comes to be approved.
	if wanted := req.packages.wanted; wanted.Ecosystem != "" {
		s.Address, s.Footprint = wanted.Coordinate(), model.PublicFootprint(model.PackageRun(wanted))
		if req.policy.ServerLists().Denies(s.Footprint) {
			s.AddGaps([]model.Gap{allowlist.Refusal("")})
			return collection{servers: []*model.Snapshot{s}}, nil
		}
	}
	d, err := obtainPackage(ctx, req, s)
	var p *packages.Unpacked
	if err == nil {
		req.progress("unpacking")
		p, err = d.Unpack(ctx, s)
	}
	if s.Origin != nil {
		s.Origin.HideSecrets(&s.Secrets)
	}
	if err != nil {
		s.Failure = err
		return collection{servers: []*model.Snapshot{s}}, nil
	}
	if d.Registry != "" {
		s.Address = d.Coordinate()
	} else {
		s.Footprint = model.FootprintOfArchive(p.Self.Release)
	}
	code, read := readPackageSource(ctx, req, p, s)
	s.Inventory, s.Code = read.Inventory, code.Pin()
	s.Absorb(read.Ledger)
	if s.Info.Get("name").Str() == "" && p.Self.Name != "" {
		s.Info = document.ToJSON(clientIdentity{Name: p.Self.Name, Version: p.Self.Version})
	}
	if !req.listOnly {
		code.Inspect(ctx, s)
	}
	for _, held := range code {
		if held.Self.Ecosystem != "" && held.Self.Name != "" {
			s.Dependencies = append(s.Dependencies, held.Self)
		}
	}
	(&packages.DependencyTree{Files: p.Files, Published: true, Into: s}).ReadDependencies(ctx)
	return collection{servers: []*model.Snapshot{s}}, nil
}

// readPackageSource follows a downloaded package that has no tools of its own into
// its dependencies, and keeps those if the tools are there.
func readPackageSource(ctx context.Context, req *scanRequest, p *packages.Unpacked, s *model.Snapshot) (
	packages.ServerCode, *model.Snapshot) {
	hasTools := func(read *model.Snapshot) bool { return len(read.Lists[model.ListTools].Items) > 0 }
	alone := packages.ServerCode{p}
	read := readServerCode(ctx, req, alone, s)
	if hasTools(read) || req.packages.wanted.Ecosystem == "" { // a local archive is read without a network
		return alone, read
	}
	answers := managerAnswers{}
	followed := p.FollowDownloads(ctx, source.IsSDK, func(wanted model.Release) (packages.Download, error) {
		return downloadRelease(ctx, req, wanted, &s.Secrets, answers)
	})
	if len(followed) > 1 {
		if further := readServerCode(ctx, req, followed, s); hasTools(further) {
			return followed, further
		}
	}
	return alone, read
}

// readServerCode reads the source of a server's packages into a snapshot of its own. s is what is known of the server.
func readServerCode(ctx context.Context, req *scanRequest, code packages.ServerCode, s *model.Snapshot) *model.Snapshot {
	files, followed := code.Files()
	read := model.NewSnapshot(model.TransportPackage, s.Address)
	readSource(ctx, req, read, files, source.Options{
		Published: true, Followed: followed, Listed: s.WasListed(), ListedTools: s.Lists[model.ListTools].Items,
	})
	return read
}

func obtainPackage(ctx context.Context, req *scanRequest, s *model.Snapshot) (packages.Download, error) {
	wanted := req.packages.wanted
	if wanted.Ecosystem == "" {
		return packages.ReadLocalArchive(req.path)
	}
	return downloadRelease(ctx, req, wanted, &s.Secrets, managerAnswers{})
}

// managerAnswers keeps what npm or go said during one scan, since each question takes them half a second.
type managerAnswers map[string]string

func downloadRelease(ctx context.Context, req *scanRequest, wanted model.Release, secrets *redact.Redactor, answers managerAnswers) (
	packages.Download, error) {
	config, err := req.tls.Load()
	if err != nil {
		return packages.Download{}, err
	}
	web := web.NewFetcher(config, req.timeout)
	defer web.Close()
	settings := packages.RegistrySettings{Address: req.packages.registry, Env: req.env, Secrets: secrets}
	settings.Dir, _ = os.Getwd() // without one there are no settings of a project
	settings.Ask = func(command ...string) string {
		question := strings.Join(command, " ")
		if _, asked := answers[question]; !asked {
			answers[question] = askPackageManager(ctx, req, command)
		}
		return answers[question]
	}
	req.progress("downloading")
	d, err := packages.DownloadRelease(ctx, web, settings, wanted)
	if err != nil {
		return d, fmt.Errorf("%s: %w", wanted.Coordinate(), err)
	}
	return d, nil
}

// askPackageManager runs the operator's own npm or go for a setting, and keeps it off the network.
func askPackageManager(ctx context.Context, req *scanRequest, command []string) string {
	quiet := model.Environment{"npm_config_update_notifier=false", "npm_config_logs_max=0", "GOTOOLCHAIN=local"}
	p, err := sandbox.StartProcess(sandbox.ProcessSpec{Command: command, Env: slices.Concat(req.env, quiet)})
	if err != nil {
		return ""
	}
	defer p.Stop()
	ctx, cancel := context.WithTimeout(ctx, req.timeout)
	defer cancel()
	defer context.AfterFunc(ctx, p.Stop)()
	answer, err := io.ReadAll(io.LimitReader(p.Stdout, limits.EchoBytes))
	if err != nil || !sandbox.ClosedWithin(p.Exited, sandbox.ProcessGrace) || p.ExitErr != nil {
		return ""
	}
	return string(answer)
}

// -fetch vets a command such as "npx -y NAME" as a whole. It installs the package without running any of it,
// lists the server in the sandbox, and reads the code that was listed. The three make one snapshot.
