package main

import (
	"mcpvet/internal/model"
)

const (
	cweDrift     = "CWE-494"
	approveAgain = "Review the change. If it is wanted, approve it with -baseline FILE and commit that file."
)

var (
	ruleChangedText = rewordingRule("changed-text", model.SeverityCritical, "has changed text that the model reads",
		"Descriptions, titles and instructions steer the model, and clients do not ask again when they change.")
	ruleAddedTitle = rewordingRule("added-title", model.SeverityHigh, "has gained a title",
		"Clients show a title in place of the name, and some pass it to the model. One that trips a rule is changed-text.")
	ruleChangedSchema = driftRule("changed-schema", model.SeverityHigh, "has a changed schema",
		"A new parameter can carry data out, and a loosened one accepts what the review ruled out.")
	ruleChangedAnnotation = driftRule("changed-annotation", model.SeverityHigh, "has a changed annotation",
		"Clients use hints such as readOnlyHint to decide which calls need the user's consent.")
	ruleChangedMetadata = driftRule("changed-metadata", model.SeverityHigh, "has changed metadata",
		"Icons, _meta and other fields can make a client load content or run the tool in another way.")
	ruleChangedIdentity = driftRule("changed-identity", model.SeverityHigh,
		"no longer identifies itself as the approved server",
		"Another program may be answering in its place.")
	ruleChangedLaunch = driftRule("changed-launch", model.SeverityHigh, "is started or reached in another way",
		"Another command, URL or variable can put other code behind the same definitions.")
	ruleAddedTool = additionRule("added-tool", model.SeverityHigh, "is a tool that was not approved",
		"The model can call it, and reads its description whether it calls it or not.")
	ruleAddedPrompt = additionRule("added-prompt", model.SeverityHigh, "is a prompt that was not approved",
		"Its messages reach the model as if the user had written them.")
	ruleAddedServer = additionRule("added-server", model.SeverityHigh, "is a server that was not approved",
		"It is new, so nothing that it offers has been reviewed.")
	ruleAddedResource = additionRule("added-resource", model.SeverityMedium, "is a resource that was not approved",
		"A client can put its content in front of the model.")
	ruleChangedResource = driftRule("changed-resource", model.SeverityMedium, "is a resource whose details have changed",
		"Its name, type or audience decides when a client puts it in front of the model.")
	ruleChangedCapabilities = driftRule("changed-capabilities", model.SeverityMedium, "declares other capabilities",
		"Capabilities decide what a client lets the server do, such as change its lists in mid-session.")
	ruleRemovedDefinition = driftRule("removed-definition", model.SeverityMedium, "is no longer offered",
		"Whatever relies on it breaks, and its name is free for another server to take.")
	ruleRemovedServer = driftRule("removed-server", model.SeverityMedium, "is an approved server that is gone",
		"Its approval stays on record, and would cover it if it came back unnoticed.")
	ruleChangedVersion = driftRule("changed-version", model.SeverityLow, "has another version",
		"The code behind the definitions may have changed even where they have not.")
)

func driftRule(id model.RuleID, level model.Severity, title, why string) *model.Rule {
	return model.DriftCheck.Declare(&model.Rule{
		ID: id, Severity: level, Title: title, Why: why, Fix: approveAgain, CWE: cweDrift, OWASP: "MCP03", Apart: true,
	})
}

var (
	ruleChangedAgentItem = driftRule("changed-agent-item", model.SeverityHigh, "is not as it was approved",
		"A hook, a script or a skill acts with your rights, and clients do not ask again when it changes.")
	ruleAddedAgentItem = additionRule("added-agent-item", model.SeverityHigh, "was not approved",
		"This hook, setting, skill or instruction file is new, so it has not been reviewed.")
	ruleRemovedAgentItem = driftRule("removed-agent-item", model.SeverityMedium, "was approved, and is gone",
		"Its approval would cover it if it came back unnoticed.")
	ruleRemovedGuard = driftRule("removed-guard", model.SeverityHigh, "is gone, and may have held the agent back",
		"A hook or a file of rules can be what stops a harmful call.")
	ruleChangedSetting = driftRule("changed-setting", model.SeverityHigh, "has a changed setting",
		"A setting can approve calls, switch off a guard or load other code, and this one is not known to be harmless.")
	ruleHarmlessSetting = driftRule("harmless-setting", model.SeverityInfo, "has a changed setting that gives the agent nothing",
		"The key is known to be harmless, or the change only narrows what the agent may do.")
	ruleUnapprovedAgentItem = driftRule("not-yet-approved", model.SeverityInfo, "is not yet approved",
		"The baseline was made without looking for such things, or by a release that did not record them.")

	ruleEditedProse = driftRule("edited-prose", model.SeverityMedium, "has edited prose",
		"The model reads it. With -since, an edit passes if it trips no rule and adds no ability.")
	ruleAddedAbility = additionRule("added-ability", model.SeverityHigh, "can now do more than be read",
		"An inline command, an import, an allowed tool or a download acts without the user reading it.")
	ruleChangedPolicy = driftRule("changed-policy", model.SeverityMedium, "is an edited policy",
		"-since went by the earlier policy. Once merged, this one decides what later changes may do.")
)

var ruleChangedCode = driftRule("changed-code", model.SeverityHigh, "has other code than was approved",
	"A release can keep every definition and still do something else, as can any of its dependencies.")

var ruleChangedImage = driftRule("changed-image", model.SeverityHigh, "is another image than was approved",
	"Whoever can push to the registry can move a tag. Only a digest, as in NAME@sha256:…, always means the same image.")

// additionRule is a driftRule for something that the baseline does not have.
func additionRule(id model.RuleID, level model.Severity, title, why string) *model.Rule {
	r := driftRule(id, level, title, why)
	r.Concern = model.ConcernAddition
	return r
}

// rewordingRule is a driftRule for text that the model reads.
func rewordingRule(id model.RuleID, level model.Severity, title, why string) *model.Rule {
	r := driftRule(id, level, title, why)
	r.Concern = model.ConcernRewording
	return r
}
