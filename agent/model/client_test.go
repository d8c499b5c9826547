package model_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model"
)

var plain = chatVendor("zai/glm", dialect{usage: plainUsage})

func replying(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestRefusalsAreSortedAndExplained(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		kind   model.ErrorKind
		says   string
	}{
		{400, `[{"error":{"code":400,"message":"Please pass a valid API key"}}]`, model.BadKey, "Please pass a valid API key"},
		{400, `{"code":"x","error":"Incorrect API key provided: ` + key + `"}`, model.BadKey, "Incorrect API key provided"},
		{402, `{"error":{"message":"Insufficient Balance"}}`, model.NoCredit, "Insufficient Balance"},
		{429, `{"error":{"message":"Top up","code":"insufficient_quota"}}`, model.NoCredit, "Top up"},
		{429, `{"error":{"code":"1113","message":"Recharge"}}`, model.NoCredit, "Recharge"},
		{400, `{"error":{"message":"prompt is too long: 9 tokens > 8 maximum"}}`, model.Overflow, "too long"},
		{400, `{"error":{"message":"This model's maximum context length is 8; lower max_tokens"}}`, model.Overflow, "maximum context"},
		{400, `{"error":{"message":"library/gemma does not support tools"}}`, model.Rejected, "does not support tools"},
		{422, `{"object":"error","message":{"detail":[{"msg":"Field required"}]}}`, model.Rejected, "Field required"},
		{400, `data:{"error":{"message":"Param Incorrect","param":"text is not set"}}`, model.Rejected, "Param Incorrect: text is not set"},
		{429, `{"error":{"message":"Rate limit for the vision model"}}`, model.Unavailable, "Rate limit"},
		{200, "<!doctype html><title>Chat</title>", model.Rejected, "answered with a web page"},
		{200, `data: {"choices":[{"finish_reason":"MAX_TOKENS"}]}`, model.CutOff, "token limit"},
		{200, `data: {"choices":[{"finish_reason":"content_filter: PROHIBITED_CONTENT"}]}`, model.Declined, "PROHIBITED"},
		{401, `{"error":{"message":"Who?"}}`, model.BadKey, "Check the request's api_key"},
		{502, "<html>\nBad gateway</html>", model.Unavailable, "Bad gateway"},
	} {
		d := serve(t, plain, replying(c.status, "application/json", c.body))
		_, err := d.client.Complete(t.Context(), question())
		assert.Equal(t, c.kind, kindOf(t, err), c.body)
		assert.ErrorContains(t, err, c.says)
		assert.Equal(t, c.kind == model.Unavailable, len(d.requests) > 1, "only what may pass is retried: %s", c.body)
	}
}

func TestOddButWholeReplies(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"not streamed": replying(200, "application/json", `{"choices": [{"finish_reason": "tool_calls",
			"message": {"content": "Hi", "tool_calls": [{"function": {"name": "look", "arguments": {"at":"a"}}}, {"function": {"name": "look", "arguments": "{}"}}]}}]}`),
		"not streamed, under another label": replying(200, "text/plain", `
			{"choices": [{"message": {"content": "Hi", "tool_calls": [{"function": {"name": "look", "arguments": {"at":"a"}}}, {"function": {"name": "look", "arguments": "{}"}}]}}]}`),
		"streamed under another label, after a byte-order mark, with members of odd types": replying(200, "application/json", "\ufeff"+
			`data: {"usage":{"prompt_tokens":12.0},"choices":[{"delta":{"content":"Hi","reasoning":{},"tool_calls":[{"id":1,"function":{"name":"look","arguments":{"at":"a"}}},`+
			`{"id":2,"function":{"name":"look","arguments":"{}"}}]},"finish_reason":"STOP"}]}`),
		"one index for all, thinking among the words, CRLF and no last line break": replying(200, "text/event-stream", strings.Join([]string{
			`data:{"choices":[{"delta":{"content":"<think>Hm</think>Hi","tool_calls":[{"index":0,"id":"a","function":{"name":"look","arguments":"{\"at\":"}}]}}]}`,
			`data:{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"\"a\"}"}}]}}]}`,
			`data:{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"b","function":{"name":"look","arguments":"{}"}}]},"finish_reason":"stop"}]}`,
		}, "\r\n\r\n")),
	} {
		reply, err := serve(t, plain, handler).client.Complete(t.Context(), question())
		require.NoError(t, err, name)
		require.Len(t, reply.Message.Calls, 2, name)
		assert.Equal(t, []string{"Hi", `{"at":"a"}`, "{}"}, []string{reply.Message.Text, reply.Message.Calls[0].Arguments, reply.Message.Calls[1].Arguments}, name)
	}
}

func TestATemperatureOfZeroIsSent(t *testing.T) {
	d := serve(t, plain, calling)
	_, err := d.client.Complete(t.Context(), question())
	require.NoError(t, err)
	assert.Equal(t, 0.0, d.requests[0]["temperature"])
}

func TestOneCallersOddTemperatureChangesNoOtherRun(t *testing.T) {
	mild := plain
	mild.refuses = func(request object) string {
		return unless(request["temperature"] != 1.8, "temperature must be in the range [0, 1]")
	}
	d, hot := serve(t, mild, calling), question()
	hot.Temperature = 1.8
	_, err := d.client.Complete(t.Context(), hot)
	require.NoError(t, err)
	_, err = open(t, d.catalog, model.Choice{Model: mild.model, APIKey: key}).Complete(t.Context(), question())
	require.NoError(t, err)
	assert.Equal(t, []any{nil, 0.0}, []any{d.requests[0]["temperature"], d.requests[1]["temperature"]})
}

func TestAKeyThatMayNotListModelsPassesTheCheck(t *testing.T) {
	server := httptest.NewServer(refusing(http.StatusUnauthorized, "Missing scopes: api.model.read."))
	defer server.Close()
	catalog := newCatalog(t, model.Config{Addresses: map[string]string{"openai": server.URL}}, nil)
	assert.NoError(t, open(t, catalog, model.Choice{Model: "openai/gpt", APIKey: key}).Check(t.Context()))
}

func TestOllamaTakesAKeyAndNeedsNone(t *testing.T) {
	for _, cloud := range []string{"", key} {
		catalog := newCatalog(t, model.Config{Default: "ollama/qwen"}, map[string]string{"OLLAMA_API_KEY": cloud})
		assert.Equal(t, cloud, open(t, catalog, model.Choice{}).Key())
	}
}

func TestARequestThatOllamaHasCutIsNotTakenForWhole(t *testing.T) {
	var calls atomic.Int32
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		replying(200, "application/json", `{"choices": [{"message": {"content": "A guess."}}]}`)(w, r)
	})
	mux.HandleFunc("GET /api/ps", func(w http.ResponseWriter, _ *http.Request) {
		if calls.Load() > 0 {
			fmt.Fprint(w, `{"models": [{"model": "qwen:latest", "context_length": 4096}]}`)
		}
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	catalog := newCatalog(t, model.Config{Default: "ollama/qwen", BaseURL: server.URL + "/v1"}, nil)
	long := question()
	long.System = strings.Repeat("word ", 5000)

	for range 2 {
		client := open(t, catalog, model.Choice{})
		reply, err := client.Complete(t.Context(), long)
		assert.Equal(t, []any{model.Overflow, "", 4096}, []any{kindOf(t, err), reply.Message.Text, client.Info().ContextWindow})
	}
	assert.EqualValues(t, 1, calls.Load(), "a model that is loaded is not asked in vain")
	_, err := open(t, catalog, model.Choice{}).Complete(t.Context(), question())
	assert.NoError(t, err)
}

func TestGeminiGetsATypeForEveryValue(t *testing.T) {
	request := question()
	request.Tools = []model.Tool{{Name: "leave", Schema: []byte(`{"type": "object", "properties": {}}`)}, {Name: "look", Schema: []byte(`{"type": "object", "properties": {
		"headers": {"type": "object", "additionalProperties": true}, "any": {"type": "array", "items": true}, "n": {"type": "integer", "default": 1}}}`)}}
	const text = `{"type": "string", "description": "As JSON text"}`
	for name, refusals := range map[string]int{"google/gemini": 0, "openrouter/google/gemini": 1} {
		strict := plain
		strict.model, strict.refuses = name, func(request object) string {
			return unless(!strings.Contains(asText(request), "additionalProperties"), `Unknown name "additionalProperties" at 'tools[0].function_declarations[1].parameters'`)
		}
		d := serve(t, strict, calling)
		_, err := d.client.Complete(t.Context(), request)
		require.NoError(t, err)
		assert.Len(t, d.refusals, refusals)
		sent := objects(d.requests[0]["tools"])
		assert.NotContains(t, sent[0]["function"], "parameters")
		assert.JSONEq(t, `{"type": "object", "properties": {"headers": `+text+`, "any": {"type": "array", "items": `+text+`}, "n": {"type": "integer", "default": 1}}}`,
			asText(sent[1]["function"].(object)["parameters"]))
	}
}

func TestANewModelThatNeedsResponsesIsFoundOut(t *testing.T) {
	d := serve(t, vendor{"openai/not-yet-released", "/responses", responsesRefuses, responsesWrites}, calling)
	for range 2 {
		_, err := d.client.Complete(t.Context(), question())
		require.NoError(t, err)
	}
	assert.Len(t, d.refusals, 2, "the wire format and the temperature, once each")
}

func TestATextOnlyModelSaysSoOnceAndGoesOn(t *testing.T) {
	textOnly := plain
	textOnly.refuses = func(request object) string {
		return unless(!strings.Contains(asText(request), "image_url"), "unknown variant `image_url`, expected `text`")
	}
	d := serve(t, textOnly, calling)
	request := answered(question(), model.Reply{Message: model.Message{Role: model.Assistant, Calls: []model.Call{{ID: "call00000", Name: "look"}}}})
	var troubles []model.ErrorKind
	request.OnTrouble = func(trouble *model.Error) { troubles = append(troubles, trouble.Kind) }
	for range 2 {
		_, err := d.client.Complete(t.Context(), request)
		require.NoError(t, err)
	}
	assert.Equal(t, []model.ErrorKind{model.NoVision}, troubles)
	assert.Len(t, d.refusals, 1)
}

func TestRetryAfterIsHonoured(t *testing.T) {
	limited := func(seconds string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", seconds)
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}
	d := serve(t, plain, limited("100"))
	ctx, cancel := context.WithCancel(t.Context())
	request := question()
	request.OnTrouble = func(trouble *model.Error) {
		assert.ErrorContains(t, trouble, "trying again in 1m40s")
		cancel()
	}
	_, err := d.client.Complete(ctx, request)
	require.ErrorIs(t, err, context.Canceled)
	assert.Len(t, d.requests, 1)

	_, err = serve(t, plain, limited("3600")).client.Complete(t.Context(), question())
	assert.Equal(t, model.Unavailable, kindOf(t, err), "an hour is not waited for")
}
