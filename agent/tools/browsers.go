package tools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"porthole/sandbox"
)

// MaxBrowsers is how many browsers one Session may hold.
const MaxBrowsers = 4

// A holding is one of a Session's browsers.
type holding struct {
	browser *sandbox.Browser
	// number and name are what sessionRef takes. Numbers start at 1 and are not used again.
	number int
	name   string
	// own marks the one that the Session opens by itself, and untrusted one that gets no secrets.
	own, untrusted bool
	// borrowed marks one that is another's, and so is never closed here.
	borrowed   bool
	collecting []string
}

func (h *holding) String() string {
	if h.name != "" {
		return fmt.Sprintf("browser %d (%q)", h.number, h.name)
	}
	return fmt.Sprintf("browser %d", h.number)
}

// Current returns the browser that tools act on, or nil if none is open.
func (s *Session) Current() *sandbox.Browser {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.held) == 0 {
		return nil
	}
	return s.held[len(s.held)-1].browser
}

// Browsers returns the open browsers, the current one last.
func (s *Session) Browsers() (browsers []*sandbox.Browser) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, held := range s.held {
		browsers = append(browsers, held.browser)
	}
	return browsers
}

func (s *Session) holding(browser *sandbox.Browser) *holding {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.held, func(h *holding) bool { return h.browser == browser }); i >= 0 {
		return s.held[i]
	}
	return nil
}

// adopt makes a browser the current one, unless it is borrowed. It needs s.opening.
// If the Session's own browser dies, the Session ends. A further one is dropped, and the next call is told.
func (s *Session) adopt(ctx context.Context, held *holding) error {
	if err := s.collect(ctx, held); err != nil {
		return errors.Join(err, held.release(context.WithoutCancel(ctx)))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened++
	place := len(s.held)
	if held.borrowed {
		place = 0
	}
	held.number, s.held = s.opened, slices.Insert(s.held, place, held)
	go func() {
		select {
		case <-held.browser.Done():
		case <-s.life.Done():
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		switch {
		case !slices.Contains(s.held, held):
		case held.own:
			s.end(held.browser.Err())
		default:
			s.forget(held.browser)
			s.loss = fmt.Errorf("this call was not made, since %s has gone (%w); those open are %v", held, held.browser.Err(), s.held)
		}
	}()
	return nil
}

// collect starts what the selected tools gather in a browser, unless it has been started.
func (s *Session) collect(ctx context.Context, held *holding) error {
	for _, tool := range s.Config().Selected {
		if tool.collect != nil && !slices.Contains(held.collecting, tool.Name) {
			held.collecting = append(held.collecting, tool.Name)
			if err := held.browser.Prepare(ctx, tool.Name, tool.collect(s, held.browser)); err != nil {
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
	s.held = slices.DeleteFunc(s.held, func(h *holding) bool { return h.browser == browser })
	maps.DeleteFunc(s.state, func(key stateKey, _ any) bool { return key.browser == browser })
}

// CloseBrowsers closes some of the Session's browsers, and lets go of attached and borrowed ones.
// A later call opens a new one if it needs to.
func (s *Session) CloseBrowsers(ctx context.Context, browsers ...*sandbox.Browser) error {
	var errs []error
	for _, browser := range browsers {
		held := s.holding(browser)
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
