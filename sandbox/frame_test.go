package sandbox_test

import (
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/sandbox"
	"porthole/sandbox/sandboxtest"
)

func TestNestedCrossSiteFramesHaveWorldsAndOffsets(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/":       `<title>Top</title><body style="margin:0"><iframe src="{{other}}/middle" style="margin:30px 0 0 40px;border:5px solid" width=600 height=400></iframe>`,
		"/middle": `<title>Middle</title><body style="margin:0"><iframe src="{{self}}/inner" style="margin:10px;border:0"></iframe>`,
		"/inner":  `<title>Inner</title>`,
	})
	tab := sandboxtest.Load(t, sandboxtest.Browser(t, sandbox.Options{}), site.URL)

	frames := tab.Frames()
	require.Len(t, frames, 3)
	for i, want := range []string{"Top", "Middle", "Inner"} {
		var title string
		require.NoError(t, frames[i].Run(t.Context(), "title", &title))
		assert.Equal(t, want, title)
	}
	assert.Equal(t, site.Other+"/middle", frames[1].URL())
	assert.NotSame(t, tab.Session(), frames[1].Session(), "another site has a process of its own")
	offset, err := frames[2].Offset(t.Context())
	require.NoError(t, err)
	assert.Equal(t, sandbox.Offset{X: 55, Y: 45, Scale: 1}, offset)

	picture, err := tab.Screenshot(t.Context(), sandbox.ScreenshotOptions{})
	require.NoError(t, err)
	assert.NotEmpty(t, picture)
}

func TestASubscriberGetsEveryEventInOrderUntilItsTabCloses(t *testing.T) {
	t.Parallel()
	tab := sandboxtest.Load(t, sandboxtest.Browser(t, sandbox.Options{}), sandboxtest.Serve(t, sandboxtest.Pages{"/": "page"}).URL)
	events := cdp.Events(t.Context(), tab, runtime.ConsoleAPICalled)
	sandboxtest.Eval[any](t, tab, "for (const n of [1, 2, 3]) console.log(n)")
	require.NoError(t, tab.Close(t.Context()))

	var logged []string
	for event, err := range events {
		require.NoError(t, err)
		logged = append(logged, string(event.Args[0].Value))
	}
	assert.Equal(t, []string{"1", "2", "3"}, logged)
}
