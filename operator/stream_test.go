package operator_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/r3labs/sse/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/internal/await"
	"porthole/internal/golden"
	"porthole/internal/loose"
	"porthole/operator"
	"porthole/stream"
)

// steady replaces what differs from one run to the next, and what the model is told, which is not the wire's to pin.
func steady(wire string, names ...string) string {
	wire = strings.NewReplacer(names...).Replace(strings.ReplaceAll(wire, stream.KeepAlive, ""))
	for _, rule := range [][2]string{
		{`"(time|sha256|result|target)":"(\\.|[^"\\])*"`, `"$1":"…"`},
		{`"(\w+_ms|size)":\d+`, `"$1":0`},
		{`link=[\w.]+`, `link=…`},
	} {
		wire = regexp.MustCompile(rule[0]).ReplaceAllString(wire, rule[1])
	}
	return wire
}

func TestAFormIsFilledOverTheStream(t *testing.T) {
	t.Parallel()
	shop, service := newShop(t), serve(t, shopper)

	got := send(t, "POST", service.URL+"/operator/stream/", toJSON(fields{"task": shop.task(), "metadata": fields{"job": 7}}), "Accept-Encoding", "gzip")
	events := got.events()
	done := last(events)

	assert.Equal(t, []string{"Zoë"}, shop.ordered())
	assert.Equal(t, "Well done: order 7001", done.FinalResult)
	assert.Equal(t, "text/event-stream", got.header.Get("Content-Type"))
	assert.Equal(t, "no", got.header.Get("X-Accel-Buffering"))
	assert.Contains(t, got.header.Get("Cache-Control"), "no-transform")
	assert.Empty(t, got.header.Get("Content-Encoding"))
	assert.NotContains(t, got.body[:strings.LastIndex(got.body, "data: ")], "done")
	golden.File(t, "testdata/order.sse", steady(got.body, done.RunID, "RUN", service.URL, "http://porthole", shop.URL, "http://shop"))

	for _, a := range done.Artifacts {
		file := send(t, "GET", a.URL, "")
		assert.Equal(t, http.StatusOK, file.status, a.Name)
		assert.Len(t, file.body, int(a.Size), a.Name)
		assert.Equal(t, a.ContentType, file.header.Get("Content-Type"), a.Name)
	}

	t.Run("a reconnect after every event gives each once", func(t *testing.T) {
		for i, seen := range events[:len(events)-1] {
			method := []string{"GET", "POST"}[i%2]
			rest := send(t, method, service.URL+"/operator/stream?task=Again", `{"task": "Again"}`, "Last-Event-ID", seen.ID()).events()
			assert.Equal(t, steady(toJSON(events[i+1:])), steady(toJSON(rest)))
		}
		assert.Len(t, shop.ordered(), 1)
	})

	t.Run("ids that lead nowhere", func(t *testing.T) {
		for _, path := range []string{"/operator/stream?task=Again", "/operator/runs/" + done.RunID + "/events"} {
			assert.Equal(t, http.StatusNoContent, send(t, "GET", service.URL+path, "", "Last-Event-ID", done.ID()).status)
			for _, id := range []string{"other:1", done.RunID + ":999", "nonsense", "a.b*>:1"} {
				send(t, "GET", service.URL+path, "", "Last-Event-ID", id).refusal(http.StatusNotFound)
			}
		}
	})

	t.Run("r3labs/sse reads it", func(t *testing.T) {
		var ids []string
		require.NoError(t, sse.NewClient(service.URL+"/operator/runs/"+done.RunID+"/events").Subscribe("messages", func(message *sse.Event) {
			assert.Empty(t, message.Event)
			ids = append(ids, string(message.ID))
		}))
		assert.Len(t, ids, len(events))
		assert.Equal(t, done.ID(), last(ids))
	})

	t.Run("events_url has all but the metadata and the trace", func(t *testing.T) {
		read := send(t, "GET", events[0].EventsURL, "")
		shared := last(read.events())
		assert.NotContains(t, read.body, "TRACE")
		assert.Equal(t, http.StatusOK, send(t, "GET", artifact(t, shared.Outcome, "RECORDING").URL, "").status)
		assert.Equal(t, done.FinalResult, shared.FinalResult)
		assert.Empty(t, shared.Metadata)
		assert.JSONEq(t, `{"job": 7}`, string(last(send(t, "GET", service.URL+"/operator/runs/"+done.RunID+"/events", "").events()).Metadata))
	})
}

func TestNPMEventSourceEndsOnTheLastMessage(t *testing.T) {
	t.Parallel()
	shop, service := newShop(t), serve(t, shopper)
	var events []stream.Event
	node(t, &events, "eventsource.js", service.URL+"/operator/stream", toJSON(fields{"task": shop.task(), "enable_recording": "false"}))

	assert.Contains(t, events[0].Task, "done")
	require.Equal(t, stream.Done, last(events).Type)
	assert.Equal(t, "Well done: order 7001", last(events).FinalResult)
}

func TestReconnectingAfterEachEventOfALiveRun(t *testing.T) {
	t.Parallel()
	shop, service := newShop(t), serve(t, shopper)
	address := service.URL + "/operator/stream?" + url.Values{"task": {shop.task()}, "enableRecording": {"no"}}.Encode()

	var events []stream.Event
	for cursor := ""; len(events) == 0 || last(events).Type != stream.Done; cursor = last(events).ID() {
		response := open(t, "GET", address, "", "Last-Event-ID", cursor)
		events = append(events, next(t, bufio.NewReader(response.Body)))
		response.Body.Close()
		require.EqualValues(t, len(events), last(events).Seq)
	}
	assert.True(t, last(events).Success)
	assert.Len(t, shop.ordered(), 1)
}

func TestDeltasComeOnlyWhenAskedForAndAreNotKept(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	service := serve(t, heldUntil(release, nil, modeltest.Sequence(modeltest.Say("All of it is well and truly over."))))
	response := open(t, "POST", service.URL+"/operator/stream?deltas=true", `{"task": "Speak"}`)
	defer response.Body.Close()
	lines := bufio.NewReader(response.Body)
	start := next(t, lines)
	close(release)

	var words string
	for event := start; event.Type != stream.Done; event = next(t, lines) {
		if event.Type == stream.Delta {
			assert.Zero(t, event.Seq)
			words += event.Text
		}
	}
	assert.Equal(t, "All of it is well and truly over.", words)
	assert.Empty(t, ofType(send(t, "GET", start.EventsURL+"&deltas=true", "").events(), stream.Delta))
}

func TestAQuietStreamGetsComments(t *testing.T) {
	t.Parallel()
	response := open(t, "POST", serve(t, answers, noBrowsers).URL+"/operator/stream", `{"task": "Wait"}`)
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() && !strings.HasPrefix(lines.Text(), ":") {
		assert.NotContains(t, lines.Text(), "done")
	}
	assert.Equal(t, ": keep-alive", lines.Text())
}

func TestAReaderThatNeverReadsHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	answer := strings.Repeat("A long answer, never cut. ", 200_000) // more than the sockets between them hold
	service := serve(t, modeltest.Sequence(modeltest.Finish(answer)))
	started := send(t, "POST", service.URL+"/operator/runs", `{"task": "Write at length", "enable_recording": false}`).run(http.StatusAccepted)

	idle, err := net.Dial("tcp", strings.TrimPrefix(service.URL, "http://"))
	require.NoError(t, err)
	defer idle.Close()
	fmt.Fprintf(idle, "GET /operator/runs/%s/events HTTP/1.1\r\nHost: localhost\r\n\r\n", started.RunID)

	var got string
	for event, err := range service.Client.Follow(t.Context(), started.RunID) {
		require.NoError(t, err)
		if event.Type == stream.Done {
			got = event.FinalResult
		}
	}
	assert.Equal(t, len(strings.TrimSpace(answer)), len(strings.TrimSpace(got)))
	service.Stop() // nor does it hold up the end
}

func TestARunEndsWithItsStreamUnlessDetached(t *testing.T) {
	t.Parallel()
	service := serve(t, answers, noBrowsers, func(c *operator.Config) { c.DisconnectGrace = loose.Seconds(time.Second) })
	leave := func(body string) string {
		response := open(t, "POST", service.URL+"/operator/stream", body)
		defer response.Body.Close()
		return service.URL + "/operator/runs/" + next(t, bufio.NewReader(response.Body)).RunID
	}
	detached, attached := leave(`{"task": "Stay", "detach": true}`), leave(`{"task": "Go"}`)

	assert.Equal(t, stream.Cancelled, send(t, "GET", attached+"?wait=100", "").run(http.StatusOK).Status)
	assert.Equal(t, stream.Queued, send(t, "GET", detached, "").run(http.StatusOK).Status)
}

func TestFiftyRacingStartsWithOneKeyMakeOneRun(t *testing.T) {
	t.Parallel()
	shop, service := newShop(t), serve(t, shopper)
	body := toJSON(fields{"task": shop.task(), "enable_recording": false})

	var racers sync.WaitGroup
	replies := make([]reply, 50)
	for i := range replies {
		racers.Go(func() {
			switch key := []string{"Idempotency-Key", "order 1: Zoë"}; i % 5 {
			case 0:
				replies[i] = send(t, "POST", service.URL+"/operator/stream", body, key...)
			case 1:
				replies[i] = send(t, "POST", service.URL+"/operator/runs?wait=100", body, key...)
			case 2:
				replies[i] = send(t, "POST", service.URL+"/operator/agui", body, key...)
			case 3:
				replies[i] = send(t, "POST", service.URL+"/operator/stream", `{"idempotencyKey": "order 1: Zoë", `+body[1:])
			case 4:
				query := url.Values{"task": {shop.task()}, "enable_recording": {"false"}, "idempotency_key": {key[1]}}
				replies[i] = send(t, "GET", service.URL+"/operator/stream?"+query.Encode(), "")
			}
		})
	}
	racers.Wait()

	id := replies[1].run(http.StatusOK).RunID
	for _, r := range replies {
		assert.Contains(t, r.body, id)
		assert.Contains(t, r.body, "order 7001")
	}
	assert.Len(t, shop.ordered(), 1)
	conflict := send(t, "POST", service.URL+"/operator/stream", `{"task": "Another"}`, "Idempotency-Key", `"order 1: Zoë"`).refusal(http.StatusConflict)
	assert.Equal(t, id, conflict.RunID)
}

func TestStoppingEndsEachStreamWithItsRun(t *testing.T) {
	t.Parallel()
	release, asked := make(chan struct{}), make(chan struct{}, 1)
	service := serve(t, heldUntil(release, asked, answers))
	response := open(t, "POST", service.URL+"/operator/stream", `{"task": "Think"}`)
	defer response.Body.Close()
	await.Next(t, asked)

	go service.Stop()
	require.Eventually(t, func() bool {
		return send(t, "GET", service.URL+"/readyz", "").status == http.StatusServiceUnavailable
	}, await.Patience, await.Tick)
	assert.Equal(t, http.StatusOK, send(t, "GET", service.URL+"/healthz", "").status)
	close(release)

	wire, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	var done stream.Event
	require.NoError(t, json.Unmarshal([]byte(last(strings.Split(string(wire), "data: "))), &done))
	assert.Equal(t, "Forty-two.", done.FinalResult)
}
