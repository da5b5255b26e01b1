package main

// Every bound on input, in one place. Each is well above what real servers
// bring. docs/limits.md is generated from this block: a group's comment is a
// heading, and a constant's is "what it bounds: what happens past it".
const (
	// Files and JSON.
	maxFileBytes    = 192 << 20  // one saved file, baseline or lock file: refused
	maxJSONValues   = 12_000_000 // keys and values in one file or connection: the file is refused; gap for a connection
	maxJSONDepth    = 256        // levels of nesting in JSON, TOML and YAML: gap
	maxTreeValues   = 1_000_000  // values in one TOML or YAML file: gap
	maxAliasBytes   = 16 << 20   // what YAML's aliases add to a file: gap
	maxSyntaxFaults = 20         // unreadable places in one TOML or YAML file: gap

	// One server.
	maxListItems      = 250_000    // definitions, in all lists together: gap
	maxServerBytes    = 144 << 20  // everything read from a connection, after decompression: gap
	maxServerLines    = 12_000_000 // lines read from a connection: gap
	maxAnonymousBytes = 8 << 20    // everything read from the connection that checks authentication: reading stops
	maxRepairBytes    = 32 << 20   // a message with invalid UTF-8 or too deep a value: gap
	maxIdlePages      = 1_000      // pages of one list that bring nothing new: gap
	maxStrayMessages  = 250_000    // notifications, requests and lines of noise: gap
	maxServerRequests = 1_000      // requests from the server: no more are answered
	maxEchoBytes      = 64 << 10   // a cursor, id or endpoint that has to be sent back: not sent
	maxErrorBytes     = 64 << 10   // the body of an HTTP error: the start is read
	maxStderrBytes    = 64 << 10   // a child's standard error, as kept for messages: the end is kept
	maxLogBytes       = 144 << 20  // a child's standard error in all: the child is stopped
	maxHeaderBytes    = 1 << 20    // the headers of one HTTP response: the request fails
	maxRedirects      = 5          // redirects of one request: the request fails

	// Rules, for one server.
	maxTextBytes     = 4 << 20  // one key or string: gap
	maxPatternBytes  = 48 << 20 // text given to regular expressions after the keyword pass: gap
	maxItemisedBytes = 2 << 20  // definitions whose loose parameters are named one by one: they are counted by tool
	maxDecodeDepth   = 3        // encodings inside each other: not decoded further
	maxStretchWords  = 20_000   // words read at a time: read in overlapping stretches
	maxChunkBytes    = 4 << 10  // a run of text without a space: read in pieces

	// One server's report.
	maxFindings     = 10_000 // findings: gap, and the most severe are kept
	maxRelated      = 1_000  // other places named by one finding: the first are named
	maxGapsOfReason = 1_000  // gaps of one reason: the last one counts the rest

	// Probes, for one server.
	maxBodies            = 10_000    // resources and prompts fetched: gap
	maxBodyBytes         = 2 << 20   // one resource or prompt: gap, and the start is read
	maxAllBodyBytes      = 32 << 20  // all resources and prompts: gap
	maxAuthMetadataBytes = 256 << 10 // one document of authorization metadata: not read

	// The sandbox, for a server with its descendants.
	maxSandboxMemory    = 2 << 30   // memory: the server is stopped
	maxSandboxProcesses = 256       // processes: the server is stopped
	maxSandboxThreads   = 2_048     // threads: the server is stopped
	maxScratchBytes     = 256 << 20 // data in scratch files: the server is stopped
	maxScratchFiles     = 20_000    // scratch files: the server is stopped

	// Confirmation, for one server.
	maxToolCalls          = 10_000   // calls of tools: gap
	maxToolMishaps        = 3        // calls of one tool that hang or end the server: gap
	maxServerStarts       = 50       // starts of the server: gap
	maxRelistings         = 10       // notices of changed tools that are followed up at once: the tools are listed at the end
	maxSchemaSteps        = 2_000    // schemas visited for one set of arguments: gap
	maxSchemaDepth        = 8        // levels at which parameters are looked for: the rest are not tried
	maxSchemaChoices      = 16       // values of an enum, or alternatives: the rest are not tried
	maxSchemaPatternBytes = 1 << 10  // the pattern of a parameter: arguments may not match it
	maxArgumentBytes      = 64 << 10 // one set of arguments: it is not filled further

	// Client configurations.
	maxConfigBytes      = 64 << 20  // one file (Claude Code keeps its history there too): refused, or a gap if discovered
	maxEntryBytes       = 64 << 10  // one entry, and what its variables add: gap
	maxConfigEntries    = 50_000    // servers in one scan, or in one saved file: refused
	maxAudiencePairs    = 250_000   // a user's servers times the projects with servers of their own: refused
	maxDiscoveryFolders = 1_000_000 // folders searched for project files: gap
	maxFleetBytes       = 1 << 30   // the definitions of all servers: gap, and no more are contacted
	maxJobs             = 1_024     // servers contacted at a time, with -jobs: refused

	// Baselines, policies and comparison across servers.
	maxPolicyBytes     = 4 << 20     // one policy: refused
	maxCustomRules     = 500         // its custom rules: refused
	maxPatternLength   = 4 << 10     // one of its patterns: refused
	maxPatternEntries  = 2_000       // its entries that accept by rule: refused
	maxChanges         = 100_000     // changes between one server and its baseline: gap
	maxDiffWords       = 1_000       // words of one changed stretch: shown as one change
	maxDiffEffort      = 200_000_000 // pairs of words compared for one server: later changes are shown unaligned
	maxNameComparisons = 5_000_000   // comparisons of names that are one letter apart: gap

	// One source tree.
	maxSourceEntries     = 500_000   // files and folders: gap
	maxSourceFileBytes   = 16 << 20  // one file: gap
	maxSourceTokens      = 3_000_000 // words, literals and signs in one file: gap
	maxSourceBytes       = 256 << 20 // all the code: gap
	maxSourceNesting     = 1_000     // expressions and statements inside each other: gap
	maxSourceCalls       = 40        // calls inside each other: not followed, and a gap if they carry an argument
	maxSourceRunSteps    = 2_000_000 // expressions evaluated for one file, function or handler: gap
	maxSourceByteSteps   = 4         // the same for the tree, for each byte, on top of ten such runs: gap
	maxSourceTextBytes   = 1 << 20   // a string that the code puts together: its value is unknown
	maxSourceOptions     = 32        // possibilities for one name or description: gap
	maxSourceListedBytes = 128 << 20 // all the definitions that the code registers: gap

	// One package, over all of its archives.
	maxFetchBytes       = 128 << 20 // one answer of a registry or of the OSV API: the request fails
	maxFetchAttempts    = 3         // attempts at one such request: the request fails
	maxDownloadBytes    = 256 << 20 // the archives as downloaded, or a local one: gap, or refused if local
	maxPackageArchives  = 32        // wheels and sdists of one release: gap
	maxUnpackedBytes    = 384 << 20 // the archives, unpacked: gap
	maxArchiveEntries   = 100_000   // files and folders: gap
	maxEntryNameBytes   = 1_024     // the name of one: gap
	maxInstallHooks     = 500       // install scripts: gap
	maxInstallBytes     = 4 << 20   // the code that install scripts reach: gap
	maxCodePatternBytes = 32 << 20  // other code given to regular expressions after the keyword pass: gap

	// Dependencies and advisories.
	maxDependencies  = 200_000  // dependencies of one server: gap
	maxManifestBytes = 8 << 20  // one pom.xml or requirements file: gap
	maxVersionBytes  = 256      // one version: it cannot be ordered
	maxPomExpansions = 32       // properties put into one value of a pom.xml: the value is unknown
	maxAdvisoryBytes = 32 << 20 // one advisory: gap
	maxOSVPages      = 100      // pages for one batch of queries: gap

	// YARA, for one server.
	maxYARATexts     = 500_000   // different keys and strings, each a temporary file: gap
	maxYARAMatches   = 1_000_000 // pairs of a rule and a text that match: gap
	maxYARALineBytes = 1 << 20   // a rule's name and meta, as yara prints them: gap

	// Model review, for one server.
	maxModelBatchBytes   = 12 << 10 // definitions in one request (little, for local models): split over more requests
	maxModelBatchItems   = 32       // the same, in number: split over more requests
	maxModelBatches      = 256      // requests, not counting retries: gap
	maxModelRetries      = 3        // retries of one request: gap
	maxModelRetrySeconds = 60       // seconds of waiting before one retry: gap
	maxModelReplyTokens  = 8192     // tokens of one reply, where the provider needs a number: gap
	maxModelReplyBytes   = 1 << 20  // one reply: gap
	maxModelFindings     = 256      // findings in one reply: gap

	// The HTTP API.
	maxAPIBodyBytes   = 32 << 20  // the body of one request: refused
	maxAPIHeaderBytes = 64 << 10  // its headers: refused
	maxAPIHeldBytes   = 256 << 20 // the bodies of all running and waiting scans: refused
	maxAPIPlaces      = 100_000   // the value of -workers or -queue: refused
	maxAPIConnections = 1_024     // open connections: further ones wait
	maxAPIStoredJobs  = 1_000     // finished jobs: the oldest is forgotten
	maxAPIStoredBytes = 256 << 20 // their reports: the oldest is forgotten
)
