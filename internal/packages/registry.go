package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"mcpvet/internal/launcher"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

var (
	npmNameShape    = text.LazyRegexp(`^(@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*$`)
	plainNameShape  = text.LazyRegexp(`^[A-Za-z0-9][\w.-]*$`)
	goModuleShape   = text.LazyRegexp(`^[a-z0-9-]+\.[a-z0-9.-]+(/[\w~-][\w.~-]*)*$`)
	versionTagShape = text.LazyRegexp(`^[A-Za-z0-9][\w.+!-]*$`)
	pythonExtras    = text.LazyRegexp(`\[[\w,. -]*\]`)
)

const coordinateForms = "npm:NAME[@VERSION], pypi:NAME[@VERSION], cargo:NAME[@VERSION], go:MODULE[@VERSION] or the path of an archive"

// ParseCoordinate reads what -package was given. It returns the zero release for a path.
func ParseCoordinate(text string) (model.Release, error) {
	prefix, rest, _ := strings.Cut(text, ":")
	var r model.Release
	for _, e := range model.Ecosystems {
		if strings.EqualFold(prefix, e.Prefix()) && prefix != text {
			r.Ecosystem = e
		}
	}
	shape := plainNameShape
	switch r.Ecosystem {
	case "":
		if strings.HasPrefix(rest, "//") {
			return r, errors.New("takes no URL: download the archive, and give its path")
		}
		return r, nil
	case model.EcosystemMaven:
		return r, errors.New("a Maven artifact holds no source; use -source on its project")
	case model.EcosystemNPM:
		shape = npmNameShape
	case model.EcosystemGo:
		shape = goModuleShape
	case model.EcosystemPyPI:
		rest = strings.Replace(pythonExtras().ReplaceAllString(rest, ""), "==", "@", 1)
	}
	r.Name, r.Version = splitNPMSpec(rest)
	switch {
	case !shape().MatchString(r.Name) || len(r.Name) > limits.EntryNameBytes:
		return r, fmt.Errorf("not the name of a package on %s; give %s", r.Ecosystem, coordinateForms)
	case r.Name != rest && (!versionTagShape().MatchString(r.Version) || len(r.Version) > limits.VersionBytes):
		return r, errors.New("give one exact version after the @, not a range, or leave it out for the latest")
	case r.Version == "latest" && r.Ecosystem != model.EcosystemNPM: // to npm, the tag and no version differ
		r.Version = ""
	}
	return r, nil
}

// A publishedRelease is what a registry says of one release.
type publishedRelease struct {
	model.Release
	archives  []publishedArchive // the one that an installer prefers comes first
	withdrawn string             // the publisher's message, if it is yanked or deprecated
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
	web.Service
	web *web.Fetcher
	ask func(command ...string) string // see RegistrySettings.Ask
	// nextOnError means that any failure, not just an absence, passes the question to the next registry.
	nextOnError bool
	checksums   string // the name of Go's checksum database, if it may be asked

	fromProject []launcher.Registry // the settings by which the working folder's project chose it, or tried to
	unapplied   []model.Gap
}

// A registryKind is the protocol and the settings of one ecosystem.
type registryKind struct {
	locate  func(RegistrySettings, model.Release) ([]registry, error)
	resolve func(context.Context, registry, model.Release) (publishedRelease, error)
}

func registryKindOf(e model.Ecosystem) registryKind {
	switch e {
	case model.EcosystemPyPI:
		return registryKind{locatePyPI, resolvePyPI}
	case model.EcosystemCargo:
		return registryKind{locateCargo, resolveCargo}
	case model.EcosystemGo:
		return registryKind{locateGoProxies, resolveGoModule}
	}
	return registryKind{locateNPM, resolveNPM}
}

// A packageArchive is an archive in memory, and what is recorded of it.
type packageArchive struct {
	model.ArchiveRecord
	data     []byte
	expected archiveDigest
}

// A Download is a release as it came from a registry, or a local archive.
type Download struct {
	publishedRelease
	Registry    string
	fetched     []packageArchive
	claimed     model.Dependency // what the first archive says that it is
	skipped     []model.Gap      // archives that could not be had, and settings that were not applied
	fromProject []launcher.Registry
}

// DownloadRelease asks the operator's registries in turn.
func DownloadRelease(ctx context.Context, client *web.Fetcher, settings RegistrySettings, wanted model.Release) (Download, error) {
	kind := registryKindOf(wanted.Ecosystem)
	registries, err := kind.locate(settings, wanted)
	if err != nil {
		return Download{}, err
	}
	var d Download
	for _, r := range registries {
		r.web, r.ask = client, settings.Ask
		d = Download{Registry: r.Shown(), fromProject: r.fromProject, skipped: r.unapplied}
		d.publishedRelease, err = kind.resolve(ctx, r, wanted)
		if err == nil {
			err = d.fetchArchives(ctx, r)
		}
		if err == nil || !web.IsNotFound(err) && !r.nextOnError {
			break
		}
	}
	// "go run" names a package, whose module is the longest prefix of its path that exists.
	if parent := path.Dir(wanted.Name); wanted.Ecosystem == model.EcosystemGo && web.IsNotFound(err) && strings.Contains(parent, "/") {
		wanted.Name = parent
		return DownloadRelease(ctx, client, settings, wanted)
	}
	if web.IsNotFound(err) {
		err = fmt.Errorf("not found (%w); check the name and the version, and for a private package the credentials", err)
	}
	return d, err
}

func (d *Download) fetchArchives(ctx context.Context, r registry) error {
	room := limits.DownloadBytes
	for i, archive := range d.archives {
		var answer web.Fetched
		err := fmt.Errorf("past the limit of %d archives or %d MB for one release",
			limits.PackageArchives, limits.DownloadBytes>>20)
		for _, address := range archive.urls {
			if i >= limits.PackageArchives || room == 0 {
				break
			}
			answer, err = r.web.Fetch(ctx, web.FetchRequest{Service: r.Service, URL: address, Limit: room})
			if !web.IsNotFound(err) {
				break
			}
		}
		switch {
		case err == nil:
			room -= len(answer.Body)
			d.fetched = append(d.fetched, packageArchive{
				model.ArchiveRecord{File: archive.file, Size: len(answer.Body)}, answer.Body, archive.digest,
			})
		case i == 0:
			return fmt.Errorf("%s: %w", archive.file, err)
		default:
			d.skipped = append(d.skipped, model.Gap{
				Reason: model.GapUnreadable, Location: archive.file, Detail: "not downloaded: " + err.Error(),
			})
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

func noSuchVersion(wanted model.Release, known []string) error {
	if latest := model.LatestVersion(wanted.Ecosystem, known); latest != "" && wanted.Version != "" {
		return fmt.Errorf("the registry has no version %s; give an exact one, such as %s", wanted.Version, latest)
	}
	return fmt.Errorf("the registry has no %s to download", cmp.Or(wanted.Version, "release"))
}
