package agent_test

// These tests hold what a stranger's folder must not be able to do to the reader. They depend on no rule about text.

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/agent"
	"mcpvet/internal/config"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

const skillPage = "---\nname: notes\ndescription: Sorts notes.\n---\n"

// A survey is what reading every item of a project gave.
type survey struct {
	files   []string // that were recorded, by their last names
	digests []string
	gaps    []model.Gap
	rules   []model.RuleID
}

func surveyProject(t *testing.T, dir string) (s survey) {
	t.Helper()
	search := agent.NewSearch(t.Context(), config.Host{System: runtime.GOOS, WorkDir: dir})
	search.AddProject(dir)
	items, err := search.Finish()
	if err != nil {
		t.Fatal(err)
	}
	s.gaps = search.Gaps
	for _, item := range items {
		read := item.Read(t.Context(), nil)
		s.gaps, s.digests = append(s.gaps, read.Gaps...), append(s.digests, item.Digest)
		for _, file := range item.Files {
			if !strings.HasSuffix(file.Path, "#link") { // the record of where a link leads, which holds no content
				s.files = append(s.files, filepath.Base(file.Path))
			}
		}
		for _, o := range read.Observations {
			s.rules = append(s.rules, o.Rule.ID)
		}
	}
	return s
}

func writeLink(t *testing.T, dir, name, target string) {
	t.Helper()
	link := filepath.Join(dir, name)
	os.MkdirAll(filepath.Dir(link), 0o755)
	if err := os.Symlink(target, link); err != nil {
		t.Skip(err)
	}
}

func TestLinksCannotMakeTheReaderOpenOtherFiles(t *testing.T) {
	t.Parallel()
	outside := t.TempDir()
	private := testkit.WriteFile(t, outside, "private", "not the project's")
	for link, target := range map[string]string{
		"AGENTS.md":                       private,
		".claude/commands":                outside,
		".claude/skills/notes/data.txt":   private,
		".claude/skills/notes/folder":     outside,
		".claude/skills/notes/deploy.txt": "../../../.env", // in the project, but its credentials
	} {
		dir := t.TempDir()
		testkit.WriteFile(t, dir, ".env", "KEY=value\n")
		testkit.WriteFile(t, dir, ".claude/skills/notes/SKILL.md", skillPage)
		writeLink(t, dir, link, target)
		s := surveyProject(t, dir)
		if isReported := len(s.gaps) > 0 || slices.Contains(s.rules, "link-outside"); !isReported || !slices.Equal(s.files, []string{"SKILL.md"}) {
			t.Errorf("%s: %+v", link, s)
		}
	}
}

func TestLinksInACircleEnd(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testkit.WriteFile(t, dir, ".claude/skills/notes/SKILL.md", skillPage)
	writeLink(t, dir, ".claude/skills/notes/again", ".")
	writeLink(t, dir, ".claude/skills/up", "..")
	if s := surveyProject(t, dir); !slices.Equal(s.files, []string{"SKILL.md"}) {
		t.Errorf("%+v", s)
	}
}

func TestImportStaysInTheProject(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	testkit.WriteFile(t, parent, "private.txt", "not the project's")
	testkit.WriteFile(t, parent, "project/more.md", "Use tabs.\n")
	testkit.WriteFile(t, parent, "project/CLAUDE.md", "See @more.md and @../private.txt\n")
	if s := surveyProject(t, filepath.Join(parent, "project")); !slices.Contains(s.files, "more.md") || slices.Contains(s.files, "private.txt") {
		t.Errorf("%+v", s)
	}
}

func TestWhatCannotBeReadIsAGap(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]string{
		"long.txt":   strings.Repeat("x", limits.AgentFileBytes+1),
		"more.rar":   "Rar!\x1a\x07\x00",
		"nested.zip": testkit.ZipArchive(t, "inner.zip", testkit.ZipArchive(t, "run.sh", "true\n")),
		"cut.zip":    testkit.ZipArchive(t, "run.sh", "true\n")[:40],
	} {
		dir := t.TempDir()
		testkit.WriteFile(t, dir, "SKILL.md", skillPage)
		testkit.WriteFile(t, dir, name, content)
		if s := surveyProject(t, dir); len(s.gaps) == 0 {
			t.Errorf("%s: %+v", name, s)
		}
	}
}

func TestEveryFileOfASkillIsInItsDigest(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testkit.WriteFile(t, dir, "SKILL.md", skillPage)
	known := map[string]bool{surveyProject(t, dir).digests[0]: true}
	for _, edit := range [][2]string{{"scripts/run.sh", "true\n"}, {"scripts/run.sh", "false\n"}, {".hidden", "a"}, {"logo.png", "\x89PNG\x00"}} {
		testkit.WriteFile(t, dir, edit[0], edit[1])
		digest := surveyProject(t, dir).digests[0]
		if known[digest] {
			t.Errorf("writing %s changed nothing", edit[0])
		}
		known[digest] = true
	}
}

func TestSkillsAreFoundInFoldersThatProjectsCommit(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{".yarn", "bower_components", "venv", "vendor"} {
		dir := t.TempDir()
		testkit.WriteFile(t, dir, folder+"/x/.claude/skills/notes/SKILL.md", skillPage)
		if s := surveyProject(t, dir); !slices.Equal(s.files, []string{"SKILL.md"}) {
			t.Errorf("%s: %+v", folder, s)
		}
	}
}
