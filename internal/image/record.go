package image

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// Record notes in the snapshot which image this is, and what came up in its layers and its configuration.
func (img *Image) Record(s *model.Snapshot) {
	config := img.config.Config
	img.findConfiguredSecrets()
	shown := func(content string) string { return redact.Shown(img.secrets.Hide(content), 1000) }
	record := &model.ImageRecord{
		Reference: shown(img.name), Pulled: img.pulled, Digest: string(img.digest), ID: string(img.id),
		Platform: img.config.Platform.String(), Layers: []string{}, Variables: map[string]string{},
		Dir: shown(config.WorkingDir), User: shown(config.User),
	}
	if words := slices.Concat(config.Entrypoint, config.Cmd); len(words) > 0 {
		record.Command = shown(new(redact.Redactor).HideInCommand(words))
	}
	for _, d := range img.config.RootFS.DiffIDs {
		record.Layers = append(record.Layers, string(d))
	}
	for _, pair := range config.Env[:min(len(config.Env), mostVariables)] {
		name, value, _ := strings.Cut(pair, "=")
		record.Variables[shown(name)] = shown(redact.MarkValue(name, value).WithoutCredentials())
	}
	s.Image = record
	s.Secrets.Merge(img.secrets)
	s.Absorb(img.ledger)
	how := "loaded"
	if img.pulled {
		how = "pulled"
	}
	s.AddAnalyzer(model.ImageAnalyzer, model.CompletedIf(len(img.ledger.Gaps) == 0),
		fmt.Sprintf("%s %s, and checked every digest", how, text.Plural(len(record.Layers)-img.unread, "layer")))
}

// ClaimedFootprint is for a saved image. The name that it claims is enough to deny it, and not to allow it.
func (img *Image) ClaimedFootprint() model.Footprint {
	runs := []model.Run{{Kind: model.RunUnknown, Name: "a saved image, which can claim any name"}}
	if name, err := ParseReference(img.name); err == nil {
		name.Digest = img.digest
		runs = append(runs, model.ImageRun(name.String()))
	}
	return model.PublicFootprint(runs...)
}

// mostVariables bounds those that a record names. The ID covers the rest.
const mostVariables = 1000

// Compare says how after differs from before, or returns "" for the same image.
//
// Two pulls are compared by their digests, which cover every platform. Saving an image rewrites its manifest,
// so a saved one is compared by its ID.
func Compare(before, after *model.ImageRecord) string {
	was, is := before.ID, after.ID
	if before.Pulled && after.Pulled {
		was, is = before.Digest, after.Digest
	}
	if was == is {
		return ""
	}
	sentences := []string{fmt.Sprintf("Approved as %s, now %s.", was, is)}
	if before.Pulled && after.Pulled && before.Reference == after.Reference {
		sentences[0] = fmt.Sprintf("The tag has moved: approved as %s, now %s.", was, is)
	}
	kept := 0
	for _, layer := range after.Layers {
		if slices.Contains(before.Layers, layer) {
			kept++
		}
	}
	switch {
	case before.ID == after.ID:
		sentences = append(sentences, "The image for "+after.Platform+" is the same; another platform or an attestation is not.")
	case slices.Equal(before.Layers, after.Layers):
		sentences = append(sentences, "Its files are the same.")
	default:
		sentences = append(sentences, fmt.Sprintf("New layers: %d of %d, where there were %d.",
			len(after.Layers)-kept, len(after.Layers), len(before.Layers)))
	}
	note := func(what, was, is string) {
		if was != is && len(sentences) < 16 {
			sentences = append(sentences, fmt.Sprintf("%s: %s → %s.", what, cmp.Or(was, "(none)"), cmp.Or(is, "(none)")))
		}
	}
	note("Platform", before.Platform, after.Platform)
	note("Command", before.Command, after.Command)
	note("Working folder", before.Dir, after.Dir)
	note("User", before.User, after.User)
	names := slices.AppendSeq(slices.Collect(maps.Keys(before.Variables)), maps.Keys(after.Variables))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		note("Variable "+name, before.Variables[name], after.Variables[name])
	}
	return strings.Join(sentences, " ")
}

var ruleEscapingLayer = model.MalwareCheck.Declare(&model.Rule{
	ID: "layer-escape", Severity: model.SeverityCritical, CWE: "CWE-22", OWASP: "MCP04",
	Title: "has a layer with a name that leads out of the image",
	Why:   "No build writes such a name. A tool that trusts it overwrites files of the machine that unpacks the image.",
	Fix:   "Do not pull or unpack the image with other tools; report it to the registry.",
})
