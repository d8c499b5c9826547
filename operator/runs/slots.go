package runs

import (
	"maps"
	"slices"
	"sync"
)

// slots counts this node's browsers, and knows the runs that it is working on.
type slots struct {
	mu       sync.Mutex
	unused   int
	backlog  bool // runs may be waiting, so a new one must not go ahead of them
	running  map[ref]*execution
	busy     int           // executions, and slots that are about to have one
	stopping chan struct{} // closed once no more are given out
	idle     chan struct{} // closed after that, once nothing is busy
}

func newSlots(n int) *slots {
	return &slots{unused: n, running: map[ref]*execution{}, stopping: make(chan struct{}), idle: make(chan struct{})}
}

// take takes a slot for an execution, if there is one.
func (s *slots) take() bool { return s.enter(1, false) }

// takeAhead is take for a run that has not queued.
func (s *slots) takeAhead() bool { return s.enter(1, true) }

// inherit is take for an execution that will be handed the slot of another.
func (s *slots) inherit() bool { return s.enter(0, false) }

func (s *slots) enter(needs int, ahead bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed() || s.unused < needs || ahead && s.backlog {
		return false
	}
	s.unused -= needs
	s.busy++
	return true
}

// release gives a slot back, when its browser has closed.
func (s *slots) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unused++
}

func (s *slots) add(e *execution) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[e.ref] = e
}

// leave ends what take or inherit began.
func (s *slots) leave(e *execution) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running[e.ref] == e {
		delete(s.running, e.ref)
	}
	if s.busy--; s.busy == 0 && s.closed() {
		close(s.idle)
	}
}

func (s *slots) find(r ref) *execution {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running[r]
}

func (s *slots) executions() []*execution {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.running))
}

func (s *slots) free() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.unused > 0 && !s.closed()
}

func (s *slots) setBacklog(backlog bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.backlog = backlog
}

// close gives out no more slots, and returns a channel that closes when every execution has left.
func (s *slots) close() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if close(s.stopping); s.busy == 0 {
		close(s.idle)
	}
	return s.idle
}

func (s *slots) closed() bool { return isClosed(s.stopping) }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
