package runs_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent"
	"porthole/agent/model/modeltest"
	"porthole/internal/await"
	"porthole/operator/runs"
	"porthole/operator/saved"
	"porthole/operator/store"
	"porthole/operator/store/storetest"
	"porthole/sandbox/sandboxtest"
	"porthole/sandbox/secret"
	"porthole/stream"
)

func TestABudgetThatNoResultFitsIsRefused(t *testing.T) {
	t.Parallel()
	n := single(t, apiOnly, func(c *runs.Config) { c.Prices.Result = 10 })
	_, err := n.Start(n.ctx(), tenant, ask(t, script(t), fields{"max_charge": 5}), runs.StartOptions{})
	assert.Equal(t, "max_charge", refused(t, err, http.StatusBadRequest, "invalid_request").Field)
}

func TestAWholeRun(t *testing.T) {
	t.Parallel()
	dir, shop := t.TempDir(), newShop(t)
	var log strings.Builder
	n := open(t, storetest.Open(t, store.Config{Dir: dir}), func(c *runs.Config) {
		c.Log, c.Prices = zerolog.New(zerolog.SyncWriter(&log)), agent.Prices{ToolCall: 1, Result: 10}
	})
	require.NoError(t, saved.NewSecrets(n.store).Put(n.ctx(), tenant, "shop name", secret.Secret{Value: "canary-secret", Domains: []string{"127.0.0.1"}}))
	reading, turns := make(chan struct{}), modeltest.Sequence(
		modeltest.Click("#list"),
		modeltest.Say("My key is canary-key-0123.").And(modeltest.Fill("#name", "{{NAME}}"), modeltest.Click("#buy")),
		modeltest.Finish("Ordered with canary-key-0123."))
	scripted := modeltest.Serve(t, func(turn modeltest.Turn) modeltest.Answer {
		select {
		case <-reading: // deltas reach only those who are there
		case <-turn.Context.Done():
		}
		return turns(turn)
	})
	id := n.start(scripted, fields{
		"start_url": shop.URL, "enable_recording": true, "api_key": "canary-key-0123", "thread_id": "t1",
		"secrets": fields{"NAME": fields{"ref": "shop name"}}, "metadata": fields{"a": "<b>"},
	})

	var deltas string
	for event, err := range n.Events(n.ctx(), tenant, id, 0, runs.EventOptions{Deltas: true}) {
		require.NoError(t, err)
		if event.Type == stream.Start {
			close(reading)
		}
		deltas += event.Text
		assert.Equal(t, event.Type == stream.Delta, event.Attempt == 1)
		if event.Screenshot != "" {
			assert.Equal(t, "\xff\xd8", string(n.file(id, event.Screenshot)[:2]), "a picture can be fetched as soon as it is named")
		}
	}
	assert.Equal(t, "My key is [redacted].", deltas)

	events := n.events(id)
	done := events[len(events)-1]
	assert.Equal(t, stream.Completed, done.Status, done.Errors)
	assert.Equal(t, "Ordered with [redacted].", done.FinalResult)
	assert.Equal(t, shop.URL+"/order", done.URL)
	assert.InDelta(t, 13, done.Charge, 0)
	assert.JSONEq(t, `{"a":"<b>"}`, string(done.Metadata))
	assert.Nil(t, done.UnconfirmedAction)
	assert.Empty(t, only(events, stream.Error))
	assert.EqualValues(t, 1, shop.orders.Load())

	var names []string
	for _, artifact := range done.Artifacts {
		names = append(names, artifact.Name)
		assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256(n.file(id, artifact.Name))), artifact.SHA256)
	}
	assert.Subset(t, names, []string{"OUTPUT", "TRACE", "RECORDING", "prices.csv", "SCREENSHOT-1", "SCREENSHOT-2"})
	assert.Equal(t, "item,price\ntea,3\ncode,{{NAME}}\n", string(n.file(id, "prices.csv")))
	assert.Len(t, n.steps(id), 3)
	var output fields
	require.NoError(t, json.Unmarshal(n.file(id, "OUTPUT"), &output))
	assert.Subset(t, output, fields{"answer": done.FinalResult, "prompt": "Do the job.", "model": "scripted", "toolCalls": 3.0, "stoppedBecause": "answered"})
	assert.Contains(t, output["screenshots"], "SCREENSHOT-1")

	run := n.get(id)
	assert.Equal(t, []any{done.Seq, done.FinalResult, "t1"}, []any{run.Seq, run.FinalResult, run.ThreadID})
	for after := range uint64(len(events)) + 1 {
		resumed := []stream.Event{}
		for event, err := range n.Events(n.ctx(), tenant, id, after, runs.EventOptions{Deltas: true}) {
			require.NoError(t, err)
			resumed = append(resumed, event)
		}
		assert.Equal(t, events[after:], resumed)
	}

	_, err := n.Get(n.ctx(), "another", id)
	refused(t, err, http.StatusNotFound, "not_found")
	_, err = n.Get(n.ctx(), tenant, "*")
	refused(t, err, http.StatusNotFound, "not_found")

	n.settled()
	require.True(t, storetest.Holds(t, dir, "Ordered with"))
	assert.False(t, storetest.Holds(t, dir, "canary"))
	require.NoError(t, n.Delete(n.ctx(), tenant, id))
	_, err = n.Artifact(n.ctx(), tenant, id, "TRACE")
	refused(t, err, http.StatusNotFound, "not_found")
	assert.False(t, storetest.Holds(t, dir, "Ordered with"))

	n.stop()
	assert.NotContains(t, log.String(), "canary")
	for _, message := range []string{"run accepted", "run ended", "run deleted"} {
		assert.Regexp(t, `"run":"`+id+`".*"message":"`+message+`"`, log.String())
	}
}

func TestRequestsThatTheServerCannotMeetAreRefused(t *testing.T) {
	t.Parallel()
	n, scripted := single(t), script(t, modeltest.Finish("never"))
	for field, given := range map[string]fields{
		"tools":           {"tools": []string{"browser-navigat"}},
		"output_schema":   {"output_schema": fields{"type": 7}},
		"max_charge":      {"max_charge": 1},
		"secrets.PIN.ref": {"secrets": fields{"PIN": fields{"ref": "unknown"}}},
	} {
		_, err := n.Start(n.ctx(), tenant, ask(t, scripted, given), runs.StartOptions{})
		assert.Equal(t, field, refused(t, err, http.StatusBadRequest, "invalid_request").Field)
	}
	page, err := n.List(n.ctx(), tenant, runs.Filter{})
	require.NoError(t, err)
	assert.Empty(t, page.Runs)
}

func TestKeptSecrets(t *testing.T) {
	t.Parallel()
	n := single(t, apiOnly)
	require.NoError(t, saved.NewSecrets(n.store).Put(n.ctx(), tenant, "pin", secret.Secret{Value: "1234-5678"}))
	refused(t, saved.NewSecrets(n.store).Put(n.ctx(), tenant, "code", secret.Secret{TOTP: "not base32!"}), http.StatusBadRequest, "invalid_request")
	kept, err := saved.NewSecrets(n.store).List(n.ctx(), tenant)
	require.NoError(t, err)
	require.Len(t, kept, 1)
	assert.Equal(t, "pin", kept[0].Name)

	_, err = n.Start(n.ctx(), tenant, ask(t, script(t), fields{"secrets": fields{"PIN": fields{"ref": "pin"}}}), runs.StartOptions{})
	assert.Equal(t, "secrets.PIN.domains", refused(t, err, http.StatusBadRequest, "invalid_request").Field)
	refused(t, saved.NewSecrets(n.store).Delete(n.ctx(), "another", "pin"), http.StatusNotFound, "not_found")
	require.NoError(t, saved.NewSecrets(n.store).Delete(n.ctx(), tenant, "pin"))
}

func TestAnAnswerLongerThanAMessage(t *testing.T) {
	t.Parallel()
	n, answer := single(t), strings.Repeat("é", 600_000)
	id := n.start(script(t, modeltest.Finish(answer)), nil)
	assert.True(t, n.done(id).FinalResult == answer)
	assert.True(t, n.get(id).FinalResult == answer)
}

func TestAFailedRunKeepsItsTrace(t *testing.T) {
	t.Parallel()
	n := single(t)
	id := n.start(script(t, modeltest.Fail(http.StatusUnauthorized, "bad key")), nil)
	done := n.done(id)
	assert.Equal(t, []any{stream.Failed, stream.StopError}, []any{done.Status, done.StoppedBecause})
	assert.Contains(t, done.Errors, "bad key")
	assert.Contains(t, string(n.file(id, "TRACE")), "bad key")
}

func TestFilesGoUpAndComeDownUnchanged(t *testing.T) {
	t.Parallel()
	latin1 := bytes.Repeat([]byte("Gr\xf6\xdfe;3\r\n"), 100_000)
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<form method=post action=/echo enctype=multipart/form-data><input type=file name=f id=f><button id=go>Send</button></form>`,
		"/echo": func(w http.ResponseWriter, r *http.Request) {
			file, header, err := r.FormFile("f")
			if assert.NoError(t, err) && assert.Equal(t, "50% #1.csv", header.Filename) {
				w.Header().Set("Content-Disposition", `attachment; filename="back.csv"`)
				_, _ = io.Copy(w, file)
			}
		},
	})
	n, _ := pair(t)
	attach := modeltest.Call("browser-attach", fields{"target": "#f", "files": []string{"50% #1.csv"}})
	id := n.start(script(t, attach, modeltest.Click("#go"), modeltest.Finish("ok")), fields{
		"start_url": site.URL, "api_key": "canary-key-0123", "browser": fields{"action_timeout": 60},
		"files": []fields{{"name": "50% #1.csv", "content_base64": latin1}},
	})
	assert.Len(t, n.done(id).Artifacts, 3, "what a request brings is no artifact")
	assert.True(t, bytes.Equal(latin1, n.file(id, "back.csv")))
}

func TestPicturesGiveWayToOtherFiles(t *testing.T) {
	t.Parallel()
	n, shop := single(t, func(c *runs.Config) { c.Limits.Files = 1000 }), newShop(t)
	scripted := script(t, modeltest.Call("browser-snapshot", nil), modeltest.Navigate(shop.URL+"/?again"), modeltest.Click("#list"), modeltest.Finish("ok"))
	id := n.start(scripted, fields{"start_url": shop.URL, "enable_recording": true})
	events := n.events(id)
	failures := only(events, stream.Error)
	require.NotEmpty(t, failures)
	assert.Equal(t, "files_limit", failures[0].Code)
	assert.Contains(t, string(n.file(id, "prices.csv")), "tea")
	_, err := n.Artifact(n.ctx(), tenant, id, "RECORDING")
	refused(t, err, http.StatusNotFound, "not_found")
	assert.True(t, events[len(events)-1].Success)
}

func TestManyReadersAndOneThatNeverReads(t *testing.T) {
	t.Parallel()
	n := single(t)
	scripted, asked, release := heldModel(t, modeltest.Finish("for all"))
	id := n.start(scripted, nil)
	await.Next(t, asked)
	assert.Empty(t, n.steps(id), "the trace can be read while the run is going")

	stuck := make(chan struct{})
	defer close(stuck)
	go func() {
		for _, err := range n.Events(t.Context(), tenant, id, 0, runs.EventOptions{}) {
			if <-stuck; err != nil {
				return
			}
		}
	}()
	var attached, readers sync.WaitGroup
	for range 1000 {
		attached.Add(1)
		readers.Go(func() {
			var last stream.Event
			for event, err := range n.Events(t.Context(), tenant, id, 0, runs.EventOptions{}) {
				assert.NoError(t, err)
				if assert.Equal(t, last.Seq+1, event.Seq); last.Seq == 0 {
					attached.Done()
				}
				last = event
			}
			assert.Equal(t, stream.Done, last.Type)
		})
	}
	attached.Wait()
	release()
	readers.Wait()
}

func TestARunEndsWithItsReadersUnlessDetached(t *testing.T) {
	t.Parallel()
	n := single(t, apiOnly, func(c *runs.Config) { c.Grace = 2 * time.Second })
	scripted := script(t)
	start := func(given fields) string {
		run, err := n.Start(n.ctx(), tenant, ask(t, scripted, given), runs.StartOptions{Attended: true})
		require.NoError(t, err)
		return run.ID
	}
	read := start(nil)
	go n.Events(t.Context(), tenant, read, 0, runs.EventOptions{})(func(stream.Event, error) bool { return true }) // until the test ends
	detached, repeated := start(fields{"detach": true}), start(fields{"idempotency_key": "k"})
	require.Equal(t, repeated, start(fields{"idempotency_key": "k", "detach": true}))
	unread := start(nil)

	require.Eventually(t, func() bool { return n.get(unread).Status == stream.Cancelled }, await.Patience, await.Tick)
	assert.Equal(t, []string{repeated, detached, read}, n.list(runs.Filter{Status: stream.Queued}))
}
