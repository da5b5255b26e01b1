// The files of a project that a launcher reads.

package launcher

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A Project is what npm would take from the project in which it starts.
type Project struct {
	Root       string
	NPMRC      string // the lines of its .npmrc that are passed on
	Gaps       []model.Gap
	Registries []Registry
	// WithheldLogin means that the file takes a credential from the operator's variables, which was not passed on.
	WithheldLogin bool

	own ownSettings
}

// FoldersUp yields a folder and those above it.
func FoldersUp(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for ; dir != "" && yield(dir) && filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		}
	}
}

func exists(tree files.Tree, names ...string) bool {
	_, err := tree.Stat(filepath.Join(names...))
	return err == nil
}

func readManifest(tree files.Tree, dir string) document.Value {
	file, err := files.ReadRegular(tree, filepath.Join(dir, "package.json"), limits.FileBytes)
	if err != nil {
		return document.Value{}
	}
	manifest, _ := document.ParseJSON(file.Text)
	return manifest
}

// ReadProject finds the project of a folder as npm does, and reviews its .npmrc.
func ReadProject(tree files.Tree, dir string, operator model.Environment) Project {
	p := Project{Root: dir, own: readOwnSettings(tree, operator)}
	for folder := range FoldersUp(dir) {
		if exists(tree, folder, "package.json") || exists(tree, folder, "node_modules") {
			p.Root = folder
			break
		}
	}
	member := p.Root
	for folder := range FoldersUp(filepath.Dir(member)) {
		isMember, isCertain := inWorkspaces(readManifest(tree, folder), folder, member)
		if !isCertain && (exists(tree, folder, ".npmrc") || exists(tree, member, ".npmrc")) {
			both := Project{own: p.own}
			both.readNPMRC(tree, filepath.Join(folder, ".npmrc"))
			both.readNPMRC(tree, filepath.Join(member, ".npmrc"))
			if both.NPMRC != "" || len(both.Gaps) > 0 {
				name := files.DisplayPath(filepath.Join(folder, ".npmrc"))
				p.Gaps, p.Registries = append(p.Gaps, NotApplied(name, "the .npmrc of what may be this project's workspace")), both.Registries
			}
		}
		if isMember && exists(tree, member, "package.json") {
			p.Root = folder
			break
		}
	}
	if p.Root != filepath.Clean(homeOf(operator)) { // whose file is the user's
		p.readNPMRC(tree, filepath.Join(p.Root, ".npmrc"))
	}
	return p
}

// inWorkspaces reports whether a manifest lists a folder as a workspace. Only plain patterns give a certain answer.
func inWorkspaces(manifest document.Value, root, member string) (isMember, isCertain bool) {
	relative, _ := filepath.Rel(root, member)
	isCertain = true
	for _, pattern := range slices.Concat(manifest.Get("workspaces").Strings(), manifest.Get("workspaces", "packages").Strings()) {
		matches, _ := filepath.Match(filepath.Clean(strings.TrimLeft(pattern, "/")), relative)
		isMember = isMember || matches
		isCertain = isCertain && !strings.ContainsAny(pattern, `!{([\`) && (matches || !strings.Contains(pattern, "**"))
	}
	return isMember, isCertain && !(isMember && strings.Contains(string(filepath.Separator)+relative, string(filepath.Separator)+"."))
}

var npmrcLine = text.LazyRegexp(`[^\r\n]+`)

// cutNPMSetting splits a line of an .npmrc, unless it is blank or a comment.
func cutNPMSetting(line string) (key, value string, isSetting bool) {
	line = strings.TrimSpace(line)
	key, value, _ = strings.Cut(line, "=")
	return strings.Trim(key, " \t\""), value, line != "" && line[0] != '#' && line[0] != ';'
}

// addressIn drops a value's quotes, and a comment after it.
func addressIn(value string) string { return strings.Trim(append(strings.Fields(value), "")[0], `"'`) }

func (p *Project) readNPMRC(tree files.Tree, path string) {
	name := files.DisplayPath(path)
	file, err := files.ReadRegular(tree, path, limits.EntryBytes)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return
	} else if err != nil {
		p.Gaps = append(p.Gaps, NotApplied(name, name+", which cannot be read,"))
		return
	}
	var kept strings.Builder
	for _, span := range npmrcLine().FindAllStringIndex(file.Text, -1) {
		line := strings.TrimSpace(file.Text[span[0]:span[1]])
		key, value, isSetting := cutNPMSetting(line)
		if !isSetting {
			continue
		}
		m, at := classifyNPMKey(key), file.Position(span[0])
		if m.role == roleRegistry {
			chosen := Registry{Address: addressIn(value), Scope: scopeOf(m), From: name, Position: at}
			// npm may read more than the first word of a value, so the whole of it must be the operator's address.
			chosen.Untrusted = !p.own.uses(Registry{Address: strings.Trim(value, " \t\"'"), Scope: chosen.Scope})
			p.Registries = append(p.Registries, chosen)
		}
		// npm expands variables in keys too, and reads a quoted text as JSON, in which an escape can spell the dollar sign.
		switch isLiteral := !strings.ContainsAny(line, `$\`); {
		case m.harmless:
		case m.variable != "" && isLiteral:
			kept.WriteString(file.Text[span[0]:span[1]] + "\n")
		case m.role == roleCredential:
			p.WithheldLogin = true
		default:
			p.Gaps = append(p.Gaps, NotApplied(at.String(), "the setting "+Shown(settingName().FindString(key))+" in "+name))
		}
	}
	p.NPMRC += kept.String()
	for i := range p.Registries {
		p.Registries[i].WithLogin = p.WithheldLogin
	}
}

// settingName keeps a line that is no setting, which might hold a credential, out of a report.
var settingName = text.LazyRegexp(`^[\[@\w.:/-]{0,32}`)

// checkRunnerFiles finds the files of the launchers other than npm and uv. No installer that mcpvet runs reads them.
func (r *review) checkRunnerFiles() {
	var names []string
	switch runner, _, _ := strings.Cut(r.Command.Runner, " "); runner {
	case "bun", "bunx":
		names = []string{"bunfig.toml"}
	case "pnpm", "pnpx":
		names = []string{"pnpm-workspace.yaml", ".pnpmfile.cjs", ".pnpmfile.mjs"}
	case "yarn":
		names = []string{".yarnrc.yml", ".yarnrc"}
	case "deno":
		names = []string{"deno.json", "deno.jsonc", "deno.lock"}
	case "pipx": // which runs a file of the package's name instead
		names = []string{"__pypackages__", filepath.Base(cmp.Or(r.Command.Program, r.Command.Specs[0]))}
	}
	for folder := range FoldersUp(r.Dir) {
		for _, name := range names {
			if shown := files.DisplayPath(filepath.Join(folder, name)); exists(r.Files, folder, name) {
				r.plan.Gaps = append(r.plan.Gaps, NotApplied(shown, shown+", which "+r.Command.Runner+" reads,"))
			}
		}
		if r.Command.Ecosystem != model.EcosystemNPM {
			return
		}
	}
}

// LocalCopies returns a gap for each of the project's own files that npx would start in place of the package's program.
// wanted gives the version or range of each of the command's packages.
func (p Project) LocalCopies(l Launch, wanted map[string]string, program string) (gaps []model.Gap) {
	found := func(path string) {
		if shown := files.DisplayPath(path); !slices.ContainsFunc(gaps, func(g model.Gap) bool { return g.Location == shown }) {
			gaps = append(gaps, model.Gap{
				Reason: GapNotInstalled, Location: shown,
				Detail: "in this folder the command may run code from " + shown + ", which was not read; a fresh installation was",
			})
		}
	}
	// npx takes any package of the project's tree that calls itself so, and starts the program that this one names.
	for folder := range installedPackages(l.Files, p.Root) {
		manifest := readManifest(l.Files, folder)
		name := cmp.Or(manifest.Get("name").Str(), filepath.Base(folder))
		version, isWanted := wanted[name]
		for alias, spec := range wanted { // a copy may go by either name
			isWanted = isWanted || strings.HasPrefix(spec, "npm:") &&
				(strings.HasPrefix(spec+"@", "npm:"+name+"@") || strings.HasSuffix(filepath.ToSlash(folder), "/node_modules/"+alias))
		}
		isOther := model.IsExactVersion(model.EcosystemNPM, version) && model.IsExactVersion(model.EcosystemNPM, manifest.Get("version").Str()) &&
			!model.IsSameVersion(model.EcosystemNPM, version, manifest.Get("version").Str())
		if isWanted && !isOther {
			found(folder)
			return gaps
		}
	}
	for folder := range FoldersUp(l.Dir) {
		manifest := readManifest(l.Files, folder)
		isOwnProgram := manifest.Get("bin", l.Command.Specs[0]).Present() || manifest.Get("directories", "bin").Present() ||
			manifest.Get("bin").Present() && filepath.Base(manifest.Get("name").Str()) == l.Command.Specs[0]
		for key := range manifest.Get("bin").Members() { // of which npm keeps the last part
			isOwnProgram = isOwnProgram || strings.HasSuffix("/"+strings.NewReplacer(`\`, "/", ":", "/").Replace(key), "/"+l.Command.Specs[0])
		}
		if isOwnProgram && files.IsWithin(p.Root, folder) {
			found(filepath.Join(folder, "package.json"))
		}
		// Every such folder is on the search path, for the shell and the interpreter as well.
		for _, candidate := range []string{l.Command.Specs[0], program, "node", "sh"} {
			if path := filepath.Join(folder, "node_modules", ".bin", candidate); candidate != "" && exists(l.Files, path) {
				found(path)
			}
		}
	}
	return gaps
}

// installedPackages yields a project, and the packages in its node_modules at any depth, through links too.
func installedPackages(tree files.Tree, root string) iter.Seq[string] {
	return func(yield func(string) bool) {
		visited := map[string]bool{}
		for queue := []string{root}; len(queue) > 0 && len(visited) < limits.InstalledFiles; queue = queue[1:] {
			real, err := tree.Resolve(queue[0])
			if err != nil || visited[real] {
				continue
			}
			visited[real] = true
			holder := queue[0]
			if isScope := holder != root && strings.HasPrefix(filepath.Base(holder), "@"); !isScope {
				if exists(tree, holder, "package.json") && !yield(holder) {
					return
				}
				holder = filepath.Join(holder, "node_modules")
			}
			entries, _ := tree.List(holder) // most packages have none
			for _, entry := range entries {
				if !files.IsHidden(entry) {
					queue = append(queue, filepath.Join(holder, entry.Name()))
				}
			}
		}
	}
}
