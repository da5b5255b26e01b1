package main

// Every flag of a scan is one row in a main_flags_*.go file. The row holds its name, its help, its effect and
// its conflicts; parsing, -help and "mcpvet serve" all follow from it. To add a flag, add a field
// to scanRequest (or to scanCommand, if the scan itself need not know) and a row to its group:
//
//	{
//		name: "deep", served: true,
//		help:      "look harder",
//		set:       switchSetter(func(c *scanCommand) *bool { return &c.request.deep }),
//		conflicts: []conflict{needs("sandbox"), notWith("list", "-list checks nothing, so -deep is idle")},
//	},

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/text"
)

// A cliFlag is one flag.
type cliFlag struct {
	name    string
	value   string // what the help calls it; empty for a switch
	help    string
	repeats bool
	// served makes it a flag of mcpvet serve too, for every scan. No credential is: callers choose the targets.
	served    bool
	set       func(cmd *scanCommand, value string) error
	conflicts []conflict
}

type flagGroup struct {
	title string
	flags []cliFlag
}

func stringSetter(field func(*scanCommand) *string) func(*scanCommand, string) error {
	return func(c *scanCommand, value string) error {
		*field(c) = value
		return nil
	}
}

func switchSetter(field func(*scanCommand) *bool) func(*scanCommand, string) error {
	return func(c *scanCommand, _ string) error {
		*field(c) = true
		return nil
	}
}

// A conflict says why a flag that was given cannot go with the rest of the command, or returns nil.
type conflict func(cmd *scanCommand, flag string) error

func refusedIf(holds func(*scanCommand) bool, message string) conflict {
	return func(cmd *scanCommand, _ string) error {
		if holds(cmd) {
			return errors.New(message)
		}
		return nil
	}
}

// needs refuses a flag that comes without another.
func needs(other string) conflict {
	return func(cmd *scanCommand, flag string) error {
		return without(other, "-"+flag+" needs -"+other)(cmd, flag)
	}
}

// without is needs, with a message of its own.
func without(other, message string) conflict {
	return refusedIf(func(c *scanCommand) bool { return !c.given[other] }, message)
}

// notWith refuses a flag that comes with any of the others, whose names are separated by spaces.
func notWith(others, message string) conflict {
	return refusedIf(func(c *scanCommand) bool {
		return slices.ContainsFunc(strings.Fields(others), func(other string) bool { return c.given[other] })
	}, message)
}

// onlyFor refuses a flag that does not fit the target. mcpvet serve has none, so there it always fits.
func onlyFor(fits func(*scanCommand) bool, message string) conflict {
	return refusedIf(func(c *scanCommand) bool { return c.request.kind != "" && !fits(c) }, message)
}

var (
	errHelp    = errors.New("help requested")
	errVersion = errors.New("version requested")
)

var flagGroups = []flagGroup{
	{"Target flags, which say the kind in place of TARGET", slices.Concat(targetFlags, packageTargetFlags, imageTargetFlags, configTargetFlags)},
	{"Entries of a configuration", configFlags},
	{"Packages and advisories", packageFlags},
	{"Connection", connectionFlags},
	{"OAuth", loginFlags},
	{"Sandbox and probes", inspectionFlags},
	{"Baselines and policy", approvalFlags},
	{"Optional analyzers", externalFlags},
	{"Report", reportFlags},
	{"About", aboutFlags},
}

func findFlag(name string) (cliFlag, error) { return findFlagIn(flagGroups, name) }

func findFlagIn(groups []flagGroup, name string) (cliFlag, error) {
	if name == "h" {
		name = "help"
	}
	hint := ""
	for f := range eachFlag(groups) {
		if f.name == name {
			return f, nil
		}
		if hint == "" && len(name) > 2 && (strings.Contains(f.name, name) || strings.HasPrefix(name, f.name)) {
			hint = "; did you mean -" + f.name + "?"
		}
	}
	name, _, _ = strings.Cut(name, " ") // what follows may be a secret
	return cliFlag{}, fmt.Errorf("unknown flag -%s%s", text.Clip(name, 30), hint)
}

func eachFlag(groups []flagGroup) iter.Seq[cliFlag] {
	return func(yield func(cliFlag) bool) {
		for _, group := range groups {
			for _, f := range group.flags {
				if !yield(f) {
					return
				}
			}
		}
	}
}

// parseFlags does without package flag, whose errors repeat a rejected value: that may be a token.
func (cmd *scanCommand) parseFlags(args []string, groups []flagGroup) error {
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			return cmd.setCommand("--", args[i+1:])
		}
		if len(args[i]) < 2 || args[i][0] != '-' {
			if err := cmd.setArgument(args, i); err != nil {
				return err
			}
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimPrefix(args[i][1:], "-"), "=")
		f, err := findFlagIn(groups, name)
		if err != nil {
			return err
		}
		if f.value != "" && !hasValue && i+1 < len(args) && args[i+1] != "--" {
			i++
			value = args[i]
		}
		if err := cmd.apply(f, value, hasValue); err != nil {
			return fmt.Errorf("-%s: %w", f.name, err)
		}
	}
	return nil
}

func (cmd *scanCommand) apply(f cliFlag, value string, hasValue bool) error {
	switch {
	case f.value != "" && value == "":
		return errors.New("needs a value: " + f.value)
	case f.value == "" && hasValue:
		if on, err := strconv.ParseBool(value); err != nil {
			return errors.New("takes no value but true or false")
		} else if !on {
			return nil
		}
	}
	cmd.given[f.name] = true
	return f.set(cmd, value)
}
