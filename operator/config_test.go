package operator_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/internal/await"
	"porthole/internal/loose"
	"porthole/operator"
	"porthole/operator/operatortest"
)

func TestFlagsReachTheRun(t *testing.T) {
	t.Parallel()
	provider := modeltest.Serve(t, modeltest.Sequence(modeltest.Call("browser-snapshot", nil), modeltest.Finish("Seen.")))
	service := operatortest.Start(t, func(c *operator.Config) {
		c.Provider, c.AllowModel = map[string]string{"deepseek": provider.URL}, []string{"deepseek/other-*"}
		c.Getenv = func(name string) string { return map[string]string{"DEEPSEEK_API_KEY": "the-servers-key"}[name] }
		c.PriceToolCall, c.PriceResult = 1, 10
	})
	start := func(members string) reply {
		return send(t, "POST", service.URL+"/operator/runs?wait=100", `{"task": "Look", "enable_recording": false, `+members+`}`)
	}

	assert.EqualValues(t, 11, start(`"model": "deepseek/other-one"`).run(http.StatusOK).Charge)
	assert.Equal(t, "the-servers-key", last(provider.Turns()).Key)
	assert.GreaterOrEqual(t, start(`"model": "deepseek/dearer"`).status, http.StatusBadRequest)

	xpert := start(`"copilotModel": {"model": "dearer", "modelType": "llm", "copilot": {"id": 7, "modelProvider":
		{"providerName": "deepseek", "credentials": {"api_key": "the-callers-key"}}}}`)
	assert.Equal(t, "deepseek/dearer", xpert.run(http.StatusOK).Model)
	assert.Equal(t, "the-callers-key", last(provider.Turns()).Key)
	assert.NotContains(t, xpert.body, "the-callers-key")
}

func TestARunIsGoneAfterItsRetention(t *testing.T) {
	t.Parallel()
	service := serve(t, answers, noBrowsers, func(c *operator.Config) { c.Retention = loose.Seconds(time.Second) })
	address := send(t, "POST", service.URL+"/operator/runs", `{"task": "Wait"}`).header.Get("Location")
	send(t, "GET", address, "").run(http.StatusOK)
	send(t, "POST", address+"/cancel", "") // it may be gone before it can be described
	require.Eventually(t, func() bool { return send(t, "GET", address, "").status == http.StatusNotFound }, await.Patience, await.Tick)
}

func TestWrongSettingsAreNamed(t *testing.T) {
	t.Parallel()
	for words, change := range map[string]func(*operator.Config){
		"--token number 2": func(c *operator.Config) { c.Token = []string{"hunter22", "ann:"} },
		"--token number 1": func(c *operator.Config) { c.Token = []string{"hunter22 too"} },
		"the same secret":  func(c *operator.Config) { c.Token = []string{"ann:hunter22", "bob:hunter22"} },
		"needs --token":    func(c *operator.Config) { c.AllowOrigin = []string{"*"} },
		"one origin":       func(c *operator.Config) { c.AllowOrigin = []string{"app.example"} },
		"--public-url":     func(c *operator.Config) { c.PublicURL = "porthole.example" },
		"--allow-network":  func(c *operator.Config) { c.AllowNetwork = []string{"10.0.0.0/99"} },
		"--allow-webhook":  func(c *operator.Config) { c.AllowWebhook = []string{"10.0.0.0/99"} },
		"--allow-tools":    func(c *operator.Config) { c.AllowTools = []string{"browser-conect"} },
		"--max-runs":       func(c *operator.Config) { c.MaxRuns = new(-1) },
		"--search-url":     func(c *operator.Config) { c.SearchURL = "https://search.example/" },
		"--listen":         func(c *operator.Config) { c.Listen = "127.0.0.1:99999" },
	} {
		config := operator.Defaults()
		config.Listen, config.DataDir = "127.0.0.1:0", t.TempDir()
		change(&config)
		_, err := operator.Open(t.Context(), config, zerolog.Nop())
		if assert.ErrorContains(t, err, words) {
			assert.IsType(t, &operator.ConfigError{}, err)
			assert.NotContains(t, err.Error(), "hunter22")
		}
	}
}
