package guard

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
)

// Browsers send paths that net/http refuses, such as /100%, and it takes any query. So the proxy's server is given
// http://site/PATH as http://site?PATH, and restoreTarget puts the path back.

type pathListener struct{ net.Listener }

func (l pathListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &pathConn{TCPConn: conn.(*net.TCPConn)}, nil
}

// A pathConn makes that change in the first line of each request. It relies on the browser not pipelining.
type pathConn struct {
	*net.TCPConn
	// slashesLeft counts down to the one that begins the path. It is 0 outside a request's target.
	slashesLeft atomic.Int32
}

const slashesToPath = 3

// expectRequest is the server's ConnState hook.
func expectRequest(conn net.Conn, state http.ConnState) {
	if state == http.StateNew || state == http.StateIdle {
		conn.(*pathConn).slashesLeft.Store(slashesToPath)
	}
}

func (c *pathConn) Read(data []byte) (int, error) {
	n, err := c.TCPConn.Read(data)
	for i := 0; i < n && c.slashesLeft.Load() > 0; i++ {
		if data[i] == '\n' || data[i] == ' ' && c.slashesLeft.Load() < slashesToPath {
			c.slashesLeft.Store(0)
		} else if data[i] == '/' && c.slashesLeft.Add(-1) == 0 {
			data[i] = '?'
		}
	}
	return n, err
}

// restoreTarget gives out the path and query that the browser sent, from what a pathConn made of them.
func restoreTarget(out, in *url.URL) {
	var path string
	path, out.RawQuery, out.ForceQuery = strings.Cut("/"+in.RawQuery, "?")
	if !strings.HasPrefix(path, "//") {
		out.Opaque = path
		return
	}
	// As Opaque it would be sent as a host, so here alone a broken escape gets escaped.
	plain, _ := url.PathUnescape(path)
	out.Path, out.RawPath = cmp.Or(plain, path), path
}
