// Audits runners such as npx and uvx, and names the packages that they fetch.

package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A packageRunner fetches a package and starts it.
type packageRunner struct {
	command   string // the program and its subcommands
	ecosystem model.Ecosystem
}

var packageRunners = []packageRunner{
	{"npx", model.EcosystemNPM}, {"pnpx", model.EcosystemNPM}, {"bunx", model.EcosystemNPM},
	{"npm exec", model.EcosystemNPM}, {"npm x", model.EcosystemNPM},
	{"pnpm dlx", model.EcosystemNPM}, {"yarn dlx", model.EcosystemNPM}, {"bun x", model.EcosystemNPM},
	{"deno run", model.EcosystemNPM},
	{"uvx", model.EcosystemPyPI}, {"uv tool run", model.EcosystemPyPI}, {"pipx run", model.EcosystemPyPI},
	{"uv run", model.EcosystemPyPI},
	{"go run", model.EcosystemGo},
}

func isRunner(program string) bool {
	return slices.ContainsFunc(packageRunners, func(r packageRunner) bool {
		return strings.HasPrefix(r.command+" ", program+" ")
	})
}

// The options of runners.
var (
	runnerOfflineOptions = text.WordSet("--no-install --no --offline")
	runnerSourceOptions  = text.WordSet("--registry --index --index-url --default-index --extra-index-url -i")
	runnerPackageOptions = text.WordSet("--package --from --spec")
	runnerValueOptions   = text.WordSet(`--with -w -p -c --call --python --directory --project --cache --cache-dir
		--prefix --userconfig --workspace --loglevel --node-options --env-file --with-requirements --with-editable
		--constraints --overrides --find-links -f --exclude-newer --index-strategy --prerelease --resolution
		--refresh-package --extra --group --pip-args --config --config-file --python-preference`)
)

func runnerOptionTakesValue(name string) bool {
	return runnerSourceOptions[name] || runnerPackageOptions[name] || runnerValueOptions[name]
}

// A commandOption is one option of a command, or one of its operands if it has no name.
type commandOption struct {
	name  string
	value word
}

// leadingOptions reads options up to and including the first operand that is not one of the subcommands.
// The rest is what follows that operand.
func leadingOptions(words []word, subcommands []string, takesValue func(name string) bool) (
	options []commandOption, rest []word, matched bool) {
	for i := 0; i < len(words); i++ {
		w := words[i]
		name, value, hasValue := strings.Cut(w.Text, "=")
		switch {
		case w.Text == "--":
		case !strings.HasPrefix(name, "-") && len(subcommands) == 0:
			return append(options, commandOption{value: w}), words[i+1:], true
		case !strings.HasPrefix(name, "-"):
			if w.Text != subcommands[0] {
				return nil, nil, false
			}
			subcommands = subcommands[1:]
		case hasValue:
			_, w.Written, _ = strings.Cut(w.Written, "=")
			w.Text = value
			options = append(options, commandOption{name, w})
		case takesValue(name) && i+1 < len(words):
			i++
			options = append(options, commandOption{name, words[i]})
		default:
			options = append(options, commandOption{name, w})
		}
	}
	return options, nil, len(subcommands) == 0
}

// checkRunner reports whether the command's operand is a package.
func (a *Audit) checkRunner(program string, words []word) bool {
	for _, runner := range packageRunners {
		command := strings.Fields(runner.command)
		if command[0] != program {
			continue
		}
		if options, _, ok := leadingOptions(words[1:], command[1:], runnerOptionTakesValue); ok {
			a.checkRunnerOptions(runner, options)
			return runner.command != "uv run"
		}
	}
	return false
}

func (a *Audit) checkRunnerOptions(runner packageRunner, options []commandOption) {
	isNPM, isDeno := runner.ecosystem == model.EcosystemNPM, runner.command == "deno run"
	operandIsPackage := runner.command != "uv run"
	if slices.ContainsFunc(options, func(o commandOption) bool { return runnerOfflineOptions[o.name] }) {
		return
	}
	for _, o := range options {
		switch {
		case runnerSourceOptions[o.name]:
			a.Observe(ruleSearchPathVariable, o.value, o.name, "")
		case isNPM && !isDeno && (o.name == "-c" || o.name == "--call"):
			a.Observe(ruleInlineCode, o.value, ShownWords(o.value), "")
		case o.name == "--node-options":
			a.checkVariable("NODE_OPTIONS", o.value.Text, o.value)
		case o.name == "--with" || o.name == "-w" && !isNPM:
			a.checkPackage(runner.ecosystem, o.value)
		case runner.command != "uv run" && (runnerPackageOptions[o.name] || o.name == "-p" && isNPM):
			a.checkPackage(runner.ecosystem, o.value)
			operandIsPackage = false
		case o.name == "" && operandIsPackage && (!isDeno || strings.HasPrefix(o.value.Text, "npm:")):
			a.checkPackage(runner.ecosystem, o.value)
		}
	}
}

var (
	localPackage  = text.LazyRegexp(`^([./~\\]|[A-Za-z]:[\\/]|file:|\$)|^[^:@]*\.(go|py|whl|tgz)$`)
	gitPackage    = text.LazyRegexp(`(^|@ ?)(git[+:@]|(github|gitlab|bitbucket|gist):|https://(github|gitlab)\.com/[^/]+/[^/]+$)`)
	pinnedCommit  = text.LazyRegexp(`[@#][0-9a-f]{40}\b`)
	exactSemver   = text.LazyRegexp(`^[v=]?\d+\.\d+\.\d+([-+][\w.+-]+)?$`)
	exactPython   = text.LazyRegexp(`^\d[\w.!+-]*$`)
	pythonPackage = text.LazyRegexp(`^([\w.-]+)\s*(?:\[[^\]]*\])?\s*(?:===?|@)?\s*(.*)$`)
)

func (a *Audit) checkPackage(system model.Ecosystem, w word) {
	spec := strings.TrimPrefix(w.Text, "npm:")
	switch {
	case spec == "" || localPackage().MatchString(spec) || system == model.EcosystemGo && !strings.Contains(spec, "@"):
	case gitPackage().MatchString(spec) || system == model.EcosystemNPM && spec[0] != '@' && strings.Count(spec, "/") == 1:
		if !pinnedCommit().MatchString(spec) {
			a.Observe(ruleUnpinnedPackage, w, ShownWords(w),
				"A branch or a tag can be moved; only a full commit hash pins a repository.")
		}
	case strings.Contains(spec, "://"):
		a.Observe(RuleDownloadAndRun, w, ShownWords(w), "")
	default:
		r, exact := parseLaunchedRelease(system, spec)
		if r.Version == "" && system == model.EcosystemNPM && a.isInstalled(r.Name) {
			return
		}
		if !exact {
			a.Observe(ruleUnpinnedPackage, w, ShownWords(w), "")
		}
		a.Dependencies = append(a.Dependencies, model.Dependency{Release: r, Position: cmp.Or(w.Value.Position(), a.At)})
	}
}

// parseLaunchedRelease also reports whether the version can mean only one release.
func parseLaunchedRelease(system model.Ecosystem, spec string) (model.Release, bool) {
	if m := pythonPackage().FindStringSubmatch(spec); m != nil && system == model.EcosystemPyPI {
		return model.Release{Ecosystem: system, Name: m[1], Version: m[2]}, exactPython().MatchString(m[2])
	}
	name, version, _ := strings.Cut(spec[1:], "@") // the first @ may start a scope
	return model.Release{Ecosystem: system, Name: spec[:1] + name, Version: version}, exactSemver().MatchString(version)
}

// isInstalled reports whether a project has the package, which npx then runs and does not fetch.
func (a *Audit) isInstalled(name string) bool {
	if a.project == "" || !filepath.IsLocal(name) {
		return false
	}
	_, err := os.Stat(filepath.Join(a.project, "node_modules", name, "package.json"))
	return err == nil
}

// LaunchedDependencies lists the registry packages that a command fetches.
func LaunchedDependencies(command []string) []model.Dependency {
	e := &Entry{File: &file{}}
	for _, text := range command {
		e.Command = append(e.Command, word{Written: text, Text: text})
	}
	a := &Audit{Entry: e, Variables: &Expander{Entry: e}}
	a.checkCommand(e.Command, 0)
	return a.Dependencies
}
