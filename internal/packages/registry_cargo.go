package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

const publicCrateIndex = "sparse+https://index.crates.io/"

// locateCargo follows Cargo's source replacement from crates-io to a mirror.
func locateCargo(s registrySettings, _ release) ([]registry, error) {
	var paths []string
	for dir := range s.foldersUp() {
		paths = append(paths, pathBelow(dir, ".cargo", "config"), pathBelow(dir, ".cargo", "config.toml"))
	}
	home := cmp.Or(s.env.get("CARGO_HOME"), pathBelow(s.home(), ".cargo"))
	for _, name := range []string{"credentials", "credentials.toml", "config", "config.toml"} {
		paths = append(paths, pathBelow(home, name))
	}
	roots, err := readTOMLSettings(paths...)
	if err != nil {
		return nil, err
	}
	setting := func(registry, key string) string {
		variable := strings.ToUpper(strings.ReplaceAll("CARGO_REGISTRIES_"+registry+"_"+key, "-", "_"))
		return cmp.Or(s.env.get(variable), firstSetting(roots, "registries", registry, key))
	}
	name := "crates-io"
	for passed := []string{}; !slices.Contains(passed, name); {
		passed, name = append(passed, name), cmp.Or(firstSetting(roots, "source", name, "replace-with"), name)
	}
	index, token := cmp.Or(setting(name, "index"), firstSetting(roots, "source", name, "registry")), setting(name, "token")
	if name == "crates-io" {
		index, token = publicCrateIndex, "" // reading it needs no token
	}
	if s.address == "" && !strings.HasPrefix(index, "sparse+") {
		return nil, fmt.Errorf("the Cargo source %q is no sparse index; give one with -registry URL", name)
	}
	r, err := s.registryAt(strings.TrimPrefix(cmp.Or(s.address, index), "sparse+"), "Cargo's source "+name)
	if err != nil {
		return nil, err
	}
	if owner, err := parseHTTPURL(strings.TrimPrefix(index, "sparse+")); err == nil && originOf(owner) == originOf(r.base) {
		r.authorize(token, s.secrets)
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

func resolveCargo(ctx context.Context, r registry, wanted release) (publishedRelease, error) {
	lower := strings.ToLower(wanted.name)
	index, err := r.web.fetch(ctx, fetchRequest{service: r.webService, url: r.at(cratePrefix(lower) + "/" + lower), accept: "text/plain, */*"})
	if err != nil {
		return publishedRelease{}, err
	}
	var entries []jsonValue
	var offered []string
	for line := range strings.Lines(strings.TrimSpace(string(index.body))) {
		entry, err := parseServerJSON(line)
		if err != nil {
			return publishedRelease{}, errors.New("the answer is no file of a sparse index; is that the right address?")
		}
		if entries = append(entries, entry); !entry.get("yanked").isTrue() {
			offered = append(offered, entry.get("vers").str())
		}
	}
	version := cmp.Or(wanted.version, latestVersion(ecosystemCargo, offered))
	i := slices.IndexFunc(entries, func(entry jsonValue) bool { return isSameVersion(ecosystemCargo, entry.get("vers").str(), version) })
	if i < 0 || !isExactVersion(ecosystemCargo, version) {
		return publishedRelease{}, noSuchVersion(wanted, offered)
	}
	found := publishedRelease{release: release{ecosystemCargo, wanted.name, entries[i].get("vers").str()}}
	if spelt := entries[i].get("name").str(); strings.EqualFold(spelt, wanted.name) {
		found.name = spelt
	}
	if entries[i].get("yanked").isTrue() {
		found.withdrawn = "yanked"
	}
	checksum := entries[i].get("cksum").str()
	address, err := crateURL(ctx, r, found.release, checksum)
	found.archives = []publishedArchive{{found.name + "-" + found.version + ".crate", []*url.URL{address}, hexDigest(digestSHA256, checksum)}}
	return found, err
}

func crateURL(ctx context.Context, r registry, crate release, checksum string) (*url.URL, error) {
	config, err := r.web.fetchJSON(ctx, fetchRequest{service: r.webService, url: r.at("config.json")})
	if err != nil {
		return nil, fmt.Errorf("config.json of the index: %w", err)
	}
	template := config.get("dl").str()
	if template != "" && !strings.Contains(template, "{") {
		template = strings.TrimSuffix(template, "/") + "/{crate}/{version}/download"
	}
	return archiveURL(r.at(""), strings.NewReplacer(
		"{crate}", crate.name, "{version}", crate.version, "{sha256-checksum}", checksum,
		"{prefix}", cratePrefix(crate.name), "{lowerprefix}", strings.ToLower(cratePrefix(crate.name)),
	).Replace(template))
}
