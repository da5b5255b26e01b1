// This file models the library calls that join, normalise and take apart paths and URLs.

package source

import "strings"

var pathModels = []libraryFunction{
	{inAny, "join Join joinpath resolve", joinPathParts},
	{inAny, "Path PurePath File", func(c *libraryCall) *value {
		return c.in.joinPath(c.all(), markUnderBase, c.at).marked(markComponents)
	}},
	{inAny, "get of new from", newPathObject},
	{inAny, "toPath as_path to_path_buf", func(c *libraryCall) *value { return c.subject.marked(markComponents) }},
	{inAny, "Clean", cleanRootedPath},
	{inAny, "normalize normpath Clean EvalSymlinks", func(c *libraryCall) *value { return c.subject.marked(markNormalised) }},
	{inAny, "abspath realpath realpathSync Abs canonicalize toRealPath getCanonicalFile", func(c *libraryCall) *value {
		return c.subject.marked(absolutePath)
	}},
	{inAny, "getCanonicalPath", func(c *libraryCall) *value {
		return &value{taints: withMarks(c.subject.allTaints(), markNormalised, markComponents)}
	}},
	{inAny, "dirname Dir parent getParent with_suffix with_extension", returnsSubject},
	{inAny, "relative Rel relpath relativize", func(c *libraryCall) *value {
		return listOf(c.all()...).derived(markRelative | markNormalised)
	}},
	{inAny, "basename Base file_name getFileName getName", derives(dangerPath.sanitized())},
	{inAny, "pop last", lastPathPart},
	{inAny, "extname Ext extension", returnsUnknown},
	{inAny, "parse", parsePath},

	{inAny, "URL URI Url urljoin urlparse urlsplit create parse Parse ParseRequestURI Request JoinPath", newAddress},
	{inAny, "ResolveReference", func(c *libraryCall) *value { return resolvedURL(c.subject, c.arg(0)) }},
	{inAny, "Hostname getHost host_str host domain", hostOfAddress},
}

// absolutePath are the marks of a path that was resolved on the disk, and so is no URL.
const absolutePath = markNormalised | 1<<dangerHost

// joinPathParts recognises where joining also resolves "..", and where an absolute part replaces those before it.
func joinPathParts(c *libraryCall) *value {
	l := c.language()
	meansOtherwise := c.owner() == "Promise" || c.arg(0).kind == kindClass || c.receiver.comesFrom(isContainer)
	switch {
	case meansOtherwise || c.receiver == nil && l == langPython:
		return nil
	case l == langGo || l == langJavaScript && c.name == "join":
		return c.in.joinPath(c.all(), 0, c.at).marked(markNormalised)
	case l == langJavaScript && strings.Contains(strings.ToLower(c.owner()), "url"):
		return c.in.joinPath(c.all(), markUnderBase, c.at)
	case l == langJavaScript || l == langPython && c.name == "resolve":
		return c.in.joinPath(c.all(), markUnderBase, c.at).marked(absolutePath)
	case c.isStatic():
		return c.in.joinPath(c.all(), markUnderBase, c.at)
	}
	return c.in.joinPath(c.all(), markUnderBase, c.at).marked(markComponents)
}

// newPathObject models Paths.get, Path.of, PathBuf::from and their like.
func newPathObject(c *libraryCall) *value {
	if !c.isStatic() || !strings.HasPrefix(c.owner(), "Path") {
		return nil
	}
	return c.in.joinPath(c.all(), 0, c.at).marked(markComponents)
}

// cleanRootedPath recognises that in Clean("/" + p) no ".." climbs above the root.
func cleanRootedPath(c *libraryCall) *value {
	if c.subject.bestText() != "/"+hole {
		return nil
	}
	return c.subject.marked(markNormalised | markNoParent)
}

// lastPathPart models name.split("/").pop(), which is the base name.
func lastPathPart(c *libraryCall) *value {
	if c.subject.form != formPathParts {
		return nil
	}
	return c.subject.derived(dangerPath.sanitized())
}

// parsePath models Node's path.parse, whose name and base hold no folder.
func parsePath(c *libraryCall) *value {
	if c.owner() != "path" {
		return nil
	}
	return c.subject.derived(markSubstring | markComponents)
}

// newAddress models parsing a URL. A name as common as parse counts only if it or its owner mentions a URL or URI.
func newAddress(c *libraryCall) *value {
	saysURL := strings.Contains(strings.ToLower(c.owner()+c.name), "ur") || c.name == "Request"
	switch {
	case !c.isStatic() || !saysURL:
		return nil
	case c.name == "JoinPath":
		return c.subject
	case c.name == "urljoin" && len(c.rest) > 0:
		return resolvedURL(c.subject, c.rest[0])
	case c.name == "URL" && len(c.rest) > 0:
		return resolvedURL(c.rest[0], c.subject)
	}
	return c.subject.derived(0)
}

func hostOfAddress(c *libraryCall) *value {
	if len(c.subject.taints) == 0 {
		return nil
	}
	return c.subject.derived(markHostName)
}

// resolvedURL may be either: an absolute reference replaces the base.
func resolvedURL(base, reference *value) *value {
	return union(base.derived(0), reference.derived(dangerHost.weakCheck()))
}

// joinPath gives marks to the parts after the first.
func (in *interpreter) joinPath(parts []*value, gained marks, at place) *value {
	if first := parts[0]; len(parts) > 1 && first.called && strings.Contains(strings.ToLower(first.text), "wd") {
		parts = parts[1:] // joining to the working folder is not meant to confine a path
	}
	if len(parts) == 1 {
		return parts[0]
	}
	pieces := parts[:1:1]
	for _, part := range parts[1:] {
		pieces = append(pieces, textValue("/"), part.marked(gained))
	}
	joined := in.concat(at, pieces...).firstAlternative()
	joined.taints = withMarks(joined.taints, 0, markNormalised)
	return joined
}
