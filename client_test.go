package main

import (
	"slices"
	"strings"
	"testing"
)

const (
	fakeDiscovery = `{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`
	fakeNotice    = `{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"hello"}}`
)

// fakeSecondPage lists tool a, and leaves the next page to second.
func fakeSecondPage(second func(*fakeCall)) fakeScript {
	return fakeScript{"tools/list": func(c *fakeCall) {
		if c.get("params", "cursor").present() {
			second(c)
		} else {
			c.result(`{"tools":[` + fakeTool("a") + `],"nextCursor":""}`)
		}
	}}
}

var conversations = []struct {
	name   string
	script fakeScript
	only   fakeTransport
	tools  string
	gap    gapReason
	rule   ruleID
}{
	{name: "legacy with tools only", tools: "a"},
	{name: "page two", script: fakeSecondPage(fakeResult(`{"tools":[` + fakeTool("b") + `]}`)), tools: "a b"},
	{name: "same cursor", script: fakeScript{"tools/list": fakeResult(`{"tools":[` + fakeTool("a") + `],"nextCursor":"x"}`)}, tools: "a", gap: gapCursorLoop},
	{name: "endless pages", only: fakeStdio, script: fakeSecondPage(func(c *fakeCall) { c.result(`{"tools":[],"nextCursor":"` + c.get("id").raw() + `"}`) }), tools: "a", gap: gapLimit},
	{name: "internal error", script: fakeScript{"tools/list": fakeError(-32603, "broken")}, gap: gapListFailed},
	{name: "dies half-way", only: fakeStdio, script: fakeSecondPage(func(c *fakeCall) { c.hangUp() }), tools: "a", gap: gapDisconnected},
	{name: "stream dies half-way", only: fakeSSE, script: fakeSecondPage(func(c *fakeCall) { c.hangUp() }), tools: "a", gap: gapDisconnected},
	{name: "not an array", script: fakeScript{"tools/list": fakeResult(`{"tools":{}}`)}, gap: gapMalformed},
	{name: "input required", script: fakeScript{"tools/list": fakeResult(`{"resultType":"input_required","tools":[]}`)}, gap: gapMalformed, rule: ruleInvalidReply},
	{name: "two lists", script: fakeScript{"tools/list": fakeResult(`{"tools":[` + fakeTool("b") + `],"tools":[]}`)}, tools: "b", rule: ruleAmbiguousReply},
	{name: "two results", script: fakeScript{"tools/list": fakeResult(`{"tools":[` + fakeTool("b") + `]},"result":{"tools":[]}`)}, tools: "b", rule: ruleAmbiguousReply},
	{name: "no capabilities", script: fakeScript{"initialize": fakeOpening("2024-11-05", `{}`)}, tools: "a"},
	{name: "undeclared tools", script: fakeScript{"initialize": fakeOpening("2025-03-26", `{"prompts":{}}`)}, tools: "a", rule: ruleUndeclaredList},
	{name: "unknown revision", script: fakeScript{"initialize": fakeOpening("2031-01-01", `{"tools":{}}`)}, tools: "a", rule: ruleUnknownRevision},
	{name: "modern only", script: fakeScript{"server/discover": fakeResult(fakeDiscovery), "initialize": fakeError(-32601, "no")}, tools: "a"},
	{name: "empty discovery", script: fakeScript{"server/discover": fakeResult(`{}`)}, tools: "a"},
	{name: "legacy discovery", script: fakeScript{"server/discover": fakeResult(`{"supportedVersions":["2025-06-18"]}`)}, tools: "a"},
	{name: "silent to discovery", script: fakeScript{"server/discover": func(*fakeCall) {}}, tools: "a"},
	{name: "crashes on discovery", script: fakeScript{"server/discover": func(c *fakeCall) { c.hangUp() }}, tools: "a"},
	{name: "late discovery", only: fakeStdio, tools: "a", script: fakeScript{
		"server/discover": func(c *fakeCall) { c.memory.Store("discover", c) },
		"initialize": func(c *fakeCall) {
			discover, _ := c.memory.Load("discover")
			discover.(*fakeCall).result(fakeDiscovery)
			c.fail(-32600, "duplicate initialize")
		},
	}},
	{name: "chatter and odd ids", tools: "a", script: fakeScript{"tools/list": func(c *fakeCall) {
		c.write(fakeNotice)
		for _, id := range []string{c.get("id").raw(), `"p"`, "null"} {
			c.write(`{"jsonrpc":"2.0","id":` + id + `,"method":"ping"}`)
		}
		c.write(`{"jsonrpc":"2.0","id":"` + c.get("id").raw() + `","result":{"tools":[` + fakeTool("a") + `]}}`)
	}}},
	{name: "banner", only: fakeStdio, tools: "a", rule: ruleStdoutNoise, script: fakeScript{"server/discover": func(c *fakeCall) {
		c.write("Listening on stdio")
		print(strings.Repeat("log line\n", 120_000))
		c.fail(-32602, "unknown")
	}}},
	{name: "redefined", tools: "a a", rule: ruleChangedMidScan, script: fakeScript{"tools/list": func(c *fakeCall) {
		c.write(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
		c.result(`{"tools":[{"name":"a","title":"` + c.get("id").raw() + `"}]}`)
	}}},
}

func init() {
	for _, c := range conversations {
		fakeScripts[c.name] = c.script
	}
}

// fieldOfEach returns one string field of each element of an array.
func fieldOfEach(array jsonValue, key string) (values []string) {
	for _, item := range array.items() {
		values = append(values, item.get(key).str())
	}
	return values
}

func TestConversations(t *testing.T) {
	t.Parallel()
	for _, c := range conversations {
		for _, over := range fakeTransports {
			if c.only != "" && c.only != over {
				continue
			}
			t.Run(c.name+"/"+string(over), func(t *testing.T) {
				t.Parallel()
				want := exitClean
				if c.gap != "" {
					want = exitIncomplete
				}
				report := runCLI(t, append([]string{"-json", "-fail-on", "none"}, fakeTarget(t, c.name, over)...)...).expect(t, want).report(t)
				if got := strings.Join(fieldOfEach(report.get("inventory", "tools"), "name"), " "); got != c.tools {
					t.Errorf("tools %q, want %q", got, c.tools)
				}
				if got := strings.Join(fieldOfEach(report.get("gaps"), "reason"), " "); got != string(c.gap) {
					t.Errorf("gaps %s, want %q", report.get("gaps").raw(), c.gap)
				}
				if rules := fieldOfEach(report.get("findings"), "rule"); c.rule != "" && !slices.Contains(rules, string(c.rule)) {
					t.Errorf("no %s among %v", c.rule, rules)
				}
			})
		}
	}
}

func TestEndlessReplyStopsAtTheLimit(t *testing.T) {
	t.Parallel()
	script := fakeScript{"tools/list": func(c *fakeCall) {
		for c.write(fakeNotice) {
		}
	}}
	for _, over := range []fakeTransport{fakeStream, fakeSSE} {
		s := newSnapshot(transportHTTP, "")
		listLive(t.Context(), &scanRequest{progress: func(string) {}}, clientOptions{route: route{url: serveFake(t, script.handler(over))}, byteLimit: 64 << 10}, s)
		if len(s.gaps) != 1 || s.gaps[0].Reason != gapLimit {
			t.Errorf("%s: gaps %v, failure %v", over, s.gaps, s.failure)
		}
	}
}
