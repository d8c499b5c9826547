package webhook_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/operator/request"
	"porthole/operator/runs"
	"porthole/operator/webhook"
	"porthole/sandbox/guard"
)

func sender(t *testing.T, allow ...string) *webhook.Sender {
	g, err := guard.New(allow, "--allow-webhook")
	require.NoError(t, err)
	s := webhook.New(g)
	t.Cleanup(s.Close)
	return s
}

func TestWhenToTryAgain(t *testing.T) {
	const secret = "plain words, not base64"
	verifier, err := standardwebhooks.NewWebhookRaw([]byte(secret))
	require.NoError(t, err)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.NoError(t, verifier.Verify(body, r.Header))
		status, err := strconv.Atoi(r.FormValue("status"))
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Retry-After", r.FormValue("after"))
		w.WriteHeader(status)
	}))
	defer receiver.Close()
	attempt := func(s *webhook.Sender, query string, number int) (time.Duration, error) {
		return s.Send(t.Context(), runs.Delivery{ID: "id", URL: receiver.URL + "/hunter22?" + query, Secret: secret, Attempt: number})
	}

	allowed := sender(t, "127.0.0.1")
	_, err = attempt(allowed, "status=204", 1)
	require.NoError(t, err)
	for _, c := range []struct {
		query   string
		attempt int
		pause   time.Duration
	}{
		{"status=409", 1, time.Second},
		{"status=404", 4, 8 * time.Second},
		{"hang-up", 2, 2 * time.Second},
		{"status=429&after=90", 1, 90 * time.Second},
		{"status=503&after=999999", 1, time.Hour},
		{"status=500", 35, time.Hour},
		{"status=500", 36, 0},
		{"status=410", 1, 0},
	} {
		pause, err := attempt(allowed, c.query, c.attempt)
		require.Error(t, err, c.query)
		assert.NotContains(t, err.Error(), "hunter22")
		assert.Equal(t, c.pause, pause, c.query)
	}

	pause, err := attempt(sender(t), "status=204", 1)
	assert.ErrorContains(t, err, "--allow-webhook")
	assert.Zero(t, pause)
	assert.ErrorContains(t, allowed.Check(t.Context(), &request.Request{WebhookURL: receiver.URL, WebhookSecret: "whsec_*"}), "base64")
}
