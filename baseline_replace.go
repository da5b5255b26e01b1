// Approving again replaces a baseline. It must keep whatever the old one holds and the new scan did not look at.

package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

var (
	// These know a baseline that no longer parses, as after a bad merge.
	baselineStart = text.LazyRegexp(`^\s*\{\s*"baselineVersion"`)
	recordEnd     = text.LazyRegexp(`"digest":\s*"sha256:`)
)

// baselineToReplace reads the file that an approval is about to replace, and refuses if that would lose
// anything. It returns nil if there is nothing to keep: no file, an empty one, or a damaged baseline.
func baselineToReplace(path string, result *model.ScanResult) (*baseline, error) {
	if !files.IsRegular(path) {
		return nil, nil
	}
	file, err := files.Read(path)
	if err != nil {
		return nil, fmt.Errorf("%w; -baseline replaces only a baseline", err)
	}
	previous, err := parseBaselineFile(file)
	if err == nil || errors.Is(err, errNewerBaseline) {
		return previous, err
	}
	root, _ := document.ParseJSONFile(file, document.ParseServerJSON)
	switch coversAll := result.Several && !result.Subset; {
	case strings.TrimSpace(file.Text) == "":
	case !root.Get("baselineVersion").Present() && !baselineStart().MatchString(file.Text):
		return nil, fmt.Errorf("%s is not a baseline, and -baseline replaces nothing else; name another file", file.Name)
	case !coversAll && len(recordEnd().FindAllString(file.Text, 2)) > 1:
		return nil, fmt.Errorf("%s is damaged, and holds servers that this scan does not cover; "+
			"restore it, scan them all, or remove it", file.Name)
	}
	return nil, nil
}

// dropped names the servers of an earlier baseline, which may be nil, that b lacks.
func (b *baseline) dropped(previous *baseline) []string {
	if previous == nil {
		return nil
	}
	kept := map[string]bool{}
	for _, record := range b.servers {
		kept[record.Name] = true
	}
	var names []string
	for _, record := range previous.servers {
		if !kept[record.Name] {
			names = append(names, redact.Shown(record.Name, findings.LongestSubject))
		}
	}
	return names
}

// outreaches reports whether a baseline covers servers that a scan was not meant to.
func (b *baseline) outreaches(result *model.ScanResult) bool {
	if !result.Several {
		return len(b.servers) > 1
	}
	return result.Subset && !slices.ContainsFunc(b.servers, func(r *baselineServer) bool { return r.foreign != nil })
}

// keepUnscanned completes b, which is the record of a result, from the baseline that it replaces.
func (b *baseline) keepUnscanned(previous *baseline, result *model.ScanResult) {
	replaced := map[*baselineServer]bool{}
	partial := previous.outreaches(result)
	for i, old := range previous.recordsOf(result) {
		if old == nil || old.foreign != nil {
			continue
		}
		replaced[old] = true
		partial = partial || old.wasListed() && !b.servers[i].wasListed()
		b.servers[i].keepUnseen(old)
	}
	if previous.outreaches(result) {
		for _, old := range previous.servers {
			if !replaced[old] {
				b.servers = append(b.servers, old)
			}
		}
	}
	if partial {
		b.across = sortedBaselineFindings(append(b.across, previous.across...))
	}
}

// keepUnseen takes over the parts of a server's earlier record that the new one lacks.
func (b *baselineServer) keepUnseen(old *baselineServer) {
	for key, value := range old.parts {
		if _, seen := b.parts[key]; !seen {
			b.setPart(key, value)
		}
	}
	switch {
	case old.Launch.Present() && !b.Launch.Present(): // it stays the entry that it was
		b.Name, b.Launch, b.Disabled = old.Name, old.Launch, old.Disabled
	case old.wasListed() && !b.wasListed():
		b.Version, b.SchemasUnknown, b.Unmasked = old.Version, old.SchemasUnknown, old.Unmasked
		b.Info, b.Capabilities, b.Instructions = old.Info, old.Capabilities, old.Instructions
		for _, kind := range model.ListKinds {
			*b.list(kind) = *old.list(kind)
		}
	default:
		return
	}
	b.Accepted = sortedBaselineFindings(append(b.Accepted, old.Accepted...))
}
