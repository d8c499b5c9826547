// Package operatortest starts a whole real service inside a test: its store, its browsers and its HTTP API.
package operatortest

import (
	"context"
	"sync"
	"testing"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/operator"
	"porthole/operator/client"
	"porthole/sandbox/sandboxtest"
)

// Service is a running service.
type Service struct {
	URL string
	// Client holds the service's first token, if it has any.
	Client *client.Client
	// Stop drains the service and returns when it has ended. Stopping twice is fine.
	Stop func()
}

// Start runs a service until the test ends. Unless an option says otherwise it has a free port on loopback and a new
// data folder, lets runs and webhooks reach loopback, and sees none of the process's keys.
func Start(t testing.TB, options ...func(*operator.Config)) *Service {
	t.Helper()
	config := operator.Defaults()
	config.Listen, config.DataDir, config.MaxRuns = "127.0.0.1:0", t.TempDir(), new(4)
	config.AllowNetwork = []string{"127.0.0.0/8", "::1/128"}
	config.AllowWebhook = config.AllowNetwork
	config.NoSandbox = sandboxtest.Config(t).NoSandbox
	config.Getenv = func(string) string { return "" }
	for _, option := range options {
		option(&config)
	}

	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	server, err := operator.Open(ctx, config, zerolog.New(zerolog.NewTestWriter(t)).Level(zerolog.WarnLevel))
	require.NoError(t, err)
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(ctx) }()

	token, _ := server.Token()
	service := &Service{URL: server.URL(), Client: client.New(server.URL(), token), Stop: sync.OnceFunc(func() {
		cancel()
		assert.NoError(t, <-ended)
	})}
	t.Cleanup(service.Stop)
	return service
}

// Model is an option that makes a script the service's own model.
func Model(t testing.TB, script modeltest.Script) func(*operator.Config) {
	address := modeltest.Serve(t, script).URL
	return func(config *operator.Config) { config.Model, config.BaseURL = modeltest.Name, address }
}
