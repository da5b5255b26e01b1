package main

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"mcpvet/internal/diff"
	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// A drift is what differs between a server and its record.
type drift struct {
	seen []model.Observation
	gaps []model.Gap
	// uncompared says, for people, what the comparison cannot vouch for. None of it fails a scan.
	uncompared []string

	record *baselineServer
	server *model.Snapshot
	differ text.WordDiffer

	unchanged map[string]bool // members that are known to be as approved, however either side is masked
	remasked  bool            // the command is the one in a record of version 1, which masks it in another way
}

// findDrift compares a server, whose secrets are masked, with its record.
// Observations point at the record's lines, since those are in the repository.
func findDrift(record *baselineServer, s *model.Snapshot) *drift {
	d := &drift{record: record, server: s, differ: text.WordDiffer{Effort: limits.DiffEffort}}
	now := recordOpening(s)
	if record.sealed {
		now.sealCredentials()
	}
	d.compareLaunch()
	// Version 1 took any switch at its word. If the client ignores it, that is a finding of its own, and no change.
	isSameSwitch := !isWholeLaunch(record.Launch) && s.Entry != nil && s.Entry.SaysOff
	if record.Disabled && !now.Disabled && !isSameSwitch {
		d.compareField("disabled", ruleChangedLaunch, document.ToJSON(true), document.ToJSON(false))
	}
	if s.WasListed() {
		d.compareListing()
	} else if record.wasListed() {
		d.leaveOut("the definitions, since the server was not listed")
	}
	for _, part := range recordParts() {
		d.comparePart(part, record.parts[part.key], now.parts[part.key])
	}
	if len(d.seen) == limits.Changes {
		d.gaps = append(d.gaps, model.Gap{
			Reason: model.GapLimit, Location: "baseline",
			Detail: fmt.Sprintf("reached the limit of %d changes; the rest were not compared", limits.Changes),
		})
	}
	return d
}

// leaveOut notes something that was not compared.
func (d *drift) leaveOut(what string) { d.uncompared = append(d.uncompared, what) }

const approveToCover = "; approve again with -baseline to cover that"

func (d *drift) compareListing() {
	switch {
	case d.record.foreign != nil:
		d.leaveOut("the fields that a baseline of " + d.record.foreign.writer + " does not keep" + approveToCover)
	case !d.likeForLike():
		d.leaveOut("parameters, schemas and annotations, since only one side was read from source code")
	}
	record, s := d.record, d.server
	sent := s.AsSent().Inventory
	if record.isPlainListing() && s.Plain != nil {
		sent = *s.Plain
		d.leaveOutFullListing()
	}
	d.record, d.server = maskedAlike(record, s, sent)
	same := membersAsApproved(record, d.record, s)
	d.unchanged = same
	d.compareOpening(recordOpening(d.server))
	for _, kind := range model.ListKinds {
		if !same[kind.Key()] {
			d.compareList(kind)
		}
	}
	d.record, d.server, d.unchanged = record, s, nil
	d.reportMaskedChanges(same)
}

// likeForLike reports whether both sides come from a running server, or both from source code.
func (d *drift) likeForLike() bool { return d.record.SchemasUnknown == d.server.SchemasUnknown }

func (d *drift) compareOpening(now *baselineServer) {
	record := d.record
	switch format := record.foreign; {
	case format != nil:
		if now.Capabilities.Present() && record.Capabilities.Present() {
			before, after := format.capabilities(record.Capabilities), format.capabilities(now.Capabilities)
			d.compareField("capabilities", ruleChangedCapabilities, before, after)
		}
		d.compareIdentity(format.info.Apply(record.Info), format.info.Apply(now.Info))
		return
	case d.likeForLike():
		d.compareIfBothKnow("capabilities", ruleChangedCapabilities, record.Capabilities, now.Capabilities)
		d.compareIdentity(record.Info, now.Info)
	}
	// Source code can hide instructions that a running server showed.
	if d.server.Opened && (record.SchemasUnknown || !d.server.SchemasUnknown) || now.Instructions.Present() {
		d.compareField("instructions", ruleChangedText, record.Instructions, now.Instructions)
	} else if record.Instructions.Present() {
		d.notCompared("instructions", "instructions")
	}
}

func (d *drift) compareIdentity(before, after document.Value) {
	if before.IsEmpty() || after.IsEmpty() && !d.server.Opened {
		d.compareIfBothKnow("serverInfo", ruleChangedIdentity, before, after)
		return
	}
	d.compareField("serverInfo", ruleChangedIdentity, before, after)
}

func (d *drift) compareIfBothKnow(field string, rule *model.Rule, before, after document.Value) {
	if before.Present() && after.Present() {
		d.compareField(field, rule, before, after)
	} else if before.Present() || after.Present() {
		d.leaveOut(field + ", which only one side knows")
	}
}

// compareField compares something that a server has one of.
func (d *drift) compareField(field string, usual *model.Rule, before, after document.Value) {
	if d.unchanged[field] {
		return
	}
	at := d.record.positionOf(field)
	diff.Values(nil, document.CanonicalValue(before), after, func(c diff.Change) {
		rule := usual
		switch {
		case c.IsAddedTitle():
			rule = ruleAddedTitle
		case c.IsModelText():
			rule = ruleChangedText
		case field == "serverInfo" && c.TopKey() == "version" && gainsWords(c):
			rule = ruleChangedText
		case field == "serverInfo" && c.TopKey() == "version":
			rule = ruleChangedVersion
		}
		d.observe(model.Observation{
			Rule: rule, Subject: d.server.Label(), Location: model.At(field).Below(c.Path), Position: at,
		}, c)
	})
}

var (
	letterRun    = text.LazyRegexp(`\pL{2,}`)
	versionWords = text.WordSet(`alpha beta rc dev devel pre preview post snapshot nightly canary next build built
		commit rev git dirty local release stable latest incompatible version linux darwin windows amd arm`)
)

// gainsWords reports whether a version has come to say something, and not merely to name another release.
func gainsWords(c diff.Change) bool {
	const longestVersion = 100
	before, words := strings.ToLower(c.Before.Scalar()), 0
	for _, word := range letterRun().FindAllString(strings.ToLower(c.After.Str()), longestVersion) {
		switch isHex := strings.Trim(word, "abcdef") == ""; {
		case !text.IsASCII(word) && !strings.Contains(before, word): // some scripts have no spaces
			return true
		case !isHex && !versionWords[word] && !strings.Contains(before, word):
			words++
		}
	}
	return words > 2 || words == 2 && strings.Contains(c.After.Str(), " ") ||
		len(c.After.Raw()) > max(longestVersion, len(c.Before.Raw())) || c.After.Kind() > document.String
}

// notCompared keeps what could not be read from passing for removed, or for unchanged.
func (d *drift) notCompared(location, what string) {
	d.gaps = append(d.gaps, model.Gap{
		Reason: model.GapNotCompared, Location: location,
		Detail: "the baseline has " + what + " that this scan did not see, and so could not compare",
	})
}

// sourceFields are those that reading source code recovers just as a running server sends them.
var sourceFields = diff.Filter{"name": nil, "uri": nil, "uriTemplate": nil, "description": nil}

func (d *drift) compareList(kind model.ListKind) {
	var keep diff.Filter
	if format := d.record.foreign; format != nil {
		keep = format.lists[kind]
		if keep == nil {
			return
		}
	}
	if !d.likeForLike() {
		keep = sourceFields
	}
	canonical := func(item model.Definition) document.Value {
		return model.CanonicalDefinition(kind, keep.Apply(item.Value))
	}
	approved, offered := *d.record.list(kind), d.server.Lists[kind].Items
	missing := 0
	for _, pair := range diff.PairChanged(pairables(kind, approved, keep), pairables(kind, offered, keep)) {
		switch {
		case pair.Before < 0:
			rule := [...]*model.Rule{ruleAddedTool, ruleAddedPrompt, ruleAddedResource, ruleAddedResource}[kind]
			at := d.record.positionOf(kind.Key())
			o := model.Observation{
				Rule: rule, Subject: offered[pair.After].Name(), Location: kind.Location(pair.After), Position: at,
			}
			d.observeWhole(o, kind, diff.Change{After: canonical(offered[pair.After])})
			if rule == ruleAddedResource {
				d.observeNewText(o, canonical(offered[pair.After]))
			}
		case pair.After < 0 && !d.isWhole(kind):
			missing++
		case pair.After < 0:
			old := approved[pair.Before]
			o := model.Observation{
				Rule: ruleRemovedDefinition, Subject: old.Name(), Location: model.At(kind.Key()),
				Position: d.record.positionIn(kind, pair.Before),
			}
			d.observeWhole(o, kind, diff.Change{Before: canonical(old)})
		default:
			o := model.Observation{Subject: offered[pair.After].Name(), Position: d.record.positionIn(kind, pair.Before)}
			diff.Values(nil, canonical(approved[pair.Before]), canonical(offered[pair.After]), func(c diff.Change) {
				o.Rule, o.Location = ruleOfChange(kind, c), kind.Location(pair.After).Below(c.Path)
				d.observe(o, c)
			})
		}
	}
	if missing > 0 {
		d.notCompared(kind.Key(), text.Plural(missing, kind.Noun()))
	}
}

func pairables(kind model.ListKind, list []model.Definition, keep diff.Filter) []diff.Element {
	items := make([]diff.Element, len(list))
	var buffer []byte
	for i, item := range list {
		buffer = model.AppendDefinition(buffer[:0], kind, keep.Apply(item.Value))
		sum := sha256.Sum256(buffer) // the texts would be a second copy of both sides
		items[i] = diff.Element{Key: model.DefinitionKey(kind, item), Text: string(sum[:])}
	}
	return items
}

// isWhole reports whether what a list lacks is really gone. Saved input need
// not hold a list that its capabilities rule out.
func (d *drift) isWhole(kind model.ListKind) bool {
	s := d.server
	if s.SchemasUnknown && len(s.Gaps) > 0 { // the code that was not understood may register it
		return false
	}
	capability := [...]string{"tools", "prompts", "resources", "resources"}[kind]
	ruledOut := !s.Capabilities.IsEmpty() && !s.Capabilities.Get(capability).Present()
	return s.Lists[kind].Complete || len(s.Gaps) == 0 && ruledOut
}

func ruleOfChange(kind model.ListKind, c diff.Change) *model.Rule {
	switch key := c.TopKey(); {
	case c.IsAddedTitle():
		return ruleAddedTitle
	case c.IsModelText():
		return ruleChangedText
	case kind == model.ListResources || kind == model.ListTemplates:
		return ruleChangedResource
	case key == "inputSchema" || key == "outputSchema" || key == "arguments":
		return ruleChangedSchema
	case key == "annotations":
		return ruleChangedAnnotation
	}
	return ruleChangedMetadata
}

// observe completes an observation of one changed value.
func (d *drift) observe(o model.Observation, c diff.Change) {
	if len(d.seen) < limits.Changes {
		o.Found, o.Change = string(text.AppendFields(nil, c.Before.Raw(), c.After.Raw())), c.Shown()
		o.Detail, o.Quote = diff.Words(&d.differ, o.Change)
		d.seen = append(d.seen, o)
	}
}

// observeNewText reports the prose of a new resource. Resources come and go with a server's
// data, which is a small matter only as long as they tell the model nothing.
func (d *drift) observeNewText(added model.Observation, resource document.Value) {
	for key, value := range resource.Members() {
		c := diff.Change{Path: document.Path{{Key: key, Index: -1}}, After: value}
		if o := added; c.IsModelText() && value.Str() != "" {
			o.Rule, o.Location = ruleChangedText, o.Location.Below(c.Path)
			d.observe(o, c)
		}
	}
}

// observeWhole completes an observation of a definition that came or went. Its detail has only the key and the description.
func (d *drift) observeWhole(o model.Observation, kind model.ListKind, c diff.Change) {
	summary := func(v document.Value) string {
		line := model.DefinitionKey(kind, model.Definition{Value: v}) + ": " + v.Get("description").Str()
		return new(redact.Redactor).HideAll(strings.TrimSuffix(line, ": "))
	}
	if len(d.seen) < limits.Changes {
		o.Found, o.Change = c.Before.Raw()+c.After.Raw(), c.Shown()
		if short := (model.Change{Before: summary(c.Before), After: summary(c.After)}); short.Before != short.After {
			o.Detail, o.Quote = diff.Words(&d.differ, short)
		}
		d.seen = append(d.seen, o)
	}
}
