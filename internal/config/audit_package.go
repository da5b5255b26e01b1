package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A packageRunner fetches a package and starts it.
type packageRunner struct {
	command   string // the program and its subcommands
	ecosystem ecosystem
}

var packageRunners = []packageRunner{
	{"npx", ecosystemNPM}, {"pnpx", ecosystemNPM}, {"bunx", ecosystemNPM}, {"npm exec", ecosystemNPM}, {"npm x", ecosystemNPM},
	{"pnpm dlx", ecosystemNPM}, {"yarn dlx", ecosystemNPM}, {"bun x", ecosystemNPM}, {"deno run", ecosystemNPM},
	{"uvx", ecosystemPyPI}, {"uv tool run", ecosystemPyPI}, {"pipx run", ecosystemPyPI}, {"uv run", ecosystemPyPI},
	{"go run", ecosystemGo},
}

func isRunner(program string) bool {
	return slices.ContainsFunc(packageRunners, func(r packageRunner) bool { return strings.HasPrefix(r.command+" ", program+" ") })
}

// The options of runners that take a value.
const (
	runnerSourceOptions = "--registry --index --index-url --default-index --extra-index-url -i"
	runnerValueOptions  = runnerSourceOptions + " --package --from --spec --with -w -p -c --call --python --directory --project --cache --cache-dir --prefix " +
		"--userconfig --workspace --loglevel --node-options --env-file --with-requirements --with-editable --constraints --overrides --find-links -f " +
		"--exclude-newer --index-strategy --prerelease --resolution --refresh-package --extra --group --pip-args --config --config-file --python-preference"
)

// A commandOption is one option of a command, or one of its operands if it has no name.
type commandOption struct {
	name  string
	value configWord
}

// leadingOptions reads options up to and including the first operand that is not one of the subcommands.
func leadingOptions(words []configWord, subcommands []string, takesValue func(name string) bool) (options []commandOption, matched bool) {
	for i := 0; i < len(words); i++ {
		w := words[i]
		name, value, hasValue := strings.Cut(w.text, "=")
		switch {
		case w.text == "--":
		case !strings.HasPrefix(name, "-") && len(subcommands) == 0:
			return append(options, commandOption{value: w}), true
		case !strings.HasPrefix(name, "-"):
			if w.text != subcommands[0] {
				return nil, false
			}
			subcommands = subcommands[1:]
		case hasValue:
			_, w.written, _ = strings.Cut(w.written, "=")
			w.text = value
			options = append(options, commandOption{name, w})
		case takesValue(name) && i+1 < len(words):
			i++
			options = append(options, commandOption{name, words[i]})
		default:
			options = append(options, commandOption{name, w})
		}
	}
	return options, len(subcommands) == 0
}

// checkRunner reports whether the command's operand is a package.
func (a *configAudit) checkRunner(program string, words []configWord) bool {
	for _, runner := range packageRunners {
		command := strings.Fields(runner.command)
		if command[0] != program {
			continue
		}
		if options, ok := leadingOptions(words[1:], command[1:], func(name string) bool { return hasWord(runnerValueOptions, name) }); ok {
			a.checkRunnerOptions(runner, options)
			return runner.command != "uv run"
		}
	}
	return false
}

func (a *configAudit) checkRunnerOptions(runner packageRunner, options []commandOption) {
	isNPM, isDeno := runner.ecosystem == ecosystemNPM, runner.command == "deno run"
	operandIsPackage := runner.command != "uv run"
	if slices.ContainsFunc(options, func(o commandOption) bool { return hasWord("--no-install --no --offline", o.name) }) {
		return
	}
	for _, o := range options {
		switch {
		case hasWord(runnerSourceOptions, o.name):
			a.observe(ruleSearchPathVariable, o.value, o.name, "")
		case isNPM && !isDeno && (o.name == "-c" || o.name == "--call"):
			a.observe(ruleInlineCode, o.value, shownWords(o.value), "")
		case o.name == "--node-options":
			a.checkVariable("NODE_OPTIONS", o.value.text, o.value)
		case o.name == "--with" || o.name == "-w" && !isNPM:
			a.checkPackage(runner.ecosystem, o.value)
		case runner.command != "uv run" && (hasWord("--package --from --spec", o.name) || o.name == "-p" && isNPM):
			a.checkPackage(runner.ecosystem, o.value)
			operandIsPackage = false
		case o.name == "" && operandIsPackage && (!isDeno || strings.HasPrefix(o.value.text, "npm:")):
			a.checkPackage(runner.ecosystem, o.value)
		}
	}
}

var (
	localPackage  = lazyRegexp(`^([./~\\]|[A-Za-z]:[\\/]|file:|\$)|^[^:@]*\.(go|py|whl|tgz)$`)
	gitPackage    = lazyRegexp(`(^|@ ?)(git[+:@]|(github|gitlab|bitbucket|gist):|https://(github|gitlab)\.com/[^/]+/[^/]+$)`)
	pinnedCommit  = lazyRegexp(`[@#][0-9a-f]{40}\b`)
	exactSemver   = lazyRegexp(`^[v=]?\d+\.\d+\.\d+([-+][\w.+-]+)?$`)
	exactPython   = lazyRegexp(`^\d[\w.!+-]*$`)
	pythonPackage = lazyRegexp(`^([\w.-]+)\s*(?:\[[^\]]*\])?\s*(?:===?|@)?\s*(.*)$`)
)

func (a *configAudit) checkPackage(system ecosystem, w configWord) {
	spec := strings.TrimPrefix(w.text, "npm:")
	switch {
	case spec == "" || localPackage().MatchString(spec) || system == ecosystemGo && !strings.Contains(spec, "@"):
	case gitPackage().MatchString(spec) || system == ecosystemNPM && spec[0] != '@' && strings.Count(spec, "/") == 1:
		if !pinnedCommit().MatchString(spec) {
			a.observe(ruleUnpinnedPackage, w, shownWords(w), "A branch or a tag can be moved; only a full commit hash pins a repository.")
		}
	case strings.Contains(spec, "://"):
		a.observe(ruleDownloadAndRun, w, shownWords(w), "")
	default:
		r, exact := parseLaunchedRelease(system, spec)
		if r.version == "" && system == ecosystemNPM && a.isInstalled(r.name) {
			return
		}
		if !exact {
			a.observe(ruleUnpinnedPackage, w, shownWords(w), "")
		}
		a.dependencies = append(a.dependencies, dependency{release: r, position: cmp.Or(w.value.position(), a.at)})
	}
}

// parseLaunchedRelease also reports whether the version can mean only one release.
func parseLaunchedRelease(system ecosystem, spec string) (release, bool) {
	if m := pythonPackage().FindStringSubmatch(spec); m != nil && system == ecosystemPyPI {
		return release{system, m[1], m[2]}, exactPython().MatchString(m[2])
	}
	name, version, _ := strings.Cut(spec[1:], "@") // the first @ may start a scope
	return release{system, spec[:1] + name, version}, exactSemver().MatchString(version)
}

// isInstalled reports whether a project has the package, which npx then runs and does not fetch.
func (a *configAudit) isInstalled(name string) bool {
	if a.project == "" || !filepath.IsLocal(name) {
		return false
	}
	_, err := os.Stat(filepath.Join(a.project, "node_modules", name, "package.json"))
	return err == nil
}

// launchedDependencies lists the registry packages that a command fetches.
func launchedDependencies(command []string) []dependency {
	e := &configEntry{file: &configFile{}}
	for _, text := range command {
		e.command = append(e.command, configWord{written: text, text: text})
	}
	a := &configAudit{configEntry: e, variables: &configExpander{entry: e}}
	a.checkCommand(e.command, 0)
	return a.dependencies
}
