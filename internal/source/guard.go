package main

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// equal compares two values. A caller's text that equals a constant is that constant.
func (in *srcInterpreter) equal(a, b *srcValue) *srcValue {
	if a.kind == srcIsScalar || len(b.taints) > 0 && len(a.taints) == 0 || b.tests != nil || b.text == srcTypeOf {
		a, b = b, a
	}
	textA, exactA := a.exact()
	textB, exactB := b.exact()
	switch {
	case exactA && exactB && (a.selector || b.selector):
		in.noteSelector(a)
		in.noteSelector(b)
		return in.boolean(textA == textB)
	case a.text == srcTypeOf && (textB == "number" || textB == "boolean"):
		return srcCheck(a.from, markScalar, 0)
	case a.text == srcTypeOf && textB == "string":
		return srcCheck(a.from, markString, 0)
	case a.unsure || b.unsure:
	case exactA && exactB:
		return in.boolean(textA == textB)
	case exactA && b.isNull():
		return in.boolean(false)
	case a.kind == srcIsScalar && b.kind == srcIsScalar && a.truth() != srcMaybe && b.truth() != srcMaybe:
		return in.boolean(a.text == b.text)
	}
	switch {
	case b.isTrue():
		return in.unknown.tested(a.tests)
	case b.kind == srcIsScalar || exactB && textB == "" && a.tests != nil:
		if a.text == srcSearchResult && b.text == "0" {
			return in.unknown
		}
		return in.unknown.tested(a.tests.negated())
	case a.text == srcSearchResult: // == -1
		return in.unknown.tested(a.tests.negated())
	case a.text == "commonpath" && a.called:
		return srcCheck(a, srcContainedMarks(a), 0)
	case len(a.taints) > 0 && len(b.taints) > 0: // x == basename(x)
		return srcCheck(srcListOf(a, b), (a.taints[0].marks^b.taints[0].marks)&markHarmless, 0)
	case len(a.taints) == 0 || exactB && (textB == "" || textB == ".." || textB == "."):
		return in.unknown
	case a.taints[0].marks.has(markNormalised): // p == root, beside a prefix test that decides
		return in.unknown
	case b.option(srcIsText) != nil || a.taints[0].marks.has(markHostName):
		return srcCheck(a, markHarmless, 0)
	}
	return in.unknown
}

// srcSearchResult marks the result of indexOf, whose tests are those of "was found".
const srcSearchResult = "indexOf"

func (in *srcInterpreter) compareIndex(operator string, left *srcValue) *srcValue {
	if left.text != srcSearchResult {
		return in.unknown
	} else if operator[0] == '<' {
		return in.unknown.tested(left.tests.negated())
	}
	return in.unknown.tested(left.tests)
}

// contains models both a search in a caller's text and a look-up of that text in a list.
func (in *srcInterpreter) contains(container, item *srcValue) *srcValue {
	if container.text == "parents" && len(container.taints) > 0 {
		return srcCheck(container, srcContainedMarks(container), 0)
	}
	if text, ok := item.exact(); ok && item.selector && container.kind == srcIsList {
		if !slices.ContainsFunc(container.box.items, func(v *srcValue) bool { other, ok := v.exact(); return !ok || other == text }) && len(container.box.items) > 0 {
			return in.boolean(false)
		}
	}
	if len(container.allTaints()) > 0 {
		return srcCheck(container, 0, srcAbsenceMarks(item.wording()))
	} else if len(item.allTaints()) == 0 {
		return in.unknown
	}
	if container.option(srcIsText) != nil { // c in ";|&", for each character
		return srcCheck(item, 0, srcDeniedMarks(func(sample string) bool { return strings.ContainsAny(sample, container.wording()) }))
	}
	return srcCheck(item, markHarmless, dangerHost.doubted()) // an allowlist, or else a denylist
}

// srcAbsenceMarks says what it shows that a caller's text does not hold the needle.
func srcAbsenceMarks(needle string) srcMarks {
	switch needle {
	case "..", "../":
		return markNoParent | dangerPath.doubted()
	case "/":
		return dangerPath.harmless()
	case ";", "|", "&", "`", "$", "$(", "&&":
		return dangerShell.doubted() | dangerSQL.doubted()
	case "'", `"`, "--":
		return dangerSQL.doubted()
	case "localhost", "127.0.0.1":
		return dangerHost.doubted()
	}
	return 0
}

// srcContainedMarks is what a test of containment by path components shows. It needs .. to be resolved first.
func srcContainedMarks(path *srcValue) srcMarks {
	if slices.ContainsFunc(path.allTaints(), func(t srcTaint) bool { return t.marks.has(markNormalised) }) {
		return dangerPath.harmless() | dangerOption.harmless()
	}
	return dangerPath.doubted() | markNoRoot
}

func (in *srcInterpreter) startsWith(subject, prefix *srcValue) *srcValue {
	taints := subject.allTaints()
	if len(taints) == 0 {
		if text, ok := subject.exact(); ok && subject.selector {
			if start, ok := prefix.exact(); ok {
				return in.boolean(strings.HasPrefix(text, start))
			}
		}
		return in.unknown
	}
	var ifTrue, ifFalse srcMarks
	for _, option := range in.elementsOrSelf(prefix) {
		text, marks := option.wording(), taints[0].marks
		switch _, authority, isURL := strings.Cut(text, "://"); {
		case text == "-":
			return &srcValue{tests: &srcTests{ifFalse: srcFactsDespitePieces(taints, dangerOption.harmless())}}
		case text == "--":
			ifFalse |= dangerOption.doubted()
		case strings.HasPrefix(text, "..") && marks.has(markRelative):
			ifFalse |= dangerPath.harmless()
		case strings.HasPrefix(text, ".."):
			ifFalse |= dangerPath.doubted()
		case text == "/" || text == `\`:
			ifTrue, ifFalse = ifTrue|dangerOption.harmless(), ifFalse|markNoRoot
		case isURL && strings.Contains(authority, "/"):
			ifTrue |= dangerHost.harmless() | dangerOption.harmless()
		case isURL && authority != "":
			ifTrue |= dangerHost.doubted() | dangerOption.harmless()
		case marks.has(markComponents) || !isURL && srcEndsInSeparator(option):
			ifTrue |= srcContainedMarks(subject)
		case srcHasHole(text) || strings.HasPrefix(text, "/"):
			ifTrue |= dangerPath.doubted() | dangerHost.doubted() // /srv/data is a prefix of /srv/data-old too
		case text != "" && isAlphanum(text[0]):
			ifTrue |= dangerOption.harmless() | dangerSQL.doubted() | dangerShell.doubted()
		}
	}
	return srcCheck(subject, ifTrue, ifFalse)
}

// srcEndsInSeparator accepts one possibility of several, as in: root.endsWith("/") ? root : root + "/".
func srcEndsInSeparator(v *srcValue) bool {
	return slices.ContainsFunc(v.options(), func(option *srcValue) bool { return strings.HasSuffix(option.wording(), "/") })
}

func srcFactsDespitePieces(taints []srcTaint, marks srcMarks) []srcFact {
	return (&srcValue{taints: srcRemark(taints, 0, markPiece)}).factsAbout(marks)
}

// callCheck models the calls that test text.
func (in *srcInterpreter) callCheck(c *srcInvocation) *srcValue {
	subject, rest := c.operands()
	other := in.unknown
	if len(rest) > 0 {
		other = rest[0]
	}
	switch c.name {
	case "compile", "MustCompile", "Compile", "RegExp", "new":
		if owner := c.owner(); owner == "re" || owner == "regexp" || owner == "Pattern" || owner == "Regex" || c.name == "RegExp" {
			return srcAsRegexp(subject)
		}
	case "test", "match", "fullmatch", "search", "matches", "MatchString", "is_match", "matcher", "exec", "find":
		return in.matchRegexp(c, subject, other)
	case "startsWith", "startswith", "starts_with", "HasPrefix":
		return in.startsWith(subject, other)
	case "endsWith", "endswith", "ends_with", "HasSuffix":
		if len(subject.taints) > 0 && subject.taints[0].marks.has(markHostName) {
			return srcCheck(subject, dangerHost.harmless(), dangerHost.doubted())
		}
		return in.unknown
	case "includes", "contains", "Contains", "has", "containsKey", "contains_key":
		return in.contains(subject, other)
	case srcSearchResult:
		return &srcValue{text: srcSearchResult, tests: in.contains(subject, other).tests}
	case "ContainsAny":
		return srcCheck(subject, 0, srcDeniedMarks(func(sample string) bool { return strings.ContainsAny(sample, other.wording()) }))
	case "equals", "equalsIgnoreCase", "EqualFold", "eq":
		return in.equal(subject, other)
	case "isalnum", "isalpha", "isdigit", "isdecimal", "isnumeric", "isidentifier", "isInteger", "isSafeInteger", "isFinite", "isIP",
		"is_alphanumeric", "is_ascii_alphanumeric", "is_ascii_digit", "isLetterOrDigit", "IsLetter", "IsDigit":
		return &srcValue{tests: &srcTests{ifTrue: srcFactsDespitePieces(subject.allTaints(), markHarmless)}}
	case srcTypeOf:
		if subject.option(srcIsArgument) == nil {
			return in.unknown
		}
		return &srcValue{text: srcTypeOf, from: subject}
	case "isNaN":
		if c.receiver == nil { // Number.isNaN is false for any text
			return srcCheck(subject, 0, markHarmless)
		}
	case "isinstance":
		if name := other.text; name == "int" || name == "float" || name == "bool" {
			return srcCheck(subject, markHarmless, 0)
		}
		return in.unknown
	case "isAbsolute", "isabs", "IsAbs", "is_absolute":
		return srcCheck(subject, dangerOption.harmless(), markNoRoot)
	case "IsLocal", "ValidPath":
		return srcCheck(subject, dangerPath.harmless(), 0)
	case "is_relative_to", "strip_prefix":
		return subject.tested(srcCheck(subject, srcContainedMarks(subject), 0).tests)
	case "relative_to": // it throws if the path is outside
		in.assume(subject.factsAbout(srcContainedMarks(subject)))
		return subject
	case "commonpath":
		return &srcValue{text: c.name, called: true, taints: subject.allTaints()}
	case "ip_address", "ParseIP", "gethostbyname", "getaddrinfo", "LookupIP", "getByName", "lookup":
		in.assume(subject.factsAbout(dangerHost.doubted()))
	}
	return nil
}

func srcAsRegexp(v *srcValue) *srcValue {
	if pattern, ok := v.exact(); ok {
		return &srcValue{kind: srcIsRegexp, text: pattern}
	}
	return v
}

func (in *srcInterpreter) matchRegexp(c *srcInvocation, pattern, text *srcValue) *srcValue {
	switch {
	case pattern.text == "matcher" && len(pattern.args) == 1: // Java
		pattern, text = pattern.from, pattern.args[0].value
	case c.name == "matcher":
		return nil
	case c.name == "matches" && !c.isStatic():
		pattern, text = srcAsRegexp(text), pattern
	case text.kind == srcIsRegexp:
		pattern, text = text, pattern
	case c.isStatic() && c.name != "exec" && c.name != "find":
		pattern = srcAsRegexp(pattern)
	}
	if !pattern.is(srcIsRegexp) {
		return nil
	}
	result := text.derived(markPiece)
	if len(result.taints) == 0 {
		return result
	}
	source := pattern.text
	if c.name == "fullmatch" || c.name == "matches" {
		source = "^(?:" + source + ")$"
	} else if c.name == "match" && c.language() == langPython {
		source = "^(?:" + source + ")"
	}
	meaning := in.regexpMeaning(source)
	result.tests = srcCheck(text, meaning.ifMatches, meaning.ifNot).tests
	result.taints = srcRemark(result.taints, meaning.ofMatch, 0)
	return result
}

// A srcRegexpMeaning is what a pattern shows about a text.
type srcRegexpMeaning struct {
	ifMatches, ifNot srcMarks
	ofMatch          srcMarks // about the part that it matched
	ifRemoved        srcMarks // about the text once every match is taken out
}

var (
	srcLookaround = lazyRegexp(`\(\?<?[=!][^()]*\)`)
	srcFixedHost  = lazyRegexp(`://[\w\\.()?|:-]+\\\.\w+\)?/`) // in a pattern, as in ://example\.com/
)

func (in *srcInterpreter) regexpMeaning(source string) srcRegexpMeaning {
	meaning, known := in.program.patterns[source]
	if !known {
		in.steps += 64 * len(source)
		meaning = srcMeaningOf(source)
		in.program.patterns[source] = meaning
	}
	return meaning
}

func srcMeaningOf(source string) (meaning srcRegexpMeaning) {
	const longestPattern = 2_000
	plain := strings.NewReplacer(`\Z`, `$`, `\u`, `\x`, `\/`, `/`).Replace(srcLookaround().ReplaceAllString(source, ""))
	tree, err := syntax.Parse(plain[:min(len(plain), longestPattern)], syntax.Perl)
	if err != nil || len(plain) > longestPattern {
		return srcRegexpMeaning{ifMatches: markDoubted, ifNot: markDoubted}
	}
	compiled, err := regexp.Compile(plain)
	if err != nil {
		return meaning
	}
	meaning.ofMatch = srcAlphabetMarks(func(c rune) bool { return srcCanMatch(tree, c) })
	if srcAnchored(tree, 0, syntax.OpBeginText) && srcAnchored(tree, -1, syntax.OpEndText) {
		meaning.ifMatches = meaning.ofMatch
	}
	if srcAnchored(tree, 0, syntax.OpBeginText) {
		if !srcCanStartWith(tree, '-') || strings.Contains(source, "(?!-") {
			meaning.ifMatches |= dangerOption.harmless()
		}
		if srcFixedHost().MatchString(plain) {
			meaning.ifMatches |= dangerHost.harmless()
		}
	}
	if !compiled.MatchString("plain") {
		meaning.ifNot = srcDeniedMarks(compiled.MatchString)
	}
	meaning.ifRemoved = srcAlphabetMarks(func(c rune) bool { return compiled.FindString("a"+string(c)+"a") != string(c) })
	return meaning
}

// srcAlphabetMarks says what is ruled out if a text holds only the characters that are allowed.
func srcAlphabetMarks(allowed func(rune) bool) (marks srcMarks) {
	needs := [dangerCount]string{
		dangerShell: ";|&`$<>", dangerOption: "-", dangerCode: "(;'\"`", dangerPath: "/",
		dangerHost: ".:/", dangerSQL: "'\"`;(", dangerDecode: "({!=",
	}
	for danger, characters := range needs {
		if !strings.ContainsFunc(characters, allowed) {
			marks |= srcDanger(danger).harmless()
		}
	}
	if !allowed('.') {
		marks |= markNoParent
	}
	return marks
}

// srcDeniedMarks says what is ruled out by a test that refuses the samples for which it is true.
func srcDeniedMarks(refuses func(sample string) bool) (marks srcMarks) {
	samples := [dangerCount][]string{
		dangerShell: {"a;b", "a|b", "a&b", "a`b", "a$(b", "a\nb"}, dangerOption: {"-a"},
		dangerPath: {"../a", "a/../b", "/a"}, dangerSQL: {"a'b", `a"b`, "a;b", "a b"},
	}
	for danger, texts := range samples {
		switch {
		case !slices.ContainsFunc(texts, refuses):
		case slices.ContainsFunc(texts, func(text string) bool { return !refuses(text) }):
			marks |= srcDanger(danger).doubted()
		default:
			marks |= srcDanger(danger).harmless()
		}
	}
	if refuses("a/../b") {
		marks |= markNoParent
	}
	return marks
}

// srcAnchored reports whether every match starts (side 0) or ends (side -1) with the anchor.
func srcAnchored(re *syntax.Regexp, side int, anchor syntax.Op) bool {
	switch re.Op {
	case syntax.OpConcat, syntax.OpCapture:
		return srcAnchored(re.Sub[(len(re.Sub)+side)%len(re.Sub)], side, anchor)
	case syntax.OpAlternate:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !srcAnchored(sub, side, anchor) })
	}
	return re.Op == anchor
}

func srcCanMatch(re *syntax.Regexp, c rune) bool {
	switch re.Op {
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return true
	case syntax.OpLiteral:
		return slices.Contains(re.Rune, c)
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			if re.Rune[i] <= c && c <= re.Rune[i+1] {
				return true
			}
		}
	}
	return slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return srcCanMatch(sub, c) })
}

func srcCanStartWith(re *syntax.Regexp, c rune) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return re.Rune[0] == c
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if srcCanStartWith(sub, c) {
				return true
			} else if sub.Op != syntax.OpBeginText && sub.Op != syntax.OpStar && sub.Op != syntax.OpQuest && !(sub.Op == syntax.OpRepeat && sub.Min == 0) {
				return false
			}
		}
	}
	if len(re.Sub) == 0 {
		return srcCanMatch(re, c)
	}
	return slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return srcCanStartWith(sub, c) })
}

// replacementMarks knows the replacements that make text safe: taking characters out, and doubling or closing quotes.
func (in *srcInterpreter) replacementMarks(old *srcValue, replacement string) srcMarks {
	switch target := old.text; {
	case target == "'" && (replacement == `'\''` || replacement == `'"'"'`):
		return dangerShell.harmless()
	case len(target) == 1 && strings.Contains("'\"`]", target) && replacement == target+target:
		return dangerSQL.harmless()
	case target == "'" && replacement == `\'`:
		return dangerSQL.doubted() | dangerCode.doubted()
	case strings.HasPrefix(replacement, `\`) && old.kind == srcIsRegexp:
		return (in.regexpMeaning(target).ifRemoved | in.regexpMeaning(target).ifNot).weakened()
	case strings.Trim(replacement, "_- ") != "":
		return 0
	case old.kind == srcIsRegexp:
		return in.regexpMeaning(target).ifRemoved | in.regexpMeaning(target).ifNot.weakened()
	}
	return srcAbsenceMarks(old.wording()) &^ markNoParent
}

var srcCheckWords = srcWords("validate validated valid sanitize sanitise sanitized escape safe secure allowed verify assert guard")

// doubtByName lowers the confidence in a flow that passes something called a check. The name proves nothing.
func (in *srcInterpreter) doubtByName(c *srcInvocation) {
	if in.flow == nil || len(c.args) == 0 || len(c.name) < len("safe") {
		return
	}
	subject := c.args[0].value
	if len(subject.taints) == 0 {
		return
	}
	words := nameWords(c.name)
	if !anyIn(words, srcCheckWords()) {
		return
	}
	var marks srcMarks
	for danger, topic := range srcDangerTopics {
		if anyIn(words, topic()) {
			marks |= srcDanger(danger).doubted()
		}
	}
	if marks == 0 {
		marks = markDoubted
	}
	in.assume(subject.factsAbout(marks))
}
