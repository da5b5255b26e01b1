package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

var goProxyEntry = text.LazyRegexp(`([^,|\s]+)\s*([,|]?)`)

// locateGoProxies returns the proxies of GOPROXY, up to "direct" or "off": mcpvet clones no repository.
func locateGoProxies(s RegistrySettings, wanted model.Release) ([]registry, error) {
	answers, _ := document.ParseJSON(s.Ask("go", "env", "-json", "GOPROXY", "GONOPROXY", "GOSUMDB", "GONOSUMDB"))
	setting := func(name string) string { return cmp.Or(s.Env.Get(name), answers.Get(name).Str()) }
	isPrivate := func(list string) bool {
		return matchesModulePatterns(cmp.Or(setting(list), s.Env.Get("GOPRIVATE")), wanted.Name)
	}
	if s.Address == "" && isPrivate("GONOPROXY") {
		return nil, errors.New("GOPRIVATE or GONOPROXY keeps this module away from proxies; " +
			"give one that may see it with -registry URL")
	}
	checksums := append(strings.FieldsFunc(setting("GOSUMDB"), func(r rune) bool { return r == '+' || r == ' ' }), "")[0]
	if checksums == "off" || isPrivate("GONOSUMDB") {
		checksums = ""
	}
	var proxies []registry
	for _, entry := range goProxyEntry().FindAllStringSubmatch(cmp.Or(s.Address, setting("GOPROXY")), -1) {
		address := entry[1]
		if address == "direct" || address == "off" {
			break
		}
		if !strings.Contains(address, "://") {
			address = "https://" + address
		}
		r, err := s.registryAt(address, "GOPROXY")
		if err == nil {
			err = s.applyNetrc(&r)
		}
		if err != nil {
			return nil, err
		}
		r.nextOnError, r.checksums = entry[2] == "|", checksums
		proxies = append(proxies, r)
	}
	if len(proxies) == 0 {
		return nil, errors.New("no Go module proxy is set up here; give one with -registry URL")
	}
	return proxies, nil
}

// matchesModulePatterns reports whether one of the globs matches the start of the module's path.
func matchesModulePatterns(patterns, module string) bool {
	elements := strings.Split(module, "/")
	for pattern := range strings.SplitSeq(patterns, ",") {
		pattern = strings.Trim(pattern, " /")
		prefix := elements[:min(len(elements), strings.Count(pattern, "/")+1)]
		if matched, _ := path.Match(pattern, strings.Join(prefix, "/")); matched {
			return true
		}
	}
	return false
}

// escapeForGoProxy writes each capital as "!" and its small letter.
func escapeForGoProxy(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsUpper(r) {
			b.WriteByte('!')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}

func resolveGoModule(ctx context.Context, r registry, wanted model.Release) (publishedRelease, error) {
	version, err := resolveGoVersion(ctx, r, wanted)
	if err != nil {
		return publishedRelease{}, err
	}
	if !model.IsExactVersion(model.EcosystemGo, version) {
		return publishedRelease{}, noSuchVersion(wanted, nil)
	}
	found := publishedRelease{Release: model.Release{Ecosystem: model.EcosystemGo, Name: wanted.Name, Version: version}}
	digest, err := lookUpGoChecksum(ctx, r, found.Release)
	found.archives = []publishedArchive{{
		version + ".zip", []*url.URL{r.At(escapeForGoProxy(wanted.Name + "/@v/" + version + ".zip"))}, digest,
	}}
	return found, err
}

func resolveGoVersion(ctx context.Context, r registry, wanted model.Release) (string, error) {
	query := "/@v/" + wanted.Version + ".info" // a branch or a commit
	switch {
	case model.IsExactVersion(model.EcosystemGo, wanted.Version):
		return "v" + strings.TrimPrefix(wanted.Version, "v"), nil
	case wanted.Version == "":
		list, err := r.web.Fetch(ctx, web.FetchRequest{
			Service: r.Service, URL: r.At(escapeForGoProxy(wanted.Name) + "/@v/list"), Accept: "text/plain",
		})
		if err != nil && !web.IsNotFound(err) {
			return "", err
		}
		all := strings.Fields(string(list.Body))
		compatible := slices.DeleteFunc(slices.Clone(all), func(v string) bool { return strings.HasSuffix(v, "+incompatible") })
		latest := cmp.Or(model.LatestVersion(model.EcosystemGo, compatible), model.LatestVersion(model.EcosystemGo, all))
		if latest != "" {
			return latest, nil
		}
		query = "/@latest"
	}
	info, err := r.web.FetchJSON(ctx, web.FetchRequest{Service: r.Service, URL: r.At(escapeForGoProxy(wanted.Name + query))})
	return info.Get("Version").Str(), err
}

// lookUpGoChecksum asks the checksum database through the proxy, if that relays it. The proxy's own protocol has no digest.
func lookUpGoChecksum(ctx context.Context, r registry, module model.Release) (archiveDigest, error) {
	if r.checksums == "" {
		return archiveDigest{}, nil
	}
	address := r.At("sumdb/" + url.PathEscape(r.checksums) + "/lookup/" + escapeForGoProxy(module.Label()))
	record, err := r.web.Fetch(ctx, web.FetchRequest{Service: r.Service, URL: address, Accept: "text/plain"})
	if err != nil && web.FetchStatus(err)/100 != 4 {
		return archiveDigest{}, fmt.Errorf("the checksum database: %w", err)
	}
	for line := range strings.Lines(string(record.Body)) {
		if sum, ok := strings.CutPrefix(line, module.Name+" "+module.Version+" h1:"); ok {
			return base64Digest(digestGoTree, strings.TrimSpace(sum)), nil
		}
	}
	return archiveDigest{}, nil
}
