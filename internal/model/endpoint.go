package main

import (
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strings"
)

// An environment is a list of NAME=value, in which the last of a name wins.
type environment []string

func (e environment) lookup(name string) (string, bool) {
	for _, pair := range slices.Backward(e) {
		key, value, _ := strings.Cut(pair, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

func (e environment) get(name string) string {
	value, _ := e.lookup(name)
	return value
}

// An endpoint is how to reach one live server: a command or a URL.
type endpoint struct {
	transport transportKind // empty for a URL whose transport is to be detected

	command []string
	env     environment // on top of the small default environment
	dir     string

	url     string
	headers http.Header

	secrets []string // others, such as the values of variables that were expanded in the command
}

// newSnapshot starts a snapshot that knows the endpoint's secrets and shows none of them.
func (e endpoint) newSnapshot() *snapshot {
	s := newSnapshot(e.transport, "")
	for _, secret := range e.secrets {
		s.secrets.addValue(secret)
	}
	for _, pair := range e.env {
		_, value, _ := strings.Cut(pair, "=")
		s.secrets.addValue(value)
	}
	for _, values := range e.headers {
		for _, value := range values {
			s.secrets.addValue(value)
		}
	}
	if e.transport == transportStdio {
		s.address = s.secrets.hideInCommand(e.command)
	} else {
		s.address = s.secrets.hideInURL(e.url)
	}
	s.address = s.secrets.hideAll(s.address)
	if s.transport == "" {
		s.transport = transportHTTP
	}
	return s
}

// launch describes what a configuration entry starts or calls, for a baseline
// to notice a change. Of variables and headers it keeps only the names.
func (e endpoint) launch() jsonValue {
	var described struct {
		Command   string   `json:"command,omitempty"`
		Dir       string   `json:"cwd,omitempty"`
		URL       string   `json:"url,omitempty"`
		Variables []string `json:"env,omitempty"`
		Headers   []string `json:"headers,omitempty"`
	}
	if address := e.newSnapshot().address; e.transport == transportStdio {
		described.Command, described.Dir = address, e.dir
	} else {
		described.URL = address
	}
	for _, pair := range e.env {
		name, _, _ := strings.Cut(pair, "=")
		described.Variables = append(described.Variables, name)
	}
	slices.Sort(described.Variables)
	described.Headers = slices.Sorted(maps.Keys(e.headers))
	return toJSON(described)
}
