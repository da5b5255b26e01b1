package text

import (
	"strings"
	"testing"
)

// Whatever stands around a secret in a URL or a command, it is not shown.
func FuzzRedaction(f *testing.F) {
	const madeUpKey = "Vq7rTm2x" + "Lk9Bn4Wd"
	f.Add("ann", "example.com/mcp")
	f.Add("a@b/", "[::1]:80/?a=b#c")
	f.Fuzz(func(t *testing.T, before, after string) {
		var r Redactor
		r.AddValue(madeUpKey)
		address := "https://" + before + ":" + madeUpKey + "@" + after
		for _, shown := range []string{r.HideInURL(address), r.HideInCommand([]string{"a", before, address, after})} {
			if strings.Contains(r.HideAll(shown), madeUpKey) {
				t.Error(shown)
			}
		}
	})
}
