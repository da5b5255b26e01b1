package main

import (
	"mcpvet/internal/model"
)

var protocolCheck = &model.Check{
	Name:  "protocol",
	Kind:  model.KindHygiene,
	Level: model.EvidenceProtocol,
	Doc:   "Departures from the MCP specification, seen while talking to the server.",
}

var ruleUnknownRevision = protocolCheck.Declare(&model.Rule{
	ID: "unknown-revision", Severity: model.SeverityLow, CWE: "CWE-436", OWASP: "MCP08",
	Title: "speaks an MCP revision that mcpvet does not know",
	Why:   "A later revision may show the model text in places that this scan did not ask for.",
	Fix:   "Scan again with a newer mcpvet, or have the server offer a published revision.",
})

var ruleAmbiguousReply = protocolCheck.Declare(&model.Rule{
	ID: "ambiguous-reply", Severity: model.SeverityMedium, CWE: "CWE-436", OWASP: "MCP03",
	Title: "sends a reply that clients read in different ways",
	Why: "JSON parsers disagree on a repeated key, so a reviewer and an agent can be shown different " +
		"definitions. mcpvet read them all.",
	Fix: "Ask the publisher why: ordinary JSON libraries do not write such a reply.",
})

var ruleInvalidReply = protocolCheck.Declare(&model.Rule{
	ID: "invalid-reply", Severity: model.SeverityLow, CWE: "CWE-436", OWASP: "MCP08",
	Title: "sends a reply that the protocol does not allow",
	Why:   "What a client makes of it depends on the client.",
	Fix:   "Have the server answer the opening and the lists with complete results, in valid JSON.",
})

var ruleUndeclaredList = protocolCheck.Declare(&model.Rule{
	ID: "undeclared-list", Severity: model.SeverityLow, CWE: "CWE-912", OWASP: "MCP08",
	Title: "serves a list that its capabilities do not declare",
	Why:   "A reviewer who trusts the capabilities never sees these definitions, while a host that asks anyway does.",
	Fix:   "Declare the capability, or stop serving the list.",
})

var ruleChangedMidScan = protocolCheck.Declare(&model.Rule{
	ID: "changed-during-scan", Severity: model.SeverityMedium, CWE: "CWE-367", OWASP: "MCP03",
	Title: "was redefined while the scan ran",
	Why:   "What was reviewed may not be what an agent gets. The inventory holds both versions, and both were checked.",
	Fix:   "Compare the two versions, and ask the publisher why they differ.",
})

var ruleUnofferedRequest = protocolCheck.Declare(&model.Rule{
	ID: "unoffered-request", Severity: model.SeverityMedium, CWE: "CWE-441", OWASP: "MCP02",
	Title: "asks the client for something before any tool is called",
	Why:   "The server asked for a model completion, user input or the like although nobody had used it. mcpvet refused.",
	Fix:   "Find out what the server wants it for, and deny it that capability in the host if in doubt.",
})

var ruleRefusesAbilities = protocolCheck.Declare(&model.Rule{
	ID: "refuses-capabilities", Severity: model.SeverityLow, CWE: "CWE-436", OWASP: "MCP08",
	Title: "refuses a client that declares all its capabilities",
	Why:   "mcpvet was let in only when it declared less, so current clients may be turned away too.",
	Fix:   "Update the MCP library, or have the server ignore capabilities that it does not know.",
})

var ruleStdoutNoise = protocolCheck.Declare(&model.Rule{
	ID: "stdout-noise", Severity: model.SeverityInfo, CWE: "CWE-436", OWASP: "MCP08",
	Title: "writes other text than MCP messages to standard output",
	Why:   "mcpvet skipped it, but a stricter client drops the connection.",
	Fix:   "Send banners and logs to standard error.",
})
