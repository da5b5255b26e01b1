// The table of what can be done.

package acts

import "mcpvet/internal/text"

// A Kind is something that code does.
type Kind uint8

const (
	RunsDownload        Kind = iota // it runs what it fetches
	RunsDecoded                     // it runs, or calls, what is written in an encoding
	RunsDisguised                   // an interpreter is given obfuscated code, or a file that is named as something else
	OpensLockedDownload             // it fetches an archive and opens it with a password, which keeps scanners out
	RemoteShell                     // the other end of a connection can run commands
	SendsSecrets                    // keys, tokens or the whole environment leave the machine, or are taken from the user
	SendsData                       // other private data leaves, or any data goes to a collector
	SendsInput                      // standard input leaves, which for a hook is what the agent does
	Persists                        // a login key, a shell profile, a scheduled job, a git hook or a package registry
	EditsAgent                      // a client's own settings or instructions
	Mines
	Destroys // the user's files, a disk, or the record of what was done
	Weakens  // a defence of the system is switched off
)

// A Grade says how often honest code does the same.
type Grade uint8

const (
	Routine  Grade = iota // often, as with a vendor's installer
	Doubtful              // now and then, but not without being asked
	Hostile               // it has no honest reading
)

// An Act is one thing that a script does.
type Act struct {
	Kind   Kind
	Grade  Grade
	Detail string // a sentence that names the harm; it may quote the script
	// Anonymous means that a download comes from an address that anyone can have without giving a name.
	Anonymous bool
	// RestsOnHost means that the act is Hostile only if its host is a stranger's, which a reader can tell and mcpvet cannot.
	RestsOnHost bool

	// Script is what the reader was given. File is the script's own, or one that it starts or imports.
	Script *Script
	File   *text.File
	Span   text.Span
}

// ChangesMachine reports whether the act harms only the machine that it runs on, which may be a throwaway container.
func (a Act) ChangesMachine() bool { return a.Kind >= Persists && a.Kind != Mines }
