package sandboxtest

import (
	"io"
	"log"
	"net"
	"net/http"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Elsewhere is a server on another loopback address than Serve's, for tests of what a guard lets through.
type Elsewhere struct {
	// Addr is its HOST:PORT, and URL its origin.
	Addr, URL string
	reached   atomic.Bool
}

// ServeElsewhere serves until the test ends.
func ServeElsewhere(t testing.TB, handler http.Handler) *Elsewhere {
	t.Helper()
	address := "127.0.0.2:0"
	if runtime.GOOS == "darwin" { // which has only two loopback addresses
		address = "[::1]:0"
	}
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	e := &Elsewhere{Addr: listener.Addr().String(), URL: "http://" + listener.Addr().String()}
	server := &http.Server{
		Handler: handler, ErrorLog: log.New(io.Discard, "", 0),
		ConnState: func(net.Conn, http.ConnState) { e.reached.Store(true) },
	}
	go server.Serve(listener) //nolint:errcheck // it ends with the test
	t.Cleanup(func() { server.Close() })
	return e
}

// Reached reports whether anything has connected, even to send nothing.
func (e *Elsewhere) Reached() bool { return e.reached.Load() }
