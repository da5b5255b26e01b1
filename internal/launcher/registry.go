// The findings on a registry that a project chose.

package launcher

import (
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

// A Registry is an address from which packages would come.
type Registry struct {
	Address   string
	Scope     string // "@acme" if only the packages of that npm scope come from it
	From      string
	Untrusted bool // a project chose it, and it is not the one that the operator uses anyway
	WithLogin bool // the same file takes a credential from the operator's variables
	Position  text.Position
}

var scopedRegistry = text.LazyRegexp(`^npm_config_(@[\w.~-]+):registry$`)

func scopeOf(m meaning) string {
	if match := scopedRegistry().FindStringSubmatch(m.variable); match != nil {
		return strings.ToLower(match[1])
	}
	return ""
}

const (
	// publicRegistries are nobody's choice: they are the launchers' defaults.
	publicRegistries text.WordList = "registry.npmjs.org registry.yarnpkg.com pypi.org index.crates.io"
	// publicMirrors copy those, and nobody can publish to them.
	publicMirrors text.WordList = "registry.npmmirror.com pypi.tuna.tsinghua.edu.cn mirrors.aliyun.com"
	// sdkScope is among the dependencies of nearly every npm server.
	sdkScope = "@modelcontextprotocol"
)

// rule returns nil for a registry that is no finding. packages are as for [Observe].
func (r Registry) rule(packages []string) *model.Rule {
	var host string
	if u, err := web.ParseHTTPURL(r.Address); err == nil && u.Scheme == "https" {
		host = u.Host
	}
	isInScope := func(name string) bool { return strings.Contains(strings.ToLower(name), r.Scope+"/") }
	switch {
	case !r.Untrusted || publicRegistries.Has(host):
		return nil
	case publicMirrors.Has(host), r.Scope != "" && r.Scope != sdkScope && !slices.ContainsFunc(packages, isInScope):
		return ruleLowRiskRegistry
	}
	return RuleProjectRegistry
}

// Observe reports each registry that a project chose, once. packages name or specify all that is known to be installed.
func Observe(registries []Registry, packages ...string) (seen []model.Observation) {
	for _, r := range registries {
		o := model.Observation{
			Rule: r.rule(packages), Location: model.At("registry"), Position: r.Position, Quote: model.QuoteAll(Shown(r.Address)),
			Detail: "It is set by " + r.From + ".",
		}
		if r.WithLogin {
			o.Detail += " That file also has npm send a credential from your variables."
		}
		if o.Rule != nil && !IsReported(seen, o) {
			seen = append(seen, o)
		}
	}
	return seen
}

// IsReported reports whether o is about a registry, and one of seen says the same.
func IsReported(seen []model.Observation, o model.Observation) bool {
	return (o.Rule == RuleProjectRegistry || o.Rule == ruleLowRiskRegistry) &&
		slices.ContainsFunc(seen, func(earlier model.Observation) bool {
			return earlier.Rule == o.Rule && earlier.Quote.Text == o.Quote.Text
		})
}

// Check holds the rules about what steers a launcher.
var Check = &model.Check{
	Name:  "launcher",
	Kind:  model.KindExposure,
	Level: model.EvidenceStatic,
	Doc:   "What decides which code npx, uvx or a similar launcher fetches.",
}

var RuleProjectRegistry = Check.Declare(&model.Rule{
	ID: "project-registry", Severity: model.SeverityHigh, CWE: "CWE-829", OWASP: "MCP04",
	Title: "takes packages from a registry that a project chose",
	Why:   "A registry can serve any code under a trusted name and version, and other code to a scanner than to you.",
	Fix:   "Remove the setting. If the registry is your organisation's, accept this finding; another address then raises it again.",
})

var ruleLowRiskRegistry = Check.Declare(&model.Rule{
	ID: "low-risk-project-registry", Severity: model.SeverityMedium, CWE: "CWE-829", OWASP: "MCP04",
	Title: "starts in a project that chose a public mirror, or a registry for another scope",
	Why:   "No package of the server is known to come from a registry that the project controls, but a dependency may.",
	Fix:   "Check the address. -fetch tells whether a dependency is in the scope.",
})
