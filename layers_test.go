package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// rootLayers says, for each prefix of the root's file names, whose names those files may use besides their own.
var rootLayers = map[string]string{
	"transport": "",
	"client":    "transport",
	"pattern":   "",
	"check":     "pattern",
	"baseline":  "check pattern",
	"scanner":   "baseline check pattern client transport",
	"report":    "",
	"main":      "report scanner baseline check pattern client transport",
}

// packageLayers lists the packages of internal/ from the bottom up. Each may import only from the lines above its own.
var packageLayers = []string{
	"limits testkit",
	"text memory",
	"document files weights",
	"redact decode sample",
	"lexicon",
	"model patterndata",
	"findings diff version1",
	"csvreport cyclonedx htmlreport", // a format sees a result, and no engine
	"command",
	"advice listing web sandbox git",
	"source oauth osv",
	"acts",
	"launcher loaded",
	"config packages",
	"agent allowlist install image",
	"advisories confirm external policy saved",
	"since target",
	"api guard",
}

// A listedPackage is what "go list" says of a package.
type listedPackage struct {
	ImportPath, Export string
	GoFiles, Imports   []string
}

func listPackages(t *testing.T, args ...string) map[string]listedPackage {
	t.Helper()
	out, err := exec.Command("go", slices.Concat([]string{"list", "-json"}, args)...).Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	packages := map[string]listedPackage{}
	for decoder := json.NewDecoder(strings.NewReader(string(out))); decoder.More(); {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		packages[p.ImportPath] = p
	}
	return packages
}

func TestCallsRunOneWay(t *testing.T) {
	t.Parallel()
	packages := listPackages(t, "./...")
	for _, fault := range slices.Concat(upwardUsesInRoot(t, packages["mcpvet"]), upwardImports(packages)) {
		t.Error(fault)
	}
}

// upwardUsesInRoot type-checks the root, so that it sees methods and fields as well as package-level names.
func upwardUsesInRoot(t *testing.T, listed listedPackage) []string {
	fileSet := token.NewFileSet()
	layerOf := func(file string) string {
		prefix, _, _ := strings.Cut(strings.TrimSuffix(filepath.Base(file), ".go"), "_")
		return prefix
	}
	faults := map[string]bool{}
	var files []*ast.File
	for _, name := range listed.GoFiles {
		if _, known := rootLayers[layerOf(name)]; !known {
			faults[name+" has the prefix of no layer"] = true
		}
		file, err := parser.ParseFile(fileSet, name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	compiled := listPackages(t, append([]string{"-export"}, listed.Imports...)...)
	exportData := func(path string) (io.ReadCloser, error) { return os.Open(compiled[path].Export) }
	config := types.Config{Importer: importer.ForCompiler(fileSet, "gc", exportData)}
	info := types.Info{Uses: map[*ast.Ident]types.Object{}}
	root, err := config.Check("mcpvet", fileSet, files, &info)
	if err != nil {
		t.Fatal(err)
	}
	for use, object := range info.Uses {
		if object.Pkg() != root {
			continue
		}
		user, owner := fileSet.File(use.Pos()).Name(), fileSet.File(object.Pos()).Name()
		if from, to := layerOf(user), layerOf(owner); from != to && !slices.Contains(strings.Fields(rootLayers[from]), to) {
			faults[fmt.Sprintf("%s uses %s of %s", user, object.Name(), owner)] = true
		}
	}
	return slices.Sorted(maps.Keys(faults))
}

func upwardImports(packages map[string]listedPackage) (faults []string) {
	rank := map[string]int{}
	for i, line := range packageLayers {
		for _, name := range strings.Fields(line) {
			rank[name] = i + 1
		}
	}
	// A package and those in its folder are one.
	topOf := func(path string) (string, bool) {
		below, internal := strings.CutPrefix(path, "mcpvet/internal/")
		top, _, _ := strings.Cut(below, "/")
		return top, internal
	}
	for _, path := range slices.Sorted(maps.Keys(packages)) {
		from, internal := topOf(path)
		if !internal {
			continue
		}
		if rank[from] == 0 {
			faults = append(faults, path+" is in no layer; add it to packageLayers")
			continue
		}
		for _, imported := range packages[path].Imports {
			if to, internal := topOf(imported); internal && to != from && rank[to] >= rank[from] {
				faults = append(faults, path+" imports "+imported+", which is not below it")
			}
		}
	}
	return faults
}
