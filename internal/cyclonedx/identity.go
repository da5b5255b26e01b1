// How packages, images and services are identified: package URLs, hashes and endpoints.

package cyclonedx

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
	"net"
	"net/url"
	"strings"
)

// newBOMPackage gives a version only if it names one release: a range or a tag would mislead whoever matches it.
func newBOMPackage(kind string, r model.Release) bomItem {
	item := bomItem{Type: kind, Name: redact.Shown(r.Name, 300), PURL: packageURL(r)}
	if model.IsExactVersion(r.Ecosystem, r.Version) {
		item.Version = r.Version
	}
	return item
}

// packageURL formats a release as the purl specification requires for its type.
func packageURL(r model.Release) string {
	kind, name := r.Ecosystem.Prefix(), r.Name
	switch r.Ecosystem {
	case model.EcosystemPyPI:
		name = r.Key().Name
	case model.EcosystemGo:
		kind = "golang"
	case model.EcosystemMaven:
		name = strings.Replace(name, ":", "/", 1)
	}
	purl := "pkg:" + kind + "/" + strings.ReplaceAll(purlEscape(redact.Shown(name, 300)), "%2F", "/")
	if model.IsExactVersion(r.Ecosystem, r.Version) {
		purl += "@" + purlEscape(r.Version)
	}
	return purl
}

func purlEscape(part string) string {
	return strings.NewReplacer("+", "%20", "%3A", ":").Replace(url.QueryEscape(part))
}

func newBOMImage(run model.Run) bomItem {
	registry, repository, _ := strings.Cut(run.Name, "/")
	item := bomItem{Type: "container", Name: run.Name, Version: cmp.Or(run.Digest, run.Version)}
	item.PURL = "pkg:docker/" + strings.ReplaceAll(purlEscape(repository), "%2F", "/")
	if item.Version != "" {
		item.PURL += "@" + purlEscape(item.Version)
	}
	if registry != model.DockerHub {
		item.PURL += "?repository_url=" + purlEscape(registry)
	}
	item.Hashes = appendHash(nil, run.Digest)
	return item
}

func archiveHashes(p *model.PackageRecord) (hashes []bomHash) {
	if p == nil {
		return nil
	}
	for _, archive := range p.Archives {
		hashes = appendHash(hashes, archive.Digest)
	}
	return hashes
}

// appendHash takes "sha256:HEX" or npm's "sha512-BASE64". Go's "h1:" is the hash of no file, so it is left out.
func appendHash(hashes []bomHash, digest string) []bomHash {
	algorithm, digits, isHex := strings.Cut(digest, ":")
	sum, err := hex.DecodeString(digits)
	if !isHex {
		algorithm, digits, _ = strings.Cut(digest, "-")
		sum, err = base64.StdEncoding.DecodeString(digits)
	}
	size := map[string]int{"sha1": 20, "sha256": 32, "sha384": 48, "sha512": 64}[algorithm]
	if err != nil || size == 0 || len(sum) != size {
		return hashes
	}
	return append(hashes, bomHash{"SHA-" + strings.TrimPrefix(algorithm, "sha"), hex.EncodeToString(sum)})
}

var plainURL = text.LazyRegexp(`(?i)\b(https?|wss?)://(?:[^/?#\s]*@)?[^/?#\s]*((?:/[\w.~-]*)*)([?#\s'"]|$)`)

// serviceAddress leaves out user-info and query, and a path with a masked part or a variable in it, which is no valid URL.
func serviceAddress(s *model.Snapshot, host model.Run) string {
	scheme, path := cmp.Or(host.Scheme, "https"), ""
	if m := plainURL().FindStringSubmatch(s.Address); m != nil && strings.Contains(strings.ToLower(m[0]), host.Name) {
		path = m[2]
	}
	usual := map[string]string{"https": ":443", "wss": ":443", "http": ":80", "ws": ":80"}[scheme]
	return scheme + "://" + strings.TrimSuffix(net.JoinHostPort(host.Name, host.Port), usual) + path
}
