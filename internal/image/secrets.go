// Credentials that a build left in an image: in its configuration, and in files, above all those that a later
// layer deleted. Whoever can pull the image can read every layer.

package image

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/source"
	"mcpvet/internal/text"
)

var ruleImageSecret = model.SecretCheck.Declare(&model.Rule{
	ID: "image-secret", Severity: model.SeverityHigh, CWE: "CWE-798", OWASP: "MCP01",
	Title: "is built into the image with a credential",
	Why:   "Whoever can pull the image can read its variables, its history and every layer, even a file that a later one deleted.",
	Fix:   "Revoke the credential. Pass it when the container starts, or to the build with RUN --mount=type=secret.",
})

// observeSecret reports each value once, at the first place that has it. It quotes nothing of the value.
func (img *Image) observeSecret(o model.Observation, what, value string) {
	if img.found[value] || len(img.found) >= limits.Findings {
		return
	}
	img.found[value] = true
	o.Rule, o.Found, o.Detail = ruleImageSecret, value, "This looks like "+what+". "+o.Detail
	img.ledger.Observe(o)
}

// assignment matches NAME=value in a line of history, where build arguments stand in front of the command.
var assignment = text.LazyRegexp(`(?:^|\s)([A-Za-z_]\w*)=("[^"]*"|'[^']*'|\S*)`)

func (img *Image) findConfiguredSecrets() {
	inText := func(content string, at model.Observation) {
		for _, m := range source.WrittenSecrets(&text.File{Text: content}) {
			img.secrets.Add(content[m.Hidden.Start:m.Hidden.End])
			img.observeSecret(at, m.What, content[m.Hidden.Start:m.Hidden.End])
		}
	}
	inVariable := func(name, value string, at model.Observation) {
		at.Subject = name
		before := len(img.secrets.Secrets)
		inText(name+"="+value, at)
		isNamed := redact.IsCredentialName(name) || strings.HasSuffix(strings.ToUpper(name), "_TOKEN")
		if isNamed && len(img.secrets.Secrets) == before && redact.IsLiteralSecret(value) && !strings.HasPrefix(value, "/") &&
			!slices.ContainsFunc(img.secrets.Secrets, func(known string) bool { return strings.Contains(value, known) }) {
			img.secrets.Add(value)
			img.observeSecret(at, redact.LabelledSecret, value)
		}
	}
	config := img.config.Config
	for _, pair := range config.Env {
		name, value, _ := strings.Cut(pair, "=")
		inVariable(name, value, model.Observation{Location: model.At("image.env"), Detail: "It is a variable of the image."})
	}
	for _, name := range slices.Sorted(maps.Keys(config.Labels)) {
		inVariable(name, config.Labels[name], model.Observation{Location: model.At("image.labels"), Detail: "It is a label of the image."})
	}
	inText(strings.Join(slices.Concat(config.Entrypoint, config.Cmd), " "),
		model.Observation{Subject: "command", Location: model.At("image.command"), Detail: "It is in the image's command."})
	for i, step := range img.config.History {
		at := model.Observation{
			Subject: "history", Location: model.At(fmt.Sprintf("image.history[%d]", i)),
			Detail: fmt.Sprintf("It is in step %d of the image's history, which docker history --no-trunc shows.", i+1),
		}
		for _, m := range assignment().FindAllStringSubmatch(step.CreatedBy, -1) {
			inVariable(m[1], strings.Trim(m[2], `"'`), at)
		}
		inText(step.CreatedBy+"\n"+step.Comment, at)
	}
}

// othersFolders hold the distribution's files and what package managers download. Their keys are samples and tests.
var othersFolders = text.LazyRegexp(`^(?:(?:usr/(?:local/)?)?(?:s?bin|lib\w*|share|include|go|cargo|rustup|bundle)|var/(?:lib|cache))$` +
	`|(?:^|/)(?:_cacache|\.git/objects|pkg/mod|\.cargo/registry|\.m2/repository|lib/python[\d.]+|conda\w*/pkgs|Python-[\d.]+|node-v[\d.]+[\w-]*)$`)

const othersKinds = files.Installed | files.Committable | files.ToolCache | files.SharedCache | files.Vendored | files.Fixtures

// isOthers reports whether a real path is, or lies in, a folder of other people's files.
func (img *Image) isOthers(real string) bool {
	for ; real != "."; real = path.Dir(real) {
		if img.isOthersFolder(real) {
			return true
		}
	}
	return false
}

func (img *Image) isOthersFolder(real string) bool {
	return othersKinds.Covers(img.tree.list, real) || othersFolders().MatchString(real)
}

// findDiscardedSecrets searches a file or folder that a layer is about to delete or replace.
func (img *Image) findDiscardedSecrets(real string, info fs.FileInfo, layer string) {
	detail := "The file was deleted or replaced by " + layer + ", but an earlier layer still holds it."
	switch {
	case img.isOthers(real):
	case info.Mode().IsRegular():
		img.searchFile(real, detail)
	case info.IsDir():
		walker := files.Walker{
			List:  img.tree.list,
			Enter: func(name string, entry fs.DirEntry, _ bool) bool { return entry.IsDir() && !img.isOthersFolder(name) },
		}
		for dir := range walker.Walk(real) {
			for _, entry := range dir.Entries {
				if entry.Type().IsRegular() {
					img.searchFile(dir.PathOf(entry), detail)
				}
			}
		}
	}
}

// isKeyFile reports whether a file that is still in the image is worth searching, by its name.
func isKeyFile(real string) bool {
	base := path.Base(real)
	return redact.IsKeyFile("/"+real) || strings.HasPrefix(base, ".env") || base == "pip.conf" || strings.HasSuffix(real, ".git/config")
}

var (
	// loginField matches the logins in .netrc and in Docker's config.json, which have no shape and no usual label.
	loginField = text.LazyRegexp(`(?:\bpassword\s+|"(?:auth|identitytoken)"\s*:\s*")([^\s"]{6,})`)
	// unsearchedFile matches the keys that a distribution's packages make as they are installed, documentation,
	// and the hashes that a scanner of secrets keeps.
	unsearchedFile = text.LazyRegexp(`^etc/(?:ssh/ssh_host_|ssl/private/ssl-cert-snakeoil)|\.(?:mdx?|rst|secrets\.baseline)$`)
)

func (img *Image) searchFile(real, detail string) {
	const sniffed = 512
	if img.searched > limits.ImageSearchBytes || unsearchedFile().MatchString(real) || strings.Contains(startOf(img.tree.root, real, sniffed), "\x00") {
		return
	}
	file := &text.File{Name: real, Text: startOf(img.tree.root, real, limits.ImageSecretBytes)}
	if img.searched += len(file.Text); img.searched > limits.ImageSearchBytes {
		img.ledger.AddGap(model.GapLimit, "/"+real, fmt.Sprintf(
			"past the limit of %d MB of files that are searched for secrets; the rest were not", limits.ImageSearchBytes>>20))
		return
	}
	observe := func(what string, secret text.Span) {
		at := model.Observation{Subject: "/" + real, Location: model.At("image.files"), Position: file.Position(secret.Start), Detail: detail}
		img.observeSecret(at, what, strings.Clone(file.Text[secret.Start:secret.End]))
	}
	for _, m := range source.WrittenSecrets(file) {
		observe(m.What, m.Hidden)
	}
	if path.Base(real) == ".netrc" || strings.HasSuffix(real, ".docker/config.json") {
		for _, m := range loginField().FindAllStringSubmatchIndex(file.Text, -1) {
			if !redact.IsPlaceholder(file.Text[m[2]:m[3]]) {
				observe("a login", text.Span{Start: m[2], End: m[3]})
			}
		}
	}
}
