// Tells what an archive holds by the names of its members. Nothing is unpacked here.

package target

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"io"
	"iter"
	"os"
	"path"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/image"
	"mcpvet/internal/limits"
	"mcpvet/internal/text"
)

var (
	imageMember = text.LazyRegexp(`^(oci-layout|repositories|blobs/sha256/[0-9a-f]{64}|[0-9a-f]{64}(\.json|\.tar|/layer\.tar))$`)
	agentMember = text.LazyRegexp(`(?i)(^|/)(skill\.md$|gemini-extension\.json$|\.(claude|claude-plugin|codex|cursor|gemini)/)`)
	// packageManifest is at the top of the archive, or of its one folder. A Go module's lies under its path and version.
	packageManifest = text.LazyRegexp(
		`^([^/]+/)?(package\.json|pyproject\.toml|setup\.py|PKG-INFO|METADATA|Cargo\.toml|go\.mod|pom\.xml)$|@v[^/]+/go\.mod$`)
)

// ofArchive reports false for a file that is no zip or tar archive.
func ofArchive(name string) (t Target, isArchive bool, err error) {
	f, err := os.Open(name)
	if err != nil {
		return Target{}, false, files.Cause(err)
	}
	defer f.Close()
	start := make([]byte, 262)
	f.ReadAt(start, 0)
	t = Target{Kind: Archive, Understood: "a package's archive"}
	var members iter.Seq[string]
	switch {
	case string(start[:2]) == "PK" && start[2] < ' ':
		members, t.BundleManifest = readZip(f)
	case string(start[:2]) == "\x1f\x8b":
		unzipped, err := gzip.NewReader(f)
		if err != nil {
			return t, true, nil // the reader of packages says what is wrong
		}
		members = tarMembers(io.LimitReader(unzipped, limits.UnpackedBytes))
	case string(start[257:]) == "ustar":
		members = tarMembers(f)
	default:
		return Target{}, false, nil
	}
	manifestFolders, skillFolders := map[string]bool{}, map[string]bool{}
	for member := range members {
		member = strings.TrimPrefix(member, "./")
		switch {
		case imageMember().MatchString(member):
			return Target{Kind: Image, Understood: "a saved container image"}, true, nil
		case packageManifest().MatchString(member):
			manifestFolders[path.Dir(member)] = true
		case !strings.Contains(member, "node_modules/") && agentMember().MatchString(member):
			t.HoldsAgentFiles, skillFolders[path.Dir(member)] = true, true
		}
	}
	isPackage := false
	for folder := range manifestFolders {
		isPackage = isPackage || !skillFolders[folder] || folder == "package" // a skill may have a manifest for its scripts
	}
	switch {
	case t.BundleManifest != "":
		t.Understood = "an MCP bundle"
	case t.HoldsAgentFiles && !isPackage:
		t = Target{Kind: Skill, Understood: "an archive of skills or plugins"}
	case t.HoldsAgentFiles:
		t.Understood += ", with skills or hooks in it"
	}
	return t, true, nil
}

func tarMembers(r io.Reader) iter.Seq[string] {
	return func(yield func(string) bool) {
		for archive := tar.NewReader(r); ; {
			if header, _ := archive.Next(); header == nil || !yield(header.Name) {
				return
			}
		}
	}
}

// readZip returns no members for a damaged archive.
func readZip(f *os.File) (members iter.Seq[string], bundleManifest string) {
	archive := &zip.Reader{}
	if info, err := f.Stat(); err == nil && info.Size() <= limits.DownloadBytes {
		if opened, _ := zip.NewReader(f, info.Size()); opened != nil {
			archive = opened
		}
	}
	if member, err := archive.Open("manifest.json"); err == nil {
		defer member.Close()
		content, _ := files.ReadText(io.LimitReader(member, limits.ConfigBytes), 0)
		if manifest, _ := document.ParseJSON(content); manifest.Get("server").Present() {
			bundleManifest = content
		}
	}
	return func(yield func(string) bool) {
		for _, member := range archive.File {
			if !yield(member.Name) {
				return
			}
		}
	}, bundleManifest
}

// isTaggedImage reports whether arg is a saved image with the name of one image in it, as in "server.tar:1.2".
func isTaggedImage(arg string) bool {
	path, tag := image.SplitSaved(arg)
	info, err := os.Stat(path)
	if tag == "" || err != nil {
		return false
	}
	t, _ := ofPath(path, info)
	return t.Kind == Image
}
