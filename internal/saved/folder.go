package saved

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/config"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// mergeShards makes one scan of the shards' reports in a folder. A shard that is missing is a gap.
func (c *Input) mergeShards(dir string) {
	first, copies := c.shards[0], map[int]int{}
	mismatch := func(detail string) {
		c.Gaps = append(c.Gaps, model.Gap{Reason: model.GapShard, Location: files.DisplayPath(dir), Detail: detail})
	}
	for _, part := range c.shards {
		if part.Count != first.Count || part.List != first.List {
			mismatch(fmt.Sprintf("shards %s and %s were cut from different lists, so servers may be missing; "+
				"scan them all again from the same files", first, part))
			continue
		}
		copies[part.Index]++
		if copies[part.Index] == 2 {
			mismatch(fmt.Sprintf("shard %s is there more than once", part))
		}
	}
	var missing []string
	for index := 1; index <= min(first.Count, limits.ConfigEntries); index++ {
		if copies[index] == 0 {
			missing = append(missing, model.Shard{Index: index, Count: first.Count}.String())
		}
	}
	if len(missing) > 0 {
		mismatch("there is no report of shard " + strings.Join(missing, ", "))
		c.Subset = true
	}
	c.Gaps = config.WithoutRepeats(c.Gaps) // each shard read the same files
	slices.SortStableFunc(c.Servers, func(a, b *model.Snapshot) int {
		return cmp.Or(cmp.Compare(a.Position.File, b.Position.File), cmp.Compare(a.Position.Line, b.Position.Line),
			cmp.Compare(a.Position.Column, b.Position.Column))
	})
}

// Folder reads every JSON file below dir. One that cannot be read is a gap.
func (r Reader) Folder(dir string) (Input, error) {
	all := Input{Several: true}
	all.addFolder(r, dir)
	switch {
	case len(all.shards) > 0:
		all.mergeShards(dir)
	case len(all.Servers) == 0 && len(all.Gaps) > 0:
		return Input{}, fmt.Errorf("%s: no file in it could be read: %s", dir, all.Gaps[0].Detail)
	case len(all.Servers) == 0 && all.Agent == nil:
		return Input{}, fmt.Errorf("%s: there is no .json file in this folder", dir)
	}
	makeNamesUnique(all.Servers)
	return all, nil
}

var savedExtensions = text.WordSet(".json .jsonc .json5")

// addFolder follows links, and enters each folder once.
func (c *Input) addFolder(r Reader, dir string) {
	root, disk, seen := filepath.ToSlash(filepath.Clean(dir)), new(files.Disk), map[string]bool{}
	isNew := func(folder string) bool {
		real, _ := disk.Resolve(folder)
		known := seen[real]
		seen[real] = true
		return !known
	}
	enter := func(folder string, _ fs.DirEntry, _ bool) bool {
		info, err := os.Stat(folder)
		return err == nil && info.IsDir() && !(files.VersionControl|files.Installed).Covers(os.ReadDir, folder) && isNew(folder)
	}
	isNew(root)
	var names []string
	for folder := range (files.Walker{List: os.ReadDir, Enter: enter}).Walk(root) {
		if folder.Err != nil {
			c.addUnreadable(folder.Path, files.Error(folder.Path, folder.Err))
		}
		for _, entry := range folder.Entries {
			names = append(names, folder.PathOf(entry))
		}
	}
	slices.SortFunc(names, files.ComparePaths)
	for _, path := range names {
		info, err := os.Stat(path)
		switch extension := filepath.Ext(path); {
		case err != nil: // a dangling link may have stood for a file or for a folder
			c.addUnreadable(path, files.Error(path, err))
		case info.IsDir() || !savedExtensions[strings.ToLower(extension)]:
		case !info.Mode().IsRegular(): // opening a pipe would wait for ever
			c.addUnreadable(path, fmt.Errorf("%s: not a regular file", path))
		default:
			c.addFile(r, path, strings.TrimSuffix(strings.TrimPrefix(path, root+"/"), extension))
		}
	}
}

func (c *Input) addUnreadable(path string, err error) {
	c.Gaps = append(c.Gaps, model.Gap{Reason: model.GapUnreadable, Location: files.DisplayPath(path), Detail: err.Error()})
}

func (c *Input) addFile(r Reader, path, fallbackName string) {
	one, err := r.File(path)
	if err != nil {
		c.addUnreadable(path, err)
	}
	for _, s := range one.Servers {
		s.Name = cmp.Or(s.Label(), fallbackName)
	}
	c.Servers = append(c.Servers, one.Servers...)
	c.Gaps = append(c.Gaps, one.Gaps...)
	c.Findings = append(c.Findings, one.Findings...)
	c.shards = append(c.shards, one.shards...)
	c.Agent = c.Agent.Join(one.Agent)
}

// makeNamesUnique adds the address to each name that several servers of one machine claim.
func makeNamesUnique(servers []*model.Snapshot) {
	severalMachines := model.SpansMachines(servers)
	claimOf := func(s *model.Snapshot) [2]string {
		if severalMachines {
			return [2]string{s.Name, s.Machine}
		}
		return [2]string{s.Name}
	}
	claims := map[[2]string]int{}
	for _, s := range servers {
		claims[claimOf(s)]++
	}
	for _, s := range servers {
		if claims[claimOf(s)] > 1 {
			s.Name += " (" + s.Address + ")"
		}
	}
}
