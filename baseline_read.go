package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/saved"
	"mcpvet/internal/text"
)

var (
	errNewerBaseline = errors.New("the baseline is of a newer format")
	errIsReport      = errors.New("a report, not a baseline")
)

func isBaseline(root document.Value) bool {
	return root.Get("baselineVersion").Present() || isMcprobeBaseline(root)
}

func baselineOfReports(name string, found saved.Input) *baseline {
	b := &baseline{file: name, fromReports: true}
	for _, s := range found.Servers {
		record := recordServer(s)
		record.earlier = s
		b.servers = append(b.servers, record)
	}
	b.recordAgent(&model.ScanResult{Agent: found.Agent}, nil)
	for _, g := range found.Gaps {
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
	if !isBaseline(root) && root.Get("schemaVersion").Present() && !saved.DescribesServer(root) {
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
	b.file, b.size, b.plainListings = file.Name, len(file.Text), plainListingsOf(b)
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
	unread := text.WordSet("baselineVersion scope servers agent acrossServers")
	for key, value := range root.Members() {
		if !unread[key] {
			return nil, fmt.Errorf("line %d: the baseline was edited: the key %q does not belong there",
				value.Position().Line, redact.Quotable(key))
		}
		delete(unread, key)
	}
	b := &baseline{}
	b.version, _ = root.Get("baselineVersion").Integer()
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
	if err := b.readAgent(root); err != nil {
		return nil, err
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
		Accepted: readBaselineFindings(part),
	}
	record.Version, _ = part.Get("version").Integer()
	for _, known := range recordParts() {
		record.setPart(known.key, part.Get(known.key))
	}
	what := fmt.Sprintf("the server %q", redact.Quotable(record.Name))
	return record, cmp.Or(checkDigest(part, what), record.readDefinitions(part))
}

func (b *baselineServer) readDefinitions(part document.Value) error {
	b.lines, b.sealed = map[string]text.Position{"": part.Position()}, strings.Contains(part.Raw(), sealMark)
	for key, value := range part.Members() {
		b.lines[strings.Clone(key)] = value.Position()
	}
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

// serversOfBaseline turns a baseline back into servers that the rules can read. It reports false for any other value.
func serversOfBaseline(root document.Value, address string) ([]*model.Snapshot, bool, error) {
	if !isBaseline(root) {
		return nil, false, nil
	}
	b, err := readBaseline(root)
	if err != nil {
		return nil, true, err
	}
	if len(b.servers) == 0 {
		return nil, true, errors.New("describes no server: the baseline is empty")
	}
	var servers []*model.Snapshot
	for _, record := range b.servers {
		s := record.snapshot(address)
		if len(b.servers) > 1 {
			s.Name = record.Name
		}
		servers = append(servers, s)
	}
	return servers, true, nil
}
