package packages

import (
	"cmp"
	"io/fs"
	"path"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

var (
	pythonRequirement = text.LazyRegexp(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:(@).*|\(?\s*([<>=!~][^;()]*)?\)?\s*(?:;.*)?)$`)
	pythonEggName     = text.LazyRegexp(`[#&]egg=([\w.-]+)`)
	pipOption         = text.LazyRegexp(`^(--[\w-]+|-\w)[\s=]*(.*)$`)
	pipLineEnd        = text.LazyRegexp(`(^|\s)#.*|\s--(hash|config-settings|global-option)\b.*`)
)

// addRequirement reads a requirement as PEP 508 spells it, or pip's bare address or path.
func (f *dependencyFile) addRequirement(text string, at text.Position, development bool) {
	e := dependencyEntry{at: at, development: development}
	match := pythonRequirement().FindStringSubmatch(strings.TrimSpace(text))
	isArchive := strings.HasSuffix(text, ".whl") || strings.HasSuffix(text, ".tar.gz") || strings.HasSuffix(text, ".zip")
	switch {
	case match != nil && (match[2] != "" || !isArchive):
		e.name, e.foreign, e.version = match[1], match[2] != "", pinnedPythonVersion(match[3])
	case strings.Contains(text, "://") && !strings.HasPrefix(text, "file:") || isArchive:
		e.name, e.foreign = "(namesNotInCode)", true
		if egg := pythonEggName().FindStringSubmatch(text); egg != nil {
			e.name = egg[1]
		}
	case strings.HasPrefix(text, ".") || strings.HasPrefix(text, "file:"): // a folder of the project
		return
	default:
		f.fault(at, "not a requirement, such as name==1.2.3")
		return
	}
	f.add(e)
}

// pinnedPythonVersion returns the version that a specifier pins, or else the specifier.
func pinnedPythonVersion(specifier string) string {
	specifier = strings.Join(strings.Fields(specifier), "")
	for clause := range strings.SplitSeq(specifier, ",") {
		if strings.HasPrefix(clause, "==") && !strings.HasSuffix(clause, "*") {
			return strings.TrimLeft(clause, "=")
		}
	}
	return specifier
}

func readRequirements(f *dependencyFile) error {
	if err := checkManifestSize(f.File); err != nil {
		return err
	}
	var logical strings.Builder // lines that end in a backslash are one
	var start text.Position
	finish := func() {
		line := strings.TrimSpace(pipLineEnd().ReplaceAllString(logical.String(), ""))
		logical.Reset()
		if option := pipOption().FindStringSubmatch(line); option != nil {
			f.applyPipOption(option[1], strings.Trim(option[2], `"'`), start)
		} else if line != "" {
			f.addRequirement(line, start, false)
		}
	}
	f.eachLine(" #", func(line string, at text.Position) {
		if logical.Len() == 0 {
			start = at
		}
		part, continues := strings.CutSuffix(line, `\`)
		logical.WriteString(" " + part)
		if !continues || line[0] == '#' {
			finish()
		}
	})
	finish()
	return nil
}

func (f *dependencyFile) applyPipOption(name, value string, at text.Position) {
	switch name {
	case "-e", "--editable":
		if strings.Contains(value, "://") {
			f.addRequirement(value, at, false)
		}
	case "-r", "--requirement", "-c", "--constraint":
		included := path.Join(f.folder, value)
		if !fs.ValidPath(included) || path.IsAbs(value) || strings.Contains(value, "://") {
			f.tree.ledger.AddGap(model.GapUnchecked, at.String(), "it includes a file from outside the tree, which was not read")
			return
		}
		f.tree.enqueue(included, f.dependencyFormat)
	}
}

// readPythonLock reads the [[package]] tables that uv, Poetry and PDM share.
func readPythonLock(f *dependencyFile) error {
	root := f.toml()
	if !root.Get("package").Present() && !root.Get("version").Present() && !root.Get("metadata").Present() {
		return f.notA("a lock file: it has no [[package]]")
	}
	for _, entry := range root.Get("package").Items() {
		name, source := entry.Get("name"), entry.Get("source")
		kind := source.Get("type").Str() // Poetry's; uv has the kind as the key
		for key := range source.Members() {
			kind = cmp.Or(kind, key)
		}
		switch kind {
		case "editable", "virtual", "directory":
			f.addOwn(name.Str())
		default:
			f.add(dependencyEntry{
				name: name.Str(), version: entry.Get("version").Scalar(), at: cmp.Or(name.Position(), entry.Position()),
				development: entry.Get("category").Str() == "dev",
				foreign:     kind != "" && kind != "registry" && kind != "legacy" || entry.Get("git").Present(),
			})
		}
	}
	return nil
}

// readPylock reads the lock file of PEP 751.
func readPylock(f *dependencyFile) error {
	root := f.toml()
	if !root.Get("lock-version").Present() {
		return f.notA(`a pylock.toml: it has no "lock-version"`)
	}
	for _, entry := range root.Get("packages").Items() {
		name := entry.Get("name")
		if entry.Get("directory").Present() {
			f.addOwn(name.Str())
			continue
		}
		f.add(dependencyEntry{
			name: name.Str(), version: entry.Get("version").Scalar(), at: cmp.Or(name.Position(), entry.Position()),
			foreign: entry.Get("vcs").Present() || entry.Get("archive").Present(),
		})
	}
	return nil
}

var scriptBlock = text.LazyRegexp(`(?m)^# /// script\r?\n((?:#(?: .*)?\r?\n)+?)# ///\r?$`)

// readScriptBlock reads the dependencies that a script declares in a comment (PEP 723).
func readScriptBlock(f *dependencyFile) error {
	if !strings.Contains(f.Text, "# /// script") {
		return nil
	}
	block := scriptBlock().FindStringSubmatchIndex(f.Text)
	if block == nil {
		return nil
	}
	// Blanks stand in for all but the TOML, so that positions are the script's.
	toml := strings.Repeat("\n", strings.Count(f.Text[:block[2]], "\n")) +
		" " + strings.ReplaceAll(f.Text[block[2]+1:block[3]], "\n#", "\n ")
	f.File = &text.File{Name: f.Name, Text: toml}
	for _, requirement := range f.toml().Get("dependencies").Items() {
		f.addRequirement(requirement.Str(), requirement.Position(), false)
	}
	return nil
}

func readPipfileLock(f *dependencyFile) error {
	root, err := f.json()
	if err != nil {
		return err
	}
	if !root.Get("default").Present() {
		return f.notA(`a Pipfile.lock: it has no "default"`)
	}
	for section, list := range root.Members() {
		for name, entry := range list.Members() {
			if section != "_meta" && !entry.Get("path").Present() {
				version := pinnedPythonVersion(entry.Get("version").Str())
				f.add(dependencyEntry{
					name: name, version: version, at: entry.KeyPosition(), development: section == "develop",
					foreign: version == "",
				})
			}
		}
	}
	return nil
}

func readPyproject(f *dependencyFile) error {
	root := f.toml()
	f.addOwn(cmp.Or(root.Get("project", "name").Str(), root.Get("tool", "poetry", "name").Str()))
	if f.tree.queued[path.Join(f.folder, "PKG-INFO")] { // which says the same
		return nil
	}
	for _, requirement := range root.Get("project", "dependencies").Items() {
		f.addRequirement(requirement.Str(), requirement.Position(), false)
	}
	for name, spec := range root.Get("tool", "poetry", "dependencies").Members() {
		if name != "python" && !spec.Get("path").Present() {
			f.add(dependencyEntry{
				name: name, version: pinnedPythonVersion(cmp.Or(spec.Str(), spec.Get("version").Str())), at: spec.KeyPosition(),
				foreign: spec.Get("git").Present() || spec.Get("url").Present(),
			})
		}
	}
	return nil
}

// eachMetadataField visits the header of a METADATA or PKG-INFO file, with keys in lower case.
func eachMetadataField(file *text.File, visit func(key, value string, at text.Position)) {
	offset := 0
	for line := range strings.Lines(file.Text) {
		if strings.TrimRight(line, "\r\n") == "" {
			return
		}
		if key, value, ok := strings.Cut(line, ":"); ok && line[0] != ' ' && line[0] != '\t' {
			visit(strings.ToLower(key), strings.TrimSpace(value), file.Position(offset))
		}
		offset += len(line)
	}
}

var pythonExtraMarker = text.LazyRegexp(`;.*\bextra\s*==`)

func pythonMetadataIdentity(file *text.File) (self dependencyEntry) {
	eachMetadataField(file, func(key, value string, at text.Position) {
		switch key {
		case "name":
			self.name = value
		case "version":
			self.version, self.at = value, at
		}
	})
	return self
}

func readPythonMetadata(f *dependencyFile) error {
	switch {
	case strings.HasSuffix(f.folder, ".egg-info"): // a build's copy of the project's own
	case strings.HasSuffix(f.folder, ".dist-info") && path.Dir(f.folder) != "." &&
		!strings.HasSuffix(path.Dir(f.folder), otherArchiveMark):
		f.addInstalled(".", pythonMetadataIdentity(f.File))
	default:
		eachMetadataField(f.File, func(key, value string, at text.Position) {
			if key == "requires-dist" && !pythonExtraMarker().MatchString(value) {
				f.addRequirement(value, at, false)
			}
		})
	}
	return nil
}
