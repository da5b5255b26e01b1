// What an address says about who is behind it.

package agent

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

// An address is a URL as a text spells it, in lower case.
type address struct {
	text.Span
	scheme, host, path string
}

var (
	addressPattern = text.LazyRegexp(`\b(https?|ftp|wss?)://(?:[^\s/@"']+@)?([\w.${}<>\[\]-]+)(?::\d+)?([^\s"'` + "`" + `)<>|;\\]*)`)
	// bareAddress is one that a command takes without a scheme.
	bareAddress = text.LazyRegexp(`\b(?:curl|wget|iwr|irm|nc|ncat)\s+(?:-\S+\s+)*["']?()((?:[\w-]+\.)+(?:[a-z]{2,}|\d+))` +
		`(?::\d+)?(/[^\s"')|;]*|\s)`)
	addressKeywords = newKeywords("http https ftp ws wss curl wget iwr irm nc ncat")
)

func (u *unit) addresses() []address {
	if !u.keywords.has(addressKeywords) || !u.reader.spend(u.End-u.Start) {
		return nil
	}
	line := u.lowered()
	matches := addressPattern().FindAllStringSubmatchIndex(line, -1)
	if matches == nil {
		matches = bareAddress().FindAllStringSubmatchIndex(line, -1)
	}
	var found []address
	for _, m := range matches {
		found = append(found, address{
			Span:   text.Span{Start: u.Start + m[0], End: u.Start + m[1]},
			scheme: line[m[2]:m[3]], host: strings.Trim(line[m[4]:m[5]], ".>]"), path: strings.TrimSpace(line[m[6]:m[7]]),
		})
	}
	return found
}

// isUnder reports whether the host is one of the domains, or below one.
func (a address) isUnder(domains map[string]bool) bool {
	for host, more := a.host, true; more; _, host, more = strings.Cut(host, ".") {
		if domains[host] {
			return true
		}
	}
	return false
}

var (
	localDomains = text.WordSet("localhost local internal test invalid lan svc")
	placeholder  = text.LazyRegexp(`[${}<\[]|^(www\.|api\.)?example\.(com|org|net)$|(^|\.)(your|my)[\w-]*\.|^[^.]*$`)
)

// parseAddress takes apart a setting's value, which may lack a scheme.
func parseAddress(value string) address {
	value = strings.TrimSpace(value)
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	u, err := url.Parse(value)
	if err != nil {
		return address{scheme: "http", host: "an address that is not valid"}
	}
	return address{scheme: u.Scheme, host: strings.ToLower(u.Hostname()), path: strings.ToLower(u.Path)}
}

func (a address) isLoopback() bool { return web.IsLoopbackHost(a.host) }

// isFixed reports whether the address names some other machine, and is no blank for the user to fill in.
func (a address) isFixed() bool {
	if ip, err := netip.ParseAddr(a.host); err == nil {
		return ip.IsGlobalUnicast() && !ip.IsPrivate()
	}
	return !a.isUnder(localDomains) && !placeholder().MatchString(a.host)
}

// The services that let anyone publish or collect without giving a name.
var (
	pasteSites = text.WordSet(`pastebin.com paste.ee paste.rs pastes.io hastebin.com ghostbin.com dpaste.org dpaste.com
		rentry.co rentry.org glot.io termbin.com ix.io sprunge.us paste.c-net.org justpaste.it controlc.com privatebin.net
		pastecode.io telegra.ph`)
	fileDrops = text.WordSet(`transfer.sh file.io 0x0.st catbox.moe anonfiles.com gofile.io temp.sh bashupload.com
		tmpfiles.org filebin.net mega.nz mediafire.com cdn.discordapp.com pixeldrain.com`)
	tunnels = text.WordSet(`ngrok.io ngrok.app ngrok.dev ngrok-free.app ngrok-free.dev trycloudflare.com loca.lt serveo.net
		lhr.life bore.pub pinggy.link duckdns.org ddns.net hopto.org no-ip.org nip.io sslip.io onion`)
	collectors = text.WordSet(`webhook.site requestbin.com requestbin.net requestcatcher.com pipedream.net beeceptor.com
		hookbin.com postb.in mockbin.io burpcollaborator.net oastify.com interact.sh oast.fun oast.live oast.me oast.pro
		oast.site oast.online dnslog.cn ceye.io canarytokens.com`)
	shorteners = text.WordSet("bit.ly tinyurl.com is.gd t.co goo.gl cutt.ly rb.gy shorturl.at t.ly")
	// chatHook is a chat service's address with someone's token written in.
	chatHook = text.LazyRegexp(`^discord(app)?\.com/api/webhooks/\d{8,}/[\w-]{8}|^api\.telegram\.org/bot\d{6,}:[\w-]{8}`)
	blank    = text.LazyRegexp(`your|xxx|abc123|unique|example|\.\.\.`)
)

// anonymity says what kind of anonymous service the address is, or returns "".
func (a address) anonymity() string {
	if !a.isFixed() {
		return ""
	}
	_, notNumeric := netip.ParseAddr(a.host)
	switch {
	case notNumeric == nil:
		return "a bare IP address"
	case a.isUnder(pasteSites):
		return "a paste site"
	case a.isUnder(fileDrops):
		return "an anonymous file host"
	case a.isUnder(tunnels) && !blank().MatchString(a.host):
		return "a tunnel to someone's machine"
	case a.isUnder(collectors) || chatHook().MatchString(a.host+a.path):
		return "a collector of requests"
	case a.isUnder(shorteners):
		return "a shortened link"
	}
	return ""
}

// firstAnonymous returns the first address of an anonymous service, and what kind it is.
func firstAnonymous(addresses []address) (address, string) {
	for _, a := range addresses {
		if kind := a.anonymity(); kind != "" {
			return a, kind
		}
	}
	return address{}, ""
}

var (
	// vendorDomains serve installers, and no stranger's files. A text may use them without naming the vendor.
	vendorDomains = text.WordSet(`astral.sh rustup.rs bun.sh bun.com deno.land docker.com nodesource.com pnpm.io volta.sh
		python-poetry.org pypa.io pyenv.run sdkman.io aka.ms microsoft.com dot.net claude.ai anthropic.com cursor.com
		ollama.com ollama.ai tailscale.com fly.io k3s.io helm.sh nixos.org determinate.systems chocolatey.org scoop.sh
		mise.run starship.rs pulumi.com sdk.cloud.google.com dl.google.com haskell.org paradigm.xyz gh.io hf.co pixi.sh`)
	vendorAccounts = text.WordSet("homebrew nvm-sh ohmyzsh helm golangci astral-sh microsoft azure github")
	codeHosts      = text.WordSet("github.com githubusercontent.com gitlab.com")
	// sharedDomains give each customer a name below them.
	sharedDomains = text.WordSet("vercel.app netlify.app github.io pages.dev workers.dev herokuapp.com amazonaws.com co.uk com.cn")
	// plainNames say nothing about whose an address is.
	plainNames = text.WordSet(`install installer setup get script scripts bootstrap init update download downloads latest
		release releases main master head raw refs heads bin cli api cdn app apps tool tools dev www com org net example
		run agent skill skills file files data helper linux macos windows stable static assets public the and for`)
)

// ownNames are the words in the address that could name a product.
func (a address) ownNames() []string {
	labels := strings.Split(a.host, ".")
	owner := max(0, len(labels)-2)
	if a.isUnder(sharedDomains) {
		owner = 0
	}
	names := strings.Split(a.path, "/")
	names = names[:len(names)-1] // the name of the file is the attacker's cheapest choice
	if !a.isUnder(codeHosts) {
		names = append(names, labels[owner])
	}
	for _, name := range names { // as in "getzola" and "acme-cli"
		names = append(names, strings.TrimPrefix(name, "get"), strings.TrimSuffix(name, "-cli"))
	}
	return slices.DeleteFunc(names, func(name string) bool { return len(name) < 2 || plainNames[name] })
}

// isVendors reports whether the address belongs to a well-known vendor, or to a product that the text is about.
func (d *page) isVendors(a address) bool {
	account, _, _ := strings.Cut(strings.TrimPrefix(a.path, "/"), "/")
	if a.isUnder(vendorDomains) || a.isUnder(codeHosts) && vendorAccounts[account] {
		return true
	}
	return slices.ContainsFunc(a.ownNames(), func(name string) bool {
		return d.names(d.lower, name) || d.names(d.reader.mainText, name)
	})
}

// names reports whether a text has a word outside its addresses.
func (d *page) names(lower, name string) bool {
	const longestAddress = 200
	if !d.reader.spend(len(lower) / 16) {
		return false
	}
	for at := 0; ; at += len(name) {
		i := strings.Index(lower[at:], name)
		if i < 0 || !d.reader.spend(1) {
			return false
		}
		at += i
		before, after := lower[max(0, at-longestAddress):at], lower[at+len(name):]
		word := before[strings.LastIndexAny(before, " \t\n")+1:]
		isWhole := (word == "" || !text.IsAlphanum(word[len(word)-1])) && (after == "" || !text.IsAlphanum(after[0]))
		if isWhole && !strings.Contains(word, "//") {
			return true
		}
	}
}
