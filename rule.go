package main

// A check is a family of rules and the code that looks for them. A check with
// no function only describes rules that a collector observes.
type check struct {
	name  checkName
	kind  findingKind
	level evidenceLevel
	doc   string
	rules []rule

	eachField   func(*pass, *field)   // on every key and string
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

func (s *subject) isTool() bool { return s.listed && s.list == listTools }

// at starts an observation about the member of the subject that keys lead to.
func (s *subject) at(id ruleID, keys ...string) observation {
	o := observation{rule: id, subject: s.name, location: s.location, value: s.value}
	for _, key := range keys {
		o.location += "." + key
	}
	if member := s.value.get(keys...); member.present() {
		o.value, o.quote = member, quoteAll(member.str())
	}
	return o
}

// A field is one key or string of a subject.
type field struct {
	jsonText
	subject *subject
}

// key is the name of the member that the field is the key or the value of.
func (f *field) key() string { return f.keyAbove(0) }

// keyAbove is the key some levels above the field's own, or "" if there is none.
func (f *field) keyAbove(levels int) string {
	if levels >= len(f.path) {
		return ""
	}
	return f.path[len(f.path)-1-levels].key
}

// quoting starts an observation about some words of the field.
func (f *field) quoting(id ruleID, words span) observation {
	return observation{rule: id, subject: f.subject.name, location: f.path.under(f.subject.location), value: f.value, quote: quote{f.text, words}}
}

// A pass gathers what the checks see in a run of subjects. It belongs to one goroutine.
type pass struct {
	server *snapshot
	reader *reader
	terse  bool // the server is too large to name every parameter
	seen   []observation
	gaps   []gap
}

func (p *pass) observe(o observation) { p.seen = append(p.seen, o) }

// subjectsOf lists everything in a snapshot that rules read.
func subjectsOf(s *snapshot) []subject {
	count := 3 + len(s.passages)
	for _, list := range s.lists {
		count += len(list.items)
	}
	subjects := make([]subject, 0, count)
	opening := []passage{{"serverInfo", s.info}, {"capabilities", s.capabilities}, {"instructions", s.instructions}}
	for _, said := range append(opening, s.passages...) {
		if said.Value.present() {
			subjects = append(subjects, subject{definition: definition{value: said.Value}, name: s.label(), location: said.Location})
		}
	}
	for _, kind := range listKinds {
		for i, d := range s.lists[kind].items {
			subjects = append(subjects, subject{d, d.name(), kind.location(i), kind, true})
		}
	}
	return subjects
}
