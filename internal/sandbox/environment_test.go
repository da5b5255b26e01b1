package sandbox

import (
	"strings"
	"testing"

	"mcpvet/internal/model"
)

func TestProxyPasswordStaysOutOfTheSandbox(t *testing.T) {
	t.Parallel()
	const proxy = "http://user:" + "canary" + "@proxy.example"
	given := model.Environment{"https_proxy=" + proxy, "ALL_PROXY=" + proxy, "MODE=quiet"}
	env := (&Box{Scratch: "/scratch"}).environment(given, nil)
	if strings.Contains(strings.Join(env, " "), "canary") || env.Get("MODE") != "quiet" {
		t.Errorf("the server gets %q", env)
	}
}
