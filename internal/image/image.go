package image

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// Options say how to get an image.
type Options struct {
	Platform Platform          // zero for this machine's, or else whichever the image has
	Engine   string            // "podman" puts Podman's logins before Docker's
	Operator model.Environment // where the operator's logins are, and what a credential helper gets
	TLS      *tls.Config

	Timeout        time.Duration // for pulling and unpacking together
	RequestTimeout time.Duration // for a manifest, a token or a credential helper

	Secrets  *redact.Redactor // learns each credential that is used
	Progress func(doing string)
}

// An Image is an image that has been checked and unpacked.
type Image struct {
	name   string // the reference, or the name in a saved image; may be empty
	pulled bool
	digest Digest // of what the name stands for: an index or a manifest
	id     Digest // of the configuration
	config configuration

	scratch  string
	tree     *tree
	progress *progress
	ledger   model.Ledger // what came up while it was unpacked
	unread   int          // layers that are missing from the tree

	found    map[string]bool // the secrets that have been reported
	secrets  redact.Redactor // those of the configuration, which the server has and may echo
	searched int             // bytes of files
}

// gapUnreadLayer is for a layer in a form that mcpvet cannot read.
const gapUnreadLayer model.GapReason = "unread-layer"

// assemble gives fill an empty image with a scratch folder, and removes that again if fill fails.
func assemble(ctx context.Context, options Options, fill func(context.Context, *Image) error) (*Image, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, options.Timeout,
		fmt.Errorf("getting the image %w after %v (see -fetch-timeout)", model.ErrTimedOut, options.Timeout))
	defer cancel()
	scratch, err := os.MkdirTemp("", "mcpvet-image-")
	if err != nil {
		return nil, err
	}
	img := &Image{scratch: scratch, progress: &progress{show: options.Progress}, found: map[string]bool{}}
	options.Progress("reading the image's manifest")
	if scratch, err = filepath.Abs(scratch); err == nil {
		scratch, err = filepath.EvalSymlinks(scratch)
	}
	root := filepath.Join(scratch, "root")
	if err == nil {
		err = os.Mkdir(root, 0o755)
	}
	if err == nil {
		img.tree, err = openTree(root)
	}
	if err == nil {
		err = fill(ctx, img)
	}
	if err != nil {
		img.Remove()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return img, nil
}

// Dir is the folder that holds the image's files. Links in it mean nothing outside the image, and must not be followed.
func (img *Image) Dir() string { return img.tree.root.Name() }

// Remove deletes the scratch folder.
func (img *Image) Remove() {
	if img.tree != nil {
		img.tree.close()
	}
	os.RemoveAll(img.scratch)
}

func (img *Image) readConfiguration(ctx context.Context, from store, m manifest) (err error) {
	if img.progress.total, err = checkDownloadSize(m.Layers); err != nil {
		return err
	}
	data, err := from.config(ctx, m.Config)
	if err != nil {
		return fmt.Errorf("its configuration: %w", err)
	}
	img.id = cmp.Or(m.Config.Digest, digestOf(data))
	img.config, err = parseConfiguration(data, len(m.Layers))
	return err
}

// A layerFormError says why a layer is not read, where the image is not at fault.
type layerFormError string

func (e layerFormError) Error() string { return string(e) }

// whyUnreadable tells from the manifest alone that a layer is not worth fetching.
func whyUnreadable(d descriptor) error {
	switch {
	case strings.HasSuffix(d.MediaType, "+encrypted"):
		return layerFormError("it is encrypted; decrypt the image with skopeo copy --decryption-key")
	case len(d.URLs) > 0:
		return layerFormError("it is kept outside the registry, at an address that the image chose")
	}
	return nil
}

// unpack applies the layers in order. One that cannot be read for its form is a gap; any other fault is an error.
func (img *Image) unpack(ctx context.Context, from store, layers []descriptor) error {
	var place string
	u := &unpacker{
		tree:       img.tree,
		discarding: func(real string, info fs.FileInfo) { img.findDiscardedSecrets(real, info, place) },
		failed: func(name string, err error) {
			if wrapped := errors.Unwrap(err); wrapped != nil {
				err = wrapped // without the path
			}
			img.ledger.AddGap(model.GapMalformed, place, fmt.Sprintf("%s was not unpacked: %v", text.Clip(name, 200), err))
		},
		escaping: func(name string) {
			if len(img.ledger.Observations) < limits.Findings {
				img.ledger.Observe(model.Observation{
					Rule: ruleEscapingLayer, Location: model.At("image.layers"), Cause: place, Quote: model.QuoteAll(text.Clip(name, 200)),
				})
			}
		},
	}
	queue := newLayerQueue(ctx, from, layers, img.scratch)
	defer queue.close()
	for i := range layers {
		place = fmt.Sprintf("layer %d", i+1)
		img.progress.startLayer(i+1, len(layers))
		err := queue.read(i, func(archive io.Reader) error { return u.apply(ctx, img.config.RootFS.DiffIDs[i].verifying(archive)) })
		if errors.As(err, new(compressionError)) {
			err = layerFormError(err.Error() + "; " + img.howToConvert())
		}
		if errors.As(err, new(layerFormError)) {
			img.unread++
			img.ledger.AddGap(gapUnreadLayer, place, "the layer was not read: "+err.Error())
		} else if err != nil {
			return fmt.Errorf("%s of %d: %w", place, len(layers), err)
		}
	}
	return nil
}

func (img *Image) howToConvert() string {
	source := "oci-archive:FILE (or oci:FOLDER)"
	if img.pulled {
		source = "docker://" + img.name
	}
	return "convert the image with skopeo copy --dest-compress-format gzip " + source + " oci-archive:server.tar, and scan server.tar"
}
