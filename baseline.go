// A baseline is the record of what a person approved: for each server, every definition that it offered.
// It is committed, and later scans are held to it.
//
//	snapshot ──record──▶ baselineServer ──write──▶ file
//	file ──read──▶ baselineServer ──compare with a new snapshot──▶ drift
//
// A record is written and compared in canonical form: all that may vary without the server having changed
// is sorted or left out. So the same server gives the same bytes, and whatever differs is drift.
//
// This file records, writes and reads. baseline_drift.go compares, baseline_launch.go compares how a server
// is started and what is masked, and baseline_review.go decides what an approval covers and replaces.

package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"

	"mcpvet/internal/agent"
	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// A baseline is the approved record of each server.
type baseline struct {
	file    string // as reports show it
	servers []*baselineServer
	across  []baselineFinding // accepted findings that belong to no single server

	// fromReports means that it was made of earlier reports, which show what was there and approve none of it.
	fromReports bool
	unread      []model.Gap // those of the reports that could not be read

	plainListings map[string]bool // the listingDigest of each record that isPlainListing
	agent         []agent.Record  // hooks, settings, skills and instruction files; nil if none were looked for
}

// baselineVersion changes only if a baseline would otherwise be misread.
const baselineVersion = 2

// A baselineServer is the record of one server. A part that is absent was not
// seen, which is not the same as empty. There is no address: a port or a path
// differs between a laptop and CI, and says nothing about what a model will read.
type baselineServer struct {
	Name           string             `json:"name"`
	Version        int                `json:"version,omitzero"` // of the baseline that took the listing; 0 for 1
	Launch         document.Value     `json:"launch,omitzero"`
	Disabled       bool               `json:"disabled,omitzero"`
	SchemasUnknown bool               `json:"schemasUnknown,omitzero"`
	Info           document.Value     `json:"serverInfo,omitzero"`
	Capabilities   document.Value     `json:"capabilities,omitzero"`
	Instructions   document.Value     `json:"instructions,omitzero"`
	Tools          []model.Definition `json:"tools,omitzero"`
	Prompts        []model.Definition `json:"prompts,omitzero"`
	Resources      []model.Definition `json:"resources,omitzero"`
	Templates      []model.Definition `json:"resourceTemplates,omitzero"`
	Unmasked       document.Value     `json:"unmasked,omitzero"` // see unmaskedDigests
	Accepted       []baselineFinding  `json:"accepted,omitempty"`
	Digest         string             `json:"digest,omitempty"`

	parts   map[string]document.Value // by the keys of recordParts, in canonical form
	source  document.Value            // where it stands in the file that it was read from
	foreign *foreignFormat            // nil unless another program wrote it
	earlier *model.Snapshot           // nil unless it was made of a report
}

// A recordPart is a member of a record that only some scans see. A row in recordParts is all that it
// takes to have one written, digested, read, compared, and kept by an approval that did not see it.
//
// A part that only one side of a comparison knows is named as not compared, so older baselines still pass.
type recordPart struct {
	key  string // in the file, and in the locations of findings
	what string // as in "not compared: the messages of prompts"

	// of returns the part, or the zero value if the scan did not look. It must not vary between machines.
	of func(*model.Snapshot) document.Value
	// restore, if set, puts the part back into a snapshot, for -static on a baseline.
	restore func(*model.Snapshot, document.Value)

	// implied, if set, returns what a record without the part says of it, if anything.
	implied func(*baselineServer) document.Value

	rule *model.Rule // raised for each value that differs
	// compare, if set, replaces the comparison value by value. It is called only if both sides know the part.
	compare func(d *drift, before, after document.Value)
}

// recordParts is a function so that a row may use the comparison, which refers back to it.
func recordParts() []recordPart {
	return []recordPart{
		{
			key: promptMessagesKey, what: "the messages of prompts (-get-prompts)",
			of: promptMessages, restore: restorePromptMessages, compare: (*drift).comparePromptMessages,
		},
		{
			key: skillsKey, what: "the server's skills",
			of: servedSkills, restore: restoreSkills, implied: noSkills, rule: ruleChangedMetadata,
		},
		{key: "code", what: "the code (-fetch or -package)", of: pinnedCode, restore: restoreCode, compare: (*drift).compareCode},
	}
}

// isPlainListing reports whether a record was taken by a client that declared no abilities.
func (b *baselineServer) isPlainListing() bool {
	return b.Version < 2 && b.wasListed() && !b.SchemasUnknown
}

func (b *baselineServer) wasListed() bool {
	isKnown := func(kind model.ListKind) bool { return *b.list(kind) != nil }
	return b.Info.Present() || b.Capabilities.Present() || slices.ContainsFunc(model.ListKinds[:], isKnown)
}

// A baselineFinding is an accepted finding that the definitions alone do not
// show, such as missing authentication. The rule and subject are for the reader of a diff.
type baselineFinding struct {
	Rule        model.RuleID `json:"rule"`
	Subject     string       `json:"subject"`
	Fingerprint string       `json:"fingerprint"`
}

// baselineAcross holds what a baseline says of its servers together.
type baselineAcross struct {
	Accepted []baselineFinding `json:"accepted"`
	Digest   string            `json:"digest,omitempty"`
}

func (b *baselineServer) list(kind model.ListKind) *[]model.Definition {
	return [...]*[]model.Definition{&b.Tools, &b.Prompts, &b.Resources, &b.Templates}[kind]
}

// position is the line that names the server in its file.
func (b *baselineServer) position() text.Position {
	if b.earlier != nil {
		return b.earlier.Position
	}
	return cmp.Or(b.source.Get("name").Position(), b.source.Position())
}

// Recording.

// baselineOf records a scan for approval. It keeps whatever previous, which may be nil,
// holds and the scan did not look at.
func baselineOf(result *model.ScanResult, previous *baseline) (*baseline, error) {
	if g, incomplete := gapInListing(result); incomplete {
		return nil, fmt.Errorf("the scan is incomplete (%s), and a baseline must hold all that a server offers", g.Reason)
	}
	b := &baseline{across: approvable(&result.Assessment, func(model.Finding) bool { return true })}
	for _, one := range result.Servers {
		record := recordServer(one.Server)
		record.Unmasked = unmaskedDigests(one.Server)
		record.Accepted = approvable(&one.Assessment, outsideDefinitions(one.Server))
		b.servers = append(b.servers, record)
	}
	b.agent = agentRecordsOf(result, previous)
	if previous != nil {
		b.keepUnscanned(previous, result)
	}
	return b, nil
}

// gapInListing passes over gaps in what a baseline does not hold, such as a prompt's messages or an optional analyzer.
func gapInListing(result *model.ScanResult) (model.Gap, bool) {
	for _, g := range result.Gaps {
		if g.Reason != model.GapAnalyzer {
			return g, true
		}
	}
	for _, one := range result.Servers {
		// In source code, whatever was not understood may register a tool.
		isOpen := func(list model.DefinitionList) bool { return !list.Complete }
		listed := !one.Server.SchemasUnknown && !slices.ContainsFunc(one.Server.Lists[:], isOpen)
		if one.Server.Code != nil && (listed || one.Server.Transport.IsCode()) {
			continue // the digests hold what was not understood
		}
		for _, g := range one.Gaps {
			dropped := g.Reason == model.GapLimit || g.Reason == model.GapMalformed || g.Reason == model.GapUnreadable
			elsewhere := g.Reason == model.GapAnalyzer || g.Reason == model.GapNotCompared || g.Reason == model.GapUnchecked
			if dropped || !listed && !elsewhere {
				return g, true
			}
		}
	}
	return model.Gap{}, false
}

// approvable lists findings for a baseline. One that a policy accepts is left out, or it would outlive that entry's expiry.
func approvable(a *model.Assessment, wanted func(model.Finding) bool) []baselineFinding {
	findings := slices.Clone(a.Findings)
	for _, f := range a.Accepted {
		if f.AcceptedBy == model.AcceptedByBaseline {
			findings = append(findings, f.Finding)
		}
	}
	var list []baselineFinding
	for _, f := range findings {
		if model.IsApprovable(f) && wanted(f) {
			list = append(list, baselineFinding{f.Rule, f.Subject, f.Fingerprint})
		}
	}
	return sortedBaselineFindings(list)
}

func sortedBaselineFindings(list []baselineFinding) []baselineFinding {
	slices.SortFunc(list, func(a, b baselineFinding) int {
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Subject, b.Subject),
			cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	return slices.Compact(list)
}

// recordServer makes the record of a snapshot, whose secrets must already be masked.
func recordServer(s *model.Snapshot) *baselineServer {
	record := recordOpening(s)
	for _, kind := range model.ListKinds {
		if list := s.Lists[kind]; list.Complete || len(list.Items) > 0 {
			*record.list(kind) = sortedDefinitions(kind, list.Items)
		}
	}
	return record
}

// recordOpening records all but the lists. What else a server says, such as
// _meta or a resource's content, changes from one connection to the next.
func recordOpening(s *model.Snapshot) *baselineServer {
	record := &baselineServer{
		Name:           s.Label(),
		Version:        baselineVersion,
		SchemasUnknown: s.SchemasUnknown,
		Launch:         document.CanonicalValue(s.Launch),
		Disabled:       s.Entry != nil && s.Entry.Disabled,
		Instructions:   document.CanonicalValue(s.Instructions),
	}
	for _, part := range recordParts() {
		record.setPart(part.key, part.of(s))
	}
	if !s.Info.IsEmpty() {
		record.Info = document.CanonicalValue(s.Info)
	}
	if s.Opened {
		record.Capabilities = document.CanonicalValue(s.Capabilities)
	}
	if record.Instructions.Raw() == `""` {
		record.Instructions = document.Value{}
	}
	// Some client takes a duplicate of the key, or one in another case, for the instructions.
	var variants []document.Value
	for _, p := range s.Passages {
		if strings.EqualFold(p.Location.String(), "instructions") {
			variants = append(variants, p.Value)
		}
	}
	if len(variants) > 0 {
		record.Instructions = document.CanonicalValue(document.ToJSON(append(variants, record.Instructions)))
	}
	return record
}

func (b *baselineServer) setPart(key string, value document.Value) {
	if !value.Present() {
		return
	}
	if b.parts == nil {
		b.parts = map[string]document.Value{}
	}
	b.parts[key] = document.CanonicalValue(value)
}

const promptMessagesKey = "promptMessages"

// promptMessages maps the name of each prompt that was fetched to its messages.
func promptMessages(s *model.Snapshot) document.Value {
	fetched := map[string]document.Value{}
	for _, p := range s.Passages {
		kind, _, _ := p.Location.Definition()
		prompt, _ := s.DefinitionAt(p.Location)
		if messages := p.Value.Get("messages"); kind == model.ListPrompts && p.Location.InBody() && messages.Present() {
			fetched[prompt.Name()] = messages
		}
	}
	if len(fetched) == 0 {
		return document.Value{}
	}
	return document.ToJSON(fetched)
}

func restorePromptMessages(s *model.Snapshot, part document.Value) {
	fetched := membersByKey(part)
	for i, prompt := range s.Lists[model.ListPrompts].Items {
		if messages, ok := fetched[prompt.Name()]; ok {
			s.AddPassage(model.ListPrompts.Location(i).Body(), document.ToJSON(map[string]any{"messages": messages}))
		}
	}
}

// servedSkills maps the URI of each skill to its entries, of which an honest server has one.
func servedSkills(s *model.Snapshot) document.Value {
	if !s.Capabilities.Get("extensions", skillsExtension).Present() {
		return document.Value{}
	}
	skills := map[string][]document.Value{}
	for _, p := range s.Passages {
		if strings.HasPrefix(p.Location.String(), skillsKey+"[") {
			skills[p.Value.Get("uri").Str()] = append(skills[p.Value.Get("uri").Str()], p.Value)
		}
	}
	return document.ToJSON(skills)
}

// noSkills is what the record of a server that did not declare the extension to a full client implies.
func noSkills(record *baselineServer) document.Value {
	if record.Version < 2 || !record.Capabilities.Present() {
		return document.Value{}
	}
	return document.MustParseJSON("{}")
}

func restoreSkills(s *model.Snapshot, part document.Value) {
	n := 0
	for _, entries := range part.Members() {
		for _, skill := range entries.Items() {
			s.AddPassage(model.At(fmt.Sprintf("%s[%d]", skillsKey, n)), skill)
			n++
		}
	}
}

func membersByKey(object document.Value) map[string]document.Value {
	return maps.Collect(object.Members())
}

// snapshot turns a record back into a server that the rules can read.
func (b *baselineServer) snapshot(address string) *model.Snapshot {
	s := model.NewSnapshot(model.TransportStatic, address)
	s.Launch, s.SchemasUnknown, s.Position = b.Launch, b.SchemasUnknown, b.position()
	s.Opened = b.Info.Present() || b.Capabilities.Present() || b.Instructions.Present()
	s.Info, s.Capabilities, s.Instructions = b.Info, b.Capabilities, b.Instructions
	if b.Name != s.Label() {
		s.Name = b.Name
	}
	for _, kind := range model.ListKinds {
		s.Lists[kind] = model.DefinitionList{Items: slices.Clone(*b.list(kind)), Complete: *b.list(kind) != nil}
	}
	for _, part := range recordParts() {
		if value, known := b.parts[part.key]; known && part.restore != nil {
			part.restore(s, value)
		}
	}
	if b.Launch.Present() && !s.WasListed() {
		s.Transport = model.TransportConfig
		s.Entry = &model.ConfigOrigin{Entry: b.Name, Scope: model.ScopeFile, Position: s.Position, Disabled: b.Disabled}
	}
	return s
}

// sortedDefinitions sorts by key, and twins by their canonical form. It never returns nil.
func sortedDefinitions(kind model.ListKind, items []model.Definition) []model.Definition {
	type keyed struct {
		model.Definition
		key, text string
	}
	sorted, claims := make([]keyed, len(items)), make(map[string]int, len(items))
	for i, d := range items {
		sorted[i] = keyed{Definition: d, key: model.DefinitionKey(kind, d)}
		claims[sorted[i].key]++
	}
	for i, d := range sorted {
		if claims[d.key] > 1 { // the texts of all would be a second copy of the server
			sorted[i].text = string(model.AppendDefinition(nil, kind, d.Value))
		}
	}
	slices.SortFunc(sorted, func(a, b keyed) int {
		return cmp.Or(strings.Compare(a.key, b.key), strings.Compare(a.text, b.text))
	})
	list := make([]model.Definition, len(items))
	for i, d := range sorted {
		list[i] = d.Definition
	}
	return list
}

// Writing.

// write gives each part a digest of its own, so that approvals of two servers merge in git
// without a conflict. It holds one definition at a time, and after an error what it wrote is of no use.
func (b *baseline) write(w io.Writer) error {
	servers := make([]baselineServer, len(b.servers))
	for i, record := range b.servers {
		servers[i] = *record
		servers[i].Digest = record.digest()
	}
	slices.SortFunc(servers, func(a, b baselineServer) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Digest, b.Digest))
	})
	j := document.NewJSONIndenter(&readableFile{w: w})
	j.Write(fmt.Appendf(nil, `{"baselineVersion":%d,"servers":`, baselineVersion))
	j.WriteArray(len(servers), func(i int) { servers[i].write(j) })
	if b.agent != nil {
		j.Write([]byte(`,"agent":`))
		j.WriteArray(len(b.agent), func(i int) { j.Write(document.MustMarshalJSON(b.agent[i])) })
	}
	if len(b.across) > 0 {
		across := baselineAcross{Accepted: b.across}
		across.Digest = baselineDigest(document.ToJSON(across))
		j.Write(append([]byte(`,"acrossServers":`), document.MustMarshalJSON(across)...))
	}
	j.Write([]byte("}"))
	switch {
	case j.Deepest > limits.JSONDepth:
		return fmt.Errorf("it could not be read back: %w", document.ErrJSONTooDeep)
	case j.Values > limits.JSONValues:
		return fmt.Errorf("it could not be read back: %w", document.ErrJSONTooLarge)
	}
	return j.Finish()
}

func (b *baselineServer) write(j *document.JSONIndenter) {
	before, buffer := "{", []byte(nil)
	for key, value := range b.outline().Members() {
		j.Write([]byte(before + `"` + key + `":`))
		before = ","
		kind, isList := model.ListOfKey(key)
		if !isList {
			j.Write([]byte(value.Raw()))
			continue
		}
		list := *b.list(kind)
		j.WriteArray(len(list), func(i int) {
			buffer = model.AppendDefinition(buffer[:0], kind, list[i].Value)
			j.Write(buffer)
		})
	}
	j.Write([]byte("}"))
}

// outline is the record as JSON, with its lists emptied.
func (b baselineServer) outline() document.Value {
	for _, kind := range model.ListKinds {
		*b.list(kind) = (*b.list(kind))[:0]
	}
	var members document.OrderedObject
	for key, value := range document.ToJSON(b).Members() {
		if key != "digest" {
			members.Add(key, value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(b.parts)) {
		members.Add(key, b.parts[key])
	}
	if b.Digest != "" {
		members.Add("digest", b.Digest)
	}
	return document.ToJSON(members)
}

// A readableFile refuses to grow larger than mcpvet would read.
type readableFile struct {
	w    io.Writer
	size int
}

func (f *readableFile) Write(b []byte) (int, error) {
	f.size += len(b)
	if f.size > limits.FileBytes {
		return 0, fmt.Errorf("it would be larger than the limit of %d MB", limits.FileBytes>>20)
	}
	return f.w.Write(b)
}

// Digests.

// baselineDigest covers every member of a part but "digest", whatever the layout and the order of keys.
func baselineDigest(part document.Value) string {
	asWritten := func(_ model.ListKind, array document.Value) iter.Seq2[int, document.Value] { return array.Items() }
	return digestWithLists(part, asWritten)
}

// digest is the baselineDigest that the record has once it is written.
func (b *baselineServer) digest() string {
	return digestWithLists(b.outline(), func(kind model.ListKind, _ document.Value) iter.Seq2[int, document.Value] {
		return func(yield func(int, document.Value) bool) {
			for i, d := range *b.list(kind) {
				if kind == model.ListResources { // the only kind of which something is left out
					d.Value = model.CanonicalDefinition(kind, d.Value)
				}
				if !yield(i, d.Value) {
					return
				}
			}
		}
	})
}

// digestWithLists hashes the canonical form of a part, whose definitions it takes from list one at a time.
func digestWithLists(part document.Value, list func(model.ListKind, document.Value) iter.Seq2[int, document.Value]) string {
	hash, b := sha256.New(), []byte("{")
	members := slices.DeleteFunc(document.SortedMembers(part), func(m document.Member) bool { return m.Key == "digest" })
	for i, m := range members {
		if i > 0 {
			b = append(b, ',')
		}
		kind, isList := model.ListOfKey(m.Key)
		if !isList || m.Value.Kind() != document.Array {
			b = document.AppendMember(b, m)
			continue
		}
		b = append(document.AppendQuoted(b, m.Key), ":["...)
		for n, item := range list(kind, m.Value) {
			if n > 0 {
				b = append(b, ',')
			}
			b = document.AppendCanonical(b, item)
			hash.Write(b)
			b = b[:0]
		}
		b = append(b, ']')
	}
	hash.Write(append(b, '}'))
	return "sha256:" + hex.EncodeToString(hash.Sum(nil))
}

// checkDigest catches damage, a bad merge and an edit by hand. It is no signature: anyone can write a new baseline.
func checkDigest(part document.Value, what string) error {
	if part.Get("digest").Str() == baselineDigest(part) {
		return nil
	}
	return fmt.Errorf("%s does not match its digest: the baseline was edited or damaged; "+
		"restore it, or review and approve again with -baseline", what)
}

// Reading.

var (
	errNewerBaseline = errors.New("the baseline is of a newer format")
	errIsReport      = errors.New("a report, not a baseline")
)

func isBaseline(root document.Value) bool {
	return root.Get("baselineVersion").Present() || isMcprobeBaseline(root)
}

// readEarlier reads what -diff names: a baseline, a JSON report, or a folder of reports.
func readEarlier(path string) (*baseline, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		found, err := readStaticFolder(path)
		return baselineOfReports(files.DisplayPath(path), found), err
	}
	file, err := files.Read(path)
	if err != nil {
		return nil, err
	}
	b, err := parseBaselineFile(file)
	if errors.Is(err, errIsReport) {
		found, err := readStatic(file)
		if err == nil && !found.several {
			err = found.servers[0].Failure
		}
		return baselineOfReports(file.Name, found), err
	}
	return b, err
}

func baselineOfReports(name string, found collection) *baseline {
	b := &baseline{file: name, fromReports: true}
	for _, s := range found.servers {
		record := recordServer(s)
		record.earlier = s
		b.servers = append(b.servers, record)
	}
	b.agent = agentRecordsOf(&model.ScanResult{Agent: found.agent.survey}, nil)
	for _, g := range found.gaps {
		if g.Reason == model.GapUnreadable {
			b.unread = append(b.unread, model.Gap{Reason: model.GapNotCompared, Location: g.Location, Detail: "in the earlier reports: " + g.Detail})
		}
	}
	return b
}

func parseBaselineFile(file *text.File) (*baseline, error) {
	root, err := document.ParseJSONFile(file, document.ParseServerJSON)
	if err != nil {
		return nil, fmt.Errorf("%w; the baseline is damaged", err)
	}
	if !isBaseline(root) && root.Get("schemaVersion").Present() && !describesServer(root) {
		return nil, errIsReport
	}
	if !isBaseline(root) {
		return nil, fmt.Errorf("%s: not a baseline; write one with -baseline FILE, "+
			"from a server or from saved JSON given to -static", file.Name)
	}
	b, err := readBaseline(root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	b.file, b.plainListings = file.Name, plainListingsOf(b)
	return b, nil
}

// readBaseline reads mcpvet's format or mcprobe's. Its values still know their lines in the file.
func readBaseline(root document.Value) (*baseline, error) {
	if root.WasCut() {
		return nil, document.ErrJSONTooDeep
	}
	if !root.Get("baselineVersion").Present() {
		return readMcprobeBaseline(root)
	}
	switch version, _ := root.Get("baselineVersion").Integer(); {
	case version > baselineVersion:
		return nil, fmt.Errorf("%w: it has version %d, and this mcpvet reads up to version %d; upgrade mcpvet",
			errNewerBaseline, version, baselineVersion)
	case version < 1 || root.Get("servers").Kind() != document.Array:
		return nil, errors.New(`the baseline is damaged: it needs a "baselineVersion" from 1 up, and an array of "servers"`)
	}
	unread := text.WordSet("baselineVersion servers agent acrossServers")
	for key, value := range root.Members() {
		if !unread[key] {
			return nil, fmt.Errorf("line %d: the baseline was edited: the key %q does not belong there",
				value.Position().Line, redact.Quotable(key))
		}
		delete(unread, key)
	}
	records, err := readAgentRecords(root)
	if err != nil {
		return nil, err
	}
	b := &baseline{agent: records}
	for i, part := range root.Get("servers").Items() {
		if i == limits.ConfigEntries {
			return nil, model.ErrTooManyServers
		}
		record, err := readBaselineServer(part)
		if err != nil {
			return nil, err
		}
		b.servers = append(b.servers, record)
	}
	if across := root.Get("acrossServers"); across.Present() {
		b.across = readBaselineFindings(across)
		return b, checkDigest(across, `"acrossServers"`)
	}
	return b, nil
}

func readBaselineServer(part document.Value) (*baselineServer, error) {
	record := &baselineServer{
		Name: part.Get("name").Str(), Launch: part.Get("launch"), Unmasked: part.Get("unmasked"),
		Disabled: part.Get("disabled").IsTrue(), SchemasUnknown: part.Get("schemasUnknown").IsTrue(),
		Accepted: readBaselineFindings(part), source: part,
	}
	record.Version, _ = part.Get("version").Integer()
	for _, known := range recordParts() {
		record.setPart(known.key, part.Get(known.key))
	}
	what := fmt.Sprintf("the server %q", redact.Quotable(record.Name))
	return record, cmp.Or(checkDigest(part, what), record.readDefinitions(part))
}

func (b *baselineServer) readDefinitions(part document.Value) error {
	b.Info, b.Capabilities, b.Instructions = part.Get("serverInfo"), part.Get("capabilities"), part.Get("instructions")
	for _, kind := range model.ListKinds {
		array := part.Get(kind.Key())
		if !array.Present() {
			continue
		}
		if array.Kind() != document.Array {
			return fmt.Errorf("the baseline is damaged: %q is not an array", kind.Key())
		}
		list := []model.Definition{}
		for i, item := range array.Items() {
			if i == limits.ListItems {
				return fmt.Errorf("more than the limit of %d %ss", limits.ListItems, kind.Noun())
			}
			list = append(list, model.Definition{Value: item})
		}
		*b.list(kind) = list
	}
	return nil
}

func readBaselineFindings(part document.Value) []baselineFinding {
	var accepted []baselineFinding
	for _, f := range part.Get("accepted").Items() {
		accepted = append(accepted, baselineFinding{
			model.RuleID(f.Get("rule").Str()), f.Get("subject").Str(), f.Get("fingerprint").Str(),
		})
	}
	return accepted
}

// Reading mcprobe's baselines. All that is known of that scanner's format is here.

func isMcprobeBaseline(root document.Value) bool {
	saved := root.Get("snapshot")
	return saved.Get("serverInfo").Kind() == document.Object || saved.Get("tools").Kind() != document.Absent
}

// readMcprobeBaseline does not check the file's hash: how it is made is not documented.
func readMcprobeBaseline(root document.Value) (*baseline, error) {
	saved := root.Get("snapshot")
	record := &baselineServer{
		Name: cmp.Or(root.Get("serverName").Str(), saved.Get("serverInfo", "name").Str()),
		// It writes null for an empty list.
		Tools: []model.Definition{}, Prompts: []model.Definition{}, Resources: []model.Definition{},
		source:  cmp.Or(root.Get("serverName"), root),
		foreign: mcprobeFormat,
	}
	return &baseline{servers: []*baselineServer{record}}, record.readDefinitions(saved)
}

var mcprobeFormat = &foreignFormat{
	writer: "mcprobe",
	info:   fieldFilter{"name": nil, "version": nil},
	lists: map[model.ListKind]fieldFilter{
		model.ListTools: {"name": nil, "description": nil, "inputSchema": nil},
		model.ListPrompts: {
			"name": nil, "description": nil, "arguments": {"name": nil, "description": nil, "required": nil},
		},
		model.ListResources: {"uri": nil, "name": nil, "description": nil, "mimeType": nil},
	},
	capabilities: asMcprobeCapabilities,
}

// asMcprobeCapabilities reduces capabilities to mcprobe's three booleans.
func asMcprobeCapabilities(capabilities document.Value) document.Value {
	offered := map[string]bool{}
	for _, key := range []string{"tools", "prompts", "resources"} {
		offered[key] = capabilities.Get(key).Present() && !capabilities.Get(key).IsFalse()
	}
	return document.ToJSON(offered)
}
