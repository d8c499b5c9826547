package operator_test

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/internal/await"
	"porthole/operator"
	"porthole/operator/runs"
	"porthole/stream"
)

var webhookSecret = "whsec_" + base64.StdEncoding.EncodeToString([]byte("twenty-four bytes of key"))

type delivery struct {
	id    string
	event stream.Event
}

// receiver checks each call as Standard Webhooks does, and answers it with the status that it is given.
func receiver(t *testing.T, status func() int) (address string, deliveries chan delivery) {
	verifier, err := standardwebhooks.NewWebhook(webhookSecret)
	require.NoError(t, err)
	deliveries = make(chan delivery, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the sender was stopped part-way
		}
		got := delivery{id: r.Header.Get("webhook-id")}
		assert.Equal(t, "/hook", r.URL.Path, "a redirect is not followed")
		assert.NoError(t, verifier.Verify(body, r.Header))
		assert.NoError(t, json.Unmarshal(body, &got.event))
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status())
		deliveries <- got
	}))
	t.Cleanup(server.Close)
	return server.URL + "/hook", deliveries
}

func TestAWebhookIsRetriedAcrossARestartUnderOneID(t *testing.T) {
	t.Parallel()
	var tried, restarted atomic.Bool
	hook, deliveries := receiver(t, func() int {
		switch {
		case restarted.Load():
			return http.StatusOK
		case tried.Swap(true):
			return http.StatusTemporaryRedirect
		}
		return http.StatusConflict
	})
	dir := t.TempDir()
	sameData := func(c *operator.Config) { c.DataDir = dir }

	before := serve(t, answers, sameData)
	body := toJSON(fields{"task": "Think", "webhook_url": hook, "webhook_secret": webhookSecret, "metadata": fields{"job": 7}, "idempotency_key": "k"})
	id := send(t, "POST", before.URL+"/operator/runs", body).run(http.StatusAccepted).RunID
	first := await.Next(t, deliveries)
	assert.Equal(t, "Forty-two.", first.event.FinalResult)
	assert.JSONEq(t, `{"job": 7}`, string(first.event.Metadata))
	assert.Contains(t, send(t, "GET", artifact(t, first.event.Outcome, "OUTPUT").URL, "").body, "Forty-two.")
	assert.Equal(t, first.id, await.Next(t, deliveries).id)
	assert.Equal(t, "pending", send(t, "GET", before.URL+"/operator/runs/"+id, "").run(http.StatusOK).Webhook["status"])
	before.Stop()

	restarted.Store(true)
	after := serve(t, answers, sameData, noBrowsers)
	require.Eventually(t, func() bool {
		return send(t, "GET", after.URL+"/operator/runs/"+id, "").run(http.StatusOK).Webhook["status"] == "delivered"
	}, await.Patience, await.Tick)
	assert.Equal(t, first.id, await.Next(t, deliveries).id)
	assert.Equal(t, id, send(t, "POST", after.URL+"/operator/runs?wait=1", body).run(http.StatusOK).RunID, "the key outlives the process too")
}

func TestAWebhookGetsQuestionsIfItAsks(t *testing.T) {
	t.Parallel()
	hook, deliveries := receiver(t, func() int { return http.StatusNoContent })
	shop, service := newShop(t), serve(t, shopper)
	send(t, "POST", service.URL+"/operator/runs", toJSON(fields{
		"task": shop.task(), "approve_writes": "host", "enable_recording": false,
		"webhook_url": hook, "webhook_secret": webhookSecret, "webhook_events": "question",
	})).run(http.StatusAccepted)

	asked := await.Next(t, deliveries)
	require.NotNil(t, asked.event.Question)
	_, err := service.Client.Reply(t.Context(), asked.event.RunID, runs.Reply{QuestionID: asked.event.Question.ID, Approve: new(true)})
	require.NoError(t, err)
	ended := await.Next(t, deliveries)
	assert.True(t, ended.event.Success)
	assert.NotEqual(t, asked.id, ended.id)
}
