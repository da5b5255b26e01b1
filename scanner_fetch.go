package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"mcpvet/internal/advice"
	"mcpvet/internal/command"
	"mcpvet/internal/files"
	"mcpvet/internal/image"
	"mcpvet/internal/install"
	"mcpvet/internal/launcher"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/source"
	"mcpvet/internal/text"
)

const defaultFetchTimeout = 5 * time.Minute

// fetchSlots bounds the installations at one time, which take far more memory and disk than a connection does.
var fetchSlots = make(chan struct{}, 4)

// collectServer is collectLive, unless the request asks to fetch what the endpoint's command would.
func collectServer(ctx context.Context, req *scanRequest, e model.Endpoint) (*model.Snapshot, error) {
	if req.packages.fetch && image.IsRun(e.Command) {
		return collectContainer(ctx, req, e)
	}
	launch, fetchable := command.PackageCommand(e.Command)
	if !req.packages.fetch || !fetchable {
		return collectLive(ctx, req, e)
	}
	fetchSlots <- struct{}{}
	defer func() { <-fetchSlots }()

	planned, err := plannedLaunch(req, e, launch)
	e.Env = slices.Concat(e.Env, launch.Env)
	s := e.NewSnapshot()
	hideProxyPasswords(s, req.env)
	var tree *install.Tree
	if err == nil {
		tree, err = installPackage(ctx, req, planned, &s.Secrets)
	}
	if err != nil {
		s.Failure = err
		return s, ctx.Err()
	}
	defer tree.Remove()
	inspection := tree.StartInspection(ctx)
	s, err = listInstalled(ctx, req, e, tree, s)
	if err != nil {
		return nil, err
	}
	s.AddGaps(tree.Gaps)
	tree.Record(s)
	s.Observations = append(s.Observations, launcher.Observe(tree.Registries, tree.Names()...)...)
	s.Origin.HideSecrets(&s.Secrets)
	req.progress("reading " + text.Plural(1+len(tree.Dependencies), "package"))
	code := tree.ServerCode(namesOf(s.Lists[model.ListTools].Items), source.IsSDK)
	var removal sync.WaitGroup // the code is in memory now, so the files can go while it is read
	defer removal.Wait()
	removal.Go(func() {
		inspection.Wait()
		tree.Remove()
	})
	var read *model.Snapshot
	if !req.listOnly || !s.WasListed() {
		read = readServerCode(ctx, req, code, s)
	}
	inspection.Finish(code, s)
	if read != nil {
		joinSource(s, read)
	}
	return s, ctx.Err()
}

// plannedLaunch is what decides the installation. Of a command that someone else wrote, only the server's own
// arguments may hold the operator's values.
func plannedLaunch(req *scanRequest, e model.Endpoint, expanded model.PackageCommand) (launcher.Launch, error) {
	l := launcher.Launch{Command: expanded, Env: e.Env, Operator: req.env, Files: new(files.Disk)}
	if e.Withheld != nil {
		withheld, ok := command.PackageCommand(e.Withheld.Command)
		if !ok {
			return l, errors.New("the command depends on your variables, which are not put into a download for an entry that is not your own")
		}
		l.Command, l.Env, l.Untrusted = withheld, e.Withheld.Env, true
		l.Command.Args = expanded.Args
	}
	l.Env = slices.Concat(l.Env, l.Command.Env)
	var err error
	l.Dir, err = filepath.Abs(e.Dir)
	return l, err
}

func installPackage(ctx context.Context, req *scanRequest, l launcher.Launch, secrets *redact.Redactor) (*install.Tree, error) {
	limit := cmp.Or(req.packages.fetchTimeout, defaultFetchTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit,
		fmt.Errorf("the download %w after %v (see -fetch-timeout)", model.ErrTimedOut, limit))
	defer cancel()
	return install.Install(ctx, install.Request{
		Launch: l, Registry: req.packages.registry, CACert: req.tls.CACert, Secrets: secrets, Progress: req.progress,
	})
}

// listInstalled starts the installed server in the sandbox. The snapshot goes by the command as it was written,
// which the one given describes. A server that cannot be listed is a gap, since there is still its code to judge.
func listInstalled(ctx context.Context, req *scanRequest, e model.Endpoint, tree *install.Tree,
	written *model.Snapshot) (*model.Snapshot, error) {
	s := written
	s.Failure = tree.StartError
	var added advice.Remedy
	if tree.StartError == nil {
		confined := *req
		confined.sandbox = true
		e.Command = tree.Start
		e.Secrets = slices.Concat(e.Secrets, written.Secrets.Secrets)
		searched := cmp.Or(e.Env.Get("PATH"), req.env.Get("PATH"))
		e.Env = append(e.Env, "PATH="+tree.Programs+string(os.PathListSeparator)+searched)
		var err error
		s, added, err = collectWithPlaceholders(ctx, &confined, e, tree.StandIns)
		if err != nil {
			return nil, err
		}
		s.Address = written.Address
	}
	for i := range s.Analyzers {
		s.Analyzers[i].Reason = tree.Unplaced(s.Analyzers[i].Reason)
	}
	if s.Failure != nil && !errors.Is(s.Failure, sandbox.ErrUnavailable) { // which is a gap already
		lack := "the server was not listed"
		if len(tree.Gaps) > 0 {
			lack += ", perhaps for want of what was not installed"
		}
		s.AddGap(model.GapUnreachable, "listing", lack+": "+s.Failure.Error())
	}
	if len(added.Env)+len(added.Args) > 0 && listsNoTools(s) {
		s.AddGap(model.GapUnreachable, "listing", "with made-up settings the server listed no tools, so they may come from its service; "+
			"give it real ones with -env, and -sandbox-network")
	}
	for i := range s.Gaps {
		s.Gaps[i].Detail = tree.Unplaced(s.Gaps[i].Detail)
	}
	s.Failure = nil
	s.AddAnalyzer(model.FetchAnalyzer, model.CompletedIf(len(tree.Gaps) == 0), fmt.Sprintf("%s installed %s and %s, and ran none of their code%s",
		tree.Installer, tree.Server.Label(), text.Plural(len(tree.Dependencies), "other package"), describePlaceholders(added)))
	return s, nil
}

func namesOf(definitions []model.Definition) (names []string) {
	for _, d := range definitions {
		names = append(names, d.Name())
	}
	return names
}
