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
	}, {
		id: ruleAnyTokenAccepted, severity: severityHigh, cwe: "CWE-287", owasp: "MCP07",
		title: "lists its tools to a made-up token",
		why:   "The server seems protected, but up to the listing it only checks that credentials are present. Whether a tool call checks more was not tried.",
		fix:   "Verify each token: its signature or its record, its audience and its expiry.",
	}, {
		id: ruleSessionAsCredential, severity: severityHigh, cwe: "CWE-306", owasp: "MCP07",
		title: "takes a session id in place of the token",
		why:   "Session ids end up in logs and URLs, and here whoever has one acts as the user.",
		fix:   "Check the token on every request, and tie each session to its user.",
	}, {
		id: ruleDNSRebinding, severity: severityHigh, cwe: "CWE-350", owasp: "MCP07",
		title: "can be used by any web page, through DNS rebinding",
		why:   "The server is on loopback, asks for no credentials, and accepts a foreign Host and Origin.",
		fix:   "Refuse every Host and Origin but the loopback names, and require a token.",
	}, {
		id: ruleOriginUnchecked, severity: severityMedium, cwe: "CWE-346", owasp: "MCP07",
		title: "accepts a request from a foreign Origin",
		why:   "A page in the user's browser may reach the server with the user's network position or cookies.",
		fix:   "Answer 403 when Origin is present and not on a list of your own.",
	}, {
		id: ruleHostUnchecked, severity: severityLow, cwe: "CWE-350", owasp: "MCP07",
		title: "accepts a foreign Host on loopback",
		why:   "Only its credentials keep a web page from using the server through DNS rebinding.",
		fix:   "Refuse every Host but the loopback names.",
	}, {
		id: ruleGuessableSession, severity: severityHigh, cwe: "CWE-330", owasp: "MCP07",
		title: "hands out session ids that can be guessed",
		why:   "Whoever guesses another's id can send requests in that session, or end it.",
		fix:   "Make each id from at least 128 bits of a secure random generator.",
	}, {
		id: ruleSessionOutlivesEnd, severity: severityLow, cwe: "CWE-613", owasp: "MCP07",
		title: "serves a session that it has agreed to end",
		why:   "A session id that has leaked stays usable after its client has left.",
		fix:   "Forget a session on DELETE, and answer 404 to its id from then on.",
	}, {
		id: ruleTokenInURL, severity: severityMedium, cwe: "CWE-598", owasp: "MCP01",
		title: "is sent a credential in the query of its URL",
		why:   "Proxies, logs and histories keep URLs, and the specification forbids access tokens there.",
		fix:   "Send it in the Authorization header, then replace it.",
	}, {
		id: ruleUnsafeAuthURL, kind: kindThreat, severity: severityHigh, cwe: "CWE-918", owasp: "MCP05",
		title: "points clients at a dangerous address for signing in",
		why:   "Clients fetch or open the addresses in authorization metadata without asking the user.",
		fix:   "Do not connect this server until its metadata holds only public HTTPS addresses.",
	}, {
		id: ruleAuthMetadataFault, kind: kindHygiene, severity: severityLow, cwe: "CWE-1059", owasp: "MCP07",
		title: "has missing or faulty authorization metadata",
		why:   "Clients cannot find out safely where to get a token, so users fall back on long-lived keys.",
		fix:   "Publish protected-resource metadata (RFC 9728) that names this server and its authorization servers.",
	}, {
		id: ruleBroadScope, severity: severityLow, cwe: "CWE-272", owasp: "MCP02",
		title: "asks for a catch-all or lasting scope",
		why:   "A stolen token can then do everything, or be renewed without the user.",
		fix:   "Ask for the least scope that an operation needs, and leave offline_access to the client.",
	}},
}
