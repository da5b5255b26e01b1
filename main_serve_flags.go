package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

const (
	defaultServeAddress = "127.0.0.1:8750"
	defaultServeQueue   = 64
	// fewestServeWorkers keeps a slow server from holding up a small machine.
	fewestServeWorkers = 4
)

// A serveCommand is the parsed command line of mcpvet serve.
type serveCommand struct {
	settings        apiSettings
	address         string
	tlsCert, tlsKey string
	plainHTTP       bool
	scan            *scanCommand // takes the flags that serve shares with a scan
}

func newServeCommand(con console) *serveCommand {
	return &serveCommand{
		settings: apiSettings{workers: max(fewestServeWorkers, runtime.GOMAXPROCS(0)), queue: defaultServeQueue},
		address:  defaultServeAddress,
		scan:     newScanCommand(console{env: con.env}),
	}
}

// sharedServeFlags apply to every scan. Credentials are not among them: callers choose the targets.
const sharedServeFlags = "timeout ca-cert sandbox sandbox-read active-probes read-resources get-prompts policy registry osv-db osv-online osv-url yara llm llm-url help"

func (cmd *serveCommand) flagGroups() []flagGroup {
	s := &cmd.settings
	text := func(field *string) func(*scanCommand, string) error {
		return stringSetter(func(*scanCommand) *string { return field })
	}
	on := func(field *bool) func(*scanCommand, string) error {
		return switchSetter(func(*scanCommand) *bool { return field })
	}
	var shared []cliFlag
	for name := range strings.FieldsSeq(sharedServeFlags) {
		f, err := findFlag(name)
		if err != nil {
			panic(err)
		}
		shared = append(shared, f)
	}
	return []flagGroup{
		{"Listening", []cliFlag{
			{name: "addr", value: "HOST:PORT", help: "where to listen; port 0 picks a free one (default " + defaultServeAddress + ")", set: cmd.setAddress},
			{name: "tls-cert", value: "FILE", help: "serve HTTPS with this PEM certificate", set: text(&cmd.tlsCert)},
			{name: "tls-key", value: "FILE", help: "its private key, if that is in another file", set: text(&cmd.tlsKey)},
			{name: "allow-plain-http", help: "listen beyond loopback without TLS, behind a proxy that adds it", set: on(&cmd.plainHTTP)},
			{name: "allow-host", value: "NAME", repeats: true, help: "also accept this name in the Host header", set: cmd.addHost},
			{name: "workers", value: "N", help: "scans that run at once (default: the number of processors, at least 4)", set: countSetter(&s.workers, 1)},
			{name: "queue", value: "N", help: "scans that may wait; more get 429 (default 64)", set: countSetter(&s.queue, 0)},
		}},
		{"What callers may scan, besides static JSON and uninspected drafts", []cliFlag{
			{name: "allow-remote-network", help: "remote servers at public addresses", set: on(&s.allowRemote)},
			{name: "allow-private-network", help: "also those at private, loopback and link-local addresses", set: on(&s.allowPrivate)},
			{name: "allow-local-execution", help: "stdio servers: whoever has the token can run any command here", set: on(&s.allowStdio)},
			{name: "allow-packages", help: "packages, downloaded from their registries", set: on(&s.allowPackages)},
			{name: "source-root", value: "DIR", help: "source trees and package archives below this folder", set: cmd.setSourceRoot},
		}},
		{"For every scan", shared},
	}
}

func (cmd *serveCommand) parse(args []string) error {
	if err := cmd.scan.parseFlags(args, cmd.flagGroups()); err != nil {
		return err
	}
	switch s := &cmd.settings; {
	case cmd.scan.targetFlag != "":
		return errors.New("serve takes no target; callers name theirs in each request")
	case cmd.tlsKey != "" && cmd.tlsCert == "":
		return errors.New("-tls-key needs -tls-cert")
	case s.allowPrivate && !s.allowRemote:
		return errors.New("-allow-private-network needs -allow-remote-network")
	case cmd.scan.given["registry"] && !s.allowPackages:
		return errors.New("-registry needs -allow-packages")
	}
	// The shared flags are checked against each other, as if for a target to which all of them apply.
	base := &cmd.scan.request
	base.kind, base.packages.wanted = targetLive, release{ecosystem: ecosystemNPM}
	err := cmp.Or(cmd.scan.loadApprovals(), cmd.scan.settleExternal(), cmd.scan.validateInspection(), cmd.scan.validatePackages())
	base.kind, base.packages.wanted = "", release{}
	base.env = append(slices.Clip(base.env), tokenVariable+"=") // no scan needs it
	cmd.settings.base = *base
	return err
}

const serveHelpIntro = `mcpvet serve answers scans over HTTP, with the reports of the command line.

Usage:
  mcpvet serve [flags]

Callers send 'Authorization: Bearer TOKEN'. The token is ` + tokenVariable + `, or is generated and printed.
GET /v1/openapi.json describes the API. The log goes to standard error, as JSON lines.
`

func (cmd *serveCommand) writeHelp(w io.Writer) {
	io.WriteString(w, serveHelpIntro)
	writeFlagGroups(w, cmd.flagGroups())
}

func (cmd *serveCommand) setAddress(_ *scanCommand, address string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil || port == "" {
		return errors.New("write HOST:PORT, as in " + defaultServeAddress)
	}
	if host == "" { // elsewhere that means every interface, which nobody should get by leaving something out
		host = "127.0.0.1"
	}
	cmd.address, cmd.settings.hosts = net.JoinHostPort(host, port), append(cmd.settings.hosts, host)
	return nil
}

func (cmd *serveCommand) addHost(_ *scanCommand, name string) error {
	if strings.ContainsAny(name, "/* ,") {
		return errors.New("give one whole name, such as scanner.example.com, without a scheme")
	}
	cmd.settings.hosts = append(cmd.settings.hosts, strings.TrimSuffix((&url.URL{Host: name}).Hostname(), "."))
	return nil
}

func (cmd *serveCommand) setSourceRoot(_ *scanCommand, dir string) error {
	root, err := filepath.Abs(dir)
	if err != nil {
		return fileError(dir, err)
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is not a folder", dir)
	}
	cmd.settings.sourceRoot = root
	return nil
}

func countSetter(field *int, least int) func(*scanCommand, string) error {
	return func(_ *scanCommand, value string) (err error) {
		if *field, err = strconv.Atoi(value); err != nil || *field < least || *field > maxAPIPlaces {
			return fmt.Errorf("not a whole number from %d to %d", least, maxAPIPlaces)
		}
		return nil
	}
}
