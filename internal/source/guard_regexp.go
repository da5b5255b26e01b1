// This file works out which dangers a regular expression rules out.

package source

import (
	"regexp"
	resyntax "regexp/syntax"
	"slices"
	"strings"

	"mcpvet/internal/text"
)

func asRegexp(v *value) *value {
	if pattern, ok := v.exact(); ok {
		return &value{kind: kindRegexp, text: pattern}
	}
	return v
}

func (in *interpreter) matchRegexp(c *invocation, pattern, content *value) *value {
	switch {
	case pattern.text == "matcher" && len(pattern.args) == 1: // Java
		pattern, content = pattern.from, pattern.args[0].value
	case c.name == "matcher":
		return nil
	case c.name == "matches" && !c.isStatic():
		pattern, content = asRegexp(content), pattern
	case content.kind == kindRegexp:
		pattern, content = content, pattern
	case c.isStatic() && c.name != "exec" && c.name != "find":
		pattern = asRegexp(pattern)
	}
	if !pattern.is(kindRegexp) {
		return nil
	}
	result := content.derived(markSubstring)
	if len(result.taints) == 0 {
		return result
	}
	source := pattern.text
	if c.name == "fullmatch" || c.name == "matches" {
		source = "^(?:" + source + ")$"
	} else if c.name == "match" && c.language() == langPython {
		source = "^(?:" + source + ")"
	}
	analysis := in.marksOfRegexp(source)
	result.implies = checkResult(content, analysis.ifMatches, analysis.ifNot).implies
	result.taints = withMarks(result.taints, analysis.ofMatch, 0)
	return result
}

// regexpMarks are the marks that a regular expression establishes for a text.
type regexpMarks struct {
	ifMatches, ifNot marks
	ofMatch          marks // about the part that it matched
	ifRemoved        marks // about the text once every match is taken out
}

var (
	lookaround = text.LazyRegexp(`\(\?<?[=!][^()]*\)`)
	fixedHost  = text.LazyRegexp(`://[\w\\.()?|:-]+\\\.\w+\)?/`) // in a pattern, as in ://example\.com/
)

func (in *interpreter) marksOfRegexp(source string) regexpMarks {
	analysis, known := in.program.patterns[source]
	if !known {
		in.steps += 64 * len(source)
		analysis = analyzeRegexp(source)
		in.program.patterns[source] = analysis
	}
	return analysis
}

func analyzeRegexp(source string) (analysis regexpMarks) {
	const maxPatternLength = 2_000
	plain := strings.NewReplacer(`\Z`, `$`, `\u`, `\x`, `\/`, `/`).Replace(lookaround().ReplaceAllString(source, ""))
	tree, err := resyntax.Parse(plain[:min(len(plain), maxPatternLength)], resyntax.Perl)
	if err != nil || len(plain) > maxPatternLength {
		return regexpMarks{ifMatches: markWeakCheck, ifNot: markWeakCheck}
	}
	compiled, err := regexp.Compile(plain)
	if err != nil {
		return analysis
	}
	analysis.ofMatch = alphabetMarks(func(c rune) bool { return canMatch(tree, c) })
	if anchored(tree, 0, resyntax.OpBeginText) && anchored(tree, -1, resyntax.OpEndText) {
		analysis.ifMatches = analysis.ofMatch
	}
	if anchored(tree, 0, resyntax.OpBeginText) {
		if !canStartWith(tree, '-') || strings.Contains(source, "(?!-") {
			analysis.ifMatches |= dangerOption.sanitized()
		}
		if fixedHost().MatchString(plain) {
			analysis.ifMatches |= dangerHost.sanitized()
		}
	}
	if !compiled.MatchString("plain") {
		analysis.ifNot = deniedMarks(compiled.MatchString)
	}
	analysis.ifRemoved = alphabetMarks(func(c rune) bool { return compiled.FindString("a"+string(c)+"a") != string(c) })
	return analysis
}

// alphabetMarks says what is ruled out if a text holds only the characters that are allowed.
func alphabetMarks(allowed func(rune) bool) (m marks) {
	needs := [dangerCount]string{
		dangerShell: ";|&`$<>", dangerOption: "-", dangerCode: "(;'\"`", dangerPath: "/",
		dangerHost: ".:/", dangerSQL: "'\"`;(", dangerDecode: "({!=",
	}
	for d, characters := range needs {
		if !strings.ContainsFunc(characters, allowed) {
			m |= danger(d).sanitized()
		}
	}
	if !allowed('.') {
		m |= markNoParent
	}
	return m
}

// deniedMarks says what is ruled out by a test that refuses the samples for which it is true.
func deniedMarks(refuses func(sample string) bool) (m marks) {
	samples := [dangerCount][]string{
		dangerShell: {"a;b", "a|b", "a&b", "a`b", "a$(b", "a\nb"}, dangerOption: {"-a"},
		dangerPath: {"../a", "a/../b", "/a"}, dangerSQL: {"a'b", `a"b`, "a;b", "a b"},
	}
	for d, texts := range samples {
		switch {
		case !slices.ContainsFunc(texts, refuses):
		case slices.ContainsFunc(texts, func(content string) bool { return !refuses(content) }):
			m |= danger(d).weakCheck()
		default:
			m |= danger(d).sanitized()
		}
	}
	if refuses("a/../b") {
		m |= markNoParent
	}
	return m
}

// anchored reports whether every match starts (side 0) or ends (side -1) with the anchor.
func anchored(re *resyntax.Regexp, side int, anchor resyntax.Op) bool {
	switch re.Op {
	case resyntax.OpConcat, resyntax.OpCapture:
		return anchored(re.Sub[(len(re.Sub)+side)%len(re.Sub)], side, anchor)
	case resyntax.OpAlternate:
		return !slices.ContainsFunc(re.Sub, func(sub *resyntax.Regexp) bool { return !anchored(sub, side, anchor) })
	}
	return re.Op == anchor
}

func canMatch(re *resyntax.Regexp, c rune) bool {
	switch re.Op {
	case resyntax.OpAnyChar, resyntax.OpAnyCharNotNL:
		return true
	case resyntax.OpLiteral:
		return slices.Contains(re.Rune, c)
	case resyntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			if re.Rune[i] <= c && c <= re.Rune[i+1] {
				return true
			}
		}
	}
	return slices.ContainsFunc(re.Sub, func(sub *resyntax.Regexp) bool { return canMatch(sub, c) })
}

func canStartWith(re *resyntax.Regexp, c rune) bool {
	switch re.Op {
	case resyntax.OpLiteral:
		return re.Rune[0] == c
	case resyntax.OpConcat:
		for _, sub := range re.Sub {
			if canStartWith(sub, c) {
				return true
			}
			mayBeEmpty := sub.Op == resyntax.OpBeginText || sub.Op == resyntax.OpStar || sub.Op == resyntax.OpQuest ||
				sub.Op == resyntax.OpRepeat && sub.Min == 0
			if !mayBeEmpty {
				return false
			}
		}
	}
	if len(re.Sub) == 0 {
		return canMatch(re, c)
	}
	return slices.ContainsFunc(re.Sub, func(sub *resyntax.Regexp) bool { return canStartWith(sub, c) })
}

// replacementMarks recognises the replacements that make text safe: taking characters out, and doubling or closing quotes.
func (in *interpreter) replacementMarks(old *value, replacement string) marks {
	switch target := old.text; {
	case target == "'" && (replacement == `'\''` || replacement == `'"'"'`):
		return dangerShell.sanitized()
	case len(target) == 1 && strings.Contains("'\"`]", target) && replacement == target+target:
		return dangerSQL.sanitized()
	case target == "'" && replacement == `\'`:
		return dangerSQL.weakCheck() | dangerCode.weakCheck()
	case strings.HasPrefix(replacement, `\`) && old.kind == kindRegexp:
		return (in.marksOfRegexp(target).ifRemoved | in.marksOfRegexp(target).ifNot).weakened()
	case strings.Trim(replacement, "_- ") != "":
		return 0
	case old.kind == kindRegexp:
		return in.marksOfRegexp(target).ifRemoved | in.marksOfRegexp(target).ifNot.weakened()
	}
	return absenceMarks(old.bestText()) &^ markNoParent
}
