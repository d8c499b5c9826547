package guard

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"golang.org/x/net/proxy"
)

var (
	upstreamPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}
	errNoTunnel   = errors.New("the upstream proxy would not connect")
)

// An upstream is a caller's own proxy. It is given addresses and never names, or it could resolve one differently.
type upstream struct {
	guard     *Guard
	url       *url.URL
	plain     *http.Transport
	plainOnly atomic.Bool // it has declined a tunnel for a plain request
}

// ParseUpstream reads a proxy's URL: http (the default), https or socks5, with any credentials in it.
// Its error does not repeat the URL.
func ParseUpstream(rawURL string) (*url.URL, error) {
	if rawURL = strings.TrimSpace(rawURL); !strings.Contains(rawURL, "://") {
		rawURL = "http://" + rawURL
	}
	u, err := url.Parse(rawURL)
	if err != nil || u.Hostname() == "" || upstreamPorts[u.Scheme] == "" {
		return nil, errors.New("a proxy is a URL such as http://user:password@host:8080 (http, https or socks5), with special characters percent-encoded")
	}
	u.Host = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), upstreamPorts[u.Scheme]))
	return u, nil
}

// SetUpstream sends all later traffic through another proxy, as ParseUpstream reads it; "" goes back to none.
// The guard judges both that proxy and each target.
func (p *Proxy) SetUpstream(rawURL string) error {
	defer p.transport.CloseIdleConnections()
	if rawURL == "" {
		p.upstream.Store(nil)
		return nil
	}
	u, err := ParseUpstream(rawURL)
	if err != nil {
		return err
	}
	plain := newTransport(p.guard.DialContext)
	plain.Proxy, plain.DisableCompression, plain.DisableKeepAlives = http.ProxyURL(u), true, true
	p.upstream.Store(&upstream{guard: p.guard, url: u, plain: plain})
	return nil
}

// roundTrip sends a plain request. A tunnel comes first, because only there is the Host header sure to reach the
// site. Many proxies open tunnels to port 443 alone; those get the request itself, with an address in its URL.
func (u *upstream) roundTrip(r *http.Request, tunnels http.RoundTripper) (*http.Response, error) {
	r = r.Clone(r.Context())
	if r.Body != nil {
		r.Body = io.NopCloser(r.Body) // a failed dial closes the body, unread
	}
	if !u.plainOnly.Load() {
		if response, err := tunnels.RoundTrip(r); !errors.Is(err, errNoTunnel) {
			return response, err
		}
	}
	addrs, err := u.guard.resolve(r.Context(), net.JoinHostPort(r.URL.Hostname(), cmp.Or(r.URL.Port(), "80")))
	if err != nil {
		return nil, err
	}
	r.URL.Opaque = "//" + addrs[0].String() + cmp.Or(r.URL.Opaque, r.URL.EscapedPath())
	response, err := u.plain.RoundTrip(r)
	if err == nil && response.StatusCode < http.StatusBadRequest {
		u.plainOnly.Store(true)
	}
	return response, err
}

// connect opens a tunnel to an address that the guard has admitted.
func (u *upstream) connect(ctx context.Context, addr string) (net.Conn, error) {
	conn, err := u.guard.DialContext(ctx, "tcp", u.url.Host)
	if err != nil {
		return nil, fmt.Errorf("upstream proxy: %w", err)
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	var tunnel net.Conn
	switch u.url.Scheme {
	case "http":
		tunnel, err = u.askForTunnel(conn, addr)
	case "https":
		tunnel, err = u.askForTunnel(tls.Client(conn, &tls.Config{ServerName: u.url.Hostname()}), addr)
	default:
		var socks proxy.Dialer
		if socks, err = proxy.FromURL(u.url, dialled{conn}); err == nil {
			tunnel, err = socks.Dial("tcp", addr)
		}
	}
	if err != nil {
		conn.Close()
	}
	return tunnel, err
}

func (u *upstream) askForTunnel(conn net.Conn, addr string) (net.Conn, error) {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: addr}, Host: addr, Header: http.Header{"User-Agent": nil}}
	if user := u.url.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", basicAuth(user.Username(), password))
	}
	if err := request.Write(conn); err != nil {
		return nil, fmt.Errorf("upstream proxy: %w", err)
	}
	// The client speaks first in all that a browser tunnels, so the reader takes nothing beyond the reply.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, http.DefaultMaxHeaderBytes)), request) //nolint:bodyclose // its body is the tunnel
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errNoTunnel, err)
	case response.StatusCode == http.StatusProxyAuthRequired:
		return nil, errors.New("the upstream proxy wants other credentials (407); give them in its URL")
	case response.StatusCode/100 != 2:
		return nil, fmt.Errorf("%w (%d)", errNoTunnel, response.StatusCode)
	}
	return conn, nil
}

// dialled is a dialer whose one connection is already made.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(string, string) (net.Conn, error) { return d.conn, nil }

func basicAuth(username, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(username+":"+password))
}
