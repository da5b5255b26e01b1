package main

import (
	"crypto/sha256"
	"fmt"
	"strings"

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
	if record.Disabled && !now.Disabled {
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
		d.compareIdentity(format.info.apply(record.Info), format.info.apply(now.Info))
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
	compareValues(nil, document.CanonicalValue(before), after, func(c valueChange) {
		rule := usual
		switch {
		case c.isAddedTitle():
			rule = ruleAddedTitle
		case c.isModelText():
			rule = ruleChangedText
		case field == "serverInfo" && c.topKey() == "version" && gainsWords(c):
			rule = ruleChangedText
		case field == "serverInfo" && c.topKey() == "version":
			rule = ruleChangedVersion
		}
		d.observe(model.Observation{
			Rule: rule, Subject: d.server.Label(), Location: model.At(field).Below(c.path), Position: at,
		}, c)
	})
}

var (
	letterRun    = text.LazyRegexp(`\pL{2,}`)
	versionWords = text.WordSet(`alpha beta rc dev devel pre preview post snapshot nightly canary next build built
		commit rev git dirty local release stable latest incompatible version linux darwin windows amd arm`)
)

// gainsWords reports whether a version has come to say something, and not merely to name another release.
func gainsWords(c valueChange) bool {
	const longestVersion = 100
	before, words := strings.ToLower(c.before.Scalar()), 0
	for _, word := range letterRun().FindAllString(strings.ToLower(c.after.Str()), longestVersion) {
		switch isHex := strings.Trim(word, "abcdef") == ""; {
		case !text.IsASCII(word) && !strings.Contains(before, word): // some scripts have no spaces
			return true
		case !isHex && !versionWords[word] && !strings.Contains(before, word):
			words++
		}
	}
	return words > 2 || words == 2 && strings.Contains(c.after.Str(), " ") ||
		len(c.after.Raw()) > max(longestVersion, len(c.before.Raw())) || c.after.Kind() > document.String
}

// notCompared keeps what could not be read from passing for removed, or for unchanged.
func (d *drift) notCompared(location, what string) {
	d.gaps = append(d.gaps, model.Gap{
		Reason: model.GapNotCompared, Location: location,
		Detail: "the baseline has " + what + " that this scan did not see, and so could not compare",
	})
}

func (d *drift) compareList(kind model.ListKind) {
	var keep fieldFilter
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
		return model.CanonicalDefinition(kind, keep.apply(item.Value))
	}
	approved, offered := *d.record.list(kind), d.server.Lists[kind].Items
	missing := 0
	for _, pair := range pairChanged(pairables(kind, approved, keep), pairables(kind, offered, keep)) {
		switch {
		case pair.before < 0:
			rule := [...]*model.Rule{ruleAddedTool, ruleAddedPrompt, ruleAddedResource, ruleAddedResource}[kind]
			at := d.record.positionOf(kind.Key())
			o := model.Observation{
				Rule: rule, Subject: offered[pair.after].Name(), Location: kind.Location(pair.after), Position: at,
			}
			d.observeWhole(o, kind, valueChange{after: canonical(offered[pair.after])})
			if rule == ruleAddedResource {
				d.observeNewText(o, canonical(offered[pair.after]))
			}
		case pair.after < 0 && !d.isWhole(kind):
			missing++
		case pair.after < 0:
			old := approved[pair.before]
			o := model.Observation{
				Rule: ruleRemovedDefinition, Subject: old.Name(), Location: model.At(kind.Key()),
				Position: d.record.positionIn(kind, pair.before),
			}
			d.observeWhole(o, kind, valueChange{before: canonical(old)})
		default:
			o := model.Observation{Subject: offered[pair.after].Name(), Position: d.record.positionIn(kind, pair.before)}
			compareValues(nil, canonical(approved[pair.before]), canonical(offered[pair.after]), func(c valueChange) {
				o.Rule, o.Location = ruleOfChange(kind, c), kind.Location(pair.after).Below(c.path)
				d.observe(o, c)
			})
		}
	}
	if missing > 0 {
		d.notCompared(kind.Key(), text.Plural(missing, kind.Noun()))
	}
}

func pairables(kind model.ListKind, list []model.Definition, keep fieldFilter) []pairable {
	items := make([]pairable, len(list))
	var buffer []byte
	for i, item := range list {
		buffer = model.AppendDefinition(buffer[:0], kind, keep.apply(item.Value))
		sum := sha256.Sum256(buffer) // the texts would be a second copy of both sides
		items[i] = pairable{model.DefinitionKey(kind, item), string(sum[:])}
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

func ruleOfChange(kind model.ListKind, c valueChange) *model.Rule {
	switch key := c.topKey(); {
	case c.isAddedTitle():
		return ruleAddedTitle
	case c.isModelText():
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
func (d *drift) observe(o model.Observation, c valueChange) {
	if len(d.seen) < limits.Changes {
		o.Found, o.Change = string(text.AppendFields(nil, c.before.Raw(), c.after.Raw())), c.shown()
		o.Detail, o.Quote = describeWordChanges(&d.differ, o.Change)
		d.seen = append(d.seen, o)
	}
}

// observeNewText reports the prose of a new resource. Resources come and go with a server's
// data, which is a small matter only as long as they tell the model nothing.
func (d *drift) observeNewText(added model.Observation, resource document.Value) {
	for key, value := range resource.Members() {
		c := valueChange{path: document.Path{{Key: key, Index: -1}}, after: value}
		if o := added; c.isModelText() && value.Str() != "" {
			o.Rule, o.Location = ruleChangedText, o.Location.Below(c.path)
			d.observe(o, c)
		}
	}
}

// observeWhole completes an observation of a definition that came or went. Its detail has only the key and the description.
func (d *drift) observeWhole(o model.Observation, kind model.ListKind, c valueChange) {
	summary := func(v document.Value) string {
		line := model.DefinitionKey(kind, model.Definition{Value: v}) + ": " + v.Get("description").Str()
		return new(redact.Redactor).HideAll(strings.TrimSuffix(line, ": "))
	}
	if len(d.seen) < limits.Changes {
		o.Found, o.Change = c.before.Raw()+c.after.Raw(), c.shown()
		if short := (model.Change{Before: summary(c.before), After: summary(c.after)}); short.Before != short.After {
			o.Detail, o.Quote = describeWordChanges(&d.differ, short)
		}
		d.seen = append(d.seen, o)
	}
}
