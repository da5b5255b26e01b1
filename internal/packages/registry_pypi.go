package packages

import (
	"cmp"
	"context"
	"html"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/launcher"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

const publicPyPI = "https://pypi.org"

func locatePyPI(s RegistrySettings, _ model.Release) ([]registry, error) {
	uvIndex := launcher.WithoutIndexName(cmp.Or(s.Env.Get("UV_DEFAULT_INDEX"), s.Env.Get("UV_INDEX_URL")))
	address := cmp.Or(s.Address, s.Env.Get("PIP_INDEX_URL"), uvIndex)
	for _, configured := range []func() (string, error){s.pipIndex, s.uvIndex} {
		if address == "" {
			var err error
			address, err = configured()
			if err != nil {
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

func (s RegistrySettings) userConfigFolder() string {
	return cmp.Or(s.Env.Get("XDG_CONFIG_HOME"), pathBelow(s.home(), ".config"))
}

func (s RegistrySettings) pipIndex() (string, error) {
	chosen := s.Env.Get("PIP_CONFIG_FILE")
	if chosen == os.DevNull { // pip's way to turn off every file
		return "", nil
	}
	files, err := readSettingsFiles(
		chosen, pathBelow(s.Env.Get("VIRTUAL_ENV"), "pip.conf"), pathBelow(s.Env.Get("VIRTUAL_ENV"), "pip.ini"),
		pathBelow(s.home(), "Library", "Application Support", "pip", "pip.conf"),
		pathBelow(s.userConfigFolder(), "pip", "pip.conf"),
		pathBelow(s.Env.Get("APPDATA"), "pip", "pip.ini"), pathBelow(s.home(), ".pip", "pip.conf"),
		pathBelow(s.home(), "pip", "pip.ini"),
		"/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/Library/Application Support/pip/pip.conf",
		pathBelow(s.Env.Get("PROGRAMDATA"), "pip", "pip.ini"),
	)
	for _, file := range files {
		settings := parseINI(file.Text)
		address := cmp.Or(settings["install.index-url"], settings["install.index_url"],
			settings["global.index-url"], settings["global.index_url"])
		if address != "" {
			return address, nil
		}
	}
	return "", err
}

// UVSettingsFiles lists where the operator's own uv.toml and the system's may be, the strongest first.
func UVSettingsFiles(env model.Environment) []string {
	if chosen := env.Get("UV_CONFIG_FILE"); chosen != "" {
		return []string{chosen}
	}
	folders := slices.Concat([]string{RegistrySettings{Env: env}.userConfigFolder(), env.Get("APPDATA")},
		filepath.SplitList(cmp.Or(env.Get("XDG_CONFIG_DIRS"), "/etc/xdg")), []string{"/etc", env.Get("PROGRAMDATA")})
	for i, folder := range folders {
		folders[i] = pathBelow(folder, "uv", "uv.toml")
	}
	return folders
}

func (s RegistrySettings) uvIndex() (string, error) {
	roots, err := readTOMLSettings(UVSettingsFiles(s.Env)...)
	for _, root := range roots {
		for _, index := range root.Get("index").Items() {
			if index.Get("default").IsTrue() {
				return index.Get("url").Str(), nil
			}
		}
	}
	return cmp.Or(firstSetting(roots, "index-url"), firstSetting(roots, "pip", "index-url")), err
}

// A pypiFile is one wheel or sdist that an index lists.
type pypiFile struct {
	publishedArchive
	version string
	python  string // the versions of Python that it asks for
	yanked  string // "yanked", with the reason if there is one
}

// resolvePyPI takes the address of a simple index, which every mirror has, or of a site with PyPI's JSON API.
func resolvePyPI(ctx context.Context, r registry, wanted model.Release) (publishedRelease, error) {
	name := wanted.Key().Name
	simple, site := r.Service, r.Service
	isIndex := strings.HasSuffix(strings.TrimRight(r.Base.Path, "/"), "simple")
	if isIndex {
		site.Base = r.Base.JoinPath("..")
	} else {
		simple.Base = r.Base.JoinPath("simple")
	}
	readers := []func() ([]pypiFile, error){
		func() ([]pypiFile, error) { return readPyPIProject(ctx, r.web, site, name, wanted.Version) },
		func() ([]pypiFile, error) { return readSimpleIndex(ctx, r.web, simple, name) },
	}
	if isIndex || isPythonRange(wanted.Version) {
		slices.Reverse(readers)
	}
	if !isIndex {
		readers = append(readers, func() ([]pypiFile, error) { return readSimpleIndex(ctx, r.web, r.Service, name) })
	}
	var files []pypiFile
	var err error
	for _, read := range readers {
		files, err = read()
		// The JSON API tells only of the latest release. If no Python takes that, the index has the others.
		isUseless := err == nil && wanted.Version == "" && len(files) > 0 &&
			!slices.ContainsFunc(files, func(f pypiFile) bool { return fitsSomePython(f.python) })
		if !web.IsNotFound(err) && (!isUseless || isIndex) {
			break
		}
	}
	if err != nil {
		return publishedRelease{}, err
	}
	return choosePyPIFiles(wanted, files)
}

// choosePyPIFiles takes every file of the release, since wheels and the sdist can differ.
func choosePyPIFiles(wanted model.Release, files []pypiFile) (publishedRelease, error) {
	var offered []string
	for _, f := range files {
		if f.yanked == "" && fitsSomePython(f.python) {
			offered = append(offered, f.version)
		}
	}
	version := cmp.Or(wanted.Version, model.LatestVersion(model.EcosystemPyPI, offered))
	if isPythonRange(wanted.Version) {
		inRange := slices.DeleteFunc(slices.Clone(offered), func(v string) bool { return !inPythonRange(v, wanted.Version) })
		version = model.LatestVersion(model.EcosystemPyPI, inRange)
	}
	files = slices.DeleteFunc(files, func(f pypiFile) bool {
		return f.version == "" || !model.IsSameVersion(model.EcosystemPyPI, f.version, version)
	})
	if len(files) == 0 {
		return publishedRelease{}, noSuchVersion(wanted, offered)
	}
	rank := func(f pypiFile) int {
		return slices.Index([]bool{strings.HasSuffix(f.file, "-any.whl"), strings.HasSuffix(f.file, ".whl"), true}, true)
	}
	slices.SortFunc(files, func(a, b pypiFile) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.file, b.file)) })
	found := publishedRelease{
		Release: model.Release{
			Ecosystem: model.EcosystemPyPI, Name: wanted.Name, Version: files[0].version,
		}, withdrawn: files[0].yanked,
	}
	for _, f := range files {
		found.archives = append(found.archives, f.publishedArchive)
	}
	return found, nil
}

func readPyPIProject(ctx context.Context, client *web.Fetcher, site web.Service, name, version string) ([]pypiFile, error) {
	address := site.At(path.Join("pypi", name, url.PathEscape(version), "json"))
	project, err := client.FetchJSON(ctx, web.FetchRequest{Service: site, URL: address})
	if err != nil {
		return nil, err
	}
	var files []pypiFile
	for _, listed := range project.Get("urls").Items() {
		f, err := pypiFileFromJSON(address, listed, listed.Get("digests"))
		if err != nil {
			return nil, err
		}
		f.version = project.Get("info", "version").Str()
		if version == "" {
			f.yanked = "" // the site has already chosen it as the latest
		}
		files = append(files, f)
	}
	return files, nil
}

func pypiFileFromJSON(page *url.URL, listed, digests document.Value) (pypiFile, error) {
	address, err := archiveURL(page, listed.Get("url").Str())
	if err != nil {
		return pypiFile{}, err
	}
	f := pypiFile{publishedArchive: publishedArchive{
		file: cmp.Or(listed.Get("filename").Str(), path.Base(address.Path)), urls: []*url.URL{address},
		digest: strongestDigest(func(a digestAlgorithm) archiveDigest { return hexDigest(a, digests.Get(string(a)).Str()) }),
	}}
	f.python = cmp.Or(listed.Get("requires-python").Str(), listed.Get("requires_python").Str())
	if yanked := listed.Get("yanked"); yanked.IsTrue() || yanked.Str() != "" {
		f.yanked = yankedNote(cmp.Or(yanked.Str(), listed.Get("yanked_reason").Str()))
	}
	return f, nil
}

func yankedNote(reason string) string { return strings.TrimSuffix("yanked: "+reason, ": ") }

var (
	htmlAnchor    = text.LazyRegexp(`(?i)<a\s(?:"[^"]*"|'[^']*'|[^'">])*>`)
	htmlAttribute = text.LazyRegexp(`([\w-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+)))?`)
)

// readSimpleIndex reads a project's page as JSON (PEP 691) or as HTML (PEP 503).
func readSimpleIndex(ctx context.Context, client *web.Fetcher, index web.Service, name string) ([]pypiFile, error) {
	page, err := client.Fetch(ctx, web.FetchRequest{
		Service: index, URL: index.At(name + "/"), Accept: "application/vnd.pypi.simple.v1+json, text/html; q=0.1",
	})
	if err != nil {
		return nil, err
	}
	var files []pypiFile
	if project, err := document.ParseServerJSON(string(page.Body)); err == nil {
		for _, listed := range project.Get("files").Items() {
			f, err := pypiFileFromJSON(page.URL, listed, listed.Get("hashes"))
			if err != nil {
				return nil, err
			}
			files = append(files, f)
		}
	} else {
		for _, anchor := range htmlAnchor().FindAllString(string(page.Body), -1) {
			if f, ok := pypiFileFromAnchor(page.URL, anchor); ok {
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
	f.python = attributes["data-requires-python"]
	algorithm, digits, _ := strings.Cut(address.Fragment, "=")
	if slices.Contains(digestAlgorithms[:], digestAlgorithm(algorithm)) {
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
		if stem, ok := strings.CutSuffix(file, extension); ok && len(stem) > len(project) &&
			model.EcosystemPyPI.CanonicalName(stem[:len(project)]) == project {
			return stem[len(project)+1:]
		}
	}
	return ""
}
