package main

import (
	"cmp"
	"context"
	"html"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
)

const publicPyPI = "https://pypi.org"

func locatePyPI(s registrySettings, _ release) ([]registry, error) {
	uvIndex := withoutIndexName(cmp.Or(s.env.get("UV_DEFAULT_INDEX"), s.env.get("UV_INDEX_URL")))
	address := cmp.Or(s.address, s.env.get("PIP_INDEX_URL"), uvIndex)
	for _, configured := range []func() (string, error){s.pipIndex, s.uvIndex} {
		if address == "" {
			var err error
			if address, err = configured(); err != nil {
				return nil, err
			}
		}
	}
	r, err := s.registryAt(cmp.Or(address, publicPyPI), "the index URL of pip or uv")
	if err == nil {
		err = s.applyNetrc(&r)
	}
	return []registry{r}, err
}

// withoutIndexName reads uv's "name=URL".
func withoutIndexName(index string) string {
	if name, address, ok := strings.Cut(index, "="); ok && !strings.Contains(name, "/") {
		return address
	}
	return index
}

func (s registrySettings) userConfigFolder() string {
	return cmp.Or(s.env.get("XDG_CONFIG_HOME"), pathBelow(s.home(), ".config"))
}

func (s registrySettings) pipIndex() (string, error) {
	chosen := s.env.get("PIP_CONFIG_FILE")
	if chosen == os.DevNull { // pip's way to turn off every file
		return "", nil
	}
	files, err := readSettingsFiles(
		chosen, pathBelow(s.env.get("VIRTUAL_ENV"), "pip.conf"), pathBelow(s.env.get("VIRTUAL_ENV"), "pip.ini"),
		pathBelow(s.home(), "Library", "Application Support", "pip", "pip.conf"), pathBelow(s.userConfigFolder(), "pip", "pip.conf"),
		pathBelow(s.env.get("APPDATA"), "pip", "pip.ini"), pathBelow(s.home(), ".pip", "pip.conf"), pathBelow(s.home(), "pip", "pip.ini"),
		"/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/Library/Application Support/pip/pip.conf", pathBelow(s.env.get("PROGRAMDATA"), "pip", "pip.ini"),
	)
	for _, file := range files {
		settings := parseINI(file.text)
		if address := cmp.Or(settings["install.index-url"], settings["install.index_url"], settings["global.index-url"], settings["global.index_url"]); address != "" {
			return address, nil
		}
	}
	return "", err
}

func (s registrySettings) uvIndex() (string, error) {
	roots, err := readTOMLSettings(s.env.get("UV_CONFIG_FILE"), pathBelow(s.userConfigFolder(), "uv", "uv.toml"), pathBelow(s.env.get("APPDATA"), "uv", "uv.toml"), "/etc/uv/uv.toml")
	for _, root := range roots {
		for _, index := range root.get("index").items() {
			if index.get("default").isTrue() {
				return index.get("url").str(), nil
			}
		}
	}
	return cmp.Or(firstSetting(roots, "index-url"), firstSetting(roots, "pip", "index-url")), err
}

// A pypiFile is one wheel or sdist that an index lists.
type pypiFile struct {
	publishedArchive
	version string
	yanked  string // "yanked", with the reason if there is one
}

// resolvePyPI takes the address of a simple index, which every mirror has, or of a site with PyPI's JSON API.
func resolvePyPI(ctx context.Context, r registry, wanted release) (publishedRelease, error) {
	name := wanted.key().name
	simple, site := r.webService, r.webService
	isIndex := strings.HasSuffix(strings.TrimRight(r.base.Path, "/"), "simple")
	if isIndex {
		site.base = r.base.JoinPath("..")
	} else {
		simple.base = r.base.JoinPath("simple")
	}
	readers := []func() ([]pypiFile, error){
		func() ([]pypiFile, error) { return readPyPIProject(ctx, r.web, site, name, wanted.version) },
		func() ([]pypiFile, error) { return readSimpleIndex(ctx, r.web, simple, name) },
	}
	if isIndex {
		slices.Reverse(readers)
	} else {
		readers = append(readers, func() ([]pypiFile, error) { return readSimpleIndex(ctx, r.web, r.webService, name) })
	}
	var files []pypiFile
	var err error
	for _, read := range readers {
		if files, err = read(); !isNotFound(err) {
			break
		}
	}
	if err != nil {
		return publishedRelease{}, err
	}
	return choosePyPIFiles(wanted, files)
}

// choosePyPIFiles takes every file of the release, since wheels and the sdist can differ.
func choosePyPIFiles(wanted release, files []pypiFile) (publishedRelease, error) {
	var offered []string
	for _, f := range files {
		if f.yanked == "" {
			offered = append(offered, f.version)
		}
	}
	version := cmp.Or(wanted.version, latestVersion(ecosystemPyPI, offered))
	files = slices.DeleteFunc(files, func(f pypiFile) bool { return f.version == "" || !isSameVersion(ecosystemPyPI, f.version, version) })
	if len(files) == 0 {
		return publishedRelease{}, noSuchVersion(wanted, offered)
	}
	rank := func(f pypiFile) int {
		return slices.Index([]bool{strings.HasSuffix(f.file, "-any.whl"), strings.HasSuffix(f.file, ".whl"), true}, true)
	}
	slices.SortFunc(files, func(a, b pypiFile) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.file, b.file)) })
	found := publishedRelease{release: release{ecosystemPyPI, wanted.name, files[0].version}, withdrawn: files[0].yanked}
	for _, f := range files {
		found.archives = append(found.archives, f.publishedArchive)
	}
	return found, nil
}

func readPyPIProject(ctx context.Context, web *fetcher, site webService, name, version string) ([]pypiFile, error) {
	address := site.at(path.Join("pypi", name, url.PathEscape(version), "json"))
	project, err := web.fetchJSON(ctx, fetchRequest{service: site, url: address})
	if err != nil {
		return nil, err
	}
	var files []pypiFile
	for _, listed := range project.get("urls").items() {
		f, err := pypiFileFromJSON(address, listed, listed.get("digests"))
		if err != nil {
			return nil, err
		}
		if f.version = project.get("info", "version").str(); version == "" {
			f.yanked = "" // the site has already chosen it as the latest
		}
		files = append(files, f)
	}
	return files, nil
}

func pypiFileFromJSON(page *url.URL, listed, digests jsonValue) (pypiFile, error) {
	address, err := archiveURL(page, listed.get("url").str())
	if err != nil {
		return pypiFile{}, err
	}
	f := pypiFile{publishedArchive: publishedArchive{
		file: cmp.Or(listed.get("filename").str(), path.Base(address.Path)), urls: []*url.URL{address},
		digest: strongestDigest(func(a digestAlgorithm) archiveDigest { return hexDigest(a, digests.get(string(a)).str()) }),
	}}
	if yanked := listed.get("yanked"); yanked.isTrue() || yanked.str() != "" {
		f.yanked = yankedNote(cmp.Or(yanked.str(), listed.get("yanked_reason").str()))
	}
	return f, nil
}

func yankedNote(reason string) string { return strings.TrimSuffix("yanked: "+reason, ": ") }

var (
	htmlAnchor    = lazyRegexp(`(?i)<a\s(?:"[^"]*"|'[^']*'|[^'">])*>`)
	htmlAttribute = lazyRegexp(`([\w-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+)))?`)
)

// readSimpleIndex reads a project's page as JSON (PEP 691) or as HTML (PEP 503).
func readSimpleIndex(ctx context.Context, web *fetcher, index webService, name string) ([]pypiFile, error) {
	page, err := web.fetch(ctx, fetchRequest{service: index, url: index.at(name + "/"), accept: "application/vnd.pypi.simple.v1+json, text/html; q=0.1"})
	if err != nil {
		return nil, err
	}
	var files []pypiFile
	if project, err := parseServerJSON(string(page.body)); err == nil {
		for _, listed := range project.get("files").items() {
			f, err := pypiFileFromJSON(page.url, listed, listed.get("hashes"))
			if err != nil {
				return nil, err
			}
			files = append(files, f)
		}
	} else {
		for _, anchor := range htmlAnchor().FindAllString(string(page.body), -1) {
			if f, ok := pypiFileFromAnchor(page.url, anchor); ok {
				files = append(files, f)
			}
		}
	}
	for i := range files {
		files[i].version = versionInFileName(name, files[i].file)
	}
	return files, nil
}

func pypiFileFromAnchor(page *url.URL, anchor string) (pypiFile, bool) {
	attributes := map[string]string{}
	for _, match := range htmlAttribute().FindAllStringSubmatch(anchor, -1) {
		attributes[strings.ToLower(match[1])] = html.UnescapeString(match[2] + match[3] + match[4])
	}
	address, err := archiveURL(page, attributes["href"])
	if err != nil {
		return pypiFile{}, false
	}
	f := pypiFile{publishedArchive: publishedArchive{file: path.Base(address.Path), urls: []*url.URL{address}}}
	if algorithm, digits, _ := strings.Cut(address.Fragment, "="); slices.Contains(digestAlgorithms[:], digestAlgorithm(algorithm)) {
		f.digest = hexDigest(digestAlgorithm(algorithm), digits)
	}
	if reason, yanked := attributes["data-yanked"]; yanked {
		f.yanked = yankedNote(reason)
	}
	return f, true
}

// versionInFileName returns "" for a file that is no wheel or sdist of the project.
func versionInFileName(project, file string) string {
	if strings.HasSuffix(file, ".whl") {
		return append(strings.Split(file, "-"), "")[1]
	}
	for _, extension := range []string{".tar.gz", ".zip", ".tgz", ".tar.bz2"} {
		// An older sdist spells the name with other separators, but as many.
		if stem, ok := strings.CutSuffix(file, extension); ok && len(stem) > len(project) && ecosystemPyPI.canonicalName(stem[:len(project)]) == project {
			return stem[len(project)+1:]
		}
	}
	return ""
}
