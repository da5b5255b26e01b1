// mcpvet guard holds a running server to its record, one definition at a time, by the comparison of -diff.

package main

import (
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/findings"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// recordToGuard returns the record of the named server, or of the only one if name is empty.
// It refuses a record that does not hold every definition whole, since text could then pass unseen.
func (b *baseline) recordToGuard(name string) (*baselineServer, error) {
	var names []string
	var named []*baselineServer
	for _, record := range b.servers {
		names = append(names, redact.Shown(record.Name, findings.LongestSubject))
		if name == "" || record.Name == name {
			named = append(named, record)
		}
	}
	const approveLive = "; approve the running server with -baseline"
	switch {
	case b.fromReports:
		return nil, fmt.Errorf("%s is a report, which approves nothing; write a baseline with -baseline", b.file)
	case len(b.servers) == 0:
		return nil, fmt.Errorf("%s holds no server", b.file)
	case len(named) == 0:
		return nil, fmt.Errorf("-server: %s has no server named %q; it has %s", b.file, name, text.FirstFew(names))
	case len(named) > 1:
		return nil, fmt.Errorf("%s holds %d servers (%s); pick one with -server NAME", b.file, len(named), text.FirstFew(names))
	case named[0].foreign != nil:
		return nil, fmt.Errorf("%s was written by %s, which keeps only a part of each definition%s", b.file, named[0].foreign.writer, approveLive)
	case named[0].SchemasUnknown:
		return nil, fmt.Errorf("%s was made from source code, which does not show schemas%s", b.file, approveLive)
	case !named[0].wasListed():
		return nil, fmt.Errorf("%s holds how %q is started, and not what it offers%s", b.file, named[0].Name, approveLive)
	}
	return named[0], nil
}

// A guardApproval offers a record to the guard.
type guardApproval struct {
	record *baselineServer
	// endpoints are the guarded one with ever more of the guard's variables. A record masks the values that
	// the scan gave the server, and the guard cannot tell those from the rest of its environment.
	endpoints []model.Endpoint
}

func newGuardApproval(record *baselineServer, e model.Endpoint, env model.Environment) guardApproval {
	names := model.LaunchTarget(record.Launch).Variables
	named, all := e, e
	named.Env, all.Env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !slices.Contains(names, name) && !redact.IsSecretName(name)
	}), env
	return guardApproval{record, []model.Endpoint{named, all}}
}

func (a guardApproval) Definitions(kind model.ListKind) []model.Definition {
	return *a.record.list(kind)
}

func (a guardApproval) CompareDefinition(kind model.ListKind, approved, offered document.Value) []model.RuleID {
	record := a.emptyRecord()
	*record.list(kind) = []model.Definition{{Value: approved}}
	return a.compare(record, approved, func(s *model.Snapshot) { s.AddDefinition(kind, model.Definition{Value: offered}) })
}

func (a guardApproval) CompareInstructions(offered document.Value) []model.RuleID {
	record := a.emptyRecord()
	record.Instructions = a.record.Instructions
	return a.compare(record, record.Instructions, func(s *model.Snapshot) { s.Instructions = offered })
}

func (a guardApproval) emptyRecord() *baselineServer {
	return &baselineServer{Name: a.record.Name, Version: a.record.Version}
}

// compare holds a server that has only what offer puts into it to a record that has only the approved value.
func (a guardApproval) compare(record *baselineServer, approved document.Value, offer func(*model.Snapshot)) []model.RuleID {
	changesOf := func(s *model.Snapshot) (rules []model.RuleID) {
		s.Opened = true
		offer(s)
		s.HideSecrets()
		d := findDrift(record, s)
		for _, o := range d.seen {
			if o.Rule.Severity >= model.SeverityHigh {
				rules = append(rules, o.Rule.ID)
			}
		}
		if len(rules) == 0 && len(d.seen) >= limits.Changes { // the rest were not compared
			rules = append(rules, ruleChangedMetadata.ID)
		}
		return rules
	}
	rules := changesOf(model.NewSnapshot(model.TransportStdio, ""))
	for _, e := range a.endpoints {
		if len(rules) > 0 && strings.Contains(approved.Raw(), redact.Redacted) {
			rules = changesOf(e.NewSnapshot())
		}
	}
	return rules
}
