package operator_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/internal/await"
	"porthole/operator"
	"porthole/stream"
)

func TestMetrics(t *testing.T) {
	t.Parallel()
	shop := newShop(t)
	asked, release := make(chan struct{}, 1), make(chan struct{})
	answers := []modeltest.Answer{modeltest.Call("a-made-up-tool", nil), modeltest.Navigate(shop.URL), modeltest.Finish("Seen.")}
	for i := range answers {
		answers[i].Usage = &stream.Usage{PromptTokens: 100, CompletionTokens: 10}
	}
	service := serve(t, heldUntil(release, asked, modeltest.Sequence(answers...)), func(c *operator.Config) { c.MaxRuns = new(1) })
	start := func() string {
		return service.URL + "/operator/runs/" + send(t, "POST", service.URL+"/operator/runs", `{"task": "Look."}`).run(http.StatusAccepted).RunID
	}
	shows := func(lines ...string) (figures string) { // a run is counted just after it is stored
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			figures = send(t, "GET", service.URL+"/metrics", "").body
			assert.Subset(c, strings.Split(strings.ReplaceAll(figures, "porthole_", ""), "\n"), lines)
		}, await.Patience, await.Tick)
		return figures
	}
	going, waiting := start(), start()
	await.Next(t, asked)
	shows("runs_accepted_total 2", "runs_running 1", "runs_queued 1", "runs_max 1")

	send(t, "POST", waiting+"/cancel", "")
	close(release)
	send(t, "GET", going+"/events", "").events()
	figures := shows("run_duration_seconds_count 2", "runs_running 0", "runs_queued 0",
		"steps_total 3", "step_duration_seconds_count 3", "model_duration_seconds_count 3",
		`runs_total{status="completed",stopped_because="answered"} 1`, `runs_total{status="cancelled",stopped_because="cancelled"} 1`,
		`tool_calls_total{ok="true",tool="browser-navigate"} 1`, `tool_calls_total{ok="false",tool="other"} 1`,
		`tokens_total{kind="prompt"} 300`, `tokens_total{kind="completion"} 30`)
	assert.NotContains(t, figures, "made-up")
	problems, err := promlint.New(strings.NewReader(figures)).Lint()
	require.NoError(t, err)
	assert.Empty(t, problems)
}
