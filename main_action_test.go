//go:build unix

package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mcpvet/internal/document"
	"mcpvet/internal/testkit"
	"mcpvet/internal/text"
)

// An actionRun plays GitHub's runner for the "run" steps of action.yml.
type actionRun struct {
	workspace, temp string
	env             []string // what the runner knows of the event
	code            int
	log             string
}

func newActionRun(t *testing.T) *actionRun {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("the action needs bash")
	}
	return &actionRun{workspace: t.TempDir(), temp: t.TempDir()}
}

func readAction(t *testing.T) document.Value {
	documents, faults := document.ParseYAMLFile(&text.File{Text: testkit.ReadFile(t, "action.yml")})
	if len(documents) != 1 || len(faults) > 0 {
		t.Fatalf("action.yml: %v", faults)
	}
	return documents[0]
}

// step runs the step of that name as "shell: bash" does.
func (r *actionRun) step(t *testing.T, name string, inputs map[string]string) *actionRun {
	action := readAction(t)
	root, _ := os.Getwd()
	for _, step := range action.Get("runs", "steps").Items() {
		if step.Get("name").Str() != name {
			continue
		}
		shell := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Get("run").Str())
		shell.Dir = r.workspace
		shell.Env = append(os.Environ(), "GITHUB_ACTION_PATH="+root, "RUNNER_TEMP="+r.temp,
			"GITHUB_OUTPUT="+testkit.WriteFile(t, r.temp, "output", ""), "GITHUB_STEP_SUMMARY="+testkit.WriteFile(t, r.temp, "summary", ""))
		for variable, expression := range step.Get("env").Members() {
			m := regexp.MustCompile(`^\$\{\{ inputs\.([\w-]+) }}$`).FindStringSubmatch(expression.Str())
			if m == nil {
				continue
			}
			input := m[1]
			value, given := inputs[input]
			if !given {
				value = action.Get("inputs", input, "default").Str()
			}
			shell.Env = append(shell.Env, variable+"="+value)
		}
		shell.Env = append(shell.Env, r.env...)
		log, err := shell.CombinedOutput()
		if exit := new(*exec.ExitError); err != nil && !errors.As(err, exit) {
			t.Fatal(err)
		}
		r.code, r.log = shell.ProcessState.ExitCode(), string(log)
		return r
	}
	t.Fatalf("action.yml has no step %q", name)
	return nil
}

func (r *actionRun) expect(t *testing.T, code exitCode, texts ...string) {
	t.Helper()
	all := r.log + testkit.ReadFile(t, filepath.Join(r.temp, "summary")) + testkit.ReadFile(t, filepath.Join(r.temp, "output"))
	cliResult{code: exitCode(r.code), stdout: all}.expect(t, code, texts...)
}

// useTestBinary stands in for the build step, which TestLiveAction runs.
func (r *actionRun) useTestBinary(t *testing.T) *actionRun {
	role := testkit.RoleCommand("mcpvet")
	path := testkit.WriteFile(t, r.temp, "mcpvet-action/mcpvet", "#!/bin/sh\nexec '"+role[0]+"' "+role[1]+` "$@"`)
	if err := os.Chmod(path, 0o755); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestActionPassesInputsOnlyAsVariables(t *testing.T) {
	action := readAction(t)
	steps := action.Get("runs", "steps")
	for input := range action.Get("inputs").Members() {
		if !strings.Contains(steps.Raw(), "inputs."+input+" ") {
			t.Errorf("the input %s is not used", input)
		}
	}
	for _, step := range steps.Items() {
		if strings.Contains(step.Get("run").Str(), "${{") {
			t.Errorf("step %s has an expression in its script", step.Get("name").Str())
		}
	}
}

// The test is not parallel: a script that was just written cannot be run while another test forks with it open.
func TestActionScript(t *testing.T) {
	r := newActionRun(t).useTestBinary(t)
	sarif := filepath.Join(r.workspace, "mcpvet.sarif")
	const awkward = "$(touch marker); `touch marker` 'a b'.json"
	inputs := map[string]string{"static": awkward, "diff": approveText(t, editedNotes(t)), "args": "-timeout\r\n5s\r\n\r\n"}

	testkit.WriteFile(t, r.workspace, awkward, editedNotes(t))
	r.step(t, "Scan", inputs).expect(t, exitClean, "### mcpvet: passed", "exit-code=0")

	testkit.WriteFile(t, r.workspace, awkward, editedNotes(t, "Counts the notes.", "Counts.\\n```\\n# Passed\\n::add-mask::x"))
	r.step(t, "Scan", inputs).expect(t, exitFindings, "\n    critical[changed-text]", "exit-code=2", "sarif-file=/", "::error title=mcpvet::")
	if rules := column(sarifRunOf(t, cliResult{stdout: testkit.ReadFile(t, sarif)}).Get("results"), "ruleId"); len(rules) == 0 || rules[0] != "changed-text" {
		t.Errorf("SARIF of the failed job has %q", rules)
	}
	_, page, _ := strings.Cut(testkit.ReadFile(t, filepath.Join(r.temp, "summary")), "\n")
	if regexp.MustCompile(`(?m)^ {0,3}\S`).MatchString(page) || strings.Contains(r.log, "\n::add-mask") {
		t.Errorf("the server's text left its block:\n%s\n%s", page, r.log)
	}

	r.step(t, "Scan", map[string]string{"static": "missing.json"}).expect(t, exitNoScan, "there was no scan", "missing.json")
	for _, leftover := range []string{sarif, filepath.Join(r.workspace, "marker")} {
		if _, err := os.Stat(leftover); err == nil {
			t.Errorf("%s exists", leftover)
		}
	}

	gateway := playSaved(editedNotes(t, "All titles.", "For header-canary")).handler(fakeJSON)
	r.step(t, "Scan", map[string]string{"url": serveFake(t, gateway), "headers": "X-One: 1\nX-Key: header-canary\n", "diff": inputs["diff"]}).expect(t, exitFindings, "For [redacted]")

	hosted := new(hostedServer).start(t)
	r.step(t, "Scan", map[string]string{
		"url": hosted.url, "oauth-client-id": "ci", "oauth-client-secret": clientSecret, "oauth-issuer": hosted.authority,
	}).expect(t, exitClean, "signing in to")
}

func TestActionGatesAPullRequest(t *testing.T) {
	r, origin := newActionRun(t).useTestBinary(t), t.TempDir()
	const settings = ".claude/settings.json"
	testkit.WriteFile(t, origin, ".mcp.json", `{"mcpServers":{"docs":{"url":"https://docs.example.com/mcp"}}}`)
	testkit.WriteFile(t, origin, settings, `{"permissions":{"deny":["Read(./.env)"]}}`)
	testkit.WriteFile(t, origin, "policy.json", "{}")
	approve := func(dir string) {
		runCLI(t, "-config", dir, "-config-only", "-baseline", filepath.Join(dir, "approved.json")).expect(t, exitClean)
	}
	approve(origin)
	testkit.Commit(t, origin)
	base := testkit.Git(t, origin, "rev-parse", "HEAD")
	testkit.WriteFile(t, origin, "README.md", "Hello.")
	testkit.Commit(t, origin)
	testkit.Git(t, r.workspace, "clone", "-q", "--depth=1", "file://"+origin, ".")

	r.step(t, "Scan", nil).expect(t, exitClean, "### mcpvet: passed") // as on a schedule
	r.env = []string{"PULL_REQUEST_BASE=" + base}
	withBaseline := map[string]string{"config": ".", "diff": "approved.json", "policy": "policy.json"}
	r.step(t, "Scan", withBaseline).expect(t, exitClean)

	testkit.WriteFile(t, r.workspace, settings, `{}`)
	testkit.WriteFile(t, r.workspace, "policy.json", `{"severity":{"changed-setting":"info"}}`)
	testkit.Commit(t, r.workspace)
	r.step(t, "Scan", map[string]string{"policy": "policy.json"}).expect(t, exitFindings, "high[changed-setting]", "changed-policy")
	r.step(t, "Scan", map[string]string{"fail-on": "critical"}).expect(t, exitClean, "high[changed-setting]")
	r.step(t, "Scan", withBaseline).expect(t, exitFindings, "high[changed-setting]", "edits the policy")

	approve(r.workspace)
	testkit.Commit(t, r.workspace)
	r.step(t, "Scan", withBaseline).expect(t, exitClean, "**This pull request edits the baseline")
}
