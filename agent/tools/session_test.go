package tools_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools"
	"porthole/agent/tools/toolstest"
	"porthole/sandbox"
	"porthole/sandbox/sandboxtest"
)

func TestTheNextRunsSecretIsHiddenBeforeALongNameIsCut(t *testing.T) {
	t.Parallel()
	const value = "token-0123456789-abcdefghij"
	s := toolstest.New(t)
	s.Open(sandboxtest.Serve(t, sandboxtest.Pages{"/": `<button>` + strings.Repeat("x ", 92) + value + `</button>`}).URL)
	require.Contains(t, s.Page(), "token-01")

	config := *s.Config()
	toolstest.WithSecret("KEY", value)(&config)
	s.Rebind(config)
	assert.NotContains(t, s.Page(), "token-01")
}

func TestASessionHoldsOnlySoManyBrowsers(t *testing.T) {
	t.Parallel()
	s := toolstest.New(t, toolstest.Selecting("default", "browser-launch"))
	s.Do("browser-open", nil)
	for range tools.MaxBrowsers - 1 {
		s.Do("browser-launch", nil)
	}
	assert.Contains(t, s.Fail("browser-launch", nil), "at most 4 browsers")
}

func TestAnUntrustedBrowserLearnsNoSecretOfTheNextRun(t *testing.T) {
	t.Parallel()
	outside := tools.New("outside", func(ctx context.Context, c *tools.Call, _ struct{}) (tools.Result, error) {
		_, err := c.Add(ctx, tools.Held{Untrusted: true}, func(options sandbox.Options) (*sandbox.Browser, error) { return c.Config().Pool.Take(ctx, options) })
		return tools.Result{}, err
	}, tools.Opens, "")
	s := toolstest.New(t)
	_, err := s.Prepare(t.Context(), outside, nil)
	require.NoError(t, err)

	config := *s.Config()
	toolstest.WithSecret("KEY", "a-guessed-value")(&config)
	s.Rebind(config)
	s.Open(sandboxtest.Serve(t, sandboxtest.Pages{"/": "a-guessed-value"}).URL)
	assert.Equal(t, "0", s.Eval("CSS.highlights.size"), "its page was not told what to hide")
}
