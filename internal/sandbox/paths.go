package sandbox

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/model"
)

// systemPaths are readable in every sandbox. /etc and /usr are not there as a
// whole: they hold keys and applications, which root could read without any capability.
func systemPaths() []string {
	return strings.Fields(`/bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store
		/usr/bin /usr/sbin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/share
		/usr/local/bin /usr/local/sbin /usr/local/lib /usr/local/lib64 /usr/local/libexec /usr/local/share
		/etc/alternatives /etc/ld.so.cache /etc/passwd /etc/group /etc/nsswitch.conf /etc/os-release
		/etc/localtime /etc/timezone /etc/mime.types /etc/protocols /etc/services
		/etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/crypto-policies
		/etc/pki/tls/certs /etc/pki/tls/openssl.cnf /etc/pki/ca-trust
		/sys/devices/system/cpu /sys/kernel/mm/transparent_hugepage`)
}

// networkPaths are what resolving a name and checking a certificate take.
func networkPaths(operator model.Environment) []string {
	paths := strings.Fields("/etc/resolv.conf /etc/hosts /etc/host.conf /etc/gai.conf")
	for _, name := range strings.Fields("SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE") {
		if path := operator.Get(name); filepath.IsAbs(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

var (
	nodeLaunchers    = []string{"npx", "npm", "pnpm", "pnpx", "yarn", "bunx"}
	scriptExtensions = strings.Fields(".js .mjs .cjs .ts .mts .cts .py .pyz .rb .php .pl .sh .jar .dll")
	packageManifests = strings.Fields("package.json pyproject.toml setup.py deno.json Gemfile composer.json")
	// runtimeParts lie beside an installation's bin. Its share and etc may be the user's own, as in ~/.local.
	runtimeParts = strings.Fields("bin lib lib64 libexec conf Cellar pyvenv.cfg ssl/openssl.cnf ssl/cacert.pem")
	// runtimeSettings are where distributions keep a runtime's configuration, by the start of its name.
	runtimeSettings = map[string]string{"python": "/etc/python3*", "java": "/etc/java*", "php": "/etc/php*"}
)

// maxLinkHops is the kernel's own limit on the symbolic links in one path.
const maxLinkHops = 40

// A pathFinder works out the runtime and the package of a command. The package
// is hostile, so no link or line in it may lead to more than programs and their libraries.
type pathFinder struct {
	spec     ProcessSpec
	homes    []string
	found    []string
	programs map[string]bool
}

// pathsNeededBy returns what a command must read to run. Arguments that name data are not among them.
func pathsNeededBy(spec ProcessSpec, operator model.Environment) []string {
	f := &pathFinder{spec: spec, programs: map[string]bool{}}
	for _, home := range []string{operator.Get("HOME"), os.Getenv("HOME")} {
		if home != "" {
			f.homes = append(f.homes, realPath(home))
		}
	}
	command := withoutEnvWrapper(spec.Command)
	f.addCommand(command[0])
	name := filepath.Base(command[0])
	if slices.Contains(nodeLaunchers, name) {
		f.addNodeModules(spec.Dir)
	}
	operands := 0
	for i, arg := range command[1:] {
		path := spec.absolute(arg)
		switch {
		case strings.HasPrefix(arg, "-"):
			continue
		case command[i] == "-m":
			f.addPythonModule(arg)
		case isScript(path):
			f.addScript(path)
		case operands == 0 && isProgram(path):
			f.addProgram(path)
		case operands == 0 && name == "node" && isScript(path+".js"):
			f.addScript(path + ".js")
		case operands == 0 && name == "node" && hasManifest(path):
			f.addPackage(realPath(path))
		}
		operands++
	}
	return f.found
}

// withoutEnvWrapper turns "env -S A=1 node x" into "node x".
func withoutEnvWrapper(command []string) []string {
	if filepath.Base(command[0]) == "env" {
		isOperand := func(word string) bool { return !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") }
		if i := slices.IndexFunc(command[1:], isOperand); i >= 0 {
			return command[1+i:]
		}
	}
	return command
}

func (f *pathFinder) addCommand(name string) {
	spec := f.spec
	spec.Command = []string{name}
	if path, err := spec.FindProgram(); err == nil {
		f.addProgram(path)
	}
}

// addProgram adds an executable, the installation of each link that leads to it, and its interpreter.
func (f *pathFinder) addProgram(path string) {
	if f.programs[path] || len(f.programs) > maxLinkHops || !isProgram(path) {
		return
	}
	f.programs[path], f.found = true, append(f.found, path)
	folder := realPath(filepath.Dir(path))
	installed := f.addInstallation(folder)
	f.addSettings(filepath.Base(path))
	if target, err := os.Readlink(path); err == nil {
		f.addProgram(ProcessSpec{Dir: folder}.absolute(target))
	} else if interpreter := interpreterOf(path); len(interpreter) > 0 {
		runtime := withoutEnvWrapper(interpreter)[0]
		f.addCommand(runtime)
		if !installed || filepath.Base(runtime) == "node" { // a Node package often has a bin of its own, as in dist/bin
			f.addPackage(folder)
		}
	} else if outermostNodeModules(folder) != "" {
		f.addPackage(folder)
	}
}

// addInstallation adds the runtime that a folder of programs belongs to, and reports whether there is one.
func (f *pathFinder) addInstallation(folder string) bool {
	prefix := filepath.Dir(folder)
	switch name := filepath.Base(folder); {
	case isWithinAny(folder, systemPaths()) && outermostNodeModules(folder) == "":
		return true
	case slices.Contains(f.homes, prefix) || hasManifest(prefix):
		return false
	case name == "shims": // pyenv, rbenv, asdf
		for _, part := range strings.Fields("shims bin lib libexec plugins pyenv.d rbenv.d version versions installs") {
			f.addPart(prefix, part)
		}
		return true
	case name == "bin":
		for _, part := range runtimeParts {
			f.addPart(prefix, part)
		}
		f.addBaseOfVirtualEnv(prefix)
		return true
	}
	return false
}

// addBaseOfVirtualEnv covers an environment whose python is a copy and no link.
func (f *pathFinder) addBaseOfVirtualEnv(prefix string) {
	for line := range strings.Lines(startOfFile(filepath.Join(prefix, "pyvenv.cfg"))) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "home" {
			f.addProgram(filepath.Join(strings.TrimSpace(value), "python3"))
		}
	}
}

func (f *pathFinder) addSettings(program string) {
	var patterns []string
	for runtime, pattern := range runtimeSettings {
		if strings.HasPrefix(program, runtime) {
			patterns = append(patterns, pattern)
		}
	}
	if strings.HasPrefix(program, "python") && len(f.homes) > 0 {
		patterns = append(patterns, filepath.Join(f.homes[0], ".local/lib/python3*"))
	}
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern)
		f.found = append(f.found, matches...)
	}
}

func (f *pathFinder) addScript(path string) {
	f.found = append(f.found, path)
	f.addPackage(filepath.Dir(realPath(path)))
}

// addPythonModule covers "python -m NAME" for a module in the working folder or in PYTHONPATH.
func (f *pathFinder) addPythonModule(module string) {
	top, _, _ := strings.Cut(module, ".")
	for _, folder := range append(filepath.SplitList(f.spec.Env.Get("PYTHONPATH")), ".") {
		folder = f.spec.absolute(folder)
		for _, entry := range []string{
			top + ".py", top + "/__init__.py", top + "/__main__.py", strings.ReplaceAll(module, ".", "/") + ".py",
		} {
			if path := filepath.Join(folder, entry); isScript(path) {
				f.addScript(path)
				f.addPackage(realPath(folder)) // which Python has to list
			}
		}
	}
}

// addPackage adds the package that holds folder: up to the nearest manifest, or else the folder itself.
func (f *pathFinder) addPackage(folder string) {
	f.addNodeModules(folder)
	if outermostNodeModules(folder) != "" {
		return
	}
	for root := folder; !f.isSharedFolder(root); root = filepath.Dir(root) {
		if hasManifest(root) {
			f.found = append(f.found, root)
			return
		}
	}
	if !f.isSharedFolder(folder) {
		f.found = append(f.found, folder)
	}
}

// addNodeModules adds the places where Node looks for what a file in folder imports.
func (f *pathFinder) addNodeModules(folder string) {
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		f.addPart(folder, "package.json")
		f.addPart(folder, "node_modules")
	}
}

// addPart adds a well-known file or folder, unless it is a link to something else.
func (f *pathFinder) addPart(parent, name string) {
	path := filepath.Join(parent, name)
	if target, err := filepath.EvalSymlinks(path); err == nil && strings.HasSuffix(target, "/"+name) && !isAboveAny(target, f.homes) {
		f.found = append(f.found, path)
	}
}

// isSharedFolder reports whether a folder holds more than any one package would.
func (f *pathFinder) isSharedFolder(folder string) bool {
	parent, name := filepath.Dir(folder), filepath.Base(folder)
	if info, err := os.Stat(folder); err != nil || info.Mode()&os.ModeSticky != 0 || parent == folder ||
		isAboveAny(folder, f.homes) {
		return true
	}
	if slices.Contains(f.homes, parent) {
		return strings.HasPrefix(name, ".") || slices.Contains([]string{"Desktop", "Documents", "Downloads"}, name)
	}
	return parent == "/home" || slices.Contains(strings.Fields("/etc /home /media /mnt /opt /root /run /srv /usr /var"), folder)
}

func outermostNodeModules(path string) string {
	if before, _, found := strings.Cut(path+"/", "/node_modules/"); found {
		return before + "/node_modules"
	}
	return ""
}

func hasManifest(folder string) bool {
	return slices.ContainsFunc(packageManifests, func(name string) bool {
		return files.IsRegular(filepath.Join(folder, name))
	})
}

// isScript goes by the name of the file itself, not by that of a link to it.
func isScript(path string) bool {
	return slices.Contains(scriptExtensions, filepath.Ext(realPath(path))) && files.IsRegular(path)
}

// isProgram looks inside, since some file systems call every file executable.
func isProgram(path string) bool {
	start := startOfFile(path)
	return strings.HasPrefix(start, "#!") || strings.HasPrefix(start, "\x7fELF")
}

// interpreterOf returns the words of a script's #! line.
func interpreterOf(path string) []string {
	line, _, _ := strings.Cut(startOfFile(path), "\n")
	if words, isScript := strings.CutPrefix(line, "#!"); isScript {
		return strings.Fields(words)
	}
	return nil
}

// startOfFile returns "" for anything but a readable, regular file.
func startOfFile(path string) string {
	if !files.IsRegular(path) {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 1024))
	return string(start)
}

func (spec ProcessSpec) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(spec.Dir, path)
}

// namedFolders returns the folders that the command's arguments and variables point it at, links not followed.
func (spec ProcessSpec) namedFolders() (folders []string) {
	for _, word := range spec.namingWords() {
		if info, err := os.Stat(spec.absolute(word)); err == nil && info.IsDir() {
			folders = append(folders, spec.absolute(word))
		}
	}
	return folders
}

// namingWords returns the parts of the command's arguments and variables, of which any may be a path.
func (spec ProcessSpec) namingWords() (parts []string) {
	words := slices.Clone(spec.Command[1:])
	for _, pair := range spec.Env {
		if name, _, _ := strings.Cut(pair, "="); !slices.Contains(strings.Fields(inheritedVariables), name) {
			words = append(words, pair)
		}
	}
	for _, word := range words {
		parts = append(parts, strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune("=,:", r) })...)
	}
	return parts
}

// realPath is path without links, or as it stands if it leads nowhere.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func isWithinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return files.IsWithin(folder, path) })
}

func isAboveAny(folder string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return files.IsWithin(folder, path) })
}

// outermostPaths sorts paths, and leaves out those that add nothing to another. One that passes through a link does add.
func outermostPaths(paths []string) (kept []string) {
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if !isWithinAny(path, kept) || !isWithinAny(realPath(path), kept) {
			kept = append(kept, path)
		}
	}
	return kept
}
