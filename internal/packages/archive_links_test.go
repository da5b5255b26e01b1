package packages

import (
	"testing"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

// Each link is read as a copy of its file, so a small archive of many links could stand for a huge one.
func TestLinksCountTowardTheUnpackedSize(t *testing.T) {
	t.Parallel()
	u, s := unpacker{bytes: limits.UnpackedBytes - 5}, model.NewSnapshot("", "")
	files := u.arrange([]archiveEntry{{name: "a", content: "1234"}, {name: "b", link: "a"}, {name: "c", link: "a"}}, layoutFlat, s)
	if len(files) != 2 || len(s.Gaps) != 1 || s.Gaps[0].Reason != model.GapLimit {
		t.Errorf("files %q, gaps %v", files, s.Gaps)
	}
}
