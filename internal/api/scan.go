package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// scanNow answers with the report. A client that leaves cancels the request's context, and with it the scan.
func (s *service) scanNow(c *call) error {
	format, err := s.requestedFormat(c.r, formatJSON)
	if err != nil {
		return err
	}
	ticket, err := s.queue.admit(c)
	if err != nil {
		return err
	}
	defer ticket.release()
	req, err := s.readScan(c, ticket.body)
	if err != nil {
		return err
	}
	var result *model.ScanResult
	err = ticket.whenFree(c.r.Context(), func() (err error) {
		result, err = s.scan(c.r.Context(), req)
		return err
	})
	if err != nil {
		return err
	}
	return s.replyReport(c, result, format)
}

// scan calls the scanner, and gives its failures their codes.
func (s *service) scan(ctx context.Context, req *Request) (*model.ScanResult, error) {
	if err := checkPathUnmoved(req); err != nil {
		return nil, err
	}
	result, err := s.scanner.Scan(ctx, req)
	switch {
	case checkPathUnmoved(req) != nil:
		return nil, errOutsideRoot
	case err != nil && ctx.Err() != nil:
		return nil, errCancelled
	case errors.As(err, new(model.UnreachableError)):
		return nil, errorf(codeUnreachable, "%s", text.Clip(err.Error(), shownError))
	case err == nil && result.Status == model.StatusError && req.Guard.Refused() != nil:
		return nil, errorf(codePrivateAddress, "%v", req.Guard.Refused())
	}
	return result, err
}

const formatJSON = "json"

// format returns nil for a name that the scanner does not know.
func (s *service) format(name string) *Format {
	i := slices.IndexFunc(s.scanner.Formats, func(f Format) bool { return f.Name == name })
	if i < 0 {
		return nil
	}
	return &s.scanner.Formats[i]
}

// requestedFormat reads the query, which may hold nothing but the name of a format.
func (s *service) requestedFormat(r *http.Request, otherwise string) (string, error) {
	format := otherwise
	for name, values := range r.URL.Query() {
		if name != "format" || len(values) > 1 {
			return "", errors.New("the query takes one parameter, format")
		}
		format = values[0]
		if s.format(format) == nil {
			var names []string
			for _, known := range s.scanner.Formats {
				names = append(names, known.Name)
			}
			return "", errors.New("unknown format: use " + strings.Join(names, ", "))
		}
	}
	return format, nil
}

func (s *service) replyReport(c *call, result *model.ScanResult, name string) error {
	// Only JSON has a way to say that nothing was scanned; any other report might pass for a clean one.
	if result.Status == model.StatusError && name != formatJSON {
		return errorf(codeUnreachable, "%v", result.Servers[0].Server.Failure)
	}
	c.announce(result)
	format := s.format(name)
	c.reply(http.StatusOK, format.MediaType, func(w io.Writer) error { return format.Write(w, result) })
	return nil
}

// announce puts the outcome in the headers, for a caller that only passes the report on.
func (c *call) announce(result *model.ScanResult) {
	c.w.Header().Set("Mcpvet-Status", string(result.Status))
	c.w.Header().Set("Mcpvet-Verdict", string(result.Verdict))
	c.w.Header().Set("Mcpvet-Judgement", result.Headline.String())
	c.note("verdict", string(result.Verdict))
}

// replyWithReport sends an object that is not empty, with the JSON report as one more member.
func (s *service) replyWithReport(c *call, object document.Value, result *model.ScanResult) {
	var whole bytes.Buffer
	document.WriteJSON(&whole, object)
	head := bytes.TrimSuffix(whole.Bytes(), []byte("\n}\n"))
	c.reply(http.StatusOK, jsonType, func(w io.Writer) error {
		if _, err := fmt.Fprintf(w, "%s,\n  \"report\": ", head); err != nil {
			return err
		}
		if err := s.format(formatJSON).Write(&indentedWriter{w: w}, result); err != nil {
			return err
		}
		_, err := io.WriteString(w, "}\n")
		return err
	})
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
