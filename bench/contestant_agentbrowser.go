package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"porthole/internal/text"
)

func init() { enter("agent-browser", contestant{"agent-browser", peer, startAgentBrowser}) }

var agentBrowserRef = regexp.MustCompile(`ref=(\w+)`)

// agentBrowser is driven by its native command, one batch to a turn: that is faster than its Node wrapper and its MCP server.
type agentBrowser struct {
	rig     *rig
	dir     string
	program string
	view    string
	rests   int
}

func startAgentBrowser(ctx context.Context, r *rig, dir string) (driver, error) {
	name := "agent-browser-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	a := &agentBrowser{rig: r, dir: dir, program: filepath.Join(r.Peers, "agent-browser", "bin", name)}
	if err := os.Chmod(a.program, 0o755); err != nil { // its install script, which is not run, would
		return nil, err
	}
	return a, a.startDaemon(ctx)
}

func (a *agentBrowser) startDaemon(ctx context.Context) error {
	// This starts the daemon with no browser, and may complain that there is none.
	if _, err := a.batch(ctx, []string{"get", "cdp-url"}); a.pid() == 0 {
		return fmt.Errorf("no daemon: %w", err)
	}
	return nil
}

// session changes with each rest, so that a new daemon need not wait for the last to go.
func (a *agentBrowser) session() string { return fmt.Sprint("s", a.rests) }

func (a *agentBrowser) batch(ctx context.Context, commands ...[]string) (string, error) {
	input, _ := json.Marshal(commands) // texts always marshal
	command := a.rig.command(a.dir, a.program, "batch", "--bail")
	command.Env = append(command.Env,
		"AGENT_BROWSER_EXECUTABLE_PATH="+a.rig.Browser,
		"AGENT_BROWSER_SOCKET_DIR="+a.dir,
		"AGENT_BROWSER_SESSION="+a.session(),
		"AGENT_BROWSER_NO_VERSION_CHECK=1",
		"AGENT_BROWSER_ARGS=--no-sandbox\n--disable-background-networking\n--window-size=1280,800")
	var out bytes.Buffer
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(input), &out, &out
	if err := command.Start(); err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, func() { _ = command.Process.Kill() })()
	if err := command.Wait(); err != nil {
		return out.String(), fmt.Errorf("%w: %s", err, text.Clip(out.String(), 300))
	}
	return out.String(), nil
}

func (a *agentBrowser) see(ctx context.Context, commands ...[]string) (view string, err error) {
	a.view, err = a.batch(ctx, append(commands, []string{"snapshot"})...)
	return a.view, err
}

func (a *agentBrowser) open(ctx context.Context, url string) (string, error) {
	return a.see(ctx, []string{"open", url})
}

func (a *agentBrowser) act(ctx context.Context, t turn) (string, error) {
	refs, err := t.refs(a.view, agentBrowserRef)
	if err != nil {
		return "", err
	}
	var commands [][]string
	for i, do := range t.actions {
		switch do.role {
		case textbox:
			commands = append(commands, []string{"fill", "@" + refs[i], do.value})
		case combobox:
			commands = append(commands, []string{"select", "@" + refs[i], do.value})
		default:
			commands = append(commands, []string{"click", "@" + refs[i]})
		}
	}
	if !t.later {
		return a.see(ctx, commands...)
	}
	// Its click waits for nothing, and its wait fails if a navigation overtakes it. A model would wait again.
	wait := []string{"wait", "--text", t.expect}
	view, err := a.see(ctx, append(commands, wait)...)
	if err != nil && strings.Contains(view, "target navigated or closed") {
		return a.see(ctx, wait)
	}
	return view, err
}

func (a *agentBrowser) rest(ctx context.Context) error {
	if _, err := a.batch(ctx, []string{"close"}); err != nil {
		return err
	}
	a.rests++
	return a.startDaemon(ctx)
}

func (a *agentBrowser) pid() int {
	written, _ := os.ReadFile(filepath.Join(a.dir, a.session()+".pid"))
	pid, _ := strconv.Atoi(strings.TrimSpace(string(written))) // 0 with no daemon
	return pid
}

func (a *agentBrowser) close() { reap(family(a.pid())) }
