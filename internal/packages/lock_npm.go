package packages

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// splitNPMSpec splits "@scope/name@spec" at the @ that ends the name.
func splitNPMSpec(text string) (name, spec string) {
	if i := strings.Index(text[min(1, len(text)):], "@"); i >= 0 {
		return text[:i+1], text[i+2:]
	}
	return text, ""
}

// npmNameOfFolder returns "@a/b" for "node_modules/@a/b", and "" for a folder that is no installed package.
func npmNameOfFolder(folder string) string {
	i := strings.LastIndex("/"+folder, "/node_modules/")
	if i < 0 {
		return ""
	}
	name := folder[i+len("node_modules/"):]
	if strings.Count(name, "/") != strings.Count(name[:min(1, len(name))], "@") {
		return ""
	}
	return name
}

// addNPM adds a package by what npm calls a spec: a version, a range, an alias, a path or an address.
func (f *dependencyFile) addNPM(e dependencyEntry) {
	if alias, ok := strings.CutPrefix(e.version, "npm:"); ok {
		if name, spec := splitNPMSpec(alias); spec != "" {
			e.name, alias = name, spec
		}
		e.version = alias
	}
	switch protocol, _, _ := strings.Cut(e.version, ":"); {
	case slices.Contains([]string{"workspace", "link", "portal", "file", "root"}, protocol) &&
		!strings.HasSuffix(e.version, ".tgz"),
		strings.HasPrefix(e.version, "."):
		f.addOwn(e.name)
	default:
		e.foreign = e.foreign || protocol != "catalog" && strings.ContainsAny(e.version, ":/")
		e.version = strings.TrimPrefix(e.version, "=")
		f.add(e)
	}
}

// npmTarballPath is how registries lay out their archives: NAME/-/FILE, where some repeat the scope before FILE.
var npmTarballPath = text.LazyRegexp(`/((?:@[^/]+/)?([^/]+))/-/(?:@[^/]+/)?([^/]+)\.tgz$`)

// downloadedFrom returns the package that a lock file's address leads to. Installers fetch the address, whatever name
// and version stand beside it. One that is no registry's, on any host, makes the entry foreign.
func (e dependencyEntry) downloadedFrom(address string) dependencyEntry {
	if address == "" {
		return e
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		e.foreign = true
		return e
	}
	location := path.Clean(u.Path)
	if m := npmTarballPath().FindStringSubmatch(location); m != nil {
		if version, ok := strings.CutPrefix(m[3], m[2]+"-"); ok && model.IsExactVersion(model.EcosystemNPM, version) {
			e.name, e.version = m[1], version
			return e
		}
	}
	e.foreign = e.foreign || !strings.Contains(location, "/"+e.name+"/"+e.version+"/") // as GitHub Packages has it
	return e
}

func readNPMManifest(f *dependencyFile) error {
	root, err := f.json()
	if err != nil {
		return err
	}
	name := root.Get("name").Str()
	if installed := npmNameOfFolder(f.folder); installed != "" {
		owner := path.Clean(f.folder[:strings.Index(f.folder, "node_modules/")])
		f.addInstalled(owner, dependencyEntry{
			name: cmp.Or(name, installed), version: root.Get("version").Str(), at: root.Get("version").Position(),
		})
		return nil
	}
	f.addOwn(name)
	sections := []string{"dependencies", "optionalDependencies", "devDependencies"}
	if f.tree.Published {
		sections[2] = "peerDependencies" // which npm installs with a package, unlike its devDependencies
	}
	for _, section := range sections {
		for name, spec := range root.Get(section).Members() {
			f.addNPM(dependencyEntry{
				name: name, version: spec.Str(), at: spec.KeyPosition(), development: section == "devDependencies",
			})
		}
	}
	return nil
}

func readNPMLock(f *dependencyFile) error {
	root, err := f.json()
	switch {
	case err != nil:
		return err
	case root.Get("packages").Kind() == document.Object:
	case root.Get("dependencies").Kind() == document.Object || root.Get("lockfileVersion").Raw() == "1":
		readNPMLockTree(f, root)
		return nil
	default:
		return f.notA(`an npm lock file: it has no "packages"`)
	}
	for folder, entry := range root.Get("packages").Members() {
		switch installed := npmNameOfFolder(folder); {
		case installed == "": // the project itself, or one of its workspaces
		case entry.Get("link").IsTrue():
			f.addOwn(installed)
		default:
			version := entry.Get("version").Str()
			f.addNPM(dependencyEntry{
				name: cmp.Or(entry.Get("name").Str(), installed), version: version, at: entry.KeyPosition(),
				development: entry.Get("dev").IsTrue(),
			}.downloadedFrom(entry.Get("resolved").Str()))
		}
	}
	return nil
}

// readNPMLockTree reads version 1, which nests as node_modules does.
func readNPMLockTree(f *dependencyFile, parent document.Value) {
	for name, entry := range parent.Get("dependencies").Members() {
		f.addNPM(dependencyEntry{
			name: name, version: entry.Get("version").Str(), at: entry.KeyPosition(), development: entry.Get("dev").IsTrue(),
		}.downloadedFrom(entry.Get("resolved").Str()))
		readNPMLockTree(f, entry)
	}
}

func readBunLock(f *dependencyFile) error {
	root, err := f.json()
	if err != nil {
		return err
	}
	if !root.Get("lockfileVersion").Present() {
		return f.notA(`a Bun lock file: it has no "lockfileVersion"`)
	}
	for _, entry := range root.Get("packages").Members() {
		fields := append(entry.Strings(), "", "")
		name, version := splitNPMSpec(fields[0])
		e := dependencyEntry{name: name, version: version, at: entry.KeyPosition()}
		if strings.HasSuffix(fields[1], ".tgz") { // otherwise it is empty, or names a registry
			e = e.downloadedFrom(fields[1])
		}
		f.addNPM(e)
	}
	return nil
}

func readYarnLock(f *dependencyFile) error {
	if strings.Contains("\n"+f.Text, "\n__metadata:") {
		readYarnBerryLock(f)
		return nil
	}
	var entry *dependencyEntry
	finish := func() {
		if entry != nil {
			f.addNPM(*entry)
		}
	}
	f.eachLine("# ", func(line string, at text.Position) {
		key, value, _ := strings.Cut(line, " ")
		key, value = strings.Trim(key, `"`), strings.Trim(value, `" `)
		switch {
		case line == "#":
		case at.Column == 1 && strings.HasSuffix(line, ":"):
			finish()
			name, spec := splitNPMSpec(strings.TrimRight(key, `",:`))
			if alias, ok := strings.CutPrefix(spec, "npm:"); ok {
				name, _ = splitNPMSpec(alias)
			}
			entry = &dependencyEntry{name: name, at: at}
			if strings.HasPrefix(spec, "file:") || strings.HasPrefix(spec, "link:") {
				entry.version = spec
			}
		case at.Column == 1 || entry == nil:
			f.fault(at, "not an entry of a yarn.lock")
		case key == "version" && entry.version == "":
			entry.version = value
		case key == "resolved" && strings.Contains(value, ":"):
			*entry = entry.downloadedFrom(value)
		}
	})
	finish()
	return nil
}

func readYarnBerryLock(f *dependencyFile) {
	documents, faults := document.ParseYAMLFile(f.File)
	f.syntaxFaults(faults)
	for _, root := range documents {
		for key, entry := range root.Members() {
			name, spec := splitNPMSpec(entry.Get("resolution").Str())
			spec, bound, _ := strings.Cut(spec, "::")
			options, _ := url.ParseQuery(bound)
			if strings.HasPrefix(spec, "patch:") {
				spec = entry.Get("version").Scalar()
			}
			if key != "__metadata" {
				e := dependencyEntry{name: name, version: strings.TrimPrefix(spec, "npm:"), at: entry.KeyPosition()}
				f.addNPM(e.downloadedFrom(options.Get("__archiveUrl")))
			}
		}
	}
}

func readPNPMLock(f *dependencyFile) error {
	documents, faults := document.ParseYAMLFile(f.File)
	f.syntaxFaults(faults)
	if len(documents) == 0 {
		return f.notA("a pnpm lock file: it is empty")
	}
	for _, root := range documents {
		major, _, _ := strings.Cut(root.Get("lockfileVersion").Scalar(), ".")
		if !slices.Contains([]string{"5", "6", "7", "9"}, major) {
			return f.notA("a pnpm lock file of version 5 to 9")
		}
		for key, entry := range root.Get("packages").Members() {
			name, version := splitPNPMKey(key, major == "5")
			resolution := entry.Get("resolution")
			e := dependencyEntry{
				name: cmp.Or(entry.Get("name").Str(), name), version: cmp.Or(entry.Get("version").Scalar(), version),
				at: entry.KeyPosition(), development: entry.Get("dev").IsTrue(),
			}
			e.foreign = resolution.Get("repo").Present()
			e = e.downloadedFrom(resolution.Get("tarball").Str())
			if resolution.Get("directory").Present() {
				f.addOwn(e.name)
			} else {
				f.addNPM(e)
			}
		}
	}
	return nil
}

// splitPNPMKey reads "/name/1.0.0_peer" of version 5, or the later "/name@1.0.0(peer)", whose slash version 9 drops.
func splitPNPMKey(key string, version5 bool) (name, version string) {
	key, _, _ = strings.Cut(strings.TrimPrefix(key, "/"), "(")
	if !version5 {
		return splitNPMSpec(key)
	}
	name, version = path.Split(key)
	version, _, _ = strings.Cut(version, "_")
	return strings.TrimSuffix(name, "/"), version
}
