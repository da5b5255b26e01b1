package main

// A check is a family of rules and the code that looks for them. A check with
// neither function only describes rules that a collector observes.
type check struct {
	name  checkName
	kind  findingKind
	level evidenceLevel
	doc   string
	rules []rule

	eachSubject func(*pass, *subject) // on every definition and passage
	wholeServer func(*pass)           // once
}

// A subject is one definition, or one other thing that a server said.
type subject struct {
	definition
	name     string
	location string
	list     listKind // meaningful only if listed
	listed   bool
}

// A pass gathers what the checks see in one snapshot.
type pass struct {
	server *snapshot
	seen   []observation
	gaps   []gap
}

func (p *pass) observe(o observation) { p.seen = append(p.seen, o) }
