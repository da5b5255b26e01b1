package main

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// tlsFiles are the paths given with -ca-cert, -client-cert and -client-key.
type tlsFiles struct {
	caCert     string
	clientCert string
	clientKey  string // may be empty if clientCert holds the key too
}

// load reads the files. The CA is trusted in addition to the system's.
func (f tlsFiles) load() (*tls.Config, error) {
	config := &tls.Config{}
	if f.caCert != "" {
		file, err := readTextFile(f.caCert)
		if err != nil {
			return nil, fmt.Errorf("-ca-cert: %w", err)
		}
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM([]byte(file.text)) {
			return nil, fmt.Errorf("-ca-cert: %s holds no certificate in PEM form", f.caCert)
		}
	}
	if f.clientCert != "" {
		pair, err := loadKeyPair("-client-cert", f.clientCert, "-client-key", f.clientKey)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// loadKeyPair reads a certificate and its key, which is in the same file if keyFile is empty.
func loadKeyPair(certFlag, certFile, keyFlag, keyFile string) (tls.Certificate, error) {
	cert, err := readTextFile(certFile)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("%s: %w", certFlag, err)
	}
	key, err := readTextFile(cmp.Or(keyFile, certFile))
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("%s: %w", keyFlag, err)
	}
	pair, err := tls.X509KeyPair([]byte(cert.text), []byte(key.text))
	if err != nil {
		err = fmt.Errorf("%s needs a PEM certificate, with its unencrypted key in the same file or in %s: %w", certFlag, keyFlag, err)
	}
	return pair, err
}

// A netClient is mcpvet's only way onto the network. It never leaves the origin
// that it was sent to, and its errors hold no URL, since URLs hold secrets.
// Time is bounded by each request's context.
type netClient struct{ http http.Client }

func newNetClient(config *tls.Config) *netClient {
	return &netClient{http.Client{
		CheckRedirect: checkRedirect,
		Transport: &http.Transport{
			Proxy:                  guardProxy(http.ProxyFromEnvironment),
			DialContext:            dialGuarded,
			TLSClientConfig:        config.Clone(),
			ForceAttemptHTTP2:      true,
			MaxResponseHeaderBytes: maxHeaderBytes,
		},
	}}
}

func (c *netClient) close() { c.http.CloseIdleConnections() }

func (c *netClient) do(request *http.Request) (*http.Response, error) {
	response, err := c.http.Do(request)
	if err != nil {
		return nil, explainNetError(err)
	}
	return response, nil
}

func explainNetError(err error) error {
	var withURL *url.Error
	if errors.As(err, &withURL) {
		err = withURL.Err
	}
	var failed *net.OpError
	switch {
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return fmt.Errorf("%w; to trust a private CA, pass -ca-cert FILE", err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return fmt.Errorf("%w; try the address with http://", err)
	case errors.As(err, &failed) && failed.Op == "remote error" && strings.Contains(err.Error(), "certificate"):
		return fmt.Errorf("%w; the server wants a client certificate that it trusts (-client-cert)", err)
	}
	return err
}

var errForeignRedirect = errors.New("refused a redirect to another origin")

// checkRedirect exists because net/http would copy custom headers to another
// host, and turn a POST into a GET.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	switch first := earlier[0]; {
	case originOf(next.URL) != originOf(first.URL):
		return fmt.Errorf("%w, %s; if you trust it, scan that address", errForeignRedirect, originOf(next.URL))
	case next.Method != first.Method:
		return http.ErrUseLastResponse
	case len(earlier) > maxRedirects:
		return fmt.Errorf("more than the limit of %d redirects", maxRedirects)
	}
	return nil
}

// parseHTTPURL accepts an absolute http or https URL. Its errors do not quote it.
func parseHTTPURL(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("not a URL of the form http[s]://HOST[:PORT]/PATH; special characters in a password must be percent-encoded")
	}
	return u, nil
}

// originOf spells scheme, host and port so that equal origins are equal strings.
func originOf(u *url.URL) string {
	defaultPort := "80"
	if u.Scheme == "https" {
		defaultPort = "443"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), defaultPort))
}

// isLoopbackHost reports whether a connection to host stays on this machine.
func isLoopbackHost(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().IsLoopback() || address.IsUnspecified()
	}
	return strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}
