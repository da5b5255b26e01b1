// Dependencies that come from no registry.

package packages

import (
	"path"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

var ruleForeignDependency = Check.Declare(&model.Rule{
	ID: "dependency-from-url", Severity: model.SeverityMedium, CWE: "CWE-829", OWASP: "MCP04",
	Title: "is installed from a repository or a URL",
	Why: "No registry and no advisory covers that code, and this scan has not read it. " +
		"For a repository, npm runs its prepare script on installation.",
	Fix: "Read it at that address, and ask the publisher to depend on a release from the registry.",
})

// inspectDependencies reports each dependency that the package itself takes from a repository or a URL.
func (p *Unpacked) inspectDependencies(s *model.Snapshot) {
	observe := func(ecosystem model.Ecosystem, name, spec string, at text.Position) {
		from := command.ReadPackage(ecosystem, command.Word{Value: command.Value{Text: spec}}).Source
		if from == command.FromRepository || from == command.FromURL {
			s.Observe(model.Observation{
				Rule: ruleForeignDependency, Subject: name, Location: model.At(at.File), Position: at,
				Quote: model.QuoteAll(redact.MarkURL(spec).Shown()),
			})
		}
	}
	for _, root := range p.roots {
		if file := p.Files.text(path.Join(root, "package.json")); file != nil {
			manifest, _ := document.ParseJSONFile(file, document.ParseServerJSON)
			for _, list := range []string{"dependencies", "optionalDependencies", "peerDependencies"} {
				for name, spec := range manifest.Get(list).Members() {
					if strings.ContainsAny(spec.Str(), ":/") {
						observe(model.EcosystemNPM, name, spec.Str(), spec.Position())
					}
				}
			}
		}
	}
	if p.Self.Ecosystem != model.EcosystemPyPI {
		return
	}
	for line := range strings.Lines(p.pythonMetadata()) {
		requirement, isRequirement := strings.CutPrefix(line, "Requires-Dist:")
		if name, address, isDirect := strings.Cut(requirement, "@"); isRequirement && isDirect {
			address, _, _ = strings.Cut(strings.TrimSpace(address), " ")
			observe(model.EcosystemPyPI, strings.TrimSpace(name), address, p.Self.Position)
		}
	}
}

// ObserveForeignDependencies reports those of a source tree's dependencies that come from a repository or a URL.
func ObserveForeignDependencies(s *model.Snapshot) {
	for _, d := range s.Dependencies {
		if d.Unresolved == notFromRegistry {
			s.Observe(model.Observation{
				Rule: ruleForeignDependency, Subject: d.Name, Location: model.At(d.Position.File), Position: d.Position,
				Quote: model.QuoteAll(d.Name),
			})
		}
	}
}
