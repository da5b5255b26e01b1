// Records what a package's code is, so that a baseline can tell when it has changed.

package packages

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

func sortUnits(units []model.CodeUnit) {
	slices.SortFunc(units, func(a, b model.CodeUnit) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Digest, b.Digest))
	})
}

// pin returns the digest of the package and of each file. It uses paths within the package, so the result does not
// depend on where the installer put it.
func (p *Unpacked) pin() (model.CodeUnit, map[string]string) {
	unit := model.CodeUnit{Name: p.Self.Name, Version: p.Self.Version, Integrity: p.integrity}
	within := func(name string) string { return strings.TrimPrefix(name, p.roots[0]+"/") }
	digests, whole, hosts := map[string]string{}, sha256.New(), map[string]bool{}
	for _, name := range p.Files.names() {
		one := sha256.New()
		io.WriteString(one, p.Files[name].content)
		digest := hex.EncodeToString(one.Sum(nil))
		digests[strings.ToValidUTF8(within(name), "\ufffd")] = digest
		whole.Write(text.AppendFields(nil, within(name), digest))
		if file := p.Files.text(name); mayRun(file) && !sampleFile().MatchString(within(name)) {
			addHosts(hosts, file.Text)
		}
	}
	for _, hook := range p.installHooks() {
		addHosts(hosts, hook.command)
		script := within(hook.file)
		if script == "" {
			var secrets redact.Redactor
			for _, secret := range command.SecretsIn(hook.command) {
				secrets.Add(secret)
			}
			script = path.Base(hook.name) + ": " + text.Clip(secrets.HideAll(hook.command), 200)
		}
		unit.Scripts = append(unit.Scripts, script)
	}
	slices.Sort(unit.Scripts)
	unit.Digest, unit.Hosts = hex.EncodeToString(whole.Sum(nil)), slices.Sorted(maps.Keys(hosts))
	return unit, digests
}

// mayRun reports whether a file is code, other than declarations of types.
func mayRun(file *text.File) bool {
	isDeclaration := strings.Contains(path.Base(file.Name), ".d.") && strings.HasSuffix(file.Name, "ts")
	return (isCodeFile(file) || path.Ext(file.Name) == ".go") && !isDeclaration
}

var (
	// sampleFile matches tests and examples, whose hosts are made up. Their digests are pinned like any other's.
	sampleFile    = text.LazyRegexp(`(?:^|/)(?:tests?|__tests__|examples?|benchmarks?|fixtures)/|[._](?:test|spec)\.\w+$`)
	networkScheme = text.LazyRegexp(`(?i)(?:https?|wss?|ftp|smtps?)$`)
	urlHost       = text.LazyRegexp(`^(?:[^/\s'"@]{1,200}@)?((?:[A-Za-z0-9-]{1,63}\.)+[A-Za-z0-9-]{1,63})`)
	// placeholderHost matches what can be no destination: reserved names, and the hosts in the names of schemas.
	placeholderHost = text.LazyRegexp(`(?:^|\.)(?:localhost|example\.(?:com|net|org)|w3\.org|json-schema\.org)$`)
)

// addHosts adds the hosts of the URLs in some code, outside comment lines.
func addHosts(hosts map[string]bool, code string) {
	for at := 0; len(hosts) < limits.CodeHosts; {
		i := strings.Index(code[at:], "://")
		if i < 0 {
			return
		}
		colon := at + i
		at = colon + len("://")
		if isInCommentLine(code, colon) || !networkScheme().MatchString(code[max(0, colon-5):colon]) {
			continue
		}
		if m := urlHost().FindStringSubmatch(code[at:min(len(code), at+500)]); m != nil && isExternalHost(strings.ToLower(m[1])) {
			hosts[strings.ToLower(strings.Clone(m[1]))] = true
		}
	}
}

func isExternalHost(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return !address.IsLoopback() && !address.IsUnspecified()
	}
	return !placeholderHost().MatchString(host)
}

// A CodeChange is what differs between two records of code. Each list is sorted.
type CodeChange struct {
	ChangedFiles, AddedFiles, RemovedFiles []string
	// Dependencies are named with their versions.
	ChangedDependencies, AddedDependencies, RemovedDependencies []string
	// Those of a dependency are followed by its name.
	AddedHosts, AddedScripts []string
}

// CompareArchives is for two records of a package that were read in different ways, one installed and one from its
// archive. An installer adds and rewrites files, so only the archives' hashes can be compared.
func CompareArchives(a, b model.CodeUnit) (same, known bool) {
	algorithm := func(digest string) string { return digest[:strings.IndexAny(digest+"-", "-:")] }
	for one := range strings.FieldsSeq(a.Integrity) {
		for other := range strings.FieldsSeq(b.Integrity) {
			same, known = same || one == other, known || algorithm(one) == algorithm(other)
		}
	}
	return same, known
}

// CompareOwnCode says how such records differ, once their hashes have shown that they do. It leaves out the dependencies,
// and the files that only the installed one has, which may be the installer's.
func CompareOwnCode(before, after *model.CodeRecord) CodeChange {
	c := CompareCode(&model.CodeRecord{CodeUnit: before.CodeUnit, Files: before.Files},
		&model.CodeRecord{CodeUnit: after.CodeUnit, Files: after.Files})
	if before.Installed {
		c.RemovedFiles = nil
	} else {
		c.AddedFiles = nil
	}
	return c
}

// CompareCode says how after differs from before.
func CompareCode(before, after *model.CodeRecord) CodeChange {
	var c CodeChange
	for _, name := range slices.Sorted(maps.Keys(after.Files)) {
		if digest, known := before.Files[name]; !known {
			c.AddedFiles = append(c.AddedFiles, name)
		} else if digest != after.Files[name] {
			c.ChangedFiles = append(c.ChangedFiles, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before.Files)) {
		if _, kept := after.Files[name]; !kept {
			c.RemovedFiles = append(c.RemovedFiles, name)
		}
	}
	c.addNewHostsAndScripts([]model.CodeUnit{before.CodeUnit}, after.CodeUnit, "")

	old, now := unitsByName(before.Dependencies), unitsByName(after.Dependencies)
	for _, unit := range after.Dependencies {
		releases := old[unit.Name]
		sameVersion := func(other model.CodeUnit) bool { return other.Version == unit.Version }
		sameCode := func(other model.CodeUnit) bool { return sameVersion(other) && other.Digest == unit.Digest }
		switch {
		case slices.ContainsFunc(releases, sameCode):
			continue
		case len(releases) == 0:
			c.AddedDependencies = append(c.AddedDependencies, unit.Label())
		case slices.ContainsFunc(releases, sameVersion):
			c.ChangedDependencies = append(c.ChangedDependencies, unit.Label()+" (other files under the same version)")
		default:
			c.ChangedDependencies = append(c.ChangedDependencies, releases[len(releases)-1].Label()+" → "+unit.Version)
		}
		c.addNewHostsAndScripts(releases, unit, " (in "+unit.Name+")")
	}
	for _, unit := range before.Dependencies {
		if len(now[unit.Name]) == 0 {
			c.RemovedDependencies = append(c.RemovedDependencies, unit.Label())
		}
	}
	return c
}

// addNewHostsAndScripts adds the hosts and scripts of a package that none of its earlier releases had.
func (c *CodeChange) addNewHostsAndScripts(earlier []model.CodeUnit, unit model.CodeUnit, suffix string) {
	known := map[string]bool{}
	for _, old := range earlier {
		for _, item := range slices.Concat(old.Hosts, old.Scripts) {
			known[item] = true
		}
	}
	unseen := func(items []string) (added []string) {
		for _, item := range items {
			if !known[item] {
				added = append(added, item+suffix)
			}
		}
		return added
	}
	c.AddedHosts, c.AddedScripts = append(c.AddedHosts, unseen(unit.Hosts)...), append(c.AddedScripts, unseen(unit.Scripts)...)
}

func unitsByName(units []model.CodeUnit) map[string][]model.CodeUnit {
	byName := map[string][]model.CodeUnit{}
	for _, unit := range units {
		byName[unit.Name] = append(byName[unit.Name], unit)
	}
	return byName
}

// Describe summarizes the change, most important part first. It is empty if there is none.
func (c CodeChange) Describe() string {
	const mostNamed = 12
	var sentences []string
	for _, part := range []struct {
		title string
		items []string
	}{
		{"New hosts", c.AddedHosts}, {"New install scripts", c.AddedScripts}, {"New dependencies", c.AddedDependencies},
		{"Changed files", c.ChangedFiles}, {"New files", c.AddedFiles}, {"Changed dependencies", c.ChangedDependencies},
		{"Removed files", c.RemovedFiles}, {"Removed dependencies", c.RemovedDependencies},
	} {
		named := strings.Join(part.items[:min(len(part.items), mostNamed)], ", ")
		if more := len(part.items) - mostNamed; more > 0 {
			named += fmt.Sprintf(" and %d more", more)
		}
		if named != "" {
			sentences = append(sentences, part.title+": "+named+".")
		}
	}
	return strings.Join(sentences, " ")
}

func isInCommentLine(text string, offset int) bool {
	const longestComment = 400
	from := max(0, offset-longestComment)
	i := strings.LastIndexByte(text[from:offset], '\n')
	line := strings.TrimSpace(text[from+i+1 : offset])
	isComment := strings.HasPrefix(line, "//") || strings.HasPrefix(line, "#") ||
		strings.HasPrefix(line, "* ") && !strings.Contains(line, "*/")
	return isComment && (i >= 0 || from == 0)
}
