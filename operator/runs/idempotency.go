package runs

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"porthole/operator/store"
)

// attach returns the run that the request's key belongs to, or store.ErrNotFound if the request is to make it.
//
// A key fixes only the run's ID. If whoever stored it never went on to store the run, the next request with that
// key does so under the same ID, and the log's first entry lets only one of them succeed.
func (a *admission) attach(ctx context.Context) (Run, error) {
	const (
		lead = 2 * time.Second // how long the key's author is left to go on alone
		poll = 10 * time.Millisecond
	)
	for began := time.Now(); ; {
		stored, err := a.s.store.Index.Last(ctx, a.idempotency)
		if err != nil {
			return Run{}, err
		}
		var first listing
		if err := json.Unmarshal(stored.Data, &first); err != nil {
			return Run{}, err
		}
		if first.Fingerprint != a.fingerprint {
			refusal := conflict("idempotency_conflict", "this idempotency key belongs to run %s, which was given another request", first.ID)
			refusal.Field, refusal.RunID = "idempotency_key", first.ID
			return Run{}, refusal
		}
		a.ref.ID, a.keyed = first.ID, true
		last, err := a.s.last(ctx, a.ref)
		if err == nil {
			return a.join(ctx, last)
		}
		if !errors.Is(err, store.ErrNotFound) || time.Since(began) > lead {
			return Run{}, err
		}
		select {
		case <-time.After(poll):
		case <-ctx.Done():
			return Run{}, ctx.Err()
		}
	}
}

// join gives a repeated request what it asks beside the work: its own webhook, and a run that needs no reader.
func (a *admission) join(ctx context.Context, last entry) (Run, error) {
	s := a.s
	if !a.attended() && !last.Head.Status.Ended() {
		if err := s.detach(ctx, a.ref); err != nil {
			return Run{}, err
		}
	}
	if err := s.outbox.join(ctx, a.ref, a.request, a.options.BaseURL); err != nil {
		return Run{}, err
	}
	return s.describe(ctx, a.ref, last)
}

// claimKey gives the request's key to its run, or returns store.ErrConflict.
func (a *admission) claimKey(ctx context.Context) error {
	if a.idempotency == "" || a.keyed {
		return nil
	}
	data, err := json.Marshal(listing{ID: a.ref.ID, Fingerprint: a.fingerprint})
	if err != nil {
		return err
	}
	_, err = a.s.store.Index.Append(ctx, a.idempotency, data, 0)
	return err
}

// door lets one caller at a time through for each name. The zero value is ready.
type door struct {
	taken sync.Map // of a channel that closes when the name is free
}

func (d *door) take(name string) (leave func()) {
	free := make(chan struct{})
	for {
		other, taken := d.taken.LoadOrStore(name, free)
		if !taken {
			return func() {
				d.taken.Delete(name)
				close(free)
			}
		}
		<-other.(chan struct{})
	}
}
