// Package source reads a server's code without building or running it. It finds the tools, prompts
// and resources that the code registers, and follows each tool's arguments to dangerous calls.
// That is [Read]. The same interpreter says what a script does: see [Effects] and "Scripts" below.
//
// Servers register tools through wrappers, factories, tables and loops, in more styles than patterns
// could list. So the package matches no shapes of code. It lowers every language to one form (package
// syntax), runs an abstract interpreter on that form, and watches which library calls the
// run arrives at. What it knows of particular libraries is their names and signatures.
//
// # Abstract values
//
// A [value] is what is known about an expression.
//
//   - A text may have holes: "ls " + x is "ls " followed by a [hole]. A name with a hole is unresolved.
//   - Lists, objects, functions, classes and modules of the tree are modelled directly.
//   - A value from outside the tree is unknown, but keeps its access path: its name, the value that it is a member
//     or a result of, and its arguments. So z.string().describe("…") is a chain of calls that can be read later,
//     without a model of zod.
//   - A [union] holds the alternatives that different branches produced.
//
// Values are immutable and shared. Mutable state lives in a [slot] (a variable or a field) or a [heapCell].
//
// # Passes
//
//  1. Parsing (tree.go), in parallel. Each file gets an [outline]: whether it imports an SDK, which of its calls
//     are named like registrations, and which names each function calls.
//  2. Indexing (program.go), so that imports and methods can be resolved. A file is loaded on first use (load.go).
//  3. Discovery (discover.go). Scripts are run from the top. Uncalled functions that lead to a registration are then
//     run on unknown arguments, callers first, so that a wrapper sees its real arguments. The handlers of tools/list
//     are run for their results. If tools still seem to be missing, objects with the shape of a tool are taken for
//     tools. Test files are run last, so that what only they register can be set apart.
//  4. Taint analysis (flow.go). Each tool's handlers, or else the dispatchers that serve every tool, are run on
//     tainted arguments, in the state that discovery left. The tool's name decides a dispatcher's branches (dispatch.go).
//  5. If the running server listed its tools, those that are left are looked for by name (listed.go), and any whose
//     code was not followed are a gap (coverage.go).
//
// The last three use the same [interpreter]. They differ in what observes a call that leaves the tree:
// [interpreter.register] or [interpreter.watchSinks].
//
// # Undo log
//
// When a condition is undecided, the interpreter runs both sides. It does not copy its state: it logs each
// assignment, runs one side, notes what that assigned, rolls the log back, runs the other, and merges, so that a
// slot holds the union of its values. Appends to lists have a log of their own and survive the branch, since a tool
// that is added under a flag counts.
//
// Both logs are rolled back after each handler, so one tool's flows do not depend on the tools before it. Therefore
// change a slot only with [interpreter.set] and a list with [interpreter.push], unless it was just created. One-time
// work, such as loading a module, goes through [interpreter.runDetached] and is never undone.
//
// # Taint
//
// A [taint] says that a value holds data from an [origin], by which steps, and with which [marks]. Marks record what
// happened on the way, such as quoting or concatenation, and for each [danger] whether the data was sanitized or
// only passed a weak check. A check in a condition changes no value. It yields a [fact] about the origin, which
// holds on the paths where the condition had that result.
//
// A taint that reaches a [sink] without being sanitized for its danger is a [flow]. Its [rank] tells a plain flaw
// from one behind a weak check, and both from a tool whose purpose is to run what it is given.
//
// # Scripts
//
// [Effects] runs Python and JavaScript from the top, with the local files that they import (script*.go). Here the
// taint sources are what a script takes from outside: the environment, files, replies, decoded text. Nothing sanitizes
// them, and a library call without a model hands on the data of its receiver and arguments. Each call of a sink is
// recorded as an [Effect], with the origins of its target and its data. An open file, a socket or a process is a
// [stream]. To add a source, add a row to [sourceModels]; to add a sink, one to [scriptSinks]; and a case to
// testdata/scripts.
//
// # Termination
//
// The code is untrusted, so every run must end quickly. There is no fixpoint: a loop runs once for each known item.
// Calls nest to a fixed depth, and all work is charged in steps against a budget for each run and one for the tree.
// Where data is followed, a costly function is run once for each distinct input (summary.go). The libraries in a
// bundle are evaluated only on demand (bundle_lazy.go).
// A run that exhausts its budget is a gap, as is a definition whose name, description or handler stays unknown.
// docs/source.md lists what can be missed without a gap.
//
// # Adding an SDK
//
// In sdk.go, add the SDK's import to its language's row of [dialects], and a [signature] for each call
// that registers something. The order of the arguments need not be given, and settings are found by
// name whether they are fields, named arguments, builder methods or options ([interpreter.attribute]).
// An SDK that marks methods needs rows in [annotations] instead, and one with a new name for the
// handler's field a word in [handlerNames]. A type of parameter that the SDK fills, and the caller does
// not, goes in [injectedTypes]. Then add a small server to the language's testdata/styles_*.txt, and the
// SDK to the table in docs/source.md.
//
// # Adding a library model
//
// A call that leaves the tree goes to [interpreter.callExternal]. Without a model its result is unknown,
// and the taints of its arguments are lost. If the call is dangerous, add a [sink] row in sinks.go. If
// it hands on its subject, keeps its subject's text or returns none of it, add its name to the row that
// says so in [forwardingModels] or [textPropagators]. Anything else is a new [libraryFunction] row in one
// of the library files, or in guard.go if it checks a value. A row names the languages in whose tables
// it stands, and the rows for a name are tried in order until one gives a result. Add a flow that is
// found and one that is cleared to testdata/libraries_*.txt.
package source
