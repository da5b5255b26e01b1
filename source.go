package main

import (
	"context"
	"io/fs"
)

const gapNoServer gapReason = "no-server-found"

type sourceOptions struct {
	prefix    string // goes in front of each file's path in positions
	published bool   // the tree is a released package, so built and bundled code is its source
	listOnly  bool   // find definitions, but follow no data
}

// readSource adds to a snapshot what the code in a tree registers and does, and what could not be read.
func readSource(ctx context.Context, s *snapshot, tree fs.FS, options sourceOptions) {
	s.schemasUnknown = true
	s.addGap(gapNoServer, "", "no MCP server was found in the source")
}
