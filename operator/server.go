// Package operator is Porthole's HTTP service: its routes, who may call them, the signed links in events, and the
// wiring of a store, browsers and models into one server.
//
// It holds no state of a run. A run's life is in package runs; this package carries calls to it and its events back.
package operator

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"porthole/agent"
	"porthole/agent/model"
	"porthole/operator/live"
	"porthole/operator/mcp"
	"porthole/operator/runs"
	"porthole/operator/saved"
	"porthole/operator/store"
	"porthole/operator/webhook"
	"porthole/sandbox"
	"porthole/sandbox/guard"
)

// The purposes for which keys are derived from the store's secret key.
const (
	linkKey  = "links"
	tokenKey = "generated token"
)

// Server is an open service.
type Server struct {
	config    Config
	log       zerolog.Logger
	publicURL string
	origins   []string
	tokens    tokens
	signer    signer

	listener net.Listener
	store    *store.Store
	pool     *sandbox.Pool
	runs     *runs.Service
	secrets  saved.Secrets
	profiles saved.Profiles
	routines saved.Routines
	webhooks *webhook.Sender
	mcp      *mcp.Service // nil if it is not served
	screens  live.Screens
	pane     live.Pane
	guard    *guard.Guard
	models   *model.Catalog
	// viewing ends, and every live view with it, once the runs have been drained.
	viewing     context.Context
	stopViewing context.CancelFunc

	intake  intake
	waiting atomic.Int32 // calls that are waiting on a run
	closers []func()     // called last to first
}

// parts are what a configuration comes to before anything has been started.
type parts struct {
	address *net.TCPAddr
	guard   *guard.Guard
	models  *model.Catalog
	mcp     mcp.Config
}

// Open checks the configuration, listens, and opens the store. A wrong value is a *ConfigError. Runs that were waiting
// in the store begin at once. The caller must then call Serve, which answers calls and in the end closes everything.
func Open(ctx context.Context, config Config, log zerolog.Logger) (*Server, error) {
	s := &Server{config: config, log: log, publicURL: strings.TrimRight(config.PublicURL, "/")}
	p, err := s.configure()
	if err != nil {
		return nil, &ConfigError{err}
	}
	if err := s.open(ctx, p); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// Check judges a configuration as Open does, and starts nothing.
func Check(config Config) error {
	_, err := (&Server{config: config}).configure()
	return err
}

func (s *Server) configure() (p parts, err error) {
	config := &s.config
	if err = config.check(); err != nil {
		return p, err
	}
	if p.address, err = config.address(); err != nil {
		return p, err
	}
	if s.tokens, err = parseTokens(config.Token); err != nil {
		return p, err
	}
	if s.origins, err = parseOrigins(config.AllowOrigin, len(s.tokens) > 0 || !p.address.IP.IsLoopback()); err != nil {
		return p, err
	}
	if p.guard, err = guard.New(config.AllowNetwork, "--allow-network"); err != nil {
		return p, err
	}
	if p.mcp, err = config.mcpConfig(); err != nil {
		return p, err
	}
	webhookGuard, err := guard.New(config.AllowWebhook, "--allow-webhook")
	if err != nil {
		return p, err
	}
	s.webhooks = webhook.New(webhookGuard)
	if config.Getenv == nil {
		config.Getenv = os.Getenv
	}
	p.models, err = model.NewCatalog(model.Config{
		Default: config.Model, BaseURL: config.BaseURL, Allow: config.AllowModel, Addresses: config.Provider,
		ContextWindow: config.ContextWindow, Getenv: config.Getenv, Guard: p.guard,
	})
	return p, err
}

func (s *Server) open(ctx context.Context, p parts) (err error) {
	config := &s.config
	if s.listener, err = net.ListenTCP("tcp", p.address); err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	s.closers = append(s.closers, guard.Protect(s.listener.Addr()), func() { s.listener.Close() }, s.webhooks.Close)

	if err := s.startTracing(ctx); err != nil {
		return err
	}

	// The first browser starts while the store opens.
	maxRuns := *cmp.Or(config.MaxRuns, new(runs.DefaultMaxRuns()))
	browsers := sandbox.Config{Path: config.Browser, Headed: config.Headed, NoSandbox: config.NoSandbox, Guard: p.guard, Log: s.log}
	if maxRuns > 0 && !config.OneRun {
		browsers.Spares = 1
	}
	s.pool = sandbox.NewPool(browsers)
	s.closers = append(s.closers, s.pool.Close)
	if maxRuns > 0 && config.OneRun {
		go s.pool.Ready(ctx) //nolint:errcheck // the run reports it
	}

	s.store, err = store.Open(ctx, store.Config{
		Dir: cmp.Or(config.DataDir, DefaultDataDir()), URL: config.NATSURL, Replicas: config.Replicas, SecretKey: config.SecretKey, Log: s.log,
	})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.store.Close)
	s.secrets, s.profiles, s.routines = saved.NewSecrets(s.store), saved.NewProfiles(s.store), saved.NewRoutines(s.store)
	s.signer = signer{s.store.Key(linkKey)}
	if len(s.tokens) == 0 && !p.address.IP.IsLoopback() {
		s.tokens, _ = parseTokens([]string{hex.EncodeToString(s.store.Key(tokenKey))})
	}

	s.runs, err = runs.Open(ctx, runs.Config{
		Store: s.store, Pool: s.pool, Models: p.models, Log: s.log,
		MaxRuns: maxRuns, MaxQueue: config.MaxQueue, Grace: config.DisconnectGrace.Duration(), Retention: config.Retention.Duration(),
		Prices:    agent.Prices{ToolCall: config.PriceToolCall, Result: config.PriceResult},
		SearchURL: config.SearchURL, AllowTools: config.AllowTools, ExtensionsDir: config.ExtensionsDir, Deliver: s.deliver, Visits: s.screens.Visits(),
	})
	s.guard, s.models = p.guard, p.models
	s.pane = live.Pane{Pool: s.pool, Profiles: s.profiles, Max: maxRuns, Idle: live.IdleTime}
	s.viewing, s.stopViewing = context.WithCancel(context.WithoutCancel(ctx))
	if err == nil && config.MCP {
		s.openMCP(p.mcp, maxRuns)
	}
	return err
}

func (s *Server) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}

// deliver makes one attempt at a webhook, with links as fresh as the attempt.
func (s *Server) deliver(ctx context.Context, d runs.Delivery) (retryAfter time.Duration, err error) {
	d.Event = links{signer: s.signer, base: cmp.Or(s.publicURL, d.BaseURL), tenant: d.Tenant}.event(d.Event)
	return s.webhooks.Send(ctx, d)
}

// URL is where this machine reaches the service.
func (s *Server) URL() string {
	address := *s.listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}

// Token returns a token that opens the service, or "" if it needs none. One that was generated comes from the secret
// key, so it is the same after a restart and on every node.
func (s *Server) Token() (secret string, generated bool) {
	if len(s.tokens) == 0 {
		return "", false
	}
	return s.tokens[0].secret, len(s.config.Token) == 0
}
