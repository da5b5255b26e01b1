package main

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
)

var goProxyEntry = lazyRegexp(`([^,|\s]+)\s*([,|]?)`)

// locateGoProxies returns the proxies of GOPROXY, up to "direct" or "off": mcpvet clones no repository.
func locateGoProxies(s registrySettings, wanted release) ([]registry, error) {
	answers, _ := parseJSON(s.ask("go", "env", "-json", "GOPROXY", "GONOPROXY", "GOSUMDB", "GONOSUMDB"))
	setting := func(name string) string { return cmp.Or(s.env.get(name), answers.get(name).str()) }
	isPrivate := func(list string) bool {
		return matchesModulePatterns(cmp.Or(setting(list), s.env.get("GOPRIVATE")), wanted.name)
	}
	if s.address == "" && isPrivate("GONOPROXY") {
		return nil, errors.New("GOPRIVATE or GONOPROXY keeps this module away from proxies; give one that may see it with -registry URL")
	}
	checksums := append(strings.FieldsFunc(setting("GOSUMDB"), func(r rune) bool { return r == '+' || r == ' ' }), "")[0]
	if checksums == "off" || isPrivate("GONOSUMDB") {
		checksums = ""
	}
	var proxies []registry
	for _, entry := range goProxyEntry().FindAllStringSubmatch(cmp.Or(s.address, setting("GOPROXY")), -1) {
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

func resolveGoModule(ctx context.Context, r registry, wanted release) (publishedRelease, error) {
	version, err := resolveGoVersion(ctx, r, wanted)
	if err != nil {
		return publishedRelease{}, err
	}
	if !isExactVersion(ecosystemGo, version) {
		return publishedRelease{}, noSuchVersion(wanted, nil)
	}
	found := publishedRelease{release: release{ecosystemGo, wanted.name, version}}
	digest, err := lookUpGoChecksum(ctx, r, found.release)
	found.archives = []publishedArchive{{version + ".zip", []*url.URL{r.at(escapeForGoProxy(wanted.name + "/@v/" + version + ".zip"))}, digest}}
	return found, err
}

func resolveGoVersion(ctx context.Context, r registry, wanted release) (string, error) {
	query := "/@v/" + wanted.version + ".info" // a branch or a commit
	switch {
	case isExactVersion(ecosystemGo, wanted.version):
		return "v" + strings.TrimPrefix(wanted.version, "v"), nil
	case wanted.version == "":
		list, err := r.web.fetch(ctx, fetchRequest{service: r.webService, url: r.at(escapeForGoProxy(wanted.name) + "/@v/list"), accept: "text/plain"})
		if err != nil && !isNotFound(err) {
			return "", err
		}
		all := strings.Fields(string(list.body))
		compatible := slices.DeleteFunc(slices.Clone(all), func(v string) bool { return strings.HasSuffix(v, "+incompatible") })
		if latest := cmp.Or(latestVersion(ecosystemGo, compatible), latestVersion(ecosystemGo, all)); latest != "" {
			return latest, nil
		}
		query = "/@latest"
	}
	info, err := r.web.fetchJSON(ctx, fetchRequest{service: r.webService, url: r.at(escapeForGoProxy(wanted.name + query))})
	return info.get("Version").str(), err
}

// lookUpGoChecksum asks the checksum database through the proxy, if that relays it. The proxy's own protocol has no digest.
func lookUpGoChecksum(ctx context.Context, r registry, module release) (archiveDigest, error) {
	if r.checksums == "" {
		return archiveDigest{}, nil
	}
	address := r.at("sumdb/" + url.PathEscape(r.checksums) + "/lookup/" + escapeForGoProxy(module.label()))
	record, err := r.web.fetch(ctx, fetchRequest{service: r.webService, url: address, accept: "text/plain"})
	if err != nil && fetchStatus(err)/100 != 4 {
		return archiveDigest{}, fmt.Errorf("the checksum database: %w", err)
	}
	for line := range strings.Lines(string(record.body)) {
		if sum, ok := strings.CutPrefix(line, module.name+" "+module.version+" h1:"); ok {
			return base64Digest(digestGoTree, strings.TrimSpace(sum)), nil
		}
	}
	return archiveDigest{}, nil
}
