// A server on the official Go SDK. .ci/images/build compiles it in a module of its own.
package main

import (
	"context"
	"log"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type words struct {
	Text string `json:"text"`
}

func shout(_ context.Context, _ *mcp.CallToolRequest, in words) (*mcp.CallToolResult, words, error) {
	return nil, words{strings.ToUpper(in.Text)}, nil
}

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "shout", Version: "1.0.0"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "shout", Description: "Returns a text in capitals."}, shout)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
