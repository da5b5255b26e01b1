package main

import (
	"fmt"
	"net/http/httptest"
	"runtime"
	"strconv"
	"testing"
	"time"
)

// BenchmarkSlowFleet scans 200 servers of 20 tools, each of which takes 200 ms to list them.
// It reports the time as a multiple of the ideal for the number of jobs.
func BenchmarkSlowFleet(b *testing.B) {
	const servers, delay = 200, 200 * time.Millisecond
	var entries []string
	for i := range servers {
		var tools []string
		for j := range 20 {
			tools = append(tools, toolJSON(fmt.Sprintf("report_%d_%d", i, j), "Returns the figures of one month, by region and by product."))
		}
		list := scriptOfTools(tools...)["tools/list"]
		server := httptest.NewServer(fakeScript{"tools/list": func(c *fakeCall) { time.Sleep(delay); list(c) }}.handler(fakeJSON))
		b.Cleanup(server.Close)
		entries = append(entries, fmt.Sprint("s", i), urlEntry(server.URL))
	}
	path := writeServers(b, b.TempDir(), "fleet.json", entries...)
	for _, jobs := range []int{8, defaultJobs, 50} {
		b.Run(fmt.Sprint("jobs=", jobs), func(b *testing.B) {
			for b.Loop() {
				runCLI(b, "-config", path, "-allow-remote-network", "-json", "-jobs", strconv.Itoa(jobs)).expect(b, exitClean)
			}
			ideal := time.Duration((servers+jobs-1)/jobs) * delay
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/ideal.Seconds(), "x-ideal")
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/1e6, "MB-with-servers")
		})
	}
}
