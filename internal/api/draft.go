package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"

	"mcpvet/internal/config"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A draftOutcome is a stable code for why an entry was or was not inspected.
type draftOutcome string

const (
	draftInspected      draftOutcome = "inspected"
	draftNotRequested   draftOutcome = "not-requested"
	draftStaticError    draftOutcome = "static-error"
	draftDisabled       draftOutcome = "entry-disabled"
	draftNoConsent      draftOutcome = "consent-required"
	draftNotEnabled     draftOutcome = "not-enabled"
	draftPrivateAddress draftOutcome = "private-address"
	draftUnreachable    draftOutcome = "unreachable"
)

// A draftRequest is the body of POST /v1/drafts/scan.
type draftRequest struct {
	scan                                  scanRequest
	inspect, allowNetwork, allowExecution bool
}

// A draftReply goes with the report. Its fields are a contract: add, never rename.
type draftReply struct {
	Verdict    model.Verdict   `json:"verdict"`
	Server     draftServer     `json:"server"`
	Warnings   []string        `json:"warnings"`
	Inspection draftInspection `json:"inspection"`
}

// A draftServer is the entry as mcpvet understood it, without its secrets.
type draftServer struct {
	Name    string            `json:"name"`
	Command string            `json:"command,omitempty"`
	URL     string            `json:"url,omitempty"`
	Env     map[string]string `json:"env"`
	Headers map[string]string `json:"headers"`
}

type draftInspection struct {
	Performed bool         `json:"performed"`
	Outcome   draftOutcome `json:"outcome"`
	Detail    string       `json:"detail"`
}

func (a *apiServer) scanDraft(c *apiCall) error {
	format, err := requestedFormat(c.r, "")
	if err != nil {
		return err
	}
	ticket, err := a.gate.admit(c)
	if err != nil {
		return err
	}
	defer ticket.release()
	draft, err := a.readDraft(ticket.body)
	if err != nil {
		return err
	}
	var result *model.ScanResult
	var inspection draftInspection
	err = ticket.whenFree(c.r.Context(), func() (err error) {
		result, inspection, err = a.vetDraft(c.r.Context(), draft)
		return err
	})
	if err != nil {
		return err
	}
	c.note("inspection", string(inspection.Outcome))
	if format != "" {
		return c.replyReport(result, format)
	}
	one := result.Servers[0]
	reply := text.ToJSON(draftReply{result.Verdict, describeDraft(one.Server), draftWarnings(one), inspection})
	c.announce(result)
	c.reply(http.StatusOK, apiJSONType, func(w io.Writer) error { return writeWithReport(w, reply, result) })
	return nil
}

func (s *apiSettings) readDraft(body text.JSONValue) (draftRequest, error) {
	f, cmd := newAPIFields(body, "the body"), s.newCommand()
	entry := f.required("server", text.JSONObject).Raw()
	if len(entry) > limits.EntryBytes {
		return draftRequest{}, apiErrorf(apiTooLarge, "the entry is larger than the limit of %d MB", limits.EntryBytes>>20)
	}
	draft := draftRequest{
		inspect:        f.optional("inspect_runtime", text.JSONBool).IsTrue(),
		allowNetwork:   f.optional("allow_remote_network", text.JSONBool).IsTrue(),
		allowExecution: f.optional("allow_local_execution", text.JSONBool).IsTrue(),
	}
	s.readTimeout(f, cmd)
	draft.scan = cmd.request
	draft.scan.kind, draft.scan.guard = targetConfig, s.newGuard()
	draft.scan.config = configRequest{draft: entry, staticOnly: !draft.inspect}
	return draft, f.finish()
}

// vetDraft scans the entry without any consent. Only if nothing stands in the way does it scan again, with consent.
func (s *apiSettings) vetDraft(ctx context.Context, draft draftRequest) (*model.ScanResult, draftInspection, error) {
	req := &draft.scan
	result, err := scanForCaller(ctx, req)
	if err != nil {
		return nil, draftInspection{}, err
	}
	if len(result.Servers) != 1 {
		return nil, draftInspection{}, fmt.Errorf(`"server" holds %d entries; send one at a time`, len(result.Servers))
	}
	if outcome, why := s.draftObstacle(draft, result.Servers[0]); outcome != "" {
		explainUninspected(result.Servers[0], why)
		return result, draftInspection{false, outcome, why}, nil
	}

	req.config.allowNetwork, req.config.allowExecution = draft.allowNetwork && s.allowRemote, draft.allowExecution && s.allowStdio
	if result, err = scanForCaller(ctx, req); err != nil {
		return nil, draftInspection{}, err
	}
	switch one := result.Servers[0]; {
	case one.Server.Uninspected():
		return result, draftInspection{false, draftStaticError, cmp.Or(faultOfEntry(one), "the entry cannot be used as it is")}, nil
	case one.Server.Failure == nil:
		return result, draftInspection{true, draftInspected, ""}, nil
	case req.guard.Refused() != nil:
		return result, draftInspection{false, draftPrivateAddress, req.guard.Refused().Error()}, nil
	default:
		return result, draftInspection{true, draftUnreachable, text.Clip(one.Server.Failure.Error(), longestDetail)}, nil
	}
}

// draftObstacle returns "" if the entry may be inspected.
func (s *apiSettings) draftObstacle(draft draftRequest, static *model.ServerResult) (draftOutcome, string) {
	asked, enabled, field, flag := draft.allowNetwork, s.allowRemote, "allow_remote_network", "-allow-remote-network"
	if runsCommand(static.Server) {
		asked, enabled, field, flag = draft.allowExecution, s.allowStdio, "allow_local_execution", "-allow-local-execution"
	}
	switch {
	case !draft.inspect:
		return draftNotRequested, "not inspected: inspect_runtime is not true"
	case faultOfEntry(static) != "":
		return draftStaticError, faultOfEntry(static)
	case static.Server.Entry.Disabled:
		return draftDisabled, "not inspected: the entry is disabled"
	case !asked:
		return draftNoConsent, "not inspected: this entry also needs " + field + " to be true"
	case !enabled:
		return draftNotEnabled, "not inspected: the service was started without " + flag
	}
	return "", ""
}

// faultOfEntry says why the entry cannot be used as it is written, or is empty.
func faultOfEntry(one *model.ServerResult) string {
	for _, g := range one.Gaps {
		if g.Reason == model.GapConfigError || g.Reason == model.GapUnsupported || g.Reason == model.GapMalformed {
			return g.Detail
		}
	}
	return ""
}

// explainUninspected replaces the report's hints, which name flags of the command line.
func explainUninspected(one *model.ServerResult, why string) {
	for i, g := range one.Gaps {
		if g.Reason == model.GapNoConsent {
			one.Gaps[i].Detail = why
		}
	}
	for i, run := range one.Server.Analyzers {
		if run.Name == connectionAnalyzer {
			one.Server.Analyzers[i].Reason = why
		}
	}
}

func runsCommand(s *model.Snapshot) bool { return s.Launch.Get("command").Present() }

func describeDraft(s *model.Snapshot) draftServer {
	server := draftServer{Name: s.Name, Env: map[string]string{}, Headers: map[string]string{}}
	server.Command, server.URL = s.Launch.Get("command").Str(), s.Launch.Get("url").Str()
	for _, name := range s.Launch.Get("env").Strings() {
		server.Env[name] = text.Redacted
	}
	for _, name := range s.Launch.Get("headers").Strings() {
		server.Headers[name] = text.Redacted
	}
	return server
}

func draftWarnings(one *model.ServerResult) []string {
	warnings := []string{}
	if runsCommand(one.Server) {
		warnings = append(warnings, "This entry runs a local command, with the rights of the user who adds it and access to their files: "+
			text.Visible(text.Clip(one.Server.Launch.Get("command").Str(), longestEvidence)))
	}
	isHeaderCommand := func(f model.Finding) bool { return f.Rule == config.RuleHeaderCommand.ID }
	if slices.ContainsFunc(one.Findings, isHeaderCommand) || slices.ContainsFunc(one.Accepted, func(f model.AcceptedFinding) bool { return isHeaderCommand(f.Finding) }) {
		warnings = append(warnings, "This entry runs a local command to make its headers, with the rights of the user who adds it.")
	}
	return warnings
}
