package runs_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/internal/await"
	"porthole/operator/runs"
	"porthole/operator/store"
	"porthole/operator/store/storetest"
	"porthole/stream"
)

func TestRacingStartsWithOneKeyMakeOneRun(t *testing.T) {
	t.Parallel()
	api, worker := pair(t)
	scripted := script(t, modeltest.Finish("once"))
	ids := make([]string, 50)
	var racers sync.WaitGroup
	for i := range ids {
		req := ask(t, scripted, fields{"idempotency_key": "order: 17 ü", "api_key": fmt.Sprint("key-of-racer-", i)})
		racers.Go(func() {
			run, err := []node{api, worker}[i%2].Start(t.Context(), tenant, req, runs.StartOptions{})
			assert.NoError(t, err)
			ids[i] = run.ID
		})
	}
	racers.Wait()
	require.Len(t, slices.Compact(ids), 1)
	assert.Equal(t, "once", api.done(ids[0]).FinalResult)
	assert.Len(t, scripted.Turns(), 1)
	assert.Equal(t, ids[:1], api.list(runs.Filter{}))

	other := ask(t, scripted, fields{"idempotency_key": "order: 17 ü", "task": "Another job."})
	_, err := api.Start(api.ctx(), tenant, other, runs.StartOptions{})
	assert.Equal(t, ids[0], refused(t, err, http.StatusConflict, "idempotency_conflict").RunID)

	require.NoError(t, api.Delete(api.ctx(), tenant, ids[0]))
	worker.stop()
	for _, tenant := range []string{tenant, "another"} {
		run, err := api.Start(api.ctx(), tenant, other, runs.StartOptions{})
		require.NoError(t, err)
		assert.NotEqual(t, ids[0], run.ID)
	}
}

func TestTenantsShareTheQueue(t *testing.T) {
	t.Parallel()
	server := storetest.Serve(t)
	api := open(t, server.Open(t), apiOnly, func(c *runs.Config) { c.MaxQueue = 3 })
	scripted := script(t, modeltest.Finish("ok"))
	for i, tenant := range []string{"busy", "busy", "busy", "quiet"} {
		_, err := api.Start(api.ctx(), tenant, ask(t, scripted, fields{"api_key": fmt.Sprint("key-", tenant, i)}), runs.StartOptions{})
		require.NoError(t, err)
	}
	_, err := api.Start(api.ctx(), "busy", ask(t, scripted, nil), runs.StartOptions{})
	assert.Positive(t, refused(t, err, http.StatusTooManyRequests, "queue_full").RetryAfter)

	open(t, server.Open(t), oneSlot)
	api.settled()
	var order []string
	for _, turn := range scripted.Turns() {
		order = append(order, turn.Key)
	}
	assert.Equal(t, []string{"key-busy0", "key-quiet3", "key-busy1", "key-busy2"}, order)
}

func TestWaitingIsBoundedInBytesAndTime(t *testing.T) {
	t.Parallel()
	n := single(t, apiOnly, func(c *runs.Config) {
		c.Limits = runs.Limits{QueueBytes: 100, QueueTime: 100 * time.Millisecond, Lease: 200 * time.Millisecond}
	})
	_, err := n.Start(n.ctx(), tenant, ask(t, script(t), fields{"files": []fields{{"name": "a", "content_base64": make([]byte, 200)}}}), runs.StartOptions{})
	refused(t, err, http.StatusTooManyRequests, "queue_full")
	done := n.done(n.start(script(t), nil))
	assert.Equal(t, stream.Failed, done.Status)
	assert.Contains(t, done.Errors, "waited too long")
}

// list returns the IDs on every page.
func (n node) list(filter runs.Filter) (ids []string) {
	n.t.Helper()
	for {
		page, err := n.List(n.ctx(), tenant, filter)
		require.NoError(n.t, err)
		for _, run := range page.Runs {
			ids = append(ids, run.ID)
		}
		if filter.Cursor = page.Next; page.Next == "" {
			return ids
		}
		require.Len(n.t, page.Runs, filter.Limit)
	}
}

func TestListing(t *testing.T) {
	t.Parallel()
	n, scripted := single(t, apiOnly), script(t)
	want := map[runs.Filter][]string{}
	for i := range 12 {
		thread, status := fmt.Sprint("thread ", i%2), stream.Queued
		id := n.start(scripted, fields{"thread_id": thread})
		_, err := n.Start(n.ctx(), "another", ask(t, scripted, fields{"thread_id": thread}), runs.StartOptions{})
		require.NoError(t, err)
		switch i % 4 {
		case 0, 1:
			run, err := n.Cancel(n.ctx(), tenant, id)
			require.NoError(t, err)
			status = run.Status
		case 2:
			require.NoError(t, n.Delete(n.ctx(), tenant, id))
			continue
		}
		for _, filter := range []runs.Filter{{}, {ThreadID: thread}, {Status: status}, {Status: status, ThreadID: thread}} {
			want[filter] = slices.Insert(want[filter], 0, id)
		}
	}
	require.Len(t, want[runs.Filter{Status: stream.Cancelled}], 6)
	want[runs.Filter{Status: stream.Failed}] = nil
	for filter, ids := range want {
		filter.Limit = 2
		assert.Equal(t, ids, n.list(filter), "%+v", filter)
	}
	_, err := n.List(n.ctx(), tenant, runs.Filter{Status: "finished"})
	refused(t, err, http.StatusBadRequest, "invalid_request")
}

func TestRetentionLeavesNothingOfEndedRuns(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var receiving atomic.Bool
	n := open(t, storetest.Open(t, store.Config{Dir: dir}), apiOnly, func(c *runs.Config) {
		c.Retention = 500 * time.Millisecond
		c.Deliver = func(context.Context, runs.Delivery) (time.Duration, error) {
			if !receiving.Load() {
				return 100 * time.Millisecond, errors.New("the receiver is down")
			}
			return 0, nil
		}
	})
	end := func(id string) { _, _ = n.Cancel(n.ctx(), tenant, id) } // it may be gone before it can be described
	waiting, plain := n.start(script(t), nil), n.start(script(t), nil)
	undelivered := n.start(script(t), fields{"idempotency_key": "k", "thread_id": "t", "webhook_url": "https://hooks.example/x"})
	end(undelivered)
	end(plain)
	require.Eventually(t, func() bool { return !slices.Contains(n.list(runs.Filter{}), plain) }, await.Patience, await.Tick)
	assert.Equal(t, []string{undelivered, waiting}, n.list(runs.Filter{}))

	receiving.Store(true)
	end(waiting)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		for _, table := range []*store.Table{n.store.Logs, n.store.Index, n.store.Work, n.store.Files} {
			keys, err := table.Keys(t.Context(), ">")
			require.NoError(c, err)
			assert.Empty(c, keys)
		}
	}, await.Patience, await.Tick)
	assert.False(t, storetest.Holds(t, dir, "Do the job."))
}
