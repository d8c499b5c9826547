package runs_test

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/internal/await"
	"porthole/operator/runs"
	"porthole/operator/store"
	"porthole/operator/store/storetest"
	"porthole/sandbox/guard"
	"porthole/stream"
)

func deliverTo(deliveries chan<- runs.Delivery) func(*runs.Config) {
	return func(c *runs.Config) {
		c.Deliver = func(_ context.Context, delivery runs.Delivery) (time.Duration, error) {
			deliveries <- delivery
			return 0, nil
		}
	}
}

// orderAndHang starts a run, and returns when its order has reached the shop, which never answers.
func orderAndHang(n node, shop *shop) string {
	shop.hang.Store(true)
	id := n.start(script(n.t, modeltest.Fill("#name", "Kim"), modeltest.Click("#buy")), fields{
		"start_url": shop.URL, "browser": fields{"action_timeout": 600, "navigation_timeout": 600},
		"webhook_url": "https://hooks.example/x", "webhook_secret": "canary-signing",
	})
	await.Next(n.t, shop.ordered)
	return id
}

func checkAbandoned(n node, id string, shop *shop, deliveries <-chan runs.Delivery) {
	t, done := n.t, n.done(id)
	assert.Equal(t, []any{stream.Failed, stream.StopError}, []any{done.Status, done.StoppedBecause})
	require.NotNil(t, done.UnconfirmedAction)
	assert.Contains(t, done.UnconfirmedAction.Description, "Place order")
	assert.Len(t, n.steps(id), 1)
	assert.EqualValues(t, 1, shop.orders.Load())

	delivery := await.Next(t, deliveries)
	assert.Equal(t, done, delivery.Event)
	assert.Equal(t, []string{tenant, "http://porthole.test", "canary-signing"}, []string{delivery.Tenant, delivery.BaseURL, delivery.Secret})
	n.settled()
	assert.Equal(t, &runs.WebhookState{Status: runs.WebhookDelivered, Attempts: 1}, n.get(id).Webhook)
}

func TestARestartEndsRunsThatWereGoingAndKeepsTheQueue(t *testing.T) {
	t.Parallel()
	dir, shop, deliveries := t.TempDir(), newShop(t), make(chan runs.Delivery, 10)
	n := open(t, storetest.Open(t, store.Config{Dir: dir}), oneSlot)
	going := orderAndHang(n, shop)
	scripted := script(t, modeltest.Finish("after the restart"))
	waiting := n.start(scripted, fields{"api_key": "canary-key-0123", "idempotency_key": "once"})
	n.crash()
	assert.False(t, storetest.Holds(t, dir, "canary"))

	n = open(t, storetest.Open(t, store.Config{Dir: dir}), oneSlot, deliverTo(deliveries))
	assert.Equal(t, waiting, n.start(scripted, fields{"idempotency_key": "once"}))
	assert.Equal(t, "after the restart", n.done(waiting).FinalResult)
	assert.Equal(t, "canary-key-0123", scripted.Turns()[0].Key)
	checkAbandoned(n, going, shop, deliveries)
	for _, kind := range []string{"requests", "webhooks"} {
		items, err := store.NewCollection[any](n.store, kind).List(n.ctx(), tenant)
		require.NoError(t, err)
		assert.Empty(t, items, "the %s are erased", kind)
	}
}

func TestAnotherNodeEndsTheRunsOfOneThatDied(t *testing.T) {
	t.Parallel()
	shop, deliveries := newShop(t), make(chan runs.Delivery, 10)
	api, worker := pair(t, deliverTo(deliveries), func(c *runs.Config) { c.Limits.Lease = 3 * time.Second })
	id := orderAndHang(worker, shop)
	worker.crash()
	checkAbandoned(api, id, shop, deliveries)
}

func TestANodeThatHasLostARunMakesNoWrite(t *testing.T) {
	t.Parallel()
	api, worker := pair(t)
	shop := newShop(t)
	scripted, asked, release := heldModel(t, modeltest.Click("#buy"))
	id := worker.start(scripted, fields{"start_url": shop.URL})
	await.Next(t, asked)
	require.Eventually(t, func() bool { return api.Abandon(api.ctx(), tenant, id) == nil }, await.Patience, await.Tick)
	ended := api.events(id)

	release()
	worker.Drain(worker.ctx())
	assert.Zero(t, shop.orders.Load())
	assert.Equal(t, ended[len(ended)-1].Seq, api.get(id).Seq)
}

func TestAPausedRunThatWasEndedElsewhereGivesUpItsBrowser(t *testing.T) {
	t.Parallel()
	api, worker := pair(t, oneSlot)
	scripted, asked, _ := heldModel(t, modeltest.Finish("never"))
	id := worker.start(scripted, nil)
	await.Next(t, asked)
	_, err := api.Pause(api.ctx(), tenant, id)
	require.NoError(t, err)
	require.Eventually(t, func() bool { return api.Abandon(api.ctx(), tenant, id) == nil }, await.Patience, await.Tick)
	assert.Equal(t, "next", api.done(api.start(script(t, modeltest.Finish("next")), nil)).FinalResult)
}

func TestARepeatedRequestIsToldAtItsOwnWebhook(t *testing.T) {
	t.Parallel()
	deliveries := make(chan runs.Delivery, 10)
	n := single(t, apiOnly, deliverTo(deliveries))
	scripted := script(t)
	start := func(path string) string {
		return n.start(scripted, fields{"idempotency_key": "k", "webhook_url": "https://hooks.example/" + path})
	}
	_, err := n.Cancel(n.ctx(), tenant, start("first"))
	require.NoError(t, err)
	for _, path := range []string{"first", "second"} {
		start(path)
		assert.Equal(t, "https://hooks.example/"+path, await.Next(t, deliveries).URL)
		n.settled()
		start(path)
		n.settled()
		assert.Empty(t, deliveries)
	}
}

func TestARunOutlastsALostConnection(t *testing.T) {
	t.Parallel()
	server, shop := storetest.Serve(t), newShop(t)
	n := open(t, server.Open(t))
	address := netip.MustParseAddrPort(strings.TrimPrefix(server.URL, "nats://"))
	loopback, err := guard.New([]string{"127.0.0.1"}, "--allow-network")
	require.NoError(t, err)
	require.Error(t, loopback.Check(t.Context(), "127.0.0.1", int(address.Port())), "runs cannot reach the store")

	scripted, asked, release := heldModel(t, modeltest.Click("#buy"))
	id := n.start(scripted, fields{"start_url": shop.URL, "max_steps": 2})
	await.Next(t, asked)
	server.Stop()
	require.Eventually(t, func() bool { return n.Ready(n.ctx()) != nil }, await.Patience, await.Tick)
	release()
	_, err = n.Start(n.ctx(), tenant, ask(t, scripted, nil), runs.StartOptions{})
	refused(t, err, http.StatusServiceUnavailable, "unavailable")
	assert.Zero(t, shop.orders.Load(), "no write is made before its intent is stored")

	server.Start()
	assert.Equal(t, stream.Completed, n.done(id).Status)
	assert.EqualValues(t, 1, shop.orders.Load())
}

func TestDrain(t *testing.T) {
	t.Parallel()
	n := single(t)
	quick, asked, release := heldModel(t, modeltest.Finish("in time"))
	slow, askedSlow, _ := heldModel(t, modeltest.Finish("too late"))
	ids := []string{n.start(quick, nil), n.start(slow, nil), n.start(quick, nil)}
	await.Next(t, asked)
	await.Next(t, askedSlow)

	var ends []chan any // of each reader: its Done, or its error
	for _, id := range ids {
		end, attached := make(chan any, 1), make(chan struct{})
		ends = append(ends, end)
		go func() {
			for event, err := range n.Events(t.Context(), tenant, id, 0, runs.EventOptions{}) {
				switch {
				case err != nil:
					end <- err
				case event.Type == stream.Start:
					close(attached)
				case event.Type == stream.Done:
					end <- event
				}
			}
		}()
		await.Next(t, attached)
	}

	deadline, reach := context.WithCancel(t.Context())
	defer reach()
	go n.Drain(deadline)
	require.Eventually(t, func() bool { return n.Ready(n.ctx()) != nil }, await.Patience, await.Tick)
	_, err := n.Start(n.ctx(), tenant, ask(t, quick, nil), runs.StartOptions{})
	refused(t, err, http.StatusServiceUnavailable, "unavailable")
	release()
	assert.Equal(t, "in time", await.Next(t, ends[0]).(stream.Event).FinalResult)
	reach()
	assert.Contains(t, await.Next(t, ends[1]).(stream.Event).Errors, "the service was stopped")
	refused(t, await.Next(t, ends[2]).(error), http.StatusServiceUnavailable, "unavailable")
	assert.Equal(t, stream.Queued, n.get(ids[2]).Status)
}

func TestAWebhookIsRetriedAcrossARestart(t *testing.T) {
	t.Parallel()
	dir, attempts := t.TempDir(), make(chan runs.Delivery, 1000)
	failing := func(retryAfter time.Duration) func(*runs.Config) {
		return func(c *runs.Config) {
			c.Deliver = func(_ context.Context, delivery runs.Delivery) (time.Duration, error) {
				attempts <- delivery
				return retryAfter, errors.New("the receiver answered 500")
			}
		}
	}
	n := open(t, storetest.Open(t, store.Config{Dir: dir}), apiOnly, failing(200*time.Millisecond))
	id := n.start(script(t), fields{"webhook_url": "https://hooks.example/x"})
	assert.Equal(t, runs.WebhookPending, n.get(id).Webhook.Status)
	_, err := n.Cancel(n.ctx(), tenant, id)
	require.NoError(t, err)
	first, second := await.Next(t, attempts), await.Next(t, attempts)
	assert.Equal(t, []any{first.ID, 2}, []any{second.ID, second.Attempt})
	n.crash()

	n = open(t, storetest.Open(t, store.Config{Dir: dir}), apiOnly, failing(0))
	n.settled()
	state := n.get(id).Webhook
	assert.Equal(t, []any{runs.WebhookFailed, "the receiver answered 500"}, []any{state.Status, state.LastError})
	assert.Greater(t, state.Attempts, 2)
}
