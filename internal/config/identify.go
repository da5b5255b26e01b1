// Names everything that an entry starts or contacts, for a policy's lists and for an inventory.
//
// The audit looks for what is wrong with a command and may pass over what it does not know. This must not:
// an approval rests on it. So every word up to the server's own arguments is either understood, or
// becomes a run of the kind RunUnknown, which no pattern matches.

package config

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// Identify names what the entry runs, with its variables as they now stand. given are those that the operator adds.
// It reads the entry's file of variables, and the settings of package managers in the folder where it starts.
func (a *Audit) Identify(given model.Environment) model.Footprint {
	host, actual := a.Variables.Host, a.Variables.Endpoint()
	start := walker{host: host}
	if a.project != host.home() {
		start.project = a.project
	}
	if a.Transport == model.TransportStdio {
		start.env = slices.Concat(a.inherited, a.variablesOnFile(), actual.Env, given)
		if !host.Private {
			start.dir = actual.Dir
		}
	}
	walk := func(e model.Endpoint, helper string, hidesValues bool) []model.Run {
		w := start
		w.hidesValues = hidesValues
		w.endpoint(e)
		w.guard(a.Entry)
		if helper != "" {
			w.aside = true
			w.script(command.Parse(helper, command.POSIX))
		}
		if len(w.runs) == 0 || a.Damage != "" {
			w.unknown("an entry whose command or URL was not read")
		}
		return w.runs
	}
	written, helper := a.AsWritten(), a.headerCommand.Written
	written.Secrets = a.Credentials
	return model.Footprint{
		Real:  walk(actual, helper, false),
		Shown: walk(masked(written), new(redact.Redactor).HideInScript(helper), true),
		Line:  cmp.Or(strings.Join(written.Command, " "), written.URL),
	}
}

// variablesOnFile returns none if the file cannot be read, as on a machine that only checks the entry.
func (a *Audit) variablesOnFile() model.Environment {
	if isNetworkPath(a.EnvFile.Text) || a.EnvFile.Text != "" && isNetworkPath(a.workspace(a.Variables.Host)) {
		return nil
	}
	reader := Expander{Entry: a.Entry, Host: a.Variables.Host, ReadFiles: !a.Variables.Host.Private}
	env, _ := reader.ReadEnvFile()
	return env
}

// isNetworkPath reports whether Windows would log in to another host to open a path.
func isNetworkPath(name string) bool { return len(filepath.VolumeName(name)) > len("C:") }

// IdentifyEndpoint is Identify for a command or a URL that comes from no configuration.
// Such a command is the operator's own, and so are the settings in the folder where it starts.
func IdentifyEndpoint(e model.Endpoint) model.Footprint {
	actual, shown := walker{env: e.Env}, walker{env: e.Env, hidesValues: true}
	actual.endpoint(e)
	shown.endpoint(masked(e))
	return model.Footprint{Real: actual.runs, Shown: shown.runs}
}

// IdentifyAddress is IdentifyEndpoint for a command line or a URL as a report shows it.
func IdentifyAddress(address string) model.Footprint {
	var w walker
	w.endpoint(endpointAt(address, !authority().MatchString(address)))
	return model.PublicFootprint(w.runs...)
}

// IdentifyScript names what a hook's line or a shell script runs. No value of a variable is known.
func IdentifyScript(script string) model.Footprint {
	actual, shown := walker{}, walker{hidesValues: true}
	actual.script(command.Parse(script, command.POSIX))
	shown.script(command.Parse(new(redact.Redactor).HideInScript(script), command.POSIX))
	return model.Footprint{Real: actual.runs, Shown: shown.runs, Line: script}
}

// masked takes the words from the address that reports show, so that no run can hold more than that does.
func masked(e model.Endpoint) model.Endpoint {
	return endpointAt(e.NewSnapshot().Address, e.Transport == model.TransportStdio)
}

func endpointAt(address string, isCommand bool) model.Endpoint {
	if !isCommand {
		return model.Endpoint{URL: address}
	}
	// In an address, a backslash only ever escapes a quote between two quoted parts.
	words, err := text.SplitCommand(strings.ReplaceAll(address, `'\''`, `'"'"'`), true)
	if err != nil {
		words = strings.Fields(address)
	}
	return model.Endpoint{Transport: model.TransportStdio, Command: words}
}

// A walker follows one command or URL, and gathers its runs.
type walker struct {
	env         model.Environment
	dir         string // where the command starts; empty if no file may be read
	host        Host
	project     string // whose committers can put programs there
	hidesValues bool   // the runs are for showing, so no variable's value may be in them
	aside       bool   // what is being read is not on the command line
	hasWhole    bool   // the first run is the whole command

	runs []model.Run
}

func (w *walker) endpoint(e model.Endpoint) {
	if e.Transport == model.TransportStdio {
		w.start(e.Command)
	} else if e.URL != "" {
		w.address(e.URL, model.RoleServer)
	}
}

func (w *walker) add(r model.Run) {
	r.Aside = w.aside
	w.runs = append(w.runs, r)
}

func (w *walker) unknown(what string) { w.add(model.Run{Kind: model.RunUnknown, Name: what}) }

func (w *walker) program(words []string, role model.RunRole) {
	w.add(model.Run{Kind: model.RunCommand, Role: role, Name: words[0], Args: words[1:]})
}

// start walks a whole command, and then what its variables and its folder change about it.
// The first run is always the whole command.
func (w *walker) start(words []string) {
	if len(words) == 0 {
		return
	}
	w.program(words, model.RoleIncidental)
	w.hasWhole = true
	w.script(command.ParseArgs(words))
	w.aside = true
	for _, pair := range w.env {
		name, value, _ := strings.Cut(pair, "=")
		w.variable(name, value)
	}
	w.folderSettings()
	w.aside = false
}

func (w *walker) script(s *command.Script) {
	if len(s.Unread) > 0 {
		w.unknown(s.Unread[0].Why)
	} else if !s.Plain {
		w.unknown("a script with more than plain commands in it")
	}
	for _, a := range s.Assignments {
		w.variable(a.Name, a.Value.Text)
	}
	for _, c := range s.Calls {
		if c.Parent == nil {
			w.call(c, false)
		}
	}
}

// call adds the runs of a call, and of those that it starts. covered means that it stands among the arguments of a
// program which needs approval as a whole. It then needs none of its own, unless it is a launcher.
func (w *walker) call(c *command.Call, covered bool) {
	if len(c.Words) == 0 {
		return
	}
	words := command.Texts(c.Words)
	runner, isRunner := c.Runner()
	container, isContainer := c.Container()
	code, isCode := c.Code()
	understood := c.IsTransparent() || isRunner && !runner.Local || isContainer && container.Image.Text != ""
	args := c.Args()
	switch {
	case isRunner:
		w.runner(c, runner)
		args = runner.Args
	case isContainer:
		w.container(container)
		args = container.Args
	}
	needsApproval := !(understood && w.isInstalled(words[0])) && (!covered || command.IsLauncher(c.Program) && len(words) > 1)
	if needsApproval {
		w.program(words, model.RoleServer)
	}
	if isCode {
		w.code(code)
	}
	bridge, isBridge := c.Bridge()
	if isBridge {
		w.bridge(bridge)
	} else if len(c.Starts) == 0 {
		w.addresses(args)
	}
	for _, inner := range c.Starts {
		w.call(inner, !understood && !isBridge && !(isCode && c.Wraps))
	}
	if !needsApproval && (c.Parent != nil || !w.hasWhole) {
		w.program(words, model.RoleIncidental)
	}
}

var windowsVariable = text.LazyRegexp(`[%!](\w+)[%!:]`)

// code adds what a pattern for a command cannot vouch for. The text of a shell is walked as calls.
func (w *walker) code(code command.Code) {
	_, isShell := code.Language.Dialect()
	setByEntry := func(m []string) bool { return w.setsVariable(m[1]) }
	switch {
	case code.Given == command.CodeEncoded:
		w.unknown("an encoded command")
	case code.Given != command.CodeInline:
	case !isShell:
		w.unknown("code that is written into the command")
	case code.Language == command.Batch && slices.ContainsFunc(windowsVariable().FindAllStringSubmatch(code.Word.Text, -1), setByEntry):
		w.unknown("a script with more than plain commands in it") // cmd reads operators in the value too
	}
}

var addressIn = text.LazyRegexp(`(?is)\b(https?|wss?):.*`)

// addresses adds the hosts among a server's own arguments.
func (w *walker) addresses(args []command.Word) {
	for _, arg := range args {
		if command.HasWebAddress(arg.Text) {
			w.address(addressIn().FindString(arg.Text), model.RoleIncidental)
		}
	}
}

func (w *walker) setsVariable(name string) bool {
	return slices.ContainsFunc(w.env, func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		return strings.EqualFold(key, name)
	})
}

var (
	absolutePath = text.LazyRegexp(`(?i)^(/|[a-z]:/|~/|\$\{?(env:)?(home|userhome)\}?(/|$))`)
	sharedFolder = text.LazyRegexp(`(?i)(^|/)(te?mp|shm|downloads|public|shared|proc)(/|$)`)
)

// isInstalled reports whether a program is what its name says: found on the search path, or in a
// folder of installed software. Whoever wrote the entry may also have written ./npx or /tmp/npx.
func (w *walker) isInstalled(program string) bool {
	return !strings.ContainsAny(program, `/\$%`) || w.isInstalledFolder(path.Dir(plainPath(program)))
}

func (w *walker) isInstalledFolder(dir string) bool {
	isRemote := strings.HasPrefix(dir, `\\`) || strings.HasPrefix(dir, "//")
	dir = plainPath(dir)
	inProject := w.project != "" && strings.HasPrefix(dir+"/", plainPath(w.project)+"/")
	return absolutePath().MatchString(dir) && !sharedFolder().MatchString(dir) && !inProject && !isRemote
}

// IsInstalledProgram is isInstalled for a program that belongs to no project.
func IsInstalledProgram(program string) bool { return new(walker).isInstalled(program) }

var (
	registryVariable = text.LazyRegexp(`^(P?NPM_CONFIG_(.*:)?REGISTRY|(YARN|BUN|COREPACK)_\w*REGISTRY(_SERVER)?|` +
		`(UV|PIP)_((DEFAULT_|EXTRA_)?INDEX(_URL)?|FIND_LINKS)|GOPROXY)$`)
	// installerVariable can make a runner fetch or start something else than its command says.
	installerVariable = text.LazyRegexp(`^(P?NPM_CONFIG_(USERCONFIG|GLOBALCONFIG|PACKAGE|CALL|SCRIPT.SHELL|` +
		`NODE.OPTIONS|GIT|(HTTPS.)?PROXY)|UV_(CONFIG_FILE|ENV_FILE|OVERRIDE|(BUILD_)?CONSTRAINT|PYTHON_INSTALL_MIRROR)|` +
		`PIP_(CONFIG_FILE|CONSTRAINT|REQUIREMENT)|YARN_(RC_FILENAME|YARN_PATH)|GOFLAGS|GONOSUMDB|DOCKER_CONTEXT)$`)
	// placeVariables name folders in which a runner finds programs, code or its settings.
	placeVariables = text.WordSet(`HOME USERPROFILE XDG_CONFIG_HOME XDG_CACHE_HOME NPM_CONFIG_PREFIX NPM_CONFIG_CACHE
		UV_CACHE_DIR UV_TOOL_DIR PIPX_HOME PYTHONPATH PYTHONHOME NODE_PATH`)
	inheritedPath = text.LazyRegexp(`(?i)\$\{?(env:)?PATH\}?|%PATH%`)
	driveLetter   = text.LazyRegexp(`(?i)(^|;)[a-z]:[\\/]`)
)

// variable adds what a variable makes a command run or fetch. It never names the value to show it.
func (w *walker) variable(name, value string) {
	upper := strings.ToUpper(name)
	switch {
	case value == "":
	case registryVariable().MatchString(upper):
		w.registries(value, "the registry that "+name+" names")
	case loadsCode(name, value), installerVariable().MatchString(upper),
		upper == "DOCKER_HOST" && !strings.HasPrefix(value, "unix:") && !strings.HasPrefix(value, "npipe:"),
		upper == "PATH" && !w.areInstalledFolders(value),
		placeVariables[upper] && (!w.aside || w.fetches("")) && !w.areInstalledFolders(value):
		w.unknown("whatever the variable " + name + " brings in")
	}
}

func loadsCode(name, value string) bool {
	return slices.ContainsFunc(riskyVariables, func(risky riskyVariable) bool {
		return risky.rule == ruleLoaderVariable && risky.names[strings.ToUpper(name)] &&
			(risky.when == nil || risky.when().MatchString(value))
	})
}

func (w *walker) areInstalledFolders(list string) bool {
	list = inheritedPath().ReplaceAllString(list, "/inherited")
	separator := ":"
	if driveLetter().MatchString(list) || strings.Contains(list, ";") {
		separator = ";"
	}
	folders := strings.Split(strings.TrimSuffix(list, ";"), separator)
	return !slices.ContainsFunc(folders, func(dir string) bool { return !w.isInstalledFolder(dir) })
}

// fetches reports whether a package whose name starts with prefix has been met.
func (w *walker) fetches(prefix string) bool {
	return slices.ContainsFunc(w.runs, func(r model.Run) bool {
		return r.Kind == model.RunPackage && strings.HasPrefix(r.Name, prefix)
	})
}

var authority = text.LazyRegexp(`(?i)^(https?|wss?)://([^/?#]*)`)

// address adds the host of a URL. Clients disagree about one with a backslash, a space or letters beyond ASCII
// before its path, so that is unknown; the host that a browser would take is noted, for a denial.
func (w *walker) address(address string, role model.RunRole) {
	host, ok := hostOf(address)
	if !ok && role != model.RoleIncidental {
		w.unknown("a URL whose host cannot be told")
	}
	if !ok {
		host, ok = hostOf(strings.Map(asBrowsersRead, address))
		role = model.RoleIncidental
	}
	if ok {
		host.Role = role
		w.add(host)
	}
}

var hostName = text.LazyRegexp(`^([a-z0-9_-]+\.)*[a-z0-9_-]+$|^[0-9a-f.]*:[0-9a-f:.]+$`)

func hostOf(address string) (model.Run, bool) {
	m := authority().FindStringSubmatch(strings.TrimSpace(address))
	if m == nil || strings.Contains(m[2], "$") {
		return model.Run{}, false
	}
	u, err := url.Parse(strings.Replace(m[0], redact.Redacted, "hidden", 2))
	if err != nil {
		return model.Run{}, false
	}
	usual := "80"
	if strings.HasSuffix(u.Scheme, "s") && u.Scheme != "ws" {
		usual = "443"
	}
	name := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	run := model.Run{Kind: model.RunHost, Name: name, Scheme: u.Scheme, Port: cmp.Or(strings.TrimLeft(u.Port(), "0"), usual)}
	return run, text.IsASCII(u.Host) && hostName().MatchString(name)
}

func asBrowsersRead(r rune) rune {
	const firstWide, lastWide = '\uff01', '\uff5e'
	switch {
	case r == '\\':
		return '/'
	case r == '\u3002':
		return '.'
	case firstWide <= r && r <= lastWide:
		return r - firstWide + '!'
	case text.IsInvisible(r):
		return -1
	}
	return r
}
