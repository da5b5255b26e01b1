// This file models the library calls that build, cut and quote text.

package source

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

var textModels = []libraryFunction{
	{inAny, syntax.Format + " format formatted Sprintf format_map", formatText},
	{inAny, "substitute safe_substitute", fillTemplate},
	{inAny, "Sprint Sprintln", func(c *libraryCall) *value { return c.in.concat(c.at, positional(c.args)...) }},
	{inAny, syntax.Tagged, taggedTemplate},
	{inAny, "StringBuilder StringBuffer", newBuilder},
	{inAny, "new with_capacity", newString},
	{inAny, "append push_str push WriteString concat", appendText},
	{inRust, "push", pushPath},
	{inAny, "Fprintf", printToBuilder},
	{inAny, "join Join", joinList},
	{inAny, "split Split SplitN Fields split_whitespace splitlines rsplit partition", splitText},
	{inAny, "replace replaceAll Replace ReplaceAll sub ReplaceAllString replace_all", func(c *libraryCall) *value {
		return c.in.replace(c.invocation, c.subject, c.rest)
	}},
	{inAny, "removeprefix TrimPrefix", trims(strings.TrimPrefix)},
	{inAny, "removesuffix TrimSuffix", trims(strings.TrimSuffix)},
	{inPython, "removeprefix removesuffix TrimPrefix TrimSuffix", returnsSubject},
	{inAny, "substring substr slice charAt splitext Cut CutPrefix CutSuffix substringBefore substringAfter",
		derives(markSubstring)},
}

// percentEncoded are the marks of percent-encoded text. A leading "-" survives the encoding.
const percentEncoded = markSanitized &^ (1<<dangerOption | 1<<dangerDecode)

// anyQuote are the names that quote for whatever their library is about.
const anyQuote = "quote Quote escape try_quote list2cmdline"

// quotingModels are the functions that make text safe for some purposes.
var quotingModels = []libraryFunction{
	{inAny, "shellescape shell-escape shellEscape shell-quote", quotes(dangerShell.sanitized())},
	{inAny, anyQuote, quotesFrom(dangerShell.sanitized(), "shlex", "shell", "pipes", "shescape")},
	{inAny, anyQuote, quotesFrom(percentEncoded&^dangerPath.sanitized(), "urllib")},
	{inAny, anyQuote, quotesFrom(dangerSQL.sanitized(), "sql", "conn", "pool", "db")},
	{inAny, "encodeURIComponent QueryEscape PathEscape quote_plus urlencode URLSearchParams",
		quotes(percentEncoded &^ (dangerShell.sanitized() | dangerSQL.sanitized()))},
	{inAny, "encode", quotesFrom(percentEncoded, "urlencod")},
	{inAny, `escapeId escapeIdentifier escapeLiteral escape_string QuoteIdentifier QuoteLiteral quote_ident Identifier
		Literal Sanitize enquoteIdentifier enquoteLiteral`, quotes(dangerSQL.sanitized())},
	{inAny, "repr", quotes(dangerCode.sanitized())},
	{inAny, "secure_filename sanitize-filename sanitize_filename filenamify slugify SecureJoin safe_join",
		quotes(dangerPath.sanitized())},
}

// textPropagators are the functions whose result holds the text of their subject.
var textPropagators = []libraryFunction{
	{inAny, "lower toLowerCase ToLower to_lowercase", rewrites(strings.ToLower)},
	{inAny, "upper toUpperCase ToUpper to_uppercase", rewrites(strings.ToUpper)},
	{inAny, "trim Trim strip TrimSpace", rewrites(strings.TrimSpace)},
	{inAny, `str String string bytes byte toString to_string to_str to_string_lossy display valueOf from encode decode
		getBytes as_bytes trim_matches trim_start_matches trim_end_matches trim_start trim_end lstrip rstrip trimStart
		trimEnd TrimPrefix TrimSuffix TrimLeft TrimRight expanduser expandvars ExpandEnv untildify fspath FromSlash
		ToSlash fileURLToPath pathToFileURL unquote unquote_plus decodeURIComponent decodeURI encodeURI QueryUnescape
		PathUnescape b64decode urlsafe_b64decode DecodeString atob fromhex unhexlify decompress BytesIO StringIO
		NewReader NewBuffer NewBufferString ByteArrayInputStream StringReader ObjectInputStream XMLDecoder text SQL
		Marshal dumps stringify Quote from_utf8 from_utf8_lossy toAbsolutePath absolute toURL toURI toFile compile
		dedent`, keepText},
}

func formatText(c *libraryCall) *value {
	switch {
	case c.isStatic() && len(c.args) > 0:
		return c.in.format(c.subject, c.args[1:], c.at, c.scope)
	case c.subject.kind == kindText:
		return c.in.format(c.subject, c.args, c.at, c.scope)
	}
	return nil
}

// fillTemplate models Python's string.Template.
func fillTemplate(c *libraryCall) *value {
	template := argAt(c.subject.args, 0)
	if template == nil {
		return nil
	}
	pattern := dollarHole().ReplaceAllString(template.bestText(), "{$1$2}")
	return c.in.format(textValue(pattern), c.args, c.at, c.scope)
}

// layoutTags only change the indentation or the escapes of a template.
var layoutTags = text.WordSet("dedent raw outdent")

// taggedTemplate keeps the text under a tag that only lays it out. Others, like sql`…` and $`…`, bind or quote
// their parts.
func taggedTemplate(c *libraryCall) *value {
	if tag := c.subject.text; layoutTags[tag] || strings.HasPrefix(tag, "stripIndent") {
		return c.arg(1)
	}
	return c.in.unknown
}

func newBuilder(c *libraryCall) *value {
	if c.subject.kind == kindScalar || len(c.args) == 0 {
		return textValue("").asUncertain()
	}
	return c.subject
}

func newString(c *libraryCall) *value {
	if c.owner() != "String" {
		return nil
	}
	return textValue("").asUncertain()
}

// appendText also stores the result, since builders change in place.
func appendText(c *libraryCall) *value {
	if c.subject.kind != kindText || c.isStatic() {
		return nil
	}
	joined := c.in.concat(c.at, c.all()...)
	builder := c.at.node.Kid(0).Kid(0)
	for builder.Is(syntax.Call) {
		builder = builder.Kid(0).Kid(0)
	}
	if c.name != "concat" {
		c.in.assign(builder, joined, c.scope)
	}
	return joined
}

// pushPath models PathBuf::push. Earlier rows have handled lists and text.
func pushPath(c *libraryCall) *value {
	if len(c.arg(0).taints) == 0 {
		return nil
	}
	c.storeInReceiver(c.in.joinPath([]*value{c.subject, c.arg(0)}, markUnderBase, c.at).marked(markComponents))
	return c.in.unknown
}

func printToBuilder(c *libraryCall) *value {
	if c.subject.kind != kindText || len(c.rest) == 0 {
		return nil
	}
	printed := c.in.format(c.rest[0], c.args[2:], c.at, c.scope)
	c.in.assign(c.argNode(0), c.in.concat(c.at, c.subject, printed).firstAlternative(), c.scope)
	return c.in.unknown
}

func joinList(c *libraryCall) *value {
	list, separator := c.subject, c.arg(len(c.args)-1)
	switch owner := c.owner(); {
	case c.isStatic() && owner == "shlex":
		return c.subject.derived(dangerShell.sanitized())
	case c.isStatic() && owner == "String" && len(c.rest) > 0:
		list, separator = c.in.flattened(c.rest, false), c.subject
	case c.isStatic() && owner != "strings" || c.language() == langRust && c.subject.alternative(kindList) == nil:
		return nil // it joins paths
	case c.language() == langPython:
		list, separator = c.arg(0), c.subject
	}
	return c.in.joinText(list, separator, c.at)
}

// anySlash are the usual patterns for the separator of paths.
var anySlash = []string{`\/`, `[\\/]`, `[/\\]`, `[\/\\]`, `[\\\/]`}

func splitText(c *libraryCall) *value {
	taints := c.subject.allTaints()
	if len(taints) == 0 {
		return nil
	}
	parts := &value{taints: withMarks(taints, markSplit|markSubstring, markPrefixed)}
	if separator := c.other(); separator.text == "/" || separator.kind == kindRegexp && slices.Contains(anySlash, separator.text) {
		parts.form = formPathParts
	}
	return parts
}

// trims models taking one end off a text, where both are known.
func trims(trim func(whole, end string) string) callModel {
	return func(c *libraryCall) *value {
		whole, wholeKnown := c.subject.exact()
		end, endKnown := c.arg(len(c.args) - 1).exact()
		if !wholeKnown || !endKnown {
			return nil
		}
		return textValue(trim(whole, end))
	}
}

// quotes models a function that makes all its operands safe in the way that the marks say.
func quotes(gained marks) callModel {
	return func(c *libraryCall) *value { return listOf(append(slices.Clip(c.rest), c.subject)...).derived(gained) }
}

// quotesFrom is quotes for a callee that comes from something with one of the hints in its name.
func quotesFrom(gained marks, hints ...string) callModel {
	hasHint := func(name string) bool {
		return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(strings.ToLower(name), hint) })
	}
	return func(c *libraryCall) *value {
		if !c.receiver.comesFrom(hasHint) {
			return nil
		}
		return quotes(gained)(c)
	}
}

// rewrites computes the result for a known text, which may become a tool's name. Any other text is kept.
func rewrites(change func(string) string) callModel {
	return func(c *libraryCall) *value {
		if known, ok := c.subject.exact(); ok {
			return textValue(change(known))
		}
		return keepText(c)
	}
}

var serialisers = text.WordSet("stringify dumps Quote Marshal")

func keepText(c *libraryCall) *value {
	subject := c.subject
	switch taints := subject.allTaints(); {
	case subject.kind == kindArgument && subject.taints[0].origin.parent == nil:
		return subject // all the arguments, on their way to being decoded again
	case serialisers[c.name]:
		return subject.derived(dangerCode.sanitized())
	case len(taints) > 0 && taints[0].marks.has(markComponents) && strings.Contains(strings.ToLower(c.name), "str"):
		return &value{taints: withMarks(taints, 0, markComponents)}
	case len(taints) > 0 || subject.alternative(kindText) != nil:
		return subject
	case c.name == "decode" && len(c.arg(0).taints) > 0: // a decoder's
		return c.arg(0)
	}
	return nil
}

func (in *interpreter) joinText(list, separator *value, at place) *value {
	var parts []*value
	for i, item := range in.elements(list) {
		if i > 0 {
			parts = append(parts, separator)
		}
		parts = append(parts, item)
	}
	joined := in.concat(at, parts...)
	joined.taints = withMarks(joined.taints, 0, markSubstring)
	return joined
}

var formatHole = text.LazyRegexp(`%(?:\((\w+)\))?[-+# 0-9.\[\]$]*([a-zA-Z%])|\{\{|\}\}|\{(\w*)[^{}]*\}`)

var dollarHole = text.LazyRegexp(`\$(?:(\w+)|\{(\w+)\})`)

// format fills the holes of a printf or {} pattern.
func (in *interpreter) format(pattern *value, args []arg, at place, env *scope) *value {
	content, values := pattern.bestText(), positional(args)
	usesBraces := at.file.language == langRust || at.file.language == langPython && at.node.Is(syntax.Call) ||
		at.node.Kid(0).Kid(0).LastName() == "MessageFormat"
	var parts []*value
	from, next := 0, 0
	in.steps += len(content) / 8
	for _, m := range formatHole().FindAllStringSubmatchIndex(content, -1) {
		blank := content[m[0]:m[1]]
		if usesBraces == (blank[0] == '%') {
			continue
		}
		parts, from = append(parts, textValue(content[from:m[0]])), m[1]
		name := content[max(m[2], m[6], 0):max(m[3], m[7], 0)]
		var v *value
		switch position, err := strconv.Atoi(name); {
		case blank == "%%" || blank == "{{" || blank == "}}":
			v = textValue(blank[:1])
		case blank == "%n":
			v = textValue("\n")
		case name != "" && err != nil:
			v = in.namedHole(name, args, at, env)
		case name != "":
			v = argAt(args, position)
		case next < len(values):
			v = values[next]
			next++
		}
		if v == nil || blank[len(blank)-1] == 'd' {
			v = in.unknown
		}
		parts = append(parts, v)
	}
	parts = append(parts, textValue(content[from:]))
	if len(pattern.allTaints()) > 0 || content == hole {
		parts = slices.Concat([]*value{pattern}, values)
	}
	return in.concat(at, parts...)
}

func (in *interpreter) namedHole(name string, args []arg, at place, env *scope) *value {
	if v := argAt(args, -1, name); v != nil {
		return v
	} else if at.file.language == langRust {
		return in.lookup(name, env)
	} else if source := argAt(args, -1, restKey); source != nil {
		return in.member(source, name, at)
	} else if source := argAt(args, 0); source != nil {
		return in.member(source, name, at)
	}
	return nil
}

func (in *interpreter) replace(c *invocation, subject *value, rest []*value) *value {
	if c.owner() == "NewReplacer" {
		return in.replacePairs(c.arg(0), positional(subject.args))
	} else if len(rest) < 2 || c.owner() == "os" {
		return nil
	}
	old, replacement := rest[0], rest[1]
	switch {
	case c.name == "sub" && c.isStatic():
		subject, old, replacement = rest[1], asRegexp(subject), rest[0]
	case c.name == "sub":
		subject, old, replacement = rest[1], subject, rest[0]
	case subject.kind == kindRegexp:
		subject, old = rest[0], subject
	case c.name == "replaceAll" && c.language() == langJava:
		old = asRegexp(old)
	}
	content, known := subject.exact()
	from, literal := old.exact()
	if to, ok := replacement.exact(); known && ok {
		if literal && from != "" && len(content)*len(to) < limits.SourceTextBytes {
			return textValue(strings.ReplaceAll(content, from, to))
		} else if renamed, done := in.replaceInName(c, content, old, to); done {
			return textValue(renamed)
		}
	}
	if len(subject.allTaints()) == 0 {
		return in.concat(c.at, subject, textValue(hole), replacement.derived(0)).firstAlternative()
	}
	replaced := subject.derived(in.replacementMarks(old, replacement.bestText()))
	replaced.kind, replaced.text = kindText, subject.bestText()
	return replaced
}

var groupReference = text.LazyRegexp(`[\\$](\d)`)

// replaceInName applies a regular expression to a short text, as code does that turns a class's name into a tool's.
// It gives up on flags, counts and references that it does not know, since a wrong name is worse than a gap.
func (in *interpreter) replaceInName(c *invocation, name string, pattern *value, replacement string) (string, bool) {
	const longest, cost = 64, 200
	source := pattern.text
	if pattern.kind != kindRegexp || name == "" || max(len(name), len(source), len(replacement)) > longest ||
		strings.Contains(source, "{") ||
		strings.ContainsAny(groupReference().ReplaceAllString(replacement, ""), `$\`) {
		return "", false
	}
	in.steps += cost
	if source == `(?<!^)(?=[A-Z])` { // RE2 cannot look around
		source, replacement = `\B([A-Z])`, replacement+"$1"
	}
	compiled, err := regexp.Compile(source)
	if err != nil {
		return "", false
	}
	known := c.language() == langJava || c.language() == langPython && c.isStatic() && len(c.args) == 3
	if literal := c.argNode(0); c.language() == langJavaScript && literal.Is(syntax.Regexp) {
		written := c.at.file.Text[literal.Start:literal.End]
		known = strings.HasSuffix(written, "/g") ||
			strings.HasSuffix(written, "/") && len(compiled.FindAllString(name, 2)) < 2
	}
	return compiled.ReplaceAllString(name, groupReference().ReplaceAllString(replacement, "$${$1}")), known
}

// replacePairs models Go's strings.Replacer.
func (in *interpreter) replacePairs(content *value, pairs []*value) *value {
	var m marks
	for i := 1; i < len(pairs); i += 2 {
		m |= in.replacementMarks(pairs[i-1], pairs[i].bestText())
	}
	return content.derived(m)
}
