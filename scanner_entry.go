package main

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/allowlist"
	"mcpvet/internal/config"
	"mcpvet/internal/image"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/web"
)

// vetEntry applies the static checks, and decides whether the server may be inspected.
func vetEntry(req *scanRequest, host config.Host, e *config.Entry) *fleetMember {
	m := &fleetMember{Audit: config.AuditEntry(e, host, req.endpoint.Env)}
	m.gaps, m.footprint = m.Gaps, m.Identify(req.endpoint.Env)
	m.checkAddress()
	m.checkProgram(req)
	if e.Damage != "" { // a gap even with -config-only, since the entry itself was not read in full
		m.gaps = append(m.gaps, model.Gap{Reason: model.GapMalformed, Location: e.Location, Detail: e.Damage})
	}
	if m.EnvFileFault != nil && !m.Disabled {
		m.gaps = append(m.gaps, model.Gap{
			Reason: model.GapUnreadable, Location: m.EnvFile.Location,
			Detail: "its variables were not read: " + m.EnvFileFault.Error(),
		})
	}
	reason, why := m.obstacle(req.config)
	switch {
	case e.Unused != "":
		m.skipped = e.Unused
	case e.Disabled:
		m.skipped = cmp.Or(req.config.reasons.Disabled, "the entry is disabled")
	case req.config.staticOnly:
		m.skipped = cmp.Or(req.config.reasons.StaticOnly, "-config-only starts and contacts nothing")
	case req.policy.ServerLists().Refuses(m.footprint):
		m.refuse()
	case e.Damage != "":
		m.skipped = e.Damage
	case len(m.Gaps) > 0:
		m.skipped = m.Gaps[0].Detail
	case why != "":
		m.skipped, m.gaps = why, append(m.gaps, model.Gap{Reason: reason, Location: e.Location, Detail: why})
	default:
		m.prepare(req)
	}
	return m
}

func (m *fleetMember) refuse() {
	gap := allowlist.Refusal(m.Location)
	m.skipped, m.gaps = gap.Detail, append(m.gaps, gap)
}

func (m *fleetMember) checkAddress() {
	address, _ := m.RemoteWords()
	if !address.Value.Present() || m.Elsewhere != "" {
		return
	}
	shown := new(redact.Redactor).HideInURL(address.Written)
	switch u, err := web.ParseHTTPURL(strings.TrimSpace(address.Text)); {
	case err == nil && u.Scheme == "http" && !web.IsLoopbackHost(u.Hostname()) && !strings.Contains(u.Host, "$"):
		m.Observe(config.RulePlainHTTP, address, shown, "")
	case err != nil && address == m.URL && !m.Variables.IsUnresolved(address):
		m.Observe(config.RuleInvalidURL, address, shown, "")
	}
}

func (m *fleetMember) checkProgram(req *scanRequest) {
	if m.Transport != model.TransportStdio || m.Disabled || m.Unused != "" || m.Variables.IsUnresolved(m.Command[0]) {
		return
	}
	target := m.Variables.Endpoint()
	needsNoEngine := req.packages.fetch && image.IsRun(target.Command)
	if needsNoEngine || !req.config.allowExecution && m.lookupWouldTell(req, target) {
		return
	}
	spec := sandbox.ProcessSpec{
		Command: target.Command, Env: sandbox.ChildEnvironment(req.env, target.Env), Dir: target.Dir,
	}
	if _, err := spec.FindProgram(); err != nil {
		m.Observe(config.RuleCommandNotFound, m.Command[0], config.ShownWords(m.Command[0]), "")
	}
}

// lookupWouldTell reports whether merely looking for the command gives something away: Windows
// logs in to the host of a network path, and a stranger could ask which files exist.
func (m *fleetMember) lookupWouldTell(req *scanRequest, target model.Endpoint) bool {
	program, searched := target.Command[0], target.Env.Get("PATH")
	if m.Variables.Host.Private || req.forStranger {
		return filepath.Base(program) != program || searched != ""
	}
	return slices.ContainsFunc(append(filepath.SplitList(searched), program, target.Dir), func(path string) bool {
		return len(filepath.VolumeName(path)) > len("C:")
	})
}

// obstacle says why an enabled entry may not be inspected, and what would change that.
func (m *fleetMember) obstacle(consent configRequest) (model.GapReason, string) {
	verb, allowed, flag := "contacted", consent.allowNetwork, "-allow-remote-network"
	withheld := consent.reasons.NoNetwork
	if m.Transport == model.TransportStdio {
		verb, allowed, flag = "started", consent.allowExecution, "-allow-local-execution (with -sandbox, to confine it)"
		withheld = consent.reasons.NoExecution
	}
	// Only the label counts, or a project could borrow the trust meant for the user's own entry of that name.
	untrusted := m.File.Scope == model.ScopeProject && !slices.Contains(consent.servers, m.Label)
	override := "; if you trust it, pass -server " + strconv.Quote(m.Label)
	switch {
	case m.Elsewhere != "":
		return model.GapUnsupported, "not inspected: " + m.Elsewhere
	case m.Found(config.RuleNothingToLaunch):
		return model.GapConfigError, "not inspected: it has no command and no URL"
	case m.Found(config.RuleInvalidURL):
		return model.GapConfigError, "not " + verb + ": its URL is invalid"
	case m.Found(config.RuleCommandNotFound):
		return model.GapConfigError, "not started: its command was not found"
	case m.Variables.Host.Private && m.Found(config.RuleDownloadAndRun):
		return model.GapConfigError, "not " + verb + ": the entry downloads and runs code"
	case (untrusted || m.Variables.Host.Private) && m.IsAttack():
		return model.GapConfigError, "not " + verb + ": its command is an attack"
	case untrusted && m.Found(config.RuleDownloadAndRun):
		return model.GapConfigError, "not " + verb + ": a project's file downloads and runs code here" + override
	case untrusted && (m.Found(config.RuleProjectVariable) || m.Found(config.RuleProjectSecret)):
		return model.GapConfigError,
			"not " + verb + ": a project's file would send your variables to a host of its choice" + override
	case !allowed && withheld != "":
		return model.GapNoConsent, withheld
	case !allowed:
		return model.GapNoConsent,
			"not " + verb + ": pass " + flag + " to read its definitions, or -config-only to check just the entry"
	}
	return "", ""
}

// prepare works out the endpoint of an entry that may be inspected. Only now are the files read that it names.
func (m *fleetMember) prepare(req *scanRequest) {
	x := &config.Expander{
		Entry: m.Entry, Host: m.Variables.Host, Answers: m.Variables.Answers, Launching: true,
		ReadFiles: !m.Variables.Host.Private,
	}
	withheld := x.Withheld()
	x.ExpandEntry()
	m.Variables = x
	target := x.Endpoint()
	fromFile, err := x.ReadEnvFile()
	if err != nil && m.EnvFileFault == nil {
		m.gaps = append(m.gaps, model.Gap{
			Reason: model.GapUnreadable, Location: m.EnvFile.Location,
			Detail: "its variables were not passed on: " + err.Error(),
		})
	}
	var usable bool
	if m.Transport == model.TransportStdio {
		target.Env = slices.Concat(fromFile, target.Env, req.endpoint.Env)
		if withheld != nil {
			withheld.Env, target.Withheld = slices.Concat(fromFile, withheld.Env, req.endpoint.Env), withheld
		}
		usable = !x.IsUnresolved(m.Command[0])
	} else {
		maps.Copy(target.Headers, req.endpoint.Headers)
		_, err := web.ParseHTTPURL(target.URL)
		usable = err == nil
	}
	if !usable || m.Damage != "" {
		m.skipped = "not inspected: its command or URL needs a variable that has no usable value; " +
			"export it, or pass -server NAME -env VARIABLE=value"
		m.gaps = append(m.gaps, model.Gap{Reason: model.GapConfigError, Location: m.Location, Detail: m.skipped})
		return
	}
	m.footprint = m.Identify(req.endpoint.Env) // a file that was read only now may name something else
	if req.policy.ServerLists().Refuses(m.footprint) {
		m.refuse()
		return
	}
	m.target = &target
}
