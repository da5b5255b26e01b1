// This file models the comparisons, searches and library tests that check tainted text.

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
		return &value{form: formSearch, implies: c.in.contains(c.subject, c.other()).implies}
	}},
	{inAny, "ContainsAny", func(c *libraryCall) *value { return checkResult(c.subject, 0, deniedCharacters(c.other())) }},
	{inAny, "equals equalsIgnoreCase EqualFold eq", func(c *libraryCall) *value {
		return c.in.equal(c.subject, c.other())
	}},

	// Classes of characters, and types.
	{inAny, `isalnum isalpha isdigit isdecimal isnumeric isidentifier isInteger isSafeInteger isFinite
		is_alphanumeric is_ascii_alphanumeric is_ascii_digit isLetterOrDigit IsLetter IsDigit`, checkCharacters},
	{inAny, "isIP isIPv4 isIPv6", checks(markSanitized&^dangerHost.sanitized(), 0)}, // the address may be an internal one
	{inAny, syntax.TypeOf, typeOfArgument},
	{inAny, "isNaN", builtin(checks(0, markSanitized))}, // not Number.isNaN, which is false for any text
	{inAny, "isinstance", checkInstance},

	// Paths and hosts.
	{inAny, "isAbsolute isabs IsAbs is_absolute", checks(dangerOption.sanitized(), markNoRoot)},
	{inAny, "IsLocal ValidPath", checks(dangerPath.sanitized(), 0)},
	{inAny, "is_relative_to strip_prefix", func(c *libraryCall) *value {
		return c.subject.implying(checkResult(c.subject, containedMarks(c.subject), 0).implies)
	}},
	{inAny, "relative_to", func(c *libraryCall) *value { // it throws if the path is outside
		c.in.assume(c.subject.factsAbout(containedMarks(c.subject)))
		return c.subject
	}},
	{inAny, "commonpath", func(c *libraryCall) *value {
		return &value{text: c.name, called: true, taints: c.subject.allTaints()}
	}},
	{inAny, "ip_address ParseIP gethostbyname getaddrinfo LookupIP getByName lookup", func(c *libraryCall) *value {
		c.in.assume(c.subject.factsAbout(dangerHost.weakCheck()))
		return nil
	}},
}

// checks models a test that shows something about its subject when it is true, and when it is false.
func checks(ifTrue, ifFalse marks) callModel {
	return func(c *libraryCall) *value { return checkResult(c.subject, ifTrue, ifFalse) }
}

var regexpLibraries = text.WordSet("re regexp Pattern Regex")

func compileRegexp(c *libraryCall) *value {
	if !regexpLibraries[c.owner()] {
		return nil
	}
	return asRegexp(c.subject)
}

// checkSuffix treats a test of a suffix as a check only on a host name, where the suffix names the domain.
func checkSuffix(c *libraryCall) *value {
	if taints := c.subject.taints; len(taints) > 0 && taints[0].marks.has(markHostName) {
		return checkResult(c.subject, dangerHost.sanitized(), dangerHost.weakCheck())
	}
	return c.in.unknown
}

// checkCharacters treats a test of a class of characters as a sanitizer, even on a substring: code applies it to each
// character in a loop.
func checkCharacters(c *libraryCall) *value {
	return &value{implies: &branchFacts{ifTrue: factsAboutWhole(c.subject.allTaints(), markSanitized)}}
}

func typeOfArgument(c *libraryCall) *value {
	if c.subject.alternative(kindArgument) == nil {
		return c.in.unknown
	}
	return &value{form: formTypeOf, from: c.subject}
}

var scalarTypes = text.WordSet("int float bool")

func checkInstance(c *libraryCall) *value {
	if scalarTypes[c.other().text] {
		return checkResult(c.subject, markSanitized, 0)
	}
	return c.in.unknown
}

// deniedCharacters returns the marks of a text that holds none of the characters.
func deniedCharacters(characters *value) marks {
	return deniedMarks(func(sample string) bool { return strings.ContainsAny(sample, characters.bestText()) })
}

// equal evaluates a == b. Tainted text that equals a constant is sanitized.
func (in *interpreter) equal(a, b *value) *value {
	if a.kind == kindScalar || len(b.taints) > 0 && len(a.taints) == 0 || b.implies != nil || b.form == formTypeOf {
		a, b = b, a // what is tested comes first
	}
	if holds := in.decideEqual(a, b); holds != undecided {
		result := in.boolean(holds == alwaysTrue)
		result.selector = in.script != nil && (a.selector || b.selector)
		return result
	}
	if in.script != nil && a.implies == nil {
		return in.narrows(a, b, "", "")
	} else if a.form == formTypeOf {
		switch name, _ := b.exact(); name {
		case "number", "boolean":
			return checkResult(a.from, markScalar, 0)
		case "string":
			return checkResult(a.from, markString, 0)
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
		in.flow.noteComparison(a, b)
		return truthOf(textA == textB)
	case exactA && exactB && (in.flow.isNameOfTool(a) || in.flow.isNameOfTool(b)):
		return truthOf(textA == textB)
	case a.uncertain || b.uncertain:
	case exactA && exactB:
		return truthOf(textA == textB)
	case exactA && b.isNull():
		return alwaysFalse
	case a.kind == kindScalar && b.kind == kindScalar && a.truth() != undecided && b.truth() != undecided:
		return truthOf(a.text == b.text)
	}
	return undecided
}

// checkEqual returns the unknown result of a == b, with the facts that it establishes.
func (in *interpreter) checkEqual(a, b *value) *value {
	textB, exactB := b.exact()
	switch {
	case b.isTrue() || b.kind == kindScalar && a.form != formSearch && strings.IndexAny(b.text, "123456789") == 0: // isIP(x) == 4
		return in.unknown.implying(a.implies)
	case b.kind == kindScalar || exactB && textB == "" && a.implies != nil:
		if a.form == formSearch && b.text == "0" {
			return in.unknown
		}
		return in.unknown.implying(a.implies.negated())
	case a.form == formSearch: // == -1
		return in.unknown.implying(a.implies.negated())
	case a.text == "commonpath" && a.called:
		return checkResult(a, containedMarks(a), 0)
	case len(a.taints) > 0 && len(b.taints) > 0: // x == basename(x)
		return checkResult(listOf(a, b), (a.taints[0].marks^b.taints[0].marks)&markSanitized, 0)
	case len(a.taints) == 0 || exactB && (textB == "" || textB == ".." || textB == "."):
		return in.unknown
	case a.taints[0].marks.has(markNormalised): // p == root, beside a prefix test that decides
		return in.unknown
	case b.alternative(kindText) != nil || a.taints[0].marks.has(markHostName):
		return checkResult(a, markSanitized, 0)
	}
	return in.unknown
}

func (in *interpreter) compareIndex(operator string, left *value) *value {
	if left.form != formSearch {
		return in.unknown
	} else if operator[0] == '<' {
		return in.unknown.implying(left.implies.negated())
	}
	return in.unknown.implying(left.implies)
}

// contains models both a search in tainted text and a look-up of that text in a list.
func (in *interpreter) contains(container, item *value) *value {
	if in.script != nil && container.listing() != nil {
		return in.narrows(container, item, "*", "*")
	} else if in.script != nil {
		return in.narrows(item, container, "", "")
	} else if container.text == "parents" && len(container.taints) > 0 {
		return checkResult(container, containedMarks(container), 0)
	}
	if name, ok := item.exact(); ok && item.selector && container.surelyLacks(name) {
		return in.boolean(false)
	}
	if len(container.allTaints()) > 0 {
		return checkResult(container, 0, absenceMarks(item.bestText()))
	} else if len(item.allTaints()) == 0 {
		return in.unknown
	}
	if container.alternative(kindText) != nil { // c in ";|&", for each character
		return checkResult(item, 0, deniedCharacters(container))
	}
	return checkResult(item, markSanitized, dangerHost.weakCheck()) // an allowlist, or else a denylist
}

// absenceMarks returns the marks of a text that does not contain the needle.
func absenceMarks(needle string) marks {
	switch needle {
	case "..", "../":
		return markNoParent | dangerPath.weakCheck()
	case "/":
		return dangerPath.sanitized()
	case ";", "|", "&", "`", "$", "$(", "&&":
		return dangerShell.weakCheck() | dangerSQL.weakCheck()
	case "'", `"`, "--":
		return dangerSQL.weakCheck()
	case "localhost", "127.0.0.1":
		return dangerHost.weakCheck()
	}
	return 0
}

// containedMarks returns the marks of a path that is inside a folder by its components. That sanitizes it only if it
// was normalised first.
func containedMarks(v *value) marks {
	if slices.ContainsFunc(v.allTaints(), func(t taint) bool { return t.marks.has(markNormalised) }) {
		return dangerPath.sanitized() | dangerOption.sanitized()
	}
	return dangerPath.weakCheck() | markNoRoot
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
		content, m := option.bestText(), taints[0].marks
		switch _, authority, isURL := strings.Cut(content, "://"); {
		case content == "-":
			return &value{implies: &branchFacts{ifFalse: factsAboutWhole(taints, dangerOption.sanitized())}}
		case content == "--":
			ifFalse |= dangerOption.weakCheck()
		case strings.HasPrefix(content, "..") && m.has(markRelative):
			ifFalse |= dangerPath.sanitized()
		case strings.HasPrefix(content, ".."):
			ifFalse |= dangerPath.weakCheck()
		case content == "/" || content == `\`:
			ifTrue, ifFalse = ifTrue|dangerOption.sanitized(), ifFalse|markNoRoot
		case isURL && strings.Contains(authority, "/"):
			ifTrue |= dangerHost.sanitized() | dangerOption.sanitized()
		case isURL && authority != "":
			ifTrue |= dangerHost.weakCheck() | dangerOption.sanitized()
		case m.has(markComponents) || !isURL && endsInSeparator(option):
			ifTrue |= containedMarks(subject)
		case hasHole(content) || strings.HasPrefix(content, "/"):
			ifTrue |= dangerPath.weakCheck() | dangerHost.weakCheck() // /srv/data is a prefix of /srv/data-old too
		case content != "" && text.IsAlphanum(content[0]):
			ifTrue |= dangerOption.sanitized() | dangerSQL.weakCheck() | dangerShell.weakCheck()
		}
	}
	return checkResult(subject, ifTrue, ifFalse)
}

// endsInSeparator accepts one alternative of several, as in: root.endsWith("/") ? root : root + "/".
func endsInSeparator(v *value) bool {
	return slices.ContainsFunc(v.alternatives(), func(alt *value) bool { return strings.HasSuffix(alt.bestText(), "/") })
}

// factsAboutWhole returns facts about the origins of the taints, although only a substring was checked.
func factsAboutWhole(taints []taint, m marks) []fact {
	return (&value{taints: withMarks(taints, 0, markSubstring)}).factsAbout(m)
}

var checkWords = text.WordSet(`validate validated valid sanitize sanitise sanitized escape safe secure allowed
	verify assert guard`)

// assumeCheckByName treats a call with a name such as validate or sanitize as a weak check of its first argument.
func (in *interpreter) assumeCheckByName(c *invocation) {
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
			m |= danger(d).weakCheck()
		}
	}
	if m == 0 {
		m = markWeakCheck
	}
	in.assume(subject.factsAbout(m))
}
