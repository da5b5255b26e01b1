package install

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/launcher"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/text"
)

//go:embed guard.cjs
var npmGuard []byte

//go:embed addons.cjs
var addonStandIns []byte

// npmSpec matches a name with a version, a range or a tag, and no repository, address or path.
var npmSpec = text.LazyRegexp(`^(?:npm:)?((?:@[\w~-][\w.~-]*/)?\w[\w.~-]*)(?:@([\w^~<>=*][\w.+^~<>=*| -]*)?)?$`)

var archiveName = text.LazyRegexp(`(?i)\.(tgz|tar|tar\.\w+|zip|whl|py)$`)

// npmOptions undo each setting that would run code, leave something behind or give the tree another shape.
var npmOptions = strings.Fields(`--ignore-scripts --no-audit --no-fund --no-update-notifier --no-progress --no-global
	--no-dry-run --no-package-lock-only --package-lock --no-omit-lockfile-registry-resolved --lockfile-version=3 --install-strategy=hoisted --bin-links
	--loglevel=error --logs-max=0`)

// npmRetries keeps npm from waiting 70 s before it says that a registry cannot be reached, as behind an air gap.
var npmRetries = []string{"--fetch-retry-mintimeout=1000", "--fetch-retry-maxtimeout=4000"}

func (in *installer) installNPM(ctx context.Context) error {
	if !in.has("npm") {
		return errors.New("npm was not found in PATH; install Node.js, or read the package alone with -package")
	}
	server, wanted, err := in.writeNPMProject()
	if err != nil {
		return err
	}
	for _, setting := range in.plan.Settings {
		in.set(setting.Name, setting.Value)
	}
	registries := []string{"npm_config_registry"}
	name, _ := packageUnder(server, wanted[server])
	if scope, _, scoped := strings.Cut(name, "/"); scoped {
		registries = append(registries, "npm_config_"+scope+":registry")
	}
	in.useGivenRegistry(registries...)
	in.trustCertificate("NODE_EXTRA_CA_CERTS")
	guard := in.path("work", "guard.cjs")
	if err := os.WriteFile(guard, npmGuard, 0o600); err != nil {
		return err
	}
	in.env = append(in.env, "NODE_OPTIONS="+in.Operator.Get("NODE_OPTIONS")+" --require "+strconv.Quote(guard))
	in.set("npm_config_cache", in.path("work", "cache"))

	globalRoot, err := in.run(ctx, "npm", "root", "--global", "--no-update-notifier")
	if err != nil {
		return err
	} else if !strings.Contains(globalRoot, guardMark) {
		return errors.New("this npm does not take NODE_OPTIONS, so it cannot be kept from running a package's code")
	}
	output, err := in.run(ctx, slices.Concat([]string{"npm", "install", "--prefix", in.path("tree")}, npmOptions, npmRetries)...)
	os.Remove(in.path("tree", ".npmrc"))
	if err != nil {
		return err
	}
	in.recordRefusals(output)
	in.tree.Installer = "npm"
	lock, err := readJSON(in.path("tree", "package-lock.json"))
	if err == nil {
		err = in.listNodeModules(server, lock)
	}
	if err != nil {
		return err
	}
	in.tree.Programs = in.path("tree", "node_modules", ".bin")
	program := cmp.Or(in.Command.Program, defaultProgram(name, lock.Get("packages", "node_modules/"+server, "bin")))
	in.tree.Start, in.tree.StartError = in.npmStart(server, program)
	in.tree.Gaps = append(in.tree.Gaps, in.plan.Project.LocalCopies(in.Launch, wanted, program)...)
	globalRoot = strings.TrimSpace(globalRoot)
	in.checkGlobalCopy(globalRoot[strings.LastIndexByte(globalRoot, '\n')+1:], server, wanted[server])
	standIns := in.path("tree", "node_modules", ".stand-ins.cjs") // where the server can read, under a name that no package has
	in.tree.StandIns = "--require " + strconv.Quote(standIns)
	return os.WriteFile(standIns, addonStandIns, 0o600)
}

// checkGlobalCopy finds a copy from "npm install --global". npx prefers it, unless the command wants another version.
func (in *installer) checkGlobalCopy(root, server, wanted string) {
	manifest, err := readJSON(filepath.Join(root, server, "package.json"))
	if err != nil || in.Command.Program != "" || !strings.HasPrefix(in.Command.Runner, "np") {
		return
	}
	_, wanted = packageUnder(server, wanted)
	namesOneRelease := wanted == "latest" || model.IsExactVersion(model.EcosystemNPM, wanted)
	if !namesOneRelease || manifest.Get("version").Str() == in.tree.Server.Version {
		in.reportOwnCopy(filepath.Join(root, server))
	}
}

// packageUnder returns the package and the range that a dependency stands for. With "npm:", its name is an alias.
func packageUnder(name, wanted string) (string, string) {
	if m := npmSpec().FindStringSubmatch(wanted); m != nil && strings.HasPrefix(wanted, "npm:") {
		return m[1], m[2]
	}
	return name, wanted
}

// writeNPMProject writes a project that depends on the command's packages, and returns the name of the first,
// and the range of each, as a package.json has them.
func (in *installer) writeNPMProject() (server string, wanted map[string]string, err error) {
	wanted = map[string]string{}
	for i, spec := range in.Command.Specs {
		named, aliased, isAlias := strings.Cut(spec, "@npm:")
		m := npmSpec().FindStringSubmatch(named)
		isRegistrys := m != nil && !archiveName().MatchString(spec) && !launcher.RefersToVariable(spec)
		switch {
		case isRegistrys && !isAlias:
			wanted[m[1]], server = cmp.Or(m[2], "*"), cmp.Or(server, m[1])
		case isRegistrys && m[1] == named && npmSpec().MatchString("npm:"+aliased):
			wanted[named], server = "npm:"+aliased, cmp.Or(server, named)
		case i == 0:
			return "", nil, notInRegistry(spec)
		default:
			in.refuse(launcher.Shown(spec), "the command wants it from a place "+notFromRegistry)
		}
	}
	manifest := document.ToJSON(map[string]map[string]string{"dependencies": wanted})
	return server, wanted, errors.Join(
		os.WriteFile(in.path("tree", "package.json"), []byte(manifest.Raw()), 0o600),
		os.WriteFile(in.path("tree", ".npmrc"), []byte(in.plan.Project.NPMRC), 0o600))
}

// listNodeModules finds the packages on the disk. Their names and versions are the lock file's, which has
// them from the registry: a package.json can claim any.
func (in *installer) listNodeModules(server string, lock document.Value) (err error) {
	locked := maps.Collect(lock.Get("packages").Members())
	var found []packages.Installed
	for queue := in.packageFolders("."); len(queue) > 0; queue = queue[1:] {
		folder := queue[0]
		nested := in.packageFolders(folder)
		queue = append(queue, nested...)
		entry, known := locked[folder]
		if !known {
			entry, _ = readJSON(in.path("tree", folder, "package.json"))
		}
		p := packages.Installed{Dir: in.path("tree", folder), Shown: folder, Withdrawn: entry.Get("deprecated").Str()}
		p.Release = model.Release{
			Ecosystem: model.EcosystemNPM, Version: entry.Get("version").Str(),
			Name: cmp.Or(entry.Get("name").Str(), folder[strings.LastIndex(folder, "node_modules/")+len("node_modules/"):]),
		}
		if known && entry.Get("integrity").Present() { // npm has checked it
			address, _, _ := strings.Cut(entry.Get("resolved").Str(), "?")
			p.Archive = model.ArchiveRecord{File: path.Base(address), Digest: entry.Get("integrity").Str(), Verified: true}
		}
		p.Files, err = filesBelow(p.Dir, func(name string) bool { return slices.Contains(nested, path.Join(folder, name)) })
		if err != nil {
			return err
		}
		if folder == "node_modules/"+server {
			in.tree.Server = p
			in.tree.Server.Shown = "."
			in.tree.Registry, _, _ = strings.Cut(in.Secrets.HideInURL(entry.Get("resolved").Str()), "/"+p.Name+"/-/")
		} else {
			found = append(found, p)
		}
	}
	in.tree.Dependencies = found
	if in.tree.Server.Name == "" {
		return fmt.Errorf("npm did not install %s", server)
	}
	return nil
}

// packageFolders lists the packages in the node_modules of a folder of the tree.
func (in *installer) packageFolders(folder string) (found []string) {
	for parents := []string{path.Join(folder, "node_modules")}; len(parents) > 0; parents = parents[1:] {
		entries, _ := os.ReadDir(in.path("tree", parents[0])) // most packages have none
		for _, entry := range entries {
			switch name := path.Join(parents[0], entry.Name()); {
			case !entry.IsDir() || entry.Name()[0] == '.':
			case entry.Name()[0] == '@' && path.Base(parents[0]) == "node_modules":
				parents = append(parents, name)
			default:
				found = append(found, name)
			}
		}
	}
	return found
}

// defaultProgram chooses as npx does: the package's only program, or else the one that is named like it.
// npx goes by the registry's description, which the lock file has, and not by the archive's package.json.
func defaultProgram(server string, programs document.Value) string {
	var names, files []string
	for program, file := range programs.Members() {
		names, files = append(names, path.Base(program)), append(files, path.Clean(file.Str()))
	}
	if len(slices.Compact(files)) == 1 {
		return names[0]
	}
	return path.Base(server)
}

func (in *installer) npmStart(server, name string) ([]string, error) {
	program := filepath.Join(in.tree.Programs, name)
	switch {
	case filepath.Base(name) == name && files.IsRegular(program):
	case name == "node":
		program = name
	default:
		return nil, fmt.Errorf("%s has no program named %s; name one, as in npx -p %s PROGRAM", server, name, server)
	}
	return append([]string{program}, in.Command.Args...), nil
}

func readJSON(path string) (document.Value, error) {
	file, err := files.Read(path)
	if err != nil {
		return document.Value{}, err
	}
	return document.ParseJSON(file.Text)
}
