package image

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"mcpvet/internal/limits"
	"mcpvet/internal/web"
)

// Pull downloads an image and unpacks it. The caller must call Remove.
func Pull(ctx context.Context, name Reference, options Options) (*Image, error) {
	return assemble(ctx, options, func(ctx context.Context, img *Image) error {
		img.name, img.pulled = name.String(), true
		r := newRegistry(name, options, img)
		defer r.close()
		data, err := r.firstManifest(ctx)
		if err != nil {
			return err
		}
		img.digest = cmp.Or(name.Digest, digestOf(data))
		m, err := followIndex(ctx, r, data, options.Platform)
		if err != nil {
			return err
		}
		if err := img.readConfiguration(ctx, r, m); err != nil {
			return err
		}
		defer r.prefetch(ctx, m.Layers)()
		return img.unpack(ctx, r, m.Layers)
	})
}

// A registry is one repository of one, as a store.
type registry struct {
	name      Reference
	options   Options
	scratch   string
	progress  *progress
	documents *web.Fetcher
	blobs     *web.Fetcher // with all the time of the pull for each
	downloads map[Digest]*download

	mu      sync.Mutex
	service web.Service // its credential is renewed on demand
	login   *login      // nil until the registry first asks
}

func newRegistry(name Reference, options Options, img *Image) *registry {
	base := &url.URL{Scheme: "https", Host: name.Registry, Path: "/v2/" + name.Repository}
	if name.Registry == dockerHub {
		base.Host = dockerHubAPI
	}
	return &registry{
		name: name, options: options, scratch: img.scratch, progress: img.progress, downloads: map[Digest]*download{},
		documents: web.NewFetcher(options.TLS, options.RequestTimeout), blobs: web.NewFetcher(options.TLS, options.Timeout),
		service: web.Service{Base: base, PlainOnLoopbackOnly: true},
	}
}

func (r *registry) close() {
	r.documents.Close()
	r.blobs.Close()
}

// firstManifest also learns whether a registry on loopback speaks plain HTTP.
func (r *registry) firstManifest(ctx context.Context) ([]byte, error) {
	data, err := r.getManifest(ctx, r.name.version(), r.name.Digest)
	// Not every server answers a TLS greeting with a status line, which is all that net/http recognises.
	if errors.Is(err, http.ErrSchemeMismatch) || errors.As(err, new(tls.RecordHeaderError)) {
		if !web.IsLoopbackHost(r.service.Base.Hostname()) {
			return nil, fmt.Errorf("%s speaks plain HTTP, which is allowed on loopback only; %s", r.name.Registry, saveInstead)
		}
		r.service.Base.Scheme = "http"
		data, err = r.getManifest(ctx, r.name.version(), r.name.Digest)
	}
	switch status := web.FetchStatus(err); {
	case status == http.StatusNotFound:
		err = fmt.Errorf("%s has no such image or tag; if it exists only on this machine, %s", r.name.Registry, saveInstead)
	case status != http.StatusUnauthorized && status != http.StatusForbidden:
	case r.login != nil && r.login.source != "":
		err = fmt.Errorf("%s has no such image, or refused the login from %s (HTTP %d)", r.name.Registry, r.login.source, status)
	default:
		err = fmt.Errorf("%s has no such image, or wants a login (HTTP %d); run docker login %[1]s, or if the image exists "+
			"only on this machine, %[3]s", r.name.Registry, status, saveInstead)
		if r.login != nil && r.login.fault != nil {
			err = fmt.Errorf("%w; %w", r.login.fault, err)
		}
	}
	return data, err
}

const saveInstead = "scan the file that docker save -o FILE writes"

func (r *registry) has(descriptor) bool { return true }

func (r *registry) manifest(ctx context.Context, d descriptor) ([]byte, error) {
	return r.getManifest(ctx, string(d.Digest), d.Digest)
}

// getManifest checks a manifest against want or, when a tag was asked for, against the digest that the registry gives.
func (r *registry) getManifest(ctx context.Context, version string, want Digest) (data []byte, err error) {
	err = r.get(ctx, r.documents, "manifests/"+version, strings.Join(manifestTypes, ", "), func(response *http.Response) (err error) {
		claimed := Digest(response.Header.Get("Docker-Content-Digest"))
		// The digest of a signed manifest of schema 1 leaves out its signatures.
		if claimed.check() != nil || strings.Contains(response.Header.Get("Content-Type"), "prettyjws") {
			claimed = ""
		}
		if data, err = readDocument(response.Body, cmp.Or(want, claimed)); err != nil {
			return fmt.Errorf("the manifest: %w", err)
		}
		return nil
	})
	return data, err
}

func (r *registry) config(ctx context.Context, d descriptor) (data []byte, err error) {
	err = r.get(ctx, r.documents, "blobs/"+string(d.Digest), "", func(response *http.Response) (err error) {
		data, err = readDocument(response.Body, d.Digest)
		return err
	})
	return data, err
}

// get makes one request below the repository. If the registry wants a credential or a newer one, it gets that and tries again.
func (r *registry) get(ctx context.Context, fetcher *web.Fetcher, path, accept string, read func(*http.Response) error) error {
	for renewed := false; ; renewed = true {
		r.mu.Lock()
		service := r.service
		r.mu.Unlock()
		_, err := fetcher.Fetch(ctx, web.FetchRequest{Service: service, URL: service.At(path), Accept: accept, Read: read})
		challenges := web.FetchChallenges(err)
		if renewed || len(challenges) == 0 {
			return err
		}
		if err := r.authorize(ctx, challenges, service.Authorization); err != nil {
			return err
		}
	}
}

// A download is one layer on its way to a file.
type download struct {
	done chan struct{}
	file string
	err  error
	uses atomic.Int32 // an image can have the same layer twice
}

// parallelDownloads is Docker's own default.
const parallelDownloads = 3

// prefetch downloads the layers in order, ahead of their unpacking. The function that it returns stops that, and waits.
func (r *registry) prefetch(ctx context.Context, layers []descriptor) (stop func()) {
	queue := make(chan descriptor, len(layers))
	for _, d := range layers {
		if whyUnreadable(d) != nil {
			continue
		}
		if r.downloads[d.Digest] == nil {
			r.downloads[d.Digest] = &download{done: make(chan struct{})}
			queue <- d
		}
		r.downloads[d.Digest].uses.Add(1)
	}
	close(queue)
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	for range parallelDownloads {
		workers.Go(func() {
			for d := range queue {
				one := r.downloads[d.Digest]
				one.file, one.err = r.download(ctx, d)
				close(one.done)
			}
		})
	}
	return func() {
		cancel()
		workers.Wait()
	}
}

func (r *registry) download(ctx context.Context, d descriptor) (path string, err error) {
	file, err := os.CreateTemp(r.scratch, "layer-")
	if err != nil {
		return "", err
	}
	defer file.Close()
	var size int64
	return file.Name(), r.get(ctx, r.blobs, "blobs/"+string(d.Digest), "", func(response *http.Response) (err error) {
		r.progress.downloaded(-size) // of an attempt that broke off
		body := &countingReader{d.Digest.verifying(io.LimitReader(response.Body, d.Size+1)), r.progress.downloaded}
		size, err = io.CopyBuffer(io.NewOffsetWriter(file, 0), body, make([]byte, chunkBytes))
		if size > d.Size || err == nil && size < d.Size {
			return fmt.Errorf("it does not have the %d bytes that the manifest says", d.Size)
		}
		return err
	})
}

func (r *registry) layer(ctx context.Context, d descriptor) (io.ReadCloser, error) {
	one := r.downloads[d.Digest]
	select {
	case <-one.done:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if one.err != nil {
		return nil, one.err
	}
	file, err := os.Open(one.file)
	if err != nil || one.uses.Add(-1) > 0 {
		return file, err
	}
	return spentFile{file}, nil
}

// checkDownloadSize refuses an image by what its manifest says, before any layer is fetched.
func checkDownloadSize(layers []descriptor) (total int64, err error) {
	if len(layers) > limits.ImageLayers {
		return 0, fmt.Errorf("it has more than the limit of %d layers", limits.ImageLayers)
	}
	for _, d := range layers {
		if total += min(d.Size, limits.ImageBytes+1); total > limits.ImageBytes {
			return 0, fmt.Errorf("its layers are larger than the limit of %d GB", limits.ImageBytes>>30)
		}
	}
	return total, nil
}
