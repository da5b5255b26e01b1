// A baseline is committed, so it keeps a credential that a server publishes only as a digest. Another credential in
// the same place is still a change.

package main

import (
	"slices"
	"strings"

	"mcpvet/internal/diff"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// sealMark starts what stands for a credential in a record.
const sealMark = "[redacted-digest-"

func (b *baselineServer) sealCredentials() {
	b.Info, b.Capabilities, b.Instructions = seal(b.Info), seal(b.Capabilities), seal(b.Instructions)
	for _, kind := range model.ListKinds {
		for i, d := range *b.list(kind) {
			(*b.list(kind))[i].Value = seal(d.Value)
		}
	}
	for key, part := range b.parts {
		b.parts[key] = seal(part)
	}
}

func sealedInventory(v model.Inventory) model.Inventory {
	v.Info, v.Capabilities, v.Instructions = seal(v.Info), seal(v.Capabilities), seal(v.Instructions)
	for kind := range v.Lists {
		items := slices.Clone(v.Lists[kind].Items)
		for i, d := range items {
			items[i].Value = seal(d.Value)
		}
		v.Lists[kind].Items = items
	}
	return v
}

func seal(v document.Value) document.Value {
	defaults := diff.CredentialDefaults(nil, v)
	return v.MapTexts(func(content string) string {
		if defaults[content] {
			return sealOf(content)
		}
		var spans []text.Span
		for _, m := range redact.FindSecrets(content) {
			spans = append(spans, m.Hidden)
		}
		for _, span := range slices.Backward(redact.MergeSpans(spans)) {
			content = content[:span.Start] + sealOf(content[span.Start:span.End]) + content[span.End:]
		}
		return content
	})
}

// sealOf stretches the digest by a hundredth of slowDigest's rounds: every client of the server can read the
// credential anyway, and a server with thousands of them must not hold up the scan.
func sealOf(credential string) string {
	if strings.Contains(credential, sealMark) {
		return credential
	}
	return sealMark + stretch(hexDigest([]byte(credential)), sealRounds, "credential") + "]"
}

const sealRounds = 1000
