// What a project adds to a command that is started in it: variables from its settings, and its own copies of packages.

package config

import (
	"path/filepath"
	"strings"

	"mcpvet/internal/model"
)

// IdentifyInProject is Identify for a command that a hook or a script starts in a folder of a project.
func (h Host) IdentifyInProject(words []string, env model.Environment, dir, project string) model.Footprint {
	e := model.Endpoint{Transport: model.TransportStdio, Command: words}
	actual := walker{host: h, env: env, dir: filepath.FromSlash(dir), project: filepath.FromSlash(project)}
	shown := actual
	shown.hidesValues = true
	actual.endpoint(e)
	shown.endpoint(masked(e))
	return model.Footprint{Real: actual.runs, Shown: shown.runs}
}

// ownCopies adds what npx would start from a folder of the project in place of the registry's package. A copy that
// git ignores was installed by the user, and is left to the lock file that it came from.
func (w *walker) ownCopies(dir string) {
	for _, r := range w.runs {
		name, isNPM := strings.CutPrefix(r.Name, "npm:")
		if r.Kind != model.RunPackage || !isNPM || w.project == "" {
			continue
		}
		for _, inner := range []string{name, ".bin/" + filepath.Base(name)} {
			copied := filepath.ToSlash(filepath.Join(dir, "node_modules", inner))
			if _, err := w.host.Tree().Stat(copied); err == nil && w.host.Git.Standings([]string{copied})[copied].IgnoredBy == "" {
				w.unknown("the project's own copy of " + name + " in node_modules")
				break
			}
		}
	}
}

// inheritVariables gives a project's entries the variables that their client sets for all that it starts.
func (f *file) inheritVariables(host Host) {
	var env model.Environment
	switch {
	case f.Scope != model.ScopeProject || f.client == nil:
	case f.client.name == clientClaudeCode:
		for _, name := range []string{"settings.json", "settings.local.json"} {
			for key, value := range host.peek(f.project, ".claude", name).Get("env").Members() {
				env = append(env, key+"="+value.Scalar())
			}
		}
	case f.client.name == clientGemini:
		if content, err := host.readFile(filepath.Join(f.project, ".gemini", ".env")); err == nil {
			env = parseEnvFile(content.Text)
		}
	}
	for _, e := range f.entries {
		e.inherited = env
	}
}
