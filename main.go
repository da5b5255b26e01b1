// Command mcpvet tells whether a Model Context Protocol server is safe to
// connect to an agent, and whether it is still the one that was approved.
//
// Six files explain the program. main.go turns a command line into a scan request, and the
// result into reports and an exit code. scanner.go is the scan, for every kind of target.
// client.go talks to a live server, over a transport of transport.go. baseline.go records
// what was approved, and report.go renders a result.
//
// The flags are rows in main_flags.go, and the subcommands are rows in this file.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"mcpvet/internal/api"
	"mcpvet/internal/external"
	"mcpvet/internal/files"
	"mcpvet/internal/memory"
	"mcpvet/internal/model"
	"mcpvet/internal/oauth"
	"mcpvet/internal/text"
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
	go memory.KeepLow()
	log.SetOutput(io.Discard) // net/http would log what a server sent, unescaped
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, func() {
		if len(os.Args) > 1 && os.Args[1] == "serve" {
			time.Sleep(api.DrainTime)
		}
		time.Sleep(cleanupTime) // a read of standard input cannot be cancelled
		os.Exit(int(exitNoScan))
	})
	os.Exit(int(run(ctx, os.Args[1:], console{os.Environ(), os.Stdin, os.Stdout, os.Stderr})))
}

// A console is the process's surroundings, passed in so that tests can supply their own.
type console struct {
	env            model.Environment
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

	if kind := cmd.request.kind; kind == targetSource || kind == targetPackage {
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

// deliver writes the report to standard output, or to -out with a summary on standard error.
func (cmd *scanCommand) deliver(result *model.ScanResult, con console) error {
	options := cmd.report
	if cmd.sarifOut != "" && result.Status != model.StatusError {
		write := func(w io.Writer) error { return writeReport(w, result, formatSARIF, options) }
		if err := files.WriteAtomic(cmd.sarifOut, write); err != nil {
			return fmt.Errorf("cannot write the SARIF: %w", err)
		}
	}
	if cmd.out == "" {
		options.colour = con.wantsColour(con.stdout)
		return writeReport(con.stdout, result, cmd.format, options)
	}
	err := files.WriteAtomic(cmd.out, func(w io.Writer) error { return writeReport(w, result, cmd.format, options) })
	if err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	options.colour = con.wantsColour(con.stderr)
	return writeReport(con.stderr, result, formatSummary, options)
}

// approve writes the baseline, or says why not. outcome is the scan's exit code so far.
func (cmd *scanCommand) approve(ctx context.Context, result *model.ScanResult, outcome exitCode, stderr io.Writer) error {
	path := cmd.baselineOut
	note := func(format string, args ...any) {
		fmt.Fprintln(stderr, "mcpvet: "+text.Visible(fmt.Sprintf(format, args...)))
	}
	if outcome != exitClean && isSameFile(path, cmd.diffPath) {
		note("%s is left as it was, since the scan did not pass; "+
			"to approve the changes, run with -baseline and without -diff", path)
		return nil
	}
	unlock, err := files.Lock(ctx, path)
	if err != nil {
		return fmt.Errorf("cannot write the baseline: %w", err)
	}
	defer unlock()
	previous, err := baselineToReplace(path, result) // only now, since another run may have written it
	if err != nil {
		return err
	}
	b, err := baselineOf(result, previous)
	if err != nil {
		note("%s is not written: %v", path, err)
		return nil
	}
	if err := files.WriteAtomic(path, b.write); err != nil {
		return fmt.Errorf("cannot write the baseline: %w", err)
	}
	note("wrote the baseline %s, of %s; later scans compare with it through -diff",
		path, b.contents())
	if dropped := b.dropped(previous); result.Several && len(dropped) > 0 {
		note("it no longer holds %s, which this scan did not find", text.FirstFew(dropped))
	}
	lasting := 0
	for _, f := range result.AllFindings() {
		if f.Severity >= cmd.failOn && !model.IsApprovable(f) && !model.IsDrift(f) {
			lasting++
		}
	}
	if lasting > 0 {
		note("%s will still fail those scans: "+
			"a baseline accepts no threat, data flow, advisory or confirmed finding", text.Plural(lasting, "finding"))
	}
	return nil
}

// fail prints an error, which may quote a server and run to several lines.
func (con console) fail(err error) exitCode {
	prefix := "mcpvet: "
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(con.stderr, prefix+text.Visible(strings.TrimRight(line, "\r\n")))
		prefix = "  "
	}
	return exitNoScan
}

// failNever is above every severity.
const failNever = model.SeverityCritical + 1

// A scanCommand is a parsed command line: the scan, and what to do with its result.
type scanCommand struct {
	request  scanRequest
	format   reportFormat
	report   reportOptions
	out      string
	sarifOut string
	failOn   model.Severity
	login    oauth.Options

	baselineOut, diffPath, policyPath string

	targetFlag string
	given      map[string]bool // by flag name
}

func newScanCommand(con console) *scanCommand {
	return &scanCommand{
		request: scanRequest{env: con.env, input: con.stdin, timeout: defaultTimeout},
		format:  formatText,
		failOn:  model.SeverityHigh,
		given:   map[string]bool{},
	}
}

func parseCommand(args []string, con console) (*scanCommand, error) {
	cmd := newScanCommand(con)
	if err := cmd.parseFlags(args, flagGroups); err != nil {
		return nil, err
	}
	if cmd.request.kind == "" {
		return nil, errors.New("nothing to scan: give a target, such as -- CMD ARGS, -url URL, -static PATH or -discover")
	}
	if err := cmd.checkOverwrites(); err != nil {
		return nil, err
	}
	if err := cmd.settle(flagGroups); err != nil {
		return nil, err
	}
	return cmd, cmd.settleLogin(con)
}

// clientSecretVariable keeps the secret out of the process list.
const clientSecretVariable = "MCPVET_OAUTH_CLIENT_SECRET"

func (cmd *scanCommand) settleLogin(con console) error {
	options := cmd.login
	if options.ClientID != "" {
		options.ClientSecret = strings.TrimSpace(con.env.Get(clientSecretVariable))
	}
	if options.Grant == oauth.GrantClientCredentials && options.ClientSecret == "" {
		return errors.New("-oauth-grant client-credentials needs -oauth-client-id, and its secret in " + clientSecretVariable)
	}
	if options.Grant != "" {
		person := &oauth.Person{Env: con.env, Input: con.stdin, Output: con.stderr}
		cmd.request.login = &oauth.Login{Options: options, Timeout: cmd.request.timeout, Person: person}
	}
	return nil
}

// parseFlags does without package flag, whose errors repeat a rejected value: that may be a token.
func (cmd *scanCommand) parseFlags(args []string, groups []flagGroup) error {
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			return cmd.setCommand("--", args[i+1:])
		}
		if len(args[i]) < 2 || args[i][0] != '-' {
			return fmt.Errorf("argument %d belongs to no flag: put a command after --, a URL after -url "+
				"and a file after -static, and quote values that hold spaces", i+1)
		}
		name, value, hasValue := strings.Cut(strings.TrimPrefix(args[i][1:], "-"), "=")
		f, err := findFlagIn(groups, name)
		if err != nil {
			return err
		}
		if f.value != "" && !hasValue && i+1 < len(args) && args[i+1] != "--" {
			i++
			value = args[i]
		}
		if err := cmd.apply(f, value, hasValue); err != nil {
			return fmt.Errorf("-%s: %w", f.name, err)
		}
	}
	return nil
}

func (cmd *scanCommand) apply(f cliFlag, value string, hasValue bool) error {
	switch {
	case f.value != "" && value == "":
		return errors.New("needs a value: " + f.value)
	case f.value == "" && hasValue:
		if on, err := strconv.ParseBool(value); err != nil {
			return errors.New("takes no value but true or false")
		} else if !on {
			return nil
		}
	}
	cmd.given[f.name] = true
	return f.set(cmd, value)
}

// settle finishes the request once every flag is known. It reads the policy and the
// baseline now, so that a fault in them shows before the scan, which may be slow.
func (cmd *scanCommand) settle(groups []flagGroup) error {
	if err := cmd.loadPolicy(); err != nil {
		return err
	}
	if err := cmd.checkConflicts(groups); err != nil {
		return err
	}
	// The shards of one list run on several hosts, yet describe one.
	if req := &cmd.request; req.config.discover && req.machine == "" && !cmd.given["shard"] {
		req.machine, _ = os.Hostname() // without one, the capture has no label
	}
	cmd.request.external.Timeout = external.DefaultTimeout
	if cmd.given["timeout"] {
		cmd.request.external.Timeout = cmd.request.timeout
	}
	switch {
	case cmd.baselineOut != "":
		cmd.request.digests = everyDigest
	case cmd.diffPath != "":
		cmd.request.digests = jointDigests
	case cmd.format == formatJSON:
		cmd.request.digests = jointDigestsIfFew
	}
	return cmd.loadBaseline()
}

// checkConflicts refuses flags that would silently do nothing. It asks only those that
// were given, so that a policy's defaults can serve for every kind of target.
func (cmd *scanCommand) checkConflicts(groups []flagGroup) error {
	for f := range eachFlag(groups) {
		if !cmd.given[f.name] {
			continue
		}
		for _, c := range f.conflicts {
			if err := c(cmd, f.name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (cmd *scanCommand) loadPolicy() (err error) {
	if cmd.policyPath == "" {
		return nil
	}
	cmd.request.policy, err = readPolicyFile(cmd.policyPath, findRule)
	if err != nil {
		return err
	}
	return cmd.applyDefaults(cmd.request.policy.defaults)
}

// applyDefaults sets the flags that were not given. The others are tried on a
// spare command, so that a fault in the policy does not depend on who reads it.
func (cmd *scanCommand) applyDefaults(defaults []policyDefault) error {
	for _, d := range defaults {
		f, err := findFlag(d.flag)
		if err != nil {
			return err
		}
		target := cmd
		unfit := cmd.given["json"] || cmd.request.listOnly && d.value == string(formatSARIF)
		if cmd.given[d.flag] || d.flag == "format" && unfit {
			target = &scanCommand{given: map[string]bool{}}
		}
		given := target.given[d.flag]
		if err := target.apply(f, d.value, true); err != nil {
			return fmt.Errorf("%s: the default for -%s: %w", d.at, d.flag, err)
		}
		target.given[d.flag] = given // a default that does not apply to this target is no usage error
	}
	return nil
}

func (cmd *scanCommand) loadBaseline() (err error) {
	if cmd.diffPath == "" {
		return nil
	}
	cmd.request.approved, err = readEarlier(cmd.diffPath)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; to approve the server, first run with -baseline in place of -diff", err)
	}
	return err
}

// checkOverwrites keeps each output from replacing an input or another output. Only -baseline may replace -diff.
func (cmd *scanCommand) checkOverwrites() error {
	req := &cmd.request
	inputs := slices.Concat([]string{req.path, cmd.policyPath}, req.config.paths, req.external.YARAFiles)
	if cmd.report.anchor != nil {
		inputs = append(inputs, cmd.report.anchor.Name)
	}
	for _, output := range []struct {
		flag, path string
		others     []string
	}{
		{"-baseline", cmd.baselineOut, nil},
		{"-out", cmd.out, []string{cmd.diffPath, cmd.baselineOut}},
		{"-sarif-out", cmd.sarifOut, []string{cmd.diffPath, cmd.baselineOut, cmd.out}},
		{"-save-token", req.tokenFile, []string{cmd.diffPath, cmd.baselineOut, cmd.out, cmd.sarifOut}},
	} {
		for _, other := range slices.Concat(inputs, output.others) {
			if output.path != "" && other != "-" && (other == output.path || isSameFile(other, output.path)) {
				return fmt.Errorf("%s would overwrite %s, which this scan also uses", output.flag, other)
			}
		}
	}
	return nil
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// isTerminal reports whether w is a terminal that understands escape sequences.
func (con console) isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok || con.env.Get("TERM") == "dumb" {
		return false
	}
	if runtime.GOOS == "windows" && con.env.Get("WT_SESSION") == "" && con.env.Get("TERM") == "" {
		return false // the old console prints them
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

func (con console) wantsColour(w io.Writer) bool {
	return con.isTerminal(w) && con.env.Get("NO_COLOR") == ""
}

// A progressLine says what a slow scan is waiting for. A quick scan never shows it.
type progressLine struct {
	doing      atomic.Pointer[string]
	quit, done chan struct{}
}

func startProgress(w io.Writer) *progressLine {
	p := &progressLine{quit: make(chan struct{}), done: make(chan struct{})}
	p.set("reading")
	go p.draw(w)
	return p
}

func (p *progressLine) set(doing string) { p.doing.Store(&doing) }

// stop erases the line.
func (p *progressLine) stop() {
	close(p.quit)
	<-p.done
}

func (p *progressLine) draw(w io.Writer) {
	const erase = "\r\x1b[K"
	defer close(p.done)
	started := time.Now()
	ticker := time.NewTicker(400 * time.Millisecond)
	defer ticker.Stop()
	for drawn := false; ; drawn = true {
		select {
		case <-ticker.C:
			fmt.Fprintf(w, "%s%s… %ds", erase, text.Clip(text.Visible(*p.doing.Load()), 70), int(time.Since(started).Seconds()))
		case <-p.quit:
			if drawn {
				fmt.Fprint(w, erase)
			}
			return
		}
	}
}
