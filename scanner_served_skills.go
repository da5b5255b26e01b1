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

// judgedSkills is what was seen in the skills of one server.
type judgedSkills struct {
	seen []model.Observation
	// secrets are masked in the findings on the skills alone: a baseline must pin the files as they were sent.
	secrets redact.Redactor
}

// judgeServedSkills adds to s the skills' gaps and the packages that they start, so it comes before the advisories.
func judgeServedSkills(ctx context.Context, s *model.Snapshot) (served judgedSkills) {
	for _, skill := range loaded.Skills(s) {
		served.judge(ctx, s, skill)
	}
	return served
}

// addTo adds to a server's findings. The rules have read each file as any body, so it leaves out what they
// found under the same rule in the same file.
func (served judgedSkills) addTo(s *model.Snapshot, found []model.Finding) []model.Finding {
	if len(served.seen) == 0 {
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
	masking := *s
	masking.Secrets = served.secrets
	masking.Secrets.Merge(s.Secrets)
	found = append(found, slices.DeleteFunc(findings.Make(&masking, served.seen), func(f model.Finding) bool { return known[sighting(f)] })...)
	findings.Sort(found)
	return found
}

// judge mounts a skill in memory, with nothing of this machine around it.
func (served *judgedSkills) judge(ctx context.Context, s *model.Snapshot, skill loaded.Skill) {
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
		served.secrets.Merge(read.Secrets)
		for _, d := range read.Dependencies {
			d.Position = text.Position{}
			if !slices.ContainsFunc(s.Dependencies, func(known model.Dependency) bool { return known.Release == d.Release }) { // as in a capture
				s.Dependencies = append(s.Dependencies, d)
			}
		}
		for _, o := range read.Observations {
			f := fileAt(o.Position.File)
			o.Subject, o.Location, o.Position = f.URI, f.Location, text.Position{} // it is in no file of the user's
			served.seen = append(served.seen, o)
		}
	}
}
