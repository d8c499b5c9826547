package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/cmd/porthole/portholetest"
	"porthole/operator/client"
	"porthole/operator/request"
	"porthole/sandbox/sandboxtest"
	"porthole/stream"
)

// Every credential of the test holds this word, which no encoding but base64 changes.
const canary = "Zq7canary"

// A haystack holds all that must be free of credentials, by where it came from.
type haystack struct{ sync.Map }

func (h *haystack) addFiles(t *testing.T, dir string) {
	assert.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path) // the store may have removed it meanwhile
			h.Store(path+" with "+fmt.Sprint(len(content))+" bytes", string(content))
		}
		return nil
	}))
}

// addProcesses adds the service's command line, and the command lines and variables of all that it has started.
func (h *haystack) addProcesses(pid int) (count int) {
	all, _ := procfs.AllProcs() // there are none on macOS
	for family := []int{pid}; len(family) > 0; family, count = family[1:], count+1 {
		for _, process := range all {
			if stat, err := process.Stat(); err == nil && stat.PPID == family[0] {
				family = append(family, process.PID)
			} else if process.PID == family[0] {
				line, _ := process.CmdLine()
				if variables, _ := process.Environ(); process.PID != pid {
					line = append(line, variables...)
				}
				h.Store(fmt.Sprint("process ", process.PID), strings.Join(line, " "))
			}
		}
	}
	return count
}

// leakyPage gives back what is typed into it in every way that it can.
const leakyPage = `<input aria-label=Password><p></p><button onclick="
	const typed = document.querySelector('input').value, encoded = encodeURIComponent(typed);
	document.title = document.querySelector('p').textContent = typed + ' ' + btoa(typed);
	console.log(typed); history.pushState(0, '', '?p=' + encoded); fetch('/heard?p=' + encoded);
	Object.assign(document.createElement('a'), {href: URL.createObjectURL(new Blob([typed])), download: typed + '.txt'}).click();
	alert(typed); throw new Error(typed)">Go</button>`

func TestNoCredentialGetsOut(t *testing.T) {
	const password, key, token = "p&ss " + canary + "/1", "key-" + canary, "token-" + canary
	u, data := newUser(t), t.TempDir()
	var found haystack
	heard := make(chan string, 10)
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": leakyPage,
		"/heard": func(w http.ResponseWriter, r *http.Request) {
			heard <- r.FormValue("p")
			fmt.Fprint(w, r.FormValue("p"))
		},
		"/hook": func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			found.Store("webhook", fmt.Sprint(r.Header, string(body)))
			heard <- "webhook"
		},
	})
	midway, goOn := make(chan struct{}), make(chan struct{})
	model := modeltest.Serve(t, func(turn modeltest.Turn) modeltest.Answer {
		found.Store(fmt.Sprint("model request ", turn.Number), string(turn.Body))
		switch turn.Number {
		case 1:
			return modeltest.Fill("input", "{{PASSWORD}}").And(modeltest.Click("button"))
		case 2:
			close(midway)
			select {
			case <-goOn:
			case <-turn.Context.Done():
			}
			return modeltest.Call("browser-console", nil).And(modeltest.Call("browser-network", nil), modeltest.Call("browser-extract", nil),
				modeltest.Call("browser-pipe", modeltest.Args{"expression": "document.title", "name": "title.json"}))
		}
		return modeltest.Fail(http.StatusUnauthorized, "Incorrect key: "+turn.Key) // as providers do
	})

	u.env = append(u.env, "PORTHOLE_TOKEN="+token, "PORTHOLE_SECRET_KEY=sealing-"+canary, "OPENAI_API_KEY=server-"+canary)
	serve := u.command("serve", "--listen=127.0.0.1:0", "--log-level=debug", "--data-dir", data, "--allow-network=127.0.0.1", "--allow-webhook=127.0.0.1")
	var log bytes.Buffer
	serve.Stderr = &log
	address, err := portholetest.Serve(serve)
	require.NoError(t, err)
	stop := sync.OnceValue(func() error { _ = serve.Process.Signal(syscall.SIGTERM); return serve.Wait() })
	t.Cleanup(func() { _ = stop() })

	body, _ := json.Marshal(map[string]any{
		"task": "Sign in with " + password, "start_url": site.URL, "secrets": map[string]string{"PASSWORD": password},
		"model": modeltest.Name, "base_url": model.URL, "api_key": key, "metadata": map[string]string{"key": key},
		"tools": "default,browser-console,browser-network,browser-pipe", "webhook_url": site.URL + "/hook", "webhook_secret": "hook-" + canary,
		"browser": map[string]any{"http_auth": map[string]string{"origin": site.URL, "username": "kim", "password": "basic-" + canary}},
	})
	task, err := request.Parse(body)
	require.NoError(t, err)
	service := client.New(address, token)
	run, err := service.Start(t.Context(), task)
	require.NoError(t, err)

	for event, err := range service.Follow(t.Context(), run.ID) {
		require.NoError(t, err)
		found.Store(fmt.Sprint("event ", event.Seq), string(stream.Marshal(event)))
		if event.Type == stream.Step && event.Step == 1 {
			<-midway
			if started := found.addProcesses(serve.Process.Pid); runtime.GOOS == "linux" {
				assert.Greater(t, started, 2)
			}
			found.addFiles(t, data)
			close(goOn)
		}
		if event.Type == stream.Done {
			for _, artifact := range event.Artifacts {
				var content strings.Builder
				require.NoError(t, service.Download(t.Context(), run.ID, artifact.Name, &content))
				found.Store(artifact.Name, content.String())
			}
		}
	}
	require.Equal(t, key, model.Turns()[0].Key, "the key went where it belongs")
	require.Len(t, model.Turns(), 3)
	require.ElementsMatch(t, []string{password, "webhook"}, []string{<-heard, <-heard}, "and so did the secret")
	require.NoError(t, stop())
	found.Store("log", log.String())
	found.addFiles(t, data)
	found.addFiles(t, u.home)

	for _, place := range []string{"TRACE", "title.json", "model request 3"} {
		content, _ := found.Load(place)
		assert.Contains(t, content, "{{PASSWORD}}", place)
	}
	for place, content := range found.Range {
		for _, needle := range []string{canary, base64.RawStdEncoding.EncodeToString([]byte(password))} {
			if before, _, leaked := strings.Cut(content.(string), needle); leaked {
				t.Errorf("%s holds %s after %q", place, needle, before[max(len(before)-200, 0):])
			}
		}
	}
}
