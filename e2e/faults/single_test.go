//go:build e2e

package faults

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/operator/client"
	"porthole/operator/request"
	"porthole/stream"
)

// refused requires a 503 that holds some words and says when to try again.
func refused(t *testing.T, err error, words string) {
	t.Helper()
	refusal, ok := errors.AsType[*request.Refusal](err)
	require.True(t, ok, "no refusal but %v", err)
	assert.Equal(t, http.StatusServiceUnavailable, refusal.Status)
	assert.Contains(t, refusal.Message, words)
	assert.Positive(t, refusal.RetryAfter)
}

func (p *process) awaitUnready(words string) {
	p.t.Helper()
	var err error
	eventually(p.t, "the loss of readiness", func() error {
		if err = p.ready(); err == nil {
			return errors.New("it is ready")
		}
		return nil
	})
	assert.ErrorContains(p.t, err, words)
}

func TestSIGTERMDrains(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	n := newNode(t, s)
	n.start()
	asked, release := s.hold("going")
	going := s.buy("going", n.Client, n.Client, nil)
	await(t, "the model's turn", asked)
	waiting, err := n.Start(t.Context(), s.request("waiting"))
	require.NoError(t, err)

	n.signal(syscall.SIGTERM)
	n.awaitUnready("stopping")
	_, err = n.Start(t.Context(), s.request("late"))
	refused(t, err, "stopping")
	release()
	require.NoError(t, n.wait())
	assert.NoError(t, cleared([]string{filepath.Join(n.home, "porthole")}))
	assert.Empty(t, n.folders())
	assert.Empty(t, s.orders("waiting"))

	n.start()
	// A machine so busy that the run outlasted the drain ends it with an error, which the audit also accepts.
	if going.audit(n.Client) != bought {
		assert.Contains(t, going.done().Errors, "the service was stopped")
	}
	queued := s.buy("waiting", n.Client, n.Client, nil)
	assert.Equal(t, bought, queued.audit(n.Client))
	assert.Equal(t, waiting.ID, queued.id)
}

func TestAWebhookIsRetriedAcrossAKill(t *testing.T) {
	t.Parallel()
	const secret = "whsec_c2hhcmVkIHdpdGggdGhlIHJlY2VpdmVy"
	type call struct {
		header http.Header
		body   []byte
	}
	s, calls := newSite(t), make(chan call, 100)
	var alive atomic.Bool
	s.HandleFunc("POST /hook", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if !alive.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
		calls <- call{r.Header, body}
	})
	n := newNode(t, s)
	n.start()
	p := s.buy("kim", n.Client, n.Client, nil, fields{"webhook_url": s.URL + "/hook", "webhook_secret": secret})
	done, first := p.done(), await(t, "the first attempt", calls)
	webhookShows := func(words string) {
		eventually(t, "the webhook's state", func() error {
			run, err := n.Get(t.Context(), p.id)
			if state := fmt.Sprintf("%+v", run.Webhook); err == nil && !strings.Contains(state, words) {
				return errors.New(state)
			}
			return err
		})
	}
	webhookShows("502")
	n.kill()
	for len(calls) > 0 {
		<-calls
	}
	alive.Store(true)
	n.revive()

	second := await(t, "an attempt after the restart", calls)
	assert.Equal(t, first.header.Get("Webhook-Id"), second.header.Get("Webhook-Id"))
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	require.NoError(t, verifier.Verify(second.body, second.header))
	var delivered stream.Event
	require.NoError(t, json.Unmarshal(second.body, &delivered))
	assert.Equal(t, transcript([]stream.Event{done}), transcript([]stream.Event{delivered}))
	webhookShows("delivered")
}

func TestADataFolderThatCannotBeUsedIsLeftAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	n := newNode(t, s, "--max-runs", "0")
	n.start()
	run, err := n.Start(t.Context(), s.request("kim"))
	require.NoError(t, err)
	data := filepath.Join(n.home, "data")
	refuses := func(words string) {
		other := newNode(t, s, "--max-runs", "0", "--data-dir", data)
		other.launch()
		assert.Error(t, other.wait())
		assert.Contains(t, other.printed(), words)
	}
	refuses("another Porthole process")
	_, err = n.Get(t.Context(), run.ID)
	require.NoError(t, err)

	n.kill()
	require.NoError(t, os.WriteFile(filepath.Join(data, "format"), []byte("999\n"), 0o600))
	before := contents(t, data)
	refuses("upgrade Porthole")
	assert.Equal(t, before, contents(t, data))
}

func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			content, _ := os.ReadFile(path) // a folder has none
			files[path] = fmt.Sprint(info.Mode(), info.ModTime(), string(content))
		}
		return err
	}))
	return files
}

// smallDisk returns a folder on a disk of 32 MiB. It is mounted in a namespace, which needs no root and leaves nothing.
func smallDisk(t *testing.T) string {
	dir := t.TempDir()
	holder := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=32m disk "$0" && echo && exec cat`, dir)
	_, err := holder.StdinPipe()
	require.NoError(t, err)
	stdout, err := holder.StdoutPipe()
	require.NoError(t, err)
	holder.Stderr = os.Stderr
	require.NoError(t, holder.Start())
	t.Cleanup(func() { _ = holder.Wait() }) // the test's end has killed it
	_, err = bufio.NewReader(stdout).ReadByte()
	require.NoError(t, err, "this test needs user namespaces")
	return fmt.Sprintf("/proc/%d/root%s", holder.Process.Pid, dir)
}

// fill leaves so many bytes free on a disk, until free is called.
func fill(t *testing.T, disk string, leave int64) (free func()) {
	ballast, err := os.Create(filepath.Join(disk, "ballast"))
	require.NoError(t, err)
	defer ballast.Close()
	size, err := io.Copy(ballast, rand.Reader)
	require.ErrorIs(t, err, syscall.ENOSPC)
	require.NoError(t, ballast.Truncate(size-leave))
	return func() { require.NoError(t, os.Remove(ballast.Name())) }
}

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	s, disk := newSite(t), smallDisk(t)
	n := newNode(t, s, "--data-dir", filepath.Join(disk, "data"))
	n.start()
	squeeze := func(buyer string, leave int64) (p *purchase, free func()) {
		asked, release := s.hold(buyer)
		p = s.buy(buyer, n.Client, n.Client, nil)
		await(t, "the model's turn", asked)
		free = fill(t, disk, leave)
		release()
		n.awaitUnready("disk")
		_, err := n.Start(t.Context(), s.request("late"))
		refused(t, err, "disk")
		return p, free
	}

	nearly, free := squeeze("nearly", 2<<20)
	assert.Equal(t, bought, nearly.audit(n.Client), "the reserve is for ending the run in hand")
	assert.Contains(t, transcript(nearly.seen), "disk is nearly full")
	free()
	n.awaitReady()

	wholly, free := squeeze("wholly", 0)
	eventually(t, "a write that fails", func() error {
		if !strings.Contains(n.printed(), "no space left") {
			return errors.New("none has")
		}
		return nil
	})
	free()
	t.Log(wholly.audit(n.Client))
	assert.Equal(t, bought, s.buy("afterwards", n.Client, n.Client, nil).audit(n.Client))
	n.kill()
	n.revive()
	nearly.audit(n.Client)
	wholly.audit(n.Client)
}

func TestNginxPassesEventsOnAsTheyHappen(t *testing.T) {
	t.Parallel()
	s, address := newSite(t), freeAddress()
	n := newNode(t, s)
	n.start()
	// Beside proxy_pass, this only keeps nginx in the foreground and out of the system's folders.
	config := filepath.Join(n.home, "nginx.conf")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, `daemon off; master_process off; pid nginx.pid; events {}
		http {
			access_log off; gzip on;
			client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
			server { listen %s; location / { proxy_pass %s; } }
		}`, address, n.URL), 0o600))
	nginx, err := exec.LookPath("nginx")
	if err != nil {
		nginx = "/usr/sbin/nginx" // which only root has in its PATH
	}
	newProcess(t, "http://"+address+"/readyz", nginx, "-e", "stderr", "-p", ".", "-c", config).start()

	// The model answers each turn only when the reader has had the event before it.
	heard := make(chan stream.Event, 100)
	var held atomic.Int32
	s.onTurn.Store("kim", func(turn modeltest.Turn) {
		for event := range heard {
			if turn.Number == 1 && event.Type == stream.URL || event.Type == stream.Step && event.Step == turn.Number-1 {
				held.Add(1)
				return
			}
		}
	})
	defer close(heard)
	through := client.New(address, "")
	assert.Equal(t, bought, s.buy("kim", through, through, func(event stream.Event) { heard <- event }).audit(through))
	assert.EqualValues(t, 2, held.Load())
}
