package packages

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A dependencyFormat is one kind of file that names dependencies.
type dependencyFormat struct {
	ecosystem model.Ecosystem
	// locks means that it holds resolved versions. A manifest counts only for what no lock file has settled.
	locks bool
	read  func(*dependencyFile) error
}

func dependencyFormatOf(name string) (dependencyFormat, bool) {
	switch base := path.Base(name); base {
	case "package-lock.json", "npm-shrinkwrap.json":
		return dependencyFormat{model.EcosystemNPM, true, readNPMLock}, true
	case "yarn.lock":
		return dependencyFormat{model.EcosystemNPM, true, readYarnLock}, true
	case "pnpm-lock.yaml":
		return dependencyFormat{model.EcosystemNPM, true, readPNPMLock}, true
	case "bun.lock":
		return dependencyFormat{model.EcosystemNPM, true, readBunLock}, true
	case "package.json":
		return dependencyFormat{model.EcosystemNPM, false, readNPMManifest}, true
	case "uv.lock", "poetry.lock", "pdm.lock":
		return dependencyFormat{model.EcosystemPyPI, true, readPythonLock}, true
	case "Pipfile.lock":
		return dependencyFormat{model.EcosystemPyPI, true, readPipfileLock}, true
	case "pyproject.toml":
		return dependencyFormat{model.EcosystemPyPI, false, readPyproject}, true
	case "METADATA", "PKG-INFO":
		isMetadata := base == "PKG-INFO" || strings.HasSuffix(path.Dir(name), ".dist-info")
		return dependencyFormat{model.EcosystemPyPI, false, readPythonMetadata}, isMetadata
	case "go.mod":
		return dependencyFormat{model.EcosystemGo, true, readGoMod}, true
	case "Cargo.lock":
		return dependencyFormat{model.EcosystemCargo, true, readCargoLock}, true
	case "Cargo.toml":
		return dependencyFormat{model.EcosystemCargo, false, readCargoManifest}, true
	case "pom.xml":
		return dependencyFormat{model.EcosystemMaven, false, readPom}, true
	case "gradle.lockfile", "buildscript-gradle.lockfile":
		return dependencyFormat{model.EcosystemMaven, true, readGradleLock}, true
	case "build.gradle", "build.gradle.kts":
		return dependencyFormat{
			model.EcosystemMaven, false, readUnlockedScript("dependencies", "gradle dependencies --write-locks"),
		}, true
	case "setup.py", "setup.cfg":
		return dependencyFormat{
			model.EcosystemPyPI, false, readUnlockedScript("install_requires", "pip freeze > requirements.txt"),
		}, true
	case "Pipfile":
		return dependencyFormat{model.EcosystemPyPI, false, readUnlockedScript("packages]", "pipenv lock")}, true
	case "Gemfile.lock", "composer.lock", "packages.lock.json", "deno.lock", "mix.lock", "pubspec.lock", "Package.resolved":
		return dependencyFormat{read: readUnknownLock}, true
	default:
		return formatByPattern(strings.ToLower(name))
	}
}

var (
	requirementsName = text.LazyRegexp(`(^|/)(requirements/[^/]+|[^/]*(requirements|constraints)[^/]*)\.(txt|in|lock|pip)$`)
	pylockName       = text.LazyRegexp(`(^|/)pylock(\.[^/.]+)?\.toml$`)
)

// formatByPattern knows the files that have no one name.
func formatByPattern(name string) (dependencyFormat, bool) {
	switch extension := path.Ext(name); {
	case extension == ".csproj":
		return dependencyFormat{read: readUnknownLock}, true
	case extension == ".py":
		return dependencyFormat{model.EcosystemPyPI, false, readScriptBlock}, true
	case pylockName().MatchString(name):
		return dependencyFormat{model.EcosystemPyPI, true, readPylock}, true
	}
	return dependencyFormat{model.EcosystemPyPI, path.Ext(name) != ".in", readRequirements}, requirementsName().MatchString(name)
}

// A DependencyTree is a source tree or a package, and what has been found in it.
type DependencyTree struct {
	Files fs.FS
	Root  string // what positions put in front of a file's path
	// Published means that installed copies, as in node_modules, ship with the server.
	Published bool
	Into      *model.Snapshot
	ledger    model.Ledger // what could not be read

	queue    []queuedDependencyFile
	queued   map[string]bool
	found    []foundDependency
	settled  map[lockedPackage]bool
	locked   map[lockedPackage]bool    // folders with a lock file, by ecosystem alone
	own      map[model.PackageKey]bool // packages whose source is in the tree
	poms     map[string]*pomProject
	overflow bool
}

type queuedDependencyFile struct {
	path   string
	format dependencyFormat
}

type foundDependency struct {
	model.Dependency
	folder string
	locked bool
}

// A lockedPackage is a package that a lock file in the folder accounts for, at one version or at any.
type lockedPackage struct {
	folder string
	model.PackageKey
	version string
}

// ReadDependencies adds to the snapshot every dependency that the tree names.
func (t *DependencyTree) ReadDependencies(ctx context.Context) {
	t.queued, t.own, t.poms = map[string]bool{}, map[model.PackageKey]bool{}, map[string]*pomProject{}
	t.settled, t.locked = map[lockedPackage]bool{}, map[lockedPackage]bool{}
	t.findFiles(ctx)
	slices.SortStableFunc(t.queue, func(a, b queuedDependencyFile) int { return b.rank() - a.rank() })
	for i := 0; i < len(t.queue) && ctx.Err() == nil; i++ { // a file may add those that it includes
		t.readFile(t.queue[i])
	}
	for _, d := range t.found {
		if !t.isCoveredByLock(d) {
			t.Into.Dependencies = append(t.Into.Dependencies, d.Dependency)
		}
	}
	if t.overflow {
		t.ledger.AddGap(model.GapLimit, "dependencies",
			fmt.Sprintf("more than the limit of %d dependencies; the rest were not checked", limits.Dependencies))
	}
	t.Into.DependencyGaps = append(t.Into.DependencyGaps, t.ledger.Gaps...)
}

// rank puts lock files before manifests.
func (q queuedDependencyFile) rank() int {
	if q.format.locks {
		return 1
	}
	return 0
}

// findFiles queues the manifests and lock files of the tree, in the order of their paths.
func (t *DependencyTree) findFiles(ctx context.Context) {
	walker := files.Walker{List: files.ListerOf(t.Files), Skip: files.Generated | files.Fixtures}
	if t.Published {
		walker.Skip &^= files.Installed
	}
	for folder := range walker.Walk(".") {
		if ctx.Err() != nil {
			break
		}
		if shown := t.shown(folder.Path); folder.Err != nil {
			t.ledger.AddGap(model.GapUnreadable, shown, files.Error(shown, folder.Err).Error())
		}
		for _, entry := range folder.Entries {
			name := folder.PathOf(entry)
			if format, known := dependencyFormatOf(name); known && !entry.IsDir() && t.counts(name) {
				t.enqueue(name, format)
			}
		}
	}
	slices.SortFunc(t.queue, func(a, b queuedDependencyFile) int { return files.ComparePaths(a.path, b.path) })
}

// counts leaves out the lock files of bundled packages, which no installer reads.
func (t *DependencyTree) counts(name string) bool {
	if strings.Contains("/"+name, "/node_modules/") {
		return npmNameOfFolder(path.Dir(name)) != "" && path.Base(name) == "package.json"
	}
	return !strings.Contains(name, "site-packages/") || path.Base(name) == "METADATA"
}

func (t *DependencyTree) enqueue(name string, format dependencyFormat) {
	if !t.queued[name] {
		t.queued[name], t.queue = true, append(t.queue, queuedDependencyFile{name, format})
	}
}

func (t *DependencyTree) shown(name string) string { return path.Join(t.Root, name) }

func (t *DependencyTree) open(name string) (*text.File, error) {
	info, err := fs.Stat(t.Files, name)
	if err != nil {
		return nil, files.Error(t.shown(name), err)
	}
	if !info.Mode().IsRegular() {
		return nil, files.Error(t.shown(name), errors.New("not a regular file"))
	}
	f, err := t.Files.Open(name)
	if err != nil {
		return nil, files.Error(t.shown(name), err)
	}
	defer f.Close()
	content, err := files.ReadText(f, info.Size())
	if err != nil {
		return nil, files.Error(t.shown(name), err)
	}
	return &text.File{Name: t.shown(name), Text: content}, nil
}

// checkManifestSize is for the formats that people write by hand, whose readers are slow.
func checkManifestSize(file *text.File) error {
	if len(file.Text) > limits.ManifestBytes {
		return fmt.Errorf("%s: larger than the limit of %d MB", file.Name, limits.ManifestBytes>>20)
	}
	return nil
}

func (t *DependencyTree) readFile(q queuedDependencyFile) {
	file, err := t.open(q.path)
	if err != nil {
		t.ledger.AddGap(model.GapUnreadable, t.shown(q.path), err.Error())
		return
	}
	f := &dependencyFile{File: file, dependencyFormat: q.format, tree: t, path: q.path, folder: path.Dir(q.path)}
	if f.locks {
		t.locked[lockedPackage{folder: f.folder, PackageKey: model.PackageKey{Ecosystem: f.ecosystem}}] = true
	}
	if err := f.read(f); err != nil {
		t.ledger.AddGap(model.GapMalformed, file.Name, err.Error())
	}
}

// isCoveredByLock reports whether a lock file in the dependency's folder or above it already gives its version.
func (t *DependencyTree) isCoveredByLock(d foundDependency) bool {
	exact := model.IsExactVersion(d.Ecosystem, d.Version)
	switch {
	case d.locked && (exact || d.Unresolved != ""):
		return false
	case exact:
		return inOrAbove(t.settled, lockedPackage{d.folder, d.Key(), d.Version})
	}
	return t.own[d.Key()] || inOrAbove(t.settled, lockedPackage{d.folder, d.Key(), ""})
}

func inOrAbove(set map[lockedPackage]bool, p lockedPackage) bool {
	for ; !set[p]; p.folder = path.Dir(p.folder) {
		if p.folder == "." {
			return false
		}
	}
	return true
}

// A dependencyFile is one file being read.
type dependencyFile struct {
	*text.File
	dependencyFormat
	tree         *DependencyTree
	path, folder string
}

const notFromRegistry = "it is installed from a repository or a URL, not from a registry"

// A dependencyEntry is what a file says of one package.
type dependencyEntry struct {
	name, version string
	at            text.Position
	development   bool
	foreign       bool // from a repository or a URL, whose address may hold a credential and is not kept
}

func (f *dependencyFile) add(e dependencyEntry) {
	t := f.tree
	switch {
	case e.name == "":
		f.fault(e.at, "an entry has no name")
		return
	case len(t.found) == limits.Dependencies:
		t.overflow = true
		return
	}
	d := model.Dependency{
		Release: model.Release{
			Ecosystem: f.ecosystem, Name: text.Clip(e.name, limits.EntryNameBytes),
			Version: text.Clip(e.version, limits.VersionBytes),
		}, Position: e.at, Development: e.development,
	}
	exact := model.IsExactVersion(d.Ecosystem, d.Version)
	if e.foreign {
		d.Unresolved = notFromRegistry
		if !exact {
			d.Version = ""
		}
	}
	if f.locks && (exact || e.foreign) {
		t.settled[lockedPackage{f.folder, d.Key(), ""}] = true
		t.settled[lockedPackage{f.folder, d.Key(), d.Version}] = true
	}
	t.found = append(t.found, foundDependency{d, f.folder, f.locks})
}

// addInstalled records a copy of a package that lies in the tree, and serves the code in folder.
func (f dependencyFile) addInstalled(folder string, e dependencyEntry) {
	f.folder, f.locks = folder, true
	f.add(e)
}

// addOwn records a package whose source is part of the tree.
func (f *dependencyFile) addOwn(name string) {
	f.tree.own[model.Release{Ecosystem: f.ecosystem, Name: name}.Key()] = true
}

func (f *dependencyFile) fault(at text.Position, why string) {
	f.tree.ledger.AddGap(model.GapMalformed, at.String(), why)
}

func (f *dependencyFile) notA(what string) error { return fmt.Errorf("%s: not %s", f.Name, what) }

func (f *dependencyFile) json() (document.Value, error) {
	return document.ParseJSONFile(f.File, document.ParseJSON)
}

func (f *dependencyFile) toml() document.Value {
	root, faults := document.ParseTOMLFile(f.File)
	f.syntaxFaults(faults)
	return root
}

func (f *dependencyFile) syntaxFaults(faults []document.SyntaxFault) {
	for _, fault := range faults {
		f.fault(fault.At, fault.Why)
	}
}

// eachLine visits the lines that are not blank, trimmed and without the comment that marker starts.
func (f *dependencyFile) eachLine(marker string, visit func(line string, at text.Position)) {
	offset := 0
	// To pip a lone carriage return ends a line too, so it could hide a requirement behind a comment.
	for raw := range strings.Lines(strings.ReplaceAll(f.Text, "\r", "\n")) {
		line, _, _ := strings.Cut(raw, marker)
		if trimmed := strings.TrimSpace(line); trimmed != "" {
			visit(trimmed, f.Position(offset+strings.Index(line, trimmed)))
		}
		offset += len(raw)
	}
}

func readUnknownLock(f *dependencyFile) error {
	f.tree.ledger.AddGap(model.GapUnchecked, f.Name,
		"mcpvet does not read this kind of file, so its dependencies were not checked")
	return nil
}

// readUnlockedScript stands for a build script, whose dependencies only running it can tell.
func readUnlockedScript(keyword, remedy string) func(*dependencyFile) error {
	return func(f *dependencyFile) error {
		locked := inOrAbove(f.tree.locked, lockedPackage{
			folder: f.folder, PackageKey: model.PackageKey{Ecosystem: f.ecosystem},
		})
		if !locked && !f.tree.queued[path.Join(f.folder, "PKG-INFO")] && strings.Contains(f.Text, keyword) {
			f.tree.ledger.AddGap(model.GapUnchecked, f.Name, "its dependencies have no lock file; make one with: "+remedy)
		}
		return nil
	}
}

// WhyUnchecked returns "" for a dependency that can be looked up.
func WhyUnchecked(d model.Dependency) string {
	switch {
	case d.Unresolved != "":
		return d.Unresolved
	case d.Version == "":
		return "no version is given; pin one, or add a lock file"
	case !model.IsExactVersion(d.Ecosystem, d.Version):
		return "its version is a range or cannot be ordered; pin one, or add a lock file"
	}
	return ""
}
