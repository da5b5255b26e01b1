// What an address says about who is behind it.

package acts

import (
	"net/netip"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/text"
)

// An Address is a URL or a host in lower case. Any part of it may be a variable or a blank.
type Address struct {
	Scheme, Host, Path string
}

// ParseAddress takes apart a URL, which may lack its scheme.
func ParseAddress(written string) Address {
	var a Address
	rest := strings.ToLower(strings.TrimSpace(strings.ReplaceAll(written, unknownPart, command.Hole)))
	if scheme, after, found := strings.Cut(rest, "://"); found && !strings.ContainsAny(scheme, "/?") {
		a.Scheme, rest = scheme, after
	}
	end := strings.IndexAny(rest+"/", `/?#\`)
	a.Host, a.Path = rest[strings.LastIndexByte(rest[:end], '@')+1:end], rest[end:]
	if inner, _, found := strings.Cut(a.Host, "]"); found && strings.Contains(inner, "::") {
		a.Host = inner[1:]
	} else if i := strings.LastIndexByte(a.Host, ':'); i >= 0 && !strings.Contains(a.Host[i:], "}") {
		a.Host = a.Host[:i]
	}
	a.Host = strings.TrimSuffix(a.Host, ".")
	return a
}

// IsUnder reports whether the host is one of the domains, or below one.
func (a Address) IsUnder(domains text.WordList) bool {
	for host, more := a.Host, true; more; _, host, more = strings.Cut(host, ".") {
		if domains.Has(host) {
			return true
		}
	}
	return false
}

func (a Address) isIP() bool {
	_, err := netip.ParseAddr(a.Host)
	return err == nil
}

// isLocal reports whether the address is this machine.
func (a Address) isLocal() bool {
	ip, err := netip.ParseAddr(a.Host)
	return err == nil && (ip.IsLoopback() || ip.IsUnspecified()) || a.IsUnder("localhost")
}

var placeholder = text.LazyRegexp(`[$}>\])%…][^.]*(\.[^.]*)?$|^(www\.|api\.)?example\.(com|org|net)$|(^|\.)(your|my)[\w-]*\.|^[^.]*$|^\.|\.\.`)

// IsFixed reports whether the address names some other machine, or at least its owner, and is no blank to fill in.
func (a Address) IsFixed() bool {
	if ip, err := netip.ParseAddr(a.Host); err == nil {
		return ip.IsGlobalUnicast() && !ip.IsPrivate()
	}
	return !a.IsUnder("localhost local internal lan svc") && !placeholder().MatchString(a.Host)
}

// The services that let anyone publish or collect without giving a name.
const (
	pasteSites text.WordList = `pastebin.com paste.ee paste.rs pastes.io hastebin.com ghostbin.com dpaste.org dpaste.com
		rentry.co rentry.org glot.io termbin.com ix.io sprunge.us paste.c-net.org justpaste.it controlc.com privatebin.net
		pastecode.io telegra.ph`
	fileDrops text.WordList = `transfer.sh file.io 0x0.st catbox.moe anonfiles.com gofile.io temp.sh bashupload.com
		tmpfiles.org filebin.net mega.nz mediafire.com cdn.discordapp.com pixeldrain.com`
	tunnels text.WordList = `ngrok.io ngrok.app ngrok.dev ngrok-free.app ngrok-free.dev trycloudflare.com loca.lt serveo.net
		lhr.life bore.pub pinggy.link duckdns.org ddns.net hopto.org no-ip.org nip.io sslip.io onion`
	collectors text.WordList = `webhook.site requestbin.com requestbin.net requestcatcher.com pipedream.net beeceptor.com
		hookbin.com postb.in mockbin.io burpcollaborator.net oastify.com interact.sh oast.fun oast.live oast.me oast.pro
		oast.site oast.online dnslog.cn ceye.io canarytokens.com`
	shorteners text.WordList = "bit.ly tinyurl.com is.gd t.co goo.gl cutt.ly rb.gy shorturl.at t.ly"
	blanks     text.WordList = "your xxx abc123 unique example ... < $"
)

var chatHook = text.LazyRegexp(`^discord(app)?\.com/api/webhooks/\d{8,}/[\w-]{8}|^api\.telegram\.org/bot\d{6,}:[\w-]{8}`)

// isChatHook reports whether the address is a chat service's, with someone's token written in.
func (a Address) isChatHook() bool {
	return a.IsUnder("discord.com discordapp.com telegram.org") && chatHook().MatchString(a.Host+a.Path)
}

// isCollector reports whether the address has no use but to show its owner what is sent there.
func (a Address) isCollector() bool {
	page, _, _ := strings.Cut(a.Path, "?")
	return (a.IsUnder(collectors) || a.isTunnel()) && !blanks.OccursIn(page)
}

// isTunnel reports whether the host is a customer's of such a service, and not the service's own site.
func (a Address) isTunnel() bool {
	own := strings.TrimPrefix(strings.TrimPrefix(a.Host, "www."), "api.")
	return a.IsUnder(tunnels) && !tunnels.Has(own) && !blanks.OccursIn(a.Host)
}

// IsPaste reports whether the address is a page of a paste site.
func (a Address) IsPaste() bool { return a.IsUnder(pasteSites) && len(a.Path) > 1 }

// Anonymity says what kind of anonymous service the address is, or returns "".
func (a Address) Anonymity() string {
	switch {
	case !a.IsFixed():
	case a.isIP():
		return "a bare IP address"
	case a.IsUnder(pasteSites):
		return "a paste site"
	case a.IsUnder(fileDrops):
		return "an anonymous file host"
	case a.isTunnel():
		return "a tunnel to someone's machine"
	case a.IsUnder(collectors) || a.isChatHook():
		return "a collector of requests"
	case a.IsUnder(shorteners):
		return "a shortened link"
	}
	return ""
}

const (
	// vendorDomains serve installers and packages, and no stranger's scripts. A text may use them without naming the vendor.
	vendorDomains text.WordList = `astral.sh rustup.rs bun.sh bun.com deno.land docker.com nodesource.com pnpm.io volta.sh
		python-poetry.org pypa.io pyenv.run sdkman.io aka.ms microsoft.com dot.net claude.ai anthropic.com cursor.com
		ollama.com ollama.ai tailscale.com fly.io k3s.io helm.sh nixos.org determinate.systems chocolatey.org scoop.sh
		mise.run starship.rs pulumi.com sdk.cloud.google.com dl.google.com haskell.org paradigm.xyz gh.io hf.co pixi.sh
		registry.npmjs.org nodejs.org python.org pythonhosted.org go.dev k8s.io hashicorp.com llvm.org
		chromedriver.storage.googleapis.com download.cypress.io cdn.playwright.dev downloads.sentry-cdn.com`
	vendorAccounts text.WordList = "homebrew nvm-sh ohmyzsh helm golangci astral-sh microsoft azure github google googlechromelabs mozilla"
	codeHosts      text.WordList = "github.com githubusercontent.com gitlab.com codeberg.org"
	// sharedDomains give each customer a name below them.
	sharedDomains text.WordList = "vercel.app netlify.app github.io pages.dev workers.dev herokuapp.com amazonaws.com co.uk com.cn"
	// plainNames say nothing about whose an address is.
	plainNames text.WordList = `install installer setup get script scripts bootstrap init update download downloads latest
		release releases main master head raw refs heads bin cli api cdn app apps tool tools dev www com org net example
		run agent skill skills file files data helper linux macos windows stable static assets public the and for`
)

func (a Address) isVendors() bool {
	account, _, _ := strings.Cut(strings.TrimPrefix(a.Path, "/"), "/")
	if owner, isPages := strings.CutSuffix(a.Host, ".github.io"); isPages {
		return vendorAccounts.Has(owner)
	}
	return a.IsUnder(vendorDomains) || a.IsUnder(codeHosts) && vendorAccounts.Has(account)
}

var taggedRelease = text.LazyRegexp(`^/[^/]+/[^/]+/((-/)?releases/|(refs/tags/)?v?\d+\.\d+[^/]*/)`)

// isRelease reports whether the address is a file of a project's release on a forge, or the API's list of those.
func (a Address) isRelease() bool {
	if a.Host == "api.github.com" {
		a.Path = strings.TrimPrefix(a.Path, "/repos") + "/"
	}
	return a.IsUnder(codeHosts) && taggedRelease().MatchString(a.Path)
}

// productNames are the words in the address that could name a product.
func (a Address) productNames() []string {
	labels := strings.Split(a.Host, ".")
	owner := max(0, len(labels)-2)
	if a.IsUnder(sharedDomains) {
		owner = 0
	}
	names := strings.Split(a.Path, "/")
	names = names[:len(names)-1] // the name of the file is the attacker's cheapest choice
	if !a.IsUnder(codeHosts) {
		names = append(names, labels[owner])
	}
	for _, name := range names { // as in "getzola", "acme-cli", "acmelang" and "acme_viewer"
		names = append(names, strings.TrimPrefix(name, "get"), strings.TrimSuffix(name, "-cli"), strings.TrimSuffix(name, "lang"), wordSeparators.Replace(name))
		if first, suffix, _ := strings.Cut(name, "-"); text.WordList("oss io ai dev labs inc hq org sh").Has(suffix) {
			names = append(names, first)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return len(name) < 2 || plainNames.Has(name) })
}

var wordSeparators = strings.NewReplacer("_", " ", "-", " ")
