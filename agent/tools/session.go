package tools

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"porthole/sandbox"
	"porthole/sandbox/secret"
	"porthole/stream"
)

// Config is what a Session works with. Only Pool is required.
type Config struct {
	Pool *sandbox.Pool
	// Browser holds the options of each browser. The Session fills in Secrets and Keep.
	Browser   sandbox.Options
	Selected  Selection
	Secrets   *secret.Vault
	Files     Files
	SearchURL string
	// ExtensionsDir holds the unpacked extensions that may be launched, each in a folder of its own.
	ExtensionsDir string
	// Vision says that the caller sees pictures, and so may aim at points.
	Vision bool
	// Guest says that a person uses the same browsers, so that no tool may list, read or drive a private tab.
	Guest bool

	// Approve decides on each write, and refuses one with an error that the caller reads. It reports
	// whether it waited for a person, after which the gate checks that the form is still the same.
	Approve func(ctx context.Context, intent Intent) (asked bool, err error)
	// Intend stores a write before it is made. If it fails, the write is not made.
	Intend func(ctx context.Context, write stream.Write) error

	// Opened runs on the caller's own browser before any tool gets it, and Closing just before that is closed.
	// Neither sees the further browsers that tools launch or attach to, which have no part in its profile.
	Opened  func(ctx context.Context, browser *sandbox.Browser) error
	Closing func(ctx context.Context, browser *sandbox.Browser)
}

// Files are those that a run was given and those that it has made.
type Files interface {
	// Keep stores a file and returns the safe, unique name that it got.
	Keep(ctx context.Context, file sandbox.File) (name string, err error)
	// Open reads a file. Its error wraps fs.ErrNotExist if there is none of that name.
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	List(ctx context.Context) ([]stream.Artifact, error)
}

// ErrClosed is the error of a call on a Session that has been closed.
var ErrClosed = errors.New("the browser session has ended")

// Session holds browsers for one caller. Its calls run one at a time; its other methods may overlap them.
type Session struct {
	config atomic.Pointer[Config]
	turn   chan struct{} // held by the call in progress
	life   context.Context
	end    context.CancelCauseFunc

	notesSurroundings atomic.Bool

	opening  sync.Mutex // held while a browser is opened
	mu       sync.Mutex
	held     []*Held // the current one is last
	opened   int
	loss     error // of a further browser, until a call has been told
	state    map[stateKey]any
	doubtful []doubtfulWrite
}

// NewSession returns a Session that takes a browser when it first needs one.
func NewSession(config Config) *Session {
	s := &Session{turn: make(chan struct{}, 1), state: map[stateKey]any{}}
	s.life, s.end = context.WithCancelCause(context.Background())
	s.Rebind(config)
	return s
}

// Rebind hands the Session to another run. Open browsers keep their settings, and report to the new run.
func (s *Session) Rebind(config Config) {
	s.config.Store(&config)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, held := range s.held {
		held.Browser.SetSecrets(held.secrets(config.Secrets))
	}
}

// NoteSurroundings has each later Result say what stood around its element, which takes one more look at the page.
func (s *Session) NoteSurroundings() { s.notesSurroundings.Store(true) }

// Config returns what the Session works with now. It must not be changed.
func (s *Session) Config() *Config { return s.config.Load() }

// Life ends when the Session is closed, or when its own browser dies or cannot start. Its cause says which.
// A death that a call has run into shows at once.
func (s *Session) Life() context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, held := range s.held {
		if err := held.Browser.Err(); err != nil && held.own {
			s.end(err)
		}
	}
	return s.life
}

// Browser returns the current browser, and opens one if there is none.
func (s *Session) Browser(ctx context.Context) (*sandbox.Browser, error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.life.Err() != nil {
		return nil, context.Cause(s.life)
	}
	if browser := s.Current(); browser != nil {
		return browser, nil
	}
	browser, err := s.open(ctx)
	if err != nil && ctx.Err() == nil {
		s.end(err)
	}
	return browser, err
}

// Tab returns the active tab of the current browser, and opens one if there is none.
func (s *Session) Tab(ctx context.Context) (*sandbox.Tab, error) {
	browser, err := s.Browser(ctx)
	if err != nil {
		return nil, err
	}
	tab, err := browser.Tab(ctx)
	if s.off(tab) {
		return nil, errTabOff
	}
	return tab, err
}

func (s *Session) open(ctx context.Context) (*sandbox.Browser, error) {
	config := s.Config()
	browser, err := config.Pool.Take(ctx, s.BrowserOptions())
	if err != nil {
		return nil, err
	}
	if config.Opened != nil {
		if err := config.Opened(ctx, browser); err != nil {
			return nil, errors.Join(err, browser.Close(context.WithoutCancel(ctx)))
		}
	}
	return browser, s.adopt(ctx, &Held{Browser: browser, own: true})
}

// BrowserOptions returns a browser's options, with callbacks that reach whichever run holds the Session then.
func (s *Session) BrowserOptions() sandbox.Options {
	options := s.Config().Browser
	options.Secrets = s.Config().Secrets
	options.OnURL = func(url, title string) {
		if report := s.Config().Browser.OnURL; report != nil {
			report(url, title)
		}
	}
	options.OnTrouble = func(code, message string) {
		if report := s.Config().Browser.OnTrouble; report != nil {
			report(code, message)
		}
	}
	if s.Config().Files != nil {
		options.Keep = func(ctx context.Context, file sandbox.File) (string, error) {
			return s.Config().Files.Keep(ctx, file)
		}
	}
	return options
}

// Close ends the Session and closes its browsers, which hand over their recordings. Closing twice is fine.
func (s *Session) Close(ctx context.Context) error {
	s.end(ErrClosed)
	s.opening.Lock()
	defer s.opening.Unlock()
	return s.CloseBrowsers(ctx, s.Browsers()...)
}

// Look is what follows a caller's last call: what has happened since, such as a late download, and the view
// of the active page, whole or as what changed since the last one. With no browser open it is empty.
func (s *Session) Look(ctx context.Context, full bool) (Result, error) {
	browser := s.Current()
	if browser == nil {
		return Result{}, nil
	}
	tab, err := browser.Tab(ctx)
	if err != nil {
		return Result{}, s.failure(err)
	}
	if s.off(tab) {
		return Result{}, errTabOff
	}
	view, err := tab.View(ctx, sandbox.ViewOptions{Full: full})
	if err != nil {
		return Result{}, s.failure(err)
	}
	result := Result{View: &view}
	if news := browser.News(); !news.Quiet() {
		result.Text = news.String()
	}
	return s.safe(result), nil
}
