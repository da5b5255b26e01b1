package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// A configRequest says which configurations to read, and what may be done with their entries.
type configRequest struct {
	paths    []string // files, folders to search, or "-" for the request's input
	discover bool
	// draft is an entry or a whole configuration that someone else sent. None of
	// the operator's variables is expanded in it, and no file that it names is read.
	draft string

	allowNetwork   bool
	allowExecution bool
	staticOnly     bool // leaving entries uninspected is the intent, and no gap

	servers []string // the entries to scan; all if empty
	shard   shard
	jobs    int // defaultJobs if 0
}

// collectConfig turns each entry of the configurations into a snapshot.
func collectConfig(ctx context.Context, req *scanRequest) (collection, error) {
	workDir, err := os.Getwd()
	if err != nil {
		return collection{}, fmt.Errorf("the working folder: %w", err)
	}
	host := configHost{system: runtime.GOOS, workDir: workDir, private: req.config.draft != ""}
	if !host.private {
		host.env = req.env
	}
	inventory, err := readConfigurations(req, host)
	if err != nil {
		return collection{}, err
	}
	entries, gaps, err := inventory.finish()
	if err != nil {
		return collection{}, err
	}
	if entries, err = pickEntries(entries, req); err != nil {
		return collection{}, err
	}
	found := collection{several: true, gaps: gaps, subset: len(req.config.servers) > 0 || req.config.shard.Count > 1}
	for _, f := range inventory.files {
		found.files = append(found.files, f.name)
	}
	entries, found.shard = takeShard(entries, req.config.shard)

	members := make([]*fleetMember, len(entries))
	inParallel(len(entries), runtime.GOMAXPROCS(0), func(i int) { members[i] = vetEntry(req, host, entries[i]) })
	if err := inspectFleet(ctx, req, members); err != nil {
		return collection{}, err
	}
	for _, m := range members {
		found.servers = append(found.servers, m.snapshot())
	}
	return found, nil
}

// readConfigurations fails if nothing that the user named can be read. Otherwise what cannot be read is a gap.
func readConfigurations(req *scanRequest, host configHost) (*configInventory, error) {
	inventory := newConfigInventory(host)
	if req.config.draft != "" {
		if err := inventory.addText("the entry", scopeDraft, req.config.draft); err != nil {
			return nil, err
		}
	}
	var failures []error
	for _, path := range req.config.paths {
		if err := addConfigPath(inventory, path, req); err != nil {
			failures = append(failures, err)
			inventory.gaps = append(inventory.gaps, gap{gapUnreadable, displayPath(path), err.Error()})
		}
	}
	if req.config.discover {
		req.progress("looking for configurations")
		inventory.discover()
	} else if len(failures) > 0 && len(inventory.files) == 0 {
		return nil, errors.Join(failures...)
	}
	return inventory, nil
}

func addConfigPath(inventory *configInventory, path string, req *scanRequest) error {
	if path != "-" {
		return inventory.addPath(path)
	}
	text, err := readText(req.input, 0)
	if err != nil {
		return fileError("standard input", err)
	}
	return inventory.addText("standard input", scopeFile, text)
}

// pickEntries applies -server. A name picks every entry that has it, unless credentials would go to them all.
func pickEntries(entries []*configEntry, req *scanRequest) ([]*configEntry, error) {
	if len(req.config.servers) == 0 {
		return entries, nil
	}
	picked := map[*configEntry]bool{}
	for _, name := range req.config.servers {
		named := slices.DeleteFunc(slices.Clone(entries), func(e *configEntry) bool { return e.name != name && e.label != name })
		switch {
		case len(named) == 0:
			return nil, fmt.Errorf("-server: no entry is named %q; there are %s", name, listLabels(entries))
		case len(named) > 1 && len(req.endpoint.env)+len(req.endpoint.headers) > 0:
			return nil, fmt.Errorf("-server: say which %q is to get your -env or -header; there are %s", name, listLabels(named))
		}
		for _, e := range named {
			picked[e] = true
		}
	}
	return slices.DeleteFunc(entries, func(e *configEntry) bool { return !picked[e] }), nil
}

func listLabels(entries []*configEntry) string {
	var labels []string
	for _, e := range entries {
		labels = append(labels, e.label)
	}
	return strings.TrimSuffix(fmt.Sprintf("%d: %s", len(labels), clip(new(redactor).hideAll(strings.Join(labels, ", ")), 500)), ": ")
}

// vetEntry applies the static checks, and decides whether the server may be inspected.
func vetEntry(req *scanRequest, host configHost, e *configEntry) *fleetMember {
	m := &fleetMember{configAudit: auditEntry(e, host, req.endpoint.env)}
	m.checkAddress()
	m.checkProgram(req)
	if e.damage != "" { // a gap even with -config-only, since the entry itself was not read in full
		m.gaps = append(m.gaps, gap{gapMalformed, e.location, e.damage})
	}
	reason, why := m.obstacle(req.config)
	switch {
	case e.disabled:
		m.skipped = "the entry is disabled"
	case req.config.staticOnly:
		m.skipped = "-config-only starts and contacts nothing"
	case e.damage != "":
		m.skipped = e.damage
	case why != "":
		m.skipped, m.gaps = why, append(m.gaps, gap{reason, e.location, why})
	default:
		m.prepare(req)
	}
	return m
}

func (m *fleetMember) checkAddress() {
	address, _ := m.remoteWords()
	if !address.value.present() || m.elsewhere != "" {
		return
	}
	shown := new(redactor).hideInURL(address.written)
	switch u, err := parseHTTPURL(strings.TrimSpace(address.text)); {
	case err == nil && u.Scheme == "http" && !isLoopbackHost(u.Hostname()) && !strings.Contains(u.Host, "$"):
		m.observe(rulePlainHTTP, address, shown, "")
	case err != nil && address == m.url && !m.variables.isUnresolved(address):
		m.observe(ruleInvalidURL, address, shown, "")
	}
}

func (m *fleetMember) checkProgram(req *scanRequest) {
	if m.transport != transportStdio || m.disabled || m.variables.isUnresolved(m.command[0]) {
		return
	}
	target := m.variables.endpoint()
	if !req.config.allowExecution && m.lookupWouldTell(target) {
		return
	}
	spec := processSpec{command: target.command, env: childEnvironment(req.env, target.env), dir: target.dir}
	if _, err := spec.findProgram(); err != nil {
		m.observe(ruleCommandNotFound, m.command[0], shownWords(m.command[0]), "")
	}
}

// lookupWouldTell reports whether merely looking for the command gives something away: Windows
// logs in to the host of a network path, and a stranger could ask which files exist.
func (m *fleetMember) lookupWouldTell(target endpoint) bool {
	program, searched := target.command[0], target.env.get("PATH")
	if m.variables.host.private {
		return filepath.Base(program) != program || searched != ""
	}
	return slices.ContainsFunc(append(filepath.SplitList(searched), program, target.dir), func(path string) bool {
		return len(filepath.VolumeName(path)) > len("C:")
	})
}

// obstacle says why an enabled entry may not be inspected, and what would change that.
func (m *fleetMember) obstacle(consent configRequest) (gapReason, string) {
	verb, allowed, flag := "contacted", consent.allowNetwork, "-allow-remote-network"
	if m.transport == transportStdio {
		verb, allowed, flag = "started", consent.allowExecution, "-allow-local-execution (with -sandbox, to confine it)"
	}
	// Only the label counts, or a project could borrow the trust meant for the user's own entry of that name.
	untrusted := m.file.scope == scopeProject && !slices.Contains(consent.servers, m.label)
	override := "; if you trust it, pass -server " + strconv.Quote(m.label)
	switch {
	case m.elsewhere != "":
		return gapUnsupported, "not inspected: " + m.elsewhere
	case m.found(ruleNothingToLaunch):
		return gapConfigError, "not inspected: it has no command and no URL"
	case m.found(ruleInvalidURL):
		return gapConfigError, "not " + verb + ": its URL is invalid"
	case m.found(ruleCommandNotFound):
		return gapConfigError, "not started: its command was not found"
	case m.variables.host.private && m.found(ruleDownloadAndRun):
		return gapConfigError, "not " + verb + ": the entry downloads and runs code"
	case untrusted && m.found(ruleDownloadAndRun):
		return gapConfigError, "not " + verb + ": a project's file downloads and runs code here" + override
	case untrusted && (m.found(ruleProjectVariable) || m.found(ruleProjectSecret)):
		return gapConfigError, "not " + verb + ": a project's file would send your variables to a host of its choice" + override
	case !allowed:
		return gapNoConsent, "not " + verb + ": pass " + flag + " to read its definitions, or -config-only to check just the entry"
	}
	return "", ""
}

// prepare works out the endpoint of an entry that may be inspected. Only now are the files read that it names.
func (m *fleetMember) prepare(req *scanRequest) {
	x := &configExpander{entry: m.configEntry, host: m.variables.host, answers: m.variables.answers, launching: true, readFiles: !m.variables.host.private}
	x.expandEntry()
	m.variables = x
	target := x.endpoint()
	fromFile, err := x.readEnvFile()
	if err != nil {
		m.gaps = append(m.gaps, gap{gapUnreadable, m.envFile.location, "its variables were not passed on: " + err.Error()})
	}
	var usable bool
	if m.transport == transportStdio {
		target.env = slices.Concat(fromFile, target.env, req.endpoint.env)
		usable = !x.isUnresolved(m.command[0])
	} else {
		maps.Copy(target.headers, req.endpoint.headers)
		_, err := parseHTTPURL(target.url)
		usable = err == nil
	}
	if !usable || m.damage != "" {
		m.skipped = "not inspected: its command or URL needs a variable that has no usable value; export it, or pass -server NAME -env VARIABLE=value"
		m.gaps = append(m.gaps, gap{gapConfigError, m.location, m.skipped})
		return
	}
	m.target = &target
}
