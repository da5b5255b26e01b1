package main

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

var npmrcVariable = lazyRegexp(`\$\{[^${}]+\}`)

// npmSettings merges npm's variables with the project's, the user's and the global .npmrc, in that order of precedence.
func (s registrySettings) npmSettings() (map[string]string, error) {
	variables := map[string]string{}
	for _, pair := range s.env {
		const prefix = "npm_config_"
		if name, value, _ := strings.Cut(pair, "="); value != "" && strings.HasPrefix(strings.ToLower(name), prefix) {
			if name = name[len(prefix):]; !strings.HasPrefix(name, "//") {
				name = strings.ToLower(name)
			}
			variables[name] = value
		}
	}
	project := s.dir
	for dir := range s.foldersUp() {
		if _, err := os.Stat(filepath.Join(dir, "package.json")); err == nil {
			project = dir
			break
		}
	}
	files, err := readSettingsFiles(variables["globalconfig"], cmp.Or(variables["userconfig"], pathBelow(s.home(), ".npmrc")), pathBelow(project, ".npmrc"))
	expand := func(text string) string {
		return npmrcVariable().ReplaceAllStringFunc(text, func(reference string) string { return s.env.get(strings.Trim(reference, "${?}")) })
	}
	settings := map[string]string{}
	for _, file := range files {
		for key, value := range parseINI(file.text) {
			settings[expand(key)] = expand(value)
		}
	}
	maps.Copy(settings, variables)
	return settings, err
}

func locateNPM(s registrySettings, wanted release) ([]registry, error) {
	settings, err := s.npmSettings()
	if err != nil {
		return nil, err
	}
	scope, _, _ := strings.Cut(wanted.name, "/")
	scoped := scope + ":registry"
	address := cmp.Or(s.address, settings[scoped], settings["registry"])
	if address == "" {
		answer := s.ask("npm", "config", "get", "registry", scoped)
		answers := parseINI(strings.ReplaceAll(answer, "=undefined", "="))
		address = cmp.Or(answers[scoped], answers["registry"], strings.TrimSpace(answer))
	}
	if address == "" {
		return nil, errors.New("no npm registry is set up here; give one with -registry URL")
	}
	r, err := s.registryAt(address, "npm's registry setting")
	if err != nil {
		return nil, err
	}
	// A credential is filed under an address, and holds for what lies below that.
	for folder := path.Clean("/" + r.base.EscapedPath()); r.authorization == ""; folder = path.Dir(folder) {
		place := "//" + r.base.Host + strings.TrimSuffix(folder, "/")
		r.authorize(cmp.Or(npmAuthorization(settings, place+"/:"), npmAuthorization(settings, place+":")), s.secrets)
		if folder == "/" {
			break
		}
	}
	return []registry{r}, nil
}

func npmAuthorization(settings map[string]string, prefix string) string {
	password, _ := base64.StdEncoding.DecodeString(settings[prefix+"_password"])
	switch {
	case settings[prefix+"_authToken"] != "":
		return "Bearer " + settings[prefix+"_authToken"]
	case settings[prefix+"_auth"] != "":
		return "Basic " + settings[prefix+"_auth"]
	case len(password) > 0:
		return basicAuthorization(settings[prefix+"username"], string(password))
	}
	return ""
}

func resolveNPM(ctx context.Context, r registry, wanted release) (publishedRelease, error) {
	address := r.at(strings.Replace(wanted.name, "/", "%2f", 1))
	const abbreviated = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*"
	document, err := r.web.fetchJSON(ctx, fetchRequest{service: r.webService, url: address, accept: abbreviated})
	if err != nil {
		return publishedRelease{}, err
	}
	var known []string
	for version := range document.get("versions").members() {
		known = append(known, version)
	}
	found := publishedRelease{release: wanted}
	tagged := document.get("dist-tags", cmp.Or(wanted.version, "latest")).str()
	if exact := strings.TrimPrefix(wanted.version, "v"); slices.Contains(known, exact) {
		found.version = exact
	} else if found.version = tagged; tagged == "" && wanted.version == "" {
		found.version = latestVersion(ecosystemNPM, known)
	}
	described := document.get("versions", found.version)
	if !described.present() {
		return found, noSuchVersion(wanted, known)
	}
	tarball, err := archiveURL(address, described.get("dist", "tarball").str())
	if err != nil {
		return found, err
	}
	archive := publishedArchive{file: path.Base(tarball.Path), urls: []*url.URL{tarball}, digest: npmDigest(described.get("dist"))}
	// A mirror may pass on its upstream's addresses, though it is the only host within reach.
	if usual := wanted.name + "/-/" + url.PathEscape(archive.file); originOf(tarball) != originOf(r.base) && tarball.EscapedPath() == "/"+usual {
		archive.urls = []*url.URL{r.at(usual), tarball}
	}
	found.archives = []publishedArchive{archive}
	if note := described.get("deprecated").str(); note != "" {
		found.withdrawn = "deprecated: " + note
	}
	found.hidesScripts = described.get("scripts").present() && !described.get("hasInstallScript").isTrue() &&
		!slices.ContainsFunc(npmInstallHooks[:], func(hook string) bool { return described.get("scripts", hook).present() })
	return found, nil
}

func npmDigest(dist jsonValue) archiveDigest {
	return strongestDigest(func(algorithm digestAlgorithm) archiveDigest {
		for integrity := range strings.FieldsSeq(dist.get("integrity").str()) {
			if text, ok := strings.CutPrefix(integrity, string(algorithm)+"-"); ok {
				text, _, _ = strings.Cut(text, "?")
				return base64Digest(algorithm, text)
			}
		}
		if algorithm == digestSHA1 {
			return hexDigest(algorithm, dist.get("shasum").str())
		}
		return archiveDigest{}
	})
}
