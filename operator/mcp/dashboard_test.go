package mcp_test

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools/toolstest"
)

func TestAPersonWorksEachLayerInTheDashboard(t *testing.T) {
	p, site := serve(t), openShop(t)
	c := p.connect(false)
	c.Do("browser-navigate", args{"url": site.URL})

	// A guarded browser cannot reach a service in its own process, so the dashboard is served as behind a proxy.
	service, err := url.Parse(p.url)
	require.NoError(t, err)
	proxy := httptest.NewServer(httputil.NewSingleHostReverseProxy(service))
	t.Cleanup(proxy.Close)
	screen := toolstest.New(t)
	screen.Open(proxy.URL + "/#/browse")
	await := func(selector string) { screen.Do("browser-wait", args{"selector": selector, "timeout": 60}) }
	read := func(text string) { screen.Do("browser-wait", args{"text": text, "timeout": 60}) }
	press := func(selector, outcome string) {
		await(selector)
		screen.Do("browser-interact", args{"action": "click", "target": selector})
		await(outcome)
	}
	read("Test client is connected")

	press(`[role=switch]`, `[role=switch][aria-checked=false]`)
	assert.Contains(t, c.Fail("browser-snapshot", nil), "MCP tools are switched off")
	press(`[role=switch]`, `[role=switch][aria-checked=true]`)
	c.Do("browser-snapshot", nil)

	press(`.robot`, `.robot[aria-pressed=false]`)
	assert.Contains(t, c.Fail("browser-snapshot", nil), "the tab in front is switched off")
	press(`.robot`, `.robot[aria-pressed=true]`)
	c.Do("browser-snapshot", nil)
	press(`[aria-label="New tab"]`, `.tab.active .robot[aria-pressed=false]`)
	c.Do("browser-tabs", args{"action": "switch", "tab": 1})

	press(`[aria-label="Revoke localhost"]`, `.mcp:not(:has(li))`)
	wait := c.Begin("browser-interact", order)
	read("Test client wants to make changes on 127.0.0.1")
	press(`.mcp-approval button:not(.primary)`, `main:not(:has(.mcp-approval))`)
	assert.Contains(t, c.Expect(wait, true).Text(), "declined")
	assert.Zero(t, site.orders.Load())

	wait = c.Begin("browser-interact", order)
	press(`.mcp-approval .primary`, `[aria-label="Revoke 127.0.0.1"]`)
	assert.Contains(t, c.Expect(wait, false).Text(), "Ordered")

	// Once that is revoked, a host that the person adds answers the write that waits.
	press(`[aria-label="Revoke 127.0.0.1"]`, `.mcp:not(:has(li))`)
	wait = c.Begin("browser-interact", order)
	await(`.mcp-approval`)
	screen.Do("browser-interact", args{"action": "fill", "target": ".mcp input", "value": site.URL})
	screen.Do("browser-interact", args{"action": "press", "target": ".mcp input", "value": "Enter"})
	c.Expect(wait, false)
	assert.EqualValues(t, 2, site.orders.Load())

	assert.Equal(t, "No uncaught errors.", screen.Do("browser-exceptions", nil))
	assert.NotContains(t, screen.Do("browser-console", nil), "[error]")
}
