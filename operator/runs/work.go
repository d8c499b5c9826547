package runs

import (
	"context"
	"strconv"

	"porthole/operator/store"
)

// The table of work says, in its keys alone, which runs still need something. One call lists them all.
//
//	TENANT.open.RUN.attended|detached   from before a run's first entry until all is cleared up after its last
//	TENANT.queue.RUN.BYTES              while it waits for a node
//	TENANT.outbox.RUN.SEQ.HOOK          until a webhook is delivered or given up

// ticket stands for a run that has not ended, or has not been cleared up after.
type ticket struct {
	ref
	attended bool
}

func (s *Service) addTicket(ctx context.Context, t ticket) error {
	mode := "detached"
	if t.attended {
		mode = "attended"
	}
	_, err := s.store.Work.Add(ctx, store.TenantKey(t.Tenant, "open", t.ID, mode), nil)
	return err
}

// detach makes a run outlive its readers.
func (s *Service) detach(ctx context.Context, r ref) error {
	if err := s.addTicket(ctx, ticket{ref: r}); err != nil {
		return err
	}
	return s.store.Work.Purge(ctx, store.TenantKey(r.Tenant, "open", r.ID, "attended"))
}

// place is a run's place in the queue.
type place struct {
	ref
	bytes int64
}

func (s *Service) addPlace(ctx context.Context, p place) error {
	_, err := s.store.Work.Add(ctx, store.TenantKey(p.Tenant, "queue", p.ID, strconv.FormatInt(p.bytes, 10)), nil)
	return err
}

// workPattern matches a run's keys of one kind.
func workPattern(r ref, kind string) string { return store.TenantKey(r.Tenant, kind, r.ID, ">") }

// work is a part of the table at one moment. Each tenant's runs are oldest first.
type work struct {
	open    []ticket
	queue   []place
	parcels []parcel
}

func (s *Service) work(ctx context.Context, pattern string) (w work, err error) {
	keys, err := s.store.Work.Keys(ctx, pattern)
	for _, key := range keys {
		tenant, levels := store.SplitKey(key)
		r := ref{tenant, levels[1]}
		number, _ := strconv.ParseInt(levels[2], 10, 64)
		switch levels[0] {
		case "open":
			w.open = append(w.open, ticket{r, levels[2] == "attended"})
		case "queue":
			w.queue = append(w.queue, place{r, number})
		case "outbox":
			w.parcels = append(w.parcels, parcel{hook{r, levels[3]}, uint64(number)})
		}
	}
	return w, err
}
