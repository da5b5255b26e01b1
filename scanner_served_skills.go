// Judges the skills that a server serves as those in a folder are judged.

package main

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mcpvet/internal/agent"
	"mcpvet/internal/config"
	"mcpvet/internal/files"
	"mcpvet/internal/findings"
	"mcpvet/internal/loaded"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// withServedSkills adds to a server's findings. The rules have read each file as any body, so it leaves out what they
// found under the same rule in the same file.
func withServedSkills(ctx context.Context, s *model.Snapshot, found []model.Finding) []model.Finding {
	skills := loaded.Skills(s)
	if len(skills) == 0 {
		return found
	}
	sighting := func(f model.Finding) string {
		body, _, _ := strings.Cut(f.Location.String(), ".contents")
		return fmt.Sprint(f.Rule, " ", body)
	}
	known := map[string]bool{}
	for _, f := range found {
		known[sighting(f)] = true
	}
	// The secrets in the files are masked in these findings alone: a baseline must pin the files as they were sent.
	var seen []model.Observation
	var secrets redact.Redactor
	secrets.Merge(s.Secrets)
	for _, skill := range skills {
		seen = append(seen, judgeServedSkill(ctx, s, skill, &secrets)...)
	}
	masking := *s
	masking.Secrets = secrets
	found = append(found, slices.DeleteFunc(findings.Make(&masking, seen), func(f model.Finding) bool { return known[sighting(f)] })...)
	findings.Sort(found)
	return found
}

// judgeServedSkill mounts a skill in memory, with nothing of this machine around it. Its gaps go to s.
func judgeServedSkill(ctx context.Context, s *model.Snapshot, skill loaded.Skill, secrets *redact.Redactor) (seen []model.Observation) {
	const folder = "skill"
	contents := map[string]string{}
	for name, f := range skill {
		contents[folder+"/"+name] = f.Content
	}
	fileAt := func(path string) loaded.ServedFile {
		if f, ok := skill[strings.TrimPrefix(path, folder+"/")]; ok {
			return f
		}
		return skill[loaded.MainFile]
	}
	addGaps := func(gaps []model.Gap) {
		for _, gap := range gaps {
			s.AddGap(gap.Reason, fileAt(gap.Location).Location.String(), gap.Detail)
		}
	}
	root, _ := filepath.Abs("/served") // with a drive, on Windows
	var mounting model.Snapshot
	search := agent.NewSearch(ctx, config.Host{
		System: runtime.GOOS, WorkDir: root, Private: true, Files: files.Mount(root, packages.InMemory(contents, &mounting), nil),
	})
	addGaps(mounting.Gaps)
	var items []*agent.Item
	err := search.AddSkills(folder+"/"+loaded.MainFile, nil)
	if err == nil {
		items, err = search.Finish()
	}
	if err != nil {
		addGaps([]model.Gap{{Reason: model.GapUnreadable, Detail: err.Error()}})
	}
	for _, item := range items {
		read := judgeItem(ctx, item)
		addGaps(read.Gaps)
		secrets.Merge(read.Secrets)
		for _, o := range read.Observations {
			f := fileAt(o.Position.File)
			o.Subject, o.Location, o.Position = f.URI, f.Location, text.Position{} // it is in no file of the user's
			seen = append(seen, o)
		}
	}
	return seen
}
