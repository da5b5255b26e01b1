package main

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
)

func TestAuthStates(t *testing.T) {
	t.Parallel()
	token := "canary" + "-0123456789"
	headers := []string{"-header", "X-Key: " + token, "-header", "X-Tenant: t"}
	for _, c := range []struct {
		name, guarded string // requests whose body holds guarded need both headers
		args          []string
		want          authState
		code          exitCode
	}{
		{"open", "never", headers, authNone, exitClean},
		{"gateway", "", headers, authFull, exitClean},
		{"gated list", "/list", headers, authPartial, exitClean},
		{"no credentials", "", nil, authFull, exitIncomplete},
		{"no credentials for the list", "/list", nil, authPartial, exitIncomplete},
	} {
		for _, over := range fakeTransports[1:] {
			t.Run(c.name+"/"+string(over), func(t *testing.T) {
				inner := fakeScript{}.handler(over)
				address := serveFake(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					body, _ := io.ReadAll(r.Body)
					r.Body = io.NopCloser(bytes.NewReader(body))
					if strings.Contains(string(body), c.guarded) && (r.Header.Get("X-Key") != token || r.Header.Get("X-Tenant") != "t") {
						w.Header().Set("WWW-Authenticate", "Bearer")
						w.WriteHeader(http.StatusUnauthorized)
						return
					}
					inner(w, r)
				}))
				result := runCLI(t, append([]string{"-json", "-url", address}, c.args...)...).expect(t, c.code)
				if got := result.report(t).get("meta", "authState").str(); got != string(c.want) {
					t.Errorf("authState %s, want %s", got, c.want)
				}
			})
		}
	}
}

func TestOtherOriginsAreRefused(t *testing.T) {
	t.Parallel()
	other := serveFake(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other origin was contacted") }))
	redirect := serveFake(t, http.RedirectHandler(other, http.StatusTemporaryRedirect))
	runCLI(t, "-url", redirect).expect(t, exitNoScan, "another origin")
	stream := serveFake(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { writeFakeEvent(w, "endpoint", other) }))
	runCLI(t, "-url", stream).expect(t, exitNoScan, "another origin")
}

// How a stream is split into reads must not change its events.
func FuzzEventReader(f *testing.F) {
	f.Add("\ufeffid: 1\r\ndata: a\rdata:b\n\n: note\nevent: e\ndata\n\ndata: cut")
	f.Add("retry: 5\r\n\r\ndata:  x\r\n\r\n")
	f.Fuzz(func(t *testing.T, stream string) {
		whole, split := newEventReader(strings.NewReader(stream)), newEventReader(iotest.OneByteReader(strings.NewReader(stream)))
		for {
			name, data, err := whole.next()
			if name2, data2, err2 := split.next(); name != name2 || data != data2 || err != err2 {
				t.Fatalf("%q %q %v, but byte by byte %q %q %v", name, data, err, name2, data2, err2)
			}
			if err != nil {
				return
			}
		}
	})
}
