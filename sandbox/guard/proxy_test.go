package guard

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/textproto"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newProxy(t *testing.T, g *Guard) *Proxy {
	p, err := NewProxy(g)
	require.NoError(t, err)
	t.Cleanup(func() { p.Close() })
	return p
}

// A browser is one connection to a proxy, written by hand so that tests choose each byte.
type browser struct {
	net.Conn
	reader *bufio.Reader
	auth   string
}

func connect(t *testing.T, p *Proxy) *browser {
	conn, err := net.Dial("tcp", p.Addr())
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return &browser{conn, bufio.NewReader(conn), basicAuth(p.Credentials())}
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (b *browser) send(method, target, body string, headers ...string) (reply, error) {
	headers = append(headers, "Host: site", "Proxy-Authorization: "+b.auth, fmt.Sprint("Content-Length: ", len(body)))
	fmt.Fprintf(b, "%s %s HTTP/1.1\r\n%s\r\n\r\n%s", method, target, strings.Join(headers, "\r\n"), body)
	response, err := http.ReadResponse(b.reader, nil) //nolint:bodyclose // the connection is closed
	if err != nil {
		return reply{}, err
	}
	var content []byte
	if method != http.MethodConnect {
		content, err = io.ReadAll(response.Body)
	}
	return reply{response.StatusCode, response.Header, string(content)}, err
}

func (b *browser) must(t *testing.T, method, target, body string, headers ...string) reply {
	r, err := b.send(method, target, body, headers...)
	require.NoError(t, err)
	return r
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header()["Content-Type"] = nil
	fmt.Fprintf(w, "%s %s %s %s", r.Host, r.RequestURI, body, r.Header)
}

func TestProxyChangesNothingAndKeepsConnections(t *testing.T) {
	s := newSite(t, echo)
	b := connect(t, newProxy(t, newGuard(t, nil, "localhost")))
	for _, path := range []string{"/", "/a|b/%2f?x=1;y=%zz", "//double", "//a%2f?b", "/a?", "/?/"} {
		r := b.must(t, "POST", s.URL+path, "order", "X-Forwarded-For: page")
		assert.Equal(t, s.at("127.0.0.1")+" "+path+" order map[Content-Length:[5] X-Forwarded-For:[page]]", r.body)
		assert.NotContains(t, r.header, "Content-Type")
	}
	assert.EqualValues(t, 1, s.connections.Load())
}

func TestProxyPassesOnPathsThatGoWouldRefuse(t *testing.T) {
	site, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer site.Close()
	go func() {
		for conn, err := site.Accept(); err == nil; conn, err = site.Accept() {
			head := textproto.NewReader(bufio.NewReader(conn))
			line, _ := head.ReadLine()
			_, _ = head.ReadMIMEHeader()
			fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s", len(line), line)
			conn.Close()
		}
	}()
	b := connect(t, newProxy(t, newGuard(t, nil, "localhost")))
	for _, path := range []string{"/100%", "/%zz?50%", "/" + strings.Repeat("long/", 2000) + "%"} {
		assert.Equal(t, "GET "+path+" HTTP/1.1", b.must(t, "GET", "http://"+site.Addr().String()+path, "").body)
	}
}

func TestProxyServesItsOwnBrowserAlone(t *testing.T) {
	s := newSite(t, echo)
	g := newGuard(t, nil, "localhost")
	p, other := newProxy(t, g), newProxy(t, g)
	for _, auth := range []string{"", basicAuth(other.Credentials())} {
		b := connect(t, p)
		b.auth = auth
		assert.Equal(t, http.StatusProxyAuthRequired, b.must(t, "GET", s.URL, "").status)
		assert.Equal(t, http.StatusProxyAuthRequired, b.must(t, "CONNECT", s.at("localhost"), "").status)
	}
	assert.Zero(t, s.connections.Load())

	_, err := connect(t, p).send("CONNECT", other.Addr(), "")
	require.Error(t, err)
	assert.ErrorContains(t, p.Failure("http://"+other.Addr()), "own ports")
}

func TestProxyFailuresAreNotReplies(t *testing.T) {
	forbidden, gone := newSite(t, echo), newSite(t, echo)
	gone.Close()
	broken := newSite(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	p := newProxy(t, newGuard(t, nil, gone.at("127.0.0.1"), broken.at("127.0.0.1")))
	refusals := make(chan *Refusal, 2)
	p.OnRefusal(func(r *Refusal) { refusals <- r })

	for host, cause := range map[string]string{forbidden.at("127.0.0.1"): "--allow-network", gone.at("127.0.0.1"): "refused", "unknown.test:80": "no such host"} {
		for method, target := range map[string]string{"GET": "http://" + host + "/", "CONNECT": host} {
			_, err := connect(t, p).send(method, target, "")
			require.Error(t, err, target)
			assert.ErrorContains(t, p.Failure("http://"+strings.TrimSuffix(host, ":80")+"/page"), cause)
		}
	}
	assert.Len(t, refusals, 2)
	assert.Zero(t, forbidden.connections.Load())

	assert.Equal(t, http.StatusBadGateway, connect(t, p).must(t, "GET", broken.URL, "").status)
	assert.NoError(t, p.Failure(broken.URL))
}

func TestProxyCarriesTunnelsAndUpgradesUntilClosed(t *testing.T) {
	s := newSite(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")
		_, _ = io.Copy(conn, buffered.Reader)
	})
	p := newProxy(t, newGuard(t, nil, "localhost"))
	upgraded, tunnelled := connect(t, p), connect(t, p)
	require.Equal(t, http.StatusOK, tunnelled.must(t, "CONNECT", s.at("localhost"), "").status)
	for b, target := range map[*browser]string{upgraded: s.URL, tunnelled: "/"} {
		require.Equal(t, http.StatusSwitchingProtocols, b.must(t, "GET", target, "", "Connection: Upgrade", "Upgrade: echo").status)
		fmt.Fprintln(b, "ping")
		line, _ := b.reader.ReadString('\n')
		assert.Equal(t, "ping\n", line)
	}
	require.NoError(t, p.Close())
	for _, b := range []*browser{upgraded, tunnelled} {
		_, err := b.reader.ReadByte()
		assert.ErrorIs(t, err, io.EOF)
	}
}

func splice(conn net.Conn, address string) {
	defer conn.Close()
	far, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() { _, _ = io.Copy(far, conn); far.Close() }()
	_, _ = io.Copy(conn, far)
}

func TestUpstreamIsJudgedAndGivenAddresses(t *testing.T) {
	s, forbidden := newSite(t, echo), newSite(t, echo)
	asked := make(chan string, 10)
	up := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.RequestURI
		switch r.Header.Get("Proxy-Authorization") {
		case basicAuth("kim", "p@ss"):
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
			splice(conn, r.Host)
		case basicAuth("no", "tunnels"):
			if r.Method == http.MethodConnect {
				w.WriteHeader(http.StatusForbidden)
			}
			_, _ = io.Copy(w, r.Body)
		default:
			w.WriteHeader(http.StatusProxyAuthRequired)
		}
	})
	p := newProxy(t, newGuard(t, map[string][]string{"shop.test": {"127.0.0.1"}}, s.at("127.0.0.1"), up.at("127.0.0.1")))
	page := "http://" + s.at("shop.test") + "/cart"
	failure := func(url string) error {
		_, err := connect(t, p).send("GET", url, "")
		require.Error(t, err)
		return p.Failure(url)
	}

	require.NoError(t, p.SetUpstream("kim:p%40ss@"+up.at("127.0.0.1")))
	assert.Contains(t, connect(t, p).must(t, "GET", page, "").body, s.at("shop.test")+" /cart")
	assert.Equal(t, "CONNECT "+s.at("127.0.0.1"), <-asked)
	assert.ErrorAs(t, failure(forbidden.URL), new(*Refusal))
	assert.Empty(t, asked)

	require.NoError(t, p.SetUpstream("http://no:tunnels@"+up.at("127.0.0.1")))
	assert.Equal(t, "order", connect(t, p).must(t, "POST", page, "order").body)
	assert.Equal(t, []string{"CONNECT " + s.at("127.0.0.1"), "POST " + s.URL + "/cart"}, []string{<-asked, <-asked})

	require.NoError(t, p.SetUpstream(up.URL))
	assert.ErrorContains(t, failure(page), "credentials")

	require.NoError(t, p.SetUpstream(forbidden.URL))
	assert.ErrorContains(t, failure(page), "upstream proxy: "+forbidden.at("127.0.0.1")+" is blocked")
	assert.Zero(t, forbidden.connections.Load())

	err := p.SetUpstream("ftp://kim:hunter2@proxy.test")
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestSOCKSUpstream(t *testing.T) {
	s := newSite(t, echo)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	asked := make(chan []byte, 1)
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		request := make([]byte, 10)
		_, _ = io.ReadFull(conn, request[:3])
		_, _ = conn.Write([]byte{5, 0})
		_, _ = io.ReadFull(conn, request)
		_, _ = conn.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
		asked <- request[3:8]
		splice(conn, s.at("127.0.0.1"))
	}()
	p := newProxy(t, newGuard(t, map[string][]string{"shop.test": {"127.0.0.1"}}, "localhost"))
	require.NoError(t, p.SetUpstream("socks5://"+listener.Addr().String()))
	assert.Contains(t, connect(t, p).must(t, "GET", "http://"+s.at("shop.test")+"/", "").body, "shop.test")
	assert.Equal(t, []byte{1, 127, 0, 0, 1}, <-asked, "an IPv4 address, not a name")
}
