package install

import (
	"encoding/csv"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/text"
)

// installerMetadata are the files of a .dist-info folder that the installer writes, each in its own way.
var installerMetadata = text.WordSet("RECORD INSTALLER REQUESTED direct_url.json uv_cache.json")

// listSite divides the files of site-packages among the distributions, by their RECORDs.
// A file that none claims counts as the server's, so that nothing goes unread.
func (p *pythonInstaller) listSite() error {
	files, err := filesBelow(p.site, func(string) bool { return false })
	if err != nil {
		return err
	}
	var all []*packages.Installed
	var server *packages.Installed
	owners := map[string]*packages.Installed{}
	for _, name := range files {
		stem, isRecord := strings.CutSuffix(name, ".dist-info/RECORD")
		if !isRecord || strings.Contains(stem, "/") {
			continue
		}
		// The installer has checked the folder's name against the wheel's.
		dash := strings.LastIndexByte(stem, '-')
		one := &packages.Installed{Dir: p.site, Shown: packages.SiteFolder, Release: model.Release{
			Ecosystem: model.EcosystemPyPI, Name: model.EcosystemPyPI.CanonicalName(stem[:max(0, dash)]), Version: stem[dash+1:],
		}}
		if one.Name == model.EcosystemPyPI.CanonicalName(p.server) {
			server = one
		}
		all = append(all, one)
		for _, owned := range recordedFiles(filepath.Join(p.site, name)) {
			owners[owned] = one
		}
	}
	if server == nil {
		return fmt.Errorf("%s did not install %s", p.tree.Installer, p.server)
	}
	launchers := launchersOf(p.site, files)
	for _, name := range files {
		folder, base := path.Split(name)
		isMetadata := name == ".lock" || strings.HasSuffix(folder, ".dist-info/") && installerMetadata[base]
		if isMetadata || folder == "bin/" && slices.Contains(launchers, strings.TrimSuffix(base, ".exe")) {
			continue
		}
		owner := owners[name]
		if owner == nil {
			owner = server
		}
		owner.Files = append(owner.Files, name)
	}
	server.Shown = "."
	p.tree.Server = *server
	for _, one := range all {
		if one != server {
			p.tree.Dependencies = append(p.tree.Dependencies, *one)
		}
	}
	return nil
}

// recordedFiles returns the paths in a RECORD. pip writes those of scripts as if they lay above site-packages.
func recordedFiles(record string) (names []string) {
	file, err := os.Open(record)
	if err != nil {
		return nil
	}
	defer file.Close()
	rows := csv.NewReader(file)
	rows.FieldsPerRecord = -1
	for {
		row, err := rows.Read()
		if err != nil {
			return names
		}
		names = append(names, strings.ReplaceAll(path.Clean(row[0]), "../", ""))
	}
}

// launchersOf names the scripts that the installer writes for the entry points among some files.
func launchersOf(site string, installed []string) (names []string) {
	for _, name := range installed {
		if !strings.HasSuffix(name, ".dist-info/entry_points.txt") {
			continue
		}
		file, err := files.Read(filepath.Join(site, name))
		if err != nil {
			continue
		}
		section := ""
		for line := range strings.Lines(file.Text) {
			key, _, assigns := strings.Cut(line, "=")
			if key = strings.TrimSpace(key); strings.HasPrefix(key, "[") {
				section = key
			} else if assigns && (section == "[console_scripts]" || section == "[gui_scripts]") {
				names = append(names, key)
			}
		}
	}
	return names
}
