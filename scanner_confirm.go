package main

import (
	"context"
	"errors"
	"time"

	"mcpvet/internal/confirm"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
)

// confirmFlaws calls the tools of a server that runs in the sandbox, and records in s what their effects prove.
func confirmFlaws(ctx context.Context, options clientOptions, s *model.Snapshot) {
	confirm.Run(ctx, s, options.route.process.Sandbox, func(into *model.Snapshot) (confirm.Session, error) {
		c, err := connect(ctx, options, into)
		if err != nil {
			return nil, err
		}
		return confirmSession{c}, nil
	})
}

// A confirmSession offers a client to the confirm package.
type confirmSession struct{ client *client }

func (s confirmSession) CallTool(within time.Duration, name, arguments document.Value) confirm.Reply {
	s.client.subject = name.Str()
	call := s.client.callWithin(within, "tools/call", rpcParams{"name": name, "arguments": arguments})
	s.client.subject = ""
	return confirm.Reply{
		Results: call.results, RPCError: refusalIn(call.err).rpc, Err: call.err,
		TimedOut: errors.Is(call.err, errNoAnswer), ToolsChanged: s.client.changed[model.ListTools],
	}
}

func (s confirmSession) Responds(within time.Duration) bool {
	return s.client.callWithin(within, listMethod(model.ListTools), nil).err == nil
}

func (s confirmSession) List(into *model.Snapshot) {
	s.client.server = into
	s.client.listAll(func(string) {})
}

func (s confirmSession) Close() { s.client.close() }
