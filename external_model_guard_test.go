package main

import "testing"

// publicModelAddresses keeps the providers' addresses as data. They are taken out of the
// program before any test, or any child that the test binary plays, can send a request to one.
var publicModelAddresses = map[string]string{}

func init() {
	for _, p := range modelProviders {
		publicModelAddresses[p.name], p.address = p.address, ""
	}
}

func TestNoTestCanReachAModelProvider(t *testing.T) {
	t.Parallel()
	for _, p := range modelProviders {
		if endpoint, _, err := (modelChoice{provider: p}).locate(environment{p.keyVariable + "=invented"}); err == nil {
			t.Errorf("%s would be asked at %s", p.name, endpoint)
		}
	}
}
