package model_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model"
	"porthole/stream"
)

const key = "sk-canary-0123456789"

// double serves one vendor. Each answer is a play or an http.HandlerFunc; the last one repeats.
type double struct {
	catalog *model.Catalog
	client  *model.Client

	mu       sync.Mutex
	answers  []any
	requests []object // that were not refused
	refusals []string
}

func serve(t *testing.T, v vendor, answers ...any) *double {
	d := &double{answers: answers}
	prefix, name, _ := strings.Cut(v.model, "/")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.mu.Lock()
		defer d.mu.Unlock()
		var request object
		_ = json.NewDecoder(r.Body).Decode(&request)
		switch {
		case r.Header.Get("Authorization") != "Bearer "+key, prefix == "azure" && r.Header.Get("Api-Key") != key:
			refusing(http.StatusUnauthorized, "Incorrect API key provided: "+r.Header.Get("Authorization"))(w, r)
		case r.Method == http.MethodGet:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"data": [{"id": "whisper"}, {"id": "%[1]s-2"}, {"id": %[1]q}]}`, name)
		case r.URL.Path != v.path:
			d.refusals = append(d.refusals, r.URL.Path)
			refusing(http.StatusBadRequest, "Function tools with reasoning_effort are not supported in /v1/chat/completions.")(w, r)
		case request["model"] != name:
			refusing(http.StatusNotFound, fmt.Sprintf("The model `%s` does not exist", request["model"]))(w, r)
		case v.refuses(request) != "":
			d.refusals = append(d.refusals, v.refuses(request))
			refusing(http.StatusBadRequest, v.refuses(request))(w, r)
		default:
			d.requests = append(d.requests, request)
			answer := d.answers[min(len(d.requests), len(d.answers))-1]
			if handler, ok := answer.(http.HandlerFunc); ok {
				handler(w, r)
				return
			}
			w.Header().Set("Content-Type", "text/event-stream")
			v.writes(w, request, answer.(play))
		}
	}))
	t.Cleanup(server.Close)
	d.catalog = newCatalog(t, model.Config{Addresses: map[string]string{prefix: server.URL}}, nil)
	d.client = open(t, d.catalog, model.Choice{Model: v.model, APIKey: key})
	return d
}

func refusing(status int, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "0")
		http.Error(w, asText(object{"error": object{"message": message}}), status)
	}
}

func question() model.Request {
	return model.Request{
		System: "Be brief.", Temperature: 0, MaxTokens: 900, Messages: []model.Message{{Role: model.User, Text: "Look."}},
		Tools: []model.Tool{{Name: "look", Description: "Looks.", Schema: json.RawMessage(`{"type":"object","properties":{"at":{"type":"string"}}}`)}},
	}
}

// answered adds a reply to a request, with a picture as each call's result and then a person's words.
func answered(request model.Request, reply model.Reply) model.Request {
	request.Messages = append(request.Messages, reply.Message)
	for _, call := range reply.Message.Calls {
		request.Messages = append(request.Messages, model.Message{
			Role: model.ToolResult, CallID: call.ID, Text: "Seen.", Images: []model.Image{{MediaType: "image/jpeg", Data: []byte("picture")}},
		})
	}
	request.Messages = append(request.Messages, model.Message{Role: model.User, Text: "Go on."})
	return request
}

func kindOf(t *testing.T, err error) model.ErrorKind {
	t.Helper()
	failure, ok := errors.AsType[*model.Error](err)
	require.True(t, ok, "%v", err)
	assert.NotContains(t, failure.Message, key)
	return failure.Kind
}

var calling = play{thought: thought, text: "Looking.", calls: []string{`{"at":"é"}`, `{"at":"b"}`}}

func TestConformance(t *testing.T) {
	for _, v := range vendors {
		for name, check := range conformance {
			t.Run(v.model+"/"+name, func(t *testing.T) {
				t.Parallel()
				check(t, v)
			})
		}
	}
}

var conformance = map[string]func(*testing.T, vendor){
	"a conversation with calls, reasoning and pictures": func(t *testing.T, v vendor) {
		d := serve(t, v, calling)
		request, streamed := question(), ""
		request.OnText = func(piece string) { streamed += piece }
		reply, err := d.client.Complete(t.Context(), request)
		require.NoError(t, err)
		assert.Equal(t, []string{"Looking.", "Looking."}, []string{reply.Message.Text, streamed})
		assert.Equal(t, stream.Usage{PromptTokens: 100, CompletionTokens: 20, CachedPromptTokens: 60}, reply.Usage)
		require.Len(t, reply.Message.Calls, 2)
		assert.JSONEq(t, `{"at":"é"}`, reply.Message.Calls[0].Arguments)
		assert.NotEqual(t, reply.Message.Calls[0].ID, reply.Message.Calls[1].ID)
		assert.Contains(t, asText(d.requests[0]), `"at":{"type":"string"}`)
		assert.Regexp(t, `"max_(completion_|output_)?tokens":900`, asText(d.requests[0]))

		learnt := len(d.refusals)
		for range 2 {
			request = answered(request, reply)
			reply, err = open(t, d.catalog, model.Choice{Model: v.model, APIKey: key}).Complete(t.Context(), request)
			require.NoError(t, err)
		}
		assert.Empty(t, d.refusals[learnt:], "what was refused once is remembered, and reasoning stays valid")
		replayed := asText(d.requests[2])
		assert.Equal(t, 4, strings.Count(replayed, "cGljdHVyZQ=="))
		if reasoning := reply.Message.Reasoning; reasoning != nil && reasoning.Text != "" {
			assert.Equal(t, thought, strings.TrimSpace(reasoning.Text))
			assert.Equal(t, !strings.HasPrefix(v.model, "interfaze/"), strings.Contains(replayed, thought), "only what has a field goes back")
		}
	},
	"another model's reasoning, ids and odd names are not sent": func(t *testing.T, v vendor) {
		foreign, err := serve(t, vendors[1], calling).client.Complete(t.Context(), question())
		require.NoError(t, err)
		foreign.Message.Calls[0].ID, foreign.Message.Calls[0].Name = "functions.look:0", "multi_tool_use.parallel"
		d := serve(t, v, calling)
		_, err = d.client.Complete(t.Context(), answered(question(), foreign))
		require.NoError(t, err)
		assert.NotRegexp(t, thought+`|look:0|use\.parallel`, asText(d.requests[0]))
	},
	"a JSON body in place of the stream is a reply or a reason": func(t *testing.T, v vendor) {
		whole := map[string]string{
			"/chat/completions": `{"choices": [{"message": {"content": "Whole."}}]}`,
			"/responses":        `{"error": null, "output": [{"type": "message", "content": [{"text": "Whole."}]}]}`,
			"/v1/messages":      `{"content": [{"type": "text", "text": "Whole."}], "stop_reason": "end_turn"}`,
		}
		d := serve(t, v, replying(200, "application/json", whole[v.path]), replying(200, "application/json", `{"code": 402, "msg": "Top up"}`))
		reply, err := d.client.Complete(t.Context(), question())
		require.NoError(t, err)
		assert.Equal(t, "Whole.", reply.Message.Text)
		_, err = d.client.Complete(t.Context(), question())
		assert.Equal(t, model.NoCredit, kindOf(t, err))
		assert.ErrorContains(t, err, "Top up")
	},
	"a changed history is recovered from": func(t *testing.T, v vendor) {
		d := serve(t, v, calling)
		reply, err := d.client.Complete(t.Context(), question())
		require.NoError(t, err)
		request := answered(question(), reply)
		request.System = "Be thorough."
		_, err = d.client.Complete(t.Context(), request)
		assert.NoError(t, err)
	},
	"a broken reply is asked for again, and its calls are dropped": func(t *testing.T, v vendor) {
		for _, broken := range []any{play{calls: []string{`{"at":`}, end: "cut"}, play{text: "Hm", end: "error"}, refusing(529, "Overloaded")} {
			d := serve(t, v, broken, play{text: "Whole."})
			request, troubles := question(), 0
			request.OnTrouble = func(*model.Error) { troubles++ }
			reply, err := d.client.Complete(t.Context(), request)
			require.NoError(t, err)
			assert.Equal(t, []any{"Whole.", 0, 1}, []any{reply.Message.Text, len(reply.Message.Calls), troubles})
		}
	},
	"a reply at the token limit keeps its words and loses its calls": func(t *testing.T, v vendor) {
		reply, err := serve(t, v, play{text: "So far", calls: []string{`{}`}, end: "length"}).client.Complete(t.Context(), question())
		assert.Equal(t, model.CutOff, kindOf(t, err))
		assert.Equal(t, model.Message{Role: model.Assistant, Text: "So far"}, reply.Message)
	},
	"the key is checked, and redacted from the refusal": func(t *testing.T, v vendor) {
		d := serve(t, v)
		require.NoError(t, d.client.Check(t.Context()))
		err := open(t, d.catalog, model.Choice{Model: v.model, APIKey: key + "-mistyped"}).Check(t.Context())
		assert.Equal(t, model.BadKey, kindOf(t, err))
		assert.ErrorContains(t, err, "Incorrect API key")
	},
	"a wrong name gets the nearest": func(t *testing.T, v vendor) {
		_, err := open(t, serve(t, v).catalog, model.Choice{Model: v.model + "x", APIKey: key}).Complete(t.Context(), question())
		assert.Equal(t, model.UnknownModel, kindOf(t, err))
		assert.ErrorContains(t, err, fmt.Sprintf("usable names are %s, %[1]s-2", v.model))
	},
	"the key follows no redirect": func(t *testing.T, v vendor) {
		elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
		defer elsewhere.Close()
		redirect := http.HandlerFunc(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP)
		_, err := serve(t, v, redirect).client.Complete(t.Context(), question())
		assert.Equal(t, model.Rejected, kindOf(t, err))
	},
}
