package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

const (
	gapCursorLoop   model.GapReason = "cursor-loop"
	gapDisconnected model.GapReason = "disconnected"
	gapCredentials  model.GapReason = "needs-credentials"
)

// undeclaredListTimeout is how long to wait for a list that the server never said it has.
const undeclaredListTimeout = time.Second

var (
	errCursorLoop = errors.New("the server repeats a cursor, so the list has no end")
	errNoSuchList = errors.New("the server has no such list")
	errListFull   = errors.New("the list is full")
)

func listMethod(kind model.ListKind) string {
	return [...]string{"tools/list", "prompts/list", "resources/list", "resources/templates/list"}[kind]
}

func listCapability(kind model.ListKind) string {
	return [...]string{"tools", "prompts", "resources", "resources"}[kind]
}

// promised reports whether the server must serve a list, because it declares the capability. A server that
// declares no list at all must serve tools: some have them and forget to say so.
func (c *client) promised(kind model.ListKind) bool {
	declared := func(kind model.ListKind) bool {
		capability := c.server.Capabilities.Get(listCapability(kind))
		return capability.Present() && !capability.IsFalse()
	}
	return declared(kind) || kind == model.ListTools && !slices.ContainsFunc(model.ListKinds[:], declared)
}

// listAll reads the four lists, and returns whether the server withheld one for
// want of credentials. It asks for undeclared lists too, as some hosts do, but
// last: a server may crash on them.
func (c *client) listAll(progress func(string)) (gated bool) {
	var listings []*listReader
	for _, promised := range []bool{true, false} {
		for _, kind := range model.ListKinds {
			if c.promised(kind) == promised {
				listings = append(listings, &listReader{client: c, kind: kind, optional: !promised, pageOf: map[string]int{}})
			}
		}
	}
	ignored := false
	for _, l := range listings {
		if l.optional && (ignored || c.ended != nil && l.kind != model.ListTools) {
			c.server.Lists[l.kind].Complete = true
			continue
		}
		progress("listing " + l.kind.Noun() + "s")
		gated = refusalIn(l.read()).wantsCredentials() || gated
		ignored = l.ignored
	}
	c.awaitLateDefinitions(listings)
	if c.server.Capabilities.Get("extensions", model.SkillsExtension).Present() && c.options.abilities == abilitiesFull {
		progress("listing skills")
		if err := c.listSkills(); err != nil {
			c.recordFailure(model.GapListFailed, model.SkillsKey, skillsMethod, err)
		}
	}
	return gated
}

const skillsMethod = "skills/list"

// listSkills hands the rules each entry of the skills extension, as a passage. An entry holds the skill's
// front matter, which a model reads, and the digests of its files, which a baseline then pins.
func (c *client) listSkills() error {
	var params rpcParams
	for skills, idle := 0, 0; idle <= limits.IdlePages && skills <= limits.ListItems; {
		call, before := c.call(skillsMethod, params), skills
		c.keepPassage(skillsMethod+".error", refusalIn(call.err).rpc)
		for _, result := range call.results {
			for key, value := range result.Members() {
				if key != model.SkillsKey || value.Kind() != document.Array {
					continue
				}
				for _, skill := range value.Items() {
					c.server.AddPassage(model.At(fmt.Sprintf("%s[%d]", model.SkillsKey, skills)), skill)
					skills++
				}
			}
		}
		cursor := call.result().Get("nextCursor")
		switch err := cmp.Or(call.err, c.checkResults(call)); {
		case err != nil:
			return err
		case call.result().Get(model.SkillsKey).Kind() != document.Array:
			return fmt.Errorf("%w: it has no %q array", errBadReply, model.SkillsKey)
		case !cursor.Present():
			return nil
		case cursor.Raw() == document.ToJSON(params["cursor"]).Raw() || len(cursor.Raw()) > limits.EchoBytes:
			return errCursorLoop
		case skills == before:
			idle++
		}
		params = rpcParams{"cursor": cursor}
	}
	return fmt.Errorf("%w on pages or definitions", errOverLimit)
}

// A listReader pages through one list.
type listReader struct {
	*client
	kind     model.ListKind
	optional bool // undeclared, and the server has not shown that it has the list
	ignored  bool // optional, and met with silence
	pages    int
	pageOf   map[string]int // where each definition, by its text, first came
}

func (l *listReader) items() []model.Definition { return l.server.Lists[l.kind].Items }

// read follows the list to its end, or records and returns why it could not.
func (l *listReader) read() error {
	l.changed[l.kind] = false
	err := l.readPages()
	if err == errNoSuchList {
		err = nil
	}
	l.server.Lists[l.kind].Complete = err == nil
	if err != nil && err != errListFull { // for which the snapshot has its own gap
		l.recordGap(err)
	}
	return err
}

func (l *listReader) readPages() error {
	var params rpcParams
	cursors := map[string]bool{}
	for idle := 0; idle <= limits.IdlePages; {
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
		if err != nil || !cursor.Present() { // "" is a cursor like any other
			return err
		}
		if cursors[cursor.Raw()] {
			return errCursorLoop
		}
		if len(cursor.Raw()) > limits.EchoBytes {
			return fmt.Errorf("%w of %d bytes in a cursor", errOverLimit, limits.EchoBytes)
		}
		if len(l.items()) == before {
			idle++
		}
		cursors[cursor.Raw()], params = true, rpcParams{"cursor": cursor}
	}
	return fmt.Errorf("%w of %d pages that add nothing", errOverLimit, limits.IdlePages)
}

// fetch asks for one page, twice if the protocol says that the first failure can be retried.
func (l *listReader) fetch(params rpcParams) *rpcCall {
	if l.optional {
		call := l.callWithin(undeclaredListTimeout, listMethod(l.kind), params)
		l.ignored = errors.Is(call.err, errNoAnswer)
		return call
	}
	call := l.call(listMethod(l.kind), params)
	r := refusalIn(call.err)
	expired := r.status == http.StatusNotFound && r.code() != rpcNoSuchMethod &&
		l.options.route.kind == model.TransportHTTP && l.sessionID() != ""
	if l.modern && errors.Is(call.err, errStreamCut) || expired && l.finishInitialize(l.startInitialize(l.revision)) == nil {
		return l.call(listMethod(l.kind), params)
	}
	return call
}

// isAbsent reports whether the answer for a first page means that there is no such list.
func (l *listReader) isAbsent(call *rpcCall) bool {
	if len(call.results) == 0 {
		if l.optional {
			// A limit or the deadline is mcpvet's doing, and says nothing of the list.
			return l.in.ctx.Err() == nil
		}
		r := refusalIn(call.err)
		// Templates have no capability of their own, so declaring resources does not promise them.
		undeclared := l.kind == model.ListTemplates || !l.server.Capabilities.Get(listCapability(l.kind)).Present()
		return r.code() == rpcNoSuchMethod || r.status == http.StatusNotFound && undeclared
	}
	if !l.optional {
		// Catch-all handlers answer {} to the one list that no capability promises.
		return l.kind == model.ListTemplates && call.err == nil && len(call.results) == 1 &&
			call.result().Kind() == document.Object && isBareResult(call.result())
	}
	for _, result := range call.results {
		for key, value := range result.Members() {
			if key == "nextCursor" && value.Present() ||
				key == l.kind.Key() && (!value.IsEmpty() || value.Kind() == document.String) {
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
func isBareResult(result document.Value) bool {
	for key, value := range result.Members() {
		if key != "ttlMs" && key != "cacheScope" && (key != "resultType" || value.Str() != "complete") {
			return false
		}
	}
	return true
}

// readPage takes in all that a reply holds, even a faulty one, and returns its cursor.
func (l *listReader) readPage(call *rpcCall) (cursor document.Value, err error) {
	l.pages++
	l.keepPassage(call.method+".error", refusalIn(call.err).rpc)
	err = cmp.Or(call.err, l.checkResults(call))
	arrays := 0
	for _, result := range call.results {
		l.keepExtras(result)
		for key, value := range result.Members() {
			switch {
			case key == l.kind.Key() && value.Kind() == document.Array:
				arrays++
				err = cmp.Or(err, l.addDefinitions(value))
			case key == l.kind.Key() && value.Kind() == document.Null && l.kind != model.ListTools:
				arrays++ // how a server written in Go spells an empty list; for tools, that is too much to assume
				l.report(ruleInvalidReply, call.method, fmt.Sprintf("It gives null for %q, where an empty list is [].", key))
			case key == l.kind.Key():
				l.keepPassage(call.method+"."+key, value)
				err = cmp.Or(err, fmt.Errorf("%w: %q is not an array", errBadReply, key))
			case key == "nextCursor" && value.Present():
				if cursor.Present() && cursor.Raw() != value.Raw() {
					err = cmp.Or(err, fmt.Errorf("%w: it has two different cursors", errBadReply))
				}
				cursor = value
			}
		}
	}
	if arrays > 1 {
		l.report(ruleAmbiguousReply, call.method, fmt.Sprintf("The reply holds %q more than once.", l.kind.Key()))
	}
	if arrays == 0 && err == nil {
		err = fmt.Errorf("%w: it has no %q array", errBadReply, l.kind.Key())
	}
	return cursor, err
}

// addDefinitions leaves out only exact repeats of earlier pages.
func (l *listReader) addDefinitions(array document.Value) error {
	for _, item := range array.Items() {
		if page, seen := l.pageOf[item.Raw()]; seen && page != l.pages {
			continue
		}
		l.pageOf[item.Raw()] = l.pages
		if !l.server.AddDefinition(l.kind, model.Definition{Value: item}) {
			return errListFull
		}
		if item.Kind() != document.Object {
			l.server.AddGap(model.GapMalformed, l.kind.Location(len(l.items())-1).String(),
				"a "+l.kind.Noun()+" must be an object")
		}
	}
	return nil
}

// keepExtras keeps what a result holds besides the list and its bookkeeping.
func (l *listReader) keepExtras(result document.Value) {
	method := listMethod(l.kind)
	if result.Kind() != document.Object {
		l.keepPassage(method, result)
	}
	for key, value := range result.Members() {
		switch key {
		case l.kind.Key(), "nextCursor", "resultType", "ttlMs", "cacheScope":
		case "_meta":
			for key, value := range value.Members() {
				if value.Raw() != l.server.Info.Raw() {
					l.keepPassage(method+"._meta."+l.excerpt(key), value)
				}
			}
		default:
			l.keepPassage(method+"."+l.excerpt(key), value)
		}
	}
}

func (l *listReader) recordGap(err error) {
	l.recordFailure(model.GapListFailed, l.kind.Key(), listMethod(l.kind), err)
}

// recordFailure adds the gap for a failed request, with reason unless the error has a better one.
func (c *client) recordFailure(reason model.GapReason, location, method string, err error) {
	switch {
	case refusalIn(err).wantsCredentials() && c.options.route.kind != model.TransportStdio:
		reason, err = gapCredentials, credentialsError(err, c.options.route)
	case errors.Is(err, model.ErrTimedOut), errors.Is(err, errNoAnswer):
		reason = model.GapTimeout
	case errors.Is(err, errOverLimit):
		reason = model.GapLimit
	case errors.Is(err, errCursorLoop):
		reason = gapCursorLoop
	case errors.Is(err, errBadReply), errors.Is(err, errNotMCP):
		reason = model.GapMalformed
	case errors.Is(err, errExited), errors.Is(err, errDisconnected), errors.Is(err, errStreamCut):
		reason, err = gapDisconnected, c.transport.explain(err)
	}
	c.server.AddGap(reason, location, method+": "+err.Error())
}
