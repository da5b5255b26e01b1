// This file says what a comparison, a search or a library's test shows about a caller's text.

package source

import (
	"slices"
	"strings"

	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// checkModels are the library functions that test text.
var checkModels = []libraryFunction{
	{inAny, "RegExp", func(c *libraryCall) *value { return asRegexp(c.subject) }},
	{inAny, "compile MustCompile Compile new", compileRegexp},
	{inAny, "test match fullmatch search matches MatchString is_match matcher exec find", func(c *libraryCall) *value {
		return c.in.matchRegexp(c.invocation, c.subject, c.other())
	}},

	{inAny, "startsWith startswith starts_with HasPrefix", func(c *libraryCall) *value {
		return c.in.startsWith(c.subject, c.other())
	}},
	{inAny, "endsWith endswith ends_with HasSuffix", checkSuffix},
	{inAny, "includes contains Contains has containsKey contains_key", func(c *libraryCall) *value {
		return c.in.contains(c.subject, c.other())
	}},
	{inAny, "indexOf", func(c *libraryCall) *value {
		return &value{form: formSearch, tests: c.in.contains(c.subject, c.other()).tests}
	}},
	{inAny, "ContainsAny", func(c *libraryCall) *value { return check(c.subject, 0, deniedCharacters(c.other())) }},
	{inAny, "equals equalsIgnoreCase EqualFold eq", func(c *libraryCall) *value {
		return c.in.equal(c.subject, c.other())
	}},

	// Classes of characters, and types.
	{inAny, `isalnum isalpha isdigit isdecimal isnumeric isidentifier isInteger isSafeInteger isFinite isIP
		is_alphanumeric is_ascii_alphanumeric is_ascii_digit isLetterOrDigit IsLetter IsDigit`, checkCharacters},
	{inAny, syntax.TypeOf, typeOfArgument},
	{inAny, "isNaN", builtin(checks(0, markHarmless))}, // not Number.isNaN, which is false for any text
	{inAny, "isinstance", checkInstance},

	// Paths and hosts.
	{inAny, "isAbsolute isabs IsAbs is_absolute", checks(dangerOption.harmless(), markNoRoot)},
	{inAny, "IsLocal ValidPath", checks(dangerPath.harmless(), 0)},
	{inAny, "is_relative_to strip_prefix", func(c *libraryCall) *value {
		return c.subject.tested(check(c.subject, containedMarks(c.subject), 0).tests)
	}},
	{inAny, "relative_to", func(c *libraryCall) *value { // it throws if the path is outside
		c.in.assume(c.subject.factsAbout(containedMarks(c.subject)))
		return c.subject
	}},
	{inAny, "commonpath", func(c *libraryCall) *value {
		return &value{text: c.name, called: true, taints: c.subject.allTaints()}
	}},
	{inAny, "ip_address ParseIP gethostbyname getaddrinfo LookupIP getByName lookup", func(c *libraryCall) *value {
		c.in.assume(c.subject.factsAbout(dangerHost.doubted()))
		return nil
	}},
}

// checks models a test that shows something about its subject when it is true, and when it is false.
func checks(ifTrue, ifFalse marks) callModel {
	return func(c *libraryCall) *value { return check(c.subject, ifTrue, ifFalse) }
}

var regexpLibraries = text.WordSet("re regexp Pattern Regex")

func compileRegexp(c *libraryCall) *value {
	if !regexpLibraries[c.owner()] {
		return nil
	}
	return asRegexp(c.subject)
}

// checkSuffix counts only for a host name, whose end says whose it is.
func checkSuffix(c *libraryCall) *value {
	if taints := c.subject.taints; len(taints) > 0 && taints[0].marks.has(markHostName) {
		return check(c.subject, dangerHost.harmless(), dangerHost.doubted())
	}
	return c.in.unknown
}

// checkCharacters trusts a test of one character too, since code makes it of each in turn.
func checkCharacters(c *libraryCall) *value {
	return &value{tests: &tests{ifTrue: factsDespitePieces(c.subject.allTaints(), markHarmless)}}
}

func typeOfArgument(c *libraryCall) *value {
	if c.subject.option(isArgument) == nil {
		return c.in.unknown
	}
	return &value{form: formTypeOf, from: c.subject}
}

var scalarTypes = text.WordSet("int float bool")

func checkInstance(c *libraryCall) *value {
	if scalarTypes[c.other().text] {
		return check(c.subject, markHarmless, 0)
	}
	return c.in.unknown
}

// deniedCharacters says what it shows that a text holds none of the characters.
func deniedCharacters(characters *value) marks {
	return deniedMarks(func(sample string) bool { return strings.ContainsAny(sample, characters.wording()) })
}

// equal compares two values. A caller's text that equals a constant is that constant.
func (in *interpreter) equal(a, b *value) *value {
	if a.kind == isScalar || len(b.taints) > 0 && len(a.taints) == 0 || b.tests != nil || b.form == formTypeOf {
		a, b = b, a // what is tested comes first
	}
	if holds := in.decideEqual(a, b); holds != maybe {
		return in.boolean(holds == surely)
	}
	if a.form == formTypeOf {
		switch name, _ := b.exact(); name {
		case "number", "boolean":
			return check(a.from, markScalar, 0)
		case "string":
			return check(a.from, markString, 0)
		}
	}
	return in.checkEqual(a, b)
}

// decideEqual says whether two values are equal, where both are known.
func (in *interpreter) decideEqual(a, b *value) truth {
	textA, exactA := a.exact()
	textB, exactB := b.exact()
	switch {
	case exactA && exactB && (a.selector || b.selector):
		in.noteSelector(a)
		in.noteSelector(b)
		return truthOf(textA == textB)
	case a.unsure || b.unsure:
	case exactA && exactB:
		return truthOf(textA == textB)
	case exactA && b.isNull():
		return never
	case a.kind == isScalar && b.kind == isScalar && a.truth() != maybe && b.truth() != maybe:
		return truthOf(a.text == b.text)
	}
	return maybe
}

// checkEqual says what it would show about a caller's text that a equals b.
func (in *interpreter) checkEqual(a, b *value) *value {
	textB, exactB := b.exact()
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
	if content, ok := item.exact(); ok && item.selector && container.kind == isList {
		mayEqual := func(v *value) bool {
			other, ok := v.exact()
			return !ok || other == content
		}
		if items := container.box.items; len(items) > 0 && !slices.ContainsFunc(items, mayEqual) {
			return in.boolean(false)
		}
	}
	if len(container.allTaints()) > 0 {
		return check(container, 0, absenceMarks(item.wording()))
	} else if len(item.allTaints()) == 0 {
		return in.unknown
	}
	if container.option(isText) != nil { // c in ";|&", for each character
		return check(item, 0, deniedCharacters(container))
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
func containedMarks(v *value) marks {
	if slices.ContainsFunc(v.allTaints(), func(t taint) bool { return t.marks.has(markNormalised) }) {
		return dangerPath.harmless() | dangerOption.harmless()
	}
	return dangerPath.doubted() | markNoRoot
}

func (in *interpreter) startsWith(subject, prefix *value) *value {
	taints := subject.allTaints()
	if len(taints) == 0 {
		if spelled, ok := subject.exact(); ok && subject.selector {
			if start, ok := prefix.exact(); ok {
				return in.boolean(strings.HasPrefix(spelled, start))
			}
		}
		return in.unknown
	}
	var ifTrue, ifFalse marks
	for _, option := range in.elementsOrSelf(prefix) {
		content, m := option.wording(), taints[0].marks
		switch _, authority, isURL := strings.Cut(content, "://"); {
		case content == "-":
			return &value{tests: &tests{ifFalse: factsDespitePieces(taints, dangerOption.harmless())}}
		case content == "--":
			ifFalse |= dangerOption.doubted()
		case strings.HasPrefix(content, "..") && m.has(markRelative):
			ifFalse |= dangerPath.harmless()
		case strings.HasPrefix(content, ".."):
			ifFalse |= dangerPath.doubted()
		case content == "/" || content == `\`:
			ifTrue, ifFalse = ifTrue|dangerOption.harmless(), ifFalse|markNoRoot
		case isURL && strings.Contains(authority, "/"):
			ifTrue |= dangerHost.harmless() | dangerOption.harmless()
		case isURL && authority != "":
			ifTrue |= dangerHost.doubted() | dangerOption.harmless()
		case m.has(markComponents) || !isURL && endsInSeparator(option):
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

func factsDespitePieces(taints []taint, m marks) []fact {
	return (&value{taints: remark(taints, 0, markPiece)}).factsAbout(m)
}

var checkWords = text.WordSet(`validate validated valid sanitize sanitise sanitized escape safe secure allowed
	verify assert guard`)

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
	if !text.AnyIn(words, checkWords) {
		return
	}
	var m marks
	for d, topic := range dangerTopics {
		if text.AnyIn(words, topic) {
			m |= danger(d).doubted()
		}
	}
	if m == 0 {
		m = markDoubted
	}
	in.assume(subject.factsAbout(m))
}
