package packages

import (
	"cmp"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
)

func readCargoLock(f *dependencyFile) error {
	root := f.toml()
	if !root.Get("package").Present() {
		return f.notA("a Cargo.lock: it has no [[package]]")
	}
	for _, entry := range root.Get("package").Items() {
		name, source := entry.Get("name"), entry.Get("source").Str()
		if source == "" && name.Present() {
			f.addOwn(name.Str())
			continue
		}
		f.add(dependencyEntry{
			name: name.Str(), version: entry.Get("version").Scalar(), at: cmp.Or(name.Position(), entry.Position()),
			foreign: strings.HasPrefix(source, "git+"),
		})
	}
	return nil
}

func readCargoManifest(f *dependencyFile) error {
	root := f.toml()
	f.addOwn(root.Get("package", "name").Str())
	tables := []document.Value{root, root.Get("workspace")}
	for _, platform := range root.Get("target").Members() {
		tables = append(tables, platform)
	}
	for _, table := range tables {
		for _, section := range []string{"dependencies", "build-dependencies"} {
			for name, spec := range table.Get(section).Members() {
				if spec.Get("path").Present() || spec.Get("workspace").IsTrue() {
					continue
				}
				// To Cargo a bare version is a range, and only "=" pins.
				version, pinned := strings.CutPrefix(cmp.Or(spec.Str(), spec.Get("version").Str()), "=")
				version = strings.TrimSpace(version)
				if !pinned && model.IsDigits(version[:min(1, len(version))]) {
					version = "^" + version
				}
				f.add(dependencyEntry{
					name: cmp.Or(spec.Get("package").Str(), name), version: version, at: spec.KeyPosition(),
					foreign: spec.Get("git").Present(),
				})
			}
		}
	}
	return nil
}
