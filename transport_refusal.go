package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/oauth"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// An rpcCode is the code of a JSON-RPC error.
type rpcCode int

const (
	rpcNoSuchMethod       rpcCode = -32601
	rpcInvalidParams      rpcCode = -32602
	rpcInternalError      rpcCode = -32603
	rpcHeaderMismatch     rpcCode = -32020
	rpcCapabilityNeeded   rpcCode = -32021
	rpcUnsupportedVersion rpcCode = -32022
)

// A refusal is an error that the server sent: an HTTP status, a JSON-RPC error, or both.
// The zero value stands for any error that is not one.
type refusal struct {
	status     int
	rpc        document.Value // the error object
	challenge  oauth.Challenge
	retryAfter string // Retry-After, as sent
	summary    string // masked and short
}

func (r refusal) Error() string { return r.summary }

func (r refusal) code() rpcCode {
	code, _ := r.rpc.Get("code").Integer()
	return rpcCode(code)
}

// isModern reports whether only a server of the stateless revisions would say this.
func (r refusal) isModern() bool {
	return r.code() == rpcHeaderMismatch || r.code() == rpcCapabilityNeeded || r.code() == rpcUnsupportedVersion
}

// mayBeBadParams reports whether a server might say this because it could not parse a request's parameters.
func (r refusal) mayBeBadParams() bool {
	byStatus := !r.rpc.Present() && (r.status == http.StatusBadRequest || r.status == http.StatusInternalServerError)
	return (r.code() == rpcInvalidParams || r.code() == rpcInternalError || byStatus) && !r.wantsCredentials()
}

// JSON-RPC has no code for missing credentials, so servers say it in words.
var credentialWords = text.LazyRegexp(`(?i)\bunauth(ori[sz]ed|enticated)\b|\bnot auth(ori[sz]ed|enticated)\b|` +
	`\bauth(entication|ori[sz]ation)? (is )?required\b`)

func (r refusal) wantsCredentials() bool {
	return r.status == http.StatusUnauthorized || r.status == http.StatusForbidden ||
		r.rpc.Present() && credentialWords().MatchString(r.summary)
}

func rpcRefusal(rpc document.Value, secrets *redact.Redactor) refusal {
	r := refusal{rpc: rpc}
	r.summary = fmt.Sprintf("error %d (%s)", r.code(), secrets.Excerpt(cmp.Or(rpc.Get("message").Str(), rpc.Raw())))
	return r
}

func httpRefusal(response *http.Response, secrets *redact.Redactor) refusal {
	r := refusal{status: response.StatusCode, retryAfter: response.Header.Get("Retry-After")}
	r.summary = strings.TrimSpace(fmt.Sprintf("HTTP %d %s", r.status, http.StatusText(r.status)))
	r.challenge = oauth.Challenge(strings.Join(response.Header.Values("WWW-Authenticate"), ", "))
	if r.challenge != "" {
		r.summary += " (WWW-Authenticate: " + secrets.Excerpt(string(r.challenge)) + ")"
		return r // the body adds nothing, and may never end
	}
	if location := response.Header.Get("Location"); location != "" {
		r.summary += " (to " + secrets.Excerpt(new(redact.Redactor).HideInURL(location)) + ")"
		return r
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, limits.ErrorBytes))
	content := strings.TrimSpace(string(body))
	if mediaTypeOf(response) == eventStreamType {
		content, _ = newEventReader(strings.NewReader(string(body))).nextMessage()
	}
	if message, _ := document.ParseServerJSON(content); message.Get("error", "code").Present() {
		r.rpc = message.Get("error")
		r.summary += ", " + rpcRefusal(r.rpc, secrets).summary
	} else if content != "" && mediaTypeOf(response) != "text/html" {
		r.summary += " (" + secrets.Excerpt(content) + ")"
	}
	return r
}

// refusalIn returns the refusal that err wraps, or the zero refusal if it wraps none.
func refusalIn(err error) (r refusal) {
	errors.As(err, &r)
	return r
}
