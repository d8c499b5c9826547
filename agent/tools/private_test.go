package tools_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools"
	"porthole/agent/tools/catalogue"
	"porthole/agent/tools/toolstest"
	"porthole/sandbox/sandboxtest"
)

func asGuest(config *tools.Config) { config.Guest = true }

var privatePages = sandboxtest.Pages{
	"/open": `<title>Open</title><script>console.log("from the open tab")</script><h1>Catalogue</h1>`,
	"/bank": `<title>Bank</title><script>console.log("bank log"); alert("bank alert"); fetch("/bank-call"); reportError(new Error("bank error"))</script>
		<h1>Bank balance</h1><a href="/bank" target="_blank">More</a>`,
}

func TestNoToolReachesAPrivateTab(t *testing.T) {
	t.Parallel()
	ctx, site, s := t.Context(), sandboxtest.Serve(t, privatePages), toolstest.New(t, asGuest)
	s.Open(site.URL + "/open")
	bank, err := s.Current().NewTab(ctx)
	require.NoError(t, err)
	bank.SetPrivate(true)
	_, err = bank.Navigate(ctx, site.URL+"/bank")
	require.NoError(t, err)

	// With no arguments, every tool either fails or says nothing of the tab, whether that is in front or behind.
	try := func() {
		for _, tool := range catalogue.All() {
			result, err := s.Try(tool.Name, nil)
			assert.NotRegexp(t, "(?i)bank", result.String(), tool.Name)
			if err != nil {
				assert.NotRegexp(t, "(?i)bank", err.Error(), tool.Name)
			}
		}
	}
	try()
	_, err = s.Look(ctx, true)
	assert.ErrorContains(t, err, "switched off")
	for tool, args := range map[string]toolstest.Args{
		"browser-snapshot": nil, "browser-screenshot": nil, "browser-cookies": nil, "browser-close": nil,
		"browser-navigate": {"action": "reload"}, "browser-interact": {"action": "click", "target": "a"},
	} {
		assert.Contains(t, s.Fail(tool, args), "switched off", tool)
	}

	s.Do("browser-tabs", toolstest.Args{"action": "switch", "tab": 1})
	try()
	assert.Contains(t, s.Page(), "Catalogue")
	assert.Contains(t, s.Do("browser-console", nil), "from the open tab")
	assert.Contains(t, s.Fail("browser-tabs", toolstest.Args{"action": "close", "tab": 2}), "an open tab")
	assert.Contains(t, s.Fail("browser-snapshot", toolstest.Args{"tabRef": 2}), "an open tab")
	assert.Contains(t, s.Fail("browser-evaluate", toolstest.Args{"expression": "1"}), "beyond one tab")
	assert.Contains(t, s.Fail("browser-wait", toolstest.Args{"script": "true"}), "beyond one tab")

	bank.SetPrivate(false)
	assert.Contains(t, s.Do("browser-snapshot", toolstest.Args{"tabRef": 2}), "Bank balance")
	assert.NotContains(t, s.Do("browser-console", nil), "bank log", "what it did while it was private stays so")
	assert.NotContains(t, s.Do("browser-network", nil), "/bank\n")
	s.Do("browser-cookies", nil)
	assert.Contains(t, s.Fail("browser-screencast", toolstest.Args{"action": "stop"}), "has had a tab switched off")

	s.Current().Tabs()[0].SetPrivate(true)
	assert.NotContains(t, s.Do("browser-console", nil), "from the open tab")
}

func TestAPrivateTabsPopUpsAndAlertsAreNoNews(t *testing.T) {
	t.Parallel()
	site, s := sandboxtest.Serve(t, privatePages), toolstest.New(t)
	s.Open(site.URL + "/bank")
	s.Current().Tabs()[0].SetPrivate(true)
	said := s.Do("browser-interact", toolstest.Args{"action": "click", "target": "a"})
	assert.NotRegexp(t, "alert|Tab 2", said)
	require.Len(t, s.Current().Tabs(), 2)
	assert.True(t, s.Current().Tabs()[1].Private())
}

func TestABorrowedBrowserShowsOnlyItsSharedTabsAndOutlivesTheLoan(t *testing.T) {
	t.Parallel()
	site, person, guest := sandboxtest.Serve(t, privatePages), toolstest.New(t), toolstest.New(t, asGuest)
	person.Open(site.URL + "/bank")
	person.Do("browser-tabs", toolstest.Args{"action": "create", "url": site.URL + "/open"})
	lent := person.Current()
	lent.MakePrivate()
	lent.Tabs()[1].SetPrivate(false)
	_, err := guest.Borrow(t.Context(), lent)
	require.NoError(t, err)

	assert.Contains(t, guest.Page(), "Catalogue")
	assert.Contains(t, guest.Fail("browser-cookies", nil), "is a person's")
	guest.Do("browser-tabs", toolstest.Args{"action": "create"})
	assert.Len(t, lent.Tabs(), 2, "a new tab goes in the guest's own browser")
	listed := guest.Do("browser-tabs", nil)
	assert.Contains(t, listed, "/open (with sessionRef 1)")
	assert.NotContains(t, listed, "bank")

	require.NoError(t, guest.Close(t.Context()))
	assert.Contains(t, person.Page(), "Catalogue")
}
