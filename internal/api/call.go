package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime"
	"runtime/debug"
	"time"

	"mcpvet/internal/text"
)

const (
	apiJSONType = "application/json"
	// apiWriteTime is how long a client may take to read a reply.
	apiWriteTime = 2 * time.Minute
)

// An apiErrorCode is part of the contract with callers.
type apiErrorCode string

const (
	apiBadRequest     apiErrorCode = "bad-request"
	apiUnauthorized   apiErrorCode = "unauthorized"
	apiForeignHost    apiErrorCode = "foreign-host"
	apiForeignOrigin  apiErrorCode = "foreign-origin"
	apiNotEnabled     apiErrorCode = "not-enabled"
	apiPrivateAddress apiErrorCode = "private-address"
	apiOutsideRoot    apiErrorCode = "outside-root"
	apiNotFound       apiErrorCode = "not-found"
	apiWrongMethod    apiErrorCode = "wrong-method"
	apiTooLarge       apiErrorCode = "too-large"
	apiNotJSON        apiErrorCode = "not-json"
	apiBusy           apiErrorCode = "busy"
	apiInternal       apiErrorCode = "internal"
	apiUnreachable    apiErrorCode = "unreachable"
	apiCancelled      apiErrorCode = "cancelled"
)

var apiErrorStatus = map[apiErrorCode]int{
	apiBadRequest:     http.StatusBadRequest,
	apiUnauthorized:   http.StatusUnauthorized,
	apiForeignHost:    http.StatusForbidden,
	apiForeignOrigin:  http.StatusForbidden,
	apiNotEnabled:     http.StatusForbidden,
	apiPrivateAddress: http.StatusForbidden,
	apiOutsideRoot:    http.StatusForbidden,
	apiNotFound:       http.StatusNotFound,
	apiWrongMethod:    http.StatusMethodNotAllowed,
	apiTooLarge:       http.StatusRequestEntityTooLarge,
	apiNotJSON:        http.StatusUnsupportedMediaType,
	apiBusy:           http.StatusTooManyRequests,
	apiInternal:       http.StatusInternalServerError,
	apiUnreachable:    http.StatusBadGateway,
	apiCancelled:      http.StatusServiceUnavailable,
}

type apiError struct {
	Code    apiErrorCode `json:"code"`
	Message string       `json:"message"`
}

func (e *apiError) Error() string { return e.Message }

func apiErrorf(code apiErrorCode, format string, args ...any) error {
	return &apiError{code, fmt.Sprintf(format, args...)}
}

// asAPIError blames the request for an error that has no code, as the command line blames its input.
func asAPIError(err error) *apiError {
	var coded *apiError
	if errors.As(err, &coded) {
		return coded
	}
	return &apiError{apiBadRequest, text.Clip(err.Error(), longestDetail)}
}

// recovering keeps a fault in one scan from ending the service.
func (a *apiServer) recovering(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			fault := fmt.Sprintf("a panic with a %T", cause) // whose value might hold a caller's text
			if known, ok := cause.(runtime.Error); ok {
				fault = known.Error()
			}
			a.log.Error("internal fault, please report it", "fault", fault, "stack", string(debug.Stack()))
			err = apiErrorf(apiInternal, "internal fault; the service's log has the details")
		}
	}()
	return work()
}

// An apiCall is one request, and what the log will say of it.
type apiCall struct {
	w      http.ResponseWriter
	r      *http.Request
	id     string
	status int // 0 until a reply has begun
	notes  []slog.Attr
}

func newAPICall(w http.ResponseWriter, r *http.Request) *apiCall {
	c := &apiCall{w: w, r: r, id: newScanID()}
	header := w.Header()
	header.Set("X-Request-Id", c.id)
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox")
	return c
}

func (c *apiCall) note(key, value string) { c.notes = append(c.notes, slog.String(key, value)) }

func (c *apiCall) reply(status int, contentType string, write func(io.Writer) error) {
	http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add(apiWriteTime))
	c.status = status
	c.w.Header().Set("Content-Type", contentType)
	c.w.WriteHeader(status)
	if write(c.w) != nil {
		c.note("reply", "cut short")
	}
}

func (c *apiCall) replyJSON(status int, value text.JSONValue) {
	c.reply(status, apiJSONType, func(w io.Writer) error { return text.WriteJSON(w, value) })
}

func (c *apiCall) fail(err error) {
	e := asAPIError(err)
	c.note("error", string(e.Code))
	if c.status != 0 {
		panic(http.ErrAbortHandler) // half a report must not look whole
	}
	switch e.Code {
	case apiUnauthorized:
		c.w.Header().Set("WWW-Authenticate", `Bearer realm="mcpvet"`)
	case apiBusy:
		c.w.Header().Set("Retry-After", "1")
	}
	c.replyJSON(apiErrorStatus[e.Code], text.ToJSON(map[string]*apiError{"error": e}))
}
