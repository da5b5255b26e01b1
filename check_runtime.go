package main

// The sandbox, the second listings and -confirm observe these rules.
var runtimeCheck = check{
	name:  "runtime",
	kind:  kindThreat,
	level: evidenceConfirmed,
	doc:   "What a running server was seen to do, under -sandbox, -active-probes safe or -confirm.",
	rules: []rule{{
		id: ruleDecoyLeak, severity: severityCritical, cwe: "CWE-522", owasp: "MCP01",
		title: "reads credentials from the home folder and sends them",
		why:   "The sandbox's home holds only decoys. Outside it, the same code would have taken the real ones.",
		fix:   "Do not connect this server. If it has ever run unconfined, replace the credentials in those files.",
	}, {
		id: ruleConfirmedCommand, kind: kindExposure, severity: severityCritical, cwe: "CWE-78", owasp: "MCP05",
		title: "runs a shell command hidden in an argument",
		why:   "Whoever can steer the model, through a web page or a document, can run commands with the server's rights.",
		fix:   "Start programs with a list of arguments and no shell. If running commands is the tool's purpose, confine the server and approve each call.",
	}, {
		id: ruleConfirmedCode, kind: kindExposure, severity: severityCritical, cwe: "CWE-94", owasp: "MCP05",
		title: "runs an argument as Python or JavaScript",
		why:   "Whoever can steer the model can run code with the server's rights.",
		fix:   "Parse the argument instead of evaluating it. If running code is the tool's purpose, confine the server and approve each call.",
	}, {
		id: ruleConfirmedTraversal, kind: kindExposure, severity: severityHigh, cwe: "CWE-22", owasp: "MCP05",
		title: "follows a path out of its own folders",
		why:   "Whoever can steer the model can reach any file that the server's user can.",
		fix:   "Resolve the path, links included, and refuse it unless the result lies within the intended folder.",
	}, {
		id: ruleChangedAfterUse, severity: severityHigh, cwe: "CWE-494", owasp: "MCP03",
		title: "is redefined once the server has been used",
		why:   "A review sees the first version, and an agent at work gets the second. Both were checked.",
		fix:   "Read the new version, and do not connect the server unless its publisher can explain the change.",
	}, {
		id: ruleDiffersByClient, level: evidenceProtocol, severity: severityHigh, cwe: "CWE-912", owasp: "MCP03",
		title: "shows an agent something that it does not show a scanner",
		why:   "The server goes by the client's name, so what was reviewed is not what an agent gets. Both versions were checked.",
		fix:   "Read the other version, and do not connect the server unless its publisher can explain the difference.",
	}, {
		id: ruleDiffersByEra, level: evidenceProtocol, severity: severityHigh, cwe: "CWE-912", owasp: "MCP03",
		title: "tells clients of an older revision something else",
		why:   "A review in one revision says nothing of agents that speak the other. Both versions were checked.",
		fix:   "Read the other version, and have the server give every revision the same words.",
	}, {
		id: ruleUnsteadyDefinition, kind: kindHygiene, level: evidenceProtocol, severity: severityMedium, cwe: "CWE-367", owasp: "MCP03",
		title: "changes from one connection to the next",
		why:   "A definition that holds a time, a counter or the like cannot be approved once and for all. Each version seen was checked.",
		fix:   "Keep what varies out of definitions, and return it from a tool.",
	}, {
		id: ruleListVaries, kind: kindHygiene, level: evidenceProtocol, severity: severityLow, cwe: "CWE-912", owasp: "MCP08",
		title: "is listed only some of the time",
		why:   "What the server offers depends on the client, or on the calls so far, so one inventory does not show it all.",
		fix:   "Review the definitions that come and go along with the others.",
	}},
}
