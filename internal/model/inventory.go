package model

import (
	"cmp"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// An Inventory is everything that a server says of itself, as it said it. The rules read all of it.
type Inventory struct {
	Opened       bool           // the server introduced itself
	Info         document.Value // serverInfo
	Capabilities document.Value
	Instructions document.Value
	Lists        [len(ListKinds)]DefinitionList
	Passages     []Passage
	// SchemasUnknown means that the definitions were pieced together, so what they lack may only be unseen.
	SchemasUnknown bool
}

// WasListed reports whether any of the inventory is known, even if only that a list is empty.
// It is false for a server that was not reached, and for one that the user chose not to contact.
func (v *Inventory) WasListed() bool {
	isKnown := func(list DefinitionList) bool { return list.Complete || len(list.Items) > 0 }
	return v.Opened || slices.ContainsFunc(v.Lists[:], isKnown)
}

func (v Inventory) clone() Inventory {
	for kind := range v.Lists {
		v.Lists[kind].Items = slices.Clone(v.Lists[kind].Items)
	}
	v.Passages = slices.Clone(v.Passages)
	return v
}

// Masked returns a copy without the values that a redactor knows, and whether there were any.
func (v Inventory) Masked(secrets redact.Redactor) (masked Inventory, changed bool) {
	if secrets.IsEmpty() {
		return v, false
	}
	hide := func(content string) string {
		shown := secrets.Hide(content)
		changed = changed || shown != content
		return shown
	}
	v = v.clone()
	v.Info, v.Capabilities, v.Instructions = v.Info.MapTexts(hide), v.Capabilities.MapTexts(hide), v.Instructions.MapTexts(hide)
	for i, p := range v.Passages {
		v.Passages[i] = Passage{p.Location.Respelt(hide), p.Value.MapTexts(hide), p.Position}
	}
	for _, list := range v.Lists {
		for i, d := range list.Items {
			list.Items[i].Position = cmp.Or(d.Position, d.Value.Position())
			list.Items[i].Value = d.Value.MapTexts(hide)
		}
	}
	return v, changed
}

// HoldsMask reports whether something was masked in an inventory before it was saved.
func (v *Inventory) HoldsMask() bool {
	holds := func(value document.Value) bool { return strings.Contains(value.Raw(), redact.Redacted) }
	for _, list := range v.Lists {
		if slices.ContainsFunc(list.Items, func(d Definition) bool { return holds(d.Value) }) {
			return true
		}
	}
	return holds(v.Info) || holds(v.Capabilities) || holds(v.Instructions) ||
		slices.ContainsFunc(v.Passages, func(p Passage) bool { return holds(p.Value) })
}

// DefinitionAt returns the definition that a location lies in.
func (v *Inventory) DefinitionAt(location Location) (Definition, bool) {
	kind, i, listed := location.Definition()
	if !listed || i >= len(v.Lists[kind].Items) {
		return Definition{}, false
	}
	return v.Lists[kind].Items[i], true
}

// ListKind names one of the four lists that a server offers.
type ListKind int

const (
	ListTools ListKind = iota
	ListPrompts
	ListResources
	ListTemplates
)

var ListKinds = [...]ListKind{ListTools, ListPrompts, ListResources, ListTemplates}

// Key is the list's name on the wire, in reports and in locations.
func (k ListKind) Key() string {
	return [...]string{"tools", "prompts", "resources", "resourceTemplates"}[k]
}

// ListOfKey is the inverse of Key.
func ListOfKey(key string) (ListKind, bool) {
	i := slices.IndexFunc(ListKinds[:], func(kind ListKind) bool { return kind.Key() == key })
	return ListKind(i), i >= 0
}

func (k ListKind) Noun() string {
	return [...]string{"tool", "prompt", "resource", "resource template"}[k]
}

// A Definition is one tool, prompt, resource or template, as the server sent it.
type Definition struct {
	Value    document.Value
	Position text.Position // where it was declared, if value does not know
}

// Name is what findings call the definition.
func (d Definition) Name() string {
	for _, key := range [...]string{"name", "uri", "uriTemplate"} {
		if name := d.Value.Get(key).Str(); name != "" {
			return text.Clip(name, LongestName)
		}
	}
	return ""
}

// LongestName keeps a huge name from being copied and hashed once for each
// observation. Reports show far less, so the cut cannot expose part of a secret.
const LongestName = 4096

func (d Definition) MarshalJSON() ([]byte, error) { return d.Value.MarshalJSON() }

type DefinitionList struct {
	Items []Definition
	// Complete means that the list was read to its end, or that the server has none.
	Complete bool
}

// A Passage is something a server sent outside its definitions, such as _meta. Rules read it too.
type Passage struct {
	Location Location       `json:"location"`
	Value    document.Value `json:"value"`
	Position text.Position  `json:"position,omitzero"` // of a definition that only the code has
}
