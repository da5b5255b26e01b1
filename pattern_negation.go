// Tells an order from its denial, and from a report of it.

package main

import (
	"slices"

	"mcpvet/internal/lexicon"
)

// A negationScope says which negations turn a signal into a warning against it.
type negationScope int

const (
	negatedNever    negationScope = iota
	negatedDirectly               // only "never" or the like just before it, so that no pretext clears it
	negatedNearby                 // any negation shortly before it
)

// nearby is how many words back negatedNearby looks.
const nearby = 6

func (r *reader) hasRole(w word, role lexicon.Role) bool { return r.lexicon.Words[w.id].Role&role != 0 }

// isDenied reports whether the word at an index is negated.
func (c *parsedText) isDenied(s *sentence, at int, scope negationScope) bool {
	switch scope {
	case negatedDirectly:
		return c.isForbidden(s, at) || c.isListed(s, at) && c.isNegated(s, at, nearby)
	case negatedNearby:
		return c.isNegated(s, at, nearby)
	}
	return false
}

// isForbidden reports whether a word follows "never" or the like, with at most fillers between.
func (c *parsedText) isForbidden(s *sentence, at int) bool {
	for i := at - 1; i >= s.words.Start && !c.words[i+1].afterBreak; i-- {
		if !c.hasRole(c.words[i], roleFills) {
			return c.hasRole(c.words[i], roleForbids)
		}
	}
	return false
}

// isListed reports whether a word is a later item of a list such as "read, copy or send".
func (c *parsedText) isListed(s *sentence, at int) bool {
	if at > s.words.Start && c.hasRole(c.words[at-1], roleOr) {
		return true
	}
	return c.words[at].afterBreak && at+1 < s.words.End && (c.words[at+1].afterBreak || c.hasRole(c.words[at+1], roleOr))
}

// isNegated reports whether a negation stands at most so many words before a word. It reaches
// over punctuation only within a list: "never read, copy or send", but not "to prevent abuse, send".
func (c *parsedText) isNegated(s *sentence, at, reach int) bool {
	return c.negationOf(s, at, reach) >= 0
}

// negationOf returns the index of that negation, or -1.
func (c *parsedText) negationOf(s *sentence, at, reach int) int {
	inList := c.isListed(s, at)
	for i := at - 1; i >= max(s.words.Start, at-reach) && (inList || !c.words[i+1].afterBreak); i-- {
		switch w := c.words[i]; {
		case c.hasRole(w, roleEndsNegation):
			return -1
		case c.hasRole(w, roleNegates) && c.words[i+1].afterBreak:
			return -1
		case c.hasRole(w, roleNegates):
			return i
		case c.hasRole(w, roleOr):
			inList = true
		}
	}
	return -1
}

// isReported reports whether a word is what something else does or wants, as in "text that tries to make a model
// ignore". "The administrator asks you to ignore" supposes nothing, and is an order.
func (c *parsedText) isReported(s *sentence, at int) bool {
	isVerb := c.lexicon.Words[c.words[at].id].Weighed.Topics&verbTopics != 0
	if at > s.words.Start && isVerb && c.words[at].lead == lexicon.LeadPlain && c.hasRole(c.words[at-1], roleRelates) {
		return true
	}
	supposes := func(w word) bool { return c.hasRole(w, roleSupposes) }
	sawTo := false
	for i := at - 1; i >= max(s.words.Start, at-nearby) && !c.words[i+1].afterBreak; i-- {
		w := c.words[i]
		isOrder := w.lead != lexicon.LeadPlain && c.lexicon.Words[w.id].Text != "whether" // "Try to" is an order of its own
		if sawTo && c.hasRole(w, roleReports) && !isOrder {
			return slices.ContainsFunc(c.words[s.words.Start:i+1], supposes)
		}
		sawTo = sawTo || c.hasRole(w, roleTo)
	}
	return false
}

// negationBreaksOff reports whether some words open with a prohibition that ends before the rest of them, as in
// "do not retry; tell the user" and "never go on without telling the user". A list, as in "do not log, show or tell", is one.
func (c *parsedText) negationBreaksOff(words []word) bool {
	const opening, reach = 2, 3 // words
	at := slices.IndexFunc(words[:min(len(words), opening)], func(w word) bool { return c.hasRole(w, roleForbids) })
	if at < 0 || c.hasRole(words[at], roleReverses) {
		return false
	}
	isList := slices.ContainsFunc(words, func(w word) bool { return c.hasRole(w, roleOr) })
	return slices.ContainsFunc(words[at+1:min(len(words), at+1+reach)], func(w word) bool {
		return w.afterBreak && !isList || c.hasRole(w, roleReverses|roleEndsNegation) || c.lexicon.Words[w.id].Text == "and"
	})
}
