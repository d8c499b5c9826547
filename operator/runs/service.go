// Package runs is the life of a run: accepting it, queueing it, giving it to an agent on some node, storing what
// happens, and ending it exactly once. It serves no HTTP and sends no webhook itself.
//
// A run is its log. Every entry is appended by compare-and-swap on the one before, so whoever wrote the last
// entry owns the run: claiming it, cancelling it in the queue and ending it for a dead node are all one append,
// and a node that has lost a run finds out at its next. Pulses and indexes only say which logs to look at.
package runs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"porthole/agent"
	"porthole/agent/model"
	"porthole/operator/request"
	"porthole/operator/saved"
	"porthole/operator/store"
	"porthole/sandbox"
)

// Config is what a Service works with. The caller closes Pool and Store, after Drain.
type Config struct {
	Store  *store.Store
	Pool   *sandbox.Pool
	Models *model.Catalog
	// MaxRuns is how many runs have a browser on this node at once. With zero it only serves the API.
	MaxRuns int
	// MaxQueue is how many runs may wait, for each tenant.
	MaxQueue int
	// Grace is how long an attended run goes on with no reader.
	Grace time.Duration
	// Retention is how long an ended run is kept. Zero keeps it for ever.
	Retention  time.Duration
	Prices     agent.Prices
	SearchURL  string
	AllowTools []string
	// ExtensionsDir holds the unpacked extensions that runs may launch.
	ExtensionsDir string
	// Deliver makes one attempt at a webhook. With an error it says when to try again, or zero to give up.
	// The error's text is shown on the run.
	Deliver func(context.Context, Delivery) (retryAfter time.Duration, err error)
	// Visits names what Visit can do with a live run's browser. Every node needs the same.
	Visits map[string]VisitFunc
	Limits Limits
	Log    zerolog.Logger
}

// Limits are bounds that have no flag. A zero field means its default.
type Limits struct {
	// Files bounds the bytes of one run's files: 1 GiB. Pictures and video stop at half of it.
	Files int64
	// QueueBytes bounds the requests that wait, for each tenant: 1 GiB.
	QueueBytes int64
	// QueueTime is how long a run may wait: 24 hours.
	QueueTime time.Duration
	// Pause is how long a run may stay paused, since it holds a browser: 24 hours.
	Pause time.Duration
	// PageEvents bounds the url and error events that a run's pages cause: 20,000.
	PageEvents int
	// Lease is how long a node of a cluster may be silent before its runs are ended: 10 seconds.
	Lease time.Duration
}

// Service is one node. Its methods may be called at the same time, and their errors are *request.Refusal
// unless a context ended or the service itself is at fault.
type Service struct {
	config Config
	store  *store.Store
	log    zerolog.Logger
	node   string // differs at each start

	requests store.Collection[order] // of runs that wait
	secrets  saved.Secrets
	profiles saved.Profiles
	routines saved.Routines

	metrics *metrics
	roster  *roster
	feeds   *feeds
	outbox  *outbox
	visits  visits
	slots   *slots
	door    door
	// chores is held for each run that a background task is ending or clearing up after.
	chores sync.Map
	// wake asks the scheduler to look at the queue now.
	wake chan struct{}

	// working ends when runs must.
	working     context.Context
	stopWorking context.CancelCauseFunc
	// life ends when Drain is over, and tasks are the goroutines that end with it.
	life  context.Context
	end   context.CancelFunc
	tasks sync.WaitGroup
	stops []func()
	drain sync.Once
}

// Open joins the nodes that share a store. On an embedded one it ends the runs that the last process left.
func Open(_ context.Context, config Config) (*Service, error) {
	config.Limits = Limits{
		Files:      cmp.Or(config.Limits.Files, 1<<30),
		QueueBytes: cmp.Or(config.Limits.QueueBytes, 1<<30),
		QueueTime:  cmp.Or(config.Limits.QueueTime, 24*time.Hour),
		Pause:      cmp.Or(config.Limits.Pause, 24*time.Hour),
		PageEvents: cmp.Or(config.Limits.PageEvents, 20_000),
		Lease:      cmp.Or(config.Limits.Lease, 10*time.Second),
	}
	s := &Service{
		config: config, store: config.Store, log: config.Log, node: rand.Text()[:12],
		requests: store.NewCollection[order](config.Store, "requests"),
		secrets:  saved.NewSecrets(config.Store),
		profiles: saved.NewProfiles(config.Store),
		routines: saved.NewRoutines(config.Store),
		slots:    newSlots(config.MaxRuns),
		wake:     make(chan struct{}, 1),
	}
	s.life, s.end = context.WithCancel(context.Background())
	s.working, s.stopWorking = context.WithCancelCause(s.life)
	s.metrics, s.roster, s.feeds, s.outbox = newMetrics(s), newRoster(s), newFeeds(s), newOutbox(s)

	for _, listen := range []func() (func(), error){s.listenForCommands, s.roster.listen} {
		stop, err := listen()
		if err != nil {
			s.shut()
			return nil, err
		}
		s.stops = append(s.stops, stop)
	}
	s.log.Info().Str("node", s.node).Int("max_runs", config.MaxRuns).Msg("node started")
	s.protectStore()
	for _, loop := range []func(){s.roster.beat, s.schedule, s.sweep, s.expire, s.outbox.work} {
		s.tasks.Go(loop)
	}
	return s, nil
}

var errStopping = errors.New("the service was stopped before the run had ended")

// Ready says why this node cannot take a run now, or returns nil.
func (s *Service) Ready(ctx context.Context) error {
	if s.slots.closed() {
		return request.Unavailable("the service is stopping; try again")
	}
	if err := s.store.Ready(); err != nil {
		return refusal("", err)
	}
	if s.config.MaxRuns == 0 {
		return nil
	}
	_, err := s.config.Pool.Ready(ctx)
	return err
}

// Drain takes no more runs, and lets those on this node go on until ctx ends. It then ends the rest, each with
// its Done event, and stops the Service. Runs that wait stay in the queue. Calling it twice is fine.
func (s *Service) Drain(ctx context.Context) {
	s.drain.Do(func() {
		// A store that is down must not hold the process for ever. Its runs are ended by whoever comes next.
		const lastWrites = 20 * time.Second
		idle := s.slots.close()
		s.log.Info().Int("running", s.running()).Msg("node stopping")
		select {
		case <-idle:
		case <-ctx.Done():
			s.stopWorking(errStopping)
			select {
			case <-idle:
			case <-time.After(lastWrites):
			}
		}
		s.outbox.finish()
		s.shut()
		<-idle
		s.log.Info().Msg("node stopped")
	})
}

func (s *Service) shut() {
	for _, stop := range s.stops {
		stop()
	}
	s.feeds.close()
	s.end()
	s.tasks.Wait()
}

// every calls f at once, then after each interval and each nudge, until the Service stops.
func (s *Service) every(interval time.Duration, nudges <-chan struct{}, what string, f func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for s.life.Err() == nil {
		if err := f(s.life); err != nil && s.life.Err() == nil {
			s.log.Warn().Err(err).Msg("could not " + what)
		}
		select {
		case <-ticker.C:
		case <-nudges:
		case <-s.life.Done():
		}
	}
}

// nudge leaves a signal in a channel that holds one.
func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (s *Service) logFor(r ref) *zerolog.Logger {
	return new(s.log.With().Str("run", r.ID).Str("tenant", r.Tenant).Logger())
}

// refusal puts a failure of the store into words for a caller who asked about a run.
func refusal(id string, err error) error {
	switch {
	case errors.Is(err, store.ErrNotFound):
		return request.NotFound("there is no run %.80q; it may have been deleted, or kept for longer than --retention", id)
	case errors.Is(err, store.ErrUnavailable):
		return request.Unavailable("%v", err)
	}
	return err
}

func conflict(code, format string, args ...any) *request.Refusal {
	return request.Refuse(http.StatusConflict, code, format, args...)
}
