package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// An rpcCode is the code of a JSON-RPC error.
type rpcCode int

const (
	rpcNoSuchMethod       rpcCode = -32601
	rpcHeaderMismatch     rpcCode = -32020
	rpcCapabilityNeeded   rpcCode = -32021
	rpcUnsupportedVersion rpcCode = -32022
)

// A refusal is a server's no: an HTTP status, a JSON-RPC error, or both.
// The zero value stands for any error that is not one.
type refusal struct {
	status    int
	rpc       jsonValue // the error object
	challenge string    // WWW-Authenticate, as sent
	summary   string    // masked and short
}

func (r refusal) Error() string { return r.summary }

func (r refusal) code() rpcCode {
	code, _ := r.rpc.get("code").integer()
	return rpcCode(code)
}

// isModern reports whether only a server of the stateless revisions would say this.
func (r refusal) isModern() bool {
	return r.code() == rpcHeaderMismatch || r.code() == rpcCapabilityNeeded || r.code() == rpcUnsupportedVersion
}

// JSON-RPC has no code for missing credentials, so servers say it in words.
var credentialWords = lazyRegexp(`(?i)\bunauth(ori[sz]ed|enticated)\b|\bnot auth(ori[sz]ed|enticated)\b|\bauth(entication|ori[sz]ation)? (is )?required\b`)

func (r refusal) wantsCredentials() bool {
	return r.status == http.StatusUnauthorized || r.status == http.StatusForbidden ||
		r.rpc.present() && credentialWords().MatchString(r.summary)
}

func rpcRefusal(rpc jsonValue, secrets *redactor) refusal {
	r := refusal{rpc: rpc}
	r.summary = fmt.Sprintf("error %d (%s)", r.code(), serverWords(cmp.Or(rpc.get("message").str(), rpc.raw()), secrets))
	return r
}

func httpRefusal(response *http.Response, secrets *redactor) refusal {
	r := refusal{status: response.StatusCode}
	r.summary = strings.TrimSpace(fmt.Sprintf("HTTP %d %s", r.status, http.StatusText(r.status)))
	if r.challenge = strings.Join(response.Header.Values("WWW-Authenticate"), ", "); r.challenge != "" {
		r.summary += " (WWW-Authenticate: " + serverWords(r.challenge, secrets) + ")"
		return r // the body adds nothing, and may never end
	}
	if location := response.Header.Get("Location"); location != "" {
		r.summary += " (to " + serverWords(new(redactor).hideInURL(location), secrets) + ")"
		return r
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	text := strings.TrimSpace(string(body))
	if mediaTypeOf(response) == eventStreamType {
		text, _ = newEventReader(strings.NewReader(string(body))).nextMessage()
	}
	if message, _ := parseServerJSON(text); message.get("error", "code").present() {
		r.rpc = message.get("error")
		r.summary += ", " + rpcRefusal(r.rpc, secrets).summary
	} else if text != "" && mediaTypeOf(response) != "text/html" {
		r.summary += " (" + serverWords(text, secrets) + ")"
	}
	return r
}

// serverWords makes the start of a server's text fit for an error message.
func serverWords(text string, secrets *redactor) string {
	const shown = 300
	text = text[:min(len(text), maxErrorBytes)]
	end := skipRunes(text, 0, shown)
	words := strings.Join(strings.Fields(secrets.masked(text).slice(0, end)), " ")
	if end < len(text) {
		words += "…"
	}
	return words
}
