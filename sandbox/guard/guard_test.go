package guard

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// newGuard returns a Guard whose resolver knows only the given names, so that no test asks a real one.
func newGuard(t testing.TB, names map[string][]string, allow ...string) *Guard {
	g, err := New(allow, "--allow-network")
	require.NoError(t, err)
	g.lookup = func(_ context.Context, _, host string) (addrs []netip.Addr, err error) {
		for _, addr := range names[host] {
			addrs = append(addrs, netip.MustParseAddr(addr))
		}
		if addrs == nil {
			err = &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
		}
		return addrs, err
	}
	return g
}

// A site is a server on loopback that counts its connections.
type site struct {
	*httptest.Server
	port        int
	connections atomic.Int32
}

func newSite(t *testing.T, handler http.HandlerFunc) *site {
	s := &site{Server: httptest.NewUnstartedServer(handler)}
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	s.Start()
	t.Cleanup(s.Close)
	s.port = s.Listener.Addr().(*net.TCPAddr).Port
	return s
}

func (s *site) at(host string) string { return net.JoinHostPort(host, strconv.Itoa(s.port)) }

func TestClassify(t *testing.T) {
	for kind, addrs := range map[string][]string{
		public:    {"93.184.216.34", "172.32.0.1", "100.128.0.1", "2606:4700::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822", "2002:5db8:d822::1"},
		loopback:  {"127.0.0.1", "127.255.0.9", "::1", "::ffff:127.0.0.1", "64:ff9b::7f00:1", "2002:7f00:1::"},
		private:   {"10.0.0.1", "172.31.255.255", "192.168.1.1", "fc00::1", "fd00:ec2::254", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:c0a8:101::1"},
		linkLocal: {"169.254.169.254", "fe80::1", "fe80::1%eth0", "64:ff9b::a9fe:a9fe"},
		carrier:   {"100.64.0.1", "100.100.100.200", "::ffff:100.127.255.255"},
		multicast: {"224.0.0.1", "239.255.255.250", "ff02::1"},
		reserved: {
			"0.0.0.0", "0.1.2.3", "192.0.0.192", "192.0.2.1", "198.19.0.1", "203.0.113.9", "240.0.0.1", "255.255.255.255", "168.63.129.16",
			"::", "::127.0.0.1", "::ffff:0:7f00:1", "64:ff9b:1::1", "100::1", "2001::1", "2001:db8::1", "fec0::1",
		},
	} {
		for _, addr := range addrs {
			assert.Equal(t, kind, classify(netip.MustParseAddr(addr)), addr)
		}
	}
}

// Check resolves and judges, and dials nothing.
func TestCheck(t *testing.T) {
	names := map[string][]string{"wiki.corp": {"10.1.2.3"}, "other.corp": {"10.1.2.3"}, "example.com": {"93.184.216.34"}}
	for _, c := range []struct {
		allow, host string
		port        int
		admitted    bool
	}{
		{"", "example.com", 443, true},
		{"", "wiki.corp", 443, false},
		{"", "localhost", 80, false},
		{"", "app.LOCALHOST.", 80, false},
		{"", "2130706433", 80, false},
		{"", "0x7f.1", 80, false},
		{"", "0177.0.0.1", 80, false},
		{"", "１２７。0。0。1", 80, false},
		{"", "[::ffff:7f00:1]", 80, false},
		{"Wiki.Corp", "wiki.corp.", 443, true},
		{"wiki.corp", "other.corp", 443, false},
		{"https://wiki.corp:8443/", "wiki.corp", 8443, true},
		{"wiki.corp:8443", "wiki.corp", 443, false},
		{"10.1.0.0/16", "other.corp", 80, true},
		{"10.1.2.9/16", "::ffff:10.1.0.1", 80, true},
		{"10.2.0.0/16", "other.corp", 80, false},
		{"localhost", "127.0.0.1", 80, true},
		{"localhost", "::1", 80, true},
		{"localhost", "127.0.0.2", 80, false},
		{"localhost:3000", "localhost", 3001, false},
		{" 127.0.0.1 ", "localhost", 80, true},
		{"[::1]:80", "::1", 80, true},
		{"fd00::/8", "fd12::1", 80, true},
	} {
		err := newGuard(t, names, c.allow).Check(t.Context(), c.host, c.port)
		if c.admitted {
			assert.NoError(t, err, "%+v", c)
			continue
		}
		var refusal *Refusal
		require.ErrorAs(t, err, &refusal, "%+v", c)
		assert.ErrorContains(t, err, "--allow-network "+refusal.Target)
		assert.NoError(t, newGuard(t, names, refusal.Target).Check(t.Context(), c.host, c.port), "the advice must work: %+v", c)
	}
}

func TestNewRefusesWhatItCannotRead(t *testing.T) {
	for _, entry := range []string{"10.0.0.0/33", "host:http", "host:70000", "*", "two words", "10.0.0.256", "name/8"} {
		_, err := New([]string{entry}, "allow-webhook")
		assert.ErrorContains(t, err, "--allow-webhook: "+strconv.Quote(entry))
	}
}

func TestANameThatChangesItsAnswerGainsNothing(t *testing.T) {
	s := newSite(t, http.NotFound)
	names := map[string][]string{"turncoat.test": {"127.0.0.2"}}
	g := newGuard(t, names, "127.0.0.2")
	require.NoError(t, g.Check(t.Context(), "turncoat.test", s.port))

	names["turncoat.test"] = []string{"127.0.0.1"}
	_, err := g.DialContext(t.Context(), "tcp", s.at("turncoat.test"))
	assert.ErrorContains(t, err, "loopback")
	assert.Zero(t, s.connections.Load())
}

func TestOwnPortsStayClosedThoughAllowed(t *testing.T) {
	g := newGuard(t, map[string][]string{"self.test": {"127.0.0.1"}}, "0.0.0.0/0", "::/0", "self.test")
	for bound, hosts := range map[string][]string{
		"127.0.0.1": {"127.0.0.1", "localhost", "self.test", "0.0.0.0", "::ffff:127.0.0.1"},
		"::":        {"127.0.0.1", "127.0.0.9", "::1"},
	} {
		release := Protect(&net.TCPAddr{IP: net.ParseIP(bound), Port: 7380})
		for _, host := range hosts {
			err := g.Check(t.Context(), host, 7380)
			require.ErrorContains(t, err, "own ports", host)
			assert.NotContains(t, err.Error(), "--allow-network")
			assert.NoError(t, g.Check(t.Context(), host, 7381))
		}
		assert.NoError(t, g.Check(t.Context(), "93.184.216.34", 7380))
		release()
		release()
		assert.NoError(t, g.Check(t.Context(), "127.0.0.1", 7380))
	}
}

func TestClientFollowsNoRedirect(t *testing.T) {
	next := newSite(t, http.NotFound)
	first := newSite(t, http.RedirectHandler(next.URL, http.StatusFound).ServeHTTP)
	client := newGuard(t, nil, first.at("localhost")).Client()
	defer client.CloseIdleConnections()

	response, err := client.Get(first.URL)
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, http.StatusFound, response.StatusCode)

	_, err = client.Get(next.URL) //nolint:bodyclose // it fails
	assert.ErrorAs(t, err, new(*Refusal))
	assert.Zero(t, next.connections.Load())
}

func FuzzAddressRules(f *testing.F) {
	for _, seed := range []string{"localhost", "10.0.0.0/8", "[::1]:80", "0x7f.1", "::ffff:10.0.0.0/104", "http://a@b:1/", "bücher.example.", "fe80::1%eth0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, entry string) {
		_, _ = New([]string{entry}, "--allow-network")
		if e, err := parseEndpoint(entry); err == nil {
			again, err := parseEndpoint(e.String())
			require.NoError(t, err)
			require.Equal(t, e, again, "the canonical form must be stable")
		}
	})
}
