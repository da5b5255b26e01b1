package main

import (
	"fmt"
	"slices"

	"mcpvet/internal/model"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/text"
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

	sandbox bool
	grants  sandbox.Grants
	confirm bool // only with sandbox
}

// connects reports whether a target of this kind can lead to a live server.
func (k targetKind) connects() bool { return k == targetLive || k == targetConfig || k == targetImage }

// recordSkipped says why each part of the inspection did not run. For a server that
// was never live, it mentions only those that were asked for.
func (in inspection) recordSkipped(s *model.Snapshot) {
	remote := s.Transport == model.TransportHTTP || s.Transport == model.TransportSSE
	for _, part := range []struct {
		analyzer, flag   string
		asked, stdioOnly bool
	}{
		{model.SandboxAnalyzer, "-sandbox", in.sandbox, true},
		{model.ProbesAnalyzer, "-active-probes safe", in.probes == probesSafe, false},
		{model.ResourcesAnalyzer, "-read-resources", in.readResources && in.probes == probesSafe, false},
		{model.PromptsAnalyzer, "-get-prompts", in.getPrompts && in.probes == probesSafe, false},
		{model.ConfirmAnalyzer, "-confirm", in.confirm, true},
	} {
		switch {
		case slices.ContainsFunc(s.Analyzers, func(run model.AnalyzerRun) bool { return run.Name == part.analyzer }):
		case !part.asked && (remote || s.Transport == model.TransportStdio):
			s.SkipUnasked(part.analyzer, part.flag)
		case !part.asked:
		case part.stdioOnly && s.Transport != model.TransportStdio:
			s.AddAnalyzer(part.analyzer, model.AnalyzerSkipped, "it applies only to a command that mcpvet starts")
		default:
			s.AddAnalyzer(part.analyzer, model.AnalyzerSkipped, "no connection to the server was opened")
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
		c.server.AddAnalyzer(model.PromptsAnalyzer, model.CompletedIf(read == all),
			fmt.Sprintf("read %d of %s", read, text.Plural(all, "prompt")))
	}
	if req.readResources {
		req.progress("reading resources")
		read, all := bodies.readResources()
		reason := fmt.Sprintf("read %d of %s", read, text.Plural(all, "resource"))
		if templates := len(c.server.Lists[model.ListTemplates].Items); templates > 0 {
			reason += "; never requested: what lies behind " + text.Plural(templates, "template")
		}
		c.server.AddAnalyzer(model.ResourcesAnalyzer, model.CompletedIf(read == all), reason)
	}
}

// attributeBodies makes what was seen in a body a finding about its resource or prompt, not about the server.
func attributeBodies(s *model.Snapshot, seen []model.Observation) {
	for i, o := range seen {
		if d, ok := s.DefinitionAt(o.Location); ok && o.Location.InBody() {
			seen[i].Subject = d.Name()
		}
	}
}
