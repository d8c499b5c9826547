package runs

import (
	"context"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	"porthole/sandbox/guard"
)

// protectStore closes the external NATS servers to runs and webhooks, whatever their guards allow.
// A cluster tells of its other servers as it goes, and their names may move, so it keeps looking.
func (s *Service) protectStore() {
	releases := map[netip.AddrPort]func(){}
	look := func(ctx context.Context) error {
		for _, server := range s.store.Servers() {
			for _, address := range addressesOf(ctx, server) {
				if releases[address] == nil {
					releases[address] = guard.Protect(net.TCPAddrFromAddrPort(address))
				}
			}
		}
		return nil
	}
	_ = look(s.life) // before the first run
	s.tasks.Go(func() {
		s.every(10*time.Second, nil, "look up the store", look)
		for _, release := range releases {
			release()
		}
	})
}

// addressesOf returns nothing for a server whose name does not resolve now.
func addressesOf(ctx context.Context, server string) (addresses []netip.AddrPort) {
	parsed, err := url.Parse(server)
	if err != nil {
		return nil
	}
	port, _ := strconv.ParseUint(parsed.Port(), 10, 16)
	found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", parsed.Hostname())
	for _, ip := range found {
		addresses = append(addresses, netip.AddrPortFrom(ip, uint16(port)))
	}
	return addresses
}
