// Package packages reads a server as it is published, and runs none of its code.
//
// [DownloadRelease] resolves a release of npm, PyPI, Cargo or Go through the registry that the operator's own package
// manager would use, and [ReadLocalArchive] takes a file instead. [Download.Unpack] checks the digests and unpacks
// in memory. [Unpacked.Inspect] then looks at install scripts, native binaries and code that runs what it downloads
// or decodes. A [DependencyTree] reads the lock files and manifests of a package or of a source tree, and
// [Lookalike] tells a name that imitates a well-known one.
//
// An [Installation] is a package with all its dependencies, as an installer left them on the disk. From either,
// [ServerCode] is the part that is the server: more than one package if the first is a thin wrapper. Both are
// pinned in a [model.CodeRecord], and [CompareCode] tells two of those apart.
package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/launcher"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

const digestAnalyzer = "digest"

// ReadLocalArchive takes a file in place of a download.
func ReadLocalArchive(name string) (Download, error) {
	f, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return Download{}, fmt.Errorf("%w; -package takes %s", files.Error(name, err), coordinateForms)
	} else if err != nil {
		return Download{}, files.Error(name, err)
	}
	defer f.Close()
	tooLarge := files.Error(name, fmt.Errorf("larger than the limit of %d MB", limits.DownloadBytes>>20))
	switch info, err := f.Stat(); {
	case err != nil: // reading says what is wrong, if anything is
	case info.IsDir():
		return Download{}, fmt.Errorf("%s is a folder; scan it with -source", name)
	case info.Mode()&fs.ModeDevice != 0:
		return Download{}, fmt.Errorf("%s is a device, not an archive", name)
	case info.Size() > limits.DownloadBytes:
		return Download{}, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(f, limits.DownloadBytes+1))
	if err != nil {
		return Download{}, files.Error(name, err)
	} else if len(data) > limits.DownloadBytes {
		return Download{}, tooLarge
	}
	return Download{fetched: []packageArchive{{
		ArchiveRecord: model.ArchiveRecord{File: filepath.Base(name), Size: len(data)}, data: data,
	}}}, nil
}

// otherArchiveMark ends the name of the folder that stands for a further archive of the release.
const otherArchiveMark = "!"

// An Unpacked is the files of a release, in memory.
type Unpacked struct {
	Files packageFiles
	// roots are where each archive's files start: "." for the first, and for each other a folder named after it.
	roots     []string
	integrity string           // see model.CodeUnit
	Self      model.Dependency // has no name if a local archive does not tell
	// unpacking holds the findings and gaps from unpacking a dependency. They are reported only if it holds server code.
	unpacking model.Ledger
}

// Unpack verifies and unpacks the archives, and records in the snapshot what they are.
func (d *Download) Unpack(ctx context.Context, s *model.Snapshot) (*Unpacked, error) {
	p := &Unpacked{}
	s.Origin = &model.PackageRecord{Ecosystem: d.Ecosystem, Name: d.Name, Version: d.Version, Registry: d.Registry}
	s.AddGaps(d.skipped)
	s.Observations = append(s.Observations, launcher.Observe(d.fromProject, d.Name)...)
	var u unpacker
	contents, known := map[string]string{}, map[string]bool{}
	for i := range d.fetched {
		archive := &d.fetched[i]
		files, err := d.unpackArchive(ctx, &u, archive, s)
		s.Origin.Archives, archive.data = append(s.Origin.Archives, archive.ArchiveRecord), nil
		if err != nil {
			return nil, err
		}
		p.integrity = strings.TrimSpace(p.integrity + " " + archive.Digest)
		root := "."
		if i > 0 {
			root = strings.NewReplacer("/", "_", `\`, "_").Replace(strings.ToValidUTF8(archive.File, "_")) + otherArchiveMark
		}
		p.roots = append(p.roots, root)
		for name, content := range files {
			if !known[content] || isRunByName(name) { // of the other archives, only what is new is worth reading
				contents[path.Join(root, name)] = content
			}
		}
		if i+1 < len(d.fetched) {
			for content := range maps.Values(files) {
				known[content] = true
			}
		}
	}
	p.Files = newPackageFiles(contents, s)
	d.compareWithManifest(p, s)
	d.reportDigests(s)
	return p, nil
}

func (d *Download) unpackArchive(ctx context.Context, u *unpacker, archive *packageArchive, s *model.Snapshot) (map[string]string, error) {
	fromRegistry := d.Registry != ""
	if fromRegistry && d.Ecosystem != model.EcosystemGo {
		if err := archive.verify(d.Ecosystem, archive.digestOfBytes(d.Ecosystem)); err != nil {
			return nil, err
		}
	}
	entries, err := u.unpack(ctx, archive.data)
	switch {
	case err == nil:
	case archive == &d.fetched[0] && (len(entries) == 0 || d.Ecosystem == model.EcosystemGo): // half a module cannot be verified
		return nil, fmt.Errorf("%s: %w", archive.File, err)
	case errors.Is(err, errArchiveLimit):
		s.AddGap(model.GapLimit, archive.File, err.Error()+"; the rest was not read")
	default:
		s.AddGap(model.GapMalformed, archive.File, "the archive is damaged, and the rest was not read: "+err.Error())
	}
	layout := layoutOf(entries, isZip(archive.data))
	if d.Ecosystem == model.EcosystemNPM {
		layout = layoutWrapped
	}
	files := u.arrange(entries, layout, s)
	if archive == &d.fetched[0] {
		d.claimed = identifyPackage(files)
	}
	if !fromRegistry {
		d.Release = d.claimed.Release
		if layout == layoutGoModule {
			root, _ := cutRoot(entries[slices.IndexFunc(entries, archiveEntry.belongsToPackage)].name, true)
			d.Ecosystem = model.EcosystemGo
			d.Name, d.Version, _ = strings.Cut(root, "@")
		}
		s.Origin.Ecosystem, s.Origin.Name, s.Origin.Version = d.Ecosystem, d.Name, d.Version
	}
	switch {
	case d.Ecosystem == model.EcosystemGo:
		return files, archive.verify(model.EcosystemGo, goTreeDigest(entries))
	case !fromRegistry:
		return files, archive.verify(d.Ecosystem, archive.digestOfBytes(d.Ecosystem))
	}
	return files, nil
}

// identifyPackage reads the name and version that the files claim.
func identifyPackage(files map[string]string) model.Dependency {
	file := func(name string) *text.File {
		return &text.File{Name: name, Text: strings.TrimPrefix(files[name], "\ufeff")}
	}
	described := func(e model.Ecosystem, v document.Value) model.Dependency {
		r := model.Release{
			Ecosystem: e, Name: text.Clip(v.Get("name").Str(), limits.EntryNameBytes),
			Version: text.Clip(v.Get("version").Str(), limits.VersionBytes),
		}
		return model.Dependency{Release: r, Position: cmp.Or(v.Get("version").Position(), v.Get("name").Position())}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if name == "PKG-INFO" || strings.HasSuffix(name, ".dist-info/METADATA") && strings.Count(name, "/") == 1 {
			e := pythonMetadataIdentity(file(name))
			return model.Dependency{
				Release: model.Release{
					Ecosystem: model.EcosystemPyPI, Name: text.Clip(e.name, limits.EntryNameBytes),
					Version: text.Clip(e.version, limits.VersionBytes),
				}, Position: e.at,
			}
		}
	}
	if crate, _ := document.ParseTOMLFile(file("Cargo.toml")); crate.Get("package").Present() &&
		(files["package.json"] == "" || files["Cargo.toml.orig"] != "") {
		return described(model.EcosystemCargo, crate.Get("package"))
	}
	if manifest, err := document.ParseJSONFile(file("package.json"), document.ParseServerJSON); err == nil {
		return described(model.EcosystemNPM, manifest)
	}
	if project, _ := document.ParseTOMLFile(file("pyproject.toml")); project.Get("project").Present() {
		return described(model.EcosystemPyPI, project.Get("project"))
	}
	bundle, _ := document.ParseJSONFile(file("manifest.json"), document.ParseServerJSON)
	return described("", bundle)
}

// compareWithManifest finds a release whose archive is not what the registry describes.
func (d *Download) compareWithManifest(p *Unpacked, s *model.Snapshot) {
	claimed := d.claimed
	p.Self.Release = d.Release
	if claimed.Ecosystem == d.Ecosystem {
		p.Self.Position = claimed.Position
	}
	mismatch := model.Observation{
		Rule: ruleManifestMismatch, Subject: d.Label(), Location: model.At("manifest"), Position: claimed.Position,
	}
	switch {
	case d.Registry == "" || claimed.Ecosystem != d.Ecosystem:
	case claimed.Key() != d.Key() || !model.IsSameVersion(d.Ecosystem, claimed.Version, d.Version):
		mismatch.Quote, mismatch.Detail = model.QuoteAll(claimed.Label()), "the archive calls itself "+claimed.Label()
		s.Observe(mismatch)
	case d.hidesScripts && len(npmInstallScripts(p.Files, ".")) > 0:
		mismatch.Found, mismatch.Detail = "scripts", "the archive has install scripts that the registry's description leaves out"
		s.Observe(mismatch)
	}
	if d.withdrawn != "" {
		s.Observe(model.Observation{
			Rule: ruleWithdrawnRelease, Subject: d.Label(), Location: model.At("registry"), Position: p.Self.Position,
			Quote: model.QuoteAll(d.withdrawn),
		})
	}
}

func (d *Download) reportDigests(s *model.Snapshot) {
	i := slices.IndexFunc(d.fetched, func(a packageArchive) bool { return !a.Verified })
	switch {
	case i < 0:
		s.AddAnalyzer(digestAnalyzer, model.AnalyzerCompleted, "")
	case d.Registry == "":
		s.AddAnalyzer(digestAnalyzer, model.AnalyzerSkipped, "a local archive has no registry to compare its digest with")
	case d.Ecosystem == model.EcosystemGo:
		s.AddAnalyzer(digestAnalyzer, model.AnalyzerSkipped,
			"no checksum database was within reach through the proxy; compare the digest with a go.sum")
	default:
		s.AddAnalyzer(digestAnalyzer, model.AnalyzerUnavailable, "the registry gives no usable digest for "+d.fetched[i].File)
	}
}
