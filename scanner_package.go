package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
)

// packageOptions say which package to read, and where from.
type packageOptions struct {
	wanted   release // zero for a local archive, which is the request's path
	registry string
}

// collectPackage downloads or opens a package and reads it, without running any of it.
func collectPackage(ctx context.Context, req *scanRequest) (collection, error) {
	s := newSnapshot(transportPackage, displayPath(req.path))
	hideProxyPasswords(s, req.env)
	d, err := obtainPackage(ctx, req, s)
	var p *unpackedPackage
	if err == nil {
		req.progress("unpacking")
		p, err = d.unpack(ctx, s)
	}
	if s.origin != nil {
		s.origin.hideSecrets(&s.secrets)
	}
	if err != nil {
		s.failure = err
		return collection{servers: []*snapshot{s}}, nil
	}
	if d.registry != "" {
		s.address = d.coordinate()
	}
	req.progress("reading source")
	readSource(ctx, s, p.files, sourceOptions{published: true, listOnly: req.listOnly})
	if s.info.get("name").str() == "" && p.self.name != "" {
		s.info = toJSON(clientIdentity{Name: p.self.name, Version: p.self.version})
	}
	if !req.listOnly {
		p.inspect(ctx, s)
	}
	if p.self.ecosystem != "" && p.self.name != "" {
		s.dependencies = append(s.dependencies, p.self)
	}
	if req.advisories.wanted() {
		(&dependencyTree{files: p.files, published: true, into: s}).readDependencies(ctx)
	}
	return collection{servers: []*snapshot{s}}, nil
}

func obtainPackage(ctx context.Context, req *scanRequest, s *snapshot) (download, error) {
	wanted := req.packages.wanted
	if wanted.ecosystem == "" {
		return readLocalArchive(req.path)
	}
	s.address = wanted.coordinate()
	config, err := req.tls.load()
	if err != nil {
		return download{}, err
	}
	web := newFetcher(config, req.timeout)
	defer web.close()
	settings := registrySettings{address: req.packages.registry, env: req.env, secrets: &s.secrets}
	settings.dir, _ = os.Getwd() // without one there are no settings of a project
	settings.ask = func(command ...string) string { return askPackageManager(ctx, req, command) }
	req.progress("downloading")
	d, err := downloadRelease(ctx, web, settings, wanted)
	if err != nil {
		return d, fmt.Errorf("%s: %w", s.address, err)
	}
	return d, nil
}

// askPackageManager runs the operator's own npm or go for a setting, and keeps it off the network.
func askPackageManager(ctx context.Context, req *scanRequest, command []string) string {
	quiet := environment{"npm_config_update_notifier=false", "npm_config_logs_max=0", "GOTOOLCHAIN=local"}
	p, err := startProcess(processSpec{command: command, env: slices.Concat(req.env, quiet)})
	if err != nil {
		return ""
	}
	defer p.stop()
	ctx, cancel := context.WithTimeout(ctx, req.timeout)
	defer cancel()
	defer context.AfterFunc(ctx, p.stop)()
	answer, err := io.ReadAll(io.LimitReader(p.stdout, maxEchoBytes))
	if err != nil || !closedWithin(p.exited, processGrace) || p.exitErr != nil {
		return ""
	}
	return string(answer)
}
