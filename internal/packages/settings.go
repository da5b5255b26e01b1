package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// registrySettings is where the operator's choice of registry may be found.
type registrySettings struct {
	address string // from -registry
	env     environment
	dir     string // the working folder
	secrets *redactor
	// ask returns what a package manager prints, or "" if it is not installed or fails.
	ask func(command ...string) string
}

func (s registrySettings) home() string {
	if runtime.GOOS == "windows" {
		return cmp.Or(s.env.get("USERPROFILE"), s.env.get("HOME"))
	}
	return s.env.get("HOME")
}

// pathBelow joins a path, or returns "" if the folder is not known.
func pathBelow(folder string, names ...string) string {
	if folder == "" {
		return ""
	}
	return filepath.Join(append([]string{folder}, names...)...)
}

// foldersUp yields the working folder and those above it.
func (s registrySettings) foldersUp() iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := s.dir; dir != "" && yield(dir) && filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		}
	}
}

// readSettingsFiles reads those of the files that exist. One that cannot be
// read is an error: going on would ask another registry than the operator meant.
func readSettingsFiles(paths ...string) ([]*textFile, error) {
	var files []*textFile
	for _, path := range paths {
		file, err := readTextFile(path)
		switch {
		case err == nil:
			files = append(files, file)
		case path != "" && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR):
			return nil, err
		}
	}
	return files, nil
}

// readTOMLSettings is readSettingsFiles for TOML.
func readTOMLSettings(paths ...string) ([]jsonValue, error) {
	files, err := readSettingsFiles(paths...)
	var roots []jsonValue
	for _, file := range files {
		root, faults := parseTOMLFile(file)
		if len(faults) > 0 {
			return nil, fmt.Errorf("%s: not valid TOML", faults[0].at) // the fault's own words might quote a token
		}
		roots = append(roots, root)
	}
	return roots, err
}

// firstSetting returns the string at keys in the first file that has one.
func firstSetting(roots []jsonValue, keys ...string) string {
	for _, root := range roots {
		if value := root.get(keys...).str(); value != "" {
			return value
		}
	}
	return ""
}

// parseINI returns the settings of an .npmrc or pip.conf. Keys below a section start with its name and a dot.
func parseINI(text string) map[string]string {
	settings, section := map[string]string{}, ""
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		key, value, assigns := strings.Cut(line, "=")
		if colon := strings.Index(line, ":"); section != "" && colon >= 0 && colon < len(key) { // pip also takes "key: value"
			key, value, assigns = line[:colon], line[colon+1:], true
		}
		switch value = strings.TrimSpace(value); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[':
			section = strings.Trim(line, "[]") + "."
		case assigns && strings.IndexAny(value, `"'`) == 0:
			settings[section+strings.Trim(key, " \t\"")], _, _ = strings.Cut(value[1:], value[:1])
		case assigns:
			value, _, _ = strings.Cut(strings.ReplaceAll(value, " ;", " #"), " #")
			settings[section+strings.Trim(key, " \t\"")] = strings.TrimSpace(value)
		}
	}
	return settings
}

// registryAt parses an address, naming in an error the setting that it came from.
func (s registrySettings) registryAt(address, setting string) (registry, error) {
	if s.address != "" {
		setting = "-registry"
	}
	service, err := newWebService(address, s.secrets)
	if err != nil {
		return registry{}, fmt.Errorf("%s: %w", setting, err)
	}
	return registry{webService: service}, nil
}

// applyNetrc gives a registry the login that .netrc has for its host, as pip
// and Go do. A "default" entry is left out, since it would go to any host.
func (s registrySettings) applyNetrc(r *registry) error {
	files, err := readSettingsFiles(s.env.get("NETRC"), pathBelow(s.home(), ".netrc"), pathBelow(s.home(), "_netrc"))
	if len(files) == 0 {
		return err
	}
	words := strings.Fields(files[0].text)
	var machine, login, password string
	for i := 0; i+1 < len(words); i++ {
		switch words[i] {
		case "default":
			machine = ""
			continue
		case "machine":
			machine, login, password = words[i+1], "", ""
		case "login":
			login = words[i+1]
		case "password":
			password = words[i+1]
		default:
			continue
		}
		if i++; login != "" && password != "" && (strings.EqualFold(machine, r.base.Hostname()) || machine == r.base.Host) {
			r.authorize(basicAuthorization(login, password), s.secrets)
			break
		}
	}
	return nil
}
