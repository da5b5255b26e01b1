// The part of identify.go that knows runners, registries, bridges and containers.

package config

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// The options that leave alone what a runner fetches and starts. Any other makes the run unknown.
var (
	quietRunnerSwitch = text.LazyRegexp(`^(-[yqsvnA]+|--(yes|quiet|silent|verbose|bun|no|no-install|offline|isolated|` +
		`prefer-(online|offline)|ignore-(existing|scripts)|refresh|reinstall|upgrade|native-tls|frozen|locked|` +
		`no-(cache|progress|config|fund|audit|update-notifier|project|sync|dev)|(allow|deny)-[a-z]+))$`)
	quietRunnerValues = text.WordSet(`--loglevel --exclude-newer --prerelease --resolution --refresh-package
		--python-preference --color`)
	pythonVersion = text.LazyRegexp(`^(c?python@?)?[\d.<>=,]*$`)
	optionName    = text.LazyRegexp(`^--[\w@:-]{1,40}|^-.?`)
)

// A runnerCall is the command of a runner, taken apart.
type runnerCall struct {
	packageRunner
	options [][2]string // names and values
	operand string
	args    []string
}

// parseRunnerCall reports false if the words do not hold the runner's subcommands.
func parseRunnerCall(runner packageRunner, words []string) (runnerCall, bool) {
	call := runnerCall{packageRunner: runner}
	subcommands := strings.Fields(runner.command)[1:]
	readsOn := strings.HasPrefix(runner.command, "npm ") // npm takes its options from anywhere before --
	var operands []string
	for i := 0; i < len(words); i++ {
		name, value, hasValue := strings.Cut(words[i], "=")
		switch {
		case len(subcommands) == 0 && words[i] == "--":
			operands, i = append(operands, words[i+1:]...), len(words)
		case strings.HasPrefix(name, "-"):
			if !hasValue && (runnerOptionTakesValue(name) || quietRunnerValues[name]) && i+1 < len(words) {
				i++
				value = words[i]
			}
			call.options = append(call.options, [2]string{name, value})
		case len(subcommands) > 0 && words[i] != subcommands[0]:
			return call, false
		case len(subcommands) > 0:
			subcommands = subcommands[1:]
		case readsOn:
			operands = append(operands, words[i])
		default:
			operands, i = words[i:], len(words)
		}
	}
	if len(operands) > 0 {
		call.operand, call.args = operands[0], operands[1:]
	}
	return call, len(subcommands) == 0
}

// runner reports whether the command starts a package. One such as "uv run" starts local code.
func (w *walker) runner(program string, words []string, depth int) bool {
	for _, runner := range packageRunners {
		if !strings.HasPrefix(runner.command+" ", program+" ") {
			continue
		}
		if call, ok := parseRunnerCall(runner, words); ok {
			return w.runnerCall(call, depth)
		}
	}
	return false
}

func (c runnerCall) startsLocalCode() bool {
	return c.command == "uv run" || c.command == "deno run" && !strings.HasPrefix(c.operand, "npm:") ||
		c.ecosystem == model.EcosystemGo && !strings.Contains(c.operand, "@")
}

func (w *walker) runnerCall(call runnerCall, depth int) bool {
	named, extra := w.runnerOptions(call, depth)
	if len(named) == 0 && !call.startsLocalCode() {
		named = []string{call.operand}
	} else if !call.startsLocalCode() && !isProgramOf(call.operand, named) {
		extra = append(named, extra...)
		named = nil
		w.command(append([]string{call.operand}, call.args...), depth+1)
	}
	first := len(w.runs)
	for _, spec := range slices.Concat(named, extra) {
		w.add(packageOf(call.ecosystem, spec))
	}
	switch {
	case len(named) == 0:
	case bridgePackages[w.runs[first].Name]:
		w.runs[first].Role = model.RoleBridge
		w.bridge(call.args, depth)
	case bridgePrograms[programName(call.operand)] || strings.HasPrefix(call.operand, "mcp-remote"):
		w.bridge(call.args, depth)
	default:
		w.arguments(call.args, false, depth)
	}
	return !call.startsLocalCode()
}

// runnerOptions returns the packages that hold the program, and those that are installed beside them.
func (w *walker) runnerOptions(call runnerCall, depth int) (named, extra []string) {
	isNPM := call.ecosystem == model.EcosystemNPM
	for _, option := range call.options {
		switch name, value := option[0], option[1]; {
		case runnerSourceOptions[name] || strings.HasSuffix(name, ":registry") || name == "--find-links":
			w.registries(value, "")
		case name == "--with" || name == "-w" && !isNPM:
			extra = append(extra, splitRequirements(value)...)
		case call.startsLocalCode(): // the pattern for the command has to cover its options
		case runnerPackageOptions[name] || name == "-p" && isNPM:
			named = append(named, value)
		case isNPM && (name == "-c" || name == "--call"):
			w.unknown("a script that is given to " + call.command)
			w.script("sh", []string{value}, depth)
		case (name == "--python" || name == "-p") && pythonVersion().MatchString(value):
		case quietRunnerValues[name] || quietRunnerSwitch().MatchString(name):
		default:
			w.unknown("whatever the option " + optionName().FindString(name) + " makes " + call.command + " do")
		}
	}
	return named, extra
}

var nextRequirement = text.LazyRegexp(`(?:\[[^\]]*\]|,\s*[<>=!~]|[^,])+`)

// splitRequirements splits at the commas between requirements, and not at those within one.
func splitRequirements(list string) []string { return nextRequirement().FindAllString(list, -1) }

// isProgramOf reports whether a program's name marks it as one of the packages'. A runner would as well start any
// other program on the search path, and which ones a package has cannot be known without fetching it.
func isProgramOf(program string, specs []string) bool {
	if strings.ContainsAny(program, `/\$% `) || isLauncher(programName(program)) || isWrapper(programName(program)) {
		return false
	}
	known := text.NameWords(strings.Join(specs, " ") + " mcp server")
	return slices.ContainsFunc(text.NameWords(program), func(word string) bool { return slices.Contains(known, word) })
}

var (
	npmAlias    = text.LazyRegexp(`^((@[^/@]+/)?[^/@]+@)?npm:`)
	archiveName = text.LazyRegexp(`(?i)\.(tgz|tar|gz|zip|whl|py)$`)
	// registrySpecs match a name and a version that only a registry can answer.
	registrySpecs = map[model.Ecosystem]func() *regexp.Regexp{
		model.EcosystemNPM: text.LazyRegexp(`^((?:@[\w.-]+/)?\w[\w.-]*)` +
			`(?:@[=v]?(\d[\w.+-]*)|@([\w^~<>=*][\w^~<>=*|. +-]*))?$`),
		model.EcosystemPyPI: text.LazyRegexp(`^(\w[\w.-]*)\s*(?:\[[\w, .-]*\])?\s*` +
			`(?:(?:===?|@)\s*v?(\d[\w.!+*-]*)|@(latest)|([<>=!~][\w<>=!~*,. +-]*))?$`),
		model.EcosystemGo: text.LazyRegexp(`^(\w[\w./~-]*)@([\w.+-]+)$`),
	}
)

// packageOf goes by the package that an alias stands for.
func packageOf(ecosystem model.Ecosystem, spec string) model.Run {
	if ecosystem == model.EcosystemNPM {
		spec = npmAlias().ReplaceAllString(spec, "")
	}
	m := registrySpecs[ecosystem]().FindStringSubmatch(strings.TrimSpace(spec))
	if m == nil || archiveName().MatchString(spec) {
		return model.Run{Kind: model.RunUnknown, Name: "a package from a repository, a URL, a path or a variable"}
	}
	return model.PackageRun(model.Release{Ecosystem: ecosystem, Name: m[1], Version: strings.Join(m[2:], "")})
}

var (
	publicRegistries = text.WordSet("registry.npmjs.org registry.yarnpkg.com pypi.org proxy.golang.org")
	indexName        = text.LazyRegexp(`^[\w-]+=`)
	// registrySetting matches a line of .npmrc, .yarnrc.yml or bunfig.toml that names where packages come from.
	registrySetting = text.LazyRegexp(`(?im)^\s*["']?(?:(@[^\s:"']+):)?(?:registry|npmRegistryServer|@[\w.-]+)["']?` +
		`\s*[=:]\s*(?:\{.*?url\s*=\s*)?["']?([^\s"']+)`)
	installerSetting = text.LazyRegexp(`(?im)^\s*["']?(script-shell|node-options|userconfig|globalconfig|package|call|` +
		`yarnPath|preload)(\[\])?["']?\s*[=:]`)
)

// registries adds the hosts of a list of registries, other than the public ones. If the list is
// a variable's value, hiddenAs is what to show in its place.
func (w *walker) registries(list, hiddenAs string) {
	for _, address := range strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(" ,|", r) }) {
		host, ok := hostOf(indexName().ReplaceAllString(address, ""))
		host.Role = model.RoleRegistry
		switch {
		case ok && publicRegistries[host.Name] && host.Port == "443", address == "direct":
		case hiddenAs != "" && (w.hidesValues || !ok):
			w.add(model.Run{Kind: model.RunUnknown, Role: model.RoleRegistry, Name: hiddenAs})
		case ok:
			w.add(host)
		default:
			w.unknown("a registry whose host cannot be told")
		}
	}
}

// folderSettings reads what a repository can tell npm and its kin. They look in the nearest folder that holds a
// package, so all up to the project's root are read. uvx and pipx take no settings from the folder.
func (w *walker) folderSettings() {
	if w.dir == "" || isNetworkPath(w.dir) || !w.fetches("npm:") {
		return
	}
	for dir := w.dir; ; dir = filepath.Dir(dir) {
		for _, name := range []string{".npmrc", ".yarnrc.yml", "bunfig.toml", "pnpm-workspace.yaml"} {
			w.settingsFile(filepath.Join(dir, name))
		}
		if w.project == "" || dir == w.project || !files.IsWithin(w.project, dir) {
			return
		}
	}
}

func (w *walker) settingsFile(path string) {
	if !files.IsRegular(path) || filepath.Dir(path) == w.home {
		return // the user's own settings are not the entry's doing
	}
	content, err := readFile(path)
	if err != nil || installerSetting().MatchString(content.Text) {
		w.unknown("whatever the settings in " + filepath.Base(path) + " bring in")
		return
	}
	for _, m := range registrySetting().FindAllStringSubmatch(content.Text, -1) {
		if scope := m[1]; scope == "" || w.fetches("npm:"+scope+"/") {
			w.registries(m[2], "")
		}
	}
}

// Bridges relay between a client that speaks stdio and a server elsewhere, which is the one that counts.
var (
	bridgePackages = text.WordSet("npm:mcp-remote npm:supergateway pypi:mcp-proxy")
	bridgePrograms = text.WordSet("mcp-remote supergateway mcp-proxy")
	// bridgeValues take a value that is not the server.
	bridgeValues = text.WordSet(`--header --transport --host --resource --ignore-tool --auth-timeout
		--static-oauth-client-metadata --static-oauth-client-info --oauth2Bearer --logLevel --outputTransport --log-level`)
	bridgeSwitches = text.WordSet("--allow-http --debug --silent --enable-proxy --sse --streamableHttp")
)

// bridge takes every word that is no known option, or the value of one, for a server.
func (w *walker) bridge(args []string, depth int) {
	before := len(w.runs)
	for i := 0; i < len(args); i++ {
		switch name, value, hasValue := strings.Cut(args[i], "="); {
		case name == "--headers" || name == "-H":
			i += 2
		case bridgeValues[name] && i == 0 && i+1 < len(args) && authority().MatchString(args[i+1]):
			// Some releases of mcp-remote take the first URL for the server, whatever stands before it.
		case bridgeValues[name] && !hasValue:
			i++
		case bridgeSwitches[name] && hasValue:
			w.address(value, model.RoleServer)
		case bridgeValues[name] || bridgeSwitches[name] || model.IsDigits(args[i]):
		case strings.HasPrefix(name, "-"):
			w.unknown("whatever the option " + optionName().FindString(name) + " makes the bridge do")
			w.arguments(args[i:], true, depth)
			return
		case addressIn().MatchString(args[i]) || strings.Contains(args[i], "$"):
			w.address(args[i], model.RoleServer)
		default:
			w.command(args[i:], depth+1)
			return
		}
	}
	if len(w.runs) == before {
		w.unknown("a bridge to no known host")
	}
}

var (
	// containerValues are the options of docker run that take a value and leave the image's own program in charge.
	containerValues = text.WordSet(`-e --env --env-file -v --volume --mount --tmpfs -p --publish --expose -w --workdir
		-u --user -l --label -m --memory --memory-swap --cpus --pids-limit --ulimit --shm-size -h --hostname --name
		--network --net --add-host --dns --platform --pull --cap-add --cap-drop --security-opt --pid --ipc --userns
		--cgroupns --group-add --device --gpus --restart --log-driver --log-opt --stop-signal --stop-timeout -a --attach`)
	imageReference = text.LazyRegexp(`^\w[\w.:/-]*(@sha256:[0-9a-f]{64})?$`)
)

// container reports whether the command is "docker run", or the like.
func (w *walker) container(args []string, depth int) bool {
	run := slices.Index(args, "run")
	if run < 0 || slices.Contains(args[:run], "compose") || slices.Contains(args[:run], "mcp") ||
		slices.Contains(args[:run], "exec") {
		return false
	}
	if run > 1 || run == 1 && args[0] != "container" {
		w.unknown("a container on another daemon, or with other settings")
	}
	for i := run + 1; i < len(args); i++ {
		name, value, hasValue := strings.Cut(attachedValue().ReplaceAllString(args[i], "$1=$2"), "=")
		switch {
		case !strings.HasPrefix(name, "-"):
			w.image(args[i], args[i+1:], depth)
			return true
		case containerSwitches[name] || shortSwitches().MatchString(name):
			continue
		case !containerValues[name]:
			w.unknown("whatever the option " + optionName().FindString(name) + " makes the container do")
		}
		if !hasValue && i+1 < len(args) {
			i++
			value = args[i]
		}
		if variable, setting, _ := strings.Cut(value, "="); (name == "-e" || name == "--env") && loadsCode(variable, setting) {
			w.unknown("whatever the variable " + variable + " brings in")
		}
	}
	return false
}

func (w *walker) image(reference string, args []string, depth int) {
	if imageReference().MatchString(reference) {
		w.add(model.ImageRun(reference))
	} else {
		w.unknown("an image whose name cannot be told")
	}
	// An image without an entry point runs its arguments as a command.
	if len(args) > 0 && isLauncher(programName(args[0])) {
		w.command(args, depth+1)
	} else {
		w.arguments(args, false, depth)
	}
}
