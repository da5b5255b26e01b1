// The flag -since, and the policy that goes with it.

package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/policy"
	"mcpvet/internal/since"
)

var sinceFlag = cliFlag{
	name: "since", value: "REF",
	help: "review a change: compare with a git revision, and start nothing (default target: this folder)",
	set: func(c *scanCommand, ref string) error {
		if c.sinceRef = ref; ref == "" {
			return errors.New("needs a git revision, such as origin/main")
		}
		return nil
	},
	conflicts: []conflict{
		notWith("baseline diff", "-since compares with a git revision, and needs no baseline; leave out -since, or -baseline and -diff"),
		notWith("list", "-list checks nothing, so it cannot review a change"),
		notWith("discover server shard", "-since reviews all of a project's files, so it cannot go with -discover, -server or -shard"),
		notWith("allow-remote-network allow-local-execution fetch", "-since starts and contacts nothing"),
	},
}

// openRevision readies -since. It comes before the policy, which is read from the revision.
func (cmd *scanCommand) openRevision() error {
	req := &cmd.request
	if cmd.sinceRef == "" {
		return nil
	}
	for _, c := range sinceFlag.conflicts {
		if err := c(cmd, sinceFlag.name); err != nil {
			return err
		}
	}
	targets := req.config.paths
	if req.kind == targetSkill && !files.IsRegular(req.path) {
		targets = []string{req.path}
	}
	if len(targets) == 0 || slices.Contains(targets, "-") {
		return errors.New("-since compares a project's files: give -config a folder or a file, or -skill a folder")
	}
	base, err := since.Open(context.Background(), req.env, targets[0], cmd.sinceRef)
	if err != nil {
		return fmt.Errorf("-since: %w", err)
	}
	for _, target := range targets[1:] {
		if !base.Holds(target) {
			return fmt.Errorf("-since: %s is not in the same repository as %s", target, targets[0])
		}
	}
	req.since, req.config.staticOnly = &changeReview{Review: since.Review{Base: base}}, true
	return nil
}

// earlierPolicy reads the policy as the revision has it, so that a change cannot excuse itself.
// A policy that the change adds does not apply yet.
func (cmd *scanCommand) earlierPolicy() (*policy.Policy, error) {
	review := cmd.request.since
	review.PolicyPath, _ = filepath.Abs(cmd.policyPath)
	file, err := files.ReadRegular(review.Tree, review.PolicyPath, limits.PolicyBytes)
	if errors.Is(err, fs.ErrNotExist) && files.IsRegular(cmd.policyPath) {
		return &policy.Policy{}, nil
	} else if err != nil {
		return nil, err
	}
	earlier, err := policy.Read(file, findRule)
	if err != nil {
		return nil, fmt.Errorf("the policy as %s has it: %w", review.Ref, err)
	}
	return earlier, nil
}
