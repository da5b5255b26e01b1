package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"mcpvet/internal/diff"
	"mcpvet/internal/document"
	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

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

	// informative means that the part is never drift, and that nothing is said if one side lacks it.
	informative bool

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
			key: model.SkillsKey, what: "the server's skills",
			of: servedSkills, restore: restoreSkills, implied: noSkills, rule: ruleChangedMetadata,
		},
		{
			key: loadedFilesKey, what: "the pages of apps and the files of skills (-read-resources)",
			of: loadedFiles, compare: (*drift).compareLoadedFiles,
		},
		{key: flawsKey, of: recordedFlaws, informative: true},
		{key: advisoriesKey, of: recordedAdvisories, informative: true},
		{key: "image", what: "the image's digest", of: pinnedImage, restore: restoreImage, compare: (*drift).compareImage},
		{key: "code", what: "the code (-fetch or -package)", of: pinnedCode, restore: restoreCode, compare: (*drift).compareCode},
	}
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
	if !s.Capabilities.Get("extensions", model.SkillsExtension).Present() {
		return document.Value{}
	}
	skills := map[string][]document.Value{}
	for _, p := range s.Passages {
		if strings.HasPrefix(p.Location.String(), model.SkillsKey+"[") {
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
			s.AddPassage(model.At(fmt.Sprintf("%s[%d]", model.SkillsKey, n)), skill)
			n++
		}
	}
}

func membersByKey(object document.Value) map[string]document.Value {
	return maps.Collect(object.Members())
}

func (d *drift) comparePart(part recordPart, before, after document.Value) {
	if part.implied != nil && after.Present() {
		before = cmp.Or(before, part.implied(d.record))
	}
	switch {
	case part.informative:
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
	at := d.record.positionOf(promptMessagesKey)
	var oneSided []string
	for i, prompt := range d.server.Lists[model.ListPrompts].Items {
		was, is := approved[prompt.Name()], fetched[prompt.Name()]
		if was.Present() != is.Present() {
			oneSided = append(oneSided, redact.Shown(prompt.Name(), findings.LongestSubject))
			continue
		}
		messages := model.ListPrompts.Location(i).Body().Member("messages")
		diff.Values(nil, was, is, func(c diff.Change) {
			d.observe(model.Observation{
				Rule: ruleChangedText, Subject: prompt.Name(), Location: messages.Below(c.Path), Position: at,
			}, c)
		})
	}
	if len(oneSided) > 0 {
		d.leaveOut("the messages of prompts that only one side fetched (" + text.FirstFew(oneSided) + ")")
	}
}

// decodePart gives an empty record for a damaged one, so that all which it is compared with is then new.
func decodePart[Record any](part document.Value) *Record {
	record := new(Record)
	if json.Unmarshal([]byte(part.Raw()), record) != nil {
		return new(Record)
	}
	return record
}
