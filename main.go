// Command mcpvet tells whether a Model Context Protocol server is safe to
// connect to an agent, and whether it is still the one that was approved.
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
	"strings"
	"syscall"
	"time"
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
	go keepMemoryLow()
	log.SetOutput(io.Discard) // net/http would log what a server sent, unescaped
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, func() {
		if len(os.Args) > 1 && os.Args[1] == "serve" {
			time.Sleep(apiDrainTime)
		}
		time.Sleep(cleanupTime) // a read of standard input cannot be cancelled
		os.Exit(int(exitNoScan))
	})
	os.Exit(int(run(ctx, os.Args[1:], console{os.Environ(), os.Stdin, os.Stdout, os.Stderr})))
}

// A console is the process's surroundings, passed in so that tests can supply their own.
type console struct {
	env            environment
	stdin          io.Reader
	stdout, stderr io.Writer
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
	switch args[0] {
	case "rules":
		return runRules(args[1:], con)
	case "serve":
		return runServe(ctx, args[1:], con)
	case "help", "version":
		return runScan(ctx, []string{"-" + args[0]}, con)
	}
	return runScan(ctx, args, con)
}

func runScan(ctx context.Context, args []string, con console) exitCode {
	cmd, err := parseCommand(args, con)
	switch {
	case errors.Is(err, errHelp):
		writeHelp(con.stdout)
		return exitClean
	case errors.Is(err, errVersion):
		fmt.Fprintln(con.stdout, "mcpvet", scannerVersion())
		return exitClean
	case err != nil:
		return con.fail(fmt.Errorf("%w\nsee mcpvet -help", err))
	}

	if cmd.request.kind == targetSource {
		collectLessOften()
	}
	result, err := scanWithProgress(ctx, &cmd.request, con)
	if err != nil {
		if cmd.format == formatJSON && cmd.out == "" && cmd.request.kind != targetLive {
			writeReport(con.stdout, failedScan(cmd.request.kind.transport(), cmd.request.path, err), formatJSON, cmd.report)
		}
		return con.fail(err)
	}
	// Only JSON has a way to say that nothing was scanned; any other report might pass for a clean one.
	if result.status != statusError || cmd.format == formatJSON {
		if err := cmd.deliver(result, con); err != nil {
			return con.fail(err)
		}
	}
	if result.status == statusError {
		return con.fail(result.servers[0].server.failure)
	}
	code := exitCodeOf(result, cmd.failOn)
	if cmd.baselineOut != "" {
		if err := cmd.approve(result, code, con.stderr); err != nil {
			return con.fail(err)
		}
	}
	return code
}

func exitCodeOf(result *scanResult, failOn severity) exitCode {
	switch {
	case result.summary.reaches(failOn):
		return exitFindings
	case result.status == statusPartial:
		return exitIncomplete
	}
	return exitClean
}

func scanWithProgress(ctx context.Context, req *scanRequest, con console) (*scanResult, error) {
	req.progress = func(string) {}
	if con.isTerminal(con.stderr) {
		line := startProgress(con.stderr)
		defer line.stop()
		req.progress = line.set
	}
	return scan(ctx, req)
}

// deliver writes the report to standard output, or to -out with a summary on standard error.
func (cmd *scanCommand) deliver(result *scanResult, con console) error {
	options := cmd.report
	if cmd.sarifOut != "" && result.status != statusError {
		if err := writeFileAtomic(cmd.sarifOut, func(w io.Writer) error { return writeReport(w, result, formatSARIF, options) }); err != nil {
			return fmt.Errorf("cannot write the SARIF: %w", err)
		}
	}
	if cmd.out == "" {
		options.colour = con.wantsColour(con.stdout)
		return writeReport(con.stdout, result, cmd.format, options)
	}
	err := writeFileAtomic(cmd.out, func(w io.Writer) error { return writeReport(w, result, cmd.format, options) })
	if err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	options.colour = con.wantsColour(con.stderr)
	return writeReport(con.stderr, result, formatSummary, options)
}

// fail prints an error, which may quote a server and run to several lines.
func (con console) fail(err error) exitCode {
	prefix := "mcpvet: "
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(con.stderr, prefix+visible(strings.TrimRight(line, "\r\n")))
		prefix = "  "
	}
	return exitNoScan
}
