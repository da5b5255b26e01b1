// Audits runners such as npx and uvx, and names the packages that they fetch.

package config

import (
	"cmp"
	"path/filepath"

	"mcpvet/internal/command"
	"mcpvet/internal/model"
)

func (a *Audit) checkRunner(p parsedCommand, r *command.Runner) {
	for _, o := range r.Options {
		switch at := p.wordOf(o.Value); {
		case o.Kind == command.OptionRegistry:
			a.Observe(ruleSearchPathVariable, at, o.Name, "")
		case o.Kind == command.OptionScript:
			a.Observe(ruleInlineCode, at, ShownWords(at), "")
		case o.Name == "--node-options":
			a.checkVariable("NODE_OPTIONS", at.Text, at)
		}
	}
	for _, fetched := range r.Packages {
		a.checkPackage(fetched, p.wordOf(fetched.Word))
	}
}

func (a *Audit) checkPackage(p command.Package, w word) {
	switch p.Source {
	case command.FromRepository:
		if !p.Exact {
			a.Observe(ruleUnpinnedPackage, w, ShownWords(w), "A branch or a tag can be moved; only a full commit hash pins a repository.")
		}
	case command.FromURL:
		a.Observe(RuleDownloadAndRun, w, ShownWords(w), "")
	case command.FromRegistry:
		if p.Release.Version == "" && p.Release.Ecosystem == model.EcosystemNPM && a.isInstalled(p.Release.Name) {
			return
		}
		if !p.Exact {
			a.Observe(ruleUnpinnedPackage, w, ShownWords(w), "")
		}
		a.Dependencies = append(a.Dependencies, model.Dependency{Release: p.Release, Position: cmp.Or(w.Value.Position(), a.At)})
	}
}

// isInstalled reports whether a project has the package, which npx then runs and does not fetch.
func (a *Audit) isInstalled(name string) bool {
	if a.project == "" || !filepath.IsLocal(name) {
		return false
	}
	_, err := a.Variables.Host.Tree().Stat(filepath.Join(a.project, "node_modules", name, "package.json"))
	return err == nil
}
