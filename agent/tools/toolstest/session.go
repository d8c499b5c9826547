// Package toolstest puts a real browser behind the tool gate, for tests at the level that a model sees.
package toolstest

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"porthole/agent/tools"
	"porthole/agent/tools/catalogue"
	"porthole/sandbox"
	"porthole/sandbox/sandboxtest"
)

// Args are a call's arguments.
type Args = map[string]any

// Session is a tools.Session whose helpers fail the test when a call does not go as they expect.
type Session struct {
	*tools.Session
	Files *Files
	t     testing.TB
}

// New returns a Session with every tool selected, which is closed when the test ends.
func New(t testing.TB, configure ...func(*tools.Config)) *Session {
	files := &Files{}
	config := tools.Config{Pool: sandboxtest.Pool(t), Selected: catalogue.All(), Files: files}
	for _, change := range configure {
		change(&config)
	}
	session := tools.NewSession(config)
	t.Cleanup(func() { _ = session.Close(context.Background()) }) // a test may have killed its browser
	return &Session{Session: session, Files: files, t: t}
}

// Try makes a call.
func (s *Session) Try(tool string, args Args) (tools.Result, error) {
	s.t.Helper()
	arguments, err := json.Marshal(args)
	require.NoError(s.t, err)
	result, err := s.Call(s.t.Context(), tool, arguments)
	if err == nil {
		worked.Store(tool, true)
	}
	return result, err
}

// worked holds the name of each tool that a test of this process has called with success.
var worked sync.Map

// Untried names the tools of the catalogue that no test of this process has yet seen work.
func Untried() []string {
	return slices.DeleteFunc(catalogue.All().Names(), func(name string) bool {
		_, ok := worked.Load(name)
		return ok
	})
}

// Do makes a call that must succeed, and returns its result as a model reads it.
func (s *Session) Do(tool string, args Args) string {
	s.t.Helper()
	result, err := s.Try(tool, args)
	require.NoError(s.t, err, "%s %v", tool, args)
	return result.String()
}

// Fail makes a call that must fail, and returns the error as a model reads it.
func (s *Session) Fail(tool string, args Args) string {
	s.t.Helper()
	result, err := s.Try(tool, args)
	require.Error(s.t, err, "%s %v gave: %s", tool, args, result)
	return err.Error()
}

// Open goes to a URL and returns the outline. It waits for the frames and images, which on a busy machine outlast a
// navigation's patience.
func (s *Session) Open(url string) string {
	s.t.Helper()
	s.Do("browser-navigate", Args{"url": url})
	sandboxtest.AwaitLoad(s.t, s.tab())
	return s.Page()
}

// Page returns the whole outline.
func (s *Session) Page() string { s.t.Helper(); return s.view(true) }

// Changes returns what would end a turn: the news, and what changed since the last view.
func (s *Session) Changes() string { s.t.Helper(); return s.view(false) }

func (s *Session) view(full bool) string {
	s.t.Helper()
	seen, err := s.Look(s.t.Context(), full)
	require.NoError(s.t, err)
	require.NotNil(s.t, seen.View, "no browser is open")
	return strings.TrimSpace(seen.Text + "\n" + seen.View.Text)
}

// Ref returns the reference of the first control of the whole outline whose line holds, say, `button "Pay"`.
func (s *Session) Ref(control string) string {
	s.t.Helper()
	page := s.Page()
	match := regexp.MustCompile(regexp.QuoteMeta(control) + `.*?(@e\d+)`).FindStringSubmatch(page)
	require.NotNil(s.t, match, "no %s in:\n%s", control, page)
	return match[1]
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
