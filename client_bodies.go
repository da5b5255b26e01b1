package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/loaded"
	"mcpvet/internal/model"
)

const (
	gapBodyFailed     model.GapReason = "body-failed"
	gapNeedsArguments model.GapReason = "needs-arguments"
)

// bodyTimeout keeps one slow body from taking the time of all the others.
const bodyTimeout = 5 * time.Second

// A bodyReader fetches what resources and prompts hold, and hands it to the rules as passages.
type bodyReader struct {
	*client
	requests, bytes int // for resources and prompts together
}

// A bodyRequest is one body to fetch.
type bodyRequest struct {
	subject       string
	location      model.Location // of the body
	method, field string         // field is where a finished result has the body
	params        rpcParams
}

// gapLocation is that of the definition whose body it is.
func (b bodyRequest) gapLocation() string { return strings.TrimSuffix(b.location.String(), ".body") }

// readResources returns how many it read, and how many there are.
func (r *bodyReader) readResources() (read, all int) {
	var wanted []bodyRequest
	seen := map[string]bool{}
	want := func(name string, location model.Location, uri string) {
		if !seen[uri] || uri == "" {
			seen[uri] = true
			wanted = append(wanted, bodyRequest{name, location, "resources/read", "contents", rpcParams{"uri": document.ToJSON(uri)}})
		}
	}
	for i, resource := range r.server.Lists[model.ListResources].Items {
		want(resource.Name(), model.ListResources.Location(i).Body(), resource.Value.Get("uri").Str())
	}
	// A tool's page and a skill's files need not be listed.
	for i, tool := range r.server.Lists[model.ListTools].Items {
		for n, uri := range loaded.PageURIs(tool.Value) {
			if strings.HasPrefix(uri, "ui://") {
				want(tool.Name(), loaded.PageLocation(i, n), uri)
			}
		}
	}
	for _, file := range loaded.SkillFiles(r.server) {
		want(file.URI, file.Location, file.URI)
	}
	return r.fetchAll(wanted), len(wanted)
}

// getPrompts returns how many it read, and how many there are. It makes up no arguments.
func (r *bodyReader) getPrompts() (read, all int) {
	var wanted []bodyRequest
	prompts := r.server.Lists[model.ListPrompts].Items
	for i, prompt := range prompts {
		if needed := requiredArguments(prompt.Value); len(needed) > 0 {
			r.server.AddGap(gapNeedsArguments, model.ListPrompts.Location(i).String(), fmt.Sprintf(
				"prompt %s was not fetched: it needs a value for %s", r.excerpt(prompt.Name()),
				r.excerpt(strings.Join(needed, ", "))))
			continue
		}
		wanted = append(wanted, bodyRequest{
			prompt.Name(), model.ListPrompts.Location(i).Body(), "prompts/get", "messages",
			rpcParams{"name": prompt.Value.Get("name"), "arguments": document.ToJSON(rpcParams{})},
		})
	}
	return r.fetchAll(wanted), len(prompts)
}

func requiredArguments(prompt document.Value) (names []string) {
	for _, argument := range prompt.Get("arguments").Items() {
		if argument.Get("required").IsTrue() {
			names = append(names, argument.Get("name").Str())
		}
	}
	return names
}

func (r *bodyReader) fetchAll(wanted []bodyRequest) (read int) {
	defer func() { r.subject = "" }()
	for i, body := range wanted {
		var stop error
		switch {
		case r.ended != nil:
			stop = r.ended
		case r.requests == limits.Bodies:
			stop = fmt.Errorf("%w of %d bodies", errOverLimit, limits.Bodies)
		case r.bytes >= limits.AllBodyBytes:
			stop = fmt.Errorf("%w of %d MB in all bodies", errOverLimit, limits.AllBodyBytes>>20)
		}
		if stop != nil {
			r.recordFailure(gapBodyFailed, body.gapLocation(),
				fmt.Sprintf("%s was not sent for this and %d more", body.method, len(wanted)-i-1), stop)
			break
		}
		if err := r.fetch(body); err != nil {
			r.recordFailure(gapBodyFailed, body.gapLocation(), body.method, err)
		} else {
			read++
		}
	}
	return read
}

// fetch keeps whatever came back, an error's text included, and says why that is not the whole body.
func (r *bodyReader) fetch(body bodyRequest) (err error) {
	if len(body.params["uri"].Raw())+len(body.params["name"].Raw()) > limits.EchoBytes {
		return fmt.Errorf("%w of %d bytes in a name", errOverLimit, limits.EchoBytes)
	}
	r.requests, r.subject = r.requests+1, body.subject
	call := r.callWithin(bodyTimeout, body.method, body.params)
	for _, said := range slices.Concat(call.results, []document.Value{refusalIn(call.err).rpc}) {
		if len(said.Raw()) > limits.BodyBytes {
			said = startOfBody(said)
			err = fmt.Errorf("%w of %d MB in one body; only its start was read", errOverLimit, limits.BodyBytes>>20)
		}
		r.bytes += len(said.Raw())
		r.server.AddPassage(body.location, said)
	}
	switch {
	case call.err != nil:
		return call.err
	case call.result().Get("resultType").Str() == "input_required":
		return errors.New("the server wants input from the user first")
	case err == nil && call.result().Get(body.field).Kind() != document.Array:
		return fmt.Errorf("%w: it has no %q array", errBadReply, body.field)
	}
	return err
}

// startOfBody gathers a body's first texts, up to the limit on one.
func startOfBody(body document.Value) document.Value {
	var texts []string
	room := limits.BodyBytes
	body.WalkTexts(func(t document.Leaf) {
		if room > 0 {
			texts = append(texts, t.Text[:min(len(t.Text), room)])
			room -= len(t.Text) + len(`"",`)
		}
	})
	return document.ToJSON(texts)
}
