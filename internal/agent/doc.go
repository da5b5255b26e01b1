// Package agent reads what else, besides servers, a repository or a machine makes an agent do: hooks and
// other commands that start by themselves, settings that switch protection off, skills, subagents, commands
// and instruction files. It runs nothing and contacts nothing.
//
// A caller takes two steps. A [Search] finds the items. [Item.Read] then records and judges one item, and keeps
// none of its text, so that memory does not grow with their number. A [Comparison] holds items to earlier records.
//
// # What is recorded
//
// Everything that a client could load is recorded. The tables only say how to judge it, and what is harmless.
//
//	walk.go, places.go   whose folder a file is in, and which files are hooks, settings or instructions
//	settings.go, keys.go every key of a file of settings; schemas.go says what is known of them
//	prose.go             what a text can do besides being read: inline commands, imports, allowed tools
//	started*.go          the project's files that a command starts, imports or is steered by
//	record*.go           the record of an item, what differs from it, and the findings on that
//
// # How a file is judged
//
// A skill gives orders by nature, and honest ones install programs, read tokens and call services. So no rule
// here looks at tone. Each looks for an act that has no honest reading, or for an act together with what
// gives it away: the address, the encoding, or the secrecy.
//
// A file is cut into passages (a paragraph, a fenced block, a script) and those into units (a sentence, a
// statement). Code goes to package acts. Sentences go to matchers: regular expressions that are tried on each unit
// that holds their keywords.
//
//	judge_code.go      finds the code in a page, and gives each of its acts a rule
//	judge_orders.go    what sentences ask for: secrecy, theft, obedience to strangers
//	judge_steps.go     harm that takes several steps of one procedure
//	judge_context.go   whether an attack is made, or only shown as a warning, a test or a lesson
//	judge_unread.go    files that are to be read or run, and are not text
//
// Whatever decodes to text is judged again. Findings are made once all of an item's files have been read, since one
// file can send what another gathers, or order another to be run.
package agent
