package main

import "slices"

var dataflowCheck = check{
	name:  "dataflow",
	kind:  kindExposure,
	level: evidenceDataflow,
	doc: "Where a tool's arguments end up, read from source. Each kind of sink has a rule for an accident, " +
		"one for a flow behind a check that does not prove it harmless, and one for a tool whose job it is.",
	rules: slices.Concat(
		flowRules(rule{
			id: ruleShellInjection, severity: severityHigh, cwe: "CWE-78", owasp: "MCP05",
			title: "puts an argument into a shell command",
			why:   "A ; or $(…) in the argument runs any command with the server's rights. Double quotes do not prevent it.",
			fix:   "Start a fixed program with a list of arguments and no shell.",
		}, ruleShellWeakCheck, ruleShellByDesign, "runs the caller's command"),
		flowRules(rule{
			id: ruleOptionInjection, severity: severityMedium, cwe: "CWE-88", owasp: "MCP05",
			title: "lets an argument become an option of a program",
			why:   "A value that starts with - is read as an option, and many programs have one that writes a file or runs a command.",
			fix:   "Put -- before the value, or refuse a leading dash.",
		}, ruleOptionWeakCheck, ruleOptionByDesign, "passes the caller's options to a program"),
		flowRules(rule{
			id: ruleCodeInjection, severity: severityHigh, cwe: "CWE-95", owasp: "MCP05",
			title: "evaluates an argument as code",
			why:   "The argument can do whatever the server can.",
			fix:   "Parse the value as data, with a parser for just the syntax that the tool needs.",
		}, ruleCodeWeakCheck, ruleCodeByDesign, "runs the caller's code"),
		flowRules(rule{
			id: rulePathInjection, severity: severityHigh, cwe: "CWE-22", owasp: "MCP02",
			title: "lets an argument lead out of its folder",
			why:   "With .. or an absolute path, the argument reaches any file that the server can.",
			fix:   "Resolve links, then test by path components that the result is inside the folder. A bare prefix test is not enough.",
		}, rulePathWeakCheck, rulePathByDesign, "uses any path that the caller names"),
		flowRules(rule{
			id: ruleHostInjection, severity: severityHigh, cwe: "CWE-918", owasp: "MCP02",
			title: "lets an argument choose the host of a request",
			why:   "The request, and any credential sent with it, can go to an internal service or to an attacker.",
			fix:   "Keep the scheme and host constant and end them with /, or compare the parsed host with an allowlist.",
		}, ruleHostWeakCheck, ruleHostByDesign, "requests any address that the caller names"),
		flowRules(rule{
			id: ruleSQLInjection, severity: severityHigh, cwe: "CWE-89", owasp: "MCP05",
			title: "puts an argument into the text of a query",
			why:   "The argument can read or change anything that the database account can.",
			fix:   "Bind values as parameters. Check identifiers against a strict pattern, and quote them.",
		}, ruleSQLWeakCheck, ruleSQLByDesign, "runs the caller's query"),
		flowRules(rule{
			id: ruleUnsafeDecoding, severity: severityHigh, cwe: "CWE-502", owasp: "MCP05",
			title: "deserialises an argument with a format that can run code",
			why:   "Formats such as pickle and Java serialisation build any object that the data asks for.",
			fix:   "Use JSON, or a loader that builds only plain data.",
		}, ruleDecodingWeakCheck, "", ""),
	),
}

// flowRules derives, from the rule for an accident, those that rank lower.
func flowRules(accident rule, weakCheck, byDesign ruleID, job string) []rule {
	accident.apart = true
	doubted, declared := accident, accident
	doubted.id, doubted.severity = weakCheck, accident.severity-1
	doubted.title += ", after a check that may not stop it"
	if byDesign == "" {
		return []rule{accident, doubted}
	}
	declared.id, declared.severity, declared.title = byDesign, severityLow, job+", by design"
	if accident.id == ruleShellInjection || accident.id == ruleCodeInjection {
		declared.severity = severityMedium
	}
	declared.why = "This is the tool's declared job, so it is a capability, not a slip. Any text that steers the model can use it."
	declared.fix = "Give the server only the rights that it needs, and confirm each call."
	return []rule{accident, doubted, declared}
}
