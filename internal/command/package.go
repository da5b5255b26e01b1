// Reads the name of a package as a runner or an installer takes it.

package command

import (
	"regexp"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A Package is a package as a command names it.
type Package struct {
	Word
	Source  PackageSource
	Release model.Release // only from a registry; its version is as written, so it may be a range
	// Exact means that it can be only one release, or one commit.
	Exact bool
}

// A PackageSource is where a package comes from.
type PackageSource uint8

const (
	FromPath PackageSource = iota // or from a variable, or from anything else that cannot be told
	FromRegistry
	FromRepository
	FromURL
)

var (
	localPackage = text.LazyRegexp(`(?i)^([./~\\$%]|[a-z]:[\\/]|(file|link|workspace):)|^[^:]*\.(go|py|whl|tgz|tar|gz|zip)$`)
	gitPackage   = text.LazyRegexp(`(^|@ ?)(git[+:@]|ssh:|(github|gitlab|bitbucket|gist):|https://(github|gitlab)\.com/[^/]+/[^/]+$)`)
	npmShorthand = text.LazyRegexp(`^((@[^/@]+/)?[^/@]+@)?\w[\w.-]*/[\w.-]+(#.*)?$`)
	pinnedCommit = text.LazyRegexp(`[@#][0-9a-f]{40}\b`)
	npmAlias     = text.LazyRegexp(`^((@[^/@]+/)?[^/@]+@)?npm:`)

	// These match a name and a version that only a registry can answer.
	npmRelease    = text.LazyRegexp(`^((?:@[\w.-]+/)?\w[\w.-]*)(?:@[=v]?(\d[\w.+-]*)|@([\w^~<>=*][\w^~<>=*|. +-]*))?$`)
	pythonRelease = text.LazyRegexp(`^(\w[\w.-]*)\s*(?:\[[\w, .-]*\])?\s*` +
		`(?:(?:===?|@)\s*v?(\d[\w.!+*-]*)|@(latest)|([<>=!~][\w<>=!~*,. +-]*))?$`)
	goRelease = text.LazyRegexp(`^(\w[\w./~-]*)@([\w.+-]+)$`)
)

// ReadPackage reads NAME, NAME@VERSION, a requirement, a repository, a URL or a path. An alias is read as the
// package that it stands for.
func ReadPackage(ecosystem model.Ecosystem, w Word) Package {
	p, spec := Package{Word: w}, strings.TrimSpace(w.Text)
	var release func() *regexp.Regexp
	switch ecosystem {
	case model.EcosystemNPM:
		spec, release = npmAlias().ReplaceAllString(spec, ""), npmRelease
	case model.EcosystemPyPI:
		release = pythonRelease
	default:
		release = goRelease
	}
	switch {
	case localPackage().MatchString(spec):
	case gitPackage().MatchString(spec) || ecosystem == model.EcosystemNPM && npmShorthand().MatchString(spec):
		p.Source, p.Exact = FromRepository, pinnedCommit().MatchString(spec)
	case strings.Contains(spec, "://"):
		p.Source = FromURL
	default:
		if m := release().FindStringSubmatch(spec); m != nil {
			p.Source, p.Release = FromRegistry, model.Release{Ecosystem: ecosystem, Name: m[1], Version: strings.Join(m[2:], "")}
			p.Exact = model.IsExactVersion(ecosystem, p.Release.Version)
		}
	}
	return p
}

var nextRequirement = text.LazyRegexp(`(?:\[[^\]]*\]|,\s*[<>=!~]|[^,])+`)

// splitRequirements splits at the commas between requirements, and not at those within one.
func splitRequirements(list Word) (requirements []Word) {
	for _, m := range nextRequirement().FindAllStringIndex(list.Text, -1) {
		w := list.after(m[0])
		w.Text = w.Text[:m[1]-m[0]]
		requirements = append(requirements, w)
	}
	return requirements
}

// RemoteScript returns the address of the script that a call runs, as deno and uv take one in place of a file.
func (c *Call) RemoteScript() (address string, ok bool) {
	if runner, isRunner := c.Runner(); isRunner && runner.Local {
		address = runner.Program.Text
	} else if code, isCode := c.Code(); isCode && code.Given == CodeInFile {
		address = code.Word.Text
	}
	return address, HasWebAddress(address) && !strings.Contains(strings.SplitN(address, "://", 2)[0], " ") // as a whole command has
}

// PackageAddresses returns the repositories, archives and indexes that an installer or a runner is given by URL.
func (c *Call) PackageAddresses() (addresses []string) {
	const installers text.WordList = "pip pipx uv npm pnpm yarn bun gem cargo"
	args, installs := c.Args(), installers.Has(c.Program)
	if code, ok := c.Code(); ok && code.Given == CodeInModule {
		installs = code.Word.Text == "pip"
	}
	if runner, ok := c.Runner(); ok {
		args = args[:max(0, len(args)-len(runner.Args))]
	} else if !installs || !slices.ContainsFunc(Texts(args), text.WordList("install i add").Has) {
		return nil
	}
	for _, w := range args {
		if address := packageAddress().FindString(w.Text); address != "" {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

var packageAddress = text.LazyRegexp(`\b(https?|ssh|git)://\S+`)
