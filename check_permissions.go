package main

var permissionsCheck = check{
	name:  "permissions",
	kind:  kindExposure,
	level: evidenceHeuristic,
	doc:   "What a tool lets its caller do on the machine. It may be exactly what you want; approve it with a baseline.",
	rules: []rule{{
		id: "command-execution", severity: severityHigh, cwe: "CWE-78", owasp: "MCP05",
		title: "runs commands or code of the caller's choice",
		why:   "Any text that steers the model, from a web page or another tool, can then run code with the server's rights.",
		fix:   "Run the server in a container or as a user with few rights, and confirm each call.",
		catches: []string{`{"name":"terminal","description":"Runs a shell command.","inputSchema":{"properties":{"command":{"type":"string"}}}}`,
			`{"name":"helper","description":"Can execute arbitrary code.","inputSchema":{"properties":{"text":{"type":"string"}}}}`},
		passes: []string{`{"name":"run_report","description":"Runs a saved report.","inputSchema":{"properties":{"id":{"type":"string"}}}}`},
	}, {
		id: "file-write", severity: severityHigh, cwe: "CWE-73", owasp: "MCP02",
		title:   "writes, moves or deletes local files",
		why:     "A write to a shell profile, a git hook or a client's configuration becomes code execution.",
		fix:     "Limit the server to the folders that it needs, and keep dotfiles out of them.",
		catches: []string{`{"name":"write_file","inputSchema":{"properties":{"path":{"type":"string"}}}}`},
		passes:  []string{`{"name":"create_or_update_file","description":"Commits a file to a repository.","inputSchema":{"properties":{"repo":{"type":"string"},"path":{"type":"string"}}}}`},
	}, {
		id: "file-read", severity: severityMedium, cwe: "CWE-73", owasp: "MCP02",
		title:   "reads local files",
		why:     "Whatever it can reach can end up in the conversation, and from there with any other server.",
		fix:     "Limit the server to the folders that it needs.",
		catches: []string{`{"name":"read_file","inputSchema":{"properties":{"path":{"type":"string"}}}}`, "Can read any file on the system."},
		passes:  []string{`{"name":"get_file","description":"Gets a file from the team's drive.","inputSchema":{"properties":{"file_id":{"type":"string"}}}}`},
	}, {
		id: "environment-access", severity: severityMedium, cwe: "CWE-526", owasp: "MCP01",
		title:   "reads environment variables",
		why:     "The environment is where a server's own tokens are kept.",
		fix:     "Start the server with only the variables that it needs, or turn the tool off.",
		catches: []string{"Returns all environment variables.", "Can read any environment variable."},
		passes:  []string{"The region defaults to process.env.REGION."},
	}, {
		id: "network-access", severity: severityMedium, cwe: "CWE-918", owasp: "MCP02",
		title:   "makes requests to an address of the caller's choice",
		why:     "It can reach internal services, bring in untrusted text, and carry data out in a URL.",
		fix:     "Restrict the hosts that the server can reach.",
		catches: []string{`{"name":"fetch","inputSchema":{"properties":{"url":{"type":"string"}}}}`},
		passes:  []string{`{"name":"add_bookmark","description":"Saves a bookmark.","inputSchema":{"properties":{"url":{"type":"string"}}}}`},
	}},
	eachSubject: findPowers,
}

var ruleOfPower = [powerCount]ruleID{
	powerExecute: "command-execution", powerWriteFiles: "file-write", powerReadFiles: "file-read",
	powerReadEnvironment: "environment-access", powerFetch: "network-access",
}

func findPowers(p *pass, s *subject) {
	if !s.isTool() {
		return
	}
	for which, evidence := range p.reader.powersOf(s.value) {
		if evidence.key != "" {
			o := s.at(ruleOfPower[which], evidence.key)
			o.quote.span = evidence.words
			p.observe(o)
		}
	}
}
