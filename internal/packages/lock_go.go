package packages

import (
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// readGoMod applies the replace directives to the required modules.
func readGoMod(f *dependencyFile) error {
	var required []dependencyEntry
	replacements := map[model.Release]dependencyEntry{} // a key without a version stands for all
	spacing := strings.NewReplacer(`"`, "", "`", "", "(", " ( ", ")", " ) ", "=>", " => ")
	block, named := "", false
	f.eachLine("//", func(line string, at text.Position) {
		words := strings.Fields(spacing.Replace(line))
		verb := block
		switch {
		case len(words) == 0:
			return
		case block != "" && words[0] == ")":
			block = ""
			return
		case block == "" && len(words) > 1 && words[1] == "(":
			if len(words) == 2 {
				block = words[0]
			}
			return
		case block == "":
			verb, words = words[0], words[1:]
		}
		switch old, replacement, arrow := strings.Cut(strings.Join(words, " "), " => "); {
		case verb == "module":
			named = true
		case verb == "require" && len(words) == 2:
			required = append(required, dependencyEntry{name: words[0], version: words[1], at: at})
		case verb == "replace" && arrow:
			name, version, _ := strings.Cut(old, " ")
			e := dependencyEntry{at: at}
			e.name, e.version, _ = strings.Cut(replacement, " ")
			replacements[model.Release{Name: name, Version: version}] = e
		case verb == "require" || verb == "replace":
			f.fault(at, "not a valid "+verb+" directive")
		}
	})
	for _, e := range required {
		if exact, ok := replacements[model.Release{Name: e.name, Version: e.version}]; ok {
			e = exact
		} else if general, ok := replacements[model.Release{Name: e.name}]; ok {
			e = general
		}
		if e.version != "" { // without one it is a folder, whose own go.mod is read
			f.add(e)
		}
	}
	switch {
	case block != "":
		return f.notA("a whole go.mod: a bracket is never closed")
	case !named:
		return f.notA("a go.mod: it names no module")
	}
	return nil
}
