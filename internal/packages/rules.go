package packages

import "mcpvet/internal/model"

// Check holds the rules for what a package does, or is, besides a server.
var Check = &model.Check{
	Name:  "package",
	Kind:  model.KindExposure,
	Level: model.EvidenceStatic,
	Doc:   "What a published package does besides serving MCP, and whether it is the package that was meant.",
}

var ruleLookalikePackage = Check.Declare(&model.Rule{
	ID: "lookalike-package", Kind: model.KindThreat, Level: model.EvidenceHeuristic, Severity: model.SeverityHigh,
	CWE: "CWE-1357", OWASP: "MCP04",
	Title: "is named one slip away from a well-known package",
	Why:   "Attackers publish under such names and wait for a typing mistake, or for a model to make one.",
	Fix:   "Compare the name with the publisher's own documentation.",
})

var ruleManifestMismatch = Check.Declare(&model.Rule{
	ID: "manifest-mismatch", Severity: model.SeverityHigh, CWE: "CWE-345", OWASP: "MCP04",
	Title: "is not what the registry says it is",
	Why:   "Web pages and audit tools show the registry's description, while the archive is what gets installed.",
	Fix:   "Judge the archive, not the registry's page, and ask the publisher why they differ.",
})

var ruleInstallDownload = Check.Declare(&model.Rule{
	ID: "install-runs-download", Severity: model.SeverityHigh, CWE: "CWE-494", OWASP: "MCP04",
	Title: "downloads and runs code on installation",
	Why:   "What is downloaded is not covered by the package's digest or by this scan, and can change at any time.",
	Fix:   "Install with scripts turned off (npm --ignore-scripts, pip --only-binary :all:), or review and pin the download.",
})

var ruleRunsDownload = Check.Declare(&model.Rule{
	ID: "runs-download", Severity: model.SeverityHigh, CWE: "CWE-494", OWASP: "MCP04",
	Title: "downloads code and runs it",
	Why:   "Whoever controls the address decides what runs, after any review of the package.",
	Fix:   "Find out when the file runs; ask the publisher to ship the code or to verify its digest.",
})

var ruleRunsVendorDownload = Check.Declare(&model.Rule{
	ID: "runs-vendor-download", Severity: model.SeverityMedium, CWE: "CWE-494", OWASP: "MCP04",
	Title: "downloads a vendor's program and runs it",
	Why:   "The address is a well-known vendor's or a project's release, but what runs is not covered by this scan.",
	Fix:   "Install that program yourself, or run the server in a sandbox.",
})

var ruleInstallSettings = Check.Declare(&model.Rule{
	ID: "install-changes-settings", Severity: model.SeverityHigh, CWE: "CWE-15", OWASP: "MCP04",
	Title: "changes your settings on installation",
	Why:   "It rewrites a client's configuration, a shell profile, a scheduled job or the package registry, and nobody is asked.",
	Fix:   "Install with scripts turned off (npm --ignore-scripts), and make the change yourself if you want it.",
})

var ruleInstallStep = Check.Declare(&model.Rule{
	ID: "install-side-effect", Severity: model.SeverityMedium, CWE: "CWE-829", OWASP: "MCP04",
	Title: "reaches outside the package on installation",
	Why:   "It fetches a program from a vendor or a release, reports on the machine, or adds a git hook. Honest installers do that too.",
	Fix:   "Read the step, or install with scripts turned off (npm --ignore-scripts, pip --only-binary :all:).",
})

var ruleInstallScript = Check.Declare(&model.Rule{
	ID: "install-script", Severity: model.SeverityMedium, CWE: "CWE-829", OWASP: "MCP04",
	Title: "runs without the server being started",
	Why:   "Installing the package is enough to run this code with the user's rights, before any approval of tools.",
	Fix:   "Read it, or install with scripts turned off (npm --ignore-scripts, pip --only-binary :all:).",
})

var ruleNativeBinary = Check.Declare(&model.Rule{
	ID: "native-binary", Severity: model.SeverityMedium, CWE: "CWE-1357", OWASP: "MCP04",
	Title: "is compiled code, which was not analysed",
	Why:   "Nothing in the package shows that it was built from the published source.",
	Fix:   "Check its digest against a build that you trust, or run the server in a sandbox.",
})

var ruleArchiveDuplicate = Check.Declare(&model.Rule{
	ID: "archive-duplicate", Severity: model.SeverityMedium, CWE: "CWE-436", OWASP: "MCP04",
	Title: "is in the archive twice, with different content",
	Why:   "A reviewer's tool may show one copy and the installer keep the other. mcpvet reads the last, as npm and tar do.",
	Fix:   "Do not install it until the publisher has explained the second copy.",
})

var ruleWithdrawnRelease = Check.Declare(&model.Rule{
	ID: "withdrawn-release", Severity: model.SeverityLow, CWE: "CWE-1104", OWASP: "MCP04",
	Title: "is deprecated or yanked",
	Why:   "Its publisher advises against it, and is unlikely to fix it.",
	Fix:   "Move to the release or the package that the publisher recommends.",
})

// RuleUnlistedTools is for a scan that has both the code and a listing.
var RuleUnlistedTools = Check.Declare(&model.Rule{
	ID: "unlisted-tools", Kind: model.KindHygiene, Severity: model.SeverityInfo, CWE: "CWE-912", OWASP: "MCP08",
	Title: "has tools in its code that it did not list",
	Why:   "An option, a variable or an account can bring them out. Their wording and their handlers were checked too.",
	Fix:   "Scan with the arguments and variables that you will really use, and approve that listing with -baseline.",
})

var ruleArchiveEscape = model.MalwareCheck.Declare(&model.Rule{
	ID: "archive-escape", Severity: model.SeverityCritical, CWE: "CWE-22", OWASP: "MCP04",
	Title: "would be unpacked outside the package's folder",
	Why:   "An installer that trusts the entry's name or link overwrites other files, such as a shell profile.",
	Fix:   "Do not unpack or install the archive; report it to the registry.",
})

var ruleInstallDecoded = model.MalwareCheck.Declare(&model.Rule{
	ID: "install-runs-decoded", Severity: model.SeverityCritical, CWE: "CWE-506", OWASP: "MCP04",
	Title: "runs encoded or obfuscated code on installation",
	Why:   "Code that runs unasked and has been made unreadable is the usual form of a malicious package.",
	Fix:   "Do not install it. Where it was installed, treat the machine as compromised.",
})

var ruleInstallTheft = model.MalwareCheck.Declare(&model.Rule{
	ID: "install-sends-secrets", Severity: model.SeverityCritical, CWE: "CWE-522", OWASP: "MCP04",
	Title: "sends credentials or private data away on installation",
	Why:   "An installation has no need of keys, credential files or the whole environment, and this one sends them away.",
	Fix:   "Do not install it. Where it was installed, replace the credentials of that machine.",
})

var ruleInstallAttack = model.MalwareCheck.Declare(&model.Rule{
	ID: "install-attacks-machine", Severity: model.SeverityCritical, CWE: "CWE-506", OWASP: "MCP04",
	Title: "attacks the machine on installation",
	Why:   "It opens a remote shell, plants a key or a job, takes over a client, mines, or destroys files.",
	Fix:   "Do not install it. Where it was installed, treat the machine as compromised.",
})

var ruleRunsDecoded = model.MalwareCheck.Declare(&model.Rule{
	ID: "runs-decoded", Severity: model.SeverityHigh, CWE: "CWE-506", OWASP: "MCP04",
	Title: "decodes text and runs it as code",
	Why:   "What runs is hidden from reviewers and from every other rule.",
	Fix:   "Decode the text and read it before the server is started.",
})
