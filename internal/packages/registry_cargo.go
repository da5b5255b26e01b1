package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/launcher"
	"mcpvet/internal/model"
	"mcpvet/internal/web"
)

const publicCrateIndex = "sparse+https://index.crates.io/"

// locateCargo follows Cargo's source replacement from crates-io to a mirror.
func locateCargo(s RegistrySettings, _ model.Release) ([]registry, error) {
	home := cmp.Or(s.Env.Get("CARGO_HOME"), pathBelow(s.home(), ".cargo"))
	var projectPaths, ownPaths []string
	for dir := range launcher.FoldersUp(s.Dir) {
		if pathBelow(dir, ".cargo") != filepath.Clean(home) {
			projectPaths = append(projectPaths, pathBelow(dir, ".cargo", "config"), pathBelow(dir, ".cargo", "config.toml"))
		}
	}
	for _, name := range []string{"credentials", "credentials.toml", "config", "config.toml"} {
		ownPaths = append(ownPaths, pathBelow(home, name))
	}
	project, projectErr := readTOMLSettings(projectPaths...)
	own, err := readTOMLSettings(ownPaths...)
	if err = cmp.Or(projectErr, err); err != nil {
		return nil, err
	}
	roots := slices.Concat(project, own)
	setting := func(roots []document.Value, registry, key string) string {
		variable := strings.ToUpper(strings.ReplaceAll("CARGO_REGISTRIES_"+registry+"_"+key, "-", "_"))
		return cmp.Or(s.Env.Get(variable), firstSetting(roots, "registries", registry, key))
	}
	name := "crates-io"
	for passed := []string{}; !slices.Contains(passed, name); {
		passed, name = append(passed, name), cmp.Or(firstSetting(roots, "source", name, "replace-with"), name)
	}
	indexIn := func(roots []document.Value) string {
		return cmp.Or(setting(roots, name, "index"), firstSetting(roots, "source", name, "registry"))
	}
	index, token := indexIn(roots), setting(roots, name, "token")
	if index != indexIn(own) { // Cargo files a token under a name, which a project can give to any address
		token = firstSetting(project, "registries", name, "token")
	}
	if name == "crates-io" {
		index, token = publicCrateIndex, "" // reading it needs no token
	}
	if s.Address == "" && !strings.HasPrefix(index, "sparse+") {
		return nil, fmt.Errorf("the Cargo source %q is no sparse index; give one with -registry URL", name)
	}
	r, err := s.registryAt(strings.TrimPrefix(cmp.Or(s.Address, index), "sparse+"), "Cargo's source "+name)
	if err != nil {
		return nil, err
	}
	if s.Address == "" && (index != indexIn(own) || firstSetting(project, "source", "crates-io", "replace-with") != "") {
		r.fromProject = []launcher.Registry{{Address: strings.TrimPrefix(index, "sparse+"), From: ".cargo/config.toml", Untrusted: true}}
	}
	if owner, err := web.ParseHTTPURL(strings.TrimPrefix(index, "sparse+")); err == nil &&
		web.OriginOf(owner) == web.OriginOf(r.Base) {
		r.Authorize(token, s.Secrets)
	}
	return []registry{r}, nil
}

// cratePrefix is the folder in which an index keeps a crate's file.
func cratePrefix(name string) string {
	switch len(name) {
	case 1:
		return "1"
	case 2:
		return "2"
	case 3:
		return "3/" + name[:1]
	}
	return name[:2] + "/" + name[2:4]
}

func resolveCargo(ctx context.Context, r registry, wanted model.Release) (publishedRelease, error) {
	lower := strings.ToLower(wanted.Name)
	index, err := r.web.Fetch(ctx, web.FetchRequest{
		Service: r.Service, URL: r.At(cratePrefix(lower) + "/" + lower), Accept: "text/plain, */*",
	})
	if err != nil {
		return publishedRelease{}, err
	}
	var entries []document.Value
	var offered []string
	for line := range strings.Lines(strings.TrimSpace(string(index.Body))) {
		entry, err := document.ParseServerJSON(line)
		if err != nil {
			return publishedRelease{}, errors.New("the answer is no file of a sparse index; is that the right address?")
		}
		entries = append(entries, entry)
		if !entry.Get("yanked").IsTrue() {
			offered = append(offered, entry.Get("vers").Str())
		}
	}
	version := cmp.Or(wanted.Version, model.LatestVersion(model.EcosystemCargo, offered))
	i := slices.IndexFunc(entries, func(entry document.Value) bool {
		return model.IsSameVersion(model.EcosystemCargo, entry.Get("vers").Str(), version)
	})
	if i < 0 || !model.IsExactVersion(model.EcosystemCargo, version) {
		return publishedRelease{}, noSuchVersion(wanted, offered)
	}
	found := publishedRelease{Release: model.Release{
		Ecosystem: model.EcosystemCargo, Name: wanted.Name, Version: entries[i].Get("vers").Str(),
	}}
	if spelt := entries[i].Get("name").Str(); strings.EqualFold(spelt, wanted.Name) {
		found.Name = spelt
	}
	if entries[i].Get("yanked").IsTrue() {
		found.withdrawn = "yanked"
	}
	checksum := entries[i].Get("cksum").Str()
	address, err := crateURL(ctx, r, found.Release, checksum)
	found.archives = []publishedArchive{{
		found.Name + "-" + found.Version + ".crate", []*url.URL{address}, hexDigest(digestSHA256, checksum),
	}}
	return found, err
}

func crateURL(ctx context.Context, r registry, crate model.Release, checksum string) (*url.URL, error) {
	config, err := r.web.FetchJSON(ctx, web.FetchRequest{Service: r.Service, URL: r.At("config.json")})
	if err != nil {
		return nil, fmt.Errorf("config.json of the index: %w", err)
	}
	template := config.Get("dl").Str()
	if template != "" && !strings.Contains(template, "{") {
		template = strings.TrimSuffix(template, "/") + "/{crate}/{version}/download"
	}
	return archiveURL(r.At(""), strings.NewReplacer(
		"{crate}", crate.Name, "{version}", crate.Version, "{sha256-checksum}", checksum,
		"{prefix}", cratePrefix(crate.Name), "{lowerprefix}", strings.ToLower(cratePrefix(crate.Name)),
	).Replace(template))
}
