// Package command is the one parser of shell text and of launch commands. It runs nothing and reads no file.
//
// [Parse] and [ParseArgs] return a [Script]: every program that the text starts, as a flat list of [Call]s in the
// order in which they would run. The list goes through substitutions, functions, loops, wrappers such as env and
// sudo, and the text that is given to sh -c or eval. A word that is only an argument, a comment or a here-document
// is data, and starts nothing.
//
// There are two steps. The parsers (parse*.go) turn each dialect into one syntax tree. They accept anything, and note
// what they did not understand in [Script.Unread]. The evaluator (evaluate.go, expand.go) then walks the tree with
// values that are partly known. A [Value] has the text that is known, and says which commands, variables and files
// the rest comes from. Both sides of every branch are walked.
//
// The methods of a Call take apart the command lines that matter: [Call.Code] for shells and interpreters,
// [Call.Runner] for npx and its kin, [Call.Container], [Call.Bridge] and [Call.Recipe]. Whoever needs a package, an
// image or a host takes it from these, so that the audit, the inventory, the lists and -fetch cannot disagree.
//
// What a script does with its data is judged in package acts.
package command
