//go:build e2e || soak

package faults

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"porthole/stream"
)

var (
	rounds = flag.Int("rounds", defaultRounds, "how many times to kill")
	seed   = flag.Uint64("seed", 1, "chooses the moments and the victims")
	within = flag.Duration("within", time.Hour, "begin no round after this long")
)

func TestKillingTheSingleService(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	n := newNode(t, s)
	n.start()
	havoc(t, s, []*node{n}, func(int, *rand.Rand) (*process, func()) { return n.process, n.revive })
}

func TestKillingANodeOrANATSServer(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	c := startCluster(t, s, "1", "1")
	havoc(t, s, c.nodes, func(round int, dice *rand.Rand) (*process, func()) {
		if round%2 == 0 {
			n := c.nodes[dice.IntN(len(c.nodes))]
			return n.process, n.revive
		}
		server := c.servers[dice.IntN(len(c.servers))]
		return server, func() {
			server.start()
			for _, other := range c.servers {
				other.awaitReady()
			}
		}
	})
}

// havoc kills one process in each round, while two purchases are under way. It does not wait for them to end,
// so a later round may also hit whoever is clearing up after an earlier one.
func havoc(t *testing.T, s *site, nodes []*node, choose func(round int, dice *rand.Rand) (victim *process, revive func())) {
	dice, began := rand.New(rand.NewPCG(*seed, uint64(len(nodes)))), time.Now()
	anyNode := func() *node { return nodes[dice.IntN(len(nodes))] }
	var purchases []*purchase
	for round := 0; round < *rounds && time.Since(began) < *within; round++ {
		victim, revive := choose(round, dice)
		m := newMoment(round, dice)
		for i := range 2 {
			buyer := fmt.Sprintf("buyer-%d-%d", round, i)
			s.onOrder.Store(buyer, m.order)
			purchases = append(purchases, s.buy(buyer, anyNode().Client, anyNode().Client, m.event))
		}
		await(t, fmt.Sprint("the moment of round ", round), m.due)
		victim.kill()
		t.Logf("round %d: killed %s", round, victim.health)
		close(m.passed)
		revive()
	}

	outcomes := map[string]int{}
	for _, p := range purchases {
		outcomes[p.audit(anyNode().Client)]++
	}
	t.Logf("%d rounds with seed %d in %s: %v", len(purchases)/2, *seed, time.Since(began).Round(time.Second), outcomes)
	if len(nodes) == 1 {
		assert.NotZero(t, outcomes[unconfirmed], "the first round kills between an order and its answer")
	}
}

// A moment is when a round's victim dies: as the shop takes an order, or a little after a number of events.
// Counting events keeps the moments spread over a run's life, however slow the machine.
type moment struct {
	atOrder     bool
	eventsLeft  atomic.Int32
	runsLeft    atomic.Int32
	strike      func()
	due, passed chan struct{}
}

func newMoment(round int, dice *rand.Rand) *moment {
	const eventsOfARun = 12
	m := &moment{atOrder: round%5 == 0, due: make(chan struct{}), passed: make(chan struct{})}
	delay, events := time.Duration(dice.Int64N(int64(40*time.Millisecond))), dice.Int32N(2*eventsOfARun)
	m.strike = sync.OnceFunc(func() { time.AfterFunc(delay, func() { close(m.due) }) })
	m.runsLeft.Store(2)
	if m.eventsLeft.Store(events); events < 2 && !m.atOrder { // while the runs are being accepted
		m.strike()
	}
	return m
}

func (m *moment) event(event stream.Event) {
	if !m.atOrder && m.eventsLeft.Add(-1) <= 0 || event.Type == stream.Done && m.runsLeft.Add(-1) == 0 {
		m.strike()
	}
}

func (m *moment) order() {
	if m.atOrder {
		m.strike()
		<-m.passed
	}
}
