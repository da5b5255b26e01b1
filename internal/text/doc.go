// Package text reads, compares and shows text that cannot be trusted. It knows
// nothing of MCP, and of the other packages it needs only limits.
//
// Reading. A [JSONValue] is JSON as it was sent: it keeps duplicate keys, their order
// and their letter case, because an attack can hide in any of them. TOML and YAML are
// read into the same type, and a value from a file knows its [Position].
//
// Comparing. [CanonicalText] spells equal values alike, and a [WordDiffer] finds the
// words that changed between two texts.
//
// Showing. [Visible] escapes whatever could act on a terminal or hide from a reader.
// [FindSecrets] knows credentials by their shape, and a [Redactor] masks both those
// and the values that it was told.
package text
