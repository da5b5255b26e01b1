// Takes apart a command that fetches a package and starts it, for whoever would do that in the runner's place.

package config

import (
	"slices"
	"strings"

	"mcpvet/internal/model"
)

// ParsePackageCommand reads a command of npx, uvx or their kin, also behind "env" or "cmd /c".
// It reports false for any other, and for one that starts a project's own code.
func ParsePackageCommand(command []string) (model.PackageCommand, bool) {
	command, env := unwrap(command)
	var words []word
	for _, text := range command {
		words = append(words, word{Written: text, Text: text})
	}
	for _, runner := range packageRunners {
		name := strings.Fields(runner.command)
		if len(words) == 0 || name[0] != programName(command[0]) ||
			runner.command == "uv run" || runner.ecosystem == model.EcosystemGo {
			continue
		}
		if options, rest, ok := leadingOptions(words[1:], name[1:], runnerOptionTakesValue); ok {
			parsed, ok := runner.parse(options)
			parsed.Env, parsed.Args = env, command[len(command)-len(rest):]
			if name[0] == "npm" && len(parsed.Args) > 0 && parsed.Args[0] == "--" {
				parsed.Args = parsed.Args[1:]
			}
			return parsed, ok
		}
	}
	return model.PackageCommand{}, false
}

// unwrap takes "cmd /c" and "env A=1" off the front of a command.
func unwrap(command []string) (inner []string, env model.Environment) {
	if len(command) > 2 && programName(command[0]) == "cmd" && strings.EqualFold(command[1], "/c") {
		command = command[2:]
		if len(command) == 1 {
			command = splitLoosely(command[0])
		}
		if slices.ContainsFunc(command, shellOperators().MatchString) {
			return nil, nil
		}
	}
	if len(command) > 0 && programName(command[0]) == "env" {
		for command = command[1:]; len(command) > 0 && assignment().MatchString(command[0]); command = command[1:] {
			env = append(env, command[0])
		}
	}
	return command, env
}

func (r packageRunner) parse(options []commandOption) (model.PackageCommand, bool) {
	parsed := model.PackageCommand{Runner: r.command, Ecosystem: r.ecosystem}
	isNPM := r.ecosystem == model.EcosystemNPM
	var operand string
	var others []string
	for _, o := range options {
		switch {
		case o.name == "":
			operand = o.value.Text
		case runnerOfflineOptions[o.name], isNPM && (o.name == "-c" || o.name == "--call"):
			return parsed, false
		case runnerPackageOptions[o.name] || o.name == "-p" && isNPM:
			parsed.Specs = append(parsed.Specs, o.value.Text)
		case o.name == "--with" || o.name == "-w" && !isNPM:
			others = append(others, o.value.Text)
		case o.value.Text == o.name:
			parsed.Options = append(parsed.Options, model.RunnerOption{Name: o.name})
		default:
			parsed.Options = append(parsed.Options, model.RunnerOption{Name: o.name, Value: o.value.Text})
		}
	}
	if len(parsed.Specs) == 0 {
		parsed.Specs = []string{operand}
	} else {
		parsed.Program = operand
	}
	parsed.Specs = append(parsed.Specs, others...)
	return parsed, operand != "" && (r.command != "deno run" || strings.HasPrefix(operand, "npm:"))
}
