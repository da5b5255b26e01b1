package model

import (
	"fmt"
	"strings"
	"time"

	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// An Ecosystem is a family of packages, under the name that OSV gives it.
type Ecosystem string

const (
	EcosystemNPM   Ecosystem = "npm"
	EcosystemPyPI  Ecosystem = "PyPI"
	EcosystemCargo Ecosystem = "crates.io"
	EcosystemGo    Ecosystem = "Go"
	EcosystemMaven Ecosystem = "Maven"
)

var Ecosystems = [...]Ecosystem{EcosystemNPM, EcosystemPyPI, EcosystemCargo, EcosystemGo, EcosystemMaven}

// Prefix is how coordinates and locations name the ecosystem.
func (e Ecosystem) Prefix() string {
	if e == EcosystemCargo {
		return "cargo"
	}
	return strings.ToLower(string(e))
}

// CanonicalName normalises a name, so that the spellings that a registry treats as one package are equal.
func (e Ecosystem) CanonicalName(name string) string {
	switch e {
	case EcosystemPyPI:
		return strings.Join(strings.FieldsFunc(strings.ToLower(name), IsNameSeparator), "-")
	case EcosystemCargo:
		return strings.ReplaceAll(strings.ToLower(name), "_", "-")
	}
	return name
}

func IsNameSeparator(r rune) bool { return r == '-' || r == '_' || r == '.' }

// A Release is one version of one package.
type Release struct {
	Ecosystem Ecosystem
	Name      string
	Version   string
}

func (r Release) Label() string {
	if r.Version == "" {
		return r.Name
	}
	return r.Name + "@" + r.Version
}

// Coordinate formats the release as -package takes it.
func (r Release) Coordinate() string { return r.Ecosystem.Prefix() + ":" + r.Label() }

// A PackageKey is a package whatever its version, and however its name is spelt.
type PackageKey struct {
	Ecosystem Ecosystem
	Name      string
}

func (r Release) Key() PackageKey { return PackageKey{r.Ecosystem, r.Ecosystem.CanonicalName(r.Name)} }

// A Dependency is a package that a server is, or installs. Its version is as
// written: a range, a tag or none at all is reported as unchecked.
type Dependency struct {
	Release
	Position    text.Position
	Development bool   // needed only to build or test the server
	Unresolved  string // why its version names no release of a registry, if the version alone does not tell
}

// A PackageRecord says exactly what -package read.
type PackageRecord struct {
	Ecosystem Ecosystem       `json:"ecosystem"` // empty for an archive that does not tell
	Name      string          `json:"name"`
	Version   string          `json:"version"`
	Registry  string          `json:"registry"` // without secrets; empty for a local archive
	Archives  []ArchiveRecord `json:"archives"`
}

func (p *PackageRecord) Release() Release { return Release{p.Ecosystem, p.Name, p.Version} }

// HideSecrets masks the texts that a registry chooses.
func (p *PackageRecord) HideSecrets(secrets *redact.Redactor) {
	p.Version = secrets.Hide(p.Version)
	for i := range p.Archives {
		p.Archives[i].File = secrets.Hide(p.Archives[i].File)
	}
}

type ArchiveRecord struct {
	File     string `json:"file"`
	Size     int    `json:"size"`
	Digest   string `json:"digest"`   // as the ecosystem's lock files spell it
	Verified bool   `json:"verified"` // the registry gave the same digest
}

// An AdvisoryRecord says which advisories a server's dependencies were compared with.
type AdvisoryRecord struct {
	Source    string    `json:"source"`
	Records   int       `json:"records,omitzero"` // in a database; the API does not tell
	AsOf      time.Time `json:"asOf,omitzero"`    // when the newest record was modified, or the API was asked
	AgeDays   int       `json:"ageDays"`
	Checked   int       `json:"checked"`
	Unchecked int       `json:"unchecked"`
	// Partial means that the source is only the built-in table, so that finding nothing says little.
	Partial bool `json:"partial,omitzero"`
}

func (a AdvisoryRecord) String() string {
	content := fmt.Sprintf("%s checked against %s", text.Plural(a.Checked, "package"), a.Source)
	switch {
	case a.Partial:
		content += fmt.Sprintf(" of %s (partial; add -osv-db)", a.AsOf.Format(time.DateOnly))
	case a.Records > 0 && a.AsOf.IsZero():
		content += fmt.Sprintf(" (%s of unknown age)", text.Plural(a.Records, "record"))
	case a.Records > 0:
		content += fmt.Sprintf(" (%s as of %s, %s old)",
			text.Plural(a.Records, "record"), a.AsOf.Format(time.DateOnly), text.Plural(a.AgeDays, "day"))
	}
	if a.Unchecked > 0 {
		content += fmt.Sprintf(", %d unchecked", a.Unchecked)
	}
	return content
}

// A SupplyChain is where a server's code comes from.
type SupplyChain struct {
	Dependencies []Dependency
	// DependencyGaps say which dependencies could not be listed. They count as gaps only once a full source of
	// advisories is asked for, which may be in a later audit of the saved report.
	DependencyGaps    []Gap
	DependenciesSaved bool // they come from a saved report
	Origin            *PackageRecord
	Image             *ImageRecord
	Code              *CodeRecord
	Advisories        *AdvisoryRecord
}

// Releases returns each package that the server is known to be or to install, once.
func (c *SupplyChain) Releases() []Release {
	var releases []Release
	listed := map[Release]bool{}
	for _, d := range c.Dependencies {
		if d.Name != "" && d.Unresolved == "" && !listed[d.Release] {
			listed[d.Release], releases = true, append(releases, d.Release)
		}
	}
	return releases
}

const OSVAnalyzer = "osv"

const GapUnchecked GapReason = "unchecked-dependency"
