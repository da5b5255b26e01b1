package main

var protocolCheck = check{
	name:  "protocol",
	kind:  kindHygiene,
	level: evidenceProtocol,
	doc:   "Departures from the MCP specification, seen while talking to the server.",
	rules: []rule{{
		id: "unknown-revision", severity: severityLow, cwe: "CWE-436", owasp: "MCP08",
		title: "speaks an MCP revision that mcpvet does not know",
		why:   "A later revision may show the model text in places that this scan did not ask for.",
		fix:   "Scan again with a newer mcpvet, or have the server offer a published revision.",
	}},
}
