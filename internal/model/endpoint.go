package model

import (
	"cmp"
	"net/http"
	"runtime"
	"slices"
	"strings"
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

	Secrets  []string    // credentials that are known to stand in it
	Expanded Environment // the variables whose values were put into it
	// Withheld has Command and Env without any of the operator's values, if someone else wrote them.
	// Only this form may decide what is downloaded.
	Withheld *Endpoint
}

// NewSnapshot starts a snapshot that knows the endpoint's secrets and shows none of them.
func (e Endpoint) NewSnapshot() *Snapshot {
	s := NewSnapshot(cmp.Or(e.Transport, TransportHTTP), "")
	launch := e.Launch()
	s.Secrets, s.Address, s.Endpoints = launch.Secrets, launch.Command+launch.URL, []Endpoint{e}
	return s
}
