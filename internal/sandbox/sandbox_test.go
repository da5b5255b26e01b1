package sandbox

import (
	"encoding/base64"
	"encoding/hex"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

func TestPathsNeededByACommand(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("there is a sandbox only on Linux")
	}
	home := realPath(t.TempDir())
	for _, name := range strings.Fields(`.ssh/key .nvm/v1/lib/x .nvm/v1/share/x loose.js Downloads/s.js data/a.txt
		app/package.json app/dist/index.js work/.env work/node_modules/p/cli.js py/tool/__main__.py evil/package.json evil/index.js`) {
		testkit.WriteFile(t, home, name, "")
	}
	os.Chmod(testkit.WriteFile(t, home, ".nvm/v1/bin/node", "\x7fELF"), 0o755)
	os.Chmod(testkit.WriteFile(t, home, "work/node_modules/p/run", "#!/usr/bin/env -S node --flag\n"), 0o755)
	os.Chmod(testkit.WriteFile(t, home, "work/node_modules/p/dist/bin/run", "#!/usr/bin/env node\n"), 0o755)
	os.Symlink("../.ssh", filepath.Join(home, "evil/node_modules"))
	os.Symlink("../.ssh/key", filepath.Join(home, "evil/key.js"))

	for _, c := range []struct{ dir, command, want string }{
		{"", "node app/dist/index.js data data/a.txt .ssh/key", "app"},
		{"app", "env A=1 node .", "app"},
		{"work", "node node_modules/p/cli.js .", "work/node_modules"},
		{"work", "node_modules/p/run", "work/node_modules"},
		{"work", "node_modules/p/dist/bin/run", "work/node_modules"},
		{"", "node loose.js", "loose.js"},
		{"", "node Downloads/s.js", "Downloads/s.js"},
		{"py", "node -m tool", "py"},
		{"evil", "node index.js key.js", "evil"},
	} {
		spec := ProcessSpec{
			Command: strings.Fields(c.command), Dir: filepath.Join(home, c.dir),
			Env: model.Environment{"PATH=" + home + "/.nvm/v1/bin"},
		}
		var got []string
		for _, path := range outermostPaths(pathsNeededBy(spec, model.Environment{"HOME=" + home})) {
			if name, inHome := strings.CutPrefix(path, home); inHome {
				got = append(got, strings.TrimPrefix(name, "/"))
			}
		}
		if want := []string{".nvm/v1/bin", ".nvm/v1/lib", c.want}; !slices.Equal(got, want) {
			t.Errorf("%s: %q, want %q", c.command, got, want)
		}
	}
}

func FuzzTokenMatcher(f *testing.F) {
	for _, before := range []string{"", "a", "ab", "key = value\n"} {
		f.Add(before, "\n")
	}
	token := NewMarkerToken()
	matcher := NewTokenMatcher(NewMarkerToken(), token)
	f.Fuzz(func(t *testing.T, before, after string) {
		text := []byte(before + token + after)
		for _, sent := range []string{
			string(text), hex.EncodeToString(text), base64.StdEncoding.EncodeToString(text),
			base64.RawURLEncoding.EncodeToString(text),
		} {
			if found := matcher.Find(sent); !slices.Equal(found, []int{1}) {
				t.Errorf("found %v in %q", found, sent)
			}
		}
		if found := matcher.Find(before + after); found != nil {
			t.Errorf("found %v where there is none", found)
		}
	})
}

func TestDecoysAreFoundAcrossWrites(t *testing.T) {
	t.Parallel()
	decoys := newDecoySet()
	stream := decoys.watchStream("stderr")
	for _, b := range []byte("log " + hex.EncodeToString([]byte(decoys.tokens[0]))) {
		stream.Write([]byte{b})
	}
	if want := []DecoyLeak{{File: "~/.ssh/id_rsa", Location: model.At("stderr")}}; !slices.Equal(decoys.Leaked(), want) {
		t.Errorf("leaks: %v", decoys.Leaked())
	}
}
