package mcp

import (
	"net/netip"
	"slices"
	"strings"

	"porthole/sandbox/guard"
)

// The hosts of a Grant that stand for several.
const (
	// Loopback is localhost, its subdomains and the loopback addresses.
	Loopback = "loopback"
	AnyHost  = "*"
)

// A Grant lets clients write on a host without asking.
type Grant struct {
	Host string `json:"host" jsonschema:"A host, loopback, or * for any"`
	// A grant for one client was given when it asked, and covers that very host.
	Client string `json:"client,omitzero" jsonschema:"The client that it is for. With none it is for all, and covers subdomains too"`
}

// ParseGrants reads hosts as people type them, into grants for every client.
func ParseGrants(hosts []string) (grants []Grant, err error) {
	for _, host := range hosts {
		if host = strings.TrimSpace(host); host != AnyHost {
			domains, err := guard.ParseDomains([]string{host})
			if err != nil {
				return nil, err
			}
			host = domains.String()
		}
		if grant := (Grant{Host: host}); host != "" && !slices.Contains(grants, grant) {
			grants = append(grants, grant)
		}
	}
	return grants, nil
}

// covers reports whether the grant lets a client write on a host, which is as tools.Intent gives it.
func (g Grant) covers(clientID, host string) bool {
	address, err := netip.ParseAddr(host)
	switch {
	case g.Client != "":
		return g.Client == clientID && g.Host == host
	case g.Host == AnyHost:
		return true
	case g.Host == Loopback && err == nil:
		return address.IsLoopback()
	case g.Host == Loopback:
		g.Host = "localhost"
	case address.Is6():
		host = "[" + host + "]"
	}
	if address, err := netip.ParseAddr(g.Host); err == nil && address.Is6() {
		g.Host = "[" + g.Host + "]"
	}
	domains, _ := guard.ParseDomains([]string{g.Host}) // ParseGrants has read it
	return domains.Has(host)
}
