package sandbox_test

import (
	"bytes"
	"fmt"
	"image"
	"io"
	"net/http"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/sandbox"
	"porthole/sandbox/chromium"
	"porthole/sandbox/sandboxtest"
)

func TestAPageThatEatsMemoryLosesItsTab(t *testing.T) {
	t.Parallel()
	// Each takes a little more than its limit, and no more if the limit should fail.
	appetites := []string{`for (hoard = []; hoard.length < 160; ) hoard.push(new Array(1e6).fill(1.5))`}
	if runtime.GOOS == "linux" {
		appetites = append(appetites,
			fmt.Sprintf(`for (hoard = []; hoard.length * 1e8 < %d * 1.05; ) hoard.push(new Uint8Array(1e8).fill(1))`, sandbox.MaxPageMemory))
	}
	browser := sandboxtest.Browser(t, patient)
	for _, appetite := range appetites {
		tab := sandboxtest.Load(t, browser, sandboxtest.Serve(t, sandboxtest.Pages{"/": `<button onclick="` + appetite + `">Eat</button>`}).URL)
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
	tab := sandboxtest.Load(t, sandboxtest.Browser(t, patient), site.URL)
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

func TestAPageThatFillsTheDiskLosesItsBrowser(t *testing.T) {
	t.Parallel()
	config := sandboxtest.Config(t)
	var err error
	config.Path, err = chromium.Find("", true) // the shell keeps what pages store in memory
	require.NoError(t, err)
	pool := sandbox.NewPool(config)
	defer pool.Close()
	browser, err := pool.Take(t.Context(), patient)
	require.NoError(t, err)
	tab := sandboxtest.Load(t, browser, sandboxtest.Serve(t, sandboxtest.Pages{"/": ""}).URL)
	// The file is all hole, so the test needs no such space.
	sandboxtest.Eval[any](t, tab, fmt.Sprintf(`void navigator.storage.getDirectory()
		.then((folder) => folder.getFileHandle("hoard", {create: true})).then((file) => file.createWritable())
		.then((writer) => (window.kept = writer).truncate(%d))`, sandbox.MaxDisk+1))
	select {
	case <-browser.Done():
		assert.ErrorContains(t, browser.Err(), "2048 MiB of disk")
	case <-time.After(eventually):
		require.Fail(t, "the page was left alone")
	}
}

func TestAPictureOfAVastPageIsCut(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": `<body style="height: 1000000px">`})
	tab := sandboxtest.Load(t, sandboxtest.Browser(t, patient), site.URL)
	picture, err := tab.Screenshot(t.Context(), sandbox.ScreenshotOptions{FullPage: true})
	require.NoError(t, err)
	size, _, err := image.DecodeConfig(bytes.NewReader(picture))
	require.NoError(t, err)
	assert.Equal(t, 8000, size.Height)
}
