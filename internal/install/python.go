package install

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/launcher"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/text"
)

//go:embed guard.py
var pipGuard []byte

var (
	// pythonSpec matches a name, its extras, and uvx's @VERSION or a specifier: no repository, address or path.
	pythonSpec = text.LazyRegexp(`^([A-Za-z0-9][\w.-]*)\s*(\[[\w,. -]*\])?\s*(?:@([\w.!+-]+)|([<>=!~][\w.*,+<>=!~ -]*))?$`)

	// How uv and pip name a dependency that they will not or cannot install.
	wantsAddress = text.LazyRegexp("Package `([\\w.-]+)` (?:was included as a URL dependency|attempted to resolve via URL)")
	lacksWheel   = text.LazyRegexp("Wheels are required for `([\\w.-]+)`|No matching distribution found for ([\\w.-]+)" +
		`|The conflict is caused by: \S+ \S+ depends on ([\w.-]+)`)
)

// A pythonInstaller installs wheels into a virtual environment, from outside it: Python
// would run the .pth files of an environment that it starts in.
type pythonInstaller struct {
	*installer
	usesUV       bool
	python       string // the operator's
	site         string // the environment's site-packages
	server       string
	requirements []string
	leftOut      []string
}

func (in *installer) installPython(ctx context.Context) error {
	p := &pythonInstaller{installer: in}
	if err := p.readSpecs(); err != nil {
		return err
	}
	if err := p.chooseTools(ctx); err != nil {
		return err
	}
	if err := p.applySettings(); err != nil {
		return err
	}
	if _, err := p.run(ctx, p.python, "-I", "-m", "venv", "--without-pip", p.path("tree")); err != nil {
		return err
	}
	sites, _ := filepath.Glob(p.path("tree", "lib", "*", "site-packages"))
	p.site = append(sites, p.path("tree", "Lib", "site-packages"))[0]
	output, err := p.installWheels(ctx)
	if err != nil {
		return err
	}
	if err := p.listSite(); err != nil {
		return err
	}
	if p.usesUV {
		p.checkUVSettings()
		p.checkInstalledTool(ctx)
		if err := p.checkFallbacksOfUV(ctx); err != nil {
			return err
		}
	} else {
		p.checkFallbacksOfPip(output)
	}
	p.recordWheels(ctx)
	p.tree.Programs = p.path("tree", "bin") + string(os.PathListSeparator) + filepath.Join(p.site, "bin")
	p.tree.Start, p.tree.StartError = p.program()
	return nil
}

func (p *pythonInstaller) readSpecs() error {
	for i, spec := range p.Command.Specs {
		m := pythonSpec().FindStringSubmatch(spec)
		switch refused := m == nil || archiveName().MatchString(spec) || launcher.RefersToVariable(spec); {
		case refused && i == 0:
			return notInRegistry(spec)
		case refused:
			p.refuse(launcher.Shown(spec), "the command wants it from a place "+notFromRegistry)
			continue
		}
		name, extras, version, specifier := m[1], m[2], m[3], m[4]
		if version != "" && version != "latest" {
			specifier = "==" + version
		}
		if i == 0 {
			p.server = name
		}
		p.requirements = append(p.requirements, name+extras+specifier)
	}
	return nil
}

// applySettings gives the installer the command's settings. Where it stands in for the launcher's own, it can take
// only the main index.
func (p *pythonInstaller) applySettings() error {
	mainIndex, foreign := []string{"UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"}, "UV_"
	if p.usesUV {
		foreign = "PIP_"
	}
	for _, setting := range p.plan.Settings {
		switch {
		case setting.Name == "UV_PYTHON": // see chooseTools
		case !strings.HasPrefix(setting.Name, foreign):
			p.set(setting.Name, setting.Value)
		case slices.Contains(mainIndex, setting.Name):
			for _, name := range mainIndex {
				p.set(name, launcher.WithoutIndexName(setting.Value))
			}
		default:
			p.tree.Gaps = append(p.tree.Gaps, launcher.NotApplied(setting.Name, setting.From+", which "+p.tree.Installer+" does not take,"))
		}
	}
	p.useGivenRegistry(mainIndex...)
	p.trustCertificate("SSL_CERT_FILE", "PIP_CERT")
	if p.Untrusted && len(p.plan.Registries) > 0 {
		return p.withholdDefaultLogin()
	}
	return nil
}

// netrcDefault matches the entry of a .netrc that is for every host, up to the next entry.
var netrcDefault = text.LazyRegexp(`(?s)(^|\s)default\s.*?(\smachine\s|$)`)

// withholdDefaultLogin gives the installer a .netrc with only the logins that name their hosts.
func (p *pythonInstaller) withholdDefaultLogin() error {
	content := ""
	for _, path := range packages.NetrcFiles(p.Operator) {
		if file, err := files.Read(path); err == nil {
			content = netrcDefault().ReplaceAllString(file.Text, "\n$2")
			break
		}
	}
	p.set("NETRC", p.path("work", "netrc"))
	return os.WriteFile(p.path("work", "netrc"), []byte(content), 0o600)
}

// chooseTools takes the installer that the command's runner would use, or else the other.
func (p *pythonInstaller) chooseTools(ctx context.Context) error {
	version := ""
	for _, setting := range p.plan.Settings {
		if setting.Name == "UV_PYTHON" {
			version = launcher.PythonVersion().FindStringSubmatch(setting.Value)[1]
		} else if strings.Contains(setting.Name, "PYTHON") {
			p.set(setting.Name, setting.Value)
		}
	}
	p.env = append(p.env, "UV_CACHE_DIR="+p.path("work", "cache"), "UV_PYTHON_DOWNLOADS=never", "UV_NO_PROGRESS=1",
		"PIP_NO_CACHE_DIR=1", "PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_INPUT=1", "PIP_REQUIRE_VIRTUALENV=0",
		"PYTHONDONTWRITEBYTECODE=1", "PIP_REPORT="+p.path("work", "report.json"))
	if !p.has("uv") || strings.HasPrefix(p.Command.Runner, "pipx") {
		for _, python := range []string{"python" + cmp.Or(version, "3"), "python"} {
			if _, err := p.run(ctx, python, "-c", "import pip"); err == nil {
				p.python, p.tree.Installer = python, "pip"
				return os.WriteFile(p.path("work", "guard.py"), pipGuard, 0o600)
			}
		}
	}
	if !p.has("uv") {
		return cmp.Or(context.Cause(ctx), errors.New(
			"neither uv nor a Python with pip was found in PATH; install one, or read the package alone with -package"))
	}
	found, err := p.run(ctx, append([]string{"uv", "python", "find", "--no-project", "--system"}, strings.Fields(version)...)...)
	p.usesUV, p.python, p.tree.Installer = true, strings.TrimSpace(found), "uv"
	return err
}

// installWheels tries again without each dependency that cannot be had as a wheel from an index.
func (p *pythonInstaller) installWheels(ctx context.Context) (output string, err error) {
	for {
		output, err := p.runInstaller(ctx, p.requirements...)
		var failed *failure
		if !errors.As(err, &failed) {
			p.recordRefusals(output)
			return output, err
		}
		name, why := firstGroup(wantsAddress().FindStringSubmatch(failed.stderr)), "it is wanted from a URL, "+notFromRegistry
		if name == "" {
			name = firstGroup(lacksWheel().FindStringSubmatch(failed.stderr))
			why = "the index has no wheel of it that fits, and building one would run its code"
		}
		name = model.EcosystemPyPI.CanonicalName(name)
		switch {
		case name == model.EcosystemPyPI.CanonicalName(p.server):
			return "", fmt.Errorf("%w\nonly wheels are installed, since a build runs code; -package reads an sdist", err)
		case name == "" || slices.Contains(p.leftOut, name) || len(p.leftOut) == limits.UnbuiltWheels:
			return "", err
		}
		p.leftOut = append(p.leftOut, name)
		p.refuse(name, why)
	}
}

func firstGroup(match []string) string { return cmp.Or(match[min(1, len(match)):]...) }

func (p *pythonInstaller) runInstaller(ctx context.Context, arguments ...string) (string, error) {
	if !p.usesUV {
		p.set("MCPVET_LEFT_OUT", strings.Join(p.leftOut, " "))
		return p.run(ctx, append([]string{
			p.python, p.path("work", "guard.py"), "install", "--only-binary=:all:", "--no-compile", "--no-user", "--quiet", "--target", p.site,
		}, arguments...)...)
	}
	command := []string{
		"uv", "pip", "install", "--only-binary=:all:", "--no-compile-bytecode", "--link-mode=copy", "--quiet",
		"--python", p.python, "--target", p.site,
	}
	if slices.Contains(arguments, "--dry-run") {
		command[len(command)-1] = p.path("work", "empty") // so that what is installed has no say
	}
	if len(p.leftOut) > 0 {
		// An override whose marker never holds takes a package out of the resolution.
		const never = ` ; sys_platform == "never"` + "\n"
		path := p.path("work", "overrides.txt")
		if err := os.WriteFile(path, []byte(strings.Join(p.leftOut, never)+never), 0o600); err != nil {
			return "", err
		}
		// uv splits a plain path at its spaces.
		address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
		command = append(command, "--override", address.String())
	}
	return p.run(ctx, append(command, arguments...)...)
}

// program starts a script with the environment's Python, where its first line names the operator's.
func (p *pythonInstaller) program() ([]string, error) {
	name, python := cmp.Or(p.Command.Program, p.server), p.path("tree", "bin", "python")
	if launcher.PythonVersion().MatchString(name) || name == "python" {
		return append([]string{python}, p.Command.Args...), nil
	}
	names := []string{name, model.EcosystemPyPI.CanonicalName(name)}
	if own := launchersOf(p.site, p.tree.Server.Files); len(own) == 1 && p.Command.Runner == "pipx run" {
		names = append(names, own[0]) // pipx falls back on a package's only program
	}
	for _, name := range names {
		program := filepath.Join(p.site, "bin", name)
		switch {
		case filepath.Base(name) != name || !files.IsRegular(program):
		case isPythonScript(program):
			return append([]string{python, program}, p.Command.Args...), nil
		default:
			return append([]string{program}, p.Command.Args...), nil
		}
	}
	return nil, fmt.Errorf("%s has no program named %s; name one, as in uvx --from %s PROGRAM", p.server, name, p.server)
}

// pythonShebang also matches the shell wrapper that installers write when Python's path is long.
var pythonShebang = text.LazyRegexp(`^#!(?:.*python|/bin/sh\n'''exec')`)

func isPythonScript(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 256)
	n, _ := file.Read(start)
	return pythonShebang().Match(start[:n])
}
