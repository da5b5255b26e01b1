// What a caller of the HTTP API asks for becomes a scan here.

package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"mcpvet/internal/api"
	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/target"
	"mcpvet/internal/text"
)

// scanForCaller scans a caller's target. req is a copy of the request that the operator's flags made.
func scanForCaller(ctx context.Context, req scanRequest, asked *api.Request) (*model.ScanResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	req.digests, req.progress = jointDigests, func(string) {}
	req.document, req.endpoint = asked.Document, asked.Endpoint
	req.path, req.packages.wanted = asked.Path, asked.Package
	if asked.Timeout < req.timeout { // otherwise a clone has the longer time that it has on the command line
		req.packages.fetchTimeout = asked.Timeout
	}
	req.timeout, req.guard = asked.Timeout, asked.Guard
	switch asked.Kind {
	case api.KindStatic:
		req.kind = targetStatic
	case api.KindRemote, api.KindStdio:
		req.kind = targetLive
	case api.KindSource:
		req.kind = targetSource
	case api.KindPackage:
		req.kind = targetPackage
	case api.KindDraft:
		req.kind, req.config = targetConfig, configRequest{
			draft:          asked.Draft.Entry,
			staticOnly:     asked.Draft.StaticOnly,
			allowNetwork:   asked.Draft.AllowNetwork,
			allowExecution: asked.Draft.AllowExecution,
			reasons:        asked.Draft.Reasons,
		}
	case api.KindPath:
		req.sourceRoot = asked.Root
		return scanPath(ctx, &req, asked.Path)
	case api.KindFile:
		return scanSentFile(ctx, &req, asked.File)
	case api.KindRepository:
		return scanWithoutStarting(ctx, &req, asked.Repository)
	}
	return scan(ctx, &req)
}

// scanSentFile keeps the file on disk while it is scanned, since its name and its kind decide how it is read.
func scanSentFile(ctx context.Context, req *scanRequest, file *text.File) (*model.ScanResult, error) {
	scratch, err := os.MkdirTemp("", "mcpvet-")
	if err != nil {
		return nil, files.Cause(err)
	}
	defer os.RemoveAll(scratch)
	folder := filepath.Join(files.RealPath(scratch), "SKILL.md") // a skill is named after its folder, and this one has none
	defer files.ShowFrom(folder)()
	path := filepath.Join(folder, file.Name)
	if err := cmp.Or(os.Mkdir(folder, 0o700), os.WriteFile(path, []byte(file.Text), 0o600)); err != nil {
		return nil, files.Error("the file", err)
	}
	req.workDir = folder
	return scanPath(ctx, req, path)
}

// scanPath understands a path as "mcpvet PATH" does.
func scanPath(ctx context.Context, req *scanRequest, path string) (*model.ScanResult, error) {
	t, err := target.OfPath(path)
	if t.Kind == target.Image {
		err = errors.New("is a container image, which has to be started to be listed; scan it from the command line")
	}
	if err != nil {
		return nil, files.Error(files.DisplayPath(path), target.WithoutAdvice(err))
	}
	result, err := scanWithoutStarting(ctx, req, t)
	if err == nil && t.Kind == target.Archive && result.Status == model.StatusError {
		return nil, result.Servers[0].Server.Failure // the file is at fault, and no server
	}
	return result, err
}

func scanWithoutStarting(ctx context.Context, req *scanRequest, t target.Target) (*model.ScanResult, error) {
	req.setTarget(t)
	req.forStranger, req.config.staticOnly = true, true
	req.config.reasons.StaticOnly = "nothing is started or contacted for this kind of target"
	return scan(ctx, req)
}
