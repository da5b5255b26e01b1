package main

import (
	"testing"

	"mcpvet/internal/model"
)

// A policy can raise any rule to high, so each must declare what it would then say of a server.
func TestRulesDeclareTheirConcern(t *testing.T) {
	for id, want := range map[model.RuleID]model.Concern{
		"concealment": model.ConcernByKind, "shell-injection": model.ConcernByKind,
		"exposed-secret": model.ConcernFlaw, "shadowed-tool": model.ConcernFlaw,
		"command-execution": model.ConcernPower, "toxic-flow": model.ConcernPower, "shell-by-design": model.ConcernPower,
		"denied-server":  model.ConcernRefusal,
		"changed-schema": model.ConcernChange, "changed-text": model.ConcernRewording,
		"added-tool": model.ConcernAddition, "added-agent-item": model.ConcernAddition,
	} {
		if r := findRule(id); r == nil || r.Concern != want {
			t.Errorf("%s: %+v, want concern %d", id, r, want)
		}
	}
}
