package api

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// fields reads one object of a request strictly, since a misspelt field must not
// change a scan unnoticed. It keeps the first fault, and never quotes a value.
type fields struct {
	object document.Value
	name   string
	known  []string
	err    error
}

func newFields(object document.Value, name string) *fields {
	f := &fields{object: object, name: name}
	if object.Kind() != document.Object {
		f.err = fmt.Errorf("%s must be a JSON object", name)
	}
	return f
}

func (f *fields) fail(key string, err error) {
	if err != nil && f.err == nil {
		f.err = fmt.Errorf("%q in %s: %w", key, f.name, err)
	}
}

// optional returns a field, which is absent or of the given kind.
func (f *fields) optional(key string, kind document.Kind) document.Value {
	f.known = append(f.known, key)
	value := f.object.Get(key)
	if value.Present() && kind != document.Absent && value.Kind() != kind {
		noun := map[document.Kind]string{
			document.Bool: "true or false", document.String: "a string",
			document.Array: "an array", document.Object: "an object",
		}
		f.fail(key, fmt.Errorf("must be %s", noun[kind]))
		return document.Value{}
	}
	return value
}

// required is optional for a field that must be there. document.Absent stands for any kind.
func (f *fields) required(key string, kind document.Kind) document.Value {
	value := f.optional(key, kind)
	if !value.Present() || value.Raw() == `""` {
		f.err = cmp.Or(f.err, fmt.Errorf("%s needs %q", f.name, key))
	}
	return value
}

// eachString visits the members of an object, or the elements of an array, that must hold only strings.
func (f *fields) eachString(key string, kind document.Kind, visit func(name, value string) error) {
	take := func(name string, value document.Value) {
		if value.Kind() != document.String {
			f.fail(key, errors.New("must hold only strings"))
		}
		if f.err == nil {
			f.fail(key, visit(name, value.Str()))
		}
	}
	container := f.optional(key, kind)
	for name, value := range container.Members() {
		take(name, value)
	}
	for _, value := range container.Items() {
		take("", value)
	}
}

// finish returns the first fault, counting fields that nothing asked for and fields that came twice.
func (f *fields) finish() error {
	seen := map[string]bool{}
	for key := range f.object.Members() {
		switch {
		case !slices.Contains(f.known, key):
			shown := text.Clip(new(redact.Redactor).HideAll(key), 40)
			return fmt.Errorf("%s has the unknown field %q; it takes %s", f.name, shown, strings.Join(f.known, ", "))
		case seen[key]:
			return fmt.Errorf("%s has %q twice", f.name, key)
		}
		seen[key] = true
	}
	return f.err
}
