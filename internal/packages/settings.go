package packages

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

// RegistrySettings is where the operator's choice of registry may be found.
type RegistrySettings struct {
	Address string // from -registry
	Env     model.Environment
	Dir     string // the working folder, whose project may be a stranger's
	Secrets *redact.Redactor
	// Ask returns what a package manager prints, or "" if it is not installed or fails.
	Ask func(command ...string) string
}

func (s RegistrySettings) home() string { return homeOf(s.Env) }

func homeOf(env model.Environment) string {
	if runtime.GOOS == "windows" {
		return cmp.Or(env.Get("USERPROFILE"), env.Get("HOME"))
	}
	return env.Get("HOME")
}

// pathBelow joins a path, or returns "" if the folder is not known.
func pathBelow(folder string, names ...string) string {
	if folder == "" {
		return ""
	}
	return filepath.Join(append([]string{folder}, names...)...)
}

// readSettingsFiles reads those of the files that exist. One that cannot be
// read is an error: going on would ask another registry than the operator meant.
func readSettingsFiles(paths ...string) ([]*text.File, error) {
	var read []*text.File
	for _, path := range paths {
		file, err := files.Read(path)
		switch {
		case err == nil:
			read = append(read, file)
		case path != "" && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR):
			return nil, err
		}
	}
	return read, nil
}

// readTOMLSettings is readSettingsFiles for TOML.
func readTOMLSettings(paths ...string) ([]document.Value, error) {
	files, err := readSettingsFiles(paths...)
	var roots []document.Value
	for _, file := range files {
		root, faults := document.ParseTOMLFile(file)
		if len(faults) > 0 {
			return nil, fmt.Errorf("%s: not valid TOML", faults[0].At) // the fault's own words might quote a token
		}
		roots = append(roots, root)
	}
	return roots, err
}

// firstSetting returns the string at keys in the first file that has one.
func firstSetting(roots []document.Value, keys ...string) string {
	for _, root := range roots {
		if value := root.Get(keys...).Str(); value != "" {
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
func (s RegistrySettings) registryAt(address, setting string) (registry, error) {
	if s.Address != "" {
		setting = "-registry"
	}
	service, err := web.NewService(address, s.Secrets)
	if err != nil {
		return registry{}, fmt.Errorf("%s: %w", setting, err)
	}
	return registry{Service: service}, nil
}

// NetrcFiles lists where the operator's .netrc may be. The first that exists counts.
func NetrcFiles(env model.Environment) []string {
	return []string{env.Get("NETRC"), pathBelow(homeOf(env), ".netrc"), pathBelow(homeOf(env), "_netrc")}
}

// applyNetrc gives a registry the login that .netrc has for its host, as pip
// and Go do. A "default" entry is left out, since it would go to any host.
func (s RegistrySettings) applyNetrc(r *registry) error {
	files, err := readSettingsFiles(NetrcFiles(s.Env)...)
	if len(files) == 0 {
		return err
	}
	words := strings.Fields(files[0].Text)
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
		i++
		if login != "" && password != "" && (strings.EqualFold(machine, r.Base.Hostname()) || machine == r.Base.Host) {
			r.Authorize(web.BasicAuthorization(login, password), s.Secrets)
			break
		}
	}
	return nil
}
