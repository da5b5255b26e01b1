package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

var errNewerBaseline = errors.New("the baseline is of a newer format")

func isBaseline(root jsonValue) bool {
	return root.get("baselineVersion").present() || isMcprobeBaseline(root)
}

func readBaselineFile(path string) (*baseline, error) {
	file, err := readTextFile(path)
	if err != nil {
		return nil, err
	}
	root, err := parseJSONFile(file, parseServerJSON)
	if err != nil {
		return nil, fmt.Errorf("%w; the baseline is damaged", err)
	}
	if !isBaseline(root) {
		return nil, fmt.Errorf("%s: not a baseline; write one with -baseline FILE, from a server or from saved JSON given to -static", file.name)
	}
	b, err := readBaseline(root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.name, err)
	}
	b.file = file.name
	return b, nil
}

// readBaseline reads mcpvet's format or mcprobe's. Its values still know their lines in the file.
func readBaseline(root jsonValue) (*baseline, error) {
	if root.wasCut() {
		return nil, errJSONTooDeep
	}
	if !root.get("baselineVersion").present() {
		return readMcprobeBaseline(root)
	}
	switch version, _ := root.get("baselineVersion").integer(); {
	case version > baselineVersion:
		return nil, fmt.Errorf("%w: it has version %d, and this mcpvet reads up to version %d; upgrade mcpvet", errNewerBaseline, version, baselineVersion)
	case version < 1 || root.get("servers").kind() != jsonArray:
		return nil, errors.New(`the baseline is damaged: it needs a "baselineVersion" from 1 up, and an array of "servers"`)
	}
	unread := wordSet("baselineVersion servers acrossServers")
	for key, value := range root.members() {
		if !unread[key] {
			return nil, fmt.Errorf("line %d: the baseline was edited: the key %q does not belong there", value.position().Line, quotable(key))
		}
		delete(unread, key)
	}
	b := &baseline{}
	for i, part := range root.get("servers").items() {
		if i == maxConfigEntries {
			return nil, errTooManyServers
		}
		record, err := readBaselineServer(part)
		if err != nil {
			return nil, err
		}
		b.servers = append(b.servers, record)
	}
	if across := root.get("acrossServers"); across.present() {
		b.across = readBaselineFindings(across)
		return b, checkDigest(across, `"acrossServers"`)
	}
	return b, nil
}

func readBaselineServer(part jsonValue) (*baselineServer, error) {
	record := &baselineServer{
		Name: part.get("name").str(), Launch: part.get("launch"),
		Disabled: part.get("disabled").isTrue(), SchemasUnknown: part.get("schemasUnknown").isTrue(), Accepted: readBaselineFindings(part), source: part,
	}
	return record, cmp.Or(checkDigest(part, fmt.Sprintf("the server %q", quotable(record.Name))), record.readDefinitions(part))
}

func (b *baselineServer) readDefinitions(part jsonValue) error {
	b.Info, b.Capabilities, b.Instructions = part.get("serverInfo"), part.get("capabilities"), part.get("instructions")
	for _, kind := range listKinds {
		array := part.get(kind.key())
		if !array.present() {
			continue
		}
		if array.kind() != jsonArray {
			return fmt.Errorf("the baseline is damaged: %q is not an array", kind.key())
		}
		list := []definition{}
		for i, item := range array.items() {
			if i == maxListItems {
				return fmt.Errorf("more than the limit of %d %ss", maxListItems, kind.noun())
			}
			list = append(list, definition{value: item})
		}
		*b.list(kind) = list
	}
	return nil
}

func readBaselineFindings(part jsonValue) []baselineFinding {
	var accepted []baselineFinding
	for _, f := range part.get("accepted").items() {
		accepted = append(accepted, baselineFinding{ruleID(f.get("rule").str()), f.get("subject").str(), f.get("fingerprint").str()})
	}
	return accepted
}

func isMcprobeBaseline(root jsonValue) bool {
	saved := root.get("snapshot")
	return saved.get("serverInfo").kind() == jsonObject || saved.get("tools").kind() != jsonAbsent
}

// readMcprobeBaseline reads a baseline of the scanner mcprobe. Its hash is not checked: how it is made is not documented.
func readMcprobeBaseline(root jsonValue) (*baseline, error) {
	saved := root.get("snapshot")
	record := &baselineServer{
		Name:   cmp.Or(root.get("serverName").str(), saved.get("serverInfo", "name").str()),
		source: cmp.Or(root.get("serverName"), root), fromMcprobe: true,
		Tools: []definition{}, Prompts: []definition{}, Resources: []definition{}, // it writes null for an empty list
	}
	return &baseline{servers: []*baselineServer{record}}, record.readDefinitions(saved)
}

// A fieldFilter names the members that both sides of a comparison know. The nil filter keeps all.
type fieldFilter []string

// mcprobeFields are those that mcprobe keeps of each list. It keeps no templates.
var mcprobeFields = [len(listKinds)]fieldFilter{
	listTools:     {"name", "description", "inputSchema"},
	listPrompts:   {"name", "description", "arguments"},
	listResources: {"uri", "name", "description", "mimeType"},
}

var (
	mcprobeInfoFields     = fieldFilter{"name", "version"}
	mcprobeArgumentFields = fieldFilter{"name", "description", "required"}
	// sourceFields are those that reading source code recovers just as a running server sends them.
	sourceFields = fieldFilter{"name", "uri", "uriTemplate", "description"}
)

// apply also drops empty members: a program that keeps only some fields writes "" or null for one that was absent.
func (keep fieldFilter) apply(v jsonValue) jsonValue {
	if keep == nil || v.kind() != jsonObject {
		return v
	}
	var kept []jsonMember
	for _, m := range sortedMembers(v) {
		if m.key == "arguments" && m.value.kind() == jsonArray {
			var arguments []jsonValue
			for _, argument := range m.value.items() {
				arguments = append(arguments, mcprobeArgumentFields.apply(argument))
			}
			m.value = toJSON(arguments)
		}
		if slices.Contains(keep, m.key) && !slices.Contains([]string{"null", `""`, "false", "{}"}, canonicalText(m.value)) {
			kept = append(kept, m)
		}
	}
	return mustParseJSON(string(appendMembers(nil, kept)))
}

// asMcprobeCapabilities reduces capabilities to mcprobe's three booleans.
func asMcprobeCapabilities(capabilities jsonValue) jsonValue {
	offered := map[string]bool{}
	for _, key := range []string{"tools", "prompts", "resources"} {
		offered[key] = capabilities.get(key).present() && !capabilities.get(key).isFalse()
	}
	return toJSON(offered)
}
