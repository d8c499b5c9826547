package main

import (
	"context"
	"path/filepath"
	"regexp"
)

func init() {
	enter("devtools", contestant{"DevTools MCP", peer, func(ctx context.Context, r *rig, dir string) (driver, error) {
		d := &devTools{rig: r, dir: dir}
		return d, d.start(ctx)
	}})
}

var devToolsRef = regexp.MustCompile(`uid=(\S+)`)

type devTools struct {
	*mcpServer
	rig  *rig
	dir  string
	view string
}

func (d *devTools) start(ctx context.Context) error {
	command := d.rig.command(d.dir, "node", filepath.Join(d.rig.Peers, ".bin", "chrome-devtools-mcp"),
		"--headless", "--isolated", "--executablePath", d.rig.Browser, "--viewport", "1280x800", "--chromeArg=--no-sandbox",
		"--no-usage-statistics", "--no-performance-crux")
	command.Env = append(command.Env, "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS=1", "CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS=1")
	server, err := startMCP(ctx, command)
	if err == nil {
		d.mcpServer = server
	}
	return err
}

func (d *devTools) open(ctx context.Context, url string) (string, error) {
	if _, err := d.see(ctx, "navigate_page", arguments{"url": url, "timeout": patience.Milliseconds()}); err != nil {
		return "", err
	}
	return d.see(ctx, "take_snapshot", arguments{})
}

func (d *devTools) act(ctx context.Context, t turn) (string, error) {
	refs, err := t.refs(d.view, devToolsRef)
	if err != nil {
		return "", err
	}
	var fields []arguments
	for i, a := range t.actions {
		if !a.clicks() {
			fields = append(fields, arguments{"uid": refs[i], "value": a.value})
			continue
		}
		if len(fields) > 0 {
			if _, err := d.see(ctx, "fill_form", arguments{"elements": fields}); err != nil {
				return "", err
			}
			fields = nil
		}
		if _, err := d.see(ctx, "click", arguments{"uid": refs[i], "includeSnapshot": i == len(refs)-1}); err != nil {
			return "", err
		}
	}
	if t.pending(d.view) {
		if _, err := d.see(ctx, "wait_for", arguments{"text": []string{t.expect}}); err != nil {
			return "", err
		}
	}
	return d.view, nil
}

func (d *devTools) see(ctx context.Context, tool string, args arguments) (view string, err error) {
	args["pageId"] = 1
	d.view, err = d.call(ctx, tool, args)
	return d.view, err
}

// rest starts the server again, since it has no tool that closes its browser.
func (d *devTools) rest(ctx context.Context) error {
	d.close()
	return d.start(ctx)
}
