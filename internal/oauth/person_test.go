package oauth

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"mcpvet/internal/model"
)

func TestCallbackTakesOnlyItsOwnState(t *testing.T) {
	t.Parallel()
	back, err := listen(nil)
	if err != nil {
		t.Fatal(err)
	}
	defer back.close()
	statuses := make(chan int, 3)
	go func() {
		defer close(statuses)
		for _, query := range []string{"code=forged&state=other", "code=forged&state=", "code=real&state=ours"} {
			response, err := (&http.Client{Timeout: 10 * time.Second}).Get(back.address + "?" + query)
			if err != nil {
				return
			}
			response.Body.Close()
			statuses <- response.StatusCode
		}
	}()
	person := &Person{Env: model.Environment{"BROWSER=no-such-browser"}, Input: strings.NewReader(""), Output: io.Discard}
	answer, err := person.signIn(t.Context(), "https://login.example/", back, "ours")
	if err != nil || answer.Get("code") != "real" {
		t.Fatalf("took %v, %v", answer, err)
	}
	for _, want := range []int{http.StatusBadRequest, http.StatusBadRequest, http.StatusOK} {
		if got := <-statuses; got != want {
			t.Errorf("status %d, want %d", got, want)
		}
	}
}

func TestBrowserGetsNoneOfMcpvetsVariables(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the browser is a shell command")
	}
	seen := filepath.Join(t.TempDir(), "seen")
	person := &Person{Env: model.Environment{
		`BROWSER=sh -c 'echo "$DISPLAY,$MCPVET_OAUTH_CLIENT_SECRET,$0" >"$SEEN"'`,
		"SEEN=" + seen, "DISPLAY=:0", "MCPVET_OAUTH_CLIENT_SECRET=canary",
	}}
	if err := person.openBrowser("https://login.example/?a=b&c"); err != nil {
		t.Fatal(err)
	}
	var got []byte
	for deadline := time.Now().Add(10 * time.Second); len(got) == 0 && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		got, _ = os.ReadFile(seen)
	}
	if string(got) != ":0,,https://login.example/?a=b&c\n" {
		t.Errorf("the browser got %q", got)
	}
}
