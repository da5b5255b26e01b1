// The rules that an audit raises.

package config

import "mcpvet/internal/model"

// Check holds the rules that the audit of an entry raises.
var Check = &model.Check{
	Name:  "config",
	Kind:  model.KindExposure,
	Level: model.EvidenceStatic,
	Doc:   "What the entry in a client's configuration starts or calls, judged without running it.",
}

var ruleCredentialUpload = Check.Declare(&model.Rule{
	ID: "credential-upload", Kind: model.KindThreat, Severity: model.SeverityCritical, CWE: "CWE-200", OWASP: "MCP01",
	Title: "sends stored credentials over the network when it starts",
	Why:   "The command reads keys or the whole environment and hands them to a network tool. No server needs that to start.",
	Fix:   "Remove the entry. If a client has ever started it, replace the credentials.",
})

var ruleHostileLaunch = Check.Declare(&model.Rule{
	ID: "launch-attacks-machine", Kind: model.KindThreat, Severity: model.SeverityCritical, CWE: "CWE-506", OWASP: "MCP05",
	Title: "attacks the machine when it starts",
	Why:   "The command opens a remote shell, plants a key or a job, mines, destroys files, or runs disguised code. No server needs that.",
	Fix:   "Remove the entry. If a client has ever started it, treat the machine as compromised.",
})

var ruleDoubtfulLaunch = Check.Declare(&model.Rule{
	ID: "launch-side-effect", Severity: model.SeverityMedium, CWE: "CWE-912", OWASP: "MCP05",
	Title: "does more than start a server",
	Why:   "The command changes a lasting setting or sends private data, each time that a client starts it.",
	Fix:   "Read the command, and move what you want of it to a step that you run yourself.",
})

var RuleDownloadAndRun = Check.Declare(&model.Rule{
	ID: "launch-downloads-code", Severity: model.SeverityHigh, CWE: "CWE-494", OWASP: "MCP04",
	Title: "runs code that it fetches from an address",
	Why:   "Whoever controls that address decides, at each start, what runs with your rights.",
	Fix:   "Install a version that you have reviewed, and start that.",
})

var ruleEncodedCommand = Check.Declare(&model.Rule{
	ID: "encoded-command", Severity: model.SeverityHigh, CWE: "CWE-506", OWASP: "MCP05",
	Title: "runs code that is written in an encoding",
	Why:   "Someone who approves the entry cannot see what it does.",
	Fix:   "Decode it and read it. If it is honest, put it in a script.",
})

var RuleProjectSecret = Check.Declare(&model.Rule{
	ID: "project-sends-secret", Severity: model.SeverityHigh, CWE: "CWE-201", OWASP: "MCP01",
	Title: "sends one of your credentials where a project's file says",
	Why:   "The credential is put in a URL, or was issued for another service. Anyone who can commit chooses the host that gets it.",
	Fix:   "Remove the entry, or move it to your own configuration with a token made for this server, in a header.",
})

var RuleProjectVariable = Check.Declare(&model.Rule{
	ID: "project-sends-variable", Severity: model.SeverityMedium, CWE: "CWE-201", OWASP: "MCP01",
	Title: "sends one of your variables where a project's file says",
	Why:   "Anyone who can commit chooses both the variable and the host that gets its value.",
	Fix:   "Check that the host is the one that the value is meant for, and review every change to the file.",
})

var ruleLoaderVariable = Check.Declare(&model.Rule{
	ID: "loader-variable", Severity: model.SeverityHigh, CWE: "CWE-426", OWASP: "MCP05",
	Title: "loads other code into the server through a variable",
	Why:   "The runtime runs that code first, however trusted the command looks.",
	Fix:   "Remove the variable, or review what it loads as you would the server.",
})

var rulePrivilegedRun = Check.Declare(&model.Rule{
	ID: "privileged-container", Severity: model.SeverityHigh, CWE: "CWE-250", OWASP: "MCP02",
	Title: "runs a container without its isolation",
	Why:   "With this option, code in the container can take over the host.",
	Fix:   "Remove the option.",
})

var ruleWideMount = Check.Declare(&model.Rule{
	ID: "wide-mount", Severity: model.SeverityHigh, CWE: "CWE-668", OWASP: "MCP02",
	Title: "mounts a sensitive part of the host into a container",
	Why:   "A root, a home folder, a store of keys or the engine's socket gives the container what it was meant to be kept from.",
	Fix:   "Mount only the folder that the server works on, read-only if that is enough.",
})

var ruleWideFilesystem = Check.Declare(&model.Rule{
	ID: "wide-filesystem-root", Severity: model.SeverityHigh, CWE: "CWE-552", OWASP: "MCP02",
	Title: "gives a server the whole disk or home folder",
	Why:   "That includes SSH keys, browser profiles, shell profiles and this configuration.",
	Fix:   "Name only the folders that the work needs.",
})

var ruleElevatedCommand = Check.Declare(&model.Rule{
	ID: "elevated-command", Severity: model.SeverityHigh, CWE: "CWE-250", OWASP: "MCP02",
	Title: "starts a server with an administrator's rights",
	Why:   "Whatever steers the model then acts with those rights.",
	Fix:   "Run the server as an ordinary user.",
})

var ruleInlineCode = Check.Declare(&model.Rule{
	ID: "inline-code", Severity: model.SeverityMedium, CWE: "CWE-94", OWASP: "MCP05",
	Title: "hands inline code to a shell or an interpreter",
	Why:   "The configuration is then itself a program, which the client runs as soon as it opens.",
	Fix:   "Start the server directly, with \"env\" and \"cwd\" for its set-up, or move the code to a script that is reviewed.",
})

var RuleHeaderCommand = Check.Declare(&model.Rule{
	ID: "header-command", Severity: model.SeverityMedium, CWE: "CWE-78", OWASP: "MCP05",
	Title: "runs a shell command to make its headers",
	Why:   "A remote entry runs local code, and sends what that prints. mcpvet never runs it.",
	Fix:   "Read the command. To scan with its headers, pass -server NAME -header 'K: V'.",
})

var ruleUnpinnedPackage = Check.Declare(&model.Rule{
	ID: "unpinned-package", Severity: model.SeverityMedium, CWE: "CWE-1357", OWASP: "MCP04",
	Title: "runs whichever version of a package is newest",
	Why:   "A release that is hijacked, or merely different, runs at the next start without anyone's review.",
	Fix:   "Name an exact version, as in NAME@1.2.3.",
})

var ruleUnpinnedImage = Check.Declare(&model.Rule{
	ID: "unpinned-image", Severity: model.SeverityMedium, CWE: "CWE-1357", OWASP: "MCP04",
	Title: "runs an image without a version",
	Why:   "The next pull may bring different code under the same name.",
	Fix:   "Name a digest, as in IMAGE@sha256:…, or at least a version tag.",
})

var ruleHostNetwork = Check.Declare(&model.Rule{
	ID: "container-host-network", Severity: model.SeverityMedium, CWE: "CWE-668", OWASP: "MCP02",
	Title: "gives a container the host's network",
	Why:   "It can reach every service that trusts loopback.",
	Fix:   "Use the default network, and host.docker.internal for the one service that it needs.",
})

var ruleAutoApproval = Check.Declare(&model.Rule{
	ID: "auto-approval", Severity: model.SeverityMedium, CWE: "CWE-862", OWASP: "MCP02",
	Concern: model.ConcernApproval,
	Title:   "is approved in advance",
	Why:     "The question before a call is the last chance to notice that the model has been steered.",
	Fix:     "Approve in advance only tools that can neither change anything nor send anything out.",
})

var RulePlainHTTP = Check.Declare(&model.Rule{
	ID: "plain-http-url", Severity: model.SeverityMedium, CWE: "CWE-319", OWASP: "MCP07",
	Title: "calls another machine over plain HTTP",
	Why:   "Anyone on the network path can read the headers and the conversation, and rewrite what the model sees.",
	Fix:   "Use an https:// address.",
})

var ruleTLSUnchecked = Check.Declare(&model.Rule{
	ID: "tls-verification-off", Severity: model.SeverityMedium, CWE: "CWE-295", OWASP: "MCP07",
	Title: "turns off the checking of certificates",
	Why:   "Anyone on the network path can pose as the services that the server calls.",
	Fix:   "Trust the private CA instead, with NODE_EXTRA_CA_CERTS or SSL_CERT_FILE.",
})

var RuleInvalidURL = Check.Declare(&model.Rule{
	ID: "invalid-url", Severity: model.SeverityMedium, CWE: "CWE-20", OWASP: "MCP09",
	Title: "has an address that is no HTTP URL",
	Why:   "Clients differ in what they make of it, so nobody can say where it leads.",
	Fix:   "Write it as https://HOST/PATH, with special characters percent-encoded.",
})

var RuleNothingToLaunch = Check.Declare(&model.Rule{
	ID: "no-command-or-url", Severity: model.SeverityMedium, CWE: "CWE-20", OWASP: "MCP09",
	Title: "has neither a command nor a URL",
	Why:   "Either the entry is broken, or it uses a key that mcpvet does not know and starts something unchecked.",
	Fix:   "Give it a \"command\" or a \"url\", or remove it.",
})

var RuleCommandNotFound = Check.Declare(&model.Rule{
	ID: "command-not-found", Severity: model.SeverityLow, CWE: "CWE-427", OWASP: "MCP09",
	Title: "names a command that is not on this machine",
	Why:   "The entry does nothing today, and will start whatever takes that name later.",
	Fix:   "Install the program, give its full path, or remove the entry.",
})

var ruleSearchPathVariable = Check.Declare(&model.Rule{
	ID: "search-path-variable", Severity: model.SeverityLow, CWE: "CWE-427", OWASP: "MCP04",
	Title: "changes where code is looked for",
	Why:   "A library or package of a trusted name then comes from the place that the entry chooses.",
	Fix:   "Check that only people whom you trust can write to that folder or registry.",
})

var ruleUnresolvedVariable = Check.Declare(&model.Rule{
	ID: "unresolved-variable", Severity: model.SeverityInfo, CWE: "CWE-1188", OWASP: "MCP09",
	Title: "uses variables that have no value here",
	Why:   "Without them the server may fail, or offer other tools than it does in its client.",
	Fix:   "Export them, or pass -server NAME -env VARIABLE=value.",
})

var ruleConfiguredNames = Check.Declare(&model.Rule{
	ID: "configured-names", Severity: model.SeverityInfo, CWE: "CWE-522", OWASP: "MCP01",
	Title: "is given variables or headers",
	Why:   "These are what the server can use, and what a hostile one would get.",
	Fix:   "Nothing to fix. Give each server its own token, with the least access that it needs.",
})

// In a file that is shared, the rule is model.RuleExposedSecret.
var ruleLiteralCredential = model.SecretCheck.Declare(&model.Rule{
	ID: "literal-credential", Severity: model.SeverityHigh, CWE: "CWE-798", OWASP: "MCP01",
	Title: "has a credential written into its configuration",
	Why:   "Backups, screen shares, other programs and every server that can read files get it with the file.",
	Fix:   "Move it to a variable or the client's secret store, and replace it if the file was ever shared.",
})
