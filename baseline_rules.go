package main

import (
	"mcpvet/internal/model"
)

var (
	ruleChangedText = rewordingRule("changed-text", model.SeverityCritical, "has changed text that the model reads",
		"Descriptions, titles and instructions steer the model, and clients do not ask again when they change.")
	ruleAddedTitle = rewordingRule("added-title", model.SeverityHigh, "has gained a title",
		"Clients show a title in place of the name, and some pass it to the model. One that trips a rule is changed-text.")
	ruleChangedSchema = model.DriftRule("changed-schema", model.SeverityHigh, "has a changed schema",
		"A new parameter can carry data out, and a loosened one accepts what the review ruled out.")
	ruleChangedAnnotation = model.DriftRule("changed-annotation", model.SeverityHigh, "has a changed annotation",
		"Clients use hints such as readOnlyHint to decide which calls need the user's consent.")
	ruleChangedMetadata = model.DriftRule("changed-metadata", model.SeverityHigh, "has changed metadata",
		"Icons, _meta and other fields can make a client load content or run the tool in another way.")
	ruleChangedIdentity = model.DriftRule("changed-identity", model.SeverityHigh,
		"no longer identifies itself as the approved server",
		"Another program may be answering in its place.")
	ruleChangedLaunch = model.DriftRule("changed-launch", model.SeverityHigh, "is started or reached in another way",
		"Another command, URL or variable can put other code behind the same definitions.")
	ruleAddedTool = model.AdditionRule("added-tool", model.SeverityHigh, "is a tool that was not approved",
		"The model can call it, and reads its description whether it calls it or not.")
	ruleAddedPrompt = model.AdditionRule("added-prompt", model.SeverityHigh, "is a prompt that was not approved",
		"Its messages reach the model as if the user had written them.")
	ruleAddedServer = model.AdditionRule("added-server", model.SeverityHigh, "is a server that was not approved",
		"It is new, so nothing that it offers has been reviewed.")
	ruleAddedResource = model.AdditionRule("added-resource", model.SeverityMedium, "is a resource that was not approved",
		"A client can put its content in front of the model.")
	ruleChangedResource = model.DriftRule("changed-resource", model.SeverityMedium, "is a resource whose details have changed",
		"Its name, type or audience decides when a client puts it in front of the model.")
	ruleChangedCapabilities = model.DriftRule("changed-capabilities", model.SeverityMedium, "declares other capabilities",
		"Capabilities decide what a client lets the server do, such as change its lists in mid-session.")
	ruleRemovedDefinition = model.DriftRule("removed-definition", model.SeverityMedium, "is no longer offered",
		"Whatever relies on it breaks, and its name is free for another server to take.")
	ruleRemovedServer = model.DriftRule("removed-server", model.SeverityMedium, "is an approved server that is gone",
		"Its approval stays on record, and would cover it if it came back unnoticed.")
	ruleChangedVersion = model.DriftRule("changed-version", model.SeverityLow, "has another version",
		"The code behind the definitions may have changed even where they have not.")
)

var ruleChangedCode = model.DriftRule("changed-code", model.SeverityHigh, "has other code than was approved",
	"A release can keep every definition and still do something else, as can any of its dependencies.")

var ruleChangedImage = model.DriftRule("changed-image", model.SeverityHigh, "is another image than was approved",
	"Whoever can push to the registry can move a tag. Only a digest, as in NAME@sha256:…, always means the same image.")

// rewordingRule is a model.DriftRule for text that the model reads.
func rewordingRule(id model.RuleID, level model.Severity, title, why string) *model.Rule {
	r := model.DriftRule(id, level, title, why)
	r.Concern = model.ConcernRewording
	return r
}
