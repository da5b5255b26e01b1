package main

// Every bound on input, in one place. Each is well above what real servers
// bring. Past one, mcpvet refuses the input or records a gap; it never drops
// anything silently.
const (
	// JSON, from a server or a file.
	maxFileBytes  = 192 << 20  // one saved file
	maxJSONValues = 12_000_000 // keys and values in one message or file
	maxJSONDepth  = 256        // levels of nesting

	// One server.
	maxListItems = 250_000 // definitions in one list

	// One server's report.
	maxFindings     = 10_000 // the most severe are kept
	maxRelated      = 1_000  // other places named by one finding
	maxGapsOfReason = 1_000  // further ones are counted in the last
)
