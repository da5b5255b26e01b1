// Pins the project's files that steer a launcher: they decide which code a name such as "prettier" stands for.

package agent

import (
	"cmp"
	"path"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A launcher is a program that takes orders from files in the folder where it starts, or in one above.
type launcher struct {
	programs text.WordList
	// files are separated by white space. After a #, only that part of the file counts: the rest of a
	// manifest changes with every dependency.
	files string
	// builds, if set, are the subcommands with which it compiles or loads the project's code in ways that are not followed.
	builds text.WordList
}

var launchers = []launcher{
	{programs: "npm npx pnpm pnpx yarn bun bunx", files: ".npmrc"},
	{programs: "pnpm pnpx", files: `.pnpmfile.cjs .pnpmfile.mjs pnpm-workspace.yaml#registry pnpm-workspace.yaml#registries
		pnpm-workspace.yaml#nodeOptions pnpm-workspace.yaml#scriptShell pnpm-workspace.yaml#pnpmfile
		pnpm-workspace.yaml#configDependencies`},
	{programs: "yarn", files: ".yarnrc .yarnrc.yml"},
	{programs: "bun bunx", files: "bunfig.toml"},
	{programs: "deno", files: "deno.json deno.jsonc"},
	{programs: "uv", files: "uv.toml pyproject.toml#tool.uv"},
	{programs: "poetry", files: "poetry.toml pyproject.toml#tool.poetry.source"},
	{programs: "pre-commit prek", files: ".pre-commit-config.yaml"},
	{programs: "lefthook", files: "lefthook.yml .lefthook.yml lefthook.yaml"},
	{programs: "mise", files: "mise.toml .mise.toml"},
	{programs: "direnv", files: ".envrc"},
	{programs: "docker-compose compose", files: "compose.yaml compose.yml docker-compose.yaml docker-compose.yml compose.override.yaml docker-compose.override.yml"},
	{programs: "cargo", files: ".cargo/config.toml .cargo/config", builds: "run"},
	{programs: "rake", files: "Rakefile"},
	{programs: "dotnet", builds: "run"},
	{programs: "swift mix sbt gradle gradlew", builds: "run"},
	{programs: "turbo nx lerna", files: "turbo.json nx.json lerna.json", builds: "run run-many affected"},
}

// followLauncher pins the files that steer one call.
func (r *itemReader) followLauncher(c *command.Call, from startingPoint) {
	program, subcommand := c.Program, ""
	if args := c.Args(); len(args) > 0 {
		subcommand = args[0].Text
	}
	if subcommand == "compose" {
		program = subcommand
	}
	for _, l := range launchers {
		if !l.programs.Has(program) {
			continue
		}
		for _, folder := range r.foldersUpFrom(from.folders...) {
			for name := range strings.FieldsSeq(l.files) {
				r.pinSteering(folder, name, from)
			}
		}
		if subcommand != "" && l.builds.Has(subcommand) {
			r.reportNotFollowed(c.Program+" "+subcommand, "It builds and runs code of the project.", from)
		}
	}
	viaNPM := from.viaNPM || c.Parent != nil && text.WordList("npm npx pnpm yarn bun bunx").Has(c.Parent.Program)
	if viaNPM && c.Program != "" && !strings.Contains(c.Words[0].Text, "/") {
		r.pinCopies(".bin/"+c.Words[0].Text, from.folders[0])
	}
	if container, ok := c.Container(); ok {
		r.followMounts(container, c, from)
	} else if runner, ok := c.Runner(); ok {
		r.followRunner(runner, from)
	} else if program == "poetry" && subcommand == "run" && len(c.Words) > 2 {
		r.followEntryPoint(c.Words[2].Text, from)
	}
}

// followMounts follows the project's scripts that a container is given: one that is mounted itself, or one in a mounted
// folder that the container's command names.
func (r *itemReader) followMounts(container *command.Container, c *command.Call, from startingPoint) {
	from.nested = true // a container's data changes as it runs
	entry, _ := command.Find(container.Options, "--entrypoint")
	workdir, _ := command.Find(container.Options, "--workdir")
	words := strings.Fields(entry.Value.Text + " " + strings.Join(command.Texts(container.Args), " "))
	mounts := container.Mounts()
	if len(mounts)*(len(words)+1) > limits.PinnedScripts {
		r.reportNotFollowed(c.Program+" run", "It has too many mounts and arguments.", from)
		return
	}
	for _, mount := range mounts {
		source, target := command.Path(mount.Source+"/"), path.Clean(mount.Target)
		r.followFile(command.File{Path: path.Clean(source), Call: c}, from)
		for _, word := range words {
			if !path.IsAbs(word) {
				word = path.Join(cmp.Or(workdir.Value.Text, target), word)
			}
			if isBelow(target, word) {
				r.followFile(command.File{Path: path.Join(source, strings.TrimPrefix(word, target)), Call: c}, from)
			}
		}
	}
}

// pinSteering pins a launcher's file, and the code that it names.
func (r *itemReader) pinSteering(folder, name string, from startingPoint) {
	file, part, isPart := strings.Cut(folder+"/"+name, partMark)
	switch {
	case isPart:
		r.pinPart(file, strings.Split(part, ".")...)
	case isScriptName(file):
		r.followScript(file, command.NoLanguage, from)
	case !r.started[file] && r.mayPin(file):
		r.started[file] = true
		if settings := r.pin(file); settings != nil {
			from.nested = true
			for line := range strings.Lines(settings.Text) {
				r.followValue(line, from.in(folder))
			}
		}
	}
}

// foldersUpFrom lists some folders of the project, and those above them.
func (r *itemReader) foldersUpFrom(starts ...string) (folders []string) {
	if r.Scope != model.ScopeProject { // the user's own hooks run in whichever project is open
		return nil
	}
	for _, folder := range starts {
		for ; isBelow(r.from.root, folder) && folder != path.Dir(folder); folder = path.Dir(folder) {
			folders = append(folders, folder)
		}
	}
	return config.WithoutRepeats(folders)
}

// followRunner pins what a runner would start in place of a download: the project's own program, or its copy of a package.
func (r *itemReader) followRunner(runner *command.Runner, from startingPoint) {
	for _, option := range []text.WordList{"--directory", "--project", "--prefix -C --dir --cwd"} {
		if o, ok := command.Find(runner.Options, option); ok {
			from = from.in(command.Path(o.Value.Text + "/"))
		}
	}
	if runner.Local && runner.Ecosystem == model.EcosystemPyPI {
		r.followEntryPoint(runner.Program.Text, from)
	}
	for _, p := range runner.Packages {
		switch {
		case p.Source == command.FromPath && (strings.HasPrefix(p.Text, ".") || strings.HasPrefix(p.Text, "$")):
			local := from.in(command.Path(p.Text + "/"))
			r.followEntryPoint(runner.Program.Text, local)
			r.followPrograms(local.folders[0], "", local)
		case p.Source == command.FromRegistry && runner.Ecosystem == model.EcosystemNPM:
			program := path.Base(p.Release.Name)
			r.pinCopies(p.Release.Name, from.folders[0])
			r.pinCopies(".bin/"+program, from.folders[0])
			r.followStartedTool(program, runner.Args, from)
			for _, folder := range r.foldersUpFrom(from.folders[0]) {
				r.followPrograms(folder, p.Release.Name, from)
				r.pinAlias(folder+"/package.json", p.Release.Name)
			}
		}
	}
}

// followStartedTool follows a runner's program that starts recipes in turn, as in "npx turbo run lint".
func (r *itemReader) followStartedTool(program string, args []command.Word, from startingPoint) {
	for _, c := range command.ParseArgs(append([]string{program}, command.Texts(args)...)).Calls {
		if recipe, ok := c.Recipe(); ok {
			r.followLauncher(c, from)
			r.followRecipe(recipe, c, from)
		}
	}
}

// followPrograms follows the programs of a package in a folder, if that has the name or a program of the name.
func (r *itemReader) followPrograms(folder, name string, from startingPoint) {
	manifest := r.manifest(folder + "/package.json")
	if name != "" && manifest.Get("name").Str() != name && !manifest.Get("bin", path.Base(name)).Present() {
		return
	}
	programs := r.pinPart(folder+"/package.json", "bin")
	files := []string{programs.Str()}
	for _, file := range programs.Members() {
		files = append(files, file.Str())
	}
	for _, file := range files {
		r.followScript(path.Join(folder, file), command.JavaScript, from)
	}
}

// pinAlias pins a dependency that stands for something else than the registry's package of its name.
func (r *itemReader) pinAlias(file, name string) {
	for _, table := range []string{"dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions"} {
		wanted := r.manifest(file).Get(table, name).Str()
		if strings.ContainsAny(wanted, ":/") && !strings.HasPrefix(wanted, "catalog:") {
			r.pinPart(file, table, name)
		}
	}
}

// followEntryPoint follows the name of a Python project's program to its module.
func (r *itemReader) followEntryPoint(name string, from startingPoint) {
	for _, folder := range r.foldersUpFrom(from.folders[0]) {
		file := folder + "/pyproject.toml"
		target := cmp.Or(r.pinPart(file, "project", "scripts", name), r.pinPart(file, "tool", "poetry", "scripts", name))
		if module, _, _ := strings.Cut(target.Str(), ":"); module != "" {
			for _, sources := range []string{folder, folder + "/src"} {
				r.followInline(command.Code{Language: command.Python, Word: command.Word{Value: command.Value{Text: "import " + module}}},
					from.in(sources))
			}
		}
	}
}

// followPlugin follows code that OpenCode loads: a file of the project, or a package that it installs.
func (r *itemReader) followPlugin(name string, from startingPoint) {
	if local := strings.TrimPrefix(name, "file://"); strings.HasPrefix(local, ".") || path.IsAbs(local) {
		r.followFile(command.File{Path: local, Run: true, Language: command.TypeScript, Call: &command.Call{}}, from)
	} else {
		r.holdLaunchToLists([]string{"bunx", name}, nil, from)
	}
}

// pinCopies pins what has a name in the node_modules of a folder, and of those above it.
func (r *itemReader) pinCopies(name, from string) {
	for _, folder := range r.foldersUpFrom(from) {
		r.pinInstalled(folder + "/node_modules/" + name)
	}
}

// installedPackageOf returns the package, or the program in .bin, that a path in node_modules belongs to.
func installedPackageOf(file string) (string, bool) {
	before, rest, found := strings.Cut(file, "/node_modules/")
	parts := strings.Split(rest, "/")
	if strings.HasPrefix(rest, "@") || strings.HasPrefix(rest, ".") {
		return before + "/node_modules/" + strings.Join(parts[:min(2, len(parts))], "/"), found
	}
	return before + "/node_modules/" + parts[0], found
}

// manifest returns a JSON, TOML or YAML file of the project, which it does not record.
func (r *itemReader) manifest(file string) document.Value {
	if !r.mayRead(file) {
		return document.Value{}
	}
	return cached(&r.search.manifests, file, func() document.Value {
		content, _ := r.from.read(file)
		plain, _ := asText(content)
		root, _ := config.ParseSettings(&text.File{Name: r.from.show(file), Text: plain})
		return root
	})
}

// pinPart pins one value of a manifest, if it is there, and returns it.
func (r *itemReader) pinPart(file string, keys ...string) document.Value {
	v := r.manifest(file).Get(keys...)
	if v.Present() {
		r.pinText(file, strings.Join(keys, "."), document.CanonicalText(v))
	}
	return v
}
