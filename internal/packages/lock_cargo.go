package main

import (
	"cmp"
	"strings"
)

func readCargoLock(f *dependencyFile) error {
	root := f.toml()
	if !root.get("package").present() {
		return f.notA("a Cargo.lock: it has no [[package]]")
	}
	for _, entry := range root.get("package").items() {
		name, source := entry.get("name"), entry.get("source").str()
		if source == "" && name.present() {
			f.addOwn(name.str())
			continue
		}
		f.add(dependencyEntry{
			name: name.str(), version: entry.get("version").scalar(), at: cmp.Or(name.position(), entry.position()),
			foreign: strings.HasPrefix(source, "git+"),
		})
	}
	return nil
}

func readCargoManifest(f *dependencyFile) error {
	root := f.toml()
	f.addOwn(root.get("package", "name").str())
	tables := []jsonValue{root, root.get("workspace")}
	for _, platform := range root.get("target").members() {
		tables = append(tables, platform)
	}
	for _, table := range tables {
		for _, section := range []string{"dependencies", "build-dependencies"} {
			for name, spec := range table.get(section).members() {
				if spec.get("path").present() || spec.get("workspace").isTrue() {
					continue
				}
				// To Cargo a bare version is a range, and only "=" pins.
				version, pinned := strings.CutPrefix(cmp.Or(spec.str(), spec.get("version").str()), "=")
				if version = strings.TrimSpace(version); !pinned && isDigits(version[:min(1, len(version))]) {
					version = "^" + version
				}
				f.add(dependencyEntry{name: cmp.Or(spec.get("package").str(), name), version: version, at: spec.keyPosition(), foreign: spec.get("git").present()})
			}
		}
	}
	return nil
}
