package main

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"porthole/agent/tools"
	"porthole/agent/tools/catalogue"
	"porthole/agent/tools/toolstest"
	"porthole/sandbox"
	"porthole/sandbox/guard"
)

func init() { measure("tools", everyTool) }

// toolCalls are made in order, on one page. Each line is a tool and its arguments; one that begins with + is not timed.
const toolCalls = `
browser-open
browser-navigate {"url": "PAGE"}
browser-wait {"text": "Press"}
browser-snapshot
browser-find {"text": "Its snippet"}
browser-element {"target": "#press"}
browser-extract
browser-source
browser-styles {"target": "#press"}
browser-component {"target": "#press"}
browser-audit
browser-interact {"action": "click", "target": "#press"}
+browser-interact {"action": "click", "target": "#ask"}
browser-dialog {"action": "accept"}
browser-attach {"target": "#upload", "files": ["note.txt"]}
browser-evaluate {"expression": "document.title"}
browser-pipe {"expression": "document.title", "name": "title.txt"}
browser-inject {"css": "h1 { color: teal }"}
+browser-inject {"action": "remove"}
browser-clipboard {"action": "write", "text": "Copied"}
browser-screenshot
browser-image {"target": "#board"}
browser-layout {"target": "#press"}
browser-highlight {"target": "#press"}
+browser-highlight {"action": "clear"}
canvas-inspect {"x": 20, "y": 20}
canvas-diff {"before": "#board", "after": "#board"}
canvas-interact {"x": 20, "y": 20}
browser-media
browser-still {"time": 1.5}
browser-transcribe
browser-screencast {"frames": 1}
browser-pdf
browser-metrics
browser-memory
browser-heap {"collect": true}
browser-cpu {"rate": 1}
+browser-trace {"action": "start"}
browser-trace {"action": "stop"}
browser-animation {"rate": 1}
browser-vision {"type": "none"}
browser-pinch {"scale": 2}
+browser-pinch {"scale": 0.4}
browser-console
browser-exceptions
browser-network
browser-websocket
browser-notifications
browser-download
browser-file
browser-cookies
browser-storage
browser-history
browser-frames
browser-tabs
browser-scene {"action": "capture", "name": "here"}
browser-request {"url": "PAGE"}
browser-route {"pattern": "**/never", "action": "abort"}
browser-unroute {"all": true}
+browser-har {"action": "start"}
browser-har {"action": "stop"}
browser-throttle
browser-security {"ignoreCertificateErrors": false}
browser-probe {"action": "open", "name": "trial"}
+browser-probe {"action": "close"}
browser-resize {"width": 1000, "height": 700}
browser-emulate {"locale": "de-DE"}
browser-crawl {"url": "PAGE", "maxPages": 1}
browser-search {"query": "result"}
browser-launch {"url": "PAGE"}
+browser-close
browser-connect {"host": "127.0.0.1", "port": PORT}
browser-disconnect
browser-remote {"url": "SOCKET"}
+browser-disconnect
extension-launch {"url": "PAGE"}
extension-background {"expression": "1"}
extension-storage
extension-open
extension-reload
browser-close {"all": true}`

// everyTool times each tool of the catalogue through the gate, in this process, on a small page and on a large one.
func everyTool(ctx context.Context, r *rig) error {
	const fixtures, mostRounds = "agent/tools/catalogue/testdata/", 3
	clip, err := os.ReadFile(fixtures + "clip.webm")
	if err != nil {
		return err
	}
	socket, stop, err := r.debuggableBrowser()
	if err != nil {
		return err
	}
	defer stop()
	loopback, err := guard.New([]string{"127.0.0.1"}, "")
	if err != nil {
		return err
	}
	pool := sandbox.NewPool(sandbox.Config{Path: r.Browser, Guard: loopback, NoSandbox: true}) // it opens only its own pages
	defer pool.Close()

	video := template.HTML(`<video src="data:video/webm;base64,` + base64.StdEncoding.EncodeToString(clip) + `"></video>`)
	var failures []error
	for _, size := range []struct {
		name string
		body template.HTML
	}{{"small page", video}, {"table of 5,000 rows", video + "<table>" + (&trial{rig: r}).table(5000).Body + "</table>"}} {
		page := r.site.visit("tools", visit{Body: size.body}).url
		calls := strings.NewReplacer("PAGE", page, "PORT", socket.Port(), "SOCKET", socket.String()).Replace(toolCalls)
		for range min(r.Repeat, mostRounds) {
			files := &toolstest.Files{}
			files.Put("note.txt", []byte("A note"))
			config := tools.Config{Pool: pool, Selected: catalogue.All(), Files: files, SearchURL: page + "?q={query}", ExtensionsDir: fixtures + "extensions"}
			failures = append(failures, timeCalls(ctx, config, calls, func(tool string, ms float64) {
				r.results.own(fmt.Sprintf("%s, %s, ms", tool, size.name), ms)
			}))
		}
	}
	return errors.Join(failures...)
}

// timeCalls makes the calls in a new session. A tool of the catalogue that is not timed is an error.
func timeCalls(ctx context.Context, config tools.Config, calls string, record func(tool string, ms float64)) error {
	session, untimed := tools.NewSession(config), config.Selected.Names()
	var failures []error
	for line := range strings.Lines(strings.TrimSpace(calls)) {
		tool, arguments, _ := strings.Cut(strings.TrimSpace(line), " ")
		tool, aside := strings.CutPrefix(tool, "+")
		began := time.Now()
		if _, err := session.Call(ctx, tool, []byte(arguments)); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", tool, err))
		} else if !aside {
			record(tool, float64(time.Since(began))/float64(time.Millisecond))
			untimed = slices.DeleteFunc(untimed, func(name string) bool { return name == tool })
		}
	}
	if len(untimed) > 0 {
		failures = append(failures, fmt.Errorf("not timed: %v", untimed))
	}
	return errors.Join(append(failures, session.Close(ctx))...)
}

// debuggableBrowser starts a browser for the tools that attach to one, and returns its DevTools address.
func (r *rig) debuggableBrowser() (socket *url.URL, stop func(), err error) {
	dir, err := r.folder()
	if err != nil {
		return nil, nil, err
	}
	browser := r.command(dir, r.Browser, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
		"--disable-component-update", "--remote-debugging-port=0", "--user-data-dir="+dir, "about:blank")
	browser.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	printed, err := browser.StderrPipe()
	if err == nil {
		err = browser.Start()
	}
	if err != nil {
		return nil, nil, err
	}
	stop = func() { _, _ = syscall.Kill(-browser.Process.Pid, syscall.SIGKILL), browser.Wait() }
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if announced, ok := strings.CutPrefix(lines.Text(), "DevTools listening on "); ok {
			if socket, err = url.Parse(announced); err == nil {
				return socket, stop, nil
			}
		}
	}
	stop()
	return nil, nil, errors.New("the browser to attach to gave no DevTools address")
}
