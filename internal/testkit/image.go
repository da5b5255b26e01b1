package testkit

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

// An Image is an invented container image.
type Image struct {
	Layers       []string       // tar archives
	Config       map[string]any // Entrypoint, Cmd, Env and so on
	History      []string
	Architecture string              // this machine's, if empty
	Compress     func(string) string // Gzipped, if nil
}

// Digest is the digest of some content.
func Digest(content string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))) }

// JSON spells a value.
func JSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// Configuration is the image's configuration, whose digest is its ID.
func (img Image) Configuration() string {
	diffIDs, history := []string{}, []map[string]string{}
	for _, layer := range img.Layers {
		diffIDs = append(diffIDs, Digest(layer))
	}
	for _, step := range img.History {
		history = append(history, map[string]string{"created_by": step})
	}
	return JSON(map[string]any{
		"os": "linux", "architecture": img.platform()["architecture"], "config": img.Config, "history": history,
		"rootfs": map[string]any{"type": "layers", "diff_ids": diffIDs},
	})
}

func (img Image) platform() map[string]string {
	if img.Architecture == "" {
		img.Architecture = runtime.GOARCH
	}
	return map[string]string{"os": "linux", "architecture": img.Architecture}
}

// DockerArchive is what docker save wrote before it wrote OCI layouts.
func (img Image) DockerArchive(t testing.TB, tag string) string {
	config := Digest(img.Configuration())[len("sha256:"):] + ".json"
	pairs, layers := []string{config, img.Configuration()}, []string{}
	for _, layer := range img.Layers {
		layers = append(layers, Digest(layer)[len("sha256:"):]+"/layer.tar")
		pairs = append(pairs, layers[len(layers)-1], layer)
	}
	manifest := JSON([]any{map[string]any{"Config": config, "RepoTags": []string{tag}, "Layers": layers}})
	return TarArchive(t, append(pairs, "manifest.json", manifest)...)
}

// Blobs holds the parts of images, by digest.
type Blobs map[string]string

// A Descriptor points to a blob.
type Descriptor map[string]any

func (d Descriptor) Digest() string { return d["digest"].(string) }

// Add stores a blob.
func (b Blobs) Add(mediaType, content string) Descriptor {
	b[Digest(content)] = content
	return Descriptor{"mediaType": "application/vnd.oci.image." + mediaType, "digest": Digest(content), "size": len(content)}
}

// AddImage stores all parts of an image, and returns the descriptor of its manifest.
func (b Blobs) AddImage(img Image) Descriptor {
	if img.Compress == nil {
		img.Compress = Gzipped
	}
	layers := []Descriptor{}
	for _, layer := range img.Layers {
		layers = append(layers, b.Add("layer.v1.tar+gzip", img.Compress(layer)))
	}
	d := b.Add("manifest.v1+json", JSON(map[string]any{
		"schemaVersion": 2, "config": b.Add("config.v1+json", img.Configuration()), "layers": layers,
	}))
	d["platform"] = img.platform()
	return d
}

// AddIndex stores an index of manifests.
func (b Blobs) AddIndex(manifests ...Descriptor) Descriptor {
	return b.Add("index.v1+json", JSON(map[string]any{"schemaVersion": 2, "manifests": manifests}))
}

// Layout returns the files of an OCI layout, as pairs of name and content.
func (b Blobs) Layout(manifests ...Descriptor) (pairs []string) {
	for _, digest := range slices.Sorted(maps.Keys(b)) {
		pairs = append(pairs, "blobs/"+strings.Replace(digest, ":", "/", 1), b[digest])
	}
	return append(pairs, "index.json", JSON(map[string]any{"schemaVersion": 2, "manifests": manifests}),
		"oci-layout", `{"imageLayoutVersion":"1.0.0"}`)
}

// An ImageRegistry serves images on loopback, over plain HTTP, under every repository's name.
type ImageRegistry struct {
	Host  string
	Blobs Blobs // a tag is a key too
	// Intercept, if set, sees each request first, and reports whether it has answered it.
	Intercept func(http.ResponseWriter, *http.Request) bool
	mu        sync.Mutex
}

// NewImageRegistry starts a registry for the length of a test.
func NewImageRegistry(t testing.TB) *ImageRegistry {
	r := &ImageRegistry{Blobs: Blobs{}}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.Host = server.Listener.Addr().String()
	return r
}

// Tag makes a manifest or an index known under a tag, and returns the name to pull.
func (r *ImageRegistry) Tag(tag string, d Descriptor) string {
	r.Blobs[tag] = r.Blobs[d.Digest()]
	return r.Host + "/team/server:" + tag
}

func (r *ImageRegistry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Intercept != nil && r.Intercept(w, request) {
		return
	}
	if content, ok := r.Blobs[request.URL.Path[strings.LastIndexByte(request.URL.Path, '/')+1:]]; ok {
		fmt.Fprint(w, content)
	} else {
		http.NotFound(w, request)
	}
}
