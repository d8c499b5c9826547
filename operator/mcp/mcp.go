// Package mcp serves the catalogue of tools to MCP clients, each in a browser of its own, under a person's control.
//
// It defines no browser tool, and checks no token. Every call passes client.call, where a tenant's switch applies, and
// then the gate of package tools, which keeps it out of private tabs and brings each write to client.approve.
// Clients, switches and grants live in this process and are not stored.
package mcp

import (
	"context"
	_ "embed"
	"errors"
	"io"
	"net/http"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rs/zerolog"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"porthole/agent/tools"
	"porthole/operator/live"
	"porthole/operator/request"
	"porthole/operator/runs"
	"porthole/sandbox"
	"porthole/stream"
)

// Config is what a Service works with.
type Config struct {
	Pool *sandbox.Pool
	Runs *runs.Service
	// Pane lists each client's browser for people to watch and use.
	Pane *live.Registry
	// Tools come from Select, and Writes from ParseGrants.
	Tools  tools.Selection
	Writes []Grant

	SearchURL, ExtensionsDir string
	// MaxBrowsers is how many clients may hold a browser at once.
	MaxBrowsers int
	// Idle is how long a browser waits for its client's next call, and Grace for a client whose connection has dropped.
	Idle, Grace time.Duration

	// FileLink returns an address at which a client's file can be fetched with no token.
	FileLink func(caller Caller, clientID, name string) string
	// RunLinks returns an event with its links filled in.
	RunLinks func(Caller, stream.Event) stream.Event
	Log      zerolog.Logger
}

// Caller is who has connected, and where they reach the service.
type Caller struct{ Tenant, Base string }

type callerKey struct{}

// maxClients bounds one tenant's sessions. Past it, those whose clients have left without a word give way.
const maxClients = 200

// Service is the MCP server of one node. Its methods may be called at the same time.
type Service struct {
	config  Config
	server  *sdk.Server
	handler http.Handler
	sharing sync.Mutex     // held while a tab is switched
	work    sync.WaitGroup // one for each client, until nothing is left of it

	// mu guards what follows, and the state of every tenant and client.
	mu       sync.Mutex
	closed   bool
	tenants  map[string]*tenant
	peers    map[*sdk.ServerSession]*client
	browsers int // clients that hold one
}

var uncached = sdk.Cacheable{CacheScope: "private"}

//go:embed instructions.md
var instructions string

// New returns a Service, which the caller must Close before the pool.
func New(config Config) *Service {
	s := &Service{config: config, tenants: map[string]*tenant{}, peers: map[*sdk.ServerSession]*client{}}
	implementation := &sdk.Implementation{Name: "porthole", Title: "Porthole"}
	if info, ok := debug.ReadBuildInfo(); ok {
		implementation.Version = info.Main.Version
	}
	// Later versions of the protocol have no sessions, and so nothing that a browser could belong to.
	const firstSessionless = "2026-07-28"
	s.server = sdk.NewServer(implementation, &sdk.ServerOptions{
		Instructions:              instructions,
		Capabilities:              &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Resources: &sdk.ResourceCapabilities{}},
		SupportedProtocolVersions: slices.DeleteFunc(sdk.SupportedProtocolVersions(), func(v string) bool { return v >= firstSessionless }),
	})
	s.server.AddReceivingMiddleware(s.dispatch)
	s.handler = sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.server }, &sdk.StreamableHTTPOptions{
		SessionTimeout:             24 * time.Hour,
		StreamKeepAlive:            10 * time.Second,
		DisableLocalhostProtection: true, // the service has checked Host and Origin, and knows its proxy's name
	})
	return s
}

// dispatch answers what depends on the client. Tools are not given to the SDK, which would take only their exact names.
func (s *Service) dispatch(next sdk.MethodHandler) sdk.MethodHandler {
	listed := describe(s.config.Tools)
	return func(ctx context.Context, method string, req sdk.Request) (_ sdk.Result, err error) {
		defer func() {
			if cause := recover(); cause != nil { // the SDK would let one client's call end the service
				s.config.Log.Error().Any("panic", cause).Bytes("stack", debug.Stack()).Msg("an MCP call panicked")
				err = errors.New("this call met a fault in Porthole, and may or may not have taken effect")
			}
		}()
		peer := req.GetSession().(*sdk.ServerSession)
		s.mu.Lock()
		c := s.peers[peer]
		s.mu.Unlock()
		if params, ok := req.GetParams().(*sdk.InitializeParams); ok && params != nil && c == nil {
			if err := s.join(ctx.Value(callerKey{}).(Caller), peer, params); err != nil {
				return nil, err
			}
		}
		if c == nil {
			return next(ctx, method, req)
		}
		switch req := req.(type) {
		case *sdk.ListToolsRequest:
			return &sdk.ListToolsResult{Cacheable: uncached, Tools: listed}, nil
		case *sdk.CallToolRequest:
			return c.call(ctx, req.Params), nil
		case *sdk.ListResourcesRequest:
			return c.listFiles(ctx)
		case *sdk.ReadResourceRequest:
			return c.readFile(ctx, req.Params.URI)
		}
		return next(ctx, method, req)
	}
}

// Serve speaks with one client over a transport, until that client leaves or ctx ends.
func (s *Service) Serve(ctx context.Context, caller Caller, transport sdk.Transport) error {
	peer, err := s.server.Connect(context.WithValue(ctx, callerKey{}, caller), transport, nil)
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- peer.Wait() }()
	select {
	case err = <-ended:
		return err
	case <-ctx.Done():
		if c := s.find(caller.Tenant, func(c *client) bool { return c.peer == peer }); c != nil {
			c.dismiss(errStopping)
		}
		return peer.Close()
	}
}

// ServeRequest answers one request of the streamable HTTP transport. It writes nothing if it returns an error.
func (s *Service) ServeRequest(w http.ResponseWriter, req *http.Request, caller Caller) error {
	if id := req.Header.Get("Mcp-Session-Id"); id != "" {
		c := s.find(caller.Tenant, func(c *client) bool { return c.peer.ID() == id })
		if c == nil {
			return request.NotFound("there is no such MCP session; begin another with initialize")
		}
		defer c.connect(req.Method == http.MethodGet)()
		if req.Method == http.MethodDelete {
			c.interrupt(errLeft)
		}
	}
	if req.Method == http.MethodPost { // as on every other route, whatever curl or a form builder calls it
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("Accept", "application/json, text/event-stream")
		req.Body = io.NopCloser(transform.NewReader(req.Body, unicode.BOMOverride(transform.Nop)))
	}
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds back progress and questions
	s.handler.ServeHTTP(w, req.WithContext(context.WithValue(req.Context(), callerKey{}, caller)))
	return nil
}

// find returns a tenant's first client that matches, or nil.
func (s *Service) find(tenant string, matches func(*client) bool) *client {
	s.mu.Lock()
	defer s.mu.Unlock()
	clients := s.tenant(tenant).clients
	if i := slices.IndexFunc(clients, matches); i >= 0 {
		return clients[i]
	}
	return nil
}

// Close ends every client's calls and session, and returns when their browsers and files are gone. Closing twice is fine.
func (s *Service) Close() {
	s.mu.Lock()
	s.closed = true
	for _, c := range s.peers {
		go c.dismiss(errStopping)
	}
	for _, t := range s.tenants {
		t.change()
	}
	s.mu.Unlock()
	s.work.Wait()
}
