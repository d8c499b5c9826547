package sandbox_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/internal/loose"
	"porthole/sandbox"
	"porthole/sandbox/guard"
	"porthole/sandbox/sandboxtest"
)

func TestHistoryAndAddressReports(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/a": "<title>A</title>", "/b": "<title>B</title>", "/c": "<title>C</title>"})
	var run listener
	tab := sandboxtest.Load(t, sandboxtest.Browser(t, run.options(patient)), strings.TrimPrefix(site.URL, "http://")+"/a")
	must := func(effects sandbox.Effects, err error) string {
		t.Helper()
		require.NoError(t, err)
		return effects.String()
	}

	_, err := tab.Back(t.Context())
	require.ErrorContains(t, err, "no earlier page")
	must(tab.Navigate(t.Context(), site.Other+"/b"))
	assert.Equal(t, "The address is now "+site.Other+"/b#part.", must(tab.Navigate(t.Context(), site.Other+"/b#part")))
	must(tab.Back(t.Context()))
	assert.Equal(t, "Opened "+site.URL+"/a.", must(tab.Back(t.Context())))
	must(tab.Forward(t.Context()))
	before := tab.Document()
	must(tab.Reload(t.Context()))
	assert.NotEqual(t, before, tab.Document())

	sandboxtest.Eval[any](t, tab, `location = "/c"`) // outside any action
	want := []string{site.URL + "/a A", site.Other + "/b B", site.Other + "/b#part B", site.Other + "/b B", site.URL + "/a A", site.Other + "/b B", site.Other + "/c C"}
	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		urls, _, _ := run.heard()
		assert.Equal(t, want, urls)
	}, eventually, 10*time.Millisecond)
}

func TestNoRoadLeadsOutsideTheAllowedDomains(t *testing.T) {
	t.Parallel()
	var reached atomic.Int32
	outside := sandboxtest.Serve(t, sandboxtest.Pages{
		"/":      func(http.ResponseWriter, *http.Request) { reached.Add(1) },
		"/frame": "framed",
	}).Other
	roads := map[string]string{
		"link":         `<a id=go href="OUT">go</a>`,
		"redirect":     `<a id=go href="/redirect">go</a>`,
		"refresh":      `<a id=go href="/refresh">go</a>`,
		"script":       `<a id=go onclick="setTimeout(() => location = 'OUT', 10)">go</a>`,
		"form":         `<form method=post action="OUT"><button id=go>go</button></form>`,
		"pop-up":       `<a id=go onclick="window.open('OUT')">go</a>`,
		"new-tab":      `<a id=go target=_blank href="OUT">go</a>`,
		"blank-pop-up": `<a id=go onclick="window.open().location = 'OUT'">go</a>`,
	}
	pages := sandboxtest.Pages{
		"/redirect": http.RedirectHandler(outside, http.StatusFound),
		"/refresh":  `<meta http-equiv=refresh content="0; url=` + outside + `">`,
		"/embeds":   `<iframe src="` + outside + `/frame"></iframe>`,
	}
	for name, road := range roads {
		pages["/by/"+name] = strings.ReplaceAll(road, "OUT", outside)
	}
	site := sandboxtest.Serve(t, pages)
	domains, err := guard.ParseDomains([]string{"127.0.0.1"})
	require.NoError(t, err)
	var run listener
	browser := sandboxtest.Browser(t, run.options(sandbox.Options{Domains: domains}))

	for name := range roads {
		tab := sandboxtest.Load(t, browser, site.URL+"/by/"+name)
		assert.Contains(t, settledClick(t, tab, "#go").String(), "allowed_domains", name)
		assert.Equal(t, []*sandbox.Tab{tab}, browser.Tabs(), name)
		assert.Contains(t, tab.URL(), site.URL, name)
	}
	tab := sandboxtest.Load(t, browser, site.URL+"/embeds")
	assert.Equal(t, "framed", bodyText(t, tab.Frames()[1]), "what an allowed page loads into itself is not limited")
	for _, address := range []string{
		outside, strings.Replace(outside, "//", "//127.0.0.1@", 1),
		"file:///", "data:text/html,hello", "chrome://version", "view-source:" + site.URL, "javascript:document.write(1)",
	} {
		_, err := tab.Navigate(t.Context(), address)
		assert.ErrorAs(t, err, new(*guard.Refusal), address)
	}
	assert.Zero(t, reached.Load())
	_, troubles, _ := run.heard()
	require.GreaterOrEqual(t, len(troubles), len(roads))
	assert.Contains(t, troubles[0], sandbox.TroubleDomain)

	unlimited := sandboxtest.Browser(t, sandbox.Options{})
	for name := range roads {
		before := reached.Load()
		settledClick(t, sandboxtest.Load(t, unlimited, site.URL+"/by/"+name), "#go")
		assert.Eventually(t, func() bool { return reached.Load() > before }, eventually, time.Millisecond, "with no limit, the road %s is open", name)
	}
}

func TestADeadServerCostsOneErrorAndLeavesTheTabUsable(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<a href="/never">here</a>`, "/never": neverAnswer,
		"/drop": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	})
	browser := sandboxtest.Browser(t, sandbox.Options{Settings: sandbox.Settings{NavigationTimeout: loose.Seconds(time.Second)}})
	tab := activeTab(t, browser)
	open := func() bool { _, err := tab.Navigate(t.Context(), site.URL); return err == nil }
	require.Eventually(t, open, eventually, time.Millisecond, "a busy machine may miss so short a timeout")

	_, err := tab.Navigate(t.Context(), site.URL+"/never")
	require.EqualError(t, err, "could not open "+site.URL+"/never: the server did not answer within 1s")
	assert.Contains(t, settledClick(t, tab, "a").String(), "did not answer within 1s")
	assert.Equal(t, "here", bodyText(t, tab))

	_, err = tab.Navigate(t.Context(), site.URL+"/drop")
	require.ErrorContains(t, err, "could not open")
	assert.NotContains(t, err.Error(), "ERR_", "the proxy knows the real cause")
}

func TestAnEndlessScriptIsEnded(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": `<button onclick="for (;;);">Spin</button>`})
	tab := sandboxtest.Load(t, sandboxtest.Browser(t, sandbox.Options{Settings: sandbox.Settings{ActionTimeout: loose.Seconds(time.Second)}}), site.URL)

	_, err := trySettledClick(t, tab, "button")

	require.ErrorContains(t, err, "stopped responding")
	assert.Equal(t, "Spin", bodyText(t, tab))
}

func TestACrashedTabIsReplaced(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": "alive"})
	var run listener
	browser := sandboxtest.Browser(t, run.options(patient))
	tab := sandboxtest.Load(t, browser, site.URL)

	require.ErrorContains(t, tab.Call(t.Context(), page.CommandCrash, nil, nil), "crashed")

	assert.Contains(t, browser.News().String(), "crashed")
	assert.Equal(t, "alive", bodyText(t, sandboxtest.Load(t, browser, site.URL)))
	assert.Len(t, browser.Tabs(), 1)
	_, troubles, _ := run.heard()
	require.Len(t, troubles, 1)
	assert.Contains(t, troubles[0], sandbox.TroublePage)
}

func TestCredentialsGoOnlyToTheirOrigin(t *testing.T) {
	t.Parallel()
	var leaked atomic.Bool
	locked := func(password string) func(http.ResponseWriter, *http.Request) {
		return func(w http.ResponseWriter, r *http.Request) {
			user, given, sent := r.BasicAuth()
			if sent && strings.HasPrefix(r.Host, "localhost") {
				leaked.Store(true)
			}
			if given != password {
				w.Header().Set("WWW-Authenticate", fmt.Sprintf("Basic realm=%q", r.URL.Path))
				http.Error(w, "who are you?", http.StatusUnauthorized)
				return
			}
			fmt.Fprint(w, "hello ", user)
		}
	}
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/a/": locked("sésame"), "/b/": locked("sésame"), "/c/": locked("another")})
	auth := &sandbox.HTTPAuth{Origin: site.URL + "/", Username: "kim", Password: "sésame"}
	tab := sandboxtest.Load(t, sandboxtest.Browser(t, sandbox.Options{Settings: sandbox.Settings{HTTPAuth: auth}}), site.URL+"/a/")

	assert.Equal(t, "hello kim", bodyText(t, tab))
	assert.Equal(t, "hello kim", sandboxtest.Eval[string](t, tab, `fetch("/b/").then(r => r.text())`))
	_, err := tab.Navigate(t.Context(), site.URL+"/c/")
	require.ErrorContains(t, err, "rejected the user name and password")
	_, err = tab.Navigate(t.Context(), site.Other+"/a/")
	require.ErrorContains(t, err, "asks for a user name and password")
	assert.False(t, leaked.Load())
}
