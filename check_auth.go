package main

// The client observes these rules; see judgeAuth.
var authCheck = check{
	name:  "auth-enforcement",
	kind:  kindExposure,
	level: evidenceProtocol,
	doc:   "Whether a remote server asks who is calling, and protects the conversation on its way.",
	rules: []rule{{
		id: ruleAuthNone, severity: severityHigh, cwe: "CWE-306", owasp: "MCP07",
		title: "lists its tools to anyone, without credentials",
		why:   "Whoever can reach the address can learn what the server offers, and most likely use it.",
		fix:   "Require a token on every request, or keep the server off shared networks.",
	}, {
		id: ruleAuthNoneLoopback, severity: severityLow, cwe: "CWE-306", owasp: "MCP07",
		title: "lists its tools to any program on this machine",
		why:   "Other users and programs can reach a loopback address, and so can a web page through DNS rebinding.",
		fix:   "Require a token or use stdio, and make sure that the server listens on loopback only.",
	}, {
		id: ruleAuthPartial, severity: severityMedium, cwe: "CWE-306", owasp: "MCP07",
		title: "opens a session for anyone, and asks for credentials only later",
		why:   "Strangers learn the server's name, version and instructions, and each method has to remember its own check.",
		fix:   "Check credentials on every request, before it reaches the MCP handler.",
	}, {
		id: ruleAuthFull, severity: severityInfo, cwe: "CWE-306", owasp: "MCP07",
		title: "turns away a client without credentials",
		why:   "The opening request is refused unless it carries credentials.",
		fix:   "Nothing to fix. Give each agent its own token, with the least access that it needs.",
	}, {
		id: ruleCleartextHTTP, severity: severityMedium, cwe: "CWE-319", owasp: "MCP07",
		title: "is reached over plain HTTP",
		why:   "Anyone on the network path can read the conversation, and rewrite the definitions that the model sees.",
		fix:   "Serve it over HTTPS.",
	}, {
		id: ruleCleartextCredentials, severity: severityHigh, cwe: "CWE-319", owasp: "MCP01",
		title: "is sent credentials over plain HTTP",
		why:   "Anyone on the network path can copy the headers and the URL, and rewrite the definitions that the model sees.",
		fix:   "Serve it over HTTPS, then replace the credentials.",
	}},
}
