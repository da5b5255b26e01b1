package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// apiFields reads one object of a request strictly, since a misspelt field must not
// change a scan unnoticed. It keeps the first fault, and never quotes a value.
type apiFields struct {
	object jsonValue
	name   string
	known  []string
	err    error
}

func newAPIFields(object jsonValue, name string) *apiFields {
	f := &apiFields{object: object, name: name}
	if object.kind() != jsonObject {
		f.err = fmt.Errorf("%s must be a JSON object", name)
	}
	return f
}

func (f *apiFields) fail(key string, err error) {
	if err != nil && f.err == nil {
		f.err = fmt.Errorf("%q in %s: %w", key, f.name, err)
	}
}

// optional returns a field, which is absent or of the given kind.
func (f *apiFields) optional(key string, kind jsonKind) jsonValue {
	f.known = append(f.known, key)
	value := f.object.get(key)
	if value.present() && kind != jsonAbsent && value.kind() != kind {
		noun := map[jsonKind]string{jsonBool: "true or false", jsonString: "a string", jsonArray: "an array", jsonObject: "an object"}
		f.fail(key, fmt.Errorf("must be %s", noun[kind]))
		return jsonValue{}
	}
	return value
}

// required is optional for a field that must be there. jsonAbsent stands for any kind.
func (f *apiFields) required(key string, kind jsonKind) jsonValue {
	value := f.optional(key, kind)
	if !value.present() || value.raw() == `""` {
		f.err = cmp.Or(f.err, fmt.Errorf("%s needs %q", f.name, key))
	}
	return value
}

// eachString visits the members of an object, or the elements of an array, that must hold only strings.
func (f *apiFields) eachString(key string, kind jsonKind, visit func(name, value string) error) {
	take := func(name string, value jsonValue) {
		if value.kind() != jsonString {
			f.fail(key, errors.New("must hold only strings"))
		}
		if f.err == nil {
			f.fail(key, visit(name, value.str()))
		}
	}
	container := f.optional(key, kind)
	for name, value := range container.members() {
		take(name, value)
	}
	for _, value := range container.items() {
		take("", value)
	}
}

// finish returns the first fault, counting fields that nothing asked for and fields that came twice.
func (f *apiFields) finish() error {
	seen := map[string]bool{}
	for key := range f.object.members() {
		switch {
		case !slices.Contains(f.known, key):
			return fmt.Errorf("%s has the unknown field %q; it takes %s", f.name, forPeople(key, 40), strings.Join(f.known, ", "))
		case seen[key]:
			return fmt.Errorf("%s has %q twice", f.name, key)
		}
		seen[key] = true
	}
	return f.err
}
