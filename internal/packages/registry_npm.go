package packages

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/launcher"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

var npmrcVariable = text.LazyRegexp(`\$\{[^${}]+\}`)

// npmSettings merges npm's variables with the project's, the user's and the global .npmrc, in that order of precedence.
// Only the operator's own files may refer to variables.
func (s RegistrySettings) npmSettings(project launcher.Project) (map[string]string, error) {
	variables := map[string]string{}
	for _, pair := range s.Env {
		name, value, _ := strings.Cut(pair, "=")
		if key, ok := launcher.NPMKeyOf(name); ok && value != "" {
			variables[key] = value
		}
	}
	files, err := readSettingsFiles(variables["globalconfig"], cmp.Or(variables["userconfig"], pathBelow(s.home(), ".npmrc")))
	expand := func(text string) string {
		return npmrcVariable().ReplaceAllStringFunc(text, func(reference string) string {
			return s.Env.Get(strings.Trim(reference, "${?}"))
		})
	}
	settings := map[string]string{}
	for _, file := range files {
		for key, value := range parseINI(file.Text) {
			settings[expand(key)] = expand(value)
		}
	}
	maps.Copy(settings, parseINI(project.NPMRC))
	maps.Copy(settings, variables)
	return settings, err
}

func locateNPM(s RegistrySettings, wanted model.Release) ([]registry, error) {
	project := launcher.ReadProject(new(files.Disk), s.Dir, s.Env)
	settings, err := s.npmSettings(project)
	if err != nil {
		return nil, err
	}
	scope, _, _ := strings.Cut(wanted.Name, "/")
	scoped := scope + ":registry"
	address := cmp.Or(s.Address, settings[scoped], settings["registry"])
	if address == "" {
		answer := s.Ask("npm", "config", "get", "--global", "registry", scoped) // which leaves out the project's file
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
	own := parseINI(project.NPMRC)
	for _, chosen := range project.Registries {
		switch {
		case s.Address != "":
		case strings.ContainsAny(chosen.Address, `$\`):
			r.fromProject = append(r.fromProject, chosen)
			r.unapplied = append(r.unapplied, launcher.NotApplied(chosen.Position.String(), "a registry in "+chosen.From+" that refers to variables"))
		case address == own[scoped] || address == own["registry"]:
			chosen.Address = address
			r.fromProject = append(r.fromProject, chosen)
		}
	}
	// A credential is filed under an address, and holds for what lies below that.
	for folder := path.Clean("/" + r.Base.EscapedPath()); r.Authorization == ""; folder = path.Dir(folder) {
		place := "//" + r.Base.Host + strings.TrimSuffix(folder, "/")
		r.Authorize(cmp.Or(npmAuthorization(settings, place+"/:"), npmAuthorization(settings, place+":")), s.Secrets)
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
		return web.BasicAuthorization(settings[prefix+"username"], string(password))
	}
	return ""
}

func resolveNPM(ctx context.Context, r registry, wanted model.Release) (publishedRelease, error) {
	address := r.At(strings.Replace(wanted.Name, "/", "%2f", 1))
	const abbreviated = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*"
	document, err := r.web.FetchJSON(ctx, web.FetchRequest{Service: r.Service, URL: address, Accept: abbreviated})
	if err != nil {
		return publishedRelease{}, err
	}
	var known []string
	for version := range document.Get("versions").Members() {
		known = append(known, version)
	}
	found := publishedRelease{Release: wanted}
	found.Version = pickNPMVersion(document, wanted.Version, engineCheck(r.ask))
	described := document.Get("versions", found.Version)
	if !described.Present() {
		return found, noSuchVersion(wanted, known)
	}
	tarball, err := archiveURL(address, described.Get("dist", "tarball").Str())
	if err != nil {
		return found, err
	}
	archive := publishedArchive{
		file: path.Base(tarball.Path), urls: []*url.URL{tarball}, digest: npmDigest(described.Get("dist")),
	}
	// A mirror may pass on its upstream's addresses, though it is the only host within reach.
	usual := wanted.Name + "/-/" + url.PathEscape(archive.file)
	if web.OriginOf(tarball) != web.OriginOf(r.Base) && tarball.EscapedPath() == "/"+usual {
		archive.urls = []*url.URL{r.At(usual), tarball}
	}
	found.archives = []publishedArchive{archive}
	if note := described.Get("deprecated").Str(); note != "" {
		found.withdrawn = "deprecated: " + note
	}
	found.hidesScripts = described.Get("scripts").Present() && !described.Get("hasInstallScript").IsTrue() &&
		!slices.ContainsFunc(npmInstallHooks[:], func(hook string) bool { return described.Get("scripts", hook).Present() })
	return found, nil
}

func npmDigest(dist document.Value) archiveDigest {
	return strongestDigest(func(algorithm digestAlgorithm) archiveDigest {
		for integrity := range strings.FieldsSeq(dist.Get("integrity").Str()) {
			if text, ok := strings.CutPrefix(integrity, string(algorithm)+"-"); ok {
				text, _, _ = strings.Cut(text, "?")
				return base64Digest(algorithm, text)
			}
		}
		if algorithm == digestSHA1 {
			return hexDigest(algorithm, dist.Get("shasum").Str())
		}
		return archiveDigest{}
	})
}
