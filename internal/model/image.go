package model

import "mcpvet/internal/redact"

// ImageAnalyzer says which image was read, and how.
const ImageAnalyzer = "image"

// An ImageRecord pins a container image. It holds no secret.
type ImageRecord struct {
	Reference string `json:"reference"` // in full; for a saved image, the name that it claims, if any
	Pulled    bool   `json:"pulled"`    // from a registry, and not from a file
	// Digest is of the index or manifest that the name stood for, as docker pull shows it.
	// An archive that has no manifest gives its ID.
	Digest   string   `json:"digest"`
	ID       string   `json:"id"` // the digest of the configuration, which docker save keeps
	Platform string   `json:"platform"`
	Layers   []string `json:"layers"` // digests of the uncompressed layers, in order

	Command   string            `json:"command"` // the entry point and the command, masked
	Dir       string            `json:"cwd,omitempty"`
	User      string            `json:"user,omitempty"`
	Variables map[string]string `json:"env,omitempty"` // the image's own, with credentials masked
}

func (r *ImageRecord) describe() []string {
	name := r.Reference
	if name == "" {
		name = "without a name"
	}
	return []string{"image: " + redact.Shown(name, 300) + ", " + redact.Shown(r.Platform, 64), "digest: " + redact.Shown(r.Digest, 140)}
}
