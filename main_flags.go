package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/external"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

// A cliFlag is one flag: its help and its effect. One without a value is a switch.
type cliFlag struct {
	name, value, help string
	repeats           bool
	set               func(cmd *scanCommand, value string) error
}

type flagGroup struct {
	title string
	flags []cliFlag
}

var (
	errHelp    = errors.New("help requested")
	errVersion = errors.New("version requested")
)

var flagGroups = []flagGroup{
	{"Target (one kind)", slices.Concat(targetFlags, packageTargetFlags, configTargetFlags)},
	{"Entries of a configuration", configFlags},
	{"Packages and advisories", packageFlags},
	{"Connection", connectionFlags},
	{"Sandbox and probes", inspectionFlags},
	{"Baselines and policy", approvalFlags},
	{"Optional analyzers", externalFlags},
	{"Report", reportFlags},
	{"About", aboutFlags},
}

var targetFlags = []cliFlag{
	{name: "command", value: "'CMD ARGS'", help: "start a stdio server; shell-style quoting, but no shell", set: (*scanCommand).setCommandLine},
	{name: "url", value: "URL", help: "a remote server: Streamable HTTP, then legacy SSE", set: urlSetter("-url", "")},
	{name: "http", value: "URL", help: "a remote server, Streamable HTTP only", set: urlSetter("-http", model.TransportHTTP)},
	{name: "sse", value: "URL", help: "a remote server, legacy SSE only", set: urlSetter("-sse", model.TransportSSE)},
	{name: "static", value: "PATH", help: "saved JSON, no connection: a file, a folder, or - for standard input", set: pathSetter("-static", targetStatic)},
	{name: "source", value: "DIR", help: "a source tree, read without building or running it", set: pathSetter("-source", targetSource)},
}

var connectionFlags = []cliFlag{
	{name: "header", value: "'K: V'|@FILE", repeats: true, help: "send a header; @FILE has one a line, out of the process list", set: (*scanCommand).addHeaders},
	{name: "env", value: "K=V|K", repeats: true, help: "give the server a variable; K alone passes its current value", set: (*scanCommand).addVariable},
	{name: "timeout", value: "DURATION", help: "for one server, such as 90s or 2m (default 30s)", set: (*scanCommand).setTimeout},
	{name: "ca-cert", value: "FILE", help: "also trust the certificates in this PEM file", set: stringSetter(func(c *scanCommand) *string { return &c.request.tls.CACert })},
	{name: "client-cert", value: "FILE", help: "PEM certificate for mutual TLS", set: stringSetter(func(c *scanCommand) *string { return &c.request.tls.ClientCert })},
	{name: "client-key", value: "FILE", help: "its private key, if that is in another file", set: stringSetter(func(c *scanCommand) *string { return &c.request.tls.ClientKey })},
}

var reportFlags = []cliFlag{
	{name: "format", value: "FORMAT", help: formatNames() + " (default text)", set: (*scanCommand).setFormat},
	{name: "json", help: "the same as -format json", set: func(c *scanCommand, _ string) error { return c.setFormat(string(formatJSON)) }},
	{name: "out", value: "FILE", help: "write the report to FILE, and the summary to standard error", set: (*scanCommand).setOut},
	{name: "list", help: "show the inventory and check nothing", set: switchSetter(func(c *scanCommand) *bool { return &c.request.listOnly })},
	{name: "fail-on", value: "SEVERITY", help: "exit 2 from critical, high, medium or low up, or none (default high)", set: (*scanCommand).setFailOn},
	{name: "sarif-out", value: "FILE", help: "also write SARIF to FILE, whatever the format", set: func(c *scanCommand, path string) error {
		c.sarifOut = path
		return checkWritable(path)
	}},
	{name: "sarif-anchor", value: "FILE", help: "the committed file that SARIF results about a live server point at", set: (*scanCommand).setAnchor},
}

var aboutFlags = []cliFlag{
	{name: "help", help: "show this text", set: func(*scanCommand, string) error { return errHelp }},
	{name: "version", help: "show the version", set: func(*scanCommand, string) error { return errVersion }},
}

func stringSetter(field func(*scanCommand) *string) func(*scanCommand, string) error {
	return func(c *scanCommand, value string) error {
		*field(c) = value
		return nil
	}
}

func switchSetter(field func(*scanCommand) *bool) func(*scanCommand, string) error {
	return func(c *scanCommand, _ string) error {
		*field(c) = true
		return nil
	}
}

const helpIntro = `mcpvet tells whether an MCP server is safe to connect to an agent.

Usage:
  mcpvet [flags] -- CMD ARGS...
  mcpvet [flags] TARGET-FLAG
  mcpvet serve [flags]      answer scans over HTTP; see mcpvet serve -help
  mcpvet rules [ID]         list the rules, or explain one
`

const helpExamples = `
Examples:
  mcpvet -- npx -y @modelcontextprotocol/server-everything
  mcpvet -url https://mcp.example.com/mcp -header @headers.txt
  mcpvet -url http://localhost:3000/mcp -json -out capture.json
  mcpvet -discover -config-only
  mcpvet -diff approved.json -- node server.js
  mcpvet -static capture.json -format sarif -out mcpvet.sarif

Exit codes:
  0  complete, and nothing at or above -fail-on
  1  no scan: bad usage, unreadable input or an unreachable target
  2  findings at or above -fail-on
  3  incomplete, and nothing at or above -fail-on in what was read
`

func writeHelp(w io.Writer) {
	io.WriteString(w, helpIntro)
	writeFlagGroups(w, flagGroups)
	io.WriteString(w, helpExamples)
}

func writeFlagGroups(w io.Writer, groups []flagGroup) {
	for _, group := range groups {
		fmt.Fprintf(w, "\n%s:\n", group.title)
		for _, f := range group.flags {
			help := f.help
			if f.repeats {
				help += " (repeatable)"
			}
			fmt.Fprintf(w, "  %-24s %s\n", strings.TrimSpace("-"+f.name+" "+f.value), help)
		}
	}
}

func findFlag(name string) (cliFlag, error) { return findFlagIn(flagGroups, name) }

func findFlagIn(groups []flagGroup, name string) (cliFlag, error) {
	if name == "h" {
		name = "help"
	}
	hint := ""
	for _, group := range groups {
		for _, f := range group.flags {
			if f.name == name {
				return f, nil
			}
			if hint == "" && len(name) > 2 && (strings.Contains(f.name, name) || strings.HasPrefix(name, f.name)) {
				hint = "; did you mean -" + f.name + "?"
			}
		}
	}
	name, _, _ = strings.Cut(name, " ") // what follows may be a secret
	return cliFlag{}, fmt.Errorf("unknown flag -%s%s", text.Clip(name, 30), hint)
}

// approvalOptions are the files that -baseline, -diff and -policy name.
type approvalOptions struct {
	baselineOut, diffPath, policyPath string
}

var approvalFlags = []cliFlag{
	{name: "baseline", value: "FILE", help: "approve: record what the target offers in FILE", set: func(c *scanCommand, path string) error {
		if path == "-" {
			return errors.New("needs the name of a file; standard output carries the report")
		}
		c.baselineOut = path
		return checkWritable(path)
	}},
	{name: "diff", value: "FILE", help: "report drift from this baseline, and set aside what it approved", set: stringSetter(func(c *scanCommand) *string { return &c.diffPath })},
	{name: "policy", value: "FILE", help: "accepted findings, severities, custom rules and defaults", set: stringSetter(func(c *scanCommand) *string { return &c.policyPath })},
	{name: "shadow", help: "report only what lies between the servers of -shadow-dir", set: func(*scanCommand, string) error { return nil }},
	{name: "shadow-dir", value: "DIR", help: "the target of -shadow: a folder of baselines or other saved JSON", set: pathSetter("-shadow-dir", targetShadow)},
}

// loadApprovals reads the policy and the baseline before the scan, which may be slow.
func (cmd *scanCommand) loadApprovals() (err error) {
	if err := cmd.validateApprovals(); err != nil {
		return err
	}
	if cmd.policyPath != "" {
		if cmd.request.policy, err = readPolicyFile(cmd.policyPath, findRule); err != nil {
			return err
		}
		if err := cmd.applyDefaults(cmd.request.policy.defaults); err != nil {
			return err
		}
	}
	if cmd.diffPath != "" {
		cmd.request.approved, err = readBaselineFile(cmd.diffPath)
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%w; to approve the server, first run with -baseline in place of -diff", err)
		}
	}
	return err
}

func (cmd *scanCommand) validateApprovals() error {
	req := &cmd.request
	switch {
	case cmd.given["shadow"] && req.kind != targetShadow:
		return errors.New("-shadow needs -shadow-dir DIR as its target; any other scan of several servers compares them anyway")
	case req.kind == targetShadow && (cmd.baselineOut != "" || cmd.diffPath != "" || req.listOnly):
		return errors.New("-shadow-dir only compares servers; for -baseline, -diff or -list, give the folder to -static")
	case req.listOnly && cmd.diffPath != "":
		return errors.New("-list checks nothing, so it cannot report drift; leave out -list or -diff")
	case req.listOnly && cmd.sarifOut != "":
		return errors.New("-list checks nothing, so its SARIF would look like a clean scan")
	}
	return nil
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
		if cmd.given[d.flag] || d.flag == "format" && (cmd.given["json"] || cmd.request.listOnly && d.value == string(formatSARIF)) {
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

// approve writes the baseline, or says why not. outcome is the scan's exit code so far.
func (cmd *scanCommand) approve(result *model.ScanResult, outcome exitCode, stderr io.Writer) error {
	path := cmd.baselineOut
	note := func(format string, args ...any) {
		fmt.Fprintln(stderr, "mcpvet: "+text.Visible(fmt.Sprintf(format, args...)))
	}
	if outcome != exitClean && isSameFile(path, cmd.diffPath) {
		note("%s is left as it was, since the scan did not pass; to approve the changes, run with -baseline and without -diff", path)
		return nil
	}
	// A file that cannot be read is replaced, which is how a damaged baseline is mended.
	var previous *baseline
	var err error
	if isSameFile(path, cmd.diffPath) {
		previous = cmd.request.approved
	} else if text.IsRegularFile(path) {
		if previous, err = readBaselineFile(path); errors.Is(err, errNewerBaseline) {
			return err
		}
	}
	b, err := baselineOf(result, previous)
	if err != nil {
		note("%s is not written: %v", path, err)
		return nil
	}
	if err := text.WriteFileAtomic(path, b.write); err != nil {
		return fmt.Errorf("cannot write the baseline: %w", err)
	}
	note("wrote the baseline %s, of %s; later scans compare with it through -diff", path, text.Plural(len(b.servers), "server"))
	lasting := 0
	for _, f := range result.AllFindings() {
		if f.Severity >= cmd.failOn && !isApprovable(f) && !isDrift(f) {
			lasting++
		}
	}
	if lasting > 0 {
		note("%s will still fail those scans: a baseline accepts no threat, data flow, advisory or confirmed finding", text.Plural(lasting, "finding"))
	}
	return nil
}

var configTargetFlags = []cliFlag{
	{name: "config", value: "PATH", repeats: true, help: "a client's configuration, one draft entry, a project's folder, or -", set: func(c *scanCommand, path string) error {
		c.request.config.paths = append(c.request.config.paths, path)
		return c.setConfigTarget("-config")
	}},
	{name: "discover", help: "every client's configuration on this machine and in this project", set: func(c *scanCommand, _ string) error {
		c.request.config.discover = true
		return c.setConfigTarget("-discover")
	}},
}

var configFlags = []cliFlag{
	{name: "allow-remote-network", help: "contact the entries that have a URL", set: switchSetter(func(c *scanCommand) *bool { return &c.request.config.allowNetwork })},
	{name: "allow-local-execution", help: "start the entries that have a command", set: switchSetter(func(c *scanCommand) *bool { return &c.request.config.allowExecution })},
	{name: "config-only", help: "check just the entries; leaving servers uninspected is then no gap", set: switchSetter(func(c *scanCommand) *bool { return &c.request.config.staticOnly })},
	{name: "server", value: "NAME", repeats: true, help: "scan only this entry, and trust it even in a project's file", set: func(c *scanCommand, name string) error {
		c.request.config.servers = append(c.request.config.servers, name)
		return nil
	}},
	{name: "jobs", value: "N", help: fmt.Sprintf("servers to scan at a time (default %d)", defaultJobs), set: (*scanCommand).setJobs},
	{name: "shard", value: "I/N", help: "scan one of N parts of the list; -static DIR merges their JSON reports", set: (*scanCommand).setShard},
}

func (cmd *scanCommand) setConfigTarget(flag string) error {
	if cmd.request.kind == targetConfig {
		return nil
	}
	return cmd.setTarget(flag, targetConfig)
}

func (cmd *scanCommand) setJobs(value string) (err error) {
	if cmd.request.config.jobs, err = strconv.Atoi(value); err != nil || cmd.request.config.jobs < 1 || cmd.request.config.jobs > limits.Jobs {
		return fmt.Errorf("not a number from 1 to %d", limits.Jobs)
	}
	return nil
}

// setShard takes 0/N for N/N, so that both a CI matrix (from 1) and a Kubernetes job (from 0) cover the list.
func (cmd *scanCommand) setShard(value string) error {
	first, second, _ := strings.Cut(value, "/")
	index, indexErr := strconv.Atoi(first)
	count, countErr := strconv.Atoi(second)
	if indexErr != nil || countErr != nil || count < 1 || count > limits.ConfigEntries || index < 0 || index > count {
		return errors.New("write it as I/N, such as 2/4, with I from 1 to N or from 0 to N-1")
	}
	cmd.request.config.shard = model.Shard{Index: cmp.Or(index, count), Count: count}
	return nil
}

func (cmd *scanCommand) validateConfig() error {
	config := &cmd.request.config
	if cmd.request.kind != targetConfig {
		for _, f := range configFlags {
			if cmd.given[f.name] && f.name != "jobs" {
				return errors.New("-" + f.name + " is about the entries of a configuration; it needs -config or -discover")
			}
		}
		return nil
	}
	switch {
	case config.staticOnly && (config.allowNetwork || config.allowExecution):
		return errors.New("-config-only starts and contacts nothing, so it cannot go with an -allow flag")
	case (cmd.given["header"] || cmd.given["env"]) && len(config.servers) == 0:
		return errors.New("-header and -env would hand your credentials to every entry; name the ones that they are for with -server")
	}
	return nil
}

var externalFlags = []cliFlag{
	{name: "yara", value: "FILE|DIR", repeats: true, help: "match these YARA rules, with the installed yara program", set: (*scanCommand).addYARARules},
	{name: "llm", value: "PROVIDER:MODEL", help: "send the definitions, redacted, to anthropic:MODEL or openai:MODEL for review", set: (*scanCommand).setModel},
	{name: "llm-url", value: "URL", help: "the server for -llm, such as http://localhost:11434/v1", set: (*scanCommand).setModelAddress},
}

func (cmd *scanCommand) addYARARules(path string) error {
	files, err := external.FindYARAFiles(path)
	cmd.request.external.YARAFiles = append(cmd.request.external.YARAFiles, files...)
	return err
}

func (cmd *scanCommand) setModel(spec string) error { return cmd.request.external.Model.Choose(spec) }

func (cmd *scanCommand) setModelAddress(address string) error {
	cmd.request.external.Model.Address = address
	_, err := web.ParseHTTPURL(address)
	return err
}

// settleExternal finishes the options of the optional analyzers, once every flag is known.
func (cmd *scanCommand) settleExternal() error {
	outside := &cmd.request.external
	outside.Timeout = external.DefaultTimeout
	if cmd.given["timeout"] {
		outside.Timeout = cmd.request.timeout
	}
	switch {
	case cmd.given["llm-url"] && !cmd.given["llm"]:
		return errors.New("-llm-url needs -llm, as in -llm openai:MODEL")
	case cmd.request.listOnly && outside.Wanted():
		return errors.New("-list checks nothing, so -yara and -llm would do nothing; leave one out")
	}
	return nil
}

var packageTargetFlags = []cliFlag{{
	name: "package", value: "COORD|FILE", set: (*scanCommand).setPackage,
	help: "npm:, pypi:, cargo: or go:NAME[@VERSION], or a local archive; nothing in it is run",
}}

var packageFlags = []cliFlag{
	{name: "registry", value: "URL", help: "where -package downloads from (default: your npm, pip, Cargo or Go settings)", set: (*scanCommand).setRegistry},
	{name: "osv-db", value: "PATH", repeats: true, help: "check dependencies against OSV's zip dumps or JSON records, with no network", set: (*scanCommand).addAdvisoryDatabase},
	{name: "osv-online", help: "send the dependencies' names and versions to the OSV API", set: switchSetter(func(c *scanCommand) *bool { return &c.request.advisories.online })},
	{name: "osv-url", value: "URL", help: "a mirror of that API", set: (*scanCommand).setAdvisoryAddress},
}

func (cmd *scanCommand) setPackage(text string) (err error) {
	if cmd.request.packages.wanted, err = packages.ParseCoordinate(text); err != nil {
		return err
	}
	return pathSetter("-package", targetPackage)(cmd, text)
}

func (cmd *scanCommand) setRegistry(address string) error {
	cmd.request.packages.registry = address
	_, err := web.ParseHTTPURL(strings.TrimPrefix(address, "sparse+"))
	return err
}

func (cmd *scanCommand) addAdvisoryDatabase(path string) error {
	if _, err := os.Stat(path); err != nil {
		return text.FileError(path, err)
	}
	cmd.request.advisories.databases = append(cmd.request.advisories.databases, path)
	return nil
}

func (cmd *scanCommand) setAdvisoryAddress(address string) error {
	cmd.request.advisories.address = strings.TrimSuffix(strings.TrimRight(address, "/"), "/v1")
	_, err := web.ParseHTTPURL(address)
	return err
}

func (cmd *scanCommand) validatePackages() error {
	switch req := &cmd.request; {
	case cmd.given["registry"] && req.packages.wanted.Ecosystem == "":
		return errors.New("-registry needs a package to download, as in -package npm:NAME")
	case cmd.given["osv-url"] && !req.advisories.online:
		return errors.New("-osv-url needs -osv-online")
	case cmd.given["osv-db"] && req.advisories.online:
		return errors.New("-osv-db and -osv-online are two sources for the same advisories; give one")
	case req.listOnly && req.advisories.wanted():
		return errors.New("-list checks nothing, so advisories would not be looked up; leave one out")
	}
	return nil
}

var inspectionFlags = []cliFlag{
	{name: "sandbox", help: "confine a stdio server: no network, no real home, decoy credentials (Linux)", set: switchSetter(func(c *scanCommand) *bool { return &c.request.sandbox })},
	{name: "sandbox-read", value: "PATH", repeats: true, help: "let the confined server read this file or folder too", set: (*scanCommand).addSandboxRead},
	{name: "confirm", help: "call the confined server's tools with inert markers, to prove flaws", set: switchSetter(func(c *scanCommand) *bool { return &c.request.confirm })},
	{name: "active-probes", value: "LEVEL", help: "none, or safe: harmless requests that call no tool (default none)", set: func(c *scanCommand, level string) error { return c.request.probes.UnmarshalText([]byte(level)) }},
	{name: "read-resources", help: "fetch and check the body of each resource; needs -active-probes safe", set: switchSetter(func(c *scanCommand) *bool { return &c.request.readResources })},
	{name: "get-prompts", help: "fetch and check each prompt that needs no argument; needs -active-probes safe", set: switchSetter(func(c *scanCommand) *bool { return &c.request.getPrompts })},
}

func (cmd *scanCommand) addSandboxRead(path string) error {
	if _, err := os.Stat(path); err != nil {
		return text.FileError(path, err)
	}
	path, err := filepath.Abs(path)
	cmd.request.sandboxRead = append(cmd.request.sandboxRead, path)
	return err
}

// validateInspection looks at the flags that were given, so that a policy's
// defaults can serve for every kind of target.
func (cmd *scanCommand) validateInspection() error {
	req := &cmd.request
	for _, flag := range []string{"read-resources", "get-prompts"} {
		switch {
		case !cmd.given[flag]:
		case !req.kind.connects():
			return errors.New("-" + flag + " needs a server to ask, and " + cmd.targetFlag + " makes no connection")
		case req.probes != probesSafe:
			return errors.New("-" + flag + " asks the server for more than its lists; allow that with -active-probes safe")
		}
	}
	switch {
	case req.confirm && !req.sandbox:
		return errors.New("-confirm calls the server's tools, which mcpvet does only under -sandbox")
	case len(req.sandboxRead) > 0 && !req.sandbox:
		return errors.New("-sandbox-read needs -sandbox")
	case req.confirm && req.listOnly:
		return errors.New("-list checks nothing, so it would hide what -confirm finds")
	}
	return nil
}
