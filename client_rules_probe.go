package main

import (
	"mcpvet/internal/model"
	"mcpvet/internal/oauth"
)

var ruleAnyTokenAccepted = oauth.Check.Declare(&model.Rule{
	ID: "any-token-accepted", Severity: model.SeverityHigh, CWE: "CWE-287", OWASP: "MCP07",
	Title: "lists its tools to a made-up token",
	Why:   "The server seems protected, but up to the listing it only checks that credentials are present. Whether a tool call checks more was not tried.",
	Fix:   "Verify each token: its signature or its record, its audience and its expiry.",
})

var ruleSessionAsCredential = oauth.Check.Declare(&model.Rule{
	ID: "session-as-credential", Severity: model.SeverityHigh, CWE: "CWE-306", OWASP: "MCP07",
	Title: "takes a session id in place of the token",
	Why:   "Session ids end up in logs and URLs, and here whoever has one acts as the user.",
	Fix:   "Check the token on every request, and tie each session to its user.",
})

var ruleDNSRebinding = oauth.Check.Declare(&model.Rule{
	ID: "dns-rebinding", Severity: model.SeverityHigh, CWE: "CWE-350", OWASP: "MCP07",
	Title: "can be used by any web page, through DNS rebinding",
	Why:   "The server is on loopback, asks for no credentials, and accepts a foreign Host and Origin.",
	Fix:   "Refuse every Host and Origin but the loopback names, and require a token.",
})

var ruleOriginUnchecked = oauth.Check.Declare(&model.Rule{
	ID: "origin-unchecked", Severity: model.SeverityMedium, CWE: "CWE-346", OWASP: "MCP07",
	Title: "accepts a request from a foreign Origin",
	Why:   "A page in the user's browser may reach the server with the user's network position or cookies.",
	Fix:   "Answer 403 when Origin is present and not on a list of your own.",
})

var ruleHostUnchecked = oauth.Check.Declare(&model.Rule{
	ID: "host-unchecked", Severity: model.SeverityLow, CWE: "CWE-350", OWASP: "MCP07",
	Title: "accepts a foreign Host on loopback",
	Why:   "Only its credentials keep a web page from using the server through DNS rebinding.",
	Fix:   "Refuse every Host but the loopback names.",
})

var ruleGuessableSession = oauth.Check.Declare(&model.Rule{
	ID: "guessable-session", Severity: model.SeverityHigh, CWE: "CWE-330", OWASP: "MCP07",
	Title: "hands out session ids that can be guessed",
	Why:   "Whoever guesses another's id can send requests in that session, or end it.",
	Fix:   "Make each id from at least 128 bits of a secure random generator.",
})

var ruleSessionOutlivesEnd = oauth.Check.Declare(&model.Rule{
	ID: "session-outlives-delete", Severity: model.SeverityLow, CWE: "CWE-613", OWASP: "MCP07",
	Title: "serves a session that it has agreed to end",
	Why:   "A session id that has leaked stays usable after its client has left.",
	Fix:   "Forget a session on DELETE, and answer 404 to its id from then on.",
})

var ruleTokenInURL = oauth.Check.Declare(&model.Rule{
	ID: "token-in-url", Severity: model.SeverityMedium, CWE: "CWE-598", OWASP: "MCP01",
	Title: "is sent a credential in the query of its URL",
	Why:   "Proxies, logs and histories keep URLs, and the specification forbids access tokens there.",
	Fix:   "Send it in the Authorization header, then replace it.",
})

var ruleUnknownMethod = protocolCheck.Declare(&model.Rule{
	ID: "unknown-method", Severity: model.SeverityLow, CWE: "CWE-755", OWASP: "MCP08",
	Title: "mishandles a method that it does not know",
	Why:   "Clients try newer methods to learn what a server supports, and rely on error -32601.",
	Fix:   "Answer every unknown method with error -32601.",
})

var ruleLaxValidation = protocolCheck.Declare(&model.Rule{
	ID: "lax-request-checks", Severity: model.SeverityInfo, CWE: "CWE-20", OWASP: "MCP08",
	Title: "does not refuse a faulty request as the specification says",
	Why:   "A gateway that goes by headers and codes may then see something else than the server does.",
	Fix:   "Update the MCP library, or add the missing checks.",
})
