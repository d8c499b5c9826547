package runs

import (
	"context"
	"errors"
	"slices"
	"time"

	"porthole/operator/store"
	"porthole/stream"
)

// startTime is longer than any Start can take, with room for clocks that differ.
const startTime = 10 * time.Minute

var (
	errNodeLost  = errors.New("the service stopped while this run was going; it was not started again, because it may have acted already")
	errQueueTime = errors.New("the run waited too long for a browser, and was never started")
	errRestored  = errors.New("the data folder was restored from a copy in which this run was waiting; it was not started, because it may have run since that copy was made")
)

// sweep looks after the runs that nobody else does: those with no reader, and those with no node.
func (s *Service) sweep() {
	checked := map[ref]time.Time{} // when each run's log was last looked at for want of a node
	s.every(s.roster.interval, nil, "look for abandoned runs", func(ctx context.Context) error {
		begun := slices.DeleteFunc(s.slots.executions(), func(e *execution) bool { return !isClosed(e.ready) })
		w, err := s.work(ctx, ">")
		if err != nil {
			return err
		}
		queued := map[ref]bool{}
		for _, p := range w.queue {
			queued[p.ref] = true
		}
		silences, before := s.roster.silences(w.open), checked
		checked = map[ref]time.Time{}
		for _, e := range begun {
			if _, open := silences[e.ref]; !open && !isClosed(e.over) {
				s.chore(e.ref, "check on a run", e.checkEnded)
			}
		}
		for _, t := range w.open {
			quiet, lease := silences[t.ref], s.config.Limits.Lease
			checked[t.ref] = before[t.ref]
			switch {
			// The only node of an embedded store need not wait to learn that no other holds a run.
			case !s.roster.holds(t.ref) && (s.store.Embedded() || quiet.unheld > lease) && (!queued[t.ref] || time.Since(before[t.ref]) > lease):
				checked[t.ref] = time.Now()
				s.chore(t.ref, "end an abandoned run", func(ctx context.Context) error { return s.rescue(ctx, t.ref) })
			case t.attended && quiet.unread > s.config.Grace:
				s.chore(t.ref, "cancel a run with no reader", func(ctx context.Context) error { return s.cancel(ctx, t.ref, "it had no reader") })
			}
		}
		return nil
	})
}

// checkEnded stops a run that another node has ended. One that is paused would not write, and so not learn of it.
func (e *execution) checkEnded(ctx context.Context) error {
	last, err := e.s.last(ctx, e.ref)
	// Only this node's own Done event keeps the browser.
	if errors.Is(err, store.ErrNotFound) || last.Head.Status.Ended() && last.KeptUntil.IsZero() {
		e.stop(errFenced)
	}
	return err
}

// chore does something for a run in the background, unless the same is being done already.
// One that fails comes up again at a later sweep.
func (s *Service) chore(r ref, what string, do func(context.Context) error) {
	name := what + r.key()
	if _, busy := s.chores.LoadOrStore(name, nil); busy {
		return
	}
	s.tasks.Go(func() {
		defer s.chores.Delete(name)
		if err := ignoreMissing(do(s.life)); err != nil && s.life.Err() == nil {
			s.logFor(r).Warn().Err(err).Msg("could not " + what)
		}
	})
}

// rescue does whatever is left to do for a run that no node has been heard to hold.
func (s *Service) rescue(ctx context.Context, r ref) error {
	last, err := s.last(ctx, r)
	switch {
	case errors.Is(err, store.ErrNotFound) && time.Since(r.made()) > startTime:
		return s.purge(ctx, r, nil)
	case err != nil:
		return err
	case last.Head.Status.Ended():
		return s.settle(ctx, r)
	case last.Head.Status == stream.Queued && s.restored(r):
		err = s.endWithoutNode(ctx, r, last.rev, errRestored)
	case last.Head.Status == stream.Queued && time.Since(r.made()) > s.config.Limits.QueueTime:
		err = s.endWithoutNode(ctx, r, last.rev, errQueueTime)
	case last.Head.Status != stream.Queued && !s.alive(ctx, r, last.Head.Node):
		err = s.endWithoutNode(ctx, r, last.rev, errNodeLost)
	}
	if errors.Is(err, store.ErrConflict) { // somebody has it after all
		return nil
	}
	return err
}

// alive asks a node whether it has a run. It may have claimed it since its last pulse.
func (s *Service) alive(ctx context.Context, r ref, node string) bool {
	if node == s.node {
		return s.roster.holds(r)
	}
	ctx, cancel := context.WithTimeout(ctx, s.config.Limits.Lease/2)
	defer cancel()
	_, err := s.command(ctx, node, command{Op: opProbe, Run: r})
	return err == nil
}

// restored reports whether a run came with a copy of the data folder.
func (s *Service) restored(r ref) bool { return r.made().Before(s.store.Copied()) }
