package guard

import "net/netip"

// Admit allows one more address until release is called: that of a server which the process itself offers to runs.
func (g *Guard) Admit(addr netip.AddrPort) (release func()) {
	g.admitted.Store(addr, true)
	return func() { g.admitted.Delete(addr) }
}
