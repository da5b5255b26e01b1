package main

var authCheck = check{
	name:  "auth-enforcement",
	kind:  kindExposure,
	level: evidenceProtocol,
	doc:   "Whether a remote server asks who is calling, and protects the conversation on its way.",
	rules: []rule{{
		id: "auth-none", severity: severityHigh, cwe: "CWE-306", owasp: "MCP07",
		title: "lists its tools to anyone, without credentials",
		why:   "Whoever can reach the address can learn what the server offers, and most likely use it.",
		fix:   "Require a token on every request, or keep the server off shared networks.",
	}},
}
