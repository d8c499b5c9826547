package sandbox_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/sandbox"
	"porthole/sandbox/sandboxtest"
)

func TestPopUpsAreFollowedAndLeadBackToTheirOpener(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<a id=link target=_blank href="{{other}}/login">Link</a> <a id=script onclick="window.open('/login', '', 'width=400')">Script</a>
			<a id=written onclick="window.open().document.write('<p>written')">Written</a>
			<a id=flood onclick="for (let i = 0; i < 25; i++) window.open()">Flood</a>
			<script>onmessage = () => setTimeout(() => document.body.append('signed in'), 30)</script>`,
		"/login": `<button onclick="opener?.postMessage(0); window.close()">Sign in</button>`,
	})
	browser := sandboxtest.Browser(t, patient)
	opener := sandboxtest.Open(t, browser, site.URL)

	assert.Equal(t, "Tab 2 opened with "+site.Other+"/login and is now active.", settledClick(t, opener, "#link").String())
	assert.Equal(t, "Sign in", bodyText(t, activeTab(t, browser)))
	require.NoError(t, activeTab(t, browser).Close(t.Context()))
	require.Same(t, opener, activeTab(t, browser))

	settledClick(t, opener, "#script")
	assert.Equal(t, "Tab 3 closed itself. Tab 1 is now active.", settledClick(t, activeTab(t, browser), "button").String())
	assert.Contains(t, bodyText(t, activeTab(t, browser)), "signed in")

	settledClick(t, opener, "#written")
	assert.Equal(t, "written", bodyText(t, activeTab(t, browser)))

	require.NoError(t, opener.Activate(t.Context()))
	assert.Contains(t, settledClick(t, opener, "#flood").String(), "at most 20 tabs")
	assert.Len(t, browser.Tabs(), sandbox.MaxTabs)
	_, err := browser.NewTab(t.Context())
	require.ErrorContains(t, err, "at most 20 tabs")
}

func TestDialogs(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<script>alert("Welcome"); onbeforeunload = event => event.preventDefault()</script><p id=out></p>
			<button id=confirm onclick="const yes = window.confirm('Delete?'); setTimeout(() => out.textContent = yes, 30)">Confirm</button>
			<button id=prompt onclick="out.textContent = window.prompt('Name?', 'Kim')">Prompt</button>`,
		"/next": "next",
	})
	tab := activeTab(t, sandboxtest.Browser(t, patient))
	effects, err := tab.Navigate(t.Context(), site.URL)
	require.NoError(t, err)
	assert.Contains(t, effects.String(), `An alert said "Welcome" and was accepted.`)

	for _, c := range []struct {
		button string
		accept bool
		text   *string
		want   string
	}{
		{"#confirm", true, nil, "true"}, {"#confirm", false, nil, "false"},
		{"#prompt", true, nil, "Kim"}, {"#prompt", true, new("Åse"), "Åse"}, {"#prompt", true, new(""), ""},
	} {
		dialog := settledClick(t, tab, c.button).Dialog
		require.NotNil(t, dialog)
		require.ErrorIs(t, tab.Main().Run(t.Context(), "title", nil), dialog, "the page is held")
		_, err := tab.Answer(t.Context(), c.accept, c.text)
		require.NoError(t, err)
		assert.Equal(t, c.want, sandboxtest.Eval[string](t, tab, "out.textContent"))
	}
	_, err = tab.Answer(t.Context(), true, nil)
	require.ErrorIs(t, err, sandbox.ErrNoDialog)

	settledClick(t, tab, "#confirm")
	effects, err = tab.Navigate(t.Context(), site.URL+"/next")
	require.NoError(t, err)
	assert.Contains(t, effects.String(), `The dialog "Delete?" was dismissed.`)
	assert.Contains(t, effects.String(), "changes may be lost")
	assert.Equal(t, "next", bodyText(t, tab))
}
