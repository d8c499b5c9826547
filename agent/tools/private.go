package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"porthole/sandbox"
)

// This file keeps a guest's tools out of the tabs that a person has switched off: see Config.Guest.

// CodeSwitchedOff is the code of a call that a person's switch has kept from running.
const CodeSwitchedOff = "switched_off"

var errTabOff = &Error{Code: CodeSwitchedOff, Message: "the tab in front is switched off for you, so it can be neither read nor driven. " +
	"Go to another or create one with browser-tabs, or ask the person to switch its robot on in the dashboard"}

// withinTabs are the tools that reach only the tab in front, or journals, which leave private tabs out. Any other may
// reach what all of a browser's tabs share, or another tab by script, and so does not run beside a private one.
var withinTabs = []string{
	"browser-open", "browser-navigate", "browser-wait", "browser-search", "browser-find", "browser-tabs", "browser-frames",
	"browser-interact", "browser-pinch", "browser-attach", "browser-dialog", "browser-history", "browser-snapshot",
	"browser-screenshot", "browser-pdf", "browser-extract", "browser-source", "browser-styles", "browser-image",
	"browser-element", "browser-layout", "browser-highlight", "browser-media", "browser-still", "browser-audit",
	"browser-component", "canvas-diff", "canvas-inspect", "canvas-interact", "browser-file", "browser-probe",
	"browser-console", "browser-exceptions", "browser-network", "browser-websocket", "browser-notifications",
}

// recorders take in all that happens between two calls, and so may hold what a tab did while it was private.
var recorders = []string{"browser-trace", "browser-screencast"}

// off reports whether the Session must keep out of a tab.
func (s *Session) off(tab *sandbox.Tab) bool { return tab != nil && s.Config().Guest && tab.Private() }

// openTabs returns those of a browser's tabs that the Session may know of.
func (s *Session) openTabs(browser *sandbox.Browser) []*sandbox.Tab {
	return slices.DeleteFunc(browser.Tabs(), s.off)
}

// keepOut refuses a call that could reach a private tab by way of its browser.
func (c *Call) keepOut() error {
	wait, _ := c.args.(waitArgs)
	if !c.Config().Guest || slices.Contains(withinTabs, c.tool.Name) && wait.Script == "" {
		return nil
	}
	reached := []*sandbox.Browser{c.Current()}
	if closing, _ := c.args.(closeArgs); closing.All {
		reached = c.Browsers()
	}
	for _, browser := range reached {
		switch held := c.holding(browser); {
		case held == nil:
		case held.borrowed:
			return &Error{Code: CodeSwitchedOff, Message: fmt.Sprintf(
				"%s reaches beyond one tab, and %s is a person's, who has shared only tabs of it; browser-tabs create opens a tab in your own", c.tool.Name, held)}
		case slices.Contains(recorders, c.tool.Name) && browser.HadPrivateTabs():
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
	held := s.holding(browser)
	if held == nil {
		held = &holding{browser: browser, borrowed: true}
		if err := s.adopt(ctx, held); err != nil {
			return 0, err
		}
	}
	return held.number, nil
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

// release closes a browser or, if it is borrowed, only stops gathering in it.
func (h *holding) release(ctx context.Context) error {
	if !h.borrowed {
		return h.browser.Close(ctx)
	}
	var errs []error
	for _, name := range h.collecting {
		errs = append(errs, h.browser.Prepare(ctx, name, nil))
	}
	return errors.Join(errs...)
}

// goHome leaves a borrowed browser for one of the Session's own, which it opens if there is none.
func (s *Session) goHome(ctx context.Context) error {
	s.opening.Lock()
	defer s.opening.Unlock()
	for _, browser := range slices.Backward(s.Browsers()) {
		if held := s.holding(browser); held != nil && !held.borrowed {
			return s.choose(ctx, fmt.Sprint(held.number))
		}
	}
	_, err := s.open(ctx)
	return err
}

// WithRefs returns the selection with sessionRef in the schema of browser-tabs, by which a guest reaches a shared tab.
func (s Selection) WithRefs() Selection {
	s = slices.Clone(s)
	for i, tool := range s {
		if tool.Name == "browser-tabs" && tool.Schema.Properties["sessionRef"] == nil {
			s[i] = tool.withRefs()
		}
	}
	return s
}
