package main

// Advisories bring their own rules, named osv/ID; see advisoryObservations.
var dependencyCheck = check{
	name:  checkDependency,
	kind:  kindExposure,
	level: evidenceStatic,
	doc:   "Known vulnerabilities in the server's package and its dependencies. Each advisory is a rule, `osv/ID`, with the advisory's own severity.",
}

var malwareCheck = check{
	name:  checkMalware,
	kind:  kindThreat,
	level: evidenceStatic,
	doc:   "Packages that attack whoever installs them. A package that an advisory reports as malicious is a critical rule of its own, `osv/ID`.",
	rules: []rule{{
		id: ruleArchiveEscape, severity: severityCritical, cwe: "CWE-22", owasp: "MCP04",
		title: "would be unpacked outside the package's folder",
		why:   "An installer that trusts the entry's name or link overwrites other files, such as a shell profile.",
		fix:   "Do not unpack or install the archive; report it to the registry.",
	}, {
		id: ruleInstallDecoded, severity: severityCritical, cwe: "CWE-506", owasp: "MCP04",
		title: "runs encoded or obfuscated code on installation",
		why:   "Code that runs unasked and has been made unreadable is the usual form of a malicious package.",
		fix:   "Do not install it. Where it was installed, treat the machine as compromised.",
	}, {
		id: ruleInstallTheft, severity: severityCritical, cwe: "CWE-522", owasp: "MCP04",
		title: "gathers credentials and uses the network on installation",
		why:   "An installation has no need of keys, credential files or the whole environment, and this one can send them away.",
		fix:   "Do not install it. Where it was installed, replace the credentials of that machine.",
	}, {
		id: ruleRunsDecoded, severity: severityHigh, cwe: "CWE-506", owasp: "MCP04",
		title: "decodes text and runs it as code",
		why:   "What runs is hidden from reviewers and from every other rule.",
		fix:   "Decode the text and read it before the server is started.",
	}},
}
