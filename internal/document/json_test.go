package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mcpvet/internal/testkit"
	"mcpvet/internal/text"
)

func TestJSONKeepsDuplicatesAndCase(t *testing.T) {
	v := MustParseJSON(`{"a":"first","A":"upper","a":"l\u0061st","b":[{"c d":"\ud83d\ude00\n"}]}`)
	if got := v.Get("a").Str(); got != "last" {
		t.Errorf(`get("a") = %q, want the last exact match`, got)
	}
	var seen []string
	v.WalkTexts(func(text Leaf) {
		if !text.IsKey {
			seen = append(seen, text.Path.Under("x")+"="+text.Text)
		}
	})
	if want := []string{"x.a=first", "x.A=upper", "x.a=last", "x.b[0].c d=😀\n"}; !slices.Equal(seen, want) {
		t.Errorf("walk = %q, want %q", seen, want)
	}
}

func TestJSONFileAsPeopleSaveIt(t *testing.T) {
	file := &text.File{Name: "f.json", Text: "{ // é\r\n  \"url\": \"http://x/*y*/\", /* a\n b */ \"é\": [1, 2,], // last\r\n}"}
	v, err := ParseJSONFile(file, ParseJSON)
	if err != nil {
		t.Fatal(err)
	}
	if got := v.Get("url").Str(); got != "http://x/*y*/" {
		t.Errorf("url = %q", got)
	}
	if got := v.Get("é").Position().String(); got != "f.json:3:12" {
		t.Errorf("position = %s, want f.json:3:12", got)
	}
}

func TestPositionsInALongLine(t *testing.T) {
	file := &text.File{Name: "f", Text: "a\n" + strings.Repeat("é", 3*512) + "x\ny"}
	for needle, want := range map[string]text.Position{"x": {File: "f", Line: 2, Column: 3*512 + 1}, "y": {File: "f", Line: 3, Column: 1}} {
		if got := file.Position(strings.Index(file.Text, needle)); got != want {
			t.Errorf("%s is at %v, want %v", needle, got, want)
		}
	}
}

func TestDeepJSONIsCutOnlyWhereItIsDeep(t *testing.T) {
	text := `[` + strings.Repeat("[", 200_000) + strings.Repeat("]", 200_000) + `,"kept"]`
	if _, err := ParseJSON(text); !errors.Is(err, ErrJSONTooDeep) {
		t.Errorf("strict parse: %v", err)
	}
	v, err := ParseServerJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	for i, item := range v.Items() {
		if item.WasCut() != (i == 0) {
			t.Errorf("item %d: wasCut = %v", i, item.WasCut())
		}
	}
	if !slices.Equal(v.Strings(), []string{"kept"}) {
		t.Errorf("lost the sibling: %q", v.Strings())
	}
}

// FuzzJSON holds the parser and the writer to encoding/json.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,true,null,{}],"b":"\u00e9\ud800\u0041\\"}`, `[1,]`, `01`, `"\x"`, `"\u12"`, `{"a" 1}`, ` `, `1 2`,
		"\"\u202e\U000e0041\x7f##[x]\"", `/* a */ [1, // b` + "\n]", `[,]`, `"\u+123"`,
	} {
		f.Add(seed)
	}
	decode := func(t *testing.T, content []byte) (value any) {
		decoder := json.NewDecoder(bytes.NewReader(content))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil {
			t.Fatalf("%q: %v", content, err)
		}
		return value
	}
	f.Fuzz(func(t *testing.T, content string) {
		ParseJSONFile(&text.File{Text: content}, ParseServerJSON)
		v, err := ParseJSON(content)
		if !utf8.ValidString(content) || errors.Is(err, ErrJSONTooDeep) {
			return
		}
		if (err == nil) != json.Valid([]byte(content)) {
			t.Fatalf("%q: error %v, but encoding/json disagrees", content, err)
		}
		if err != nil {
			return
		}
		if BlankComments(content) != content {
			t.Errorf("%q: valid JSON was changed by blanking comments", content)
		}
		v.WalkTexts(func(s Leaf) {
			if want := decode(t, []byte(s.Value.Raw())); s.Text != want {
				t.Errorf("%s reads as %q, want %q", s.Value.Raw(), s.Text, want)
			}
		})
		var out bytes.Buffer
		if err := WriteJSON(&out, v); err != nil || !reflect.DeepEqual(decode(t, out.Bytes()), decode(t, []byte(content))) {
			t.Errorf("%q was written as %q (%v)", content, out.String(), err)
		}
		testkit.AssertInert(t, out.String())
	})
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
		ParseJSONFile(&text.File{Text: content}, ParseServerJSON)
	})
}
