// The npm and Python packages that are installed anywhere in an image.

package image

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/text"
)

// A unit is a package, or a project's folder.
type unit struct {
	model.Release
	dir   string   // a real path
	files []string // within dir
	site  bool     // dir is a folder of Python packages, which it shares with others
}

// An inventory is what one walk of an image finds.
type inventory struct {
	units    []*unit
	sites    []string
	keyFiles []string
}

// packageManager matches the managers that base images bring along. They and their dependencies are part of the distribution.
var packageManager = text.LazyRegexp(`(?:^|/)lib/node_modules/(?:npm|corepack|yarn|pnpm)$`)

func (img *Image) takeInventory(ctx context.Context, s *model.Snapshot) *inventory {
	found := &inventory{}
	walker := files.Walker{
		List: img.tree.list, Skip: files.ToolCache | files.SharedCache,
		Enter: func(name string, _ fs.DirEntry, byDefault bool) bool {
			return byDefault && !packageManager().MatchString(name) && !slices.Contains(found.sites, path.Dir(name))
		},
	}
	for dir := range walker.Walk(".") {
		if ctx.Err() != nil {
			break
		}
		if dir.Err != nil {
			s.AddGap(model.GapUnreadable, "/"+dir.Path, files.Error("/"+dir.Path, dir.Err).Error())
		}
		if isNodePackage(dir.Path) {
			found.units = append(found.units, &unit{Release: img.nodeRelease(dir.Path), dir: dir.Path, files: img.filesBelow(dir.Path)})
		} else if isSite(dir) {
			found.sites, found.units = append(found.sites, dir.Path), append(found.units, img.pythonUnits(dir)...)
		}
		if img.isOthers(dir.Path) {
			continue
		}
		for _, entry := range dir.Entries {
			if entry.Type().IsRegular() && isKeyFile(dir.PathOf(entry)) {
				found.keyFiles = append(found.keyFiles, dir.PathOf(entry))
			}
		}
	}
	return found
}

// isNodePackage reports whether a folder is node_modules/NAME or node_modules/@SCOPE/NAME.
func isNodePackage(dir string) bool {
	name, parent := path.Base(dir), path.Dir(dir)
	if strings.HasPrefix(path.Base(parent), "@") {
		parent = path.Dir(parent)
	}
	return path.Base(parent) == "node_modules" && name[0] != '.' && name[0] != '@'
}

// A nodeManifest is a package.json.
type nodeManifest struct {
	Name, Version, Main string
	Scripts             map[string]string
}

// nodeManifest returns as much as can be read.
func (img *Image) nodeManifest(dir string) (m nodeManifest) {
	json.Unmarshal([]byte(strings.TrimPrefix(img.tree.start(dir+"/package.json", smallFileBytes), "\ufeff")), &m)
	return m
}

func (img *Image) nodeRelease(dir string) model.Release {
	m := img.nodeManifest(dir)
	return release(model.EcosystemNPM, m.Name, m.Version, dir)
}

// release names a unit by its folder if it does not name itself.
func release(ecosystem model.Ecosystem, name, version, dir string) model.Release {
	if name == "" {
		return model.Release{Name: clean(dir)}
	}
	return model.Release{
		Ecosystem: ecosystem, Name: text.Clip(name, limits.EntryNameBytes), Version: text.Clip(version, limits.VersionBytes),
	}
}

// filesBelow lists the regular files of a project or a package, without the packages that are installed in it.
// A project at the root shares that with the distribution.
func (img *Image) filesBelow(dir string) (names []string) {
	walker := files.Walker{
		List: img.tree.list, Skip: files.VersionControl | files.Installed | files.ToolCache | files.SharedCache,
		Enter: func(name string, _ fs.DirEntry, byDefault bool) bool { return byDefault && !systemFolders.Has(name) },
	}
	for folder := range walker.Walk(dir) {
		for _, entry := range folder.Entries {
			if entry.Type().IsRegular() {
				names = append(names, within(dir, folder.PathOf(entry)))
			}
		}
	}
	return names
}

const systemFolders text.WordList = "bin boot dev etc home lib lib32 lib64 libx32 media mnt opt proc root run sbin srv sys tmp usr var"

// within gives a real path from a folder that holds it.
func within(dir, real string) string { return strings.TrimPrefix(real, dir+"/") }

func isWithin(dir, real string) bool {
	return dir == "." || real == dir || strings.HasPrefix(real, dir+"/")
}

func isMetadata(entry fs.DirEntry) bool {
	return strings.HasSuffix(entry.Name(), ".dist-info") || strings.HasSuffix(entry.Name(), ".egg-info")
}

// isSite also knows the folder of pip install --target, by the metadata of wheels in it.
func isSite(dir files.Folder) bool {
	return strings.HasSuffix(dir.Path, "/site-packages") || strings.HasSuffix(dir.Path, "/dist-packages") ||
		dir.Path != "." && slices.ContainsFunc(dir.Entries, func(entry fs.DirEntry) bool { return strings.HasSuffix(entry.Name(), ".dist-info") })
}

// pythonUnits divides the files of a site among its distributions. The last unit holds what none of them claims.
func (img *Image) pythonUnits(site files.Folder) (units []*unit) {
	owners := map[string]*unit{} // by file, or by top-level name
	for _, entry := range site.Entries {
		if !isMetadata(entry) {
			continue
		}
		info := site.PathOf(entry)
		read := func(name string) string { return img.tree.start(info+name, limits.ManifestBytes) }
		metadata := cmp.Or(read("/METADATA"), read("/PKG-INFO"), read(""))
		u := &unit{Release: release(model.EcosystemPyPI, header(metadata, "Name"), header(metadata, "Version"), info), dir: site.Path, site: true}
		if u.Ecosystem != "" {
			u.Name = u.Key().Name
		}
		units, owners[entry.Name()] = append(units, u), u
		record := read("/RECORD")
		rows := csv.NewReader(strings.NewReader(record))
		rows.FieldsPerRecord = -1
		for row, err := rows.Read(); err == nil; row, err = rows.Read() {
			owners[path.Clean(row[0])] = u
		}
		if record == "" { // a distribution's own packages have none
			for _, top := range append(strings.Fields(read("/top_level.txt")), strings.ReplaceAll(u.Name, "-", "_")) {
				owners[top], owners[top+".py"] = u, u
			}
		}
	}
	rest := &unit{Release: model.Release{Name: clean(site.Path)}, dir: site.Path, site: true}
	for _, name := range img.filesBelow(site.Path) {
		top, _, _ := strings.Cut(name, "/")
		owner := cmp.Or(owners[name], owners[top], rest)
		owner.files = append(owner.files, name)
	}
	return append(units, rest)
}

// header returns a field of a Python distribution's metadata.
func header(metadata, name string) string {
	for line := range strings.Lines(metadata) {
		if key, value, _ := strings.Cut(line, ":"); strings.EqualFold(key, name) {
			return strings.TrimSpace(value)
		} else if strings.TrimRight(line, "\r\n") == "" {
			break
		}
	}
	return ""
}

// installed gives a unit to package packages, which reads its files by their paths on this machine. That is safe,
// since the paths are real ones, and the sandbox never writes to the tree. It leaves out a file too large
// to be code, and the programs for Windows that pip and setuptools carry everywhere.
func (img *Image) installed(u *unit, shown string, leftOut func(name string)) packages.Installed {
	p := packages.Installed{Release: u.Release, Dir: filepath.Join(img.Dir(), filepath.FromSlash(u.dir)), Shown: shown}
	for _, name := range u.files {
		info, err := os.Lstat(filepath.Join(p.Dir, filepath.FromSlash(name)))
		if err == nil && info.Size() > limits.SourceFileBytes && !isCode(name) || path.Ext(name) == ".exe" && img.config.OS == "linux" {
			leftOut(name)
		} else {
			p.Files = append(p.Files, name)
		}
	}
	return p
}

func isCode(name string) bool {
	const endings text.WordList = ".js .mjs .cjs .jsx .ts .mts .cts .tsx .py"
	return path.Ext(name) != "" && endings.Has(path.Ext(name))
}
