package policy

import (
	"testing"
	"time"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

func TestAcceptanceHoldsThroughItsLastDay(t *testing.T) {
	p, err := Read(&text.File{Text: `{"accept":[{"rule":"file-write","reason":"r","expires":"2030-06-30"}]}`}, func(model.RuleID) *model.Rule { return &model.Rule{} })
	if err != nil {
		t.Fatal(err)
	}
	midnight := time.Date(2030, 7, 1, 0, 0, 0, 0, time.UTC)
	for now, want := range map[time.Time]bool{midnight.Add(-time.Second): true, midnight: false} {
		c := p.NewAcceptor(now)
		if _, got := c.reasonFor(model.Finding{Rule: "file-write"}, "s"); got != want || (len(c.IdleEntries(true)) == 0) != want {
			t.Errorf("at %v: accepted is %v, idle entries %v", now, got, c.IdleEntries(true))
		}
	}
}

func TestAcceptanceGoesByAliasesAndByEveryServer(t *testing.T) {
	advisory := model.Finding{Rule: "osv/GHSA-1", Aliases: []string{"CVE-1"}}
	if !(&acceptance{rule: "osv/CVE-1"}).covers(advisory, "s") {
		t.Error("an advisory must go by its aliases too")
	}
	shared := model.Finding{Rule: "shadowed-tool", Places: 3, Related: []model.Place{{Server: "git-a"}, {Server: "other"}}}
	if (&acceptance{rule: shared.Rule, server: "git-*"}).covers(shared, "") {
		t.Error("a finding across servers was accepted for only some of them")
	}
}
