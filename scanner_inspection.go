package main

import (
	"fmt"
	"slices"
	"strings"
)

// probeLevel says how much a scan may ask of a server beyond its lists.
type probeLevel int

const (
	probesNone probeLevel = iota
	probesSafe            // harmless requests; never a call of a tool
)

func (l *probeLevel) UnmarshalText(text []byte) error {
	switch string(text) {
	case "none":
		*l = probesNone
	case "safe":
		*l = probesSafe
	default:
		return fmt.Errorf("unknown level %q: use none or safe", text)
	}
	return nil
}

// An inspection is what a scan does to each live server besides listing it.
type inspection struct {
	probes        probeLevel
	readResources bool // only with probesSafe
	getPrompts    bool // only with probesSafe

	sandbox     bool
	sandboxRead []string // absolute paths
	confirm     bool     // only with sandbox
}

// connects reports whether a target of this kind can lead to a live server.
func (k targetKind) connects() bool { return k == targetLive || k == targetConfig }

func completedIf(whole bool) analyzerStatus {
	if whole {
		return analyzerCompleted
	}
	return analyzerPartial
}

// recordSkipped says why each part of the inspection did not run. For a server that
// was never live, it mentions only those that were asked for.
func (in inspection) recordSkipped(s *snapshot) {
	remote := s.transport == transportHTTP || s.transport == transportSSE
	for _, part := range []struct {
		analyzer, flag   string
		asked, stdioOnly bool
	}{
		{sandboxAnalyzer, "-sandbox", in.sandbox, true},
		{probesAnalyzer, "-active-probes safe", in.probes == probesSafe, false},
		{resourcesAnalyzer, "-read-resources", in.readResources && in.probes == probesSafe, false},
		{promptsAnalyzer, "-get-prompts", in.getPrompts && in.probes == probesSafe, false},
		{confirmAnalyzer, "-confirm", in.confirm, true},
	} {
		switch {
		case slices.ContainsFunc(s.analyzers, func(run analyzerRun) bool { return run.Name == part.analyzer }):
		case !part.asked && (remote || s.transport == transportStdio):
			s.skipUnasked(part.analyzer, part.flag)
		case !part.asked:
		case part.stdioOnly && s.transport != transportStdio:
			s.addAnalyzer(part.analyzer, analyzerSkipped, "it applies only to a command that mcpvet starts")
		default:
			s.addAnalyzer(part.analyzer, analyzerSkipped, "no connection to the server was opened")
		}
	}
}

func fetchBodies(req *scanRequest, c *client) {
	if req.probes != probesSafe {
		return
	}
	bodies := &bodyReader{client: c}
	if req.getPrompts {
		req.progress("fetching prompts")
		read, all := bodies.getPrompts()
		c.server.addAnalyzer(promptsAnalyzer, completedIf(read == all), fmt.Sprintf("read %d of %s", read, plural(all, "prompt")))
	}
	if req.readResources {
		req.progress("reading resources")
		read, all := bodies.readResources()
		reason := fmt.Sprintf("read %d of %s", read, plural(all, "resource"))
		if templates := len(c.server.lists[listTemplates].items); templates > 0 {
			reason += "; never requested: what lies behind " + plural(templates, "template")
		}
		c.server.addAnalyzer(resourcesAnalyzer, completedIf(read == all), reason)
	}
}

// attributeBodies makes what was seen in a body a finding about its resource or prompt, not about the server.
func attributeBodies(s *snapshot, seen []observation) {
	for i, o := range seen {
		if d, rest, ok := s.definitionAt(o.location); ok && strings.HasPrefix(rest, bodySuffix) {
			seen[i].subject = d.name()
		}
	}
}
