package main

import (
	"path"
	"strings"
)

// srcCommittedSecrets finds the credentials that are written out in a file.
// Tests and samples are left alone: made-up credentials are their business.
func srcCommittedSecrets(f *srcFile, isCode bool) (seen []observation) {
	const mostPerFile, around = 100, 200
	base := strings.ToLower(path.Base(f.path))
	if f.role == roleTest || strings.Contains(base, "example") || strings.Contains(base, "sample") || strings.Contains(base, "template") || strings.Contains(base, "lock") {
		return nil
	}
	for _, m := range findSecrets(f.text) {
		if len(seen) == mostPerFile {
			break
		} else if isCode && !srcIsWrittenOut(f.text, m) {
			continue
		}
		from := max(0, m.start-around)
		from += strings.LastIndexByte(f.text[from:m.start], '\n') + 1
		to := min(len(f.text), m.end+around)
		if i := strings.IndexByte(f.text[m.end:to], '\n'); i >= 0 {
			to = m.end + i
		} else if to < len(f.text) {
			from, to = m.start, m.end // a cut in a long line could leave half of another secret unmasked
		}
		seen = append(seen, observation{
			rule: ruleExposedSecret, subject: f.path, position: f.position(m.start), found: f.text[m.start:m.end],
			detail: "This looks like " + m.what + ", committed with the source.", quote: quote{f.text[from:to], span{m.start - from, m.end - from}},
		})
	}
	return seen
}

// srcIsWrittenOut tells a credential in code from an expression that gives one, as in token = loadToken(path).
func srcIsWrittenOut(text string, m secretMatch) bool {
	label := text[m.start:m.hidden.start]
	if !strings.ContainsAny(label, "=: ") || strings.Contains(label, "://") || strings.HasPrefix(label, "-----") || strings.HasPrefix(strings.ToLower(label), "bearer") {
		return true
	}
	return strings.ContainsAny(label[len(label)-1:], "\"'`")
}
