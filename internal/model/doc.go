// Package model holds the values that pass between the stages of a scan. It reads no file and
// opens no connection, and it knows nothing of flags or report formats.
//
//	target ──collect──▶ Snapshot ──analyze──▶ Observations ──group, mask──▶ Findings ──Judge──▶ ScanResult
//
// A [Snapshot] is all that is known of one server. Every kind of target becomes one, so every rule
// works on every kind.
//
// A [Rule] is one kind of flaw, declared through a [Check] beside the code that raises it. An
// [Observation] is one occurrence of it, at a [Location] in the server. It still holds the server's raw
// text, secrets included. A [Finding] is one or more observations masked and cut to length.
//
// A [Gap] is something that was asked for and could not be read. Every gap is entered with
// [Ledger.AddGap], and a scan that has one is never safe.
//
// An [Assessment] is the findings and gaps of one server, or those that belong to no single server.
// [ScanResult.Judge] alone turns assessments into a status, a verdict, a [Headline] and a score.
package model
