package main

// What the client can observe of the auth-enforcement check; check_auth.go describes each rule.
const (
	ruleAuthNone             ruleID = "auth-none"
	ruleAuthNoneLoopback     ruleID = "auth-none-loopback"
	ruleAuthPartial          ruleID = "auth-partial"
	ruleAuthFull             ruleID = "auth-full"
	ruleCleartextHTTP        ruleID = "cleartext-http"
	ruleCleartextCredentials ruleID = "cleartext-credentials"
)

// What the client can observe of the protocol check; check_protocol.go describes each rule.
const (
	ruleUnknownRevision  ruleID = "unknown-revision"
	ruleAmbiguousReply   ruleID = "ambiguous-reply"
	ruleInvalidReply     ruleID = "invalid-reply"
	ruleUndeclaredList   ruleID = "undeclared-list"
	ruleChangedMidScan   ruleID = "changed-during-scan"
	ruleUnofferedRequest ruleID = "unoffered-request"
	ruleStdoutNoise      ruleID = "stdout-noise"
)
