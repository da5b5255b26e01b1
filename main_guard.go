package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"

	"mcpvet/internal/files"
	"mcpvet/internal/guard"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

const guardHelpIntro = `mcpvet guard stands between a client and a server, and holds the server to its baseline.
What is new or changed is left out of every list and cannot be called. All else passes unchanged.

Usage, as the command of a client's entry:
  mcpvet guard -diff FILE [flags] -- CMD ARGS...
  mcpvet guard -diff FILE [flags] -url URL
`

// A guardCommand is a parsed command line of mcpvet guard.
type guardCommand struct {
	*scanCommand
	server, logPath string
}

func (cmd *guardCommand) flagGroups() []flagGroup {
	shared := func(names ...string) (flags []cliFlag) {
		for f := range eachFlag(flagGroups) {
			if slices.Contains(names, f.name) {
				flags = append(flags, f)
			}
		}
		return flags
	}
	text := func(field *string) func(*scanCommand, string) error {
		return stringSetter(func(*scanCommand) *string { return field })
	}
	return []flagGroup{
		{"The approval", []cliFlag{
			{name: "diff", value: "FILE", help: "the baseline; give its absolute path", set: text(&cmd.diffPath)},
			{name: "server", value: "NAME", help: "the entry to use, if the baseline holds several", set: text(&cmd.server)},
			{name: "log", value: "FILE", help: "append a line of JSON for each refusal", set: text(&cmd.logPath)},
		}},
		{"A remote server", shared("url", "http", "sse", "header", "ca-cert", "client-cert", "client-key")},
		{"About", shared("help")},
	}
}

func (cmd *guardCommand) parse(args []string) error {
	groups := cmd.flagGroups()
	if err := cmd.parseFlags(args, groups); err != nil {
		return err
	}
	e := cmd.request.endpoint
	switch {
	case cmd.diffPath == "":
		return errors.New("guard needs the baseline, as -diff FILE")
	case len(e.Command) == 0 && e.URL == "":
		return errors.New("guard needs a server: a command after --, or -url URL")
	case len(e.Command) > 0 && (len(e.Headers) > 0 || cmd.request.tls != web.TLSFiles{}):
		return errors.New("-header and certificates are for -url; a command gets the guard's own variables")
	case cmd.logPath != "" && isSameFile(cmd.logPath, cmd.diffPath):
		return errors.New("-log would write into the baseline")
	}
	return nil
}

// runGuard is the subcommand "mcpvet guard". Its exit code is the server's.
func runGuard(ctx context.Context, args []string, con console) exitCode {
	cmd := &guardCommand{scanCommand: newScanCommand(con)}
	switch err := cmd.parse(args); {
	case errors.Is(err, errHelp):
		io.WriteString(con.stdout, guardHelpIntro)
		writeFlagGroups(con.stdout, cmd.flagGroups())
		return exitClean
	case err != nil:
		return con.fail(fmt.Errorf("%w\nsee mcpvet guard -help", err))
	}
	code, err := cmd.run(ctx, con)
	if err != nil {
		return con.fail(err)
	}
	return code
}

func (cmd *guardCommand) run(ctx context.Context, con console) (exitCode, error) {
	if err := cmd.loadBaseline(); err != nil {
		return 0, err
	}
	record, err := cmd.request.approved.recordToGuard(cmd.server)
	if err != nil {
		return 0, err
	}
	cmd.request.approved = nil // a fleet's baseline is large, and the session long
	e := cmd.request.endpoint
	approval := newGuardApproval(record, e, con.env)
	secrets := approval.endpoints[0].Launch().Secrets
	options := guard.Options{Approval: approval, Baseline: cmd.diffPath, Secrets: &secrets, Stderr: con.stderr}
	if cmd.logPath != "" {
		log, err := openGuardLog(cmd.logPath)
		if err != nil {
			return 0, fmt.Errorf("-log: %w", err)
		}
		defer log.Close()
		options.Log = log
	}
	if e.Transport == model.TransportStdio {
		state, err := guard.RunCommand(options, e.Command, con.env, con.stdin, con.stdout)
		if err != nil {
			return 0, err
		}
		return exitCode(guard.ExitCode(state)), nil
	}
	tls, err := cmd.request.tls.Load()
	if err != nil {
		return 0, err
	}
	ctx, stop := signal.NotifyContext(ctx, endSignals...)
	defer stop()
	err = relayRemote(ctx, options, route{kind: e.Transport, url: e.URL, headers: e.Headers, tls: tls}, con.stdin, con.stdout)
	if err != nil {
		return 0, errors.New(secrets.HideAll(err.Error()))
	}
	return exitClean, nil
}

// openGuardLog appends only to a new file or to a log, so that a mistyped path cannot damage another file.
func openGuardLog(path string) (*os.File, error) {
	log, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, files.Error(path, err)
	}
	start := make([]byte, len(guard.LogLineStart))
	if n, _ := log.ReadAt(start, 0); n > 0 && string(start) != guard.LogLineStart {
		log.Close()
		return nil, fmt.Errorf("%s holds something else than a log of mcpvet guard; name another file", path)
	}
	return log, nil
}

// showGuardEntries follows an approval with the entries that would put its servers behind the guard.
func (cmd *scanCommand) showGuardEntries(result *model.ScanResult, b *baseline, stderr io.Writer) {
	const mostShown = 5
	program, programErr := os.Executable()
	path, pathErr := filepath.Abs(cmd.baselineOut)
	if programErr != nil || pathErr != nil {
		return
	}
	var entries []string
	for i, one := range result.Servers {
		s, name, e := one.Server, b.servers[i].Name, cmd.request.endpoint
		if s.Entry != nil && len(s.Endpoints) > 0 {
			e = s.Endpoints[0] // as it is written
		}
		if _, err := b.recordToGuard(name); err != nil || len(e.Command) == 0 && e.URL == "" || s.Entry != nil && s.Entry.Guarded {
			continue
		}
		if !result.Several && len(b.servers) == 1 {
			name = ""
		}
		entries = append(entries, guard.Entry(program, path, name, e))
		if len(entries) > mostShown {
			entries[mostShown] = "and likewise for the others"
			break
		}
	}
	if len(entries) > 0 {
		fmt.Fprintln(stderr, "mcpvet: to hold a server to the baseline while it runs, start it so in your client, with its variables as before:")
		for _, entry := range entries {
			fmt.Fprintln(stderr, "  "+text.Visible(entry))
		}
	}
}
