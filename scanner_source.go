package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"

	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/source"
)

// readSource gives the reading of code a -timeout of its own.
func readSource(ctx context.Context, req *scanRequest, s *model.Snapshot, files fs.FS, options source.Options) {
	req.progress("reading source")
	ctx, cancel := context.WithTimeoutCause(ctx, req.timeout, fmt.Errorf("it %w after %v (see -timeout)", model.ErrTimedOut, req.timeout))
	defer cancel()
	options.ListOnly = req.listOnly
	source.Read(ctx, s, files, options)
}

// collectSource reads the source tree that -source names.
func collectSource(ctx context.Context, req *scanRequest) (collection, error) {
	if info, err := os.Stat(req.path); err != nil {
		return collection{}, files.Error(req.path, err)
	} else if !info.IsDir() {
		return collection{}, fmt.Errorf("%s: not a folder; give -source the folder that holds the server's code", req.path)
	}
	// A root refuses to open anything outside the tree, even if a link changes during the scan.
	root, err := os.OpenRoot(req.path)
	if err != nil {
		return collection{}, files.Error(req.path, err)
	}
	defer root.Close()
	s := model.NewSnapshot(model.TransportSource, files.DisplayPath(req.path))
	readSource(ctx, req, s, root.FS(), source.Options{Prefix: s.Address})
	(&packages.DependencyTree{Files: root.FS(), Root: s.Address, Into: s}).ReadDependencies(ctx)
	packages.ObserveForeignDependencies(s)
	return collection{servers: []*model.Snapshot{s}}, nil
}
