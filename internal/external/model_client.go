package external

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

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/web"
)

// firstModelBackoff is the wait before the first retry when the provider names none. It doubles each time.
const firstModelBackoff = 500 * time.Millisecond

// A modelClient asks one model. It is safe for concurrent use.
type modelClient struct {
	choice   ModelChoice
	endpoint *url.URL
	with     modelCredentials
	timeout  time.Duration
	net      *web.Client
}

// newModelClient adds the credentials, and the secrets of the address, to secrets. The caller must call Close.
func newModelClient(options Options, env model.Environment, config *tls.Config, secrets *redact.Redactor) (*modelClient, error) {
	endpoint, with, err := options.Model.Locate(env)
	if err != nil {
		return nil, err
	}
	secrets.Add(with.key)
	secrets.Add(with.token)
	secrets.HideInURL(endpoint.String())
	return &modelClient{options.Model, endpoint, with, options.Timeout, web.NewClient(config)}, nil
}

func (c *modelClient) Close() { c.net.Close() }

// A modelBusyError is a transient failure.
type modelBusyError struct {
	error
	retryAfter string
}

// ask returns the model's whole answer, trying again a few times while the provider is busy.
func (c *modelClient) ask(ctx context.Context, instructions, data string) (string, error) {
	body := c.choice.Provider.request(c.choice.name, instructions, data).Raw()
	for retries := 0; ; retries++ {
		answer, err := c.askOnce(ctx, body)
		var busy modelBusyError
		if !errors.As(err, &busy) {
			return answer, err
		}
		wait := web.RetryDelay(busy.retryAfter, time.Now(), firstModelBackoff<<retries)
		switch {
		case retries == limits.ModelRetries:
			return "", fmt.Errorf("gave up after %d tries: %w", retries+1, err)
		case wait > min(limits.ModelRetrySeconds*time.Second, c.timeout):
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
		return "", web.ExplainError(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "mcpvet")
	c.choice.Provider.authorize(request.Header, c.with)
	response, err := c.net.Do(request)
	if err != nil {
		return "", fmt.Errorf("%s: %w", web.OriginOf(c.endpoint), cmp.Or(context.Cause(ctx), err))
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, limits.ModelReplyBytes+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("%w: %w", errModelCutOff, cmp.Or(context.Cause(ctx), err))
	case len(content) > limits.ModelReplyBytes:
		return "", fmt.Errorf("%w: it is larger than the limit of %d MB", errModelReply, limits.ModelReplyBytes>>20)
	}
	reply, err := document.ParseServerJSON(string(content))
	switch {
	case response.StatusCode != http.StatusOK:
		return "", c.explainStatus(response, reply.Get("error"))
	case err != nil:
		return "", fmt.Errorf("%w: it is not JSON: %w", errModelReply, err)
	}
	return c.choice.Provider.answer(reply)
}

func (c *modelClient) explainStatus(response *http.Response, detail document.Value) error {
	status, provider := response.StatusCode, c.choice.Provider
	err := fmt.Errorf("%s answered HTTP %d", web.OriginOf(c.endpoint), status)
	message := cmp.Or(detail.Get("message").Str(), detail.Str())
	switch {
	case status == http.StatusUnauthorized: // its message may quote part of the key
		return fmt.Errorf("%w; check %s", err, cmp.Or(c.with.variables, provider.KeyVariable))
	case message != "":
		err = fmt.Errorf("%w: %s", err, message)
	}
	outOfCredit := detail.Get("code").Str() == "insufficient_quota"
	if status == http.StatusTooManyRequests && !outOfCredit || status >= http.StatusInternalServerError {
		return modelBusyError{err, response.Header.Get("Retry-After")}
	}
	return err
}
