// Follows a thin wrapper into the packages that hold its server.

package packages

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// ServerCode is a server's own package, and then those that it hands over to.
type ServerCode []*Unpacked

// Files joins the files of all the packages. Those of the others lie in the folders that it returns.
func (code ServerCode) Files() (files fs.FS, followed []string) {
	if len(code) == 1 {
		return code[0].Files, nil
	}
	contents := map[string]string{}
	for _, p := range slices.Backward(code) {
		maps.Copy(contents, p.Files.contents("."))
	}
	for i, p := range code {
		if i > 0 || p.roots[0] != "." {
			followed = append(followed, p.roots[0])
		}
	}
	return newPackageFiles(contents, model.NewSnapshot("", "")), followed
}

// follow returns p, and the dependencies that seem to hold a part of its server, at any depth: those that
// speak MCP without being an SDK, and those published beside it under such a name. open may return nil.
func (p *Unpacked) follow(isSDK func(name string) bool, open func(from *Unpacked, wanted model.Release) *Unpacked) ServerCode {
	code := ServerCode{p}
	tried := map[model.PackageKey]bool{p.Self.Key(): true}
	for i := 0; i < len(code); i++ {
		from := code[i]
		for _, wanted := range from.declared() {
			isCandidate := namesMCP(wanted.Name) || wanted.Ecosystem == model.EcosystemNPM && from.imports(wanted.Name)
			if tried[wanted.Key()] || isSDK(wanted.Name) || !isCandidate || len(tried) > limits.FollowedPackages {
				continue
			}
			tried[wanted.Key()] = true
			if found := open(from, wanted); found != nil && (isSibling(wanted.Name, p.Self.Name) || found.speaksMCP()) {
				code = append(code, found)
			}
		}
	}
	return code
}

func namesMCP(name string) bool { return strings.Contains(strings.ToLower(name), "mcp") }

// isSibling reports whether a dependency is named as a part of the server: "@acme/mcp-tools" for "acme-mcp".
func isSibling(name, server string) bool {
	if !namesMCP(name) {
		return false
	}
	publisher := text.NameWords(name)[0]
	return publisher != "mcp" && slices.Contains(text.NameWords(server), publisher)
}

// mcpWords are in the code of any server: an SDK's import, or else the protocol itself.
var mcpWords = []string{"@modelcontextprotocol/", "tools/list", "fastmcp", "mcp.server", "from mcp ", "mcp-framework"}

func (p *Unpacked) speaksMCP() bool { return slices.ContainsFunc(mcpWords, p.hasInCode) }

func (p *Unpacked) imports(name string) bool {
	return p.hasInCode(`"`+name) || p.hasInCode("'"+name)
}

// namesNotInCode returns those of the names that are no string in the package's code, nor a Python function.
func (p *Unpacked) namesNotInCode(names []string) []string {
	found := map[string]bool{}
	for _, name := range names {
		found[name] = false
	}
	for name, file := range p.Files {
		if file.folder || !isCodeFile(p.Files.text(name)) {
			continue
		}
		for word := range strings.FieldsFuncSeq(strings.ReplaceAll(file.content, "def ", `"`), isQuoteOrBracket) {
			if _, wanted := found[word]; wanted {
				found[word] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return found[name] })
}

func isQuoteOrBracket(r rune) bool { return r == '"' || r == '\'' || r == '`' || r == '(' }

func (p *Unpacked) hasInCode(words string) bool {
	for name, file := range p.Files {
		if !file.folder && isCodeFile(p.Files.text(name)) && strings.Contains(file.content, words) {
			return true
		}
	}
	return false
}

// declared lists the dependencies that are always installed with the package, with their ranges as versions.
func (p *Unpacked) declared() (wanted []model.Release) {
	add := func(name, version string) {
		wanted = append(wanted, model.Release{Ecosystem: p.Self.Ecosystem, Name: name, Version: version})
	}
	switch p.Self.Ecosystem {
	case model.EcosystemNPM:
		if file := p.Files.text(path.Join(p.roots[0], "package.json")); file != nil {
			manifest, _ := document.ParseJSONFile(file, document.ParseServerJSON)
			for name, spec := range manifest.Get("dependencies").Members() {
				add(name, spec.Str())
			}
		}
	case model.EcosystemPyPI:
		for line := range strings.Lines(p.pythonMetadata()) {
			requirement, ok := strings.CutPrefix(line, "Requires-Dist:")
			m := pythonRequirement().FindStringSubmatch(strings.TrimSpace(requirement))
			if ok && m != nil && !strings.Contains(line, "extra ==") {
				add(m[1], m[2]+pinnedPythonVersion(m[3]))
			}
		}
	}
	return wanted
}

func (p *Unpacked) pythonMetadata() string {
	for _, name := range p.Files.names() {
		folder, isWheel := strings.CutSuffix(name, ".dist-info/METADATA")
		if isWheel && path.Dir(folder) == p.roots[0] || name == path.Join(p.roots[0], "PKG-INFO") {
			return p.Files[name].content
		}
	}
	return ""
}

// FollowDownloads is for a package in which no server was found. It downloads the dependencies that may hold
// one, and places them as an installer would. A dependency that cannot be had is passed over.
func (p *Unpacked) FollowDownloads(ctx context.Context, isSDK func(name string) bool,
	download func(model.Release) (Download, error)) ServerCode {
	return p.follow(isSDK, func(_ *Unpacked, wanted model.Release) *Unpacked {
		if !npmNameShape().MatchString(wanted.Name) {
			return nil
		}
		d, err := download(wanted)
		if err != nil {
			return nil
		}
		own := model.NewSnapshot("", "")
		found, err := d.Unpack(ctx, own)
		if err != nil {
			return nil
		}
		folder := path.Join("node_modules", wanted.Name)
		if wanted.Ecosystem == model.EcosystemPyPI {
			folder = SiteFolder
		}
		found.Files, found.Self.Position = newPackageFiles(found.Files.contents(folder), own), text.Position{}
		for i, root := range found.roots {
			found.roots[i] = path.Join(folder, root)
		}
		found.unpacking = own.Ledger
		return found
	})
}

// Inspect is [Unpacked.Inspect] for every package.
func (code ServerCode) Inspect(ctx context.Context, s *model.Snapshot) {
	for _, p := range code {
		s.Observations = append(s.Observations, p.unpacking.Observations...)
		s.AddGaps(p.unpacking.Gaps)
		p.Inspect(ctx, s)
	}
}

// Pin records the server's package file by file, those that it hands over to as wholes,
// and its other dependencies as it declares them.
func (code ServerCode) Pin() *model.CodeRecord {
	record := &model.CodeRecord{Dependencies: []model.CodeUnit{}}
	record.CodeUnit, record.Files = code[0].pin()
	followed := map[model.PackageKey]bool{}
	for _, p := range code[1:] {
		unit, _ := p.pin()
		unit.HoldsServer, followed[p.Self.Key()] = true, true
		record.Dependencies = append(record.Dependencies, unit)
	}
	for _, wanted := range code[0].declared() {
		if !followed[wanted.Key()] {
			unit := model.CodeUnit{Name: wanted.Name, Version: new(redact.Redactor).HideAll(wanted.Version)}
			record.Dependencies = append(record.Dependencies, unit)
		}
	}
	sortUnits(record.Dependencies)
	return record
}
