// Package acts says what a command or a script does that could be an attack. It runs nothing.
//
// A server's entry, a hook, a skill and a package's install step all hand their code to a [Reader], and get back the
// same [Act]s. They differ only in the rule and the severity that they give to each [Kind] and [Grade].
//
// There are two steps.
//
//  1. Code becomes effects: it sends, starts, evaluates, writes or deletes something, with data whose origins are
//     known. Package source gives those of Python and JavaScript. shell.go gives those of the calls that package
//     command finds, by the tables in programs.go. Either kind of code can start the other (interpreters.go).
//     Languages with no parser get the few patterns in unparsed.go.
//  2. Once all code is read, each effect is judged (judge.go), with files followed from where they are written to
//     where they are read. What counts as a secret is in secrets.go, as a lasting place in persistence.go, and as a
//     doubtful address in address.go.
//
// Text that is only printed, compared or passed to some other program has no such effect, so a list of banned
// commands or a test's input is no act. Whether a block of code in a manual is there to be run is for the caller to say.
package acts
