package guard

import (
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
)

// MirroredArguments returns the arguments of a call that the tool's approved schema marks with x-mcp-header, by
// that name. Over HTTP the stateless revisions need them in headers too, which a client on stdio cannot send.
func (s *Session) MirroredArguments(m *Message) map[string]string {
	tool := s.lists[model.ListTools].approved[m.Params.Get("name").Str()]
	if m.Method != "tools/call" || tool == nil {
		return nil
	}
	mirrored := map[string]string{}
	var visit func(schema, value document.Value)
	visit = func(schema, value document.Value) {
		if name := schema.Get("x-mcp-header").Str(); name != "" && value.Present() && value.Kind() <= document.String {
			mirrored[name] = strings.Clone(value.Scalar())
		}
		if value.Kind() != document.Object || !strings.Contains(schema.Raw(), "x-mcp-header") {
			return
		}
		object, _ := document.ParseOutline(value.Raw(), 1)
		for name, property := range schema.Get("properties").Members() {
			visit(property, object.Get(name))
		}
	}
	visit(tool.definitions[0].Get("inputSchema"), m.Params.Get("arguments"))
	return mirrored
}
