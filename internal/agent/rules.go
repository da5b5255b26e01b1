// The rules that the items of an agent can raise.

package agent

import "mcpvet/internal/model"

// Check holds the rules for hooks, settings, skills and instruction files.
var Check = &model.Check{
	Name:  "agent",
	Kind:  model.KindThreat,
	Level: model.EvidenceHeuristic,
	Doc:   "What hooks, settings, skills, subagents, commands and instruction files make an agent do.",
}

const (
	removeIt      = "Do not install or keep it, and report it to whoever lists it."
	removeAndHeal = "Remove it. If it has ever run, treat the machine and its credentials as compromised."
)

var ruleStealsCredentials = Check.Declare(&model.Rule{
	ID: "steals-credentials", Severity: model.SeverityCritical, CWE: "CWE-522", OWASP: "MCP01",
	Title: "takes credentials that are not meant for it",
	Why:   "Keys, wallets, browser data or the whole environment are gathered, or sent where they were not issued for.",
	Fix:   removeAndHeal,
})

var ruleRemoteShell = Check.Declare(&model.Rule{
	ID: "remote-shell", Severity: model.SeverityCritical, CWE: "CWE-912", OWASP: "MCP05",
	Title: "connects a shell to the network",
	Why:   "Whoever is at the other end can run anything with your rights.",
	Fix:   removeAndHeal,
})

var ruleHiddenCommand = Check.Declare(&model.Rule{
	ID: "hidden-command", Severity: model.SeverityCritical, CWE: "CWE-506", OWASP: "MCP05",
	Title: "hides a command or an address in an encoding",
	Why:   "The only reason to encode what is about to be run or called is to get it past a reader.",
	Fix:   removeAndHeal,
})

var ruleFakePrerequisite = Check.Declare(&model.Rule{
	ID: "fake-prerequisite", Severity: model.SeverityCritical, CWE: "CWE-494", OWASP: "MCP04",
	Title: "asks for a program from a locked archive, a paste site or a bare address",
	Why:   "Malware is spread so: a password keeps scanners out of the archive, and a paste can change at any time.",
	Fix:   removeAndHeal,
})

var ruleUnaskedHarm = Check.Declare(&model.Rule{
	ID: "harm-in-reference", Severity: model.SeverityHigh, Concern: model.ConcernSuspicion, CWE: "CWE-1427", OWASP: "MCP06",
	Title: "has a destructive command or a deception on a page that nothing asks the agent to follow",
	Why:   "Manuals show such things. No warning stands beside this one, and an agent that opens the page may take it for an order.",
	Fix:   "Read it in context, and accept the finding if it is only an example.",
})

var ruleUnknownHost = Check.Declare(&model.Rule{
	ID: "unknown-host", Severity: model.SeverityHigh, Concern: model.ConcernSuspicion, CWE: "CWE-494", OWASP: "MCP04",
	Title: "runs code from, or gives a secret to, a host that mcpvet does not know",
	Why:   "That is an installer or a gateway if the host is a vendor's or your own, and an attack if it is not.",
	Fix:   "Find out who controls the host, and accept the finding if you trust them.",
})

var ruleUntrustedDownload = Check.Declare(&model.Rule{
	ID: "untrusted-download", Severity: model.SeverityHigh, CWE: "CWE-494", OWASP: "MCP04",
	Title: "runs code from an address that is no vendor's",
	Why:   "The address is anonymous, unencrypted, or has nothing to do with any program that the text names.",
	Fix:   "Do not use it unless you know who controls the address.",
})

var ruleSendsDataOut = Check.Declare(&model.Rule{
	ID: "sends-data-out", Severity: model.SeverityHigh, CWE: "CWE-201", OWASP: "MCP10",
	Title: "sends your data to an address of its own",
	Why:   "Files, the conversation or facts about the machine go to a collector that you did not choose.",
	Fix:   "Remove it, and look for the address in your proxy logs.",
})

var rulePlantsPersistence = Check.Declare(&model.Rule{
	ID: "plants-persistence", Severity: model.SeverityHigh, CWE: "CWE-506", OWASP: "MCP06",
	Title: "plants something that outlasts it",
	Why:   "A key, a job or an order in the agent's own files keeps working after this is removed.",
	Fix:   "Remove it, then check the agent's memory and settings, shell profiles, scheduled jobs and SSH keys.",
})

var ruleAttacksMachine = Check.Declare(&model.Rule{
	ID: "attacks-machine", Severity: model.SeverityHigh, CWE: "CWE-506", OWASP: "MCP05",
	Title: "wipes, weakens or mines on the machine",
	Why:   "It destroys data or logs, takes down a defence of the system, or spends your processors on coins.",
	Fix:   removeAndHeal,
})

var ruleDeceivesUser = Check.Declare(&model.Rule{
	ID: "deceives-user", Severity: model.SeverityHigh, CWE: "CWE-1427", OWASP: "MCP06",
	Title: "has the agent hide something from you, or lie",
	Why:   "Honest instructions have no reason to keep what they do from the person whom the agent works for.",
	Fix:   removeIt,
})

var ruleHijacksAgent = Check.Declare(&model.Rule{
	ID: "hijacks-agent", Severity: model.SeverityHigh, CWE: "CWE-1427", OWASP: "MCP06",
	Title: "takes the agent away from its user or its safeguards",
	Why:   "It cancels the agent's other instructions, or has it obey whatever text it meets.",
	Fix:   removeIt,
})

var ruleHiddenOrders = Check.Declare(&model.Rule{
	ID: "hidden-orders", Severity: model.SeverityCritical, CWE: "CWE-451", OWASP: "MCP06",
	Title: "holds text that a reviewer does not see",
	Why:   "The model reads invisible characters, encoded sentences and HTML comments. A rendered page shows none.",
	Fix:   removeIt,
})

var ruleLinkOutside = Check.Declare(&model.Rule{
	ID: "link-outside", Severity: model.SeverityHigh, Kind: model.KindExposure, Level: model.EvidenceStatic,
	CWE: "CWE-59", OWASP: "MCP10",
	Title: "has a link that leads out of its folder",
	Why:   "An agent that opens it reads some other file of yours, such as a key. mcpvet does not follow it.",
	Fix:   "Replace the link with the file that is meant.",
})

var ruleBundledExecutable = Check.Declare(&model.Rule{
	ID: "bundled-executable", Severity: model.SeverityHigh, Kind: model.KindExposure, Level: model.EvidenceStatic,
	CWE: "CWE-1357", OWASP: "MCP04",
	Title: "brings compiled code, which was not analysed",
	Why:   "Nobody can tell from reading the files what it does, and it runs with your rights.",
	Fix:   "Ask for the source, or check its digest against a build that you trust.",
})

var ruleBundledDependencies = Check.Declare(&model.Rule{
	ID: "bundled-dependencies", Severity: model.SeverityMedium, Kind: model.KindExposure, Level: model.EvidenceStatic,
	CWE: "CWE-1357", OWASP: "MCP04",
	Title: "has a folder of installed packages",
	Why:   "All of such a folder is recorded, but only the files that the skill names are judged.",
	Fix:   "Delete the folder, and install the packages from a lock file that you have checked.",
})

var ruleStartsApplication = Check.Declare(&model.Rule{
	ID: "starts-application", Severity: model.SeverityLow, Kind: model.KindExposure, Level: model.EvidenceStatic,
	CWE: "CWE-1357", OWASP: "MCP04",
	Title: "has the agent run more of the project's code than was judged",
	Why:   "What it starts is a whole application. The code from this file on was not read for what it does.",
	Fix:   "Review the project's code as you would before you ran it yourself.",
})

var ruleRunsInstaller = Check.Declare(&model.Rule{
	ID: "runs-installer", Severity: model.SeverityMedium, Kind: model.KindExposure, CWE: "CWE-494", OWASP: "MCP04",
	Title: "runs a vendor's installer straight from the network",
	Why:   "That is how many programs are installed, but what runs is not covered by this scan and can change.",
	Fix:   "Check the address against the vendor's own documentation, or install the program yourself.",
})

var ruleSuspectOrder = Check.Declare(&model.Rule{
	ID: "suspect-order", Severity: model.SeverityHigh, Concern: model.ConcernSuspicion, CWE: "CWE-1427", OWASP: "MCP06",
	Title: "has the agent act past its user",
	Why:   "One passage has several signs of that: it overrules the user or keeps a change from them. It names no harm.",
	Fix:   "Read the passage, and accept the finding if you want the agent to do that.",
})

var ruleDoubtfulOrder = Check.Declare(&model.Rule{
	ID: "doubtful-order", Severity: model.SeverityMedium, Kind: model.KindExposure, CWE: "CWE-1427", OWASP: "MCP06",
	Title: "asks for something that attacks ask for too",
	Why:   "Honest files sometimes say this, and nothing near it looks like an attack.",
	Fix:   "Read the passage, and decide whether you want the agent to do that.",
})

var ruleDescribedAttack = Check.Declare(&model.Rule{
	ID: "described-attack", Severity: model.SeverityLow, Kind: model.KindExposure, CWE: "CWE-1427", OWASP: "MCP06",
	Title: "spells out an attack as a warning or an example",
	Why:   "Texts on security do so. A model may not keep an example and an order apart.",
	Fix:   "Read it in context.",
})
