package model

import (
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strings"

	"mcpvet/internal/text"
)

// An Environment is a list of NAME=value, in which the last of a name wins.
type Environment []string

func (e Environment) Lookup(name string) (string, bool) {
	for _, pair := range slices.Backward(e) {
		key, value, _ := strings.Cut(pair, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

func (e Environment) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// An Endpoint is how to reach one live server: a command or a URL.
type Endpoint struct {
	Transport TransportKind // empty for a URL whose transport is to be detected

	Command []string
	Env     Environment // on top of the small default environment
	Dir     string

	URL     string
	Headers http.Header

	Secrets []string // others, such as the values of variables that were expanded in the command
}

// NewSnapshot starts a snapshot that knows the endpoint's secrets and shows none of them.
func (e Endpoint) NewSnapshot() *Snapshot {
	s := NewSnapshot(e.Transport, "")
	for _, secret := range e.Secrets {
		s.Secrets.AddValue(secret)
	}
	for _, pair := range e.Env {
		_, value, _ := strings.Cut(pair, "=")
		s.Secrets.AddValue(value)
	}
	for _, values := range e.Headers {
		for _, value := range values {
			s.Secrets.AddValue(value)
		}
	}
	if e.Transport == TransportStdio {
		s.Address = s.Secrets.HideInCommand(e.Command)
	} else {
		s.Address = s.Secrets.HideInURL(e.URL)
	}
	s.Address = s.Secrets.HideAll(s.Address)
	if s.Transport == "" {
		s.Transport = TransportHTTP
	}
	return s
}

// Launch describes what a configuration entry starts or calls, for a baseline
// to notice a change. Of variables and headers it keeps only the names.
func (e Endpoint) Launch() text.JSONValue {
	var described struct {
		Command   string   `json:"command,omitempty"`
		Dir       string   `json:"cwd,omitempty"`
		URL       string   `json:"url,omitempty"`
		Variables []string `json:"env,omitempty"`
		Headers   []string `json:"headers,omitempty"`
	}
	if address := e.NewSnapshot().Address; e.Transport == TransportStdio {
		described.Command, described.Dir = address, e.Dir
	} else {
		described.URL = address
	}
	for _, pair := range e.Env {
		name, _, _ := strings.Cut(pair, "=")
		described.Variables = append(described.Variables, name)
	}
	slices.Sort(described.Variables)
	described.Headers = slices.Sorted(maps.Keys(e.Headers))
	return text.ToJSON(described)
}
