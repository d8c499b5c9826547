package runs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"strconv"

	"porthole/operator/request"
	"porthole/operator/store"
	"porthole/stream"
)

// The index has these keys. Each entry is a listing, and is written before the entry of the log that vouches for it.
//
//	TENANT.all             every run, as it is accepted
//	TENANT.thread.TOKEN    those of one thread
//	TENANT.ended.STATUS    those that ended so, as they end
//	TENANT.key.TOKEN       the one run of an idempotency key

type listing struct {
	ID          string `json:"id"`
	Fingerprint string `json:"fingerprint,omitzero"`
}

func (s *Service) threadList(tenant, thread string) string {
	return store.TenantKey(tenant, "thread", s.store.Token(thread))
}

func statusList(tenant string, status stream.Status) string {
	return store.TenantKey(tenant, "ended", string(status))
}

func (s *Service) addToIndex(ctx context.Context, list string, r ref) (store.Rev, error) {
	data, err := json.Marshal(listing{ID: r.ID})
	if err != nil {
		return 0, err
	}
	return s.store.Index.Add(ctx, list, data)
}

func listed(stored store.Entry) (ref, error) {
	var l listing
	err := json.Unmarshal(stored.Data, &l)
	tenant, _ := store.SplitKey(stored.Key)
	return ref{tenant, l.ID}, err
}

// Filter says which runs to list.
type Filter struct {
	Status   stream.Status
	ThreadID string
	// Cursor is the Next of the page before.
	Cursor string
	// Limit is 50 unless given, and at most 200.
	Limit int
}

// Page is a part of a list.
type Page struct {
	Runs []Run `json:"runs"`
	// Next is empty on the last page.
	Next string `json:"next_cursor,omitzero"`
}

// candidate is a run that may belong in a list, with its last entry and the cursor that goes on after it.
type candidate struct {
	ref
	last   entry
	cursor string
}

// List returns a tenant's runs, newest first; by an ended status alone, those that ended last come first.
// What it costs depends on the page, and not on how many runs are stored.
func (s *Service) List(ctx context.Context, tenant string, filter Filter) (Page, error) {
	var candidates iter.Seq2[candidate, error]
	switch live := []stream.Status{stream.Queued, stream.Running, stream.Paused, stream.Waiting}; {
	case filter.Status != "" && !filter.Status.Ended() && !slices.Contains(live, filter.Status):
		return Page{}, request.Invalid("status", "status is queued, running, paused, waiting, completed, failed or cancelled, not %.40q", filter.Status)
	case filter.ThreadID != "":
		candidates = s.walkIndex(ctx, s.threadList(tenant, filter.ThreadID), filter.Cursor)
	case filter.Status.Ended():
		candidates = s.walkIndex(ctx, statusList(tenant, filter.Status), filter.Cursor)
	case filter.Status != "":
		candidates = s.walkOpen(ctx, tenant, filter.Cursor)
	default:
		candidates = s.walkIndex(ctx, store.TenantKey(tenant, "all"), filter.Cursor)
	}

	page, cursor := Page{Runs: []Run{}}, ""
	for c, err := range candidates {
		if err != nil {
			return Page{}, refusal("", err)
		}
		if filter.Status != "" && c.last.Head.Status != filter.Status {
			continue
		}
		if len(page.Runs) >= min(cmp.Or(max(filter.Limit, 0), 50), 200) {
			page.Next = cursor
			break
		}
		if run, err := s.describe(ctx, c.ref, c.last); err == nil {
			page.Runs, cursor = append(page.Runs, run), c.cursor
		} else if !errors.Is(err, store.ErrNotFound) {
			return Page{}, refusal("", err)
		}
	}
	return page, nil
}

// walkIndex yields the runs of one list from its end, or from a cursor.
func (s *Service) walkIndex(ctx context.Context, list, cursor string) iter.Seq2[candidate, error] {
	return func(yield func(candidate, error) bool) {
		var stored store.Entry
		var err error
		if cursor == "" {
			stored, err = s.store.Index.Last(ctx, list)
		} else if before, bad := strconv.ParseUint(cursor, 10, 62); bad == nil {
			stored, err = s.store.Index.Previous(ctx, list, store.Rev(before))
		} else {
			err = request.Invalid("cursor", "this is not the next_cursor of a list with the same filter")
		}
		for ; err == nil; stored, err = s.store.Index.Previous(ctx, list, stored.Rev) {
			c := candidate{cursor: strconv.FormatUint(uint64(stored.Rev), 10)}
			if c.ref, err = listed(stored); err == nil {
				c.last, err = s.last(ctx, c.ref)
			}
			if ignoreMissing(err) != nil {
				break
			}
			if slices.Contains(c.last.Head.Listed, stored.Rev) && !yield(c, nil) {
				return
			}
		}
		if ignoreMissing(err) != nil {
			yield(candidate{}, err)
		}
	}
}

// walkOpen yields the runs that have not ended and are older than the cursor.
func (s *Service) walkOpen(ctx context.Context, tenant, cursor string) iter.Seq2[candidate, error] {
	return func(yield func(candidate, error) bool) {
		w, err := s.work(ctx, store.TenantKey(tenant, "open", ">"))
		if err != nil {
			yield(candidate{}, err)
			return
		}
		for _, t := range slices.Backward(w.open) {
			if cursor != "" && t.ID >= cursor {
				continue
			}
			cursor = t.ID
			last, err := s.last(ctx, t.ref)
			if !errors.Is(err, store.ErrNotFound) && (!yield(candidate{t.ref, last, t.ID}, err) || err != nil) {
				return
			}
		}
	}
}
