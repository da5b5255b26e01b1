package main

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/api"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/web"
)

const (
	tokenVariable = "MCPVET_TOKEN"
	// shortestExposedToken applies beyond loopback, where others can try to guess.
	shortestExposedToken = 16
)

func runServe(ctx context.Context, args []string, con console) exitCode {
	cmd := newServeCommand(con)
	switch err := cmd.parse(args); {
	case errors.Is(err, errHelp):
		cmd.writeHelp(con.stdout)
		return exitClean
	case err != nil:
		return con.fail(fmt.Errorf("%w\nsee mcpvet serve -help", err))
	}
	if err := cmd.run(ctx, con); err != nil {
		return con.fail(err)
	}
	return exitClean
}

func (cmd *serveCommand) run(ctx context.Context, con console) error {
	config, err := cmd.loadTLS()
	if err != nil {
		return err
	}
	if _, err := cmd.scan.request.tls.Load(); err != nil {
		return err
	}
	address, err := net.ResolveTCPAddr("tcp", cmd.address)
	if err != nil {
		return fmt.Errorf("-addr: %w", err)
	}
	token, generated, err := serviceToken(con.env)
	if err != nil {
		return err
	}
	if err := cmd.checkExposure(address.IP, token); err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return fmt.Errorf("-addr: %w", err)
	}
	cmd.settings.Token = token

	origin := "http://" + listener.Addr().String()
	if config != nil {
		origin = "https://" + listener.Addr().String()
	}
	// The token goes to standard output, apart from the log.
	greeting := "listening on " + origin + "\n"
	if generated {
		greeting += "token: " + token + "\n"
	}
	fmt.Fprint(con.stdout, greeting)
	log := slog.New(slog.NewJSONHandler(con.stderr, nil))
	log.Info("listening", "url", origin, "version", model.ScannerVersion(), "kinds", cmd.settings.EnabledKinds(),
		"privateNetwork", cmd.settings.AllowPrivate, "workers", cmd.settings.Workers, "queue", cmd.settings.Queue)
	for _, err := range cmd.scan.request.external.Unusable(con.env) {
		log.Warn("every scan will have a gap", "cause", err.Error())
	}
	return api.Serve(ctx, listener, config, cmd.settings, cmd.scanner(), log)
}

//go:embed docs/openapi.json
var openAPIDocument string

// scanner is mcpvet as the service sees it: the scan, the formats and the rules of the command line.
func (cmd *serveCommand) scanner() api.Scanner {
	scanner := api.Scanner{
		Scan: func(ctx context.Context, asked *api.Request) (*model.ScanResult, error) {
			return scanForCaller(ctx, cmd.scan.request, asked)
		},
		WriteRules: func(w io.Writer) error { return writeRulesJSON(w, allRules()) },
		OpenAPI:    openAPIDocument,
	}
	for _, r := range renderers {
		write := func(w io.Writer, result *model.ScanResult) error { return r.write(w, result, reportOptions{}) }
		scanner.Formats = append(scanner.Formats, api.Format{Name: string(r.format), MediaType: r.mediaType, Write: write})
	}
	return scanner
}

func serviceToken(env model.Environment) (token string, generated bool, err error) {
	token = strings.TrimSpace(env.Get(tokenVariable))
	switch {
	case token == "":
		return rand.Text(), true, nil
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", false, errors.New(tokenVariable + " must be one word of printable ASCII, without 'Bearer'")
	}
	return token, false, nil
}

// checkExposure refuses to listen beyond loopback with a token that could be overheard or guessed.
func (cmd *serveCommand) checkExposure(address net.IP, token string) error {
	switch {
	case address.IsLoopback():
		return nil
	case cmd.tlsCert == "" && !cmd.plainHTTP:
		return errors.New("-addr is not a loopback address, so tokens would cross the network unencrypted; " +
			"give -tls-cert and -tls-key, or -allow-plain-http if a proxy in front adds TLS")
	case len(token) < shortestExposedToken:
		return fmt.Errorf("beyond loopback, %s needs %d characters or more; unset it to have one generated",
			tokenVariable, shortestExposedToken)
	}
	return nil
}

// loadTLS returns nil for plain HTTP. The certificate's names become accepted hosts.
func (cmd *serveCommand) loadTLS() (*tls.Config, error) {
	if cmd.tlsCert == "" {
		return nil, nil
	}
	pair, err := web.LoadKeyPair("-tls-cert", cmd.tlsCert, "-tls-key", cmd.tlsKey)
	if err != nil {
		return nil, err
	}
	cmd.settings.Hosts = append(cmd.settings.Hosts, pair.Leaf.DNSNames...)
	for _, address := range pair.Leaf.IPAddresses {
		cmd.settings.Hosts = append(cmd.settings.Hosts, address.String())
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}}, nil
}

const (
	defaultServeAddress = "127.0.0.1:8750"
	defaultServeQueue   = 64
	// fewestServeWorkers keeps a slow server from holding up a small machine.
	fewestServeWorkers = 4
)

// A serveCommand is the parsed command line of mcpvet serve.
type serveCommand struct {
	settings        api.Settings
	address         string
	tlsCert, tlsKey string
	plainHTTP       bool
	scan            *scanCommand // takes the flags that serve shares with a scan
}

func newServeCommand(con console) *serveCommand {
	return &serveCommand{
		settings: api.Settings{Workers: max(fewestServeWorkers, runtime.GOMAXPROCS(0)), Queue: defaultServeQueue},
		address:  defaultServeAddress,
		scan:     newScanCommand(console{env: con.env}),
	}
}

func (cmd *serveCommand) flagGroups() []flagGroup {
	s := &cmd.settings
	text := func(field *string) func(*scanCommand, string) error {
		return stringSetter(func(*scanCommand) *string { return field })
	}
	on := func(field *bool) func(*scanCommand, string) error {
		return switchSetter(func(*scanCommand) *bool { return field })
	}
	var shared []cliFlag
	for f := range eachFlag(flagGroups) {
		if f.served {
			shared = append(shared, f)
		}
	}
	return []flagGroup{
		{"Listening", []cliFlag{
			{
				name: "addr", value: "HOST:PORT",
				help: "where to listen; port 0 picks a free one (default " + defaultServeAddress + ")",
				set:  cmd.setAddress,
			},
			{name: "tls-cert", value: "FILE", help: "serve HTTPS with this PEM certificate", set: text(&cmd.tlsCert)},
			{
				name: "tls-key", value: "FILE",
				help:      "its private key, if that is in another file",
				set:       text(&cmd.tlsKey),
				conflicts: []conflict{needs("tls-cert")},
			},
			{
				name: "allow-plain-http",
				help: "listen beyond loopback without TLS, behind a proxy that adds it",
				set:  on(&cmd.plainHTTP),
			},
			{
				name: "allow-host", value: "NAME", repeats: true,
				help: "also accept this name in the Host header",
				set:  cmd.addHost,
			},
			{
				name: "workers", value: "N",
				help: "scans that run at once (default: the number of processors, at least 4)",
				set:  countSetter(&s.Workers, 1),
			},
			{
				name: "queue", value: "N",
				help: "scans that may wait; more get 429 (default 64)",
				set:  countSetter(&s.Queue, 0),
			},
		}},
		{"What callers may scan, besides what they send", []cliFlag{
			{name: "allow-remote-network", help: "remote servers at public addresses", set: on(&s.AllowRemote)},
			{
				name:      "allow-private-network",
				help:      "also those at private, loopback and link-local addresses",
				set:       on(&s.AllowPrivate),
				conflicts: []conflict{needs("allow-remote-network")},
			},
			{
				name: "allow-local-execution",
				help: "stdio servers: whoever has the token can run any command here",
				set:  on(&s.AllowStdio),
			},
			{name: "allow-packages", help: "packages, downloaded from their registries", set: on(&s.AllowPackages)},
			{name: "allow-repositories", help: "git repositories on public forges", set: on(&s.AllowRepositories)},
			{
				name: "source-root", value: "DIR",
				help: "folders, files and archives below this folder",
				set:  cmd.setSourceRoot,
			},
		}},
		{"For every scan", shared},
	}
}

func (cmd *serveCommand) parse(args []string) error {
	groups := cmd.flagGroups()
	if err := cmd.scan.parseFlags(args, groups); err != nil {
		return err
	}
	switch {
	case cmd.scan.targetFlag != "":
		return errors.New("serve takes no target; callers name theirs in each request")
	case cmd.scan.given["registry"] && !cmd.settings.AllowPackages:
		return errors.New("-registry needs -allow-packages")
	}
	if err := cmd.scan.settle(groups); err != nil {
		return err
	}
	base := &cmd.scan.request
	base.env = append(slices.Clip(base.env), tokenVariable+"=") // no scan needs it
	cmd.settings.Timeout = base.timeout
	return nil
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
	cmd.address, cmd.settings.Hosts = net.JoinHostPort(host, port), append(cmd.settings.Hosts, host)
	return nil
}

func (cmd *serveCommand) addHost(_ *scanCommand, name string) error {
	if strings.ContainsAny(name, "/* ,") {
		return errors.New("give one whole name, such as scanner.example.com, without a scheme")
	}
	cmd.settings.Hosts = append(cmd.settings.Hosts, strings.TrimSuffix((&url.URL{Host: name}).Hostname(), "."))
	return nil
}

func (cmd *serveCommand) setSourceRoot(_ *scanCommand, dir string) error {
	root, err := filepath.Abs(dir)
	if err != nil {
		return files.Error(dir, err)
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is not a folder", dir)
	}
	cmd.settings.SourceRoot = root
	return nil
}

func countSetter(field *int, least int) func(*scanCommand, string) error {
	return func(_ *scanCommand, value string) (err error) {
		*field, err = strconv.Atoi(value)
		if err != nil || *field < least || *field > limits.APIPlaces {
			return fmt.Errorf("not a whole number from %d to %d", least, limits.APIPlaces)
		}
		return nil
	}
}
