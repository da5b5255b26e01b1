package main

import (
	"sync"

	"mcpvet/internal/agent"
	"mcpvet/internal/allowlist"
	"mcpvet/internal/config"
	"mcpvet/internal/launcher"
	"mcpvet/internal/loaded"
	"mcpvet/internal/model"
	"mcpvet/internal/oauth"
	"mcpvet/internal/osv"
	"mcpvet/internal/packages"
	"mcpvet/internal/source"
)

// allChecks is the registry of every family of rules, in the order of the documentation.
var allChecks = []*model.Check{
	injectionCheck,
	model.SecretCheck,
	traversalCheck,
	shadowingCheck,
	model.DriftCheck,
	model.MalwareCheck,
	model.RuntimeCheck,
	permissionsCheck,
	resourceCheck,
	loaded.Check,
	oauth.Check,
	toxicFlowCheck,
	config.Check,
	agent.Check,
	allowlist.Check,
	launcher.Check,
	packages.Check,
	osv.Check,
	source.DataflowCheck,
	source.BehaviorCheck,
	validationCheck,
	metadataCheck,
	oversizedCheck,
	contextCheck,
	protocolCheck,
	model.PolicyCheck,
}

// allRules returns every built-in rule.
var allRules = sync.OnceValue(func() []*model.Rule {
	var rules []*model.Rule
	for _, c := range allChecks {
		rules = append(rules, c.Rules()...)
	}
	return rules
})

var rulesByID = sync.OnceValue(func() map[model.RuleID]*model.Rule {
	byID := map[model.RuleID]*model.Rule{}
	for _, r := range allRules() {
		byID[r.ID] = r
	}
	return byID
})

// findRule returns nil if no built-in rule has the id.
func findRule(id model.RuleID) *model.Rule { return rulesByID()[id] }
