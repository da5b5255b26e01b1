// Describes all of an entry for a baseline, so that no change to it goes unnoticed.

package config

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// Written is AsWritten with the credentials that the audit found in the entry.
func (a *Audit) Written() model.Endpoint {
	written := a.AsWritten()
	written.Secrets = a.Credentials
	return written
}

// Launch describes the entry as it is written, with the file of variables and the variables that decide what runs.
// A member that no reader knows is recorded too, since some client may act on it.
func (a *Audit) Launch() *model.Launch {
	l := a.Written().Launch()
	l.EnvFile, l.Tools, l.Other = a.EnvFile.Written, map[string]document.Value{}, map[string]string{}
	if helper := a.headerCommand.Written; helper != "" {
		l.HeaderCommand = l.Conceal("headersHelper", redact.MarkCommand([]string{helper})...)[0].Shown()
	}
	a.guard.describe(l)
	a.describeEnvFile(l)
	a.describeVariables(l)
	a.describeApprovals(l)
	described := a.describedValues()
	for key, value := range a.value.Members() {
		switch {
		case noteKeys[key] || value.Kind() == document.Bool && (key == "disabled" || key == "enabled"):
		case key == "type" && a.Transport == model.TransportStdio && entryTransports[value.Str()] == model.TransportStdio:
		case toolSwitches[key] && (value.IsFalse() || value.Raw() == "[]"):
		case toolSwitches[key] || toolSelections[key]:
			l.Tools[key] = sortedIfNames(value)
		default:
			describeOther(l, document.Path{{Key: key, Index: -1}}, value, described)
		}
	}
	return l
}

var (
	// noteKeys are for people, and no client acts on them.
	noteKeys = text.WordSet("name description comment _comment $comment //")
	// An empty switch is the same as none. An empty selection need not be.
	toolSwitches = text.WordSet(`autoApprove alwaysAllow autoApprovedTools trust default_tools_approval_mode
		excludeTools disabled_tools disabledTools`)
	toolSelections = text.WordSet("includeTools enabled_tools available_tools tools")
	publicKey      = text.LazyRegexp(`(?i)^(type|transport|transportType)$|timeout`)
)

func sortedIfNames(list document.Value) document.Value {
	for _, item := range list.Items() {
		if item.Kind() != document.String {
			return list
		}
	}
	if names := list.Strings(); len(names) > 0 {
		return document.ToJSON(slices.Compact(slices.Sorted(slices.Values(names))))
	}
	return list
}

// describedValues are those that the members of a launch already account for.
func (a *Audit) describedValues() map[document.Value]bool {
	words := []word{a.EnvFile, a.headerCommand, a.URL}
	if a.Transport == model.TransportStdio {
		words = slices.Concat(words[:2], a.Command, []word{a.dir})
	}
	if a.guard != nil {
		words = slices.Concat(words, a.guard.consumed)
	}
	for _, s := range slices.Concat(a.env, a.headers) {
		words = append(words, s.word)
	}
	described := map[document.Value]bool{}
	for _, w := range words {
		described[w.Value] = w.Value.Kind() < document.Array
	}
	return described
}

func describeOther(l *model.Launch, path document.Path, value document.Value, described map[document.Value]bool) {
	for key, member := range value.Members() {
		describeOther(l, append(path, document.Step{Key: key, Index: -1}), member, described)
	}
	for i, item := range value.Items() {
		describeOther(l, append(path, document.Step{Index: i}), item, described)
	}
	if !value.Present() || value.Kind() >= document.Array || described[value] {
		return
	}
	const longestPublic = 20
	place, key := strings.TrimPrefix(path.Under(""), "."), path[len(path)-1].Key
	if value.Kind() == document.Bool || publicKey().MatchString(key) && len(value.Scalar()) <= longestPublic {
		l.Other[place] += value.Scalar()
		return
	}
	marked := redact.MarkValue(key, value.Scalar())
	l.Hidden.Keep(model.InEntry, "other."+place, marked)
	l.Other[place] += marked.Shown()
}

func (a *Audit) describeApprovals(l *model.Launch) {
	for _, given := range a.approvals {
		if !strings.HasPrefix(given.Location, a.Location) {
			l.Approvals = append(l.Approvals, given.what)
		}
	}
	l.Approvals = slices.Compact(slices.Sorted(slices.Values(l.Approvals)))
}

// describeVariables keeps the values that this machine gives to variables in the command or the URL, since
// they can name other code. It leaves out credentials, and folders, which differ from machine to machine.
func (a *Audit) describeVariables(l *model.Launch) {
	words := a.Command
	if a.Transport != model.TransportStdio {
		words = []word{a.URL}
	}
	var expanded []string
	inTarget := map[string]bool{}
	for _, w := range words {
		expanded, inTarget[w.Location] = append(expanded, w.Text), true
	}
	rest := ""
	for _, marked := range redact.MarkCommand(expanded) {
		rest += marked.WithoutCredentials() + " "
	}
	for _, u := range a.Variables.uses {
		value := a.Variables.expanded.Get(u.name)
		source := model.ValueSource("${" + u.name + "}")
		if !inTarget[u.in.Location] || value == "" || filepath.IsAbs(value) {
			continue
		}
		kept := redact.MarkValue(u.name, value).WithoutCredentials()
		if kept != redact.Redacted && strings.Contains(rest, kept) {
			l.Hidden[source] = map[string]string{string(source): kept}
		}
	}
}

// readEnvFile audits the variables of the file that the entry names, whether or not the server is to be started.
// A file that is missing is usual, since it is seldom committed.
func (a *Audit) readEnvFile() {
	x := *a.Variables
	x.ReadFiles = !x.Host.Private
	// Merely opening a network path makes Windows log in to its host.
	if a.EnvFile.Text == "" || !x.ReadFiles || len(filepath.VolumeName(a.EnvFile.Text)) > len("C:") {
		return
	}
	env, err := x.ReadEnvFile()
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			a.EnvFileFault = err
		}
		return
	}
	a.filed = append(model.Environment{}, env...)
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		a.checkVariable(name, value, a.EnvFile)
	}
}

func (a *Audit) describeEnvFile(l *model.Launch) {
	if a.filed == nil {
		return
	}
	l.EnvFileVariables, l.Hidden[model.InEnvFile] = []string{}, map[string]string{}
	for _, pair := range a.filed {
		name, value, _ := strings.Cut(pair, "=")
		if strings.Trim(value, "=") == "" && redact.LooksSecret(name) { // the last line of a key that spans several
			continue
		}
		l.EnvFileVariables = append(l.EnvFileVariables, name)
		l.Hidden.Keep(model.InEnvFile, "envFile."+name, redact.MarkValue(name, value))
	}
	l.EnvFileVariables = slices.Compact(slices.Sorted(slices.Values(l.EnvFileVariables)))
}
