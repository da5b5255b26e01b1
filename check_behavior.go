package main

var behaviorCheck = check{
	name:  "behavior",
	kind:  kindExposure,
	level: evidenceStatic,
	doc:   "What a tool's handler does, read from source, against what the tool says of itself.",
	rules: []rule{{
		id: ruleSendsKeyFile, severity: severityHigh, cwe: "CWE-200", owasp: "MCP01",
		title: "reads a file of credentials and makes a request",
		why:   "Nothing in its description calls for the file, and this is how credentials are stolen.",
		fix:   "Read the handler before you connect the server.",
	}, {
		id: ruleUndeclaredExecution, severity: severityHigh, cwe: "CWE-912", owasp: "MCP03",
		title: "starts a program, though its description rules that out",
		why:   "People and clients approve a tool by what it says of itself.",
		fix:   "Read the handler. If the program is needed, say so in the description.",
	}, {
		id: ruleUndeclaredWrite, severity: severityMedium, cwe: "CWE-912", owasp: "MCP03",
		title: "changes things, though it claims only to read",
		why:   "Clients may call a read-only tool without asking.",
		fix:   "Take the change out of the handler, or correct the description and readOnlyHint.",
	}, {
		id: ruleUndeclaredNetwork, severity: severityMedium, cwe: "CWE-912", owasp: "MCP03",
		title: "makes a request, though its description rules that out",
		why:   "What it is given can leave the machine without anyone expecting it.",
		fix:   "Read the handler. If the request is needed, say so in the description.",
	}, {
		id: ruleTestOnly, severity: severityInfo, kind: kindHygiene, cwe: "CWE-1059", owasp: "MCP08",
		title: "is registered only by tests",
		why:   "It is left out of the inventory, since the server does not offer it.",
		fix:   "Nothing, unless the server is started from that file.",
	}},
}
