package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/files"
	"mcpvet/internal/image"
	"mcpvet/internal/model"
	"mcpvet/internal/oauth"
	"mcpvet/internal/redact"
)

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
	_, fetches := command.PackageCommand(cmd.request.endpoint.Command)
	return fetches || image.IsRun(cmd.request.endpoint.Command) || cmd.request.kind == targetConfig || cmd.request.kind == targetImage
}

func (cmd *scanCommand) usesTLS() bool {
	downloads := cmd.request.kind == targetPackage || cmd.request.packages.fetch
	return cmd.mayContact() || downloads || cmd.request.advisories.Online || cmd.given["llm"]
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
			return files.CheckOutput(path)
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

var inspectionFlags = []cliFlag{
	{
		name: "sandbox", served: true,
		help: "confine the entries that are started, as any other command is (Linux)",
		set:  switchSetter(func(c *scanCommand) *bool { return &c.request.sandbox }),
	},
	{
		name: "sandbox-read", value: "PATH", repeats: true, served: true,
		help:      "let the confined server read this file or folder too",
		set:       (*scanCommand).addSandboxRead,
		conflicts: []conflict{needs("sandbox")},
	},
	{
		name:      "sandbox-network",
		help:      "let the confined server use the network; your files stay closed",
		set:       switchSetter(func(c *scanCommand) *bool { return &c.request.grants.Network }),
		conflicts: []conflict{needs("sandbox")},
	},
	{
		name: "unconfined",
		help: "run the command as it is written, with your rights and no sandbox",
		set:  func(*scanCommand, string) error { return nil },
		conflicts: []conflict{
			notWith("sandbox", "-unconfined cannot go with -sandbox or -fetch"),
			refusedIf(func(c *scanCommand) bool { return !c.startsCommand() },
				"-unconfined is for a command after -- or -command; for the entries of a configuration, use -allow-local-execution"),
		},
	},
	{
		name: "confirm",
		help: "call the confined server's tools with inert markers, to prove flaws",
		set:  switchSetter(func(c *scanCommand) *bool { return &c.request.confirm }),
		conflicts: []conflict{
			without("sandbox", "-confirm calls the server's tools, which mcpvet does only in the sandbox; leave out -unconfined, or for a configuration add -sandbox"),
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
	cmd.request.grants.Readable = append(cmd.request.grants.Readable, path)
	return err
}
