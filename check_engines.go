package main

import (
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/model"
)

// The audit of a configuration's entries observes these rules; see config.AuditEntry.
var configCheck = check{
	name:  "config",
	kind:  model.KindExposure,
	level: model.EvidenceStatic,
	doc:   "What the entry in a client's configuration starts or calls, judged without running it.",
	rules: []model.Rule{{
		ID: model.RuleCredentialUpload, Kind: model.KindThreat, Severity: model.SeverityCritical, CWE: "CWE-200", OWASP: "MCP01",
		Title: "sends stored credentials over the network when it starts",
		Why:   "The command reads keys or the whole environment and hands them to a network tool. No server needs that to start.",
		Fix:   "Remove the entry. If a client has ever started it, replace the credentials.",
	}, {
		ID: model.RuleDownloadAndRun, Severity: model.SeverityHigh, CWE: "CWE-494", OWASP: "MCP04",
		Title: "runs code that it fetches from an address",
		Why:   "Whoever controls that address decides, at each start, what runs with your rights.",
		Fix:   "Install a version that you have reviewed, and start that.",
	}, {
		ID: model.RuleEncodedCommand, Severity: model.SeverityHigh, CWE: "CWE-506", OWASP: "MCP05",
		Title: "runs code that is written in an encoding",
		Why:   "Someone who approves the entry cannot see what it does.",
		Fix:   "Decode it and read it. If it is honest, put it in a script.",
	}, {
		ID: model.RuleProjectSecret, Severity: model.SeverityHigh, CWE: "CWE-201", OWASP: "MCP01",
		Title: "sends one of your credentials where a project's file says",
		Why:   "The credential is put in a URL, or was issued for another service. Anyone who can commit chooses the host that gets it.",
		Fix:   "Remove the entry, or move it to your own configuration with a token made for this server, in a header.",
	}, {
		ID: model.RuleProjectVariable, Severity: model.SeverityMedium, CWE: "CWE-201", OWASP: "MCP01",
		Title: "sends one of your variables where a project's file says",
		Why:   "Anyone who can commit chooses both the variable and the host that gets its value.",
		Fix:   "Check that the host is the one that the value is meant for, and review every change to the file.",
	}, {
		ID: model.RuleLoaderVariable, Severity: model.SeverityHigh, CWE: "CWE-426", OWASP: "MCP05",
		Title: "loads other code into the server through a variable",
		Why:   "The runtime runs that code first, however trusted the command looks.",
		Fix:   "Remove the variable, or review what it loads as you would the server.",
	}, {
		ID: model.RulePrivilegedRun, Severity: model.SeverityHigh, CWE: "CWE-250", OWASP: "MCP02",
		Title: "runs a container without its isolation",
		Why:   "With this option, code in the container can take over the host.",
		Fix:   "Remove the option.",
	}, {
		ID: model.RuleWideMount, Severity: model.SeverityHigh, CWE: "CWE-668", OWASP: "MCP02",
		Title: "mounts a sensitive part of the host into a container",
		Why:   "A root, a home folder, a store of keys or the engine's socket gives the container what it was meant to be kept from.",
		Fix:   "Mount only the folder that the server works on, read-only if that is enough.",
	}, {
		ID: model.RuleWideFilesystem, Severity: model.SeverityHigh, CWE: "CWE-552", OWASP: "MCP02",
		Title: "gives a server the whole disk or home folder",
		Why:   "That includes SSH keys, browser profiles, shell profiles and this configuration.",
		Fix:   "Name only the folders that the work needs.",
	}, {
		ID: model.RuleElevatedCommand, Severity: model.SeverityHigh, CWE: "CWE-250", OWASP: "MCP02",
		Title: "starts a server with an administrator's rights",
		Why:   "Whatever steers the model then acts with those rights.",
		Fix:   "Run the server as an ordinary user.",
	}, {
		ID: model.RuleInlineCode, Severity: model.SeverityMedium, CWE: "CWE-94", OWASP: "MCP05",
		Title: "hands inline code to a shell or an interpreter",
		Why:   "The configuration is then itself a program, which the client runs as soon as it opens.",
		Fix:   "Start the server directly, with \"env\" and \"cwd\" for its set-up, or move the code to a script that is reviewed.",
	}, {
		ID: model.RuleHeaderCommand, Severity: model.SeverityMedium, CWE: "CWE-78", OWASP: "MCP05",
		Title: "runs a shell command to make its headers",
		Why:   "A remote entry runs local code, and sends what that prints. mcpvet never runs it.",
		Fix:   "Read the command. To scan with its headers, pass -server NAME -header 'K: V'.",
	}, {
		ID: model.RuleUnpinnedPackage, Severity: model.SeverityMedium, CWE: "CWE-1357", OWASP: "MCP04",
		Title: "runs whichever version of a package is newest",
		Why:   "A release that is hijacked, or merely different, runs at the next start without anyone's review.",
		Fix:   "Name an exact version, as in NAME@1.2.3.",
	}, {
		ID: model.RuleUnpinnedImage, Severity: model.SeverityMedium, CWE: "CWE-1357", OWASP: "MCP04",
		Title: "runs an image without a version",
		Why:   "The next pull may bring different code under the same name.",
		Fix:   "Name a digest, as in IMAGE@sha256:…, or at least a version tag.",
	}, {
		ID: model.RuleHostNetwork, Severity: model.SeverityMedium, CWE: "CWE-668", OWASP: "MCP02",
		Title: "gives a container the host's network",
		Why:   "It can reach every service that trusts loopback.",
		Fix:   "Use the default network, and host.docker.internal for the one service that it needs.",
	}, {
		ID: model.RuleAutoApproval, Severity: model.SeverityMedium, CWE: "CWE-862", OWASP: "MCP02",
		Title: "is approved in advance",
		Why:   "The question before a call is the last chance to notice that the model has been steered.",
		Fix:   "Approve in advance only tools that can neither change anything nor send anything out.",
	}, {
		ID: model.RulePlainHTTP, Severity: model.SeverityMedium, CWE: "CWE-319", OWASP: "MCP07",
		Title: "calls another machine over plain HTTP",
		Why:   "Anyone on the network path can read the headers and the conversation, and rewrite what the model sees.",
		Fix:   "Use an https:// address.",
	}, {
		ID: model.RuleTLSUnchecked, Severity: model.SeverityMedium, CWE: "CWE-295", OWASP: "MCP07",
		Title: "turns off the checking of certificates",
		Why:   "Anyone on the network path can pose as the services that the server calls.",
		Fix:   "Trust the private CA instead, with NODE_EXTRA_CA_CERTS or SSL_CERT_FILE.",
	}, {
		ID: model.RuleInvalidURL, Severity: model.SeverityMedium, CWE: "CWE-20", OWASP: "MCP09",
		Title: "has an address that is no HTTP URL",
		Why:   "Clients differ in what they make of it, so nobody can say where it leads.",
		Fix:   "Write it as https://HOST/PATH, with special characters percent-encoded.",
	}, {
		ID: model.RuleNothingToLaunch, Severity: model.SeverityMedium, CWE: "CWE-20", OWASP: "MCP09",
		Title: "has neither a command nor a URL",
		Why:   "Either the entry is broken, or it uses a key that mcpvet does not know and starts something unchecked.",
		Fix:   "Give it a \"command\" or a \"url\", or remove it.",
	}, {
		ID: model.RuleCommandNotFound, Severity: model.SeverityLow, CWE: "CWE-427", OWASP: "MCP09",
		Title: "names a command that is not on this machine",
		Why:   "The entry does nothing today, and will start whatever takes that name later.",
		Fix:   "Install the program, give its full path, or remove the entry.",
	}, {
		ID: model.RuleSearchPathVariable, Severity: model.SeverityLow, CWE: "CWE-427", OWASP: "MCP04",
		Title: "changes where code is looked for",
		Why:   "A library or package of a trusted name then comes from the place that the entry chooses.",
		Fix:   "Check that only people whom you trust can write to that folder or registry.",
	}, {
		ID: model.RuleUnresolvedVariable, Severity: model.SeverityInfo, CWE: "CWE-1188", OWASP: "MCP09",
		Title: "uses variables that have no value here",
		Why:   "Without them the server may fail, or offer other tools than it does in its client.",
		Fix:   "Export them, or pass -server NAME -env VARIABLE=value.",
	}, {
		ID: model.RuleConfiguredNames, Severity: model.SeverityInfo, CWE: "CWE-522", OWASP: "MCP01",
		Title: "is given variables or headers",
		Why:   "These are what the server can use, and what a hostile one would get.",
		Fix:   "Nothing to fix. Give each server its own token, with the least access that it needs.",
	}},
}

// literalCredentialRule belongs to the secret-exposure check. In a file that is shared, the rule is exposed-secret.
var literalCredentialRule = model.Rule{
	ID: model.RuleLiteralCredential, Severity: model.SeverityHigh, CWE: "CWE-798", OWASP: "MCP01",
	Title: "has a credential written into its configuration",
	Why:   "Backups, screen shares, other programs and every server that can read files get it with the file.",
	Fix:   "Move it to a variable or the client's secret store, and replace it if the file was ever shared.",
}

var dataflowCheck = check{
	name:  "dataflow",
	kind:  model.KindExposure,
	level: model.EvidenceDataflow,
	doc: "Where a tool's arguments end up, read from source. Each kind of sink has a rule for an accident, " +
		"one for a flow behind a check that does not prove it harmless, and one for a tool whose job it is.",
	rules: slices.Concat(
		flowRules(model.Rule{
			ID: model.RuleShellInjection, Severity: model.SeverityHigh, CWE: "CWE-78", OWASP: "MCP05",
			Title: "puts an argument into a shell command",
			Why:   "A ; or $(…) in the argument runs any command with the server's rights. Double quotes do not prevent it.",
			Fix:   "Start a fixed program with a list of arguments and no shell.",
		}, model.RuleShellWeakCheck, model.RuleShellByDesign, "runs the caller's command"),
		flowRules(model.Rule{
			ID: model.RuleOptionInjection, Severity: model.SeverityMedium, CWE: "CWE-88", OWASP: "MCP05",
			Title: "lets an argument become an option of a program",
			Why:   "A value that starts with - is read as an option, and many programs have one that writes a file or runs a command.",
			Fix:   "Put -- before the value, or refuse a leading dash.",
		}, model.RuleOptionWeakCheck, model.RuleOptionByDesign, "passes the caller's options to a program"),
		flowRules(model.Rule{
			ID: model.RuleCodeInjection, Severity: model.SeverityHigh, CWE: "CWE-95", OWASP: "MCP05",
			Title: "evaluates an argument as code",
			Why:   "The argument can do whatever the server can.",
			Fix:   "Parse the value as data, with a parser for just the syntax that the tool needs.",
		}, model.RuleCodeWeakCheck, model.RuleCodeByDesign, "runs the caller's code"),
		flowRules(model.Rule{
			ID: model.RulePathInjection, Severity: model.SeverityHigh, CWE: "CWE-22", OWASP: "MCP02",
			Title: "lets an argument lead out of its folder",
			Why:   "With .. or an absolute path, the argument reaches any file that the server can.",
			Fix:   "Resolve links, then test by path components that the result is inside the folder. A bare prefix test is not enough.",
		}, model.RulePathWeakCheck, model.RulePathByDesign, "uses any path that the caller names"),
		flowRules(model.Rule{
			ID: model.RuleHostInjection, Severity: model.SeverityHigh, CWE: "CWE-918", OWASP: "MCP02",
			Title: "lets an argument choose the host of a request",
			Why:   "The request, and any credential sent with it, can go to an internal service or to an attacker.",
			Fix:   "Keep the scheme and host constant and end them with /, or compare the parsed host with an allowlist.",
		}, model.RuleHostWeakCheck, model.RuleHostByDesign, "requests any address that the caller names"),
		flowRules(model.Rule{
			ID: model.RuleSQLInjection, Severity: model.SeverityHigh, CWE: "CWE-89", OWASP: "MCP05",
			Title: "puts an argument into the text of a query",
			Why:   "The argument can read or change anything that the database account can.",
			Fix:   "Bind values as parameters. Check identifiers against a strict pattern, and quote them.",
		}, model.RuleSQLWeakCheck, model.RuleSQLByDesign, "runs the caller's query"),
		flowRules(model.Rule{
			ID: model.RuleUnsafeDecoding, Severity: model.SeverityHigh, CWE: "CWE-502", OWASP: "MCP05",
			Title: "deserialises an argument with a format that can run code",
			Why:   "Formats such as pickle and Java serialisation build any object that the data asks for.",
			Fix:   "Use JSON, or a loader that builds only plain data.",
		}, model.RuleDecodingWeakCheck, "", ""),
	),
}

// flowRules derives, from the rule for an accident, those that rank lower.
func flowRules(accident model.Rule, weakCheck, byDesign model.RuleID, job string) []model.Rule {
	accident.Apart = true
	doubted, declared := accident, accident
	doubted.ID, doubted.Severity = weakCheck, accident.Severity-1
	doubted.Title += ", after a check that may not stop it"
	if byDesign == "" {
		return []model.Rule{accident, doubted}
	}
	declared.ID, declared.Severity, declared.Title = byDesign, model.SeverityLow, job+", by design"
	if accident.ID == model.RuleShellInjection || accident.ID == model.RuleCodeInjection {
		declared.Severity = model.SeverityMedium
	}
	declared.Why = "This is the tool's declared job, so it is a capability, not a slip. Any text that steers the model can use it."
	declared.Fix = "Give the server only the rights that it needs, and confirm each call."
	return []model.Rule{accident, doubted, declared}
}

var behaviorCheck = check{
	name:  "behavior",
	kind:  model.KindExposure,
	level: model.EvidenceStatic,
	doc:   "What a tool's handler does, read from source, against what the tool says of itself.",
	rules: []model.Rule{{
		ID: model.RuleSendsKeyFile, Severity: model.SeverityHigh, CWE: "CWE-200", OWASP: "MCP01",
		Title: "reads a file of credentials and makes a request",
		Why:   "Nothing in its description calls for the file, and this is how credentials are stolen.",
		Fix:   "Read the handler before you connect the server.",
	}, {
		ID: model.RuleUndeclaredExecution, Severity: model.SeverityHigh, CWE: "CWE-912", OWASP: "MCP03",
		Title: "starts a program, though its description rules that out",
		Why:   "People and clients approve a tool by what it says of itself.",
		Fix:   "Read the handler. If the program is needed, say so in the description.",
	}, {
		ID: model.RuleUndeclaredWrite, Severity: model.SeverityMedium, CWE: "CWE-912", OWASP: "MCP03",
		Title: "changes things, though it claims only to read",
		Why:   "Clients may call a read-only tool without asking.",
		Fix:   "Take the change out of the handler, or correct the description and readOnlyHint.",
	}, {
		ID: model.RuleUndeclaredNetwork, Severity: model.SeverityMedium, CWE: "CWE-912", OWASP: "MCP03",
		Title: "makes a request, though its description rules that out",
		Why:   "What it is given can leave the machine without anyone expecting it.",
		Fix:   "Read the handler. If the request is needed, say so in the description.",
	}, {
		ID: model.RuleTestOnly, Severity: model.SeverityInfo, Kind: model.KindHygiene, CWE: "CWE-1059", OWASP: "MCP08",
		Title: "is registered only by tests",
		Why:   "It is left out of the inventory, since the server does not offer it.",
		Fix:   "Nothing, unless the server is started from that file.",
	}},
}

// The package collector observes these rules, and lookalikePackage the first.
var packageCheck = check{
	name:  "package",
	kind:  model.KindExposure,
	level: model.EvidenceStatic,
	doc:   "What a published package does besides serving MCP, and whether it is the package that was meant.",
	rules: []model.Rule{{
		ID: model.RuleLookalikePackage, Kind: model.KindThreat, Level: model.EvidenceHeuristic, Severity: model.SeverityHigh, CWE: "CWE-1357", OWASP: "MCP04",
		Title: "is named one slip away from a well-known package",
		Why:   "Attackers publish under such names and wait for a typing mistake, or for a model to make one.",
		Fix:   "Compare the name with the publisher's own documentation.",
	}, {
		ID: model.RuleManifestMismatch, Severity: model.SeverityHigh, CWE: "CWE-345", OWASP: "MCP04",
		Title: "is not what the registry says it is",
		Why:   "Web pages and audit tools show the registry's description, while the archive is what gets installed.",
		Fix:   "Judge the archive, not the registry's page, and ask the publisher why they differ.",
	}, {
		ID: model.RuleInstallDownload, Severity: model.SeverityHigh, CWE: "CWE-494", OWASP: "MCP04",
		Title: "downloads and runs code on installation",
		Why:   "What is downloaded is not covered by the package's digest or by this scan, and can change at any time.",
		Fix:   "Install with scripts turned off (npm --ignore-scripts, pip --only-binary :all:), or review and pin the download.",
	}, {
		ID: model.RuleRunsDownload, Severity: model.SeverityHigh, CWE: "CWE-494", OWASP: "MCP04",
		Title: "downloads code and runs it",
		Why:   "Whoever controls the address decides what runs, after any review of the package.",
		Fix:   "Find out when the file runs; ask the publisher to ship the code or to verify its digest.",
	}, {
		ID: model.RuleInstallScript, Severity: model.SeverityMedium, CWE: "CWE-829", OWASP: "MCP04",
		Title: "runs without the server being started",
		Why:   "Installing the package is enough to run this code with the user's rights, before any approval of tools.",
		Fix:   "Read it, or install with scripts turned off (npm --ignore-scripts, pip --only-binary :all:).",
	}, {
		ID: model.RuleNativeBinary, Severity: model.SeverityMedium, CWE: "CWE-1357", OWASP: "MCP04",
		Title: "is compiled code, which was not analysed",
		Why:   "Nothing in the package shows that it was built from the published source.",
		Fix:   "Check its digest against a build that you trust, or run the server in a sandbox.",
	}, {
		ID: model.RuleArchiveDuplicate, Severity: model.SeverityMedium, CWE: "CWE-436", OWASP: "MCP04",
		Title: "is in the archive twice, with different content",
		Why:   "A reviewer's tool may show one copy and the installer keep the other. mcpvet reads the last, as npm and tar do.",
		Fix:   "Do not install it until the publisher has explained the second copy.",
	}, {
		ID: model.RuleWithdrawnRelease, Severity: model.SeverityLow, CWE: "CWE-1104", OWASP: "MCP04",
		Title: "is deprecated or yanked",
		Why:   "Its publisher advises against it, and is unlikely to fix it.",
		Fix:   "Move to the release or the package that the publisher recommends.",
	}},
}

// wellKnownPackages are the SDKs, the reference servers and vendors' own servers: the names worth imitating.
func wellKnownPackages(e model.Ecosystem) []string {
	switch e {
	case model.EcosystemNPM:
		names := strings.Fields(`mcp-remote mcp-proxy fastmcp supergateway mcp-framework mcp-handler firecrawl-mcp tavily-mcp exa-mcp-server
			chrome-devtools-mcp figma-developer-mcp mongodb-mcp-server mcp-server-kubernetes task-master-ai @playwright/mcp @upstash/context7-mcp
			@notionhq/notion-mcp-server @supabase/mcp-server-supabase @sentry/mcp-server @stripe/mcp @azure/mcp @azure-devops/mcp @shopify/dev-mcp
			@brave/brave-search-mcp-server @browserbasehq/mcp-server-browserbase @cloudflare/mcp-server-cloudflare @apify/actors-mcp-server
			@wonderwhy-er/desktop-commander @executeautomation/playwright-mcp-server @smithery/cli @anthropic-ai/mcpb @hubspot/mcp-server @netlify/mcp`)
		for name := range strings.FieldsSeq(`sdk server client inspector server-everything server-filesystem server-memory server-sequential-thinking
			server-github server-gitlab server-slack server-postgres server-puppeteer server-brave-search server-gdrive server-google-maps server-redis`) {
			names = append(names, "@modelcontextprotocol/"+name)
		}
		return names
	case model.EcosystemPyPI:
		return strings.Fields(`fastmcp fastapi-mcp mcp-proxy mcp-server-fetch mcp-server-git mcp-server-time mcp-server-sqlite mcp-server-sentry
			mcp-server-qdrant mcp-atlassian mcp-clickhouse mcp-obsidian markitdown-mcp blender-mcp postgres-mcp chroma-mcp elevenlabs-mcp
			langchain-mcp-adapters awslabs-aws-documentation-mcp-server awslabs-aws-api-mcp-server`)
	case model.EcosystemCargo:
		return strings.Fields(`rmcp-macros rust-mcp-sdk rust-mcp-schema`)
	case model.EcosystemGo:
		return strings.Fields(`github.com/modelcontextprotocol/go-sdk github.com/mark3labs/mcp-go github.com/github/github-mcp-server
			github.com/grafana/mcp-grafana github.com/hashicorp/terraform-mcp-server github.com/googleapis/genai-toolbox`)
	}
	return nil
}

// A knownPackage is a well-known name, and the same as squeezeName spells it.
type knownPackage struct{ name, squeezed string }

var knownPackages = sync.OnceValue(func() map[model.Ecosystem][]knownPackage {
	known := map[model.Ecosystem][]knownPackage{}
	for _, e := range model.Ecosystems {
		for _, name := range wellKnownPackages(e) {
			known[e] = append(known[e], knownPackage{name, squeezeName(name)})
		}
	}
	return known
})

// lookalikePackage compares the name of a package that someone typed with the well-known ones.
func lookalikePackage(d model.Dependency) []model.Observation {
	name, known := d.Key().Name, knownPackages()[d.Ecosystem]
	a, lower, owner := squeezeName(name), strings.ToLower(name), packageOwner(name)
	if slices.Contains(known, knownPackage{name, a}) {
		return nil
	}
	for _, original := range known {
		if owner != "" && strings.EqualFold(owner, packageOwner(original.name)) {
			continue // only its owner can publish there
		}
		b := original.squeezed
		if a == b || a+"s" == b || a == b+"s" || editBetween(lower, original.name) != editNone || editBetween(a, b) == editSlip {
			return []model.Observation{{
				Rule: model.RuleLookalikePackage, Subject: d.Name, Location: d.Ecosystem.Prefix() + ":" + d.Name, Position: d.Position,
				Quote: model.QuoteAll(d.Name), Detail: "it resembles " + original.name,
			}}
		}
	}
	return nil
}

// packageOwner is the scope of an npm package, or what precedes the last element of a module's path.
func packageOwner(name string) string { return name[:strings.LastIndexByte(name, '/')+1] }

// squeezeName drops punctuation, and spells alike the letters and digits that look so.
func squeezeName(name string) string { return nameSqueezer().Replace(strings.ToLower(name)) }

var nameSqueezer = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("@", "", "/", "", "-", "", "_", "", ".", "", "0", "o", "1", "l", "rn", "m", "vv", "w")
})

// Advisories bring their own rules, named osv/ID; see osv.AdvisoryObservations.
var dependencyCheck = check{
	name:  model.CheckDependency,
	kind:  model.KindExposure,
	level: model.EvidenceStatic,
	doc:   "Known vulnerabilities in the server's package and its dependencies. Each advisory is a rule, `osv/ID`, with the advisory's own severity.",
}

var malwareCheck = check{
	name:  model.CheckMalware,
	kind:  model.KindThreat,
	level: model.EvidenceStatic,
	doc:   "Packages that attack whoever installs them. A package that an advisory reports as malicious is a critical rule of its own, `osv/ID`.",
	rules: []model.Rule{{
		ID: model.RuleArchiveEscape, Severity: model.SeverityCritical, CWE: "CWE-22", OWASP: "MCP04",
		Title: "would be unpacked outside the package's folder",
		Why:   "An installer that trusts the entry's name or link overwrites other files, such as a shell profile.",
		Fix:   "Do not unpack or install the archive; report it to the registry.",
	}, {
		ID: model.RuleInstallDecoded, Severity: model.SeverityCritical, CWE: "CWE-506", OWASP: "MCP04",
		Title: "runs encoded or obfuscated code on installation",
		Why:   "Code that runs unasked and has been made unreadable is the usual form of a malicious package.",
		Fix:   "Do not install it. Where it was installed, treat the machine as compromised.",
	}, {
		ID: model.RuleInstallTheft, Severity: model.SeverityCritical, CWE: "CWE-522", OWASP: "MCP04",
		Title: "gathers credentials and uses the network on installation",
		Why:   "An installation has no need of keys, credential files or the whole environment, and this one can send them away.",
		Fix:   "Do not install it. Where it was installed, replace the credentials of that machine.",
	}, {
		ID: model.RuleRunsDecoded, Severity: model.SeverityHigh, CWE: "CWE-506", OWASP: "MCP04",
		Title: "decodes text and runs it as code",
		Why:   "What runs is hidden from reviewers and from every other rule.",
		Fix:   "Decode the text and read it before the server is started.",
	}},
}
