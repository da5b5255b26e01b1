package api

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"mcpvet/internal/limits"
)

const (
	// DrainTime is how long running scans may go on after a signal.
	DrainTime  = 10 * time.Second
	headerTime = 10 * time.Second
	readTime   = time.Minute
	idleTime   = time.Minute
)

// Serve answers until ctx ends. Then it lets running requests finish for a while,
// cancels the rest, and returns once no scan and no child process is left.
// A nil config means plain HTTP.
func Serve(
	ctx context.Context, listener net.Listener, config *tls.Config, settings Settings, scanner Scanner, log *slog.Logger,
) error {
	s := newService(settings, scanner, log)
	scans, cancelScans := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelScans()
	server := &http.Server{
		Handler: s.mux, BaseContext: func(net.Listener) context.Context { return scans },
		ReadHeaderTimeout: headerTime, ReadTimeout: readTime, IdleTimeout: idleTime,
		MaxHeaderBytes: limits.APIHeaderBytes, DisableGeneralOptionsHandler: true,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	listener = newBoundedListener(listener, limits.APIConnections)
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	s.log.Info("shutting down")
	close(s.queue.closed)
	s.jobs.close() // nobody could fetch their results
	if !drainServer(server, DrainTime) {
		cancelScans()
		drainServer(server, time.Second) // for the replies that say so
		server.Close()
	}
	s.running.Wait()
	s.log.Info("stopped")
	return err
}

// drainServer reports whether every request ended in time.
func drainServer(server *http.Server, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	server.Shutdown(ctx)
	return ctx.Err() == nil
}

// A boundedListener leaves connections past its limit in the system's backlog.
type boundedListener struct {
	net.Listener
	open   chan struct{}
	closed chan struct{}
	once   sync.Once
}

func newBoundedListener(inner net.Listener, limit int) *boundedListener {
	return &boundedListener{Listener: inner, open: make(chan struct{}, limit), closed: make(chan struct{})}
}

func (l *boundedListener) Accept() (net.Conn, error) {
	select {
	case l.open <- struct{}{}:
	case <-l.closed:
		return nil, net.ErrClosed
	}
	conn, err := l.Listener.Accept()
	if err != nil {
		<-l.open
		return nil, err
	}
	return &boundedConn{conn.(*net.TCPConn), sync.OnceFunc(func() { <-l.open })}, nil
}

func (l *boundedListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return l.Listener.Close()
}

// A boundedConn keeps CloseWrite, with which net/http gets a refusal to a client that is still sending.
type boundedConn struct {
	*net.TCPConn
	release func()
}

func (c *boundedConn) Close() error {
	defer c.release()
	return c.TCPConn.Close()
}
