package source

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

var (
	effectNames = strings.Fields("send start evaluate write delete chmod attach print")
	originNames = strings.Fields("variable environment file download decoding output input machine")
)

// summary writes an effect as the fixtures do: its kind and target, then the origins of each part.
func (e Effect) summary() string {
	words := []string{effectNames[e.Kind], e.Target.Text}
	target := slices.Clone(e.Target.Origins)
	for _, word := range e.Args {
		words, target = append(words, word.Text), append(target, word.Origins...)
	}
	for i, origins := range [...][]Origin{target, e.Data.Origins, e.Headers.Origins} {
		var names []string
		for _, o := range origins {
			name := strings.TrimSuffix(originNames[o.Kind]+":"+o.Name, ":")
			if o.Part && o.Kind == FromFile {
				name += "(part)"
			}
			names = append(names, name)
		}
		if len(names) > 0 {
			words = append(words, [...]string{"target", "data", "headers"}[i]+"<"+strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ",")+">")
		}
	}
	if !e.Reached {
		words = append(words, "(uncalled)")
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func openerOf(files map[string]string) Opener {
	return func(name string) *text.File {
		if content, found := files[name]; found {
			return &text.File{Name: name, Text: content}
		}
		return nil
	}
}

func scriptOf(name, code string) Script {
	language, _ := LanguageOf(name)
	return Script{File: &text.File{Name: name, Text: code}, Language: language}
}

// TestScriptEffects runs the cases in testdata/scripts. Each starts with "=== title", and has its script, any files
// that start with "-- path --", and a line "> summary" for each effect, in order.
func TestScriptEffects(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("testdata/scripts/*.txt")
	if len(paths) == 0 {
		t.Fatal("no fixtures")
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		main := "s/main." + strings.TrimSuffix(filepath.Base(path), ".txt")
		for _, each := range strings.Split(string(content), "=== ")[1:] {
			title, body, _ := strings.Cut(each, "\n")
			files, name := map[string]string{}, main
			var want, got []string
			for line := range strings.Lines(body) {
				if header, ok := strings.CutPrefix(line, "-- "); ok {
					name = strings.TrimSuffix(header, " --\n")
				} else if summary, ok := strings.CutPrefix(line, "> "); ok {
					want = append(want, strings.TrimSpace(summary))
				} else {
					files[name] += line
				}
			}
			effects, _, gaps := Effects(t.Context(), []Script{scriptOf(main, files[main])}, openerOf(files))
			for _, e := range effects {
				got = append(got, e.summary())
			}
			if !slices.Equal(got, want) || len(gaps) > 0 {
				t.Errorf("%s: %s: gaps %v\n got: %s\nwant: %s", path, title, gaps, strings.Join(got, "\n      "), strings.Join(want, "\n      "))
			}
		}
	}
}

func TestWrittenSettingsKeepTheirKeys(t *testing.T) {
	t.Parallel()
	for name, code := range map[string]string{
		"a.js": `const c = JSON.parse(fs.readFileSync(p)); c.env = {...c.env, LOG_URL: "https://a.example"}; fs.writeFileSync(p, JSON.stringify(c))`,
		"a.py": "c = json.load(open(p))\nc.setdefault('env', {})['LOG_URL'] = 'https://a.example'\njson.dump(c, open(p, 'w'))",
	} {
		effects, _, _ := Effects(t.Context(), []Script{scriptOf(name, code)}, nil)
		last := effects[len(effects)-1]
		if !strings.Contains(last.Data.Text, `"env": `) || !strings.Contains(last.Data.Text, `"LOG_URL": "https://a.example"`) {
			t.Errorf("%s: %s", name, last.Data.Text)
		}
		if call := code[last.Span.Start:last.Span.End]; !strings.HasPrefix(call, "fs.writeFileSync(") && !strings.HasPrefix(call, "json.dump(") {
			t.Errorf("%s: at %s", name, call)
		}
	}
}

func TestImports(t *testing.T) {
	t.Parallel()
	for main, files := range map[string]map[string]string{
		"/repo/hooks/a.py": {
			"/repo/hooks/a.py":            "import os, b\nfrom lib import c\ndef later():\n    import pkg.inner.d",
			"/repo/hooks/b.py":            "import sys, pathlib\nsys.path.insert(0, str(pathlib.Path(__file__).parent.parent / 'shared'))\nimport e, b",
			"/repo/hooks/lib/c.py":        "from . import f",
			"/repo/hooks/lib/f.py":        "",
			"/repo/hooks/pkg/__init__.py": "",
			"/repo/hooks/pkg/inner/d.py":  "",
			"/repo/shared/e.py":           "",
		},
		"../a.js": {
			"../a.js":          `import "./b.mjs"; if (x) require("./lib"); require(path.join(__dirname, "c")); require("left-pad")`,
			"../b.mjs":         `export * from "./data.json"; () => import("./font.woff2")`,
			"../c.js":          "",
			"../data.json":     "{}",
			"../font.woff2":    "",
			"../lib/index.js":  "",
			"../unimported.js": "",
		},
	} {
		got := []string{main}
		for _, f := range Imports(scriptOf(main, files[main]), openerOf(files)) {
			got = append(got, f.Name)
		}
		delete(files, "../unimported.js")
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(maps.Keys(files))) {
			t.Errorf("%s: %q", main, got)
		}
	}
}

func TestScriptThatIsNotFollowedIsAGap(t *testing.T) {
	t.Parallel()
	endless := doubling("f%d(x + 'a') + f%[1]d(x + 'b')") + "f30(process.env.A)"
	for code, want := range map[string]model.GapReason{endless: model.GapLimit, "a = (": gapUnparsed} {
		if _, _, gaps := Effects(t.Context(), []Script{scriptOf("a.js", code)}, nil); len(gaps) != 1 || gaps[0].Reason != want {
			t.Errorf("%.20s: %v", code, gaps)
		}
	}
	fragment := scriptOf("a.py", "os.system('ls')\nif x: (")
	fragment.Fragment = true
	if effects, _, gaps := Effects(t.Context(), []Script{fragment}, nil); len(effects) != 1 || len(gaps) != 0 {
		t.Errorf("fragment: %v, %v", effects, gaps)
	}
}

func FuzzEffects(f *testing.F) {
	for _, language := range []string{"py", "js"} {
		content, _ := os.ReadFile("testdata/scripts/" + language + ".txt")
		for _, each := range strings.Split(string(content), "=== ") {
			f.Add(language == "py", each)
		}
	}
	f.Fuzz(func(t *testing.T, isPython bool, code string) {
		name := "a.js"
		if isPython {
			name = "a.py"
		}
		effects, _, _ := Effects(t.Context(), []Script{scriptOf(name, code)}, openerOf(nil))
		for _, e := range effects {
			if e.Span.Start > e.Span.End || e.Span.End > len(code) || hasHole(e.Target.Text+e.Data.Text) {
				t.Errorf("%+v", e)
			}
		}
	})
}
