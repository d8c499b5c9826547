package mcp_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/internal/await"
	"porthole/operator"
	"porthole/operator/live"
	"porthole/operator/mcp"
)

// browser returns the path of the first browser of a kind in the Browse pane.
func (p person) browser(kind string) string {
	p.t.Helper()
	var list struct{ Browsers []live.Browser }
	require.NoError(p.t, json.Unmarshal([]byte(p.do("GET", "/operator/browsers", "")), &list))
	for _, b := range list.Browsers {
		if b.Kind == kind {
			return "/operator/browsers/" + b.ID
		}
	}
	require.FailNow(p.t, "no such browser is listed", kind)
	return ""
}

func (p person) openTab(browser, url string) {
	p.do("POST", browser+"/input", fmt.Sprintf(`{"inputs": [{"type": "new_tab"}, {"type": "navigate", "text": %q}]}`, url))
}

func (p person) robot(browser string, tab int, on bool) {
	p.do("PUT", fmt.Sprintf("%s/tabs/%d/robot", browser, tab), fmt.Sprintf(`{"enabled": %t}`, on))
}

func TestTheRobotOnATabOfTheClientsBrowser(t *testing.T) {
	p, site := serve(t, func(c *operator.Config) { c.MCPTools = []string{"browser-cookies"} }), openShop(t)
	c := p.connect(false)
	c.Do("browser-navigate", args{"url": site.URL})
	browser := p.browser(mcp.Kind)

	p.openTab(browser, site.URL+"/diary")
	assert.NotContains(t, c.Do("browser-tabs", nil), "diary")
	assert.NotContains(t, c.Do("browser-console", nil), "diary")
	assert.Contains(t, c.Fail("browser-snapshot", nil), "switched off")
	assert.Contains(t, c.Fail("browser-cookies", nil), "switched off")
	p.robot(browser, 2, true)
	assert.Contains(t, c.Do("browser-snapshot", nil), "Dear diary")
	c.Do("browser-cookies", nil)

	c.Do("browser-tabs", args{"action": "switch", "tab": 1})
	wait := c.Begin("browser-wait", args{"text": "never", "timeout": 60})
	p.robot(browser, 1, false)
	assert.Contains(t, c.Expect(wait, true).Text(), "switched off")
	assert.Contains(t, c.Fail("browser-interact", order), "switched off")
	assert.Zero(t, site.orders.Load())

	p.do("DELETE", browser, "")
	assert.Regexp(t, "(?s)Your browser has gone.*about:blank", c.Do("browser-open", nil))
}

func TestAPersonSharesATabOfTheirOwn(t *testing.T) {
	p, site := serve(t), openShop(t)
	p.do("POST", "/operator/browsers", "{}")
	mine := p.browser(live.KindPerson)
	p.openTab(mine, site.URL)
	p.openTab(mine, site.URL+"/diary")
	c := p.connect(false)
	assert.NotContains(t, c.Do("browser-tabs", nil), site.URL)

	p.robot(mine, 2, true)
	said := c.Do("browser-tabs", nil)
	assert.Contains(t, said, `{"action": "switch", "sessionRef": "2", "tab": 2}`)
	assert.Contains(t, said, `tab 2 "Shop"`)
	assert.NotContains(t, said, "diary")
	assert.Contains(t, c.Do("browser-tabs", args{"action": "switch", "sessionRef": "2", "tab": 2}), "Tea")
	c.Do("browser-interact", order)
	assert.Contains(t, c.Do("browser-network", nil), "/order")
	assert.Contains(t, c.Fail("browser-close", nil), "is a person's")

	// The person may be signed in to other sites.
	assert.Contains(t, c.Fail("browser-navigate", args{"url": site.Other + "/diary"}), "switched off")
	assert.Contains(t, c.Fail("browser-snapshot", nil), "switched off")
	p.robot(mine, 2, true)
	assert.Contains(t, c.Do("browser-snapshot", nil), "Dear diary")
	assert.NotContains(t, c.Do("browser-console", nil), "diary is up")

	other := p.connect(false)
	toOther := fmt.Sprintf(`{"enabled": true, "client": %q}`, p.state(0).Clients[1].ID)
	status, _ := p.send("PUT", mine+"/tabs/3/robot", toOther)
	assert.Equal(t, http.StatusConflict, status)
	p.robot(mine, 2, false)
	assert.Contains(t, c.Fail("browser-interact", order), "switched off")
	p.do("PUT", mine+"/tabs/3/robot", toOther)
	assert.Contains(t, other.Do("browser-tabs", args{"action": "switch", "tab": 3}), "Dear diary")
	assert.Contains(t, c.Fail("browser-snapshot", nil), "taken back")
	assert.NotContains(t, c.Do("browser-tabs", nil), "diary")
	assert.EqualValues(t, 1, site.orders.Load())

	require.NoError(t, other.Send("terminateSession", nil, nil))
	require.Eventually(t, func() bool { return strings.Count(p.do("GET", "/operator/browsers", ""), `"kind":"mcp"`) == 1 }, await.Patience, await.Tick)
	p.openTab(mine, site.URL) // the person's browser outlives the client
}
