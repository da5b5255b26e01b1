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

// callText models the calls that build, cut and quote text.
func (in *interpreter) callText(c *invocation) *value {
	subject, rest := c.operands()
	switch c.name {
	case syntax.Format, "format", "formatted", "Sprintf", "format_map":
		if c.isStatic() && len(c.args) > 0 {
			return in.format(subject, c.args[1:], c.at, c.scope)
		} else if subject.kind == isText {
			return in.format(subject, c.args, c.at, c.scope)
		}
	case "substitute", "safe_substitute":
		if template := argAt(subject.args, 0); template != nil {
			return in.format(textValue(dollarHole().ReplaceAllString(template.wording(), "{$1$2}")), c.args, c.at, c.scope)
		}
	case "Sprint", "Sprintln":
		return in.concatEach(c.at, positional(c.args)...)
	case syntax.Tagged:
		if tag := subject.text; tag == "dedent" || tag == "raw" || tag == "outdent" || strings.HasPrefix(tag, "stripIndent") {
			return c.arg(1)
		}
		return in.unknown // sql`…` and $`…` bind or quote their parts
	case "StringBuilder", "StringBuffer":
		if subject.kind == isScalar || len(c.args) == 0 {
			return textValue("").blurred()
		}
		return subject
	case "new", "with_capacity":
		if c.owner() == "String" {
			return textValue("").blurred()
		}
	case "append", "push_str", "push", "WriteString", "concat":
		if subject.kind == isText && !c.isStatic() {
			return in.appendText(c, subject, rest)
		} else if c.name == "push" && c.language() == langRust && len(c.arg(0).taints) > 0 { // lists were dealt with, so it is a PathBuf
			in.assign(c.at.node.Kid(0).Kid(0), in.joinPath([]*value{subject, c.arg(0)}, markUnderBase, c.at).marked(markComponents), c.scope)
			return in.unknown
		}
	case "Fprintf":
		if subject.kind == isText && len(rest) > 0 {
			in.assign(c.argNode(0), in.concat(c.at, subject, in.format(rest[0], c.args[2:], c.at, c.scope)), c.scope)
			return in.unknown
		}
	case "join", "Join":
		return in.join(c, subject, rest)
	case "split", "Split", "SplitN", "Fields", "split_whitespace", "splitlines", "rsplit", "partition":
		if taints := subject.allTaints(); len(taints) > 0 {
			return &value{taints: remark(taints, markSplit|markPiece, markPrefixed)}
		}
	case "replace", "replaceAll", "Replace", "ReplaceAll", "sub", "ReplaceAllString", "replace_all":
		return in.replace(c, subject, rest)
	case "removeprefix", "removesuffix", "TrimPrefix", "TrimSuffix":
		text, known := subject.exact()
		if end, ok := c.arg(len(c.args) - 1).exact(); known && ok && (c.name == "removeprefix" || c.name == "TrimPrefix") {
			return textValue(strings.TrimPrefix(text, end))
		} else if known && ok {
			return textValue(strings.TrimSuffix(text, end))
		} else if c.language() == langPython {
			return subject
		}
	case "substring", "substr", "slice", "charAt", "splitext", "Cut", "CutPrefix", "CutSuffix", "substringBefore", "substringAfter":
		return subject.derived(markPiece)
	}
	if marks := quotingMarks(c); marks != 0 {
		return listOf(append(rest, subject)...).derived(marks)
	} else if !keepsText()[c.name] && c.name != "dedent" {
		return nil
	}
	return in.keptText(c, subject)
}

func (in *interpreter) keptText(c *invocation, subject *value) *value {
	if text, ok := subject.exact(); ok {
		switch name := strings.ToLower(c.name); {
		case strings.Contains(name, "lower"):
			return textValue(strings.ToLower(text))
		case strings.Contains(name, "upper"):
			return textValue(strings.ToUpper(text))
		case name == "trim" || name == "strip" || name == "trimspace":
			return textValue(strings.TrimSpace(text))
		}
	}
	switch taints := subject.allTaints(); {
	case subject.kind == isArgument && subject.taints[0].origin.parent == nil:
		return subject // all the arguments, on their way to being decoded again
	case c.name == "stringify" || c.name == "dumps" || c.name == "Quote" || c.name == "Marshal":
		return subject.derived(dangerCode.harmless())
	case len(taints) > 0 && taints[0].marks.has(markComponents) && strings.Contains(strings.ToLower(c.name), "str"):
		return &value{taints: remark(taints, 0, markComponents)}
	case len(taints) > 0 || subject.option(isText) != nil:
		return subject
	case c.name == "decode" && len(c.arg(0).taints) > 0: // a decoder's
		return c.arg(0)
	}
	return nil
}

// quotingMarks knows the library functions that make text safe for one purpose.
func quotingMarks(c *invocation) marks {
	from := func(words ...string) bool {
		return c.receiver.comesFrom(func(name string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
		})
	}
	const encoded = markHarmless &^ (1<<dangerOption | 1<<dangerDecode)
	switch c.name {
	case "quote", "Quote", "escape", "shellescape", "shell-escape", "shellEscape", "shell-quote", "try_quote", "list2cmdline":
		switch {
		case from("shlex", "shell", "pipes", "shescape") || strings.HasPrefix(c.name, "shell"):
			return dangerShell.harmless()
		case from("urllib"):
			return encoded &^ dangerPath.harmless()
		case from("sql", "conn", "pool", "db"):
			return dangerSQL.harmless()
		}
	case "encodeURIComponent", "QueryEscape", "PathEscape", "quote_plus", "urlencode", "URLSearchParams":
		return encoded &^ (dangerShell.harmless() | dangerSQL.harmless())
	case "encode":
		if from("urlencod") {
			return encoded
		}
	case "escapeId", "escapeIdentifier", "escapeLiteral", "escape_string", "QuoteIdentifier", "QuoteLiteral", "quote_ident", "Identifier", "Literal", "Sanitize", "enquoteIdentifier", "enquoteLiteral":
		return dangerSQL.harmless()
	case "repr":
		return dangerCode.harmless()
	case "secure_filename", "sanitize-filename", "sanitize_filename", "filenamify", "slugify", "SecureJoin", "safe_join":
		return dangerPath.harmless()
	}
	return 0
}

// appendText also stores the result, since builders change in place.
func (in *interpreter) appendText(c *invocation, text *value, rest []*value) *value {
	joined := in.concatEach(c.at, append([]*value{text}, rest...)...)
	target := c.at.node.Kid(0).Kid(0)
	for target.Is(syntax.Call) {
		target = target.Kid(0).Kid(0)
	}
	if c.name != "concat" {
		in.assign(target, joined, c.scope)
	}
	return joined
}

func (in *interpreter) join(c *invocation, subject *value, rest []*value) *value {
	list, separator := subject, c.arg(len(c.args)-1)
	switch owner := c.owner(); {
	case c.isStatic() && owner == "shlex":
		return subject.derived(dangerShell.harmless())
	case c.isStatic() && owner == "String" && len(rest) > 0:
		list, separator = in.flattened(rest, false), subject
	case c.isStatic() && owner != "strings" || c.language() == langRust && subject.option(isList) == nil:
		return nil // of paths
	case c.language() == langPython:
		list, separator = c.arg(0), subject
	}
	return in.joinText(list, separator, c.at)
}

func (in *interpreter) joinText(list, separator *value, at place) *value {
	var parts []*value
	for i, item := range in.elements(list) {
		if i > 0 {
			parts = append(parts, separator)
		}
		parts = append(parts, item)
	}
	joined := in.concatEach(at, parts...)
	joined.taints = remark(joined.taints, 0, markPiece)
	return joined
}

var formatHole = text.LazyRegexp(`%(?:\((\w+)\))?[-+# 0-9.\[\]$]*([a-zA-Z%])|\{\{|\}\}|\{(\w*)[^{}]*\}`)

var dollarHole = text.LazyRegexp(`\$(?:(\w+)|\{(\w+)\})`)

// format fills the holes of a printf or {} pattern.
func (in *interpreter) format(pattern *value, args []arg, at place, scope *scope) *value {
	text, values := pattern.wording(), positional(args)
	usesBraces := at.file.language == langRust || at.file.language == langPython && at.node.Is(syntax.Call) || at.node.Kid(0).Kid(0).LastName() == "MessageFormat"
	var parts []*value
	from, next := 0, 0
	in.steps += len(text) / 8
	for _, m := range formatHole().FindAllStringSubmatchIndex(text, -1) {
		hole := text[m[0]:m[1]]
		if usesBraces == (hole[0] == '%') {
			continue
		}
		parts, from = append(parts, textValue(text[from:m[0]])), m[1]
		name := text[max(m[2], m[6], 0):max(m[3], m[7], 0)]
		var value *value
		switch position, err := strconv.Atoi(name); {
		case hole == "%%" || hole == "{{" || hole == "}}":
			value = textValue(hole[:1])
		case hole == "%n":
			value = textValue("\n")
		case name != "" && err != nil:
			value = in.namedHole(name, args, at, scope)
		case name != "":
			value = argAt(args, position)
		case next < len(values):
			value = values[next]
			next++
		}
		if value == nil || hole[len(hole)-1] == 'd' {
			value = in.unknown
		}
		parts = append(parts, value)
	}
	parts = append(parts, textValue(text[from:]))
	if len(pattern.allTaints()) > 0 || text == hole {
		parts = slices.Concat([]*value{pattern}, values)
	}
	return in.concatEach(at, parts...)
}

func (in *interpreter) namedHole(name string, args []arg, at place, scope *scope) *value {
	if v := argAt(args, -1, name); v != nil {
		return v
	} else if at.file.language == langRust {
		return in.lookup(name, scope)
	} else if source := argAt(args, -1, rest); source != nil {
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
	case subject.kind == isRegexp:
		subject, old = rest[0], subject
	case c.name == "replaceAll" && c.language() == langJava:
		old = asRegexp(old)
	}
	text, known := subject.exact()
	from, literal := old.exact()
	if to, ok := replacement.exact(); known && ok {
		if literal && from != "" && len(text)*len(to) < limits.SourceTextBytes {
			return textValue(strings.ReplaceAll(text, from, to))
		} else if renamed, done := in.replaceInName(c, text, old, to); done {
			return textValue(renamed)
		}
	}
	if len(subject.allTaints()) == 0 {
		return in.concat(c.at, subject, textValue(hole), replacement.derived(0))
	}
	replaced := subject.derived(in.replacementMarks(old, replacement.wording()))
	replaced.kind, replaced.text = isText, subject.wording()
	return replaced
}

var groupReference = text.LazyRegexp(`[\\$](\d)`)

// replaceInName applies a regular expression to a short text, as code does that turns a class's name into a tool's.
// It gives up on flags, counts and references that it does not know, since a wrong name is worse than a gap.
func (in *interpreter) replaceInName(c *invocation, name string, pattern *value, replacement string) (string, bool) {
	const longest, cost = 64, 200
	source := pattern.text
	if pattern.kind != isRegexp || name == "" || max(len(name), len(source), len(replacement)) > longest || strings.Contains(source, "{") ||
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
		known = strings.HasSuffix(written, "/g") || strings.HasSuffix(written, "/") && len(compiled.FindAllString(name, 2)) < 2
	}
	return compiled.ReplaceAllString(name, groupReference().ReplaceAllString(replacement, "$${$1}")), known
}

// replacePairs models Go's strings.Replacer.
func (in *interpreter) replacePairs(text *value, pairs []*value) *value {
	var marks marks
	for i := 1; i < len(pairs); i += 2 {
		marks |= in.replacementMarks(pairs[i-1], pairs[i].wording())
	}
	return text.derived(marks)
}

// callPath models the calls that join and normalise paths and URLs.
func (in *interpreter) callPath(c *invocation) *value {
	subject, rest := c.operands()
	parts, owner := append([]*value{subject}, rest...), c.owner()
	switch c.name {
	case "join", "Join", "joinpath", "resolve":
		switch language := c.language(); {
		case owner == "Promise" || c.arg(0).kind == isClass || c.receiver.comesFrom(isContainer) || c.receiver == nil && language == langPython:
			return nil
		case language == langGo || language == langJavaScript && c.name == "join":
			return in.joinPath(parts, 0, c.at).marked(markNormalised)
		case language == langJavaScript || language == langPython && c.name == "resolve":
			return in.joinPath(parts, markUnderBase, c.at).marked(markNormalised)
		case c.isStatic():
			return in.joinPath(parts, markUnderBase, c.at)
		}
		return in.joinPath(parts, markUnderBase, c.at).marked(markComponents)
	case "Path", "PurePath", "File":
		return in.joinPath(parts, markUnderBase, c.at).marked(markComponents)
	case "get", "of", "new", "from":
		if c.isStatic() && strings.HasPrefix(owner, "Path") {
			return in.joinPath(parts, 0, c.at).marked(markComponents)
		}
	case "toPath", "as_path", "to_path_buf":
		return subject.marked(markComponents)
	case "normalize", "normpath", "abspath", "realpath", "realpathSync", "Clean", "Abs", "EvalSymlinks", "canonicalize", "toRealPath", "getCanonicalFile":
		if subject.wording() == "/"+hole && c.name == "Clean" { // no .. climbs above the root
			return subject.marked(markNormalised | markNoParent)
		}
		return subject.marked(markNormalised)
	case "getCanonicalPath":
		return &value{taints: remark(subject.allTaints(), markNormalised, markComponents)}
	case "dirname", "Dir", "parent", "getParent", "with_suffix", "with_extension":
		return subject
	case "relative", "Rel", "relpath", "relativize":
		return listOf(parts...).derived(markRelative | markNormalised)
	case "basename", "Base", "file_name", "getFileName", "getName":
		return subject.derived(dangerPath.harmless())
	case "extname", "Ext", "extension":
		return in.unknown
	case "URL", "URI", "Url", "urljoin", "urlparse", "urlsplit", "create", "parse", "Parse", "ParseRequestURI", "Request", "JoinPath":
		if c.name == "parse" && owner == "path" { // its name and base hold no folder
			return subject.derived(markPiece | markComponents)
		}
		return in.address(c, subject, rest)
	case "ResolveReference":
		return resolvedURL(subject, c.arg(0))
	case "Hostname", "getHost", "host_str", "host", "domain":
		if len(subject.taints) > 0 {
			return subject.derived(markHostName)
		}
	}
	return nil
}

func (in *interpreter) address(c *invocation, subject *value, rest []*value) *value {
	if !c.isStatic() || len(c.name) > len("Url") && !strings.Contains(strings.ToLower(c.owner()+c.name), "ur") && c.name != "Request" {
		return nil
	}
	switch {
	case c.name == "JoinPath":
		return subject
	case c.name == "urljoin" && len(rest) > 0:
		return resolvedURL(subject, rest[0])
	case c.name == "URL" && len(rest) > 0:
		return resolvedURL(rest[0], subject)
	}
	return subject.derived(0)
}

// resolvedURL may be either: an absolute reference replaces the base.
func resolvedURL(base, reference *value) *value {
	return either(base.derived(0), reference.derived(dangerHost.doubted()))
}

func (v *value) marked(marks marks) *value {
	if v.box != nil && len(v.allTaints()) > 0 {
		return v.derived(marks)
	} else if len(v.taints) == 0 {
		return v
	}
	v = v.copy()
	v.taints = remark(v.taints, marks, 0)
	return v
}

// joinPath gives marks to the parts after the first.
func (in *interpreter) joinPath(parts []*value, marks marks, at place) *value {
	if first := parts[0]; len(parts) > 1 && first.called && strings.Contains(strings.ToLower(first.text), "wd") {
		parts = parts[1:] // the working folder confines nothing, and is not meant to
	}
	if len(parts) == 1 {
		return parts[0]
	}
	pieces := parts[:1:1]
	for _, part := range parts[1:] {
		pieces = append(pieces, textValue("/"), part.marked(marks))
	}
	joined := in.concat(at, pieces...)
	joined.taints = remark(joined.taints, 0, markNormalised)
	return joined
}
