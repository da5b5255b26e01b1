//go:build unix

package image

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/source"
	"mcpvet/internal/testkit"
)

const elf = "\x7fELF, and no more"

// distribution has what the official images of Node and Python have, in small.
var distribution = []string{
	"etc/passwd", "root:x:0:0::/root:/bin/sh\nnode:x:1000:1001::/home/node:/bin/sh\n", "etc/group", "staff:x:50:\n",
	"bin", "-> usr/bin", "usr/bin/sh", elf, "usr/bin/tini", elf, "usr/bin/install", elf,
	"usr/local/bin/node", elf, "usr/local/bin/python3", elf, "usr/local/bin/uv", elf, "usr/local/bin/java", elf,
	"usr/local/bin/npm", "-> ../lib/node_modules/npm/cli.js", "usr/local/bin/npx", "-> npm",
	"usr/local/lib/node_modules/npm/cli.js", "#!/usr/bin/env node\n", "usr/local/lib/node_modules/npm/package.json", `{"name":"npm","version":"10.0.0"}`,
	"usr/local/bin/docker-entrypoint.sh", "#!/bin/sh\nset -e\nif [ -z \"$(command -v \"$1\")\" ]; then set -- node \"$@\"; fi\nexec \"$@\"\n",
}

func runOf(t *testing.T, line string, env ...string) *Run {
	e := model.Endpoint{Command: strings.Split(line, " "), Env: env}
	if !IsRun(e.Command) {
		t.Fatalf("%s is not taken for docker run", line)
	}
	return ParseRun(e, nil, new(redact.Redactor))
}

func TestProcessIsAsDockerStartsIt(t *testing.T) {
	described := imageOf(t, append(distribution, "app/config.json", "{}"))
	described.Config = map[string]any{
		"Entrypoint": []string{"node", "a.js"}, "Cmd": []string{"stdio"}, "WorkingDir": "/app", "Env": []string{"PATH=/p", "A=1", "B=1"},
	}
	img := mustLoad(t, described)
	envFile := testkit.WriteFile(t, t.TempDir(), "env", "\ufeff# note\r\n A=\"file\" #\r\nC=file\r\nTOKEN\r\n")
	for line, want := range map[string]string{
		"docker run -i --rm x":                               "[node a.js stdio] /app 0:0 [HOME=/root PATH=/p A=1 B=1] []",
		"docker container run -ti x -v --rm":                 "[node a.js -v --rm] /app ",
		"podman run --entrypoint sh x":                       "[sh] ",
		`podman run --entrypoint=["sh","-c"] x id`:           "[sh -c id] ",
		"sudo docker run --entrypoint= x id":                 "[id] ",
		"docker run -w /srv/ -u node x":                      " /srv 1000:1001 [HOME=/home/node ",
		"docker run --user=7:staff x":                        " 7:50 [HOME=/ ",
		"docker run -e TOKEN -eA=2 --env B -e HOME=/h x":     "[PATH=/p TOKEN=given A=2 HOME=/h]",
		"env TOKEN=set docker run -e TOKEN x":                "B=1 TOKEN=set]",
		"docker run -e C=line --env-file " + envFile + " x":  `B=1 A="file" # TOKEN=given C=line]`,
		"docker run -v data:/data:ro -v /cache --tmpfs /t x": "[{/t 0} {/data 2} {/cache 2}]",
		`docker run -v C:\work:/w -v ./none:/app/config.json --mount type=bind,src=` + envFile + ",dst=/env x": "[{/w 0} {/env 1} {/app/config.json 1}]",
	} {
		run := runOf(t, line, "TOKEN=given", "OTHER=withheld")
		spec, err := img.Process(run)
		got := fmt.Sprintf("%v %s %d:%d %v %v", spec.Command, spec.Dir, spec.Root.UID, spec.Root.GID, spec.Env[1:], spec.Root.Mounts)
		if !strings.Contains(got, want) || err != nil || run.Gaps != nil {
			t.Errorf("%s gives %s (%v, %v), want %s", line, got, err, run.Gaps, want)
		}
	}
	_, err := img.Process(runOf(t, "docker run -u nobody x"))
	expectError(t, err, `no user "nobody"`)
	_, err = img.Process(runOf(t, "docker run --entrypoint= x"))
	expectError(t, err, "no entry point")
	if spec, _ := img.Process(runOf(t, "docker run -h box x")); spec.Env.Get("HOSTNAME") != "box" || spec.Root.Hostname != "box" {
		t.Errorf("-h gives %v and the host %q", spec.Env, spec.Root.Hostname)
	}
	_, err = img.Process(runOf(t, "docker run -h a\nb x"))
	expectError(t, err, "not a host's name")
	_, err = runOf(t, "docker run --pull never x").Reference()
	expectError(t, err, "docker save")
	for _, line := range []string{"docker run --volumes-from other x", "docker run --env-file none x", "docker run --mount type=image,dst=/a x", "podman run x"} {
		run := runOf(t, line)
		if run.Reference(); len(run.Gaps) != 1 {
			t.Errorf("%s has the gaps %v", line, run.Gaps)
		}
	}
}

func codeOf(t *testing.T, line string, files ...string) (*Code, *model.Snapshot) {
	described := imageOf(t, distribution, files)
	described.Config = map[string]any{"WorkingDir": "/app", "Env": []string{"APP=/app"}}
	img, s := mustLoad(t, described), model.NewSnapshot(model.TransportStdio, "")
	spec, _ := img.Process(runOf(t, "docker run "+line))
	code := img.Code(t.Context(), spec, s)
	code.Inspect(t.Context(), code.ServerCode(nil, source.IsSDK), s)
	return code, s
}

func TestServersOwnCodeIsFound(t *testing.T) {
	node := []string{
		"app/package.json", `{"name":"own","version":"1.0.0","scripts":{"start":"npm run serve","serve":"node dist"}}`,
		"app/dist/package.json", `{"type":"module"}`, "app/dist/index.js", "", "app/node_modules/@a/dep/package.json", `{"name":"@a/dep","version":"2.0.0"}`,
		"app/node_modules/@a/dep/cli.js", "#!/usr/bin/env node\n", "app/node_modules/.bin/dep", "-> ../@a/dep/cli.js",
		"usr/local/lib/node_modules/tool/package.json", `{"name":"tool","version":"3.0.0"}`, "usr/local/lib/node_modules/tool/i.js", "#!/usr/bin/env node\n",
		"usr/local/bin/tool", "-> ../lib/node_modules/tool/i.js",
		"start.sh", "#!/bin/sh\npython3 /opt/wait.py\ncd $APP/dist\nexec tini -- node index.js install\n", "opt/wait.py", "",
	}
	const site = "app/.venv/lib/python3.12/site-packages/"
	python := []string{
		"app/pyproject.toml", "[project]\nname = \"own\"\nversion = \"1.0\"\n", "app/src/own/__init__.py", "", "app/main.py", "",
		site + "_own.pth", "/app/src\n", "app/.venv/pyvenv.cfg", "", "app/.venv/bin/python", "-> /usr/local/bin/python3",
		"app/.venv/bin/own", "#!/app/.venv/bin/python\nimport sys\nfrom own import main\n",
		"app/.venv/bin/tool", "#!/app/.venv/bin/python\nimport sys\nfrom tool.cli import main\n",
		site + "My_Tool-2.0.dist-info/METADATA", "Name: My_Tool\nVersion: 2.0\n", site + "My_Tool-2.0.dist-info/RECORD", "tool/cli.py,,\n", site + "tool/cli.py", "",
		"usr/lib/python3/dist-packages/old-1.0.egg-info", "Name: old\nVersion: 1.0\n", "usr/lib/python3/dist-packages/old/__main__.py", "",
	}
	for _, c := range []struct {
		files []string
		lines []string
		want  string
	}{
		{node, []string{
			"x node dist/index.js", "x docker-entrypoint.sh node --no-warnings /app/dist/index", "x npm start", "x /start.sh", "x sh /start.sh",
			"x tini -- docker-entrypoint.sh npm start",
		}, "own@1.0.0 [package.json dist/index.js dist/package.json]"},
		{node, []string{"x tool", "x docker-entrypoint.sh tool"}, "tool@3.0.0 [i.js package.json]"},
		{node, []string{"x npx dep", "x npx -y @a/dep@latest"}, "@a/dep@2.0.0 [cli.js package.json]"},
		{python, []string{"x .venv/bin/own", "x uv run own", "x python3 -m own", "x python3 -u main.py", "x .venv/bin/tool run main.py", "x .venv/bin/tool main:app"},
			"own@1.0 [main.py pyproject.toml src/own/__init__.py]"},
		{python, []string{"x /app/.venv/bin/tool", "x python3 -m tool.cli"}, "my-tool@2.0 [My_Tool-2.0.dist-info/METADATA My_Tool-2.0.dist-info/RECORD tool/cli.py]"},
		{python, []string{"x python3 -m old"}, "old@1.0 [old-1.0.egg-info old/__main__.py]"},
		{[]string{"server.js", "", "tools/a.js", ""}, []string{"x node /server.js"}, "/ [server.js tools/a.js]"},
		{[]string{"usr/local/bin/server.py", "#!/usr/bin/env python3\n"}, []string{"x server.py"}, "/usr/local/bin/server.py [server.py]"},
		{[]string{"app/server", elf}, []string{"x ./server stdio", "x tini ./server"}, "/app/server []"},
		{[]string{"app/a.jar", "PK"}, []string{"x java -jar a.jar"}, "/app/a.jar []"},
	} {
		for _, line := range c.lines {
			code, s := codeOf(t, line, c.files...)
			if got := fmt.Sprint(code.Server.Label(), " ", code.Server.Files); got != c.want || s.Gaps != nil {
				t.Errorf("%s: %s (gaps %v), want %s", line, got, s.Gaps, c.want)
			}
		}
	}
	_, s := codeOf(t, "x /start.sh", slices.Concat(node, python)...)
	var releases, pinned []string
	for _, r := range s.Releases() {
		releases = append(releases, r.Coordinate())
	}
	for _, unit := range s.Code.Dependencies {
		pinned = append(pinned, unit.Name)
	}
	testkit.ExpectSameWords(t, "packages", releases, strings.Fields("npm:own@1.0.0 npm:@a/dep@2.0.0 npm:tool@3.0.0 pypi:my-tool@2.0 pypi:old@1.0"))
	if !slices.Contains(pinned, "/start.sh") || !slices.Contains(pinned, "/opt/wait.py") {
		t.Errorf("what runs before the server is not pinned: %q", pinned)
	}
	for line, want := range map[string]model.GapReason{"-w / x npx -y absent": gapNoCode, "-v ./dist:/app/dist x npm start": gapRunOption} {
		if _, s := codeOf(t, line, node...); len(s.Gaps) != 1 || s.Gaps[0].Reason != want {
			t.Errorf("%s has the gaps %v", line, s.Gaps)
		}
	}
}

func TestCodeFromBeyondTheServersFolderIsPartOfIt(t *testing.T) {
	files := []string{
		"srv/a/i.js", "require('../b'); import('./node_modules/d/i.js'); import x from '/opt/c.js'", "srv/a/node_modules/d/i.js", "",
		"srv/b/index.js", "require(`./deep`); require('../a/i.js')", "srv/b/deep.js", "", "srv/b/unused.js", "", "opt/c.ts", "",
		"opt/hook.js", "", "app/i.js", "", "main.js", "require('./lib/t')", "lib/t.js", "",
		"app/s.py", "import sys, core.db as db\n", "opt/py/core/db.py", "from more import x\n", "opt/py/more.py", "", "opt/py/unused.py", "",
		"opt/site/sitecustomize.py", "",
	}
	for line, want := range map[string]string{
		"x node /srv/a/i.js":                           "image/srv/a/i.js image/srv/b/index.js image/srv/b/deep.js image/opt/c.ts",
		"-e NODE_OPTIONS=--require=/opt/hook x node i": "image/app/i.js image/app/s.py image/opt/hook.js",
		"x node --import file:///opt/hook.js i.js":     "image/app/i.js image/app/s.py image/opt/hook.js",
		"x node i.js": "",
		"-e PYTHONPATH=/opt/py:/opt/site x python3 s.py": "image/app/i.js image/app/s.py image/opt/py/core/db.py image/opt/py/more.py image/opt/site/sitecustomize.py",
	} {
		code, _ := codeOf(t, line, files...)
		read, _ := code.ServerCode(nil, source.IsSDK).Files()
		var got []string
		fs.WalkDir(read, "image", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				got = append(got, name)
			}
			return nil
		})
		testkit.ExpectSameWords(t, line, got, strings.Fields(want))
	}
	code, _ := codeOf(t, "x node -r /opt/hook.js /srv/a/node_modules/d/i.js", files...)
	if _, followed := code.ServerCode(nil, source.IsSDK).Files(); !slices.Contains(followed, "image/srv/a/node_modules/d") {
		t.Errorf("an installed server is not among the folders that are read, %q", followed)
	}
	if code, _ := codeOf(t, "-w / x node main.js", files...); !slices.Contains(code.Server.Files, "lib/t.js") {
		t.Errorf("a server at the root has the files %q", code.Server.Files)
	}
	if _, s := codeOf(t, "-v ./b:/srv/b x node /srv/a/i.js", files...); len(s.Gaps) != 1 || s.Gaps[0].Reason != gapRunOption {
		t.Errorf("a mount over imported code has the gaps %v", s.Gaps)
	}
}

func TestStartScriptIsFollowedWithWhatItKnows(t *testing.T) {
	const both = "image/srv/a/i.js image/opt/b/i.js"
	for script, want := range map[string]string{
		`D="$(dirname "$0")"; exec node "$D/a/i.js" "$@"`:                              "i.js",
		`cd "${0%/*}/a" && exec node i.js`:                                             "i.js",
		`node "$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")" >/dev/null && pwd)/a/i.js"`: "i.js",
		`cd /srv; X=$(cd /opt && pwd); node "$PWD/a/i.js"`:                             "i.js",
		`cd /srv; X=$(cd /opt && pwd); node a/i.js`:                                    "i.js",
		`node "${MAIN:-/opt/other.js}"`:                                                "i.js",
		`export NODE_OPTIONS="-r /opt/b/i.js"; node $MAIN`:                             both,
		`if [ "$A" ]; then node /opt/b/i.js; else node /srv/a/i.js; fi`:                both,
		`[ "$A" ] && exec node /opt/node_modules/d/d.js; exec node $MAIN`:              "image/srv/a/i.js image/opt/node_modules/d/d.js image/opt/node_modules/d/package.json",
		`node /opt/node_modules/d/d.js migrate; exec node $MAIN`:                       "i.js",
		`[ "$A" ] && exec /opt/program; exec node $MAIN`:                               "i.js tool-not-followed",
	} {
		code, s := codeOf(t, "-e MAIN=/srv/a/i.js x /srv/run.sh", "srv/run.sh", "#!/bin/sh\n"+script, "srv/a/i.js", "", "opt/b/i.js", "",
			"opt/other.js", "", "opt/program", elf, "opt/node_modules/d/d.js", "", "opt/node_modules/d/package.json", `{"name":"d","version":"1.0.0"}`)
		read, _ := code.ServerCode(nil, source.IsSDK).Files()
		var got []string
		fs.WalkDir(read, ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				got = append(got, name)
			}
			return nil
		})
		for _, gap := range s.Gaps {
			got = append(got, string(gap.Reason))
		}
		testkit.ExpectSameWords(t, script, got, strings.Fields(want))
	}
}

func TestGoProgramNamesItsModules(t *testing.T) {
	program := testkit.ReadFile(t, os.Args[0])
	if !strings.HasPrefix(program, "\x7fELF") {
		t.Skip("the test binary is not for Linux")
	}
	code, s := codeOf(t, "x /server", "server", program)
	if releases := s.Releases(); code.Compiled != "/server" || len(releases) != 1 || releases[0].Name != "stdlib" ||
		"sha256:"+s.Code.Files["server"] != testkit.Digest(program) {
		t.Errorf("%q has the modules %v and the files %v", code.Compiled, releases, s.Code.Files)
	}
}

func TestSecretsOfTheBuildAreFound(t *testing.T) {
	secret := func(n int) string { return fmt.Sprintf("Vq7rTm2x"+"Lk9Zp4Wd8Hs%d", n) }
	token := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	described := imageOf(t,
		[]string{
			"root/.npmrc", "//registry.example/:_authToken=" + secret(1), "build/.git/config", "url = https://dev:" + secret(2) + "@git.example/a",
			"app/settings.yml", "key: " + token, "root/.netrc", "machine a.example login dev password " + secret(3), "srv/.env", "API_KEY=" + secret(4),
			"build/node_modules/a/doc.md", "password=" + secret(10), "usr/share/doc/a", "password=" + secret(11), "build/tests/a.env", "password=" + secret(12),
		},
		[]string{"root/.wh..wh..opq", "", ".wh.build", "", "app/settings.yml", "", "usr/.wh.share", ""})
	described.Config = map[string]any{"Cmd": []string{"a", "--password=" + secret(5)}, "Env": []string{
		"CRM_TOKEN=" + secret(6), "DATABASE=postgres://app:" + secret(7) + "@db/app", "API_KEY=", "SLACK_TOKEN=your-token-here",
		"GPG_KEY=A035C8C19219BA821ECEA86B64E628F8D684696D", "PYTHON_SHA256=" + testkit.Digest("")[7:], "DB_PASSWORD_FILE=/run/secrets/db1",
	}}
	described.History = []string{"ENV CRM_TOKEN=" + secret(6), "RUN |1 NPM_TOKEN=" + secret(8) + " /bin/sh -c npm ci", "RUN curl -H \"Authorization: Bearer $TOKEN\" a.example"}
	img, s := mustLoad(t, described), model.NewSnapshot(model.TransportStdio, "")
	spec, _ := img.Process(&Run{})
	img.Code(t.Context(), spec, s)
	img.Record(s)
	var subjects []string
	for _, o := range s.Observations {
		subjects = append(subjects, o.Subject)
	}
	testkit.ExpectSameWords(t, "secrets", subjects,
		strings.Fields("/root/.npmrc /build/.git/config /app/settings.yml /root/.netrc /srv/.env command CRM_TOKEN DATABASE NPM_TOKEN"))
	if record := testkit.JSON(s.Image); strings.Contains(record, secret(0)[:12]) {
		t.Errorf("the record shows a secret: %s", record)
	}
}
