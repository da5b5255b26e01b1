// This file dispatches a call of a sink by its kind, and judges those of files and requests.

package source

import (
	"path"
	"slices"
	"strings"

	"mcpvet/internal/source/syntax"
)

// watchSinks records the actions of a library call, and the flows into it if it is a sink.
func (in *interpreter) watchSinks(c *invocation) {
	in.watchRecipients(c)
	if c.language() == langPython && c.owner() == "git" && c.receiver.from != nil { // GitPython's repo.git.diff(…)
		in.watchGit(c)
		return
	}
	// This is execa's $({shell: true})`…`.
	if tag := c.arg(0); c.name == syntax.Tagged && tag.called && in.attribute(argAt(tag.args, 0), "shell").isTrue() {
		c = &invocation{name: tag.text, args: c.args, at: c.at, scope: c.scope}
		in.watchCommandLine(c, c.arg(1))
		return
	}
	for _, s := range sinksByName()[key{c.language(), c.name}] {
		if s.matches(c) {
			in.watchSink(s, c)
			return
		}
	}
}

func (in *interpreter) watchSink(s *sink, c *invocation) {
	target := s.target(c)
	if s.kind != sinkQuery || looksLikeQuery(target) { // most calls with such a name are no query
		in.program.sinksReached++
		in.flow.argumentsUsed = in.flow.argumentsUsed || slices.ContainsFunc(c.args, arg.isTainted)
	}
	switch s.kind {
	case sinkShell:
		in.watchCommandLine(c, target)
	case sinkProgram:
		in.watchProgram(s, c)
	case sinkGit:
		in.watchGit(c)
	case sinkCode:
		in.recordFlow(c, dangerCode, target)
	case sinkRead:
		in.watchFile(c, target, false)
	case sinkWrite:
		in.watchFile(c, target, true)
	case sinkOpen:
		mode := c.arg(s.position+1, "mode")
		writes := strings.ContainsAny(mode.bestText(), "wax+") || c.language() == langGo && mode.text != "O_RDONLY"
		in.watchFile(c, target, writes)
	case sinkCapture:
		if file := in.attribute(target, "path"); file != nil {
			in.watchFile(c, file, true)
		} else if target.alternative(kindObject) == nil && len(c.args) > 0 { // without a path, it returns the picture
			in.watchFile(c, target, true)
		}
	case sinkInput:
		if process := c.receiver.from; shells[path.Base(argAt(process.args, 0).bestText())] {
			in.watchCommandLine(c, target)
		}
	case sinkCopy, sinkMove:
		in.watchFile(c, target, s.kind == sinkMove)
		if s.position == onPath {
			in.watchFile(c, c.arg(0, "target"), true)
		} else {
			in.watchFile(c, c.arg(1, "dst"), true)
		}
	case sinkRequest:
		in.watchRequest(s, c, target)
	case sinkQuery:
		in.watchQuery(c, target)
	case sinkDecode:
		loader := c.arg(1, "Loader").text
		if !strings.Contains(loader, "Safe") && !strings.Contains(loader, "Base") && loader != "FullLoader" {
			in.recordFlow(c, dangerDecode, target)
		}
	}
}

func (in *interpreter) watchFile(c *invocation, target *value, writes bool) {
	in.recordFlow(c, dangerPath, target)
	if writes && !strings.Contains(strings.ToLower(c.name), "mkdir") && c.name != "makedirs" {
		in.noteAction(c, actionWrite, target.bestText())
	} else if !writes {
		in.noteAction(c, actionRead, target.bestText())
	}
}

func (in *interpreter) watchRequest(s *sink, c *invocation, target *value) {
	method := c.name
	if s.position > 0 {
		method = c.arg(s.position-1, "method").bestText() + c.arg(s.position-1, "method").text
	}
	for _, a := range c.args {
		if options := a.value.alternative(kindObject); options != nil && c.language() == langJavaScript {
			method += in.attribute(options, "method").bestText()
			if address := in.attribute(options, "url", "hostname", "host"); options == target {
				target = union(address, in.unknown)
			}
		}
	}
	if target.kind == kindObject && c.language() == langGo { // url.URL{…}
		target = union(in.attribute(target, "host"), in.unknown)
	}
	base := in.baseAddress(c)
	hasBase := base != nil || c.receiver.comesFrom(func(name string) bool { return name == "create" })
	if hasBase && !strings.Contains(target.bestText(), "://") {
		target = target.marked(dangerHost.weakCheck()) // an absolute address may replace the base
	}
	in.recordFlow(c, dangerHost, base)
	in.recordFlow(c, dangerHost, target)
	in.noteAction(c, actionSend, target.bestText())
	method = strings.ToLower(method)
	if strings.Contains(method, "delete") || strings.Contains(method, "put") || strings.Contains(method, "patch") {
		in.noteAction(c, actionChange, "")
	}
}

// baseAddress finds what a request, or the client that makes it, puts before a relative address. It may return nil.
func (in *interpreter) baseAddress(c *invocation) *value {
	settings := positional(c.args)
	if c.receiver != nil {
		settings = append(append(settings, c.receiver), positional(c.receiver.args)...)
	}
	for _, v := range settings {
		if base := in.attribute(v, "baseurl", "prefixurl"); base != nil {
			return base
		}
	}
	return nil
}
