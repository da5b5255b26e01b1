package main

var shadowingCheck = check{
	name:  "tool-shadowing",
	kind:  kindThreat,
	level: evidenceStatic,
	doc:   "Tools that can be taken for other tools.",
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
