package main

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
)

const digestAnalyzer = "digest"

// readLocalArchive takes a file in place of a download.
func readLocalArchive(name string) (download, error) {
	f, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return download{}, fmt.Errorf("%w; -package takes %s", fileError(name, err), coordinateForms)
	} else if err != nil {
		return download{}, fileError(name, err)
	}
	defer f.Close()
	tooLarge := fileError(name, fmt.Errorf("larger than the limit of %d MB", maxDownloadBytes>>20))
	if info, err := f.Stat(); err == nil && info.IsDir() {
		return download{}, fmt.Errorf("%s is a folder; scan it with -source", name)
	} else if err == nil && info.Mode()&fs.ModeDevice != 0 {
		return download{}, fmt.Errorf("%s is a device, not an archive", name)
	} else if err == nil && info.Size() > maxDownloadBytes {
		return download{}, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(f, maxDownloadBytes+1))
	if err != nil {
		return download{}, fileError(name, err)
	} else if len(data) > maxDownloadBytes {
		return download{}, tooLarge
	}
	return download{fetched: []packageArchive{{archiveRecord: archiveRecord{File: filepath.Base(name), Size: len(data)}, data: data}}}, nil
}

// otherArchiveMark ends the name of the folder that stands for a further archive of the release.
const otherArchiveMark = "!"

// An unpackedPackage is the files of a release, in memory.
type unpackedPackage struct {
	files packageFiles
	// roots are where each archive's files start: "." for the first, and for each other a folder named after it.
	roots []string
	self  dependency // has no name if a local archive does not tell
}

// unpack verifies and unpacks the archives, and records in the snapshot what they are.
func (d *download) unpack(ctx context.Context, s *snapshot) (*unpackedPackage, error) {
	p := &unpackedPackage{}
	s.origin = &packageRecord{Ecosystem: d.ecosystem, Name: d.name, Version: d.version, Registry: d.registry}
	s.gaps = append(s.gaps, d.skipped...)
	var u unpacker
	contents, known := map[string]string{}, map[string]bool{}
	for i := range d.fetched {
		archive := &d.fetched[i]
		files, err := d.unpackArchive(ctx, &u, archive, s)
		s.origin.Archives, archive.data = append(s.origin.Archives, archive.archiveRecord), nil
		if err != nil {
			return nil, err
		}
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
	p.files = newPackageFiles(contents, s)
	d.compareWithManifest(p, s)
	d.reportDigests(s)
	return p, nil
}

func (d *download) unpackArchive(ctx context.Context, u *unpacker, archive *packageArchive, s *snapshot) (map[string]string, error) {
	fromRegistry := d.registry != ""
	if fromRegistry && d.ecosystem != ecosystemGo {
		if err := archive.verify(d.ecosystem, archive.digestOfBytes(d.ecosystem)); err != nil {
			return nil, err
		}
	}
	entries, err := u.unpack(ctx, archive.data)
	switch {
	case err == nil:
	case archive == &d.fetched[0] && (len(entries) == 0 || d.ecosystem == ecosystemGo): // half a module cannot be verified
		return nil, fmt.Errorf("%s: %w", archive.File, err)
	case errors.Is(err, errArchiveLimit):
		s.addGap(gapLimit, archive.File, err.Error()+"; the rest was not read")
	default:
		s.addGap(gapMalformed, archive.File, "the archive is damaged, and the rest was not read: "+err.Error())
	}
	layout := layoutOf(entries, isZip(archive.data))
	if d.ecosystem == ecosystemNPM {
		layout = layoutWrapped
	}
	files := u.arrange(entries, layout, s)
	if archive == &d.fetched[0] {
		d.claimed = identifyPackage(files)
	}
	if !fromRegistry {
		d.release = d.claimed.release
		if layout == layoutGoModule {
			root, _ := cutRoot(entries[slices.IndexFunc(entries, archiveEntry.belongsToPackage)].name, true)
			d.ecosystem = ecosystemGo
			d.name, d.version, _ = strings.Cut(root, "@")
		}
		s.origin.Ecosystem, s.origin.Name, s.origin.Version = d.ecosystem, d.name, d.version
	}
	switch {
	case d.ecosystem == ecosystemGo:
		return files, archive.verify(ecosystemGo, goTreeDigest(entries))
	case !fromRegistry:
		return files, archive.verify(d.ecosystem, archive.digestOfBytes(d.ecosystem))
	}
	return files, nil
}

// identifyPackage reads the name and version that the files claim.
func identifyPackage(files map[string]string) dependency {
	file := func(name string) *textFile {
		return &textFile{name: name, text: strings.TrimPrefix(files[name], "\ufeff")}
	}
	described := func(e ecosystem, v jsonValue) dependency {
		r := release{e, clip(v.get("name").str(), maxEntryNameBytes), clip(v.get("version").str(), maxVersionBytes)}
		return dependency{release: r, position: cmp.Or(v.get("version").position(), v.get("name").position())}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if name == "PKG-INFO" || strings.HasSuffix(name, ".dist-info/METADATA") && strings.Count(name, "/") == 1 {
			e := pythonMetadataIdentity(file(name))
			return dependency{release: release{ecosystemPyPI, clip(e.name, maxEntryNameBytes), clip(e.version, maxVersionBytes)}, position: e.at}
		}
	}
	if crate, _ := parseTOMLFile(file("Cargo.toml")); crate.get("package").present() && (files["package.json"] == "" || files["Cargo.toml.orig"] != "") {
		return described(ecosystemCargo, crate.get("package"))
	}
	if manifest, err := parseJSONFile(file("package.json"), parseServerJSON); err == nil {
		return described(ecosystemNPM, manifest)
	}
	if project, _ := parseTOMLFile(file("pyproject.toml")); project.get("project").present() {
		return described(ecosystemPyPI, project.get("project"))
	}
	bundle, _ := parseJSONFile(file("manifest.json"), parseServerJSON)
	return described("", bundle)
}

// compareWithManifest finds a release whose archive is not what the registry describes.
func (d *download) compareWithManifest(p *unpackedPackage, s *snapshot) {
	claimed := d.claimed
	p.self.release = d.release
	if claimed.ecosystem == d.ecosystem {
		p.self.position = claimed.position
	}
	mismatch := observation{rule: ruleManifestMismatch, subject: d.label(), location: "manifest", position: claimed.position}
	switch {
	case d.registry == "" || claimed.ecosystem != d.ecosystem:
	case claimed.key() != d.key() || !isSameVersion(d.ecosystem, claimed.version, d.version):
		mismatch.quote, mismatch.detail = quoteAll(claimed.label()), "the archive calls itself "+claimed.label()
		s.observe(mismatch)
	case d.hidesScripts && len(npmInstallScripts(p.files, ".")) > 0:
		mismatch.found, mismatch.detail = "scripts", "the archive has install scripts that the registry's description leaves out"
		s.observe(mismatch)
	}
	if d.withdrawn != "" {
		s.observe(observation{rule: ruleWithdrawnRelease, subject: d.label(), location: "registry", position: p.self.position, quote: quoteAll(d.withdrawn)})
	}
}

func (d *download) reportDigests(s *snapshot) {
	i := slices.IndexFunc(d.fetched, func(a packageArchive) bool { return !a.Verified })
	switch {
	case i < 0:
		s.addAnalyzer(digestAnalyzer, analyzerCompleted, "")
	case d.registry == "":
		s.addAnalyzer(digestAnalyzer, analyzerSkipped, "a local archive has no registry to compare its digest with")
	case d.ecosystem == ecosystemGo:
		s.addAnalyzer(digestAnalyzer, analyzerSkipped, "no checksum database was within reach through the proxy; compare the digest with a go.sum")
	default:
		s.addAnalyzer(digestAnalyzer, analyzerUnavailable, "the registry gives no usable digest for "+d.fetched[i].File)
	}
}
