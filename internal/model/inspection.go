package model

// The analyzers that look further into a live server than its lists.
const (
	SandboxAnalyzer   = "sandbox"
	ProbesAnalyzer    = "active-probes"
	ResourcesAnalyzer = "resource-bodies"
	PromptsAnalyzer   = "prompt-bodies"
	ConfirmAnalyzer   = "confirm"
)

// SourceAnalyzer says what became of the files of a source tree.
const SourceAnalyzer = "source"

var InspectionAnalyzers = []string{SandboxAnalyzer, ProbesAnalyzer, ResourcesAnalyzer, PromptsAnalyzer, ConfirmAnalyzer, SourceAnalyzer}
