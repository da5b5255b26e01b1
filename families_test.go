package main

import (
	"go/ast"
	"go/build"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"sync"
	"testing"
)

// familyMayUse holds the walls of docs/architecture.md. A file's family is its
// name up to the first underscore. Every family may use itself, model and text.
var familyMayUse = map[string]string{
	"text":      "",
	"model":     "",
	"net":       "process sandbox",
	"process":   "net sandbox",
	"sandbox":   "net process",
	"transport": "net process sandbox",
	"client":    "net process sandbox transport",
	"rule":      "",
	"check":     "rule",
	"baseline":  "rule",
	"policy":    "rule",
	"config":    "",
	"source":    "rule",
	"package":   "net",
	"osv":       "net",
	"external":  "net process",
	"report":    "",
	"scanner":   "net process sandbox transport client rule check baseline policy config source package osv external",
	"api":       "*",
	"main":      "*",
}

func familyOf(file string) string {
	family, _, _ := strings.Cut(strings.TrimSuffix(file, ".go"), "_")
	return family
}

type checkedPackage struct {
	fset  *token.FileSet
	files []*ast.File
	info  types.Info
	types *types.Package
}

var typeCheckedPackage = sync.OnceValues(func() (*checkedPackage, error) {
	listing, err := build.ImportDir(".", 0)
	if err != nil {
		return nil, err
	}
	p := &checkedPackage{fset: token.NewFileSet()}
	p.info = types.Info{Uses: map[*ast.Ident]types.Object{}, Types: map[ast.Expr]types.TypeAndValue{}}
	for _, name := range listing.GoFiles {
		file, err := parser.ParseFile(p.fset, name, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		p.files = append(p.files, file)
	}
	p.types, err = (&types.Config{Importer: importer.Default()}).Check("main", p.fset, p.files, &p.info)
	return p, err
})

func loadOwnPackage(t *testing.T) *checkedPackage {
	t.Helper()
	t.Parallel()
	p, err := typeCheckedPackage()
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestFamiliesKeepTheirWalls(t *testing.T) {
	p := loadOwnPackage(t)
	for _, file := range p.files {
		name := p.fset.File(file.Pos()).Name()
		if _, known := familyMayUse[familyOf(name)]; !known {
			t.Errorf("%s belongs to no family", name)
		}
	}
	for use, object := range p.info.Uses {
		if object.Pkg() != p.types {
			continue
		}
		at, declared := p.fset.Position(use.Pos()), p.fset.Position(object.Pos()).Filename
		allowed := strings.Fields(familyMayUse[familyOf(at.Filename)] + " model text " + familyOf(at.Filename))
		if !slices.Contains(allowed, "*") && !slices.Contains(allowed, familyOf(declared)) {
			t.Errorf("%s uses %s, from %s", at, use.Name, declared)
		}
	}
}

func TestRulesDoNoInputOrOutput(t *testing.T) {
	p := loadOwnPackage(t)
	for _, file := range p.files {
		name := p.fset.File(file.Pos()).Name()
		for _, imported := range file.Imports {
			impure := slices.Contains([]string{`"os"`, `"os/exec"`, `"net/http"`, `"syscall"`}, imported.Path.Value)
			if impure && (familyOf(name) == "rule" || familyOf(name) == "check") {
				t.Errorf("%s imports %s", name, imported.Path.Value)
			}
		}
	}
}

// Collectors name rules by id, since they may not use the check family.
func TestEveryRuleIDIsRegistered(t *testing.T) {
	p := loadOwnPackage(t)
	idType := p.types.Scope().Lookup("ruleID").Type()
	for expression, known := range p.info.Types {
		if known.Value == nil || known.Type != idType {
			continue
		}
		// Ids of outside rules are built from a prefix such as "osv/".
		if id := constant.StringVal(known.Value); id != "" && !strings.ContainsAny(id, "/ ") && findRule(ruleID(id)) == nil {
			t.Errorf("%s: no rule has the id %q", p.fset.Position(expression.Pos()), id)
		}
	}
}
