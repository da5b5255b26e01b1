package packages

import (
	"testing"

	"mcpvet/internal/model"
)

func TestAnArchiveIsComparedWithAnInstallationByItsOwnFiles(t *testing.T) {
	t.Parallel()
	installed := &model.CodeRecord{
		Installed: true, Files: map[string]string{"a.py": "1", "a.dist-info/INSTALLER": "2"},
		Dependencies: []model.CodeUnit{{Name: "left", Version: "1.0.0", Digest: "3"}},
	}
	archive := &model.CodeRecord{
		CodeUnit: model.CodeUnit{Hosts: []string{"new.example"}}, Files: map[string]string{"a.py": "4", "b.py": "5"},
		Dependencies: []model.CodeUnit{{Name: "left", Version: ">=1"}},
	}
	for want, change := range map[string]CodeChange{
		"New hosts: new.example. Changed files: a.py. New files: b.py.": CompareOwnCode(installed, archive),
		"Changed files: a.py. Removed files: b.py.":                     CompareOwnCode(archive, installed),
	} {
		if got := change.Describe(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
