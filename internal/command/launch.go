// The one program that a launch command starts, and the packages that it fetches.

package command

import (
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

var quietShellOption = text.LazyRegexp(`(?i)^(-[leuxc]|--login|--command|/[dsq]|-no(profile|logo)|-noninteractive)$`)

// IsTransparent reports whether a call only starts its command, and changes nothing about it but its variables:
// a shell that is given text, mcpvet guard, or a plain wrapper with no option.
func (c *Call) IsTransparent() bool {
	const plainWrappers text.WordList = "env exec nohup nice setsid wsl call"
	if code, ok := c.Code(); ok {
		isQuiet := !slices.ContainsFunc(code.Options, func(o Option) bool { return !quietShellOption().MatchString(o.Name) })
		return c.Wraps && code.Given == CodeInline && isQuiet && len(c.Starts) > 0
	}
	return c.Wraps && len(c.Starts) > 0 && (c.Program == "mcpvet" || plainWrappers.Has(c.Program) && !isOption(c.Words[1].Text))
}

// Guard returns the arguments of the "mcpvet guard" that the call is, or runs under: those between "guard" and "--".
func (c *Call) Guard() (args []Word, ok bool) {
	for ; c != nil; c = c.Parent {
		if c.Program == "mcpvet" && len(c.Words) > 1 && c.Words[1].Text == "guard" {
			args = c.Words[2:]
			if dashes := slices.Index(Texts(args), "--"); dashes >= 0 {
				args = args[:dashes]
			}
			return args, true
		}
	}
	return nil, false
}

// Launch returns the program that a launch command starts behind transparent wrappers, with the variables that those
// set, as NAME=value. It reports false if the command starts several programs, or none.
func Launch(argv []string) (call *Call, env model.Environment, ok bool) {
	s := ParseArgs(argv)
	if len(s.Calls) == 0 {
		return nil, nil, false
	}
	for call = s.Calls[0]; call.IsTransparent(); call = call.Starts[0] {
		if len(call.Starts) > 1 || !s.Plain {
			return nil, nil, false
		}
	}
	for _, a := range s.Assignments {
		if a.Value.Start <= call.Start {
			env = append(env, a.Name+"="+a.Value.Text)
		}
	}
	return call, env, !slices.ContainsFunc(call.Words, func(w Word) bool { return !w.IsLiteral() })
}

// PackageCommand reads a command of npx, uvx or their kin, for whoever would fetch and start the package in the runner's
// place. It reports false for any other, and for one that fetches nothing or starts a project's own code.
func PackageCommand(argv []string) (model.PackageCommand, bool) {
	call, env, ok := Launch(argv)
	if !ok {
		return model.PackageCommand{}, false
	}
	r, ok := call.Runner()
	if !ok || r.Local || r.Ecosystem == model.EcosystemGo || r.Program.Text == "" || r.Has(OptionOffline) || r.Has(OptionScript) {
		return model.PackageCommand{}, false
	}
	parsed := model.PackageCommand{Runner: r.Name, Launcher: call.Words[0].Text, Ecosystem: r.Ecosystem, Args: Texts(r.Args), Env: env}
	if r.Named {
		parsed.Program = r.Program.Text
	}
	for _, p := range r.Packages {
		parsed.Specs = append(parsed.Specs, p.Text)
	}
	for _, o := range r.Options {
		option := model.RunnerOption{Name: o.Name}
		if o.HasValue {
			option.Value = o.Value.Text
		}
		parsed.Options = append(parsed.Options, option)
	}
	return parsed, true
}

// Dependencies lists the releases that a launch command fetches from a registry.
func Dependencies(argv []string) (dependencies []model.Dependency) {
	for _, call := range ParseArgs(argv).Calls {
		if r, ok := call.Runner(); ok && !r.Has(OptionOffline) {
			for _, p := range r.Packages {
				if p.Source == FromRegistry {
					dependencies = append(dependencies, model.Dependency{Release: p.Release})
				}
			}
		}
	}
	return dependencies
}

// IsBatchLaunch reports whether a call is "cmd /c" with one plain command, which is the only way to start a batch
// file such as npx.cmd on Windows.
func (c *Call) IsBatchLaunch() bool {
	code, ok := c.Code()
	return ok && code.Language == Batch && len(c.Starts) == 1 && !strings.ContainsAny(code.Word.Text, "&|<>")
}
