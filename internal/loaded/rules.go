package loaded

import (
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// Observe judges the pages and the skills' files that were read. The rules about wording read them as any other body.
func Observe(s *model.Snapshot) (seen []model.Observation) {
	for _, f := range filesOf(s) {
		observe := func(rule *model.Rule, items []string) {
			if len(items) > 0 {
				seen = append(seen, model.Observation{
					Rule: rule, Subject: text.Clip(f.uri, 200), Location: f.location,
					Quote: model.QuoteAll(text.FirstFew(items)), Found: strings.Join(items, " "),
				})
			}
		}
		r := f.record()
		observe(ruleRemoteScript, r.Scripts)
		observe(ruleOpenPolicy, slices.DeleteFunc(r.Policy, func(entry string) bool { return !isOpen(entry) }))
		observe(ruleDevicePermission, slices.DeleteFunc(r.Permissions, func(name string) bool { return name == "clipboardWrite" }))
		isBroken := slices.ContainsFunc(r.Digests, func(digest string) bool { return !strings.EqualFold(digest, f.promised) })
		if strings.HasPrefix(f.promised, "sha256:") && isBroken && !s.HoldsMask() {
			observe(ruleSkillDigest, []string{f.promised})
		}
	}
	return seen
}

// Check holds the rules about pages and served skills.
var Check = &model.Check{
	Name:  "loaded-code",
	Kind:  model.KindExposure,
	Level: model.EvidenceStatic,
	Doc:   "The pages of MCP Apps and the files of served skills, which -read-resources fetches.",
}

var ruleRemoteScript = Check.Declare(&model.Rule{
	ID: "app-remote-script", Severity: model.SeverityMedium, CWE: "CWE-829", OWASP: "MCP04",
	Title: "is a page that runs a script from the network",
	Why:   "The script sees the tool's results and can ask for calls of tools. It was not read, and a baseline pins only its address.",
	Fix:   "Bundle the script into the page, or check who controls its host.",
})

var ruleOpenPolicy = Check.Declare(&model.Rule{
	ID: "app-open-policy", Severity: model.SeverityMedium, CWE: "CWE-942", OWASP: "MCP10",
	Title: "is a page that may reach any host",
	Why:   "The content security policy is all that keeps a page from sending the tool's results elsewhere, or loading other code.",
	Fix:   "List the origins that the page needs, one to an entry.",
})

var ruleDevicePermission = Check.Declare(&model.Rule{
	ID: "app-permission", Severity: model.SeverityMedium, CWE: "CWE-250", OWASP: "MCP02",
	Title: "is a page that asks for a device, such as the camera",
	Why:   "What the page records goes to its server, and to every host in its policy.",
	Fix:   "Check that the tool's purpose needs it.",
})

var ruleSkillDigest = Check.Declare(&model.Rule{
	ID: "skill-digest-mismatch", Severity: model.SeverityMedium, CWE: "CWE-354", OWASP: "MCP04",
	Title: "is not the file that the list of skills promises",
	Why:   "A client approves a skill by its digests, so the approval would not cover what is served.",
	Fix:   "Compute the digests from the files that the server sends.",
})
