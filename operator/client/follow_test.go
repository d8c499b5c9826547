package client_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/operator/client"
	"porthole/operator/request"
	"porthole/stream"
)

func serve(t *testing.T, handle http.HandlerFunc) *client.Client {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return client.New(server.Listener.Addr().String(), "t0ken")
}

func TestFollowGivesEachEventOnceThroughAnyFault(t *testing.T) {
	const count = 9
	frame := func(seq uint64) []byte {
		if seq >= count {
			return stream.Frame(stream.Event{Type: stream.Done, RunID: "r", Seq: count, Outcome: &stream.Outcome{FinalResult: strings.Repeat("x", 1<<20)}})
		}
		return stream.Frame(stream.Event{Type: stream.Thoughts, RunID: "r", Seq: seq})
	}
	var calls atomic.Int32
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer t0ken", r.Header.Get("Authorization"))
		_, seen, _ := stream.ParseID(r.Header.Get("Last-Event-ID"))
		fault := calls.Add(1) % 4
		if fault == 0 {
			http.Error(w, "<h1>Bad Gateway</h1>", http.StatusBadGateway)
			return
		}
		_, _ = w.Write(append(frame(seen+1), stream.KeepAlive...))
		if fault > 1 { // half a message, and then a clean end or a broken one
			_, _ = w.Write(frame(seen + 2)[:30])
			w.(http.Flusher).Flush()
		}
		if fault > 2 {
			panic(http.ErrAbortHandler)
		}
	})

	var seen uint64
	for event, err := range api.Follow(t.Context(), "r") {
		require.NoError(t, err)
		seen++
		require.Equal(t, seen, event.Seq)
	}
	assert.EqualValues(t, count, seen)
}

func TestFollowWaitsForAServiceThatWentAwayBeforeTheFirstEvent(t *testing.T) {
	var calls atomic.Int32
	api := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		switch call := calls.Add(1); {
		case call == 1:
			_, _ = w.Write([]byte(`{"run_id": "r"}`))
		case call < 5:
			panic(http.ErrAbortHandler)
		default:
			_, _ = w.Write(stream.Frame(stream.Event{Type: stream.Done, RunID: "r", Seq: 1, Outcome: &stream.Outcome{}}))
		}
	})
	_, err := api.Get(t.Context(), "r")
	require.NoError(t, err)
	assert.NoError(t, lastError(t.Context(), api))
}

func lastError(ctx context.Context, api *client.Client) (last error) {
	for _, last = range api.Follow(ctx, "r") { //nolint:revive // only the last is wanted
	}
	return last
}

func TestFollowEnds(t *testing.T) {
	t.Run("at a refusal", func(t *testing.T) {
		var refusal *request.Refusal
		require.ErrorAs(t, lastError(t.Context(), serve(t, func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error": {"code": "not_found", "message": "no such run"}}`, http.StatusNotFound)
		})), &refusal)
		assert.Equal(t, request.Refusal{Status: 404, Code: "not_found", Message: "no such run"}, *refusal)
	})
	t.Run("if the service was never there", func(t *testing.T) {
		assert.ErrorContains(t, lastError(t.Context(), serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })), "following run r")
	})
	t.Run("with its context, between two tries", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		assert.ErrorIs(t, lastError(ctx, serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Last-Event-ID") != "" {
				cancel()
			}
			_, _ = w.Write(stream.Frame(stream.Event{RunID: "r", Seq: 1}))
		})), context.Canceled)
	})
}
