package main

// Every bound on input, in one place. Each is well above what real servers
// bring. Past one, mcpvet refuses the input or records a gap; it never drops
// anything silently.
const (
	// JSON, from a server or a file.
	maxFileBytes  = 192 << 20  // one saved file
	maxJSONValues = 12_000_000 // keys and values in one message or file
	maxJSONDepth  = 256        // levels of nesting

	// TOML and YAML.
	maxTreeValues   = 3_000_000 // values in one file
	maxAliasBytes   = 16 << 20  // what YAML's aliases may add to a file
	maxSyntaxFaults = 20        // places skipped before a reader gives up

	// Client configurations.
	maxConfigBytes      = 64 << 20  // one file; Claude Code keeps its history in the same one
	maxConfigEntries    = 50_000    // servers in one scan
	maxEntryBytes       = 64 << 10  // one entry, as written and after its variables are expanded
	maxDiscoveryFolders = 1_000_000 // visited in search of project files
	maxAudiencePairs    = 250_000   // a user's servers times the projects that have servers of their own
	maxFleetBytes       = 1 << 30   // the definitions of all servers; past it, no more are contacted
	maxJobs             = 1_024     // servers contacted at a time

	// One server.
	maxListItems = 250_000 // definitions in one list

	// One connection.
	maxServerBytes    = 144 << 20 // everything read, after decompression
	maxAnonymousBytes = 8 << 20   // the same, for the connection that checks authentication
	maxRepairBytes    = 32 << 20  // a message with invalid UTF-8 or too deep a value, which has to be copied
	maxIdlePages      = 1_000     // pages of one list that bring nothing new
	maxStrayMessages  = 250_000   // notifications, requests and lines of noise
	maxServerRequests = 1_000     // requests that get an answer
	maxEchoBytes      = 64 << 10  // a cursor, id or endpoint that has to be sent back
	maxErrorBytes     = 64 << 10  // read of an HTTP error's body
	maxStderrBytes    = 64 << 10  // kept of the end of a child's standard error
	maxLogBytes       = 144 << 20 // read of it, before the child is stopped
	maxHeaderBytes    = 1 << 20   // the headers of one HTTP response
	maxRedirects      = 5

	// Probes, for one server.
	maxBodies            = 10_000  // resources and prompts fetched
	maxBodyBytes         = 2 << 20 // of one; only the start of a larger one is read
	maxAllBodyBytes      = 32 << 20
	maxAuthMetadataBytes = 256 << 10 // one document of authorization metadata

	// The sandbox, for a server and its descendants together.
	maxSandboxMemory    = 2 << 30
	maxSandboxProcesses = 256
	maxSandboxThreads   = 2_048
	maxScratchBytes     = 256 << 20
	maxScratchFiles     = 20_000

	// Confirmation, for one server.
	maxToolCalls          = 10_000
	maxToolMishaps        = 3 // calls of one tool that hang or end the server
	maxServerStarts       = 50
	maxSchemaSteps        = 2_000 // schemas visited for one set of arguments
	maxSchemaDepth        = 8     // levels at which parameters are looked for
	maxSchemaChoices      = 16    // values of an enum, or alternatives, that are tried
	maxSchemaPatternBytes = 1 << 10
	maxArgumentBytes      = 64 << 10

	// The pattern engine.
	maxPatternBytes  = 48 << 20 // given to regular expressions for one server, after the keyword pass
	maxItemisedBytes = 2 << 20  // of definitions; past it, loose parameters are counted by the tool
	maxTextBytes     = 4 << 20  // read of one key or string
	maxDecodeDepth   = 3        // encodings inside each other
	maxStretchWords  = 20_000   // read at a time; a longer text is read in overlapping stretches
	maxChunkBytes    = 4 << 10  // between spaces; a longer run is read in pieces

	// Baselines, policies and comparison across servers.
	maxPolicyBytes     = 4 << 20
	maxCustomRules     = 500
	maxPatternLength   = 4 << 10     // one pattern of a policy
	maxPatternEntries  = 2_000       // entries of a policy that accept by rule
	maxDiffWords       = 1_000       // aligned word by word; a longer changed stretch is shown as one change
	maxDiffEffort      = 200_000_000 // pairs of words compared for one server; later changes are shown unaligned
	maxChanges         = 100_000     // between one server and its baseline
	maxNameComparisons = 5_000_000   // of words that are one letter apart

	// One package, over all of its archives.
	maxFetchBytes       = 128 << 20 // one answer of a registry or of the OSV API
	maxDownloadBytes    = 256 << 20 // as downloaded, or as a local archive
	maxUnpackedBytes    = 512 << 20
	maxArchiveEntries   = 100_000 // files and folders
	maxEntryNameBytes   = 1_024
	maxPackageArchives  = 32 // the wheels and the sdist of one release
	maxInstallHooks     = 500
	maxCodePatternBytes = 32 << 20 // of its other code, given to regular expressions after the keyword pass
	maxInstallBytes     = 4 << 20  // the code that install scripts reach

	// Dependencies and advisories.
	maxDependencies  = 200_000 // of one server
	maxVersionBytes  = 256
	maxPomExpansions = 32 // properties put into one value of a pom.xml
	maxAdvisoryBytes = 32 << 20
	maxOSVPages      = 100 // of one batch of queries
	maxFetchAttempts = 3   // of one request to a registry or the OSV API

	// YARA, for one server.
	maxYARATexts     = 500_000   // different keys and strings, each a temporary file
	maxYARAMatches   = 1_000_000 // pairs of a rule and a text
	maxYARALineBytes = 1 << 20   // a rule's name and meta, as yara prints them

	// Model review, for one server.
	maxModelBatchBytes   = 12 << 10 // of definitions in one request; small, for local models
	maxModelBatchItems   = 32       // definitions in one request
	maxModelBatches      = 256      // requests, not counting retries
	maxModelRetries      = 3        // of one request
	maxModelRetrySeconds = 60       // waited before one retry
	maxModelReplyTokens  = 8192     // where the provider needs a number
	maxModelReplyBytes   = 1 << 20
	maxModelFindings     = 256 // in one reply

	// The HTTP API.
	maxAPIBodyBytes   = 32 << 20  // one request
	maxAPIHeaderBytes = 64 << 10  // its headers
	maxAPIHeldBytes   = 256 << 20 // the bodies of all running and waiting scans
	maxAPIPlaces      = 100_000   // the most that -workers or -queue can be
	maxAPIConnections = 1_024     // open at once; further ones wait to be accepted
	maxAPIStoredJobs  = 1_000     // finished jobs; the oldest is forgotten first
	maxAPIStoredBytes = 256 << 20 // their reports
	// A source tree.
	maxSourceEntries   = 500_000   // files and folders
	maxSourceFileBytes = 16 << 20  // one file
	maxSourceBytes     = 256 << 20 // all the code
	maxSourceNesting   = 1_000     // expressions and statements inside each other
	maxSourceCalls     = 40        // calls inside each other that are followed
	maxSourceRunSteps  = 2_000_000 // expressions evaluated for one file, function or handler
	maxSourceByteSteps = 4         // the same for the whole tree, for each byte, on top of ten such runs
	maxSourceTextBytes = 1 << 20   // a string that the code puts together

	// One server's report.
	maxFindings     = 10_000 // the most severe are kept
	maxRelated      = 1_000  // other places named by one finding
	maxGapsOfReason = 1_000  // further ones are counted in the last
)
