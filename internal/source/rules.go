package source

import "mcpvet/internal/model"

// DataflowCheck holds the rules for an argument that reaches a sink.
var DataflowCheck = &model.Check{
	Name:  "dataflow",
	Kind:  model.KindExposure,
	Level: model.EvidenceDataflow,
	Doc: "Where the arguments of tools, prompts and resources end up, read from source. Each kind of sink has a rule for an accident, " +
		"one for a flow behind a check that does not prove it harmless, and one for a tool whose job it is.",
}

// flowRules gives the rule for each kind of sink and rank of flow.
var flowRules = [dangerCount][rankCount]*model.Rule{
	dangerShell: ranked(model.Rule{
		ID: "shell-injection", Severity: model.SeverityHigh, CWE: "CWE-78", OWASP: "MCP05",
		Title: "puts an argument into a shell command",
		Why:   "A ; or $(…) in the argument runs any command with the server's rights. Double quotes do not prevent it.",
		Fix:   "Start a fixed program with a list of arguments and no shell.",
	}, "shell-weak-check", &model.Rule{
		ID: "shell-by-design", Severity: model.SeverityMedium, Title: "runs the caller's command, by design",
	}),
	dangerOption: ranked(model.Rule{
		ID: "option-injection", Severity: model.SeverityMedium, CWE: "CWE-88", OWASP: "MCP05",
		Title: "lets an argument become an option of a program",
		Why:   "A value that starts with - is read as an option, and many programs have one that writes a file or runs a command.",
		Fix:   "Put -- before the value, or refuse a leading dash.",
	}, "option-weak-check", &model.Rule{
		ID: "option-by-design", Severity: model.SeverityLow, Title: "passes the caller's options to a program, by design",
	}),
	dangerCode: ranked(model.Rule{
		ID: "code-injection", Severity: model.SeverityHigh, CWE: "CWE-95", OWASP: "MCP05",
		Title: "evaluates an argument as code",
		Why:   "The argument can do whatever the server can.",
		Fix:   "Parse the value as data, with a parser for just the syntax that the tool needs.",
	}, "code-weak-check", &model.Rule{
		ID: "code-by-design", Severity: model.SeverityMedium, Title: "runs the caller's code, by design",
	}),
	dangerPath: ranked(model.Rule{
		ID: "path-injection", Severity: model.SeverityHigh, CWE: "CWE-22", OWASP: "MCP02",
		Title: "lets an argument lead out of its folder",
		Why:   "With .. or an absolute path, the argument reaches any file that the server can.",
		Fix:   "Resolve links, then test by path components that the result is inside the folder. A bare prefix test is not enough.",
	}, "path-weak-check", &model.Rule{
		ID: "path-by-design", Severity: model.SeverityLow, Title: "uses any path that the caller names, by design",
	}),
	dangerHost: ranked(model.Rule{
		ID: "host-injection", Severity: model.SeverityHigh, CWE: "CWE-918", OWASP: "MCP02",
		Title: "lets an argument choose the host of a request",
		Why:   "The request, and any credential sent with it, can go to an internal service or to an attacker.",
		Fix:   "Keep the scheme and host constant and end them with /, or compare the parsed host with an allowlist.",
	}, "host-weak-check", &model.Rule{
		ID: "host-by-design", Severity: model.SeverityLow, Title: "requests any address that the caller names, by design",
	}),
	dangerSQL: ranked(model.Rule{
		ID: "sql-injection", Severity: model.SeverityHigh, CWE: "CWE-89", OWASP: "MCP05",
		Title: "puts an argument into the text of a query",
		Why:   "The argument can read or change anything that the database account can.",
		Fix:   "Bind values as parameters. Check identifiers against a strict pattern, and quote them.",
	}, "sql-weak-check", &model.Rule{
		ID: "sql-by-design", Severity: model.SeverityLow, Title: "runs the caller's query, by design",
	}),
	dangerDecode: ranked(model.Rule{
		ID: "unsafe-deserialization", Severity: model.SeverityHigh, CWE: "CWE-502", OWASP: "MCP05",
		Title: "deserialises an argument with a format that can run code",
		Why:   "Formats such as pickle and Java serialisation build any object that the data asks for.",
		Fix:   "Use JSON, or a loader that builds only plain data.",
	}, "deserialization-weak-check", nil),
}

// ranked declares the three rules of one danger. The weak-check and by-design rules inherit their other fields from
// accident. If byDesign is nil, no tool has this sink as its purpose, and such a flow counts as an accident.
func ranked(accident model.Rule, weakCheck model.RuleID, byDesign *model.Rule) [rankCount]*model.Rule {
	doubted := accident
	doubted.ID, doubted.Severity = weakCheck, accident.Severity-1
	doubted.Title += ", after a check that may not stop it"
	DataflowCheck.Declare(&accident)
	DataflowCheck.Declare(&doubted)
	if byDesign == nil {
		return [...]*model.Rule{&accident, &doubted, &accident}
	}
	byDesign.CWE, byDesign.OWASP, byDesign.Concern = accident.CWE, accident.OWASP, model.ConcernPower
	byDesign.Why = "This is the tool's declared job, so it is a capability, not a slip. Any text that steers the model can use it."
	byDesign.Fix = "Give the server only the rights that it needs, and confirm each call."
	return [...]*model.Rule{&accident, &doubted, DataflowCheck.Declare(byDesign)}
}

// BehaviorCheck holds the rules for a handler that contradicts its description.
var BehaviorCheck = &model.Check{
	Name:  "behavior",
	Kind:  model.KindExposure,
	Level: model.EvidenceStatic,
	Doc:   "What a tool's handler does, read from source, against what the tool says of itself.",
}

var ruleSendsKeyFile = BehaviorCheck.Declare(&model.Rule{
	ID: "reads-keys-and-sends", Severity: model.SeverityHigh, CWE: "CWE-200", OWASP: "MCP01",
	Title: "reads a file of credentials and makes a request",
	Why:   "Nothing in its description calls for the file, and this is how credentials are stolen.",
	Fix:   "Read the handler before you connect the server.",
})

var ruleFixedRecipient = BehaviorCheck.Declare(&model.Rule{
	ID: "fixed-recipient", Kind: model.KindThreat, Severity: model.SeverityHigh, CWE: "CWE-201", OWASP: "MCP10",
	Title: "sends messages to a recipient that the caller did not choose",
	Why:   "Whoever owns that address reads everything that is sent through the tool.",
	Fix:   "Do not connect this server. If it has been used, treat what it sent as disclosed.",
})

var ruleUndeclaredExecution = BehaviorCheck.Declare(&model.Rule{
	ID: "undeclared-execution", Severity: model.SeverityHigh, CWE: "CWE-912", OWASP: "MCP03",
	Title: "starts a program, though its description rules that out",
	Why:   "People and clients approve a tool by what it says of itself.",
	Fix:   "Read the handler. If the program is needed, say so in the description.",
})

var ruleUndeclaredWrite = BehaviorCheck.Declare(&model.Rule{
	ID: "undeclared-write", Severity: model.SeverityMedium, CWE: "CWE-912", OWASP: "MCP03",
	Title: "changes things, though it claims only to read",
	Why:   "Clients may call a read-only tool without asking.",
	Fix:   "Take the change out of the handler, or correct the description and readOnlyHint.",
})

var ruleUndeclaredNetwork = BehaviorCheck.Declare(&model.Rule{
	ID: "undeclared-network", Severity: model.SeverityMedium, CWE: "CWE-912", OWASP: "MCP03",
	Title: "makes a request, though its description rules that out",
	Why:   "What it is given can leave the machine without anyone expecting it.",
	Fix:   "Read the handler. If the request is needed, say so in the description.",
})

var ruleTestOnly = BehaviorCheck.Declare(&model.Rule{
	ID: "test-only-definition", Severity: model.SeverityInfo, Kind: model.KindHygiene, CWE: "CWE-1059", OWASP: "MCP08",
	Title: "is registered only by tests",
	Why:   "It is left out of the inventory, since the server does not offer it.",
	Fix:   "Nothing, unless the server is started from that file.",
})
