package image

import (
	"fmt"
	"os"
	"strings"

	"mcpvet/internal/text"
)

// A Target is an image that the operator named: one in a registry, or a saved one.
type Target struct {
	Name  Reference
	Saved string // for [Load]
}

// pathShape matches what is meant as a path even if there is no such file. A mistyped one must not be asked of a registry.
var pathShape = text.LazyRegexp(`^[./~]|\\|\.(?:tar|tgz|tar\.\w+)(?::|$)`)

// ParseTarget reads a path, or a name with or without "oci:" or "docker://" in front.
func ParseTarget(written string) (t Target, err error) {
	name := written
	for _, scheme := range []string{"oci://", "oci:", "docker://"} {
		if rest, marked := strings.CutPrefix(written, scheme); marked {
			name = rest
			break
		}
	}
	path, _ := SplitSaved(name)
	switch _, missing := os.Stat(path); {
	case pathShape().MatchString(name), name == written && missing == nil:
		t.Saved = name
	case isLayout(path) && !strings.HasPrefix(written, "docker://"): // skopeo would mean the folder
		err = fmt.Errorf("%s is also a folder here; write ./%s for that, or docker://%[2]s for the registry", path, name)
	default:
		t.Name, err = ParseReference(name)
	}
	return t, err
}
