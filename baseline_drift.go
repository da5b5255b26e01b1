package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// A drift is what differs between a server and its record.
type drift struct {
	seen   []observation
	gaps   []gap
	unseen []string // parts that only one side knows, and that no model reads

	record *baselineServer
	server *snapshot
	differ wordDiffer
}

// findDrift compares a server, whose secrets are masked, with its record.
// Observations point at the record's lines, since those are in the repository.
func findDrift(record *baselineServer, s *snapshot) *drift {
	d := &drift{record: record, server: s, differ: wordDiffer{effort: maxDiffEffort}}
	now := recordOpening(s)
	d.compareIfBothKnow("launch", ruleChangedLaunch, record.Launch, now.Launch)
	if record.Disabled && !now.Disabled {
		d.compareField("disabled", ruleChangedLaunch, toJSON(true), toJSON(false))
	}
	if s.wasInspected() {
		d.compareOpening(now)
		for _, kind := range listKinds {
			d.compareList(kind)
		}
	}
	if len(d.seen) == maxChanges {
		d.gaps = append(d.gaps, gap{gapLimit, "baseline", fmt.Sprintf("reached the limit of %d changes; the rest were not compared", maxChanges)})
	}
	return d
}

// wasInspected is false for a server that was not reached, or that the user chose not to contact.
func (s *snapshot) wasInspected() bool {
	return s.opened || slices.ContainsFunc(s.lists[:], func(list definitionList) bool { return list.complete || len(list.items) > 0 })
}

// caveat says what the comparison had to leave out, or is empty.
func (d *drift) caveat() string {
	switch {
	case !d.server.wasInspected():
		return "the server was not listed, so its definitions were not compared"
	case d.record.fromMcprobe:
		return "the baseline is mcprobe's: only the fields that it keeps were compared"
	case !d.likeForLike():
		return "only one side was read from source code: only names, descriptions and instructions were compared"
	case len(d.unseen) > 0:
		return "known to only one side, and not compared: " + strings.Join(d.unseen, ", ")
	}
	return ""
}

// likeForLike reports whether both sides come from a running server, or both from source code.
func (d *drift) likeForLike() bool { return d.record.SchemasUnknown == d.server.schemasUnknown }

func (d *drift) compareOpening(now *baselineServer) {
	record := d.record
	switch {
	case record.fromMcprobe:
		if now.Capabilities.present() && record.Capabilities.present() {
			d.compareField("capabilities", ruleChangedCapabilities, asMcprobeCapabilities(record.Capabilities), asMcprobeCapabilities(now.Capabilities))
		}
		d.compareIdentity(mcprobeInfoFields.apply(record.Info), mcprobeInfoFields.apply(now.Info))
		return
	case d.likeForLike():
		d.compareIfBothKnow("capabilities", ruleChangedCapabilities, record.Capabilities, now.Capabilities)
		d.compareIdentity(record.Info, now.Info)
	}
	// Source code can hide instructions that a running server showed.
	if d.server.opened && (record.SchemasUnknown || !d.server.schemasUnknown) || now.Instructions.present() {
		d.compareField("instructions", ruleChangedText, record.Instructions, now.Instructions)
	} else if record.Instructions.present() {
		d.notCompared("instructions", "instructions")
	}
}

func (d *drift) compareIdentity(before, after jsonValue) {
	if before.isEmpty() || after.isEmpty() && !d.server.opened {
		d.compareIfBothKnow("serverInfo", ruleChangedIdentity, before, after)
		return
	}
	d.compareField("serverInfo", ruleChangedIdentity, before, after)
}

func (d *drift) compareIfBothKnow(field string, id ruleID, before, after jsonValue) {
	if before.present() && after.present() {
		d.compareField(field, id, before, after)
	} else if before.present() || after.present() {
		d.unseen = append(d.unseen, field)
	}
}

// compareField compares something that a server has one of.
func (d *drift) compareField(field string, usual ruleID, before, after jsonValue) {
	at := cmp.Or(d.record.source.get(field).position(), d.record.position())
	compareValues(nil, canonicalValue(before), after, func(c valueChange) {
		id := usual
		switch {
		case c.isModelText():
			id = ruleChangedText
		case field == "serverInfo" && c.topKey() == "version":
			id = ruleChangedVersion
		}
		d.observe(observation{rule: id, subject: d.server.label(), location: c.path.under(field), position: at}, c)
	})
}

// notCompared keeps what could not be read from passing for removed, or for unchanged.
func (d *drift) notCompared(location, what string) {
	d.gaps = append(d.gaps, gap{gapNotCompared, location, "the baseline has " + what + " that this scan did not see, and so could not compare"})
}

func (d *drift) compareList(kind listKind) {
	var keep fieldFilter
	if d.record.fromMcprobe {
		if keep = mcprobeFields[kind]; keep == nil {
			return
		}
	}
	if !d.likeForLike() {
		keep = sourceFields
	}
	comparable := func(list []definition) []pairable {
		items := make([]pairable, len(list))
		var text []byte
		for i, item := range list {
			text = appendDefinition(text[:0], kind, keep.apply(item.value))
			sum := sha256.Sum256(text) // the texts would be a second copy of both sides
			items[i] = pairable{definitionKey(kind, item), string(sum[:])}
		}
		return items
	}
	canonical := func(item definition) jsonValue { return canonicalDefinition(kind, keep.apply(item.value)) }
	approved, offered := *d.record.list(kind), d.server.lists[kind].items
	missing := 0
	for _, pair := range pairChanged(comparable(approved), comparable(offered)) {
		switch {
		case pair.before < 0:
			id := [...]ruleID{ruleAddedTool, ruleAddedPrompt, ruleAddedResource, ruleAddedResource}[kind]
			at := cmp.Or(d.record.source.get(kind.key()).position(), d.record.position())
			o := observation{rule: id, subject: offered[pair.after].name(), location: kind.location(pair.after), position: at}
			d.observeWhole(o, kind, valueChange{after: canonical(offered[pair.after])})
		case pair.after < 0 && !d.isWhole(kind):
			missing++
		case pair.after < 0:
			old := approved[pair.before]
			o := observation{rule: ruleRemovedDefinition, subject: old.name(), location: kind.key(), position: namePosition(kind, old)}
			d.observeWhole(o, kind, valueChange{before: canonical(old)})
		default:
			o := observation{subject: offered[pair.after].name(), position: namePosition(kind, approved[pair.before])}
			compareValues(nil, canonical(approved[pair.before]), canonical(offered[pair.after]), func(c valueChange) {
				o.rule, o.location = ruleOfChange(kind, c), c.path.under(kind.location(pair.after))
				d.observe(o, c)
			})
		}
	}
	if missing > 0 {
		d.notCompared(kind.key(), plural(missing, kind.noun()))
	}
}

// isWhole reports whether what a list lacks is really gone. Saved input need not hold a list that its capabilities rule out.
func (d *drift) isWhole(kind listKind) bool {
	s := d.server
	if s.schemasUnknown && len(s.gaps) > 0 { // the code that was not understood may register it
		return false
	}
	capability := [...]string{"tools", "prompts", "resources", "resources"}[kind]
	return s.lists[kind].complete || len(s.gaps) == 0 && !s.capabilities.isEmpty() && !s.capabilities.get(capability).present()
}

// namePosition is the line of a baseline that names a definition.
func namePosition(kind listKind, d definition) position {
	return cmp.Or(d.value.get(keyField(kind)).position(), d.value.position())
}

func ruleOfChange(kind listKind, c valueChange) ruleID {
	switch key := c.topKey(); {
	case c.isModelText():
		return ruleChangedText
	case kind == listResources || kind == listTemplates:
		return ruleChangedResource
	case key == "inputSchema" || key == "outputSchema" || key == "arguments":
		return ruleChangedSchema
	case key == "annotations":
		return ruleChangedAnnotation
	}
	return ruleChangedMetadata
}

// observe completes an observation of one changed value.
func (d *drift) observe(o observation, c valueChange) {
	if len(d.seen) < maxChanges {
		o.found, o.change = string(appendFields(nil, c.before.raw(), c.after.raw())), c.shown()
		o.detail, o.quote = d.differ.describe(o.change)
		d.seen = append(d.seen, o)
	}
}

// observeWhole completes an observation of a definition that came or went. Its detail has only the key and the description.
func (d *drift) observeWhole(o observation, kind listKind, c valueChange) {
	summary := func(v jsonValue) string {
		return new(redactor).hideAll(strings.TrimSuffix(definitionKey(kind, definition{value: v})+": "+v.get("description").str(), ": "))
	}
	if len(d.seen) < maxChanges {
		o.found, o.change = c.before.raw()+c.after.raw(), c.shown()
		if short := (change{summary(c.before), summary(c.after)}); short.Before != short.After {
			o.detail, o.quote = d.differ.describe(short)
		}
		d.seen = append(d.seen, o)
	}
}

// shown spells both sides without the credentials that they publish. Masking comes first, since a word diff could show one in parts.
func (c valueChange) shown() change {
	asText := isTextOrAbsent(c.before) && isTextOrAbsent(c.after)
	show := func(side jsonValue) string {
		defaults := map[string]bool{} // of a parameter such as "password", which have no shape to be known by
		side.walkFrom(slices.Clone(c.path), func(t jsonText) {
			f := field{jsonText: t}
			if key := f.key(); !t.isKey && (key == "default" || key == "const") && isCredentialName(f.keyAbove(1)) && isLiteralSecret(t.text) {
				defaults[t.text] = true
			}
		})
		return spellValue(side.mapTexts(func(text string) string {
			if defaults[text] {
				return redacted
			}
			return new(redactor).hideAll(text)
		}), asText)
	}
	return change{show(c.before), show(c.after)}
}

func isTextOrAbsent(v jsonValue) bool { return v.kind() == jsonString || v.kind() == jsonAbsent }

// spellValue gives a string as its words, and anything else as JSON with room between the elements of an array.
func spellValue(v jsonValue, asText bool) string {
	if asText && v.raw() != `""` {
		return v.str()
	}
	if v.kind() != jsonArray || v.isEmpty() {
		return v.raw()
	}
	var items []string
	for _, item := range v.items() {
		items = append(items, item.raw())
	}
	return "[ " + strings.Join(items, " ") + " ]"
}
