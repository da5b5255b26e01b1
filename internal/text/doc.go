// Package text shows and compares text that cannot be trusted. It knows nothing of MCP or of any file format.
//
// [Visible] escapes whatever could act on a terminal or hide from a reader. A [Span] is a range of bytes, and a
// [File] turns an offset into a [Position]. A [WordDiffer] finds the words that changed between two texts.
package text
