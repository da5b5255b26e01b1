package main

// A transport moves messages and knows nothing of what they mean; that is the client's part.
// Sending never waits for a reply. All that comes back, failures included, arrives in one inbox,
// which meters it, so a hostile server can neither block mcpvet nor fill its memory.
//
//	transport_inbox.go       the inbox, and the limits on what a connection may read
//	transport_stdio.go       one message a line, to and from a child process
//	transport_streamable.go  Streamable HTTP
//	transport_sse.go         the older HTTP+SSE
//	transport_http.go        the requests that both HTTP transports make
//	transport_events.go      the parser of server-sent events
//	transport_refusal.go     HTTP and JSON-RPC errors, in words that are safe to show

import (
	"crypto/tls"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/sandbox"
)

// A transport carries JSON-RPC messages to one server, and puts whatever comes
// back in an inbox. There are three: stdio, Streamable HTTP and the older HTTP+SSE.
type transport interface {
	// send starts to deliver a message. Failure, like the reply, arrives in the inbox.
	send(outgoing)
	// cancel abandons a request, and sends notice where the protocol has no other way to say so. It works after the deadline too.
	cancel(request int, notice outgoing)
	// starting reports whether the server is known not to have read anything yet.
	starting() bool
	// explain adds what the transport knows of why a server fell silent, and may end the connection.
	explain(error) error
	// close releases everything, once the inbox has been shut.
	close()
}

// A route says how to reach a server: the command to start, or the URL and what to send with it.
type route struct {
	kind    model.TransportKind
	process sandbox.ProcessSpec // for stdio
	url     string              // the rest, for HTTP
	headers http.Header
	tls     *tls.Config
	agent   string // the User-Agent, if not mcpvet
}

func openTransport(r route, in *inbox) (transport, error) {
	switch r.kind {
	case model.TransportStdio:
		return openStdio(r.process, in)
	case model.TransportSSE:
		return openSSE(r, in)
	}
	return openStreamable(r, in)
}

// An outgoing is one encoded message, with what HTTP repeats in its headers.
type outgoing struct {
	body     []byte
	request  int // its id; 0 if no reply is due
	method   string
	revision string              // empty until one is agreed
	modern   bool                // the revision is a stateless one, 2026-07-28 or later
	name     string              // of the prompt or resource that it asks for
	mirrored map[string]string   // the arguments that a tool wants repeated in headers, by the name that it gives each
	tamper   func(*http.Request) // a probe's change to the finished request
}

// cancelTimeout bounds the sending of a cancellation after the deadline of the scan.
const cancelTimeout = 200 * time.Millisecond

// with returns the route with more headers, which replace any of the same name.
func (r route) with(extra http.Header) route {
	headers := http.Header{}
	maps.Copy(headers, r.headers)
	maps.Copy(headers, extra)
	r.headers = headers
	return r
}

// anonymous returns the route without anything that could be a credential, and
// whether it had any. No header is spared: a gateway may call its key anything.
func (r route) anonymous() (bare route, hadCredentials bool) {
	address, err := url.Parse(r.url)
	if err != nil {
		return r, false
	}
	hadCredentials = len(r.headers) > 0 || address.User != nil || address.RawQuery != "" || r.hasClientCert()
	plain := address.Scheme + "://" + address.Host + address.EscapedPath()
	bare = route{
		kind: r.kind, url: strings.ReplaceAll(new(redact.Redactor).HideInURL(plain), redact.Redacted, "anonymous"),
		tls: r.tls.Clone(),
	}
	if host := r.headers.Get("Host"); host != "" {
		bare.headers = http.Header{"Host": {host}} // part of the address
	}
	if r.hasClientCert() {
		bare.tls.Certificates = nil
	}
	return bare, hadCredentials || bare.url != plain
}

func (r route) hasClientCert() bool { return r.tls != nil && len(r.tls.Certificates) > 0 }
