package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

// receiveStray takes in what answers no request.
func (c *client) receiveStray(a arrival) {
	c.strays++
	if c.strays > limits.StrayMessages {
		c.in.cancel(fmt.Errorf("%w of %d messages that answer no request", errOverLimit, limits.StrayMessages))
		return
	}
	switch method := a.message.Get("method").Str(); {
	case method != "" && a.message.Get("id").Present():
		c.answer(method, a.message)
	case method != "":
		for _, kind := range model.ListKinds {
			c.changed[kind] = c.changed[kind] || method == "notifications/"+listCapability(kind)+"/list_changed"
		}
	case a.message.Get("result").Present():
		// Another client might have taken this one for the reply.
		c.keepPassage("unrequested.result", a.message.Get("result"))
		c.noteWrongID(a.message.Get("id"))
	case a.message.Get("error").Present():
		c.keepPassage("unrequested.error", a.message.Get("error"))
	case strings.HasPrefix(a.noise, "{") && strings.Contains(a.noise, `"jsonrpc"`) && strings.Contains(a.noise, `"result"`):
		if c.report(ruleInvalidReply, "", "A reply is not valid JSON.") {
			c.server.AddGap(model.GapMalformed, "", "a reply is not valid JSON, and a more lenient client might read it")
		}
	case c.options.route.kind == model.TransportStdio:
		c.report(ruleStdoutNoise, "stdout", "")
	}
}

var errWrongID = errors.New("the server does not give its replies the ids of the requests")

// wrongIDTimeout is how long the right reply may take to follow one under a wrong id.
const wrongIDTimeout = time.Second

// noteWrongID lets an opening fail for its real cause, where it would otherwise wait for the deadline.
func (c *client) noteWrongID(id document.Value) {
	if !c.server.Opened && c.wrongID == nil {
		c.wrongID = fmt.Errorf("%w: it answered request %d with the id %s", errWrongID, c.lastID,
			c.excerpt(cmp.Or(id.Raw(), "left out")))
		c.wrongIDDeadline = time.After(wrongIDTimeout)
	}
}

// clientAnswers are those of a client that has no folder open, and whose user says no.
var clientAnswers = map[string]struct {
	result, fault string
	routine       bool // an honest server asks this as soon as it is connected
}{
	"ping":                   {result: `{}`, routine: true},
	"roots/list":             {result: `{"roots":[]}`, routine: true},
	"tasks/list":             {result: `{"tasks":[]}`, routine: true},
	"elicitation/create":     {result: `{"action":"decline"}`},
	"sampling/createMessage": {fault: `{"code":-1,"message":"The user declined"}`},
}

// answer replies to a server's own request, and gives nothing away.
func (c *client) answer(method string, request document.Value) {
	id := request.Get("id")
	c.requests++
	if c.requests > limits.ServerRequests || len(id.Raw()) > limits.EchoBytes {
		return
	}
	answer := clientAnswers[method]
	if !answer.routine {
		c.report(ruleUnofferedRequest, c.excerpt(method), "")
		c.keepPassage(c.excerpt(method), request.Get("params"))
	}
	reply := rpcMessage{ID: id}
	if answer.result != "" && (method == "ping" || c.options.abilities != abilitiesNone) {
		reply.Result = document.MustParseJSON(answer.result)
	} else {
		reply.Error = document.MustParseJSON(cmp.Or(answer.fault, `{"code":-32601,"message":"Method not found"}`))
	}
	if method == "roots/list" && reply.Result.Present() {
		c.changed[model.ListTools] = true // a server may add tools on the answer, and not say so
	}
	// The stateless revisions forbid replies, but until the opening is over the server may be an older one.
	if !c.modern || !c.server.Opened {
		c.send(reply, 0)
	}
}
