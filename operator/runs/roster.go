package runs

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"porthole/operator/store"
)

// pulse is what a node tells all nodes. It is not stored.
type pulse struct {
	// Node is set on a node's regular pulse, which renews the leases on the runs that it has Held,
	// and says which have been Read there since the one before.
	Node string `json:"node,omitzero"`
	Held []ref  `json:"held,omitzero"`
	Read []ref  `json:"read,omitzero"`
	// Queued says that a run has joined the queue.
	Queued bool `json:"queued,omitzero"`
}

// roster knows when each run was last held by a node, and last read.
//
// Its clock advances only as the node hears its own pulses come back. So time in which this node was cut off, or
// stood still, counts against nobody, and no two machines' clocks are compared.
type roster struct {
	s        *Service
	topic    store.Topic[pulse, struct{}]
	interval time.Duration

	mu         sync.Mutex
	now        time.Duration
	here       map[ref]int // holds by this node
	held, read map[ref]time.Duration
}

func newRoster(s *Service) *roster {
	const shortest = 20 * time.Millisecond
	return &roster{
		s: s, topic: store.NewTopic[pulse, struct{}](s.store, "pulse"),
		interval: max(min(time.Second, s.config.Limits.Lease/5, max(s.config.Grace, time.Second/2)/5), shortest),
		here:     map[ref]int{}, held: map[ref]time.Duration{}, read: map[ref]time.Duration{},
	}
}

// hold keeps a run's lease until release is called.
func (ro *roster) hold(r ref) (release func()) {
	ro.mu.Lock()
	defer ro.mu.Unlock()
	ro.here[r]++
	return func() {
		ro.mu.Lock()
		defer ro.mu.Unlock()
		if ro.here[r]--; ro.here[r] == 0 {
			delete(ro.here, r)
		}
	}
}

func (ro *roster) holds(r ref) bool {
	ro.mu.Lock()
	defer ro.mu.Unlock()
	return ro.here[r] > 0
}

func (ro *roster) beat() {
	ro.s.every(ro.interval, nil, "send a pulse", func(context.Context) error {
		const most = 5000 // runs in one message
		for read := range slices.Chunk(ro.s.feeds.read(), most) {
			ro.send(pulse{Read: read})
		}
		ro.mu.Lock()
		held := slices.Collect(maps.Keys(ro.here))
		ro.mu.Unlock()
		ro.send(pulse{Node: ro.s.node, Held: held})
		return nil
	})
}

func (ro *roster) send(p pulse) {
	_ = ro.topic.Send(p) // the next one makes up for it
}

func (ro *roster) listen() (stop func(), err error) {
	return ro.topic.Listen(func(p pulse, _ func(struct{}) error) {
		if p.Queued {
			ro.s.slots.setBacklog(true)
			nudge(ro.s.wake)
		}
		ro.mu.Lock()
		defer ro.mu.Unlock()
		if p.Node == ro.s.node {
			ro.now += ro.interval
		}
		for _, r := range p.Held {
			ro.held[r] = ro.now
		}
		for _, r := range p.Read {
			ro.read[r] = ro.now
		}
	})
}

// silence is how long a run has gone without a holder and without a reader, at the least.
type silence struct{ unheld, unread time.Duration }

// silences measures the given runs, counting a new one from now, and forgets all others.
func (ro *roster) silences(open []ticket) map[ref]silence {
	ro.mu.Lock()
	defer ro.mu.Unlock()
	found := make(map[ref]silence, len(open))
	since := func(last map[ref]time.Duration, r ref) time.Duration {
		if _, known := last[r]; !known {
			last[r] = ro.now
		}
		return ro.now - last[r] - ro.interval
	}
	for _, t := range open {
		found[t.ref] = silence{since(ro.held, t.ref), since(ro.read, t.ref)}
	}
	closed := func(r ref, _ time.Duration) bool { _, open := found[r]; return !open }
	maps.DeleteFunc(ro.held, closed)
	maps.DeleteFunc(ro.read, closed)
	return found
}
