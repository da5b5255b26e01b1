package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

var (
	npmNameShape    = lazyRegexp(`^(@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*$`)
	plainNameShape  = lazyRegexp(`^[A-Za-z0-9][\w.-]*$`)
	goModuleShape   = lazyRegexp(`^[a-z0-9-]+\.[a-z0-9.-]+(/[\w~-][\w.~-]*)*$`)
	versionTagShape = lazyRegexp(`^[A-Za-z0-9][\w.+!-]*$`)
	pythonExtras    = lazyRegexp(`\[[\w,. -]*\]`)
)

const coordinateForms = "npm:NAME[@VERSION], pypi:NAME[@VERSION], cargo:NAME[@VERSION], go:MODULE[@VERSION] or the path of an archive"

// parseCoordinate reads what -package was given. It returns the zero release for a path.
func parseCoordinate(text string) (release, error) {
	prefix, rest, _ := strings.Cut(text, ":")
	var r release
	for _, e := range ecosystems {
		if strings.EqualFold(prefix, e.prefix()) && prefix != text {
			r.ecosystem = e
		}
	}
	shape := plainNameShape
	switch r.ecosystem {
	case "":
		if strings.HasPrefix(rest, "//") {
			return r, errors.New("takes no URL: download the archive, and give its path")
		}
		return r, nil
	case ecosystemMaven:
		return r, errors.New("a Maven artifact holds no source; use -source on its project")
	case ecosystemNPM:
		shape = npmNameShape
	case ecosystemGo:
		shape = goModuleShape
	case ecosystemPyPI:
		rest = strings.Replace(pythonExtras().ReplaceAllString(rest, ""), "==", "@", 1)
	}
	r.name, r.version = splitNPMSpec(rest)
	switch {
	case !shape().MatchString(r.name) || len(r.name) > maxEntryNameBytes:
		return r, fmt.Errorf("not the name of a package on %s; give %s", r.ecosystem, coordinateForms)
	case r.name != rest && (!versionTagShape().MatchString(r.version) || len(r.version) > maxVersionBytes):
		return r, errors.New("give one exact version after the @, not a range, or leave it out for the latest")
	case r.version == "latest":
		r.version = ""
	}
	return r, nil
}

// A publishedRelease is what a registry says of one release.
type publishedRelease struct {
	release
	archives  []publishedArchive // the one that an installer prefers comes first
	withdrawn string             // the publisher's word, if it is yanked or deprecated
	// hidesScripts means that the registry's description has no install scripts in it.
	hidesScripts bool
}

type publishedArchive struct {
	file   string
	urls   []*url.URL // the next is tried if one is not found
	digest archiveDigest
}

// A registry is one address that may have the package.
type registry struct {
	webService
	web *fetcher
	// nextOnError means that any failure, not just an absence, passes the question to the next registry.
	nextOnError bool
	checksums   string // the name of Go's checksum database, if it may be asked
}

// A registryKind is the protocol and the settings of one ecosystem.
type registryKind struct {
	locate  func(registrySettings, release) ([]registry, error)
	resolve func(context.Context, registry, release) (publishedRelease, error)
}

func registryKindOf(e ecosystem) registryKind {
	switch e {
	case ecosystemPyPI:
		return registryKind{locatePyPI, resolvePyPI}
	case ecosystemCargo:
		return registryKind{locateCargo, resolveCargo}
	case ecosystemGo:
		return registryKind{locateGoProxies, resolveGoModule}
	}
	return registryKind{locateNPM, resolveNPM}
}

// A packageArchive is an archive in memory, and what is recorded of it.
type packageArchive struct {
	archiveRecord
	data     []byte
	expected archiveDigest
}

// A download is a release as it came from a registry, or a local archive.
type download struct {
	publishedRelease
	registry string
	fetched  []packageArchive
	claimed  dependency // what the first archive says that it is
	skipped  []gap      // archives that could not be had
}

// downloadRelease asks the operator's registries in turn.
func downloadRelease(ctx context.Context, web *fetcher, settings registrySettings, wanted release) (download, error) {
	kind := registryKindOf(wanted.ecosystem)
	registries, err := kind.locate(settings, wanted)
	if err != nil {
		return download{}, err
	}
	var d download
	for _, r := range registries {
		r.web = web
		d = download{registry: r.shown()}
		if d.publishedRelease, err = kind.resolve(ctx, r, wanted); err == nil {
			err = d.fetchArchives(ctx, r)
		}
		if err == nil || !isNotFound(err) && !r.nextOnError {
			break
		}
	}
	if isNotFound(err) {
		err = fmt.Errorf("not found (%w); check the name and the version, and for a private package the credentials", err)
	}
	return d, err
}

func (d *download) fetchArchives(ctx context.Context, r registry) error {
	room := maxDownloadBytes
	for i, archive := range d.archives {
		var answer fetched
		err := fmt.Errorf("past the limit of %d archives or %d MB for one release", maxPackageArchives, maxDownloadBytes>>20)
		for _, address := range archive.urls {
			if i >= maxPackageArchives || room == 0 {
				break
			}
			if answer, err = r.web.fetch(ctx, fetchRequest{service: r.webService, url: address, limit: room}); !isNotFound(err) {
				break
			}
		}
		switch {
		case err == nil:
			room -= len(answer.body)
			d.fetched = append(d.fetched, packageArchive{archiveRecord{File: archive.file, Size: len(answer.body)}, answer.body, archive.digest})
		case i == 0:
			return fmt.Errorf("%s: %w", archive.file, err)
		default:
			d.skipped = append(d.skipped, gap{gapUnreadable, archive.file, "not downloaded: " + err.Error()})
		}
	}
	return nil
}

// archiveURL resolves an address that a registry gave.
func archiveURL(base *url.URL, address string) (*url.URL, error) {
	u, err := base.Parse(address)
	if err != nil || address == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the registry gives no HTTP address for the archive")
	}
	return u, nil
}

func noSuchVersion(wanted release, known []string) error {
	if latest := latestVersion(wanted.ecosystem, known); latest != "" && wanted.version != "" {
		return fmt.Errorf("the registry has no version %s; give an exact one, such as %s", wanted.version, latest)
	}
	return fmt.Errorf("the registry has no %s to download", cmp.Or(wanted.version, "release"))
}
