// The documents of an image: index, manifest and configuration. Docker and Podman read them with encoding/json, so
// structs here see what they see, whatever the letter case or the repeats of a key.

package image

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/text"
)

// manifestTypes are the media types of indexes and manifests, OCI's and Docker's.
var manifestTypes = []string{
	"application/vnd.oci.image.index.v1+json", "application/vnd.docker.distribution.manifest.list.v2+json",
	"application/vnd.oci.image.manifest.v1+json", "application/vnd.docker.distribution.manifest.v2+json",
}

// configTypes tell an image from the other things that registries hold, such as charts and signatures.
var configTypes = []string{"application/vnd.oci.image.config.v1+json", "application/vnd.docker.container.image.v1+json", ""}

// A descriptor points to content.
type descriptor struct {
	MediaType    string            `json:"mediaType"`
	ArtifactType string            `json:"artifactType"`
	Digest       Digest            `json:"digest"`
	Size         int64             `json:"size"`
	URLs         []string          `json:"urls"`
	Platform     Platform          `json:"platform"`
	Annotations  map[string]string `json:"annotations"`

	file string // in an archive of docker save, which gives no digest
}

// isImage leaves out the attestations and signatures that an index lists beside its images.
func (d descriptor) isImage() bool {
	return d.Platform.OS != "unknown" && d.Annotations["vnd.docker.reference.type"] == "" &&
		slices.Contains(configTypes, d.ArtifactType) && (d.MediaType == "" || slices.Contains(manifestTypes, d.MediaType))
}

// A manifest is one image, or with Manifests an index of several.
type manifest struct {
	SchemaVersion int          `json:"schemaVersion"`
	Manifests     []descriptor `json:"manifests"`
	Config        descriptor   `json:"config"`
	Layers        []descriptor `json:"layers"`
}

// A configuration says how an image runs, and how it was built.
type configuration struct {
	Platform
	Config struct {
		User, WorkingDir string
		Env              []string
		Entrypoint, Cmd  wordList
		Volumes          map[string]struct{}
		Labels           map[string]string
	} `json:"config"`
	RootFS struct {
		DiffIDs []Digest `json:"diff_ids"` // of each layer, uncompressed
	} `json:"rootfs"`
	History []struct {
		CreatedBy string `json:"created_by"`
		Comment   string `json:"comment"`
	} `json:"history"`
}

// A wordList is an array of strings or, as Docker also accepts, one string.
type wordList []string

func (w *wordList) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*w = wordList{""}
		return json.Unmarshal(data, &(*w)[0])
	}
	return json.Unmarshal(data, (*[]string)(w))
}

// A Platform is a system and a processor, under Go's names for them.
type Platform struct {
	OS           string `json:"os"`
	Architecture string `json:"architecture"`
	Variant      string `json:"variant"`
}

// ParsePlatform reads the value of --platform: "linux/arm64/v8", or a part of it.
func ParsePlatform(written string) Platform {
	parts := append(strings.Split(strings.ToLower(written), "/"), "", "", "")
	if parts[0] != "linux" && parts[1] == "" {
		parts = slices.Insert(parts, 0, "linux")
	}
	return Platform{parts[0], parts[1], parts[2]}.normal()
}

// normal fills in what is left out from this machine, and drops the variant that every such processor has.
func (p Platform) normal() Platform {
	aliases := map[string]string{"x86_64": "amd64", "x86-64": "amd64", "aarch64": "arm64"}
	p.OS, p.Architecture = cmp.Or(p.OS, "linux"), cmp.Or(aliases[p.Architecture], p.Architecture, runtime.GOARCH)
	if p.Architecture == "arm64" && p.Variant == "v8" || p.Architecture == "amd64" && p.Variant == "v1" {
		p.Variant = ""
	}
	return p
}

func (p Platform) String() string {
	return text.Clip(strings.TrimSuffix(p.OS+"/"+p.Architecture+"/"+p.Variant, "/"), 64)
}

// distance is 0 for the wanted platform, 1 for a variant of it, and more for one that cannot stand in.
func (p Platform) distance(wanted Platform) int {
	switch p, wanted = p.normal(), wanted.normal(); {
	case p == wanted:
		return 0
	case p.OS != wanted.OS:
		return 3
	case p.Architecture != wanted.Architecture:
		return 2
	}
	return 1
}

// A store holds the parts of images: a registry or a saved archive.
type store interface {
	// has reports whether it is worth asking for a manifest. An archive may hold only one platform of an index.
	has(descriptor) bool
	manifest(context.Context, descriptor) ([]byte, error)
	config(context.Context, descriptor) ([]byte, error)
	// layer returns the content of a layer as it is stored. It or its reader fails unless that has the digest.
	layer(context.Context, descriptor) (io.ReadCloser, error)
}

// readDocument reads an index, a manifest or a configuration, and checks it against want, if that is given.
func readDocument(source io.Reader, want Digest) ([]byte, error) {
	if want != "" {
		source = want.verifying(source)
	}
	data, err := io.ReadAll(io.LimitReader(source, limits.ImageDocumentBytes+1))
	if len(data) > limits.ImageDocumentBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MB", limits.ImageDocumentBytes>>20)
	}
	return data, err
}

// followIndex goes from an index or a manifest to the manifest for a platform. Without a wanted platform it takes this
// machine's, and failing that another, whose code can still be read.
func followIndex(ctx context.Context, from store, data []byte, wanted Platform) (manifest, error) {
	for range limits.ImageIndexDepth {
		m, err := parseManifest(data)
		if err != nil || m.Manifests == nil {
			return m, err
		}
		chosen, err := choosePlatform(slices.DeleteFunc(m.Manifests, func(d descriptor) bool { return !d.isImage() || !from.has(d) }), wanted)
		if err != nil {
			return m, err
		}
		if data, err = from.manifest(ctx, chosen); err != nil {
			return m, fmt.Errorf("manifest %s: %w", chosen.Digest.short(), err)
		}
	}
	return manifest{}, fmt.Errorf("its indexes are nested deeper than the limit of %d", limits.ImageIndexDepth)
}

func parseManifest(data []byte) (m manifest, err error) {
	if err := json.Unmarshal(data, &m); err != nil {
		return m, fmt.Errorf("its manifest is malformed: %w", err)
	}
	pointers := m.Manifests
	switch isImage := m.Config.Digest != "" || m.Layers != nil; {
	case m.SchemaVersion == 1:
		return m, errors.New("its manifest is of schema 1, which Docker no longer runs; convert it with skopeo copy --format oci")
	case isImage == (m.Manifests != nil): // engines differ in how they would read one that is both
		return m, errors.New("its manifest is malformed: it must be either an index or an image")
	case !slices.Contains(configTypes, m.Config.MediaType):
		return m, fmt.Errorf("it is no container image, but an artifact of type %q", text.Clip(m.Config.MediaType, 100))
	case isImage:
		pointers = append([]descriptor{m.Config}, m.Layers...)
	}
	for _, d := range pointers {
		if err := d.Digest.check(); err != nil {
			return m, fmt.Errorf("its manifest holds %w", err)
		}
		if d.Size < 0 {
			return m, errors.New("its manifest holds a negative size")
		}
	}
	return m, nil
}

func choosePlatform(images []descriptor, wanted Platform) (descriptor, error) {
	if len(images) == 0 {
		return descriptor{}, errors.New("its index holds no image")
	}
	distance := func(d descriptor) int {
		if d.Platform == (Platform{}) {
			return 1 // an image for any platform, or a further index
		}
		return d.Platform.distance(wanted)
	}
	best := slices.MinFunc(images, func(a, b descriptor) int { return distance(a) - distance(b) })
	if wanted != (Platform{}) && distance(best) > 1 {
		var offered []string
		for _, d := range images[:min(len(images), 16)] {
			offered = append(offered, d.Platform.String())
		}
		return best, fmt.Errorf("it is not built for %s, only for %s", wanted, strings.Join(offered, ", "))
	}
	return best, nil
}

func parseConfiguration(data []byte, layers int) (c configuration, err error) {
	if err := json.Unmarshal(data, &c); err != nil {
		return c, fmt.Errorf("its configuration is malformed: %w", err)
	}
	if len(c.RootFS.DiffIDs) != layers {
		return c, fmt.Errorf("its manifest has %s, and its configuration %d", text.Plural(layers, "layer"), len(c.RootFS.DiffIDs))
	}
	for _, d := range c.RootFS.DiffIDs {
		if err := d.check(); err != nil {
			return c, fmt.Errorf("its configuration holds %w", err)
		}
	}
	c.Platform = c.Platform.normal()
	return c, nil
}
