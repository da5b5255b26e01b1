package main

import "fmt"

// probeLevel says how much a scan may ask of a server beyond its lists.
type probeLevel int

const (
	probesNone probeLevel = iota
	probesSafe            // harmless requests; never a call of a tool
)

func (l *probeLevel) UnmarshalText(text []byte) error {
	switch string(text) {
	case "none":
		*l = probesNone
	case "safe":
		*l = probesSafe
	default:
		return fmt.Errorf("unknown level %q: use none or safe", text)
	}
	return nil
}

// An inspection is what a scan does to each live server besides listing it.
type inspection struct {
	probes        probeLevel
	readResources bool // only with probesSafe
	getPrompts    bool // only with probesSafe

	sandbox     bool
	sandboxRead []string // absolute paths
	confirm     bool     // only with sandbox
}

// connects reports whether a target of this kind can lead to a live server.
func (k targetKind) connects() bool { return k == targetLive || k == targetConfig }
