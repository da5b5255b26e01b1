package main

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// apiJobLifetime is how long a finished job is kept, if the limits on count and size allow.
const apiJobLifetime = time.Hour

type apiJobStatus string

const (
	jobQueued    apiJobStatus = "queued"
	jobRunning   apiJobStatus = "running"
	jobCompleted apiJobStatus = "completed" // there is a report, which has its own status
	jobFailed    apiJobStatus = "failed"
)

// An apiJob is one scan that outlives its request.
type apiJob struct {
	ID     string       `json:"id"`
	Status apiJobStatus `json:"status"`
	Error  *apiError    `json:"error,omitempty"`

	cancel   context.CancelFunc
	result   *model.ScanResult
	size     int64
	finished time.Time
}

// apiJobs holds the jobs. The gate bounds the unfinished ones; the finished ones are bounded here.
type apiJobs struct {
	mu       sync.Mutex
	byID     map[string]*apiJob
	finished []*apiJob // oldest first
	size     int64
	closed   bool
}

func newAPIJobs() *apiJobs { return &apiJobs{byID: map[string]*apiJob{}} }

// add returns a new job, and the context that deleting it cancels.
func (j *apiJobs) add() (context.Context, apiJob) {
	ctx, cancel := context.WithCancel(context.Background())
	job := &apiJob{ID: newScanID(), Status: jobQueued, cancel: cancel}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.byID[job.ID] = job; j.closed {
		cancel()
	}
	return ctx, *job
}

func (j *apiJobs) markRunning(id string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if job := j.byID[id]; job != nil {
		job.Status = jobRunning
	}
}

// finish stores the outcome of a job, unless it was deleted meanwhile.
func (j *apiJobs) finish(id string, result *model.ScanResult, size int64, err error, now time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	job := j.byID[id]
	if job == nil {
		return
	}
	job.cancel()
	job.Status, job.result, job.size, job.finished = jobCompleted, result, size, now
	if err != nil {
		job.Status, job.Error = jobFailed, asAPIError(err)
	}
	j.finished, j.size = append(j.finished, job), j.size+size
	j.trim(now)
}

// trim forgets the oldest results. The newest stays whatever its size, or its caller could never read it.
func (j *apiJobs) trim(now time.Time) {
	for len(j.finished) > 0 {
		oldest := j.finished[0]
		crowded := len(j.finished) > limits.APIStoredJobs || j.size > limits.APIStoredBytes && len(j.finished) > 1
		if !crowded && now.Sub(oldest.finished) < apiJobLifetime {
			return
		}
		j.forget(oldest)
	}
}

func (j *apiJobs) forget(job *apiJob) {
	job.cancel()
	delete(j.byID, job.ID)
	j.size -= job.size
	j.finished = slices.DeleteFunc(j.finished, func(other *apiJob) bool { return other == job })
}

var errNoSuchJob error = &apiError{apiNotFound, "no such job; a result is kept for an hour at most, and not across restarts"}

// find returns a copy of a job.
func (j *apiJobs) find(id string, now time.Time) (apiJob, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.trim(now); j.byID[id] == nil {
		return apiJob{}, errNoSuchJob
	}
	return *j.byID[id], nil
}

func (j *apiJobs) remove(id string) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.byID[id] == nil {
		return errNoSuchJob
	}
	j.forget(j.byID[id])
	return nil
}

// close cancels every job, now and from now on.
func (j *apiJobs) close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.closed = true
	for _, job := range j.byID {
		job.cancel()
	}
}

func (a *apiServer) startJob(c *apiCall) error {
	format, err := requestedFormat(c.r, "")
	if err != nil {
		return err
	}
	ticket, err := a.gate.admit(c)
	if err != nil {
		return err
	}
	req, err := a.readScan(c, ticket.body)
	if err != nil {
		ticket.release()
		return err
	}
	ctx, job := a.jobs.add()
	a.running.Go(func() { a.runJob(ctx, job.ID, ticket, req) })

	location := "/v1/scans/" + job.ID
	if format != "" {
		location += "?format=" + string(format)
	}
	c.note("job", job.ID)
	c.w.Header().Set("Location", location)
	c.replyJSON(http.StatusAccepted, text.ToJSON(job))
	return nil
}

func (a *apiServer) runJob(ctx context.Context, id string, ticket *apiTicket, req *scanRequest) {
	var result *model.ScanResult
	var size byteCounter
	err := a.recovering(func() error {
		return ticket.whenFree(ctx, func() (err error) {
			a.jobs.markRunning(id)
			if result, err = scanForCaller(ctx, req); err != nil {
				return err
			}
			size = byteCounter(ticket.held) // the result refers to the body
			return writeReport(&size, result, formatJSON, reportOptions{})
		})
	})
	ticket.release()
	a.jobs.finish(id, result, int64(size), err, time.Now())
	if err != nil {
		a.log.Info("job failed", "job", id, "error", asAPIError(err).Code)
	} else {
		a.log.Info("job completed", "job", id, "verdict", result.Verdict)
	}
}

type byteCounter int64

func (n *byteCounter) Write(b []byte) (int, error) {
	*n += byteCounter(len(b))
	return len(b), nil
}

// showJob answers with the job or, given a format, just as POST /v1/scan would have.
func (a *apiServer) showJob(c *apiCall) error {
	format, err := requestedFormat(c.r, "")
	if err != nil {
		return err
	}
	job, err := a.jobs.find(c.r.PathValue("id"), time.Now())
	if err != nil {
		return err
	}
	c.note("job", job.ID)
	switch {
	case format == "" && job.Status == jobCompleted:
		c.reply(http.StatusOK, apiJSONType, func(w io.Writer) error { return writeWithReport(w, text.ToJSON(job), job.result) })
	case format == "":
		c.replyJSON(http.StatusOK, text.ToJSON(job))
	case job.Status == jobCompleted:
		return c.replyReport(job.result, format)
	case job.Status == jobFailed:
		return job.Error
	default:
		c.w.Header().Set("Retry-After", "1")
		c.replyJSON(http.StatusAccepted, text.ToJSON(job))
	}
	return nil
}

func (a *apiServer) deleteJob(c *apiCall) error {
	if err := a.jobs.remove(c.r.PathValue("id")); err != nil {
		return err
	}
	c.reply(http.StatusNoContent, apiJSONType, func(io.Writer) error { return nil })
	return nil
}
