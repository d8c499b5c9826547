package operator

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"porthole/operator/live"
	"porthole/operator/mcp"
	"porthole/operator/request"
	"porthole/stream"
)

type (
	mcpQuery struct {
		Version int64 `json:"version,omitzero" jsonschema:"Wait up to 25 seconds for a change from this version. Whoever waits counts as a person who can approve writes"`
	}
	mcpSwitch struct {
		Enabled bool `json:"enabled"`
	}
	mcpTabSwitch struct {
		Enabled bool   `json:"enabled"`
		Client  string `json:"client,omitzero" jsonschema:"The client to share a person's tab with, if several are connected"`
	}
	mcpHost struct {
		Host string `json:"host" jsonschema:"A host, with its subdomains; loopback; or * for any"`
	}
	mcpGrantQuery struct {
		Client string `json:"client,omitzero" jsonschema:"The client that the grant is for, if it is for one"`
	}
	mcpDecision struct {
		Approve bool `json:"approve" jsonschema:"Whether the client may write on that host from now on"`
	}
)

func mcpRoutes() []route {
	transport := withMCP((*Server).serveMCP)
	return []route{
		{method: http.MethodPost, path: "/mcp", handle: transport},
		{method: http.MethodGet, path: "/mcp", handle: transport},
		{method: http.MethodDelete, path: "/mcp", handle: transport},
		{
			method: http.MethodGet, path: "/operator/mcp", handle: withMCP((*Server).mcpState),
			name: "getMCP", summary: "Get the MCP switch, clients, grants and waiting approvals, or wait for a change",
			query: takes[mcpQuery](""), replies: []reply{{http.StatusOK, "How they stand", echo.MIMEApplicationJSON, gives[mcp.State]("")}},
		}, {
			method: http.MethodPut, path: "/operator/mcp", handle: withMCP((*Server).switchMCP),
			name: "switchMCP", summary: "Switch MCP tools on or off", body: takes[mcpSwitch](""), replies: noContent,
		}, {
			method: http.MethodPut, path: "/operator/browsers/{id}/tabs/{number}/robot", handle: withMCP(onBrowser((*Server).switchTab)),
			name: "switchTab", summary: "Open a tab to an MCP client, or close it to it", body: takes[mcpTabSwitch](""), replies: noContent,
		}, {
			method: http.MethodPost, path: "/operator/mcp/grants", handle: withMCP((*Server).allowWrites),
			name: "allowMCPWrites", summary: "Let MCP clients write on a host without asking", body: takes[mcpHost](""), replies: noContent,
		}, {
			method: http.MethodDelete, path: "/operator/mcp/grants/{host}", handle: withMCP((*Server).revokeWrites),
			name: "revokeMCPWrites", summary: "Take a grant back", query: takes[mcpGrantQuery](""), replies: noContent,
		}, {
			method: http.MethodPost, path: "/operator/mcp/approvals/{id}", handle: withMCP((*Server).decideWrite),
			name: "decideMCPWrite", summary: "Allow or decline a write that an MCP client waits to make", body: takes[mcpDecision](""), replies: noContent,
		}, {
			method: http.MethodGet, path: "/operator/mcp/clients/{id}/files/{name}", access: byLink, handle: withMCP((*Server).mcpFile),
			name: "getMCPFile", summary: "Fetch a file that an MCP client's tools have made",
			replies: []reply{{http.StatusOK, "The file", "*/*", nil}},
		},
	}
}

// mcpConfig reads the flags for MCP.
func (c *Config) mcpConfig() (config mcp.Config, err error) {
	config = mcp.Config{SearchURL: c.SearchURL, ExtensionsDir: c.ExtensionsDir, Idle: c.MCPIdle.Duration(), Grace: c.DisconnectGrace.Duration()}
	if config.Tools, err = mcp.Select(c.MCPTools, c.MCPEvaluate, c.AllowTools); err != nil {
		return config, fmt.Errorf("--mcp-tools: %w", err)
	}
	if config.Writes, err = mcp.ParseGrants(c.AllowWrites); err != nil {
		return config, fmt.Errorf("--allow-writes: %w", err)
	}
	return config, nil
}

func (s *Server) openMCP(config mcp.Config, maxBrowsers int) {
	linksOf := func(caller mcp.Caller) links {
		return links{signer: s.signer, base: caller.Base, tenant: caller.Tenant}
	}
	config.Pool, config.Runs, config.Pane, config.MaxBrowsers, config.Log = s.pool, s.runs, &s.pane.Registry, maxBrowsers, s.log
	config.RunLinks = func(caller mcp.Caller, event stream.Event) stream.Event { return linksOf(caller).event(event) }
	config.FileLink = func(caller mcp.Caller, id, name string) string {
		return linksOf(caller).to("/operator/mcp/clients/" + id + "/files/" + name)
	}
	s.mcp = mcp.New(config)
}

// ServeMCP speaks MCP with one client over a transport, as the tenant of Token, until it leaves or ctx ends.
// It needs Config.MCP, and Serve running beside it.
func (s *Server) ServeMCP(ctx context.Context, transport sdk.Transport) error {
	caller := mcp.Caller{Tenant: DefaultTenant, Base: cmp.Or(s.publicURL, s.URL())}
	if len(s.tokens) > 0 {
		caller.Tenant = s.tokens[0].tenant
	}
	return s.mcp.Serve(ctx, caller, transport)
}

func withMCP(handle func(*Server, *call) error) func(*Server, *call) error {
	return func(s *Server, c *call) error {
		if s.mcp == nil {
			return request.NotFound("MCP is not served here: the service was started with --mcp=false")
		}
		return handle(s, c)
	}
}

func (s *Server) serveMCP(c *call) error {
	body, err := c.rawBody()
	if err != nil {
		return err
	}
	c.endTurn() // the call may go on for as long as a run
	c.Request().Body = io.NopCloser(bytes.NewReader(body))
	return s.mcp.ServeRequest(c.Response(), c.Request(), mcp.Caller{Tenant: c.tenant, Base: c.base})
}

func (s *Server) mcpState(c *call) error {
	const longest = 25 * time.Second // within what proxies wait for a reply
	var query mcpQuery
	if err := c.decodeQuery(&query); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.ctx(), longest)
	defer cancel()
	return sendJSON(c, http.StatusOK, s.mcp.State(ctx, c.tenant, query.Version))
}

func (s *Server) switchMCP(c *call) error {
	var wanted mcpSwitch
	err := c.decodeBody(&wanted)
	if err == nil {
		s.mcp.Switch(c.tenant, wanted.Enabled)
	}
	return c.acknowledge(err)
}

func (s *Server) switchTab(c *call, browser *live.Browser) error {
	var wanted mcpTabSwitch
	if err := c.decodeBody(&wanted); err != nil {
		return err
	}
	number, _ := strconv.Atoi(c.param("number")) // no tab has 0
	return c.acknowledge(s.mcp.SwitchTab(c.ctx(), browser, number, wanted.Enabled, wanted.Client))
}

func (s *Server) allowWrites(c *call) error {
	var wanted mcpHost
	if err := c.decodeBody(&wanted); err != nil {
		return err
	}
	return c.acknowledge(s.mcp.Allow(c.tenant, wanted.Host))
}

func (s *Server) revokeWrites(c *call) error {
	var query mcpGrantQuery
	err := c.decodeQuery(&query)
	if err == nil {
		s.mcp.Revoke(c.tenant, mcp.Grant{Host: c.param("host"), Client: query.Client})
	}
	return c.acknowledge(err)
}

func (s *Server) decideWrite(c *call) error {
	var decision mcpDecision
	if err := c.decodeBody(&decision); err != nil {
		return err
	}
	return c.acknowledge(s.mcp.Decide(c.tenant, c.param("id"), decision.Approve))
}

func (s *Server) mcpFile(c *call) error {
	file, err := s.mcp.File(c.tenant, c.param("id"), c.param("name"))
	if err == nil {
		c.sendFile(file)
	}
	return err
}
