package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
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
	scan                                  Request
	inspect, allowNetwork, allowExecution bool
}

// A draftReply goes with the report. Its fields are a contract: add, never rename.
type draftReply struct {
	Verdict    model.Verdict   `json:"verdict"`
	Judgement  model.Headline  `json:"judgement"`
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

func (s *service) scanDraft(c *call) error {
	format, err := s.requestedFormat(c.r, "")
	if err != nil {
		return err
	}
	ticket, err := s.queue.admit(c)
	if err != nil {
		return err
	}
	defer ticket.release()
	draft, err := s.readDraft(ticket.body)
	if err != nil {
		return err
	}
	var result *model.ScanResult
	var inspection draftInspection
	err = ticket.whenFree(c.r.Context(), func() (err error) {
		result, inspection, err = s.vetDraft(c.r.Context(), draft)
		return err
	})
	if err != nil {
		return err
	}
	c.note("inspection", string(inspection.Outcome))
	if format != "" {
		return s.replyReport(c, result, format)
	}
	one := result.Servers[0]
	reply := document.ToJSON(draftReply{result.Verdict, result.Headline, describeDraft(one.Server), draftWarnings(one), inspection})
	c.announce(result)
	s.replyWithReport(c, reply, result)
	return nil
}

func (s *Settings) readDraft(body document.Value) (draftRequest, error) {
	f := newFields(body, "the body")
	entry := f.required("server", document.Object).Raw()
	if len(entry) > limits.EntryBytes {
		return draftRequest{}, errorf(codeTooLarge, "the entry is larger than the limit of %d MB", limits.EntryBytes>>20)
	}
	draft := draftRequest{
		inspect:        f.optional("inspect_runtime", document.Bool).IsTrue(),
		allowNetwork:   f.optional("allow_remote_network", document.Bool).IsTrue(),
		allowExecution: f.optional("allow_local_execution", document.Bool).IsTrue(),
	}
	draft.scan = Request{
		Kind: KindDraft, Timeout: s.readTimeout(f), Guard: s.newGuard(),
		Draft: Draft{Entry: entry, StaticOnly: !draft.inspect, Reasons: draft.skipReasons()},
	}
	return draft, f.finish()
}

// skipReasons name the fields of the request, where the command line would name its flags.
func (d draftRequest) skipReasons() model.SkipReasons {
	if !d.inspect {
		const why = "not inspected: inspect_runtime is not true"
		return model.SkipReasons{StaticOnly: why, Disabled: why}
	}
	withheld := func(asked bool, field, flag string) string {
		if asked {
			return "not inspected: the service was started without " + flag
		}
		return "not inspected: this entry also needs " + field + " to be true"
	}
	return model.SkipReasons{
		Disabled:    "not inspected: the entry is disabled",
		NoNetwork:   withheld(d.allowNetwork, "allow_remote_network", "-allow-remote-network"),
		NoExecution: withheld(d.allowExecution, "allow_local_execution", "-allow-local-execution"),
	}
}

// vetDraft scans the entry without any consent. Only if nothing stands in the way does it scan again, with consent.
func (s *service) vetDraft(ctx context.Context, draft draftRequest) (*model.ScanResult, draftInspection, error) {
	req := &draft.scan
	result, err := s.scan(ctx, req)
	if err != nil {
		return nil, draftInspection{}, err
	}
	if len(result.Servers) != 1 {
		return nil, draftInspection{}, fmt.Errorf(`"server" holds %d entries; send one at a time`, len(result.Servers))
	}
	if outcome, why := s.draftObstacle(draft, result.Servers[0]); outcome != "" {
		return result, draftInspection{false, outcome, why}, nil
	}

	req.Draft.AllowNetwork = draft.allowNetwork && s.AllowRemote
	req.Draft.AllowExecution = draft.allowExecution && s.AllowStdio
	result, err = s.scan(ctx, req)
	if err != nil {
		return nil, draftInspection{}, err
	}
	switch one := result.Servers[0]; {
	case one.Server.EntryOnly():
		why := cmp.Or(faultOfEntry(one), "the entry cannot be used as it is")
		return result, draftInspection{false, draftStaticError, why}, nil
	case one.Server.Failure == nil:
		return result, draftInspection{true, draftInspected, ""}, nil
	case req.Guard.Refused() != nil:
		return result, draftInspection{false, draftPrivateAddress, req.Guard.Refused().Error()}, nil
	default:
		return result, draftInspection{true, draftUnreachable, text.Clip(one.Server.Failure.Error(), shownError)}, nil
	}
}

// draftObstacle returns "" if the entry may be inspected.
func (s *Settings) draftObstacle(draft draftRequest, static *model.ServerResult) (draftOutcome, string) {
	reasons := draft.scan.Draft.Reasons
	asked, enabled, withheld := draft.allowNetwork, s.AllowRemote, reasons.NoNetwork
	if runsCommand(static.Server) {
		asked, enabled, withheld = draft.allowExecution, s.AllowStdio, reasons.NoExecution
	}
	switch {
	case !draft.inspect:
		return draftNotRequested, reasons.StaticOnly
	case faultOfEntry(static) != "":
		return draftStaticError, faultOfEntry(static)
	case static.Server.Entry.Disabled:
		return draftDisabled, reasons.Disabled
	case !asked:
		return draftNoConsent, withheld
	case !enabled:
		return draftNotEnabled, withheld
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

func runsCommand(s *model.Snapshot) bool { return s.Launch.Get("command").Present() }

func describeDraft(s *model.Snapshot) draftServer {
	server := draftServer{Name: s.Name, Env: map[string]string{}, Headers: map[string]string{}}
	server.Command, server.URL = s.Launch.Get("command").Str(), s.Launch.Get("url").Str()
	for _, name := range s.Launch.Get("env").Strings() {
		server.Env[name] = redact.Redacted
	}
	for _, name := range s.Launch.Get("headers").Strings() {
		server.Headers[name] = redact.Redacted
	}
	return server
}

func draftWarnings(one *model.ServerResult) []string {
	warnings := []string{}
	if runsCommand(one.Server) {
		warnings = append(warnings,
			"This entry runs a local command, with the rights of the user who adds it and access to their files: "+
				text.Visible(text.Clip(one.Server.Launch.Get("command").Str(), shownCommand)))
	}
	isHeaderCommand := func(f model.Finding) bool { return f.Rule == config.RuleHeaderCommand.ID }
	wasAccepted := func(f model.AcceptedFinding) bool { return isHeaderCommand(f.Finding) }
	if slices.ContainsFunc(one.Findings, isHeaderCommand) || slices.ContainsFunc(one.Accepted, wasAccepted) {
		warnings = append(warnings,
			"This entry runs a local command to make its headers, with the rights of the user who adds it.")
	}
	return warnings
}
