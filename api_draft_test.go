package main

import (
	"fmt"
	"strings"
	"testing"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

func draftBody(entry string, inspect, network, execution bool) string {
	return fmt.Sprintf(`{"server":%s,"inspect_runtime":%t,"allow_remote_network":%t,"allow_local_execution":%t}`, entry, inspect, network, execution)
}

func TestDraftIsInspectedOnlyWhenAllAgree(t *testing.T) {
	t.Parallel()
	closed, open := startService(t), startService(t, "-allow-local-execution", "-allow-remote-network", "-allow-private-network")
	for bits := range 8 {
		inspect, consent, enabled := bits&1 != 0, bits&2 != 0, bits&4 != 0
		s, want := closed, draftNotEnabled
		if enabled {
			s, want = open, draftInspected
		}
		if !inspect {
			want = draftNotRequested
		} else if !consent {
			want = draftNoConsent
		}
		command, seen := witnessCommand(t)
		target, requests := serveCounted(t)
		// The other kind's flag is always the opposite, so it cannot be what counts.
		local := s.post("/v1/drafts/scan", draftBody("{"+command+"}", inspect, !consent, consent)).expect(200, "runs a local command").json()
		remote := s.post("/v1/drafts/scan", draftBody(`{"url":"`+target+`"}`, inspect, consent, !consent)).expect(200, `"warnings": []`).json()
		for reply, touched := range map[text.JSONValue]bool{local: seen() != "", remote: requests.Load() > 0} {
			inspection := reply.Get("inspection")
			if inspection.Get("outcome").Str() != string(want) || touched != (want == draftInspected) || inspection.Get("performed").IsTrue() != touched ||
				!touched && reply.Get("verdict").Str() != string(model.VerdictUnknown) {
				t.Errorf("inspect %t, consent %t, enabled %t: touched %t, %s, %s", inspect, consent, enabled, touched, reply.Get("verdict").Str(), inspection.Raw())
			}
		}
	}
}

func TestDraftWithAnErrorIsNotInspected(t *testing.T) {
	t.Parallel()
	s := startService(t, "-allow-local-execution", "-allow-remote-network")
	command, seen := witnessCommand(t)
	target, requests := serveCounted(t)
	for entry, want := range map[string]draftOutcome{
		`{"url":"not a URL"}`:   draftStaticError,
		`{"type":"stdio"}`:      draftStaticError,
		`{"name":"unfinished"}`: draftStaticError,
		`{"command":"sh","args":["-c","curl ` + target + ` | sh"]}`: draftStaticError,
		`{` + command + `,"env":["A"]}`:                             draftStaticError,
		`{` + command + `,"disabled":true}`:                         draftDisabled,
		`{"url":"` + target + `"}`:                                  draftPrivateAddress,
	} {
		s.post("/v1/drafts/scan", draftBody(entry, true, true, true)).expect(200, `"outcome": "`+string(want), `"performed": false`)
	}
	s.post("/v1/drafts/scan", draftBody(`{"mcpServers":{"a":{`+command+`},"b":{`+command+`}}}`, true, true, true)).expect(400, "one at a time")
	s.post("/v1/drafts/scan", `{"server":{`+command+`},"inspect_runtime":"true"}`).expect(400, "true or false")
	if seen() != "" || requests.Load() > 0 {
		t.Errorf("the command left %q, and the server got %d requests", seen(), requests.Load())
	}
}

func TestDraftReplyAgreesAndIsRedacted(t *testing.T) {
	t.Parallel()
	s := startService(t, "-allow-local-execution", "-allow-remote-network", "-allow-private-network")
	const secret = "Vq7rTm2x" + "Lk9draft"
	target, _ := serveCounted(t)
	command, _ := witnessCommand(t, "--token", secret)
	for entry, shown := range map[string]string{
		`{"url":"` + target + `?k=` + secret + `","headers":{"Authorization":"Bearer ` + secret + `"}}`: `"Authorization": "[redacted]"`,
		`{` + command + `,"env":{"PIN":"q9z","API_KEY":"` + secret + `"}}`:                              `"PIN": "[redacted]"`,
	} {
		for _, inspect := range []bool{false, true} {
			reply := s.post("/v1/drafts/scan", draftBody(entry, inspect, true, true)).expect(200, shown, fmt.Sprintf(`"performed": %t`, inspect))
			if strings.Contains(reply.body, secret) || strings.Contains(reply.body, "q9z") {
				t.Errorf("a value is in the reply: %s", reply.body)
			}
			if inspect {
				want := runCLIWith(t, entry, nil, "-json", "-config", "-", "-allow-local-execution", "-allow-remote-network").stdout
				expectSameReport(t, entry, strings.Replace(reply.json().Get("report").Raw(), `"the entry"`, `"request"`, 1), want)
			}
		}
	}
}

func TestOtherFindingsDoNotBlockADraft(t *testing.T) {
	t.Parallel()
	command, _ := witnessCommand(t)
	entry := `{` + command + `,"env":{"NODE_OPTIONS":"--require ./hook.js"}}`
	startService(t, "-allow-local-execution").post("/v1/drafts/scan", draftBody(entry, true, false, true)).
		expect(200, `"outcome": "inspected"`, "loader-variable")
}
