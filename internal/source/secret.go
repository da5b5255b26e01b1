package main

import (
	"path"
	"strings"
	"unicode"
)

// srcCommittedSecrets finds the credentials that are written out in a file.
// Tests and samples are left alone: made-up credentials are their business. So is code from elsewhere.
func srcCommittedSecrets(f *srcFile, isCode bool) (seen []observation) {
	const mostPerFile, around = 100, 200
	base := strings.ToLower(path.Base(f.path))
	if f.role == roleTest || strings.Contains(f.path, "third_party/") || strings.Contains(f.path, "vendor/") || strings.Contains(base, "example") || strings.Contains(base, "sample") || strings.Contains(base, "template") || strings.Contains(base, "lock") {
		return nil
	}
	for _, m := range findSecrets(f.text) {
		if len(seen) == mostPerFile {
			break
		} else if !srcIsWrittenOut(f.text, m, isCode) {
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

// srcIsWrittenOut asks more of a value that only its label makes a credential.
// In code it must be a string, not an expression such as token = loadToken(path),
// and it must look generated, unlike the passwords of demos and local databases.
func srcIsWrittenOut(text string, m secretMatch, isCode bool) bool {
	const shortest = 10
	label, value := text[m.start:m.hidden.start], text[m.hidden.start:m.hidden.end]
	if !strings.ContainsAny(label, "=: ") || strings.HasPrefix(label, "-----") {
		return true
	}
	inString := strings.Contains(label, "://") || strings.HasPrefix(strings.ToLower(label), "bearer") || strings.ContainsAny(label[len(label)-1:], "\"'`")
	isMixed := strings.ContainsAny(strings.TrimRight(value, "0123456789!"), "0123456789") && strings.ContainsFunc(value, unicode.IsLetter)
	return (inString || !isCode) && len(value) >= shortest && isMixed
}
