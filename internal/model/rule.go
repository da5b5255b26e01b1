package model

import (
	"cmp"
	"slices"
)

// A RuleID is part of the contract with users.
type RuleID string

// A CheckName is what a finding gives as its check.
type CheckName string

// A Rule is one kind of finding. A built-in one is made by Check.Declare, and is compared by its address.
// Advisories, signatures, a model's answers and policies make their own.
type Rule struct {
	ID       RuleID
	Check    CheckName
	Kind     FindingKind
	Severity Severity
	Level    EvidenceLevel
	Concern  Concern
	Title    string // a phrase in lower case that reads well after the subject's name and a colon
	Why      string
	Fix      string
	CWE      string // such as "CWE-1427"
	OWASP    string // such as "MCP03"

	// Apart makes each observation a finding of its own: a sink, an advisory, a changed field.
	Apart bool

	Catches []string // examples that must fire, in tests and in the documentation
	Passes  []string // near misses that must not
}

// A Check is a family of built-in rules.
type Check struct {
	Name    CheckName
	Kind    FindingKind   // of the rules that give none
	Level   EvidenceLevel // likewise
	Concern Concern       // likewise
	Doc     string

	rules    []*Rule
	sections []*Check
}

// Declare completes r with the check's values, adds it to the check and returns it.
// Call it only to initialise a package-level variable, which the code that raises the rule then names.
func (c *Check) Declare(r *Rule) *Rule {
	r.Check, r.Kind, r.Level = c.Name, cmp.Or(r.Kind, c.Kind), cmp.Or(r.Level, c.Level)
	r.Concern = cmp.Or(r.Concern, c.Concern)
	c.rules = append(c.rules, r)
	return r
}

// AsThreat returns the rule for a case of it that has no honest reading. Its id and its severity stay the same.
func (r *Rule) AsThreat() *Rule {
	threat := *r
	threat.Kind = KindThreat
	return &threat
}

// Section starts a part of the check. Its rules are listed after the check's own, whichever are initialised first.
func (c *Check) Section() *Check {
	section := &Check{Name: c.Name, Kind: c.Kind, Level: c.Level, Concern: c.Concern}
	c.sections = append(c.sections, section)
	return section
}

// Rules lists the check's rules in the order of their declaration.
func (c *Check) Rules() []*Rule {
	rules := slices.Clone(c.rules)
	for _, section := range c.sections {
		rules = append(rules, section.Rules()...)
	}
	return rules
}

// MalwareCheck is shared by the engines for packages and for advisories.
var MalwareCheck = &Check{
	Name:  "malware",
	Kind:  KindThreat,
	Level: EvidenceStatic,
	Doc:   "Packages that attack whoever installs them. A package that an advisory reports as malicious is a critical rule of its own, `osv/ID`.",
}

// SecretCheck is shared by all that read text.
var SecretCheck = &Check{
	Name:    "secret-exposure",
	Concern: ConcernFlaw,
	Kind:    KindThreat,
	Level:   EvidenceStatic,
	Doc:     "Credentials written out where others can read them. Placeholders are not secrets.",
}

// RuleExposedSecret is raised on definitions, configurations and source files alike.
var RuleExposedSecret = SecretCheck.Declare(&Rule{
	ID: "exposed-secret", Severity: SeverityCritical, CWE: "CWE-798", OWASP: "MCP01",
	Title: "publishes a credential",
	Why:   "Every client, model provider and log that sees this text has the credential.",
	Fix:   "Revoke the credential, then read it from the environment or a secret store.",
	Catches: []string{
		"Connects to postgres://app:" + "Vq7rTm2x" + "Lk9@db.internal/app.",
		`Signs in with password="` + "Vq7rTm2x" + `Lk9".`,
	},
	Passes: []string{
		"Set the header to Bearer YOUR_API_KEY.", "Reads ${{ secrets.TOKEN }}.",
		"Such as postgres://user:password@localhost/db.",
	},
})

// AdvisoryCheckName is the check of findings from an advisory database.
const AdvisoryCheckName CheckName = "dependency"

// DriftCheck holds the rules of a comparison with a baseline.
var DriftCheck = &Check{
	Name:    "drift",
	Concern: ConcernChange,
	Kind:    KindThreat,
	Level:   EvidenceStatic,
	Doc:     "Differences from the baseline given to -diff. Each changed field is a finding of its own.",
}

// DriftRule declares a rule of DriftCheck.
func DriftRule(id RuleID, level Severity, title, why string) *Rule {
	return DriftCheck.Declare(&Rule{
		ID: id, Severity: level, Title: title, Why: why, CWE: "CWE-494", OWASP: "MCP03", Apart: true,
		Fix: "Review the change. If it is wanted, approve it with -baseline FILE and commit that file.",
	})
}

// AdditionRule is a DriftRule for something that the baseline does not have.
func AdditionRule(id RuleID, level Severity, title, why string) *Rule {
	r := DriftRule(id, level, title, why)
	r.Concern = ConcernAddition
	return r
}

// PolicyCheck holds the rules about a policy's own entries.
var PolicyCheck = &Check{
	Name:  "policy",
	Kind:  KindHygiene,
	Level: EvidenceStatic,
	Doc:   "Entries of the file given to -policy that no longer do anything.",
}

// CustomCheck is the check of the rules that a policy defines. A team may forbid text that is no attack.
var CustomCheck = &Check{Name: "custom", Concern: ConcernFlaw}

// LLMCheck and YARACheck hold the rules that the optional analyzers make. An opinion or a match names no harm.
var (
	LLMCheck  = &Check{Name: "llm", Concern: ConcernSuspicion}
	YARACheck = &Check{Name: "yara", Concern: ConcernSuspicion}
)
