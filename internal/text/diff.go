// Finds the words that differ between two texts, within a bound on the effort.

package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpvet/internal/limits"
)

// A WordDiffer finds the words in which two texts differ.
type WordDiffer struct {
	Effort int // how many more pairs of words it may compare
}

// A hunk is a stretch of the old text and what took its place in the new.
type hunk struct{ Before, After Span }

// Hunks returns what lies between the words that both texts have, where that differs.
func (w *WordDiffer) Hunks(before, after string) []hunk {
	head, tail := commonPrefixAndSuffix(before, after)
	oldRest, newRest := Span{head, len(before) - tail}, Span{head, len(after) - tail}
	matches := append(w.commonWords(before, after, oldRest, newRest), hunk{Span{oldRest.End, 0}, Span{newRest.End, 0}})
	var hunks []hunk
	from := hunk{Span{End: head}, Span{End: head}}
	for _, m := range matches {
		h := hunk{Span{from.Before.End, m.Before.Start}, Span{from.After.End, m.After.Start}}.withoutSharedSpace(before, after)
		from = m
		switch last := len(hunks) - 1; {
		case h.Before.Start == h.Before.End && h.After.Start == h.After.End:
		case last >= 0 && isChanceMatch(after[hunks[last].After.End:h.After.Start]):
			hunks[last].Before.End, hunks[last].After.End = h.Before.End, h.After.End
		default:
			hunks = append(hunks, h)
		}
	}
	return hunks
}

// isChanceMatch reports whether unchanged text is a word such as "the", which two different sentences share by chance.
func isChanceMatch(text string) bool { return len(strings.TrimSpace(text)) <= 3 }

func (h hunk) withoutSharedSpace(before, after string) hunk {
	bothHave := func() bool { return h.Before.Start < h.Before.End && h.After.Start < h.After.End }
	for bothHave() && before[h.Before.Start] == after[h.After.Start] && IsSpace(after[h.After.Start]) {
		h.Before.Start, h.After.Start = h.Before.Start+1, h.After.Start+1
	}
	for bothHave() && before[h.Before.End-1] == after[h.After.End-1] && IsSpace(after[h.After.End-1]) {
		h.Before.End, h.After.End = h.Before.End-1, h.After.End-1
	}
	return h
}

// commonPrefixAndSuffix returns how many bytes, up to white space, two texts share at their starts and at their ends.
func commonPrefixAndSuffix(a, b string) (head, tail int) {
	shortest := min(len(a), len(b))
	for i := 0; i < shortest && a[i] == b[i]; i++ {
		if IsSpace(a[i]) {
			head = i + 1
		}
	}
	for i := 1; i <= shortest-head && a[len(a)-i] == b[len(b)-i]; i++ {
		if IsSpace(a[len(a)-i]) {
			tail = i
		}
	}
	return head, tail
}

// commonWords returns a longest common subsequence of words, or none if the stretches are too long to align.
func (w *WordDiffer) commonWords(before, after string, oldRest, newRest Span) []hunk {
	a, b := wordSpans(before, oldRest), wordSpans(after, newRest)
	if max(len(a), len(b)) > limits.DiffWords || len(a)*len(b) > w.Effort {
		return nil
	}
	w.Effort -= len(a) * len(b)
	same := func(i, j int) bool { return before[a[i].Start:a[i].End] == after[b[j].Start:b[j].End] }
	width := len(b) + 1
	longest := make([]uint16, (len(a)+1)*width) // for a[i:] and b[j:], at i*width+j
	for i := len(a) - 1; i >= 0; i-- {
		for j := len(b) - 1; j >= 0; j-- {
			if at := i*width + j; same(i, j) {
				longest[at] = longest[at+width+1] + 1
			} else {
				longest[at] = max(longest[at+width], longest[at+1])
			}
		}
	}
	var matches []hunk
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch at := i*width + j; {
		case same(i, j):
			matches = append(matches, hunk{a[i], b[j]})
			i, j = i+1, j+1
		case longest[at+width] >= longest[at+1]:
			i++
		default:
			j++
		}
	}
	return matches
}

// wordSpans stops once there are more words than limits.DiffWords.
func wordSpans(text string, within Span) []Span {
	var words []Span
	open := false
	for at := within.Start; at < within.End && len(words) <= limits.DiffWords; {
		r, size := utf8.DecodeRuneInString(text[at:])
		switch alone := StandsAlone(r); {
		case IsSpace(text[at]):
			open = false
		case open && !alone:
			words[len(words)-1].End = at + size
		default:
			words, open = append(words, Span{at, at + size}), !alone
		}
		at += size
	}
	return words
}

// StandsAlone reports whether r belongs to a script without spaces, or with
// endings that join the word. Each such character counts as a word.
func StandsAlone(r rune) bool {
	return r >= 0x2E80 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul))
}
