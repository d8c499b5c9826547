package runs

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"porthole/operator/store"
	"porthole/stream"
)

const (
	// backlog is how many drafts may wait for the store before whoever adds one waits too.
	backlog = 256
	// holdTime is how long an event waits for the intent that may follow it: about as long as finding an element takes.
	holdTime = 5 * time.Millisecond
)

var (
	errFenced = errors.New("the run was ended by another node")
	errEnded  = errors.New("the run has ended")
)

// journal writes the log of a run that this node owns. Entries are stored in order behind their authors' backs,
// so that a step does not wait for the disk; flush waits for them. Each entry costs a sync, so drafts share one
// where they can, and a write waits for one sync only.
type journal struct {
	s    *Service
	ref  ref
	lost func(error) // hears that the log can take no more

	mu      sync.Mutex
	changed *sync.Cond
	head    head    // after the last entry that was added
	pending []draft // until they are stored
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

// merge returns the first drafts as one, and how many it stands for. An entry holds one event and one step at most,
// and nothing that follows an intent.
func merge(drafts []draft) (d draft, count int) {
	for _, next := range drafts {
		if d.Intent != nil || d.Event != nil && next.Event != nil || d.step != nil && next.step != nil {
			break
		}
		d.Head, d.Event, d.Intent, d.Files = next.Head, cmp.Or(d.Event, next.Event), next.Intent, append(d.Files, next.Files...)
		if count++; next.step != nil {
			d.step = next.step
		}
	}
	return d, count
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
	j.changed.Broadcast()
	return nil
}

// write stores entries until none is pending.
func (j *journal) write() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for len(j.pending) > 0 {
		j.hold()
		d, drafts := merge(j.pending)
		after := j.stored.rev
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
			j.pending = j.pending[drafts:]
			j.written += drafts
		}
		j.changed.Broadcast()
	}
}

// hold waits a moment for another draft, if the only one is an event that a write often follows. It needs the lock.
func (j *journal) hold() {
	if event := j.pending[0].Event; event == nil || event.Type != stream.Thoughts && event.Type != stream.Action {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), holdTime)
	defer cancel()
	j.await(ctx, func() bool { return len(j.pending) > 1 })
}

// await returns when a condition holds or ctx has ended. It needs the lock, and lets go of it meanwhile.
func (j *journal) await(ctx context.Context, holds func() bool) {
	defer context.AfterFunc(ctx, func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.changed.Broadcast()
	})()
	for !holds() && ctx.Err() == nil {
		j.changed.Wait()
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

// flush waits until all that has been added is stored.
func (j *journal) flush(ctx context.Context) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	goal := j.added
	j.await(ctx, func() bool { return j.written >= goal || j.err != nil })
	if j.written >= goal {
		return nil
	}
	return cmp.Or(j.err, context.Cause(ctx))
}

// close is flush after which nothing more can be added. It returns all that is stored.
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
