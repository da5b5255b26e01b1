// Definitions that repeat a value of the launch are stored with it masked. Which values are masked differs from
// scan to scan, and that must neither pass for a change in the server nor hide one. So a record has a digest of
// each member in which it masks a setting. The digests say whether a member has changed, and its masked text says how.

package main

import (
	"maps"
	"slices"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/version1"
)

// memberDigests returns a quick digest of each member of a record that holds what the server said.
func memberDigests(record *baselineServer) map[string]string {
	digests := map[string]string{
		"serverInfo":   hexDigest([]byte(document.CanonicalText(record.Info))),
		"capabilities": hexDigest([]byte(document.CanonicalText(record.Capabilities))),
		"instructions": hexDigest([]byte(document.CanonicalText(record.Instructions))),
	}
	for _, kind := range model.ListKinds {
		var all []byte
		for _, item := range pairables(kind, *record.list(kind), nil) {
			all = append(all, item.Text...)
		}
		digests[kind.Key()] = hexDigest(all)
	}
	return digests
}

// digestsAsSent are the memberDigests of a server with only its credentials masked, since those may rotate.
func digestsAsSent(s *model.Snapshot) map[string]string {
	sent := *s.AsSent()
	sent.Inventory, _ = sent.Masked(redact.Redactor{Secrets: s.Secrets.Secrets})
	return memberDigests(recordServer(&sent))
}

// unmaskedDigests has a slow digest of each member in which a setting is masked. It is absent if there is none.
func unmaskedDigests(s *model.Snapshot) document.Value {
	if s.Unmasked == nil {
		return document.Value{}
	}
	masked, digests := memberDigests(recordServer(s)), map[string]string{}
	for member, sent := range digestsAsSent(s) {
		if sent != masked[member] {
			digests[member] = slowDigest(sent, member)
		}
	}
	if len(digests) == 0 {
		return document.Value{}
	}
	return document.ToJSON(digests)
}

// maskedAlike returns copies of a record and of a server that sent an inventory, in which the same values are masked.
func maskedAlike(record *baselineServer, s *model.Snapshot, sent model.Inventory) (*baselineServer, *model.Snapshot) {
	secrets := s.Secrets
	if record.Version < 2 {
		secrets.Merge(version1.Secrets(s))
	}
	now, alike := *s, *record
	now.Inventory, _ = sent.Masked(secrets)
	if record.sealed {
		now.Inventory = sealedInventory(now.Inventory)
	}
	if old, changed := record.snapshot("").Masked(secrets); changed {
		alike.Info, alike.Capabilities, alike.Instructions = old.Info, old.Capabilities, old.Instructions
		for _, kind := range model.ListKinds {
			*alike.list(kind) = old.Lists[kind].Items
		}
	}
	return &alike, &now
}

// membersAsApproved says, of the members in which either side masks a setting, whether the server sent what was
// approved. It leaves out those of which that cannot be told. alike is the record as maskedAlike returns it.
func membersAsApproved(record, alike *baselineServer, s *model.Snapshot) map[string]bool {
	if s.Unmasked == nil && !record.Unmasked.Present() || record.Version < 2 || record.SchemasUnknown != s.SchemasUnknown {
		return nil
	}
	same := map[string]bool{}
	approved, maskedNow := memberDigests(record), memberDigests(alike)
	wasSavedMasked := s.Unmasked == nil && s.HoldsMask()
	for member, sent := range digestsAsSent(s) {
		switch digest := record.Unmasked.Get(member).Str(); {
		case digest != "" && !wasSavedMasked:
			same[member] = digest == slowDigest(sent, member)
		case digest == "" && approved[member] != maskedNow[member]:
			same[member] = approved[member] == sent
		}
	}
	return same
}

// reportMaskedChanges reports the members that have changed although their masked text has not.
func (d *drift) reportMaskedChanges(same map[string]bool) {
	if d.record.Unmasked.Present() && d.server.Unmasked == nil && d.server.HoldsMask() {
		d.leaveOut("your own values that the server repeats, which are masked in a saved report")
	}
	for _, member := range slices.Sorted(maps.Keys(same)) {
		isInMember := func(o model.Observation) bool { return o.Location.Within(map[string]bool{member: true}) }
		if !same[member] && !slices.ContainsFunc(d.seen, isInMember) && len(d.gaps) == 0 {
			d.seen = append(d.seen, model.Observation{
				Rule: ruleChangedText, Subject: d.server.Label(), Location: model.At(member), Position: d.record.position(),
				Detail: "Where it repeats the value of one of your variables or headers, it now has another; neither is shown.",
				Found:  slowDigest(digestsAsSent(d.server)[member], member),
			})
		}
	}
}
