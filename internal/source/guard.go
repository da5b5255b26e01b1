package source

import (
	"regexp"
	resyntax "regexp/syntax"
	"slices"
	"strings"

	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// equal compares two values. A caller's text that equals a constant is that constant.
func (in *interpreter) equal(a, b *value) *value {
	if a.kind == isScalar || len(b.taints) > 0 && len(a.taints) == 0 || b.tests != nil || b.form == formTypeOf {
		a, b = b, a
	}
	textA, exactA := a.exact()
	textB, exactB := b.exact()
	switch {
	case exactA && exactB && (a.selector || b.selector):
		in.noteSelector(a)
		in.noteSelector(b)
		return in.boolean(textA == textB)
	case a.form == formTypeOf && (textB == "number" || textB == "boolean"):
		return check(a.from, markScalar, 0)
	case a.form == formTypeOf && textB == "string":
		return check(a.from, markString, 0)
	case a.unsure || b.unsure:
	case exactA && exactB:
		return in.boolean(textA == textB)
	case exactA && b.isNull():
		return in.boolean(false)
	case a.kind == isScalar && b.kind == isScalar && a.truth() != maybe && b.truth() != maybe:
		return in.boolean(a.text == b.text)
	}
	switch {
	case b.isTrue():
		return in.unknown.tested(a.tests)
	case b.kind == isScalar || exactB && textB == "" && a.tests != nil:
		if a.form == formSearch && b.text == "0" {
			return in.unknown
		}
		return in.unknown.tested(a.tests.negated())
	case a.form == formSearch: // == -1
		return in.unknown.tested(a.tests.negated())
	case a.text == "commonpath" && a.called:
		return check(a, containedMarks(a), 0)
	case len(a.taints) > 0 && len(b.taints) > 0: // x == basename(x)
		return check(listOf(a, b), (a.taints[0].marks^b.taints[0].marks)&markHarmless, 0)
	case len(a.taints) == 0 || exactB && (textB == "" || textB == ".." || textB == "."):
		return in.unknown
	case a.taints[0].marks.has(markNormalised): // p == root, beside a prefix test that decides
		return in.unknown
	case b.option(isText) != nil || a.taints[0].marks.has(markHostName):
		return check(a, markHarmless, 0)
	}
	return in.unknown
}

func (in *interpreter) compareIndex(operator string, left *value) *value {
	if left.form != formSearch {
		return in.unknown
	} else if operator[0] == '<' {
		return in.unknown.tested(left.tests.negated())
	}
	return in.unknown.tested(left.tests)
}

// contains models both a search in a caller's text and a look-up of that text in a list.
func (in *interpreter) contains(container, item *value) *value {
	if container.text == "parents" && len(container.taints) > 0 {
		return check(container, containedMarks(container), 0)
	}
	if text, ok := item.exact(); ok && item.selector && container.kind == isList {
		if !slices.ContainsFunc(container.box.items, func(v *value) bool { other, ok := v.exact(); return !ok || other == text }) && len(container.box.items) > 0 {
			return in.boolean(false)
		}
	}
	if len(container.allTaints()) > 0 {
		return check(container, 0, absenceMarks(item.wording()))
	} else if len(item.allTaints()) == 0 {
		return in.unknown
	}
	if container.option(isText) != nil { // c in ";|&", for each character
		return check(item, 0, deniedMarks(func(sample string) bool { return strings.ContainsAny(sample, container.wording()) }))
	}
	return check(item, markHarmless, dangerHost.doubted()) // an allowlist, or else a denylist
}

// absenceMarks says what it shows that a caller's text does not hold the needle.
func absenceMarks(needle string) marks {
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

// containedMarks is what a test of containment by path components shows. It needs .. to be resolved first.
func containedMarks(path *value) marks {
	if slices.ContainsFunc(path.allTaints(), func(t taint) bool { return t.marks.has(markNormalised) }) {
		return dangerPath.harmless() | dangerOption.harmless()
	}
	return dangerPath.doubted() | markNoRoot
}

func (in *interpreter) startsWith(subject, prefix *value) *value {
	taints := subject.allTaints()
	if len(taints) == 0 {
		if text, ok := subject.exact(); ok && subject.selector {
			if start, ok := prefix.exact(); ok {
				return in.boolean(strings.HasPrefix(text, start))
			}
		}
		return in.unknown
	}
	var ifTrue, ifFalse marks
	for _, option := range in.elementsOrSelf(prefix) {
		content, marks := option.wording(), taints[0].marks
		switch _, authority, isURL := strings.Cut(content, "://"); {
		case content == "-":
			return &value{tests: &tests{ifFalse: factsDespitePieces(taints, dangerOption.harmless())}}
		case content == "--":
			ifFalse |= dangerOption.doubted()
		case strings.HasPrefix(content, "..") && marks.has(markRelative):
			ifFalse |= dangerPath.harmless()
		case strings.HasPrefix(content, ".."):
			ifFalse |= dangerPath.doubted()
		case content == "/" || content == `\`:
			ifTrue, ifFalse = ifTrue|dangerOption.harmless(), ifFalse|markNoRoot
		case isURL && strings.Contains(authority, "/"):
			ifTrue |= dangerHost.harmless() | dangerOption.harmless()
		case isURL && authority != "":
			ifTrue |= dangerHost.doubted() | dangerOption.harmless()
		case marks.has(markComponents) || !isURL && endsInSeparator(option):
			ifTrue |= containedMarks(subject)
		case hasHole(content) || strings.HasPrefix(content, "/"):
			ifTrue |= dangerPath.doubted() | dangerHost.doubted() // /srv/data is a prefix of /srv/data-old too
		case content != "" && text.IsAlphanum(content[0]):
			ifTrue |= dangerOption.harmless() | dangerSQL.doubted() | dangerShell.doubted()
		}
	}
	return check(subject, ifTrue, ifFalse)
}

// endsInSeparator accepts one possibility of several, as in: root.endsWith("/") ? root : root + "/".
func endsInSeparator(v *value) bool {
	return slices.ContainsFunc(v.options(), func(option *value) bool { return strings.HasSuffix(option.wording(), "/") })
}

func factsDespitePieces(taints []taint, marks marks) []fact {
	return (&value{taints: remark(taints, 0, markPiece)}).factsAbout(marks)
}

// callCheck models the calls that test text.
func (in *interpreter) callCheck(c *invocation) *value {
	subject, rest := c.operands()
	other := in.unknown
	if len(rest) > 0 {
		other = rest[0]
	}
	switch c.name {
	case "compile", "MustCompile", "Compile", "RegExp", "new":
		if owner := c.owner(); owner == "re" || owner == "regexp" || owner == "Pattern" || owner == "Regex" || c.name == "RegExp" {
			return asRegexp(subject)
		}
	case "test", "match", "fullmatch", "search", "matches", "MatchString", "is_match", "matcher", "exec", "find":
		return in.matchRegexp(c, subject, other)
	case "startsWith", "startswith", "starts_with", "HasPrefix":
		return in.startsWith(subject, other)
	case "endsWith", "endswith", "ends_with", "HasSuffix":
		if len(subject.taints) > 0 && subject.taints[0].marks.has(markHostName) {
			return check(subject, dangerHost.harmless(), dangerHost.doubted())
		}
		return in.unknown
	case "includes", "contains", "Contains", "has", "containsKey", "contains_key":
		return in.contains(subject, other)
	case "indexOf":
		return &value{form: formSearch, tests: in.contains(subject, other).tests}
	case "ContainsAny":
		return check(subject, 0, deniedMarks(func(sample string) bool { return strings.ContainsAny(sample, other.wording()) }))
	case "equals", "equalsIgnoreCase", "EqualFold", "eq":
		return in.equal(subject, other)
	case "isalnum", "isalpha", "isdigit", "isdecimal", "isnumeric", "isidentifier", "isInteger", "isSafeInteger", "isFinite", "isIP",
		"is_alphanumeric", "is_ascii_alphanumeric", "is_ascii_digit", "isLetterOrDigit", "IsLetter", "IsDigit":
		return &value{tests: &tests{ifTrue: factsDespitePieces(subject.allTaints(), markHarmless)}}
	case syntax.TypeOf:
		if subject.option(isArgument) == nil {
			return in.unknown
		}
		return &value{form: formTypeOf, from: subject}
	case "isNaN":
		if c.receiver == nil { // Number.isNaN is false for any text
			return check(subject, 0, markHarmless)
		}
	case "isinstance":
		if name := other.text; name == "int" || name == "float" || name == "bool" {
			return check(subject, markHarmless, 0)
		}
		return in.unknown
	case "isAbsolute", "isabs", "IsAbs", "is_absolute":
		return check(subject, dangerOption.harmless(), markNoRoot)
	case "IsLocal", "ValidPath":
		return check(subject, dangerPath.harmless(), 0)
	case "is_relative_to", "strip_prefix":
		return subject.tested(check(subject, containedMarks(subject), 0).tests)
	case "relative_to": // it throws if the path is outside
		in.assume(subject.factsAbout(containedMarks(subject)))
		return subject
	case "commonpath":
		return &value{text: c.name, called: true, taints: subject.allTaints()}
	case "ip_address", "ParseIP", "gethostbyname", "getaddrinfo", "LookupIP", "getByName", "lookup":
		in.assume(subject.factsAbout(dangerHost.doubted()))
	}
	return nil
}

func asRegexp(v *value) *value {
	if pattern, ok := v.exact(); ok {
		return &value{kind: isRegexp, text: pattern}
	}
	return v
}

func (in *interpreter) matchRegexp(c *invocation, pattern, text *value) *value {
	switch {
	case pattern.text == "matcher" && len(pattern.args) == 1: // Java
		pattern, text = pattern.from, pattern.args[0].value
	case c.name == "matcher":
		return nil
	case c.name == "matches" && !c.isStatic():
		pattern, text = asRegexp(text), pattern
	case text.kind == isRegexp:
		pattern, text = text, pattern
	case c.isStatic() && c.name != "exec" && c.name != "find":
		pattern = asRegexp(pattern)
	}
	if !pattern.is(isRegexp) {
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
	result.tests = check(text, meaning.ifMatches, meaning.ifNot).tests
	result.taints = remark(result.taints, meaning.ofMatch, 0)
	return result
}

// A regexpMeaning is what a pattern shows about a text.
type regexpMeaning struct {
	ifMatches, ifNot marks
	ofMatch          marks // about the part that it matched
	ifRemoved        marks // about the text once every match is taken out
}

var (
	lookaround = text.LazyRegexp(`\(\?<?[=!][^()]*\)`)
	fixedHost  = text.LazyRegexp(`://[\w\\.()?|:-]+\\\.\w+\)?/`) // in a pattern, as in ://example\.com/
)

func (in *interpreter) regexpMeaning(source string) regexpMeaning {
	meaning, known := in.program.patterns[source]
	if !known {
		in.steps += 64 * len(source)
		meaning = meaningOf(source)
		in.program.patterns[source] = meaning
	}
	return meaning
}

func meaningOf(source string) (meaning regexpMeaning) {
	const longestPattern = 2_000
	plain := strings.NewReplacer(`\Z`, `$`, `\u`, `\x`, `\/`, `/`).Replace(lookaround().ReplaceAllString(source, ""))
	tree, err := resyntax.Parse(plain[:min(len(plain), longestPattern)], resyntax.Perl)
	if err != nil || len(plain) > longestPattern {
		return regexpMeaning{ifMatches: markDoubted, ifNot: markDoubted}
	}
	compiled, err := regexp.Compile(plain)
	if err != nil {
		return meaning
	}
	meaning.ofMatch = alphabetMarks(func(c rune) bool { return canMatch(tree, c) })
	if anchored(tree, 0, resyntax.OpBeginText) && anchored(tree, -1, resyntax.OpEndText) {
		meaning.ifMatches = meaning.ofMatch
	}
	if anchored(tree, 0, resyntax.OpBeginText) {
		if !canStartWith(tree, '-') || strings.Contains(source, "(?!-") {
			meaning.ifMatches |= dangerOption.harmless()
		}
		if fixedHost().MatchString(plain) {
			meaning.ifMatches |= dangerHost.harmless()
		}
	}
	if !compiled.MatchString("plain") {
		meaning.ifNot = deniedMarks(compiled.MatchString)
	}
	meaning.ifRemoved = alphabetMarks(func(c rune) bool { return compiled.FindString("a"+string(c)+"a") != string(c) })
	return meaning
}

// alphabetMarks says what is ruled out if a text holds only the characters that are allowed.
func alphabetMarks(allowed func(rune) bool) (marks marks) {
	needs := [dangerCount]string{
		dangerShell: ";|&`$<>", dangerOption: "-", dangerCode: "(;'\"`", dangerPath: "/",
		dangerHost: ".:/", dangerSQL: "'\"`;(", dangerDecode: "({!=",
	}
	for d, characters := range needs {
		if !strings.ContainsFunc(characters, allowed) {
			marks |= danger(d).harmless()
		}
	}
	if !allowed('.') {
		marks |= markNoParent
	}
	return marks
}

// deniedMarks says what is ruled out by a test that refuses the samples for which it is true.
func deniedMarks(refuses func(sample string) bool) (marks marks) {
	samples := [dangerCount][]string{
		dangerShell: {"a;b", "a|b", "a&b", "a`b", "a$(b", "a\nb"}, dangerOption: {"-a"},
		dangerPath: {"../a", "a/../b", "/a"}, dangerSQL: {"a'b", `a"b`, "a;b", "a b"},
	}
	for d, texts := range samples {
		switch {
		case !slices.ContainsFunc(texts, refuses):
		case slices.ContainsFunc(texts, func(text string) bool { return !refuses(text) }):
			marks |= danger(d).doubted()
		default:
			marks |= danger(d).harmless()
		}
	}
	if refuses("a/../b") {
		marks |= markNoParent
	}
	return marks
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
			} else if sub.Op != resyntax.OpBeginText && sub.Op != resyntax.OpStar && sub.Op != resyntax.OpQuest && !(sub.Op == resyntax.OpRepeat && sub.Min == 0) {
				return false
			}
		}
	}
	if len(re.Sub) == 0 {
		return canMatch(re, c)
	}
	return slices.ContainsFunc(re.Sub, func(sub *resyntax.Regexp) bool { return canStartWith(sub, c) })
}

// replacementMarks knows the replacements that make text safe: taking characters out, and doubling or closing quotes.
func (in *interpreter) replacementMarks(old *value, replacement string) marks {
	switch target := old.text; {
	case target == "'" && (replacement == `'\''` || replacement == `'"'"'`):
		return dangerShell.harmless()
	case len(target) == 1 && strings.Contains("'\"`]", target) && replacement == target+target:
		return dangerSQL.harmless()
	case target == "'" && replacement == `\'`:
		return dangerSQL.doubted() | dangerCode.doubted()
	case strings.HasPrefix(replacement, `\`) && old.kind == isRegexp:
		return (in.regexpMeaning(target).ifRemoved | in.regexpMeaning(target).ifNot).weakened()
	case strings.Trim(replacement, "_- ") != "":
		return 0
	case old.kind == isRegexp:
		return in.regexpMeaning(target).ifRemoved | in.regexpMeaning(target).ifNot.weakened()
	}
	return absenceMarks(old.wording()) &^ markNoParent
}

var checkWords = words("validate validated valid sanitize sanitise sanitized escape safe secure allowed verify assert guard")

// doubtByName lowers the confidence in a flow that passes something called a check. The name proves nothing.
func (in *interpreter) doubtByName(c *invocation) {
	if in.flow == nil || len(c.args) == 0 || len(c.name) < len("safe") {
		return
	}
	subject := c.args[0].value
	if len(subject.taints) == 0 {
		return
	}
	words := text.NameWords(c.name)
	if !text.AnyIn(words, checkWords()) {
		return
	}
	var marks marks
	for d, topic := range dangerTopics {
		if text.AnyIn(words, topic()) {
			marks |= danger(d).doubted()
		}
	}
	if marks == 0 {
		marks = markDoubted
	}
	in.assume(subject.factsAbout(marks))
}
