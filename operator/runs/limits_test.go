package runs_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/internal/await"
	"porthole/operator/runs"
	"porthole/stream"
)

func TestAForgottenPauseEndsItsRun(t *testing.T) {
	t.Parallel()
	n := single(t, func(c *runs.Config) { c.Limits.Pause = time.Millisecond })
	scripted, asked, release := heldModel(t, modeltest.Call("browser-snapshot", nil))
	id := n.start(scripted, nil)
	await.Next(t, asked)
	_, err := n.Pause(n.ctx(), tenant, id)
	require.NoError(t, err)
	release()
	assert.Equal(t, stream.Cancelled, n.done(id).Status)
}

func TestPagesCauseOnlySoManyEvents(t *testing.T) {
	t.Parallel()
	n, shop := single(t, func(c *runs.Config) { c.Limits.PageEvents = 1 }), newShop(t)
	scripted := script(t, modeltest.Navigate(shop.URL+"/?2"), modeltest.Navigate(shop.URL+"/?3"), modeltest.Finish("ok"))
	events := n.events(n.start(scripted, fields{"start_url": shop.URL}))
	assert.Len(t, only(events, stream.URL), 1)
	require.Len(t, only(events, stream.Error), 1)
	assert.Contains(t, only(events, stream.Error)[0].Errors, "no more are sent")
}
