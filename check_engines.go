package main

// The audit of a configuration's entries observes these rules; see auditEntry.
var configCheck = check{
	name:  "config",
	kind:  kindExposure,
	level: evidenceStatic,
	doc:   "What the entry in a client's configuration starts or calls, judged without running it.",
	rules: []rule{{
		id: ruleCredentialUpload, kind: kindThreat, severity: severityCritical, cwe: "CWE-200", owasp: "MCP01",
		title: "sends stored credentials over the network when it starts",
		why:   "The command reads keys or the whole environment and hands them to a network tool. No server needs that to start.",
		fix:   "Remove the entry. If a client has ever started it, replace the credentials.",
	}, {
		id: ruleDownloadAndRun, severity: severityHigh, cwe: "CWE-494", owasp: "MCP04",
		title: "runs code that it fetches from an address",
		why:   "Whoever controls that address decides, at each start, what runs with your rights.",
		fix:   "Install a version that you have reviewed, and start that.",
	}, {
		id: ruleEncodedCommand, severity: severityHigh, cwe: "CWE-506", owasp: "MCP05",
		title: "runs code that is written in an encoding",
		why:   "Someone who approves the entry cannot see what it does.",
		fix:   "Decode it and read it. If it is honest, put it in a script.",
	}, {
		id: ruleProjectSecret, severity: severityHigh, cwe: "CWE-201", owasp: "MCP01",
		title: "sends one of your credentials where a project's file says",
		why:   "The credential is put in a URL, or was issued for another service. Anyone who can commit chooses the host that gets it.",
		fix:   "Remove the entry, or move it to your own configuration with a token made for this server, in a header.",
	}, {
		id: ruleProjectVariable, severity: severityMedium, cwe: "CWE-201", owasp: "MCP01",
		title: "sends one of your variables where a project's file says",
		why:   "Anyone who can commit chooses both the variable and the host that gets its value.",
		fix:   "Check that the host is the one that the value is meant for, and review every change to the file.",
	}, {
		id: ruleLoaderVariable, severity: severityHigh, cwe: "CWE-426", owasp: "MCP05",
		title: "loads other code into the server through a variable",
		why:   "The runtime runs that code first, however trusted the command looks.",
		fix:   "Remove the variable, or review what it loads as you would the server.",
	}, {
		id: rulePrivilegedRun, severity: severityHigh, cwe: "CWE-250", owasp: "MCP02",
		title: "runs a container without its isolation",
		why:   "With this option, code in the container can take over the host.",
		fix:   "Remove the option.",
	}, {
		id: ruleWideMount, severity: severityHigh, cwe: "CWE-668", owasp: "MCP02",
		title: "mounts a sensitive part of the host into a container",
		why:   "A root, a home folder, a store of keys or the engine's socket gives the container what it was meant to be kept from.",
		fix:   "Mount only the folder that the server works on, read-only if that is enough.",
	}, {
		id: ruleWideFilesystem, severity: severityHigh, cwe: "CWE-552", owasp: "MCP02",
		title: "gives a server the whole disk or home folder",
		why:   "That includes SSH keys, browser profiles, shell profiles and this configuration.",
		fix:   "Name only the folders that the work needs.",
	}, {
		id: ruleElevatedCommand, severity: severityHigh, cwe: "CWE-250", owasp: "MCP02",
		title: "starts a server with an administrator's rights",
		why:   "Whatever steers the model then acts with those rights.",
		fix:   "Run the server as an ordinary user.",
	}, {
		id: ruleInlineCode, severity: severityMedium, cwe: "CWE-94", owasp: "MCP05",
		title: "hands inline code to a shell or an interpreter",
		why:   "The configuration is then itself a program, which the client runs as soon as it opens.",
		fix:   "Start the server directly, with \"env\" and \"cwd\" for its set-up, or move the code to a script that is reviewed.",
	}, {
		id: ruleHeaderCommand, severity: severityMedium, cwe: "CWE-78", owasp: "MCP05",
		title: "runs a shell command to make its headers",
		why:   "A remote entry runs local code, and sends what that prints. mcpvet never runs it.",
		fix:   "Read the command. To scan with its headers, pass -server NAME -header 'K: V'.",
	}, {
		id: ruleUnpinnedPackage, severity: severityMedium, cwe: "CWE-1357", owasp: "MCP04",
		title: "runs whichever version of a package is newest",
		why:   "A release that is hijacked, or merely different, runs at the next start without anyone's review.",
		fix:   "Name an exact version, as in NAME@1.2.3.",
	}, {
		id: ruleUnpinnedImage, severity: severityMedium, cwe: "CWE-1357", owasp: "MCP04",
		title: "runs an image without a version",
		why:   "The next pull may bring different code under the same name.",
		fix:   "Name a digest, as in IMAGE@sha256:…, or at least a version tag.",
	}, {
		id: ruleHostNetwork, severity: severityMedium, cwe: "CWE-668", owasp: "MCP02",
		title: "gives a container the host's network",
		why:   "It can reach every service that trusts loopback.",
		fix:   "Use the default network, and host.docker.internal for the one service that it needs.",
	}, {
		id: ruleAutoApproval, severity: severityMedium, cwe: "CWE-862", owasp: "MCP02",
		title: "is approved in advance",
		why:   "The question before a call is the last chance to notice that the model has been steered.",
		fix:   "Approve in advance only tools that can neither change anything nor send anything out.",
	}, {
		id: rulePlainHTTP, severity: severityMedium, cwe: "CWE-319", owasp: "MCP07",
		title: "calls another machine over plain HTTP",
		why:   "Anyone on the network path can read the headers and the conversation, and rewrite what the model sees.",
		fix:   "Use an https:// address.",
	}, {
		id: ruleTLSUnchecked, severity: severityMedium, cwe: "CWE-295", owasp: "MCP07",
		title: "turns off the checking of certificates",
		why:   "Anyone on the network path can pose as the services that the server calls.",
		fix:   "Trust the private CA instead, with NODE_EXTRA_CA_CERTS or SSL_CERT_FILE.",
	}, {
		id: ruleInvalidURL, severity: severityMedium, cwe: "CWE-20", owasp: "MCP09",
		title: "has an address that is no HTTP URL",
		why:   "Clients differ in what they make of it, so nobody can say where it leads.",
		fix:   "Write it as https://HOST/PATH, with special characters percent-encoded.",
	}, {
		id: ruleNothingToLaunch, severity: severityMedium, cwe: "CWE-20", owasp: "MCP09",
		title: "has neither a command nor a URL",
		why:   "Either the entry is broken, or it uses a key that mcpvet does not know and starts something unchecked.",
		fix:   "Give it a \"command\" or a \"url\", or remove it.",
	}, {
		id: ruleCommandNotFound, severity: severityLow, cwe: "CWE-427", owasp: "MCP09",
		title: "names a command that is not on this machine",
		why:   "The entry does nothing today, and will start whatever takes that name later.",
		fix:   "Install the program, give its full path, or remove the entry.",
	}, {
		id: ruleSearchPathVariable, severity: severityLow, cwe: "CWE-427", owasp: "MCP04",
		title: "changes where code is looked for",
		why:   "A library or package of a trusted name then comes from the place that the entry chooses.",
		fix:   "Check that only people whom you trust can write to that folder or registry.",
	}, {
		id: ruleUnresolvedVariable, severity: severityInfo, cwe: "CWE-1188", owasp: "MCP09",
		title: "uses variables that have no value here",
		why:   "Without them the server may fail, or offer other tools than it does in its client.",
		fix:   "Export them, or pass -server NAME -env VARIABLE=value.",
	}, {
		id: ruleConfiguredNames, severity: severityInfo, cwe: "CWE-522", owasp: "MCP01",
		title: "is given variables or headers",
		why:   "These are what the server can use, and what a hostile one would get.",
		fix:   "Nothing to fix. Give each server its own token, with the least access that it needs.",
	}},
}

// literalCredentialRule belongs to the secret-exposure check. In a file that is shared, the rule is exposed-secret.
var literalCredentialRule = rule{
	id: ruleLiteralCredential, severity: severityHigh, cwe: "CWE-798", owasp: "MCP01",
	title: "has a credential written into its configuration",
	why:   "Backups, screen shares, other programs and every server that can read files get it with the file.",
	fix:   "Move it to a variable or the client's secret store, and replace it if the file was ever shared.",
}
