// What a project's entry makes its launcher ask of a registry.

package config

import (
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/launcher"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
)

// Withheld returns the entry's endpoint with a placeholder wherever a value of this machine would be put. It is nil if
// the operator wrote the entry. Call it before ExpandEntry, whose texts it overwrites.
func (x *Expander) Withheld() *model.Endpoint {
	if scope := x.Entry.File.Scope; scope == model.ScopeUser || scope == model.ScopeSystem || x.Entry.Transport != model.TransportStdio {
		return nil
	}
	withholding := &Expander{Entry: x.Entry, Host: x.Host, Answers: x.Answers, Launching: x.Launching, withholding: true}
	withholding.ExpandEntry()
	e := withholding.Endpoint()
	return &model.Endpoint{Command: e.Command, Env: e.Env}
}

// checkRegistries reports the registries that a project chooses for an entry, and the variables that would go to them.
func (a *Audit) checkRegistries(withheld *model.Endpoint) {
	if withheld == nil || a.File.Scope != model.ScopeProject {
		return
	}
	launch, ok := command.PackageCommand(withheld.Command)
	if !ok {
		return
	}
	host := a.Variables.Host
	plan := launcher.Review(launcher.Launch{
		Command: launch, Env: slices.Concat(withheld.Env, a.filed, launch.Env), Dir: a.Variables.Endpoint().Dir,
		Untrusted: true, Operator: host.Env, Files: host.Tree(),
	})
	for _, o := range launcher.Observe(plan.Registries, launch.Specs...) {
		a.Observe(o.Rule, a.whole(), o.Quote.Text, o.Detail)
	}
	for _, u := range a.Variables.uses {
		isRequested := slices.ContainsFunc(plan.Requested, func(sent string) bool {
			return strings.Contains(sent, launcher.Withhold(u.name)) || strings.Contains(sent, u.spelling)
		})
		if !u.isLocal() || !isRequested {
			continue
		}
		rule := RuleProjectVariable
		if redact.IsSecretName(u.name) || isForeignSecret(u, "") {
			rule = RuleProjectSecret
		}
		a.Observe(rule, u.in, u.spelling, "Its value goes into a request to a package registry.")
	}
}
