package main

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// How much of a change its description shows, in characters.
const (
	wordDiffContext = 40   // on each side of changed words
	wordDiffSide    = 900  // of the words that went, and of those that came
	wordDiffLength  = 2000 // after this, further changes are only counted
)

// describe spells a change as git diff --word-diff does: "[-old-]{+new+}".
// It also returns the changed part of the new text.
func (w *wordDiffer) describe(c change) (string, quote) {
	hunks := w.hunks(c.Before, c.After)
	if len(hunks) == 0 {
		return "A credential in it has changed; it is not shown.", quote{}
	}
	var b strings.Builder
	done := 0
	for i, h := range hunks {
		if b.Len() > wordDiffLength {
			fmt.Fprintf(&b, " … and %s", plural(len(hunks)-i, "more change"))
			done = len(c.After)
			break
		}
		b.WriteString(abridge(c.After[done:h.after.start], i > 0, true))
		gone, come := c.Before[h.before.start:h.before.end], c.After[h.after.start:h.after.end]
		alike := foldText(gone) == foldText(come)
		if gone != "" {
			b.WriteString("[-" + spellChanged(gone, alike) + "-]")
		}
		if come != "" {
			b.WriteString("{+" + spellChanged(come, alike) + "+}")
		}
		done = h.after.end
	}
	b.WriteString(abridge(c.After[done:], true, false))
	return b.String(), quote{c.After, span{hunks[0].after.start, hunks[len(hunks)-1].after.end}}
}

// abridge shortens unchanged text to the ends that touch a change.
func abridge(text string, keepStart, keepEnd bool) string {
	head, tail := 0, len(text)
	if keepStart {
		head = skipRunes(text, 0, wordDiffContext)
	}
	if keepEnd {
		tail = skipRunes(text, len(text), -wordDiffContext)
	}
	if head >= tail {
		return visible(text)
	}
	head = max(strings.LastIndexByte(text[:head], ' ')+1, min(head, skipRunes(text, 0, wordDiffContext/2)))
	tail += max(0, strings.IndexByte(text[tail:min(len(text), tail+wordDiffContext/2)], ' '))
	return visible(text[:head] + "…" + text[tail:])
}

// spellChanged shows what the eye would miss: invisible characters, look-alike letters and bare white space.
func spellChanged(text string, looksUnchanged bool) string {
	text = clip(text, wordDiffSide)
	if strings.TrimSpace(text) == "" {
		text = strings.ReplaceAll(text, " ", "<U+0020>")
	}
	var b strings.Builder
	for word := range strings.SplitAfterSeq(text, " ") {
		disguised := looksUnchanged || isDisguisedName(strings.TrimFunc(word, func(r rune) bool { return r == ' ' || unicode.IsPunct(r) }))
		for _, r := range word {
			if r >= utf8.RuneSelf && (unicode.IsSpace(r) || disguised && foldRune(r) < utf8.RuneSelf) {
				fmt.Fprintf(&b, "<U+%04X>", r)
			} else {
				b.WriteRune(r)
			}
		}
	}
	return clip(visible(b.String()), 2*wordDiffSide)
}
