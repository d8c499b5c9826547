package tools

import (
	"context"
	"reflect"

	"porthole/sandbox"
)

type stateKey struct {
	browser *sandbox.Browser
	kind    reflect.Type
}

// State returns what a tool keeps for one browser until that closes, or with nil for the whole Session.
// It starts as the zero value. Calls run one at a time, so only what a listener touches needs a lock.
func State[T any](s *Session, browser *sandbox.Browser) *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := stateKey{browser, reflect.TypeFor[T]()}
	if s.state[key] == nil {
		s.state[key] = new(T)
	}
	return s.state[key].(*T)
}

// BrowserState returns the current browser, which it opens if there is none, and a tool's state for it.
func BrowserState[T any](ctx context.Context, c *Call) (*sandbox.Browser, *T, error) {
	browser, err := c.Browser(ctx)
	if err != nil {
		return nil, nil, err
	}
	return browser, State[T](c.Session, browser), nil
}
