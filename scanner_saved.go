package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// readSavedReport turns mcpvet's own JSON report back into snapshots, so that a
// capture from one host can be judged on another.
func readSavedReport(root jsonValue, address string) (collection, error) {
	switch version, _ := root.get("schemaVersion").integer(); {
	case version > reportSchemaVersion:
		return collection{}, fmt.Errorf("a report of schema version %d, but this mcpvet reads up to version %d; upgrade mcpvet", version, reportSchemaVersion)
	case version < 1:
		return collection{}, errors.New(`describes no server: a report's "schemaVersion" is a whole number from 1 up`)
	}
	if !root.get("servers").present() {
		s, err := readSavedServer(root, address)
		return collection{servers: []*snapshot{s}}, err
	}
	found := collection{several: true}
	for i, report := range root.get("servers").items() {
		if i == maxConfigEntries {
			return collection{}, errTooManyServers
		}
		s, err := readSavedServer(report, address)
		if err != nil {
			return collection{}, fmt.Errorf("servers[%d]: %w", i, err)
		}
		found.servers = append(found.servers, s)
	}
	var gaps []serverGap
	if err := decodeSaved(root, "gaps", &gaps); err != nil {
		return collection{}, err
	}
	for _, g := range gaps {
		if g.Server == "" {
			found.gaps = append(found.gaps, g.gap)
		}
	}
	part, err := readSavedShard(root)
	if err != nil {
		return collection{}, err
	} else if part.Count > 0 {
		found.merged, found.subset = []shard{part}, part.Count > 1
	}
	found.saved, err = readSavedFindings(root)
	return found, err
}

func readSavedServer(report jsonValue, address string) (*snapshot, error) {
	if report.get("config", "position").present() {
		report = report.withoutPositions() // findings belong at the entry, as in the scan that was saved
	}
	meta, server, inventory := report.get("meta"), report.get("server"), report.get("inventory")
	if inventory.kind() != jsonObject {
		return nil, errors.New("describes no server: the report has no inventory")
	}
	s := newSnapshot(transportStatic, address)
	s.name, s.position = report.get("name").str(), report.position()
	s.clients, s.launch = report.get("clients").strings(), report.get("launch")
	if err := readSavedEntry(s, report); err != nil {
		return nil, err
	}
	if err := cmp.Or(decodeSaved(report, "package", &s.origin), decodeSaved(report, "advisories", &s.advisories)); err != nil {
		return nil, err
	}
	s.schemasUnknown = transportKind(meta.get("transport").str()).isCode()
	s.revision = server.get("protocolVersion").str()
	s.auth = authState(cmp.Or(meta.get("authState").str(), string(authNotApplicable)))
	s.opened = meta.get("coverage", "initialize").isTrue()
	if info := server.get("info"); s.opened || !info.isEmpty() {
		s.setOpeningField("serverInfo", info)
	}
	s.setOpeningField("capabilities", server.get("capabilities"))
	if instructions := server.get("instructions"); instructions.raw() != `""` {
		s.setOpeningField("instructions", instructions)
	}
	for _, other := range server.get("other").items() {
		s.addPassage(other.get("location").str(), other.get("value"))
	}
	for _, kind := range listKinds {
		if err := readStaticList(s, kind, inventory.get(kind.key())); err != nil {
			return nil, fmt.Errorf("inventory: %w", err)
		}
		s.lists[kind].complete = s.lists[kind].complete && meta.get("coverage", kind.key()).isTrue()
	}
	var gaps []gap
	if err := decodeSaved(report, "gaps", &gaps); err != nil {
		return nil, err
	}
	s.gaps = append(s.gaps, gaps...)
	switch status := scanStatus(report.get("status").str()); {
	case status == statusError:
		s.failure = fmt.Errorf("%s: the saved scan failed: %s", address, meta.get("partialReason").str())
	case status != statusCompleted && len(s.gaps) == 0:
		s.addGap(gapMalformed, "status", "the saved scan was not complete, and does not say why")
	}
	var err error
	s.saved, err = readSavedFindings(report)
	return s, err
}

// readSavedFindings keeps what cannot be found again in the inventory, such as
// missing authentication. What was accepted there is open again here.
func readSavedFindings(report jsonValue) ([]finding, error) {
	var open, accepted, kept []finding
	if err := cmp.Or(decodeSaved(report, "findings", &open), decodeSaved(report, "accepted", &accepted)); err != nil {
		return nil, err
	}
	for _, f := range append(open, accepted...) {
		r := findRule(f.Rule)
		if r != nil && r.level == evidenceHeuristic && isInInventory(f.Location) || f.Check == shadowingCheck.name || f.Check == toxicFlowCheck.name || f.Check == policyCheckName {
			continue
		}
		if f.why = f.Title; r != nil {
			f.why, f.Severity = r.why, r.severity // the other host's policy does not travel
		}
		f.Related, f.Trace, f.Aliases = orEmpty(f.Related), orEmpty(f.Trace), orEmpty(f.Aliases)
		kept = append(kept, f)
	}
	return kept, nil
}

func isInInventory(location string) bool {
	_, listed := listOfLocation(location)
	return listed || location == "instructions" || strings.HasPrefix(location, "serverInfo")
}

func decodeSaved[T any](report jsonValue, key string, into *T) error {
	if v := report.get(key); v.present() {
		if err := json.Unmarshal([]byte(v.raw()), into); err != nil {
			return fmt.Errorf("%q is damaged: %w", key, err)
		}
	}
	return nil
}

// withSaved adds the saved findings that this scan did not make again.
func withSaved(fresh, saved []finding) []finding {
	if len(saved) == 0 {
		return fresh
	}
	type identity struct {
		rule              ruleID
		subject, location string
	}
	made := map[identity]bool{}
	for _, f := range fresh {
		made[identity{f.Rule, f.Subject, f.Location}] = true
	}
	for _, f := range saved {
		if !made[identity{f.Rule, f.Subject, f.Location}] {
			f.carried = true
			fresh = append(fresh, f)
		}
	}
	sortFindings(fresh)
	return fresh
}
