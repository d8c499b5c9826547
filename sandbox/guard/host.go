package guard

import (
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

var (
	// hostProfile maps names as browsers do: https://url.spec.whatwg.org/#idna
	hostProfile = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))
	hostPattern = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)
	// A host whose last label is a number is an IPv4 address: https://url.spec.whatwg.org/#ends-in-a-number-checker
	endsInNumber = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)

	errHost = errors.New("the host is not a name or an address")
	errPort = errors.New("the port is not a number from 1 to 65535")
)

// An endpoint is a host in its one canonical spelling, and a port, which is 0 if none was given.
type endpoint struct {
	host string
	port int
}

func (e endpoint) String() string {
	if e.port == 0 {
		return e.host
	}
	return net.JoinHostPort(e.host, strconv.Itoa(e.port))
}

// fixedAddrs returns the addresses of a host that needs no resolver: an address, or localhost (RFC 6761).
func (e endpoint) fixedAddrs() []netip.Addr {
	if addr, err := netip.ParseAddr(e.host); err == nil {
		return []netip.Addr{addr}
	}
	if e.host == "localhost" || strings.HasSuffix(e.host, ".localhost") {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	return nil
}

// parseEndpoint reads HOST[:PORT], alone or within a URL. The authority ends where a browser would end it.
func parseEndpoint(s string) (endpoint, error) {
	if scheme, rest, ok := strings.Cut(s, "://"); ok && !strings.ContainsAny(scheme, `/\?#`) {
		s = rest
	}
	if end := strings.IndexAny(s, `/\?#`); end >= 0 {
		s = s[:end]
	}
	return parseAuthority(s[strings.LastIndex(s, "@")+1:])
}

// parseAuthority reads HOST[:PORT]. An IPv6 address with no port needs no brackets.
func parseAuthority(s string) (endpoint, error) {
	var e endpoint
	if host, port, err := net.SplitHostPort(s); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if port != "" && (err != nil || number == 0) {
			return e, errPort
		}
		s, e.port = host, int(number)
	}
	var err error
	e.host, err = canonicalHost(s)
	return e, err
}

// canonicalHost returns a name in lower-case ASCII with no final dot, or an address in its usual form.
func canonicalHost(host string) (string, error) {
	if addr, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(host, "["), "]")); err == nil {
		return addr.Unmap().WithZone("").String(), nil
	}
	host, err := hostProfile.ToASCII(strings.ToValidUTF8(host, " "))
	if host = strings.TrimSuffix(host, "."); err != nil || !hostPattern.MatchString(host) {
		return "", errHost
	}
	if endsInNumber.MatchString(host) {
		return numericHost(host)
	}
	return host, nil
}

// numericHost reads the old forms of an IPv4 address, such as 2130706433, 0x7f.1 and 0177.0.0.1.
func numericHost(host string) (string, error) {
	parts := strings.Split(host, ".")
	if len(parts) > 4 || strings.Contains(host, "_") {
		return "", errHost
	}
	var address uint32
	for i, part := range parts {
		bits, shift := 8, 24-8*i
		if i == len(parts)-1 {
			bits, shift = 32-8*i, 0
		}
		number, err := strconv.ParseUint(part, 0, bits)
		if err != nil {
			return "", errHost
		}
		address |= uint32(number) << shift
	}
	return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, address))).String(), nil
}

// parseURL returns where an http, https, ws or wss URL leads, with the port that its scheme implies.
func parseURL(rawURL string) (endpoint, error) {
	e, err := parseEndpoint(rawURL)
	if e.port == 0 {
		e.port = 80
		if scheme := schemeOf(rawURL); scheme == "https" || scheme == "wss" {
			e.port = 443
		}
	}
	return e, err
}

func schemeOf(rawURL string) string {
	scheme, _, _ := strings.Cut(rawURL, ":")
	return strings.ToLower(scheme)
}

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
