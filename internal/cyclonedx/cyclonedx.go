// Package cyclonedx writes a scan as a CycloneDX 1.6 bill of materials.
//
// A local server is a component, and a remote one a service. There is one for each entry, so that
// each keeps its own machine and verdict. Libraries and advisories are listed once.
// A hook, a skill, a setting or an instruction file is a component too.
package cyclonedx

import (
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
)

// A bom gathers what servers share. The servers themselves are written one at a time, since a fleet has many.
type bom struct {
	components, services []int // indexes of servers
	libraries            map[string]bomItem
	dependencies         []bomDependency
	vulnerabilities      []*bomVulnerability
	byID                 map[string]*bomVulnerability
	affected             map[[2]string]bool // by advisory and reference
}

// Write writes the bill of materials as JSON.
func Write(w io.Writer, r *model.ScanResult) error {
	b := &bom{libraries: map[string]bomItem{}, byID: map[string]*bomVulnerability{}, affected: map[[2]string]bool{}}
	for i, one := range r.Servers {
		b.addServer(i, one)
	}
	j := document.NewJSONIndenter(w)
	header := document.MustMarshalJSON(newBOMHeader(r))
	j.Write(header[:len(header)-1])
	libraries := slices.Sorted(maps.Keys(b.libraries))
	items, summaries := r.Agent.AllItems(), r.ItemSummaries()
	writeArray := func(key string, n int, element func(i int) any) {
		j.Write([]byte(`,"` + key + `":`))
		j.WriteArray(n, func(i int) { j.Write(document.MustMarshalJSON(element(i))) })
	}
	writeArray("components", len(b.components)+len(libraries)+len(items), func(i int) any {
		if n := i - len(b.components) - len(libraries); n >= 0 {
			return newBOMAgentItem(r, n, summaries[items[n].Name])
		}
		if i >= len(b.components) {
			return b.libraries[libraries[i-len(b.components)]]
		}
		return newBOMServer(r, b.components[i])
	})
	writeArray("services", len(b.services), func(i int) any { return newBOMServer(r, b.services[i]) })
	writeArray("dependencies", len(b.dependencies), func(i int) any { return b.dependencies[i] })
	writeArray("vulnerabilities", len(b.vulnerabilities), func(i int) any { return b.vulnerabilities[i] })
	if r.Status != model.StatusCompleted {
		j.Write([]byte(`,"compositions":[{"aggregate":"incomplete"}]`))
	}
	j.Write([]byte("}"))
	return j.Finish()
}

func newBOMHeader(r *model.ScanResult) bomHeader {
	h := bomHeader{
		Schema: "http://cyclonedx.org/schema/bom-1.6.schema.json", Format: "CycloneDX", SpecVersion: "1.6",
		SerialNumber: "urn:uuid:" + r.ID, Version: 1,
	}
	h.Metadata.Timestamp = r.Started.UTC().Format(time.RFC3339)
	h.Metadata.Tools.Components = []bomItem{{Type: "application", Name: "mcpvet", Version: model.ScannerVersion()}}
	h.Metadata.Properties.add("status", string(r.Status))
	h.Metadata.Properties.add("verdict", string(r.Verdict))
	if !r.ListOnly {
		h.Metadata.Properties.add("findings", r.Summary.DescribeCounts())
	}
	for _, g := range r.Gaps {
		h.Metadata.Properties.add("gap", string(g.Reason)+": "+g.Detail)
	}
	return h
}

func serverRef(index int) string { return fmt.Sprintf("server-%d", index+1) }

func (b *bom) addServer(index int, one *model.ServerResult) {
	ref, main := serverRef(index), one.Server.Row().Run
	if main.Kind == model.RunHost {
		b.services = append(b.services, index)
	} else {
		b.components = append(b.components, index)
	}
	uses := map[string]bool{}
	refOf := func(release model.Release) string {
		library := newBOMPackage("library", release)
		if main.Kind == model.RunPackage && library.PURL == packageURL(main.Release()) {
			return ref
		}
		library.Ref = library.PURL
		b.libraries[library.Ref], uses[library.Ref] = library, true
		return library.Ref
	}
	for _, release := range one.Server.Releases() {
		if release.Key() != main.Release().Key() || release.Version != "" && main.IsPinned() {
			refOf(release)
		}
	}
	for _, run := range one.Server.Footprint.Shown {
		if run.Kind == model.RunPackage && run.Name != main.Name {
			refOf(run.Release())
		}
	}
	findings := slices.Clone(one.Findings)
	for _, f := range one.Accepted {
		findings = append(findings, f.Finding)
	}
	for _, f := range findings {
		id, isAdvisory := strings.CutPrefix(string(f.Rule), "osv/")
		if release := model.ParseRelease(f.Evidence); isAdvisory && release.Ecosystem != "" {
			b.addAdvisory(id, f, refOf(release))
		} else if isAdvisory {
			b.addAdvisory(id, f, ref)
		}
	}
	if len(uses) > 0 { // an empty list would claim that there are none
		b.dependencies = append(b.dependencies, bomDependency{ref, slices.Sorted(maps.Keys(uses))})
	}
}

func (b *bom) addAdvisory(id string, f model.Finding, ref string) {
	inOSV := func(id string) bomReference {
		return bomReference{id, bomSource{"OSV", "https://osv.dev/vulnerability/" + url.PathEscape(id)}}
	}
	v := b.byID[id]
	if v == nil {
		v = &bomVulnerability{
			bomReference: inOSV(id), Ratings: []bomRating{{f.Severity}}, Description: f.Title, Recommendation: f.Remediation,
		}
		for _, alias := range f.Aliases {
			if alias != id {
				v.References = append(v.References, inOSV(alias))
			}
		}
		if cwe, err := strconv.Atoi(strings.TrimPrefix(f.CWE, "CWE-")); err == nil && cwe > 0 {
			v.CWEs = []int{cwe}
		}
		b.byID[id], b.vulnerabilities = v, append(b.vulnerabilities, v)
	}
	if !b.affected[[2]string{id, ref}] {
		b.affected[[2]string{id, ref}], v.Affects = true, append(v.Affects, bomRef{ref})
	}
}

func newBOMServer(r *model.ScanResult, index int) bomItem {
	one := r.Servers[index]
	s, row := one.Server, one.Server.Row()
	item := bomItem{Type: "application", Name: row.Name, Version: row.Version}
	switch row.Kind {
	case model.RunPackage:
		item = newBOMPackage("application", row.Run.Release())
		item.Hashes = archiveHashes(s.Origin)
	case model.RunImage:
		item = newBOMImage(row.Run)
	case model.RunHost:
		item.Type, item.Endpoints = "", []string{serviceAddress(s, row.Run)}
		if s.Auth != model.AuthNotApplicable {
			asks := s.Auth != model.AuthNone
			item.Authenticated = &asks
		}
	}
	if row.Disabled && item.Type != "" {
		item.Scope = "excluded"
	}
	item.Ref, item.Properties = serverRef(index), serverProperties(one, row)
	if !r.ListOnly {
		item.Properties.add("findings", one.Summary.DescribeCounts())
	}
	return item
}

func serverProperties(one *model.ServerResult, row model.ServerRow) bomProperties {
	var p bomProperties
	p.add("server", row.Name)
	p.add("machine", row.Machine)
	p.add("client", row.Client)
	p.add("file", row.File)
	if row.Disabled {
		p.add("disabled", "true")
	}
	if row.Guarded {
		p.add("guarded", "true")
	}
	for _, run := range one.Server.Footprint.Shown {
		if run.Role != model.RoleIncidental {
			p.add("runs", redact.Shown(run.String(), 300))
		}
	}
	p.add("verdict", string(one.Verdict))
	p.add("capability", one.AbilityNames()...)
	for _, tool := range one.Server.Lists[model.ListTools].Items {
		p.add("tool", redact.Shown(tool.Name(), findings.LongestSubject))
	}
	p.add("not-compared", one.NotCompared...)
	for _, g := range one.Gaps {
		p.add("gap", string(g.Reason)+": "+g.Detail)
	}
	return p
}

// newBOMAgentItem describes a hook, a skill or the like. Its digest is mcpvet's own, over all its files, so it is no hash.
func newBOMAgentItem(r *model.ScanResult, index int, counts model.Summary) bomItem {
	item := r.Agent.Items[index]
	component := bomItem{Type: "file", Ref: fmt.Sprintf("item-%d", index+1), Name: item.Name}
	if item.Kind == model.AgentHook || item.Kind == model.AgentSkill {
		component.Type = "application"
	}
	p := &component.Properties
	p.add("kind", string(item.Kind))
	p.add("machine", item.Machine)
	p.add("client", item.Client)
	p.add("file", item.Position.File)
	p.add("summary", item.Summary)
	p.add("digest", item.Digest)
	p.add("verdict", string(item.Verdict))
	if !r.ListOnly {
		p.add("findings", counts.DescribeCounts())
	}
	return component
}
