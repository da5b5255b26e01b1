package model

import (
	"mcpvet/internal/document"
	"mcpvet/internal/text"
)

// A Subject is one definition, or one other thing that a server said.
type Subject struct {
	Definition
	Label    string
	Location Location
	List     ListKind // meaningful only if Listed
	Listed   bool
}

func (s *Subject) IsTool() bool { return s.Listed && s.List == ListTools }

// At starts an observation about the member of the subject that keys lead to.
func (s *Subject) At(rule *Rule, keys ...string) Observation {
	o := Observation{Rule: rule, Subject: s.Label, Location: s.Location.Member(keys...), Value: s.Value}
	if member := s.Value.Get(keys...); member.Present() {
		o.Value, o.Quote = member, QuoteAll(member.Str())
	}
	return o
}

// A Field is one key or string of a subject.
type Field struct {
	document.Leaf
	Subject *Subject
}

// Key is the name of the member that the field is the key or the value of.
func (f *Field) Key() string { return f.KeyAbove(0) }

// KeyAbove is the key some levels above the field's own, or "" if there is none.
func (f *Field) KeyAbove(levels int) string {
	if levels >= len(f.Path) {
		return ""
	}
	return f.Path[len(f.Path)-1-levels].Key
}

// Quoting starts an observation about some words of the field.
func (f *Field) Quoting(rule *Rule, words text.Span) Observation {
	return Observation{
		Rule: rule, Subject: f.Subject.Label, Location: f.Subject.Location.Below(f.Path), Value: f.Value,
		Quote: Quote{Text: f.Text, Span: words},
	}
}

// SubjectsOf lists everything in a snapshot that rules read.
func SubjectsOf(s *Snapshot) []Subject {
	count := 3 + len(s.Passages)
	for _, list := range s.Lists {
		count += len(list.Items)
	}
	subjects := make([]Subject, 0, count)
	opening := []Passage{
		{Location: AtInfo, Value: s.Info}, {Location: AtCapabilities, Value: s.Capabilities},
		{Location: AtInstructions, Value: s.Instructions},
	}
	for _, said := range append(opening, s.Passages...) {
		if said.Value.Present() {
			subject := Subject{Definition: Definition{Value: said.Value, Position: said.Position}, Label: s.Label(), Location: said.Location}
			if said.Location.OnlyInCode() {
				subject.Label = subject.Name()
			}
			subjects = append(subjects, subject)
		}
	}
	for _, kind := range ListKinds {
		for i, d := range s.Lists[kind].Items {
			subjects = append(subjects, Subject{d, d.Name(), kind.Location(i), kind, true})
		}
	}
	return subjects
}
