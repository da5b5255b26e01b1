package main

// The client observes these rules while it talks to a server.
var protocolCheck = check{
	name:  "protocol",
	kind:  kindHygiene,
	level: evidenceProtocol,
	doc:   "Departures from the MCP specification, seen while talking to the server.",
	rules: []rule{{
		id: ruleUnknownRevision, severity: severityLow, cwe: "CWE-436", owasp: "MCP08",
		title: "speaks an MCP revision that mcpvet does not know",
		why:   "A later revision may show the model text in places that this scan did not ask for.",
		fix:   "Scan again with a newer mcpvet, or have the server offer a published revision.",
	}, {
		id: ruleAmbiguousReply, severity: severityMedium, cwe: "CWE-436", owasp: "MCP03",
		title: "sends a reply that clients read in different ways",
		why:   "JSON parsers disagree on a repeated key, so a reviewer and an agent can be shown different definitions. mcpvet read them all.",
		fix:   "Ask the publisher why: ordinary JSON libraries do not write such a reply.",
	}, {
		id: ruleInvalidReply, severity: severityLow, cwe: "CWE-436", owasp: "MCP08",
		title: "sends a reply that the protocol does not allow",
		why:   "What a client makes of it depends on the client.",
		fix:   "Have the server answer the opening and the lists with complete results, in valid JSON.",
	}, {
		id: ruleUndeclaredList, severity: severityLow, cwe: "CWE-912", owasp: "MCP08",
		title: "serves a list that its capabilities do not declare",
		why:   "A reviewer who trusts the capabilities never sees these definitions, while a host that asks anyway does.",
		fix:   "Declare the capability, or stop serving the list.",
	}, {
		id: ruleChangedMidScan, severity: severityMedium, cwe: "CWE-367", owasp: "MCP03",
		title: "was redefined while the scan ran",
		why:   "What was reviewed may not be what an agent gets. The inventory holds both versions, and both were checked.",
		fix:   "Compare the two versions, and ask the publisher why they differ.",
	}, {
		id: ruleUnofferedRequest, severity: severityMedium, cwe: "CWE-441", owasp: "MCP02",
		title: "asks the client for something that it did not offer",
		why:   "The server asked for a model completion, user input, folders or the like before any tool was called. mcpvet refused.",
		fix:   "Find out what the server wants it for, and deny it that capability in the host if in doubt.",
	}, {
		id: ruleStdoutNoise, severity: severityInfo, cwe: "CWE-436", owasp: "MCP08",
		title: "writes other text than MCP messages to standard output",
		why:   "mcpvet skipped it, but a stricter client drops the connection.",
		fix:   "Send banners and logs to standard error.",
	}, {
		id: ruleUnknownMethod, severity: severityLow, cwe: "CWE-755", owasp: "MCP08",
		title: "mishandles a method that it does not know",
		why:   "Clients try newer methods to learn what a server supports, and rely on error -32601.",
		fix:   "Answer every unknown method with error -32601.",
	}, {
		id: ruleLaxValidation, severity: severityInfo, cwe: "CWE-20", owasp: "MCP08",
		title: "does not refuse a faulty request as the specification says",
		why:   "A gateway that goes by headers and codes may then see something else than the server does.",
		fix:   "Update the MCP library, or add the missing checks.",
	}},
}
