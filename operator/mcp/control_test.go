package mcp_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/internal/await"
	"porthole/operator"
	"porthole/operator/mcp"
	"porthole/operator/operatortest"
	"porthole/stream"
)

// Only loopback can be reached from a test, so its grant is revoked to make it stand for any other host.
func (p person) revokeLoopback() { p.do("DELETE", "/operator/mcp/grants/loopback", "") }

func TestTheSwitchAndWritesWithNobodyToAsk(t *testing.T) {
	p, site := serve(t, func(c *operator.Config) { c.AllowWrites = []string{"http://127.0.0.1/"} }), openShop(t)
	c := p.connect(false)
	c.Do("browser-navigate", args{"url": site.URL + "/framed"})

	p.do("PUT", "/operator/mcp", `{"enabled": false}`)
	assert.Contains(t, c.Fail("browser-snapshot", nil), "MCP tools are switched off")
	assert.Contains(t, c.Fail("run-task", args{"task": "Look"}), "MCP tools are switched off")
	assert.ErrorContains(t, c.Send("listResources", nil, nil), "switched off")
	p.do("PUT", "/operator/mcp", `{"enabled": true}`)
	assert.Contains(t, c.Do("browser-snapshot", nil), "Frame")

	p.revokeLoopback()
	assert.Regexp(t, "nobody to ask.*--allow-writes localhost", c.Fail("browser-interact", order), "the frame's host counts, not the page's")
	assert.Zero(t, site.orders.Load())
	c.Do("browser-interact", args{"action": "hover", "target": "button"})
	c.Do("browser-navigate", args{"url": site.URL})
	c.Do("browser-interact", order)
	assert.EqualValues(t, 1, site.orders.Load())
}

func TestAClientCannotReachItsOwnControlsThoughThereIsNoToken(t *testing.T) {
	p := serve(t, func(c *operator.Config) { c.MCPTools = []string{"browser-request"} })
	c := p.connect(false)
	assert.Contains(t, c.Fail("browser-navigate", args{"url": p.url}), "own ports")
	grant := args{"url": p.url + "/operator/mcp/grants", "method": "POST", "body": `{"host": "*"}`}
	assert.Contains(t, c.Fail("browser-request", grant), "own ports")
	assert.Equal(t, []mcp.Grant{{Host: mcp.Loopback}}, p.state(0).Grants)
}

func TestAWriteIsApprovedByElicitation(t *testing.T) {
	p, site := serve(t), openShop(t)
	c := p.connect(true)
	p.revokeLoopback()
	c.Do("browser-navigate", args{"url": site.URL})
	ask := func(answer string, failure bool) string {
		wait := c.Begin("browser-interact", order)
		assert.Regexp(t, `on 127.0.0.1 .*button "Order"`, c.Next("question"))
		c.Answer(answer)
		return c.Expect(wait, failure).Text()
	}
	assert.Contains(t, ask("decline", true), "declined")
	assert.Contains(t, ask("cancel", true), "--allow-writes")
	assert.Zero(t, site.orders.Load())
	assert.Contains(t, ask("accept", false), "Ordered")
	c.Do("browser-interact", order)

	state := p.state(0)
	require.Equal(t, []mcp.Grant{{Host: "127.0.0.1", Client: state.Clients[0].ID}}, state.Grants)
	p.do("DELETE", "/operator/mcp/grants/127.0.0.1?client="+state.Clients[0].ID, "")
	wait := c.Begin("browser-interact", order)
	c.Next("question")
	p.do("PUT", "/operator/mcp", `{"enabled": false}`)
	assert.Contains(t, c.Expect(wait, true).Text(), "switched off", "the switch stops a call that is under way")
	assert.EqualValues(t, 2, site.orders.Load())
}

func TestRunTask(t *testing.T) {
	site, stalled := openShop(t), make(chan struct{}, 1)
	p := serve(t, operatortest.Model(t, func(turn modeltest.Turn) modeltest.Answer {
		switch {
		case strings.Contains(turn.Task(), "Ponder"):
			stalled <- struct{}{}
			return modeltest.Answer{Stall: true}
		case turn.Number == 1:
			return modeltest.Say("Ordering.").And(modeltest.Click(turn.Ref(`button "Order"`)))
		}
		return modeltest.Call("finish", args{"answer": turn.Heard(), "success": turn.Sees("Ordered")})
	}))
	c, task := p.connect(false), args{"task": "Order tea at " + site.URL}

	result := c.Expect(c.Begin("run-task", task), false)
	assert.Contains(t, result.Text(), "Ordered")
	var done stream.Event
	require.NoError(t, json.Unmarshal(result.StructuredContent, &done))
	assert.Equal(t, "Started run "+done.RunID, c.Next("progress"))
	for message := ""; message != "Ordering."; {
		message = c.Next("progress")
	}

	p.revokeLoopback()
	assert.Contains(t, c.Fail("run-task", task), "--allow-writes 127.0.0.1", "a task is no way round approval")
	assert.Contains(t, c.Fail("run-task", args{"task": "x", "tools": "browser-evaluate"}), "run-task takes")
	assert.EqualValues(t, 1, site.orders.Load())

	wait := c.Begin("run-task", args{"task": "Ponder"})
	await.Next(t, stalled)
	require.NoError(t, c.Send("cancel", nil, nil))
	_, err := wait()
	require.ErrorContains(t, err, "changed its mind")
	require.Eventually(t, func() bool { return strings.Contains(p.do("GET", "/operator/runs?status=cancelled", ""), "Ponder") }, await.Patience, await.Tick)
}

func TestAMessageIsReadAsCurlSendsIt(t *testing.T) {
	p := serve(t)
	const hello = "\ufeff" + `{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {}}}`
	assert.Contains(t, p.do("POST", "/mcp", hello), "serverInfo")
	status, _ := p.send("POST", "/mcp", hello, "Content-Type", "text/plain", "Origin", "https://example.com")
	assert.Equal(t, http.StatusForbidden, status, "another site's form can send the same")
}
