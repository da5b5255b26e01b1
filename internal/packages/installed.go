// Reads a package that an installer has put on the disk, together with all that it depends on.

package packages

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

// SiteFolder is where reports show the files of a Python server's dependencies.
const SiteFolder = "site-packages"

// An Installation is a server's package and every package that came with it.
type Installation struct {
	Server       Installed
	Dependencies []Installed
	Registry     string // of the server's package, without secrets, if the installer tells
}

// An Installed is one package on the disk.
type Installed struct {
	model.Release
	Dir       string
	Files     []string            // its regular files, by their paths within Dir
	Shown     string              // what stands for Dir in positions: "." for the server's package, as with an archive
	Archive   model.ArchiveRecord // without its size; zero if the installer does not tell
	Withdrawn string              // the publisher's message, if it is deprecated
}

// Record notes in the snapshot which releases the installation holds.
func (in *Installation) Record(s *model.Snapshot) {
	server := in.Server
	s.Origin = &model.PackageRecord{
		Ecosystem: server.Ecosystem, Name: server.Name, Version: server.Version, Registry: in.Registry,
		Archives: []model.ArchiveRecord{},
	}
	if server.Archive.Digest != "" {
		s.Origin.Archives = append(s.Origin.Archives, server.Archive)
	}
	s.Dependencies = []model.Dependency{{Release: server.Release}}
	for _, p := range in.Dependencies {
		s.Dependencies = append(s.Dependencies, model.Dependency{Release: p.Release})
	}
}

// Inspect looks at every package as [Unpacked.Inspect] looks at one, and pins them all.
// It holds one package in memory at a time.
func (in *Installation) Inspect(ctx context.Context, code ServerCode, s *model.Snapshot) {
	server := in.Server.load(s)
	server.Inspect(ctx, s)
	s.Code = &model.CodeRecord{Installed: true, Dependencies: []model.CodeUnit{}}
	s.Code.CodeUnit, s.Code.Files = server.pin()
	if in.Server.Withdrawn != "" {
		s.Observe(model.Observation{
			Rule: ruleWithdrawnRelease, Subject: in.Server.Label(), Location: model.At("registry"),
			Quote: model.QuoteAll("deprecated: " + in.Server.Withdrawn),
		})
	}
	inspected := map[string]bool{} // npm installs one release in several places
	for _, installed := range in.Dependencies {
		if ctx.Err() != nil {
			return
		}
		p := installed.load(s)
		unit, _ := p.pin()
		unit.HoldsServer = slices.ContainsFunc(code, func(held *Unpacked) bool { return held.Self == p.Self })
		if id := unit.Label() + unit.Digest; !inspected[id] {
			inspected[id] = true
			p.Inspect(ctx, s)
			s.Code.Dependencies = append(s.Code.Dependencies, unit)
		}
	}
	sortUnits(s.Code.Dependencies)
}

// ServerCode returns the server's package, with those that it hands over to if it does not hold the listed tools.
// What cannot be read is left out in silence, since [Installation.Inspect] reports it.
func (in *Installation) ServerCode(listed []string, isSDK func(name string) bool) ServerCode {
	discarded := model.NewSnapshot("", "")
	server := in.Server.load(discarded)
	alone := ServerCode{server}
	missing := server.namesNotInCode(listed)
	if len(listed) > 0 && len(missing) == 0 {
		return alone
	}
	followed := server.follow(isSDK, func(from *Unpacked, wanted model.Release) *Unpacked {
		if p := in.resolve(from.roots[0], wanted); p != nil {
			return p.load(discarded)
		}
		return nil
	})
	for _, p := range followed[1:] {
		if len(listed) == 0 || len(p.namesNotInCode(missing)) < len(missing) {
			return followed
		}
	}
	return alone
}

// resolve finds the copy of a dependency that code in a folder gets: for Node, the nearest above it.
func (in *Installation) resolve(folder string, wanted model.Release) *Installed {
	if folder == "." {
		folder = path.Join("node_modules", in.Server.Name)
	}
	for ; ; folder = path.Dir(folder) {
		for i, p := range in.Dependencies {
			if p.Shown == path.Join(folder, "node_modules", wanted.Name) || p.Shown == SiteFolder && p.Key() == wanted.Key() {
				return &in.Dependencies[i]
			}
		}
		if folder == "." {
			return nil
		}
	}
}

// load reads the package into memory, as if it had been unpacked.
func (p Installed) load(s *model.Snapshot) *Unpacked {
	contents, room := map[string]string{}, int64(limits.UnpackedBytes)
	for _, name := range p.Files {
		shown := path.Join(p.Shown, name)
		content, err := readAtMost(filepath.Join(p.Dir, name), room)
		if err != nil {
			s.AddGap(model.GapUnreadable, shown, files.Error(shown, err).Error())
			continue
		}
		contents[shown], room = content, room-int64(len(content))
	}
	return &Unpacked{Files: newPackageFiles(contents, s), roots: []string{p.Shown}, integrity: p.Archive.Digest, Self: model.Dependency{Release: p.Release}}
}

func readAtMost(name string, room int64) (string, error) {
	if info, err := os.Stat(name); err == nil && info.Size() > room {
		return "", &fs.PathError{Err: fmt.Errorf("its package passes the limit of %d MB", limits.UnpackedBytes>>20)}
	}
	content, err := os.ReadFile(name)
	return string(content), err
}
