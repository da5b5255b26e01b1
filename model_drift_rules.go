package main

const (
	driftCheckName  checkName = "drift"
	policyCheckName checkName = "policy"
)

// What a comparison with a baseline can observe; check_drift.go describes each rule.
const (
	ruleChangedText         ruleID = "changed-text"
	ruleChangedSchema       ruleID = "changed-schema"
	ruleChangedAnnotation   ruleID = "changed-annotation"
	ruleChangedMetadata     ruleID = "changed-metadata"
	ruleChangedIdentity     ruleID = "changed-identity"
	ruleChangedLaunch       ruleID = "changed-launch"
	ruleAddedTool           ruleID = "added-tool"
	ruleAddedPrompt         ruleID = "added-prompt"
	ruleAddedServer         ruleID = "added-server"
	ruleAddedResource       ruleID = "added-resource"
	ruleChangedResource     ruleID = "changed-resource"
	ruleChangedCapabilities ruleID = "changed-capabilities"
	ruleRemovedDefinition   ruleID = "removed-definition"
	ruleRemovedServer       ruleID = "removed-server"
	ruleChangedVersion      ruleID = "changed-version"
)

// What applying a policy can observe of the policy itself; see check_policy.go.
const (
	ruleExpiredAcceptance ruleID = "expired-acceptance"
	ruleUnusedAcceptance  ruleID = "unused-acceptance"
)

// gapNotCompared means that the baseline has a part which this scan did not see.
const gapNotCompared gapReason = "not-compared"

// A change is a value as the baseline has it and as it is now. One that is absent is empty.
type change struct {
	Before string `json:"before"`
	After  string `json:"after"`
}
