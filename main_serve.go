package main

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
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
	if _, err := cmd.settings.base.tls.load(); err != nil {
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
	cmd.settings.token = token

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
	log.Info("listening", "url", origin, "version", scannerVersion(), "kinds", cmd.settings.enabledKinds(),
		"privateNetwork", cmd.settings.allowPrivate, "workers", cmd.settings.workers, "queue", cmd.settings.queue)
	for _, err := range cmd.settings.base.external.unusable(con.env) {
		log.Warn("every scan will have a gap", "cause", err.Error())
	}
	return newAPIServer(cmd.settings, log).serve(ctx, listener, config)
}

func serviceToken(env environment) (token string, generated bool, err error) {
	token = strings.TrimSpace(env.get(tokenVariable))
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
		return errors.New("-addr is not a loopback address, so tokens would cross the network unencrypted; give -tls-cert and -tls-key, or -allow-plain-http if a proxy in front adds TLS")
	case len(token) < shortestExposedToken:
		return fmt.Errorf("beyond loopback, %s needs %d characters or more; unset it to have one generated", tokenVariable, shortestExposedToken)
	}
	return nil
}

// loadTLS returns nil for plain HTTP. The certificate's names become accepted hosts.
func (cmd *serveCommand) loadTLS() (*tls.Config, error) {
	if cmd.tlsCert == "" {
		return nil, nil
	}
	pair, err := loadKeyPair("-tls-cert", cmd.tlsCert, "-tls-key", cmd.tlsKey)
	if err != nil {
		return nil, err
	}
	cmd.settings.hosts = append(cmd.settings.hosts, pair.Leaf.DNSNames...)
	for _, address := range pair.Leaf.IPAddresses {
		cmd.settings.hosts = append(cmd.settings.hosts, address.String())
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}}, nil
}
