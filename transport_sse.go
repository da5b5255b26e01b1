package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/web"
)

var errForeignEndpoint = errors.New("refused to send messages to another origin")

// sseTransport is the HTTP+SSE of 2024-11-05: one long event stream brings
// every reply, and its first event says where to POST.
type sseTransport struct {
	httpEndpoint
	postTo *url.URL
}

func openSSE(r route, in *inbox) (transport, error) {
	endpoint, err := newHTTPEndpoint(r, in)
	if err != nil {
		return nil, err
	}
	t := &sseTransport{httpEndpoint: endpoint}
	if err := t.listen(); err != nil {
		t.close()
		return nil, cmp.Or(context.Cause(in.ctx), err)
	}
	return t, nil
}

func (t *sseTransport) listen() error {
	response, err := t.request(t.in.ctx, http.MethodGet, t.url, http.Header{}, outgoing{})
	if err != nil {
		return err
	}
	events := newEventReader(t.in.metered(response.Body))
	t.postTo, err = readEndpoint(response, events)
	if err != nil {
		response.Body.Close()
		return err
	}
	t.in.readers.Go(func() {
		defer response.Body.Close()
		t.in.deliverEvents(events)
		t.in.put(arrival{err: errDisconnected})
	})
	return nil
}

func readEndpoint(response *http.Response, events *eventReader) (*url.URL, error) {
	if mediaTypeOf(response) != eventStreamType {
		return nil, fmt.Errorf("%w: GET does not give an event stream", errNotMCP)
	}
	for {
		name, data, err := events.next()
		if err != nil {
			return nil, fmt.Errorf("%w: its event stream names no endpoint", errNotMCP)
		}
		if name != "endpoint" || len(data) > limits.EchoBytes {
			continue
		}
		stream := response.Request.URL
		endpoint, err := stream.Parse(strings.TrimSpace(data))
		if err != nil {
			return nil, fmt.Errorf("%w: its endpoint event holds no URL", errNotMCP)
		}
		if web.OriginOf(endpoint) != web.OriginOf(stream) {
			return nil, fmt.Errorf("%w, %s, which the server names as its endpoint", errForeignEndpoint, web.OriginOf(endpoint))
		}
		return endpoint, nil
	}
}

func (t *sseTransport) send(m outgoing) { t.dispatch(m, t.post) }

func (t *sseTransport) post(m outgoing) error {
	response, err := t.request(t.in.ctx, http.MethodPost, t.postTo, http.Header{}, m)
	if err == nil {
		finishResponse(response)
	}
	return err
}

func (t *sseTransport) cancel(_ int, notice outgoing) {
	t.requestDetached(cancelTimeout, http.MethodPost, t.postTo, http.Header{}, notice)
}

// sessionID is where the official SDKs put it; the revision does not say.
func (t *sseTransport) sessionID() string {
	query := t.postTo.Query()
	return cmp.Or(query.Get("sessionId"), query.Get("session_id"), query.Get("sessionid"))
}

func (t *sseTransport) close() { t.net.Close() }
