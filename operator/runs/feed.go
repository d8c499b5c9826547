package runs

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"porthole/operator/request"
	"porthole/operator/store"
	"porthole/stream"
)

// lingerTime is how long a feed waits for another reader, who is often the same one asking for a picture.
const lingerTime = 3 * time.Second

// feeds holds one feed for each run that is being read on this node.
type feeds struct {
	s     *Service
	life  context.Context
	end   context.CancelFunc
	pumps sync.WaitGroup

	mu    sync.Mutex
	byRun map[ref]*feed
}

// feed follows one run's log for all its readers, each of whom has only a position in it.
type feed struct {
	feeds *feeds
	ref   ref
	stop  context.CancelFunc

	// These need the lock of feeds.
	users, readers int
	wasRead        bool // since the last pulse
	awaited        bool // its run has just started here, and has had no reader yet
	linger         *time.Timer

	mu   sync.RWMutex
	view view
}

// view is a run as far as its feed has got. A copy stays as it was, because its lists are only appended to.
type view struct {
	story
	events []*stream.Event // the one with Seq n is at n-1
	// deltas are in the order of their Seq, which is that of the event that each follows.
	deltas  []delta
	err     error // why there will be no more, before Done
	changed chan struct{}
}

type delta struct {
	after         uint64
	step, attempt int
	time          time.Time
	text          string
}

func newFeeds(s *Service) *feeds {
	fs := &feeds{s: s, byRun: map[ref]*feed{}}
	fs.life, fs.end = context.WithCancel(s.life)
	return fs
}

// open returns a run's feed, which the caller closes.
func (fs *feeds) open(r ref) (*feed, error) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if fs.life.Err() != nil {
		return nil, errReadElsewhere()
	}
	f := fs.byRun[r]
	if f == nil || f.look().err != nil {
		tail, err := fs.s.store.Tail(r.key())
		if err != nil {
			return nil, err
		}
		ctx, stop := context.WithCancel(fs.life)
		f = &feed{feeds: fs, ref: r, stop: stop, view: view{changed: make(chan struct{})}}
		fs.byRun[r] = f
		fs.pumps.Go(func() { f.pump(ctx, tail) })
	}
	f.users++
	return f, nil
}

func errReadElsewhere() error {
	return request.Unavailable("the service is stopping; connect again to go on reading")
}

// prepare follows a run from before it begins, so that its first reader misses none of the model's words.
func (fs *feeds) prepare(r ref) {
	if f, err := fs.open(r); err == nil {
		fs.mu.Lock()
		f.awaited = true
		fs.mu.Unlock()
		f.close()
	}
}

func (f *feed) close() {
	fs := f.feeds
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f.users--; f.users > 0 {
		return
	}
	if f.linger != nil {
		f.linger.Stop()
	}
	f.linger = time.AfterFunc(lingerTime, func() {
		fs.mu.Lock()
		defer fs.mu.Unlock()
		if f.users > 0 {
			return
		}
		if f.stop(); fs.byRun[f.ref] == f {
			delete(fs.byRun, f.ref)
		}
	})
}

// attend counts a reader until leave is called, and reports whether it is the one that prepare waited for.
func (f *feed) attend() (awaited bool, leave func()) {
	f.feeds.mu.Lock()
	defer f.feeds.mu.Unlock()
	f.readers++
	awaited, f.awaited = f.awaited, false
	return awaited, func() {
		f.feeds.mu.Lock()
		defer f.feeds.mu.Unlock()
		f.readers--
		f.wasRead = true
	}
}

// read returns the runs that have had a reader since it was last called.
func (fs *feeds) read() (runs []ref) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for r, f := range fs.byRun {
		if f.readers > 0 || f.wasRead {
			runs = append(runs, r)
		}
		f.wasRead = false
	}
	return runs
}

// close ends every feed, each after what its run has stored so far.
func (fs *feeds) close() {
	fs.mu.Lock()
	fs.end()
	fs.mu.Unlock()
	fs.pumps.Wait()
}

func (f *feed) look() view {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.view
}

func (f *feed) change(do func(*view)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do(&f.view)
	close(f.view.changed)
	f.view.changed = make(chan struct{})
}

// pump fills the view until the run has ended. It outlasts a store that is down.
func (f *feed) pump(ctx context.Context, tail *store.Tail) {
	defer tail.Close()
	s := f.feeds.s
	var err error
	for err == nil && !f.look().head.Status.Ended() {
		var stored store.Entry
		err = s.insist(ctx, f.ref, func() (err error) {
			stored, err = tail.Next(ctx)
			return err
		})
		if err == nil {
			err = s.insist(ctx, f.ref, func() error { return f.take(ctx, stored) })
		}
	}
	if err != nil && f.feeds.life.Err() != nil {
		f.catchUp()
		err = errReadElsewhere()
	}
	if err != nil {
		f.change(func(v *view) { v.err = err })
	}
}

func (f *feed) take(ctx context.Context, stored store.Entry) error {
	if stored.Rev == 0 {
		var heard stream.Event
		if json.Unmarshal(stored.Data, &heard) == nil {
			f.change(func(v *view) {
				v.deltas = append(v.deltas, delta{heard.Seq, heard.Step, heard.Attempt, heard.Time, heard.Text})
			})
		}
		return nil
	}
	e, err := f.feeds.s.decode(ctx, stored)
	if err != nil {
		return err
	}
	if e.Event != nil && e.Event.Seq != uint64(len(f.look().events))+1 {
		return errors.Join(store.ErrNotFound, errors.New("the log is being purged"))
	}
	f.change(func(v *view) {
		if v.add(e); e.Event != nil {
			v.events = append(v.events, e.Event)
		}
	})
	return nil
}

// catchUp takes what was stored just before the service stopped, such as the Done event that the stop caused.
func (f *feed) catchUp() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	for stored, err := range f.feeds.s.store.Logs.Scan(ctx, f.ref.key(), f.look().rev) {
		if err != nil || f.take(ctx, stored) != nil {
			return
		}
	}
}
