// An entry that starts mcpvet guard is read as the entry of the server behind it. That server is what has to be
// audited, allowed and listed: through the guard, a scan would see only what is approved already.

package config

import (
	"os"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// A guardWrapper is the part of an entry's command that starts the guard.
type guardWrapper struct {
	words    []word // the program and the options that are not about the server
	consumed []word // those, and the others that are not the server's own command
	baseline string
}

// guardOptions take one value each. An entry with any other option is left as it is, and is judged as a command.
const guardOptions text.WordList = "diff server log url http sse header ca-cert client-cert client-key"

// unwrapGuard does nothing unless the entry is a whole and plain command of mcpvet guard.
func (e *Entry) unwrapGuard() {
	if len(e.Command) < 3 || e.Command[1].Written != "guard" || e.URL.Value.Present() {
		return
	}
	program := strings.ReplaceAll(e.Command[0].Written, `\`, "/")
	if strings.TrimSuffix(strings.ToLower(path.Base(program)), ".exe") != "mcpvet" ||
		strings.Contains(program, "/") && !absolutePath().MatchString(program) {
		return
	}
	inner, g := *e, &guardWrapper{words: slices.Clone(e.Command[:2])}
	inner.Command, inner.headers, inner.guard = nil, slices.Clone(e.headers), g
	for rest := e.Command[2:]; len(rest) > 0; {
		if rest[0].Written == "--" {
			inner.Command = rest[1:]
			break
		}
		name, attached, isAttached := strings.Cut(strings.TrimLeft(rest[0].Written, "-"), "=")
		if !strings.HasPrefix(rest[0].Written, "-") || !guardOptions.Has(name) || !isAttached && len(rest) < 2 {
			return
		}
		option, value := rest[:1], rest[0]
		if value.Written = attached; !isAttached {
			option, value = rest[:2], rest[1]
		}
		rest = rest[len(option):]
		header, content, isHeader := strings.Cut(value.Written, ":")
		switch {
		case name == "url" || name == "http" || name == "sse":
			if inner.URL.Value.Present() {
				return
			}
			inner.URL, inner.Transport = value, map[string]model.TransportKind{"sse": model.TransportSSE}[name]
		case name == "header" && isHeader && !strings.HasPrefix(header, "@"):
			value.Written = strings.TrimSpace(content)
			inner.headers = append(inner.headers, setting{name: strings.TrimSpace(header), word: value})
		case name == "diff":
			g.baseline = value.Written
			fallthrough
		default:
			g.words = append(g.words, option...)
		}
	}
	if g.baseline != "" && (len(inner.Command) > 0) != inner.URL.Value.Present() {
		g.consumed = e.Command[:len(e.Command)-len(inner.Command)]
		*e = inner
	}
}

func (g *guardWrapper) written() (words []string) {
	for _, w := range g.words {
		words = append(words, w.Written)
	}
	return words
}

// describe adds the guard to a launch, so that taking it away or giving it another baseline is a change.
func (g *guardWrapper) describe(l *model.Launch) {
	if g != nil {
		l.Guard = redact.ShownCommand(l.Conceal("guard", redact.MarkCommand(g.written())...))
	}
}

// guard adds the guard's own program to the runs if it may be something else than its name says.
// In front of a remote server it also adds the entry's variables, which then steer the guard.
func (w *walker) guard(e *Entry) {
	if e.guard == nil {
		return
	}
	if program := e.guard.words[0].Written; !w.isInstalled(program) && !isThisProgram(program) {
		w.program([]string{program, "guard"}, model.RoleServer)
	}
	if e.Transport != model.TransportStdio {
		for _, variable := range e.env {
			w.variable(variable.name, variable.Written)
		}
	}
}

func isThisProgram(program string) bool {
	self, err := os.Executable()
	return err == nil && program == self
}

// IsPlainGuard reports whether a guard, as a launch shows it, can do nothing but withhold: it
// is an installed mcpvet, and has no option that writes a file or changes whom it trusts.
func IsPlainGuard(shown string) bool {
	words := endpointAt(shown, true).Command
	if len(words) < 2 || !(&walker{}).isInstalled(words[0]) && !isThisProgram(words[0]) {
		return false
	}
	return !slices.ContainsFunc(words[2:], func(w string) bool {
		name, _, _ := strings.Cut(strings.TrimLeft(w, "-"), "=")
		return strings.HasPrefix(w, "-") && name != "diff" && name != "server"
	})
}
