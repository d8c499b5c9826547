package mcp_test

import (
	"bytes"
	"image/png"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/internal/await"
	"porthole/internal/loose"
	"porthole/operator"
	"porthole/operator/mcp"
)

func TestAClientBrowsesOverHTTP(t *testing.T) {
	ann, site := serve(t, func(c *operator.Config) { c.Token = []string{"ann:ann-token", "bob:bob-token"} }), openShop(t)
	nobody, bob := ann, ann
	ann.token, bob.token = "ann-token", "bob-token"
	c := ann.connect(false)

	var listed sdk.ListToolsResult
	require.NoError(t, c.Send("listTools", nil, &listed))
	hints := map[string]*sdk.ToolAnnotations{}
	for _, tool := range listed.Tools {
		hints[tool.Name] = tool.Annotations
	}
	for _, name := range []string{"snapshot", "screenshot", "console", "exceptions", "network", "audit", "component"} {
		require.Contains(t, hints, "browser-"+name)
		assert.True(t, hints["browser-"+name].ReadOnlyHint, name)
	}
	assert.Equal(t, &sdk.ToolAnnotations{DestructiveHint: new(true)}, hints["browser-interact"])
	assert.Equal(t, &sdk.ToolAnnotations{DestructiveHint: new(false)}, hints["browser-navigate"])
	assert.Contains(t, hints, "run-task")
	assert.NotContains(t, hints, "browser-evaluate")

	page := c.Do("browser-navigate", args{"url": site.URL})
	assert.Contains(t, page, `heading "Tea"`)
	button := regexp.MustCompile(`button "Order" (@e\d+)`).FindStringSubmatch(page)[1]
	assert.Regexp(t, `(?s)<page.*Ordered`, c.Do("browser_interact", args{"Action": "click", "target": button}))
	assert.Contains(t, c.Do("browser-console", args{"limit": "5"}), "shop is up")

	assert.Contains(t, c.Fail("browser-navigate", args{"urll": "x"}), `browser-navigate takes {"url"?: string`)
	assert.Contains(t, c.Fail("browser-navigat", nil), `the nearest is "browser-navigate"`)
	assert.Contains(t, c.Fail("browser-evaluate", args{"expression": "1"}), "--mcp-evaluate")
	assert.Contains(t, c.Fail("browser-cookies", nil), "--mcp-tools browser-cookies")
	assert.Contains(t, c.Fail("browser-interact", args{"action": "click", "target": "#none"}), "<page", "a failed action shows the page too")

	picture := c.Expect(c.Begin("browser-screenshot", args{"format": "png"}), false).Content[1]
	assert.Equal(t, "image image/png", picture.Type+" "+picture.MIMEType)
	_, err := png.Decode(bytes.NewReader(picture.Data))
	require.NoError(t, err)

	saved := c.Expect(c.Begin("browser-interact", args{"action": "click", "target": "a"}), false)
	for deadline := time.Now().Add(await.Patience); len(saved.Content) == 1 && time.Now().Before(deadline); {
		saved = c.Expect(c.Begin("browser-open", nil), false) // a slow download is told later
	}
	var read sdk.ReadResourceResult
	require.NoError(t, c.Send("readResource", args{"uri": saved.Content[1].URI}, &read))
	assert.Equal(t, "tea,3\n", read.Contents[0].Text)
	var resources sdk.ListResourcesResult
	require.NoError(t, c.Send("listResources", nil, &resources))
	assert.Len(t, resources.Resources, 2)
	link := regexp.MustCompile(`fetched from (\S+)`).FindStringSubmatch(saved.Text())[1]
	assert.Equal(t, "tea,3\n", nobody.do("GET", link, ""))

	unsigned, _, _ := strings.Cut(link, "?")
	status, _ := bob.send("GET", unsigned, "")
	assert.Equal(t, http.StatusNotFound, status)
	for _, method := range []string{"POST", "GET", "DELETE"} {
		status, _ := bob.send(method, "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`, "Mcp-Session-Id", c.SessionID)
		assert.Equal(t, http.StatusNotFound, status, method)
	}
	assert.Empty(t, bob.state(0).Clients)
	bob.do("PUT", "/operator/mcp", `{"enabled": false}`)
	assert.Contains(t, c.Do("browser-snapshot", nil), "Tea", "another tenant's switch is not this one's")

	require.NoError(t, c.Send("terminateSession", nil, nil))
	ann.watch(func(s mcp.State) bool { return len(s.Clients) == 0 })
	status, _ = nobody.send("GET", link, "")
	assert.Equal(t, http.StatusNotFound, status)
}

func TestBrowsersAreBoundedAndGoWithTheirClients(t *testing.T) {
	p, site := serve(t, func(c *operator.Config) { c.MaxRuns, c.DisconnectGrace = new(1), loose.Seconds(100*time.Millisecond) }), openShop(t)
	first := p.connect(false)
	first.Do("browser-navigate", args{"url": site.URL})

	// The Go client tries the sessionless protocol first, and must fall back.
	second, err := sdk.NewClient(&sdk.Implementation{Name: "Go"}, nil).Connect(t.Context(), &sdk.StreamableClientTransport{Endpoint: p.url + "/mcp"}, nil)
	require.NoError(t, err)
	defer second.Close()
	look := func() string {
		result, err := second.CallTool(t.Context(), &sdk.CallToolParams{Name: "browser-open"})
		require.NoError(t, err)
		return result.Content[0].(*sdk.TextContent).Text
	}
	assert.Contains(t, look(), "no browser is free")
	first.Close()
	require.Eventually(t, func() bool { return strings.Contains(look(), `<page url="about:blank"`) }, await.Patience, await.Tick)
}

func TestAnIdleBrowserIsClosedAndItsClientTold(t *testing.T) {
	p, site := serve(t, func(c *operator.Config) { c.MCPIdle = loose.Seconds(50 * time.Millisecond) }), openShop(t)
	c := p.connect(false)
	c.Do("browser-navigate", args{"url": site.URL})
	var said string
	require.Eventually(t, func() bool {
		said = c.Do("browser-open", nil)
		return strings.Contains(said, "Your browser was closed after 50ms without a call")
	}, await.Patience, 300*time.Millisecond)
	assert.Contains(t, said, "about:blank")
}

func TestFlagsChooseTheTools(t *testing.T) {
	t.Parallel()
	names := func(scripts bool, more ...string) []string {
		selected, err := mcp.Select(more, scripts, []string{"browser-remote"})
		require.NoError(t, err)
		return selected.Names()
	}
	assert.Contains(t, names(false, "Browser_Cookies"), "browser-cookies")
	assert.Contains(t, names(true), "browser-evaluate")
	assert.NotContains(t, names(true), "browser-inject")
	assert.Subset(t, names(true, "all"), []string{"browser-inject", "browser-har", "browser-remote"})
	for _, gated := range []string{"browser-evaluate", "browser-inject", "browser-pipe", "browser-connect"} {
		assert.NotContains(t, names(false, "all"), gated)
		_, err := mcp.Select([]string{gated}, false, nil)
		assert.Regexp(t, "--mcp-evaluate|--allow-tools", err, gated)
	}
}

func TestMCPIsNotServedIfTheFlagSaysSo(t *testing.T) {
	p := serve(t, func(c *operator.Config) { c.MCP, c.MaxRuns = false, new(0) })
	for method, path := range map[string]string{"POST": "/mcp", "PUT": "/operator/mcp"} {
		status, reply := p.send(method, path, `{"enabled": true}`)
		assert.Equal(t, http.StatusNotFound, status)
		assert.Contains(t, reply, "--mcp=false")
	}
}
