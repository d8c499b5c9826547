package guard

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"sync/atomic"
	"time"
)

const (
	proxyUser = "porthole"
	// maxFailures bounds what a page can make the proxy remember.
	maxFailures = 1024
	// brokenReply has two lengths, which a browser must treat as a network error. A well-formed reply would pass
	// for the site's own, and a bare close would make the browser send the request again, a POST too.
	brokenReply = "HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\nContent-Length: 1\r\n\r\n"
)

// A Proxy is an HTTP proxy on loopback that takes one browser's traffic through a Guard. It never answers in a
// site's place: a request that is refused or cannot be made ends as a network error, and Failure says why.
type Proxy struct {
	guard     *Guard
	listener  net.Listener
	password  string
	server    *http.Server
	forwarder *httputil.ReverseProxy
	transport *http.Transport
	upstream  atomic.Pointer[upstream]
	stop      func()

	mu        sync.Mutex
	onRefusal func(*Refusal)
	failures  map[endpoint]error
}

// NewProxy starts a proxy, whose own port is closed to every Guard. The caller must Close it.
func NewProxy(g *Guard) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the browser's proxy: %w", err)
	}
	release := Protect(listener.Addr())
	ctx, cancel := context.WithCancel(context.Background())
	quiet := log.New(io.Discard, "", 0) // pages drop connections all the time

	p := &Proxy{guard: g, listener: listener, password: rand.Text(), failures: map[endpoint]error{}}
	p.stop = func() { cancel(); release() }
	p.transport = newTransport(p.dial)
	p.transport.DisableCompression = true
	p.forwarder = &httputil.ReverseProxy{
		Rewrite:       keepRequest,
		Transport:     roundTripper(p.roundTrip),
		FlushInterval: time.Millisecond, // a page that arrives in parts is shown in parts
		BufferPool:    copyBuffers,
		ErrorHandler:  p.fail,
		ErrorLog:      quiet,
	}
	p.server = &http.Server{
		Handler:     http.HandlerFunc(p.serve),
		BaseContext: func(net.Listener) context.Context { return ctx },
		ConnState:   expectRequest,
		ErrorLog:    quiet,
	}
	go p.server.Serve(pathListener{listener}) //nolint:errcheck // it ends at Close
	return p, nil
}

// Addr returns the proxy's HOST:PORT.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Credentials returns what the proxy asks for, by Basic authentication, before it serves anyone.
func (p *Proxy) Credentials() (username, password string) { return proxyUser, p.password }

// OnRefusal sets a function that hears of each refused request before the browser does. Calls may overlap.
func (p *Proxy) OnRefusal(f func(*Refusal)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.onRefusal = f
}

// Failure returns why the latest request to the URL's host and port was refused (a *Refusal) or could not be made.
// It is nil if that request got through, or there was none.
func (p *Proxy) Failure(rawURL string) error {
	target, _ := parseURL(rawURL) // what does not parse is kept under the empty host
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failures[target]
}

// Close ends the proxy and every connection through it. Closing twice is fine.
func (p *Proxy) Close() error {
	err := p.server.Close()
	p.listener.Close() // in case the server had not yet begun to accept
	p.stop()
	p.transport.CloseIdleConnections()
	return err
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	switch {
	case subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(basicAuth(p.Credentials()))) != 1:
		w.Header().Set("Proxy-Authenticate", `Basic realm="porthole"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r)
	case r.URL.Scheme == "http":
		w.Header()["Content-Type"] = nil // or the server would guess one where the site gave none
		p.forwarder.ServeHTTP(w, r)
	default:
		w.WriteHeader(http.StatusBadRequest)
	}
}

// keepRequest undoes what ReverseProxy and net/url would change: a site gets the bytes that the browser sent.
func keepRequest(r *httputil.ProxyRequest) {
	restoreTarget(r.Out.URL, r.In.URL)
	if body := r.Out.Body; r.Out.ContentLength > 0 {
		// The transport reads once more to see the body end. By then a quick reply may have had the server close it,
		// and that error would drop the connection on which the reply is coming.
		r.Out.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(body, r.Out.ContentLength), body}
	}
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values, ok := r.In.Header[name]; ok {
			r.Out.Header[name] = values
		}
	}
}

func (p *Proxy) roundTrip(r *http.Request) (*http.Response, error) {
	send := p.transport.RoundTrip
	if up := p.upstream.Load(); up != nil {
		send = func(r *http.Request) (*http.Response, error) { return up.roundTrip(r, p.transport) }
	}
	response, err := send(r)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusProxyAuthRequired { // the browser would take it for ours
		response.Body.Close()
		return nil, errors.New("the reply asked for a proxy's credentials (407)")
	}
	p.note(r, nil)
	return response, nil
}

func (p *Proxy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if up := p.upstream.Load(); up != nil {
		return p.guard.dialWith(ctx, address, up.connect)
	}
	return p.guard.DialContext(ctx, network, address)
}

// tunnel serves CONNECT, which carries https and all WebSockets.
func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	site, err := p.dial(r.Context(), "tcp", r.Host)
	if err != nil {
		p.fail(w, r, err)
		return
	}
	defer site.Close()
	p.note(r, nil)
	browser, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	end := func() { browser.Close(); site.Close() }
	defer end()
	defer context.AfterFunc(r.Context(), end)()
	if _, err := io.WriteString(browser, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}
	// Browsers do not half-close, so the end of either direction is the end of both.
	go func() {
		defer end()
		_, _ = io.Copy(site, buffered.Reader)
	}()
	_, _ = io.Copy(browser, site)
}

func (p *Proxy) fail(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() == nil {
		p.note(r, err)
	}
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_, _ = io.WriteString(conn, brokenReply) // if the browser has gone, so has the need
		conn.Close()
	}
}

// note keeps the outcome of a request for Failure, and reports a refusal.
func (p *Proxy) note(r *http.Request, err error) {
	target, _ := parseURL("http://" + r.URL.Host)
	p.mu.Lock()
	delete(p.failures, target)
	if err != nil {
		if len(p.failures) >= maxFailures {
			clear(p.failures)
		}
		p.failures[target] = err
	}
	report := p.onRefusal
	p.mu.Unlock()
	if refusal, ok := errors.AsType[*Refusal](err); ok && report != nil {
		report(refusal)
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

const copyBufferSize = 32 << 10

var copyBuffers = &bufferPool{sync.Pool{New: func() any { return new([copyBufferSize]byte) }}}

type bufferPool struct{ pool sync.Pool }

func (b *bufferPool) Get() []byte    { return b.pool.Get().(*[copyBufferSize]byte)[:] }
func (b *bufferPool) Put(buf []byte) { b.pool.Put((*[copyBufferSize]byte)(buf)) }
