package runs

import (
	"context"
	"errors"
	"sync"

	"porthole/operator/store"
	"porthole/stream"
)

// backlog is how many entries may wait for the store before whoever adds one waits too.
const backlog = 256

var (
	errFenced = errors.New("the run was ended by another node")
	errEnded  = errors.New("the run has ended")
)

// journal writes the log of a run that this node owns. Entries are stored in order behind their authors' backs,
// so that a step does not wait for the disk; flush waits for them.
type journal struct {
	s    *Service
	ref  ref
	lost func(error) // hears that the log can take no more

	mu      sync.Mutex
	changed *sync.Cond
	head    head    // after the last entry that was added
	pending []draft // the first is being stored
	stored  story
	added   int
	written int
	err     error
}

// draft is an entry that waits, with the step of the trace that must be stored first.
type draft struct {
	entry
	step []byte
}

func newJournal(s *Service, r ref, stored story, lost func(error)) *journal {
	j := &journal{s: s, ref: r, lost: lost, head: stored.head, stored: stored}
	j.changed = sync.NewCond(&j.mu)
	return j
}

// emit adds an event, which must be redacted.
func (j *journal) emit(event stream.Event) error {
	return j.add(func(h *head) draft { return draft{entry: h.next(j.ref, event)} })
}

// note adds an entry that is no event.
func (j *journal) note(d draft) error {
	return j.add(func(h *head) draft {
		d.Head = *h
		return d
	})
}

func (j *journal) add(compose func(*head) draft) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	for len(j.pending) >= backlog && j.err == nil {
		j.changed.Wait()
	}
	if j.err != nil {
		return j.err
	}
	j.added++
	if j.pending = append(j.pending, compose(&j.head)); len(j.pending) == 1 {
		go j.write()
	}
	return nil
}

// write stores entries until none is pending.
func (j *journal) write() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for len(j.pending) > 0 {
		d, after := j.pending[0], j.stored.rev
		j.mu.Unlock()
		stored, err := j.store(d, after)
		j.mu.Lock()
		if errors.Is(err, store.ErrConflict) {
			err = errFenced
		}
		if err != nil {
			j.err, j.pending = err, nil
			j.lost(err)
		} else {
			j.stored.add(stored)
			j.pending = j.pending[1:]
			j.written++
		}
		j.changed.Broadcast()
	}
}

func (j *journal) store(d draft, after store.Rev) (_ entry, err error) {
	ctx := j.s.life
	if d.step != nil {
		if d.Step, err = j.s.putAtLast(ctx, j.ref, d.step); err != nil {
			return entry{}, err
		}
	}
	d.rev, err = j.s.appendAtLast(ctx, j.ref, d.entry, after)
	return d.entry, err
}

// flush waits until all that has been added is stored, and returns the story so far.
func (j *journal) flush(ctx context.Context) (story, error) {
	defer context.AfterFunc(ctx, func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.changed.Broadcast()
	})()
	j.mu.Lock()
	defer j.mu.Unlock()
	for goal := j.added; j.written < goal; j.changed.Wait() {
		if j.err != nil {
			return story{}, j.err
		}
		if ctx.Err() != nil {
			return story{}, context.Cause(ctx)
		}
	}
	return j.stored, nil
}

// close is flush after which nothing more can be added.
func (j *journal) close() (story, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for len(j.pending) > 0 {
		j.changed.Wait()
	}
	err := j.err
	j.err = errEnded
	return j.stored, err
}

// current returns the head after the last entry that was added.
func (j *journal) current() head {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.head
}
