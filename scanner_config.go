package main

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"mcpvet/internal/config"
	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// A configRequest says which configurations to read, and what may be done with their entries.
type configRequest struct {
	paths    []string // files, folders to search, or "-" for the request's input
	discover bool
	// draft is an entry or a whole configuration that someone else sent. None of
	// the operator's variables is expanded in it, and no file that it names is read.
	draft string

	allowNetwork   bool
	allowExecution bool
	staticOnly     bool // leaving entries uninspected is the intent, and no gap
	reasons        model.SkipReasons

	servers []string // the entries to scan; all if empty
	shard   model.Shard
	jobs    int // defaultJobs if 0
}

// collectConfig turns each entry of the configurations into a snapshot.
func collectConfig(ctx context.Context, req *scanRequest) (collection, error) {
	host, err := newHost(ctx, req)
	if err != nil {
		return collection{}, err
	}
	inventory, err := readConfigurations(req, host)
	if err != nil {
		return collection{}, err
	}
	entries, gaps, err := inventory.Finish()
	if err != nil {
		return collection{}, err
	}
	entries, err = pickEntries(entries, req)
	if err != nil {
		return collection{}, err
	}
	found := collection{several: true, gaps: gaps, subset: len(req.config.servers) > 0 || req.config.shard.Count > 1}
	for _, f := range inventory.Files {
		found.files = append(found.files, f.Name)
	}
	entries, found.shard = takeShard(entries, req.config.shard)

	members := make([]*fleetMember, len(entries))
	model.InParallel(len(entries), runtime.GOMAXPROCS(0), func(i int) { members[i] = vetEntry(req, host, entries[i]) })
	if err := inspectFleet(ctx, req, members); err != nil {
		return collection{}, err
	}
	for _, m := range members {
		found.servers = append(found.servers, m.snapshot())
	}
	found.noteEntries(req, host, entries)
	err = found.addAgentFiles(ctx, req, host, inventory)
	return found, err
}

// readConfigurations fails if nothing that the user named can be read. Otherwise what cannot be read is a gap.
func readConfigurations(req *scanRequest, host config.Host) (*config.Inventory, error) {
	inventory := config.NewInventory(host)
	if req.config.draft != "" {
		if err := inventory.AddText("the entry", model.ScopeDraft, req.config.draft); err != nil {
			return nil, err
		}
	}
	var failures []error
	for _, path := range req.config.paths {
		err := addConfigPath(inventory, path, req)
		if err != nil && !(config.ListsNoServers(err) && (req.target.HoldsAgentFiles || holdsAgentSettings(host, path))) {
			failures = append(failures, err)
			inventory.Gaps = append(inventory.Gaps, model.Gap{
				Reason: model.GapUnreadable, Location: files.DisplayPath(path), Detail: err.Error(),
			})
		}
	}
	if req.config.discover {
		req.progress("looking for configurations")
		inventory.Discover()
	} else if len(failures) > 0 && len(inventory.Files) == 0 {
		return nil, errors.Join(failures...)
	}
	return inventory, nil
}

func addConfigPath(inventory *config.Inventory, path string, req *scanRequest) error {
	if path != "-" {
		return inventory.AddPath(path)
	}
	content, err := files.ReadText(req.input, 0)
	if err != nil {
		return files.Error("standard input", err)
	}
	return inventory.AddText("standard input", model.ScopeFile, content)
}

// pickEntries applies -server. A name picks every entry that has it, unless credentials would go to them all.
func pickEntries(entries []*config.Entry, req *scanRequest) ([]*config.Entry, error) {
	if len(req.config.servers) == 0 {
		return entries, nil
	}
	picked := map[*config.Entry]bool{}
	for _, name := range req.config.servers {
		named := slices.DeleteFunc(slices.Clone(entries), func(e *config.Entry) bool {
			return e.Name != name && e.Label != name
		})
		hasCredentials := len(req.endpoint.Env)+len(req.endpoint.Headers) > 0
		if i := slices.IndexFunc(named, func(e *config.Entry) bool { return e.Label == name }); i >= 0 && hasCredentials {
			named = named[i : i+1] // not its other readings
		}
		switch {
		case len(named) == 0:
			return nil, fmt.Errorf("-server: no entry is named %q; there are %s", name, listLabels(entries))
		case len(named) > 1 && hasCredentials:
			return nil, fmt.Errorf("-server: say which %q is to get your -env or -header; there are %s", name,
				listLabels(named))
		}
		for _, e := range named {
			picked[e] = true
		}
	}
	return slices.DeleteFunc(entries, func(e *config.Entry) bool { return !picked[e] }), nil
}

func listLabels(entries []*config.Entry) string {
	var labels []string
	for _, e := range entries {
		labels = append(labels, e.Label)
	}
	shown := text.Clip(new(redact.Redactor).HideAll(strings.Join(labels, ", ")), 500)
	return strings.TrimSuffix(fmt.Sprintf("%d: %s", len(labels), shown), ": ")
}

// takeShard deals the entries out like cards, keeping those that are written
// alike together. It goes by nothing that differs between the shards' machines.
func takeShard(entries []*config.Entry, part model.Shard) ([]*config.Entry, model.Shard) {
	if part.Count == 0 {
		return entries, part
	}
	launches := map[*config.Entry]string{}
	var list []string
	for _, e := range entries {
		launches[e] = e.AsWritten().Launch().JSON().Raw()
		list = append(list, e.Label+" "+launches[e])
	}
	slices.Sort(list)
	digest := sha256.Sum256(text.AppendFields(nil, list...))
	part.List = hex.EncodeToString(digest[:8])

	distinct := slices.Compact(slices.Sorted(maps.Values(launches)))
	return slices.DeleteFunc(entries, func(e *config.Entry) bool {
		rank, _ := slices.BinarySearch(distinct, launches[e])
		return rank%part.Count+1 != part.Index
	}), part
}
