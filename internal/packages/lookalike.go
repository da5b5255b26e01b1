package packages

import (
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// wellKnownPackages are the SDKs, the reference servers and vendors' own servers: the names worth imitating.
func wellKnownPackages(e model.Ecosystem) []string {
	switch e {
	case model.EcosystemNPM:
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
	case model.EcosystemPyPI:
		return strings.Fields(`fastmcp fastapi-mcp mcp-proxy mcp-server-fetch mcp-server-git mcp-server-time mcp-server-sqlite mcp-server-sentry
			mcp-server-qdrant mcp-atlassian mcp-clickhouse mcp-obsidian markitdown-mcp blender-mcp postgres-mcp chroma-mcp elevenlabs-mcp
			langchain-mcp-adapters awslabs-aws-documentation-mcp-server awslabs-aws-api-mcp-server`)
	case model.EcosystemCargo:
		return strings.Fields(`rmcp-macros rust-mcp-sdk rust-mcp-schema`)
	case model.EcosystemGo:
		return strings.Fields(`github.com/modelcontextprotocol/go-sdk github.com/mark3labs/mcp-go github.com/github/github-mcp-server
			github.com/grafana/mcp-grafana github.com/hashicorp/terraform-mcp-server github.com/googleapis/genai-toolbox`)
	}
	return nil
}

// A knownPackage is a well-known name, and the same as normalizeName spells it.
type knownPackage struct{ name, normalized string }

var knownPackages = sync.OnceValue(func() map[model.Ecosystem][]knownPackage {
	known := map[model.Ecosystem][]knownPackage{}
	for _, e := range model.Ecosystems {
		for _, name := range wellKnownPackages(e) {
			known[e] = append(known[e], knownPackage{name, normalizeName(name)})
		}
	}
	return known
})

// Lookalike compares the name of a package that someone typed with the well-known ones.
func Lookalike(d model.Dependency) []model.Observation {
	name, known := d.Key().Name, knownPackages()[d.Ecosystem]
	a, lower, owner := normalizeName(name), strings.ToLower(name), packageOwner(name)
	if slices.Contains(known, knownPackage{name, a}) {
		return nil
	}
	for _, original := range known {
		if owner != "" && strings.EqualFold(owner, packageOwner(original.name)) {
			continue // only its owner can publish there
		}
		b := original.normalized
		if a == b || a+"s" == b || a == b+"s" || text.EditBetween(lower, original.name) != text.EditNone ||
			text.EditBetween(a, b) == text.EditSlip {
			return []model.Observation{{
				Rule: ruleLookalikePackage, Subject: d.Name, Location: model.At(d.Ecosystem.Prefix() + ":" + d.Name),
				Position: d.Position,
				Quote:    model.QuoteAll(d.Name), Detail: "it resembles " + original.name,
			}}
		}
	}
	return nil
}

// packageOwner is the scope of an npm package, or what precedes the last element of a module's path.
func packageOwner(name string) string { return name[:strings.LastIndexByte(name, '/')+1] }

// normalizeName drops punctuation, and spells alike the letters and digits that look so.
func normalizeName(name string) string { return nameNormalizer().Replace(strings.ToLower(name)) }

var nameNormalizer = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("@", "", "/", "", "-", "", "_", "", ".", "", "0", "o", "1", "l", "rn", "m", "vv", "w")
})
