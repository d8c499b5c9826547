package operator

import (
	"context"
	"log"
	"net/http"
	"time"
)

// The limits of a connection. A stream has no limit of its own: each of its writes has one.
const (
	headerTimeout = 10 * time.Second
	bodyTimeout   = 5 * time.Minute // lets the largest body arrive at 1 Mbit/s
	maxHeader     = 1 << 20         // holds the longest task as a query
	idleTimeout   = 2 * time.Minute
)

// The stages of stopping. Together they fit the 30 seconds that Kubernetes allows by default.
const (
	// drainTime is how long runs may go on.
	drainTime = 20 * time.Second
	// lingerTime is for readers who have just had a run's end to ask for its files.
	lingerTime = 3 * time.Second
	// flushTime is for the replies that are still under way.
	flushTime = 3 * time.Second
)

// Serve answers calls until ctx ends. It then fails readiness and takes no more runs, lets those in hand end, sends
// each reader its last event, and closes everything that Open opened.
func (s *Server) Serve(ctx context.Context) (err error) {
	defer s.close()
	server := s.httpServer()
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	select {
	case <-ctx.Done():
	case err = <-failed:
	}

	awaited := s.waiting.Load() > 0
	within(drainTime, s.runs.Drain)
	if s.mcp != nil {
		s.mcp.Close()
	}
	s.stopViewing()
	if awaited && !s.config.OneRun {
		<-time.After(lingerTime)
	}
	within(flushTime, func(ctx context.Context) { _ = server.Shutdown(ctx) }) // Close cuts whatever is left
	return err
}

func (s *Server) httpServer() *http.Server {
	return &http.Server{
		Handler:           s.router(),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout, // net/http lifts it once the body has been read
		MaxHeaderBytes:    maxHeader,
		IdleTimeout:       idleTimeout,
		ErrorLog:          log.New(s.log, "", 0),
	}
}

func within(limit time.Duration, do func(context.Context)) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	do(ctx)
}
