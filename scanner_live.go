package main

import (
	"context"
	"errors"
)

// collectLive connects to one server and lists it. A server that cannot be
// reached is a snapshot with a failure; an error is a fault in the request.
func collectLive(ctx context.Context, req *scanRequest, e endpoint) (*snapshot, error) {
	return nil, errors.New("this build has no client")
}
