// Package document reads JSON, YAML and TOML into one type, and writes JSON.
//
// A [Value] is a document as it was sent: it keeps duplicate keys, their order and their letter case, because an
// attack can hide in any of them. A value that was read from a file knows its position there.
// [CanonicalText] spells equal values alike, for comparisons and digests.
package document
