package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	gapBodyFailed     gapReason = "body-failed"
	gapNeedsArguments gapReason = "needs-arguments"
)

// bodyPatience keeps one slow body from taking the time of all the others.
const bodyPatience = 5 * time.Second

// bodySuffix ends the location of a body's passage, as in "resources[2].body".
const bodySuffix = ".body"

// A bodyReader fetches what resources and prompts hold, and hands it to the rules as passages.
type bodyReader struct {
	*client
	requests, bytes int // for resources and prompts together
}

// A bodyRequest is one body to fetch.
type bodyRequest struct {
	subject, location string
	method, field     string // field is where a finished result has the body
	params            rpcParams
}

// readResources returns how many it read, and how many there are.
func (r *bodyReader) readResources() (read, all int) {
	var wanted []bodyRequest
	seen := map[string]bool{}
	want := func(kind listKind, i int, uri string) {
		if !seen[uri] || uri == "" {
			seen[uri] = true
			name := r.server.lists[kind].items[i].name()
			wanted = append(wanted, bodyRequest{name, kind.location(i), "resources/read", "contents", rpcParams{"uri": toJSON(uri)}})
		}
	}
	for i, resource := range r.server.lists[listResources].items {
		want(listResources, i, resource.value.get("uri").str())
	}
	// The page that an MCP App shows for a tool need not be listed.
	for i, tool := range r.server.lists[listTools].items {
		for _, uri := range []jsonValue{tool.value.get("_meta", "ui", "resourceUri"), tool.value.get("_meta", "ui/resourceUri")} {
			if strings.HasPrefix(uri.str(), "ui://") {
				want(listTools, i, uri.str())
			}
		}
	}
	return r.fetchAll(wanted), len(wanted)
}

// getPrompts returns how many it read, and how many there are. It makes up no arguments.
func (r *bodyReader) getPrompts() (read, all int) {
	var wanted []bodyRequest
	prompts := r.server.lists[listPrompts].items
	for i, prompt := range prompts {
		if needed := requiredArguments(prompt.value); len(needed) > 0 {
			r.server.addGap(gapNeedsArguments, listPrompts.location(i), fmt.Sprintf(
				"prompt %s was not fetched: it needs a value for %s", r.words(prompt.name()), r.words(strings.Join(needed, ", "))))
			continue
		}
		wanted = append(wanted, bodyRequest{prompt.name(), listPrompts.location(i), "prompts/get", "messages", rpcParams{"name": prompt.value.get("name"), "arguments": toJSON(rpcParams{})}})
	}
	return r.fetchAll(wanted), len(prompts)
}

func requiredArguments(prompt jsonValue) (names []string) {
	for _, argument := range prompt.get("arguments").items() {
		if argument.get("required").isTrue() {
			names = append(names, argument.get("name").str())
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
		case r.requests == maxBodies:
			stop = fmt.Errorf("%w of %d bodies", errOverLimit, maxBodies)
		case r.bytes >= maxAllBodyBytes:
			stop = fmt.Errorf("%w of %d MB in all bodies", errOverLimit, maxAllBodyBytes>>20)
		}
		if stop != nil {
			r.recordFailure(gapBodyFailed, body.location, fmt.Sprintf("%s was not sent for this and %d more", body.method, len(wanted)-i-1), stop)
			break
		}
		if err := r.fetch(body); err != nil {
			r.recordFailure(gapBodyFailed, body.location, body.method, err)
		} else {
			read++
		}
	}
	return read
}

// fetch keeps whatever came back, an error's text included, and says why that is not the whole body.
func (r *bodyReader) fetch(body bodyRequest) (err error) {
	if len(body.params["uri"].raw())+len(body.params["name"].raw()) > maxEchoBytes {
		return fmt.Errorf("%w of %d bytes in a name", errOverLimit, maxEchoBytes)
	}
	r.requests, r.subject = r.requests+1, body.subject
	call := r.callWithin(bodyPatience, body.method, body.params)
	for _, said := range slices.Concat(call.results, []jsonValue{refusalIn(call.err).rpc}) {
		if len(said.raw()) > maxBodyBytes {
			said, err = startOfBody(said), fmt.Errorf("%w of %d MB in one body; only its start was read", errOverLimit, maxBodyBytes>>20)
		}
		r.bytes += len(said.raw())
		r.server.addPassage(body.location+bodySuffix, said)
	}
	switch {
	case call.err != nil:
		return call.err
	case call.result().get("resultType").str() == "input_required":
		return errors.New("the server wants input from the user first")
	case err == nil && call.result().get(body.field).kind() != jsonArray:
		return fmt.Errorf("%w: it has no %q array", errBadReply, body.field)
	}
	return err
}

// startOfBody gathers a body's first texts, up to the limit on one.
func startOfBody(body jsonValue) jsonValue {
	var texts []string
	room := maxBodyBytes
	body.walkTexts(func(t jsonText) {
		if room > 0 {
			texts = append(texts, t.text[:min(len(t.text), room)])
			room -= len(t.text) + len(`"",`)
		}
	})
	return toJSON(texts)
}
