package main

import (
	"context"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

// A heldTarget is a server that answers nothing until it is let go.
type heldTarget struct {
	url            string
	reached, left  chan struct{} // a request has come; a request was given up
	releaseAnswers context.CancelFunc
}

func serveHeld(t *testing.T) *heldTarget {
	released, release := context.WithCancel(t.Context())
	h := &heldTarget{reached: make(chan struct{}, 100), left: make(chan struct{}, 100), releaseAnswers: release}
	honest := fakeScript{}.handler(fakeJSON)
	h.url = serveFake(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // until then, the server would not notice that its client has left
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		h.reached <- struct{}{}
		select {
		case <-released.Done():
			honest(w, r)
		case <-r.Context().Done():
			h.left <- struct{}{}
		}
	}))
	return h
}

// startNarrowService has one worker, and a timeout that no test waits for.
func startNarrowService(t *testing.T, queue string) *testService {
	return startService(t, "-allow-remote-network", "-allow-private-network", "-workers", "1", "-queue", queue, "-timeout", "1h")
}

func TestAPIQueueIsBounded(t *testing.T) {
	t.Parallel()
	s, held := startNarrowService(t, "1"), serveHeld(t)
	running := s.post("/v1/scans", remoteBody(held.url)).expect(202).header.Get("Location")
	<-held.reached
	waiting := s.post("/v1/scans", staticBody(`{"tools":[]}`)).expect(202, `"queued"`).header.Get("Location")
	s.get(running).expect(200, `"running"`)
	s.get(waiting+"?format=sarif").expect(202, `"queued"`)
	for _, path := range []string{"/v1/scan", "/v1/scans", "/v1/drafts/scan"} {
		if s.post(path, strings.Repeat(" ", 1<<20)).expect(429, string(apiBusy)).header.Get("Retry-After") == "" {
			t.Errorf("%s: no Retry-After", path)
		}
	}
	s.get("/healthz").expect(200)
	s.send(t.Context(), http.MethodDelete, running, nil).expect(204)
	<-held.left
	s.await(waiting, jobCompleted)
	s.get(running).expect(404)
}

func TestAPIClientThatLeavesCancelsItsScan(t *testing.T) {
	t.Parallel()
	s, held := startNarrowService(t, "1"), serveHeld(t)
	ctx, leave := context.WithCancel(t.Context())
	go func() {
		<-held.reached
		leave()
	}()
	s.send(ctx, http.MethodPost, "/v1/scan", strings.NewReader(remoteBody(held.url))).expect(0)
	<-held.left
	s.post("/v1/scan", staticBody(`{"tools":[]}`)).expect(200)
}

func TestAPIShutsDownGracefully(t *testing.T) {
	t.Parallel()
	s := startService(t, "-allow-remote-network", "-allow-private-network", "-timeout", "1h")
	forRequest, forJob := serveHeld(t), serveHeld(t)
	s.post("/v1/scans", remoteBody(forJob.url)).expect(202)
	<-forJob.reached
	exited := make(chan exitCode)
	go func() {
		<-forRequest.reached
		go func() { exited <- s.stop() }()
		<-forJob.left // so the shutdown has begun
		forRequest.releaseAnswers()
	}()
	s.post("/v1/scan", remoteBody(forRequest.url)).expect(200, `"status": "completed"`)
	if code := <-exited; code != exitClean {
		t.Errorf("exit %d", code)
	}
}

func TestAPIStoredResultsAreBounded(t *testing.T) {
	t.Parallel()
	jobs, now := newAPIJobs(), time.Now()
	store := func(size int64) string {
		_, job := jobs.add()
		jobs.finish(job.ID, &model.ScanResult{}, size, nil, now)
		return job.ID
	}
	isKept := func(id string, at time.Time) bool {
		_, err := jobs.find(id, at)
		return err == nil
	}
	first, second := store(1), store(1)
	for range limits.APIStoredJobs - 1 {
		store(1)
	}
	if isKept(first, now) || !isKept(second, now) {
		t.Error("past the count, the oldest job and no other must go")
	}
	huge := store(limits.APIStoredBytes + 1)
	if len(jobs.byID) != 1 || !isKept(huge, now) || isKept(huge, now.Add(apiJobLifetime)) || jobs.size != 0 {
		t.Errorf("%d jobs of %d bytes are left", len(jobs.byID), jobs.size)
	}
}

// BenchmarkAPILoad sends 5,000 static scans from 64 clients in each round, and
// fails on any status but 200 and 429, on a goroutine left over, or on a heap that grew.
func BenchmarkAPILoad(b *testing.B) {
	const scans, clients, heapSlack = 5000, 64, 1 << 20
	for name, flags := range map[string][]string{"default": nil, "short-queue": {"-workers", "2", "-queue", "4"}} {
		b.Run(name, func(b *testing.B) {
			s := startService(b, flags...)
			body := staticBody(testkit.ReadFile(b, "testdata/examples/poisoned.json"))
			s.post("/v1/scan", body).expect(200)
			idle := func(most int) (goroutines int, heap int64) {
				s.client.CloseIdleConnections()
				for deadline := time.Now().Add(time.Second); runtime.NumGoroutine() > most && time.Now().Before(deadline); {
					time.Sleep(time.Millisecond)
				}
				runtime.GC()
				runtime.GC() // the second empties the pools
				var memory runtime.MemStats
				runtime.ReadMemStats(&memory)
				return runtime.NumGoroutine(), int64(memory.HeapAlloc)
			}
			goroutinesBefore, heapBefore := idle(0)
			var answered, busy atomic.Int64
			for b.Loop() {
				model.InParallel(scans, clients, func(int) {
					if reply := s.post("/v1/scan", body); reply.status == http.StatusTooManyRequests {
						busy.Add(1)
					} else {
						reply.expect(200, `"verdict": "unsafe"`)
						answered.Add(1)
					}
				})
			}
			goroutines, heap := idle(goroutinesBefore)
			if goroutines > goroutinesBefore || heap > heapBefore+heapSlack {
				b.Errorf("from %d goroutines and %d bytes to %d and %d", goroutinesBefore, heapBefore, goroutines, heap)
			}
			b.ReportMetric(float64(answered.Load())/float64(b.N), "200s/op")
			b.ReportMetric(float64(busy.Load())/float64(b.N), "429s/op")
			b.ReportMetric(float64(heap-heapBefore)/1024, "heap-growth-KB")
		})
	}
}
