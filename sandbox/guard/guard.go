// Package guard decides where connections may go. It judges the address that is dialled, after the name is
// resolved, so a name that changes its answer gains nothing. It gives that judgement as a dialer, an HTTP client
// and a proxy for one browser, and holds the rule for allowed domains. It never looks at what is sent.
package guard

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// attemptTimeout bounds a connection to one address, so that a name's other addresses get their turn.
const attemptTimeout = 15 * time.Second

// A Guard admits public addresses, and the others that it was told to allow. It is safe for concurrent use.
type Guard struct {
	flag   string
	rules  []rule
	lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)

	admitted sync.Map // by netip.AddrPort
}

// A rule allows a name, whatever it resolves to, or a range. Port 0 is every port.
type rule struct {
	name   string
	prefix netip.Prefix
	port   int
}

// A Refusal is a connection or a page that the rules do not allow. Nothing was sent to it.
type Refusal struct {
	Target string // HOST:PORT for a connection, the host or scheme for a page
	Reason string
	Flag   string // the flag or field that would allow Target; empty if none can
}

func (r *Refusal) Error() string {
	message := r.Target + " is blocked: " + r.Reason
	if strings.HasPrefix(r.Flag, "--") {
		message += fmt.Sprintf("; the server allows it with %s %s", r.Flag, r.Target)
	}
	return message
}

// New returns a Guard that also admits the entries of allow, each HOST[:PORT] or CIDR. Its refusals name flag,
// such as "--allow-network", as the way to add an entry.
func New(allow []string, flag string) (*Guard, error) {
	g := &Guard{flag: "--" + strings.TrimLeft(flag, "-"), lookup: net.DefaultResolver.LookupNetIP}
	for _, entry := range allow {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		rules, err := parseRules(entry)
		if err != nil {
			return nil, fmt.Errorf("%s: %q is not HOST[:PORT] or CIDR: %w", g.flag, entry, err)
		}
		g.rules = append(g.rules, rules...)
	}
	return g, nil
}

func parseRules(entry string) ([]rule, error) {
	if _, bits, ok := strings.Cut(entry, "/"); ok && isDigits(bits) {
		prefix, err := netip.ParsePrefix(entry)
		if prefix.Addr().Is4In6() && prefix.Bits() >= 96 {
			prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
		}
		return []rule{{prefix: prefix.Masked()}}, err
	}
	typed, err := parseEndpoint(entry)
	if err != nil {
		return nil, err
	}
	addrs := typed.fixedAddrs()
	if addrs == nil {
		return []rule{{name: typed.host, port: typed.port}}, nil
	}
	var rules []rule
	for _, addr := range addrs {
		rules = append(rules, rule{prefix: netip.PrefixFrom(addr, addr.BitLen()), port: typed.port})
	}
	return rules, nil
}

// Admit allows one more address until release is called: that of a server which the process itself offers to runs.
func (g *Guard) Admit(addr netip.AddrPort) (release func()) {
	g.admitted.Store(addr, true)
	return func() { g.admitted.Delete(addr) }
}

// Check reports whether a connection to host would be admitted now, without making one.
// The error is a *Refusal, or says why the name did not resolve.
func (g *Guard) Check(ctx context.Context, host string, port int) error {
	_, err := g.resolve(ctx, net.JoinHostPort(strings.Trim(host, "[]"), strconv.Itoa(port)))
	return err
}

// DialContext connects to an admitted address of HOST:PORT. If there is none, the error is a *Refusal.
func (g *Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	var dialer net.Dialer
	return g.dialWith(ctx, address, func(ctx context.Context, addr string) (net.Conn, error) {
		return dialer.DialContext(ctx, network, addr)
	})
}

// Client returns an HTTP client that dials through the guard, follows no redirects and ignores proxy variables.
// Each client has connections of its own: keep it for as long as it is of use.
func (g *Guard) Client() *http.Client {
	transport := newTransport(g.DialContext)
	transport.ForceAttemptHTTP2 = true
	return &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func newTransport(dial func(ctx context.Context, network, address string) (net.Conn, error)) *http.Transport {
	return &http.Transport{
		DialContext:         dial,
		MaxIdleConns:        128,
		MaxIdleConnsPerHost: 32, // what a browser opens to its proxy
		IdleConnTimeout:     time.Minute,
		TLSHandshakeTimeout: attemptTimeout,
	}
}

// dialWith calls connect with each admitted address in turn, and returns the first connection or the first error.
func (g *Guard) dialWith(ctx context.Context, address string, connect func(context.Context, string) (net.Conn, error)) (net.Conn, error) {
	addrs, first := g.resolve(ctx, address)
	for _, addr := range addrs {
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		conn, err := connect(attempt, addr.String())
		cancel()
		if err == nil {
			return conn, nil
		}
		if first == nil {
			first = err
		}
	}
	return nil, first
}

// resolve returns the admitted addresses of HOST:PORT, at least one. IPv4 comes first, as it is less often broken.
func (g *Guard) resolve(ctx context.Context, address string) ([]netip.AddrPort, error) {
	target, err := parseAuthority(address)
	if err != nil {
		return nil, fmt.Errorf("%q is not an address: %w", address, err)
	}
	addrs := target.fixedAddrs()
	if addrs == nil {
		if addrs, err = g.lookup(ctx, "ip", target.host); err != nil {
			return nil, err
		}
	}
	var admitted []netip.AddrPort
	var refusal *Refusal
	for _, addr := range addrs {
		addrPort := netip.AddrPortFrom(addr.Unmap().WithZone(""), uint16(target.port))
		switch r := g.judge(target, addrPort); {
		case r == nil:
			admitted = append(admitted, addrPort)
		case refusal == nil || r.Flag == "":
			refusal = r
		}
	}
	// Where one of a name's addresses is the service itself, trying the others would only hide the reason.
	if refusal != nil && (admitted == nil || refusal.Flag == "") {
		return nil, refusal
	}
	slices.SortStableFunc(admitted, func(a, b netip.AddrPort) int { return a.Addr().BitLen() - b.Addr().BitLen() })
	return admitted, nil
}

// judge returns nil if target may be reached at addr.
func (g *Guard) judge(target endpoint, addr netip.AddrPort) *Refusal {
	if isProtected(addr) {
		return &Refusal{Target: target.String(), Reason: "it is one of the service's own ports"}
	}
	kind := classify(addr.Addr())
	if _, admitted := g.admitted.Load(addr); admitted || kind == public || slices.ContainsFunc(g.rules, func(r rule) bool {
		return (r.port == 0 || r.port == target.port) && (r.name == target.host || r.prefix.Contains(addr.Addr()))
	}) {
		return nil
	}
	return &Refusal{Target: target.String(), Reason: "it is " + kind + " address", Flag: g.flag}
}
