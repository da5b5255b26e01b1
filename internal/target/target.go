// Package target works out what a user means by an argument or a pasted command line. It starts nothing and contacts
// nothing. Where a word could mean two things, the error names the flags that tell them apart.
//
// Errors do not repeat the argument, which may be a credential that lost its quotes.
package target

import (
	"errors"
	"os"
	"os/exec"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/text"
)

// A Kind is one way to scan.
type Kind string

const (
	Folder        Kind = "folder"        // a project, a skill or a server's source
	Configuration Kind = "configuration" // a client's file, or a part of one
	Saved         Kind = "saved"         // a saved reply, a report or a baseline
	Skill         Kind = "skill"         // a file or an archive of skills or instructions
	Archive       Kind = "archive"       // a package or a bundle
	Image         Kind = "image"
	Server        Kind = "server"     // a URL or a command
	Repository    Kind = "repository" // to be cloned, and then scanned as a Folder
	Package       Kind = "package"    // in a registry
)

// A Target is an argument, understood.
type Target struct {
	Kind Kind
	// Understood says how it was taken, as in "a client's configuration". It holds none of the argument.
	Understood string

	Path      string         // of a file or folder
	Endpoint  model.Endpoint // of a Server; for a Package, the command that would start it, if there is one
	Release   model.Release  // of a Package
	Reference string         // of an Image, with its "oci:" or "docker://"
	Remote    Remote         // of a Repository

	// Content is the text of a file that had to be read to tell its kind, so that a large one is not read twice.
	Content *text.File

	HoldsAgentFiles bool   // an Archive has skills or hooks beside its code, or a Configuration has hooks or permissions
	BundleManifest  string // the manifest.json of an Archive that is an MCP bundle
}

var (
	scopedPackage = text.LazyRegexp(`^@[\w.-]+/[\w.-]+(@.+)?$`)
	fileEndings   = text.LazyRegexp(`(?i)\.(jsonc?|md|toml|ya?ml|zip|tgz|tar|gz|whl|mcpb|dxt)$`)
	hostAndPath   = text.LazyRegexp(`^((localhost|[\d.]+|\[[\da-f:]+\]|[\w-]+(\.[\w-]+)+)(:\d+)(/.*)?|[\w-]+(\.[\w-]+)+/.*)$`)
)

// Resolve understands a bare argument. A prefix such as "npm:" wins over a file of that name, which a checkout could supply.
func Resolve(arg string) (Target, error) {
	if t, ok, err := ofPrefix(arg); ok || err != nil {
		return t, err
	}
	info, err := os.Stat(arg)
	switch {
	case scopedPackage().MatchString(arg) && err == nil:
		return Target{}, errors.New("is both a path here and the name of an npm package; put ./ or npm: in front")
	case scopedPackage().MatchString(arg):
		return ofCoordinate("npm:" + arg)
	case err == nil:
		return ofPath(arg, info)
	case !errors.Is(err, os.ErrNotExist) && !strings.Contains(arg, " "):
		return Target{}, files.Cause(err)
	}
	if hostAndPath().MatchString(arg) {
		if t, err := ofURL("https://" + arg); err == nil && t.Kind != Server {
			return t, nil
		}
	}
	return Target{}, explainAbsence(arg)
}

// explainAbsence guesses what a word that names no file was meant to be.
func explainAbsence(arg string) error {
	first, _, hasSpace := strings.Cut(arg, " ")
	_, notFound := exec.LookPath(first)
	switch isProgram := notFound == nil || text.WordSet("npx uvx docker claude codex gemini")[first]; {
	case isProgram && hasSpace:
		return errors.New("is a command, not a file; give it to -command, or put it after -- without the quotes")
	case isProgram:
		return errors.New("is a program, not a file here; to scan the server that it starts, put -- in front of the command")
	case hostAndPath().MatchString(arg):
		return errors.New("no such file or folder; for a remote server, put https:// or http:// in front, as -url takes it; for an image, put oci: in front")
	case strings.ContainsAny(arg, `/\`) || fileEndings().MatchString(arg):
		return errors.New("no such file or folder")
	}
	return errors.New("no such file or folder; put npm: or pypi: in front of a package (as -fetch or -package) " +
		"or -- in front of a command, and quote a flag's value that holds spaces")
}

// ofPrefix reports false for an argument that does not start with a scheme or the name of a registry.
func ofPrefix(arg string) (t Target, ok bool, err error) {
	prefix, rest, hasPrefix := strings.Cut(arg, ":")
	switch prefix = strings.ToLower(prefix); {
	case !hasPrefix:
		return Target{}, false, nil
	case prefix == "oci", prefix == "docker" && strings.HasPrefix(rest, "//"):
		return Target{Kind: Image, Reference: arg, Understood: "a container image"}, true, nil
	case strings.HasPrefix(rest, "//"):
		t, err = ofURL(arg)
	case prefix == "github":
		t, err = ofURL("https://github.com/" + rest)
	case scpLikeRemote().MatchString(arg):
		t = ofRemote(Remote{URL: arg})
	default:
		if t, err = ofCoordinate(arg); t.Kind == "" && err == nil && isTaggedImage(arg) {
			t = Target{Kind: Image, Path: arg, Understood: "a saved container image"}
		}
	}
	return t, t.Kind != "", err
}

// ofCoordinate returns the zero Target if no registry goes by the prefix.
func ofCoordinate(coordinate string) (Target, error) {
	release, err := packages.ParseCoordinate(coordinate)
	if err != nil || release.Ecosystem == "" {
		return Target{}, err
	}
	if strings.HasPrefix(release.Name, "-") { // a launcher would take it for an option
		return Target{}, errors.New("not the name of a package")
	}
	t := Target{Kind: Package, Release: release, Understood: "a package, to install without scripts and list in the sandbox"}
	_, spec, _ := strings.Cut(coordinate, ":") // as it is written, with any extras
	switch release.Ecosystem {
	case model.EcosystemNPM:
		t.Endpoint = commandEndpoint("npx", "-y", spec)
	case model.EcosystemPyPI:
		t.Endpoint = commandEndpoint("uvx", spec)
	default:
		t.Understood = "a package, to read without building it"
	}
	return t, nil
}

func commandEndpoint(words ...string) model.Endpoint {
	return model.Endpoint{Transport: model.TransportStdio, Command: words}
}
