package source

import (
	"context"
	"io/fs"

	"mcpvet/internal/model"
)

// Why a part of a tree was not understood.
const (
	gapNoServer   model.GapReason = "no-server-found"
	gapUnparsed   model.GapReason = "unparsed-file"
	gapUnresolved model.GapReason = "unresolved-definition"
	gapLanguage   model.GapReason = "unsupported-language"
)

// Options say what kind of tree is read, and how far.
type Options struct {
	Prefix    string // goes in front of each file's path in positions
	Published bool   // the tree is a released package, so built and bundled code is its source
	ListOnly  bool   // find definitions, but follow no data
	// Listed means that the running server gave the inventory, so what bears only on that is no gap.
	Listed bool
	// ListedTools are the tools in that inventory. Each one whose code cannot be followed is a gap.
	ListedTools []model.Definition
	// Followed are the folders of installed packages that hold a part of the server, and are read too.
	Followed []string
}

// Read adds to a snapshot what the code in a tree registers and does, and what could not be read:
//
//	files → common form → registrations → flows from each tool's arguments
func Read(ctx context.Context, s *model.Snapshot, fsys fs.FS, options Options) {
	gapsBefore := len(s.Gaps)
	tree := readTree(ctx, fsys, options)
	tree.moveGaps(s)
	s.Observations = append(s.Observations, tree.secrets...)

	in := newInterpreter(ctx, newProgram(tree))
	in.discover(false)
	in.discover(true)
	report := newReporter(in, s)
	tools := report.addDefinitions()
	for kind := range s.Lists {
		s.Lists[kind].Complete = true // gaps say what may be missing
	}
	if !options.ListOnly {
		report.followTools(tools)
		joinBuilds(s.Observations)
	}
	if !options.ListOnly && len(options.ListedTools) > 0 {
		report.followListed()
		report.coverage += "; "
	}

	tree.moveGaps(s) // of the files that were parsed on demand
	if ctx.Err() != nil {
		s.AddGap(model.GapLimit, s.Address, "the code was not read to its end: "+context.Cause(ctx).Error())
	}

	status := model.AnalyzerCompleted
	if len(s.Gaps) > gapsBefore {
		status = model.AnalyzerPartial
	}
	s.AddAnalyzer(model.SourceAnalyzer, status, report.coverage+tree.coverage())
}
