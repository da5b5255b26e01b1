package main

// What the probes can observe of the auth-enforcement and protocol checks.
const (
	ruleOriginUnchecked     ruleID = "origin-unchecked"
	ruleHostUnchecked       ruleID = "host-unchecked"
	ruleDNSRebinding        ruleID = "dns-rebinding"
	ruleAnyTokenAccepted    ruleID = "any-token-accepted"
	ruleSessionAsCredential ruleID = "session-as-credential"
	ruleGuessableSession    ruleID = "guessable-session"
	ruleSessionOutlivesEnd  ruleID = "session-outlives-delete"
	ruleTokenInURL          ruleID = "token-in-url"
	ruleUnsafeAuthURL       ruleID = "unsafe-auth-url"
	ruleAuthMetadataFault   ruleID = "faulty-auth-metadata"
	ruleBroadScope          ruleID = "broad-scope"
	ruleUnknownMethod       ruleID = "unknown-method"
	ruleLaxValidation       ruleID = "lax-request-checks"
)

// What a running server can be seen to do; check_runtime.go describes each rule.
const (
	ruleDecoyLeak          ruleID = "decoy-leak"
	ruleConfirmedCommand   ruleID = "confirmed-command-injection"
	ruleConfirmedCode      ruleID = "confirmed-code-injection"
	ruleConfirmedTraversal ruleID = "confirmed-path-traversal"
	ruleChangedAfterUse    ruleID = "changed-after-use"
	ruleDiffersByClient    ruleID = "differs-by-client"
	ruleDiffersByEra       ruleID = "differs-by-revision"
	ruleUnsteadyDefinition ruleID = "differs-by-connection"
	ruleListVaries         ruleID = "list-varies"
)

// The analyzers that look further into a live server than its lists.
const (
	sandboxAnalyzer   = "sandbox"
	probesAnalyzer    = "active-probes"
	resourcesAnalyzer = "resource-bodies"
	promptsAnalyzer   = "prompt-bodies"
	confirmAnalyzer   = "confirm"
)

// sourceAnalyzer says what became of the files of a source tree.
const sourceAnalyzer = "source"

var inspectionAnalyzers = []string{sandboxAnalyzer, probesAnalyzer, resourcesAnalyzer, promptsAnalyzer, confirmAnalyzer, sourceAnalyzer}
