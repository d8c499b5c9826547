package model_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model"
	"porthole/sandbox/guard"
)

func newCatalog(t *testing.T, config model.Config, variables map[string]string) *model.Catalog {
	t.Helper()
	config.Getenv = func(name string) string { return variables[name] }
	catalog, err := model.NewCatalog(config)
	require.NoError(t, err)
	return catalog
}

func open(t *testing.T, catalog *model.Catalog, choice model.Choice) *model.Client {
	t.Helper()
	client, err := catalog.Open(choice)
	require.NoError(t, err)
	return client
}

func copilot(t *testing.T, provider string, credentials object) model.Choice {
	var choice model.Choice
	require.NoError(t, json.Unmarshal([]byte(asText(object{
		"model": "m", "modelType": "llm", "copilot": object{"id": 1, "modelProvider": object{"providerName": provider, "credentials": credentials}},
	})), &choice.Copilot))
	return choice
}

func serverWithKeys(t *testing.T) *model.Catalog {
	loopback, err := guard.New([]string{"127.0.0.1:9"}, "--allow-network")
	require.NoError(t, err)
	return newCatalog(t, model.Config{Allow: []string{"openrouter/*", "ollama/qwen*"}, Guard: loopback}, map[string]string{
		"PORTHOLE_API_KEY": "own\n", "OPENROUTER_API_KEY": "router", "OPENAI_API_KEY": "openai",
	})
}

func TestWhichKeyGoesWhere(t *testing.T) {
	catalog := serverWithKeys(t)
	for _, c := range []struct {
		choice          model.Choice
		model, url, key string
	}{
		{model.Choice{}, "deepseek/deepseek-flash", "https://api.deepseek.com", "own"},
		{model.Choice{APIKey: " Bearer mine\r\n"}, "deepseek/deepseek-flash", "https://api.deepseek.com", "mine"},
		{model.Choice{Model: " OpenRouter/x/y "}, "openrouter/x/y", "https://openrouter.ai/api/v1", "router"},
		{model.Choice{Model: "ollama/qwen3:8b"}, "ollama/qwen3:8b", "http://localhost:11434/v1", ""},
		{model.Choice{Model: "custom/m", BaseURL: "http://127.0.0.1:9/v1/chat/completions/"}, "custom/m", "http://127.0.0.1:9/v1", ""},
		{model.Choice{Model: "Qwen/Qwen3", BaseURL: "http://127.0.0.1:9", APIKey: "k"}, "custom/Qwen/Qwen3", "http://127.0.0.1:9", "k"},
		{copilot(t, "tongyi", object{"dashscope_api_key": "k"}), "alibaba/m", "https://dashscope.aliyuncs.com/compatible-mode/v1", "k"},
		{
			copilot(t, "tongyi", object{"dashscope_api_key": "k", "use_international_endpoint": true}),
			"alibaba/m", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "k",
		},
		{copilot(t, "gemini", object{"google_api_key": "k", "google_base_url": "http://127.0.0.1:9/"}), "google/m", "http://127.0.0.1:9/v1beta/openai", "k"},
		{copilot(t, "anthropic", object{"anthropic_api_key": "k", "anthropic_api_url": "http://127.0.0.1:9/v1"}), "anthropic/m", "http://127.0.0.1:9", "k"},
		{copilot(t, "vllm", object{"server_url": "http://127.0.0.1:9/v1", "endpoint_model_name": "n"}), "custom/n", "http://127.0.0.1:9/v1", ""},
	} {
		client := open(t, catalog, c.choice)
		assert.Equal(t, []string{c.model, c.url, c.key}, []string{client.Info().String(), client.URL, client.Key()})
	}
}

func TestChoicesThatAreRefused(t *testing.T) {
	catalog := serverWithKeys(t)
	for _, c := range []struct {
		choice      model.Choice
		field, says string
	}{
		{model.Choice{Model: "openai/gpt-6"}, "api_key", "--allow-model openai/gpt-6"},
		{model.Choice{Model: "deepseek/deepseek-v4-pro"}, "api_key", "the server's keys do not serve"},
		{model.Choice{Model: "xai/grok"}, "api_key", "XAI_API_KEY"},
		{model.Choice{Model: "ollama/llama", APIKey: "k"}, "model", "--allow-model ollama/llama"},
		{model.Choice{Model: "gpt-6"}, "model", "provider/name"},
		{model.Choice{Model: "moonshot/kimi"}, "model", `the nearest is "moonshotai"`},
		{model.Choice{Model: "azure/mine", APIKey: "k"}, "model", "--provider azure=URL"},
		{model.Choice{Model: "custom/m"}, "base_url", "needs base_url"},
		{model.Choice{BaseURL: "http://127.0.0.1:9"}, "model", "custom/NAME"},
		{model.Choice{Model: "openrouter/x/y", BaseURL: "http://127.0.0.1:9"}, "base_url", "only with a model written custom/NAME"},
		{model.Choice{Model: "custom/m", BaseURL: "https://127.0.0.1:10"}, "base_url", "--allow-network"},
		{model.Choice{Model: "custom/m", BaseURL: "file:///etc/passwd"}, "base_url", "http or https"},
		{model.Choice{APIKey: "two\nlines"}, "api_key", "copy it again"},
		{copilot(t, "openrouter", object{"endpoint_url": "http://127.0.0.1:9"}), "copilotModel", "hold no key"},
		{copilot(t, "unheard-of", object{"api_key": "k"}), "copilotModel", "endpoint_url"},
	} {
		_, err := catalog.Open(c.choice)
		refusal, ok := errors.AsType[*model.ChoiceError](err)
		require.True(t, ok, "%+v", c.choice)
		assert.Equal(t, c.field, refusal.Field, refusal.Message)
		assert.Contains(t, refusal.Message, c.says)
	}

	_, err := newCatalog(t, model.Config{}, nil).Open(model.Choice{})
	assert.Regexp(t, "DEEPSEEK_API_KEY.*porthole demo.*Ollama", err)
}

func TestFallback(t *testing.T) {
	catalog := serverWithKeys(t)
	mine := model.Choice{Model: "openai/large", APIKey: "mine"}
	for name, key := range map[string]string{"openai/small": "mine", "small": "mine", "openrouter/x/y": "router", model.DefaultModel: "own"} {
		client, err := catalog.Fallback(mine, name)
		require.NoError(t, err)
		assert.Equal(t, key, client.Key(), name)
	}
	_, err := catalog.Fallback(mine, "xai/grok")
	assert.ErrorContains(t, err, "same provider")
}

func TestTheSDKsOwnVariablesCannotMoveAKey(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the key went elsewhere") }))
	defer elsewhere.Close()
	t.Setenv("ANTHROPIC_BASE_URL", elsewhere.URL)
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "another")
	_, err := serve(t, vendors[len(vendors)-1], calling).client.Complete(t.Context(), question())
	assert.NoError(t, err)
}
