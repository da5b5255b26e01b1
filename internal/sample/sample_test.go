package sample

import (
	"strings"
	"testing"

	"mcpvet/internal/document"
)

var argumentSamples = []struct{ schema, want string }{
	{`{"type":"string","format":"uuid"}`, `"00000000-0000-4000-8000-000000000000"`},
	{`{"type":"string","pattern":"^[A-Z]{2}-\\d+$"}`, `"AA-1"`},
	{`{"type":"string","pattern":"^[0-9]+$","minLength":3}`, `"111"`},
	{`{"type":"string","maxLength":2}`, `"a"`},
	{`{"type":"string","default":"main"}`, `"main"`},
	{`{"type":"integer","exclusiveMinimum":7,"multipleOf":5}`, `10`},
	{`{"type":"number","minimum":0.25,"maximum":0.75}`, `0.5`},
	{`{"type":"integer","maximum":-3}`, `-3`},
	{`{"type":["boolean","string"]}`, `false`},
	{`{"const":null}`, `null`},
	{`{"type":"array","items":{"enum":[3,4]},"minItems":2}`, `[3,3]`},
	{`{"allOf":[{"required":["a"]},{"properties":{"a":{"type":"boolean"}}}]}`, `{"a":false}`},
	{`{"oneOf":[{"type":"integer","minimum":2,"maximum":1},{"type":"null"}]}`, `null`},
	{`{"$ref":"#"}`, ``},
	{`{"type":"string","minLength":1e12}`, ``},
}

func schemaRequiring(property string) string {
	return `{"type":"object","required":["p"],"properties":{"p":` + property + `}}`
}

func TestArgumentsFitTheirSchema(t *testing.T) {
	t.Parallel()
	for _, c := range argumentSamples {
		if got := NewToolSchema(document.MustParseJSON(schemaRequiring(c.schema))).Arguments(nil, "",
			ArgumentVariant{}).Get("p").Raw(); got != c.want {
			t.Errorf("%s: %s, want %s", c.schema, got, c.want)
		}
	}
}

// Whatever the schema, the work ends, and text lands in its slot.
func FuzzToolSchema(f *testing.F) {
	for _, c := range argumentSamples {
		f.Add(schemaRequiring(c.schema))
	}
	f.Add(`{"anyOf":[{"properties":{"a":{"items":{"$ref":"#"}},"b":{}}},{"items":{}}]}`)
	f.Add(`{"anyOf":[{"properties":{"0":{"items":{"$ref":"#"}},"0":{}}},{}]}`)
	f.Fuzz(func(t *testing.T, content string) {
		root, _ := document.ParseServerJSON(content)
		schema := NewToolSchema(root)
		slots, _ := schema.Slots()
		for _, slot := range slots[:min(len(slots), 20)] {
			for _, variant := range schema.Variants(slot.Path) {
				if made := schema.Arguments(slot.Path, "the marker", variant); made.Kind() != document.Object ||
					!strings.Contains(made.Raw(), "the marker") {
					t.Errorf("%s: %s", slot.Name(), made.Raw())
				}
			}
		}
	})
}
