// Finds where installing wheels alone gave another result than the launcher would get, and which archives were installed.

package install

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/launcher"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/text"
)

func (p *pythonInstaller) installed() []*packages.Installed {
	all := []*packages.Installed{&p.tree.Server}
	for i := range p.tree.Dependencies {
		all = append(all, &p.tree.Dependencies[i])
	}
	return all
}

func (p *pythonInstaller) reportUnbuilt(one *packages.Installed) {
	p.refuse(one.Name, fmt.Sprintf("the command may get a release of it that has no wheel, and building one would run "+
		"its code; %s was read instead", one.Version))
}

// checkFallbacksOfPip reads guard.py's notes. The last on a package is for the narrowest range that was asked of it.
func (p *pythonInstaller) checkFallbacksOfPip(output string) {
	wouldBuild := map[string]bool{}
	for line := range strings.Lines(output) {
		if message, fromGuard := strings.CutPrefix(line, guardMark); fromGuard {
			note, _ := document.ParseJSON(message)
			wouldBuild[note.Get("project").Str()] = note.Get("wouldBuild").IsTrue()
		}
	}
	for _, one := range p.installed() {
		if wouldBuild[one.Name] {
			p.reportUnbuilt(one)
		}
	}
}

// checkFallbacksOfUV asks, for each package that has a later release, whether only the lack of a wheel rules that out.
func (p *pythonInstaller) checkFallbacksOfUV(ctx context.Context) error {
	output, err := p.run(ctx, "uv", "pip", "list", "--outdated", "--format=json", "--python", p.python, "--target", p.site)
	listing, unparsed := document.ParseJSON(output)
	var outdated []string
	for _, item := range listing.Items() {
		outdated = append(outdated, model.EcosystemPyPI.CanonicalName(item.Get("name").Str()))
	}
	for _, one := range p.installed() {
		if err == nil && unparsed == nil && !slices.Contains(outdated, one.Name) { // an older uv cannot tell, so all are tried
			continue
		}
		later := slices.Concat(p.requirements, []string{one.Name + ">" + one.Version})
		lacking := p.lackingWheel(ctx, later)
		if lacking == one.Name { // uv may have stopped there, before it met another package's bound on this one
			lacking = p.lackingWheel(ctx, slices.Concat(p.pins(one), later))
		}
		if lacking != "" {
			p.reportUnbuilt(one)
		}
	}
	return context.Cause(ctx)
}

// lackingWheel names the package for want of whose wheel the requirements cannot be met, if that is why.
func (p *pythonInstaller) lackingWheel(ctx context.Context, requirements []string) string {
	if _, err := p.runInstaller(ctx, append([]string{"--dry-run"}, requirements...)...); err != nil {
		return model.EcosystemPyPI.CanonicalName(firstGroup(lacksWheel().FindStringSubmatch(err.Error())))
	}
	return ""
}

// pins returns NAME==VERSION for each installed package but one, which may be nil.
func (p *pythonInstaller) pins(except *packages.Installed) (pins []string) {
	for _, one := range p.installed() {
		if pin := one.Name + "==" + one.Version; one != except && pythonSpec().MatchString(pin) {
			pins = append(pins, pin)
		}
	}
	return pins
}

// pipOnlyHarmless are the keys of uv's [pip] section that change nothing in what is installed here.
const pipOnlyHarmless text.WordList = "system break-system-packages compile-bytecode link-mode strict generate-hashes " +
	"emit-index-url no-annotate no-header annotation-style"

// checkUVSettings finds the settings that "uv pip" obeys and uvx does not, or the reverse.
func (p *pythonInstaller) checkUVSettings() {
	for _, name := range []string{"uv.toml", "pyproject.toml"} {
		if file := filepath.Join(p.workingFolder(), name); files.IsRegular(file) {
			p.tree.Gaps = append(p.tree.Gaps, launcher.NotApplied(file, "uvx's way of ignoring "+file))
		}
	}
	for _, name := range packages.UVSettingsFiles(p.Operator) {
		file, err := files.Read(name)
		if err != nil {
			continue // uv reports what it cannot read
		}
		settings, _ := document.ParseTOMLFile(file)
		for key, value := range settings.Get("pip").Members() {
			if !pipOnlyHarmless.Has(key) && value.Raw() != settings.Get(key).Raw() {
				p.tree.Gaps = append(p.tree.Gaps, model.Gap{
					Reason: launcher.GapNotInstalled, Location: file.Name,
					Detail: "its setting pip." + key + " applies to this installation and not to uvx, so the command may run other code than was read",
				})
			}
		}
	}
}

// checkInstalledTool finds a copy from "uv tool install", which uvx prefers to the index.
func (p *pythonInstaller) checkInstalledTool(ctx context.Context) {
	isFresh := strings.HasSuffix(p.Command.Specs[0], "@latest") ||
		slices.ContainsFunc(p.Command.Options, func(o model.RunnerOption) bool { return o.Name == "--isolated" })
	output, err := p.run(ctx, "uv", "tool", "dir")
	if tool := filepath.Join(strings.TrimSpace(output), p.tree.Server.Name); err == nil && !isFresh &&
		files.IsRegular(filepath.Join(tool, "uv-receipt.toml")) {
		p.reportOwnCopy(tool)
	}
}

// recordWheels notes the file and the digest of each wheel, where the installer tells them.
func (p *pythonInstaller) recordWheels(ctx context.Context) {
	wheels := map[string][]model.ArchiveRecord{} // by package
	add := func(name, address, sha256 string) {
		address, _, _ = strings.Cut(address, "?")
		if name = model.EcosystemPyPI.CanonicalName(name); sha256 != "" {
			wheels[name] = append(wheels[name], model.ArchiveRecord{File: path.Base(address), Digest: "sha256:" + sha256})
		}
	}
	if p.usesUV {
		for _, locked := range p.lockWithUV(ctx).Get("packages").Items() {
			for _, wheel := range locked.Get("wheels").Items() {
				add(locked.Get("name").Str(), cmp.Or(wheel.Get("name").Str(), wheel.Get("url").Str()), wheel.Get("hashes", "sha256").Str())
			}
		}
	} else {
		report, _ := readJSON(p.path("work", "report.json"))
		for _, item := range report.Get("install").Items() {
			download := item.Get("download_info")
			add(item.Get("metadata", "name").Str(), download.Get("url").Str(), download.Get("archive_info", "hashes", "sha256").Str())
		}
	}
	for _, one := range p.installed() {
		candidates := wheels[one.Name]
		if len(candidates) > 1 {
			tags := wheelTags(one)
			candidates = slices.DeleteFunc(candidates, func(a model.ArchiveRecord) bool { return !slices.Equal(tagsInName(a.File), tags) })
		}
		if len(candidates) == 1 {
			one.Archive = candidates[0]
		}
	}
}

// lockWithUV returns the pylock.toml of the installed releases, or nothing.
func (p *pythonInstaller) lockWithUV(ctx context.Context) document.Value {
	input, output := p.path("work", "pins.txt"), p.path("work", "pylock.toml")
	if os.WriteFile(input, []byte(strings.Join(p.pins(nil), "\n")), 0o600) != nil {
		return document.Value{}
	}
	p.run(ctx, "uv", "pip", "compile", "--only-binary=:all:", "--no-deps", "--quiet", "--python", p.python, "--output-file", output, input)
	file, err := files.Read(output)
	if err != nil {
		return document.Value{}
	}
	lock, _ := document.ParseTOMLFile(file)
	return lock
}

// wheelTags returns the compatibility tags of the wheel that was installed, in order.
func wheelTags(one *packages.Installed) (tags []string) {
	for _, name := range one.Files {
		if !strings.HasSuffix(name, ".dist-info/WHEEL") || strings.Count(name, "/") > 1 {
			continue
		}
		content, _ := os.ReadFile(filepath.Join(one.Dir, name))
		for line := range strings.Lines(string(content)) {
			if tag, ok := strings.CutPrefix(line, "Tag:"); ok {
				tags = append(tags, tagsInName(strings.TrimSpace(tag))...)
			}
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

// tagsInName expands the tags that end a wheel's name, such as py2.py3-none-any, in order.
func tagsInName(name string) (tags []string) {
	parts := strings.Split("--"+strings.TrimSuffix(name, ".whl"), "-")
	parts = parts[len(parts)-3:]
	for python := range strings.SplitSeq(parts[0], ".") {
		for platform := range strings.SplitSeq(parts[2], ".") {
			tags = append(tags, python+"-"+parts[1]+"-"+platform)
		}
	}
	slices.Sort(tags)
	return tags
}
