package api

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

// The tests that need the real scanner are in the root's main_serve_test.go.

func TestScannerGetsATypedRequest(t *testing.T) {
	t.Parallel()
	var got Request
	scanner := Scanner{
		Scan: func(_ context.Context, req *Request) (*model.ScanResult, error) {
			got = *req
			return &model.ScanResult{ID: "the report"}, nil
		},
		Formats: []Format{{formatJSON, jsonType, func(w io.Writer, r *model.ScanResult) error {
			return document.WriteJSON(w, r.ID)
		}}},
	}
	settings := Settings{Token: "t", Workers: 1, Timeout: time.Minute, AllowRemote: true}
	body := `{"target":{"kind":"remote","url":"https://a.example/mcp","headers":{"x-key":"b"}},"timeout":3}`
	request := httptest.NewRequest(http.MethodPost, "http://localhost/v1/scan", strings.NewReader(body))
	request.Header = http.Header{"Authorization": {"Bearer t"}, "Content-Type": {jsonType}}
	reply := httptest.NewRecorder()
	newService(settings, scanner, slog.New(slog.DiscardHandler)).mux.ServeHTTP(reply, request)

	if reply.Code != http.StatusOK || !strings.Contains(reply.Body.String(), "the report") {
		t.Errorf("status %d: %s", reply.Code, reply.Body)
	}
	isTarget := got.Endpoint.URL == "https://a.example/mcp" && got.Endpoint.Headers.Get("X-Key") == "b"
	if got.Kind != KindRemote || !isTarget || got.Timeout != 3*time.Second || got.Guard == nil {
		t.Errorf("the scanner got %+v", got)
	}
}

func TestOpenAPIMatchesTheService(t *testing.T) {
	t.Parallel()
	spec := document.MustParseJSON(testkit.ReadFile(t, "../../docs/openapi.json"))
	operations := 0
	for _, item := range spec.Get("paths").Members() {
		for key := range item.Members() {
			if key != "parameters" {
				operations++
			}
		}
	}
	if operations != len(routes) {
		t.Errorf("%d operations for %d routes", operations, len(routes))
	}
	for _, route := range routes {
		operation := spec.Get("paths", route.path, strings.ToLower(route.method))
		if !operation.Present() || operation.Get("security").Present() != route.public {
			t.Errorf("%s %s is missing, or has the wrong security", route.method, route.path)
		}
	}
	var codes, kinds []string
	for code := range errorStatus {
		codes = append(codes, string(code))
	}
	for _, kind := range targetKinds {
		kinds = append(kinds, string(kind.name))
	}
	schemas := spec.Get("components", "schemas")
	var listedKinds []string
	for name := range schemas.Get("Target", "discriminator", "mapping").Members() {
		listedKinds = append(listedKinds, name)
	}
	for _, pair := range [][2][]string{
		{schemas.Get("Error", "properties", "code", "enum").Strings(), codes},
		{listedKinds, kinds},
	} {
		if !slices.Equal(slices.Sorted(slices.Values(pair[0])), slices.Sorted(slices.Values(pair[1]))) {
			t.Errorf("the document lists %q, the service has %q", pair[0], pair[1])
		}
	}
	spec.WalkTexts(func(text document.Leaf) {
		if path, isReference := strings.CutPrefix(text.Text, "#/"); isReference && !spec.Get(strings.Split(path, "/")...).Present() {
			t.Errorf("%s leads nowhere", text.Text)
		}
	})
}

// FuzzAPIRequest only reads requests: it scans nothing, so no target is reached or run.
func FuzzAPIRequest(f *testing.F) {
	f.Add(`{"target":{"kind":"static","server":{"tools":[]}}}`)
	f.Add(`{"target":{"kind":"remote","url":"http://a.invalid","headers":{"A":"b"}},"timeout":3}`)
	f.Add(`{"target":{"kind":"stdio","command":"a 'b c'","env":{"A":"b"},"cwd":"."}}`)
	settings := Settings{Timeout: time.Minute, AllowRemote: true, AllowStdio: true}
	f.Fuzz(func(t *testing.T, content string) {
		body, _ := document.ParseServerJSON(content)
		req, err := settings.readScan(&call{}, body)
		if err == nil && (req.Timeout > settings.Timeout || req.Path != "" || req.Endpoint.URL != "" && req.Guard == nil) {
			t.Errorf("the request widened the settings: %+v", req)
		}
	})
}

type endlessSpaces struct{}

func (endlessSpaces) Read(b []byte) (int, error) {
	for i := range b {
		b[i] = ' '
	}
	return len(b), nil
}

func TestAPIBoundsBodies(t *testing.T) {
	t.Parallel()
	queue := newQueue(2, 0)
	admit := func(body io.Reader, length int64) (*ticket, errorCode) {
		request := httptest.NewRequest(http.MethodPost, "/", body)
		request.ContentLength, request.Header["Content-Type"] = length, []string{jsonType}
		ticket, err := queue.admit(newCall(httptest.NewRecorder(), request))
		if err != nil {
			return nil, asCodedError(err).Code
		}
		return ticket, ""
	}
	for _, length := range []int64{limits.APIBodyBytes + 1, -1} {
		if _, code := admit(endlessSpaces{}, length); code != codeTooLarge {
			t.Errorf("a length of %d: %q", length, code)
		}
	}
	queue.mostHeld = 10
	first, _ := admit(strings.NewReader(`"123456"`), -1)
	if _, code := admit(strings.NewReader(`"123456"`), -1); code != codeBusy {
		t.Errorf("past the bytes that may be held: %q", code)
	}
	if first.release(); queue.held.Load() != 0 || len(queue.places) != 0 {
		t.Errorf("%d bytes and %d places are still held", queue.held.Load(), len(queue.places))
	}
}

func TestAPIStoredResultsAreBounded(t *testing.T) {
	t.Parallel()
	jobs, now := newJobStore(), time.Now()
	store := func(size int64) string {
		_, job := jobs.add()
		jobs.finish(job.ID, &model.ScanResult{}, size, nil, now)
		return job.ID
	}
	isKept := func(id string, at time.Time) bool {
		_, err := jobs.find(id, at)
		return err == nil
	}
	first, second := store(1), store(1)
	for range limits.APIStoredJobs - 1 {
		store(1)
	}
	if isKept(first, now) || !isKept(second, now) {
		t.Error("past the count, the oldest job and no other must go")
	}
	huge := store(limits.APIStoredBytes + 1)
	if len(jobs.byID) != 1 || !isKept(huge, now) || isKept(huge, now.Add(jobLifetime)) || jobs.size != 0 {
		t.Errorf("%d jobs of %d bytes are left", len(jobs.byID), jobs.size)
	}
}

func TestPathsAreOffOrUnmoved(t *testing.T) {
	t.Parallel()
	root := filepath.Dir(filepath.Dir(testkit.WriteFile(t, t.TempDir(), "in/index.js", "")))
	if err := os.Symlink(t.TempDir(), filepath.Join(root, "out")); err != nil {
		t.Skip("no links here:", err)
	}
	pathBody := func(kind, field, value string) string {
		return fmt.Sprintf(`{"target":{"kind":%q,%q:%s}}`, kind, field, document.ToJSON(value).Raw())
	}
	if checkPathUnmoved(&Request{Path: filepath.Join(root, "out")}) != errOutsideRoot {
		t.Error("a folder that became a link would be scanned")
	}

	// Requests are only read here, so a fault cannot reach a registry.
	for _, c := range []struct {
		settings Settings
		body     string
	}{
		{Settings{}, pathBody("source", "path", root)},
		{Settings{}, pathBody("package", "package", "npm:sums")},
		{Settings{SourceRoot: root}, pathBody("package", "package", "npm:sums")},
		{Settings{AllowPackages: true}, pathBody("package", "package", filepath.Join(root, "in/index.js"))},
	} {
		if _, err := c.settings.readScan(&call{}, document.MustParseJSON(c.body)); err == nil || asCodedError(err).Code != codeNotEnabled {
			t.Errorf("%s: %v", c.body, err)
		}
	}
}
