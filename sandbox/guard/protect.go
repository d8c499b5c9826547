package guard

import (
	"net"
	"net/netip"
	"slices"
	"sync"
)

// protected holds the addresses closed by Protect, by port. Ports belong to the process, and so does this.
var protected = struct {
	sync.RWMutex
	byPort map[uint16][]netip.Addr
}{byPort: map[uint16][]netip.Addr{}}

// Protect closes a TCP address to every Guard in the process, whatever each allows, until release is called.
// An unspecified address closes its port on all of this machine's addresses.
func Protect(addr net.Addr) (release func()) {
	tcp, ok := addr.(*net.TCPAddr)
	if !ok {
		return func() {}
	}
	ip, port := tcp.AddrPort().Addr().Unmap().WithZone(""), tcp.AddrPort().Port()
	if !ip.IsValid() {
		ip = netip.IPv6Unspecified()
	}
	protected.Lock()
	defer protected.Unlock()
	protected.byPort[port] = append(protected.byPort[port], ip)
	return sync.OnceFunc(func() {
		protected.Lock()
		defer protected.Unlock()
		i := slices.Index(protected.byPort[port], ip)
		if protected.byPort[port] = slices.Delete(protected.byPort[port], i, i+1); len(protected.byPort[port]) == 0 {
			delete(protected.byPort, port)
		}
	})
}

func isProtected(addr netip.AddrPort) bool {
	protected.RLock()
	defer protected.RUnlock()
	return slices.ContainsFunc(protected.byPort[addr.Port()], func(ip netip.Addr) bool {
		// Dialling the unspecified address reaches this machine.
		return ip == addr.Addr() || addr.Addr().IsUnspecified() || ip.IsUnspecified() && isLocal(addr.Addr())
	})
}

// isLocal reports whether addr is one of this machine's. Where that cannot be learned, it may be.
func isLocal(addr netip.Addr) bool {
	if addr.IsLoopback() {
		return true
	}
	own, err := net.InterfaceAddrs()
	return err != nil || slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(addr.AsSlice())
	})
}
