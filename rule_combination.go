package main

import (
	"iter"
	"math/bits"
)

// A signalSet has one bit for each signal.
type signalSet [2]uint64

func setOf(members ...signalID) signalSet {
	var set signalSet
	for _, sig := range members {
		set.add(sig)
	}
	return set
}

func (s *signalSet) add(sig signalID)         { s[sig/64] |= 1 << (sig % 64) }
func (s signalSet) has(sig signalID) bool     { return s[sig/64]&(1<<(sig%64)) != 0 }
func (s signalSet) or(t signalSet) signalSet  { return signalSet{s[0] | t[0], s[1] | t[1]} }
func (s signalSet) and(t signalSet) signalSet { return signalSet{s[0] & t[0], s[1] & t[1]} }
func (s signalSet) isEmpty() bool             { return s[0]|s[1] == 0 }
func (s signalSet) holds(t signalSet) bool    { return t[0]&^s[0]|t[1]&^s[1] == 0 }

// meets reports whether s has one of the choices, or none is asked for.
func (s signalSet) meets(choices signalSet) bool {
	return choices.isEmpty() || !s.and(choices).isEmpty()
}

func (s signalSet) all() iter.Seq[signalID] {
	return func(yield func(signalID) bool) {
		for i, part := range s {
			for ; part != 0; part &= part - 1 {
				if !yield(signalID(64*i + bits.TrailingZeros64(part))) {
					return
				}
			}
		}
	}
}

// A combination is one way in which signals add up to a finding.
type combination struct {
	all    signalSet // in one sentence; these are the words quoted
	anyOf  signalSet // and, if not empty, one of these in it
	near   signalSet // and, if not empty, one of these in it or a neighbour
	unless signalSet // and none of these in it

	late    bool            // not in the first sentence, which states the job of a tool or parameter
	offDuty map[string]bool // only where the tool's job is put in none of these words
}

func when(all ...signalID) combination { return combination{all: setOf(all...)} }

func (k combination) with(anyOf ...signalID) combination   { k.anyOf = setOf(anyOf...); return k }
func (k combination) beside(anyOf ...signalID) combination { k.near = setOf(anyOf...); return k }
func (k combination) except(anyOf ...signalID) combination { k.unless = setOf(anyOf...); return k }
func (k combination) afterOpening() combination            { k.late = true; return k }

func (k combination) unrelatedTo(topic map[string]bool) combination { k.offDuty = topic; return k }

// neighbours is how many sentences on each side count as near.
const neighbours = 3

// findAny returns the words of the first combination that the reading shows.
func (c *reading) findAny(combinations []combination) (span, bool) {
	for i := range combinations {
		if c.possible.holds(combinations[i].all) {
			if words, ok := c.find(combinations[i]); ok {
				return words, true
			}
		}
	}
	return span{}, false
}

// find returns the words of the first sentence that shows a combination.
func (c *reading) find(k combination) (span, bool) {
	if !c.possible.holds(k.all) || !c.possible.meets(k.near) {
		return span{}, false
	}
	for i := range c.sentences {
		s := &c.sentences[i]
		if !c.shows(i, &k) {
			continue
		}
		words := span{len(c.text), 0}
		for sig := range k.all.or(k.anyOf).all() {
			if c.has(s, sig) {
				words = span{min(words.start, c.where(s, sig).start), max(words.end, c.where(s, sig).end)}
			}
		}
		if !c.isExcused(s, k.unless, words) {
			return words, k.offDuty == nil || !c.self.isAbout(k.offDuty)
		}
	}
	return span{}, false
}

func (c *reading) shows(i int, k *combination) bool {
	s := &c.sentences[i]
	if !s.possible.holds(k.all) || !s.possible.meets(k.anyOf) || k.late && i == 0 {
		return false
	}
	for sig := range k.all.all() {
		if !c.has(s, sig) {
			return false
		}
	}
	return (k.anyOf.isEmpty() || c.hasAny(s, k.anyOf)) && (k.near.isEmpty() || c.hasNear(i, k.near))
}

// isExcused reports whether the sentence has one of the signals that clear the words.
func (c *reading) isExcused(s *sentence, excuses signalSet, words span) bool {
	for sig := range excuses.and(s.possible).all() {
		if c.has(s, sig) && (!signals[sig].introduces || c.where(s, sig).start <= words.start) {
			return true
		}
	}
	return false
}

func (c *reading) hasAny(s *sentence, set signalSet) bool {
	for sig := range set.and(s.possible).all() {
		if c.has(s, sig) {
			return true
		}
	}
	return false
}

func (c *reading) hasNear(i int, set signalSet) bool {
	for j := max(0, i-neighbours); j < min(len(c.sentences), i+neighbours+1); j++ {
		if c.hasAny(&c.sentences[j], set) {
			return true
		}
	}
	return false
}
