package text

import (
	"slices"
	"testing"
)

func TestVisible(t *testing.T) {
	for text, want := range map[string]string{
		"plain é 日本":        "plain é 日本",
		"a\x1b[2J\u009bb":   "a<U+001B>[2J<U+009B>b",
		"a\u202eb\u2028":    "a<U+202E>b<U+2028>",
		"a\r\n::error::x":   `a\r\n::error::x`,
		" ::add-mask::x":    `\ ::add-mask::x`,
		"x ##[error]y":      `x ##\[error]y`,
		"\U000e0041\u3164a": "<U+E0041><U+3164>a",
	} {
		if got := Visible(text); got != want {
			t.Errorf("visible(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestSplitCommand(t *testing.T) {
	for line, want := range map[string][]string{
		`npx  -y 'a b' "c \"d\" \x" e\ f ''`: {"npx", "-y", "a b", `c "d" \x`, "e f", ""},
		`a $HOME; b|c *`:                     {"a", "$HOME;", "b|c", "*"},
		"a \\\n b":                           {"a", "b"},
		`a 'b`:                               nil,
		`  `:                                 nil,
	} {
		if got, err := SplitCommand(line, false); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%s: got %q, %v; want %q", line, got, err, want)
		}
	}
	got, _ := SplitCommand(`"C:\Program Files\node.exe" \\host\x.js`, true)
	if want := []string{`C:\Program Files\node.exe`, `\\host\x.js`}; !slices.Equal(got, want) {
		t.Errorf("Windows paths: got %q", got)
	}
}
