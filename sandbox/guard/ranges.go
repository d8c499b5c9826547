package guard

import "net/netip"

// Kinds of address, worded to stand before "address".
const (
	public    = "a public"
	loopback  = "a loopback"
	private   = "a private"
	linkLocal = "a link-local"
	carrier   = "a carrier-grade NAT"
	multicast = "a multicast"
	reserved  = "a reserved"
)

var (
	// reservedRanges are the rest of IANA's special-purpose registries that the public Internet does not route.
	reservedRanges = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host services
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("192.0.2.0/24"),
		netip.MustParsePrefix("192.88.99.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("198.51.100.0/24"),
		netip.MustParsePrefix("203.0.113.0/24"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/23"), // Teredo among others
		netip.MustParsePrefix("2001:db8::/32"),
		netip.MustParsePrefix("3fff::/20"),
	}
	carrierRange = netip.MustParsePrefix("100.64.0.0/10")
	globalIPv6   = netip.MustParsePrefix("2000::/3")
	nat64        = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour    = netip.MustParsePrefix("2002::/16")
)

// classify says what kind of address addr is. One that carries an IPv4 address is of that address's kind.
func classify(addr netip.Addr) string {
	addr = addr.Unmap().WithZone("")
	switch bytes := addr.As16(); {
	case nat64.Contains(addr):
		return classify(netip.AddrFrom4([4]byte(bytes[12:])))
	case sixToFour.Contains(addr):
		return classify(netip.AddrFrom4([4]byte(bytes[2:6])))
	case addr.IsLoopback():
		return loopback
	case addr.IsPrivate():
		return private
	case addr.IsLinkLocalUnicast():
		return linkLocal
	case addr.IsMulticast():
		return multicast
	case carrierRange.Contains(addr):
		return carrier
	case !addr.Is4() && !globalIPv6.Contains(addr):
		return reserved
	}
	for _, prefix := range reservedRanges {
		if prefix.Contains(addr) {
			return reserved
		}
	}
	return public
}
