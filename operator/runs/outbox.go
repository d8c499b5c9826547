package runs

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"
	"time"

	"porthole/operator/request"
	"porthole/operator/store"
	"porthole/stream"
)

const (
	// attemptTime bounds one attempt. In a cluster, a node that died in the middle of one is not waited for longer.
	attemptTime = 30 * time.Second
	// mostAttempts is how many a node makes at once for one tenant, so that a dead receiver delays no other's.
	mostAttempts = 32
)

// Delivery is one attempt at one webhook.
type Delivery struct {
	// ID is the same at every attempt. A receiver may get one twice, if a node died before it could note the first.
	ID      string
	Tenant  string
	BaseURL string
	URL     string
	Secret  string
	// Event is a run's Done, or the status that holds a question.
	Event stream.Event
	// Attempt counts from 1.
	Attempt int
}

// WebhookStatus is how the delivery of a run's Done event stands.
type WebhookStatus string

// The states of a delivery.
const (
	WebhookPending   WebhookStatus = "pending"
	WebhookDelivered WebhookStatus = "delivered"
	WebhookFailed    WebhookStatus = "failed"
)

// WebhookState says what has come of a delivery so far.
type WebhookState struct {
	Status      WebhookStatus `json:"status"`
	Attempts    int           `json:"attempts"`
	LastError   string        `json:"last_error,omitzero"`
	NextAttempt time.Time     `json:"next_attempt_at,omitzero"`
}

// hook is one receiver of a run's events. Its token stands for its URL, and is "" if there is none.
type hook struct {
	ref
	token string
}

func (h hook) name() string { return h.ID + "." + h.token }

// receiptKey is where the last state of a hook's Done parcel is kept. It is in Files, so that Work stays small.
func (h hook) receiptKey() string { return store.TenantKey(h.Tenant, h.ID, h.token) }

// parcel is an event to deliver: the question with that Seq, or Done.
type parcel struct {
	hook
	seq uint64
}

const doneParcel = 0

func (p parcel) key() string {
	return store.TenantKey(p.Tenant, "outbox", p.ID, strconv.FormatUint(p.seq, 10), p.token)
}

// target is where a hook's parcels go. It is erased after the last.
type target struct{ URL, Secret, BaseURL string }

// progress is a parcel's value in the table of work.
type progress struct {
	WebhookState
	// Node is making an attempt, until NextAttempt at the latest.
	Node string `json:"node,omitzero"`
}

// outbox delivers webhooks. A run's Done parcel is stored before the run itself and waits for it to end,
// so there is one for every Done event, whoever writes that.
type outbox struct {
	s       *Service
	targets store.Collection[target]
	wake    chan struct{}

	mu       sync.Mutex
	due      map[parcel]time.Time // not worth reading before then
	sending  map[parcel]bool
	attempts sync.WaitGroup
	finished bool
}

func newOutbox(s *Service) *outbox {
	return &outbox{
		s: s, targets: store.NewCollection[target](s.store, "webhooks"), wake: make(chan struct{}, 1),
		due: map[parcel]time.Time{}, sending: map[parcel]bool{},
	}
}

func (o *outbox) hook(r ref, req *request.Request) hook {
	if req.WebhookURL == "" {
		return hook{ref: r}
	}
	return hook{r, o.s.store.Token(req.WebhookURL)}
}

// open stores a request's webhook, if it has one.
func (o *outbox) open(ctx context.Context, r ref, req *request.Request, baseURL string) error {
	h := o.hook(r, req)
	if h.token == "" {
		return nil
	}
	if err := o.targets.Put(ctx, r.Tenant, h.name(), target{req.WebhookURL, req.WebhookSecret, baseURL}); err != nil {
		return err
	}
	return o.add(ctx, parcel{h, doneParcel})
}

// join is open for a repeated request. A workflow that is run again often waits at a new URL.
func (o *outbox) join(ctx context.Context, r ref, req *request.Request, baseURL string) error {
	if req.WebhookURL == "" {
		return nil
	}
	if _, err := o.state(ctx, o.hook(r, req)); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	defer nudge(o.wake)
	return o.open(ctx, r, req, baseURL)
}

// addQuestion adds a parcel for the question that a run has just stored, unless it is answered already.
func (o *outbox) addQuestion(ctx context.Context, e *execution, id string) error {
	to, now := o.hook(e.ref, e.plan.Request), e.journal.current()
	if to.token == "" || now.Question == nil || now.Question.ID != id {
		return nil
	}
	defer nudge(o.wake)
	return o.s.insist(ctx, e.ref, func() error { return o.add(ctx, parcel{to, now.Asked}) })
}

func (o *outbox) add(ctx context.Context, p parcel) error {
	_, err := o.note(ctx, p, progress{WebhookState: WebhookState{Status: WebhookPending}}, 0)
	if errors.Is(err, store.ErrConflict) {
		return nil
	}
	return err
}

func (o *outbox) note(ctx context.Context, p parcel, now progress, after store.Rev) (store.Rev, error) {
	data, err := json.Marshal(now)
	if err != nil {
		return 0, err
	}
	return o.s.store.Work.Append(ctx, p.key(), data, after)
}

// state says how the delivery of a run's Done event stands.
func (o *outbox) state(ctx context.Context, h hook) (*WebhookState, error) {
	stored, err := o.s.store.Work.Last(ctx, parcel{h, doneParcel}.key())
	if errors.Is(err, store.ErrNotFound) {
		stored, err = o.s.store.Files.Last(ctx, h.receiptKey())
	}
	if err != nil {
		return nil, err
	}
	state := &WebhookState{}
	return state, json.Unmarshal(stored.Data, state)
}

// drop forgets a run's webhooks.
func (o *outbox) drop(ctx context.Context, r ref) error {
	w, err := o.s.work(ctx, workPattern(r, "outbox"))
	for _, p := range w.parcels {
		err = errors.Join(err, o.close(ctx, p.hook))
	}
	return errors.Join(err, o.s.store.Files.Purge(ctx, hook{r, "*"}.receiptKey()))
}

// close erases a hook's target, and then its parcels.
func (o *outbox) close(ctx context.Context, h hook) error {
	if err := o.targets.Delete(ctx, h.Tenant, h.name()); ignoreMissing(err) != nil {
		return err
	}
	return o.s.store.Work.Purge(ctx, store.TenantKey(h.Tenant, "outbox", h.ID, "*", h.token))
}
