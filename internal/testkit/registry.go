package testkit

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A Registry serves invented packages on loopback, well enough for real installers: as an npm
// registry at its URL, and as a Python index below /simple.
type Registry struct {
	*httptest.Server
	t        testing.TB
	mutex    sync.Mutex
	pages    map[string]string
	versions map[string]map[string]any // of each npm package
}

func NewRegistry(t testing.TB) *Registry {
	r := &Registry{t: t, pages: map[string]string{}, versions: map[string]map[string]any{}}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mutex.Lock()
		page, known := r.pages[request.URL.Path]
		r.mutex.Unlock()
		if !known {
			http.NotFound(w, request)
			return
		}
		if strings.HasPrefix(request.URL.Path, "/simple/") {
			w.Header().Set("Content-Type", "text/html")
		}
		io.WriteString(w, page)
	}))
	t.Cleanup(r.Close)
	return r
}

// Serve puts a page at a path, and returns its URL.
func (r *Registry) Serve(path, page string) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.pages[path] = page
	return r.URL + path
}

// Page returns what is served at a path.
func (r *Registry) Page(path string) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.pages[path]
}

// EditPage replaces a text in what is served at a path.
func (r *Registry) EditPage(path, old, new string) {
	r.Serve(path, strings.Replace(r.Page(path), old, new, 1))
}

// PublishNPM makes a package.json and pairs of name and content the latest release of a package.
func (r *Registry) PublishNPM(manifest string, pairs ...string) {
	var release map[string]any
	if err := json.Unmarshal([]byte(manifest), &release); err != nil {
		r.t.Fatal(err)
	}
	name, version := release["name"].(string), release["version"].(string)
	files := []string{"package/package.json", manifest}
	for pair := range slices.Chunk(pairs, 2) {
		files = append(files, "package/"+pair[0], pair[1])
	}
	archive := Tgz(r.t, files...)
	digest := sha512.Sum512([]byte(archive))
	release["_hasShrinkwrap"] = slices.Contains(pairs, "npm-shrinkwrap.json")
	release["dist"] = map[string]string{
		"tarball":   r.Serve(fmt.Sprintf("/%s/-/%s-%s.tgz", name, name[strings.IndexByte(name, '/')+1:], version), archive),
		"integrity": "sha512-" + base64.StdEncoding.EncodeToString(digest[:]),
	}
	if r.versions[name] == nil {
		r.versions[name] = map[string]any{}
	}
	r.versions[name][version] = release
	page, _ := json.Marshal(map[string]any{
		"name": name, "dist-tags": map[string]string{"latest": version}, "versions": r.versions[name],
	})
	r.Serve("/"+name, string(page))
}

// PublishWheel adds a wheel with further lines of METADATA, and pairs of name and content.
// A name that starts with "/" lies in the .dist-info folder.
func (r *Registry) PublishWheel(name, version, metadata string, pairs ...string) (url string) {
	stem := strings.ReplaceAll(name, "-", "_") + "-" + version
	files := append([]string{
		"/METADATA", fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s", name, version, metadata),
		"/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
	}, pairs...)
	record := stem + ".dist-info/RECORD,,\n"
	for pair := range slices.Chunk(files, 2) {
		if pair[0][0] == '/' {
			pair[0] = stem + ".dist-info" + pair[0]
		}
		digest := sha256.Sum256([]byte(pair[1]))
		record += fmt.Sprintf("%s,sha256=%s,%d\n", pair[0], base64.RawURLEncoding.EncodeToString(digest[:]), len(pair[1]))
	}
	return r.addToIndex(name, stem+"-py3-none-any.whl", ZipArchive(r.t, append(files, stem+".dist-info/RECORD", record)...))
}

// PublishSdist adds a source archive with a setup.py and further pairs of name and content, and returns its URL.
func (r *Registry) PublishSdist(name, version, setup string, pairs ...string) string {
	stem := strings.ReplaceAll(name, "-", "_") + "-" + version
	files := []string{stem + "/setup.py", setup}
	for pair := range slices.Chunk(pairs, 2) {
		files = append(files, stem+"/"+pair[0], pair[1])
	}
	return r.addToIndex(name, stem+".tar.gz", Tgz(r.t, files...))
}

func (r *Registry) addToIndex(name, file, archive string) (url string) {
	url = r.Serve("/files/"+file, archive)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.pages["/simple/"+name+"/"] += fmt.Sprintf("<a href=\"%s#sha256=%x\">%s</a>\n", url, sha256.Sum256([]byte(archive)), file)
	return url
}
