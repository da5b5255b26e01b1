// How a changed value is shown to a person.

package diff

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpvet/internal/decode"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// largestShownValue keeps a comparison from taking many times the memory of what it compares.
const largestShownValue = 1 << 20

// Shown spells both sides without the credentials that they publish. Masking
// comes first, since a word diff could show one in parts.
func (c Change) Shown() model.Change {
	asText := isTextOrAbsent(c.Before) && isTextOrAbsent(c.After)
	show := func(side document.Value) string {
		if !asText && len(side.Raw()) > largestShownValue {
			return fmt.Sprintf("(%d KB of JSON, sha256:%.8x)", len(side.Raw())>>10, sha256.Sum256([]byte(side.Raw())))
		}
		defaults := CredentialDefaults(slices.Clone(c.Path), side)
		return spellValue(side.MapTexts(func(content string) string {
			if defaults[content] {
				return redact.Redacted
			}
			return new(redact.Redactor).HideAll(content)
		}), asText)
	}
	return model.Change{Before: show(c.Before), After: show(c.After)}
}

func isTextOrAbsent(v document.Value) bool {
	return v.Kind() == document.String || v.Kind() == document.Absent
}

// spellValue gives a string as its words, and anything else as JSON with room between the elements of an array.
func spellValue(v document.Value, asText bool) string {
	if asText && v.Raw() != `""` {
		return v.Str()
	}
	if v.Kind() != document.Array || v.IsEmpty() {
		return v.Raw()
	}
	var items []string
	for _, item := range v.Items() {
		items = append(items, item.Raw())
	}
	return "[ " + strings.Join(items, " ") + " ]"
}

// How much of a change its description shows, in characters.
const (
	wordDiffContext = 40   // on each side of changed words
	wordDiffSide    = 900  // of the words that went, and of those that came
	wordDiffLength  = 2000 // after this, further changes are only counted
)

// Words spells a change as git diff --word-diff does: "[-old-]{+new+}".
// It also returns the changed part of the new text.
func Words(w *text.WordDiffer, c model.Change) (string, model.Quote) {
	hunks := w.Hunks(c.Before, c.After)
	if len(hunks) == 0 {
		return "A credential in it has changed; it is not shown.", model.Quote{}
	}
	var b strings.Builder
	done := 0
	for i, h := range hunks {
		if b.Len() > wordDiffLength {
			fmt.Fprintf(&b, " … and %s", text.Plural(len(hunks)-i, "more change"))
			done = len(c.After)
			break
		}
		b.WriteString(abridge(c.After[done:h.After.Start], i > 0, true))
		gone, come := c.Before[h.Before.Start:h.Before.End], c.After[h.After.Start:h.After.End]
		alike := decode.FoldText(gone) == decode.FoldText(come)
		if gone != "" {
			b.WriteString("[-" + Spell(gone, alike) + "-]")
		}
		if come != "" {
			b.WriteString("{+" + Spell(come, alike) + "+}")
		}
		done = h.After.End
	}
	b.WriteString(abridge(c.After[done:], true, false))
	return b.String(), model.Quote{
		Text: c.After, Span: text.Span{Start: hunks[0].After.Start, End: hunks[len(hunks)-1].After.End},
	}
}

// abridge shortens unchanged text to the ends that touch a change.
func abridge(content string, keepStart, keepEnd bool) string {
	head, tail := 0, len(content)
	if keepStart {
		head = text.SkipRunes(content, 0, wordDiffContext)
	}
	if keepEnd {
		tail = text.SkipRunes(content, len(content), -wordDiffContext)
	}
	if head >= tail {
		return text.Visible(content)
	}
	head = max(strings.LastIndexByte(content[:head], ' ')+1, min(head, text.SkipRunes(content, 0, wordDiffContext/2)))
	tail += max(0, strings.IndexByte(content[tail:min(len(content), tail+wordDiffContext/2)], ' '))
	return text.Visible(content[:head] + "…" + content[tail:])
}

// Spell shows what the eye would miss: invisible characters, look-alike letters and bare white space.
func Spell(content string, looksUnchanged bool) string {
	content = text.Clip(content, wordDiffSide)
	if strings.TrimSpace(content) == "" {
		content = strings.ReplaceAll(content, " ", "<U+0020>")
	}
	var b strings.Builder
	for word := range strings.SplitAfterSeq(content, " ") {
		disguised := looksUnchanged || decode.IsDisguisedName(strings.TrimFunc(word, func(r rune) bool {
			return r == ' ' || unicode.IsPunct(r)
		}))
		for _, r := range word {
			if r >= utf8.RuneSelf && (unicode.IsSpace(r) || disguised && decode.FoldRune(r) < utf8.RuneSelf) {
				fmt.Fprintf(&b, "<U+%04X>", r)
			} else {
				b.WriteRune(r)
			}
		}
	}
	return text.Clip(text.Visible(b.String()), 2*wordDiffSide)
}

// CredentialDefaults returns the default values, in v at path, of parameters such as "password", which have no shape to be known by.
func CredentialDefaults(path document.Path, v document.Value) (defaults map[string]bool) {
	if !strings.Contains(v.Raw(), `"default"`) && !strings.Contains(v.Raw(), `"const"`) && len(path) == 0 {
		return nil
	}
	defaults = map[string]bool{}
	v.WalkFrom(path, func(t document.Leaf) {
		f := model.Field{Leaf: t}
		isDefault := !t.IsKey && (f.Key() == "default" || f.Key() == "const")
		if isDefault && redact.IsCredentialName(f.KeyAbove(1)) && redact.IsLiteralSecret(t.Text) {
			defaults[t.Text] = true
		}
	})
	return defaults
}
