package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// scanNow answers with the report. A client that leaves cancels the request's context, and with it the scan.
func (a *apiServer) scanNow(c *apiCall) error {
	format, err := requestedFormat(c.r, formatJSON)
	if err != nil {
		return err
	}
	ticket, err := a.gate.admit(c)
	if err != nil {
		return err
	}
	defer ticket.release()
	req, err := a.readScan(c, ticket.body)
	if err != nil {
		return err
	}
	var result *model.ScanResult
	err = ticket.whenFree(c.r.Context(), func() (err error) {
		result, err = scanForCaller(c.r.Context(), req)
		return err
	})
	if err != nil {
		return err
	}
	return c.replyReport(result, format)
}

// scanForCaller is scan, with its failures given their codes.
func scanForCaller(ctx context.Context, req *scanRequest) (*model.ScanResult, error) {
	if err := checkPathUnmoved(req); err != nil {
		return nil, err
	}
	result, err := scan(ctx, req)
	switch {
	case checkPathUnmoved(req) != nil:
		return nil, errOutsideRoot
	case errors.Is(err, errInterrupted):
		return nil, errAPICancelled
	case err == nil && result.Status == model.StatusError && req.guard.Refused() != nil:
		return nil, apiErrorf(apiPrivateAddress, "%v", req.guard.Refused())
	}
	return result, err
}

// requestedFormat reads the query, which may hold nothing but a format.
func requestedFormat(r *http.Request, otherwise reportFormat) (reportFormat, error) {
	format := otherwise
	for name, values := range r.URL.Query() {
		if name != "format" || len(values) > 1 {
			return "", errors.New("the query takes one parameter, format")
		}
		if format = reportFormat(values[0]); !slices.Contains(reportFormats, format) {
			return "", errors.New("unknown format: use " + formatNames())
		}
	}
	return format, nil
}

func (c *apiCall) replyReport(result *model.ScanResult, format reportFormat) error {
	// Only JSON has a way to say that nothing was scanned; any other report might pass for a clean one.
	if result.Status == model.StatusError && format != formatJSON {
		return apiErrorf(apiUnreachable, "%v", result.Servers[0].Server.Failure)
	}
	c.announce(result)
	c.reply(http.StatusOK, mediaTypeOfReport(format), func(w io.Writer) error { return writeReport(w, result, format, reportOptions{}) })
	return nil
}

// announce puts the outcome in the headers, for a caller that only passes the report on.
func (c *apiCall) announce(result *model.ScanResult) {
	c.w.Header().Set("Mcpvet-Status", string(result.Status))
	c.w.Header().Set("Mcpvet-Verdict", string(result.Verdict))
	c.note("verdict", string(result.Verdict))
}

func mediaTypeOfReport(format reportFormat) string {
	switch format {
	case formatJSON:
		return apiJSONType
	case formatSARIF:
		return "application/sarif+json"
	case formatHTML:
		return "text/html; charset=utf-8"
	}
	return "text/plain; charset=utf-8"
}

// writeWithReport writes an object that is not empty, with the JSON report as one more member.
func writeWithReport(w io.Writer, object text.JSONValue, result *model.ScanResult) error {
	var head bytes.Buffer
	text.WriteJSON(&head, object)
	if _, err := fmt.Fprintf(w, "%s,\n  \"report\": ", bytes.TrimSuffix(head.Bytes(), []byte("\n}\n"))); err != nil {
		return err
	}
	if err := writeReport(&indentedWriter{w: w}, result, formatJSON, reportOptions{}); err != nil {
		return err
	}
	_, err := io.WriteString(w, "}\n")
	return err
}

// An indentedWriter indents every line but the first. JSON has no line break inside a string, so its meaning stays.
type indentedWriter struct {
	w       io.Writer
	newLine bool
}

func (in *indentedWriter) Write(b []byte) (int, error) {
	var indented []byte
	for line := range bytes.Lines(b) {
		if in.newLine {
			indented = append(indented, "  "...)
		}
		indented, in.newLine = append(indented, line...), line[len(line)-1] == '\n'
	}
	_, err := in.w.Write(indented)
	return len(b), err
}
