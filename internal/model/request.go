package model

// This file holds the parts of a scan request that the command line and the API
// both fill in, so that they accept the same values.

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"mcpvet/internal/text"
)

// SetURL points the endpoint at a remote server. An empty transport is to be detected.
func (e *Endpoint) SetURL(transport TransportKind, address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("not a valid URL; it should look like https://host/path")
	}
	e.Transport, e.URL = transport, address
	return nil
}

// AddHeader takes a line such as "Name: value". Its errors quote none of it.
func (e *Endpoint) AddHeader(line string) error {
	name, value, ok := strings.Cut(line, ":")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	if !ok || !text.HTTPToken().MatchString(name) {
		return errors.New("a header is written 'Name: value', as in 'Authorization: Bearer TOKEN'")
	}
	if strings.ContainsFunc(value, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
		return errors.New("the value holds a line break or another control character")
	}
	if e.Headers == nil {
		e.Headers = http.Header{}
	}
	e.Headers.Add(name, value)
	return nil
}

// ParseTimeout reads a positive duration, or a bare number of seconds.
func ParseTimeout(value string) (time.Duration, error) {
	if seconds, err := strconv.ParseFloat(value, 64); err == nil {
		if seconds >= 1000 {
			return 0, fmt.Errorf(
				"a bare number means seconds; write %sms for milliseconds, or %ss if you mean it", value, value)
		}
		value += "s"
	}
	timeout, err := time.ParseDuration(value)
	if err != nil || timeout <= 0 {
		return 0, errors.New("not a positive duration, such as 45s or 2m")
	}
	return timeout, nil
}

// SkipReasons explain why an entry of a configuration was not inspected, in the terms of whoever
// asked for the scan. For one that is empty, the report names the flags of the command line.
type SkipReasons struct {
	Disabled    string // the entry is switched off
	StaticOnly  string // no inspection was asked for
	NoNetwork   string // it has a URL, which may not be contacted
	NoExecution string // it has a command, which may not be started
}

// NewScanID returns a version 4 UUID.
func NewScanID() string {
	var b [16]byte
	rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
