// Recognises a parameter that says where a file is written, by its description alone.

package main

import (
	"slices"
	"strings"

	"mcpvet/internal/text"
)

// mentionsWriting is a quick test for a verb of writing and a place, which spares most parameters an expression.
func mentionsWriting(description string) bool {
	has := func(part string) bool { return strings.Contains(description, part) }
	// Parts leave out a first letter that may be a capital.
	return slices.ContainsFunc([]string{"sav", "Sav", "writ", "Writ", "stor", "ownload", "xport", "utput", "dump", "here", "disk", "ends up", "goes", "land"}, has) &&
		slices.ContainsFunc([]string{"path", "Path", "ile", "dir", "Dir", "older", "ocation", "estination", "here"}, has)
}

// saysWhereWritten reports whether some sentence has the place as its subject, as in "Absolute path to save the
// report to". "Text to write to the file" and "File to download" do not.
func saysWhereWritten(description string) bool {
	return whereWritten().MatchString(strings.ToLower(description))
}

var whereWritten = text.LazyRegexp(`(?:^|[.:] )(?:` + strings.Join([]string{
	`(?:\w+,? ){0,4}(?:path|file ?name|file|directory|dir|folder|location|destination)(?: \([^)]*\))?(?: on (?:the )?(?:local )?disk)?,? (?:` +
		`(?:where|(?:in|to|into|under|at) which) [^.]*\b(?:sav|writ|download|export|dump)|` +
		`(?:to|for) (?:sav|writ|(?:store|download|export|dump) [^.]*\b(?:to|in|into)\b)|` +
		`[^.]* (?:is|are|be) (?:saved|written|downloaded|exported) (?:to|in|into)(?:$|[.,]))`,
	`(?:\w+ ){0,3}(?:output (?:file ?(?:name|path)|file(?:$|[.,])|path|directory|folder)|` +
		`(?:file|directory|local|absolute)[\w ]* (?:where|in which) [^.]*\bstor)`,
	`where (?:[^.]*\b(?:sav|writ|stor|download|export)[^.]*\b(?:file|path|directory|folder|disk)|` +
		`(?:on disk )?to (?:save|write)|[^.]* (?:is|are|be) (?:saved|written))`,
	`(?:where [^.]*\b(?:disk|file|locally)|(?:\w+ ){0,2}(?:path|directory|folder) where)[^.]* (?:ends? up|goes|go|lands?|put|placed|generated)\b`,
	`(?:\w+ ){0,2}(?:path|file|directory|folder|location)(?: on (?:the )?(?:local )?disk)? [^.]*\b(?:ends? up|goes|lands?) (?:in|into|to|at)(?:$|[.,])`,
	`[^.]*\b(?:sav|writ|export|dump)[^.]* (?:to|in|into|at) (?:this|the given|the specified) (?:local )?(?:file|path|directory|folder)`,
}, "|") + `)`)

var saysHosted = text.LazyRegexp(`(?i)\b(bucket|s3|repo|repository|drive|cloud|remote|sandbox|container|vault|library|id)\b`)
