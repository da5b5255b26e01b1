package config

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/command"
	"mcpvet/internal/model"
)

// randomLaunch makes a command that fetches some packages, and returns those with the server's first.
func randomLaunch(r *rand.Rand) (argv, packages []string) {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	option := func(name, value string) string { return name + pick(" ", "=") + value }
	var runner, naming, server string
	var options []string
	if r.IntN(2) == 0 {
		runner, naming, server = pick("npx", "npm exec", "npm x", "pnpm dlx", "bunx"), "--package", "notes@1.0.0"
		options = []string{"--silent", option("--registry", "https://registry.npmjs.org")}
		if strings.HasPrefix(runner, "np") {
			options = append(options, "-y", option("--loglevel", "warn"), option("--tag", "next"), option("--cache", "dir"))
		}
		packages = []string{"npm:notes@1.0.0"}
	} else {
		runner, naming, server = pick("uvx", "uv tool run"), "--from", "notes==1.0"
		options = []string{"-q", option("--color", "never"), option("--python", "3.12"), option("--link-mode", "copy"), "-p3.12"}
		if packages = []string{"pypi:notes@1.0"}; r.IntN(2) == 0 {
			runner, packages = runner+" "+option("--with", "extra"), append(packages, "pypi:extra")
		}
	}
	r.Shuffle(len(options), func(i, j int) { options[i], options[j] = options[j], options[i] })
	line := runner + " " + strings.Join(options[:r.IntN(len(options))], " ")
	switch isNPM := strings.HasPrefix(runner, "npm "); {
	case isNPM && r.IntN(2) == 0: // npm reads options after the operand too
		line += " decoy@1.0.0 " + option(naming, server)
	case r.IntN(2) == 0:
		line += " " + option(naming, server) + " notes"
	case isNPM:
		line += " -- " + server + " " + option(naming, "decoy")
	default:
		line += " " + server + " " + option(naming, "decoy")
	}
	argv = strings.Fields(pick("", "env A=1 ", "nohup ", "mcpvet guard -diff b.json -- ") + line)
	switch r.IntN(3) {
	case 0:
		argv = []string{"sh", "-c", strings.Join(argv, " ")}
	case 1:
		argv = append([]string{"cmd", "/c"}, argv...)
	}
	return argv, packages
}

func TestEveryReaderOfACommandNamesTheSamePackages(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(24, 1))
	coordinates := func(dependencies []model.Dependency) (names []string) {
		for _, d := range dependencies {
			names = append(names, d.Coordinate())
		}
		return names
	}
	for range 300 {
		argv, want := randomLaunch(r)
		audit := auditText(t, "draft.json", commandEntry(argv...))[0]
		got := map[string][]string{
			"the audit": coordinates(audit.Dependencies), "a live scan": coordinates(command.Dependencies(argv)),
			"the lists": nil, "the inventory": nil, "-fetch": nil,
		}
		footprint := audit.Identify(nil)
		for reader, runs := range map[string][]model.Run{"the lists": footprint.Real, "the inventory": footprint.Shown} {
			for _, run := range runs {
				if run.Kind == model.RunPackage {
					got[reader] = append(got[reader], run.String())
				}
			}
		}
		fetched, _ := command.PackageCommand(argv)
		for _, spec := range fetched.Specs {
			p := command.ReadPackage(fetched.Ecosystem, command.Word{Value: command.Value{Text: spec}})
			got["-fetch"] = append(got["-fetch"], p.Release.Coordinate())
		}
		for reader, names := range got {
			if !slices.Equal(names, want) {
				t.Fatalf("%q: %s has %q, want %q", argv, reader, names, want)
			}
		}
	}
}
