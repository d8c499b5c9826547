package main

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
)

func init() {
	enter("playwright", contestant{"Playwright MCP", peer, startPlaywright()})
	enter("playwright-settle-0", contestant{"Playwright MCP, settle 0", peer, startPlaywright("--timeout-settle", "0")})
}

var (
	playwrightRef = regexp.MustCompile(`\[ref=(\w+)\]`)
	// An action's reply only links to the snapshot.
	playwrightLink = regexp.MustCompile(`\[Snapshot\]\((.+?)\)`)
)

type playwright struct {
	*mcpServer
	view string
}

func startPlaywright(flags ...string) func(context.Context, *rig, string) (driver, error) {
	return func(ctx context.Context, r *rig, dir string) (driver, error) {
		command := r.command(dir, "node", filepath.Join(r.Peers, ".bin", "playwright-mcp"),
			"--headless", "--isolated", "--no-sandbox", "--executable-path", r.Browser, "--viewport-size", "1280x800",
			"--timeout-action", "120000", "--timeout-navigation", "120000")
		command.Args = append(command.Args, flags...)
		server, err := startMCP(ctx, command)
		return &playwright{mcpServer: server}, err
	}
}

func (p *playwright) open(ctx context.Context, url string) (string, error) {
	return p.see(ctx, "browser_navigate", arguments{"url": url})
}

func (p *playwright) act(ctx context.Context, t turn) (string, error) {
	refs, err := t.refs(p.view, playwrightRef)
	if err != nil {
		return "", err
	}
	var fields []arguments
	for i, a := range t.actions {
		if !a.clicks() {
			fields = append(fields, arguments{"target": refs[i], "name": a.name, "type": a.role, "value": a.value})
			continue
		}
		if len(fields) > 0 {
			if _, err := p.call(ctx, "browser_fill_form", arguments{"fields": fields}); err != nil {
				return "", err
			}
			fields = nil
		}
		if _, err := p.see(ctx, "browser_click", arguments{"target": refs[i]}); err != nil {
			return "", err
		}
	}
	if t.pending(p.view) {
		return p.see(ctx, "browser_wait_for", arguments{"text": t.expect})
	}
	return p.view, nil
}

// see calls a tool and reads the snapshot that its reply links to.
func (p *playwright) see(ctx context.Context, tool string, args arguments) (string, error) {
	reply, err := p.call(ctx, tool, args)
	p.view = reply
	if link := playwrightLink.FindStringSubmatch(reply); link != nil {
		var snapshot []byte
		snapshot, err = os.ReadFile(filepath.Join(p.command.Dir, link[1]))
		p.view = string(snapshot)
	}
	return p.view, err
}

func (p *playwright) rest(ctx context.Context) error {
	_, err := p.call(ctx, "browser_close", arguments{})
	return err
}
