package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"mcpvet/internal/allowlist"
	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/memory"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/redact"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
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
	reasons        model.SkipReasons

	servers []string // the entries to scan; all if empty
	shard   model.Shard
	jobs    int // defaultJobs if 0
}

// collectConfig turns each entry of the configurations into a snapshot.
func collectConfig(ctx context.Context, req *scanRequest) (collection, error) {
	workDir, err := os.Getwd()
	if err != nil {
		return collection{}, fmt.Errorf("the working folder: %w", err)
	}
	host := config.Host{System: runtime.GOOS, WorkDir: workDir, Private: req.config.draft != ""}
	if !host.Private {
		host.Env = req.env
	}
	inventory, err := readConfigurations(req, host)
	if err != nil {
		return collection{}, err
	}
	entries, gaps, err := inventory.Finish()
	if err != nil {
		return collection{}, err
	}
	entries, err = pickEntries(entries, req)
	if err != nil {
		return collection{}, err
	}
	found := collection{several: true, gaps: gaps, subset: len(req.config.servers) > 0 || req.config.shard.Count > 1}
	for _, f := range inventory.Files {
		found.files = append(found.files, f.Name)
	}
	entries, found.shard = takeShard(entries, req.config.shard)

	members := make([]*fleetMember, len(entries))
	model.InParallel(len(entries), runtime.GOMAXPROCS(0), func(i int) { members[i] = vetEntry(req, host, entries[i]) })
	if err := inspectFleet(ctx, req, members); err != nil {
		return collection{}, err
	}
	for _, m := range members {
		found.servers = append(found.servers, m.snapshot())
	}
	err = found.addAgentFiles(ctx, req, host, inventory.Projects())
	// A gate that was pointed at the wrong folder would otherwise pass for ever.
	if len(found.files)+len(found.gaps)+len(found.agent.survey.AllItems()) == 0 && !req.config.discover && len(req.config.paths) > 0 {
		found.gaps = []model.Gap{{
			Reason: model.GapUnreadable, Location: files.DisplayPath(req.config.paths[0]),
			Detail: "there is no client's configuration, hook, skill or instruction file in this folder",
		}}
	}
	return found, err
}

// readConfigurations fails if nothing that the user named can be read. Otherwise what cannot be read is a gap.
func readConfigurations(req *scanRequest, host config.Host) (*config.Inventory, error) {
	inventory := config.NewInventory(host)
	if req.config.draft != "" {
		if err := inventory.AddText("the entry", model.ScopeDraft, req.config.draft); err != nil {
			return nil, err
		}
	}
	var failures []error
	for _, path := range req.config.paths {
		err := addConfigPath(inventory, path, req)
		if err != nil && !(config.ListsNoServers(err) && holdsAgentSettings(host, path)) {
			failures = append(failures, err)
			inventory.Gaps = append(inventory.Gaps, model.Gap{
				Reason: model.GapUnreadable, Location: files.DisplayPath(path), Detail: err.Error(),
			})
		}
	}
	if req.config.discover {
		req.progress("looking for configurations")
		inventory.Discover()
	} else if len(failures) > 0 && len(inventory.Files) == 0 {
		return nil, errors.Join(failures...)
	}
	return inventory, nil
}

func addConfigPath(inventory *config.Inventory, path string, req *scanRequest) error {
	if path != "-" {
		return inventory.AddPath(path)
	}
	content, err := files.ReadText(req.input, 0)
	if err != nil {
		return files.Error("standard input", err)
	}
	return inventory.AddText("standard input", model.ScopeFile, content)
}

// pickEntries applies -server. A name picks every entry that has it, unless credentials would go to them all.
func pickEntries(entries []*config.Entry, req *scanRequest) ([]*config.Entry, error) {
	if len(req.config.servers) == 0 {
		return entries, nil
	}
	picked := map[*config.Entry]bool{}
	for _, name := range req.config.servers {
		named := slices.DeleteFunc(slices.Clone(entries), func(e *config.Entry) bool {
			return e.Name != name && e.Label != name
		})
		hasCredentials := len(req.endpoint.Env)+len(req.endpoint.Headers) > 0
		if i := slices.IndexFunc(named, func(e *config.Entry) bool { return e.Label == name }); i >= 0 && hasCredentials {
			named = named[i : i+1] // not its other readings
		}
		switch {
		case len(named) == 0:
			return nil, fmt.Errorf("-server: no entry is named %q; there are %s", name, listLabels(entries))
		case len(named) > 1 && hasCredentials:
			return nil, fmt.Errorf("-server: say which %q is to get your -env or -header; there are %s", name,
				listLabels(named))
		}
		for _, e := range named {
			picked[e] = true
		}
	}
	return slices.DeleteFunc(entries, func(e *config.Entry) bool { return !picked[e] }), nil
}

func listLabels(entries []*config.Entry) string {
	var labels []string
	for _, e := range entries {
		labels = append(labels, e.Label)
	}
	shown := text.Clip(new(redact.Redactor).HideAll(strings.Join(labels, ", ")), 500)
	return strings.TrimSuffix(fmt.Sprintf("%d: %s", len(labels), shown), ": ")
}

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
	case req.policy.serverLists().Refuses(m.footprint):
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
	if !req.config.allowExecution && m.lookupWouldTell(target) {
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
func (m *fleetMember) lookupWouldTell(target model.Endpoint) bool {
	program, searched := target.Command[0], target.Env.Get("PATH")
	if m.Variables.Host.Private {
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
	if req.policy.serverLists().Refuses(m.footprint) {
		m.refuse()
		return
	}
	m.target = &target
}

// defaultJobs is well above the number of processors, since a scan mostly waits.
const defaultJobs = 16

const connectionAnalyzer = "connection"

// A fleetMember is one entry on its way to becoming a snapshot.
type fleetMember struct {
	*config.Audit
	footprint model.Footprint
	gaps      []model.Gap
	skipped   string          // why it is not inspected
	target    *model.Endpoint // nil unless it is to be
	live      *model.Snapshot // shared by all entries with the same target
}

// inspectFleet contacts each distinct target once, several at a time, each within its own timeout.
func inspectFleet(ctx context.Context, req *scanRequest, members []*fleetMember) error {
	groups := groupByTarget(members)
	quiet := *req
	quiet.progress = func(string) {}
	var done, held atomic.Int64
	report := func() {
		req.progress(fmt.Sprintf("%d of %s inspected", done.Load(), text.Plural(len(groups), "server")))
	}
	report()
	faults := make([]error, len(groups))
	claims := make([]memory.Claim, len(groups)) // what a server sent stays in memory after its connection has ended
	defer func() {
		for i := range claims {
			claims[i].Release()
		}
	}()
	model.InParallel(len(groups), cmp.Or(req.config.jobs, defaultJobs), func(i int) {
		if ctx.Err() != nil {
			return
		}
		var live *model.Snapshot
		if held.Load() <= limits.FleetBytes {
			live, faults[i] = collectServer(ctx, &quiet, *groups[i][0].target)
			if live != nil {
				held.Add(definitionBytes(live))
				claims[i].Grow(definitionBytes(live))
			}
		}
		for _, m := range groups[i] {
			m.live = live
			if live == nil {
				m.skipped = fmt.Sprintf("not inspected: the servers before it sent more than the limit of %d MB; "+
					"split the list with -shard", limits.FleetBytes>>20)
				m.gaps = append(m.gaps, model.Gap{Reason: model.GapLimit, Location: m.Location, Detail: m.skipped})
			}
		}
		done.Add(1)
		report()
	})
	return cmp.Or(faults...)
}

func groupByTarget(members []*fleetMember) [][]*fleetMember {
	var groups [][]*fleetMember
	index := map[string]int{}
	for _, m := range members {
		if m.target == nil {
			continue
		}
		t := m.target
		values := map[string]string{} // the order of variables does not matter, except that the last of a name wins
		for _, pair := range t.Env {
			name, value, _ := strings.Cut(pair, "=")
			values[name] = value
		}
		key := fmt.Sprintf("%q %q %q %q %q %q", t.Transport, t.Command, values, t.Dir, t.URL, t.Headers)
		i, known := index[key]
		if !known {
			i, index[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], m)
	}
	return groups
}

func definitionBytes(s *model.Snapshot) (size int64) {
	sizeOf := func(v document.Value) int64 { return int64(len(v.Raw())) + v.IndexBytes() }
	for _, list := range s.Lists {
		for _, d := range list.Items {
			size += sizeOf(d.Value)
		}
	}
	for _, p := range s.Passages {
		size += sizeOf(p.Value)
	}
	return size + sizeOf(s.Instructions) + sizeOf(s.Info) + sizeOf(s.Capabilities)
}

// snapshot joins what the entry says to what the server said, if it was asked.
func (m *fleetMember) snapshot() *model.Snapshot {
	s := model.NewSnapshot(model.TransportConfig, "")
	if m.live != nil {
		s = m.live.Copy()
		s.Failure = explainForEntry(s.Failure)
	} else {
		s.AddAnalyzer(connectionAnalyzer, model.AnalyzerSkipped, m.skipped)
	}
	launch := m.Launch()
	s.Endpoints = slices.Concat([]model.Endpoint{m.Written(), m.Variables.Endpoint()}, s.Endpoints)
	s.Secrets.Merge(launch.Secrets)
	s.Secrets.Merge(m.Variables.Endpoint().Launch().Secrets)
	s.Secrets.Disclose(launch.Command + launch.URL)
	s.Secrets.Secrets = slices.DeleteFunc(s.Secrets.Secrets, m.isPublic)
	s.Secrets.Settings = slices.DeleteFunc(s.Secrets.Settings, m.isPublic)

	s.Name, s.Address = s.Secrets.HideAll(m.Label), launch.Command+launch.URL
	s.Launch, s.Hidden = launch.JSON(), launch.Hidden
	s.Position, s.Clients, s.Footprint = m.At, m.Audiences, m.footprint
	s.Entry = m.Origin(&s.Secrets)
	s.Entry.Inspected = m.live != nil
	if m.Found(config.RulePlainHTTP) {
		s.Observations = slices.DeleteFunc(s.Observations, func(o model.Observation) bool {
			return o.Rule == ruleCleartextHTTP
		})
	}
	s.Observations = append(s.Observations, m.Seen...)
	for _, d := range m.Dependencies {
		// An installation knows better than the command. A disabled entry is checked, but is no gap.
		if s.Code == nil && (!m.Disabled || packages.WhyUnchecked(d) == "") {
			s.Dependencies = append(s.Dependencies, d)
		}
	}
	s.AccountForFailure()
	s.AddGaps(m.gaps)
	return s
}

// isPublic reports whether the value of a variable or header is something that a report has to show
// anyway: the entry's name, or a folder above its file.
func (m *fleetMember) isPublic(value string) bool {
	isName := strings.Contains(m.Label, value) || strings.Contains(m.At.File, value)
	return isName && !slices.Contains(m.Credentials, value)
}

// explainForEntry completes a hint about -env, which reaches only the entries that are named.
func explainForEntry(failure error) error {
	if errors.Is(failure, errExited) {
		return fmt.Errorf("%w\nset a variable in the entry, or give -env together with -server NAME", failure)
	}
	return failure
}

// takeShard deals the entries out like cards, keeping those that are written
// alike together. It goes by nothing that differs between the shards' machines.
func takeShard(entries []*config.Entry, part model.Shard) ([]*config.Entry, model.Shard) {
	if part.Count == 0 {
		return entries, part
	}
	launches := map[*config.Entry]string{}
	var list []string
	for _, e := range entries {
		launches[e] = e.AsWritten().Launch().JSON().Raw()
		list = append(list, e.Label+" "+launches[e])
	}
	slices.Sort(list)
	digest := sha256.Sum256(text.AppendFields(nil, list...))
	part.List = hex.EncodeToString(digest[:8])

	distinct := slices.Compact(slices.Sorted(maps.Values(launches)))
	return slices.DeleteFunc(entries, func(e *config.Entry) bool {
		rank, _ := slices.BinarySearch(distinct, launches[e])
		return rank%part.Count+1 != part.Index
	}), part
}

// mergeShards makes one scan of the shards' reports in a folder. A shard that is missing is a gap.
func (c *collection) mergeShards(dir string) {
	first, copies := c.merged[0], map[int]int{}
	mismatch := func(detail string) {
		c.gaps = append(c.gaps, model.Gap{Reason: model.GapShard, Location: files.DisplayPath(dir), Detail: detail})
	}
	for _, part := range c.merged {
		if part.Count != first.Count || part.List != first.List {
			mismatch(fmt.Sprintf("shards %s and %s were cut from different lists, so servers may be missing; "+
				"scan them all again from the same files", first, part))
			continue
		}
		copies[part.Index]++
		if copies[part.Index] == 2 {
			mismatch(fmt.Sprintf("shard %s is there more than once", part))
		}
	}
	var missing []string
	for index := 1; index <= min(first.Count, limits.ConfigEntries); index++ {
		if copies[index] == 0 {
			missing = append(missing, model.Shard{Index: index, Count: first.Count}.String())
		}
	}
	if len(missing) > 0 {
		mismatch("there is no report of shard " + strings.Join(missing, ", "))
		c.subset = true
	}
	c.gaps = config.WithoutRepeats(c.gaps) // each shard read the same files
	slices.SortStableFunc(c.servers, func(a, b *model.Snapshot) int {
		return cmp.Or(cmp.Compare(a.Position.File, b.Position.File), cmp.Compare(a.Position.Line, b.Position.Line),
			cmp.Compare(a.Position.Column, b.Position.Column))
	})
}

// readSavedEntry restores what a saved report says of the configuration that a server came from.
func readSavedEntry(s *model.Snapshot, report document.Value) error {
	saved := report.Get("config")
	if !saved.Present() {
		return nil
	}
	s.Entry = &model.ConfigOrigin{}
	if err := json.Unmarshal([]byte(saved.Raw()), s.Entry); err != nil {
		return fmt.Errorf(`"config" is damaged: %w`, err)
	}
	s.Position = cmp.Or(s.Entry.Position, s.Position)
	s.Address = report.Get("meta", "serverUrl").Str()
	s.Transport = model.TransportKind(report.Get("meta", "transport").Str())
	return nil
}

// readSavedShard returns the zero shard for a report on a whole list.
func readSavedShard(root document.Value) (part model.Shard, err error) {
	if saved := root.Get("shard"); saved.Present() {
		if json.Unmarshal([]byte(saved.Raw()), &part) != nil || part.Index < 1 || part.Index > part.Count {
			return model.Shard{}, errors.New(`"shard" is damaged`)
		}
	}
	return part, nil
}
