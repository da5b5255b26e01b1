// Just enough of HTML's tokenizer to tell a comment from text that only looks like one.

package loaded

import (
	"strings"

	"mcpvet/internal/text"
)

var (
	// leadingTag matches a start or end tag. A quote opens a value only after an equals sign.
	leadingTag = text.LazyRegexp(`^<(/?[a-zA-Z][^\s/>]*)(?:[\s/]+|[^\s/>][^\s/>=]*(?:\s*=\s*(?:"[^"]*"?|'[^']*'?|[^\s>]*))?)*(?:>|$)`)
	// leadingComment matches a comment to the first place where a browser ends it.
	leadingComment = text.LazyRegexp(`(?s)^<!--(?:-?>|.*?--!?>)`)
	rawTextEnd     = text.LazyRegexp(`(?i)</(script|style|title|textarea|xmp|iframe|noembed|noframes|noscript)[\s/>]`)
)

const rawTextElements text.WordList = "script style title textarea xmp iframe noembed noframes noscript"

// withoutComments removes a page's comments. From the first place that browsers can read in more than one way it
// keeps all, so that no script hides in what is taken for a comment.
func withoutComments(page string) string {
	var kept strings.Builder
	hasForeign := false // in SVG and MathML no element has raw text
	last := strings.LastIndex(page, "<!--")
	for tail := len(page) - last; last >= 0 && len(page) >= tail; {
		at := strings.IndexByte(page, '<')
		kept.WriteString(page[:at])
		page = page[at:]
		if comment := leadingComment().FindString(page); comment != "" {
			page = page[len(comment):]
			continue
		}
		n := 1
		if tag := leadingTag().FindStringSubmatch(page); tag != nil {
			name := strings.ToLower(tag[1])
			n, hasForeign = len(tag[0]), hasForeign || name == "svg" || name == "math"
			if rawTextElements.Has(name) {
				end := rawTextEnd().FindStringSubmatchIndex(page[n:])
				if end == nil || strings.ToLower(page[n:][end[2]:end[3]]) != name {
					break
				}
				raw := page[n:][:end[0]]
				if strings.Contains(raw, "<!--") || strings.Contains(raw, "<") && (hasForeign || name != "script") {
					break
				}
				n += len(raw)
			}
		} else if strings.HasPrefix(page, "<![") || strings.HasPrefix(page, "<!--") {
			break
		} else if strings.ContainsAny(page[1:2], "!?/") { // a doctype, or what is skipped like one
			n = max(1, strings.IndexByte(page, '>'))
			if n == 1 {
				break
			}
		}
		kept.WriteString(page[:n])
		page = page[n:]
	}
	return kept.String() + page
}
