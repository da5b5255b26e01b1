package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpvet/internal/decode"
	"mcpvet/internal/document"
	"mcpvet/internal/findings"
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

func (d *drift) comparePart(part recordPart, before, after document.Value) {
	if part.implied != nil && after.Present() {
		before = cmp.Or(before, part.implied(d.record))
	}
	switch {
	case before.Present() && after.Present() && part.compare != nil:
		part.compare(d, before, after)
	case before.Present() && after.Present():
		d.compareField(part.key, part.rule, before, after)
	case before.Present():
		d.leaveOut(part.what + ", which this scan did not read")
	case after.Present():
		d.leaveOut(part.what + ", which the baseline lacks" + approveToCover)
	}
}

// comparePromptMessages passes over a prompt that came or went, which the list of prompts shows.
func (d *drift) comparePromptMessages(before, after document.Value) {
	approved, fetched := membersByKey(before.MapTexts(d.server.Secrets.Hide)), membersByKey(after)
	at := cmp.Or(d.record.source.Get(promptMessagesKey).Position(), d.record.position())
	var oneSided []string
	for i, prompt := range d.server.Lists[model.ListPrompts].Items {
		was, is := approved[prompt.Name()], fetched[prompt.Name()]
		if was.Present() != is.Present() {
			oneSided = append(oneSided, redact.Shown(prompt.Name(), findings.LongestSubject))
			continue
		}
		messages := model.ListPrompts.Location(i).Body().Member("messages")
		compareValues(nil, was, is, func(c valueChange) {
			d.observe(model.Observation{
				Rule: ruleChangedText, Subject: prompt.Name(), Location: messages.Below(c.path), Position: at,
			}, c)
		})
	}
	if len(oneSided) > 0 {
		d.leaveOut("the messages of prompts that only one side fetched (" + text.FirstFew(oneSided) + ")")
	}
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
	at := cmp.Or(d.record.source.Get(field).Position(), d.record.position())
	compareValues(nil, document.CanonicalValue(before), after, func(c valueChange) {
		rule := usual
		switch {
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
			at := cmp.Or(d.record.source.Get(kind.Key()).Position(), d.record.position())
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
				Position: namePosition(kind, old),
			}
			d.observeWhole(o, kind, valueChange{before: canonical(old)})
		default:
			o := model.Observation{Subject: offered[pair.after].Name(), Position: namePosition(kind, approved[pair.before])}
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

// A foreignFormat says how much of a server another program's baseline keeps. Only that much is compared.
type foreignFormat struct {
	writer       string
	info         fieldFilter
	lists        map[model.ListKind]fieldFilter      // a list that is not here is not kept
	capabilities func(document.Value) document.Value // reduces them to what is kept
}

// A fieldFilter names the members that both sides of a comparison know, each
// with the filter for its elements if it is an array. The nil filter keeps all.
type fieldFilter map[string]fieldFilter

// sourceFields are those that reading source code recovers just as a running server sends them.
var sourceFields = fieldFilter{"name": nil, "uri": nil, "uriTemplate": nil, "description": nil}

// apply also drops empty members: a program that keeps only some fields writes "" or null for one that was absent.
func (keep fieldFilter) apply(v document.Value) document.Value {
	if keep == nil || v.Kind() != document.Object {
		return v
	}
	var kept []document.Member
	for _, m := range document.SortedMembers(v) {
		inner, known := keep[m.Key]
		if inner != nil && m.Value.Kind() == document.Array {
			var items []document.Value
			for _, item := range m.Value.Items() {
				items = append(items, inner.apply(item))
			}
			m.Value = document.ToJSON(items)
		}
		if known && !slices.Contains([]string{"null", `""`, "false", "{}"}, document.CanonicalText(m.Value)) {
			kept = append(kept, m)
		}
	}
	return document.MustParseJSON(string(document.AppendMembers(nil, kept)))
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

// namePosition is the line of a baseline that names a definition.
func namePosition(kind model.ListKind, d model.Definition) text.Position {
	return cmp.Or(d.Value.Get(model.KeyField(kind)).Position(), d.Value.Position(), d.Position)
}

func ruleOfChange(kind model.ListKind, c valueChange) *model.Rule {
	switch key := c.topKey(); {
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

// largestShownValue keeps a comparison from taking many times the memory of what it compares.
const largestShownValue = 1 << 20

// shown spells both sides without the credentials that they publish. Masking
// comes first, since a word diff could show one in parts.
func (c valueChange) shown() model.Change {
	asText := isTextOrAbsent(c.before) && isTextOrAbsent(c.after)
	show := func(side document.Value) string {
		if !asText && len(side.Raw()) > largestShownValue {
			return fmt.Sprintf("(%d KB of JSON, sha256:%.8x)", len(side.Raw())>>10, sha256.Sum256([]byte(side.Raw())))
		}
		defaults := map[string]bool{} // of a parameter such as "password", which have no shape to be known by
		side.WalkFrom(slices.Clone(c.path), func(t document.Leaf) {
			f := model.Field{Leaf: t}
			isDefault := !t.IsKey && (f.Key() == "default" || f.Key() == "const")
			if isDefault && redact.IsCredentialName(f.KeyAbove(1)) && redact.IsLiteralSecret(t.Text) {
				defaults[t.Text] = true
			}
		})
		return spellValue(side.MapTexts(func(content string) string {
			if defaults[content] {
				return redact.Redacted
			}
			return new(redact.Redactor).HideAll(content)
		}), asText)
	}
	return model.Change{Before: show(c.before), After: show(c.after)}
}

func isTextOrAbsent(v document.Value) bool {
	return v.Kind() == document.String || v.Kind() == document.Absent
}

// spellValue gives a string as its words, and anything else as JSON with room between the elements of an array.
func spellValue(v document.Value, asText bool) string {
	if asText && v.Raw() != `""` {
		return v.Str()
	}
	if v.Kind() != document.Array || v.IsEmpty() {
		return v.Raw()
	}
	var items []string
	for _, item := range v.Items() {
		items = append(items, item.Raw())
	}
	return "[ " + strings.Join(items, " ") + " ]"
}

// A valueChange is the smallest part that differs between two canonical values. Either side may be absent.
type valueChange struct {
	path          document.Path // valid until the comparison moves on
	before, after document.Value
}

func (c valueChange) topKey() string {
	if len(c.path) == 0 {
		return ""
	}
	return c.path[0].Key
}

// isModelText ignores case, as clients written in Go do.
func (c valueChange) isModelText() bool {
	if len(c.path) == 0 || c.before.Kind() != document.String && c.after.Kind() != document.String {
		return false
	}
	key := c.path[len(c.path)-1].Key
	return strings.EqualFold(key, "description") || strings.EqualFold(key, "title")
}

// compareValues visits each difference between two canonical values.
func compareValues(path document.Path, before, after document.Value, visit func(valueChange)) {
	// Annotations that come or go whole are taken apart, since a title among them is text.
	opensUp := len(path) == 1 && path[0].Key == "annotations" && !before.Present() != !after.Present() &&
		before.IsEmpty() != after.IsEmpty()
	switch {
	case before.Raw() == after.Raw():
	case before.Kind() == document.Object && after.Kind() == document.Object,
		opensUp && max(before.Kind(), after.Kind()) == document.Object:
		compareObjects(path, before, after, visit)
	case holdsOnlyObjects(before) && holdsOnlyObjects(after):
		compareArrays(path, before, after, visit)
	default:
		visit(valueChange{path, before, after})
	}
}

// compareObjects lines up duplicates of a key from the last, which is the one that most clients take.
func compareObjects(path document.Path, before, after document.Value, visit func(valueChange)) {
	type sides struct{ before, after []document.Value }
	byKey := map[string]sides{}
	for key, value := range before.Members() {
		byKey[key] = sides{before: append(byKey[key].before, value)}
	}
	for key, value := range after.Members() {
		byKey[key] = sides{byKey[key].before, append(byKey[key].after, value)}
	}
	fromLast := func(values []document.Value, back int) document.Value {
		if back > len(values) {
			return document.Value{}
		}
		return values[len(values)-back]
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		both := byKey[key]
		for back := max(len(both.before), len(both.after)); back > 0; back-- {
			compareValues(append(path, document.Step{Key: key, Index: -1}), fromLast(both.before, back),
				fromLast(both.after, back), visit)
		}
	}
}

func holdsOnlyObjects(array document.Value) bool {
	for _, item := range array.Items() {
		if item.Kind() != document.Object {
			return false
		}
	}
	return array.Kind() == document.Array
}

// compareArrays lines up elements by name, as a prompt's arguments have one, or else in order.
func compareArrays(path document.Path, before, after document.Value, visit func(valueChange)) {
	split := func(array document.Value) (values []document.Value, items []pairable) {
		for _, item := range array.Items() {
			values, items = append(values, item), append(items, pairable{item.Get("name").Str(), item.Raw()})
		}
		return values, items
	}
	oldValues, oldItems := split(before)
	newValues, newItems := split(after)
	pairs := pairChanged(oldItems, newItems)
	if len(pairs) == 0 && newItems[0].key == "" { // only the order differs, and without names it may matter
		visit(valueChange{path, before, after})
	}
	for _, pair := range pairs {
		var c valueChange
		index := pair.before
		if pair.before >= 0 {
			c.before = oldValues[pair.before]
		}
		if pair.after >= 0 {
			c.after, index = newValues[pair.after], pair.after
		}
		compareValues(append(path, document.Step{Index: index}), c.before, c.after, visit)
	}
}

// A pairable is an element of a list: what identifies it, and all of it or its hash.
type pairable struct{ key, text string }

// An indexPair is an element's index in each list, or -1 in the one that lacks it.
type indexPair struct{ before, after int }

// pairChanged sets aside the elements that both lists have, wherever they stand, and pairs the rest by key.
func pairChanged(before, after []pairable) []indexPair {
	surplus := make(map[string]int, len(before))
	for _, item := range before {
		surplus[item.text]++
	}
	var fresh []int
	for i, item := range after {
		if surplus[item.text] > 0 {
			surplus[item.text]--
		} else {
			fresh = append(fresh, i)
		}
	}
	stale := map[string][]int{}
	for i, item := range before {
		if surplus[item.text] > 0 {
			surplus[item.text]--
			stale[item.key] = append(stale[item.key], i)
		}
	}
	var pairs []indexPair
	for _, i := range fresh {
		pair, key := indexPair{-1, i}, after[i].key
		if candidates := stale[key]; len(candidates) > 0 {
			pair.before, stale[key] = candidates[0], candidates[1:]
		}
		pairs = append(pairs, pair)
	}
	for _, key := range slices.Sorted(maps.Keys(stale)) {
		for _, i := range stale[key] {
			pairs = append(pairs, indexPair{i, -1})
		}
	}
	return pairs
}

// How much of a change its description shows, in characters.
const (
	wordDiffContext = 40   // on each side of changed words
	wordDiffSide    = 900  // of the words that went, and of those that came
	wordDiffLength  = 2000 // after this, further changes are only counted
)

// describeWordChanges spells a change as git diff --word-diff does: "[-old-]{+new+}".
// It also returns the changed part of the new text.
func describeWordChanges(w *text.WordDiffer, c model.Change) (string, model.Quote) {
	hunks := w.Hunks(c.Before, c.After)
	if len(hunks) == 0 {
		return "A credential in it has changed; it is not shown.", model.Quote{}
	}
	var b strings.Builder
	done := 0
	for i, h := range hunks {
		if b.Len() > wordDiffLength {
			fmt.Fprintf(&b, " … and %s", text.Plural(len(hunks)-i, "more change"))
			done = len(c.After)
			break
		}
		b.WriteString(abridge(c.After[done:h.After.Start], i > 0, true))
		gone, come := c.Before[h.Before.Start:h.Before.End], c.After[h.After.Start:h.After.End]
		alike := decode.FoldText(gone) == decode.FoldText(come)
		if gone != "" {
			b.WriteString("[-" + spellChanged(gone, alike) + "-]")
		}
		if come != "" {
			b.WriteString("{+" + spellChanged(come, alike) + "+}")
		}
		done = h.After.End
	}
	b.WriteString(abridge(c.After[done:], true, false))
	return b.String(), model.Quote{
		Text: c.After, Span: text.Span{Start: hunks[0].After.Start, End: hunks[len(hunks)-1].After.End},
	}
}

// abridge shortens unchanged text to the ends that touch a change.
func abridge(content string, keepStart, keepEnd bool) string {
	head, tail := 0, len(content)
	if keepStart {
		head = text.SkipRunes(content, 0, wordDiffContext)
	}
	if keepEnd {
		tail = text.SkipRunes(content, len(content), -wordDiffContext)
	}
	if head >= tail {
		return text.Visible(content)
	}
	head = max(strings.LastIndexByte(content[:head], ' ')+1, min(head, text.SkipRunes(content, 0, wordDiffContext/2)))
	tail += max(0, strings.IndexByte(content[tail:min(len(content), tail+wordDiffContext/2)], ' '))
	return text.Visible(content[:head] + "…" + content[tail:])
}

// spellChanged shows what the eye would miss: invisible characters, look-alike letters and bare white space.
func spellChanged(content string, looksUnchanged bool) string {
	content = text.Clip(content, wordDiffSide)
	if strings.TrimSpace(content) == "" {
		content = strings.ReplaceAll(content, " ", "<U+0020>")
	}
	var b strings.Builder
	for word := range strings.SplitAfterSeq(content, " ") {
		disguised := looksUnchanged || decode.IsDisguisedName(strings.TrimFunc(word, func(r rune) bool {
			return r == ' ' || unicode.IsPunct(r)
		}))
		for _, r := range word {
			if r >= utf8.RuneSelf && (unicode.IsSpace(r) || disguised && decode.FoldRune(r) < utf8.RuneSelf) {
				fmt.Fprintf(&b, "<U+%04X>", r)
			} else {
				b.WriteRune(r)
			}
		}
	}
	return text.Clip(text.Visible(b.String()), 2*wordDiffSide)
}

const (
	cweDrift     = "CWE-494"
	approveAgain = "Review the change. If it is wanted, approve it with -baseline FILE and commit that file."
)

var (
	ruleChangedText = rewordingRule("changed-text", model.SeverityCritical, "has changed text that the model reads",
		"Descriptions, titles and instructions steer the model, and clients do not ask again when they change.")
	ruleChangedSchema = driftRule("changed-schema", model.SeverityHigh, "has a changed schema",
		"A new parameter can carry data out, and a loosened one accepts what the review ruled out.")
	ruleChangedAnnotation = driftRule("changed-annotation", model.SeverityHigh, "has a changed annotation",
		"Clients use hints such as readOnlyHint to decide which calls need the user's consent.")
	ruleChangedMetadata = driftRule("changed-metadata", model.SeverityHigh, "has changed metadata",
		"Icons, _meta and other fields can make a client load content or run the tool in another way.")
	ruleChangedIdentity = driftRule("changed-identity", model.SeverityHigh,
		"no longer identifies itself as the approved server",
		"Another program may be answering in its place.")
	ruleChangedLaunch = driftRule("changed-launch", model.SeverityHigh, "is started or reached in another way",
		"Another command, URL or variable can put other code behind the same definitions.")
	ruleAddedTool = additionRule("added-tool", model.SeverityHigh, "is a tool that was not approved",
		"The model can call it, and reads its description whether it calls it or not.")
	ruleAddedPrompt = additionRule("added-prompt", model.SeverityHigh, "is a prompt that was not approved",
		"Its messages reach the model as if the user had written them.")
	ruleAddedServer = additionRule("added-server", model.SeverityHigh, "is a server that was not approved",
		"The baseline has no record of it, so nothing that it offers has been reviewed.")
	ruleAddedResource = additionRule("added-resource", model.SeverityMedium, "is a resource that was not approved",
		"A client can put its content in front of the model.")
	ruleChangedResource = driftRule("changed-resource", model.SeverityMedium, "is a resource whose details have changed",
		"Its name, type or audience decides when a client puts it in front of the model.")
	ruleChangedCapabilities = driftRule("changed-capabilities", model.SeverityMedium, "declares other capabilities",
		"Capabilities decide what a client lets the server do, such as change its lists in mid-session.")
	ruleRemovedDefinition = driftRule("removed-definition", model.SeverityMedium, "is no longer offered",
		"Whatever relies on it breaks, and its name is free for another server to take.")
	ruleRemovedServer = driftRule("removed-server", model.SeverityMedium, "is an approved server that is gone",
		"Its approval stays on record, and would cover it if it came back unnoticed.")
	ruleChangedVersion = driftRule("changed-version", model.SeverityLow, "has another version",
		"The code behind the definitions may have changed even where they have not.")
)

// additionRule is a driftRule for something that the baseline does not have.
func additionRule(id model.RuleID, level model.Severity, title, why string) *model.Rule {
	r := driftRule(id, level, title, why)
	r.Concern = model.ConcernAddition
	return r
}

// rewordingRule is a driftRule for text that the model reads.
func rewordingRule(id model.RuleID, level model.Severity, title, why string) *model.Rule {
	r := driftRule(id, level, title, why)
	r.Concern = model.ConcernRewording
	return r
}

func driftRule(id model.RuleID, level model.Severity, title, why string) *model.Rule {
	return model.DriftCheck.Declare(&model.Rule{
		ID: id, Severity: level, Title: title, Why: why, Fix: approveAgain, CWE: cweDrift, OWASP: "MCP03", Apart: true,
	})
}
