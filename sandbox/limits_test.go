package sandbox_test

import (
	"io"
	"net/http"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/sandbox"
	"porthole/sandbox/sandboxtest"
)

func TestAPageThatEatsMemoryLosesItsTab(t *testing.T) {
	t.Parallel()
	// Each takes a little more than its limit, and no more if the limit should fail.
	appetites := []string{`for (hoard = []; hoard.length < 160; ) hoard.push(new Array(1e6).fill(1.5))`}
	if runtime.GOOS == "linux" {
		appetites = append(appetites, `for (hoard = []; hoard.length < 22; ) hoard.push(new Uint8Array(1e8).fill(1))`)
	}
	browser := sandboxtest.Browser(t, patient)
	for _, appetite := range appetites {
		tab := sandboxtest.Open(t, browser, sandboxtest.Serve(t, sandboxtest.Pages{"/": `<button onclick="` + appetite + `">Eat</button>`}).URL)
		effects, _ := trySettledClick(t, tab, "button") // the tab may go during the click or just after it
		select {
		case <-tab.Done():
		case <-time.After(eventually):
			require.Fail(t, "the page was left alone", appetite)
		}
		assert.Contains(t, effects.String()+browser.News().String(), "memory")
	}
}

func TestAPageThatFramesItselfComesToAnEnd(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": `<script>document.write('<iframe src="/?' + Math.random() + '"></iframe>')</script>`})
	tab := sandboxtest.Open(t, sandboxtest.Browser(t, patient), site.URL)
	require.NoError(t, tab.WaitLoaded(t.Context()))
	assert.Less(t, len(tab.Frames()), 30)
}

func TestDownloadsStopAtTheirNumber(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", "attachment")
		_, _ = io.WriteString(w, "file")
	}})
	browser := sandboxtest.Browser(t, patient)
	for range sandbox.MaxDownloads {
		sandboxtest.Open(t, browser, site.URL)
	}
	effects, err := activeTab(t, browser).Navigate(t.Context(), site.URL)
	require.NoError(t, err)
	assert.Contains(t, effects.String(), "at most 100")
	assert.Len(t, browser.Downloads(), sandbox.MaxDownloads)
}
