package toolstest

import (
	"time"

	"github.com/stretchr/testify/require"

	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/sandbox"
	"porthole/sandbox/sandboxtest"
)

// Impatient shortens the wait for an element, for tests of what never becomes ready.
func Impatient(config *tools.Config) {
	config.Browser.Settings.ActionTimeout = loose.Seconds(300 * time.Millisecond)
}

// Eval returns, as text, the value of an expression in the active page's own world: its judgement of what was done.
func (s *Session) Eval(expression string) string {
	s.t.Helper()
	return sandboxtest.Eval[string](s.t, s.tab(), "Promise.resolve("+expression+").then(String)")
}

// Picture returns the viewport as PNG.
func (s *Session) Picture() []byte {
	s.t.Helper()
	picture, err := s.tab().Screenshot(s.t.Context(), sandbox.ScreenshotOptions{PNG: true})
	require.NoError(s.t, err)
	return picture
}

func (s *Session) tab() *sandbox.Tab {
	s.t.Helper()
	tab, err := s.Tab(s.t.Context())
	require.NoError(s.t, err)
	return tab
}
