package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"porthole/sandbox"
)

// This file keeps a guest's tools out of the tabs that a person has switched off: see Config.Guest.

var errTabOff = &Error{Code: CodeSwitchedOff, Message: "the tab in front is switched off for you, so it can be neither read nor driven. " +
	"Go to another or create one with browser-tabs, or ask the person to switch its robot on in the dashboard"}

// off reports whether the Session must keep out of a tab.
func (s *Session) off(tab *sandbox.Tab) bool { return tab != nil && s.Config().Guest && tab.Private() }

// OpenTabs returns those of a browser's tabs that the Session may know of.
func (s *Session) OpenTabs(browser *sandbox.Browser) []*sandbox.Tab {
	return slices.DeleteFunc(browser.Tabs(), s.off)
}

// keepOut refuses a call that could reach a private tab by way of its browser.
func (c *Call) keepOut() error {
	reach := c.tool.Traits
	if args, ok := c.args.(reaching); ok {
		reach = args.Reach()
	}
	if !c.Config().Guest || reach&OneTab != 0 {
		return nil
	}
	reached := []*sandbox.Browser{c.Current()}
	if reach&EveryBrowser != 0 {
		reached = c.Browsers()
	}
	for _, browser := range reached {
		switch held := c.Held(browser); {
		case held == nil:
		case held.Borrowed:
			return &Error{Code: CodeSwitchedOff, Message: fmt.Sprintf(
				"%s reaches beyond one tab, and %s is a person's, who has shared only tabs of it; browser-tabs create opens a tab in your own", c.tool.Name, held)}
		case c.tool.Is(Records) && browser.HadPrivateTabs():
			return &Error{Code: CodeSwitchedOff, Message: fmt.Sprintf(
				"%s does not work in a browser that has had a tab switched off; browser-close and browser-open give a fresh one", c.tool.Name)}
		case browser.HasPrivateTabs():
			return &Error{Code: CodeSwitchedOff, Message: fmt.Sprintf(
				"%s reaches beyond one tab, and this browser has a tab that is switched off for you; ask the person to switch it on or close it", c.tool.Name)}
		}
	}
	return nil
}

// Borrow lets the Session use those tabs of another's browser that are not private, until it is given back.
// The browser in use stays the current one. It returns the sessionRef of the borrowed one.
func (s *Session) Borrow(ctx context.Context, browser *sandbox.Browser) (int, error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.life.Err() != nil {
		return 0, context.Cause(s.life)
	}
	held := s.Held(browser)
	if held == nil {
		held = &Held{Browser: browser, Borrowed: true}
		if err := s.adopt(ctx, held); err != nil {
			return 0, err
		}
	}
	return held.Number, nil
}

// GiveBack ends a loan. If that browser was the current one, the next call is refused, so that it does not act on another.
func (s *Session) GiveBack(ctx context.Context, browser *sandbox.Browser) {
	if s.Current() == browser {
		s.mu.Lock()
		s.loss = errors.New("this call was not made, since a person has taken back the tabs that they shared; browser-tabs lists those that are left")
		s.mu.Unlock()
	}
	_ = s.CloseBrowsers(ctx, browser) // it is forgotten either way
}

// GoHome leaves a borrowed browser for one of the Session's own, which it opens if there is none.
func (s *Session) GoHome(ctx context.Context) error {
	s.opening.Lock()
	defer s.opening.Unlock()
	for _, browser := range slices.Backward(s.Browsers()) {
		if held := s.Held(browser); held != nil && !held.Borrowed {
			s.MakeCurrent(browser)
			return nil
		}
	}
	_, err := s.open(ctx)
	return err
}
