// The collectors for targets that hold several kinds of thing: a folder, a repository, and an archive.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/git"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/source"
	"mcpvet/internal/target"
	"mcpvet/internal/text"
)

// collectFolder reads a folder as -config does, and as -source does too if it holds a server's code.
func collectFolder(ctx context.Context, req *scanRequest) (collection, error) {
	found, err := collectConfig(ctx, req)
	if err != nil || len(req.config.servers) > 0 || req.config.shard.Index > 1 || req.since != nil || req.recordOnly {
		return found, err
	}
	ofCode := *req
	ofCode.path = req.config.paths[0]
	root, err := os.OpenRoot(ofCode.path)
	if err != nil {
		return found, files.Error(ofCode.path, err)
	}
	defer root.Close()
	req.progress("looking for a server's code")
	var holdings []string
	if len(found.files) > 0 {
		holdings = append(holdings, text.Plural(len(found.files), "configuration file"))
	}
	if len(found.agent.survey.AllItems()) > 0 {
		holdings = append(holdings, found.agent.survey.String())
	}
	if !source.HoldsServer(ctx, root.FS()) {
		found.holdings = strings.Join(append(holdings, "no server's code"), ", ")
		return found, nil
	}
	code, err := collectSource(ctx, &ofCode)
	for _, s := range code.servers {
		// It has a name that no entry can have, and is not compared with the entry that starts it.
		s.Name, s.Clients = cmp.Or(s.Label(), "server")+" (source)", []string{"its source"}
	}
	found.servers, found.holdings = append(found.servers, code.servers...), strings.Join(append(holdings, "a server's code"), ", ")
	return found, err
}

// collectRepository clones a repository, and reads it as a folder.
func collectRepository(ctx context.Context, req *scanRequest) (collection, error) {
	remote := req.target.Remote
	var secrets redact.Redactor
	address := secrets.HideInURL(remote.URL)
	limit := cmp.Or(req.packages.fetchTimeout, defaultFetchTimeout)
	late := fmt.Errorf("the clone %w after %v", model.ErrTimedOut, limit)
	if !req.forStranger {
		late = fmt.Errorf("%w (see -fetch-timeout)", late)
	}
	timed, cancel := context.WithTimeoutCause(ctx, limit, late)
	defer cancel()
	req.progress("cloning")
	clone, err := git.ShallowClone(timed, req.env, remote.URL, remote.Name(), remote.RefAndPath)
	if err != nil {
		failure := fmt.Errorf("cannot clone %s: %s", address, secrets.HideAll(err.Error()))
		if errors.As(err, new(git.RemoteError)) || timed.Err() != nil {
			failure = model.UnreachableError{Cause: failure}
		}
		return collection{}, failure
	}
	defer clone.Remove()
	defer files.ShowFrom(clone.Root)()

	inner := *req
	inner.workDir, inner.config.paths = clone.Root, []string{clone.Path}
	if files.IsRegular(clone.Path) { // the page of a file: what it means depends on the folder around it
		inner.config.paths[0] = projectAround(clone.Root, clone.Path)
	}
	found, err := collectFolder(ctx, &inner)
	found.gaps = append(found.gaps, clone.Gaps...)
	where := strings.TrimSuffix(" at "+clone.Commit[:12]+", in "+files.DisplayPath(inner.config.paths[0]), ", in .")
	found.holdings = address + where + ": " + found.holdings
	return found, err
}

// projectAround returns the folder of a file, or the project whose client's folder, such as .claude, the file lies in.
func projectAround(root, file string) string {
	above, _, _ := strings.Cut(strings.TrimPrefix(filepath.Dir(file), root), string(filepath.Separator)+".")
	return root + above
}

// collectArchive reads an archive as -package does, together with a bundle's launch and any skills or hooks.
func collectArchive(ctx context.Context, req *scanRequest) (collection, error) {
	found, err := collectPackage(ctx, req)
	if err != nil || found.servers[0].Failure != nil {
		return found, err
	}
	s := found.servers[0]
	if manifest := req.target.BundleManifest; manifest != "" {
		ofLaunch := *req
		ofLaunch.config = configRequest{draft: manifest, staticOnly: true}
		entries, err := collectConfig(ctx, &ofLaunch)
		if err != nil {
			s.AddGap(model.GapMalformed, "manifest.json", err.Error())
		}
		for _, entry := range entries.servers {
			s.Secrets.Merge(entry.Secrets)
			s.Absorb(model.Ledger{Observations: entry.Observations, Gaps: entry.Gaps})
		}
	}
	if req.target.HoldsAgentFiles {
		skills, err := collectSkills(ctx, req)
		if err != nil { // a client's folder need hold nothing that an agent loads
			return found, ctx.Err()
		}
		skills.servers = append(skills.servers, s)
		return skills, nil
	}
	return found, nil
}

// collectorOf returns the collector for a bare argument that no flag's collector covers, or nil.
func collectorOf(t target.Target) func(context.Context, *scanRequest) (collection, error) {
	switch t.Kind {
	case target.Folder:
		return collectFolder
	case target.Repository:
		return collectRepository
	case target.Archive:
		return collectArchive
	}
	return nil
}
