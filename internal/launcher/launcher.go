// Package launcher decides what may steer the installation of a package.
//
// What npx or uvx would run depends on the command's options, its variables and the files of the project in which it
// starts. A stranger may have written all three. [Review] sorts each setting into one of three classes:
//
//   - passed on: the installer gets it unchanged, and interprets it as the launcher would;
//   - harmless: it cannot change which code runs, and is dropped;
//   - all others, known or not: it is dropped, and is a gap.
//
// This is the only way from a stranger's settings to an installer or a registry. A value that refers to a variable is
// never passed on, so no checkout can put one of the operator's values into a request.
package launcher

import (
	"slices"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

// GapNotInstalled is the reason for a part of what the command would run that was not installed.
const GapNotInstalled model.GapReason = "not-installed"

// A Launch is a command of npx, uvx or their kin, and where it would start.
type Launch struct {
	Command model.PackageCommand
	Env     model.Environment // that the entry and the command set
	Dir     string            // absolute
	// Untrusted means that someone other than the operator wrote Command and Env. [Withhold] must then stand in them
	// for each of the operator's values.
	Untrusted bool
	Operator  model.Environment
	Files     files.Tree
}

// A Setting is one that is passed on.
type Setting struct {
	Name  string // of the variable through which the installer takes it
	Value string
	From  string // such as "the option --registry"
}

// A Plan is the outcome of a review.
type Plan struct {
	Settings []Setting // each overrides those of its name before it
	Project  Project
	Gaps     []model.Gap
	// Registries are those that the command or its project chooses, with or without being passed on.
	Registries []Registry
	// Requested are the texts of the command and its variables that the launcher would put into a request.
	Requested []string
}

// Review reads a launch's settings. It starts nothing.
func Review(l Launch) *Plan {
	r := &review{Launch: l, plan: &Plan{Requested: slices.Clone(l.Command.Specs)}}
	r.checkLauncherPath()
	if l.Command.Ecosystem == model.EcosystemNPM {
		r.plan.Project = ReadProject(l.Files, l.Dir, l.Operator)
		r.plan.Gaps = append(r.plan.Gaps, r.plan.Project.Gaps...)
		r.plan.Registries = append(r.plan.Registries, r.plan.Project.Registries...)
	}
	r.checkRunnerFiles()
	for _, pair := range l.Env {
		name, value, _ := strings.Cut(pair, "=")
		own, isSet := l.Operator.Lookup(name)
		if value == l.Env.Get(name) && value != Withhold(name) && (!isSet || own != value) {
			r.apply(r.classifyVariable(name, value), value, name, "the variable "+name)
		}
	}
	fromOptions := len(r.plan.Settings)
	for _, option := range l.Command.Options {
		meaning, value := r.classifyOption(option)
		if last := slices.IndexFunc(r.plan.Settings[fromOptions:], func(s Setting) bool { return s.Name == meaning.variable }); last >= 0 {
			if meaning.separator != "" { // a repeated option adds to the list
				value = r.plan.Settings[fromOptions+last].Value + meaning.separator + value
			}
			r.plan.Settings = slices.Delete(r.plan.Settings, fromOptions+last, fromOptions+last+1)
		}
		r.apply(meaning, value, option.Name, "the runner's option "+option.Name)
	}
	return r.plan
}

type review struct {
	Launch
	plan *Plan
}

// A meaning is what a setting does. The zero value is that of an unknown one.
type meaning struct {
	harmless  bool
	variable  string // if it is passed on
	role      role
	separator string // between the items of a list
}

type role int

const (
	roleResolution role = iota
	roleRegistry
	roleCredential // which decides whether a download succeeds, and not what it holds
)

var harmless = meaning{harmless: true}

func (r *review) apply(m meaning, value, name, from string) {
	if m.harmless {
		return
	}
	if m.variable != "" {
		r.plan.Requested = append(r.plan.Requested, value)
	}
	usable := m.variable != "" && !(r.Untrusted && RefersToVariable(value))
	if m.role == roleRegistry {
		addresses := strings.Fields(value)
		for i, address := range addresses {
			unnamed := WithoutIndexName(address)
			if r.Untrusted { // uv would log in to a named index with the operator's UV_INDEX_<NAME>_PASSWORD
				addresses[i] = unnamed
			}
			chosen := Registry{Address: unnamed, Scope: scopeOf(m), From: from}
			chosen.Untrusted = r.Untrusted && (len(addresses) > 1 || !r.plan.Project.own.uses(chosen))
			r.plan.Registries = append(r.plan.Registries, chosen)
			_, err := web.ParseHTTPURL(unnamed)
			usable = usable && err == nil
		}
		value = strings.Join(addresses, " ")
	}
	switch {
	case usable:
		r.plan.Settings = append(r.plan.Settings, Setting{Name: m.variable, Value: value, From: from})
	case m.role != roleCredential:
		r.plan.Gaps = append(r.plan.Gaps, NotApplied(name, from))
	}
}

// NotApplied is the gap for a setting that the installation does not follow.
func NotApplied(location, what string) model.Gap {
	return model.Gap{
		Reason: GapNotInstalled, Location: location,
		Detail: what + " was not applied, so the command may run other code than was read",
	}
}

// WithoutIndexName reads uv's "name=URL".
func WithoutIndexName(index string) string {
	if name, address, ok := strings.Cut(index, "="); ok && !strings.Contains(name, "/") {
		return address
	}
	return index
}

const withheldPrefix = "__withheld_"

var withheld = text.LazyRegexp(withheldPrefix + `(\w*)__`)

// Withhold returns what stands for the value of one of the operator's variables. It is a plain word, so that a command
// is split as it would be with most values.
func Withhold(variable string) string {
	return withheldPrefix + nonWord().ReplaceAllString(variable, "_") + "__"
}

var nonWord = text.LazyRegexp(`\W`)

// RefersToVariable reports whether a value was withheld, or has a reference that an installer would expand.
func RefersToVariable(value string) bool {
	return strings.Contains(value, withheldPrefix) || strings.Contains(value, "${")
}

// Shown spells a value for a report, with withheld variables by their names.
func Shown(value string) string {
	return text.Clip(new(redact.Redactor).HideInURL(withheld().ReplaceAllString(value, "$${$1}")), 200)
}
