package tools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"porthole/sandbox"
	"porthole/sandbox/secret"
)

// MaxBrowsers is how many browsers one Session may hold.
const MaxBrowsers = 4

// Held is one of a Session's browsers.
type Held struct {
	Browser *sandbox.Browser
	// Number and Name are what sessionRef takes. Numbers start at 1 and are not used again.
	Number int
	Name   string
	// Untrusted marks one that gets no secrets, and Borrowed one that is another's, and so is never closed here.
	Untrusted, Borrowed bool

	own        bool // the Session opened it by itself
	collecting []string
}

// secrets returns a run's secrets as this browser may have them.
func (h *Held) secrets(vault *secret.Vault) *secret.Vault {
	if h.Untrusted {
		return vault.Withheld()
	}
	return vault
}

func (h *Held) String() string {
	if h.Name != "" {
		return fmt.Sprintf("browser %d (%q)", h.Number, h.Name)
	}
	return fmt.Sprintf("browser %d", h.Number)
}

// Current returns the browser that tools act on, or nil if none is open.
func (s *Session) Current() *sandbox.Browser {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.held) == 0 {
		return nil
	}
	return s.held[len(s.held)-1].Browser
}

// Browsers returns the open browsers, the current one last.
func (s *Session) Browsers() (browsers []*sandbox.Browser) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, held := range s.held {
		browsers = append(browsers, held.Browser)
	}
	return browsers
}

// Held returns what the Session knows of a browser, or nil if it does not hold it.
func (s *Session) Held(browser *sandbox.Browser) *Held {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.held, func(h *Held) bool { return h.Browser == browser }); i >= 0 {
		return s.held[i]
	}
	return nil
}

// MakeCurrent has tools act on one of the Session's browsers.
func (s *Session) MakeCurrent(browser *sandbox.Browser) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.held, func(h *Held) bool { return h.Browser == browser }); i >= 0 {
		s.bringForward(i)
	}
}

// bringForward needs s.mu.
func (s *Session) bringForward(i int) {
	chosen := s.held[i]
	s.held = append(slices.Delete(s.held, i, i+1), chosen)
}

// Add holds a further browser that start makes, which becomes the current one. held gives its Name and Untrusted.
func (c *Call) Add(ctx context.Context, held Held, start func(sandbox.Options) (*sandbox.Browser, error)) (_ *Held, err error) {
	c.opening.Lock()
	defer c.opening.Unlock()
	open := c.Browsers()
	switch {
	case c.life.Err() != nil:
		return nil, context.Cause(c.life)
	case len(open) >= MaxBrowsers:
		return nil, fmt.Errorf("at most %d browsers can be open: close one first", MaxBrowsers)
	case held.Name != "" && slices.ContainsFunc(open, func(b *sandbox.Browser) bool {
		other := c.Held(b)
		return other != nil && strings.EqualFold(other.Name, held.Name)
	}):
		return nil, fmt.Errorf("a browser named %q is open already", held.Name)
	}
	options := c.BrowserOptions()
	if held.Untrusted {
		options.Secrets, options.Settings.HTTPAuth = options.Secrets.Withheld(), nil
	}
	if held.Browser, err = start(options); err != nil {
		return nil, err
	}
	return &held, c.adopt(ctx, &held)
}

// adopt makes a browser the current one, unless it is borrowed. It needs s.opening.
// If the Session's own browser dies, the Session ends. A further one is dropped, and the next call is told.
func (s *Session) adopt(ctx context.Context, held *Held) error {
	if err := s.collect(ctx, held); err != nil {
		return errors.Join(err, held.release(context.WithoutCancel(ctx)))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened++
	place := len(s.held)
	if held.Borrowed {
		place = 0
	}
	held.Number, s.held = s.opened, slices.Insert(s.held, place, held)
	go func() {
		select {
		case <-held.Browser.Done():
		case <-s.life.Done():
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		switch {
		case !slices.Contains(s.held, held):
		case held.own:
			s.end(held.Browser.Err())
		default:
			s.forget(held.Browser)
			s.loss = fmt.Errorf("this call was not made, since %s has gone (%w); those open are %v", held, held.Browser.Err(), s.held)
		}
	}()
	return nil
}

// collect starts what the selected tools gather in a browser, unless it has been started.
func (s *Session) collect(ctx context.Context, held *Held) error {
	for _, tool := range s.Config().Selected {
		if tool.collect != nil && !slices.Contains(held.collecting, tool.Name) {
			held.collecting = append(held.collecting, tool.Name)
			if err := held.Browser.Prepare(ctx, tool.Name, tool.collect(s, held.Browser)); err != nil {
				return err
			}
		}
	}
	return nil
}

// takeLoss keeps a call that was meant for a browser that has gone from acting on another.
func (s *Session) takeLoss() (loss error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	loss, s.loss = s.loss, nil
	return loss
}

// forget needs s.mu.
func (s *Session) forget(browser *sandbox.Browser) {
	s.held = slices.DeleteFunc(s.held, func(h *Held) bool { return h.Browser == browser })
	maps.DeleteFunc(s.state, func(key stateKey, _ any) bool { return key.browser == browser })
}

// CloseBrowsers closes some of the Session's browsers, and lets go of attached and borrowed ones.
// A later call opens a new one if it needs to.
func (s *Session) CloseBrowsers(ctx context.Context, browsers ...*sandbox.Browser) error {
	var errs []error
	for _, browser := range browsers {
		held := s.Held(browser)
		if held == nil {
			continue
		}
		if closing := s.Config().Closing; held.own && closing != nil {
			closing(ctx, browser)
		}
		s.mu.Lock()
		s.forget(browser)
		s.mu.Unlock()
		errs = append(errs, held.release(ctx))
	}
	return errors.Join(errs...)
}

// release closes a browser or, if it is borrowed, only stops gathering in it.
func (h *Held) release(ctx context.Context) error {
	if !h.Borrowed {
		return h.Browser.Close(ctx)
	}
	var errs []error
	for _, name := range h.collecting {
		errs = append(errs, h.Browser.Prepare(ctx, name, nil))
	}
	return errors.Join(errs...)
}
