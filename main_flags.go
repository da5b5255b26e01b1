package main

// Every flag of a scan is one row in this file. The row holds its name, its help, its effect and
// its conflicts; parsing, -help and "mcpvet serve" all follow from it. To add a flag, add a field
// to scanRequest (or to scanCommand, if the scan itself need not know) and a row to its group:
//
//	{
//		name: "deep", served: true,
//		help:      "look harder",
//		set:       switchSetter(func(c *scanCommand) *bool { return &c.request.deep }),
//		conflicts: []conflict{needs("sandbox"), notWith("list", "-list checks nothing, so -deep is idle")},
//	},

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/config"
	"mcpvet/internal/external"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/oauth"
	"mcpvet/internal/packages"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

// A cliFlag is one flag.
type cliFlag struct {
	name    string
	value   string // what the help calls it; empty for a switch
	help    string
	repeats bool
	// served makes it a flag of mcpvet serve too, for every scan. No credential is: callers choose the targets.
	served    bool
	set       func(cmd *scanCommand, value string) error
	conflicts []conflict
}

type flagGroup struct {
	title string
	flags []cliFlag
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

// A conflict says why a flag that was given cannot go with the rest of the command, or returns nil.
type conflict func(cmd *scanCommand, flag string) error

func refusedIf(holds func(*scanCommand) bool, message string) conflict {
	return func(cmd *scanCommand, _ string) error {
		if holds(cmd) {
			return errors.New(message)
		}
		return nil
	}
}

// needs refuses a flag that comes without another.
func needs(other string) conflict {
	return func(cmd *scanCommand, flag string) error {
		return without(other, "-"+flag+" needs -"+other)(cmd, flag)
	}
}

// without is needs, with a message of its own.
func without(other, message string) conflict {
	return refusedIf(func(c *scanCommand) bool { return !c.given[other] }, message)
}

// notWith refuses a flag that comes with any of the others, whose names are separated by spaces.
func notWith(others, message string) conflict {
	return refusedIf(func(c *scanCommand) bool {
		return slices.ContainsFunc(strings.Fields(others), func(other string) bool { return c.given[other] })
	}, message)
}

// onlyFor refuses a flag that does not fit the target. mcpvet serve has none, so there it always fits.
func onlyFor(fits func(*scanCommand) bool, message string) conflict {
	return refusedIf(func(c *scanCommand) bool { return c.request.kind != "" && !fits(c) }, message)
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
	{"OAuth", loginFlags},
	{"Sandbox and probes", inspectionFlags},
	{"Baselines and policy", approvalFlags},
	{"Optional analyzers", externalFlags},
	{"Report", reportFlags},
	{"About", aboutFlags},
}

var targetFlags = []cliFlag{
	{
		name: "command", value: "'CMD ARGS'",
		help: "start a stdio server; shell-style quoting, but no shell",
		set:  (*scanCommand).setCommandLine,
	},
	{name: "url", value: "URL", help: "a remote server: Streamable HTTP, then legacy SSE", set: urlSetter("-url", "")},
	{
		name: "http", value: "URL",
		help: "a remote server, Streamable HTTP only",
		set:  urlSetter("-http", model.TransportHTTP),
	},
	{name: "sse", value: "URL", help: "a remote server, legacy SSE only", set: urlSetter("-sse", model.TransportSSE)},
	{
		name: "static", value: "PATH",
		help: "saved JSON, no connection: a file, a folder, or - for standard input",
		set:  pathSetter("-static", targetStatic),
	},
	{
		name: "source", value: "DIR",
		help: "a source tree, read without building or running it",
		set:  pathSetter("-source", targetSource),
	},
	{
		name: "skill", value: "PATH",
		help: "a skill, a folder of skills or plugins, or an archive of either; nothing in it is run",
		set:  pathSetter("-skill", targetSkill),
		conflicts: []conflict{
			notWith("yara llm", "-yara and -llm read the definitions of servers, and -skill has none"),
		},
	},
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

var connectionFlags = []cliFlag{
	{
		name: "header", value: "'K: V'|@FILE", repeats: true,
		help: "send a header; @FILE has one a line, out of the process list",
		set:  (*scanCommand).addHeaders,
		conflicts: []conflict{
			onlyFor((*scanCommand).mayContact,
				"-header needs a URL target; a stdio server takes its credentials from -env"),
			credentialsForEveryEntry,
		},
	},
	{
		name: "env", value: "K=V|K", repeats: true,
		help: "give the server a variable; K alone passes its current value",
		set:  (*scanCommand).addVariable,
		conflicts: []conflict{
			onlyFor((*scanCommand).mayStart,
				"-env needs a command to start; a remote server takes its credentials from -header"),
			credentialsForEveryEntry,
		},
	},
	{
		name: "timeout", value: "DURATION", served: true,
		help: "for one server, such as 90s or 2m (default 30s)",
		set:  (*scanCommand).setTimeout,
	},
	{
		name: "ca-cert", value: "FILE", served: true,
		help:      "also trust the certificates in this PEM file",
		set:       stringSetter(func(c *scanCommand) *string { return &c.request.tls.CACert }),
		conflicts: []conflict{noConnection},
	},
	{
		name: "client-cert", value: "FILE",
		help:      "PEM certificate for mutual TLS",
		set:       stringSetter(func(c *scanCommand) *string { return &c.request.tls.ClientCert }),
		conflicts: []conflict{noConnection},
	},
	{
		name: "client-key", value: "FILE",
		help:      "its private key, if that is in another file",
		set:       stringSetter(func(c *scanCommand) *string { return &c.request.tls.ClientKey }),
		conflicts: []conflict{needs("client-cert")},
	},
}

func (cmd *scanCommand) addHeaders(value string) error {
	path, isFile := strings.CutPrefix(value, "@")
	if !isFile {
		return cmd.request.endpoint.AddHeader(value)
	}
	file, err := files.Read(path)
	if err != nil {
		return err
	}
	added := false
	for i, line := range strings.Split(file.Text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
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
		value, hasValue = cmd.request.env.Lookup(name)
		if !hasValue {
			if redact.LooksSecret(name) && name != strings.ToUpper(name) { // -env $TOKEN, for -env TOKEN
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

var credentialsForEveryEntry = refusedIf(
	func(c *scanCommand) bool { return c.request.kind == targetConfig && len(c.request.config.servers) == 0 },
	"-header and -env would hand your credentials to every entry; name the ones that they are for with -server")

var noConnection = onlyFor((*scanCommand).usesTLS,
	"-ca-cert and -client-cert are for mcpvet's own connections, and this scan makes none; "+
		"a stdio server takes its settings from -env")

// mayStart reports whether the target is a command, or a configuration that can hold one.
func (cmd *scanCommand) mayStart() bool {
	return cmd.request.kind == targetConfig || cmd.request.endpoint.Transport == model.TransportStdio
}

// mayContact reports whether the target is a URL, or a configuration that can hold one.
func (cmd *scanCommand) mayContact() bool {
	return cmd.request.kind == targetConfig || cmd.request.endpoint.URL != ""
}

// mayFetch reports whether the target is a command such as npx, or a configuration that can hold one.
func (cmd *scanCommand) mayFetch() bool {
	_, fetches := config.ParsePackageCommand(cmd.request.endpoint.Command)
	return fetches || cmd.request.kind == targetConfig
}

func (cmd *scanCommand) usesTLS() bool {
	downloads := cmd.request.kind == targetPackage || cmd.request.packages.fetch
	return cmd.mayContact() || downloads || cmd.request.advisories.online || cmd.given["llm"]
}

var loginFlags = []cliFlag{
	{
		name: "login",
		help: "sign in with a browser",
		set: func(c *scanCommand, _ string) error {
			c.login.Grant = cmp.Or(c.login.Grant, oauth.GrantCode)
			return nil
		},
		conflicts: []conflict{needsRemoteServer},
	},
	{
		name: "oauth-grant", value: "GRANT",
		help:      "client-credentials: sign in without a person",
		set:       (*scanCommand).setGrant,
		conflicts: []conflict{needsRemoteServer},
	},
	{
		name: "oauth-client-id", value: "ID|URL",
		help: "a registered client; any secret goes in " + clientSecretVariable,
		set:  stringSetter(func(c *scanCommand) *string { return &c.login.ClientID }),
		conflicts: []conflict{
			needsLogin,
			refusedIf(func(c *scanCommand) bool {
				forEveryEntry := c.request.kind == targetConfig && len(c.request.config.servers) == 0
				return forEveryEntry && c.login.Issuer == "" && c.request.env.Get(clientSecretVariable) != ""
			}, "every entry could claim the client's secret; say whose it is with -oauth-issuer or -server"),
		},
	},
	{
		name: "oauth-issuer", value: "URL",
		help:      "accept no other authorization server",
		set:       stringSetter(func(c *scanCommand) *string { return &c.login.Issuer }),
		conflicts: []conflict{needsLogin},
	},
	{
		name: "oauth-scope", value: "SCOPES", repeats: true,
		help: "ask for these, not for what the server wants",
		set: func(c *scanCommand, scopes string) error {
			c.login.Scopes = append(c.login.Scopes, strings.Fields(scopes)...)
			return nil
		},
		conflicts: []conflict{needsLogin},
	},
	{
		name: "oauth-redirect", value: "URL",
		help: "the client's registered loopback address (default: a free port)",
		set: func(c *scanCommand, address string) (err error) {
			c.login.Redirect, err = oauth.ParseRedirect(address)
			return err
		},
		conflicts: []conflict{needsLogin},
	},
	{
		name: "save-token", value: "FILE",
		help: "keep the token, for -header @FILE",
		set: func(c *scanCommand, path string) error {
			c.request.tokenFile = path
			return checkWritable(path)
		},
		conflicts: []conflict{
			needsLogin,
			refusedIf(func(c *scanCommand) bool { return c.request.kind == targetConfig && len(c.request.config.servers) != 1 },
				"-save-token keeps the token of one server; name it with -server"),
		},
	},
}

func (cmd *scanCommand) setGrant(name string) error {
	cmd.login.Grant = oauth.Grant(strings.ReplaceAll(name, "_", "-")) // as RFC 6749 spells it
	if cmd.login.Grant != oauth.GrantCode && cmd.login.Grant != oauth.GrantClientCredentials {
		return fmt.Errorf("unknown grant: use %s or %s", oauth.GrantClientCredentials, oauth.GrantCode)
	}
	return nil
}

func needsLogin(cmd *scanCommand, flag string) error {
	if cmd.login.Grant == "" {
		return errors.New("-" + flag + " needs -login or -oauth-grant")
	}
	return nil
}

func needsRemoteServer(cmd *scanCommand, flag string) error {
	if req := &cmd.request; req.endpoint.URL == "" && !req.config.allowNetwork {
		return errors.New("-" + flag + " needs -url, or a configuration with -allow-remote-network")
	}
	return nil
}

var reportFlags = []cliFlag{
	{name: "format", value: "FORMAT", help: formatNames() + " (default text)", set: (*scanCommand).setFormat},
	{
		name: "json",
		help: "the same as -format json",
		set:  func(c *scanCommand, _ string) error { return c.setFormat(string(formatJSON)) },
	},
	{
		name: "out", value: "FILE",
		help: "write the report to FILE, and the summary to standard error",
		set:  (*scanCommand).setOut,
	},
	{
		name: "list",
		help: "show the inventory and check nothing",
		set:  switchSetter(func(c *scanCommand) *bool { return &c.request.listOnly }),
		conflicts: []conflict{
			refusedIf(func(c *scanCommand) bool { return c.format == formatSARIF },
				"-list checks nothing, so its SARIF would look like a clean scan; use another format"),
		},
	},
	{
		name: "verbose",
		help: "in text, fold nothing: every finding, place and step",
		set:  switchSetter(func(c *scanCommand) *bool { return &c.report.verbose }),
	},
	{
		name: "origin", value: "NAME",
		help: "the machine that the report is about (default with -discover: this host's name)",
		set:  stringSetter(func(c *scanCommand) *string { return &c.request.machine }),
	},
	{
		name: "fail-on", value: "SEVERITY",
		help: "exit 2 from critical, high, medium or low up, or none (default high)",
		set:  (*scanCommand).setFailOn,
	},
	{
		name: "sarif-out", value: "FILE",
		help: "also write SARIF to FILE, whatever the format",
		set: func(c *scanCommand, path string) error {
			c.sarifOut = path
			return checkWritable(path)
		},
		conflicts: []conflict{notWith("list", "-list checks nothing, so its SARIF would look like a clean scan")},
	},
	{
		name: "sarif-anchor", value: "FILE",
		help: "the committed file that SARIF results about a live server point at",
		set:  (*scanCommand).setAnchor,
	},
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
		return files.Error(filepath.Dir(path), err)
	}
	return nil
}

func (cmd *scanCommand) setAnchor(path string) (err error) {
	cmd.report.anchor, err = files.Read(path)
	return err
}

var aboutFlags = []cliFlag{
	{name: "help", served: true, help: "show this text", set: func(*scanCommand, string) error { return errHelp }},
	{name: "version", help: "show the version", set: func(*scanCommand, string) error { return errVersion }},
}

var approvalFlags = []cliFlag{
	{
		name: "baseline", value: "FILE",
		help: "approve: record what the target offers in FILE",
		set: func(c *scanCommand, path string) error {
			if path == "-" {
				return errors.New("needs the name of a file; standard output carries the report")
			}
			c.baselineOut = path
			return checkWritable(path)
		},
	},
	{
		name: "diff", value: "PATH",
		help: "report drift from a baseline, or from an earlier JSON report or a folder of them",
		set:  stringSetter(func(c *scanCommand) *string { return &c.diffPath }),
		conflicts: []conflict{
			notWith("list", "-list checks nothing, so it cannot report drift; leave out -list or -diff"),
		},
	},
	{
		name: "policy", value: "FILE", served: true,
		help: "accepted findings, severities, custom rules and defaults",
		set:  stringSetter(func(c *scanCommand) *string { return &c.policyPath }),
	},
	{
		name: "shadow",
		help: "report only what lies between the servers of -shadow-dir",
		set:  func(*scanCommand, string) error { return nil },
		conflicts: []conflict{
			without("shadow-dir",
				"-shadow needs -shadow-dir DIR as its target; any other scan of several servers compares them anyway"),
		},
	},
	{
		name: "shadow-dir", value: "DIR",
		help: "the target of -shadow: a folder of baselines or other saved JSON",
		set:  pathSetter("-shadow-dir", targetShadow),
		conflicts: []conflict{
			notWith("baseline diff list",
				"-shadow-dir only compares servers; for -baseline, -diff or -list, give the folder to -static"),
		},
	},
}

var configTargetFlags = []cliFlag{
	{
		name: "config", value: "PATH", repeats: true,
		help: "a client's configuration, one draft entry, a project's folder, or -",
		set: func(c *scanCommand, path string) error {
			c.request.config.paths = append(c.request.config.paths, path)
			return c.setConfigTarget("-config")
		},
	},
	{
		name: "discover",
		help: "every client's configuration on this machine and in this project",
		set: func(c *scanCommand, _ string) error {
			c.request.config.discover = true
			return c.setConfigTarget("-discover")
		},
	},
}

var configFlags = []cliFlag{
	{
		name:      "allow-remote-network",
		help:      "contact the entries that have a URL",
		set:       switchSetter(func(c *scanCommand) *bool { return &c.request.config.allowNetwork }),
		conflicts: []conflict{needsConfigTarget},
	},
	{
		name:      "allow-local-execution",
		help:      "start the entries that have a command",
		set:       switchSetter(func(c *scanCommand) *bool { return &c.request.config.allowExecution }),
		conflicts: []conflict{needsConfigTarget},
	},
	{
		name: "config-only",
		help: "check just the entries; leaving servers uninspected is then no gap",
		set:  switchSetter(func(c *scanCommand) *bool { return &c.request.config.staticOnly }),
		conflicts: []conflict{
			needsConfigTarget,
			notWith("allow-remote-network allow-local-execution",
				"-config-only starts and contacts nothing, so it cannot go with an -allow flag"),
		},
	},
	{
		name: "server", value: "NAME", repeats: true,
		help: "scan only this entry, and trust it even in a project's file",
		set: func(c *scanCommand, name string) error {
			c.request.config.servers = append(c.request.config.servers, name)
			return nil
		},
		conflicts: []conflict{needsConfigTarget},
	},
	{
		name: "jobs", value: "N",
		help: fmt.Sprintf("servers to scan at a time (default %d)", defaultJobs),
		set:  (*scanCommand).setJobs,
	},
	{
		name: "shard", value: "I/N",
		help:      "scan one of N parts of the list; -static DIR merges their JSON reports",
		set:       (*scanCommand).setShard,
		conflicts: []conflict{needsConfigTarget},
	},
}

func needsConfigTarget(cmd *scanCommand, flag string) error {
	if cmd.request.kind != targetConfig {
		return errors.New("-" + flag + " is about the entries of a configuration; it needs -config or -discover")
	}
	return nil
}

func (cmd *scanCommand) setConfigTarget(flag string) error {
	if cmd.request.kind == targetConfig {
		return nil
	}
	return cmd.setTarget(flag, targetConfig)
}

func (cmd *scanCommand) setJobs(value string) error {
	jobs, err := strconv.Atoi(value)
	if err != nil || jobs < 1 || jobs > limits.Jobs {
		return fmt.Errorf("not a number from 1 to %d", limits.Jobs)
	}
	cmd.request.config.jobs = jobs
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

var externalFlags = []cliFlag{
	{
		name: "yara", value: "FILE|DIR", repeats: true, served: true,
		help:      "match these YARA rules, with the installed yara program",
		set:       (*scanCommand).addYARARules,
		conflicts: []conflict{idleAnalyzer},
	},
	{
		name: "llm", value: "PROVIDER:MODEL", served: true,
		help:      "send the definitions, redacted, to anthropic:MODEL or openai:MODEL for review",
		set:       (*scanCommand).setModel,
		conflicts: []conflict{idleAnalyzer},
	},
	{
		name: "llm-url", value: "URL", served: true,
		help:      "the server for -llm, such as http://localhost:11434/v1",
		set:       (*scanCommand).setModelAddress,
		conflicts: []conflict{without("llm", "-llm-url needs -llm, as in -llm openai:MODEL")},
	},
}

var idleAnalyzer = notWith("list", "-list checks nothing, so -yara and -llm would do nothing; leave one out")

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

var packageTargetFlags = []cliFlag{{
	name: "package", value: "COORD|FILE", set: (*scanCommand).setPackage,
	help: "npm:, pypi:, cargo: or go:NAME[@VERSION], or a local archive; nothing in it is run",
}}

var packageFlags = []cliFlag{
	{
		name: "fetch",
		help: "for npx, uvx and the like: install without scripts, list in the sandbox, read the code",
		set: func(c *scanCommand, _ string) error {
			c.request.packages.fetch, c.request.sandbox, c.given["sandbox"] = true, true, true
			return nil
		},
		conflicts: []conflict{
			onlyFor((*scanCommand).mayFetch, "-fetch needs a command that downloads a package and starts it, "+
				"as in -- npx -y NAME, uvx NAME or pipx run NAME; for code that is here already, use -sandbox and -source"),
			refusedIf(func(c *scanCommand) bool { return c.request.kind == targetConfig && !c.request.config.allowExecution },
				"-fetch starts the entries that have a command, in the sandbox; allow that with -allow-local-execution"),
		},
	},
	{
		name: "fetch-timeout", value: "DURATION",
		help: "for the download of one server (default 5m)",
		set: func(c *scanCommand, value string) (err error) {
			c.request.packages.fetchTimeout, err = model.ParseTimeout(value)
			return err
		},
		conflicts: []conflict{needs("fetch")},
	},
	{
		name: "registry", value: "URL", served: true,
		help: "where -package and -fetch download from (default: your npm, pip, Cargo or Go settings)",
		set:  (*scanCommand).setRegistry,
		conflicts: []conflict{
			onlyFor(func(c *scanCommand) bool {
				return c.request.packages.wanted.Ecosystem != "" || c.request.packages.fetch
			},
				"-registry needs a package to download, as in -package npm:NAME or -fetch -- npx NAME"),
		},
	},
	{
		name: "osv-db", value: "PATH", repeats: true, served: true,
		help: "check dependencies against OSV's zip dumps or JSON records, with no network",
		set:  (*scanCommand).addAdvisoryDatabase,
		conflicts: []conflict{
			notWith("osv-online", "-osv-db and -osv-online are two sources for the same advisories; give one"),
			idleAdvisories,
		},
	},
	{
		name: "osv-online", served: true,
		help:      "send the dependencies' names and versions to the OSV API",
		set:       switchSetter(func(c *scanCommand) *bool { return &c.request.advisories.online }),
		conflicts: []conflict{idleAdvisories},
	},
	{
		name: "osv-url", value: "URL", served: true,
		help:      "a mirror of that API",
		set:       (*scanCommand).setAdvisoryAddress,
		conflicts: []conflict{needs("osv-online")},
	},
}

var idleAdvisories = notWith("list", "-list checks nothing, so advisories would not be looked up; leave one out")

func (cmd *scanCommand) setPackage(text string) (err error) {
	cmd.request.packages.wanted, err = packages.ParseCoordinate(text)
	if err != nil {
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
		return files.Error(path, err)
	}
	cmd.request.advisories.databases = append(cmd.request.advisories.databases, path)
	return nil
}

func (cmd *scanCommand) setAdvisoryAddress(address string) error {
	cmd.request.advisories.address = strings.TrimSuffix(strings.TrimRight(address, "/"), "/v1")
	_, err := web.ParseHTTPURL(address)
	return err
}

var inspectionFlags = []cliFlag{
	{
		name: "sandbox", served: true,
		help: "confine a stdio server: no network, no real home, decoy credentials (Linux)",
		set:  switchSetter(func(c *scanCommand) *bool { return &c.request.sandbox }),
	},
	{
		name: "sandbox-read", value: "PATH", repeats: true, served: true,
		help:      "let the confined server read this file or folder too",
		set:       (*scanCommand).addSandboxRead,
		conflicts: []conflict{needs("sandbox")},
	},
	{
		name: "confirm",
		help: "call the confined server's tools with inert markers, to prove flaws",
		set:  switchSetter(func(c *scanCommand) *bool { return &c.request.confirm }),
		conflicts: []conflict{
			without("sandbox", "-confirm calls the server's tools, which mcpvet does only under -sandbox"),
			notWith("list", "-list checks nothing, so it would hide what -confirm finds"),
		},
	},
	{
		name: "active-probes", value: "LEVEL", served: true,
		help: "none, or safe: harmless requests that call no tool (default none)",
		set:  func(c *scanCommand, level string) error { return c.request.probes.UnmarshalText([]byte(level)) },
	},
	{
		name: "read-resources", served: true,
		help:      "fetch and check the body of each resource; needs -active-probes safe",
		set:       switchSetter(func(c *scanCommand) *bool { return &c.request.readResources }),
		conflicts: []conflict{needsSafeProbes},
	},
	{
		name: "get-prompts", served: true,
		help:      "fetch and check each prompt that needs no argument; needs -active-probes safe",
		set:       switchSetter(func(c *scanCommand) *bool { return &c.request.getPrompts }),
		conflicts: []conflict{needsSafeProbes},
	},
}

// needsSafeProbes goes by the level in force, which may be a policy's default.
func needsSafeProbes(cmd *scanCommand, flag string) error {
	switch req := &cmd.request; {
	case req.kind != "" && !req.kind.connects():
		return errors.New("-" + flag + " needs a server to ask, and " + cmd.targetFlag + " makes no connection")
	case req.probes != probesSafe:
		return errors.New("-" + flag + " asks the server for more than its lists; allow that with -active-probes safe")
	}
	return nil
}

func (cmd *scanCommand) addSandboxRead(path string) error {
	if _, err := os.Stat(path); err != nil {
		return files.Error(path, err)
	}
	path, err := filepath.Abs(path)
	cmd.request.sandboxRead = append(cmd.request.sandboxRead, path)
	return err
}

const helpIntro = `mcpvet tells whether an MCP server is safe to connect to an agent.

Usage:
  mcpvet [flags] -- CMD ARGS...
  mcpvet [flags] TARGET-FLAG
`

const helpExamples = `
Examples:
  mcpvet -fetch -- npx -y @modelcontextprotocol/server-everything
  mcpvet -login -url https://mcp.example.com/mcp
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
	for _, sub := range subcommands() {
		fmt.Fprintf(w, "  mcpvet %-19s %s\n", sub.name+" "+sub.arguments, sub.help)
	}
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
	for f := range eachFlag(groups) {
		if f.name == name {
			return f, nil
		}
		if hint == "" && len(name) > 2 && (strings.Contains(f.name, name) || strings.HasPrefix(name, f.name)) {
			hint = "; did you mean -" + f.name + "?"
		}
	}
	name, _, _ = strings.Cut(name, " ") // what follows may be a secret
	return cliFlag{}, fmt.Errorf("unknown flag -%s%s", text.Clip(name, 30), hint)
}

func eachFlag(groups []flagGroup) iter.Seq[cliFlag] {
	return func(yield func(cliFlag) bool) {
		for _, group := range groups {
			for _, f := range group.flags {
				if !yield(f) {
					return
				}
			}
		}
	}
}
