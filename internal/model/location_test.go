package model

import (
	"testing"

	"mcpvet/internal/document"
)

func TestLocationSurvivesASavedReport(t *testing.T) {
	path := document.Path{{Key: "enum", Index: -1}, {Index: 3}}
	for want, l := range map[string]Location{
		"":                          {},
		"connection":                At("connection"),
		"tools":                     At("tools"),
		"tools[2].enum[3]":          ListTools.Location(2).Below(path),
		"tools[2].bodyguard":        ListTools.Location(2).Member("bodyguard"),
		"resources[0].body.enum[3]": ListResources.Location(0).Body().Below(path),
		"afterUse.prompts[1]":       ListPrompts.Location(1).InListing("afterUse"),
	} {
		if l.String() != want || ParseLocation(want) != l {
			t.Errorf("%#v is read back from %q as %#v", l, want, ParseLocation(want))
		}
	}
}

func TestServerCannotSpellItsWayIntoADefinition(t *testing.T) {
	s := NewSnapshot(TransportStatic, "")
	s.SetOpeningField("tools[0].body", document.ToJSON("words"))
	if l := s.Passages[0].Location; l.InInventory() || l.InBody() {
		t.Errorf("a field of the opening passes for %#v", l)
	}
}
