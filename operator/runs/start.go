package runs

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"porthole/operator/request"
	"porthole/operator/store"
	"porthole/stream"
)

// StartOptions say how a request arrived.
type StartOptions struct {
	// BaseURL is where the caller reaches the service. It comes back in each Delivery.
	BaseURL string
	// Attended says that the run was started by a stream, and so ends with its readers unless it is detached.
	Attended bool
}

// Start accepts a request that package request has read, or returns the run that its idempotency key already has.
// Its span joins the trace that ctx is in.
// The run is stored when Start returns. It may start even if the store then fails to say so.
func (s *Service) Start(ctx context.Context, tenant string, req *request.Request, options StartOptions) (Run, error) {
	// A caller who hangs up must not leave half a run.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	run, err := s.start(ctx, tenant, req, options)
	return run, refusal(run.ID, err)
}

func (s *Service) start(ctx context.Context, tenant string, req *request.Request, options StartOptions) (Run, error) {
	a := &admission{s: s, ref: ref{tenant, uuid.Must(uuid.NewV7()).String()}, request: req, options: options}
	if req.IdempotencyKey != "" {
		a.idempotency = store.TenantKey(tenant, "key", s.store.Token(req.IdempotencyKey))
		a.fingerprint = s.store.Token(req.Fingerprint())
		defer s.door.take(a.idempotency)()
		if run, err := a.attach(ctx); !errors.Is(err, store.ErrNotFound) {
			return run, err
		}
	}
	var err error
	if a.plan, err = s.plan(ctx, tenant, order{Request: req}); err != nil {
		return Run{}, err
	}
	if err := s.store.Ready(); err != nil {
		return Run{}, err
	}
	for {
		run, err := a.admit(ctx)
		if !errors.Is(err, store.ErrConflict) || a.idempotency == "" {
			return run, err
		}
		// Another node was given the same key at the same moment.
		if run, err := a.attach(ctx); !errors.Is(err, store.ErrNotFound) {
			return run, err
		}
	}
}

// admission is one request on its way into the store.
type admission struct {
	s       *Service
	ref     ref
	request *request.Request
	plan    *plan // nil until the request is known to be new
	options StartOptions
	// idempotency is the request's key in the index, and keyed says that it is stored.
	idempotency, fingerprint string
	keyed                    bool
}

func (a *admission) attended() bool { return a.options.Attended && !a.request.Detach }

// admit finds the run a place: a slot on this node, the node that holds its browser, or the queue.
func (a *admission) admit(ctx context.Context) (Run, error) {
	s := a.s
	if s.slots.closed() {
		return Run{}, request.Unavailable("the service is stopping; try again")
	}
	if from := a.request.ContinueFrom; from != "" {
		return a.carryOn(ctx, ref{a.ref.Tenant, from})
	}
	if !s.slots.takeAhead() {
		return a.enqueue(ctx)
	}
	// A run that starts at once is never started again, so its request and credentials are not stored at all.
	e := s.newExecution(a.ref)
	first, err := a.record(ctx, s.node)
	if err != nil {
		e.abandon()
		return Run{}, err
	}
	var st story
	st.add(first)
	go e.run(a.plan, st)
	return newRun(a.ref, first.Header, first), nil
}

// record stores the run for a node, or for the queue if that is "". The log's first entry comes last, and
// decides: what was written before it is cleared away if it never follows.
func (a *admission) record(ctx context.Context, node string, more ...func(context.Context) error) (entry, error) {
	s, r, req := a.s, a.ref, a.request
	if err := a.claimKey(ctx); err != nil {
		return entry{}, err
	}
	defer s.roster.hold(r)()
	s.feeds.prepare(r)

	lists := []string{store.TenantKey(r.Tenant, "all")}
	if req.ThreadID != "" {
		lists = append(lists, s.threadList(r.Tenant, req.ThreadID))
	}
	h := head{Node: node, Status: stream.Running, Listed: make([]store.Rev, len(lists))}
	var writes errgroup.Group
	for i, list := range lists {
		writes.Go(func() (err error) {
			h.Listed[i], err = s.addToIndex(ctx, list, r)
			return err
		})
	}
	writes.Go(func() error { return s.addTicket(ctx, ticket{ref: r, attended: a.attended()}) })
	writes.Go(func() error { return s.outbox.open(ctx, r, req, a.options.BaseURL) })
	for _, write := range more {
		writes.Go(func() error { return write(ctx) })
	}
	if err := writes.Wait(); err != nil {
		return entry{}, err
	}

	vault := a.plan.vault
	settings, _ := json.Marshal(req.Settings()) // they are JSON already
	header := &header{
		Created: time.Now().UTC(), Task: vault.Redact(req.Prompt()), Model: a.plan.model.Info().String(),
		Metadata: redactJSON(vault, req.Metadata), WorkspaceID: req.WorkspaceID, ThreadID: req.ThreadID,
		Settings: redactJSON(vault, settings),
		Hook:     s.outbox.hook(r, req).token, Idempotency: a.idempotency, Trace: callerTraceOf(ctx),
	}
	if node == "" {
		h.Status = stream.Queued
	}
	first := h.next(r, stream.Event{Type: stream.Start, Task: header.beginning(), Model: header.Model})
	first.Header = header
	var err error
	if first.rev, err = s.append(ctx, r, first, 0); err != nil {
		return entry{}, err
	}
	s.metrics.accepted.Inc()
	s.logFor(r).Info().Str("model", header.Model).Str("status", string(h.Status)).Msg("run accepted")
	return first, nil
}

// seal stores the request for the node that will run it.
func (a *admission) seal(ctx context.Context) error {
	return a.s.requests.Put(ctx, a.ref.Tenant, a.ref.ID, a.plan.order)
}
