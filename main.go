// Command mcpvet tells whether a Model Context Protocol server is safe to
// connect to an agent, and whether it is still the one that was approved.
//
// Six files explain the program. main.go turns a command line into a scan request, and the
// result into reports and an exit code. scanner.go is the scan, for every kind of target.
// client.go talks to a live server, over a transport of transport.go. baseline.go records
// what was approved, and report.go renders a result.
//
// The flags are rows, explained in main_flags.go, and the subcommands are rows in this file.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"mcpvet/internal/api"
	"mcpvet/internal/memory"
	"mcpvet/internal/model"
)

type exitCode int

const (
	exitClean      exitCode = 0 // complete, and nothing at or above -fail-on
	exitNoScan     exitCode = 1
	exitFindings   exitCode = 2
	exitIncomplete exitCode = 3
)

// cleanupTime is how long a scan may take to wind up after a signal.
const cleanupTime = 3 * time.Second

func main() {
	// A fault that cannot be recovered would exit with 2, which means findings. This makes it a signal.
	debug.SetTraceback("crash")
	log.SetOutput(io.Discard) // net/http would log what a server sent, unescaped
	ctx := context.Background()
	if len(os.Args) < 2 || os.Args[1] != "guard" { // which passes signals on to its server
		go memory.KeepLow()
		ctx = untilSignal(ctx)
	}
	os.Exit(int(run(ctx, os.Args[1:], console{os.Environ(), os.Stdin, os.Stdout, os.Stderr})))
}

// endSignals ask the program to wind up.
var endSignals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}

// untilSignal returns a context that a signal cancels. The process then has a limited time to end by itself.
func untilSignal(ctx context.Context) context.Context {
	ctx, _ = signal.NotifyContext(ctx, endSignals...)
	context.AfterFunc(ctx, func() {
		if len(os.Args) > 1 && os.Args[1] == "serve" {
			time.Sleep(api.DrainTime)
		}
		time.Sleep(cleanupTime) // a read of standard input cannot be cancelled
		os.Exit(int(exitNoScan))
	})
	return ctx
}

func run(ctx context.Context, args []string, con console) (code exitCode) {
	defer func() {
		if cause := recover(); cause != nil {
			code = con.fail(fmt.Errorf("internal fault, please report it: %v\n%s", cause, debug.Stack()))
		}
	}()
	if len(args) == 0 {
		writeHelp(con.stderr)
		return exitNoScan
	}
	for _, sub := range subcommands() {
		if sub.name == args[0] {
			return sub.run(ctx, args[1:], con)
		}
	}
	if args[0] == "help" || args[0] == "version" {
		args = []string{"-" + args[0]}
	}
	return runScan(ctx, args, con)
}

// A subcommand is a first word that asks for something other than a scan.
type subcommand struct {
	name, arguments, help string
	run                   func(ctx context.Context, args []string, con console) exitCode
}

// subcommands is a function so that one of them may use runScan or the help, which refer back to it.
func subcommands() []subcommand {
	return []subcommand{
		{"serve", "[flags]", "answer scans over HTTP; see mcpvet serve -help", runServe},
		{"guard", "[flags]", "hold a running server to its baseline; see mcpvet guard -help", runGuard},
		{"accept", "FINGERPRINT", "add a finding to a policy; see mcpvet accept -help", runAccept},
		{"explain", "TEXT", "show why a description is, or is not, a finding", runExplain},
		{"rules", "[ID]", "list the rules, or explain one", runRules},
	}
}

func runScan(ctx context.Context, args []string, con console) exitCode {
	cmd, err := parseCommand(args, con)
	switch {
	case errors.Is(err, errHelp):
		writeHelp(con.stdout)
		return exitClean
	case errors.Is(err, errVersion):
		fmt.Fprintln(con.stdout, "mcpvet", model.ScannerVersion())
		return exitClean
	case err != nil:
		return con.fail(fmt.Errorf("%w\nsee mcpvet -help", err))
	}

	if cmd.request.since != nil {
		defer cmd.request.since.Close()
	}
	if req := &cmd.request; req.kind == targetSource || req.kind == targetPackage || req.kind == targetSkill ||
		req.packages.fetch || req.config.staticOnly {
		memory.CollectLessOften()
	}
	result, err := scanWithProgress(ctx, &cmd.request, con)
	if err != nil {
		if cmd.format == formatJSON && cmd.out == "" && cmd.request.kind != targetLive {
			failure := failedScan(cmd.request.kind.transport(), cmd.request.path, err)
			writeReport(con.stdout, failure, formatJSON, cmd.report)
		}
		return con.fail(err)
	}
	// Only JSON has a way to say that nothing was scanned; any other report might pass for a clean one.
	if result.Status != model.StatusError || cmd.format == formatJSON {
		if err := cmd.deliver(result, con); err != nil {
			return con.fail(err)
		}
	}
	if result.Status == model.StatusError {
		if result.Understood != "" {
			return con.fail(fmt.Errorf("the target was read as %s\n%w", result.Understood, result.Servers[0].Server.Failure))
		}
		return con.fail(result.Servers[0].Server.Failure)
	}
	code := exitCodeOf(result, cmd.failOn)
	if cmd.baselineOut != "" {
		if err := cmd.approve(ctx, result, code, con.stderr); err != nil {
			return con.fail(err)
		}
	}
	return code
}

func exitCodeOf(result *model.ScanResult, failOn model.Severity) exitCode {
	switch {
	case result.Summary.Reaches(failOn):
		return exitFindings
	case slices.ContainsFunc(result.AllGaps(), func(g model.ServerGap) bool { return g.Accepted == "" }):
		return exitIncomplete
	}
	return exitClean
}

func scanWithProgress(ctx context.Context, req *scanRequest, con console) (*model.ScanResult, error) {
	req.progress = func(string) {}
	if con.isTerminal(con.stderr) && req.login == nil { // a login needs the terminal for itself
		line := startProgress(con.stderr)
		defer line.stop()
		req.progress = line.set
	}
	return scan(ctx, req)
}
