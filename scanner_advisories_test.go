package main

import (
	"path/filepath"
	"testing"

	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

func TestKnownFlawsNeedNoDatabase(t *testing.T) {
	t.Parallel()
	config := testkit.WriteFile(t, t.TempDir(), "mcp.json", `{"mcpServers":{
		"mail":{"command":"npx","args":["-y","postmark-mcp@1.0.16"]},
		"bridge":{"command":"npx","args":["-y","mcp-remote@0.1.15","https://mcp.example.com/mcp"]}}}`)
	runCLI(t, "-config", config, "-config-only").expect(t, exitFindings, "MAL-2025-47604", "CVE-2025-6514", "built-in table", "partial")
}

func TestCaptureHoldsWhatAnOfflineAuditNeeds(t *testing.T) {
	t.Parallel()
	dir, capture := t.TempDir(), filepath.Join(t.TempDir(), "capture.json")
	testkit.WriteFile(t, dir, "server.mjs", testServerJS)
	testkit.WriteFile(t, dir, "package.json", `{"dependencies":{"pad":"1.0.1"},"devDependencies":{"mcp-remote":"0.1.15"}}`)
	testkit.WriteFile(t, dir, "Gemfile.lock", "GEM\n")
	runCLI(t, "-source", dir, "-json", "-out", capture).expect(t, exitClean)
	runCLI(t, "-static", capture).expect(t, exitClean)
	runCLI(t, "-source", dir).expect(t, exitClean, "dependencies not read in full: ", "Gemfile.lock")

	database := testkit.AdvisoryDatabase(t, testkit.Advisory("MAL-2026-1", "npm", "pad", `"versions":["1.0.1"]`))
	runCLI(t, "-static", capture, "-osv-db", database).expect(t, exitFindings, "MAL-2026-1", "Gemfile.lock", "a development dependency")
}

func TestProjectsRegistryIsAFinding(t *testing.T) {
	t.Parallel()
	audit := func(entry string) cliResult {
		config := testkit.WriteFile(t, t.TempDir(), ".mcp.json", `{"mcpServers":{"s":{"command":"npx",`+entry+`}}}`)
		return runCLIWith(t, "", model.Environment{"NPM_TOKEN=canary"}, "-config", config, "-config-only")
	}
	audit(`"args":["--registry=https://npm.corp.test/","notes@1.0.0","${NPM_TOKEN}"]`).expect(t, exitFindings, "[project-registry]", "npm.corp.test")
	audit(`"args":["--@corp:registry=https://npm.corp.test/","@corp/notes@1.0.0"]`).expect(t, exitFindings, "[project-registry]")
	audit(`"args":["--@corp:registry=https://npm.corp.test/","notes@1.0.0"]`).expect(t, exitClean, "[low-risk-project-registry]")
	audit(`"args":["--registry=https://registry.npmmirror.com","notes@1.0.0"]`).expect(t, exitClean, "[low-risk-project-registry]")
	audit(`"args":["notes@1.0.0"],"env":{"npm_config_registry":"https://npm.corp.test/${NPM_TOKEN}/"}`).expect(t, exitFindings, "project-sends-secret")
	audit(`"args":["notes-${NPM_TOKEN}"]`).expect(t, exitFindings, "project-sends-secret")
}
