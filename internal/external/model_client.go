package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// firstModelBackoff is the wait before the first retry when the provider names none. It doubles each time.
const firstModelBackoff = 500 * time.Millisecond

// A modelClient asks one model. It is safe for concurrent use.
type modelClient struct {
	choice   modelChoice
	endpoint *url.URL
	key      string
	timeout  time.Duration
	net      *netClient
}

// newModelClient adds the key, and the secrets of the address, to secrets. The caller must call close.
func newModelClient(options externalOptions, env environment, config *tls.Config, secrets *redactor) (*modelClient, error) {
	endpoint, key, err := options.model.locate(env)
	if err != nil {
		return nil, err
	}
	secrets.add(key)
	secrets.hideInURL(endpoint.String())
	return &modelClient{options.model, endpoint, key, options.timeout, newNetClient(config)}, nil
}

func (c *modelClient) close() { c.net.close() }

// A modelBusyError is a failure that may pass.
type modelBusyError struct {
	error
	retryAfter string
}

// ask returns the model's whole answer, trying again a few times while the provider is busy.
func (c *modelClient) ask(ctx context.Context, instructions, data string) (string, error) {
	body := c.choice.provider.request(c.choice.name, instructions, data).raw()
	for retries := 0; ; retries++ {
		answer, err := c.askOnce(ctx, body)
		var busy modelBusyError
		if !errors.As(err, &busy) {
			return answer, err
		}
		wait := retryDelay(busy.retryAfter, time.Now(), firstModelBackoff<<retries)
		switch {
		case retries == maxModelRetries:
			return "", fmt.Errorf("gave up after %d tries: %w", retries+1, err)
		case wait > min(maxModelRetrySeconds*time.Second, c.timeout):
			return "", fmt.Errorf("the provider asks for a wait of %v, which is too long: %w", wait.Round(time.Second), err)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
}

func (c *modelClient) askOnce(ctx context.Context, body string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("no answer within %v (see -timeout)", c.timeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.String(), strings.NewReader(body))
	if err != nil {
		return "", explainNetError(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "mcpvet")
	c.choice.provider.authorize(request.Header, c.key)
	response, err := c.net.do(request)
	if err != nil {
		return "", fmt.Errorf("%s: %w", originOf(c.endpoint), cmp.Or(context.Cause(ctx), err))
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxModelReplyBytes+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("%w: %w", errModelCutOff, cmp.Or(context.Cause(ctx), err))
	case len(content) > maxModelReplyBytes:
		return "", fmt.Errorf("%w: it is larger than the limit of %d MB", errModelReply, maxModelReplyBytes>>20)
	}
	reply, err := parseServerJSON(string(content))
	switch {
	case response.StatusCode != http.StatusOK:
		return "", c.explainStatus(response, reply.get("error"))
	case err != nil:
		return "", fmt.Errorf("%w: it is not JSON: %w", errModelReply, err)
	}
	return c.choice.provider.answer(reply)
}

func (c *modelClient) explainStatus(response *http.Response, detail jsonValue) error {
	status, provider := response.StatusCode, c.choice.provider
	err := fmt.Errorf("%s answered HTTP %d", originOf(c.endpoint), status)
	message := cmp.Or(detail.get("message").str(), detail.str())
	switch {
	case status == http.StatusUnauthorized: // its message may quote part of the key
		return fmt.Errorf("%w; check %s", err, provider.keyVariable)
	case message != "":
		err = fmt.Errorf("%w: %s", err, message)
	}
	outOfCredit := detail.get("code").str() == "insufficient_quota"
	if status == http.StatusTooManyRequests && !outOfCredit || status >= http.StatusInternalServerError {
		return modelBusyError{err, response.Header.Get("Retry-After")}
	}
	return err
}
