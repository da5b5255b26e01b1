package main

import (
	"io"
	"time"
)

// targetKind is what a scan is pointed at.
type targetKind string

const (
	targetLive    targetKind = "live"
	targetStatic  targetKind = "static"
	targetConfig  targetKind = "config"
	targetShadow  targetKind = "shadow" // saved servers, of which only what lies between them is reported
	targetPackage targetKind = "package"
	targetSource  targetKind = "source"
)

const defaultTimeout = 30 * time.Second

// A scanRequest is everything that a scan may use. The scan reads no flags,
// no variables and no standard input of its own.
type scanRequest struct {
	kind     targetKind
	endpoint endpoint  // for targetLive
	path     string    // for targets that are a file or folder; "-" is input
	input    io.Reader // standard input
	document jsonValue // given in place of a path

	env        environment   // the operator's
	timeout    time.Duration // for one server
	tls        tlsFiles
	guard      *addressGuard // keeps the target to public addresses; nil allows any
	listOnly   bool
	config     configRequest // for targetConfig
	packages   packageOptions
	advisories advisoryOptions
	external   externalOptions
	approved   *baseline // to compare with; may be nil
	policy     *policy   // may be nil
	inspection

	// progress, which is never nil, is told what the scan is waiting for.
	progress func(doing string)
}

// transport names a kind of target, other than a live server, in a report.
func (k targetKind) transport() transportKind {
	if k == targetShadow {
		return transportStatic
	}
	return transportKind(k)
}
