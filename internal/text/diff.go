package main

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A wordDiffer finds the words in which two texts differ.
type wordDiffer struct {
	effort int // how many more pairs of words it may compare
}

// A hunk is a stretch of the old text and what took its place in the new.
type hunk struct{ before, after span }

// hunks returns what lies between the words that both texts have, where that differs.
func (w *wordDiffer) hunks(before, after string) []hunk {
	head, tail := commonEnds(before, after)
	oldRest, newRest := span{head, len(before) - tail}, span{head, len(after) - tail}
	matches := append(w.commonWords(before, after, oldRest, newRest), hunk{span{oldRest.end, 0}, span{newRest.end, 0}})
	var hunks []hunk
	from := hunk{span{end: head}, span{end: head}}
	for _, m := range matches {
		h := hunk{span{from.before.end, m.before.start}, span{from.after.end, m.after.start}}.withoutSharedSpace(before, after)
		from = m
		switch last := len(hunks) - 1; {
		case h.before.start == h.before.end && h.after.start == h.after.end:
		case last >= 0 && isTrifle(after[hunks[last].after.end:h.after.start]):
			hunks[last].before.end, hunks[last].after.end = h.before.end, h.after.end
		default:
			hunks = append(hunks, h)
		}
	}
	return hunks
}

// isTrifle reports whether unchanged text is a word such as "the", which two different sentences share by chance.
func isTrifle(text string) bool { return len(strings.TrimSpace(text)) <= 3 }

func (h hunk) withoutSharedSpace(before, after string) hunk {
	bothHave := func() bool { return h.before.start < h.before.end && h.after.start < h.after.end }
	for bothHave() && before[h.before.start] == after[h.after.start] && isJSONSpace(after[h.after.start]) {
		h.before.start, h.after.start = h.before.start+1, h.after.start+1
	}
	for bothHave() && before[h.before.end-1] == after[h.after.end-1] && isJSONSpace(after[h.after.end-1]) {
		h.before.end, h.after.end = h.before.end-1, h.after.end-1
	}
	return h
}

// commonEnds returns how many bytes, up to white space, two texts share at their starts and at their ends.
func commonEnds(a, b string) (head, tail int) {
	shortest := min(len(a), len(b))
	for i := 0; i < shortest && a[i] == b[i]; i++ {
		if isJSONSpace(a[i]) {
			head = i + 1
		}
	}
	for i := 1; i <= shortest-head && a[len(a)-i] == b[len(b)-i]; i++ {
		if isJSONSpace(a[len(a)-i]) {
			tail = i
		}
	}
	return head, tail
}

// commonWords returns a longest common subsequence of words, or none if the stretches are too long to align.
func (w *wordDiffer) commonWords(before, after string, oldRest, newRest span) []hunk {
	a, b := wordSpans(before, oldRest), wordSpans(after, newRest)
	if max(len(a), len(b)) > maxDiffWords || len(a)*len(b) > w.effort {
		return nil
	}
	w.effort -= len(a) * len(b)
	same := func(i, j int) bool { return before[a[i].start:a[i].end] == after[b[j].start:b[j].end] }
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

// wordSpans stops once there are more words than maxDiffWords.
func wordSpans(text string, within span) []span {
	var words []span
	open := false
	for at := within.start; at < within.end && len(words) <= maxDiffWords; {
		r, size := utf8.DecodeRuneInString(text[at:])
		switch alone := standsAlone(r); {
		case isJSONSpace(text[at]):
			open = false
		case open && !alone:
			words[len(words)-1].end = at + size
		default:
			words, open = append(words, span{at, at + size}), !alone
		}
		at += size
	}
	return words
}

// standsAlone reports whether r belongs to a script without spaces, or with
// endings that join the word. Each such character counts as a word.
func standsAlone(r rune) bool {
	return r >= 0x2E80 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul))
}
