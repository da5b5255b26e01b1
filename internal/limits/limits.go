// Package limits is the table of bounds that a user can run into: every size or count past which mcpvet refuses
// input or reports a limit as reached, and the main ones past which it does less. Each is well above what real
// servers bring.
//
// Two kinds of bound stay beside their code instead: how much a report shows, and how far a rule or the source
// interpreter looks around one place. What the interpreter does not reach is unknown to it, which is a gap if a
// name or description depends on it.
package limits

// docs/limits.md is generated from this block: a group's comment is a heading,
// and a constant's is "what it bounds: what happens past it".
const (
	// Files and JSON.
	FileBytes    = 192 << 20  // one saved file, baseline or lock file: refused
	JSONValues   = 12_000_000 // keys and values in one file or connection: the file is refused; gap for a connection
	JSONDepth    = 256        // levels of nesting in JSON, TOML and YAML: gap
	TreeValues   = 1_000_000  // values in one TOML or YAML file: gap
	AliasBytes   = 16 << 20   // what YAML's aliases add to a file: gap
	SyntaxFaults = 20         // unreadable places in one TOML or YAML file: gap

	// One server.
	ListItems      = 250_000    // definitions, in all lists together: gap
	ServerBytes    = 144 << 20  // everything read from a connection, after decompression: gap
	ServerLines    = 12_000_000 // lines read from a connection: gap
	AnonymousBytes = 8 << 20    // everything read from the connection that checks authentication: reading stops
	RepairBytes    = 32 << 20   // a message with invalid UTF-8 or too deep a value: gap
	IdlePages      = 1_000      // pages of one list that bring nothing new: gap
	LateRounds     = 8          // times that lists which change are read again: gap, if they still grow
	BusyRetries    = 3          // retries of a request that gets HTTP 429, or 503 with Retry-After: the request fails
	StrayMessages  = 250_000    // notifications, requests and lines of noise: gap
	AllowanceBytes = 2 << 20    // the data of one connection: the rest comes out of the shared budget
	BudgetBytes    = 160 << 20  // the budget that all connections of a process share, with 12 bytes for each value: gap
	ServerRequests = 1_000      // requests from the server: no more are answered
	EchoBytes      = 64 << 10   // a cursor, id or endpoint that has to be sent back: not sent
	ErrorBytes     = 64 << 10   // the body of an HTTP error: the start is read
	StderrBytes    = 64 << 10   // a child's standard error, as kept for messages: the end and the first lines are kept
	LogBytes       = 144 << 20  // a child's standard error in all: the child is stopped
	HeaderBytes    = 1 << 20    // the headers of one HTTP response: the request fails
	Redirects      = 5          // redirects of one request: the request fails

	// Rules, for one server.
	TextBytes     = 4 << 20  // one key or string: gap
	PatternBytes  = 48 << 20 // text given to regular expressions after the keyword pass: gap
	ItemisedBytes = 2 << 20  // definitions whose loose parameters are named one by one: they are counted by tool
	DecodeDepth   = 3        // encodings inside each other: not decoded further
	StretchWords  = 20_000   // words read at a time: read in overlapping stretches
	ChunkBytes    = 4 << 10  // a run of text without a space: read in pieces

	// One server's report.
	Findings     = 10_000 // findings: gap, and the most severe are kept
	Related      = 1_000  // other places named by one finding: the first are named
	GapsOfReason = 1_000  // gaps of one reason: the last one counts the rest

	// Probes, for one server.
	Bodies            = 10_000    // resources and prompts fetched: gap
	BodyBytes         = 2 << 20   // one resource or prompt: gap, and the start is read
	AllBodyBytes      = 32 << 20  // all resources and prompts: gap
	AuthMetadataBytes = 256 << 10 // one document of authorization metadata: not read
	ScopeBytes        = 8 << 10   // the scopes that one login asks for: gap
	Logins            = 3         // logins to a server that keeps asking for more scopes: gap
	LoginMinutes      = 5         // minutes that a login waits for its person: gap

	// The sandbox, for a server with its descendants.
	SandboxMemory    = 2 << 30   // memory: the server is stopped
	SandboxProcesses = 256       // processes: the server is stopped
	SandboxThreads   = 2_048     // threads: the server is stopped
	ScratchBytes     = 256 << 20 // data in scratch files: the server is stopped
	ScratchFiles     = 20_000    // scratch files: the server is stopped

	// Confirmation, for one server.
	ToolCalls          = 10_000   // calls of tools: gap
	ToolMishaps        = 3        // calls of one tool that hang or end the server: gap
	ServerStarts       = 50       // starts of the server: gap
	Relistings         = 10       // notices of changed tools that are followed up at once: the tools are listed at the end
	SchemaSteps        = 2_000    // schemas visited for one set of arguments: gap
	SchemaDepth        = 8        // levels at which parameters are looked for: the rest are not tried
	SchemaChoices      = 16       // values of an enum, or alternatives: the rest are not tried
	SchemaPatternBytes = 1 << 10  // the pattern of a parameter: arguments may not match it
	ArgumentBytes      = 64 << 10 // one set of arguments: it is not filled further

	// Client configurations.
	ConfigBytes      = 64 << 20  // one file (Claude Code keeps its history there too): refused, or a gap if discovered
	EntryBytes       = 64 << 10  // one entry, and what its variables add: gap
	CommandDepth     = 16        // wrappers and shells around the command of one entry: gap
	ScriptDepth      = 12        // scripts and code that start each other in turn: gap
	InnerCodeBytes   = 16 << 20  // code that the scripts of one item or package hold in their strings: gap
	ShellNesting     = 100       // brackets, blocks and quotes inside each other in shell text: gap
	StrayBytes       = 1 << 20   // a project's file in no client's place, without "mcp" in its name: not searched for servers
	ConfigEntries    = 50_000    // servers in one scan, or in one saved file: refused
	AudiencePairs    = 250_000   // a user's servers times the projects with servers of their own: refused
	DiscoveryFolders = 1_000_000 // folders searched for project files: gap

	// Hooks, settings, skills and instruction files.
	AgentItems        = 100_000   // all of them in one scan: refused
	AgentFileBytes    = 8 << 20   // one text, script or archive among their files: gap, and the start is read
	AgentRunBytes     = 256 << 10 // the project's code that one instruction file, or file of no known use, starts or imports: the rest is not judged, and a finding says so
	AgentPatternBytes = 64 << 20  // one item's text given to regular expressions after the keyword pass: gap
	SkillEntries      = 10_000    // files and folders of one skill: gap
	LinksToFolder     = 100       // links that lead into one folder: gap
	HookScripts       = 200       // scripts that one hook starts, directly or not: gap, and the rest are only recorded
	PinnedScripts     = 5_000     // files that one hook or server starts, imports or is given: gap
	FleetBytes        = 256 << 20 // the definitions of all servers: gap, and no more are contacted
	Jobs              = 1_024     // servers contacted at a time, with -jobs: refused

	// The guard, between a client and a server.
	RelayedBytes      = 256 << 20 // one message: it is not passed on
	RelayedDepth      = 10_000    // levels of nesting in one message: it is not passed on
	CancelledRequests = 1_024     // cancelled requests whose late reply is still passed on: older ones are forgotten
	WithheldTemplates = 1_000     // withheld resource templates that reads are checked against: only approved resources can be read
	GuardPages        = 1_000     // pages that the guard lists before a call: the call is refused

	// Baselines, policies and comparison across servers.
	PolicyBytes     = 4 << 20     // one policy: refused
	CustomRules     = 500         // its custom rules: refused
	PatternLength   = 4 << 10     // one of its patterns: refused
	CustomMatches   = 50_000      // matches of its custom rules on one server: gap
	PatternEntries  = 2_000       // its entries that accept by rule, and the patterns of allow or of deny: refused
	Changes         = 100_000     // changes between one server and its baseline: gap
	NamedValues     = 200         // hidden values of one entry or env file: a change is drift, but is not named
	DiffWords       = 1_000       // words of one changed stretch: shown as one change
	DiffEffort      = 200_000_000 // pairs of words compared for one server: later changes are shown unaligned
	NameComparisons = 5_000_000   // comparisons of names that are one letter apart: gap

	// One source tree.
	SourceEntries     = 500_000   // files and folders: gap
	SourceFileBytes   = 16 << 20  // one file: gap
	SourceTokens      = 3_000_000 // words, literals and signs in one file: gap
	SourceBytes       = 256 << 20 // all the code: gap
	SourceNesting     = 1_000     // expressions and statements inside each other: gap
	SourceCalls       = 100       // calls inside each other: not followed, and a gap if they carry an argument
	SourceRunSteps    = 2_000_000 // expressions evaluated for one file, function or handler: gap
	SourceByteSteps   = 4         // the same for the tree, for each byte, on top of ten such runs: gap
	SourceTextBytes   = 1 << 20   // a string that the code puts together: its value is unknown
	SourceOptions     = 32        // possibilities for one name or description: gap
	SourceHandlers    = 32        // functions that one tool may have as its handler: gap
	SourceListedBytes = 128 << 20 // all the definitions that the code registers: gap

	// One package, over all of its archives.
	FetchBytes       = 128 << 20 // one answer of a registry or of the OSV API: the request fails
	FetchAttempts    = 3         // attempts at one such request: the request fails
	DownloadBytes    = 256 << 20 // the archives as downloaded, or a local one: gap, or refused if local
	PackageArchives  = 32        // wheels and sdists of one release: gap
	UnpackedBytes    = 384 << 20 // the archives, unpacked: gap
	ArchiveEntries   = 100_000   // files and folders: gap
	EntryNameBytes   = 1_024     // the name of one: gap
	InstallHooks     = 500       // install scripts: gap
	InstallBytes     = 4 << 20   // the code that install scripts reach: gap
	CodePatternBytes = 32 << 20  // other code that is read for what it runs, after the keyword pass: gap

	// One installation by -fetch, and the code of one server.
	InstalledBytes   = 4 << 30  // the packages with the installer's cache: the installation fails
	InstalledFiles   = 500_000  // their files and folders: the installation fails
	InstallerBytes   = 16 << 20 // what the installer prints: the installation fails
	UnbuiltWheels    = 16       // Python dependencies that are left out: the installation fails
	FollowedPackages = 48       // dependencies searched for the server behind a wrapper: the rest are not read as its source
	CodeHosts        = 5_000    // hosts named by one package: the first are recorded

	// One container image.
	ImageBytes         = 16 << 30  // its layers, as stored and again as unpacked: refused
	ImageFiles         = 2_000_000 // files and folders in all its layers: refused
	ImageLayers        = 256       // layers: refused
	ImageDocumentBytes = 8 << 20   // one index, manifest or configuration: refused
	ImageIndexDepth    = 4         // indexes and the manifest, inside each other: refused
	ImageSavedFiles    = 20_000    // files in the archive of a saved image: refused
	ImagePathBytes     = 4 << 10   // the name or the link of one entry: gap
	ImageDepth         = 128       // folders inside each other: gap
	ImageSecretBytes   = 1 << 20   // one file that is searched for secrets: the start is read
	ImageSearchBytes   = 256 << 20 // all files that are searched for secrets: gap
	ImageCommands      = 1_000     // commands followed from its entry point to the server's code: gap

	// Dependencies and advisories.
	Dependencies  = 200_000  // dependencies of one server: gap
	ManifestBytes = 8 << 20  // one pom.xml or requirements file: gap
	VersionBytes  = 256      // one version: it cannot be ordered
	PomExpansions = 32       // properties put into one value of a pom.xml: the value is unknown
	AdvisoryBytes = 32 << 20 // one advisory: gap
	OSVPages      = 100      // pages for one batch of queries: gap

	// YARA, for one server.
	YARATexts     = 500_000   // different keys and strings, each a temporary file: gap
	YARAMatches   = 1_000_000 // pairs of a rule and a text that match: gap
	YARALineBytes = 1 << 20   // a rule's name and meta, as yara prints them: gap

	// Model review, for one server.
	ModelBatchBytes   = 12 << 10 // definitions in one request (little, for local models): split over more requests
	ModelBatchItems   = 32       // the same, in number: split over more requests
	ModelBatches      = 256      // requests, not counting retries: gap
	ModelRetries      = 3        // retries of one request: gap
	ModelRetrySeconds = 60       // seconds of waiting before one retry: gap
	ModelReplyTokens  = 8192     // tokens of one reply, where the provider needs a number: gap
	ModelReplyBytes   = 1 << 20  // one reply: gap
	ModelFindings     = 256      // findings in one reply: gap

	// The HTTP API.
	APIBodyBytes   = 32 << 20  // the body of one request: refused
	APIHeaderBytes = 64 << 10  // its headers: refused
	APIHeldBytes   = 128 << 20 // the bodies of all running and waiting scans: refused
	APIPlaces      = 100_000   // the value of -workers or -queue: refused
	APIConnections = 1_024     // open connections: further ones wait
	APIStoredJobs  = 1_000     // finished jobs: the oldest is forgotten
	APIStoredBytes = 256 << 20 // their reports: the oldest is forgotten
)
