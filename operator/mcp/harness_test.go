package mcp_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"porthole/internal/await"
	"porthole/operator"
	"porthole/operator/mcp"
	"porthole/operator/mcp/mcptest"
	"porthole/operator/operatortest"
	"porthole/sandbox/sandboxtest"
)

type args = mcptest.Args

// shop counts the orders that reach it. Its URL is at 127.0.0.1, and its Other at localhost.
type shop struct {
	sandboxtest.Site
	orders atomic.Int32
}

func openShop(t *testing.T) *shop {
	s := &shop{}
	s.Site = sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<title>Shop</title><h1>Tea</h1><script>console.log("shop is up")</script><a href="/prices.csv" download>Prices</a>
			<button onclick="fetch('/order', {method: 'POST'}).then(() => this.after('Ordered'))">Order</button>`,
		"/framed":     `<title>Frame</title><iframe src="{{other}}/"></iframe>`,
		"/diary":      `<title>Diary</title><h1>Dear diary</h1><script>console.log("diary is up")</script>`,
		"/order":      func(http.ResponseWriter, *http.Request) { s.orders.Add(1) },
		"/prices.csv": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "tea,3\n") },
	})
	return s
}

var order = args{"action": "click", "target": "button"}

// person is a tenant of a service, who calls its API as the dashboard does.
type person struct {
	t          *testing.T
	url, token string
}

func serve(t *testing.T, options ...func(*operator.Config)) person {
	t.Parallel()
	return person{t: t, url: operatortest.Start(t, options...).URL}
}

func (p person) connect(elicits bool) *mcptest.Client {
	return mcptest.Connect(p.t, mcptest.Options{URL: p.url + "/mcp", Token: p.token, Elicits: elicits})
}

func (p person) send(method, path, body string, headers ...string) (status int, reply string) {
	p.t.Helper()
	req, err := http.NewRequestWithContext(p.t.Context(), method, p.url+strings.TrimPrefix(path, p.url), strings.NewReader(body))
	require.NoError(p.t, err)
	if p.token != "" {
		req.Header.Set("Authorization", "Bearer "+p.token)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(req)
	require.NoError(p.t, err)
	defer response.Body.Close()
	all, err := io.ReadAll(response.Body)
	require.NoError(p.t, err)
	return response.StatusCode, string(all)
}

func (p person) do(method, path, body string) string {
	p.t.Helper()
	status, reply := p.send(method, path, body)
	require.Less(p.t, status, 300, reply)
	return reply
}

// state returns the controls as they stand or, given their version, after the next change.
func (p person) state(version int64) (state mcp.State) {
	p.t.Helper()
	require.NoError(p.t, json.Unmarshal([]byte(p.do("GET", fmt.Sprint("/operator/mcp?version=", version), "")), &state))
	return state
}

// watch follows the controls as the dashboard does, until they are as wanted.
func (p person) watch(wanted func(mcp.State) bool) (state mcp.State) {
	p.t.Helper()
	for deadline := time.Now().Add(await.Patience); state.Version == 0 || !wanted(state); state = p.state(state.Version) {
		require.True(p.t, time.Now().Before(deadline), "%+v", state)
	}
	return state
}
