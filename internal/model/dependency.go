package main

import (
	"fmt"
	"strings"
	"time"
)

// An ecosystem is a family of packages, under the name that OSV gives it.
type ecosystem string

const (
	ecosystemNPM   ecosystem = "npm"
	ecosystemPyPI  ecosystem = "PyPI"
	ecosystemCargo ecosystem = "crates.io"
	ecosystemGo    ecosystem = "Go"
	ecosystemMaven ecosystem = "Maven"
)

var ecosystems = [...]ecosystem{ecosystemNPM, ecosystemPyPI, ecosystemCargo, ecosystemGo, ecosystemMaven}

// prefix is how coordinates and locations name the ecosystem.
func (e ecosystem) prefix() string {
	if e == ecosystemCargo {
		return "cargo"
	}
	return strings.ToLower(string(e))
}

// canonicalName spells the names that a registry takes for one package alike.
func (e ecosystem) canonicalName(name string) string {
	switch e {
	case ecosystemPyPI:
		return strings.Join(strings.FieldsFunc(strings.ToLower(name), isNameSeparator), "-")
	case ecosystemCargo:
		return strings.ReplaceAll(strings.ToLower(name), "_", "-")
	}
	return name
}

func isNameSeparator(r rune) bool { return r == '-' || r == '_' || r == '.' }

// A release is one version of one package.
type release struct {
	ecosystem ecosystem
	name      string
	version   string
}

func (r release) label() string {
	if r.version == "" {
		return r.name
	}
	return r.name + "@" + r.version
}

// coordinate spells the release as -package takes it.
func (r release) coordinate() string { return r.ecosystem.prefix() + ":" + r.label() }

// A packageKey is a package whatever its version, and however its name is spelt.
type packageKey struct {
	ecosystem ecosystem
	name      string
}

func (r release) key() packageKey { return packageKey{r.ecosystem, r.ecosystem.canonicalName(r.name)} }

// A dependency is a package that a server is, or installs. Its version is as
// written: a range, a tag or none at all is reported as unchecked.
type dependency struct {
	release
	position    position
	development bool   // needed only to build or test the server
	unresolved  string // why its version names no release of a registry, if the version alone does not tell
}

// A packageRecord says exactly what -package read.
type packageRecord struct {
	Ecosystem ecosystem       `json:"ecosystem"` // empty for an archive that does not tell
	Name      string          `json:"name"`
	Version   string          `json:"version"`
	Registry  string          `json:"registry"` // without secrets; empty for a local archive
	Archives  []archiveRecord `json:"archives"`
}

// hideSecrets covers the texts that a registry chooses.
func (p *packageRecord) hideSecrets(secrets *redactor) {
	p.Version = secrets.hide(p.Version)
	for i := range p.Archives {
		p.Archives[i].File = secrets.hide(p.Archives[i].File)
	}
}

type archiveRecord struct {
	File     string `json:"file"`
	Size     int    `json:"size"`
	Digest   string `json:"digest"`   // as the ecosystem's lock files spell it
	Verified bool   `json:"verified"` // the registry gave the same digest
}

// An advisoryRecord says which advisories a server's dependencies were compared with.
type advisoryRecord struct {
	Source    string    `json:"source"`
	Records   int       `json:"records,omitzero"` // in a database; the API does not tell
	AsOf      time.Time `json:"asOf,omitzero"`    // when the newest record was modified, or the API was asked
	AgeDays   int       `json:"ageDays"`
	Checked   int       `json:"checked"`
	Unchecked int       `json:"unchecked"`
}

func (a advisoryRecord) String() string {
	text := fmt.Sprintf("%s checked against %s", plural(a.Checked, "package"), a.Source)
	switch {
	case a.Records > 0 && a.AsOf.IsZero():
		text += fmt.Sprintf(" (%s of unknown age)", plural(a.Records, "record"))
	case a.Records > 0:
		text += fmt.Sprintf(" (%s as of %s, %s old)", plural(a.Records, "record"), a.AsOf.Format(time.DateOnly), plural(a.AgeDays, "day"))
	}
	if a.Unchecked > 0 {
		text += fmt.Sprintf(", %d unchecked", a.Unchecked)
	}
	return text
}

// A supplyChain is where a server's code comes from.
type supplyChain struct {
	dependencies       []dependency
	dependenciesMissed bool // a gap says which were not read
	origin             *packageRecord
	advisories         *advisoryRecord
}

const osvAnalyzer = "osv"

const gapUnchecked gapReason = "unchecked-dependency"
