package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/advice"
	"mcpvet/internal/model"
	"mcpvet/internal/sandbox"
)

// addAdvice says why a command did not start or list its tools, and what would get it further.
func addAdvice(req *scanRequest, e model.Endpoint, spec sandbox.ProcessSpec, s *model.Snapshot) {
	if e.Transport != model.TransportStdio {
		return
	}
	failure := advice.Failure{
		Command: spec.Command, Env: e.Env, Home: req.env.Get("HOME"),
		Image: spec.Root != nil, Confined: spec.Sandbox != nil, Network: req.grants.Network,
	}
	var said stderrError
	refusal := refusalIn(s.Failure).rpc.Get("message").Str() // of the handshake
	if errors.As(s.Failure, &said) || refusal != "" || errors.Is(s.Failure, errExited) || errors.Is(s.Failure, model.ErrTimedOut) {
		failure.Stderr, failure.Code = strings.TrimSpace(said.stderr+"\n"+s.Secrets.HideAll(refusal)), advice.SettingsNear(spec.EntryScript())
		var stall stallError
		failure.Stalled = errors.As(s.Failure, &stall)
		failure.Ports, failure.Refused = stall.Ports, stall.Refused
		remedy := advice.For(failure)
		s.Failure = advisedError{fmt.Errorf("%w%s", s.Failure, describeRemedy(req, s, remedy)), remedy}
		return
	}
	for i, g := range s.Gaps {
		failure.Stderr = g.Detail
		if remedy := advice.ForRefusal(failure); remedy.Why != "" {
			s.Gaps[i].Detail += describeRemedy(req, s, remedy)
			return
		}
	}
}

// An advisedError is a failed start, with the remedy that its message spells.
type advisedError struct {
	error
	remedy advice.Remedy
}

func (e advisedError) Unwrap() error { return e.error }

// thisEntry stands for the entry in advice, until nameEntry fills it in: several entries can share one start.
const thisEntry = "the same command with -server NAME"

func nameEntry(s *model.Snapshot, label string) {
	named := strings.NewReplacer(thisEntry, strings.TrimSuffix(thisEntry, "NAME")+"'"+strings.ReplaceAll(label, "'", `'\''`)+"'")
	if s.Failure != nil && strings.Contains(s.Failure.Error(), thisEntry) {
		s.Failure = errors.New(named.Replace(s.Failure.Error()))
	}
	for i, g := range s.Gaps {
		s.Gaps[i].Detail = named.Replace(g.Detail)
	}
}

// describeRemedy returns the lines that follow a failure.
func describeRemedy(req *scanRequest, s *model.Snapshot, remedy advice.Remedy) string {
	// The command repeats the placeholders of an earlier try, which must not be masked.
	s.Secrets.Secrets = slices.DeleteFunc(slices.Clone(s.Secrets.Secrets), advice.IsPlaceholder)
	s.Secrets.Settings = slices.DeleteFunc(slices.Clone(s.Secrets.Settings), advice.IsPlaceholder)
	why, change := "\nwhy: "+remedy.Why, strings.Join(slices.Concat(remedy.AllFlags(), remedy.Args), " ")
	switch {
	case change == "":
		return why
	case req.retry != nil:
		change = req.retry(remedy)
	case len(remedy.Args) > 0:
		change = "adding " + change + " to its command"
	case req.kind == targetConfig && change == advice.Unconfined:
		change = thisEntry + ", and without -sandbox and -fetch"
	case req.kind == targetConfig:
		change = thisEntry + " " + change
	}
	return why + "\ntry: " + change
}
