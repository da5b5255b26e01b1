// -fetch vets a command such as "npx -y NAME" as a whole. It installs the package without running any of it,
// lists the server in the sandbox, and reads the code that was listed. The three make one snapshot.

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"mcpvet/internal/config"
	"mcpvet/internal/install"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/source"
	"mcpvet/internal/text"
)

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
	secrets *text.Redactor) (*install.Tree, error) {
	limit := cmp.Or(req.packages.fetchTimeout, defaultFetchTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit,
		fmt.Errorf("the download %w after %v (see -fetch-timeout)", errTimedOut, limit))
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
	s.AddAnalyzer(model.FetchAnalyzer, completedIf(len(tree.Gaps) == 0), fmt.Sprintf("%s installed %s and %s, and ran none of their code",
		tree.Installer, tree.Server.Label(), text.Plural(len(tree.Dependencies), "other package")))
	return s, nil
}

var (
	nativeComplaint = text.LazyRegexp(`(?i)bindings file|\.node\b['"]|node-gyp|prebuil[dt]|native (?:module|binding|addon|build)` +
		`|postinstall|failed to install correctly`)
	missingComplaint = text.LazyRegexp(`(?i)required|missing|not (?:set|found|defined|provided|configured)|must be|please|KeyError` +
		`|\b(?:set|provide|need)s?\b`)
	variableName  = text.LazyRegexp(`\b[A-Z][A-Z0-9]+(?:_[A-Z0-9]+)+\b`)
	nodeErrorCode = text.LazyRegexp(`^ERR_|^MODULE_NOT_FOUND$|^EAI_`)
)

// whyNotListed puts what the server seems to lack in front of the failure, which quotes its last words.
func whyNotListed(failure string, tree *install.Tree) string {
	_, said, _ := strings.Cut(failure, "“")
	said, _, _ = strings.Cut(said, "”")
	variables := slices.DeleteFunc(variableName().FindAllString(said, 5), nodeErrorCode().MatchString)
	lack := "the server was not listed"
	switch {
	case nativeComplaint().MatchString(said):
		lack = "the server needs a native build or a download by an install script to start, and -fetch runs no script"
	case len(variables) > 0 && missingComplaint().MatchString(said):
		lack = fmt.Sprintf("the server needs a variable to start: try -env %s=placeholder "+
			"(it has no network, so a made-up value will often do)", variables[0])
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
		s.AddAnalyzer(run.Name, completedIf(len(read.Gaps) == 0),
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

func pinnedCode(s *model.Snapshot) text.JSONValue {
	if s.Code == nil {
		return text.JSONValue{}
	}
	return text.ToJSON(s.Code)
}

func restoreCode(s *model.Snapshot, part text.JSONValue) { s.Code = decodeCode(part) }

// decodeCode gives an empty record for a damaged one, so that all the code is then new.
func decodeCode(part text.JSONValue) *model.CodeRecord {
	var code model.CodeRecord
	if json.Unmarshal([]byte(part.Raw()), &code) != nil {
		return &model.CodeRecord{}
	}
	return &code
}

// compareCode makes one finding of all that has changed.
func (d *drift) compareCode(approved, found text.JSONValue) {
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
