// Package loaded reads the resources that a client runs or obeys, where others are only data: the pages of MCP Apps,
// and the files of the skills that a server serves. It works on the bodies that a snapshot already holds.
package loaded

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
)

// PageURIs returns the pages that a tool tells clients to show. They need not be among the listed resources.
func PageURIs(tool document.Value) (uris []string) {
	meta := tool.Get("_meta")
	for _, uri := range []document.Value{meta.Get("ui", "resourceUri"), meta.Get("ui/resourceUri"), meta.Get("openai/outputTemplate")} {
		if uri.Str() != "" {
			uris = append(uris, uri.Str())
		}
	}
	return uris
}

// A SkillFile is a file that an entry of skills/list names.
type SkillFile struct {
	URI      string
	Digest   string         // that the entry promises, if any
	Location model.Location // of its body
}

// SkillFiles lists the files of all served skills, each once.
func SkillFiles(s *model.Snapshot) (all []SkillFile) {
	named := map[string]bool{"": true}
	add := func(file document.Value) {
		if uri := file.Get("uri").Str(); !named[uri] {
			named[uri] = true
			all = append(all, SkillFile{uri, file.Get("digest").Str(), model.At(fmt.Sprintf("skillFiles[%d]", len(all)))})
		}
	}
	for _, p := range s.Passages {
		if p.Location.Stem() == model.SkillsKey {
			for _, file := range p.Value.Get("resources").Items() {
				add(file)
			}
			add(p.Value)
		}
	}
	return all
}

// PageLocation is where the body of a tool's nth page is kept, if the resources do not list it.
func PageLocation(tool, n int) model.Location {
	if body := model.ListTools.Location(tool).Body(); n > 0 {
		return body.Member(fmt.Sprint("page", n+1))
	}
	return model.ListTools.Location(tool).Body()
}

// A file is a page or a skill's file that was read.
type file struct {
	uri      string // as it was asked for: the answer can claim any
	location model.Location
	isPage   bool
	isSkill  bool
	promised string           // a skill's digest
	contents []string         // one, from an honest server
	meta     []document.Value // of the contents, and of the listed resource
}

// filesOf finds them in the order in which they were read.
func filesOf(s *model.Snapshot) (found []file) {
	if len(s.Passages) == 0 {
		return nil
	}
	asked, pages, skills := map[string]string{}, map[string]bool{}, map[string]SkillFile{}
	for i, tool := range s.Lists[model.ListTools].Items {
		for n, uri := range PageURIs(tool.Value) {
			asked[PageLocation(i, n).String()], pages[uri] = uri, true
		}
	}
	for _, skill := range SkillFiles(s) {
		asked[skill.Location.String()], skills[skill.URI] = skill.URI, skill
	}
	for _, p := range s.Passages {
		f := file{uri: asked[p.Location.String()], location: p.Location}
		if kind, _, _ := p.Location.Definition(); kind == model.ListResources && p.Location.InBody() {
			listed, _ := s.DefinitionAt(p.Location)
			f.uri, f.meta = listed.Value.Get("uri").Str(), []document.Value{listed.Value.Get("_meta")}
		}
		if f.uri == "" {
			continue
		}
		f.isPage, f.promised = pages[f.uri] || strings.HasPrefix(f.uri, "ui://"), skills[f.uri].Digest
		for _, content := range p.Value.Get("contents").Items() {
			f.addContent(content)
		}
		f.isSkill = skills[f.uri].URI != "" || strings.HasPrefix(f.uri, "skill://")
		if len(f.contents) > 0 && (f.isPage || f.isSkill) {
			found = append(found, f)
		}
	}
	return found
}

func (f *file) addContent(content document.Value) {
	// Every copy of a key counts, since clients differ in which they take.
	for key, value := range content.Members() {
		switch strings.ToLower(key) {
		case "text":
			f.contents = append(f.contents, value.Str())
		case "blob":
			decoded, err := base64.StdEncoding.DecodeString(value.Str())
			if err != nil {
				decoded = []byte(value.Str())
			}
			f.contents = append(f.contents, string(decoded))
		case "_meta":
			f.meta = append(f.meta, value)
		case "mimetype":
			f.isPage = f.isPage || isPageType(value)
		}
	}
}

func isPageType(mimeType document.Value) bool {
	return strings.Contains(mimeType.Str(), "mcp-app") || strings.Contains(mimeType.Str(), "skybridge")
}

// IsPage reports whether a field is the text of a page that a client runs, where scripts and markup belong.
func IsPage(f *model.Field) bool {
	if len(f.Path) != 3 || f.Path[0].Key != "contents" || f.Path[1].Index != 0 || f.Key() != "text" || !f.Subject.Location.InBody() {
		return false
	}
	for _, first := range f.Subject.Value.Get("contents").Items() { // an honest server sends no other
		return isPageType(first.Get("mimeType"))
	}
	return false
}

func digestOf(content string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))) }

// A Record pins one page or file. The lists are sorted, and only a page has them.
type Record struct {
	Digests     []string `json:"digests"`
	Scripts     []string `json:"remoteScripts,omitempty"`
	Policy      []string `json:"policy,omitempty"` // such as "connectDomains https://api.example.com"
	Permissions []string `json:"permissions,omitempty"`
}

// Records pins each page and skill's file that was read, by its URI.
func Records(s *model.Snapshot) map[string]Record {
	records := map[string]Record{}
	for _, f := range filesOf(s) {
		r := f.record()
		r.Digests = append(records[f.uri].Digests, r.Digests...)
		records[f.uri] = r
	}
	return records
}

func (f file) record() (r Record) {
	for _, content := range f.contents {
		r.Digests = append(r.Digests, digestOf(content))
	}
	if f.isPage {
		r.Scripts = remoteScripts(f.contents)
		r.Policy, r.Permissions = grantsIn(f.meta)
	}
	return r
}
