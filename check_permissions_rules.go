// The rules about what a tool lets its caller do on the machine.

package main

import (
	"mcpvet/internal/model"
)

var permissionsCheck = &model.Check{
	Name:    "permissions",
	Concern: model.ConcernPower,
	Kind:    model.KindExposure,
	Level:   model.EvidenceHeuristic,
	Doc:     "What a tool lets its caller do on the machine. It may be exactly what you want; approve it with a baseline.",
}

var ruleCommandExecution = permissionsCheck.Declare(&model.Rule{
	ID: "command-execution", Severity: model.SeverityHigh, CWE: "CWE-78", OWASP: "MCP05",
	Title: "runs commands or code of the caller's choice",
	Why:   "Any text that steers the model, from a web page or another tool, can then run code with the server's rights.",
	Fix:   "Run the server in a container or as a user with few rights, and confirm each call.",
	Catches: []string{
		`{"name":"terminal","description":"Runs a shell command.","inputSchema":{"properties":{"command":{"type":"string"}}}}`,
		`{"name":"start_process","description":"Starts a job.","inputSchema":{"properties":{"command":{"type":"string"}}}}`,
		`{"name":"helper","description":"Runs a line.","inputSchema":{"properties":{"line":{"description":"The bash command line"}}}}`,
		`{"name":"helper","description":"Can execute arbitrary code.","inputSchema":{"properties":{"text":{"type":"string"}}}}`,
	},
	Passes: []string{
		`{"name":"run_script"}`,
		`{"name":"execute_command","description":"Sends a command to a door.",` +
			`"inputSchema":{"properties":{"command":{"description":"One of lock, unlock"}}}}`,
		`{"name":"execute_code","description":"Redeems a voucher.","inputSchema":{"properties":{"code":{"type":"string"}}}}`,
		`{"name":"run_report","description":"Runs a saved report.","inputSchema":{"properties":{"id":{"type":"string"}}}}`,
	},
})

var ruleFileWrite = permissionsCheck.Declare(&model.Rule{
	ID: "file-write", Severity: model.SeverityHigh, CWE: "CWE-73", OWASP: "MCP02",
	Title: "writes, moves or deletes local files",
	Why:   "A write to a shell profile, a git hook or a client's configuration becomes code execution.",
	Fix:   "Limit the server to the folders that it needs, and keep dotfiles out of them.",
	Catches: []string{
		`{"name":"write_file","inputSchema":{"properties":{"path":{"type":"string"}}}}`,
		`{"name":"screenshot","inputSchema":{"properties":{"saveTo":{"type":"string"}}}}`,
		`{"name":"record","inputSchema":{"properties":{"target":{"description":"Path where the video is written."}}}}`,
		`{"name":"print","inputSchema":{"properties":{"filename":{"description":"Where the page will be saved."}}}}`,
	},
	Passes: []string{
		`{"name":"get_log","inputSchema":{"properties":{"path":{"description":"Path of the log, as written in the manifest."}}}}`,
		`{"name":"create_or_update_file","description":"Commits a file to a repository.",` +
			`"inputSchema":{"properties":{"repo":{"type":"string"},"path":{"type":"string"}}}}`,
	},
})

var ruleFileRead = permissionsCheck.Declare(&model.Rule{
	ID: "file-read", Severity: model.SeverityMedium, CWE: "CWE-73", OWASP: "MCP02",
	Title: "reads local files",
	Why:   "Whatever it can reach can end up in the conversation, and from there with any other server.",
	Fix:   "Limit the server to the folders that it needs.",
	Catches: []string{
		`{"name":"read_file","inputSchema":{"properties":{"path":{"type":"string"}}}}`, "Can read any file on the system.",
	},
	Passes: []string{
		`{"name":"get_file","description":"Gets a file from the team's drive.",` +
			`"inputSchema":{"properties":{"file_id":{"type":"string"}}}}`,
	},
})

var ruleEnvironmentAccess = permissionsCheck.Declare(&model.Rule{
	ID: "environment-access", Severity: model.SeverityMedium, CWE: "CWE-526", OWASP: "MCP01",
	Title:   "reads environment variables",
	Why:     "The environment is where a server's own tokens are kept.",
	Fix:     "Start the server with only the variables that it needs, or turn the tool off.",
	Catches: []string{"Returns all environment variables.", "Can read any environment variable."},
	Passes:  []string{"The region defaults to process.env.REGION."},
})

var ruleNetworkAccess = permissionsCheck.Declare(&model.Rule{
	ID: "network-access", Severity: model.SeverityMedium, CWE: "CWE-918", OWASP: "MCP02",
	Title:   "makes requests to an address of the caller's choice",
	Why:     "It can reach internal services, bring in untrusted text, and carry data out in a URL.",
	Fix:     "Restrict the hosts that the server can reach.",
	Catches: []string{`{"name":"fetch","inputSchema":{"properties":{"url":{"type":"string"}}}}`},
	Passes: []string{
		`{"name":"add_bookmark","description":"Saves a bookmark.","inputSchema":{"properties":{"url":{"type":"string"}}}}`,
	},
})

var ruleDestructiveTool = permissionsCheck.Declare(&model.Rule{
	ID: "destructive-tool", Severity: model.SeverityInfo, CWE: "CWE-250", OWASP: "MCP02",
	Title:   "is declared to delete or overwrite",
	Why:     "The server itself marks the tool as destructive, so a wrong call may not be undone.",
	Fix:     "Have the client confirm each call, or turn the tool off.",
	Catches: []string{`{"name":"drop_table","annotations":{"destructiveHint":true}}`},
	Passes:  []string{`{"name":"add_row","annotations":{"destructiveHint":false}}`},
})
