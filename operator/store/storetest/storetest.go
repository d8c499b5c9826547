// Package storetest opens real stores for tests: embedded ones, and ones on a NATS server on loopback.
package storetest

import (
	"net"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"

	"porthole/operator/store"
)

// SecretKey is the key of the stores that a Server opens.
const SecretKey = "a-secret-key-for-tests"

// Open opens a store until the test ends. Without a Dir or a URL it has a folder of its own.
func Open(t testing.TB, config store.Config) *store.Store {
	t.Helper()
	if config.Dir == "" && config.URL == "" {
		config.Dir = t.TempDir()
	}
	s, err := store.Open(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

// Server is a NATS server that several stores can share.
type Server struct {
	URL string

	t       testing.TB
	options server.Options
	running *server.Server
}

// Serve starts a server, which stops when the test ends.
func Serve(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, options: server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true,
	}}
	s.Start()
	s.URL = s.running.ClientURL()
	s.options.Port = s.running.Addr().(*net.TCPAddr).Port
	t.Cleanup(s.Stop)
	return s
}

// Start starts the server again after Stop, on the same port and data.
func (s *Server) Start() {
	s.t.Helper()
	running, err := server.NewServer(s.options.Clone())
	require.NoError(s.t, err)
	s.running = running
	running.Start()
	require.True(s.t, running.ReadyForConnections(time.Minute))
}

// Stop stops the server and drops its clients.
func (s *Server) Stop() {
	s.running.Shutdown()
	s.running.WaitForShutdown()
}

// Open opens a store on the server.
func (s *Server) Open(t testing.TB) *store.Store {
	t.Helper()
	return Open(t, store.Config{URL: s.URL, SecretKey: SecretKey})
}
