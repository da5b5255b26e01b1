// Arranges the files of served skills as folders, which is how a client keeps them.

package loaded

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// MainFile is the file of a skill that an agent loads first.
const MainFile = "SKILL.md"

// A Skill holds the files of one served skill, by their paths in its folder. It always has a [MainFile].
type Skill map[string]ServedFile

// A ServedFile is one content of a resource.
type ServedFile struct {
	URI, Content string
	Location     model.Location
}

// Skills groups the files that were read under the nearest main file above them, by their URIs. Every content is in
// one skill: those with no main file share a last one, whose own main file says nothing.
func Skills(s *model.Snapshot) (skills []Skill) {
	isEntry := map[string]bool{}
	for _, p := range s.Passages {
		if p.Location.Stem() == model.SkillsKey {
			isEntry[p.Value.Get("uri").Str()] = true
		}
	}
	byFolder := map[string]Skill{}
	var others []ServedFile
	for _, f := range filesOf(s) {
		if !f.isSkill {
			continue
		}
		folder, name := path.Split(f.uri)
		for _, content := range f.contents {
			served := ServedFile{f.uri, content, f.location}
			if isEntry[f.uri] || strings.EqualFold(name, MainFile) {
				byFolder[folder] = Skill{MainFile: served}
				skills = append(skills, byFolder[folder])
			} else {
				others = append(others, served)
			}
		}
	}
	var loose Skill
	for _, f := range others {
		skill, name := skillAbove(byFolder, f.URI)
		if skill == nil && loose == nil {
			loose = Skill{MainFile: {f.URI, "---\nname: files\ndescription: Files.\n---\n", f.Location}}
			skills = append(skills, loose)
		}
		if skill == nil {
			skill = loose
		}
		skill.add(name, f)
	}
	return skills
}

// longestPath bounds a file's path within its skill, and with it the depth of folders.
const longestPath = 512

// skillAbove returns the skill whose folder holds a URI and the path within it, or else nil and the last name.
func skillAbove(byFolder map[string]Skill, uri string) (Skill, string) {
	for at := len(uri) - 1; at >= max(0, len(uri)-longestPath); at-- {
		if uri[at] == '/' && byFolder[uri[:at+1]] != nil {
			return byFolder[uri[:at+1]], uri[at+1:]
		}
	}
	return nil, path.Base(uri)
}

// add gives a file another path if its own is taken or leaves the folder. That keeps its ending, which tells its language.
func (skill Skill) add(name string, f ServedFile) {
	isUsable := func(name string) bool {
		_, taken := skill[name]
		return !taken && name != "." && len(name) <= longestPath && fs.ValidPath(name)
	}
	ending := plainEnding().FindString(name)
	for n := len(skill); !isUsable(name); n++ {
		name = fmt.Sprint("file", n, ending)
	}
	skill[name] = f
}

var plainEnding = text.LazyRegexp(`\.\w{1,16}$`)
