package model

// What the probes can observe of the auth-enforcement and protocol checks.
const (
	RuleOriginUnchecked     RuleID = "origin-unchecked"
	RuleHostUnchecked       RuleID = "host-unchecked"
	RuleDNSRebinding        RuleID = "dns-rebinding"
	RuleAnyTokenAccepted    RuleID = "any-token-accepted"
	RuleSessionAsCredential RuleID = "session-as-credential"
	RuleGuessableSession    RuleID = "guessable-session"
	RuleSessionOutlivesEnd  RuleID = "session-outlives-delete"
	RuleTokenInURL          RuleID = "token-in-url"
	RuleUnsafeAuthURL       RuleID = "unsafe-auth-url"
	RuleAuthMetadataFault   RuleID = "faulty-auth-metadata"
	RuleBroadScope          RuleID = "broad-scope"
	RuleUnknownMethod       RuleID = "unknown-method"
	RuleLaxValidation       RuleID = "lax-request-checks"
)

// What a running server can be seen to do; scanner_live.go describes each rule.
const (
	RuleDecoyLeak          RuleID = "decoy-leak"
	RuleConfirmedCommand   RuleID = "confirmed-command-injection"
	RuleConfirmedCode      RuleID = "confirmed-code-injection"
	RuleConfirmedTraversal RuleID = "confirmed-path-traversal"
	RuleChangedAfterUse    RuleID = "changed-after-use"
	RuleDiffersByClient    RuleID = "differs-by-client"
	RuleDiffersByEra       RuleID = "differs-by-revision"
	RuleUnsteadyDefinition RuleID = "differs-by-connection"
	RuleListVaries         RuleID = "list-varies"
)

// The analyzers that look further into a live server than its lists.
const (
	SandboxAnalyzer   = "sandbox"
	ProbesAnalyzer    = "active-probes"
	ResourcesAnalyzer = "resource-bodies"
	PromptsAnalyzer   = "prompt-bodies"
	ConfirmAnalyzer   = "confirm"
)

// SourceAnalyzer says what became of the files of a source tree.
const SourceAnalyzer = "source"

var InspectionAnalyzers = []string{SandboxAnalyzer, ProbesAnalyzer, ResourcesAnalyzer, PromptsAnalyzer, ConfirmAnalyzer, SourceAnalyzer}
