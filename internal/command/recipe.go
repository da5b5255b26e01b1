// Recipes: commands that a project keeps in a file, under a name.

package command

import (
	"slices"
	"strings"

	"mcpvet/internal/text"
)

// A Recipe is a command that a project keeps in a file, under a name.
type Recipe struct {
	Tool  string   // make, just, task, composer, or npm for all that read package.json
	Names []string // empty for the default one
	File  string   // if an option names it
	Dir   string   // likewise
	// Members selects the packages of a workspace in which it is run, by name or folder, as written. "*" is all.
	Members []string
}

// Recipe returns what the call asks of make, just, task or a package manager. With pnpm, yarn, bun and composer, any
// subcommand may be the name of a script.
func (c *Call) Recipe() (Recipe, bool) {
	var fileOptions, dirOptions, otherValues text.WordList
	r := Recipe{Tool: c.Program}
	switch c.Program {
	case "make", "gmake":
		r.Tool, fileOptions, dirOptions, otherValues = "make", "-f --file --makefile", "-C --directory", "-I -o -W"
	case "just":
		fileOptions, dirOptions = "-f --justfile", "-d --working-directory"
	case "task":
		fileOptions, dirOptions = "-t --taskfile", "-d --dir"
	case "composer":
		dirOptions = "-d --working-dir"
	case "npm":
		r.Tool, dirOptions, otherValues = "npm", "--prefix -C", "-w --workspace --loglevel"
	case "pnpm", "yarn", "bun", "turbo", "lerna":
		r.Tool, dirOptions, otherValues = "npm", "--prefix -C --dir --cwd", "--filter -F --scope --include --exclude --loglevel"
	case "node":
		options, _ := Syntax{Values: "--run"}.Split(c.Args())
		name, ok := Find(options, "--run")
		return Recipe{Tool: "npm", Names: []string{name.Value.Text}}, ok
	default:
		return r, false
	}
	syntax := Syntax{Values: fileOptions + " " + dirOptions + " " + otherValues, Clusters: r.Tool == "make", Anywhere: true}
	options, operands := syntax.Split(c.Args())
	file, _ := Find(options, fileOptions)
	dir, _ := Find(options, dirOptions)
	r.File, r.Dir = Path(file.Value.Text), Path(dir.Value.Text)
	for _, name := range Texts(operands) {
		if !strings.Contains(name, "=") {
			r.Names = append(r.Names, name)
		}
	}
	if r.Tool != "npm" && r.Tool != "composer" {
		return r, true
	}
	if _, isRunner := c.Runner(); isRunner || c.Wraps {
		return r, false
	}
	r.Members, r.Names = selectMembers(c.Program, options, r.Names)
	r.Names = scriptsNamed(c.Program, r.Names)
	return r, len(r.Names) > 0
}

// selectMembers returns the packages of a workspace that a call picks, and the operands that remain.
func selectMembers(program string, options []Option, operands []string) (members, rest []string) {
	for _, o := range options {
		if o.HasValue && text.WordList("--filter -F -w --workspace --scope").Has(o.Name) {
			members = append(members, o.Value.Text)
		}
	}
	switch {
	case program == "yarn" && len(operands) > 2 && operands[0] == "workspace":
		return operands[1:2:2], operands[2:]
	case program == "yarn" && len(operands) > 2 && operands[0] == "workspaces":
		return []string{"*"}, operands[max(2, slices.Index(operands, "run")):]
	case program == "turbo" || program == "lerna" || members == nil && Has(options, "-r --recursive --workspaces -ws"):
		return []string{"*"}, operands // turbo and lerna also run a task in the packages that the selected ones need
	}
	return members, operands
}

// scriptsNamed returns the scripts that a package manager's operands stand for.
func scriptsNamed(program string, operands []string) []string {
	if len(operands) == 0 {
		return nil
	}
	first, rest := operands[0], operands[1:]
	switch {
	case program == "turbo" && first == "run":
		return rest
	case program == "turbo":
		return operands
	case text.WordList("run run-script rum urn").Has(first):
		return rest[:min(1, len(rest))]
	case (program == "npm" || program == "pnpm") && text.WordList("t tst").Has(first):
		return []string{"test"}
	case program == "npm" && text.WordList("i ci").Has(first):
		return []string{"install"}
	case program == "npm" && !text.WordList("test start stop restart install").Has(first):
		return nil
	}
	return operands[:1]
}
