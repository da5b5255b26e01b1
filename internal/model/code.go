package model

import "slices"

// A PackageCommand is a command such as "npx -y NAME ARGS", taken apart.
type PackageCommand struct {
	Runner    string // such as "npx" or "pipx run"
	Launcher  string // the runner's program as it is written, perhaps with a folder
	Ecosystem Ecosystem
	Specs     []string // the packages as the runner takes them; the first holds the server
	Program   string   // what to start, if the command names it; otherwise the package decides
	Args      []string
	Env       Environment    // set in front of the command, as with env(1)
	Options   []RunnerOption // the runner's own, other than those that name packages
}

// A RunnerOption is an option of npx or a similar runner. Value is empty for a switch.
type RunnerOption struct{ Name, Value string }

// A CodeRecord pins the code of a server: its package file by file, and each dependency as a whole.
// Digests are SHA-256 in hexadecimal, and lists are sorted.
type CodeRecord struct {
	CodeUnit
	Files map[string]string `json:"files"` // digests, by path in the package
	// Installed means that Dependencies is the whole tree. Otherwise it is what the package declares, without digests.
	Installed    bool       `json:"installed"`
	Dependencies []CodeUnit `json:"dependencies"`
}

// A CodeUnit is one package.
type CodeUnit struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Digest  string `json:"digest,omitempty"` // of its files' paths and contents
	// Integrity has the hashes of the archives that it came in, as lock files spell them, between spaces.
	Integrity string   `json:"integrity,omitempty"`
	Hosts     []string `json:"hosts,omitempty"` // that its code names in URLs
	Scripts   []string `json:"installScripts,omitempty"`
	// HoldsServer marks a dependency to which the package hands over, and which was read as a part of the server.
	HoldsServer bool `json:"holdsServer,omitzero"`
}

// ServerHosts are the hosts that the server's own code names, without those in its libraries.
func (r *CodeRecord) ServerHosts() []string {
	hosts := slices.Clone(r.Hosts)
	for _, unit := range r.Dependencies {
		if unit.HoldsServer {
			hosts = append(hosts, unit.Hosts...)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// FetchAnalyzer says what was installed.
const FetchAnalyzer = "fetch"

func (u CodeUnit) Label() string { return Release{Name: u.Name, Version: u.Version}.Label() }
