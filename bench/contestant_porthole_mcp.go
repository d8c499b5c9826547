package main

import (
	"context"
	"strings"
)

func init() { enter("porthole-mcp", contestant{"Porthole, MCP", ours, startPortholeMCP}) }

// portholeMCP drives `porthole mcp`, with one call for each action. Each reply holds the view.
type portholeMCP struct {
	*mcpServer
	// seen is all that has been said since the last whole view.
	seen string
}

func startPortholeMCP(ctx context.Context, r *rig, dir string) (driver, error) {
	server, err := startMCP(ctx, r.command(dir, r.Binary, "mcp", "--allow-network", "127.0.0.1", "--browser", r.Browser, "--no-sandbox"))
	return &portholeMCP{mcpServer: server}, err
}

func (p *portholeMCP) open(ctx context.Context, url string) (string, error) {
	return p.see(ctx, "browser-navigate", arguments{"url": url})
}

func (p *portholeMCP) act(ctx context.Context, t turn) (view string, err error) {
	refs, err := t.refs(p.seen, portholeRef)
	if err != nil { // the view is bounded, so the control may lie beyond it
		if _, err = p.see(ctx, "browser-find", arguments{"text": t.actions[0].name}); err == nil {
			refs, err = t.refs(p.seen, portholeRef)
		}
	}
	for i := 0; err == nil && i < len(refs); i++ {
		args := arguments{"action": "click", "target": refs[i]}
		if a := t.actions[i]; !a.clicks() {
			args["action"], args["value"] = map[string]string{textbox: "fill", combobox: "selectOption"}[a.role], a.value
		}
		view, err = p.see(ctx, "browser-interact", args)
	}
	return view, err
}

func (p *portholeMCP) see(ctx context.Context, tool string, args arguments) (string, error) {
	reply, err := p.call(ctx, tool, args)
	p.seen = remember(p.seen, reply)
	return reply, err
}

// remember adds what Porthole has said to what it said before, which a whole view replaces.
func remember(seen, said string) string {
	if strings.Contains(said, "<page url") && !strings.Contains(said, `shows="changes"`) {
		return said
	}
	return seen + "\n" + said
}

func (p *portholeMCP) rest(ctx context.Context) error {
	_, err := p.call(ctx, "browser-close", arguments{})
	return err
}
