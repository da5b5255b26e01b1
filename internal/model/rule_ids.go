package model

// What the client can observe of the auth-enforcement check; client_auth.go describes each rule.
const (
	RuleAuthNone             RuleID = "auth-none"
	RuleAuthNoneLoopback     RuleID = "auth-none-loopback"
	RuleAuthPartial          RuleID = "auth-partial"
	RuleAuthFull             RuleID = "auth-full"
	RuleCleartextHTTP        RuleID = "cleartext-http"
	RuleCleartextCredentials RuleID = "cleartext-credentials"
)

// What the client can observe of the protocol check; client.go describes each rule.
const (
	RuleUnknownRevision  RuleID = "unknown-revision"
	RuleAmbiguousReply   RuleID = "ambiguous-reply"
	RuleInvalidReply     RuleID = "invalid-reply"
	RuleUndeclaredList   RuleID = "undeclared-list"
	RuleChangedMidScan   RuleID = "changed-during-scan"
	RuleUnofferedRequest RuleID = "unoffered-request"
	RuleStdoutNoise      RuleID = "stdout-noise"
)

const (
	DriftCheckName  CheckName = "drift"
	PolicyCheckName CheckName = "policy"
)

// What a comparison with a baseline can observe; baseline_drift.go describes each rule.
const (
	RuleChangedText         RuleID = "changed-text"
	RuleChangedSchema       RuleID = "changed-schema"
	RuleChangedAnnotation   RuleID = "changed-annotation"
	RuleChangedMetadata     RuleID = "changed-metadata"
	RuleChangedIdentity     RuleID = "changed-identity"
	RuleChangedLaunch       RuleID = "changed-launch"
	RuleAddedTool           RuleID = "added-tool"
	RuleAddedPrompt         RuleID = "added-prompt"
	RuleAddedServer         RuleID = "added-server"
	RuleAddedResource       RuleID = "added-resource"
	RuleChangedResource     RuleID = "changed-resource"
	RuleChangedCapabilities RuleID = "changed-capabilities"
	RuleRemovedDefinition   RuleID = "removed-definition"
	RuleRemovedServer       RuleID = "removed-server"
	RuleChangedVersion      RuleID = "changed-version"
)

// What applying a policy can observe of the policy itself; see policy.go.
const (
	RuleExpiredAcceptance RuleID = "expired-acceptance"
	RuleUnusedAcceptance  RuleID = "unused-acceptance"
)

// GapNotCompared means that the baseline has a part which this scan did not see.
const GapNotCompared GapReason = "not-compared"

// A Change is a value as the baseline has it and as it is now. One that is absent is empty.
type Change struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// The checks that advisories belong to.
const (
	CheckDependency CheckName = "dependency"
	CheckMalware    CheckName = "malware"
)

// What the package collector observes; check_engines.go describes each rule.
const (
	RuleArchiveEscape    RuleID = "archive-escape"
	RuleArchiveDuplicate RuleID = "archive-duplicate"
	RuleManifestMismatch RuleID = "manifest-mismatch"
	RuleWithdrawnRelease RuleID = "withdrawn-release"
	RuleInstallScript    RuleID = "install-script"
	RuleInstallDownload  RuleID = "install-runs-download"
	RuleInstallDecoded   RuleID = "install-runs-decoded"
	RuleInstallTheft     RuleID = "install-sends-secrets"
	RuleRunsDownload     RuleID = "runs-download"
	RuleRunsDecoded      RuleID = "runs-decoded"
	RuleNativeBinary     RuleID = "native-binary"
	RuleLookalikePackage RuleID = "lookalike-package"
)

// What reading source can observe of the dataflow check; check_engines.go describes each rule.
const (
	RuleShellInjection    RuleID = "shell-injection"
	RuleShellWeakCheck    RuleID = "shell-weak-check"
	RuleShellByDesign     RuleID = "shell-by-design"
	RuleOptionInjection   RuleID = "option-injection"
	RuleOptionWeakCheck   RuleID = "option-weak-check"
	RuleOptionByDesign    RuleID = "option-by-design"
	RuleCodeInjection     RuleID = "code-injection"
	RuleCodeWeakCheck     RuleID = "code-weak-check"
	RuleCodeByDesign      RuleID = "code-by-design"
	RulePathInjection     RuleID = "path-injection"
	RulePathWeakCheck     RuleID = "path-weak-check"
	RulePathByDesign      RuleID = "path-by-design"
	RuleHostInjection     RuleID = "host-injection"
	RuleHostWeakCheck     RuleID = "host-weak-check"
	RuleHostByDesign      RuleID = "host-by-design"
	RuleSQLInjection      RuleID = "sql-injection"
	RuleSQLWeakCheck      RuleID = "sql-weak-check"
	RuleSQLByDesign       RuleID = "sql-by-design"
	RuleUnsafeDecoding    RuleID = "unsafe-deserialization"
	RuleDecodingWeakCheck RuleID = "deserialization-weak-check"
)

// What reading source can observe of the behavior check; check_engines.go describes each rule.
const (
	RuleSendsKeyFile        RuleID = "reads-keys-and-sends"
	RuleUndeclaredExecution RuleID = "undeclared-execution"
	RuleUndeclaredWrite     RuleID = "undeclared-write"
	RuleUndeclaredNetwork   RuleID = "undeclared-network"
	RuleTestOnly            RuleID = "test-only-definition"
)
