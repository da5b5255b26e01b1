package source

import (
	"path"
	"slices"
	"sort"
	"strings"
	"unicode"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// committedSecrets finds the credentials that are written out in a file. It skips tests and samples, whose credentials
// are made up, and vendored code.
func committedSecrets(f *file, isCode bool) (seen []model.Observation) {
	const around = 200
	for _, m := range secretsIn(f.path, f.Text, isCode) {
		from := max(0, m.Start-around)
		from += strings.LastIndexByte(f.Text[from:m.Start], '\n') + 1
		to := min(len(f.Text), m.End+around)
		if i := strings.IndexByte(f.Text[m.End:to], '\n'); i >= 0 {
			to = m.End + i
		} else if to < len(f.Text) {
			from, to = m.Start, m.End // a cut in a long line could leave half of another secret unmasked
		}
		seen = append(seen, model.Observation{
			Rule: model.RuleExposedSecret, Subject: f.path, Position: f.Position(m.Start), Found: f.Text[m.Start:m.End],
			Detail: "This looks like " + m.What + ", committed with the source.",
			Quote:  model.Quote{Text: f.Text[from:to], Span: text.Span{Start: m.Start - from, End: m.End - from}},
		})
	}
	return seen
}

// WrittenSecrets finds the same for a file that is read by itself, and is named by its path in its tree.
func WrittenSecrets(f *text.File) []redact.SecretMatch {
	return secretsIn(f.Name, f.Text, frontEndFor(f.Name).parse != nil)
}

func secretsIn(name, content string, isCode bool) (found []redact.SecretMatch) {
	const maxPerFile = 100
	if isTestPath(name) || isSampleOrVendored(name) {
		return nil
	}
	matches, isExample := redact.FindSecrets(content), map[string]bool{}
	if !isCode && len(matches) > 0 {
		examples := apiExamples(content)
		for _, m := range matches { // a description repeats its examples, as defaults for instance
			if covers(examples, m.Hidden.Start) {
				isExample[content[m.Hidden.Start:m.Hidden.End]] = true
			}
		}
	}
	for _, m := range matches {
		if len(found) < maxPerFile && isLiteralSecret(content, m, isCode) && !redact.IsPublicKey(content, m) &&
			!isExample[content[m.Hidden.Start:m.Hidden.End]] {
			found = append(found, m)
		}
	}
	return found
}

// apiExamples finds the sample requests and replies of an OpenAPI description in JSON, in their order.
func apiExamples(content string) (spans []text.Span) {
	var visit func(document.Value)
	visit = func(v document.Value) {
		for key, member := range v.Members() {
			if key == "example" || key == "examples" {
				spans = append(spans, member.Span())
			} else {
				visit(member)
			}
		}
		for _, item := range v.Items() {
			visit(item)
		}
	}
	if api, err := document.ParseJSON(content); err == nil && (api.Get("openapi").Present() || api.Get("swagger").Present()) {
		visit(api)
	}
	return spans
}

// covers takes spans that are in order, and do not overlap.
func covers(spans []text.Span, offset int) bool {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].End > offset })
	return i < len(spans) && spans[i].Start <= offset
}

func isSampleOrVendored(name string) bool {
	base := strings.ToLower(path.Base(name))
	inBase := func(word string) bool { return strings.Contains(base, word) }
	return strings.Contains(name, "third_party/") || strings.Contains(name, "vendor/") ||
		slices.ContainsFunc([]string{"example", "sample", "template", "lock"}, inBase)
}

// isLiteralSecret filters matches that only a label such as "token =" makes a credential. In code the value must be a
// string literal, and it must look generated, unlike the passwords of demos and local databases.
func isLiteralSecret(text string, m redact.SecretMatch, isCode bool) bool {
	const shortest = 10
	label, value := text[m.Start:m.Hidden.Start], text[m.Hidden.Start:m.Hidden.End]
	if strings.Contains(text[m.Start:m.End], sampleClaims) {
		return false
	} else if !strings.ContainsAny(label, "=: ") || strings.HasPrefix(label, "-----") {
		return true
	}
	inString := strings.Contains(label, "://") || strings.HasPrefix(strings.ToLower(label), "bearer") ||
		strings.ContainsAny(label[len(label)-1:], "\"'`")
	isMixed := strings.ContainsAny(strings.TrimRight(value, "0123456789!"), "0123456789") &&
		strings.ContainsFunc(value, unicode.IsLetter)
	return (inString || !isCode) && len(value) >= shortest && isMixed && !isName(value) && !strings.Contains(value, "${")
}

// sampleClaims starts the payload of the JSON web token that documentation shows everywhere: {"sub":"1234567890".
const sampleClaims = ".eyJzdWIiOiIxMjM0NTY3ODkw"

// isName reports whether a value is short words with separators, like OAUTH2_TOKEN or string.h1.title.
func isName(value string) bool {
	const longestWord = 12
	words := strings.FieldsFunc(value, func(c rune) bool { return strings.ContainsRune("_.-$", c) })
	return len(words) > 1 && !slices.ContainsFunc(words, func(word string) bool {
		letters := strings.Trim(word, "0123456789")
		isOneCase := letters == strings.ToLower(letters) || letters == strings.ToUpper(letters)
		return len(word) > longestWord || len(word) > len(letters)+1 || !isOneCase || strings.ContainsFunc(letters, isNoLetter)
	})
}

func isNoLetter(c rune) bool { return !unicode.IsLetter(c) }
