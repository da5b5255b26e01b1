// What the page of an MCP App loads and asks for.

package loaded

import (
	"html"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

var (
	// scriptAddress matches the address of a script element or of an imported module.
	scriptAddress = text.LazyRegexp(`(?i)(?:<script\b[^<>]*?[\s/"']src\s*=\s*["']?|[^@\w]import\s*\(?\s*["'\x60]|\bfrom\s*["']|` +
		`\bimportScripts\(\s*["'])\s*([^\s"'\x60<>]+)`)
	importMap     = text.LazyRegexp(`(?is)<script\b[^<>]*importmap[^<>]*>(.*?)</script`)
	remoteAddress = text.LazyRegexp(`(?i)^(https?:|[/\\]{2})`)
)

// remoteScripts lists the code that a page takes from the network by a literal address.
func remoteScripts(pages []string) (addresses []string) {
	add := func(address string) {
		if remoteAddress().MatchString(address) && len(addresses) < limits.CodeHosts {
			addresses = append(addresses, text.Clip(new(redact.Redactor).HideInURL(address), 200))
		}
	}
	for _, page := range pages {
		for _, m := range scriptAddress().FindAllStringSubmatch(page, -1) {
			add(html.UnescapeString(m[1]))
		}
		for _, m := range importMap().FindAllStringSubmatch(page, -1) {
			imports, _ := document.ParseJSON(m[1])
			imports.WalkTexts(func(leaf document.Leaf) { add(leaf.Text) })
		}
	}
	return sortedSet(addresses)
}

// grantsIn reads the content security policy and the permissions, as the MCP Apps extension and ChatGPT spell them.
func grantsIn(metas []document.Value) (policy, permissions []string) {
	for _, meta := range metas {
		for _, csp := range []document.Value{meta.Get("ui", "csp"), meta.Get("ui/csp"), meta.Get("openai/widgetCSP")} {
			for directive, domains := range csp.Members() {
				for _, domain := range append(domains.Strings(), domains.Str()) {
					if domain != "" {
						policy = append(policy, directive+" "+domain)
					}
				}
			}
		}
		for _, domain := range []document.Value{meta.Get("ui", "domain"), meta.Get("openai/widgetDomain")} {
			if domain.Str() != "" {
				policy = append(policy, "domain "+domain.Str())
			}
		}
		for name, granted := range meta.Get("ui", "permissions").Members() {
			if granted.Present() && !granted.IsFalse() {
				permissions = append(permissions, name)
			}
		}
		permissions = append(permissions, meta.Get("ui", "permissions").Strings()...)
	}
	return sortedSet(policy), sortedSet(permissions)
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// anyHost matches a source that admits every host or every host of a top-level domain, and text that would add
// sources or directives to the policy which the client builds.
var anyHost = text.LazyRegexp(`(?i)^(\w+://)?\*(\.\w+)?(:[\d*]+)?/?$|^(https?|wss?):$|[\s;']`)

func isOpen(entry string) bool {
	_, source, _ := strings.Cut(entry, " ")
	return anyHost().MatchString(strings.TrimSpace(source))
}

// Changes says how a page or file differs from the approved one, what it gained first. It is empty if they are alike.
func Changes(before, after Record) string {
	var sentences []string
	list := func(title string, items, known []string) {
		if items = slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(known, item) }); len(items) > 0 {
			sentences = append(sentences, title+": "+text.FirstFew(items)+".")
		}
	}
	list("New permissions", after.Permissions, before.Permissions)
	list("New remote scripts", after.Scripts, before.Scripts)
	list("New in its content security policy", after.Policy, before.Policy)
	if !slices.Equal(before.Digests, after.Digests) {
		sentences = append(sentences, "Its content has changed.")
	}
	list("No longer asked for", slices.Concat(before.Permissions, before.Policy), slices.Concat(after.Permissions, after.Policy))
	return strings.Join(sentences, " ")
}
