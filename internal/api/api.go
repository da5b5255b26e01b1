// Package api is the HTTP service of "mcpvet serve", which docs/openapi.json describes.
//
// It scans and renders nothing itself. It is given a Scanner, and stands between that and
// callers who may not be trusted with all that the operator could do. A request passes, in order:
//
//	caller.go  the Host, the Origin and the token
//	queue.go   a place in the queue, and the bounds on its body
//	target.go  strict reading into a Request, within the operator's Settings (draft.go, for a draft)
//	scan.go    the scan, now or as a job (jobs.go), and the reply
//
// No request can widen the Settings, and nothing that a caller wrote reaches the log.
package api

import (
	"context"
	"crypto/sha256"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/target"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

// Settings are the operator's decisions. No request changes them.
type Settings struct {
	Token   string
	Hosts   []string      // accepted in a Host header, besides loopback and the listener's own address
	Workers int           // scans that run at once
	Queue   int           // scans that may wait
	Timeout time.Duration // for one server; a caller may only shorten it

	AllowRemote       bool
	AllowPrivate      bool
	AllowStdio        bool
	AllowPackages     bool
	AllowRepositories bool
	SourceRoot        string // absolute; empty if callers may name no path
}

// A Scanner is the program that the service offers.
type Scanner struct {
	// Scan fails if there was no scan. A server that could not be reached is a result with model.StatusError.
	Scan func(context.Context, *Request) (*model.ScanResult, error)
	// Formats are what a caller may ask for. One must be named "json".
	Formats []Format
	// WriteRules writes the built-in rules as JSON.
	WriteRules func(io.Writer) error
	OpenAPI    string
}

// A Format is one way to render a result.
type Format struct {
	Name, MediaType string
	Write           func(io.Writer, *model.ScanResult) error
}

// A Kind is what a Request is pointed at.
type Kind string

const (
	KindStatic     Kind = "static"
	KindRemote     Kind = "remote"
	KindStdio      Kind = "stdio"
	KindSource     Kind = "source"
	KindPackage    Kind = "package"
	KindPath       Kind = "path"
	KindFile       Kind = "file"
	KindRepository Kind = "repository"
	KindDraft      Kind = "draft" // it has a route of its own, and is no "kind" of a target
)

// A Request is the caller's part of a scan, already checked against the Settings.
type Request struct {
	Kind       Kind
	Document   document.Value // for KindStatic
	Endpoint   model.Endpoint // for KindRemote and KindStdio
	Path       string         // for KindSource, KindPath and KindPackage: a path in the source root, or a coordinate as written
	Package    model.Release  // for KindPackage, unless it is a local archive
	Root       string         // for KindPath: the source root, without links
	File       *text.File     // for KindFile: its name has no folder, and its content may be any bytes
	Repository target.Target  // for KindRepository
	Draft      Draft          // for KindDraft

	Timeout time.Duration
	Guard   *web.AddressGuard // keeps the target to public addresses; nil allows any
}

// A Draft is an entry of a client's configuration, and what may be done with it.
type Draft struct {
	Entry          string // JSON
	StaticOnly     bool   // leaving it uninspected is the intent, and no gap
	AllowNetwork   bool
	AllowExecution bool
	Reasons        model.SkipReasons
}

// A service answers the HTTP API.
type service struct {
	Settings
	scanner     Scanner
	tokenDigest [sha256.Size]byte
	log         *slog.Logger
	mux         *http.ServeMux
	queue       *queue
	jobs        *jobStore
	running     sync.WaitGroup // every request and job
}

// A route is one operation of docs/openapi.json.
type route struct {
	method, path string
	handle       func(*service, *call) error
	public       bool // needs no token
}

var routes = []route{
	{method: http.MethodPost, path: "/v1/scan", handle: (*service).scanNow},
	{method: http.MethodPost, path: "/v1/scans", handle: (*service).startJob},
	{method: http.MethodGet, path: "/v1/scans/{id}", handle: (*service).showJob},
	{method: http.MethodDelete, path: "/v1/scans/{id}", handle: (*service).deleteJob},
	{method: http.MethodPost, path: "/v1/drafts/scan", handle: (*service).scanDraft},
	{method: http.MethodGet, path: "/v1/rules", handle: (*service).showRules},
	{method: http.MethodGet, path: "/v1/openapi.json", handle: (*service).showOpenAPI},
	{method: http.MethodGet, path: "/healthz", handle: (*service).showHealth, public: true},
}

func newService(settings Settings, scanner Scanner, log *slog.Logger) *service {
	s := &service{
		Settings: settings, scanner: scanner, tokenDigest: sha256.Sum256([]byte(settings.Token)),
		log: log, mux: http.NewServeMux(),
		queue: newQueue(settings.Workers, settings.Queue), jobs: newJobStore(),
	}
	methods := map[string][]string{}
	for _, route := range routes {
		s.mux.Handle(route.method+" "+route.path, s.handlerFor(route))
		methods[route.path] = append(methods[route.path], route.method)
	}
	// The mux's own refusals would be plain text, and would skip the checks of the caller.
	for path, allowed := range methods {
		s.mux.Handle(path, s.handlerFor(route{handle: func(_ *service, c *call) error {
			c.w.Header().Set("Allow", strings.Join(allowed, ", "))
			return errorf(codeWrongMethod, "%s takes %s", path, strings.Join(allowed, " or "))
		}}))
	}
	s.mux.Handle("/", s.handlerFor(route{handle: func(*service, *call) error {
		return errorf(codeNotFound, "no such path; GET /v1/openapi.json lists them")
	}}))
	return s
}

func (s *service) handlerFor(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.running.Add(1)
		defer s.running.Done()
		started := time.Now()
		c := newCall(w, r)
		err := s.recovering(func() error {
			if err := s.checkCaller(c, route.public); err != nil {
				return err
			}
			return route.handle(s, c)
		})
		if err != nil {
			c.fail(err)
		}
		// Only mcpvet's own words are logged: a path, a header or a message could hold a caller's secret.
		s.log.LogAttrs(context.Background(), slog.LevelInfo, "request", append([]slog.Attr{
			slog.String("id", c.id), slog.String("route", r.Pattern), slog.Int("status", c.status),
			slog.Int64("ms", time.Since(started).Milliseconds()), slog.String("client", r.RemoteAddr),
		}, c.notes...)...)
	}
}

func (s *service) showHealth(c *call) error {
	c.replyJSON(http.StatusOK, document.ToJSON(map[string]string{"status": "ok"}))
	return nil
}

func (s *service) showRules(c *call) error {
	c.reply(http.StatusOK, jsonType, s.scanner.WriteRules)
	return nil
}

func (s *service) showOpenAPI(c *call) error {
	c.reply(http.StatusOK, jsonType, func(w io.Writer) error {
		_, err := io.WriteString(w, s.scanner.OpenAPI)
		return err
	})
	return nil
}
