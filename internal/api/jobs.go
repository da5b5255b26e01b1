package api

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

// jobLifetime is how long a finished job is kept, if the limits on count and size allow.
const jobLifetime = time.Hour

type jobStatus string

const (
	jobQueued    jobStatus = "queued"
	jobRunning   jobStatus = "running"
	jobCompleted jobStatus = "completed" // there is a report, which has its own status
	jobFailed    jobStatus = "failed"
)

// A scanJob is one scan that outlives its request.
type scanJob struct {
	ID     string      `json:"id"`
	Status jobStatus   `json:"status"`
	Error  *codedError `json:"error,omitempty"`

	cancel   context.CancelFunc
	result   *model.ScanResult
	size     int64
	finished time.Time
}

// jobStore holds the jobs. The queue bounds the unfinished ones; the finished ones are bounded here.
type jobStore struct {
	mu       sync.Mutex
	byID     map[string]*scanJob
	finished []*scanJob // oldest first
	size     int64
	closed   bool
}

func newJobStore() *jobStore { return &jobStore{byID: map[string]*scanJob{}} }

// add returns a new job, and the context that deleting it cancels.
func (j *jobStore) add() (context.Context, scanJob) {
	ctx, cancel := context.WithCancel(context.Background())
	job := &scanJob{ID: model.NewScanID(), Status: jobQueued, cancel: cancel}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.byID[job.ID] = job
	if j.closed {
		cancel()
	}
	return ctx, *job
}

func (j *jobStore) markRunning(id string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if job := j.byID[id]; job != nil {
		job.Status = jobRunning
	}
}

// finish stores the outcome of a job, unless it was deleted meanwhile.
func (j *jobStore) finish(id string, result *model.ScanResult, size int64, err error, now time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	job := j.byID[id]
	if job == nil {
		return
	}
	job.cancel()
	job.Status, job.result, job.size, job.finished = jobCompleted, result, size, now
	if err != nil {
		job.Status, job.Error = jobFailed, asCodedError(err)
	}
	j.finished, j.size = append(j.finished, job), j.size+size
	j.trim(now)
}

// trim forgets the oldest results. The newest stays whatever its size, or its caller could never read it.
func (j *jobStore) trim(now time.Time) {
	for len(j.finished) > 0 {
		oldest := j.finished[0]
		crowded := len(j.finished) > limits.APIStoredJobs || j.size > limits.APIStoredBytes && len(j.finished) > 1
		if !crowded && now.Sub(oldest.finished) < jobLifetime {
			return
		}
		j.forget(oldest)
	}
}

func (j *jobStore) forget(job *scanJob) {
	job.cancel()
	delete(j.byID, job.ID)
	j.size -= job.size
	j.finished = slices.DeleteFunc(j.finished, func(other *scanJob) bool { return other == job })
}

var errNoSuchJob error = &codedError{
	codeNotFound, "no such job; a result is kept for an hour at most, and not across restarts",
}

// find returns a copy of a job.
func (j *jobStore) find(id string, now time.Time) (scanJob, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.trim(now)
	if j.byID[id] == nil {
		return scanJob{}, errNoSuchJob
	}
	return *j.byID[id], nil
}

func (j *jobStore) remove(id string) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.byID[id] == nil {
		return errNoSuchJob
	}
	j.forget(j.byID[id])
	return nil
}

// close cancels every job, now and from now on.
func (j *jobStore) close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.closed = true
	for _, job := range j.byID {
		job.cancel()
	}
}

func (s *service) startJob(c *call) error {
	format, err := s.requestedFormat(c.r, "")
	if err != nil {
		return err
	}
	ticket, err := s.queue.admit(c)
	if err != nil {
		return err
	}
	req, err := s.readScan(c, ticket.body)
	if err != nil {
		ticket.release()
		return err
	}
	ctx, job := s.jobs.add()
	s.running.Go(func() { s.runJob(ctx, job.ID, ticket, req) })

	location := "/v1/scans/" + job.ID
	if format != "" {
		location += "?format=" + format
	}
	c.note("job", job.ID)
	c.w.Header().Set("Location", location)
	c.replyJSON(http.StatusAccepted, document.ToJSON(job))
	return nil
}

func (s *service) runJob(ctx context.Context, id string, ticket *ticket, req *Request) {
	var result *model.ScanResult
	var size byteCounter
	err := s.recovering(func() error {
		return ticket.whenFree(ctx, func() (err error) {
			s.jobs.markRunning(id)
			result, err = s.scan(ctx, req)
			if err != nil {
				return err
			}
			size = byteCounter(ticket.held) // the result refers to the body
			return s.format(formatJSON).Write(&size, result)
		})
	})
	ticket.release()
	s.jobs.finish(id, result, int64(size), err, time.Now())
	if err != nil {
		s.log.Info("job failed", "job", id, "error", asCodedError(err).Code)
	} else {
		s.log.Info("job completed", "job", id, "verdict", result.Verdict)
	}
}

type byteCounter int64

func (n *byteCounter) Write(b []byte) (int, error) {
	*n += byteCounter(len(b))
	return len(b), nil
}

// showJob answers with the job or, given a format, just as POST /v1/scan would have.
func (s *service) showJob(c *call) error {
	format, err := s.requestedFormat(c.r, "")
	if err != nil {
		return err
	}
	job, err := s.jobs.find(c.r.PathValue("id"), time.Now())
	if err != nil {
		return err
	}
	c.note("job", job.ID)
	switch {
	case format == "" && job.Status == jobCompleted:
		s.replyWithReport(c, document.ToJSON(job), job.result)
	case format == "":
		c.replyJSON(http.StatusOK, document.ToJSON(job))
	case job.Status == jobCompleted:
		return s.replyReport(c, job.result, format)
	case job.Status == jobFailed:
		return job.Error
	default:
		c.w.Header().Set("Retry-After", "1")
		c.replyJSON(http.StatusAccepted, document.ToJSON(job))
	}
	return nil
}

func (s *service) deleteJob(c *call) error {
	if err := s.jobs.remove(c.r.PathValue("id")); err != nil {
		return err
	}
	c.reply(http.StatusNoContent, jsonType, func(io.Writer) error { return nil })
	return nil
}
