// Finds the server that a command line stands for.

package target

import (
	"errors"
	"fmt"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// CommandOptions are what the user said beside the command.
type CommandOptions struct {
	// Variables are those given for the server. Only they fill in a reference such as ${TOKEN}: a pasted line
	// must not choose which of the operator's variables go to its host.
	Variables model.Environment
	// AsWritten means that the user wants a bridge or "go run" itself started, and not what it leads to.
	AsWritten bool
}

// ResolveCommand understands the words after "--". A line that would add a server to a client stands for that server.
// The endpoint of the result holds the variables of the options.
func ResolveCommand(words []string, options CommandOptions) (Target, error) {
	t := Target{Kind: Server, Endpoint: commandEndpoint(words...)}
	added, client, err := addedServer(words, options.Variables)
	if err != nil {
		return Target{}, fmt.Errorf("the line adds a server to a client, so it is not run; %w", err)
	}
	if client != "" {
		t.Endpoint, t.Understood = added, "the server that `"+client+"` would add (the line was not run)"
	}
	if t.Endpoint.Transport != model.TransportStdio {
		return t, nil
	}
	if words := t.Endpoint.Command; client == "" && len(words) > 0 && namesTarget(words[0]) {
		return Target{}, errors.New("a URL, a package or an image is no command; name it with no -- or -command in front")
	}
	t.Endpoint.Env = append(t.Endpoint.Env, options.Variables...)
	if options.AsWritten {
		return t, nil
	}
	inner, err := seeThrough(t.Endpoint)
	if inner.Kind == "" || err != nil {
		return t, err
	}
	inner.Understood = strings.TrimPrefix(t.Understood+": "+inner.Understood, ": ")
	return inner, nil
}

// namesTarget reports whether a word starts as only a bare argument does, with a scheme or the name of a registry.
func namesTarget(word string) bool {
	_, ok, _ := ofPrefix(word)
	return ok
}

// seeThrough returns the zero Target for a command that is the server itself.
func seeThrough(e model.Endpoint) (Target, error) {
	call, env, _ := command.Launch(e.Command)
	if call == nil {
		return Target{}, nil
	}
	if bridge, ok := call.Bridge(); ok && bridge.Official && len(bridge.URLs) > 0 && len(bridge.Command) == 0 {
		return behindBridge(bridge, append(e.Env, env...))
	}
	r, ok := call.Runner()
	if !ok || r.Ecosystem != model.EcosystemGo || r.Local || len(r.Packages) == 0 || r.Packages[0].Source != command.FromRegistry {
		return Target{}, nil
	}
	t, err := ofCoordinate(r.Packages[0].Release.Coordinate())
	t.Understood = "the Go package that `go run` would build, to read without building it"
	return t, err
}

func behindBridge(bridge *command.Bridge, variables model.Environment) (Target, error) {
	if len(bridge.URLs) > 1 || len(bridge.Unknown) > 0 {
		return Target{}, errors.New("the bridge has several URLs, or an option that mcpvet does not know; " +
			"give the server's address to -url, or vet the bridge itself with -fetch")
	}
	var transport model.TransportKind
	for _, o := range bridge.Options {
		if o.Name == "--sse" || o.Name == "--transport" && (o.Value.Text == "sse-only" || o.Value.Text == "sse") {
			transport = model.TransportSSE
		}
	}
	e, err := remoteEndpoint(transport, bridge.URLs[0].Text, command.Texts(bridge.Headers), variables)
	return Target{Kind: Server, Endpoint: e, Understood: "the remote server behind a bridge, which was not started"}, err
}

var variableReference = text.LazyRegexp(`\$\{(?:env:|input:)?([\w-]+)(?::-([^}]*))?\}`)

// remoteEndpoint fills in the references in an address and its headers.
func remoteEndpoint(transport model.TransportKind, address string, headers []string, variables model.Environment) (
	e model.Endpoint, err error) {
	expand := func(written string) string {
		return variableReference().ReplaceAllStringFunc(written, func(reference string) string {
			m := variableReference().FindStringSubmatch(reference)
			value, ok := variables.Lookup(m[1])
			switch {
			case ok && !variableReference().MatchString(value):
				e.Expanded = append(e.Expanded, m[1]+"="+value)
				return value
			case !strings.Contains(reference, ":-"):
				err = fmt.Errorf("it sends the variable %s to the server; allow that with -env %[1]s", m[1])
			}
			return m[2]
		})
	}
	address = expand(address)
	for _, header := range headers {
		if line := expand(header); err == nil {
			err = e.AddHeader(line)
		}
	}
	if err == nil {
		err = e.SetURL(transport, address)
	}
	return e, err
}
