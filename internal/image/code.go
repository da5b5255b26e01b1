// Tells the server's own code from the rest of an image.

package image

import (
	"cmp"
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/hex"
	"io"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/text"
)

// gapNoCode is for a server whose code is not in the image, or could not be told from the rest.
const gapNoCode model.GapReason = "code-not-found"

// imageFolder stands for the image's root in positions.
const imageFolder = "image"

// Code is the server that a process starts, and every package in the image.
type Code struct {
	packages.Installation
	// Compiled is the path of the server, if that is a program whose source the image does not have.
	Compiled string

	img      *Image
	dir      string   // the server's folder
	unloaded []string // its files that are pinned without being read
	modules  []model.Release
}

// Code finds the code that spec starts, and searches the image's key files for secrets. Call it before Record.
func (img *Image) Code(ctx context.Context, spec sandbox.ProcessSpec, s *model.Snapshot) *Code {
	found := img.takeInventory(ctx, s)
	entry := img.findStarts(spec, found, s)
	starts, installed := entry.starts, slices.Clone(found.units)
	c := &Code{img: img}
	server, main := &unit{Release: model.Release{Name: "/"}, dir: "."}, start{}
	for _, one := range starts {
		if one.kind != startScript && (one.kind != startCompiled || main.kind <= startCompiled) && !isPackageManager(one.path) {
			main = one
		}
	}
	var imported *unit
	workDir := img.tree.folder(spec.Dir)
	switch {
	case main.kind == startSource:
		server = found.ownerOf(img, main.path, workDir)
		imported = entry.claimImports(ctx, server, main.path)
	case main.path != "":
		c.Compiled, c.unloaded = "/"+main.path, []string{path.Base(main.path)}
		server = &unit{Release: model.Release{Name: c.Compiled}, dir: path.Dir(main.path)}
	case workDir != "" && img.isProject(workDir):
		server = found.ownerOf(img, workDir+"/.", workDir)
	case img.unread == 0 && !slices.ContainsFunc(s.Gaps, func(g model.Gap) bool { return g.Reason == gapNoCode }):
		s.AddGap(gapNoCode, "code", "the entry point leads to no JavaScript, Python or program of the server's own in the image")
	}
	// Which branch of a script runs is not known, so whatever else may be the server is read with it.
	parts := map[*unit]bool{}
	if imported != nil {
		parts[imported] = true
	}
	for _, one := range starts {
		isRival := one != main && !isPackageManager(one.path) && entry.isReplacement(one.path)
		if isRival && main.kind == startSource && (one.kind == startGo || one.kind == startCompiled) {
			s.AddGap(model.GapNotFollowed, "tools", "the server may be a compiled program, /"+one.path+", whose code mcpvet cannot read")
		}
		if build := img.goBuild(one.path); one.kind == startGo && build != nil {
			c.modules = append(c.modules, goModules(build)...)
			if one == main && build.Main.Path != "" {
				server.Name, server.Version = build.Main.Path, build.Main.Version
			}
		} else if one.kind != startCompiled && !isPackageManager(one.path) && !server.holds(one.path) {
			owner := found.ownerOf(img, one.path, workDir) // so that it is inspected and pinned too
			if one.kind == startSource && main.kind == startSource && (isRival || !slices.Contains(installed, owner)) {
				parts[owner] = true
			}
		}
	}
	c.dir = server.dir
	shown := func(u *unit) string {
		if len(parts) > 0 && !u.site { // each keeps its place, so that the imports between them lead somewhere
			return path.Join(imageFolder, u.dir)
		} else if u == server {
			return "."
		}
		return u.shownFrom(server)
	}
	c.Server = img.installed(server, shown(server), func(name string) { c.unloaded = append(c.unloaded, name) })
	for _, u := range found.units {
		if u != server && (len(u.files) > 0 || u.Ecosystem != "") {
			p := img.installed(u, shown(u), func(string) {})
			p.PartOfServer = parts[u]
			c.Dependencies = append(c.Dependencies, p)
		}
	}
	for _, real := range found.keyFiles {
		if !server.holds(real) { // those are searched with its source
			img.searchFile(real, "The file is in the image.")
		}
	}
	if imported != nil {
		for _, real := range imported.files {
			starts = append(starts, start{startSource, real})
		}
	}
	c.checkMounts(spec.Root.Mounts, starts, server, s)
	return c
}

func isPackageManager(real string) bool {
	const programs text.WordList = "uv uvx yarn.js yarn"
	for dir := real; dir != "."; dir = path.Dir(dir) {
		if packageManager().MatchString(dir) {
			return true
		}
	}
	return programs.Has(path.Base(real))
}

func (u *unit) holds(real string) bool {
	return isWithin(u.dir, real) && slices.Contains(u.files, within(u.dir, real))
}

// shownFrom gives a package the place that it would have in an installation of the server, and any other its own.
func (u *unit) shownFrom(server *unit) string {
	if u.site {
		return packages.SiteFolder
	}
	top := server.dir
	if before, _, nested := strings.Cut("/"+server.dir, "/node_modules/"); nested {
		top = cmp.Or(strings.TrimPrefix(before, "/"), ".")
	}
	for ; !isWithin(path.Join(top, "node_modules"), u.dir); top = path.Dir(top) {
		if top == "." {
			return path.Join(imageFolder, u.dir)
		}
	}
	return within(top, u.dir)
}

// ownerOf returns the package that holds a file. For a file of none it adds a unit: its project, or the file alone.
func (found *inventory) ownerOf(img *Image, real, workDir string) *unit {
	for _, u := range found.units {
		if u.holds(real) {
			return u
		}
	}
	u := &unit{Release: model.Release{Name: clean(real)}, dir: path.Dir(real), files: []string{path.Base(real)}}
	if dir := img.projectOf(real, workDir); dir != "" {
		u = &unit{Release: img.projectRelease(dir), dir: dir, files: img.filesBelow(dir)}
		if name := within(dir, real); path.Base(real) != "." && !slices.Contains(u.files, name) {
			u.files = append(u.files, name) // it lies in a folder that a walk leaves out
		}
	}
	found.units = append(found.units, u)
	return u
}

// sharedFolder matches the folders that hold more than any one project.
var sharedFolder = text.LazyRegexp(`^(?:(?:usr/(?:local/)?)?(?:s?bin|lib\w*|share|src|etc)|usr|usr/local|opt|home|var|var/lib|tmp)$`)

// projectOf returns the outermost folder above a file that has a manifest or is the working folder, which takes in
// a workspace's other packages. Failing that it is the file's own, or "" if other programs share that.
func (img *Image) projectOf(real, workDir string) (project string) {
	own := path.Dir(real)
	if !sharedFolder().MatchString(own) && (own != "." || isCode(real) || img.isProject(own)) {
		project = own
	}
	for dir := own; dir != "." && !sharedFolder().MatchString(dir); dir = path.Dir(dir) {
		if dir == workDir || img.isProject(dir) {
			project = dir
		}
	}
	return project
}

func (img *Image) isProject(dir string) bool {
	return slices.ContainsFunc([]string{"package.json", "pyproject.toml", "setup.py", "requirements.txt", "deno.json"},
		func(name string) bool { return img.tree.file(dir+"/"+name) != "" })
}

func (img *Image) projectRelease(dir string) model.Release {
	if r := img.nodeRelease(dir); r.Ecosystem != "" {
		return r
	}
	manifest, _ := document.ParseTOMLFile(&text.File{Name: "pyproject.toml", Text: img.tree.start(dir+"/pyproject.toml", smallFileBytes)})
	return release(model.EcosystemPyPI, manifest.Get("project", "name").Str(), manifest.Get("project", "version").Str(), dir)
}

// checkMounts adds a gap for a mount that would put the host's files in place of code that was read.
func (c *Code) checkMounts(mounts []sandbox.Mount, starts []start, server *unit, s *model.Snapshot) {
	for _, m := range mounts {
		target, info := c.img.tree.resolve(m.Target)
		if m.Kind == sandbox.Volume || info == nil {
			continue
		}
		isCovered := func(name string) bool { return isCode(name) && isWithin(target, path.Join(server.dir, name)) }
		if slices.ContainsFunc(starts, func(one start) bool { return isWithin(target, one.path) }) ||
			slices.ContainsFunc(server.files, isCovered) || strings.Contains(target, "node_modules") || strings.Contains(target, "-packages") {
			s.AddGap(gapRunOption, m.Target, "a mount puts files of the host in place of the server's code, and those were not read")
		}
	}
}

// goBuild returns what the Go compiler recorded in a program, or nil.
func (img *Image) goBuild(real string) (info *buildinfo.BuildInfo) {
	file, err := img.tree.root.Open(real)
	if err != nil {
		return nil
	}
	defer file.Close()
	defer func() { recover() }() // package debug/elf does not promise to withstand a hostile file
	info, _ = buildinfo.Read(file)
	return info
}

// goModules lists a program's modules and its standard library, as advisories name them.
func goModules(build *buildinfo.BuildInfo) (modules []model.Release) {
	for _, m := range append(build.Deps[:min(len(build.Deps), limits.Dependencies)], &build.Main) {
		if m = cmp.Or(m.Replace, m); strings.HasPrefix(m.Version, "v") { // a folder, or a build of a checkout, has none
			modules = append(modules, release(model.EcosystemGo, m.Path, m.Version, ""))
		}
	}
	if m := goRelease().FindStringSubmatch(build.GoVersion); m != nil {
		modules = append(modules, model.Release{Ecosystem: model.EcosystemGo, Name: "stdlib", Version: "v" + m[1] + cmp.Or(m[2], ".0")})
	}
	return modules
}

var goRelease = text.LazyRegexp(`^go(\d{1,4}\.\d{1,4})(\.\d{1,4})?`)

// Inspect judges and pins every package, and lists them all as the server's dependencies.
func (c *Code) Inspect(ctx context.Context, code packages.ServerCode, s *model.Snapshot) {
	c.Installation.Inspect(ctx, code, s)
	for _, name := range c.unloaded {
		s.Code.Files[strings.ToValidUTF8(name, "\ufffd")] = c.img.digestOfFile(path.Join(c.dir, name))
	}
	releases := []model.Release{c.Server.Release}
	for _, p := range c.Dependencies {
		releases = append(releases, p.Release)
	}
	listed := map[model.Release]bool{}
	for _, r := range append(releases, c.modules...) {
		if r.Ecosystem == "" || listed[r] {
			continue
		}
		listed[r], s.Dependencies = true, append(s.Dependencies, model.Dependency{Release: r})
		if r.Ecosystem == model.EcosystemGo && r.Name != c.Server.Name {
			s.Code.Dependencies = append(s.Code.Dependencies, model.CodeUnit{Name: r.Name, Version: r.Version})
		}
	}
}

func (img *Image) digestOfFile(real string) string {
	hash := sha256.New()
	if file, err := img.tree.root.Open(real); err == nil {
		io.Copy(hash, file)
		file.Close()
	}
	return hex.EncodeToString(hash.Sum(nil))
}
