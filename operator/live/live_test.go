package live

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools"
	"porthole/internal/await"
	"porthole/operator/saved"
	"porthole/operator/store"
	"porthole/operator/store/storetest"
	"porthole/sandbox/sandboxtest"
)

func (s *Screens) running() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.casts)
}

func TestAStalledViewerHoldsUpNobodyAndSkipsToTheNewestFrame(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": `<h1></h1><script>setInterval(() => document.querySelector("h1").textContent = performance.now(), 20)</script>`})
	session := tools.NewSession(tools.Config{Pool: sandboxtest.Pool(t)})
	defer session.Close(t.Context())
	_, err := session.Browser(t.Context())
	require.NoError(t, err)
	require.NoError(t, Use(t.Context(), session, []Input{{Type: "navigate", Text: site.URL}}, nil))

	var screens Screens
	ctx, leave := context.WithTimeout(t.Context(), await.Patience)
	defer leave()
	watch := func() <-chan *Frame {
		frames := make(chan *Frame)
		go func() {
			defer close(frames)
			assert.NoError(t, screens.Watch(ctx, session, func(message Message) error {
				if message.Frame != nil {
					frames <- message.Frame
				}
				return nil
			}))
		}()
		return frames
	}
	stalled, keen := watch(), watch()
	require.NotNil(t, <-stalled)
	passed := map[*Frame]bool{}
	for range 10 {
		passed[<-keen] = true
	}
	require.Len(t, passed, 10)
	require.NotNil(t, <-keen)
	require.NotNil(t, <-keen) // so every viewer has been offered the one before
	assert.Equal(t, 1, screens.running(), "viewers share a screencast")

	<-stalled // the one that it was being sent
	assert.False(t, passed[<-stalled])

	leave()
	for _, frames := range []<-chan *Frame{stalled, keen} {
		for <-frames != nil { //nolint:revive // until the viewer has left
		}
	}
	assert.Zero(t, screens.running())
}

func TestPeoplesBrowsersAreBoundedAndCloseWhenIdle(t *testing.T) {
	t.Parallel()
	pane := &Pane{Pool: sandboxtest.Pool(t), Profiles: saved.NewProfiles(storetest.Open(t, store.Config{})), Max: MaxPerTenant + 1, Idle: time.Hour}
	for range MaxPerTenant {
		pane.Add(&Browser{Tenant: "ann", Kind: KindPerson, Session: tools.NewSession(tools.Config{})})
	}
	_, err := pane.Open(t.Context(), "ann", "")
	require.ErrorContains(t, err, "close one first")
	browser, err := pane.Open(t.Context(), "bob", "")
	require.NoError(t, err)
	_, err = pane.Open(t.Context(), "eve", "")
	require.ErrorContains(t, err, "--max-runs")

	process := browser.Session.Current()
	pane.Idle = time.Millisecond
	browser.OnInput()
	await.Next(t, process.Done())
	assert.Empty(t, pane.List("bob"))
}
