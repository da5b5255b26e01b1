package text

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
)

func TestSieveHoldsBackOnlyWhatCannotMatch(t *testing.T) {
	patterns := []string{
		`corp\.key`, `(?i)\bsecret\s+key`, `(?i)ÉTÉ|corp`, `(key)?corp`, `(?:key){0,2}x`, `(sec|cor)(ret|p)+`, `k.y`, `key|\d`,
		`(?:secret){2}`, `(?i)key$`,
	}
	var sieve Sieve
	var expressions []*regexp.Regexp
	for _, pattern := range patterns {
		expressions = append(expressions, regexp.MustCompile(pattern))
		sieve.Add(expressions[len(expressions)-1])
	}
	pieces := []string{"corp", ".", "key", "\u212aEY", "secret", "\u017fECRET", " ", "été", "x", "7", "\xff"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		content := ""
		for range random.IntN(5) {
			content += pieces[random.IntN(len(pieces))]
		}
		passed := sieve.Pass(content)
		for i, expression := range expressions {
			if expression.MatchString(content) && !slices.Contains(passed, i) {
				t.Fatalf("%s matches %q, and was held back", expression, content)
			}
		}
	}
	if got, want := sieve.Pass("Tells the time."), []int{4, 6, 7}; !slices.Equal(got, want) {
		t.Errorf("passed %v, want only those without a keyword, %v", got, want)
	}
}
