package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/cmd/porthole/portholetest"
	"porthole/stream"
)

// binary is the built program.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "built")
	if err == nil {
		defer os.RemoveAll(dir)
		binary, err = portholetest.Build(dir)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

// A user has a home and a temporary folder of their own, and no variables but those in env.
type user struct {
	t         *testing.T
	home, tmp string
	env       []string
}

func newUser(t *testing.T) *user {
	t.Helper()
	t.Parallel()
	// A test's own folder has too long a name to hold Chromium's socket.
	tmp, err := os.MkdirTemp("", "user")
	require.NoError(t, err)
	t.Cleanup(func() {
		left, _ := filepath.Glob(filepath.Join(tmp, "*"))
		assert.Empty(t, left, "temporary files were left behind")
		assert.NoError(t, os.RemoveAll(tmp))
	})
	return &user{t: t, home: t.TempDir(), tmp: tmp}
}

func (u *user) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	u.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, binary, args...)
	command.Dir = u.home
	command.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + u.home, "TMPDIR=" + u.tmp, "GORACE=atexit_sleep_ms=0",
		"PORTHOLE_BROWSER=" + os.Getenv("PORTHOLE_BROWSER"), "PORTHOLE_NO_SANDBOX=true",
	}, u.env...)
	return command
}

type outcome struct {
	code           int
	stdout, stderr string
}

func (u *user) run(args ...string) outcome { return u.finish(u.command(args...)) }

func (u *user) finish(command *exec.Cmd) outcome {
	u.t.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	_ = command.Run()
	require.NotNil(u.t, command.ProcessState)
	u.t.Logf("porthole %s\n%s%s", strings.Join(command.Args[1:], " "), &stderr, &stdout)
	return outcome{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// begin starts a command that prints JSON, and returns a function that reads up to the next event of a type.
func (u *user) begin(args ...string) (command *exec.Cmd, until func(stream.Type) stream.Event) {
	u.t.Helper()
	command = u.command(append(args, "--json")...)
	command.Stderr = u.t.Output()
	stdout, err := command.StdoutPipe()
	require.NoError(u.t, err)
	require.NoError(u.t, command.Start())
	lines := bufio.NewScanner(stdout)
	return command, func(want stream.Type) stream.Event {
		for lines.Scan() {
			var event stream.Event
			require.NoError(u.t, json.Unmarshal(lines.Bytes(), &event))
			if event.Type == want {
				return event
			}
		}
		require.FailNow(u.t, "the events ended", "wanted %s", want)
		return stream.Event{}
	}
}

// serve starts the service, and returns a function that stops it as an init system would.
func (u *user) serve(args ...string) (url string, terminate func() error) {
	u.t.Helper()
	command := u.command(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	command.Stderr = u.t.Output()
	url, err := portholetest.Serve(command)
	require.NoError(u.t, err)
	terminate = func() error {
		_ = command.Process.Signal(syscall.SIGTERM)
		return command.Wait()
	}
	u.t.Cleanup(func() { _ = terminate() })
	return url, terminate
}

// withModel makes a script the user's model, and returns the address of a page that the model may open.
func (u *user) withModel(page string, script modeltest.Script) (url string) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, page)
	}))
	u.t.Cleanup(site.Close)
	u.env = append(u.env, "PORTHOLE_MODEL="+modeltest.Name, "PORTHOLE_BASE_URL="+modeltest.Serve(u.t, script).URL,
		"PORTHOLE_ALLOW_NETWORK="+site.Listener.Addr().String())
	return site.URL
}

func readHeading(turn modeltest.Turn) modeltest.Answer {
	return modeltest.Say("Reading the page.").And(modeltest.Finish(turn.Line("heading")))
}
