//go:build e2e || soak

package faults

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/operator/client"
)

// A process is a server that can be started again and again with the same arguments.
type process struct {
	t         *testing.T
	args, env []string
	// home is its working, home and temporary folder, and health an address that answers 200 when it is ready.
	home, health string
	log          *os.File

	command *exec.Cmd
	exited  chan error
}

// routine matches the lines of nats-server that say nothing of a failure.
var routine = regexp.MustCompile(`.*(\[INF\]|Healthcheck|connect to route).*\n`)

func newProcess(t *testing.T, health string, args ...string) *process {
	// The path is short, since Chromium puts a socket under it.
	home, err := os.MkdirTemp("", "p")
	require.NoError(t, err)
	log, err := os.Create(filepath.Join(home, "log"))
	require.NoError(t, err)
	p := &process{t: t, args: args, home: home, health: health, log: log}
	t.Cleanup(func() {
		p.kill()
		printed := p.printed()
		assert.False(t, strings.Contains(printed, "DATA RACE") || strings.Contains(printed, "panic"), "a race or a panic")
		if t.Failed() {
			printed = routine.ReplaceAllString(printed, "")
			t.Logf("%s printed:\n%s", args, printed[max(0, len(printed)-6000):])
		}
		// A browser that has lost its service writes for a moment longer.
		eventually(t, "removing a process's folder", func() error { return os.RemoveAll(home) })
		assert.NoError(t, log.Close())
	})
	return p
}

// launch starts the process, and does not wait for it to be ready.
func (p *process) launch() {
	command, exited := exec.Command(p.args[0], p.args[1:]...), make(chan error, 1)
	command.Dir, command.Stdout, command.Stderr = p.home, p.log, p.log
	command.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.home, "TMPDIR=" + p.home}, p.env...)
	require.NoError(p.t, command.Start())
	p.command, p.exited = command, exited
	go func() {
		exited <- command.Wait()
		close(exited)
	}()
}

func (p *process) start() {
	p.t.Helper()
	p.launch()
	p.awaitReady()
}

func (p *process) ready() error {
	response, err := http.Get(p.health)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, body)
	}
	return nil
}

func (p *process) awaitReady() {
	p.t.Helper()
	eventually(p.t, "readiness", func() error {
		require.Empty(p.t, p.exited, "the process has ended")
		return p.ready()
	})
}

func (p *process) signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) } // it may have ended

func (p *process) wait() error { return await(p.t, "the end of a process", p.exited) }

// kill is kill -9.
func (p *process) kill() {
	if p.command != nil {
		p.signal(syscall.SIGKILL)
		_ = p.wait()
	}
}

func (p *process) printed() string {
	data, _ := os.ReadFile(p.log.Name())
	return string(data)
}

var portsTaken atomic.Int32

// freeAddress keeps below the ports that the system hands out, so that none is taken while its server is down.
func freeAddress() string {
	for {
		address := fmt.Sprintf("127.0.0.1:%d", 15_000+(os.Getpid()*100+int(portsTaken.Add(1)))%15_000)
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
}

// A node is `porthole serve`, and a client of it.
type node struct {
	*process
	*client.Client
}

// newNode prepares a node that can reach one site, which is its model too.
func newNode(t *testing.T, s *site, flags ...string) *node {
	address, reachable := freeAddress(), s.Listener.Addr().String()
	args := append([]string{
		porthole, "serve", "--listen", address, "--data-dir", "data", "--no-sandbox", "--max-runs", "1",
		"--model", modeltest.Name, "--base-url", s.URL + "/model", "--allow-network", reachable, "--allow-webhook", reachable,
	}, flags...)
	n := &node{newProcess(t, "http://"+address+"/readyz", args...), client.New(address, "")}
	n.env = s.env
	return n
}

// revive starts a killed node, and checks that none of the old one's browsers, or their folders, outlives that.
func (n *node) revive() {
	n.t.Helper()
	folders := n.folders()
	n.start()
	eventually(n.t, "clearing up after a killed node", func() error { return cleared(folders) })
}

// folders returns the temporary folders that the node has now.
func (n *node) folders() []string {
	folders, _ := filepath.Glob(filepath.Join(n.home, "porthole*"))
	return folders
}

func cleared(folders []string) error {
	processes, err := procfs.AllProcs()
	for _, folder := range folders {
		if _, err := os.Stat(folder); err == nil {
			inside, _ := filepath.Glob(folder + "/*")
			return fmt.Errorf("%s is still there, with %q", folder, inside)
		}
		for _, p := range processes {
			if cwd, _ := p.Cwd(); strings.HasPrefix(cwd, folder) {
				return fmt.Errorf("process %d still runs in %s", p.PID, folder)
			}
		}
	}
	return err
}

// A cluster is three NATS servers and two nodes.
type cluster struct {
	servers []*process
	nodes   []*node
}

// startCluster starts one node for each value of --max-runs.
func startCluster(t *testing.T, s *site, maxRuns ...string) (c cluster) {
	routes := []string{"nats://" + freeAddress(), "nats://" + freeAddress(), "nats://" + freeAddress()}
	var urls []string
	for i, route := range routes {
		clients, monitor := freeAddress(), freeAddress()
		urls = append(urls, "nats://"+clients)
		server := newProcess(t, "http://"+monitor+"/healthz", natsServer, "--jetstream", "--store_dir", "data", "--name", fmt.Sprint("n", i),
			"--addr", "127.0.0.1", "--port", port(clients), "--http_port", port(monitor),
			"--cluster_name", "test", "--cluster", route, "--routes", strings.Join(routes, ","))
		server.launch()
		c.servers = append(c.servers, server)
	}
	for _, server := range c.servers {
		server.awaitReady()
	}
	for _, most := range maxRuns {
		n := newNode(t, s, "--nats-url", strings.Join(urls, ","), "--replicas", "3", "--secret-key", "a-secret-key-for-tests", "--max-runs", most)
		n.launch() // at the same moment, as a deployment does
		c.nodes = append(c.nodes, n)
	}
	for _, n := range c.nodes {
		n.awaitReady()
	}
	return c
}

func port(address string) string { return address[strings.LastIndex(address, ":")+1:] }
