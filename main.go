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
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"mcpvet/internal/api"
	"mcpvet/internal/memory"
	"mcpvet/internal/model"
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
		fmt.Fprintln(con.stdout, "mcpvet", model.ScannerVersion())
		return exitClean
	case err != nil:
		return con.fail(fmt.Errorf("%w\nsee mcpvet -help", err))
	}

	if cmd.request.kind == targetSource {
		memory.CollectLessOften()
	}
	result, err := scanWithProgress(ctx, &cmd.request, con)
	if err != nil {
		if cmd.format == formatJSON && cmd.out == "" && cmd.request.kind != targetLive {
			writeReport(con.stdout, failedScan(cmd.request.kind.transport(), cmd.request.path, err), formatJSON, cmd.report)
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
		if err := cmd.approve(result, code, con.stderr); err != nil {
			return con.fail(err)
		}
	}
	return code
}

func exitCodeOf(result *model.ScanResult, failOn model.Severity) exitCode {
	switch {
	case result.Summary.Reaches(failOn):
		return exitFindings
	case result.Status == model.StatusPartial:
		return exitIncomplete
	}
	return exitClean
}

func scanWithProgress(ctx context.Context, req *scanRequest, con console) (*model.ScanResult, error) {
	req.progress = func(string) {}
	if con.isTerminal(con.stderr) {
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
		if err := text.WriteFileAtomic(cmd.sarifOut, func(w io.Writer) error { return writeReport(w, result, formatSARIF, options) }); err != nil {
			return fmt.Errorf("cannot write the SARIF: %w", err)
		}
	}
	if cmd.out == "" {
		options.colour = con.wantsColour(con.stdout)
		return writeReport(con.stdout, result, cmd.format, options)
	}
	err := text.WriteFileAtomic(cmd.out, func(w io.Writer) error { return writeReport(w, result, cmd.format, options) })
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
	approvalOptions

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
	return cmd, cmd.validate()
}

// parseFlags does without package flag, whose errors repeat a rejected value: that may be a token.
func (cmd *scanCommand) parseFlags(args []string, groups []flagGroup) error {
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			return cmd.setCommand("--", args[i+1:])
		}
		if len(args[i]) < 2 || args[i][0] != '-' {
			return fmt.Errorf("argument %d belongs to no flag: put a command after --, a URL after -url and a file after -static, and quote values that hold spaces", i+1)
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

// validate refuses flags that would silently do nothing.
func (cmd *scanCommand) validate() error {
	req := &cmd.request
	stdio := req.kind == targetLive && req.endpoint.Transport == model.TransportStdio
	remote := req.kind == targetLive && !stdio
	usesTLS := remote || req.kind == targetConfig || req.kind == targetPackage || req.advisories.online || cmd.given["llm"]
	switch {
	case req.kind == "":
		return errors.New("nothing to scan: give a target, such as -- CMD ARGS, -url URL, -static PATH or -discover")
	case cmd.given["header"] && !remote && req.kind != targetConfig:
		return errors.New("-header needs a URL target; a stdio server takes its credentials from -env")
	case cmd.given["env"] && !stdio && req.kind != targetConfig:
		return errors.New("-env needs a command to start; a remote server takes its credentials from -header")
	case cmd.given["client-key"] && !cmd.given["client-cert"]:
		return errors.New("-client-key needs -client-cert")
	case (cmd.given["ca-cert"] || cmd.given["client-cert"]) && !usesTLS:
		return errors.New("-ca-cert and -client-cert are for mcpvet's own connections, and this scan makes none; a stdio server takes its settings from -env")
	case req.listOnly && cmd.format == formatSARIF:
		return errors.New("-list checks nothing, so its SARIF would look like a clean scan; use another format")
	}
	if err := cmd.checkOverwrites(); err != nil {
		return err
	}
	if err := cmd.validateConfig(); err != nil {
		return err
	}
	if err := cmd.loadApprovals(); err != nil {
		return err
	}
	if err := cmd.validatePackages(); err != nil {
		return err
	}
	if err := cmd.settleExternal(); err != nil {
		return err
	}
	return cmd.validateInspection()
}

// checkOverwrites keeps each output from replacing an input or another output. Only -baseline may replace -diff.
func (cmd *scanCommand) checkOverwrites() error {
	inputs := slices.Concat([]string{cmd.request.path, cmd.policyPath}, cmd.request.config.paths, cmd.request.external.YARAFiles)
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

func (cmd *scanCommand) setTarget(flag string, kind targetKind) error {
	if cmd.targetFlag != "" {
		return fmt.Errorf("a scan takes one target, but both %s and %s are given", cmd.targetFlag, flag)
	}
	cmd.targetFlag, cmd.request.kind = flag, kind
	return nil
}

func (cmd *scanCommand) setCommand(flag string, words []string) error {
	if len(words) == 0 {
		return errors.New("no command follows --")
	}
	cmd.request.endpoint.Transport, cmd.request.endpoint.Command = model.TransportStdio, words
	return cmd.setTarget(flag, targetLive)
}

func (cmd *scanCommand) setCommandLine(line string) error {
	words, err := text.SplitCommand(line, runtime.GOOS == "windows")
	if err != nil {
		return err
	}
	if strings.Contains(words[0], "=") && !strings.ContainsAny(words[0][:strings.Index(words[0], "=")], `/\`) {
		return errors.New("there is no shell to set a variable in front of the command; use -env K=V")
	}
	return cmd.setCommand("-command", words)
}

func urlSetter(flag string, transport model.TransportKind) func(*scanCommand, string) error {
	return func(cmd *scanCommand, address string) error {
		if err := cmd.request.endpoint.SetURL(transport, address); err != nil {
			return err
		}
		return cmd.setTarget(flag, targetLive)
	}
}

func pathSetter(flag string, kind targetKind) func(*scanCommand, string) error {
	return func(cmd *scanCommand, path string) error {
		cmd.request.path = path
		return cmd.setTarget(flag, kind)
	}
}

func (cmd *scanCommand) addHeaders(value string) error {
	path, isFile := strings.CutPrefix(value, "@")
	if !isFile {
		return cmd.request.endpoint.AddHeader(value)
	}
	file, err := text.ReadTextFile(path)
	if err != nil {
		return err
	}
	added := false
	for i, line := range strings.Split(file.Text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if err := cmd.request.endpoint.AddHeader(line); err != nil {
			return fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		added = true
	}
	if !added {
		return fmt.Errorf("%s: there is no header in it", path)
	}
	return nil
}

func (cmd *scanCommand) addVariable(pair string) error {
	name, value, hasValue := strings.Cut(pair, "=")
	if name == "" || strings.ContainsAny(name, " \t\n") {
		return errors.New("a variable is written NAME=value, or NAME to pass on its current value")
	}
	if !hasValue {
		if value, hasValue = cmd.request.env.Lookup(name); !hasValue {
			if text.LooksSecret(name) && name != strings.ToUpper(name) { // -env $TOKEN, for -env TOKEN
				name = "a variable of that name"
			}
			return fmt.Errorf("%s is not set; export it, or write NAME=value", name)
		}
	}
	cmd.request.endpoint.Env = append(cmd.request.endpoint.Env, name+"="+value)
	return nil
}

func (cmd *scanCommand) setTimeout(value string) (err error) {
	cmd.request.timeout, err = model.ParseTimeout(value)
	return err
}

func (cmd *scanCommand) setFormat(name string) error {
	if _, err := findRenderer(reportFormat(name)); err != nil {
		return err
	}
	if cmd.given["json"] && cmd.given["format"] && cmd.format != reportFormat(name) {
		return errors.New("-json and -format ask for different formats")
	}
	cmd.format = reportFormat(name)
	return nil
}

func (cmd *scanCommand) setFailOn(name string) error {
	if name == "none" {
		cmd.failOn = failNever
	} else if cmd.failOn.UnmarshalText([]byte(name)) != nil || cmd.failOn == model.SeverityInfo {
		return fmt.Errorf("unknown severity %q: use critical, high, medium, low or none", name)
	}
	return nil
}

func (cmd *scanCommand) setOut(path string) error {
	if path == "-" {
		return nil
	}
	cmd.out = path
	return checkWritable(path)
}

// checkWritable finds the usual mistakes in an output path before a slow scan, not after.
func checkWritable(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder", path)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return text.FileError(filepath.Dir(path), err)
	}
	return nil
}

func (cmd *scanCommand) setAnchor(path string) (err error) {
	cmd.report.anchor, err = text.ReadTextFile(path)
	return err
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
