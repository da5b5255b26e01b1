package api

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

// A page on another port of localhost is the same site, and its plain GET has no Origin header.
func TestPageOfTheSameSiteIsAnotherOrigin(t *testing.T) {
	t.Parallel()
	for site, want := range map[string]bool{"cross-site": true, "same-site": true, "same-origin": false, "none": false} {
		request := httptest.NewRequest(http.MethodGet, "http://localhost/v1/rules", nil)
		request.Header.Set("Sec-Fetch-Site", site)
		if got := isFromOtherOrigin(request); got != want {
			t.Errorf("%s: %v", site, got)
		}
	}
}

func TestPathMustBeAFolderOrARegularFile(t *testing.T) {
	t.Parallel()
	root, err := os.MkdirTemp("", "api") // the path of a socket must be short
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(root)
	socket, err := net.Listen("unix", filepath.Join(root, "socket"))
	if err != nil {
		t.Skip(err)
	}
	defer socket.Close()
	if path, err := (&Settings{SourceRoot: root}).pathInRoot("socket"); err == nil {
		t.Errorf("%s would be opened", path)
	}
}
