package external

import (
	"net/http"
	"net/url"
	"os"
	"runtime"
	"strings"
	"testing"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

func TestYARAGetsNoneOfTheOperatorsSecrets(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for yara has no extension")
	}
	dir := t.TempDir()
	os.Chmod(testkit.WriteFile(t, dir, "yara", ""), 0o755)
	spec, err := findYARA(model.Environment{"PATH=" + dir, "OPENAI_API_KEY=canary"})
	if err != nil || spec.Env.Get("OPENAI_API_KEY") != "" {
		t.Errorf("yara gets %q, %v", spec.Env, err)
	}
}

// A provider quotes only a part of a wrong key, which the redactor would not recognise.
func TestRefusalOfAKeyIsNotQuoted(t *testing.T) {
	t.Parallel()
	c := &modelClient{endpoint: &url.URL{Scheme: "https", Host: "models.example"}}
	if err := c.choice.Choose("openai:small"); err != nil {
		t.Fatal(err)
	}
	err := c.explainStatus(&http.Response{StatusCode: http.StatusUnauthorized}, document.ToJSON("Wrong key canary..."))
	if strings.Contains(err.Error(), "canary") {
		t.Error(err)
	}
}
