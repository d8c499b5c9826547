package operator

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/operator/mcp"
	"porthole/operator/request"
)

func TestLargeBodiesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shared intake
		read := func(tenant string, size int) (*call, error) {
			body := io.MultiReader(strings.NewReader(strings.Repeat(" ", size))) // which gives no length
			req := httptest.NewRequestWithContext(context.Background(), http.MethodPost, "/", body)
			c := &call{Context: echo.New().NewContext(req, httptest.NewRecorder()), tenant: tenant, intake: &shared}
			_, err := c.rawBody()
			return c, err
		}
		var held *call
		for range largeBodies {
			var err error
			held, err = read("ann", smallBody+1)
			require.NoError(t, err)
		}

		_, err := read("ann", 100)
		assert.NoError(t, err, "a small one needs no turn")
		_, err = read("bob", smallBody+1)
		assert.NoError(t, err, "another tenant has its own")
		_, err = read("ann", smallBody+1)
		var refusal *request.Refusal
		require.ErrorAs(t, err, &refusal)
		assert.Equal(t, http.StatusTooManyRequests, refusal.Status)

		go new(Server).beginWaiting(held)
		_, err = read("ann", smallBody+1)
		assert.NoError(t, err, "a call that only waits on its run holds none")
	})
}

// pipes is a listener whose connections keep a synctest bubble's time.
type pipes chan net.Conn

func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }
func (p pipes) Close() error   { close(p); return nil }
func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

// dial sends the head of a call to a service with nothing behind its routes, and the beginning of its body.
func dial(t *testing.T, s *Server, path string, sent, promised int) *bufio.Reader {
	server, listener := s.httpServer(), make(pipes, 1)
	ours, theirs := net.Pipe()
	listener <- theirs
	go func() { assert.ErrorIs(t, server.Serve(listener), http.ErrServerClosed) }()
	t.Cleanup(func() {
		assert.NoError(t, errors.Join(ours.Close(), server.Shutdown(context.Background())))
	})
	_, err := fmt.Fprintf(ours, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", path, promised, strings.Repeat(" ", sent))
	require.NoError(t, err)
	return bufio.NewReader(ours)
}

func statusOf(t *testing.T, reply *bufio.Reader) int {
	response, err := http.ReadResponse(reply, nil)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return response.StatusCode
}

func TestABodyThatStopsArrivingIsRefusedAtItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		assert.Equal(t, http.StatusRequestTimeout, statusOf(t, dial(t, &Server{}, "/operator/runs", 10, 100)))
		assert.Equal(t, bodyTimeout, time.Since(began))
	})
}

func TestMCPBodiesTakeTheSameTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &Server{mcp: &mcp.Service{}}
		for range largeBodies {
			dial(t, s, "/mcp", smallBody, 2*smallBody)
		}
		synctest.Wait()
		assert.Equal(t, http.StatusTooManyRequests, statusOf(t, dial(t, s, "/operator/runs", smallBody, 2*smallBody)))
	})
}
