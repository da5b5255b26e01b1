// Finds the code that a server loads from beyond its own folder and the installed packages.

package image

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

var (
	importByPath = text.LazyRegexp(`(?:require|import|from)\s*\(?\s*["'\x60]((?:\.\.?/|/|file:///)[^"'\x60\n]*)`)
	importByName = text.LazyRegexp(`(?m)^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))`)
)

// claimImports follows the imports of the server's files, and of those that its interpreter loads first. A file that no
// package holds joins the server if it lies in its folder. The others form a new unit, which is returned; nil if there are none.
func (f *entryFinder) claimImports(ctx context.Context, server *unit, main string) *unit {
	held := map[string]bool{}
	for _, u := range f.installed.units {
		for _, name := range u.files {
			held[path.Join(u.dir, name)] = true
		}
	}
	var queue []string
	for _, name := range server.files {
		queue = append(queue, path.Join(server.dir, name))
	}
	outside := &unit{Release: model.Release{Name: "imported files"}, dir: "."}
	claim := func(reals ...string) {
		for _, real := range reals {
			if real == "" || held[real] {
				continue
			}
			owner := outside
			if isWithin(server.dir, real) {
				owner = server
			}
			held[real], queue, owner.files = true, append(queue, real), append(owner.files, within(owner.dir, real))
		}
	}
	// An installed package is held already, so only the other folders of the search path can add a file.
	searched := slices.DeleteFunc(append(f.pythonPath(), clean(path.Dir(main))), func(dir string) bool {
		return dir == "" || slices.Contains(f.installed.sites, f.img.tree.folder(f.absolute(dir)))
	})
	tried := map[string]bool{}
	claimModule := func(name string) {
		if !tried[name] {
			tried[name] = true
			claim(f.pythonFiles(searched, name)...)
		}
	}
	if claim(f.preloaded...); path.Ext(main) == ".py" {
		claimModule("sitecustomize")
	} else {
		for _, option := range strings.FieldsFunc(f.env.Get("NODE_OPTIONS"), func(r rune) bool { return strings.ContainsRune(" \t=\"", r) }) {
			claim(f.nodeFile(f.dir, option))
		}
	}
	for i := 0; i < len(queue) && ctx.Err() == nil; i++ {
		switch real := queue[i]; {
		case path.Ext(real) == ".py":
			for _, m := range importByName().FindAllStringSubmatch(f.img.tree.start(real, limits.SourceFileBytes), -1) {
				for module := range strings.SplitSeq(m[1]+m[2], ",") {
					top, _, _ := strings.Cut(strings.ReplaceAll(strings.TrimSpace(module), " ", "."), ".")
					claimModule(top)
				}
			}
		case isCode(real) || real == main:
			for _, m := range importByPath().FindAllStringSubmatch(f.img.tree.start(real, limits.SourceFileBytes), -1) {
				claim(f.nodeFile(path.Dir(real), m[1]))
			}
		}
	}
	if len(outside.files) == 0 {
		return nil
	}
	f.installed.units = append(f.installed.units, outside)
	return outside
}

// nodeFile returns the real path of the code that a specifier in a folder loads, or "" if it is no path to code.
func (f *entryFinder) nodeFile(dir, specifier string) string {
	name := strings.TrimPrefix(specifier, "file://")
	if strings.HasPrefix(name, ".") {
		name = dir + "/" + name
	} else if !path.IsAbs(name) {
		return ""
	}
	for _, base := range []string{name, strings.TrimSuffix(name, ".js")} { // TypeScript names a file by what it becomes
		for _, ending := range []string{"", ".js", ".ts"} {
			if real := f.img.tree.file(base + ending); isCode(real) {
				return real
			}
		}
	}
	main := name + "/" + cmp.Or(f.img.nodeManifest(name).Main, "index")
	return cmp.Or(f.img.tree.file(main), f.img.tree.file(main+".js"), f.img.tree.file(main+".ts"))
}

// pythonFiles returns the real paths of a top-level module's code, in each of the folders that has it.
func (f *entryFinder) pythonFiles(dirs []string, module string) (reals []string) {
	if !moduleName().MatchString(module) {
		return nil
	}
	for _, dir := range dirs {
		name := f.absolute(dir) + "/" + module
		reals = append(reals, f.img.tree.file(name+".py"))
		// At the root, "import sys" does not mean /sys.
		if folder := f.img.tree.folder(name); folder != "" && (!systemFolders.Has(folder) || f.img.tree.file(name+"/__init__.py") != "") {
			for _, file := range f.img.filesBelow(folder) {
				if path.Ext(file) == ".py" {
					reals = append(reals, path.Join(folder, file))
				}
			}
		}
	}
	return reals
}
