package main

import (
	"context"
	"fmt"
	"os"
)

// collectSource reads the source tree that -source names.
func collectSource(ctx context.Context, req *scanRequest) (collection, error) {
	if info, err := os.Stat(req.path); err != nil {
		return collection{}, fileError(req.path, err)
	} else if !info.IsDir() {
		return collection{}, fmt.Errorf("%s: not a folder; give -source the folder that holds the server's code", req.path)
	}
	// A root refuses to open anything outside the tree, even if a link changes during the scan.
	root, err := os.OpenRoot(req.path)
	if err != nil {
		return collection{}, fileError(req.path, err)
	}
	defer root.Close()
	req.progress("reading source")
	s := newSnapshot(transportSource, displayPath(req.path))
	readSource(ctx, s, root.FS(), sourceOptions{prefix: s.address, listOnly: req.listOnly})
	if req.advisories.wanted() {
		(&dependencyTree{files: root.FS(), root: s.address, into: s}).readDependencies(ctx)
	}
	return collection{servers: []*snapshot{s}}, nil
}
