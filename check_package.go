package main

import (
	"slices"
	"strings"
	"sync"
)

// The package collector observes these rules, and lookalikePackage the first.
var packageCheck = check{
	name:  "package",
	kind:  kindExposure,
	level: evidenceStatic,
	doc:   "What a published package does besides serving MCP, and whether it is the package that was meant.",
	rules: []rule{{
		id: ruleLookalikePackage, kind: kindThreat, level: evidenceHeuristic, severity: severityHigh, cwe: "CWE-1357", owasp: "MCP04",
		title: "is named one slip away from a well-known package",
		why:   "Attackers publish under such names and wait for a typing mistake, or for a model to make one.",
		fix:   "Compare the name with the publisher's own documentation.",
	}, {
		id: ruleManifestMismatch, severity: severityHigh, cwe: "CWE-345", owasp: "MCP04",
		title: "is not what the registry says it is",
		why:   "Web pages and audit tools show the registry's description, while the archive is what gets installed.",
		fix:   "Judge the archive, not the registry's page, and ask the publisher why they differ.",
	}, {
		id: ruleInstallDownload, severity: severityHigh, cwe: "CWE-494", owasp: "MCP04",
		title: "downloads and runs code on installation",
		why:   "What is downloaded is not covered by the package's digest or by this scan, and can change at any time.",
		fix:   "Install with scripts turned off (npm --ignore-scripts, pip --only-binary :all:), or review and pin the download.",
	}, {
		id: ruleRunsDownload, severity: severityHigh, cwe: "CWE-494", owasp: "MCP04",
		title: "downloads code and runs it",
		why:   "Whoever controls the address decides what runs, after any review of the package.",
		fix:   "Find out when the file runs; ask the publisher to ship the code or to verify its digest.",
	}, {
		id: ruleInstallScript, severity: severityMedium, cwe: "CWE-829", owasp: "MCP04",
		title: "runs without the server being started",
		why:   "Installing the package is enough to run this code with the user's rights, before any approval of tools.",
		fix:   "Read it, or install with scripts turned off (npm --ignore-scripts, pip --only-binary :all:).",
	}, {
		id: ruleNativeBinary, severity: severityMedium, cwe: "CWE-1357", owasp: "MCP04",
		title: "is compiled code, which was not analysed",
		why:   "Nothing in the package shows that it was built from the published source.",
		fix:   "Check its digest against a build that you trust, or run the server in a sandbox.",
	}, {
		id: ruleArchiveDuplicate, severity: severityMedium, cwe: "CWE-436", owasp: "MCP04",
		title: "is in the archive twice, with different content",
		why:   "A reviewer's tool may show one copy and the installer keep the other. mcpvet reads the last, as npm and tar do.",
		fix:   "Do not install it until the publisher has explained the second copy.",
	}, {
		id: ruleWithdrawnRelease, severity: severityLow, cwe: "CWE-1104", owasp: "MCP04",
		title: "is deprecated or yanked",
		why:   "Its publisher advises against it, and is unlikely to fix it.",
		fix:   "Move to the release or the package that the publisher recommends.",
	}},
}

// wellKnownPackages are the SDKs, the reference servers and vendors' own servers: the names worth imitating.
func wellKnownPackages(e ecosystem) []string {
	switch e {
	case ecosystemNPM:
		names := strings.Fields(`mcp-remote mcp-proxy fastmcp supergateway mcp-framework mcp-handler firecrawl-mcp tavily-mcp exa-mcp-server
			chrome-devtools-mcp figma-developer-mcp mongodb-mcp-server mcp-server-kubernetes task-master-ai @playwright/mcp @upstash/context7-mcp
			@notionhq/notion-mcp-server @supabase/mcp-server-supabase @sentry/mcp-server @stripe/mcp @azure/mcp @azure-devops/mcp @shopify/dev-mcp
			@brave/brave-search-mcp-server @browserbasehq/mcp-server-browserbase @cloudflare/mcp-server-cloudflare @apify/actors-mcp-server
			@wonderwhy-er/desktop-commander @executeautomation/playwright-mcp-server @smithery/cli @anthropic-ai/mcpb @hubspot/mcp-server @netlify/mcp`)
		for name := range strings.FieldsSeq(`sdk server client inspector server-everything server-filesystem server-memory server-sequential-thinking
			server-github server-gitlab server-slack server-postgres server-puppeteer server-brave-search server-gdrive server-google-maps server-redis`) {
			names = append(names, "@modelcontextprotocol/"+name)
		}
		return names
	case ecosystemPyPI:
		return strings.Fields(`fastmcp fastapi-mcp mcp-proxy mcp-server-fetch mcp-server-git mcp-server-time mcp-server-sqlite mcp-server-sentry
			mcp-server-qdrant mcp-atlassian mcp-clickhouse mcp-obsidian markitdown-mcp blender-mcp postgres-mcp chroma-mcp elevenlabs-mcp
			langchain-mcp-adapters awslabs-aws-documentation-mcp-server awslabs-aws-api-mcp-server`)
	case ecosystemCargo:
		return strings.Fields(`rmcp-macros rust-mcp-sdk rust-mcp-schema`)
	case ecosystemGo:
		return strings.Fields(`github.com/modelcontextprotocol/go-sdk github.com/mark3labs/mcp-go github.com/github/github-mcp-server
			github.com/grafana/mcp-grafana github.com/hashicorp/terraform-mcp-server github.com/googleapis/genai-toolbox`)
	}
	return nil
}

// A knownPackage is a well-known name, and the same as squeezeName spells it.
type knownPackage struct{ name, squeezed string }

var knownPackages = sync.OnceValue(func() map[ecosystem][]knownPackage {
	known := map[ecosystem][]knownPackage{}
	for _, e := range ecosystems {
		for _, name := range wellKnownPackages(e) {
			known[e] = append(known[e], knownPackage{name, squeezeName(name)})
		}
	}
	return known
})

// lookalikePackage compares the name of a package that someone typed with the well-known ones.
func lookalikePackage(d dependency) []observation {
	name, known := d.key().name, knownPackages()[d.ecosystem]
	a, lower, owner := squeezeName(name), strings.ToLower(name), packageOwner(name)
	if slices.Contains(known, knownPackage{name, a}) {
		return nil
	}
	for _, original := range known {
		if owner != "" && strings.EqualFold(owner, packageOwner(original.name)) {
			continue // only its owner can publish there
		}
		b := original.squeezed
		if a == b || a+"s" == b || a == b+"s" || editBetween(lower, original.name) != editNone || editBetween(a, b) == editSlip {
			return []observation{{
				rule: ruleLookalikePackage, subject: d.name, location: d.ecosystem.prefix() + ":" + d.name, position: d.position,
				quote: quoteAll(d.name), detail: "it resembles " + original.name,
			}}
		}
	}
	return nil
}

// packageOwner is the scope of an npm package, or what precedes the last element of a module's path.
func packageOwner(name string) string { return name[:strings.LastIndexByte(name, '/')+1] }

// squeezeName drops punctuation, and spells alike the letters and digits that look so.
func squeezeName(name string) string { return nameSqueezer().Replace(strings.ToLower(name)) }

var nameSqueezer = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("@", "", "/", "", "-", "", "_", "", ".", "", "0", "o", "1", "l", "rn", "m", "vv", "w")
})
