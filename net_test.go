package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
)

// startFakeTLS also returns a file with the server's certificate and key, which serves as CA and as client certificate.
func startFakeTLS(t *testing.T, clients tls.ClientAuthType) (server *httptest.Server, pemFile string) {
	server = httptest.NewUnstartedServer(fakeScript{}.handler(fakeJSON))
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: clients}, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	text = append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	return server, writeTestFile(t, t.TempDir(), "both.pem", string(text))
}

func TestPrivateCAAndClientCertificate(t *testing.T) {
	t.Parallel()
	server, file := startFakeTLS(t, tls.RequireAnyClientCert)
	runCLI(t, "-url", server.URL).expect(t, exitNoScan, "certificate")
	runCLI(t, "-json", "-url", server.URL, "-ca-cert", file, "-client-cert", file).expect(t, exitClean, string(ruleAuthFull))
}

// net/http reads the proxy variables once, so the scan needs a process of its own.
func TestProxy(t *testing.T) {
	t.Parallel()
	server, file := startFakeTLS(t, tls.NoClientCert)
	proxy := serveFake(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		upstream, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			return
		}
		defer upstream.Close()
		io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go io.Copy(client, upstream)
		io.Copy(upstream, client)
	}))
	// The test certificate is for this name, which only the proxy ever sees.
	command := roleCommand("mcpvet", "-json", "-url", "https://example.com/mcp", "-ca-cert", file)
	scan := exec.Command(command[0], command[1:]...)
	scan.Env = []string{"HTTPS_PROXY=" + proxy}
	if output, _ := scan.CombinedOutput(); scan.ProcessState.ExitCode() != int(exitFindings) || !strings.Contains(string(output), `"auth-none"`) {
		t.Errorf("%v:\n%s", scan.ProcessState, output)
	}
}
