package main

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"time"
)

const (
	// acceptPatience is how long a notification may hold up the message after it.
	acceptPatience = 2 * time.Second
	// refusalPatience is how long the body of an error may take.
	refusalPatience = time.Second
)

// An httpLink is what the two HTTP transports share: an address, the operator's headers, and a way to POST.
type httpLink struct {
	in      *inbox
	net     *netClient
	url     *url.URL
	headers http.Header
	agent   string
}

func newHTTPLink(r route, in *inbox) (httpLink, error) {
	address, err := parseHTTPURL(r.url)
	if err != nil {
		return httpLink{}, err
	}
	return httpLink{in, newNetClient(r.tls), address, r.headers, cmp.Or(r.agent, "mcpvet")}, nil
}

// request sends one HTTP request. Any status but 2xx is a refusal.
func (l httpLink) request(ctx context.Context, method string, to *url.URL, header http.Header, m outgoing) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(m.body))
	if err != nil {
		return nil, explainNetError(err)
	}
	request.Header = header
	header.Set("User-Agent", l.agent)
	if m.body != nil {
		header.Set("Content-Type", "application/json")
		header.Set("Accept", "application/json, "+eventStreamType)
	} else {
		header.Set("Accept", eventStreamType)
	}
	if user := l.url.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	maps.Copy(header, l.headers)
	if host := header.Get("Host"); host != "" {
		request.Host = host
	}
	if m.tamper != nil {
		m.tamper(request)
	}
	response, err := l.net.do(request)
	if err != nil || response.StatusCode/100 == 2 {
		return response, err
	}
	defer response.Body.Close()
	defer time.AfterFunc(refusalPatience, func() { response.Body.Close() }).Stop()
	return nil, httpRefusal(response, l.in.secrets)
}

// parting sends a request whose body is of no interest, even after the deadline.
func (l httpLink) parting(patience time.Duration, method string, to *url.URL, header http.Header, m outgoing) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(l.in.ctx), patience)
	defer cancel()
	response, err := l.request(ctx, method, to, header, m)
	if err == nil {
		response.Body.Close()
	}
	return err
}

// dispatch runs post in the background, since a server may want an answer of its
// own before it gives one. It waits for a notification, to keep it ahead of what follows.
func (l httpLink) dispatch(m outgoing, post func(outgoing) error) {
	done := make(chan struct{})
	l.in.readers.Go(func() {
		defer close(done)
		if err := post(m); err != nil && m.request != 0 {
			l.in.put(arrival{request: m.request, err: err})
		}
	})
	if m.request == 0 {
		closedWithin(done, acceptPatience)
	}
}

func (l httpLink) starting() bool          { return false }
func (l httpLink) explain(err error) error { return err }

// finishResponse gives a body a moment to end, so that its connection can be used again.
func finishResponse(response *http.Response) {
	defer response.Body.Close()
	defer time.AfterFunc(50*time.Millisecond, func() { response.Body.Close() }).Stop()
	io.CopyN(io.Discard, response.Body, maxErrorBytes)
}

func mediaTypeOf(response *http.Response) string {
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return mediaType
}
