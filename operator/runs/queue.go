package runs

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"porthole/operator/request"
	"porthole/operator/store"
	"porthole/stream"
)

// enqueue stores the run and its sealed request for whichever node has a slot first.
func (a *admission) enqueue(ctx context.Context) (Run, error) {
	s, r := a.s, a.ref
	p := place{r, int64(len(a.request.Task))}
	for _, file := range a.request.Files {
		p.bytes += int64(len(file.Content))
	}
	defer s.door.take(store.TenantKey(r.Tenant, "queue"))() // so that this node keeps the limit exactly
	if err := s.checkQueue(ctx, p); err != nil {
		return Run{}, err
	}
	first, err := a.record(ctx, "", a.seal, func(ctx context.Context) error { return s.addPlace(ctx, p) })
	if err != nil {
		return Run{}, err
	}
	// If this is not stored, a node has claimed the run already, or readers see only that it has not begun.
	h := first.Head
	_, _ = s.append(ctx, r, h.next(r, stream.Event{Type: stream.StatusChanged, Status: stream.Queued}), first.rev)
	s.slots.setBacklog(true)
	s.roster.send(pulse{Queued: true})
	return newRun(r, first.Header, first), nil
}

func (s *Service) checkQueue(ctx context.Context, p place) error {
	w, err := s.work(ctx, store.TenantKey(p.Tenant, "queue", ">"))
	if err != nil {
		return err
	}
	waiting, bytes := 0, p.bytes
	for _, other := range w.queue {
		if other.ref != p.ref && !s.roster.holds(other.ref) {
			waiting, bytes = waiting+1, bytes+other.bytes
		}
	}
	var refusal *request.Refusal
	switch {
	case waiting >= s.config.MaxQueue:
		refusal = request.Refuse(http.StatusTooManyRequests, "queue_full", "every browser is busy and %d runs are waiting, which is --max-queue; try again later", waiting)
	case bytes > s.config.Limits.QueueBytes:
		refusal = request.Refuse(http.StatusTooManyRequests, "queue_full", "the runs that are waiting hold too many files (over %d MiB); try again later", s.config.Limits.QueueBytes>>20)
	default:
		return nil
	}
	s.log.Warn().Str("tenant", p.Tenant).Int("waiting", waiting).Msg("the queue is full, and a run was refused")
	refusal.RetryAfter = 10 * time.Second
	return refusal
}

// schedule gives this node's free slots to runs that wait.
func (s *Service) schedule() {
	if s.config.MaxRuns == 0 {
		return
	}
	var fair fairness
	s.every(time.Second, s.wake, "read the queue", func(ctx context.Context) error {
		if !s.slots.free() {
			return nil
		}
		w, err := s.work(ctx, ">")
		if err != nil {
			return err
		}
		for fair.see(w); ; {
			r, ok := fair.next()
			if s.slots.setBacklog(ok); !ok {
				return nil
			}
			if s.roster.holds(r) || s.restored(r) { // a sweep ends the latter
				continue
			}
			if !s.slots.take() {
				return nil
			}
			if claimed, err := s.claim(ctx, r); claimed {
				fair.serve(r.Tenant)
			} else if err != nil {
				s.logFor(r).Warn().Err(err).Msg("could not claim a run")
			}
		}
	})
}

// claim starts a waiting run in a slot that has been taken for it, or gives the slot back.
func (s *Service) claim(ctx context.Context, r ref) (claimed bool, err error) {
	e := s.newExecution(r)
	st, err := s.read(ctx, r)
	if err == nil && st.head.Status == stream.Queued {
		h := st.head
		h.Node = s.node
		running := h.next(r, stream.Event{Type: stream.StatusChanged, Status: stream.Running})
		if running.rev, err = s.append(ctx, r, running, st.rev); err == nil {
			st.add(running)
			s.logFor(r).Info().Int64("waited_ms", time.Since(st.header.Created).Milliseconds()).Msg("run left the queue")
			go e.run(nil, st)
			return true, nil
		}
	}
	e.abandon()
	if errors.Is(err, store.ErrConflict) || errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return false, err
}

// takeOrder returns a claimed run's request, and erases it from the store with its place in the queue.
func (s *Service) takeOrder(ctx context.Context, r ref) (o order, err error) {
	err = s.insist(ctx, r, func() (err error) {
		o, _, err = s.requests.Get(ctx, r.Tenant, r.ID)
		return err
	})
	s.chore(r, "erase a request", func(ctx context.Context) error { return s.dequeue(ctx, r) })
	return o, err
}

func (s *Service) dequeue(ctx context.Context, r ref) error {
	if err := s.store.Work.Purge(ctx, workPattern(r, "queue")); err != nil {
		return err
	}
	return ignoreMissing(s.requests.Delete(ctx, r.Tenant, r.ID))
}

func ignoreMissing(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// fairness orders the queue: first the tenant with the fewest runs going on any node, then the one that this
// node served longest ago, and within a tenant the oldest run.
type fairness struct {
	waiting map[string][]ref
	going   map[string]int
	served  map[string]int // the turn on which each was last served
	turn    int
}

func (f *fairness) see(w work) {
	f.waiting, f.going = map[string][]ref{}, map[string]int{}
	for _, t := range w.open {
		f.going[t.Tenant]++
	}
	for _, p := range w.queue {
		f.going[p.Tenant]--
		f.waiting[p.Tenant] = append(f.waiting[p.Tenant], p.ref)
	}
}

// next takes a run out of the queue that was last seen.
func (f *fairness) next() (ref, bool) {
	if len(f.waiting) == 0 {
		return ref{}, false
	}
	tenant := slices.MinFunc(slices.Collect(maps.Keys(f.waiting)), func(a, b string) int {
		return cmp.Or(cmp.Compare(f.going[a], f.going[b]), cmp.Compare(f.served[a], f.served[b]), cmp.Compare(f.waiting[a][0].ID, f.waiting[b][0].ID))
	})
	r := f.waiting[tenant][0]
	if f.waiting[tenant] = f.waiting[tenant][1:]; len(f.waiting[tenant]) == 0 {
		delete(f.waiting, tenant)
	}
	return r, true
}

func (f *fairness) serve(tenant string) {
	if f.served == nil {
		f.served = map[string]int{}
	}
	f.turn++
	f.served[tenant] = f.turn
	f.going[tenant]++
}
