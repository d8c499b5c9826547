// Package sandbox gives each run a guarded Chromium of its own, and reads and drives its pages.
//
// A Pool starts browsers ahead and hands each out once. A Browser has Tabs, and a Tab has Frames; both are DevTools
// sessions, so a caller makes the calls that have no method here itself. Tab.Settle runs an action and waits for what
// it set off. The package knows no model, tool or HTTP server.
package sandbox

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"porthole/internal/scratch"
	"porthole/sandbox/chromium"
	"porthole/sandbox/guard"
)

// ErrSandbox says that Chromium's own sandbox cannot start. Config.NoSandbox goes on without it.
var ErrSandbox = chromium.ErrSandbox

var errPoolClosed = errors.New("no browser is given out while the service shuts down")

// A launch takes a core for a while, so a new spare waits until the run that took the last one has opened its first page
// and then paused for lull, as it does while its model thinks, but for no longer than refillDelay.
const (
	lull        = 30 * time.Millisecond
	refillDelay = time.Second
)

// Config says how a Pool starts its browsers.
type Config struct {
	// Path names the browser. If it is empty, the best one that is installed is used.
	Path   string
	Headed bool
	// NoSandbox turns Chromium's own sandbox off. For root it is always off, since it cannot start there.
	NoSandbox bool
	// Guard judges every connection that a browser makes.
	Guard *guard.Guard
	// Spares is how many browsers wait, started and warm, for a run.
	Spares int
	Log    zerolog.Logger
}

// Info describes the browser that a Pool starts.
type Info struct {
	Path, Version        string
	CanRecord, Sandboxed bool
}

// Pool starts browsers. Its methods may be called at the same time.
type Pool struct {
	config Config
	life   context.Context
	end    context.CancelCauseFunc
	work   sync.WaitGroup // launches, and browsers that have not been cleared away

	mu     sync.Mutex
	spares []*spare
	info   *Info // set while the latest launch has succeeded
}

// spare is a browser that may still be starting.
type spare struct {
	wanted  chan struct{} // closed when a run waits for it, so that it skips its warm-up
	started chan struct{}
	browser *Browser
	err     error
}

// NewPool starts the spares in the background. If there is no usable browser, Take and Ready say why.
func NewPool(config Config) *Pool {
	config.NoSandbox = config.NoSandbox || os.Geteuid() == 0
	p := &Pool{config: config}
	p.life, p.end = context.WithCancelCause(context.Background())
	p.work.Go(func() { scratch.Sweep(p.life) })
	p.refill()
	return p
}

// Take returns a browser that nobody has used. The caller must Close it.
func (p *Pool) Take(ctx context.Context, options Options) (*Browser, error) {
	if err := options.Settings.Validate(); err != nil {
		return nil, err
	}
	browser, err := p.next(ctx)
	if err != nil {
		p.refill()
		return nil, err
	}
	browser.spawn(func() {
		browser.awaitLull()
		p.refill()
	})
	return handOut(ctx, browser, options)
}

// takeOwn gives a run a browser that is no spare. The Pool ends it on Close like any other.
func (p *Pool) takeOwn(ctx context.Context, options Options, start starter) (*Browser, error) {
	if err := options.Settings.Validate(); err != nil {
		return nil, err
	}
	p.mu.Lock()
	s := p.begin(start)
	p.mu.Unlock()
	browser, err := s.await(ctx)
	if err != nil {
		return nil, err
	}
	return handOut(ctx, browser, options)
}

func handOut(ctx context.Context, browser *Browser, options Options) (*Browser, error) {
	if err := browser.assign(ctx, options); err != nil {
		return nil, errors.Join(err, browser.Close(context.WithoutCancel(ctx)))
	}
	return browser, nil
}

func (b *Browser) awaitLull() {
	limit := time.Now().Add(refillDelay)
	_ = b.while(b.life, func() time.Time { // the browser's end is a lull too
		if b.settled.IsZero() || b.active != nil && b.active.watch != nil {
			return limit
		}
		return earliest(limit, b.settled.Add(lull))
	})
}

// next takes the oldest spare that is of use, or else starts a browser.
func (p *Pool) next(ctx context.Context) (*Browser, error) {
	for {
		p.mu.Lock()
		fresh := len(p.spares) == 0
		if fresh {
			p.spares = append(p.spares, p.start())
		}
		s := p.spares[0]
		p.spares = p.spares[1:]
		p.mu.Unlock()
		if browser, err := s.await(ctx); fresh || err == nil && browser.Err() == nil || err != nil && ctx.Err() != nil {
			return browser, err
		}
	}
}

// await returns the browser once it has started. If ctx ends first, so will the browser.
func (s *spare) await(ctx context.Context) (*Browser, error) {
	close(s.wanted)
	select {
	case <-s.started:
		return s.browser, s.err
	case <-ctx.Done():
		go func() {
			if <-s.started; s.err == nil {
				s.browser.end(ErrClosed)
			}
		}()
		return nil, context.Cause(ctx)
	}
}

func (p *Pool) refill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.spares) < p.config.Spares {
		p.spares = append(p.spares, p.start())
	}
}

// start launches a spare. It needs p.mu.
func (p *Pool) start() *spare {
	return p.begin(func(wanted <-chan struct{}) (*Browser, error) {
		browser, err := launch(p.life, p.config, variant{})
		p.mu.Lock()
		if p.info = nil; err == nil {
			p.info = new(browser.info)
		}
		p.mu.Unlock()
		if err == nil {
			browser.warmUp(wanted)
		}
		return browser, err
	})
}

// A starter starts a browser. Its argument is closed when a run waits for that.
type starter func(wanted <-chan struct{}) (*Browser, error)

// begin runs a starter in the background. It needs p.mu.
func (p *Pool) begin(start starter) *spare {
	s := &spare{wanted: make(chan struct{}), started: make(chan struct{})}
	if s.err = context.Cause(p.life); s.err != nil {
		close(s.started)
		return s
	}
	p.work.Go(func() {
		s.browser, s.err = start(s.wanted)
		if close(s.started); s.err == nil {
			<-s.browser.cleared
		}
	})
	return s
}

// Ready reports whether browsers can be started. Its error says how to mend what is wrong.
// It starts one to find out only if none has started yet, or the latest failed to.
func (p *Pool) Ready(ctx context.Context) (Info, error) {
	for tried := false; ; tried = true {
		p.mu.Lock()
		info := p.info
		if info == nil && len(p.spares) == 0 {
			p.spares = append(p.spares, p.start())
		}
		var s *spare
		if info == nil {
			s = p.spares[0]
		}
		p.mu.Unlock()
		if info != nil {
			return *info, context.Cause(p.life)
		}
		select {
		case <-ctx.Done():
			return Info{}, context.Cause(ctx)
		case <-s.started:
		}
		if s.err == nil {
			return s.browser.info, nil
		}
		p.forget(s)
		if tried {
			return Info{}, s.err
		}
	}
}

// forget drops a spare that failed, so that a browser which has been mended since is noticed.
func (p *Pool) forget(failed *spare) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.spares) > 0 && p.spares[0] == failed {
		p.spares = p.spares[1:]
	}
}

// Close ends every browser of the pool, those in use too, and returns when nothing is left of them.
func (p *Pool) Close() {
	p.mu.Lock()
	p.end(errPoolClosed)
	p.mu.Unlock()
	p.work.Wait()
}
