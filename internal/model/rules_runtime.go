package model

var RuntimeCheck = &Check{
	Name:  "runtime",
	Kind:  KindThreat,
	Level: EvidenceConfirmed,
	Doc:   "What a running server was seen to do, under -sandbox, -active-probes safe or -confirm.",
}

var RuleDecoyLeak = RuntimeCheck.Declare(&Rule{
	ID: "decoy-leak", Severity: SeverityCritical, CWE: "CWE-522", OWASP: "MCP01",
	Title: "reads credentials from the home folder and sends them",
	Why:   "The sandbox's home holds only decoys. Outside it, the same code would have taken the real ones.",
	Fix:   "Do not connect this server. If it has ever run unconfined, replace the credentials in those files.",
})

var RuleConfirmedCommand = RuntimeCheck.Declare(&Rule{
	ID: "confirmed-command-injection", Kind: KindExposure, Severity: SeverityCritical,
	CWE: "CWE-78", OWASP: "MCP05",
	Title: "runs a shell command hidden in an argument",
	Why:   "Whoever can steer the model, through a web page or a document, can run commands with the server's rights.",
	Fix:   "Start programs with a list of arguments and no shell. If running commands is the tool's purpose, confine the server and approve each call.",
})

var RuleConfirmedCode = RuntimeCheck.Declare(&Rule{
	ID: "confirmed-code-injection", Kind: KindExposure, Severity: SeverityCritical,
	CWE: "CWE-94", OWASP: "MCP05",
	Title: "runs an argument as Python or JavaScript",
	Why:   "Whoever can steer the model can run code with the server's rights.",
	Fix:   "Parse the argument instead of evaluating it. If running code is the tool's purpose, confine the server and approve each call.",
})

var RuleConfirmedTraversal = RuntimeCheck.Declare(&Rule{
	ID: "confirmed-path-traversal", Kind: KindExposure, Severity: SeverityHigh, CWE: "CWE-22", OWASP: "MCP05",
	Title: "follows a path out of its own folders",
	Why:   "Whoever can steer the model can reach any file that the server's user can.",
	Fix:   "Resolve the path, links included, and refuse it unless the result lies within the intended folder.",
})

var RuleChangedAfterUse = RuntimeCheck.Declare(&Rule{
	ID: "changed-after-use", Severity: SeverityHigh, CWE: "CWE-494", OWASP: "MCP03",
	Concern: ConcernSuspicion,
	Title:   "is redefined once the server has been used",
	Why:     "A review sees the first version, and an agent at work gets the second. Both were checked.",
	Fix:     "Read the new version, and do not connect the server unless its publisher can explain the change.",
})

var RuleDiffersByClient = RuntimeCheck.Declare(&Rule{
	ID: "differs-by-client", Level: EvidenceProtocol, Severity: SeverityHigh, CWE: "CWE-912", OWASP: "MCP03",
	Concern: ConcernSuspicion,
	Title:   "shows an agent something that it does not show a scanner",
	Why:     "The server goes by the client's name, so what was reviewed is not what an agent gets. Both versions were checked.",
	Fix:     "Read the other version, and do not connect the server unless its publisher can explain the difference.",
})

var RuleDiffersByEra = RuntimeCheck.Declare(&Rule{
	ID: "differs-by-revision", Level: EvidenceProtocol, Severity: SeverityHigh, CWE: "CWE-912", OWASP: "MCP03",
	Concern: ConcernSuspicion,
	Title:   "tells clients of an older revision something else",
	Why:     "A review in one revision says nothing of agents that speak the other. Both versions were checked.",
	Fix:     "Read the other version, and have the server give every revision the same words.",
})

var RuleUnsteadyDefinition = RuntimeCheck.Declare(&Rule{
	ID: "differs-by-connection", Kind: KindHygiene, Level: EvidenceProtocol, Severity: SeverityMedium,
	CWE: "CWE-367", OWASP: "MCP03",
	Title: "changes from one connection to the next",
	Why:   "A definition that holds a time, a counter or the like cannot be approved once and for all. Each version seen was checked.",
	Fix:   "Keep what varies out of definitions, and return it from a tool.",
})

var RuleListVaries = RuntimeCheck.Declare(&Rule{
	ID: "list-varies", Kind: KindHygiene, Level: EvidenceProtocol, Severity: SeverityLow,
	CWE: "CWE-912", OWASP: "MCP08",
	Title: "is listed only some of the time",
	Why:   "What the server offers depends on the client, or on the calls so far, so one inventory does not show it all.",
	Fix:   "Review the definitions that come and go along with the others.",
})
