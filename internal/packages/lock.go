package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A dependencyFormat is one kind of file that names dependencies.
type dependencyFormat struct {
	ecosystem ecosystem
	// locks means that it holds resolved versions. A manifest counts only for what no lock file has settled.
	locks bool
	read  func(*dependencyFile) error
}

func dependencyFormatOf(name string) (dependencyFormat, bool) {
	switch base := path.Base(name); base {
	case "package-lock.json", "npm-shrinkwrap.json":
		return dependencyFormat{ecosystemNPM, true, readNPMLock}, true
	case "yarn.lock":
		return dependencyFormat{ecosystemNPM, true, readYarnLock}, true
	case "pnpm-lock.yaml":
		return dependencyFormat{ecosystemNPM, true, readPNPMLock}, true
	case "bun.lock":
		return dependencyFormat{ecosystemNPM, true, readBunLock}, true
	case "package.json":
		return dependencyFormat{ecosystemNPM, false, readNPMManifest}, true
	case "uv.lock", "poetry.lock", "pdm.lock":
		return dependencyFormat{ecosystemPyPI, true, readPythonLock}, true
	case "Pipfile.lock":
		return dependencyFormat{ecosystemPyPI, true, readPipfileLock}, true
	case "pyproject.toml":
		return dependencyFormat{ecosystemPyPI, false, readPyproject}, true
	case "METADATA", "PKG-INFO":
		return dependencyFormat{ecosystemPyPI, false, readPythonMetadata}, base == "PKG-INFO" || strings.HasSuffix(path.Dir(name), ".dist-info")
	case "go.mod":
		return dependencyFormat{ecosystemGo, true, readGoMod}, true
	case "Cargo.lock":
		return dependencyFormat{ecosystemCargo, true, readCargoLock}, true
	case "Cargo.toml":
		return dependencyFormat{ecosystemCargo, false, readCargoManifest}, true
	case "pom.xml":
		return dependencyFormat{ecosystemMaven, false, readPom}, true
	case "gradle.lockfile", "buildscript-gradle.lockfile":
		return dependencyFormat{ecosystemMaven, true, readGradleLock}, true
	case "build.gradle", "build.gradle.kts":
		return dependencyFormat{ecosystemMaven, false, readUnlockedScript("dependencies", "gradle dependencies --write-locks")}, true
	case "setup.py", "setup.cfg":
		return dependencyFormat{ecosystemPyPI, false, readUnlockedScript("install_requires", "pip freeze > requirements.txt")}, true
	case "Pipfile":
		return dependencyFormat{ecosystemPyPI, false, readUnlockedScript("packages]", "pipenv lock")}, true
	case "Gemfile.lock", "composer.lock", "packages.lock.json", "deno.lock", "pylock.toml", "mix.lock", "pubspec.lock", "Package.resolved":
		return dependencyFormat{read: readUnknownLock}, true
	default:
		if path.Ext(base) == ".csproj" {
			return dependencyFormat{read: readUnknownLock}, true
		}
		isRequirements := strings.Contains(base, "requirements") || path.Base(path.Dir(name)) == "requirements"
		return dependencyFormat{ecosystemPyPI, true, readRequirements}, isRequirements && path.Ext(base) == ".txt"
	}
}

// A dependencyTree is a source tree or a package, and what has been found in it.
type dependencyTree struct {
	files fs.FS
	root  string // what positions put in front of a file's path
	// published means that installed copies, as in node_modules, ship with the server.
	published bool
	into      *snapshot

	queue    []queuedDependencyFile
	queued   map[string]bool
	found    []foundDependency
	settled  map[settledPackage]bool
	locked   map[settledPackage]bool // folders with a lock file, by ecosystem alone
	own      map[packageKey]bool     // packages whose source is in the tree
	poms     map[string]*pomProject
	overflow bool
}

type queuedDependencyFile struct {
	path   string
	format dependencyFormat
}

type foundDependency struct {
	dependency
	folder string
	locked bool
}

// A settledPackage is a package that a lock file in the folder accounts for, at one version or at any.
type settledPackage struct {
	folder string
	packageKey
	version string
}

// readDependencies adds to the snapshot every dependency that the tree names.
func (t *dependencyTree) readDependencies(ctx context.Context) {
	gapsBefore := len(t.into.gaps)
	t.queued, t.own, t.poms = map[string]bool{}, map[packageKey]bool{}, map[string]*pomProject{}
	t.settled, t.locked = map[settledPackage]bool{}, map[settledPackage]bool{}
	fs.WalkDir(t.files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			t.into.addGap(gapUnreadable, t.shown(name), fileError(t.shown(name), err).Error())
		case entry.IsDir() && t.passesOver(name):
			return fs.SkipDir
		case !entry.IsDir():
			if format, known := dependencyFormatOf(name); known && t.counts(name) {
				t.enqueue(name, format)
			}
		}
		return ctx.Err()
	})
	slices.SortStableFunc(t.queue, func(a, b queuedDependencyFile) int { return b.rank() - a.rank() })
	for i := 0; i < len(t.queue) && ctx.Err() == nil; i++ { // a file may add those that it includes
		t.readFile(t.queue[i])
	}
	for _, d := range t.found {
		if !t.isSettled(d) {
			t.into.dependencies = append(t.into.dependencies, d.dependency)
		}
	}
	if t.overflow {
		t.into.addGap(gapLimit, "dependencies", fmt.Sprintf("more than the limit of %d dependencies; the rest were not checked", maxDependencies))
	}
	t.into.dependenciesMissed = len(t.into.gaps) > gapsBefore
}

// rank puts lock files before manifests.
func (q queuedDependencyFile) rank() int {
	if q.format.locks {
		return 1
	}
	return 0
}

func (t *dependencyTree) passesOver(folder string) bool {
	switch path.Base(folder) {
	case "node_modules", "site-packages", ".venv", "venv":
		return !t.published
	case ".git", ".tox", ".yarn", "testdata", "fixtures", "__fixtures__":
		return true
	}
	return false
}

// counts leaves out the lock files of bundled packages, which no installer reads.
func (t *dependencyTree) counts(name string) bool {
	if strings.Contains("/"+name, "/node_modules/") {
		return npmNameOfFolder(path.Dir(name)) != "" && path.Base(name) == "package.json"
	}
	return !strings.Contains(name, "site-packages/") || path.Base(name) == "METADATA"
}

func (t *dependencyTree) enqueue(name string, format dependencyFormat) {
	if !t.queued[name] {
		t.queued[name], t.queue = true, append(t.queue, queuedDependencyFile{name, format})
	}
}

func (t *dependencyTree) shown(name string) string { return path.Join(t.root, name) }

func (t *dependencyTree) open(name string) (*textFile, error) {
	info, err := fs.Stat(t.files, name)
	if err != nil {
		return nil, fileError(t.shown(name), err)
	}
	if !info.Mode().IsRegular() {
		return nil, fileError(t.shown(name), errors.New("not a regular file"))
	}
	f, err := t.files.Open(name)
	if err != nil {
		return nil, fileError(t.shown(name), err)
	}
	defer f.Close()
	text, err := readText(f, info.Size())
	if err != nil {
		return nil, fileError(t.shown(name), err)
	}
	return &textFile{name: t.shown(name), text: text}, nil
}

// checkManifestSize is for the formats that people write by hand, whose readers are slow.
func checkManifestSize(file *textFile) error {
	if len(file.text) > maxManifestBytes {
		return fmt.Errorf("%s: larger than the limit of %d MB", file.name, maxManifestBytes>>20)
	}
	return nil
}

func (t *dependencyTree) readFile(q queuedDependencyFile) {
	file, err := t.open(q.path)
	if err != nil {
		t.into.addGap(gapUnreadable, t.shown(q.path), err.Error())
		return
	}
	f := &dependencyFile{textFile: file, dependencyFormat: q.format, tree: t, path: q.path, folder: path.Dir(q.path)}
	if f.locks {
		t.locked[settledPackage{folder: f.folder, packageKey: packageKey{ecosystem: f.ecosystem}}] = true
	}
	if err := f.read(f); err != nil {
		t.into.addGap(gapMalformed, file.name, err.Error())
	}
}

// isSettled reports whether a lock file in the dependency's folder or above it has the better word.
func (t *dependencyTree) isSettled(d foundDependency) bool {
	exact := isExactVersion(d.ecosystem, d.version)
	switch {
	case d.locked && (exact || d.unresolved != ""):
		return false
	case exact:
		return inOrAbove(t.settled, settledPackage{d.folder, d.key(), d.version})
	}
	return t.own[d.key()] || inOrAbove(t.settled, settledPackage{d.folder, d.key(), ""})
}

func inOrAbove(set map[settledPackage]bool, p settledPackage) bool {
	for ; !set[p]; p.folder = path.Dir(p.folder) {
		if p.folder == "." {
			return false
		}
	}
	return true
}

// A dependencyFile is one file being read.
type dependencyFile struct {
	*textFile
	dependencyFormat
	tree         *dependencyTree
	path, folder string
}

const notFromRegistry = "it is installed from a repository or a URL, not from a registry"

// A dependencyEntry is what a file says of one package.
type dependencyEntry struct {
	name, version string
	at            position
	development   bool
	foreign       bool // from a repository or a URL, whose address may hold a credential and is not kept
}

func (f *dependencyFile) add(e dependencyEntry) {
	t := f.tree
	switch {
	case e.name == "":
		f.fault(e.at, "an entry has no name")
		return
	case len(t.found) == maxDependencies:
		t.overflow = true
		return
	}
	d := dependency{release: release{f.ecosystem, clip(e.name, maxEntryNameBytes), clip(e.version, maxVersionBytes)}, position: e.at, development: e.development}
	exact := isExactVersion(d.ecosystem, d.version)
	if e.foreign {
		if d.unresolved = notFromRegistry; !exact {
			d.version = ""
		}
	}
	if f.locks && (exact || e.foreign) {
		t.settled[settledPackage{f.folder, d.key(), ""}] = true
		t.settled[settledPackage{f.folder, d.key(), d.version}] = true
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
	f.tree.own[release{ecosystem: f.ecosystem, name: name}.key()] = true
}

func (f *dependencyFile) fault(at position, why string) {
	f.tree.into.addGap(gapMalformed, at.String(), why)
}

func (f *dependencyFile) notA(what string) error { return fmt.Errorf("%s: not %s", f.name, what) }

func (f *dependencyFile) json() (jsonValue, error) { return parseJSONFile(f.textFile, parseJSON) }

func (f *dependencyFile) toml() jsonValue {
	root, faults := parseTOMLFile(f.textFile)
	f.syntaxFaults(faults)
	return root
}

func (f *dependencyFile) syntaxFaults(faults []syntaxFault) {
	for _, fault := range faults {
		f.fault(fault.at, fault.why)
	}
}

// eachLine visits the lines that are not blank, trimmed and without the comment that marker starts.
func (f *dependencyFile) eachLine(marker string, visit func(line string, at position)) {
	offset := 0
	// To pip a lone carriage return ends a line too, so it could hide a requirement behind a comment.
	for raw := range strings.Lines(strings.ReplaceAll(f.text, "\r", "\n")) {
		line, _, _ := strings.Cut(raw, marker)
		if text := strings.TrimSpace(line); text != "" {
			visit(text, f.position(offset+strings.Index(line, text)))
		}
		offset += len(raw)
	}
}

func readUnknownLock(f *dependencyFile) error {
	f.tree.into.addGap(gapUnchecked, f.name, "mcpvet does not read this kind of file, so its dependencies were not checked")
	return nil
}

// readUnlockedScript stands for a build script, whose dependencies only running it can tell.
func readUnlockedScript(keyword, remedy string) func(*dependencyFile) error {
	return func(f *dependencyFile) error {
		locked := inOrAbove(f.tree.locked, settledPackage{folder: f.folder, packageKey: packageKey{ecosystem: f.ecosystem}})
		if !locked && !f.tree.queued[path.Join(f.folder, "PKG-INFO")] && strings.Contains(f.text, keyword) {
			f.tree.into.addGap(gapUnchecked, f.name, "its dependencies have no lock file; make one with: "+remedy)
		}
		return nil
	}
}
