package mcp

import (
	"context"
	"slices"
	"time"

	"porthole/operator/request"
)

// A tenant has its own switch, grants and clients. It is guarded by Service.mu.
type tenant struct {
	off       bool
	grants    []Grant
	clients   []*client
	approvals []*approval

	version int64
	changed chan struct{} // closed and replaced at each change

	watchers int // dashboards that are waiting for a change
	watched  time.Time
}

// tenant needs s.mu.
func (s *Service) tenant(name string) *tenant {
	if s.tenants[name] == nil {
		s.tenants[name] = &tenant{
			grants:  append([]Grant{{Host: Loopback}}, s.config.Writes...),
			version: time.Now().UnixMilli(), // so that none from before a restart is taken for it
			changed: make(chan struct{}),
		}
	}
	return s.tenants[name]
}

func (t *tenant) change() {
	t.version++
	close(t.changed)
	t.changed = make(chan struct{})
}

// attended reports whether a dashboard is open, which between two of its calls is not waiting.
func (t *tenant) attended() bool {
	const betweenCalls = 5 * time.Second
	return t.watchers > 0 || time.Since(t.watched) < betweenCalls
}

// State is how one tenant's controls stand.
type State struct {
	Version   int64      `json:"version" jsonschema:"Changes whenever the rest does"`
	Enabled   bool       `json:"enabled" jsonschema:"Whether clients may call tools"`
	Clients   []Client   `json:"clients"`
	Grants    []Grant    `json:"grants"`
	Approvals []Approval `json:"approvals" jsonschema:"Writes that wait for a person"`
}

// Client describes one that is connected.
type Client struct {
	ID   string `json:"id"`
	Name string `json:"name" jsonschema:"What it calls itself"`
}

// State returns a tenant's controls. If they are still at the version given, it waits for a change or for ctx to end,
// and meanwhile counts as a person who can be asked.
func (s *Service) State(ctx context.Context, tenant string, version int64) State {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tenant(tenant)
	if changed := t.changed; t.version == version && !s.closed {
		t.watchers++
		s.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		s.mu.Lock()
		t.watchers--
		t.watched = time.Now()
	}
	state := State{Version: t.version, Enabled: !t.off, Clients: []Client{}, Grants: append([]Grant{}, t.grants...), Approvals: []Approval{}}
	for _, c := range t.clients {
		if !c.away {
			state.Clients = append(state.Clients, Client{ID: c.id, Name: c.name})
		}
	}
	for _, a := range t.approvals {
		state.Approvals = append(state.Approvals, a.Approval)
	}
	return state
}

// Switch turns a tenant's MCP tools on or off. Off also stops the calls that are under way; browsers stay open.
func (s *Service) Switch(tenant string, on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tenant(tenant)
	if t.off = !on; t.off {
		for _, c := range t.clients {
			c.interruptLocked(errSwitchedOff)
		}
	}
	t.change()
}

// Allow lets all of a tenant's clients write on a host and its subdomains.
func (s *Service) Allow(tenant, host string) error {
	grants, err := ParseGrants([]string{host})
	if err != nil {
		return request.Invalid("host", "%v", err)
	}
	if len(grants) == 0 {
		return request.Invalid("host", "host is empty: give one such as example.com")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tenant(tenant).grant(grants[0])
	return nil
}

// grant adds a grant, which answers the approvals that it covers.
func (t *tenant) grant(g Grant) {
	if !slices.Contains(t.grants, g) {
		t.grants = append(t.grants, g)
	}
	for _, a := range t.approvals {
		if g.covers(a.Client, a.Action.Host) {
			a.decide(true)
		}
	}
	t.change()
}

// Revoke takes a grant back, so that the next write there is asked for again. Revoking twice is fine.
func (s *Service) Revoke(tenant string, grant Grant) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tenant(tenant)
	t.grants = slices.DeleteFunc(t.grants, func(g Grant) bool { return g == grant })
	t.change()
}
