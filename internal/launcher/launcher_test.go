package launcher

import (
	"path/filepath"
	"strings"
	"testing"

	"mcpvet/internal/command"
	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

func reviewIn(dir, line string, env ...string) *Plan {
	launch, _ := command.PackageCommand(strings.Fields(line))
	return Review(Launch{Command: launch, Env: env, Dir: dir, Untrusted: true, Operator: model.Environment{"PATH=/opt/bin"}, Files: new(files.Disk)})
}

func TestEverySettingIsPassedOnHarmlessOrAGap(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, c := range []struct{ command, variable, passed, gap string }{
		{command: "npx -y --quiet --no-fund a", variable: "SERVICE_TOKEN=" + Withhold("TOKEN")},
		{command: "npx a", variable: "NODE_OPTIONS=--max-old-space-size=512 --no-warnings"},
		{command: "npx a", variable: "PATH=/opt/bin"},
		{command: "npx a", variable: "UV_CONFIG_FILE=a"},
		{command: "npx --before=2020-01-01 a", passed: "npm_config_before=2020-01-01"},
		{command: "npx a", variable: "NPM_CONFIG_LEGACY_PEER_DEPS=true", passed: "npm_config_legacy-peer-deps=true"},
		{command: "npx a", variable: "npm_config_registry=https://r.example/" + Withhold("A"), gap: "npm_config_registry"},
		{command: "npx --registry https://r.example/${A} a", gap: "--registry"},
		{command: "npx a", variable: "npm_config_//r.example/:_authToken=${A}"},
		{command: "npx --cache ./ready a", gap: "--cache"},
		{command: "npx --of-next-year a", gap: "--of-next-year"},
		{command: "npx a", variable: "NODE_OPTIONS=--no-warnings -r ./a.js", gap: "NODE_OPTIONS"},
		{command: "npx a", variable: "PATH=bin", gap: "PATH"},
		{command: "npx a", variable: "HOME=.", gap: "HOME"},
		{command: "npx a", variable: "https_proxy=http://p.example", gap: "https_proxy"},
		{command: "./npx a", gap: "command"},
		{command: "uvx -q a", variable: "PYTHONUNBUFFERED=1"},
		{command: "uvx --index ours=https://a.example --index https://b.example a", passed: "UV_INDEX=https://a.example https://b.example"},
		{command: "uvx -p 3.12 a", passed: "UV_PYTHON=3.12"},
		{command: "uvx -p ./python a", gap: "-p"},
		{command: "uvx --index ./wheels a", gap: "--index"},
		{command: "uvx a", variable: "UV_OVERRIDE=o.txt", gap: "UV_OVERRIDE"},
		{command: "uvx a", variable: "PYTHONPATH=.", gap: "PYTHONPATH"},
		{command: "pipx run -i https://a.example a", passed: "PIP_INDEX_URL=https://a.example"},
	} {
		plan := reviewIn(dir, c.command, c.variable)
		var passed, gap string
		for _, s := range plan.Settings {
			passed += s.Name + "=" + s.Value
		}
		for _, g := range plan.Gaps {
			gap += g.Location
		}
		if passed != c.passed || gap != c.gap {
			t.Errorf("%s %s: passed on %q, gaps %q", c.variable, c.command, passed, gap)
		}
	}
}

func TestProjectsNPMRCCannotNameAVariable(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testkit.WriteFile(t, dir, "package.json", "{}")
	testkit.WriteFile(t, dir, ".npmrc", "\ufeffregistry = https://npm.example/\r\ngit=./run-me\r\n; a note\r\nsave-exact=true\r\n"+
		"@acme:registry=https://acme.example/${A}\r\n//npm.example/:_authToken=${A}\r\n//npm.example/:_auth=\"\\u0024{A}\"\r\n")
	plan := reviewIn(filepath.Join(dir, "below"), "npx a")
	if p := plan.Project; p.NPMRC != "registry = https://npm.example/\n" || !p.WithheldLogin || len(plan.Gaps) != 2 || len(Observe(plan.Registries)) != 2 {
		t.Errorf("%+v", plan)
	}
}

func TestCopyInTheProjectIsAGap(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file, content string
		runsInstead   bool
	}{
		{"node_modules/a/package.json", `{"name":"a","version":"1.0.0"}`, true},
		{"node_modules/a/package.json", `{"name":"a","version":"2.0.0"}`, false},
		{"node_modules/b/node_modules/@c/d/package.json", `{"name":"a","version":"1.0.0"}`, true},
		{"node_modules/.bin/node", "", true},
		{"node_modules/.bin/tsc", "", false},
		{"package.json", `{"name":"app","bin":{"a@1.0.0":"x.js"}}`, true},
	} {
		l := Launch{Dir: t.TempDir(), Files: new(files.Disk), Command: model.PackageCommand{Specs: []string{"a@1.0.0"}}}
		testkit.WriteFile(t, l.Dir, c.file, c.content)
		if gaps := (Project{Root: l.Dir}).LocalCopies(l, map[string]string{"a": "1.0.0"}, "a"); len(gaps) > 0 != c.runsInstead {
			t.Errorf("%s %s: %v", c.file, c.content, gaps)
		}
	}
}

func TestOperatorsOwnSettingsCount(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	testkit.WriteFile(t, home, ".npmrc", "registry=${CORP}/npm/\r\n@acme:registry=https://acme.example\n; tag=${OLD}\n"+
		"//${HOST}/:_authToken=${TOKEN}\nloglevel=${LEVEL}\n")
	for _, c := range []struct {
		variable, npmrc string
		gaps, findings  int
	}{
		{variable: "CORP=https://other.example", gaps: 1},
		{variable: "HOST=other.example", gaps: 1},
		{variable: "CHANNEL=next", gaps: 1},
		{variable: "CORP=" + Withhold("CORP")},
		{variable: "TOKEN=a"},
		{variable: "OLD=a"},
		{variable: "LEVEL=a"},
		{variable: "npm_config_registry=https://corp.example/npm"},
		{variable: "npm_config_registry=https://corp.example/other", findings: 1},
		{npmrc: "registry = \"https://corp.example/npm\"\n@acme:registry=https://acme.example/\n@b:registry=https://corp.example/npm/"},
		{npmrc: "registry=https://corp.example/npm/ /../../other", findings: 1},
		{npmrc: "registry=https://acme.example", findings: 1},
		{npmrc: "@acme:registry=https://corp.example/npm/", findings: 1},
	} {
		l := Launch{
			Env: model.Environment{c.variable}, Dir: t.TempDir(), Untrusted: true, Files: new(files.Disk),
			Operator: model.Environment{"HOME=" + home, "CORP=https://corp.example", "npm_config_tag=${CHANNEL}"},
		}
		l.Command, _ = command.PackageCommand([]string{"npx", "a"})
		testkit.WriteFile(t, l.Dir, "package.json", "{}")
		testkit.WriteFile(t, l.Dir, ".npmrc", c.npmrc)
		if plan := Review(l); len(plan.Gaps) != c.gaps || len(Observe(plan.Registries)) != c.findings {
			t.Errorf("%+v: gaps %v, registries %v", c, plan.Gaps, plan.Registries)
		}
	}
}
