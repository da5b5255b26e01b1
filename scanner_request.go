package main

import (
	"io"
	"time"
)

// targetKind is what a scan is pointed at.
type targetKind string

const (
	targetLive   targetKind = "live"
	targetStatic targetKind = "static"
)

const defaultTimeout = 30 * time.Second

// A scanRequest is everything that a scan may use. The scan reads no flags,
// no variables and no standard input of its own.
type scanRequest struct {
	kind     targetKind
	endpoint endpoint  // for targetLive
	path     string    // for targets that are a file or folder; "-" is input
	input    io.Reader // standard input

	env      environment   // the operator's
	timeout  time.Duration // for one server
	tls      tlsFiles
	listOnly bool
	external externalOptions
	inspection

	// progress, which is never nil, is told what the scan is waiting for.
	progress func(doing string)
}
