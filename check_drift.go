package main

const (
	cweDrift     = "CWE-494"
	approveAgain = "Review the change. If it is wanted, approve it with -baseline FILE and commit that file."
)

// A comparison with a baseline observes these rules; see baseline_drift.go.
var driftCheck = check{
	name:  driftCheckName,
	kind:  kindThreat,
	level: evidenceStatic,
	doc:   "Differences from the baseline given to -diff. Each changed field is a finding of its own.",
	rules: []rule{
		driftRule(ruleChangedText, severityCritical, "has changed text that the model reads",
			"Descriptions, titles and instructions steer the model, and clients do not ask again when they change."),
		driftRule(ruleChangedSchema, severityHigh, "has a changed schema",
			"A new parameter can carry data out, and a loosened one accepts what the review ruled out."),
		driftRule(ruleChangedAnnotation, severityHigh, "has a changed annotation",
			"Clients use hints such as readOnlyHint to decide which calls need the user's consent."),
		driftRule(ruleChangedMetadata, severityHigh, "has changed metadata",
			"Icons, _meta and other fields can make a client load content or run the tool in another way."),
		driftRule(ruleChangedIdentity, severityHigh, "no longer identifies itself as the approved server",
			"Another program may be answering in its place."),
		driftRule(ruleChangedLaunch, severityHigh, "is started or reached in another way",
			"Another command, URL or variable can put other code behind the same definitions."),
		driftRule(ruleAddedTool, severityHigh, "is a tool that was not approved",
			"The model can call it, and reads its description whether it calls it or not."),
		driftRule(ruleAddedPrompt, severityHigh, "is a prompt that was not approved",
			"Its messages reach the model as if the user had written them."),
		driftRule(ruleAddedServer, severityHigh, "is a server that was not approved",
			"The baseline has no record of it, so nothing that it offers has been reviewed."),
		driftRule(ruleAddedResource, severityMedium, "is a resource that was not approved",
			"A client can put its content in front of the model."),
		driftRule(ruleChangedResource, severityMedium, "is a resource whose details have changed",
			"Its name, type or audience decides when a client puts it in front of the model."),
		driftRule(ruleChangedCapabilities, severityMedium, "declares other capabilities",
			"Capabilities decide what a client lets the server do, such as change its lists in mid-session."),
		driftRule(ruleRemovedDefinition, severityMedium, "is no longer offered",
			"Whatever relies on it breaks, and its name is free for another server to take."),
		driftRule(ruleRemovedServer, severityMedium, "is an approved server that is gone",
			"Its approval stays on record, and would cover it if it came back unnoticed."),
		driftRule(ruleChangedVersion, severityLow, "has another version",
			"The code behind the definitions may have changed even where they have not."),
	},
}

func driftRule(id ruleID, level severity, title, why string) rule {
	return rule{id: id, severity: level, title: title, why: why, fix: approveAgain, cwe: cweDrift, owasp: "MCP03", apart: true}
}
