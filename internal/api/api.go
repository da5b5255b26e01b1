package main

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"mcpvet/internal/text"
)

//go:embed docs/openapi.json
var openAPIDocument string

// apiSettings are the operator's decisions. No request changes them.
type apiSettings struct {
	base    scanRequest // what every scan starts from
	token   string
	hosts   []string // accepted in a Host header, besides loopback and the listener's own address
	workers int
	queue   int

	allowRemote   bool
	allowPrivate  bool
	allowStdio    bool
	allowPackages bool
	sourceRoot    string // absolute; empty if callers may name no path
}

// An apiServer answers the HTTP API.
type apiServer struct {
	apiSettings
	tokenDigest [sha256.Size]byte
	log         *slog.Logger
	mux         *http.ServeMux
	gate        *apiGate
	jobs        *apiJobs
	running     sync.WaitGroup // every request and job
}

// An apiRoute is one operation of docs/openapi.json.
type apiRoute struct {
	method, path string
	handle       func(*apiServer, *apiCall) error
	public       bool // needs no token
}

var apiRoutes = []apiRoute{
	{method: http.MethodPost, path: "/v1/scan", handle: (*apiServer).scanNow},
	{method: http.MethodPost, path: "/v1/scans", handle: (*apiServer).startJob},
	{method: http.MethodGet, path: "/v1/scans/{id}", handle: (*apiServer).showJob},
	{method: http.MethodDelete, path: "/v1/scans/{id}", handle: (*apiServer).deleteJob},
	{method: http.MethodPost, path: "/v1/drafts/scan", handle: (*apiServer).scanDraft},
	{method: http.MethodGet, path: "/v1/rules", handle: (*apiServer).showRules},
	{method: http.MethodGet, path: "/v1/openapi.json", handle: (*apiServer).showOpenAPI},
	{method: http.MethodGet, path: "/healthz", handle: (*apiServer).showHealth, public: true},
}

func newAPIServer(settings apiSettings, log *slog.Logger) *apiServer {
	a := &apiServer{
		apiSettings: settings, tokenDigest: sha256.Sum256([]byte(settings.token)), log: log, mux: http.NewServeMux(),
		gate: newAPIGate(settings.workers, settings.queue), jobs: newAPIJobs(),
	}
	methods := map[string][]string{}
	for _, route := range apiRoutes {
		a.mux.Handle(route.method+" "+route.path, a.handlerFor(route))
		methods[route.path] = append(methods[route.path], route.method)
	}
	// The mux's own refusals would be plain text, and would skip the guards.
	for path, allowed := range methods {
		a.mux.Handle(path, a.handlerFor(apiRoute{handle: func(_ *apiServer, c *apiCall) error {
			c.w.Header().Set("Allow", strings.Join(allowed, ", "))
			return apiErrorf(apiWrongMethod, "%s takes %s", path, strings.Join(allowed, " or "))
		}}))
	}
	a.mux.Handle("/", a.handlerFor(apiRoute{handle: func(*apiServer, *apiCall) error {
		return apiErrorf(apiNotFound, "no such path; GET /v1/openapi.json lists them")
	}}))
	return a
}

func (a *apiServer) handlerFor(route apiRoute) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		a.running.Add(1)
		defer a.running.Done()
		started := time.Now()
		c := newAPICall(w, r)
		err := a.recovering(func() error {
			if err := a.checkCaller(c, route.public); err != nil {
				return err
			}
			return route.handle(a, c)
		})
		if err != nil {
			c.fail(err)
		}
		// Only mcpvet's own words are logged: a path, a header or a message could hold a caller's secret.
		a.log.LogAttrs(context.Background(), slog.LevelInfo, "request", append([]slog.Attr{
			slog.String("id", c.id), slog.String("route", r.Pattern), slog.Int("status", c.status),
			slog.Int64("ms", time.Since(started).Milliseconds()), slog.String("client", r.RemoteAddr),
		}, c.notes...)...)
	}
}

func (a *apiServer) showHealth(c *apiCall) error {
	c.replyJSON(http.StatusOK, text.ToJSON(map[string]string{"status": "ok"}))
	return nil
}

func (a *apiServer) showRules(c *apiCall) error {
	c.reply(http.StatusOK, apiJSONType, func(w io.Writer) error { return writeRulesJSON(w, allRules()) })
	return nil
}

func (a *apiServer) showOpenAPI(c *apiCall) error {
	c.reply(http.StatusOK, apiJSONType, func(w io.Writer) error {
		_, err := io.WriteString(w, openAPIDocument)
		return err
	})
	return nil
}
