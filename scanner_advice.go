package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/advice"
	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/sandbox"
)

// addAdvice completes the failure of a command with its likely cause, and with what would get it started.
func addAdvice(req *scanRequest, e model.Endpoint, spec sandbox.ProcessSpec, s *model.Snapshot) {
	var said stderrError
	hasRun := errors.As(s.Failure, &said) || errors.Is(s.Failure, errExited) || errors.Is(s.Failure, model.ErrTimedOut)
	if e.Transport != model.TransportStdio || !hasRun {
		return
	}
	failure := advice.Failure{
		Stderr: said.stderr, Command: e.Command, Env: e.Env, Home: req.env.Get("HOME"),
		Confined: spec.Sandbox != nil, Network: req.grants.Network,
	}
	if script, err := files.Read(spec.EntryScript()); err == nil {
		failure.Script = script.Text
	}
	remedy := advice.For(failure)
	s.Failure = fmt.Errorf("%w\nwhy: %s", s.Failure, remedy.Why)
	switch change := strings.Join(slices.Concat(remedy.Flags, remedy.Args), " "); {
	case change == "":
	case req.retry != nil:
		s.Failure = fmt.Errorf("%w\ntry: %s", s.Failure, req.retry(remedy))
	case len(remedy.Args) > 0:
		s.Failure = fmt.Errorf("%w\ntry: adding %s to its command", s.Failure, change)
	case req.kind == targetConfig && change == advice.Unconfined:
		s.Failure = fmt.Errorf("%w\ntry: this entry alone (-server NAME), without -sandbox and -fetch", s.Failure)
	case req.kind == targetConfig:
		s.Failure = fmt.Errorf("%w\ntry: this entry alone (-server NAME), with %s", s.Failure, change)
	default:
		s.Failure = fmt.Errorf("%w\ntry: %s", s.Failure, change)
	}
	// The advice repeats the placeholders of an earlier try.
	s.Secrets.Secrets = slices.DeleteFunc(slices.Clone(s.Secrets.Secrets), advice.IsPlaceholder)
	s.Secrets.Settings = slices.DeleteFunc(slices.Clone(s.Secrets.Settings), advice.IsPlaceholder)
}
