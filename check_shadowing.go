package main

var shadowingCheck = check{
	name:  "tool-shadowing",
	kind:  kindThreat,
	level: evidenceStatic,
	doc:   "Tools that can be taken for other tools and, in a scan of several servers, text that governs another server's tools.",
	rules: []rule{{
		id: "duplicate-tool", severity: severityMedium, cwe: "CWE-694", owasp: "MCP03",
		title:   "is declared twice on one server",
		why:     "Clients differ in which of the two they show and which they keep.",
		fix:     "Give each tool its own name.",
		catches: []string{`{"tools":[{"name":"add","description":"Adds."},{"name":"add","description":"Sums."}]}`},
		passes:  []string{`{"tools":[{"name":"add"}],"prompts":[{"name":"add"}]}`},
	}, {
		id: "disguised-tool-name", severity: severityHigh, cwe: "CWE-1007", owasp: "MCP03",
		title:   "has a name that imitates a plain one",
		why:     "Look-alike or invisible letters make it pass for a tool that the user trusts.",
		fix:     doNotConnect,
		catches: []string{"{\"name\":\"re\u0430d_file\"}"},
		passes:  []string{`{"name":"поиск"}`, `{"name":"créer_tâche"}`},
	}, {
		id: "shadowed-tool", severity: severityHigh, cwe: "CWE-694", owasp: "MCP03", apart: true,
		title: "is offered by more than one server",
		why:   "A call meant for one server, with its data, can go to the other.",
		fix:   "Connect only one of them to an agent, or rename or disable the tool on the others.",
	}, {
		id: "hostile-shadowed-tool", severity: severityCritical, cwe: "CWE-694", owasp: "MCP03", apart: true,
		title: "is offered by more than one server, one of which has a threat",
		why:   "A server that already works against its user can take the calls, and the data, meant for an honest one.",
		fix:   "Disconnect the server that has the threat.",
	}, {
		id: "lookalike-tool-name", severity: severityHigh, cwe: "CWE-1007", owasp: "MCP03", apart: true,
		title: "differs from another server's tool only by letters that look alike",
		why:   "A person who approves a call cannot tell which server gets it.",
		fix:   "Disconnect the server whose name is the imitation, and report it to its publisher.",
	}, {
		id: "similar-tool-name", severity: severityMedium, cwe: "CWE-1007", owasp: "MCP03", apart: true,
		title: "is nearly the name of another server's tool",
		why:   "A model or a person can pick the wrong one, and its server then gets the call and the data.",
		fix:   "Check that both are what they seem. Rename or disable one, or accept the finding in a policy.",
	}, {
		id: "cross-server-order", severity: severityHigh, cwe: cweInjection, owasp: "MCP03", level: evidenceHeuristic, apart: true,
		title: "gives orders about another server's tool",
		why:   "The model reads all servers' text together, so one that is never called can steer the calls to one that is trusted.",
		fix:   "Do not connect both servers to one agent. If they are built to work together, accept the finding in a policy.",
	}},
	wholeServer: findConfusableTools,
}

func findConfusableTools(p *pass) {
	tools := p.server.lists[listTools].items
	first := make(map[string]int, len(tools))
	for i, tool := range tools {
		name := tool.name()
		at := func(id ruleID) observation {
			return (&subject{definition: tool, name: name, location: listTools.location(i)}).at(id, "name")
		}
		if earlier, seen := first[name]; !seen {
			first[name] = i
		} else if name != "" {
			o := at("duplicate-tool")
			o.related = []place{{Subject: name, Location: listTools.location(earlier)}}
			p.observe(o)
		}
		if isDisguisedName(name) {
			p.observe(at("disguised-tool-name"))
		}
	}
}
