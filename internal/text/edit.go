// Tells whether two words differ by one typing error.

package text

import "strings"

// An Edit is the one change that turns a word into another.
type Edit int

const (
	EditNone   Edit = iota // the same word, its plural or past, or more than one edit
	EditLetter             // one letter is added, dropped or changed
	EditSlip               // one is doubled, or two are swapped
)

// EditBetween compares two words byte by byte, in either order.
func EditBetween(a, b string) Edit {
	if len(a) > len(b) {
		a, b = b, a
	}
	at := 0
	for at < len(a) && a[at] == b[at] {
		at++
	}
	switch sameLength := len(a) == len(b); {
	case a == b, b == a+"s", b == a+"d" && strings.HasSuffix(a, "e"):
		return EditNone
	case !sameLength && a[at:] == b[at+1:] && at > 0 && b[at] == b[at-1]:
		return EditSlip
	case !sameLength && a[at:] == b[at+1:], sameLength && a[at+1:] == b[at+1:]:
		return EditLetter
	case sameLength && a[at] == b[at+1] && a[at+1] == b[at] && a[at+2:] == b[at+2:]:
		return EditSlip
	}
	return EditNone
}
