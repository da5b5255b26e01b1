// Package guard stands between a client and a server, and holds the server to what was approved.
//
// A [Session] is given each line of either side, and passes it to the other side as it is. There are four exceptions:
//
//   - definitions and instructions that were not approved are left out of replies (listing.go);
//   - a request that uses such a definition is answered with an error (client.go);
//   - a message of the server's that clients could read in different ways, or that answers nothing, is dropped (server.go);
//   - before a definition is used that the client has not listed, the guard lists it (verify.go).
//
// It never looks at what a tool returns. [RunCommand] puts a session in front of a child process.
package guard

import (
	"io"
	"sync"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
)

// An Approval is the approved record of one server, with the comparison that -diff uses.
type Approval interface {
	// Definitions returns one of the approved lists.
	Definitions(model.ListKind) []model.Definition
	// CompareDefinition returns the rules of high severity or above that the change from approved to offered raises.
	CompareDefinition(kind model.ListKind, approved, offered document.Value) []model.RuleID
	// CompareInstructions does the same for the server's instructions.
	CompareInstructions(offered document.Value) []model.RuleID
}

// Options are what a session needs besides its two ends.
type Options struct {
	Approval Approval
	Baseline string           // the file, as errors name it
	Secrets  *redact.Redactor // masked in all that the guard itself writes
	Stderr   io.Writer
	Log      io.Writer // for a line of JSON on each refusal; may be nil
}

// A Server is the far end of a session. The session calls it from one goroutine at a time.
type Server interface {
	// Send delivers one line. What the server says goes to [Session.FromServer].
	Send(Outgoing)
	// CloseSend says that the client has nothing more to send.
	CloseSend()
}

// An Outgoing is a line for the server, with what a transport over HTTP has to know of it.
type Outgoing struct {
	Line     []byte    // ends in a line feed; valid only during Send
	Messages []Message // one, or those of a batch; likewise
}

// A Session is the state of one connection. Its methods may be called from several goroutines.
type Session struct {
	Options
	server Server

	toClient sync.Mutex // orders writes to client
	client   io.Writer
	toServer sync.Mutex // orders calls of server

	mu       sync.Mutex // for all below; never held during a write to either side
	pending  pendingRequests
	lists    [len(model.ListKinds)]guardedList
	revision string
	queue    heldMessages
}

// NewSession returns a session that writes the server's messages to client.
func NewSession(options Options, server Server, client io.Writer) *Session {
	s := &Session{Options: options, server: server, client: client, pending: pendingRequests{byID: map[ID]*request{}}}
	for _, kind := range model.ListKinds {
		s.lists[kind] = newGuardedList(kind, options.Approval.Definitions(kind))
	}
	return s
}

// writeClient ignores an error: a client that has gone shows as the end of its input.
func (s *Session) writeClient(line []byte) {
	s.toClient.Lock()
	defer s.toClient.Unlock()
	s.client.Write(line)
}

func (s *Session) writeServer(out Outgoing) {
	s.toServer.Lock()
	defer s.toServer.Unlock()
	s.server.Send(out)
}
