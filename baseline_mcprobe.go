// Baselines of the mcprobe scanner can be compared with too. All that is known of its format is here.

package main

import (
	"cmp"

	"mcpvet/internal/diff"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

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
		foreign: mcprobeFormat,
	}
	err := record.readDefinitions(saved)
	record.lines = map[string]text.Position{"": cmp.Or(root.Get("serverName"), root).Position()}
	return &baseline{servers: []*baselineServer{record}}, err
}

var mcprobeFormat = &foreignFormat{
	writer: "mcprobe",
	info:   diff.Filter{"name": nil, "version": nil},
	lists: map[model.ListKind]diff.Filter{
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

// A foreignFormat says how much of a server another program's baseline keeps. Only that much is compared.
type foreignFormat struct {
	writer       string
	info         diff.Filter
	lists        map[model.ListKind]diff.Filter      // a list that is not here is not kept
	capabilities func(document.Value) document.Value // reduces them to what is kept
}
