package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
)

const (
	gapListFailed   gapReason = "list-failed"
	gapCursorLoop   gapReason = "cursor-loop"
	gapTimeout      gapReason = "timeout"
	gapDisconnected gapReason = "disconnected"
	gapCredentials  gapReason = "needs-credentials"
)

// undeclaredPatience is how long to wait for a list that the server never said it has.
const undeclaredPatience = time.Second

var (
	errTimedOut   = errors.New("timed out")
	errCursorLoop = errors.New("the server repeats a cursor, so the list has no end")
	errNoSuchList = errors.New("the server has no such list")
	errListFull   = errors.New("the list is full")
)

func listMethod(kind listKind) string {
	return [...]string{"tools/list", "prompts/list", "resources/list", "resources/templates/list"}[kind]
}

func listCapability(kind listKind) string {
	return [...]string{"tools", "prompts", "resources", "resources"}[kind]
}

// promised reports whether the server owes an answer for a list. One that
// declares no list at all owes its tools: sloppy servers have them regardless.
func (c *client) promised(kind listKind) bool {
	declared := func(kind listKind) bool {
		capability := c.server.capabilities.get(listCapability(kind))
		return capability.present() && !capability.isFalse()
	}
	return declared(kind) || kind == listTools && !slices.ContainsFunc(listKinds[:], declared)
}

// listAll reads the four lists, and returns whether the server withheld one for
// want of credentials. It asks for undeclared lists too, as some hosts do, but
// last: a server may take that badly.
func (c *client) listAll(progress func(string)) (gated bool) {
	var listings []*listing
	for _, promised := range []bool{true, false} {
		for _, kind := range listKinds {
			if c.promised(kind) == promised {
				listings = append(listings, &listing{client: c, kind: kind, optional: !promised, pageOf: map[string]int{}})
			}
		}
	}
	ignored := false
	for _, l := range listings {
		if l.optional && (ignored || c.ended != nil && l.kind != listTools) {
			c.server.lists[l.kind].complete = true
			continue
		}
		progress("listing " + l.kind.noun() + "s")
		gated = refusalIn(l.read()).wantsCredentials() || gated
		ignored = l.ignored
	}
	for _, l := range listings {
		if c.changed[l.kind] && c.server.lists[l.kind].complete {
			l.readAgain()
		}
	}
	return gated
}

// A listing is the reading of one list.
type listing struct {
	*client
	kind     listKind
	optional bool // undeclared, and the server has not shown that it has the list
	ignored  bool // optional, and met with silence
	pages    int
	pageOf   map[string]int // where each definition, by its text, first came
}

func (l *listing) items() []definition { return l.server.lists[l.kind].items }

// read follows the list to its end, or records and returns why it could not.
func (l *listing) read() error {
	l.changed[l.kind] = false
	err := l.readPages()
	if err == errNoSuchList {
		err = nil
	}
	l.server.lists[l.kind].complete = err == nil
	if err != nil && err != errListFull { // for which the snapshot has its own gap
		l.recordGap(err)
	}
	return err
}

// readAgain adds what a changed list now holds. The old definitions stay, since a client may have either.
func (l *listing) readAgain() {
	before := len(l.items())
	names := map[string]bool{}
	for _, d := range l.items() {
		names[d.name()] = true
	}
	l.read()
	for i, d := range l.items()[before:] {
		if names[d.name()] {
			l.server.observe(observation{rule: ruleChangedMidScan, subject: d.name(), location: l.kind.location(before + i), found: d.value.raw()})
		}
	}
}

func (l *listing) readPages() error {
	var params rpcParams
	cursors := map[string]bool{}
	for idle := 0; idle <= maxIdlePages; {
		call := l.fetch(params)
		if params == nil && l.isAbsent(call) {
			return errNoSuchList
		}
		if l.optional && call.err == nil {
			l.optional = false
			l.report(ruleUndeclaredList, listMethod(l.kind), "")
		}
		before := len(l.items())
		cursor, err := l.readPage(call)
		if err != nil || !cursor.present() { // "" is a cursor like any other
			return err
		}
		if cursors[cursor.raw()] {
			return errCursorLoop
		}
		if len(cursor.raw()) > maxEchoBytes {
			return fmt.Errorf("%w of %d bytes in a cursor", errOverLimit, maxEchoBytes)
		}
		if len(l.items()) == before {
			idle++
		}
		cursors[cursor.raw()], params = true, rpcParams{"cursor": cursor}
	}
	return fmt.Errorf("%w of %d pages that add nothing", errOverLimit, maxIdlePages)
}

// fetch asks for one page, twice if the protocol says that the first failure can be mended.
func (l *listing) fetch(params rpcParams) *rpcCall {
	if l.optional {
		call := l.callWithin(undeclaredPatience, listMethod(l.kind), params)
		l.ignored = errors.Is(call.err, errNoAnswer)
		return call
	}
	call := l.call(listMethod(l.kind), params)
	r := refusalIn(call.err)
	expired := r.status == http.StatusNotFound && r.code() != rpcNoSuchMethod && l.options.route.kind == transportHTTP && l.sessionID() != ""
	if l.modern && errors.Is(call.err, errStreamCut) || expired && l.finishInitialize(l.startInitialize(l.revision)) == nil {
		return l.call(listMethod(l.kind), params)
	}
	return call
}

// isAbsent reports whether the answer for a first page means that there is no such list.
func (l *listing) isAbsent(call *rpcCall) bool {
	if len(call.results) == 0 {
		if l.optional {
			// A limit or the deadline is mcpvet's doing, and says nothing of the list.
			return l.in.ctx.Err() == nil
		}
		r := refusalIn(call.err)
		// Templates have no capability of their own, so declaring resources does not promise them.
		unowed := l.kind == listTemplates || !l.server.capabilities.get(listCapability(l.kind)).present()
		return r.code() == rpcNoSuchMethod || r.status == http.StatusNotFound && unowed
	}
	if !l.optional {
		// Catch-all handlers answer {} to the one list that no capability promises.
		return l.kind == listTemplates && call.err == nil && len(call.results) == 1 && call.result().kind() == jsonObject && isBareResult(call.result())
	}
	for _, result := range call.results {
		for key, value := range result.members() {
			if key == "nextCursor" && value.present() || key == l.kind.key() && (!value.isEmpty() || value.kind() == jsonString) {
				return false
			}
		}
	}
	for _, result := range call.results {
		l.keepExtras(result)
	}
	return true
}

// isBareResult reports whether a result holds nothing but the bookkeeping of a finished one.
func isBareResult(result jsonValue) bool {
	for key, value := range result.members() {
		if key != "ttlMs" && key != "cacheScope" && (key != "resultType" || value.str() != "complete") {
			return false
		}
	}
	return true
}

// readPage takes in all that a reply holds, even a faulty one, and returns its cursor.
func (l *listing) readPage(call *rpcCall) (cursor jsonValue, err error) {
	l.pages++
	l.keep(call.method+".error", refusalIn(call.err).rpc)
	err = cmp.Or(call.err, l.checkResults(call))
	arrays := 0
	for _, result := range call.results {
		l.keepExtras(result)
		for key, value := range result.members() {
			switch {
			case key == l.kind.key() && value.kind() == jsonArray:
				arrays++
				err = cmp.Or(err, l.addDefinitions(value))
			case key == l.kind.key() && value.kind() == jsonNull && l.kind != listTools:
				arrays++ // how a server written in Go spells an empty list; for tools, that is too much to assume
				l.report(ruleInvalidReply, call.method, fmt.Sprintf("It gives null for %q, where an empty list is [].", key))
			case key == l.kind.key():
				l.keep(call.method+"."+key, value)
				err = cmp.Or(err, fmt.Errorf("%w: %q is not an array", errBadReply, key))
			case key == "nextCursor" && value.present():
				if cursor.present() && cursor.raw() != value.raw() {
					err = cmp.Or(err, fmt.Errorf("%w: it has two different cursors", errBadReply))
				}
				cursor = value
			}
		}
	}
	if arrays > 1 {
		l.report(ruleAmbiguousReply, call.method, fmt.Sprintf("The reply holds %q more than once.", l.kind.key()))
	}
	if arrays == 0 && err == nil {
		err = fmt.Errorf("%w: it has no %q array", errBadReply, l.kind.key())
	}
	return cursor, err
}

// addDefinitions leaves out only exact repeats of earlier pages.
func (l *listing) addDefinitions(array jsonValue) error {
	for _, item := range array.items() {
		if page, seen := l.pageOf[item.raw()]; seen && page != l.pages {
			continue
		}
		l.pageOf[item.raw()] = l.pages
		if !l.server.addDefinition(l.kind, definition{value: item}) {
			return errListFull
		}
		if item.kind() != jsonObject {
			l.server.addGap(gapMalformed, l.kind.location(len(l.items())-1), "a "+l.kind.noun()+" must be an object")
		}
	}
	return nil
}

// keepExtras keeps what a result holds besides the list and its bookkeeping.
func (l *listing) keepExtras(result jsonValue) {
	method := listMethod(l.kind)
	if result.kind() != jsonObject {
		l.keep(method, result)
	}
	for key, value := range result.members() {
		switch key {
		case l.kind.key(), "nextCursor", "resultType", "ttlMs", "cacheScope":
		case "_meta":
			for key, value := range value.members() {
				if value.raw() != l.server.info.raw() {
					l.keep(method+"._meta."+l.words(key), value)
				}
			}
		default:
			l.keep(method+"."+l.words(key), value)
		}
	}
}

func (l *listing) recordGap(err error) {
	l.recordFailure(gapListFailed, l.kind.key(), listMethod(l.kind), err)
}

// recordFailure adds the gap for a failed request, with reason unless the error has a better one.
func (c *client) recordFailure(reason gapReason, location, method string, err error) {
	switch {
	case refusalIn(err).wantsCredentials() && c.options.route.kind != transportStdio:
		reason, err = gapCredentials, credentialsError(err, c.options.route)
	case errors.Is(err, errTimedOut), errors.Is(err, errNoAnswer):
		reason = gapTimeout
	case errors.Is(err, errOverLimit):
		reason = gapLimit
	case errors.Is(err, errCursorLoop):
		reason = gapCursorLoop
	case errors.Is(err, errBadReply), errors.Is(err, errNotMCP):
		reason = gapMalformed
	case errors.Is(err, errExited), errors.Is(err, errHungUp), errors.Is(err, errStreamCut):
		reason, err = gapDisconnected, c.transport.explain(err)
	}
	c.server.addGap(reason, location, method+": "+err.Error())
}
