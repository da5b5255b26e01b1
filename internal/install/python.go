package install

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

//go:embed guard.py
var pipGuard []byte

var (
	// pythonSpec matches a name, its extras, and uvx's @VERSION or a specifier: no repository, address or path.
	pythonSpec    = text.LazyRegexp(`^([A-Za-z0-9][\w.-]*)\s*(\[[\w,. -]*\])?\s*(?:@([\w.!+-]+)|([<>=!~][\w.*,+<>=!~ -]*))?$`)
	pythonVersion = text.LazyRegexp(`^(?:c?python@?)?(\d+(?:\.\d+){0,2})$`)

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
	unpinned     bool // the command asks for the server's newest release
	requirements []string
	options      []string // for uv
	leftOut      []string
}

func (in *installer) installPython(ctx context.Context) error {
	p := &pythonInstaller{installer: in}
	if err := p.readSpecs(); err != nil {
		return err
	}
	if err := p.chooseTools(ctx, p.applyOptions()); err != nil {
		return err
	}
	if _, err := p.run(ctx, p.python, "-I", "-m", "venv", "--without-pip", p.path("tree")); err != nil {
		return err
	}
	sites, _ := filepath.Glob(p.path("tree", "lib", "*", "site-packages"))
	p.site = append(sites, p.path("tree", "Lib", "site-packages"))[0]
	if err := p.installWheels(ctx); err != nil {
		return err
	}
	if err := p.listSite(); err != nil {
		return err
	}
	if p.unpinned && p.hasNewerRelease(ctx) {
		p.refuse(p.server, fmt.Sprintf("its newest release, which the command would run, cannot be had from wheels "+
			"alone; %s was read instead", p.tree.Server.Version))
	}
	p.tree.Programs = p.path("tree", "bin") + string(os.PathListSeparator) + filepath.Join(p.site, "bin")
	p.tree.Start, p.tree.StartError = p.program()
	return nil
}

func (p *pythonInstaller) readSpecs() error {
	for i, spec := range p.Command.Specs {
		m := pythonSpec().FindStringSubmatch(spec)
		switch refused := m == nil || archiveName().MatchString(spec); {
		case refused && i == 0:
			return notInRegistry(spec)
		case refused:
			p.refuse(new(redact.Redactor).HideInURL(spec), "the command wants it from a place "+notFromRegistry)
			continue
		}
		name, extras, version, specifier := m[1], m[2], m[3], m[4]
		if version != "" && version != "latest" {
			specifier = "==" + version
		}
		if i == 0 {
			p.server, p.unpinned = name, specifier == ""
		}
		p.requirements = append(p.requirements, name+extras+specifier)
	}
	return nil
}

// applyOptions chooses the index, and returns the version of Python that the command asks for, if any.
func (p *pythonInstaller) applyOptions() (version string) {
	mainIndex := []string{"UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"}
	extraIndex := []string{"UV_INDEX", "UV_EXTRA_INDEX_URL", "PIP_EXTRA_INDEX_URL"}
	for _, name := range slices.Concat(mainIndex, extraIndex) {
		p.setAddress(p.ServerEnv.Get(name), name)
	}
	for _, option := range p.Command.Options {
		switch option.Name {
		case "--default-index", "--index-url", "-i":
			p.setAddress(option.Value, mainIndex...)
		case "--index", "--extra-index-url":
			p.setAddress(option.Value, extraIndex...)
		case "--prerelease", "--exclude-newer", "--resolution", "--index-strategy":
			p.options = append(p.options, option.Name+"="+option.Value)
		case "--python", "-p":
			if m := pythonVersion().FindStringSubmatch(option.Value); m != nil { // a path would name a program to run
				version = m[1]
			} else {
				p.reportIgnoredOption(option)
			}
		default:
			p.reportIgnoredOption(option)
		}
	}
	p.setAddress(p.Registry, mainIndex...)
	p.trustCertificate("SSL_CERT_FILE", "PIP_CERT")
	return version
}

// chooseTools takes the installer that the command's runner would use, or else the other.
func (p *pythonInstaller) chooseTools(ctx context.Context, version string) error {
	p.env = append(p.env, "UV_CACHE_DIR="+p.path("work", "cache"), "UV_PYTHON_DOWNLOADS=never", "UV_NO_PROGRESS=1",
		"PIP_NO_CACHE_DIR=1", "PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_INPUT=1", "PIP_REQUIRE_VIRTUALENV=0",
		"PYTHONDONTWRITEBYTECODE=1")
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
func (p *pythonInstaller) installWheels(ctx context.Context) error {
	for {
		output, err := p.runInstaller(ctx, "install", p.requirements...)
		var failed *failure
		if !errors.As(err, &failed) {
			p.recordRefusals(output)
			return err
		}
		name, why := firstGroup(wantsAddress().FindStringSubmatch(failed.stderr)), "it is wanted from a URL, "+notFromRegistry
		if name == "" {
			name = firstGroup(lacksWheel().FindStringSubmatch(failed.stderr))
			why = "the index has no wheel of it that fits, and building one would run its code"
		}
		name = model.EcosystemPyPI.CanonicalName(name)
		switch {
		case name == model.EcosystemPyPI.CanonicalName(p.server):
			return fmt.Errorf("%w\nonly wheels are installed, since a build runs code; -package reads an sdist", err)
		case name == "" || slices.Contains(p.leftOut, name) || len(p.leftOut) == limits.UnbuiltWheels:
			return err
		}
		p.leftOut = append(p.leftOut, name)
		p.refuse(name, why)
	}
}

func firstGroup(match []string) string { return cmp.Or(match[min(1, len(match)):]...) }

func (p *pythonInstaller) runInstaller(ctx context.Context, verb string, arguments ...string) (string, error) {
	if !p.usesUV {
		p.env = append(p.env, "MCPVET_LEFT_OUT="+strings.Join(p.leftOut, " "))
		command := []string{p.python, p.path("work", "guard.py"), verb}
		if verb == "install" {
			command = append(command, "--only-binary=:all:", "--no-compile", "--no-user", "--quiet", "--target", p.site)
		}
		return p.run(ctx, append(command, arguments...)...)
	}
	// An override whose marker never holds takes a package out of the resolution.
	var overrides strings.Builder
	for _, name := range p.leftOut {
		overrides.WriteString(name + ` ; sys_platform == "never"` + "\n")
	}
	if err := os.WriteFile(p.path("work", "overrides.txt"), []byte(overrides.String()), 0o600); err != nil {
		return "", err
	}
	return p.run(ctx, slices.Concat([]string{
		"uv", "pip", verb, "--only-binary=:all:", "--no-compile-bytecode", "--link-mode=copy", "--quiet",
		"--python", p.python, "--target", p.site, "--override", "../work/overrides.txt",
	}, p.options, arguments)...)
}

// hasNewerRelease finds the case in which the installer fell back on an old release because it may build nothing.
func (p *pythonInstaller) hasNewerRelease(ctx context.Context) bool {
	installed := p.tree.Server.Version
	if p.usesUV {
		_, err := p.runInstaller(ctx, "install", "--dry-run", "--no-deps", p.server+">"+installed)
		return err == nil || lacksWheel().MatchString(err.Error())
	}
	listing, _ := p.runInstaller(ctx, "index", "versions", p.server) // it starts "NAME (NEWEST)"
	_, listing, _ = strings.Cut(listing, "(")
	newest, _, listed := strings.Cut(listing, ")")
	return listed && !model.IsSameVersion(model.EcosystemPyPI, newest, installed)
}

// program starts a script with the environment's Python, where its first line names the operator's.
func (p *pythonInstaller) program() ([]string, error) {
	name, python := cmp.Or(p.Command.Program, p.server), p.path("tree", "bin", "python")
	if pythonVersion().MatchString(name) || name == "python" {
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
