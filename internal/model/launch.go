package model

import (
	"maps"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// LaunchVersion marks a launch that is whole. One without a version has only the members of baseline version 1.
const LaunchVersion = 2

// A Launch is how a client starts or calls a server, in two halves: what may be shown, which
// is its JSON, and the values that may not. Between them they hold everything but credentials.
type Launch struct {
	Version   int      `json:"version,omitzero"`
	Command   string   `json:"command,omitempty"`
	Dir       string   `json:"cwd,omitempty"`
	URL       string   `json:"url,omitempty"`
	Variables []string `json:"env,omitempty"`     // names
	Headers   []string `json:"headers,omitempty"` // names
	// References are the variables and headers that take their value from elsewhere, by the names of Hidden.
	References map[string]string `json:"references,omitempty"`

	EnvFile          string   `json:"envFile,omitempty"`
	EnvFileVariables []string `json:"envFileVariables,omitzero"` // names; nil unless the file was read
	Guard            string   `json:"guard,omitempty"`           // the command of mcpvet guard, up to the server that it stands in front of
	HeaderCommand    string   `json:"headersHelper,omitempty"`

	Tools     map[string]document.Value `json:"tools,omitempty"`     // the entry's members that approve tools or switch them off
	Approvals []string                  `json:"approvals,omitempty"` // given outside the entry
	Other     map[string]string         `json:"other,omitempty"`     // every other value, by its path

	Hidden  HiddenValues    `json:"-"`
	Secrets redact.Redactor `json:"-"`
}

// HiddenValues are the private values of a launch, by source and then by a name such as "env.MODE".
// Credentials are masked in them. A source that could not be read is absent.
type HiddenValues map[ValueSource]map[string]string

// A ValueSource is where hidden values are written: one of the constants, or a reference such as "${PKG}".
type ValueSource string

const (
	InEntry   ValueSource = "entry"
	InEnvFile ValueSource = "envFile"
)

// Keep adds the hidden values of a text that stands in some member of a launch.
func (h HiddenValues) Keep(source ValueSource, member string, marked *redact.PrivateText) {
	if h[source] == nil {
		h[source] = map[string]string{}
	}
	marked.Values(func(name, value string) {
		key := member
		if name != "" && !strings.HasSuffix(member, name) {
			key += "." + name
		}
		h[source][key] = string(text.AppendFields([]byte(h[source][key]), value))
	})
}

// Launch describes the endpoint. Give it one whose variables are not expanded, if it is to be the same on every machine.
func (e Endpoint) Launch() *Launch {
	l := &Launch{Version: LaunchVersion, References: map[string]string{}, Hidden: HiddenValues{InEntry: {}}}
	for _, secret := range e.Secrets {
		l.Secrets.AddValue(secret)
	}
	for _, pair := range e.Expanded {
		name, value, _ := strings.Cut(pair, "=")
		l.Secrets.Learn(redact.MarkValue(name, value))
	}
	for _, pair := range e.Env {
		name, value, _ := strings.Cut(pair, "=")
		l.Variables = append(l.Variables, name)
		l.addSetting("env", name, value)
	}
	slices.Sort(l.Variables)
	l.Headers = slices.Sorted(maps.Keys(e.Headers))
	for _, name := range l.Headers {
		for _, value := range e.Headers[name] {
			l.addSetting("headers", name, value)
		}
	}
	if e.Transport == TransportStdio {
		l.Command, l.Dir = redact.ShownCommand(l.Conceal("command", redact.MarkCommand(e.Command)...)), e.Dir
	} else {
		l.URL = l.Conceal("url", redact.MarkURL(e.URL))[0].Shown()
	}
	l.Secrets.Disclose(l.Command + l.URL)
	return l
}

func (l *Launch) addSetting(member, name, value string) {
	marked := redact.MarkValue(name, value)
	l.Secrets.Learn(marked)
	l.Hidden.Keep(InEntry, member+"."+name, marked)
	if shown := marked.Shown(); shown != redact.Redacted && shown != "" {
		l.References[member+"."+name] += shown
	}
}

// Conceal records the private parts of the texts of a member, and returns the texts.
func (l *Launch) Conceal(member string, texts ...*redact.PrivateText) []*redact.PrivateText {
	l.Secrets.Conceal(texts...)
	for _, marked := range texts {
		l.Hidden.Keep(InEntry, member, marked)
	}
	return texts
}

// JSON is the half that may be shown.
func (l *Launch) JSON() document.Value { return document.ToJSON(l) }

// LaunchTarget returns the members of a launch that say what is started or called. They are all that version 1 has.
func LaunchTarget(launch document.Value) *Launch {
	return &Launch{
		Command: launch.Get("command").Str(), URL: launch.Get("url").Str(), Dir: launch.Get("cwd").Str(),
		Variables: launch.Get("env").Strings(), Headers: launch.Get("headers").Strings(),
	}
}
