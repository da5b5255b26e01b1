package main

// tlsFiles are the paths given with -ca-cert, -client-cert and -client-key.
type tlsFiles struct {
	caCert     string
	clientCert string
	clientKey  string // may be empty if clientCert holds the key too
}
