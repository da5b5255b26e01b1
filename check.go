package main

import (
	"cmp"
	"context"
	"sync"
)

// checks is the registry, in the order of the documentation.
var checks = []*check{
	&authCheck,
	&protocolCheck,
}

// allRules returns every built-in rule, completed with its check's defaults.
var allRules = sync.OnceValue(func() []*rule {
	var rules []*rule
	for _, c := range checks {
		for _, r := range c.rules {
			r.check, r.kind, r.level = c.name, cmp.Or(r.kind, c.kind), cmp.Or(r.level, c.level)
			rules = append(rules, &r)
		}
	}
	return rules
})

var rulesByID = sync.OnceValue(func() map[ruleID]*rule {
	byID := map[ruleID]*rule{}
	for _, r := range allRules() {
		byID[r.id] = r
	}
	return byID
})

// findRule returns nil if no built-in rule has the id.
func findRule(id ruleID) *rule { return rulesByID()[id] }

// analyze runs every check on a snapshot, which it leaves unchanged.
func analyze(ctx context.Context, s *snapshot) ([]observation, []gap) {
	p := &pass{server: s}
	for _, sub := range subjectsOf(s) {
		if ctx.Err() != nil {
			break
		}
		for _, c := range checks {
			if c.eachSubject != nil {
				c.eachSubject(p, &sub)
			}
		}
	}
	for _, c := range checks {
		if c.wholeServer != nil {
			c.wholeServer(p)
		}
	}
	return p.seen, p.gaps
}

func subjectsOf(s *snapshot) []subject {
	var subjects []subject
	opening := []passage{{"serverInfo", s.info}, {"capabilities", s.capabilities}, {"instructions", s.instructions}}
	for _, said := range append(opening, s.passages...) {
		if said.Value.present() {
			subjects = append(subjects, subject{definition: definition{value: said.Value}, name: s.label(), location: said.Location})
		}
	}
	for _, kind := range listKinds {
		for i, d := range s.lists[kind].items {
			subjects = append(subjects, subject{d, d.name(), kind.location(i), kind, true})
		}
	}
	return subjects
}
