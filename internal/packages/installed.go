// Reads a package that an installer has put on the disk, together with all that it depends on.

package packages

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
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
	// PartOfServer is for files that the server imports from beyond its folder, and that are no package.
	PartOfServer bool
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

// Names lists the installed packages, the server's first.
func (in *Installation) Names() []string {
	names := []string{in.Server.Name}
	for _, p := range in.Dependencies {
		names = append(names, p.Name)
	}
	return names
}

// An Inspection is the work of [Installation.StartInspection], under way.
type Inspection struct {
	in       *Installation
	packages []inspectedPackage // the server's first
	done     chan struct{}
}

type inspectedPackage struct {
	unit  model.CodeUnit
	files map[string]string
	found *model.Snapshot // nil if the scan was cancelled first
}

// StartInspection looks at every package as [Unpacked.Inspect] looks at one, and pins them all. It works in the
// background, so that the server can be listed meanwhile. Each worker holds one package in memory at a time.
func (in *Installation) StartInspection(ctx context.Context) *Inspection {
	const mostWorkers = 4
	all := append([]Installed{in.Server}, in.Dependencies...)
	run := &Inspection{in: in, packages: make([]inspectedPackage, len(all)), done: make(chan struct{})}
	go func() {
		defer close(run.done)
		model.InParallel(len(all), min(mostWorkers, runtime.GOMAXPROCS(0)), func(i int) {
			if ctx.Err() != nil {
				return
			}
			one := inspectedPackage{found: model.NewSnapshot("", "")}
			p := all[i].load(one.found)
			if one.unit, one.files = p.pin(); i > 0 {
				one.files = nil
			}
			p.Inspect(ctx, one.found)
			run.packages[i] = one
		})
	}()
	return run
}

// Inspect is an inspection with nothing to do meanwhile.
func (in *Installation) Inspect(ctx context.Context, code ServerCode, s *model.Snapshot) {
	in.StartInspection(ctx).Finish(code, s)
}

// Wait returns when the inspection needs the files no longer.
func (run *Inspection) Wait() { <-run.done }

// Finish waits for the inspection, and adds its outcome to the snapshot.
func (run *Inspection) Finish(code ServerCode, s *model.Snapshot) {
	run.Wait()
	s.Code = &model.CodeRecord{Installed: true, Dependencies: []model.CodeUnit{}}
	recorded := map[string]bool{} // npm installs one release in several places
	for i, one := range run.packages {
		id := one.unit.Label() + one.unit.Digest
		if one.found == nil || recorded[id] {
			continue
		}
		s.Absorb(one.found.Ledger)
		s.Secrets.Merge(one.found.Secrets)
		if i == 0 {
			s.Code.CodeUnit, s.Code.Files = one.unit, one.files
			continue
		}
		release := run.in.Dependencies[i-1].Release
		one.unit.HoldsServer = slices.ContainsFunc(code, func(held *Unpacked) bool { return held.Self.Release == release })
		recorded[id], s.Code.Dependencies = true, append(s.Code.Dependencies, one.unit)
	}
	sortUnits(s.Code.Dependencies)
	if server := run.in.Server; server.Withdrawn != "" {
		s.Observe(model.Observation{
			Rule: ruleWithdrawnRelease, Subject: server.Label(), Location: model.At("registry"),
			Quote: model.QuoteAll("deprecated: " + server.Withdrawn),
		})
	}
}

// ServerCode returns the server's package and its parts, with those that it hands over to if they do not hold the listed tools.
// What cannot be read is left out in silence, since the inspection reports it.
func (in *Installation) ServerCode(listed []string, isSDK func(name string) bool) ServerCode {
	discarded := model.NewSnapshot("", "")
	server := in.Server.load(discarded)
	alone := ServerCode{server}
	missing := server.namesNotInCode(listed)
	for _, p := range in.Dependencies {
		if p.PartOfServer {
			part := p.load(discarded)
			alone, missing = append(alone, part), part.namesNotInCode(missing)
		}
	}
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
			return append(alone, followed[1:]...)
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
