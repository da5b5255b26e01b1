// What the operator's own npm settings mean for a launch that someone else wrote.

package launcher

import (
	"cmp"
	"path/filepath"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// npmReference matches ${NAME} and ${NAME?}, which npm expands in the keys and values of its settings.
var npmReference = text.LazyRegexp(`\$\{([^${}?]+)\??\}`)

// ownSettings is what the operator has told npm.
type ownSettings struct {
	// registries has the addresses in the operator's files, by scope, and the default under "". Those in variables
	// are left out, since a package manager that runs a project's script exports the project's.
	registries map[string]string
	steering   map[string]bool // the variables on which a setting depends that is neither harmless nor a credential
}

func readOwnSettings(tree files.Tree, operator model.Environment) ownSettings {
	own := ownSettings{registries: map[string]string{}, steering: map[string]bool{}}
	variables := map[string]string{}
	for _, pair := range operator {
		name, value, _ := strings.Cut(pair, "=")
		if key, ok := NPMKeyOf(name); ok {
			variables[key] = value
			own.noteReferences(key, value)
		}
	}
	user := variables["userconfig"]
	if home := homeOf(operator); user == "" && home != "" {
		user = filepath.Join(home, ".npmrc")
	}
	for _, path := range []string{variables["globalconfig"], user} {
		if !filepath.IsAbs(path) {
			continue
		}
		file, err := files.ReadRegular(tree, path, limits.EntryBytes)
		if err != nil { // npm goes on without it too
			continue
		}
		for _, line := range npmrcLine().FindAllString(file.Text, -1) {
			key, value, isSetting := cutNPMSetting(line)
			if !isSetting {
				continue
			}
			own.noteReferences(key, value)
			if m := classifyNPMKey(key); m.role == roleRegistry {
				own.registries[scopeOf(m)] = npmReference().ReplaceAllStringFunc(addressIn(value), func(reference string) string {
					return operator.Get(strings.Trim(reference, "${?}"))
				})
			}
		}
	}
	return own
}

func (own ownSettings) noteReferences(key, value string) {
	if m := classifyNPMKey(key); m.harmless || m.role == roleCredential {
		value = ""
	}
	for _, m := range npmReference().FindAllStringSubmatch(key+"="+value, -1) {
		own.steering[m[1]] = true
	}
}

// uses reports whether the operator takes a registry's packages from that address anyway.
func (own ownSettings) uses(r Registry) bool {
	address := cmp.Or(own.registries[r.Scope], own.registries[""])
	return address != "" && strings.TrimRight(address, "/") == strings.TrimRight(r.Address, "/")
}

func homeOf(operator model.Environment) string {
	return cmp.Or(operator.Get("HOME"), operator.Get("USERPROFILE"))
}
