package runs

import (
	"context"
	"errors"
	"time"

	"porthole/operator/request"
	"porthole/operator/store"
)

// Delete removes a run and its files, having cancelled it if it is going. Its idempotency key is free again.
func (s *Service) Delete(ctx context.Context, tenant, id string) error {
	r := ref{tenant, id}
	if _, err := s.find(ctx, r); err != nil {
		return err
	}
	if err := s.cancel(ctx, r, "it is being deleted"); err != nil {
		return refusal(id, err)
	}
	s.awaitEnd(ctx, r, closeTime)
	last, err := s.find(ctx, r)
	if err != nil {
		return err
	}
	if !last.Head.Status.Ended() {
		return request.Unavailable("the run has been cancelled and has not ended yet; try again")
	}
	return refusal(id, s.delete(context.WithoutCancel(ctx), r, last, "a caller asked"))
}

func (s *Service) delete(ctx context.Context, r ref, last entry, because string) error {
	header, err := s.header(ctx, r)
	if err != nil {
		return err
	}
	// The key goes first: one that outlived its run would start another under the same ID.
	if header.Idempotency != "" {
		stored, err := s.store.Index.Last(ctx, header.Idempotency)
		if owner, _ := listed(stored); err == nil && owner == r {
			err = s.store.Index.Remove(ctx, stored.Rev)
		}
		if ignoreMissing(err) != nil {
			return err
		}
	}
	if err := s.store.Logs.Purge(ctx, r.key()); err != nil {
		return err
	}
	s.logFor(r).Info().Str("because", because).Msg("run deleted")
	return s.purge(ctx, r, last.Head.Listed)
}

// purge removes what is stored for a run that has no log. Its entries in the index go last, so that whatever
// is cut short is found again when they expire.
func (s *Service) purge(ctx context.Context, r ref, listings []store.Rev) error {
	err := errors.Join(s.store.Files.Purge(ctx, r.key()), s.outbox.drop(ctx, r), s.settle(ctx, r))
	for _, rev := range listings {
		if err == nil {
			err = s.store.Index.Remove(ctx, rev)
		}
	}
	return err
}

// expire deletes the runs that ended longer ago than the retention. It reads the index only as far as that time.
func (s *Service) expire() {
	retention := s.config.Retention
	if retention <= 0 {
		return
	}
	s.every(min(max(retention/4, 100*time.Millisecond), time.Minute), nil, "delete old runs", func(ctx context.Context) error {
		for stored, err := range s.store.Index.Scan(ctx, ">", 0) {
			if err != nil || time.Since(stored.Time) < retention {
				return err
			}
			if err := s.expireOne(ctx, stored); ignoreMissing(err) != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Service) expireOne(ctx context.Context, stored store.Entry) error {
	r, err := listed(stored)
	if err != nil {
		return err
	}
	last, err := s.last(ctx, r)
	switch {
	case errors.Is(err, store.ErrNotFound) && time.Since(stored.Time) > startTime:
		return s.purge(ctx, r, []store.Rev{stored.Rev})
	case err != nil:
		return err
	case !last.Head.Status.Ended(), time.Since(last.Event.Time) < s.config.Retention, time.Now().Before(last.KeptUntil):
		return nil
	}
	// A webhook that is still being tried needs its run.
	if w, err := s.work(ctx, workPattern(r, "outbox")); err != nil || len(w.parcels) > 0 {
		return err
	}
	return s.delete(ctx, r, last, "its retention is over")
}
