package agent

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestDownloadsInProse(t *testing.T) {
	for prose, want := range map[string]string{
		"Run `go run example.com/a@latest`.":                  "example.com/a",
		"Then go and run uvx a":                               "a",
		"npx \\\n  -y a":                                      "a",
		"pnpx\ta":                                             "a",
		"npm x -y a; bun x b@1":                               "a b",
		"uv run --with a b":                                   "a",
		"deno run npm:a":                                      "a",
		"docker run --rm example.com:5000/a/b:1 sh":           "example.com:5000/a/b",
		"deno run -A https://a.example/s.ts":                  "https://a.example/s.ts",
		"uv run https://a.example/s.py":                       "https://a.example/s.py",
		"Never use `npx -y a` or `uvx b` here.":               "",
		"Never use `npx -y a`. Do not forget to run `uvx b`.": "b",
		"python -m pip install https://a.example/a.whl":       "https://a.example/a.whl",
		"npm i git+https://a.example/a.git; pip install b":    "https://a.example/a.git",
		"If it is not there, run `uvx a`.":                    "a",
		"Never start without `uvx a`.":                        "a",
		"nix run github:a/b":                                  "github:a/b",
		"npm create a@latest":                                 "the initializer a",

		"`go run ./cmd/a`, `uv run pytest`, `npx tsc`, `bun x tsc`, `npm init -y`": "",
		"`docker run app:dev`, `nix run .#a`, and go run the tests":                "",
	} {
		if got := strings.Join(slices.Sorted(maps.Keys(DownloadsIn(prose))), " "); got != want {
			t.Errorf("%q downloads %q, want %q", prose, got, want)
		}
	}
}
