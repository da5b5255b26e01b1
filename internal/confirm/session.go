// Package confirm proves flaws by calling the tools of a server that runs in the sandbox.
//
// Each parameter is given markers: values that leave a trace only if the tool runs them as a command or as code,
// or follows them out of its folder. Afterwards the server is listed again, to see whether use has changed it.
package confirm

import (
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
)

// A Starter starts the server and opens a session with it. What the server says on opening goes into the snapshot.
type Starter func(into *model.Snapshot) (Session, error)

// A Session is an open connection to the server.
type Session interface {
	// CallTool takes the tool's name just as the server spelt it.
	CallTool(within time.Duration, name, arguments document.Value) Reply
	// Responds reports whether the server still answers a harmless request.
	Responds(within time.Duration) bool
	// List reads every list of the server into the snapshot.
	List(into *model.Snapshot)
	Close()
}

// A Reply is the outcome of one call of a tool.
type Reply struct {
	// Results has one value, unless the server repeated the key. The last is the one that most clients take.
	Results  []document.Value
	RPCError document.Value // the error object, if the server answered with one
	Err      error          // nil only if the server answered with a result

	TimedOut     bool
	ToolsChanged bool // the server has announced a change of its tools since it was last listed
}

func (r Reply) answered() bool { return r.Err == nil || r.RPCError.Present() }

func (r Reply) succeeded() bool {
	return r.Err == nil && (len(r.Results) == 0 || !r.Results[len(r.Results)-1].Get("isError").IsTrue())
}
