package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// failNever is above every severity.
const failNever = severityCritical + 1

// A scanCommand is a parsed command line: the scan, and what to do with its result.
type scanCommand struct {
	request  scanRequest
	format   reportFormat
	report   reportOptions
	out      string
	sarifOut string
	failOn   severity
	approvalOptions

	targetFlag string
	given      map[string]bool // by flag name
}

func newScanCommand(con console) *scanCommand {
	return &scanCommand{
		request: scanRequest{env: con.env, input: con.stdin, timeout: defaultTimeout},
		format:  formatText,
		failOn:  severityHigh,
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
	stdio := req.kind == targetLive && req.endpoint.transport == transportStdio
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
	inputs := slices.Concat([]string{cmd.request.path, cmd.policyPath}, cmd.request.config.paths, cmd.request.external.yaraFiles)
	if cmd.report.anchor != nil {
		inputs = append(inputs, cmd.report.anchor.name)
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
	cmd.request.endpoint.transport, cmd.request.endpoint.command = transportStdio, words
	return cmd.setTarget(flag, targetLive)
}

func (cmd *scanCommand) setCommandLine(line string) error {
	words, err := splitCommand(line, runtime.GOOS == "windows")
	if err != nil {
		return err
	}
	if strings.Contains(words[0], "=") && !strings.ContainsAny(words[0][:strings.Index(words[0], "=")], `/\`) {
		return errors.New("there is no shell to set a variable in front of the command; use -env K=V")
	}
	return cmd.setCommand("-command", words)
}

func urlSetter(flag string, transport transportKind) func(*scanCommand, string) error {
	return func(cmd *scanCommand, address string) error {
		if u, err := url.Parse(address); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
			return errors.New("not a valid URL; it should look like https://host/path")
		}
		cmd.request.endpoint.transport, cmd.request.endpoint.url = transport, address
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
		return cmd.addHeader(value)
	}
	file, err := readTextFile(path)
	if err != nil {
		return err
	}
	added := false
	for i, line := range strings.Split(file.text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if err := cmd.addHeader(line); err != nil {
			return fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		added = true
	}
	if !added {
		return fmt.Errorf("%s: there is no header in it", path)
	}
	return nil
}

func (cmd *scanCommand) addHeader(line string) error {
	name, value, ok := strings.Cut(line, ":")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	if !ok || !httpToken().MatchString(name) {
		return errors.New("a header is written 'Name: value', as in 'Authorization: Bearer TOKEN'")
	}
	if strings.ContainsFunc(value, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
		return errors.New("the value holds a line break or another control character")
	}
	if cmd.request.endpoint.headers == nil {
		cmd.request.endpoint.headers = http.Header{}
	}
	cmd.request.endpoint.headers.Add(name, value)
	return nil
}

func (cmd *scanCommand) addVariable(pair string) error {
	name, value, hasValue := strings.Cut(pair, "=")
	if name == "" || strings.ContainsAny(name, " \t\n") {
		return errors.New("a variable is written NAME=value, or NAME to pass on its current value")
	}
	if !hasValue {
		if value, hasValue = cmd.request.env.lookup(name); !hasValue {
			if looksSecret(name) && name != strings.ToUpper(name) { // -env $TOKEN, for -env TOKEN
				name = "a variable of that name"
			}
			return fmt.Errorf("%s is not set; export it, or write NAME=value", name)
		}
	}
	cmd.request.endpoint.env = append(cmd.request.endpoint.env, name+"="+value)
	return nil
}

func (cmd *scanCommand) setTimeout(value string) error {
	if seconds, err := strconv.ParseFloat(value, 64); err == nil {
		if seconds >= 1000 {
			return fmt.Errorf("a bare number means seconds; write %sms for milliseconds, or %ss if you mean it", value, value)
		}
		value += "s"
	}
	timeout, err := time.ParseDuration(value)
	if err != nil || timeout <= 0 {
		return errors.New("not a positive duration, such as 45s or 2m")
	}
	cmd.request.timeout = timeout
	return nil
}

func (cmd *scanCommand) setFormat(name string) error {
	if !slices.Contains(reportFormats, reportFormat(name)) {
		return fmt.Errorf("unknown format %q: use %s", name, formatNames())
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
	} else if cmd.failOn.UnmarshalText([]byte(name)) != nil || cmd.failOn == severityInfo {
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
		return fileError(filepath.Dir(path), err)
	}
	return nil
}

func (cmd *scanCommand) setAnchor(path string) (err error) {
	cmd.report.anchor, err = readTextFile(path)
	return err
}
