package document

import (
	"encoding/json"
	"fmt"
)

// DecodeMember decodes a member of one of mcpvet's own files into a struct. An absent member leaves it as it is.
func DecodeMember[T any](object Value, key string, into *T) error {
	if v := object.Get(key); v.Present() {
		if err := json.Unmarshal([]byte(v.Raw()), into); err != nil {
			return fmt.Errorf("%q is damaged: %w", key, err)
		}
	}
	return nil
}
