package text

import (
	"strings"
	"testing"
)

func TestTextIsReadWhateverTheSizeHint(t *testing.T) {
	t.Parallel()
	want := strings.Repeat("é", 100_000)
	for _, hint := range []int{0, 1, len(want), 2 * len(want)} {
		if got, err := ReadText(strings.NewReader("\ufeff"+want), int64(hint)); got != want {
			t.Errorf("hint %d: %d bytes, %v", hint, len(got), err)
		}
	}
}

// Blanking comments keeps every offset, and leaves strict JSON as it is.
func FuzzJSONComments(f *testing.F) {
	for _, seed := range []string{"{/* a */\"b\":[1,], // c\r}", `["//", "\"/*"]`, "/*/", `"\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		_, err := ParseJSON(content)
		if blanked := BlankComments(content); len(blanked) != len(content) || err == nil && blanked != content {
			t.Errorf("%q becomes %q", content, blanked)
		}
		ParseJSONFile(&TextFile{Text: content}, ParseServerJSON)
	})
}
