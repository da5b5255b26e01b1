package image

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

const (
	dockerHub    = model.DockerHub
	dockerHubAPI = "registry-1.docker.io"
)

// A Reference names an image in a registry, in full.
type Reference struct {
	Registry   string // host and port
	Repository string
	Tag        string // empty only beside a digest
	Digest     Digest // decides alone, if there is one
	// Short means that no registry was written. Docker then asks Docker Hub; Podman asks its own settings.
	Short bool
}

var (
	registryShape   = text.LazyRegexp(`^(?:[A-Za-z0-9](?:[A-Za-z0-9.-]*[A-Za-z0-9])?|\[[0-9A-Fa-f:]+\])(?::[0-9]{1,5})?$`)
	repositoryShape = text.LazyRegexp(`^[a-z0-9]+(?:(?:[._/]|__|-+)[a-z0-9]+)*$`)
	tagShape        = text.LazyRegexp(`^\w[\w.-]{0,127}$`)
)

// ParseReference reads a name as Docker does: "node" is docker.io/library/node:latest.
// Its errors do not quote the name, which may hold a password by mistake.
func ParseReference(written string) (Reference, error) {
	const longestName = 255
	run := model.ImageRun(written) // which a policy's lists go by, so both mean the same image
	r := Reference{Tag: run.Version, Digest: Digest(run.Digest)}
	r.Registry, r.Repository, _ = strings.Cut(run.Name, "/")
	first, _, nested := strings.Cut(written, "/")
	r.Short = r.Registry == dockerHub && !(nested && strings.Contains(first, "."))
	name, _, pinned := strings.Cut(written, "@")
	if !pinned && r.Tag == "" {
		r.Tag = "latest"
	}
	switch err := r.Digest.check(); {
	case pinned && err != nil:
		return r, fmt.Errorf("not the name of an image: after @ comes %w", err)
	case strings.HasSuffix(name, ":") || r.Tag != "" && !tagShape().MatchString(r.Tag):
		return r, errors.New("not the name of an image: a tag has up to 128 letters, digits, dots, dashes and underscores")
	case len(run.Name) > longestName || !registryShape().MatchString(r.Registry) || !repositoryShape().MatchString(r.Repository):
		return r, errors.New("not the name of an image, which is [HOST[:PORT]/]NAME[:TAG][@DIGEST] with NAME in lower case")
	}
	return r, nil
}

// Name is the reference without its tag and digest.
func (r Reference) Name() string { return r.Registry + "/" + r.Repository }

func (r Reference) String() string {
	name := r.Name()
	if r.Tag != "" {
		name += ":" + r.Tag
	}
	if r.Digest != "" {
		name += "@" + string(r.Digest)
	}
	return name
}

// version is what the registry is asked for.
func (r Reference) version() string { return cmp.Or(string(r.Digest), r.Tag) }
