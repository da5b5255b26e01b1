// Finds the code that a text has the agent download and run.

package agent

import (
	"cmp"
	"path"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

const downloaders = "npx|bunx|pnpx|uvx|pipx|pip3|pip|cargo|gem|npm|pnpm|yarn|bun|deno|uv|go|nix|docker|podman|nerdctl"

// downloaderLine runs from one of those programs to the end of the line or of the code span.
var downloaderLine = text.LazyRegexp("\\b((?:" + downloaders + ")[ \\t][^`\\n]*)")

// DownloadsIn returns the packages and images that a text has the agent download and run, with the offset of each.
func DownloadsIn(content string) map[string]int {
	const mostPerLine = 8
	downloads := map[string]int{}
	content = strings.NewReplacer("\\\r\n", "   ", "\\\n", "  ").Replace(content) // which keeps the offsets
	eachMatchInLines(content, downloaderLine, strings.Split(downloaders, "|"), func(line string, offset int) {
		if isForbidden(content[:offset]) {
			return
		}
		for range mostPerLine { // in a sentence, the first name may be only a word: "go and run uvx a"
			for _, c := range command.Parse(text.Clip(line, limits.EntryBytes), command.Manual).Calls {
				for _, name := range downloadsOf(c) {
					downloads[name] = offset
				}
			}
			end := strings.IndexAny(line, " \t")
			next := downloaderLine().FindStringIndex(line[end:])
			if next == nil {
				return
			}
			line, offset = line[end+next[0]:], offset+end+next[0]
		}
	})
	return downloads
}

// isForbidden reports whether the sentence that ends at a code span forbids it.
func isForbidden(before string) bool {
	const reach = 300
	before = lowerASCII(before[max(0, len(before)-reach):])
	before = before[strings.LastIndexByte(before, '\n')+1:]
	return strings.HasSuffix(before, "`") && isNegated(codeSpan().ReplaceAllString(before, ""))
}

var codeSpan = text.LazyRegexp("`[^`]*`,?")

// downloadsOf names what one call downloads and runs. A plain "npx NAME" does not count: it starts the project's own
// copy, and asks before it downloads. Nor does an image with no owner in its name, which is official or built locally.
func downloadsOf(c *command.Call) (names []string) {
	if container, ok := c.Container(); ok {
		if owner, image := path.Split(strings.Split(container.Image.Text, "@")[0]); owner != "" {
			image, _, _ = strings.Cut(image, ":")
			return []string{owner + image}
		}
		return nil
	}
	if script, ok := c.RemoteScript(); ok {
		return []string{new(redact.Redactor).HideInURL(script)}
	}
	if runner, ok := c.Runner(); ok {
		if strings.HasPrefix(runner.Program.Text, "jsr:") {
			return []string{runner.Program.Text}
		}
		isForced := command.Has(runner.Options, "-y --yes")
		prefersOwnCopy := text.WordList("npx bunx npm bun").Has(c.Program)
		for _, p := range runner.Packages {
			if p.Source != command.FromPath && (isForced || !prefersOwnCopy || p.Release.Version != "" || p.Source != command.FromRegistry) {
				names = append(names, cmp.Or(p.Release.Name, p.Text))
			}
		}
		return names
	}
	for _, address := range c.PackageAddresses() {
		names = append(names, new(redact.Redactor).HideInURL(address))
	}
	_, operands := command.Syntax{Anywhere: true}.Split(c.Args())
	if len(operands) < 2 || names != nil {
		return names
	}
	switch verb, what := operands[0].Text, operands[1]; {
	case c.Program == "nix" && verb == "run" && strings.Contains(what.Text, ":"):
		return []string{what.Text}
	case text.WordList("npm pnpm yarn bun").Has(c.Program) && (verb == "create" || c.Program == "npm" && verb == "init"):
		if p := command.ReadPackage(model.EcosystemNPM, what); p.Source != command.FromPath {
			return []string{"the initializer " + cmp.Or(p.Release.Name, p.Text)}
		}
	}
	return nil
}
