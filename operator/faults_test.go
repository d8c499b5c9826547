package operator_test

import (
	"bufio"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/internal/await"
	"porthole/operator"
	"porthole/sandbox/sandboxtest"
	"porthole/stream"
)

// assertFailed checks that a run ended with its cause, and kept its trace.
func assertFailed(t *testing.T, done stream.Event, cause string) {
	t.Helper()
	assert.Equal(t, stream.Failed, done.Status)
	assert.Equal(t, stream.StopError, done.StoppedBecause)
	assert.Contains(t, done.Errors, cause)
	assert.Equal(t, http.StatusOK, send(t, "GET", artifact(t, done.Outcome, "TRACE").URL, "").status)
}

func TestAWriteThatTheSiteNeverAnswersIsUnconfirmed(t *testing.T) {
	t.Parallel()
	service := serve(t, modeltest.Sequence(modeltest.Click("button"), modeltest.Finish("I pressed it.")))
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/form":  `<form method=post action=/silent><button>Pay</button></form>`,
		"/fetch": `<button onclick="fetch('/silent', {method: 'POST'})">Pay</button>`,
		"/drop":  `<button onclick="fetch('/dropped', {method: 'POST'})">Pay</button>`,
		"/fine":  `<form method=post action=/fine><button>Pay</button></form>`,
		"/silent": func(_ http.ResponseWriter, r *http.Request) {
			_ = r.ParseForm()
			<-r.Context().Done()
		},
		"/dropped": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	})
	for _, page := range []string{"/form", "/fetch", "/drop", "/fine"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			browser := fields{"navigation_timeout": 8}
			body := toJSON(fields{"task": "Pay", "start_url": site.URL + page, "enable_recording": false, "browser": browser})
			got := send(t, "POST", service.URL+"/operator/stream", body)
			done := last(got.events())
			require.Equal(t, page != "/fine", done.UnconfirmedAction != nil, got.body)
			assert.Equal(t, page != "/fine", strings.Contains(toJSON(done.UnconfirmedAction), "Pay"))
		})
	}
}

func TestNoBrowser(t *testing.T) {
	t.Parallel()
	missing := filepath.Join(t.TempDir(), "no-such-browser")
	service := serve(t, answers, func(c *operator.Config) { c.Browser = missing })

	assert.Equal(t, http.StatusOK, send(t, "GET", service.URL+"/healthz", "").status)
	assert.Contains(t, send(t, "GET", service.URL+"/readyz", "").refusal(http.StatusServiceUnavailable).Message, "no-such-browser")
	assertFailed(t, last(send(t, "POST", service.URL+"/operator/stream", toJSON(fields{"task": newShop(t).task()})).events()), "no-such-browser")
}

func TestADeadModelEndpoint(t *testing.T) {
	t.Parallel()
	dead := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer dead.Close()

	body := toJSON(fields{"task": "Think", "model": modeltest.Name, "base_url": dead.URL, "enable_recording": false})
	assertFailed(t, last(send(t, "POST", serve(t, answers).URL+"/operator/stream", body).events()), "did not answer")
}

func TestAPageThatNeverAnswers(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }})
	service := serve(t, func(turn modeltest.Turn) modeltest.Answer {
		return modeltest.Call("finish", modeltest.Args{"answer": turn.Heard(), "success": false})
	})

	events := send(t, "POST", service.URL+"/operator/stream", toJSON(fields{"task": "Read " + site.URL, "browser": fields{"navigation_timeout": 1}})).events()
	require.NotEmpty(t, ofType(events, stream.Error))
	cause := ofType(events, stream.Error)[0]
	assert.False(t, *cause.Fatal)
	assert.Contains(t, last(events).FinalResult, cause.Errors, "the model is told")
}

func TestABrowserKilledWhileTheModelThinks(t *testing.T) {
	t.Parallel()
	// A script in the browser's place notes each process that this service starts.
	info, err := sandboxtest.Pool(t).Ready(t.Context())
	require.NoError(t, err)
	noting := filepath.Join(t.TempDir(), filepath.Base(info.Path))
	require.NoError(t, os.WriteFile(noting, []byte("#!/bin/sh\necho $$ >>\"$0.pids\"\nexec '"+info.Path+"' \"$@\"\n"), 0o700))

	release, asked := make(chan struct{}), make(chan struct{}, 1)
	shop := newShop(t)
	service := serve(t, heldUntil(release, asked, shopper), func(c *operator.Config) { c.Browser = noting })
	response := open(t, "POST", service.URL+"/operator/stream", toJSON(fields{"task": shop.task()}))
	defer response.Body.Close()
	await.Next(t, asked)

	pids, err := os.ReadFile(noting + ".pids")
	require.NoError(t, err)
	for written := range strings.FieldsSeq(string(pids)) {
		pid, err := strconv.Atoi(written)
		require.NoError(t, err)
		_ = syscall.Kill(pid, syscall.SIGKILL) // one that only told its version has ended
	}

	lines := bufio.NewReader(response.Body)
	done := next(t, lines)
	for done.Type != stream.Done {
		done = next(t, lines)
	}
	assert.Equal(t, stream.StopError, done.StoppedBecause)
	assert.Contains(t, done.Errors, "browser")
	artifact(t, done.Outcome, "TRACE")

	close(release)
	assert.True(t, send(t, "POST", service.URL+"/operator/runs?wait=100", toJSON(fields{"task": shop.task()})).run(http.StatusOK).Success, "the next run")
}

func TestARunCannotReachTheService(t *testing.T) {
	t.Parallel()
	service := serve(t, answers)
	events := send(t, "POST", service.URL+"/operator/stream", toJSON(fields{"task": "Read " + service.URL + "/operator/runs"})).events()
	require.NotEmpty(t, ofType(events, stream.Error))
	assert.Contains(t, ofType(events, stream.Error)[0].Errors, "own")
	assert.Equal(t, "webhook_url", send(t, "POST", service.URL+"/operator/runs", toJSON(fields{"task": "x", "webhook_url": service.URL})).refusal(http.StatusBadRequest).Field)
}
