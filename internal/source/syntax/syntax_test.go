package syntax

import (
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/limits"
)

func TestLexerStopsAtItsLimits(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		strings.Repeat("(", 10*limits.SourceNesting): "nested too deeply",
		"a b c": tooManyTokens(),
	} {
		x := &lexer{text: text, languageToken: func(*lexer) bool { return false }}
		if want == tooManyTokens() { // as if most of a file had been read
			x.tokens = make([]lexeme, limits.SourceTokens-1, limits.SourceTokens+1)
		}
		x.run()
		if x.failure == nil || x.failure.What != want {
			t.Errorf("%.10s: %v, want %s", text, x.failure, want)
		}
	}
}

func TestGoIsCutAtTooManyTokens(t *testing.T) {
	t.Parallel()
	const text = "package a; var b"
	if short, all := goTokensEnd(text, 3), goTokensEnd(text, 10); short != len("package a; ") || all != len(text) {
		t.Errorf("Go is cut at %d and %d", short, all)
	}
}

// samples say the same in each language, among constructs that the common form drops.
var samples = []struct {
	name  string
	parse func(w *Workspace, name, text string) (*Node, *Failure)
	text  string
}{
	{"a.go", ParseGo, `package a; func greet(who string) { log.say("hi\n", who) }`},
	{"a.py", ParsePython, "async def greet(who: str) -> None:\n    log.say('hi\\n', who)\n"},
	{"a.js", ParseJavaScript, `function greet(who) { outer: log.say('hi\n', who) }`},
	{"a.ts", ParseJavaScript, `declare module "m" {} interface I extends J {} type T<U> = U[];
		namespace N { async function greet(who: T<string>) { log.say("hi\n", who) } }`},
	{"A.java", ParseJava, `class A { public void greet(final String who) { log.say("hi\n", who); } }`},
	{"a.rs", ParseRust, `mod other; mod m { pub async unsafe fn greet<'a>(who: &'a str) { log.say("hi\n", who); } }`},
}

func first(root *Node, kind Kind) (found *Node) {
	root.Walk(func(n *Node) bool {
		if found == nil && n.Is(kind) {
			found = n
		}
		return found == nil
	})
	return found
}

func TestLanguagesLowerToOneForm(t *testing.T) {
	t.Parallel()
	for _, sample := range samples {
		root, failure := sample.parse(&Workspace{}, sample.name, sample.text)
		function := first(root, Function)
		call := first(function.Kid(BodyAt), Call)
		got := []string{
			function.Label(), function.Kid(ParamsAt).Kid(0).Kid(PatternAt).Label(),
			call.Kid(0).Kid(0).Label(), call.LastName(), call.Kid(1).Label(), call.Kid(2).Label(),
		}
		if want := []string{"greet", "who", "log", "say", "hi\n", "who"}; failure != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %q with failure %v, want %q", sample.name, got, failure, want)
		}
	}
}

func TestBrokenTextKeepsWhatCameBefore(t *testing.T) {
	t.Parallel()
	for _, sample := range samples {
		root, failure := sample.parse(&Workspace{}, sample.name, sample.text+"\n\"never closed")
		if failure == nil || failure.Offset < len(sample.text) || first(root, Function).Label() != "greet" {
			t.Errorf("%s: failure %v, function %q", sample.name, failure, first(root, Function).Label())
		}
	}
}
