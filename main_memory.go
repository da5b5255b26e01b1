package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// memoryAim is what mcpvet tries to stay under. Go would let garbage grow as large as the data in use.
const memoryAim = 320 << 20

// keepMemoryLow makes the collector work harder near memoryAim. A fixed limit would have it run all
// the time in a scan that needs more, such as a large fleet, so the limit stays ahead of the data in use.
func keepMemoryLow() {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	// The limit also counts the gaps between live objects, and the runtime's own books.
	parts := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/unused:bytes"}, {Name: "/memory/classes/metadata/other:bytes"}}
	for range time.Tick(50 * time.Millisecond) {
		metrics.Read(parts)
		var inUse uint64
		for _, part := range parts {
			inUse += part.Value.Uint64()
		}
		debug.SetMemoryLimit(memoryLimitFor(int64(inUse)))
	}
}

// collectLessOften suits the source interpreter, which makes much garbage and keeps little. memoryAim still holds.
func collectLessOften() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}

func memoryLimitFor(inUse int64) int64 { return max(memoryAim, inUse+inUse/3) }
