package document

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"mcpvet/internal/text"
)

// A syntaxReader gives the documents of a text as compact JSON, a line each.
type syntaxReader func(text string) (string, []SyntaxFault)

func readTOMLText(content string) (string, []SyntaxFault) {
	v, faults := ParseTOMLFile(&text.File{Name: "f", Text: content})
	return v.Raw(), faults
}

func readYAMLText(content string) (string, []SyntaxFault) {
	documents, faults := ParseYAMLFile(&text.File{Name: "f", Text: content})
	var lines []string
	for _, v := range documents {
		lines = append(lines, v.Raw())
	}
	return strings.Join(lines, "\n"), faults
}

type syntaxCase struct {
	text, want string
	faultLines []int
}

func checkSyntaxCases(t *testing.T, read syntaxReader, cases []syntaxCase) {
	t.Helper()
	for _, c := range cases {
		for _, text := range []string{c.text, strings.ReplaceAll(c.text, "\n", "\r\n")} {
			got, faults := read(text)
			var lines []int
			for _, f := range faults {
				lines = append(lines, f.At.Line)
			}
			if got = strings.ReplaceAll(got, `\u000a`, `\n`); got != c.want || fmt.Sprint(lines) != fmt.Sprint(c.faultLines) {
				t.Errorf("%q\n got %s, faults %v\nwant %s, faults at lines %v", text, got, faults, c.want, c.faultLines)
			}
		}
	}
}

var tomlCases = []syntaxCase{
	{"# nothing\n", `{}`, nil},
	{"a = 1 # one\n\"b.c\".d = true\n'e' = +1_000\nf = 0x1F\ng = -1.5e3", `{"a":1,"b.c":{"d":true},"e":1000,"f":31,"g":-1.5e3}`, nil},
	{"[s.x.env]\nK = 'C:\\dir'\n[ s . x ]\nu = \"a\\u00e9\\\"#\"\n", `{"s":{"x":{"env":{"K":"C:\\dir"},"u":"aé\"#"}}}`, nil},
	{"a = [\n 'x', # why\n [1, 2],\n {k = \"\", n.m = 2},\n]\n", `{"a":["x",[1,2],{"k":"","n":{"m":2}}]}`, nil},
	{"[[p]]\nn = 1\n[p.m]\nk = 1\n[[p]]\nn = 2\n[p.m]\nk = 2\n", `{"p":[{"n":1,"m":{"k":1}},{"n":2,"m":{"k":2}}]}`, nil},
	{"a = \"\"\"\none\ntwo \\\n   three\"\"\"\"\nb = '''\n\\n'x'\n'''\n", `{"a":"one\ntwo three\"","b":"\\n'x'\n"}`, nil},
	{"t = 2020-01-02T03:04:05Z\nu = 2020-01-02 03:04:05.1+01:00\nv = -inf", `{"t":"2020-01-02T03:04:05Z","u":"2020-01-02 03:04:05.1+01:00","v":"-inf"}`, nil},
	{"a = bare\nb = 1\nb = 2\nc = \"C:\\Users\"\nd = \"open\ne = 1", `{"b":1,"e":1}`, []int{1, 3, 4, 5}},
	{"[a]\nx = [\n 1\n 2\n]\n[b\ny = 1\n[c]\nz = 1\n[c]\nz = 2", `{"a":{},"c":{"z":1}}`, []int{2, 6, 10}},
	{"a = " + strings.Repeat("[", 100_000), `{}`, []int{1}},
}

var yamlCases = []syntaxCase{
	{"# nothing\n---\n", ``, nil},
	{"a: 1.10\nb:\n  c: x y # z\n  d: ~\ne: True\nf:\nu: http://h/p#q\n", `{"a":1.10,"b":{"c":"x y","d":null},"e":true,"f":null,"u":"http://h/p#q"}`, nil},
	{"l:\n- a: 1\n  b:\n    - -y\n    - - 2\n-\n  c: 007\nm: []", `{"l":[{"a":1,"b":["-y",[2]]},{"c":"007"}],"m":[]}`, nil},
	{"a: {b: [x, 'y, z',\n  \"q\\t\"], \"c\":1, d, u: https://h/a, }\n", `{"a":{"b":["x","y, z","q\t"],"c":1,"d":null,"u":"https://h/a"}}`, nil},
	{"'@s/p@1(r@2)':\n  k: ${{ secrets.K }}\n\"a@npm:^1, a@npm:^2\": 'it''s'\n/b/1.0: {}", `{"@s/p@1(r@2)":{"k":"${{ secrets.K }}"},"a@npm:^1, a@npm:^2":"it's","/b/1.0":{}}`, nil},
	{"a: |\n  one\n   # two\n\nb: >-\n  one\n  two\n\n  three\nc: |+\n  x\n\nd: one\n  two\n", `{"a":"one\n # two\n","b":"one two\nthree","c":"x\n\n","d":"one two"}`, nil},
	{"a: \"one \\\n  two\n  three\"\n? long\n: v: 1\n  w: 2\n", `{"a":"one two three","long":{"v":1,"w":2}}`, nil},
	{"a: &x\n  k: 1\nb:\n  k: 2\n  <<: [*x, {j: 3}]\nc: !!str &y v\nd: *y", `{"a":{"k":1},"b":{"k":2,"j":3},"c":"v","d":"v"}`, nil},
	{"%YAML 1.2\n---\na: 1\n...\n---\n- 2\n", "{\"a\":1}\n[2]", nil},
	{"a:\n  x: b: c\n  y: 1\n    z: 2\n  stray\nb: *none\nc: [1\nd: 1\n", `{"a":{"y":1},"d":1}`, []int{2, 4, 5, 6, 7}},
	{"a:\n\tb: 1\nc: \"C:\\dir\"\ne: &e [*e]", `{"a":{}}`, []int{2, 3, 4}},
	{"a: " + strings.Repeat("[", 100_000), `{}`, []int{1}},
}

func TestTOML(t *testing.T) { checkSyntaxCases(t, readTOMLText, tomlCases) }
func TestYAML(t *testing.T) { checkSyntaxCases(t, readYAMLText, yamlCases) }

func TestTOMLAndYAMLKeepTheirLines(t *testing.T) {
	toml, _ := ParseTOMLFile(&text.File{Name: "f", Text: "\n[s.x]\nargs = [\n  'a',\n]\n"})
	yaml, _ := ParseYAMLFile(&text.File{Name: "f", Text: "s:\n   x:\n     args: [\n  a ]\n"})
	for _, root := range []Value{toml, yaml[0]} {
		got := root.Get("s", "x").KeyPosition().String()
		for _, item := range root.Get("s", "x", "args").Items() {
			got += " " + item.Position().String()
		}
		if want := "f:2:4 f:4:3"; got != want {
			t.Errorf("positions are %s, want %s", got, want)
		}
	}
}

func TestYAMLAliasesCannotMultiplyAFile(t *testing.T) {
	text := "a0: &a0 " + strings.Repeat("x", 1000) + "\n"
	for i := range 40 {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	if got, faults := readYAMLText(text); got != "" || len(faults) != 1 || !strings.Contains(faults[0].Why, "limit") {
		t.Errorf("got %d bytes and faults %v", len(got), faults)
	}
}

func fuzzSyntax(f *testing.F, read syntaxReader, seeds []syntaxCase) {
	for _, c := range seeds {
		f.Add(text.Clip(c.text, 400))
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, _ := read(strings.ToValidUTF8(text, ""))
		for line := range strings.Lines(got) {
			if !json.Valid([]byte(line)) {
				t.Errorf("%q became %q", text, line)
			}
		}
	})
}

func FuzzTOML(f *testing.F) { fuzzSyntax(f, readTOMLText, tomlCases) }
func FuzzYAML(f *testing.F) { fuzzSyntax(f, readYAMLText, yamlCases) }

func benchmarkSyntax(b *testing.B, read syntaxReader, entry string) {
	var text strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&text, entry, i, strings.Repeat("ab", 40))
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		if _, faults := read(text.String()); len(faults) > 0 {
			b.Fatal(faults)
		}
	}
}

func BenchmarkTOML(b *testing.B) {
	benchmarkSyntax(b, readTOMLText, "[[package]]\nname = \"p%d\"\nversion = \"1.2.3\"\nwheels = [\n  { hash = \"%s\", size = 12 },\n]\n")
}

func BenchmarkYAML(b *testing.B) {
	benchmarkSyntax(b, readYAMLText, "p%d@1.2.3:\n  resolution: {integrity: sha512-%s}\n  dependencies:\n    q: 1.0.0\n")
}

func TestFaultsNameAnUnseenCause(t *testing.T) {
	for content, want := range map[string]string{"a =\u00a01\n": "no-break space", "a = 1\rb = 2\r": "carriage return alone"} {
		if _, faults := ParseTOMLFile(&text.File{Text: content}); len(faults) == 0 || !strings.Contains(faults[0].Why, want) {
			t.Errorf("%q: %v", content, faults)
		}
	}
}
