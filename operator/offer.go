package operator

import (
	"context"
	"net/http"
	"net/netip"
	"time"

	"porthole/agent/model"
	"porthole/agent/tools"
	"porthole/agent/tools/catalogue"
	"porthole/operator/demo"
	"porthole/operator/request"
	"porthole/operator/runs"
)

// demoPace is how long the demo's stand-in takes over a turn, so that a person can follow.
const demoPace = 900 * time.Millisecond

// offer is what the dashboard's form can choose from.
type offer struct {
	// Tenant is empty on a service that has no tokens.
	Tenant string `json:"tenant"`
	// Model is the server's own, and Ready says whether it needs no key from the caller.
	Model     string            `json:"model"`
	Ready     bool              `json:"ready"`
	Providers []offeredProvider `json:"providers"`
	Tools     []offeredTool     `json:"tools"`
	Demo      bool              `json:"demo"`
	MCP       bool              `json:"mcp"`
}

type offeredProvider struct {
	Name string `json:"name"`
	// Variable holds its key, and is empty if it needs none. Served says that the server's keys pay for its models.
	Variable string `json:"variable"`
	Served   bool   `json:"served"`
}

type offeredTool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Default     bool   `json:"default"`
	Sensitive   bool   `json:"sensitive"`
	// Allowed is false for one that needs --allow-tools.
	Allowed bool `json:"allowed"`
}

func offerRoutes() []route {
	return []route{
		{method: http.MethodGet, path: "/operator/offer", handle: (*Server).offer},
		{method: http.MethodGet, path: "/operator/runs/{id}/asked", handle: (*Server).asked},
		{method: http.MethodPost, path: "/operator/demo", handle: (*Server).startDemo},
	}
}

func (s *Server) offer(c *call) error {
	serves := func(name string) bool {
		_, err := s.models.Open(model.Choice{Model: name})
		return err == nil
	}
	o := offer{Model: s.models.Default(), Ready: serves(""), Demo: s.offersDemo(), MCP: s.mcp != nil}
	if len(s.tokens) > 0 {
		o.Tenant = c.tenant
	}
	for _, provider := range model.Providers() {
		offered := offeredProvider{Name: provider.Name, Served: serves(provider.Name + "/any")}
		if len(provider.Variables) > 0 {
			offered.Variable = provider.Variables[0]
		}
		o.Providers = append(o.Providers, offered)
	}
	usual, _ := catalogue.Select(nil, catalogue.Offer{}) // with no names there is nothing to refuse
	for _, tool := range catalogue.All() {
		_, refused := catalogue.Select([]string{tool.Name}, catalogue.Offer{Allowed: s.config.AllowTools})
		o.Tools = append(o.Tools, offeredTool{tool.Name, tool.Description, usual.Has(tool.Name), tool.Is(tools.Sensitive | tools.Operator), refused == nil})
	}
	return sendJSON(c, http.StatusOK, o)
}

// asked gives the form what it needs to make a run's request again.
func (s *Server) asked(c *call) error {
	asked, err := s.runs.Asked(c.ctx(), c.tenant, c.param("id"))
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, asked)
}

// offersDemo reports whether a run that is started here is sure to be run here, where the demo's shop is.
func (s *Server) offersDemo() bool { return s.config.NATSURL == "" && s.pane.Max > 0 }

// startDemo serves a shop and a stand-in model for as long as one run needs them.
func (s *Server) startDemo(c *call) error {
	if !s.offersDemo() {
		return request.Refuse(http.StatusConflict, "no_demo", "the demo needs a single node that runs browsers; try `porthole demo`")
	}
	shop, err := demo.Start(demoPace)
	if err != nil {
		return err
	}
	release := s.guard.Admit(netip.MustParseAddrPort(shop.Addr))
	end := func() {
		release()
		_ = shop.Close() // nobody is using it
	}
	task, err := shop.Request()
	if err != nil {
		end()
		return err
	}
	run, err := s.start(c, task, false)
	if err != nil {
		end()
		return err
	}
	go func(ctx context.Context, tenant string) {
		defer end()
		for _, err := range s.runs.Events(ctx, tenant, run.ID, 0, runs.EventOptions{}) { // they end with the run
			if err != nil {
				return
			}
		}
	}(s.viewing, c.tenant)
	return sendJSON(c, http.StatusAccepted, s.linksFor(c).run(run))
}
