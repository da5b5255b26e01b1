// The formats that list servers and not findings: a table, CSV for a spreadsheet, and CycloneDX for
// whoever keeps bills of materials. All of them, and the overview in HTML, show the same inventoryRow.

package main

import (
	"cmp"
	"encoding/base64"
	"encoding/csv"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// An inventoryRow says which server one is, and where it is in use. Its texts are masked, but not escaped.
type inventoryRow struct {
	Machine, Name, Client, File string
	Kind                        model.RunKind
	Runs                        string // the package, image, host or command
	Version                     string
	Disabled                    bool

	run model.Run
}

func newInventoryRow(s *model.Snapshot) inventoryRow {
	row := inventoryRow{Machine: redact.Shown(s.Machine, 100), Name: serverTitle(s), Kind: model.RunUnknown}
	if s.Entry != nil {
		row.Client, row.File, row.Disabled = s.Entry.Client, s.Entry.Position.File, s.Entry.Disabled
	}
	run, known := s.Footprint.Main()
	if p := s.Origin; p != nil && p.Ecosystem != "" { // what was read says more than what was asked for
		run, known = model.PackageRun(p.Release()), true
	}
	row.run = run
	version := s.Info.Get("version").Str()
	switch {
	case !known:
		row.Runs = s.Address
	case run.Kind == model.RunPackage || run.Kind == model.RunImage:
		// A server's own idea of its version is often not its package's, so it is no stand-in.
		row.Kind, row.Runs, version = run.Kind, run.Name, cmp.Or(run.Version, run.Digest)
	case run.Kind == model.RunHost && (run.Port == "443" || run.Port == "80"):
		row.Kind, row.Runs = run.Kind, run.Name
	case run.Kind == model.RunHost:
		row.Kind, row.Runs = run.Kind, net.JoinHostPort(run.Name, run.Port)
	default:
		row.Kind, row.Runs = run.Kind, run.String()
	}
	row.Runs, row.Version = redact.Shown(row.Runs, 300), redact.Shown(version, 80)
	return row
}

// titleAmong names a server so that it can be told from its namesakes on other machines.
func titleAmong(s *model.Snapshot, severalMachines bool) string {
	if severalMachines && s.Machine != "" {
		return serverTitle(s) + " on " + redact.Shown(s.Machine, 100)
	}
	return serverTitle(s)
}

// abilityNames lists what the tools of a server can do.
func abilityNames(one *model.ServerResult) []string {
	var names []string
	for ability, tools := range one.Abilities() {
		if len(tools) > 0 {
			names = append(names, model.Ability(ability).String())
		}
	}
	return names
}

// countOf is empty for a list that was not read, which is not the same as 0.
func countOf(s *model.Snapshot, kind model.ListKind) string {
	if list := s.Lists[kind]; list.Complete || len(list.Items) > 0 {
		return strconv.Itoa(len(list.Items))
	}
	return ""
}

// serverTable is what -list -format table shows: a row for each server, or the definitions of a single one.
func (p *textPrinter) serverTable(r *model.ScanResult) {
	if !r.Several {
		p.inventoryReport(r)
		return
	}
	table := [][]string{{"MACHINE", "SERVER", "CLIENT", "RUNS", "VERSION", "TOOLS", "FILE"}}
	for _, one := range r.Servers {
		row := newInventoryRow(one.Server)
		if row.Disabled {
			row.Name += " (disabled)"
		}
		table = append(table, []string{
			row.Machine, row.Name, row.Client, text.Clip(row.Runs, 60), text.Clip(row.Version, 20),
			countOf(one.Server, model.ListTools), row.File,
		})
	}
	hasMachines := slices.ContainsFunc(table[1:], func(cells []string) bool { return cells[0] != "" })
	rows, style := make([][]textPiece, len(table)), styleBold
	for i, cells := range table {
		if !hasMachines {
			cells = cells[1:]
		}
		for _, cell := range cells {
			rows[i] = append(rows[i], textPiece{style, cmp.Or(cell, "-")})
		}
		style = stylePlain
	}
	p.columns("", rows)
	p.line()
	p.allGaps(r)
	p.line(faintText("Inventory only: nothing was checked."))
}

// CSV.

// csvColumns are a contract: add at the end, never rename.
var csvColumns = []string{
	"machine", "server", "client", "file", "enabled", "kind", "runs", "version", "verdict", "capabilities",
	"tools", "prompts", "resources", "critical", "high", "medium", "low", "info", "accepted", "gaps", "note",
}

func writeCSV(w io.Writer, r *model.ScanResult) error {
	out := csv.NewWriter(w)
	out.Write(csvColumns)
	for _, one := range r.Servers {
		s, row := one.Server, newInventoryRow(one.Server)
		enabled := "yes"
		if row.Disabled {
			enabled = "no"
		}
		cells := []string{
			row.Machine, row.Name, row.Client, row.File, enabled, string(row.Kind), row.Runs, row.Version,
			string(one.Verdict), strings.Join(abilityNames(one), ", "),
		}
		for i, cell := range cells {
			cells[i] = spreadsheetText(cell)
		}
		cells = append(cells, countOf(s, model.ListTools), countOf(s, model.ListPrompts), countOf(s, model.ListResources))
		sum := one.Summary
		for _, n := range []int{sum.Critical, sum.High, sum.Medium, sum.Low, sum.Info, sum.Accepted} {
			if r.ListOnly { // nothing was looked for
				cells = append(cells, "")
			} else {
				cells = append(cells, strconv.Itoa(n))
			}
		}
		notes := slices.Clone(one.NotCompared)
		for i, what := range notes {
			notes[i] = "not compared: " + what
		}
		if len(one.Gaps) > 0 {
			notes = append(notes, one.Gaps[0].Detail)
		}
		out.Write(append(cells, strconv.Itoa(len(one.Gaps)), spreadsheetText(strings.Join(notes, ". "))))
	}
	// What could not be read may hold servers, so it has a row too: a short inventory must not pass for a whole one.
	for _, g := range r.Gaps {
		known := map[string]string{
			"file": g.Location, "verdict": string(model.VerdictUnknown), "gaps": "1", "note": g.Detail,
		}
		cells := make([]string, len(csvColumns))
		for i, column := range csvColumns {
			cells[i] = known[column]
			if column != "gaps" {
				cells[i] = spreadsheetText(cells[i])
			}
		}
		out.Write(cells)
	}
	out.Flush()
	return out.Error()
}

var (
	// formulaStart also looks behind a semicolon, at which spreadsheets in many countries split a line.
	formulaStart = text.LazyRegexp(`(^|;)([\s\pZ"]*[=+\-@＝＋－＠])`)
	// numberOrDate is what a spreadsheet would rewrite, as it makes 1.1 of the version 1.10.
	numberOrDate = text.LazyRegexp(`^\s*(\d*\.?\d+([eE][+-]?\d+)?|\d+([-/:]\d+){1,2})\s*$`)
)

// spreadsheetText puts an apostrophe before whatever a spreadsheet would not take for text.
func spreadsheetText(cell string) string {
	cell = formulaStart().ReplaceAllString(text.Visible(cell), "$1'$2")
	if numberOrDate().MatchString(cell) {
		return "'" + cell
	}
	return cell
}

// CycloneDX 1.6. A server that runs here is a component, and a remote one a service. There is one for each
// entry, so that each keeps its own machine and verdict. Libraries and advisories are listed once.

type bomHeader struct {
	Schema       string `json:"$schema"`
	Format       string `json:"bomFormat"`
	SpecVersion  string `json:"specVersion"`
	SerialNumber string `json:"serialNumber"`
	Version      int    `json:"version"`
	Metadata     struct {
		Timestamp string `json:"timestamp"`
		Tools     struct {
			Components []bomItem `json:"components"`
		} `json:"tools"`
		Properties bomProperties `json:"properties"`
	} `json:"metadata"`
}

// A bomItem is a component, or a service if it has no type.
type bomItem struct {
	Type          string        `json:"type,omitempty"`
	Ref           string        `json:"bom-ref,omitempty"`
	Name          string        `json:"name"`
	Version       string        `json:"version,omitempty"`
	Scope         string        `json:"scope,omitempty"`
	PURL          string        `json:"purl,omitempty"`
	Hashes        []bomHash     `json:"hashes,omitempty"`
	Endpoints     []string      `json:"endpoints,omitempty"`
	Authenticated *bool         `json:"authenticated,omitempty"`
	Properties    bomProperties `json:"properties,omitempty"`
}

type bomHash struct {
	Algorithm string `json:"alg"`
	Content   string `json:"content"`
}

type bomProperty struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type bomProperties []bomProperty

// add makes a property of each value that is not empty.
func (p *bomProperties) add(name string, values ...string) {
	for _, value := range values {
		if value != "" {
			*p = append(*p, bomProperty{"mcpvet:" + name, value})
		}
	}
}

type bomDependency struct {
	Ref       string   `json:"ref"`
	DependsOn []string `json:"dependsOn"`
}

type bomRef struct {
	Ref string `json:"ref"`
}

type bomSource struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

type bomReference struct {
	ID     string    `json:"id"`
	Source bomSource `json:"source"`
}

type bomRating struct {
	Severity model.Severity `json:"severity"`
}

type bomVulnerability struct {
	bomReference
	References     []bomReference `json:"references,omitempty"`
	Ratings        []bomRating    `json:"ratings"`
	CWEs           []int          `json:"cwes,omitempty"`
	Description    string         `json:"description"`
	Recommendation string         `json:"recommendation"`
	Affects        []bomRef       `json:"affects"`
}

// A bom gathers what servers share. The servers themselves are written one at a time, since a fleet has many.
type bom struct {
	components, services []int // indexes of servers
	libraries            map[string]bomItem
	dependencies         []bomDependency
	vulnerabilities      []*bomVulnerability
	byID                 map[string]*bomVulnerability
	affected             map[[2]string]bool // by advisory and reference
}

func writeCycloneDX(w io.Writer, r *model.ScanResult) error {
	b := &bom{libraries: map[string]bomItem{}, byID: map[string]*bomVulnerability{}, affected: map[[2]string]bool{}}
	for i, one := range r.Servers {
		b.addServer(i, one)
	}
	j := document.NewJSONIndenter(w)
	header := document.MustMarshalJSON(newBOMHeader(r))
	j.Write(header[:len(header)-1])
	libraries := slices.Sorted(maps.Keys(b.libraries))
	writeArray := func(key string, n int, element func(i int) any) {
		j.Write([]byte(`,"` + key + `":`))
		j.WriteArray(n, func(i int) { j.Write(document.MustMarshalJSON(element(i))) })
	}
	writeArray("components", len(b.components)+len(libraries), func(i int) any {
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
	for _, g := range r.Gaps {
		h.Metadata.Properties.add("gap", string(g.Reason)+": "+g.Detail)
	}
	return h
}

func serverRef(index int) string { return fmt.Sprintf("server-%d", index+1) }

func (b *bom) addServer(index int, one *model.ServerResult) {
	ref, main := serverRef(index), newInventoryRow(one.Server).run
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
	s, row := one.Server, newInventoryRow(one.Server)
	item := bomItem{Type: "application", Name: row.Name, Version: row.Version}
	switch row.Kind {
	case model.RunPackage:
		item = newBOMPackage("application", row.run.Release())
		item.Hashes = archiveHashes(s.Origin)
	case model.RunImage:
		item = newBOMImage(row.run)
	case model.RunHost:
		item.Type, item.Endpoints = "", []string{serviceAddress(s, row.run)}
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
		item.Properties.add("findings", describeCounts(one.Summary))
	}
	return item
}

func serverProperties(one *model.ServerResult, row inventoryRow) bomProperties {
	var p bomProperties
	p.add("server", row.Name)
	p.add("machine", row.Machine)
	p.add("client", row.Client)
	p.add("file", row.File)
	if row.Disabled {
		p.add("disabled", "true")
	}
	for _, run := range one.Server.Footprint.Shown {
		if run.Role != model.RoleIncidental {
			p.add("runs", redact.Shown(run.String(), 300))
		}
	}
	p.add("verdict", string(one.Verdict))
	p.add("capability", abilityNames(one)...)
	for _, tool := range one.Server.Lists[model.ListTools].Items {
		p.add("tool", redact.Shown(tool.Name(), findings.LongestSubject))
	}
	p.add("not-compared", one.NotCompared...)
	for _, g := range one.Gaps {
		p.add("gap", string(g.Reason)+": "+g.Detail)
	}
	return p
}

// newBOMPackage gives a version only if it names one release: a range or a tag would mislead whoever matches it.
func newBOMPackage(kind string, r model.Release) bomItem {
	item := bomItem{Type: kind, Name: redact.Shown(r.Name, 300), PURL: packageURL(r)}
	if model.IsExactVersion(r.Ecosystem, r.Version) {
		item.Version = r.Version
	}
	return item
}

// packageURL spells a release as the purl specification does for its type.
func packageURL(r model.Release) string {
	kind, name := r.Ecosystem.Prefix(), r.Name
	switch r.Ecosystem {
	case model.EcosystemPyPI:
		name = r.Key().Name
	case model.EcosystemGo:
		kind = "golang"
	case model.EcosystemMaven:
		name = strings.Replace(name, ":", "/", 1)
	}
	purl := "pkg:" + kind + "/" + strings.ReplaceAll(purlEscape(redact.Shown(name, 300)), "%2F", "/")
	if model.IsExactVersion(r.Ecosystem, r.Version) {
		purl += "@" + purlEscape(r.Version)
	}
	return purl
}

func purlEscape(part string) string {
	return strings.NewReplacer("+", "%20", "%3A", ":").Replace(url.QueryEscape(part))
}

func newBOMImage(run model.Run) bomItem {
	registry, repository, _ := strings.Cut(run.Name, "/")
	item := bomItem{Type: "container", Name: run.Name, Version: cmp.Or(run.Digest, run.Version)}
	item.PURL = "pkg:docker/" + strings.ReplaceAll(purlEscape(repository), "%2F", "/")
	if item.Version != "" {
		item.PURL += "@" + purlEscape(item.Version)
	}
	if registry != model.DockerHub {
		item.PURL += "?repository_url=" + purlEscape(registry)
	}
	item.Hashes = appendHash(nil, run.Digest)
	return item
}

func archiveHashes(p *model.PackageRecord) (hashes []bomHash) {
	if p == nil {
		return nil
	}
	for _, archive := range p.Archives {
		hashes = appendHash(hashes, archive.Digest)
	}
	return hashes
}

// appendHash takes "sha256:HEX" or npm's "sha512-BASE64". Go's "h1:" is the hash of no file, so it is left out.
func appendHash(hashes []bomHash, digest string) []bomHash {
	algorithm, digits, isHex := strings.Cut(digest, ":")
	sum, err := hex.DecodeString(digits)
	if !isHex {
		algorithm, digits, _ = strings.Cut(digest, "-")
		sum, err = base64.StdEncoding.DecodeString(digits)
	}
	size := map[string]int{"sha1": 20, "sha256": 32, "sha384": 48, "sha512": 64}[algorithm]
	if err != nil || size == 0 || len(sum) != size {
		return hashes
	}
	return append(hashes, bomHash{"SHA-" + strings.TrimPrefix(algorithm, "sha"), hex.EncodeToString(sum)})
}

var plainURL = text.LazyRegexp(`(?i)\b(https?|wss?)://(?:[^/?#\s]*@)?[^/?#\s]*((?:/[\w.~-]*)*)([?#\s'"]|$)`)

// serviceAddress leaves out user-info and query, and a path with a masked part or a variable in it, which is no valid URL.
func serviceAddress(s *model.Snapshot, host model.Run) string {
	scheme, path := cmp.Or(host.Scheme, "https"), ""
	if m := plainURL().FindStringSubmatch(s.Address); m != nil && strings.Contains(strings.ToLower(m[0]), host.Name) {
		path = m[2]
	}
	usual := map[string]string{"https": ":443", "wss": ":443", "http": ":80", "ws": ":80"}[scheme]
	return scheme + "://" + strings.TrimSuffix(net.JoinHostPort(host.Name, host.Port), usual) + path
}
