package model

import (
	"slices"
	"strings"
)

// A Run is one thing that using a server starts or contacts. Most servers have one.
type Run struct {
	Kind RunKind `json:"kind"`
	Role RunRole `json:"role,omitempty"`
	// Name is "npm:NAME" in its canonical spelling, an image with its registry, a host, or a program.
	// For RunUnknown it says, for people, what could not be identified.
	Name    string   `json:"name"`
	Version string   `json:"version,omitempty"` // as written, so it may be a range; an image's tag
	Digest  string   `json:"digest,omitempty"`  // of an image
	Scheme  string   `json:"scheme,omitempty"`  // of a host
	Port    string   `json:"port,omitempty"`    // of a host
	Args    []string `json:"args,omitempty"`    // of a program
	// Aside means that a variable or a file brings it in, so the command line does not show it.
	Aside bool `json:"aside,omitempty"`
}

type RunKind string

const (
	RunPackage RunKind = "package"
	RunImage   RunKind = "image"
	RunHost    RunKind = "host"
	RunCommand RunKind = "command"
	RunUnknown RunKind = "unknown"
)

// A RunRole says why something runs that is not the server itself.
type RunRole string

const (
	RoleServer   RunRole = ""
	RoleBridge   RunRole = "bridge"   // a package that only relays to a host
	RoleRegistry RunRole = "registry" // a host that packages come from, in place of the public one
	// RoleIncidental is a shell or a runner on the way, or a host among a server's arguments.
	// It needs no approval and no inventory lists it, but it can be denied.
	RoleIncidental RunRole = "incidental"
)

// PackageRun describes a release.
func PackageRun(r Release) Run {
	return Run{Kind: RunPackage, Name: r.Ecosystem.Prefix() + ":" + r.Key().Name, Version: r.Version}
}

// Release is the inverse of PackageRun. Its ecosystem is empty for any other kind.
func (r Run) Release() Release {
	if r.Kind != RunPackage {
		return Release{}
	}
	release := ParseRelease(r.Name)
	release.Version = r.Version
	return release
}

// IsPinned reports whether a package's version can mean only one release.
func (r Run) IsPinned() bool {
	return r.Kind == RunPackage && IsExactVersion(r.Release().Ecosystem, r.Version)
}

// ParseRelease is the inverse of Release.Coordinate. The ecosystem is empty if the prefix names none.
func ParseRelease(coordinate string) Release {
	prefix, name, _ := strings.Cut(coordinate, ":")
	r := Release{Name: name}
	if i := slices.IndexFunc(Ecosystems[:], func(e Ecosystem) bool { return e.Prefix() == prefix }); i >= 0 {
		r.Ecosystem = Ecosystems[i]
	}
	if at := strings.LastIndexByte(name, '@'); at > 0 { // the first may start a scope
		r.Name, r.Version = name[:at], name[at+1:]
	}
	return r
}

// ImageRun reads a reference as Docker does: without a registry it is on Docker Hub, and without a path in its library.
func ImageRun(reference string) Run {
	r := Run{Kind: RunImage}
	reference, r.Digest, _ = strings.Cut(reference, "@")
	if colon := strings.LastIndexByte(reference, ':'); colon > strings.LastIndexByte(reference, '/') {
		reference, r.Version = reference[:colon], reference[colon+1:]
	}
	registry, path, hasPath := strings.Cut(reference, "/")
	if !hasPath || !strings.ContainsAny(registry, ".:") && registry != "localhost" {
		registry, path = DockerHub, reference
	}
	registry = strings.ToLower(registry)
	if registry == "index."+DockerHub || registry == "registry-1."+DockerHub {
		registry = DockerHub
	}
	if registry == DockerHub && !strings.Contains(path, "/") {
		path = "library/" + path
	}
	r.Name = registry + "/" + path
	return r
}

const DockerHub = "docker.io"

// String formats the run as a policy would name it.
func (r Run) String() string {
	suffix := func(mark, value string) string {
		if value == "" {
			return ""
		}
		return mark + value
	}
	switch r.Kind {
	case RunPackage:
		return r.Name + suffix("@", r.Version)
	case RunImage:
		return r.Name + suffix(":", r.Version) + suffix("@", r.Digest)
	}
	return r.Name + suffix(":", r.Port) + suffix(" ", strings.Join(r.Args, " "))
}

// A Footprint is all that using a server runs, once for judging and once for showing. It is empty for a server known only by its definitions.
// The first run of a command is the whole command.
type Footprint struct {
	Real  []Run // with variables expanded: for judging, never for showing
	Shown []Run // from the words as they are written, without secrets
	// Line is the command line or URL of an entry as written and unmasked, for custom rules. It too is never shown.
	Line string
}

// PublicFootprint is the footprint of runs that hold no secret.
func PublicFootprint(runs ...Run) Footprint { return Footprint{Real: runs, Shown: runs} }

// Main is what an inventory lists a server as: its first package, image or host, or else its first command.
func (f Footprint) Main() (Run, bool) {
	for _, kinds := range [][]RunKind{{RunPackage, RunImage, RunHost}, {RunCommand}} {
		for _, r := range f.Shown {
			if r.Role == RoleServer && slices.Contains(kinds, r.Kind) {
				return r, true
			}
		}
	}
	return Run{}, false
}

// ShownAt is Real[i] as it may be shown.
func (f Footprint) ShownAt(i int) Run {
	if len(f.Real) != len(f.Shown) {
		return Run{Kind: RunUnknown, Name: "what its variables expand to"}
	}
	return f.Shown[i]
}

// FootprintOfArchive goes by the name that a local archive claims, which is enough to deny it and not to allow it.
func FootprintOfArchive(claimed Release) Footprint {
	runs := []Run{{Kind: RunUnknown, Name: "a local archive, which can claim any name"}}
	if claimed.Ecosystem != "" && claimed.Name != "" {
		runs = append(runs, PackageRun(claimed))
	}
	return PublicFootprint(runs...)
}
