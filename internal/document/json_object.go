package document

// An OrderedObject marshals its members in the order in which they were added, which a map does not.
type OrderedObject []orderedMember

type orderedMember struct {
	key   string
	value any
}

// Add appends a member. The key must be valid UTF-8.
func (o *OrderedObject) Add(key string, value any) { *o = append(*o, orderedMember{key, value}) }

// MarshalJSON gives {} for an object without members, even a nil one.
func (o OrderedObject) MarshalJSON() ([]byte, error) {
	b := []byte{'{'}
	for i, member := range o {
		value, err := MarshalJSON(member.value)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			b = append(b, ',')
		}
		b = append(AppendQuoted(b, member.key), ':')
		b = append(b, value...)
	}
	return append(b, '}'), nil
}
