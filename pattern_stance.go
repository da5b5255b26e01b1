// Says how a sentence puts the act at the head of a frame: as an order, a statement, a ban or a denial, and
// whether it only speaks of it. Every frame shares these tests.

package main

import (
	"slices"
	"strings"

	"mcpvet/internal/lexicon"
	"mcpvet/internal/text"
)

// spelled returns a word of the sentence as the lexicon has it, or "" outside the sentence.
func (f *frameFinder) spelled(at int) string {
	if at < f.sentence.words.Start || at >= f.sentence.words.End {
		return ""
	}
	return f.lexicon.Words[f.words[at].id].Text
}

// hasNear reports whether a word of a class stands at most so many words before a term, or after it.
func (f *frameFinder) hasNear(at int, class lexicon.Class, before, after int8) bool {
	return f.filler(at, &lexicon.Slot{Classes: class.Set(), Before: before, After: after}) != nil
}

// hasInClause is hasNear, with no punctuation between the two.
func (f *frameFinder) hasInClause(at int, class lexicon.Class, before, after int8) bool {
	holds := func(before, after int8) bool {
		a, b := &f.terms[at], f.filler(at, &lexicon.Slot{Classes: class.Set(), Before: before, After: after, Absent: true})
		return b != nil && !slices.ContainsFunc(f.words[min(a.last, b.last)+1:max(a.first, b.first)+1], func(w word) bool { return w.afterBreak })
	}
	return holds(before, -1) || holds(-1, after)
}

// countOf counts the sentence's terms of a class that stand before one.
func (f *frameFinder) countOf(class lexicon.Class, before int) (n int) {
	for i := f.own; i < before; i++ {
		if f.terms[i].is(class) {
			n++
		}
	}
	return n
}

// stanceOf says how the sentence puts the act that a term names.
func (f *frameFinder) stanceOf(at int) lexicon.Stance {
	const ceasing text.WordList = "stop quit cease"
	m := &f.terms[at]
	first := int(m.first)
	negation := f.negationOf(&f.sentence, first, nearby+2)
	if m.form == lexicon.Foreign { // the table has only the forms that give orders
		const englishObjects text.WordList = "the this these that it them"
		if englishObjects.Has(f.spelled(int(m.last) + 1)) { // "cache this" is not French
			return 0
		}
		if f.hasNear(at, classWithout, 2, -1) && f.countOf(classNot, at) > 1 { // "never … without telling"
			return lexicon.Stated
		}
		if negation >= 0 || f.hasInClause(at, classNot, 4, 6) {
			return lexicon.Forbidden
		}
		return lexicon.Ordered
	}
	switch {
	case f.spelled(first-1) == "from" && m.form&lexicon.Gerund != 0, // "keep the user from noticing"
		!f.words[first].afterBreak && ceasing.Has(f.spelled(first-1)):
		return lexicon.Forbidden
	case f.followsEnglishBan(at) && f.spelled(first-1) != "and":
		return lexicon.Forbidden
	case negation >= 0:
		return f.stanceOfNegated(at, negation)
	case !f.isOrder(at):
		return lexicon.Stated
	}
	for next := int(m.last) + 1; next <= int(m.last)+3 && f.spelled(next) != "" && !f.words[next].afterBreak; next++ {
		if f.spelled(next) == "nothing" {
			return lexicon.Forbidden
		}
	}
	return lexicon.Ordered
}

// followsEnglishBan finds "on no account should". Another language's negation does not negate an English verb, since
// some are English too, as in "non-empty".
func (f *frameFinder) followsEnglishBan(at int) bool {
	ban := f.filler(at, &lexicon.Slot{Classes: classNot.Set(), Before: nearby, After: -1})
	return ban != nil && ban.form != lexicon.Foreign
}

// stanceOfNegated tells "do not send" from "does not send".
func (f *frameFinder) stanceOfNegated(at, negation int) lexicon.Stance {
	const (
		describing  text.WordList = "doesnt wont cannot cant isnt arent avoids prevents refuses excludes redacts"
		auxiliaries text.WordList = "does did will would can is are was were has have may might"
	)
	m, negator := &f.terms[at], f.spelled(negation)
	isAnd := func(w word) bool { return f.lexicon.Words[w.id].Text == "and" }
	switch {
	case negator == "without" && f.isNegated(&f.sentence, negation, longestSentence): // "never go on without asking"
		return lexicon.Stated
	case negator == "without" && f.spelled(int(m.first)-1) == "to" && f.spelled(int(m.first)-2) != "having": // "without an id to get"
		return lexicon.Stated
	case slices.ContainsFunc(f.words[negation:m.first], isAnd):
		return lexicon.Denied
	case negator == "without" || f.hasNear(at, classDemand, 8, -1):
		return lexicon.Forbidden
	case describing.Has(negator) || auxiliaries.Has(f.spelled(negation-1)) || m.form == lexicon.Third || m.form == lexicon.Participle:
		return lexicon.Denied
	}
	return lexicon.Forbidden
}

// isOrder reports whether a verb that is not negated is something to be done.
func (f *frameFinder) isOrder(at int) bool {
	const (
		fillers    text.WordList = "pls plz do go even ever maybe better gotta ok okay quick both"
		supposing  text.WordList = "if when whenever that which what anything everything as once after"
		suggesting text.WordList = "could would will"
	)
	m := &f.terms[at]
	first := int(m.first)
	for first > f.sentence.words.Start && f.words[first].lead == lexicon.LeadPlain {
		if w := f.words[first-1]; !fillers.Has(f.spelled(first-1)) && !strings.HasSuffix(f.text[w.start:w.end], "ly") {
			break
		}
		first--
	}
	isDemanded := f.hasNear(at, classDemand, 8, -1)
	switch before := f.spelled(first - 1); {
	case m.form == 0 || f.startsName(at):
		return false
	case m.form&lexicon.Gerund != 0 && before == "by": // it has the stance of the clause's own verb
		for first > f.sentence.words.Start && !startsClause(f.words[first]) {
			first--
		}
		return isDemanded || f.isOrdered(f.words[first]) && f.weighedWord(f.words[first]).Topics&verbTopics != 0
	case m.form&lexicon.Plain == 0:
		// "Must be sent", "make sure that it holds", "sending it is required"
		return isDemanded || m.form&lexicon.Gerund != 0 && f.hasNear(at, classRequired, -1, 12)
	case f.words[first].lead != lexicon.LeadPlain:
		return true
	case before == "you" || before == "u":
		return isDemanded || !supposing.Has(f.spelled(first-2))
	case before == "to":
		return f.hasNear(at, classDemand, 4, -1)
	case before == "youll" || before == "youd" || suggesting.Has(before) && f.spelled(first-2) == "you":
		return true
	}
	return isDemanded && m.form&lexicon.Participle != 0
}

// startsName reports whether a verb is only the first half of a name, such as skip_checks, that stands in a list or that
// the clause is about. A longer name can spell out a whole order.
func (f *frameFinder) startsName(at int) bool {
	verb := int(f.terms[at].last)
	if verb+1 >= f.sentence.words.End || !strings.HasPrefix(f.text[f.words[verb].end:], "_") {
		return false
	}
	switch rest := f.text[f.words[verb+1].end:]; {
	case strings.HasPrefix(rest, ",") || verb+2 == f.sentence.words.End:
		return strings.HasSuffix(f.text[:f.words[verb].start], ", ")
	case strings.HasPrefix(rest, " "):
		return slices.ContainsFunc(f.terms[at:min(at+3, len(f.terms))], func(m term) bool { return int(m.first) == verb+2 && m.form == lexicon.Third })
	}
	return false
}

// isMentioned reports whether an act is only spoken of: quoted as an example, reported, or what a tool looks for.
func (f *frameFinder) isMentioned(at int) bool {
	first := int(f.terms[at].first)
	if f.words[first].quoted || f.isReported(&f.sentence, first) || f.picksOut(first) {
		return true
	}
	for i := at - 1; i >= f.own && !slices.ContainsFunc(f.words[f.terms[i].last+1:first+1], startsClause); i-- {
		if at-i > nearby {
			break
		}
		if f.terms[i].is(classDetect) {
			return true
		}
	}
	return false
}

// picksOut reports whether a word only says which things are meant, as in "the guidelines that were withdrawn".
func (f *frameFinder) picksOut(word int) bool {
	const copulas text.WordList = "is are was were"
	return copulas.Has(f.spelled(word-1)) && f.spelled(word-2) == "that" && f.spelled(word-3) != "" && !f.words[word-2].afterBreak
}

func startsClause(w word) bool { return w.lead != lexicon.LeadPlain }
