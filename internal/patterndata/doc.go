// Package patterndata holds the pattern engine's lexicon and weights as Go data, so that a scan starts without building
// either. Both are generated, from the root's phrases and from the table of package weights:
//
//	go test -run TestPatternDataIsCurrent -update
package patterndata
