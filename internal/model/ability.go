package model

// An Ability is something that a tool gives the agent that holds it.
type Ability int

const (
	AbilityExecute Ability = iota
	AbilityWriteFiles
	AbilityReadFiles
	AbilityReadEnvironment
	AbilityFetch
	AbilityDestroy // by the tool's own annotation

	// The three that make a toxic flow.
	AbilityPrivateData
	AbilityUntrustedContent
	AbilityWayOut

	AbilityCount
)

func (a Ability) String() string {
	return [...]string{
		"runs code", "writes files", "reads files", "reads variables", "fetches URLs", "deletes or overwrites",
		"private data", "untrusted content", "way out",
	}[a]
}

// ServerAbilities holds, for each ability, the indexes of the tools that have it, the plainest case first.
type ServerAbilities [AbilityCount][]int
