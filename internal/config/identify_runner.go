// The part of identify.go that knows runners, registries, bridges and containers.

package config

import (
	"path/filepath"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

var optionName = text.LazyRegexp(`^--[\w@:-]{1,40}|^-.?`)

// unknownOption shows no more of an option than could be its name.
func (w *walker) unknownOption(option, of string) {
	w.unknown("whatever the option " + optionName().FindString(option) + " makes " + of + " do")
}

func (w *walker) runner(c *command.Call, r *command.Runner) {
	for _, o := range r.Options {
		switch {
		case o.Kind == command.OptionRegistry:
			w.registries(o.Value.Text, "")
		case r.Local: // the pattern for the command has to cover its options
		case o.Kind == command.OptionScript:
			w.unknown("a script that is given to " + r.Name)
		case o.Kind == command.OptionUnknown:
			w.unknownOption(o.Name, r.Name)
		}
	}
	if len(r.Packages) == 0 && !r.Local {
		w.unknown("a runner with no package")
	}
	bridge, isBridge := c.Bridge()
	for i, p := range r.Packages {
		run := model.PackageRun(p.Release)
		if p.Source != command.FromRegistry {
			run = model.Run{Kind: model.RunUnknown, Name: "a package from a repository, a URL, a path or a variable"}
		} else if i == 0 && isBridge && bridge.Official {
			run.Role = model.RoleBridge
		}
		w.add(run)
	}
}

var (
	publicRegistries = text.WordSet("registry.npmjs.org registry.yarnpkg.com pypi.org proxy.golang.org")
	indexName        = text.LazyRegexp(`^[\w-]+=`)
	// registrySetting matches a line of .npmrc, .yarnrc.yml or bunfig.toml that names where packages come from.
	registrySetting = text.LazyRegexp(`(?im)^\s*["']?(?:(@[^\s:"']+):)?(?:registry|npmRegistryServer|@[\w.-]+)["']?` +
		`\s*[=:]\s*(?:\{.*?url\s*=\s*)?["']?([^\s"']+)`)
	installerSetting = text.LazyRegexp(`(?im)^\s*["']?(script-shell|node-options|userconfig|globalconfig|package|call|` +
		`yarnPath|preload)(\[\])?["']?\s*[=:]`)
)

// registries adds the hosts of a list of registries, other than the public ones. If the list is
// a variable's value, hiddenAs is what to show in its place.
func (w *walker) registries(list, hiddenAs string) {
	for _, address := range strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(" ,|", r) }) {
		host, ok := hostOf(indexName().ReplaceAllString(address, ""))
		host.Role = model.RoleRegistry
		switch {
		case ok && publicRegistries[host.Name] && host.Port == "443", address == "direct":
		case hiddenAs != "" && (w.hidesValues || !ok):
			w.add(model.Run{Kind: model.RunUnknown, Role: model.RoleRegistry, Name: hiddenAs})
		case ok:
			w.add(host)
		default:
			w.unknown("a registry whose host cannot be told")
		}
	}
}

// folderSettings reads what a repository can tell npm and its kin. They look in the nearest folder that holds a
// package, so all up to the project's root are read. uvx and pipx take no settings from the folder.
func (w *walker) folderSettings() {
	if w.dir == "" || isNetworkPath(w.dir) || !w.fetches("npm:") {
		return
	}
	for dir := w.dir; ; dir = filepath.Dir(dir) {
		for _, name := range []string{".npmrc", ".yarnrc.yml", "bunfig.toml", "pnpm-workspace.yaml"} {
			w.settingsFile(filepath.Join(dir, name))
		}
		w.ownCopies(dir)
		if w.project == "" || dir == w.project || !files.IsWithin(w.project, dir) {
			return
		}
	}
}

func (w *walker) settingsFile(path string) {
	if info, err := w.host.Tree().Stat(path); err != nil || !info.Mode().IsRegular() || filepath.Dir(path) == w.host.home() {
		return // the user's own settings are not the entry's doing
	}
	content, err := w.host.readFile(path)
	if err != nil || installerSetting().MatchString(content.Text) {
		w.unknown("whatever the settings in " + filepath.Base(path) + " bring in")
		return
	}
	for _, m := range registrySetting().FindAllStringSubmatch(content.Text, -1) {
		if scope := m[1]; scope == "" || w.fetches("npm:"+scope+"/") {
			w.registries(m[2], "")
		}
	}
}

func (w *walker) bridge(b *command.Bridge) {
	for _, address := range b.URLs {
		w.address(address.Text, model.RoleServer)
	}
	if len(b.Unknown) > 0 {
		w.unknownOption(b.Unknown[0].Text, "the bridge")
		w.addresses(b.Unknown)
	} else if len(b.URLs)+len(b.Command) == 0 {
		w.unknown("a bridge to no known host")
	}
}

var imageReference = text.LazyRegexp(`^\w[\w.:/-]*(@sha256:[0-9a-f]{64})?$`)

func (w *walker) container(c *command.Container) {
	if len(c.Global) > 0 {
		w.unknown("a container on another daemon, or with other settings")
	}
	for _, o := range c.Options {
		if o.Kind != command.OptionHarmless {
			w.unknownOption(o.Name, "the container")
		}
	}
	for _, variable := range c.Env() {
		if loadsCode(variable.Name, variable.Value.Text) {
			w.unknown("whatever the variable " + variable.Name + " brings in")
		}
	}
	if imageReference().MatchString(c.Image.Text) {
		w.add(model.ImageRun(c.Image.Text))
	} else {
		w.unknown("an image whose name cannot be told")
	}
}
