package sandbox

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/rs/zerolog"

	"porthole/sandbox/chromium"
	"porthole/sandbox/devtools"
	"porthole/sandbox/guard"
	"porthole/sandbox/secret"
)

// Why a browser has ended.
var (
	ErrClosed = errors.New("the browser has been closed")
	ErrDied   = errors.New("the browser died: its process crashed or was killed")
)

// Options are one run's wishes for its browser.
type Options struct {
	Settings Settings
	// Domains limits where a tab may go.
	Domains guard.Domains
	// Secrets are hidden in what the browser reads, before it is cut to length.
	Secrets *secret.Vault
	// Record asks for a video of the active tab, which goes to Keep.
	Record bool
	// RefuseDialogs has every confirm and prompt dismissed, for a browser in which nobody would answer them.
	RefuseDialogs bool

	// OnURL hears that the active page's address has changed, and OnTrouble of what went wrong outside any call.
	// They are called one at a time and in order, and must not call the browser.
	OnURL     func(url, title string)
	OnTrouble func(code, message string)
	// Keep stores a download or a recording, and returns the name that it got.
	Keep func(ctx context.Context, file File) (name string, err error)
}

// File is something for a run to keep. Its Body can be read only until Keep returns.
type File struct {
	Name, Kind, ContentType string
	Body                    io.Reader
	// Private marks a download from a private tab.
	Private bool
}

// The kinds of File that a browser makes.
const (
	KindDownload  = "download"
	KindRecording = "recording"
)

// Browser is one Chromium, used by one run. It is the DevTools session of the browser as a whole.
// Its methods may be called at the same time.
type Browser struct {
	conn       *devtools.Conn
	session    *devtools.Session
	process    *chromium.Process // nil for an attached browser
	proxy      *guard.Proxy      // nil for an attached browser
	guard      *guard.Guard      // only for an attached browser
	info       Info
	windowless bool   // it is ours, and headless
	userAgent  string // the browser's own
	log        zerolog.Logger

	life     context.Context
	end      context.CancelCauseFunc
	cleared  chan struct{} // closed when nothing is left of the browser
	work     sync.WaitGroup
	reports  chan func()
	recorder *recorder
	refs     refTable
	shown    viewMemory
	secrets  atomic.Pointer[secret.Vault]

	hadPrivate atomic.Bool

	// mu guards what follows, and the state of every tab and frame. Events are handled under it.
	mu             sync.Mutex
	changed        chan struct{} // closed and replaced when that state may have changed
	options        Options       // set before the browser is handed out, and not again
	clearing       bool
	private        bool   // its tabs start private
	veiled         bool   // it has had secrets, so its documents start veiled
	paced          bool   // its animations are not skipped
	joining        bool   // the tabs that appear were there before we attached
	extension      string // what the addresses of a loaded extension begin with
	preparations   []preparation
	router         Router
	tabs           []*Tab
	active         *Tab
	staging        staging
	visits         visits
	unrestored     map[string]func() error // by site, what writes its stored State
	tabsMade       int
	creating       int        // tabs that were asked for and have not yet appeared
	blankPopUp     bool       // whether the pop-up that is about to appear was given no address
	settled        time.Time  // when the latest action did
	unanswered     []*request // writes, until they are taken
	news           Effects
	reported       reported
	downloads      []*Download
	downloadsBegun int
	challenge      map[string]bool      // requests whose challenge has been answered once
	closing        map[cdp.FrameID]bool // main frames of the tabs that were discarded
}

func newBrowser(life context.Context, conn *devtools.Conn, log zerolog.Logger) *Browser {
	b := &Browser{
		conn: conn, session: conn.Browser(), log: log,
		cleared: make(chan struct{}), reports: make(chan func(), maxReports),
		changed: make(chan struct{}), challenge: map[string]bool{}, closing: map[cdp.FrameID]bool{},
		options: Options{Settings: Settings{}.withDefaults()},
	}
	b.life, b.end = context.WithCancelCause(life)
	return b
}

// assign gives a spare to a run.
func (b *Browser) assign(ctx context.Context, options Options) error {
	options.Settings = options.Settings.withDefaults()
	if !b.Attached() {
		if err := b.proxy.SetUpstream(options.Settings.Proxy); err != nil {
			return err
		}
	}
	b.SetSecrets(options.Secrets)
	b.mu.Lock()
	before := b.options.Settings
	b.options, b.news, b.reported = options, Effects{}, reported{}
	var replies []*devtools.Reply
	if options.Settings.HTTPAuth != nil {
		replies = append(replies, b.intercept())
	}
	for _, tab := range b.tabs {
		if options.Settings.Viewport != before.Viewport {
			replies = append(replies, b.resize(tab.session))
		}
		replies = append(replies, b.emulate(tab.session)...)
	}
	b.mu.Unlock()
	b.spawn(b.deliverReports)
	if !b.Attached() {
		b.spawn(b.limitMemory)
		b.spawn(b.limitDisk)
	}
	if options.Record && options.Keep != nil && b.info.CanRecord {
		b.record(0)
	}
	return b.explain(waitAll(ctx, replies...))
}

// Settings returns the browser's settings, with their defaults filled in.
func (b *Browser) Settings() Settings { return b.options.Settings }

// Domains returns the limit on where its tabs may go.
func (b *Browser) Domains() guard.Domains { return b.options.Domains }

// PID identifies the browser's process group. It is 0 for an attached browser.
func (b *Browser) PID() int {
	if b.Attached() {
		return 0
	}
	return b.process.PID()
}

// Call sends a command to the browser as a whole.
func (b *Browser) Call(ctx context.Context, method string, params, result any) error {
	return b.explain(b.session.Call(ctx, method, params, result))
}

// Subscribe buffers the events of one method of the browser as a whole.
func (b *Browser) Subscribe(method string) (<-chan jsonv2.Value, func()) {
	return b.session.Subscribe(method)
}

// explain replaces the loss of the connection with its cause.
func (b *Browser) explain(err error) error {
	if errors.Is(err, devtools.ErrClosed) {
		b.end(ErrDied) // unless it has ended for a reason
		return b.Err()
	}
	return err
}

// Done is closed once the browser has died or been closed.
func (b *Browser) Done() <-chan struct{} { return b.life.Done() }

// Err says why the browser has ended. It is nil until then.
func (b *Browser) Err() error { return context.Cause(b.life) }

// Close hands over the recording and the downloads that have arrived, ends the browser, and returns when nothing is
// left of it. Closing twice is fine.
func (b *Browser) Close(ctx context.Context) error {
	// Neither wait fails unless the browser or ctx has ended, and then there is no more to be had.
	_ = b.until(ctx, func() bool { return !slices.ContainsFunc(b.downloads, (*Download).beingKept) })
	err := b.FlushRecording(ctx)
	_ = b.flushReports(ctx)
	b.end(ErrClosed)
	<-b.cleared
	return err
}

// spawn runs work in the background. It must return soon after the browser ends, which waits for it.
func (b *Browser) spawn(work func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spawnLocked(work)
}

func (b *Browser) spawnLocked(work func()) {
	if !b.clearing {
		b.work.Go(work)
	}
}

// onEvent handles the events of the browser as a whole.
func (b *Browser) onEvent(event devtools.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch cdproto.MethodType(event.Method).Domain() {
	case "Target":
		b.onTarget(event)
	case "Fetch":
		b.onFetch(event)
	case "Browser":
		b.onDownload(event)
	}
	b.wake()
}

// wake tells those who wait that something has changed. It needs b.mu.
func (b *Browser) wake() {
	close(b.changed)
	b.changed = make(chan struct{})
}

// until waits for a condition, which it tests under b.mu.
func (b *Browser) until(ctx context.Context, holds func() bool) error {
	return b.while(ctx, func() time.Time {
		if holds() {
			return time.Time{}
		}
		return time.Now().Add(time.Hour)
	})
}

// while waits until the time that busyUntil gives has passed. It asks again, under b.mu, after each change.
func (b *Browser) while(ctx context.Context, busyUntil func() time.Time) error {
	for {
		b.mu.Lock()
		left, changed := time.Until(busyUntil()), b.changed
		b.mu.Unlock()
		if left <= 0 {
			return nil
		}
		select {
		case <-changed:
		case <-time.After(left):
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-b.Done():
			return b.Err()
		}
	}
}

// locked returns what read gives under b.mu.
func locked[T any](b *Browser, read func() T) T {
	b.mu.Lock()
	defer b.mu.Unlock()
	return read()
}
