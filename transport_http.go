package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"time"

	"mcpvet/internal/limits"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/web"
)

const (
	// notificationTimeout is how long a notification may hold up the message after it.
	notificationTimeout = 2 * time.Second
	// errorBodyTimeout is how long the body of an error may take.
	errorBodyTimeout = time.Second
	// firstBusyPause is the wait for a busy server that names none. It doubles each time.
	firstBusyPause = 200 * time.Millisecond
)

// An httpEndpoint is what the two HTTP transports share: an address, the operator's headers, and a way to POST.
type httpEndpoint struct {
	in      *inbox
	net     *web.Client
	url     *url.URL
	headers http.Header
	agent   string
}

func newHTTPEndpoint(r route, in *inbox) (httpEndpoint, error) {
	address, err := web.ParseHTTPURL(r.url)
	if err != nil {
		return httpEndpoint{}, err
	}
	return httpEndpoint{in, web.NewClient(r.tls), address, r.headers, cmp.Or(r.agent, "mcpvet")}, nil
}

// request sends an HTTP request, and again after the pause that a busy server asks for, if that fits the deadline.
func (e httpEndpoint) request(
	ctx context.Context, method string, to *url.URL, header http.Header, m outgoing,
) (*http.Response, error) {
	for retries := 0; ; retries++ {
		response, err := e.requestOnce(ctx, method, to, header.Clone(), m)
		r := refusalIn(err)
		busy := r.status == http.StatusTooManyRequests || r.status == http.StatusServiceUnavailable && r.retryAfter != ""
		if !busy || retries == limits.BusyRetries {
			return response, err
		}
		pause := web.RetryDelay(r.retryAfter, time.Now(), firstBusyPause<<retries)
		if deadline, set := ctx.Deadline(); set && pause > time.Until(deadline) {
			return nil, fmt.Errorf("%w; a wait of %v would pass the deadline (see -timeout)", err, pause.Round(time.Second))
		}
		e.in.paused.Add(int64(pause))
		if sandbox.ClosedWithin(ctx.Done(), pause) {
			return nil, err
		}
	}
}

// requestOnce sends one HTTP request. Any status but 2xx is a refusal.
func (e httpEndpoint) requestOnce(
	ctx context.Context, method string, to *url.URL, header http.Header, m outgoing,
) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(m.body))
	if err != nil {
		return nil, web.ExplainError(err)
	}
	request.Header = header
	header.Set("User-Agent", e.agent)
	if m.body != nil {
		header.Set("Content-Type", "application/json")
		header.Set("Accept", "application/json, "+eventStreamType)
	} else {
		header.Set("Accept", eventStreamType)
	}
	if user := e.url.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	maps.Copy(header, e.headers)
	if host := header.Get("Host"); host != "" {
		request.Host = host
	}
	if m.tamper != nil {
		m.tamper(request)
	}
	response, err := e.net.Do(request)
	if err != nil || response.StatusCode/100 == 2 {
		return response, err
	}
	defer response.Body.Close()
	defer time.AfterFunc(errorBodyTimeout, func() { response.Body.Close() }).Stop()
	return nil, httpRefusal(response, e.in.secrets)
}

// requestDetached sends a request even after the deadline of the scan, and discards the response.
func (e httpEndpoint) requestDetached(timeout time.Duration, method string, to *url.URL, header http.Header, m outgoing) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(e.in.ctx), timeout)
	defer cancel()
	response, err := e.requestOnce(ctx, method, to, header, m)
	if err == nil {
		response.Body.Close()
	}
	return err
}

// dispatch runs post in the background, since a server may want an answer of its
// own before it gives one. It waits for a notification, to keep it ahead of what follows.
func (e httpEndpoint) dispatch(m outgoing, post func(outgoing) error) {
	done := make(chan struct{})
	e.in.readers.Go(func() {
		defer close(done)
		if err := post(m); err != nil && m.request != 0 {
			e.in.put(arrival{request: m.request, err: err})
		}
	})
	if m.request == 0 {
		e.in.waitExcludingPauses(notificationTimeout, func(d time.Duration) bool { return sandbox.ClosedWithin(done, d) })
	}
}

func (e httpEndpoint) starting() bool          { return false }
func (e httpEndpoint) explain(err error) error { return err }

// finishResponse gives a body a moment to end, so that its connection can be used again.
func finishResponse(response *http.Response) {
	defer response.Body.Close()
	defer time.AfterFunc(50*time.Millisecond, func() { response.Body.Close() }).Stop()
	io.CopyN(io.Discard, response.Body, limits.ErrorBytes)
}

func mediaTypeOf(response *http.Response) string {
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return mediaType
}
