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
