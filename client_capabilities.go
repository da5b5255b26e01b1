package main

import (
	"mcpvet/internal/document"
	"mcpvet/internal/model"
)

// clientAbilities is how much a client says that it can do. Servers offer some tools only to one that can do more.
type clientAbilities int

const (
	abilitiesFull  clientAbilities = iota // all that the revision has, and the extensions that change what is listed
	abilitiesBasic                        // roots, sampling and elicitation, without their later options
	abilitiesNone
)

const (
	uiExtension = "io.modelcontextprotocol/ui"
)

// declaredIn spells the abilities as a revision's client capabilities.
func (a clientAbilities) declaredIn(revision string) document.Value {
	full := a == abilitiesFull
	capabilities := rpcParams{}
	declare := func(applies bool, name, value string) {
		if applies && a != abilitiesNone {
			capabilities[name] = document.MustParseJSON(value)
		}
	}
	// A later line replaces an earlier one of the same name.
	declare(true, "roots", `{}`)
	declare(revision < modernRevision, "roots", `{"listChanged":true}`)
	declare(true, "sampling", `{}`)
	declare(full && revision >= "2025-11-25", "sampling", `{"context":{},"tools":{}}`)
	declare(revision >= "2025-06-18", "elicitation", `{}`)
	declare(full && revision >= "2025-11-25", "elicitation", `{"form":{},"url":{}}`)
	declare(full && revision == "2025-11-25", "tasks",
		`{"list":{},"cancel":{},"requests":{"sampling":{"createMessage":{}},"elicitation":{"create":{}}}}`)
	// Hosts declare extensions in every revision, although only the latest has a place for them.
	declare(full, "extensions",
		`{"`+uiExtension+`":{"mimeTypes":["text/html;profile=mcp-app"]},"`+model.SkillsExtension+`":{}}`)
	return document.ToJSON(capabilities)
}
