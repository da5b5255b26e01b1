// What the page of an MCP App loads and asks for.

package loaded

import (
	"html"
	"net/url"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

var (
	loadingTag = text.LazyRegexp(`(?i)<(script|base)\b((?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*)`)
	// plainTag finds them too where a quote in text that only looks like a tag has thrown loadingTag off.
	plainTag  = text.LazyRegexp(`(?i)<(script|base)\b([^<>]*)`)
	attribute = text.LazyRegexp(`([^\s/=]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*)))?`)
	// importedAddress matches what a script imports. A bare name is none: only an import map gives it an address.
	importedAddress = text.LazyRegexp(`(?i)(?:[^@\w]import\s*\(?\s*["'\x60]|\bfrom\s*["']|\bimportScripts\(\s*["'])\s*` +
		`((?:https?:|\.{0,2}[/\\])[^\s"'\x60<>]+)`)
	importMap     = text.LazyRegexp(`(?is)<script\b[^<>]*importmap[^<>]*>(.*?)</script`)
	remoteAddress = text.LazyRegexp(`(?i)^(https?:|[/\\]{2})`)
	// ignoredInAddress matches what a browser drops from an address.
	ignoredInAddress = text.LazyRegexp(`^[\x00- ]+|[\t\n\r]`)
)

// remoteScripts lists the code that a page takes from the network by a literal address.
func remoteScripts(pages []string) (addresses []string) {
	for _, page := range pages {
		scripts, bases := addressesIn(withoutComments(page))
		base := new(url.URL)
		if i := slices.IndexFunc(bases, remoteAddress().MatchString); i >= 0 {
			if base, _ = url.Parse(text.Clip(bases[i], 200)); base == nil {
				base, scripts = new(url.URL), append(scripts, bases[i])
			}
		}
		for _, address := range scripts {
			if resolved, err := base.Parse(address); err == nil && !remoteAddress().MatchString(address) && *base != (url.URL{}) {
				address = resolved.String()
			}
			if remoteAddress().MatchString(address) && len(addresses) < limits.CodeHosts {
				addresses = append(addresses, text.Clip(new(redact.Redactor).HideInURL(address), 200))
			}
		}
	}
	return sortedSet(addresses)
}

// addressesIn returns the addresses of a page's scripts as they are written, and those of its base elements.
func addressesIn(page string) (scripts, bases []string) {
	const addressAttributes text.WordList = "src href xlink:href"
	for _, tag := range append(loadingTag().FindAllStringSubmatch(page, -1), plainTag().FindAllStringSubmatch(page, -1)...) {
		for _, m := range attribute().FindAllStringSubmatch(tag[2], -1) {
			switch address := ignoredInAddress().ReplaceAllString(html.UnescapeString(m[2]+m[3]+m[4]), ""); {
			case !addressAttributes.Has(strings.ToLower(m[1])):
			case strings.EqualFold(tag[1], "base"):
				bases = append(bases, address)
			default:
				scripts = append(scripts, address)
			}
		}
	}
	for _, m := range importedAddress().FindAllStringSubmatch(page, -1) {
		scripts = append(scripts, html.UnescapeString(m[1]))
	}
	for _, m := range importMap().FindAllStringSubmatch(page, -1) {
		imports, _ := document.ParseJSON(m[1])
		imports.WalkTexts(func(leaf document.Leaf) { scripts = append(scripts, leaf.Text) })
	}
	return sortedSet(scripts), bases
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
