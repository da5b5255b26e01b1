package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"mcpvet/internal/allowlist"
	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/install"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/osv"
	"mcpvet/internal/packages"
	"mcpvet/internal/redact"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/source"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

// packageOptions say which package to read, and where from.
type packageOptions struct {
	wanted   model.Release // zero for a local archive, which is the request's path
	registry string

	fetch        bool // install what a command such as npx would; see collectFetched
	fetchTimeout time.Duration
}

// collectPackage downloads or opens a package and reads it, without running any of it.
func collectPackage(ctx context.Context, req *scanRequest) (collection, error) {
	s := model.NewSnapshot(model.TransportPackage, files.DisplayPath(req.path))
	hideProxyPasswords(s, req.env)
	// A package that is merely not allowed yet is read all the same: that is how it comes to be approved.
	if wanted := req.packages.wanted; wanted.Ecosystem != "" {
		s.Address, s.Footprint = wanted.Coordinate(), model.PublicFootprint(model.PackageRun(wanted))
		if req.policy.serverLists().Denies(s.Footprint) {
			s.AddGaps([]model.Gap{allowlist.Refusal("")})
			return collection{servers: []*model.Snapshot{s}}, nil
		}
	}
	d, err := obtainPackage(ctx, req, s)
	var p *packages.Unpacked
	if err == nil {
		req.progress("unpacking")
		p, err = d.Unpack(ctx, s)
	}
	if s.Origin != nil {
		s.Origin.HideSecrets(&s.Secrets)
	}
	if err != nil {
		s.Failure = err
		return collection{servers: []*model.Snapshot{s}}, nil
	}
	if d.Registry != "" {
		s.Address = d.Coordinate()
	} else {
		s.Footprint = footprintOfArchive(p.Self.Release)
	}
	code, read := readPackageSource(ctx, req, p, s)
	s.Inventory, s.Code = read.Inventory, code.Pin()
	s.Absorb(read.Ledger)
	if s.Info.Get("name").Str() == "" && p.Self.Name != "" {
		s.Info = document.ToJSON(clientIdentity{Name: p.Self.Name, Version: p.Self.Version})
	}
	if !req.listOnly {
		code.Inspect(ctx, s)
	}
	for _, held := range code {
		if held.Self.Ecosystem != "" && held.Self.Name != "" {
			s.Dependencies = append(s.Dependencies, held.Self)
		}
	}
	if req.advisories.wanted() {
		(&packages.DependencyTree{Files: p.Files, Published: true, Into: s}).ReadDependencies(ctx)
	}
	return collection{servers: []*model.Snapshot{s}}, nil
}

// readPackageSource follows a downloaded package that has no tools of its own into
// its dependencies, and keeps those if the tools are there.
func readPackageSource(ctx context.Context, req *scanRequest, p *packages.Unpacked, s *model.Snapshot) (
	packages.ServerCode, *model.Snapshot) {
	hasTools := func(read *model.Snapshot) bool { return len(read.Lists[model.ListTools].Items) > 0 }
	alone := packages.ServerCode{p}
	read := readServerCode(ctx, req, alone, s)
	if hasTools(read) || req.packages.wanted.Ecosystem == "" { // a local archive is read without a network
		return alone, read
	}
	answers := managerAnswers{}
	followed := p.FollowDownloads(ctx, source.IsSDK, func(wanted model.Release) (packages.Download, error) {
		return downloadRelease(ctx, req, wanted, &s.Secrets, answers)
	})
	if len(followed) > 1 {
		if further := readServerCode(ctx, req, followed, s); hasTools(further) {
			return followed, further
		}
	}
	return alone, read
}

// readServerCode reads the source of a server's packages into a snapshot of its own. s is what is known of the server.
func readServerCode(ctx context.Context, req *scanRequest, code packages.ServerCode, s *model.Snapshot) *model.Snapshot {
	files, followed := code.Files()
	read := model.NewSnapshot(model.TransportPackage, s.Address)
	readSource(ctx, req, read, files, source.Options{Published: true, Listed: s.WasListed(), Followed: followed})
	return read
}

// readSource gives the reading of code a -timeout of its own.
func readSource(ctx context.Context, req *scanRequest, s *model.Snapshot, files fs.FS, options source.Options) {
	req.progress("reading source")
	ctx, cancel := context.WithTimeoutCause(ctx, req.timeout, fmt.Errorf("it %w after %v (see -timeout)", model.ErrTimedOut, req.timeout))
	defer cancel()
	options.ListOnly = req.listOnly
	source.Read(ctx, s, files, options)
}

// footprintOfArchive goes by the name that a local archive claims, which is enough to deny it and not to allow it.
func footprintOfArchive(claimed model.Release) model.Footprint {
	runs := []model.Run{{Kind: model.RunUnknown, Name: "a local archive, which can claim any name"}}
	if claimed.Ecosystem != "" && claimed.Name != "" {
		runs = append(runs, model.PackageRun(claimed))
	}
	return model.PublicFootprint(runs...)
}

func obtainPackage(ctx context.Context, req *scanRequest, s *model.Snapshot) (packages.Download, error) {
	wanted := req.packages.wanted
	if wanted.Ecosystem == "" {
		return packages.ReadLocalArchive(req.path)
	}
	return downloadRelease(ctx, req, wanted, &s.Secrets, managerAnswers{})
}

// managerAnswers keeps what npm or go said during one scan, since each question takes them half a second.
type managerAnswers map[string]string

func downloadRelease(ctx context.Context, req *scanRequest, wanted model.Release, secrets *redact.Redactor, answers managerAnswers) (
	packages.Download, error) {
	config, err := req.tls.Load()
	if err != nil {
		return packages.Download{}, err
	}
	web := web.NewFetcher(config, req.timeout)
	defer web.Close()
	settings := packages.RegistrySettings{Address: req.packages.registry, Env: req.env, Secrets: secrets}
	settings.Dir, _ = os.Getwd() // without one there are no settings of a project
	settings.Ask = func(command ...string) string {
		question := strings.Join(command, " ")
		if _, asked := answers[question]; !asked {
			answers[question] = askPackageManager(ctx, req, command)
		}
		return answers[question]
	}
	req.progress("downloading")
	d, err := packages.DownloadRelease(ctx, web, settings, wanted)
	if err != nil {
		return d, fmt.Errorf("%s: %w", wanted.Coordinate(), err)
	}
	return d, nil
}

// askPackageManager runs the operator's own npm or go for a setting, and keeps it off the network.
func askPackageManager(ctx context.Context, req *scanRequest, command []string) string {
	quiet := model.Environment{"npm_config_update_notifier=false", "npm_config_logs_max=0", "GOTOOLCHAIN=local"}
	p, err := sandbox.StartProcess(sandbox.ProcessSpec{Command: command, Env: slices.Concat(req.env, quiet)})
	if err != nil {
		return ""
	}
	defer p.Stop()
	ctx, cancel := context.WithTimeout(ctx, req.timeout)
	defer cancel()
	defer context.AfterFunc(ctx, p.Stop)()
	answer, err := io.ReadAll(io.LimitReader(p.Stdout, limits.EchoBytes))
	if err != nil || !sandbox.ClosedWithin(p.Exited, sandbox.ProcessGrace) || p.ExitErr != nil {
		return ""
	}
	return string(answer)
}

// collectSource reads the source tree that -source names.
func collectSource(ctx context.Context, req *scanRequest) (collection, error) {
	if info, err := os.Stat(req.path); err != nil {
		return collection{}, files.Error(req.path, err)
	} else if !info.IsDir() {
		return collection{}, fmt.Errorf("%s: not a folder; give -source the folder that holds the server's code", req.path)
	}
	// A root refuses to open anything outside the tree, even if a link changes during the scan.
	root, err := os.OpenRoot(req.path)
	if err != nil {
		return collection{}, files.Error(req.path, err)
	}
	defer root.Close()
	s := model.NewSnapshot(model.TransportSource, files.DisplayPath(req.path))
	readSource(ctx, req, s, root.FS(), source.Options{Prefix: s.Address})
	if req.advisories.wanted() {
		(&packages.DependencyTree{Files: root.FS(), Root: s.Address, Into: s}).ReadDependencies(ctx)
	}
	return collection{servers: []*model.Snapshot{s}}, nil
}

// advisoryOptions say where advisories come from.
type advisoryOptions struct {
	databases []string
	online    bool
	address   string // of a mirror of the API
}

func (o advisoryOptions) wanted() bool { return len(o.databases) > 0 || o.online }

// checkDependencies compares the packages of all servers with the advisories,
// in one pass over the data. An error means that -osv-db names no database.
func checkDependencies(ctx context.Context, req *scanRequest, servers []*model.Snapshot) error {
	var releases []model.Release
	listed := map[model.Release]bool{}
	for _, s := range servers {
		for _, d := range s.Dependencies {
			if isNamedPackage(s, d) {
				s.Observations = append(s.Observations, packages.Lookalike(d)...)
			}
			if r, ok := releaseToLookUp(d); ok && !listed[r] {
				listed[r], releases = true, append(releases, r)
			}
		}
	}
	if !req.advisories.wanted() {
		for _, s := range servers {
			s.SkipUnasked(model.OSVAnalyzer, "-osv-db PATH, or -osv-online")
		}
		return nil
	}
	req.progress("looking up advisories")
	answer, err := lookUpAdvisories(ctx, req, releases)
	if err != nil {
		return err
	}
	if !answer.Data.AsOf.IsZero() {
		answer.Data.AgeDays = max(0, int(time.Since(answer.Data.AsOf)/(24*time.Hour)))
	}
	for _, s := range servers {
		applyAdvisories(s, answer)
	}
	return nil
}

// noteInstalledCopies adds a gap for a package that npx would take from the working folder, as it is installed there.
func noteInstalledCopies(req *scanRequest, s *model.Snapshot) {
	for _, d := range s.Dependencies {
		if req.advisories.wanted() && d.Ecosystem == model.EcosystemNPM && files.IsRegular("node_modules/"+d.Name+"/package.json") {
			s.DependenciesMissed = true
			s.AddGap(model.GapUnchecked, d.Coordinate(), "it runs from node_modules here, whose versions were not looked up; "+
				"check those with -source . or a fresh installation with -fetch")
		}
	}
}

// isNamedPackage reports whether d is the package that is scanned or started, whose name someone typed.
func isNamedPackage(s *model.Snapshot, d model.Dependency) bool {
	if s.Origin != nil {
		return d.Release == s.Origin.Release()
	}
	return s.Transport != model.TransportSource
}

// releaseToLookUp gives a dependency without an exact version one that stands in.
func releaseToLookUp(d model.Dependency) (model.Release, bool) {
	switch r := d.Release; {
	case d.Unresolved != "":
		return r, false
	case model.IsExactVersion(r.Ecosystem, r.Version):
		return r, true
	case r.Version == "" || r.Version == "latest" || r.Version == "*":
		return model.Release{Ecosystem: r.Ecosystem, Name: r.Name, Version: osv.VersionNewest}, true
	}
	return model.Release{Ecosystem: d.Ecosystem, Name: d.Name, Version: osv.VersionAny}, true
}

func lookUpAdvisories(ctx context.Context, req *scanRequest, releases []model.Release) (*osv.Answer, error) {
	if !req.advisories.online {
		answer, err := osv.SearchDatabase(ctx, req.advisories.databases, releases)
		if err != nil {
			return nil, fmt.Errorf("-osv-db: %w", err)
		}
		return answer, nil
	}
	config, err := req.tls.Load()
	if err != nil {
		return nil, err
	}
	var secrets redact.Redactor
	service, err := web.NewService(cmp.Or(req.advisories.address, osv.PublicAPI), &secrets)
	if err != nil {
		return nil, fmt.Errorf("-osv-url: %w", err)
	}
	web := web.NewFetcher(config, req.timeout)
	defer web.Close()
	answer, outage := osv.API{Web: web, Service: service}.Ask(ctx, releases)
	if outage != nil {
		answer.Outage = "the OSV API failed: " + secrets.HideAll(outage.Error())
	}
	return answer, nil
}

// applyAdvisories gives one server its findings, and a gap for each package that cannot be called clean.
func applyAdvisories(s *model.Snapshot, answer *osv.Answer) {
	if len(s.Dependencies) == 0 && !s.DependenciesMissed {
		s.AddAnalyzer(model.OSVAnalyzer, model.AnalyzerSkipped, "no package or dependency of this server is known")
		return
	}
	if answer.Outage != "" {
		s.AddAnalyzer(model.OSVAnalyzer, model.AnalyzerError, answer.Outage)
	}
	for _, fault := range answer.Faults {
		s.AddGap(fault.Reason, fault.Location, "part of the advisory database was not read: "+fault.Detail)
	}
	data := answer.Data
	for _, uses := range groupUses(s.Dependencies) {
		d := uses[0]
		why := cmp.Or(packages.WhyUnchecked(d), answer.Undecided[d.Release])
		if r, ok := releaseToLookUp(d); ok {
			s.Observations = append(s.Observations, osv.AdvisoryObservations(uses, answer.Matches[r])...)
		}
		if why == "" {
			data.Checked++
			continue
		}
		data.Unchecked++
		if why != osv.Unanswered { // the outage's own gap covers those
			location := d.Coordinate()
			if d.Position.Known() {
				location = d.Position.String()
			}
			s.AddGap(model.GapUnchecked, location, d.Coordinate()+" was not checked: "+why)
		}
	}
	s.Advisories = &data
	switch {
	case answer.Outage != "":
	case s.DependenciesMissed || data.Unchecked > 0 || len(answer.Faults) > 0:
		s.AddAnalyzer(model.OSVAnalyzer, model.AnalyzerPartial, data.String())
	default:
		s.AddAnalyzer(model.OSVAnalyzer, model.AnalyzerCompleted, data.String())
	}
}

// groupUses puts together the places that name one release, in the order in which they were found.
func groupUses(dependencies []model.Dependency) [][]model.Dependency {
	type identity struct {
		model.PackageKey
		version, unresolved string
	}
	var groups [][]model.Dependency
	index := map[identity]int{}
	for _, d := range dependencies {
		id := identity{d.Key(), d.Version, d.Unresolved}
		i, known := index[id]
		if !known {
			i, index[id], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], d)
	}
	return groups
}

// -fetch vets a command such as "npx -y NAME" as a whole. It installs the package without running any of it,
// lists the server in the sandbox, and reads the code that was listed. The three make one snapshot.

const defaultFetchTimeout = 5 * time.Minute

// fetchSlots bounds the installations at one time, which take far more memory and disk than a connection does.
var fetchSlots = make(chan struct{}, 4)

// collectServer is collectLive, unless the request asks to fetch what the endpoint's command would.
func collectServer(ctx context.Context, req *scanRequest, e model.Endpoint) (*model.Snapshot, error) {
	command, fetchable := config.ParsePackageCommand(e.Command)
	if !req.packages.fetch || !fetchable {
		return collectLive(ctx, req, e)
	}
	fetchSlots <- struct{}{}
	defer func() { <-fetchSlots }()

	e.Env = slices.Concat(e.Env, command.Env)
	s := e.NewSnapshot()
	hideProxyPasswords(s, req.env)
	tree, err := installPackage(ctx, req, e, command, &s.Secrets)
	if err != nil {
		s.Failure = err
		return s, ctx.Err()
	}
	defer tree.Remove()
	s, err = listInstalled(ctx, req, e, tree, s)
	if err != nil {
		return nil, err
	}
	s.AddGaps(tree.Gaps)
	tree.Record(s)
	s.Origin.HideSecrets(&s.Secrets)
	req.progress("reading " + text.Plural(1+len(tree.Dependencies), "package"))
	code := tree.ServerCode(namesOf(s.Lists[model.ListTools].Items), source.IsSDK)
	tree.Inspect(ctx, code, s)
	if !req.listOnly || !s.WasListed() {
		joinSource(s, readServerCode(ctx, req, code, s))
	}
	return s, ctx.Err()
}

func installPackage(ctx context.Context, req *scanRequest, e model.Endpoint, command model.PackageCommand,
	secrets *redact.Redactor) (*install.Tree, error) {
	limit := cmp.Or(req.packages.fetchTimeout, defaultFetchTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit,
		fmt.Errorf("the download %w after %v (see -fetch-timeout)", model.ErrTimedOut, limit))
	defer cancel()
	return install.Install(ctx, install.Request{
		Command: command, Dir: e.Dir, Operator: req.env, ServerEnv: e.Env,
		Registry: req.packages.registry, CACert: req.tls.CACert, Secrets: secrets, Progress: req.progress,
	})
}

// listInstalled starts the installed server in the sandbox. The snapshot goes by the command as it was written,
// which the one given describes. A server that cannot be listed is a gap, since there is still its code to judge.
func listInstalled(ctx context.Context, req *scanRequest, e model.Endpoint, tree *install.Tree,
	written *model.Snapshot) (*model.Snapshot, error) {
	s := written
	s.Failure = tree.StartError
	if tree.StartError == nil {
		confined := *req
		confined.sandbox = true
		e.Command = tree.Start
		e.Secrets = slices.Concat(e.Secrets, written.Secrets.Secrets)
		searched := cmp.Or(e.Env.Get("PATH"), req.env.Get("PATH"))
		e.Env = append(e.Env, "PATH="+tree.Programs+string(os.PathListSeparator)+searched)
		var err error
		s, err = collectLive(ctx, &confined, e)
		if err != nil {
			return nil, err
		}
		s.Address = written.Address
	}
	for i := range s.Analyzers {
		s.Analyzers[i].Reason = tree.Unplaced(s.Analyzers[i].Reason)
	}
	if s.Failure != nil && !errors.Is(s.Failure, sandbox.ErrUnavailable) { // which is a gap already
		s.AddGap(model.GapUnreachable, "listing", whyNotListed(s.Failure.Error(), tree))
	}
	for i := range s.Gaps {
		s.Gaps[i].Detail = tree.Unplaced(s.Gaps[i].Detail)
	}
	s.Failure = nil
	s.AddAnalyzer(model.FetchAnalyzer, model.CompletedIf(len(tree.Gaps) == 0), fmt.Sprintf("%s installed %s and %s, and ran none of their code",
		tree.Installer, tree.Server.Label(), text.Plural(len(tree.Dependencies), "other package")))
	return s, nil
}

var (
	nativeComplaint = text.LazyRegexp(`(?i)bindings file|\.node\b['"]|node-gyp|prebuil[dt]|native (?:module|binding|addon|build)` +
		`|postinstall|failed to install correctly`)
	missingComplaint = text.LazyRegexp(`(?i)required|missing|not (?:set|found|defined|provided|configured)|must be|please|KeyError` +
		`|\b(?:set|provide|need)s?\b`)
	variableName     = text.LazyRegexp(`\b[A-Z][A-Z0-9]+(?:_[A-Z0-9]+)+\b`)
	credentialOption = text.LazyRegexp(`--[a-z-]*(?:token|key)\b`)
	nodeErrorCode    = text.LazyRegexp(`^ERR_|^MODULE_NOT_FOUND$|^EAI_`)
)

// whyNotListed puts what the server seems to lack in front of the failure, which quotes its last words.
func whyNotListed(failure string, tree *install.Tree) string {
	_, said, _ := strings.Cut(failure, "“")
	said, _, _ = strings.Cut(said, "”")
	variables := slices.DeleteFunc(variableName().FindAllString(said, 5), nodeErrorCode().MatchString)
	option := credentialOption().FindString(said)
	const anyValueWillDo = " (it has no network, so a made-up value will often do)"
	lack := "the server was not listed"
	switch {
	case nativeComplaint().MatchString(said):
		lack = "the server needs a native build or a download by an install script to start, and -fetch runs no script"
	case len(variables) > 0 && missingComplaint().MatchString(said):
		lack = "the server needs a variable to start: try -env " + variables[0] + "=placeholder" + anyValueWillDo
	case option != "":
		lack = "the server seems to need a credential to start: try adding " + option + "=placeholder to its command" + anyValueWillDo
	case len(tree.Gaps) > 0:
		lack += ", perhaps for want of what was not installed"
	default:
		return lack + ": " + failure
	}
	failure, _, _ = strings.Cut(failure, "”") // without the general advice
	return lack + "; " + failure + "”"
}

func namesOf(definitions []model.Definition) (names []string) {
	for _, d := range definitions {
		names = append(names, d.Name())
	}
	return names
}

// joinSource adds what was read in the code to what the server listed. The listing is the inventory, so
// a definition that the code leaves open is no gap. Without a listing, the code's definitions stand in.
func joinSource(s, read *model.Snapshot) {
	if !s.WasListed() {
		s.Inventory = read.Inventory
		for kind := range s.Lists {
			s.Lists[kind].Complete = false
		}
		s.Absorb(read.Ledger)
		return
	}
	places := matchDefinitions(s, read)
	relocate := func(l model.Location) model.Location {
		if kind, i, ok := l.Definition(); ok {
			return places[kind][i]
		}
		return l
	}
	for _, o := range read.Observations {
		o.Position, o.Location = read.PlaceOf(&o).Position, relocate(o.Location)
		for i := range o.Related {
			o.Related[i].Location = relocate(o.Related[i].Location)
		}
		s.Observe(o)
	}
	s.AddGaps(read.Gaps)

	tools, found := s.Lists[model.ListTools].Items, 0
	for _, d := range tools {
		if d.Position.Known() {
			found++
		}
	}
	for _, run := range read.Analyzers {
		s.AddAnalyzer(run.Name, model.CompletedIf(len(read.Gaps) == 0),
			fmt.Sprintf("%d of the %s found in the code; %s", found, text.Plural(len(tools), "listed tool"), run.Reason))
	}
}

// matchDefinitions gives each listed definition its position in the code, and reports the tools that only the
// code has. It returns, for each definition of the code, its location in s.
func matchDefinitions(s, read *model.Snapshot) (places [len(model.ListKinds)][]model.Location) {
	var unlisted []string
	var first text.Position
	for _, kind := range model.ListKinds {
		listed := map[string]int{}
		for i, d := range s.Lists[kind].Items {
			listed[d.Name()] = i
		}
		for i, d := range read.Lists[kind].Items {
			if at, ok := listed[d.Name()]; ok {
				s.Lists[kind].Items[at].Position = d.Position
				places[kind] = append(places[kind], kind.Location(at))
				continue
			}
			// An option or a later day may bring it out, so the rules read it too.
			location := kind.Location(i).InListing("code")
			places[kind] = append(places[kind], location)
			s.AddPassage(location, d.Value)
			if kind == model.ListTools && s.Lists[kind].Complete && toolName().MatchString(d.Name()) {
				unlisted, first = append(unlisted, d.Name()), cmp.Or(first, d.Position)
			}
		}
	}
	if unlisted = slices.Compact(slices.Sorted(slices.Values(unlisted))); len(unlisted) > 0 {
		s.Observe(model.Observation{
			Rule: packages.RuleUnlistedTools, Location: model.At("code"), Position: first, Found: strings.Join(unlisted, " "),
			Detail: text.Plural(len(unlisted), "tool") + ": " + strings.Join(unlisted, ", "),
		})
	}
	return places
}

// toolName does not match the placeholder for a name that the code leaves open.
var toolName = text.LazyRegexp(`^[\w./:-]+$`)

// The rest of this file holds a package's code to a baseline, for -package as for -fetch.

func pinnedCode(s *model.Snapshot) document.Value {
	if s.Code == nil {
		return document.Value{}
	}
	return document.ToJSON(s.Code)
}

func restoreCode(s *model.Snapshot, part document.Value) { s.Code = decodeCode(part) }

// decodeCode gives an empty record for a damaged one, so that all the code is then new.
func decodeCode(part document.Value) *model.CodeRecord {
	var code model.CodeRecord
	if json.Unmarshal([]byte(part.Raw()), &code) != nil {
		return &model.CodeRecord{}
	}
	return &code
}

// compareCode makes one finding of all that has changed.
func (d *drift) compareCode(approved, found document.Value) {
	before, after := decodeCode(approved), decodeCode(found)
	if before.Installed != after.Installed { // an installer adds, renames and rewrites files
		d.notCompared("code", "code as the other of -fetch and -package reads it,")
		return
	}
	detail := packages.CompareCode(before, after).Describe()
	if detail == "" {
		return
	}
	if before.Label() != after.Label() {
		detail = "Approved as " + before.Label() + ", now " + after.Label() + ". " + detail
	}
	d.seen = append(d.seen, model.Observation{
		Rule: ruleChangedCode, Subject: after.Name, Location: model.At("code"), Detail: detail,
		Position: cmp.Or(d.record.source.Get("code").Position(), d.record.position()), Found: found.Raw(),
	})
}

var ruleChangedCode = driftRule("changed-code", model.SeverityHigh, "has other code than was approved",
	"A release can keep every definition and still do something else, as can any of its dependencies.")
