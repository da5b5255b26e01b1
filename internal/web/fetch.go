package main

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
)

// A webService is a registry or an API that the operator chose.
type webService struct {
	base          *url.URL // without user-info
	authorization string   // the header's value, for the origin of base alone
}

// newWebService turns user-info into the credential, and records the address's secrets.
func newWebService(address string, secrets *redactor) (webService, error) {
	secrets.hideInURL(address)
	base, err := parseHTTPURL(address)
	if err != nil {
		return webService{}, err
	}
	service := webService{base: base}
	if user := base.User; user != nil {
		password, _ := user.Password()
		service.authorize(basicAuthorization(user.Username(), password), secrets)
		base.User = nil
	}
	return service, nil
}

func basicAuthorization(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// authorize gives the service a credential, unless it has one.
func (s *webService) authorize(value string, secrets *redactor) {
	secrets.addValue(value)
	if s.authorization == "" {
		s.authorization = value
	}
}

// at returns the address of an escaped path below the base.
func (s webService) at(path string) *url.URL {
	u := *s.base
	u.RawPath = strings.TrimRight(u.EscapedPath(), "/") + "/" + path
	u.Path, _ = url.PathUnescape(u.RawPath)
	return &u
}

// shown spells the service's address for a report.
func (s webService) shown() string { return new(redactor).hideInURL(s.base.String()) }

// A fetcher asks a service for whole documents. Unlike a connection to a
// server it follows redirects to other origins, since registries keep archives
// on storage hosts; the service's credential stays behind.
type fetcher struct {
	client  *netClient
	timeout time.Duration // for one request, retries included
}

func newFetcher(config *tls.Config, timeout time.Duration) *fetcher {
	client := newNetClient(config)
	client.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &fetcher{client, timeout}
}

func (f *fetcher) close() { f.client.close() }

type fetchRequest struct {
	service webService
	url     *url.URL
	accept  string
	json    []byte // if set, the body of a POST
	limit   int    // on the answer's bytes; maxFetchBytes if 0
}

type fetched struct {
	body []byte
	url  *url.URL // after redirects
}

// A fetchStatusError is an answer other than 200.
type fetchStatusError struct {
	origin     string
	status     int
	retryAfter string
}

func (e *fetchStatusError) Error() string {
	text := fmt.Sprintf("%s answered %d %s", e.origin, e.status, http.StatusText(e.status))
	if e.status == http.StatusUnauthorized || e.status == http.StatusForbidden {
		text += "; check the credentials for it"
	}
	return text
}

// fetchStatus returns the HTTP status behind err, or 0.
func fetchStatus(err error) int {
	if refusal := new(fetchStatusError); errors.As(err, &refusal) {
		return refusal.status
	}
	return 0
}

func isNotFound(err error) bool {
	return fetchStatus(err) == http.StatusNotFound || fetchStatus(err) == http.StatusGone
}

var errFetchTooLarge = errors.New("larger than the limit")

const firstRetryPause = 250 * time.Millisecond

// fetch tries again after a failure that may pass.
func (f *fetcher) fetch(ctx context.Context, r fetchRequest) (fetched, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("%s gave no whole answer within %v (see -timeout)", originOf(r.url), f.timeout))
	defer cancel()
	for attempt := 1; ; attempt++ {
		answer, err := f.follow(ctx, r)
		if err != nil && ctx.Err() != nil {
			return fetched{}, context.Cause(ctx)
		}
		pause, passing := firstRetryPause<<(attempt-1), errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
		if refusal := new(fetchStatusError); errors.As(err, &refusal) {
			passing = refusal.status == http.StatusTooManyRequests || refusal.status >= http.StatusInternalServerError
			pause = retryDelay(refusal.retryAfter, time.Now(), pause)
		}
		if !passing || attempt == maxFetchAttempts || pause >= f.timeout {
			return answer, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return fetched{}, err
		}
	}
}

// retryDelay reads a Retry-After header, which holds seconds or a date.
func retryDelay(header string, now time.Time, otherwise time.Duration) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(0, date.Sub(now))
	}
	return otherwise
}

func (f *fetcher) follow(ctx context.Context, r fetchRequest) (fetched, error) {
	for range maxRedirects + 1 {
		if r.service.base.Scheme == "https" && r.url.Scheme != "https" {
			return fetched{}, fmt.Errorf("refused to go from HTTPS to %s", originOf(r.url))
		}
		response, err := f.send(ctx, r)
		if err != nil {
			return fetched{}, fmt.Errorf("%s: %w", originOf(r.url), err)
		}
		next, err := response.Location()
		if err != nil || response.StatusCode/100 != 3 {
			body, err := readFetched(response, r)
			return fetched{body, r.url}, err
		}
		response.Body.Close()
		if r.json != nil && originOf(next) != originOf(r.url) {
			return fetched{}, fmt.Errorf("%w, %s", errForeignRedirect, originOf(next))
		}
		r.url = next
	}
	return fetched{}, fmt.Errorf("more than the limit of %d redirects", maxRedirects)
}

func (f *fetcher) send(ctx context.Context, r fetchRequest) (*http.Response, error) {
	method := http.MethodGet
	if r.json != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, r.url.String(), bytes.NewReader(r.json))
	if err != nil {
		return nil, explainNetError(err)
	}
	request.Header.Set("User-Agent", "mcpvet/"+scannerVersion())
	if r.accept != "" {
		request.Header.Set("Accept", r.accept)
	} else {
		request.Header.Set("Accept-Encoding", "identity") // or a .tgz served as gzip would arrive unpacked, with another digest
	}
	if r.json != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if r.service.authorization != "" && originOf(r.url) == originOf(r.service.base) {
		request.Header.Set("Authorization", r.service.authorization)
	}
	return f.client.do(request)
}

func readFetched(response *http.Response, r fetchRequest) ([]byte, error) {
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, &fetchStatusError{originOf(r.url), response.StatusCode, response.Header.Get("Retry-After")}
	}
	limit := int64(r.limit)
	if limit == 0 {
		limit = maxFetchBytes
	}
	var body bytes.Buffer
	if response.ContentLength <= limit {
		body.Grow(int(response.ContentLength) + bytes.MinRead)
		if _, err := body.ReadFrom(io.LimitReader(response.Body, limit+1)); err != nil {
			return nil, fmt.Errorf("%s: %w", originOf(r.url), err)
		}
	}
	if max(response.ContentLength, int64(body.Len())) > limit {
		return nil, fmt.Errorf("the answer of %s is %w of %d MB", originOf(r.url), errFetchTooLarge, limit>>20)
	}
	return body.Bytes(), nil
}

// fetchJSON fetches a JSON object.
func (f *fetcher) fetchJSON(ctx context.Context, r fetchRequest) (jsonValue, error) {
	if r.accept == "" {
		r.accept = "application/json"
	}
	answer, err := f.fetch(ctx, r)
	if err != nil {
		return jsonValue{}, err
	}
	v, err := parseServerJSON(string(answer.body))
	if err != nil || v.kind() != jsonObject {
		return jsonValue{}, fmt.Errorf("the answer of %s is no JSON object; is that the right address?", originOf(answer.url))
	}
	return v, nil
}
