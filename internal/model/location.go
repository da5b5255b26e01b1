package model

import (
	"strconv"
	"strings"

	"mcpvet/internal/document"
)

// A Location names a part of a server, as in "tools[2].inputSchema" or "connection".
// (A text.Position, by contrast, is a line of a file.)
//
// It knows which definition it lies in, so nobody needs to read that from its spelling, most of which
// the server chooses. Start one with ListKind.Location or At. The zero value is the server as a whole.
type Location struct {
	spelling string
	list     ListKind // these two only if region is not elsewhere
	index    int32
	region   region
}

type region uint8

const (
	elsewhere region = iota
	inDefinition
	inBody // in what the server returned when the definition was fetched
)

const bodyKey = "body"

// The fields in which a server introduces itself.
var (
	AtInfo         = At("serverInfo")
	AtCapabilities = At("capabilities")
	AtInstructions = At("instructions")
)

// At names something that lies in no definition: a field, a method, a file, the connection.
func At(name string) Location { return Location{spelling: name} }

// Location is that of one definition, as in "tools[2]".
func (k ListKind) Location(index int) Location {
	spelling := k.Key() + "[" + strconv.Itoa(index) + "]"
	return Location{spelling: spelling, list: k, index: int32(index), region: inDefinition}
}

// Member is the location that some keys lead to from l.
func (l Location) Member(keys ...string) Location {
	for _, key := range keys {
		l.spelling += "." + key
	}
	return l
}

// Below is the location that a path leads to from l.
func (l Location) Below(path document.Path) Location {
	l.spelling = path.Under(l.spelling)
	return l
}

// Body is the location of the content of the resource or prompt at l.
func (l Location) Body() Location {
	l.region = inBody
	return l.Member(bodyKey)
}

// InListing is the same place in another listing of the server, whose indexes are not the snapshot's.
func (l Location) InListing(listing string) Location { return At(listing + "." + l.spelling) }

// CodeListing is the listing of the definitions that a server's code holds and the running server did not list.
const CodeListing = "code"

// OnlyInCode reports whether l lies in a definition of CodeListing.
func (l Location) OnlyInCode() bool {
	rest, ok := strings.CutPrefix(l.spelling, CodeListing+".")
	return ok && ParseLocation(rest).region != elsewhere
}

// Respelt is the same place under another spelling, such as one with secrets masked.
func (l Location) Respelt(change func(string) string) Location {
	l.spelling = change(l.spelling)
	return l
}

// Definition tells which definition l lies in, if any.
func (l Location) Definition() (kind ListKind, index int, ok bool) {
	return l.list, int(l.index), l.region != elsewhere
}

// InBody reports whether l lies in the content of a resource or prompt.
func (l Location) InBody() bool { return l.region == inBody }

// InInventory reports whether l lies in a definition, the instructions or the server's identity.
func (l Location) InInventory() bool {
	return l.region != elsewhere || l == AtInstructions || strings.HasPrefix(l.spelling, AtInfo.spelling)
}

// Within reports whether l is one of some locations, or lies below one. They are given by their spellings.
func (l Location) Within(spellings map[string]bool) bool {
	for i, c := range []byte(l.spelling) {
		if (c == '.' || c == '[') && spellings[l.spelling[:i]] {
			return true
		}
	}
	return spellings[l.spelling]
}

// Stem is the spelling up to the first index: "tools" for "tools[2].name".
func (l Location) Stem() string {
	stem, _, _ := strings.Cut(l.spelling, "[")
	return stem
}

// AppendUnindexed appends "tools[].enum[]" for "tools[2].enum[0]": a spelling that survives reordering.
// Fingerprints cover it, so it must not change.
func (l Location) AppendUnindexed(b []byte) []byte {
	for part := range strings.SplitAfterSeq(l.spelling, "[") {
		if rest := strings.TrimLeft(part, "0123456789"); strings.HasPrefix(rest, "]") {
			part = rest
		}
		b = append(b, part...)
	}
	return b
}

func (l Location) String() string               { return l.spelling }
func (l Location) MarshalText() ([]byte, error) { return []byte(l.spelling), nil }

func (l *Location) UnmarshalText(spelling []byte) error {
	*l = ParseLocation(string(spelling))
	return nil
}

// ParseLocation restores a location from a saved report, which has only its spelling.
func ParseLocation(spelling string) Location {
	key, rest, _ := strings.Cut(spelling, "[")
	digits, rest, closed := strings.Cut(rest, "]")
	kind, isList := ListOfKey(key)
	index, err := strconv.ParseUint(digits, 10, 31)
	if !isList || !closed || err != nil {
		return At(spelling)
	}
	l := Location{spelling: spelling, list: kind, index: int32(index), region: inDefinition}
	if At(rest).Within(map[string]bool{"." + bodyKey: true}) {
		l.region = inBody
	}
	return l
}
