// Package web is the one place where mcpvet makes HTTP clients.
//
// A [Client] speaks to an MCP server, and follows no redirect to another origin. A [Fetcher] gets whole answers from
// a [Service], such as a registry: bounded in size and time, retried after a transient fault, and with the service's
// credentials sent only to it. An [AddressGuard] keeps the requests of one context away from private addresses, for
// scans whose target a stranger chose.
package web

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

	"mcpvet/internal/files"
	"mcpvet/internal/limits"
)

// TLSFiles are the paths given with -ca-cert, -client-cert and -client-key.
type TLSFiles struct {
	CACert     string
	ClientCert string
	ClientKey  string // may be empty if ClientCert holds the key too
}

// Load reads the files. The CA is trusted in addition to the system's.
func (f TLSFiles) Load() (*tls.Config, error) {
	config := &tls.Config{}
	if f.CACert != "" {
		file, err := files.Read(f.CACert)
		if err != nil {
			return nil, fmt.Errorf("-ca-cert: %w", err)
		}
		config.RootCAs, err = x509.SystemCertPool()
		if err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM([]byte(file.Text)) {
			return nil, fmt.Errorf("-ca-cert: %s holds no certificate in PEM form", f.CACert)
		}
	}
	if f.ClientCert != "" {
		pair, err := LoadKeyPair("-client-cert", f.ClientCert, "-client-key", f.ClientKey)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// LoadKeyPair reads a certificate and its key, which is in the same file if keyFile is empty.
func LoadKeyPair(certFlag, certFile, keyFlag, keyFile string) (tls.Certificate, error) {
	cert, err := files.Read(certFile)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("%s: %w", certFlag, err)
	}
	key, err := files.Read(cmp.Or(keyFile, certFile))
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("%s: %w", keyFlag, err)
	}
	pair, err := tls.X509KeyPair([]byte(cert.Text), []byte(key.Text))
	if err != nil {
		err = fmt.Errorf("%s needs a PEM certificate, with its unencrypted key in the same file or in %s: %w",
			certFlag, keyFlag, err)
	}
	return pair, err
}

// A Client is mcpvet's only way onto the network. It never leaves the origin
// that it was sent to, and its errors hold no URL, since URLs hold secrets.
// Time is bounded by each request's context.
type Client struct{ http http.Client }

func NewClient(config *tls.Config) *Client {
	return &Client{http.Client{
		CheckRedirect: checkRedirect,
		Transport: &http.Transport{
			Proxy:                  guardProxy(http.ProxyFromEnvironment),
			DialContext:            dialGuarded,
			TLSClientConfig:        config.Clone(),
			ForceAttemptHTTP2:      true,
			MaxResponseHeaderBytes: limits.HeaderBytes,
		},
	}}
}

func (c *Client) Close() { c.http.CloseIdleConnections() }

func (c *Client) Do(request *http.Request) (*http.Response, error) {
	response, err := c.http.Do(request)
	if err != nil {
		return nil, ExplainError(err)
	}
	return response, nil
}

// ExplainError strips the URL from an error of net/http, and adds the flag that would mend a TLS failure.
func ExplainError(err error) error {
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

var ErrForeignRedirect = errors.New("refused a redirect to another origin")

// checkRedirect exists because net/http would copy custom headers to another
// host, and turn a POST into a GET.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	switch first := earlier[0]; {
	case OriginOf(next.URL) != OriginOf(first.URL):
		return fmt.Errorf("%w, %s; if you trust it, scan that address", ErrForeignRedirect, OriginOf(next.URL))
	case next.Method != first.Method:
		return http.ErrUseLastResponse
	case len(earlier) > limits.Redirects:
		return fmt.Errorf("more than the limit of %d redirects", limits.Redirects)
	}
	return nil
}

// ParseHTTPURL accepts an absolute http or https URL. Its errors do not quote it.
func ParseHTTPURL(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("not a URL of the form http[s]://HOST[:PORT]/PATH; " +
			"special characters in a password must be percent-encoded")
	}
	return u, nil
}

// OriginOf spells scheme, host and port so that equal origins are equal strings.
func OriginOf(u *url.URL) string {
	defaultPort := "80"
	if u.Scheme == "https" {
		defaultPort = "443"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), defaultPort))
}

// IsLoopbackHost reports whether a connection to host stays on this machine.
func IsLoopbackHost(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().IsLoopback() || address.IsUnspecified()
	}
	return strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}
