// Package source reads a server's code without building or running it. It finds the tools, prompts
// and resources that the code registers, and follows each tool's arguments to dangerous calls.
// [Read] is the only way in.
//
// Servers register tools through wrappers, factories, tables and loops, in more styles than patterns
// could list. So the package matches no shapes of code. It lowers every language to one form (package
// syntax), runs that form on values that are only partly known, and watches which library calls the
// run arrives at. What it knows of particular libraries is their names and signatures.
//
// # Values
//
// A [value] is what is known of an expression.
//
//   - A text may have holes: "ls " + x is "ls " and a [hole]. A name with a hole is unresolved.
//   - Lists, objects, functions, classes and modules of the tree are modelled as what they are.
//   - What comes from outside the tree is unknown, but remembers its name, what it is a member or a
//     result of, and its arguments. Thus z.string().describe("…") is a chain of three calls that can
//     be read later, with no model of zod having run.
//   - An [either] holds the possibilities that different branches left.
//
// Values are shared freely, so they are copied rather than changed. What code can change lives in a
// [slot] (a variable or a field) or among the items of a [box].
//
// # Passes
//
//  1. Reading (tree.go). Files are parsed side by side. Each gets an [outline]: whether it imports an
//     SDK, which of its calls are named like registrations, and which names each function calls.
//  2. Indexing (program.go). Declarations are indexed so that imports and methods can be resolved.
//     A file is loaded, which for a script means run, when something first needs it.
//  3. Discovery (discover.go). Scripts are run from the top. Then the functions that lead to a
//     registration but that nothing called are run on unknown arguments, callers first, so that a
//     wrapper is seen with its real ones. Then the handlers of tools/list are run for their results.
//     If tools still seem to be missing, whatever has the shape of one is harvested. Test files get
//     a round of their own afterwards, so that what only they register can be set apart.
//  4. Flow (flow.go). Each tool's handlers, or else the dispatchers that serve every tool, are run on
//     arguments that the caller chooses, among the variables that discovery left behind.
//
// The last two are the same [interpreter], on one core. They differ in what watches a call that
// leaves the tree: [interpreter.register] or [interpreter.watchSinks].
//
// # Undo
//
// Where a condition is not known, the interpreter takes both sides. Rather than copy its state, it
// logs each assignment on a trail. It runs one side, notes what that assigned, undoes the trail to the
// mark, runs the other, and merges: a slot then holds either value. Additions to lists are logged
// apart and outlast the branch, since a tool that is added under a flag counts.
//
// The end of a handler's run undoes both logs, so one tool's flows do not depend on which tools were
// followed before it. Hence the rule: change a slot with [interpreter.set] and a list with
// [interpreter.push], unless it was made just now. Work that happens once, such as loading a module,
// goes through [interpreter.apart], and is never undone.
//
// # Taint
//
// A [taint] on a value says that it holds text of the caller's choice: from which argument, past
// which places, and with which [marks]. Marks record what happened on the way, such as being quoted or
// put after other text. For each [danger] they also say whether the text was shown to be harmless, or
// only met a check that proves too little. A test in a condition changes no value. It yields a [fact]
// about the argument, which holds on the paths where the test came out that way.
//
// When a taint reaches a [sink] and is not harmless for the sink's danger, that is a [flow]. Its [rank]
// tells an accident from a weak check, and both from a tool whose job it is to run what it is given.
//
// # Ending
//
// The code is hostile, so every run must end soon. A loop is not run until nothing changes, but once
// for each known item; calls nest to a fixed depth; and work is paid for in steps, from a budget for
// each run and one for the tree. A run that its budget cuts short is a gap, as is a definition whose
// name, description or handler stays unknown. docs/source.md lists what can be missed without one.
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
