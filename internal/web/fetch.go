package web

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
)

// A Service is a registry or an API that the operator chose.
type Service struct {
	Base          *url.URL // without user-info
	Authorization string   // the header's value, for the origin of base alone
	// PlainOnLoopbackOnly refuses plain HTTP to any other host, even from a base that has it.
	PlainOnLoopbackOnly bool
}

// NewService turns user-info into the credential, and records the address's secrets.
func NewService(address string, secrets *redact.Redactor) (Service, error) {
	secrets.HideInURL(address)
	base, err := ParseHTTPURL(address)
	if err != nil {
		return Service{}, err
	}
	service := Service{Base: base}
	if user := base.User; user != nil {
		password, _ := user.Password()
		service.Authorize(BasicAuthorization(user.Username(), password), secrets)
		base.User = nil
	}
	return service, nil
}

func BasicAuthorization(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// Authorize gives the service a credential, unless it has one.
func (s *Service) Authorize(value string, secrets *redact.Redactor) {
	secrets.AddValue(value)
	if s.Authorization == "" {
		s.Authorization = value
	}
}

// At returns the address of an escaped path below the base.
func (s Service) At(path string) *url.URL {
	u := *s.Base
	u.RawPath = strings.TrimRight(u.EscapedPath(), "/") + "/" + path
	u.Path, _ = url.PathUnescape(u.RawPath)
	return &u
}

// Shown spells the service's address for a report.
func (s Service) Shown() string { return new(redact.Redactor).HideInURL(s.Base.String()) }

// A Fetcher asks a service for whole documents. Unlike a connection to a
// server it follows redirects to other origins, since registries keep archives
// on storage hosts; the service's credential stays behind.
type Fetcher struct {
	client  *Client
	timeout time.Duration // for one request, retries included
}

func NewFetcher(config *tls.Config, timeout time.Duration) *Fetcher {
	client := NewClient(config)
	client.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Fetcher{client, timeout}
}

func (f *Fetcher) Close() { f.client.Close() }

type FetchRequest struct {
	Service Service
	URL     *url.URL
	Accept  string
	JSON    []byte     // if set, the body of a POST
	Form    url.Values // likewise
	Limit   int        // on the answer's bytes; limits.FetchBytes if 0
	// Read, if set, takes an answer of status 200 as a stream, in place of Limit and Fetched.Body.
	// After a transient failure it is called again, with the answer from its start.
	Read func(*http.Response) error
}

type Fetched struct {
	Body []byte
	URL  *url.URL // after redirects
}

// A fetchStatusError is an answer other than 200.
type fetchStatusError struct {
	origin     string
	status     int
	retryAfter string
	challenges []string
}

func (e *fetchStatusError) Error() string {
	message := fmt.Sprintf("%s answered %d %s", e.origin, e.status, http.StatusText(e.status))
	if e.status == http.StatusUnauthorized || e.status == http.StatusForbidden {
		message += "; check the credentials for it"
	}
	return message
}

// FetchStatus returns the HTTP status behind err, or 0.
func FetchStatus(err error) int {
	if refusal := new(fetchStatusError); errors.As(err, &refusal) {
		return refusal.status
	}
	return 0
}

// FetchChallenges returns the WWW-Authenticate headers of a 401 from the service itself.
// A host that the service redirects to cannot ask for its credentials.
func FetchChallenges(err error) []string {
	if refusal := new(fetchStatusError); errors.As(err, &refusal) {
		return refusal.challenges
	}
	return nil
}

func IsNotFound(err error) bool {
	return FetchStatus(err) == http.StatusNotFound || FetchStatus(err) == http.StatusGone
}

var errFetchTooLarge = errors.New("larger than the limit")

const firstRetryPause = 250 * time.Millisecond

// Fetch tries again after a transient failure.
func (f *Fetcher) Fetch(ctx context.Context, r FetchRequest) (Fetched, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, f.timeout,
		fmt.Errorf("%s gave no whole answer within %v (see -timeout)", OriginOf(r.URL), f.timeout))
	defer cancel()
	for attempt := 1; ; attempt++ {
		answer, err := f.follow(ctx, r)
		if err != nil && ctx.Err() != nil {
			return Fetched{}, context.Cause(ctx)
		}
		pause, transient := firstRetryPause<<(attempt-1), errors.Is(err, io.EOF) ||
			errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
		if refusal := new(fetchStatusError); errors.As(err, &refusal) {
			transient = refusal.status == http.StatusTooManyRequests || refusal.status >= http.StatusInternalServerError
			pause = RetryDelay(refusal.retryAfter, time.Now(), pause)
		}
		if !transient || attempt == limits.FetchAttempts || pause >= f.timeout {
			return answer, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return Fetched{}, err
		}
	}
}

// RetryDelay reads a Retry-After header, which holds seconds or a date.
func RetryDelay(header string, now time.Time, otherwise time.Duration) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(0, date.Sub(now))
	}
	return otherwise
}

func (f *Fetcher) follow(ctx context.Context, r FetchRequest) (Fetched, error) {
	for range limits.Redirects + 1 {
		if r.Service.Base.Scheme == "https" && r.URL.Scheme != "https" {
			return Fetched{}, fmt.Errorf("refused to go from HTTPS to %s", OriginOf(r.URL))
		}
		if r.Service.PlainOnLoopbackOnly && r.URL.Scheme != "https" && !IsLoopbackHost(r.URL.Hostname()) {
			return Fetched{}, fmt.Errorf("refused plain HTTP to %s, which is not on loopback", OriginOf(r.URL))
		}
		response, err := f.send(ctx, r)
		if err != nil {
			return Fetched{}, fmt.Errorf("%s: %w", OriginOf(r.URL), err)
		}
		next, err := response.Location()
		if err != nil || response.StatusCode/100 != 3 {
			body, err := readFetched(response, r)
			return Fetched{body, r.URL}, err
		}
		response.Body.Close()
		if (r.JSON != nil || r.Form != nil) && OriginOf(next) != OriginOf(r.URL) {
			return Fetched{}, fmt.Errorf("%w, %s", ErrForeignRedirect, OriginOf(next))
		}
		r.URL = next
	}
	return Fetched{}, fmt.Errorf("more than the limit of %d redirects", limits.Redirects)
}

func (f *Fetcher) send(ctx context.Context, r FetchRequest) (*http.Response, error) {
	method, body, bodyType := http.MethodGet, r.JSON, "application/json"
	if r.Form != nil {
		body, bodyType = []byte(r.Form.Encode()), "application/x-www-form-urlencoded"
	}
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, r.URL.String(), bytes.NewReader(body))
	if err != nil {
		return nil, ExplainError(err)
	}
	request.Header.Set("User-Agent", "mcpvet/"+model.ScannerVersion())
	if r.Accept != "" {
		request.Header.Set("Accept", r.Accept)
	} else {
		request.Header.Set("Accept-Encoding", "identity") // or a .tgz served as gzip would arrive unpacked, with another digest
	}
	if body != nil {
		request.Header.Set("Content-Type", bodyType)
	}
	if r.Service.Authorization != "" && OriginOf(r.URL) == OriginOf(r.Service.Base) {
		request.Header.Set("Authorization", r.Service.Authorization)
	}
	return f.client.Do(request)
}

func readFetched(response *http.Response, r FetchRequest) ([]byte, error) {
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		refusal := &fetchStatusError{origin: OriginOf(r.URL), status: response.StatusCode, retryAfter: response.Header.Get("Retry-After")}
		if refusal.status == http.StatusUnauthorized && refusal.origin == OriginOf(r.Service.Base) {
			refusal.challenges = response.Header.Values("WWW-Authenticate")
		}
		return nil, refusal
	}
	if r.Read != nil {
		return nil, r.Read(response)
	}
	limit := int64(r.Limit)
	if limit == 0 {
		limit = limits.FetchBytes
	}
	var body bytes.Buffer
	if response.ContentLength <= limit {
		body.Grow(int(response.ContentLength) + bytes.MinRead)
		if _, err := body.ReadFrom(io.LimitReader(response.Body, limit+1)); err != nil {
			return nil, fmt.Errorf("%s: %w", OriginOf(r.URL), err)
		}
	}
	if max(response.ContentLength, int64(body.Len())) > limit {
		return nil, fmt.Errorf("the answer of %s is %w of %d MB", OriginOf(r.URL), errFetchTooLarge, limit>>20)
	}
	return body.Bytes(), nil
}

// FetchJSON fetches a JSON object.
func (f *Fetcher) FetchJSON(ctx context.Context, r FetchRequest) (document.Value, error) {
	if r.Accept == "" {
		r.Accept = "application/json"
	}
	answer, err := f.Fetch(ctx, r)
	if err != nil {
		return document.Value{}, err
	}
	v, err := document.ParseServerJSON(string(answer.Body))
	if err != nil || v.Kind() != document.Object {
		return document.Value{}, fmt.Errorf("the answer of %s is no JSON object; is that the right address?",
			OriginOf(answer.URL))
	}
	return v, nil
}
