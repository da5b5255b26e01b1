package packages

import (
	"strings"
	"testing"

	"mcpvet/internal/model"
)

func TestLookalikePackages(t *testing.T) {
	for want, coordinates := range []string{
		`npm:mcp-remote npm:@modelcontextprotocol/server-githubs npm:@acme/server-filesystem npm:mcp-remote-client npm:@acme/mcp pypi:MCP_Server.Git
		 pypi:mcp-server-github pypi:mcpo go:github.com/mark3labs/mcp-gw`,
		`npm:mcp-remot npm:mcp-rmeote npm:mcpremote npm:mcp-rem0te npm:mcp-remotes npm:@modelcontextprotocoll/server-filesystem npm:modelcontextprotocol-sdk
		 npm:@model-context-protocol/sdk npm:@playwrigth/mcp pypi:mcp-server-fecth pypi:fast-mcp go:github.com/mark3lab/mcp-go`,
	} {
		for coordinate := range strings.FieldsSeq(coordinates) {
			r, err := ParseCoordinate(coordinate)
			if got := Lookalike(model.Dependency{Release: r}); err != nil || len(got) != want {
				t.Errorf("%s: %v, %v", coordinate, got, err)
			}
		}
	}
}
