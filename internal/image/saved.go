// Images in files: the archive of docker save, and an OCI layout as a folder or an archive.

package image

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/text"
)

const (
	dockerIndexFile = "manifest.json"
	ociIndexFile    = "index.json"
	ociMarkerFile   = "oci-layout"
)

// Load unpacks a saved image, with no network. target is a path, with ":TAG" after it if that holds several images.
// The caller must call Remove.
func Load(ctx context.Context, target string, options Options) (*Image, error) {
	return assemble(ctx, options, func(ctx context.Context, img *Image) error {
		path, tag := SplitSaved(target)
		opened, err := openSavedFiles(ctx, path, img.scratch)
		if err != nil {
			return err
		}
		defer opened.Close()
		from := savedStore{opened}
		m, err := from.choose(ctx, img, tag, options.Platform)
		if err != nil {
			return err
		}
		return img.unpack(ctx, from, m.Layers)
	})
}

// A savedStore is a saved image's files, as a store.
type savedStore struct{ savedFiles }

// choose finds the image, and gives img its name, digest and configuration.
//
// Docker now writes both kinds of index, and which one docker load reads depends on its settings.
// So they must lead to the same image, or one image could be vetted and another run.
func (s savedStore) choose(ctx context.Context, img *Image, tag string, wanted Platform) (m manifest, err error) {
	if !s.holds(dockerIndexFile) && !s.holds(ociIndexFile) {
		return m, errors.New("it is no saved image: it has neither the manifest.json of docker save nor the index.json of an OCI layout")
	}
	if s.holds(dockerIndexFile) {
		if m, err = s.chooseInDockerIndex(img, tag); err == nil {
			err = img.readConfiguration(ctx, s, m)
		}
		if img.digest = img.id; err != nil || !s.holds(ociIndexFile) {
			return m, err
		}
		wanted = img.config.Platform
	}
	data, err := s.chooseInOCIIndex(ctx, img, tag)
	if err != nil {
		return m, err
	}
	fromOCI, err := followIndex(ctx, s, data, wanted)
	switch {
	case err != nil:
		return m, err
	case img.id != "" && img.id != fromOCI.Config.Digest:
		return m, errors.New("its manifest.json and its index.json lead to different images, and engines differ in which they load")
	}
	return fromOCI, img.readConfiguration(ctx, s, fromOCI)
}

func (s savedStore) chooseInDockerIndex(img *Image, tag string) (m manifest, err error) {
	var images []struct {
		Config           string
		RepoTags, Layers []string
	}
	data, err := s.document(dockerIndexFile, "")
	if err == nil {
		err = json.Unmarshal(data, &images)
	}
	if err != nil {
		return m, fmt.Errorf("its manifest.json is not that of docker save: %w", err)
	}
	var names [][]string
	for _, one := range images {
		names = append(names, one.RepoTags)
	}
	i, name, err := chooseByName(names, tag)
	if err != nil {
		return m, err
	}
	img.name, m.Config = name, descriptor{file: images[i].Config}
	// The name of the configuration is its digest. Those of the layers are checked through the configuration.
	if named := Digest("sha256:" + strings.TrimSuffix(strings.TrimPrefix(path.Base(m.Config.file), "sha256:"), ".json")); named.check() == nil {
		m.Config.Digest = named
	}
	for _, file := range images[i].Layers {
		m.Layers = append(m.Layers, descriptor{file: file})
	}
	return m, nil
}

// chooseInOCIIndex returns the manifest or index of one name. Entries that share a name are its platforms.
func (s savedStore) chooseInOCIIndex(ctx context.Context, img *Image, tag string) ([]byte, error) {
	data, err := s.document(ociIndexFile, "")
	if err != nil {
		return nil, err
	}
	index, err := parseManifest(data)
	if err != nil {
		return nil, err
	}
	var names [][]string
	var groups [][]descriptor
	known := map[string]int{} // by digest, and for a platform by name
	for _, d := range slices.DeleteFunc(index.Manifests, func(d descriptor) bool { return !d.isImage() }) {
		name := cmp.Or(d.Annotations["io.containerd.image.name"], d.Annotations["org.opencontainers.image.ref.name"])
		platforms := "platforms of " + name
		if i, ok := known[string(d.Digest)]; ok {
			names[i] = append(names[i], name)
		} else if i, ok := known[platforms]; ok && d.Platform != (Platform{}) && d.Platform != groups[i][0].Platform {
			groups[i] = append(groups[i], d)
		} else {
			known[string(d.Digest)], known[platforms] = len(groups), len(groups)
			names, groups = append(names, []string{name}), append(groups, []descriptor{d})
		}
	}
	if img.id != "" && len(groups) == 1 {
		tag = "" // manifest.json has the names
	}
	i, name, err := chooseByName(names, tag)
	if err != nil {
		return nil, err
	}
	if strings.ContainsAny(name, "/:") { // and not a tag alone
		img.name = cmp.Or(img.name, name)
	}
	if len(groups[i]) > 1 {
		img.digest = digestOf(data)
		return json.Marshal(manifest{Manifests: groups[i]})
	}
	img.digest = groups[i][0].Digest
	return s.manifest(ctx, groups[i][0])
}

// chooseByName picks one of several images, each with its names. Without a wanted name there must be only one.
func chooseByName(images [][]string, wanted string) (index int, name string, err error) {
	full, invalid := ParseReference(wanted)
	matches := func(name string) bool {
		parsed, err := ParseReference(name)
		return wanted == "" || name == wanted || err == nil && (parsed.Tag == wanted || invalid == nil && parsed.String() == full.String())
	}
	var all []string
	found := 0
	for i, names := range images {
		if len(names) == 0 {
			names = []string{""}
		}
		if at := slices.IndexFunc(names, matches); at >= 0 {
			index, name, found = i, names[at], found+1
		}
		all = append(all, cmp.Or(names[0], "one without a name"))
	}
	offered := text.Clip(strings.Join(all, ", "), 500)
	switch {
	case len(images) == 0:
		err = errors.New("it holds no image")
	case found == 0:
		err = fmt.Errorf("it holds no image named %s, only %s", wanted, offered)
	case found > 1:
		err = fmt.Errorf("it holds several images (%s); name one after the path, as FILE:NAME", offered)
	}
	return index, text.Clip(name, 400), err
}

func (d descriptor) savedAs() string { return cmp.Or(d.file, d.Digest.blobPath()) }

func (s savedStore) holds(name string) bool {
	file, err := s.open(name)
	if err == nil {
		file.Close()
	}
	return !errors.Is(err, fs.ErrNotExist)
}

func (s savedStore) document(name string, want Digest) ([]byte, error) {
	file, err := s.open(name)
	if err != nil {
		return nil, files.Error(name, err)
	}
	defer file.Close()
	data, err := readDocument(file, want)
	if err != nil {
		return nil, files.Error(name, err)
	}
	return data, nil
}

func (s savedStore) has(d descriptor) bool { return s.holds(d.savedAs()) }

func (s savedStore) manifest(_ context.Context, d descriptor) ([]byte, error) {
	return s.document(d.savedAs(), d.Digest)
}

func (s savedStore) config(ctx context.Context, d descriptor) ([]byte, error) {
	return s.manifest(ctx, d)
}

func (s savedStore) layer(_ context.Context, d descriptor) (io.ReadCloser, error) {
	file, err := s.open(d.savedAs())
	if err != nil {
		return nil, files.Error(d.savedAs(), err)
	}
	if d.Digest == "" {
		return file, nil
	}
	return struct {
		io.Reader
		io.Closer
	}{d.Digest.verifying(file), file}, nil
}
