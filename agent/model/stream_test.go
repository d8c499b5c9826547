package model

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// canned answers every request with a stream, and no network.
type canned func(*http.Request) io.Reader

func (c canned) RoundTrip(request *http.Request) (*http.Response, error) {
	header := http.Header{"Content-Type": {"text/event-stream"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(c(request)), Request: request}, nil
}

func cannedClient(wire Wire, body canned) *Client {
	catalog := &Catalog{trusted: &http.Client{Transport: body}}
	return catalog.client(endpoint{Provider: Provider{Name: "test", URL: "http://127.0.0.1", Wire: wire}, model: "m", key: "k"})
}

type silent struct{ request *http.Request }

func (s silent) Read([]byte) (int, error) {
	<-s.request.Context().Done()
	return 0, s.request.Context().Err()
}

func TestAStalledStreamIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		client := cannedClient(Chat, func(request *http.Request) io.Reader { return silent{request} })
		_, err := client.Complete(t.Context(), Request{})
		assert.ErrorContains(t, err, "went silent")
		assert.Greater(t, time.Since(began), (mostRetries+1)*MostPatience, "each attempt waits, and then backs off")

		began = time.Now()
		_, err = client.Complete(t.Context(), Request{Patience: time.Minute, Replaceable: true})
		assert.ErrorContains(t, err, "went silent")
		assert.Equal(t, time.Minute, time.Since(began), "a fallback is not kept waiting")
	})
}

func TestAsidesAreSievedWhereverThePiecesAreCut(t *testing.T) {
	const reply = "<precontext>[{}]</precontext><think>a < b</think>1 <2 <<b>é <think>, I quote </thi"
	rapid.Check(t, func(t *rapid.T) {
		var s sieve
		words := ""
		for piece := range slices.Chunk([]rune(reply), rapid.IntRange(1, 20).Draw(t, "size")) {
			words += s.next(string(piece))
		}
		require.Equal(t, []string{"1 <2 <<b>é <think>, I quote </thi", "a < b"}, []string{words + s.rest(), s.thought.String()})
	})
}

// Whatever an endpoint streams, a reply that is taken can be sent back.
func FuzzStreams(f *testing.F) {
	for _, seed := range []string{
		`data: {"choices":[{"delta":{"content":[{"thinking":[{"text":"a"}]}],"tool_calls":[{"function":{"arguments":"{"}}]},"finish_reason":"stop"}]}`,
		`data: {"choices":[{"delta":{"reasoning_details":[null,{"type":"reasoning.text"},{"type":"reasoning.text","text":1}]},"finish_reason":"stop"}]}`,
		`data: {"type":"response.completed","response":{"output":[{"type":"reasoning"},{"type":"function_call"}]}}`,
		"event: content_block_delta\ndata: {\"type\":\"content_block_delta\",\"index\":3,\"delta\":{\"type\":\"text_delta\"}}\n\n",
		": comment\n\ndata: {\"error\":null}\n\ndata: [DONE]\n\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, wire := range []Wire{Chat, Responses, Messages} {
			client := cannedClient(wire, func(*http.Request) io.Reader { return strings.NewReader(body) })
			reply, err := client.attempt(t.Context(), withDefaults(Request{}), habits{})
			if err != nil {
				require.NotEmpty(t, client.explain(err).Kind)
				continue
			}
			history := []Message{withCallIDs(reply.Message)}
			_, err = json.Marshal([]any{client.chatMessages(Request{Messages: history}, habits{}), responsesInput(history), anthropicMessages(history)})
			require.NoError(t, err)
		}
	})
}
