package main

// Applying a policy observes these rules; see policy_accept.go.
var policyCheck = check{
	name:  policyCheckName,
	kind:  kindHygiene,
	level: evidenceStatic,
	doc:   "Entries of the file given to -policy that no longer do anything.",
	rules: []rule{{
		id: ruleExpiredAcceptance, severity: severityInfo, cwe: "CWE-672", owasp: "MCP08", apart: true,
		title: "is a policy entry that has expired",
		why:   "It accepts nothing any more, so the findings that it covered count again.",
		fix:   "Fix what it covered and delete it, or review it and set a later date.",
	}, {
		id: ruleUnusedAcceptance, severity: severityInfo, cwe: "CWE-1164", owasp: "MCP08", apart: true,
		title: "is a policy entry that matches no finding",
		why:   "It is mistyped or no longer needed, and could hide a finding that appears later.",
		fix:   "Correct it or delete it.",
	}},
}
