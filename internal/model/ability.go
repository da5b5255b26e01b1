package main

// An ability is something that a tool gives the agent that holds it.
type ability int

const (
	abilityExecute ability = iota
	abilityWriteFiles
	abilityReadFiles
	abilityReadEnvironment
	abilityFetch

	// The three that make a toxic flow.
	abilityPrivateData
	abilityUntrustedContent
	abilityWayOut

	abilityCount
)

func (a ability) String() string {
	return [...]string{"runs code", "writes files", "reads files", "reads variables", "fetches URLs", "private data", "untrusted content", "way out"}[a]
}

// serverAbilities holds, for each ability, the indexes of the tools that have it, the plainest case first.
type serverAbilities [abilityCount][]int
