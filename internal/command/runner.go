// Runners: programs such as npx and uvx, which fetch a package and start it.

package command

import (
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A Runner is the command line of a runner, taken apart.
type Runner struct {
	Name      string // the program and its subcommands, such as "npm exec"
	Ecosystem model.Ecosystem
	// Packages are all that it fetches. The first holds the program, unless the runner is Local.
	Packages []Package
	// Program is what is started. Unless an option names the packages, it is the first package as it is written.
	Program Word
	Named   bool // an option names the packages
	Local   bool // it starts a project's own code, as "uv run" does
	Args    []Word
	Options []Option // other than those that name packages
	// Doubt says why the words may have been split otherwise than the runner splits them.
	Doubt string
}

// A runnerSyntax is one runner, as its own documentation and source describe it.
type runnerSyntax struct {
	name      string
	ecosystem model.Ecosystem
	syntax    Syntax
	packages  text.WordList // options that name the package which holds the program
	with      text.WordList // options that name further packages
	script    text.WordList
}

const runnerPrograms text.WordList = "npx pnpx bunx npm pnpm yarn bun deno uvx uv pipx go"

const (
	npmValues = `--package -c --call --shell --script-shell --registry --reg --_auth --access --allow-directory --allow-file
		--allow-git --allow-remote --allow-scripts --also --audit-level --auth-type --before --enjoy-by --ca --cache --cache-max
		--cache-min --cafile --cert --cpu --depth --editor --fetch-retries --fetch-retry-factor --fetch-retry-maxtimeout
		--fetch-retry-mintimeout --fetch-timeout --git --globalconfig --heading --https-proxy --include --install-strategy --key
		--libc --local-address --location -L --lockfile-version --loglevel --logs-dir --logs-max --name --maxsockets --message -m
		--min-release-age --min-release-age-exclude --node-gyp --node-options --noproxy --omit --only --os --otp --prefix -C
		--proxy --replace-registry-host --save-prefix --scope --tag --umask --user-agent --userconfig --viewer --which
		--workspace -w`
	pnpmValues = "--package --allow-build --reporter --registry --loglevel --dir -C --filter --store-dir"
	uvValues   = `--from --with -w --with-editable --with-requirements -c --constraints --constraint -b --build-constraints
		--overrides --override --env-file --python-platform --torch-backend --index --default-index -i --index-url
		--extra-index-url -f --find-links --index-strategy --keyring-provider -P --upgrade-package --resolution --prerelease
		--fork-strategy --exclude-newer --exclude-newer-package --reinstall-package --link-mode -C --config-setting
		--config-settings --config-settings-package --no-build-isolation-package --no-build-package --no-binary-package
		--cache-dir --refresh-package -p --python --color --allow-insecure-host --trusted-host --directory --project
		--config-file --python-preference --preview-features --extra --no-extra --group --no-group --only-group --package`
	pipxValues = "--spec --python --index-url -i --pip-args --with --backend"
	denoValues = "-c --config --import-map --cert --location --seed --v8-flags --log-level -L --ext --preload"
	goValues   = "-C -p -tags -ldflags -gcflags -mod -modfile -exec -overlay -toolexec -buildmode -pgo"

	harmlessRunnerOptions text.WordList = `-y -q -s -v -n -A --yes --quiet --silent --verbose --bun --isolated --prefer-online
		--prefer-offline --ignore-existing --ignore-scripts --refresh --reinstall --upgrade -U --native-tls --frozen --locked
		--no-cache --no-progress --no-config --no-fund --no-audit --no-update-notifier --no-project --no-sync --no-dev
		--loglevel --exclude-newer --prerelease --resolution --refresh-package --python-preference --color --no-color`
	offlineOptions  text.WordList = "--no-install --no --offline"
	registryOptions text.WordList = "--registry --reg --index --index-url --default-index --extra-index-url -i --find-links"
	// otherUVSwitches take no value, and are not known to be harmless.
	otherUVSwitches text.WordList = `--no-index --no-sources --no-build --no-binary --no-build-isolation --compile-bytecode
		--managed-python --no-managed-python --no-python-downloads --no-env-file --preview --lfs --system-certs -h --help -V
		--version`
)

func runnersOf(program string) []runnerSyntax {
	const npm, pypi = model.EcosystemNPM, model.EcosystemPyPI
	uv := Syntax{Values: uvValues, Clusters: true}
	switch program {
	case "npx":
		return []runnerSyntax{{"npx", npm, Syntax{Values: "-p " + npmValues}, "-p --package", "", "-c --call"}}
	case "npm": // which takes its options from anywhere before --
		syntax := Syntax{Values: npmValues, Anywhere: true}
		return []runnerSyntax{{"npm exec", npm, syntax, "--package", "", "-c --call"}, {"npm x", npm, syntax, "--package", "", "-c --call"}}
	case "pnpx":
		return []runnerSyntax{{"pnpx", npm, Syntax{Values: pnpmValues}, "--package", "", ""}}
	case "pnpm":
		return []runnerSyntax{{"pnpm dlx", npm, Syntax{Values: pnpmValues}, "--package", "", ""}}
	case "yarn":
		return []runnerSyntax{{"yarn dlx", npm, Syntax{Values: "-p --package --cwd"}, "-p --package", "", ""}}
	case "bunx":
		return []runnerSyntax{{"bunx", npm, Syntax{Values: "-p --package --registry"}, "-p --package", "", ""}}
	case "bun":
		return []runnerSyntax{{"bun x", npm, Syntax{Values: "-p --package --registry --cwd"}, "-p --package", "", ""}}
	case "deno":
		return []runnerSyntax{{"deno run", npm, Syntax{Values: denoValues}, "", "", ""}}
	case "uvx":
		return []runnerSyntax{{"uvx", pypi, uv, "--from", "--with -w", ""}}
	case "uv":
		return []runnerSyntax{{"uv tool run", pypi, uv, "--from", "--with -w", ""}, {"uv run", pypi, uv, "", "--with -w", ""}}
	case "pipx":
		return []runnerSyntax{{"pipx run", pypi, Syntax{Values: pipxValues}, "--spec", "--with", ""}}
	case "go":
		return []runnerSyntax{{"go run", model.EcosystemGo, Syntax{Values: goValues}, "", "", ""}}
	}
	return nil
}

// Runner takes the call apart, if it is that of a runner.
func (c *Call) Runner() (*Runner, bool) {
	for _, known := range runnersOf(c.Program) {
		if options, operands, ok := known.split(c.Args()); ok {
			return known.read(options, operands), true
		}
	}
	return nil, false
}

// split passes the runner's subcommands, and reports false if they are not there.
func (known runnerSyntax) split(args []Word) (options []Option, operands []Word, ok bool) {
	if known.name == "npx" || strings.HasPrefix(known.name, "npm ") {
		args = withNPMSpelling(args, known.syntax)
	}
	leading := known.syntax
	leading.Anywhere = false
	for _, subcommand := range strings.Fields(known.name)[1:] {
		more, rest := leading.Split(args)
		if len(rest) == 0 || rest[0].Text != subcommand {
			return nil, nil, false
		}
		options, args = append(options, more...), rest[1:]
	}
	more, operands := known.syntax.Split(args)
	return append(options, more...), operands, true
}

// withNPMSpelling writes options as npm understands them. It takes any number of dashes and any prefix that only one
// option has, and lets a switch take true or false as its value.
func withNPMSpelling(args []Word, syntax Syntax) []Word {
	spelt := make([]Word, 0, len(args))
	for i := 0; i < len(args); i++ {
		w := args[i]
		if w.Text == "--" || !isOption(w.Text) && !syntax.Anywhere {
			return append(spelt, args[i:]...)
		}
		name, _, hasValue := strings.Cut(w.Text, "=")
		if long := "--" + strings.TrimLeft(name, "-"); isOption(name) && len(long) > len("--ab") {
			var fits []string
			for option := range strings.FieldsSeq(string(syntax.Values)) {
				if strings.HasPrefix(option, long) {
					fits = append(fits, option)
				}
			}
			if len(fits) == 1 && !harmlessRunnerOptions.Has(long) && !offlineOptions.Has(long) {
				long = fits[0]
			} else if long == "--pack" || long == "--packa" || long == "--packag" {
				long = "--package"
			}
			w.Text, name = long+w.Text[len(name):], long
		}
		spelt = append(spelt, w)
		switch {
		case !isOption(name) || hasValue || i+1 == len(args):
		case syntax.Values.Has(name):
			i++
			spelt = append(spelt, args[i])
		case args[i+1].Text == "true" || args[i+1].Text == "false" || name == "--color" && args[i+1].Text == "always":
			i++
			spelt[len(spelt)-1].Text += "=" + args[i].Text
		}
	}
	return spelt
}

var pythonVersion = text.LazyRegexp(`^(c?python@?)?[\d.<>=,]*$`)

func (known runnerSyntax) kindOf(o Option) OptionKind {
	isPython := known.ecosystem == model.EcosystemPyPI
	switch {
	case known.script.Has(o.Name):
		return OptionScript
	case registryOptions.Has(o.Name) || strings.HasSuffix(o.Name, ":registry") || isPython && o.Name == "-f":
		return OptionRegistry
	case offlineOptions.Has(o.Name) && (!o.HasValue || o.Value.Text == "true"):
		return OptionOffline
	case harmlessRunnerOptions.Has(o.Name),
		isPython && (o.Name == "--python" || o.Name == "-p") && pythonVersion().MatchString(o.Value.Text),
		known.name == "deno run" && (strings.HasPrefix(o.Name, "--allow-") || strings.HasPrefix(o.Name, "--deny-")):
		return OptionHarmless
	}
	return OptionUnknown
}

func (known runnerSyntax) read(options []Option, operands []Word) *Runner {
	r := &Runner{Name: known.name, Ecosystem: known.ecosystem}
	if len(operands) > 0 {
		r.Program, r.Args = operands[0], operands[1:]
	}
	r.Local = r.Name == "uv run" || r.Name == "deno run" && !strings.HasPrefix(r.Program.Text, "npm:") ||
		r.Name == "go run" && !strings.Contains(r.Program.Text, "@")
	var others []Package
	for _, o := range options {
		switch {
		case known.packages.Has(o.Name) && o.HasValue:
			r.Packages, r.Named = append(r.Packages, ReadPackage(r.Ecosystem, o.Value)), true
		case known.with.Has(o.Name) && o.HasValue:
			for _, requirement := range splitRequirements(o.Value) {
				others = append(others, ReadPackage(r.Ecosystem, requirement))
			}
		default:
			o.Kind = known.kindOf(o)
			r.Options = append(r.Options, o)
			// npm takes an option that it does not know for a switch. uv refuses it, unless it is newer than this table.
			if known.syntax.Values == uvValues && !r.Local && o.Kind == OptionUnknown && !o.HasValue && !otherUVSwitches.Has(o.Name) {
				r.Doubt = "an option of " + r.Name + " that may take the next word, so the package is not certain"
			}
		}
	}
	if !r.Named && !r.Local && len(operands) > 0 {
		r.Packages = []Package{ReadPackage(r.Ecosystem, r.Program)}
	}
	r.Packages = append(r.Packages, others...)
	return r
}

// Has reports whether the runner has an option of a kind.
func (r *Runner) Has(kind OptionKind) bool {
	return slices.ContainsFunc(r.Options, func(o Option) bool { return o.Kind == kind })
}

// StartsOtherProgram reports whether Program is something other than a program of the packages. A runner would as well
// start anything on the search path, and which programs a package has cannot be known without fetching it, so this
// goes by the name.
func (r *Runner) StartsOtherProgram() bool {
	name := r.Program.Text
	if name == "" || r.Local {
		return r.Name == "uv run" && name != ""
	}
	if _, interprets := interpreterOf(ProgramName(name)); !r.Named {
		return interprets && nameLength(name) > 0 && !strings.Contains(name, "/")
	}
	if strings.ContainsAny(name, `/\$% `) || IsLauncher(ProgramName(name)) || isWrapper(ProgramName(name)) {
		return true
	}
	known := []string{"mcp", "server"}
	for _, p := range r.Packages {
		known = append(known, text.NameWords(p.Text)...)
	}
	return !slices.ContainsFunc(text.NameWords(name), func(word string) bool { return slices.Contains(known, word) })
}
