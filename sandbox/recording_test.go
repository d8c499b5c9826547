package sandbox_test

import (
	"bytes"
	"image"
	"image/color"
	_ "image/jpeg"
	_ "image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/sandbox"
	"porthole/sandbox/sandboxtest"
)

// hue names the strongest of a colour's channels, or says that it is grey.
func hue(c color.Color) string {
	const margin = 0x4000
	switch r, g, b, _ := c.RGBA(); {
	case r > max(g, b)+margin:
		return "red"
	case b > max(r, g)+margin:
		return "blue"
	}
	return "grey"
}

// play returns a video's length and the hues that its middle shows in turn.
func play(t *testing.T, video []byte) (length time.Duration, hues []string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "video.mp4")
	require.NoError(t, os.WriteFile(path, video, 0o600))
	printed, err := exec.Command("ffprobe", "-v", "error", "-show_entries", "format=duration", "-of", "csv=p=0", path).Output()
	require.NoError(t, err)
	seconds, err := strconv.ParseFloat(strings.TrimSpace(string(printed)), 64)
	require.NoError(t, err)
	pixels, err := exec.Command("ffmpeg", "-v", "error", "-i", path, "-vf", "crop=16:16,scale=1:1", "-f", "rawvideo", "-pix_fmt", "rgb24", "-").Output()
	require.NoError(t, err)
	for pixel := range slices.Chunk(pixels, 3) {
		if shown := hue(color.RGBA{pixel[0], pixel[1], pixel[2], 255}); shown != "grey" {
			hues = append(hues, shown)
		}
	}
	return time.Duration(seconds * float64(time.Second)), slices.Compact(hues)
}

func TestTheVideoIsAsLongAsTheRunAndFollowsTheActiveTab(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/":     `<body bgcolor=red><a onclick="window.open('/blue')">Open</a>`,
		"/blue": `<body bgcolor=blue><button onclick="window.close()">Close</button>`,
	})
	var run listener
	browser := sandboxtest.Browser(t, run.options(sandbox.Options{Record: true}))
	linger := func(ms string) {
		sandboxtest.Eval[any](t, activeTab(t, browser), "new Promise(resolve => setTimeout(resolve, "+ms+"))")
	}
	tab := sandboxtest.Open(t, browser, site.URL)
	began := time.Now()
	linger("1500")
	settledClick(t, tab, "a")
	linger("2500")
	settledClick(t, activeTab(t, browser), "button")
	linger("1500")
	lasted := time.Since(began)
	require.NoError(t, browser.FlushRecording(t.Context()))
	sandboxtest.Open(t, browser, site.URL+"/blue")
	require.NoError(t, browser.Close(t.Context()))

	_, troubles, files := run.heard()
	assert.Empty(t, troubles)
	require.Equal(t, 2, len(files))
	length, hues := play(t, files[0].data)
	assert.Equal(t, []string{"red", "blue", "red"}, hues)
	assert.GreaterOrEqual(t, length, lasted-time.Second)
	_, hues = play(t, files[1].data)
	require.NotEmpty(t, hues)
	assert.Equal(t, "RECORDING blue", files[1].Name+" "+hues[len(hues)-1], "a browser that was kept open starts afresh")
}

func TestTheVideoStopsAtItsLimit(t *testing.T) {
	t.Parallel()
	var run listener
	browser := sandboxtest.Browser(t, run.options(patient))
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": `<body bgcolor=red>`, "/blue": `<body bgcolor=blue>`})
	sandboxtest.Open(t, browser, site.URL)
	browser.RecordAfter(sandbox.MaxRecordingBytes - 1)
	require.Eventually(t, func() bool {
		_, troubles, _ := run.heard()
		return len(troubles) > 0
	}, 2*time.Minute, 50*time.Millisecond)
	sandboxtest.Open(t, browser, site.URL+"/blue")
	require.NoError(t, browser.Close(t.Context()))

	_, troubles, files := run.heard()
	require.Len(t, troubles, 1)
	assert.Contains(t, troubles[0], "its limit of 256 MiB")
	require.Len(t, files, 1)
	_, hues := play(t, files[0].data)
	assert.Equal(t, []string{"red"}, hues)
}

func TestEvenTheShortestRunHasAVideo(t *testing.T) {
	t.Parallel()
	var run listener
	browser := sandboxtest.Browser(t, run.options(sandbox.Options{Record: true}))
	sandboxtest.Open(t, browser, sandboxtest.Serve(t, sandboxtest.Pages{"/": `<body bgcolor=red>`}).URL)
	require.NoError(t, browser.Close(t.Context()))

	_, _, files := run.heard()
	require.Equal(t, 1, len(files))
	length, hues := play(t, files[0].data)
	assert.Positive(t, length)
	assert.Equal(t, []string{"red"}, hues)
}

func TestATabIsPicturedAsSoonAsItIsThere(t *testing.T) {
	t.Parallel()
	browser := sandboxtest.Browser(t, patient)
	for tab, count := activeTab(t, browser), 0; count < 3; count++ {
		picture, err := tab.Screenshot(t.Context(), sandbox.ScreenshotOptions{})
		require.NoError(t, err)
		assert.NotEmpty(t, picture)
		tab, err = browser.NewTab(t.Context())
		require.NoError(t, err)
	}
}

func TestAScreenshotMayOverlapANavigation(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": "page"})
	tab := sandboxtest.Open(t, sandboxtest.Browser(t, patient), site.URL)
	for _, address := range slices.Repeat([]string{site.Other, site.Other, site.URL}, 4) {
		taken := make(chan error)
		go func() {
			_, err := tab.Screenshot(t.Context(), sandbox.ScreenshotOptions{})
			taken <- err
		}()
		_, err := tab.Navigate(t.Context(), address)
		require.NoError(t, err)
		require.NoError(t, <-taken)
	}
}

func TestScreenshots(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<body style="margin: 0"><div style="height: 1500px; background: red"></div><div style="height: 500px; background: blue"></div>`,
	})
	tab := sandboxtest.Open(t, sandboxtest.Browser(t, sandbox.Options{}), site.URL)
	sandboxtest.Eval[any](t, tab, "scrollTo(0, 100)")
	for _, c := range []struct {
		options sandbox.ScreenshotOptions
		size    image.Point
		bottom  string
	}{
		{sandbox.ScreenshotOptions{}, image.Pt(1280, 800), "red"},
		{sandbox.ScreenshotOptions{PNG: true, FullPage: true}, image.Pt(1280, 2000), "blue"},
		{sandbox.ScreenshotOptions{Area: &sandbox.Box{X: 10, Y: 1390, Width: 50, Height: 40}}, image.Pt(50, 40), "blue"},
	} {
		data, err := tab.Screenshot(t.Context(), c.options)
		require.NoError(t, err)
		picture, format, err := image.Decode(bytes.NewReader(data))
		require.NoError(t, err)
		assert.Equal(t, c.options.ContentType(), "image/"+format)
		assert.Equal(t, c.size, picture.Bounds().Size())
		assert.Equal(t, c.bottom, hue(picture.At(5, c.size.Y-5)))
	}
}
