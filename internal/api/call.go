package api

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime"
	"runtime/debug"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

const (
	jsonType = "application/json"
	// writeTime is how long a client may take to read a reply.
	writeTime = 2 * time.Minute
	// How much of an error, and of a command, a reply shows, in characters.
	shownError   = 4000
	shownCommand = 400
)

// An errorCode is part of the contract with callers.
type errorCode string

const (
	codeBadRequest     errorCode = "bad-request"
	codeUnauthorized   errorCode = "unauthorized"
	codeForeignHost    errorCode = "foreign-host"
	codeForeignOrigin  errorCode = "foreign-origin"
	codeNotEnabled     errorCode = "not-enabled"
	codePrivateAddress errorCode = "private-address"
	codeOutsideRoot    errorCode = "outside-root"
	codeNotFound       errorCode = "not-found"
	codeWrongMethod    errorCode = "wrong-method"
	codeTooLarge       errorCode = "too-large"
	codeNotJSON        errorCode = "not-json"
	codeBusy           errorCode = "busy"
	codeInternal       errorCode = "internal"
	codeUnreachable    errorCode = "unreachable"
	codeCancelled      errorCode = "cancelled"
)

var errorStatus = map[errorCode]int{
	codeBadRequest:     http.StatusBadRequest,
	codeUnauthorized:   http.StatusUnauthorized,
	codeForeignHost:    http.StatusForbidden,
	codeForeignOrigin:  http.StatusForbidden,
	codeNotEnabled:     http.StatusForbidden,
	codePrivateAddress: http.StatusForbidden,
	codeOutsideRoot:    http.StatusForbidden,
	codeNotFound:       http.StatusNotFound,
	codeWrongMethod:    http.StatusMethodNotAllowed,
	codeTooLarge:       http.StatusRequestEntityTooLarge,
	codeNotJSON:        http.StatusUnsupportedMediaType,
	codeBusy:           http.StatusTooManyRequests,
	codeInternal:       http.StatusInternalServerError,
	codeUnreachable:    http.StatusBadGateway,
	codeCancelled:      http.StatusServiceUnavailable,
}

type codedError struct {
	Code    errorCode `json:"code"`
	Message string    `json:"message"`
}

func (e *codedError) Error() string { return e.Message }

func errorf(code errorCode, format string, args ...any) error {
	return &codedError{code, fmt.Sprintf(format, args...)}
}

// asCodedError blames the request for an error that has no code, as the command line blames its input.
func asCodedError(err error) *codedError {
	var coded *codedError
	if errors.As(err, &coded) {
		return coded
	}
	return &codedError{codeBadRequest, text.Clip(err.Error(), shownError)}
}

// recovering keeps a fault in one scan from ending the service.
func (s *service) recovering(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			fault := fmt.Sprintf("a panic with a %T", cause) // whose value might hold a caller's text
			if known, ok := cause.(runtime.Error); ok {
				fault = known.Error()
			}
			s.log.Error("internal fault, please report it", "fault", fault, "stack", string(debug.Stack()))
			err = errorf(codeInternal, "internal fault; the service's log has the details")
		}
	}()
	return work()
}

// A call is one request, and what the log will say of it.
type call struct {
	w      http.ResponseWriter
	r      *http.Request
	id     string
	status int // 0 until a reply has begun
	notes  []slog.Attr
}

func newCall(w http.ResponseWriter, r *http.Request) *call {
	c := &call{w: w, r: r, id: model.NewScanID()}
	header := w.Header()
	header.Set("X-Request-Id", c.id)
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox")
	return c
}

func (c *call) note(key, value string) { c.notes = append(c.notes, slog.String(key, value)) }

func (c *call) reply(status int, contentType string, write func(io.Writer) error) {
	http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add(writeTime))
	c.status = status
	c.w.Header().Set("Content-Type", contentType)
	c.w.WriteHeader(status)
	if write(c.w) != nil {
		c.note("reply", "cut short")
	}
}

func (c *call) replyJSON(status int, value document.Value) {
	c.reply(status, jsonType, func(w io.Writer) error { return document.WriteJSON(w, value) })
}

func (c *call) fail(err error) {
	e := asCodedError(err)
	c.note("error", string(e.Code))
	if c.status != 0 {
		panic(http.ErrAbortHandler) // half a report must not look whole
	}
	switch e.Code {
	case codeUnauthorized:
		c.w.Header().Set("WWW-Authenticate", `Bearer realm="mcpvet"`)
	case codeBusy:
		c.w.Header().Set("Retry-After", "1")
	}
	c.replyJSON(errorStatus[e.Code], document.ToJSON(map[string]*codedError{"error": e}))
}
